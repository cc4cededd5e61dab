/*
 * The audit journal in the store. Events are JSON lines, kept in pages so that a million of them
 * are a few thousand keys. Each page, under its first event's number, has three values:
 *   events  the lines; one with the kind, run and time of the line before it starts after those
 *   tags    the newest time, then one line for each distinct event, rule, run and outcome
 *   names   the files that it mentions, in lower case, one a line
 * A search reads the small ones to choose which events to read.
 */
#ifndef IG_ENGINE_JOURNAL_H
#define IG_ENGINE_JOURNAL_H

#include "engine/changes.h"
#include "engine/event.h"

#define IG_JOURNAL_EVENTS "audit/events/"
#define IG_JOURNAL_TAGS "audit/tags/"
#define IG_JOURNAL_NAMES "audit/names/"

/* A place in the journal: just after the event `number`, which is on the page `page`. */
typedef struct ig_bookmark {
    int64_t page;
    int64_t number;
} ig_bookmark;

/* Make `lines` the whole events of a page, from its key and value. Gives the first one's number. */
int64_t ig_journal_lines(const char *key, const char *stored, size_t size, ingest_buffer *lines);

/* Append the line that stands in a page's tags for this member and escaped value. */
void ig_journal_tag(ingest_buffer *out, const char *key, const char *value, size_t size);

/* Add to `changes` what appends `events` after the event `*last`, which it finds. */
ingest_status ig_journal_append(ig_command *command, const ingest_buffer *events,
                                ig_changes *changes, int64_t *last, ingest_error *err);

ingest_status ig_journal_end(ig_command *command, ig_bookmark *end, ingest_error *err);

/* From NULL, the journal's start. */
ig_bookmark ig_bookmark_parse(const char *text);
void ig_bookmark_put(ig_changes *changes, const char *key, ig_bookmark bookmark);

#endif
