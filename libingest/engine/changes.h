/* Reading the store, and changing it in steps that carry their audit events with them. */
#ifndef IG_ENGINE_CHANGES_H
#define IG_ENGINE_CHANGES_H

#include "base/map.h"
#include "engine/command.h"

#define IG_KEY_SIZE 1024

/* Start from zeros. A failure to allocate sticks until the changes are applied. */
typedef struct ig_changes {
    ig_arena arena;
    ingest_buffer expected; /* of ingest_change */
    ingest_buffer made;
    ingest_buffer events; /* see event.h */
    struct ig_step *step; /* once they are prepared */
} ig_changes;

/* Copies its text. */
void ig_changes_add(ig_changes *changes, ingest_change_kind kind, const char *key,
                    const char *value);

/* Put what `value` holds, and empty it for the next use. */
void ig_changes_put(ig_changes *changes, const char *key, ingest_buffer *value);

/* Do ahead what applying them takes apart from the writing. Add none after this. */
ingest_status ig_changes_prepare(ig_command *command, ig_changes *changes, ingest_error *err);

/* Apply and free them. INGEST_ERR_CONFLICT only if one of the caller's expectations failed. */
ingest_status ig_changes_apply(ig_command *command, ig_changes *changes, bool durable,
                               ingest_error *err);

void ig_changes_free(ig_changes *changes);

/* `*value` is NULL if the key is absent. */
ingest_status ig_store_get(ig_command *command, const char *key, ig_arena *arena,
                           const char **value, ingest_error *err);

/* Add to `values` those of `keys` that exist, or the keys with a prefix. */
ingest_status ig_store_get_many(ig_command *command, const ig_list *keys, ig_arena *arena,
                                ig_map *values, ingest_error *err);
ingest_status ig_store_get_prefix(ig_command *command, const char *prefix, ig_arena *arena,
                                  ig_map *values, ingest_error *err);

ingest_status ig_store_scan(ig_command *command, const char *prefix, const char *from,
                            ingest_pair_fn each, void *context, ingest_error *err);

/* `prefix` and `name`, with a hash in place of the end of a name that is too long. */
const char *ig_key(char out[IG_KEY_SIZE], const char *prefix, const char *name);

/* `prefix` and a number, padded so that keys sort by it. */
const char *ig_number_key(char out[IG_KEY_SIZE], const char *prefix, int64_t number);

#endif
