/* Audit events as lines of JSON: writing their common start, and reading them without a parser. */
#ifndef IG_ENGINE_EVENT_H
#define IG_ENGINE_EVENT_H

#include <ingest/audit.h>
#include <string.h>

typedef enum ig_event_kind {
    IG_EVENT_FILE,
    IG_EVENT_MOVED,
    IG_EVENT_DRIFT,
    IG_EVENT_WATERMARK,
    IG_EVENT_LATE,
    IG_EVENT_PROBLEM,
    IG_EVENT_REPLACED,
    IG_EVENT_UNDO,
    IG_EVENT_REPLAY,
    IG_EVENT_REBUILD,
    IG_EVENT_COMPACT,
    IG_EVENT_VACUUM,
    IG_EVENT_RETRY,
    IG_EVENT_RUN,
    IG_EVENT_KINDS
} ig_event_kind;

extern const char *const ig_event_kinds[IG_EVENT_KINDS];

typedef struct ig_member {
    const char *key;
    size_t key_size;
    const char *text; /* NULL unless its value is a string */
    size_t size;
} ig_member;

static inline bool ig_member_is(const ig_member *found, const char *key)
{
    return found->key_size == strlen(key) && memcmp(found->key, key, strlen(key)) == 0;
}

/* Read the member at `*at`, and move on to the next. False once no plain one is left. */
bool ig_event_step(const char **at, const char *end, ig_member *out);

/* Start an event, not yet numbered, at the end of `events`, and give that back for its members. */
ingest_buffer *ig_event_start(ingest_buffer *events, ig_event_kind kind, const char *run,
                              int64_t time);
void ig_event_end(ingest_buffer *events);

/* A whole event for a failure that belongs to no file. `rule` may be NULL. */
void ig_event_problem(ingest_buffer *events, const char *run, const char *rule, const char *reason);

/* The text of an event's string member, still escaped; NULL if it has none. */
const char *ig_event_member(const ingest_record *event, const char *key, size_t *size);

/* The file that an event is about, likewise. */
const char *ig_event_file(const ingest_record *event, size_t *size);

int64_t ig_event_time(const ingest_record *event);

/* Step `event` to the next line of `lines`, starting from zeros. False at the end. */
bool ig_event_next(const char *lines, size_t size, ingest_record *event);

#endif
