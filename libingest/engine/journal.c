#include "engine/journal.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define END_KEY "audit/end"

enum { PAGE_SIZE = 64 * 1024 };

ingest_buffer *ig_event_start(ingest_buffer *events, const char *kind, const char *run,
                              int64_t time)
{
    ig_buffer_char(events, '{');
    ig_json_text(events, "event", kind);
    ig_json_text(events, "run", run);
    ig_json_time(events, "time", time - time % IG_MILLISECOND);
    return events;
}

void ig_event_end(ingest_buffer *events)
{
    ig_buffer_add(events, "}\n", 2);
}

void ig_event_problem(ingest_buffer *events, const char *run, const char *rule, const char *reason)
{
    ig_event_start(events, "problem", run, ig_now());
    ig_json_text(events, "rule", rule);
    ig_json_text(events, "reason", reason);
    ig_event_end(events);
}

/* Where the string that starts at `text` ends. */
static const char *string_end(const char *text, const char *end)
{
    for (const char *quote = text; (quote = memchr(quote, '"', (size_t)(end - quote))); quote++) {
        const char *plain = quote;
        while (plain > text && plain[-1] == '\\')
            plain--;
        if ((quote - plain) % 2 == 0)
            return quote;
    }
    return end;
}

typedef struct member {
    const char *key;
    size_t key_size;
    const char *text; /* NULL unless its value is a string */
    size_t size;
} member;

/* Our own writer made the line: no spaces, and plain members before nested ones. */
static bool next_member(const char **at, const char *end, member *out)
{
    if (*at >= end || **at != '"')
        return false;
    const char *value = string_end(*at + 1, end) + 2;
    if (value >= end || *value == '[')
        return false;
    *out = (member){*at + 1, (size_t)(value - *at) - 3, *value == '"' ? value + 1 : nullptr, 0};
    const char *stop =
        out->text ? string_end(out->text, end) : memchr(value, ',', (size_t)(end - value));
    out->size = out->text ? (size_t)(stop - out->text) : 0;
    *at = stop && stop < end ? stop + 1 + (out->text != nullptr) : end;
    return true;
}

IG_INLINE bool has_key(const member *found, const char *key)
{
    return found->key_size == strlen(key) && memcmp(found->key, key, strlen(key)) == 0;
}

const char *ig_event_member(const ingest_record *event, const char *key, size_t *size)
{
    member found;
    for (const char *at = event->json + 1; next_member(&at, event->json + event->size, &found);) {
        if (has_key(&found, key)) {
            *size = found.size;
            return found.text;
        }
    }
    return nullptr;
}

const char *ig_event_file(const ingest_record *event, size_t *size)
{
    const char *name = ig_event_member(event, "name", size);
    return name ? name : ig_event_member(event, "file", size);
}

int64_t ig_event_time(const ingest_record *event)
{
    char text[INGEST_TEXT_SIZE] = "";
    size_t size;
    const char *found = ig_event_member(event, "time", &size);
    if (found && size < sizeof text)
        memcpy(text, found, size);
    int64_t time;
    return ig_parse_time(text, &time) ? time : 0;
}

bool ig_event_next(const char *lines, size_t size, ingest_record *event)
{
    size_t at = event->json ? (size_t)(event->json - lines) + event->size + 1 : 0;
    const char *end = at < size ? memchr(lines + at, '\n', size - at) : nullptr;
    if (!end)
        return false;
    *event = (ingest_record){event->number + 1, lines + at, (size_t)(end - lines) - at};
    return true;
}

void ig_journal_tag(ingest_buffer *out, const char *key, const char *value, size_t size)
{
    ig_buffer_char(out, '\n');
    ig_buffer_text(out, key);
    ig_buffer_char(out, '=');
    ig_buffer_add(out, value, size);
    ig_buffer_char(out, '\n');
}

ig_bookmark ig_bookmark_parse(const char *text)
{
    char *rest;
    int64_t page = text ? strtoll(text, &rest, 10) : 1;
    return (ig_bookmark){page, text ? strtoll(rest, nullptr, 10) : 0};
}

void ig_bookmark_put(ig_changes *changes, const char *key, ig_bookmark bookmark)
{
    char text[INGEST_TEXT_SIZE];
    snprintf(text, sizeof text, "%" PRId64 " %" PRId64, bookmark.page, bookmark.number);
    ig_changes_add(changes, INGEST_PUT, key, text);
}

ingest_status ig_journal_end(ig_command *command, ig_bookmark *end, ingest_error *err)
{
    const char *text;
    IG_TRY(ig_store_get(command, END_KEY, command->arena, &text, err));
    *end = ig_bookmark_parse(text);
    return INGEST_OK;
}

typedef struct page {
    ig_bookmark end;
    int64_t newest;
    ingest_buffer events, tags, names, scratch;
    ingest_record start;  /* the kind, run and time of the last event, which begin its line */
    member rule, outcome; /* the last that were tagged */
} page;

