#include "engine/event.h"

#include "base/clock.h"
#include "base/json.h"

const char *const ig_event_kinds[IG_EVENT_KINDS] = {
    [IG_EVENT_FILE] = "file",         [IG_EVENT_MOVED] = "moved",
    [IG_EVENT_DRIFT] = "drift",       [IG_EVENT_WATERMARK] = "watermark",
    [IG_EVENT_LATE] = "late",         [IG_EVENT_PROBLEM] = "problem",
    [IG_EVENT_REPLACED] = "replaced", [IG_EVENT_UNDO] = "undo",
    [IG_EVENT_REPLAY] = "replay",     [IG_EVENT_REBUILD] = "rebuild",
    [IG_EVENT_COMPACT] = "compact",   [IG_EVENT_VACUUM] = "vacuum",
    [IG_EVENT_RETRY] = "retry",       [IG_EVENT_RUN] = "run"};

ingest_buffer *ig_event_start(ingest_buffer *events, ig_event_kind kind, const char *run,
                              int64_t time)
{
    ig_buffer_char(events, '{');
    ig_json_text(events, "event", ig_event_kinds[kind]);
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
    ig_event_start(events, IG_EVENT_PROBLEM, run, ig_now());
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

/* Our own writer made the line: no spaces, and plain members before nested ones. */
bool ig_event_step(const char **at, const char *end, ig_member *out)
{
    if (*at >= end || **at != '"')
        return false;
    const char *value = string_end(*at + 1, end) + 2;
    if (value >= end || *value == '[')
        return false;
    *out = (ig_member){*at + 1, (size_t)(value - *at) - 3, *value == '"' ? value + 1 : nullptr, 0};
    const char *stop =
        out->text ? string_end(out->text, end) : memchr(value, ',', (size_t)(end - value));
    out->size = out->text ? (size_t)(stop - out->text) : 0;
    *at = stop && stop < end ? stop + 1 + (out->text != nullptr) : end;
    return true;
}

const char *ig_event_member(const ingest_record *event, const char *key, size_t *size)
{
    ig_member found;
    for (const char *at = event->json + 1; ig_event_step(&at, event->json + event->size, &found);) {
        if (ig_member_is(&found, key)) {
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
