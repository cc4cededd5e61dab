#include "engine/journal.h"

#include "base/buffer.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define END_KEY "audit/end"

enum { PAGE_SIZE = 64 * 1024 };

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
    ingest_record start;     /* the kind, run and time of the last event, which begin its line */
    ig_member rule, outcome; /* the last that were tagged */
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
static void add_tag(page *open, const char *key, const ig_member *found, ig_member *last)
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

static void add_number(ingest_buffer *lines, int64_t number)
{
    ig_buffer_text(lines, "{\"v\":1,\"seq\":");
    ig_buffer_int(lines, number);
    ig_buffer_char(lines, ',');
}

/* A whole line's kind, run and time. */
static ingest_record start_of(const ingest_record *line)
{
    const char *at = line->json + 1, *end = line->json + line->size, *start = at;
    for (ig_member found; ig_event_step(&at, end, &found) && !ig_member_is(&found, "time");)
        start = ig_member_is(&found, "seq") ? at : start;
    return (ingest_record){.json = start, .size = (size_t)(at - start)};
}

int64_t ig_journal_lines(const char *key, const char *stored, size_t size, ingest_buffer *lines)
{
    int64_t first = strtoll(ig_base_name(key), nullptr, 10);
    ingest_record line = {.number = first - 1}, start = {};
    ig_buffer_clear(lines);
    while (ig_event_next(stored, size, &line)) {
        if (*line.json == '{') {
            start = start_of(&line);
        } else {
            add_number(lines, line.number);
            ig_buffer_add(lines, start.json, start.size);
        }
        ig_buffer_add(lines, line.json, line.size + 1);
    }
    return first;
}

/* Events come in long runs with one kind, run and time. Gives the member after those. */
static const char *add_start(page *open, const ingest_record *event)
{
    open->end.number++;
    if (open->start.size && open->start.size < event->size &&
        memcmp(event->json, open->start.json, open->start.size) == 0)
        return event->json + open->start.size;
    int64_t time = ig_event_time(event);
    open->newest = time > open->newest ? time : open->newest;
    const char *at = event->json + 1, *end = event->json + event->size;
    for (ig_member found; ig_event_step(&at, end, &found) && !ig_member_is(&found, "time");)
        add_tag(open, ig_member_is(&found, "event") ? "event" : "run", &found, &(ig_member){});
    open->start = (ingest_record){.json = event->json, .size = (size_t)(at - event->json)};
    add_number(&open->events, open->end.number);
    ig_buffer_add(&open->events, event->json + 1, open->start.size - 1);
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
    const char *at = add_start(open, event), *end = event->json + event->size;
    ig_buffer_add(&open->events, at, (size_t)(end - at) + 1);
    ig_member found, name = {};
    for (int keys = 0; keys < 3 && ig_event_step(&at, end, &found);) {
        if (ig_member_is(&found, "rule"))
            add_tag(open, "rule", &found, &open->rule);
        else if (ig_member_is(&found, "outcome"))
            add_tag(open, "outcome", &found, &open->outcome);
        else if (ig_member_is(&found, "name"))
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
            open.rule = open.outcome = (ig_member){};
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