static ingest_status read_page(ig_command *command, page *open, ig_arena *arena, ingest_error *err)
{
    const char *prefixes[] = {IG_JOURNAL_EVENTS, IG_JOURNAL_NAMES, IG_JOURNAL_TAGS};
    ingest_buffer *parts[] = {&open->events, &open->names, &open->tags};
    for (size_t i = 0; i < IG_COUNT(parts); i++) {
        char key[IG_KEY_SIZE];
        const char *text;
        IG_TRY(ig_store_get(command, ig_number_key(key, prefixes[i], open->end.page), arena, &text,
                            err));
        if (text && parts[i] == &open->tags) {
            char *rest;
            open->newest = strtoll(text, &rest, 10);
            text = rest;
        }
        ig_buffer_text(parts[i], text ? text : "");
    }
    return INGEST_OK;
}

static void put_page(page *open, ig_changes *changes)
{
    char key[IG_KEY_SIZE];
    ig_buffer_int(&open->scratch, open->newest);
    ig_buffer_add(&open->scratch, open->tags.data, open->tags.size);
    open->scratch.failed |= open->tags.failed;
    ig_changes_put(changes, ig_number_key(key, IG_JOURNAL_TAGS, open->end.page), &open->scratch);
    ig_changes_put(changes, ig_number_key(key, IG_JOURNAL_NAMES, open->end.page), &open->names);
    ig_changes_put(changes, ig_number_key(key, IG_JOURNAL_EVENTS, open->end.page), &open->events);
    ig_buffer_clear(&open->tags);
}

/* `last` is the member of this key that was tagged before, if that is known. */
static void add_tag(page *open, const char *key, const member *found, member *last)
{
    if (!found->text ||
        (last->text && last->size == found->size && !memcmp(last->text, found->text, found->size)))
        return;
    *last = *found;
    ingest_buffer *tag = &open->scratch;
    ig_journal_tag(tag, key, found->text, found->size);
    if (!tag->failed &&
        !(open->tags.size && memmem(open->tags.data, open->tags.size, tag->data, tag->size)))
        ig_buffer_add(&open->tags, tag->data, tag->size);
    ig_buffer_truncate(tag, 0);
}

/* Events come in long runs with one kind, run and time. Gives the member after those. */
static const char *index_start(page *open, const ingest_record *event)
{
    if (open->start.size && open->start.size <= event->size &&
        memcmp(event->json, open->start.json, open->start.size) == 0)
        return event->json + open->start.size;
    int64_t time = ig_event_time(event);
    open->newest = time > open->newest ? time : open->newest;
    const char *at = event->json + 1, *end = event->json + event->size;
    for (member found; next_member(&at, end, &found) && !has_key(&found, "time");)
        add_tag(open, has_key(&found, "event") ? "event" : "run", &found, &(member){});
    open->start = (ingest_record){.json = event->json, .size = (size_t)(at - event->json)};
    return at;
}

static void add_name(ingest_buffer *names, const char *name, size_t size)
{
    if (!ig_buffer_reserve(names, size + 1))
        return;
    char *to = names->data + names->size;
    for (size_t i = 0; i < size; i++)
        to[i] = ig_lower(name[i]);
    names->size += size;
    ig_buffer_char(names, '\n');
}

static void add_event(page *open, const ingest_record *event)
{
    ig_buffer_text(&open->events, "{\"v\":1,\"seq\":");
    ig_buffer_int(&open->events, ++open->end.number);
    ig_buffer_char(&open->events, ',');
    ig_buffer_add(&open->events, event->json + 1, event->size);

    const char *at = index_start(open, event), *end = event->json + event->size;
    member found, name = {};
    for (int keys = 0; keys < 3 && next_member(&at, end, &found);) {
        if (has_key(&found, "rule"))
            add_tag(open, "rule", &found, &open->rule);
        else if (has_key(&found, "outcome"))
            add_tag(open, "outcome", &found, &open->outcome);
        else if (has_key(&found, "name"))
            name = found;
        else
            continue;
        keys++;
    }
    if (!name.text)
        name.text = ig_event_file(event, &name.size);
    if (name.text)
        add_name(&open->names, name.text, name.size);
}

ingest_status ig_journal_append(ig_command *command, const ingest_buffer *events,
                                ig_changes *changes, int64_t *last, ingest_error *err)
{
    const char *end;
    IG_TRY(ig_store_get(command, END_KEY, &changes->arena, &end, err));
    ig_changes_add(changes, INGEST_EXPECT, END_KEY, end);
    page open = {.end = ig_bookmark_parse(end)};
    *last = open.end.number;
    ingest_status status = read_page(command, &open, &changes->arena, err);

    ingest_record event = {};
    while (status == INGEST_OK && ig_event_next(events->data, events->size, &event)) {
        if (open.events.size >= PAGE_SIZE) {
            put_page(&open, changes);
            open.end.page = open.end.number + 1;
            open.newest = 0;
            open.start.size = 0;
            open.rule = open.outcome = (member){};
        }
        add_event(&open, &event);
    }
    put_page(&open, changes);
    ig_bookmark_put(changes, END_KEY, open.end);
    ingest_buffer_free(&open.events);
    ingest_buffer_free(&open.tags);
    ingest_buffer_free(&open.names);
    ingest_buffer_free(&open.scratch);
    return status;
}
