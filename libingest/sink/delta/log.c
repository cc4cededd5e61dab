#include "sink/delta/log.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VERSION "%020" PRId64
#define PART "%010" PRId64

char *ig_delta_commit_path(const ig_delta_table *table, ig_arena *arena, int64_t version)
{
    return ig_arena_format(arena, "%s/" VERSION ".json", table->log, version);
}

char *ig_delta_checkpoint_path(const ig_delta_table *table, ig_arena *arena,
                               const ig_delta_checkpoint *checkpoint, int64_t part)
{
    if (!checkpoint->parts)
        return ig_arena_format(arena, "%s/" VERSION ".checkpoint.parquet", table->log,
                               checkpoint->version);
    return ig_arena_format(arena, "%s/" VERSION ".checkpoint." PART "." PART ".parquet", table->log,
                           checkpoint->version, part, checkpoint->parts);
}

/* Read exactly `digits` digits and a dot. */
static bool take_number(const char **at, size_t digits, int64_t *value)
{
    if (strspn(*at, "0123456789") != digits || (*at)[digits] != '.')
        return false;
    *value = strtoll(*at, nullptr, 10);
    *at += digits + 1;
    return *value < INT64_MAX / 2;
}

static bool parse_name(const char *name, ig_delta_log_file *file)
{
    if (!take_number(&name, 20, &file->version))
        return false;
    if (!ig_starts_with(name, "checkpoint.")) {
        file->kind = strcmp(name, "json") == 0 ? IG_DELTA_COMMIT : IG_DELTA_CHECKSUM;
        return file->kind == IG_DELTA_COMMIT || strcmp(name, "crc") == 0;
    }
    name += strlen("checkpoint.");
    if (strcspn(name, ".") == 36) {
        file->kind = IG_DELTA_V2_CHECKPOINT;
        return true;
    }
    file->kind = IG_DELTA_CHECKPOINT;
    int64_t part;
    if (take_number(&name, 10, &part) &&
        (!take_number(&name, 10, &file->parts) || part < 1 || part > file->parts))
        return false;
    return strcmp(name, "parquet") == 0;
}

static ingest_status note_file(void *context, const ingest_entry *entry, ingest_error *err)
{
    ig_delta_listing *listing = context;
    ig_delta_log_file parsed = {.modified = entry->modified};
    if (!parse_name(entry->name, &parsed))
        return INGEST_OK;
    if (parsed.kind != IG_DELTA_CHECKSUM && !parsed.parts && parsed.version > listing->newest)
        listing->newest = parsed.version;
    parsed.name = ig_arena_text(&listing->arena, entry->name);
    ig_delta_log_file *file = ig_arena_alloc(&listing->arena, sizeof *file);
    if (file)
        *file = parsed;
    ig_list_add(&listing->files, &listing->arena, file);
    return ig_arena_status(&listing->arena, err);
}

/* Keeps the parts of one checkpoint together. */
static int by_version(const void *left, const void *right)
{
    const ig_delta_log_file *a = *(void *const *)left;
    const ig_delta_log_file *b = *(void *const *)right;
    if (a->version != b->version)
        return a->version < b->version ? -1 : 1;
    return (a->parts < b->parts) - (a->parts > b->parts);
}

ingest_status ig_delta_list_log(const ig_delta_table *table, int64_t after, unsigned flags,
                                ig_delta_listing *listing, ingest_error *err)
{
    *listing = (ig_delta_listing){.newest = IG_DELTA_NONE};
    char last[32];
    snprintf(last, sizeof last, VERSION "~", after);
    ingest_status status =
        table->storage.vtable->list(table->storage.self, table->log, after < 0 ? nullptr : last,
                                    flags, note_file, listing, err);
    if (listing->files.count)
        qsort(listing->files.items, listing->files.count, sizeof(void *), by_version);
    return status == INGEST_ERR_NOT_FOUND ? INGEST_OK : status;
}

ig_delta_checkpoint ig_delta_listed_checkpoint(const ig_delta_listing *listing, int64_t time)
{
    ig_delta_checkpoint newest = {.version = IG_DELTA_NONE};
    ig_delta_checkpoint current = newest;
    int64_t seen = 0;
    for (size_t i = 0; i < listing->files.count; i++) {
        const ig_delta_log_file *file = listing->files.items[i];
        if (file->kind != IG_DELTA_CHECKPOINT || file->modified > time)
            continue;
        if (file->version != current.version || file->parts != current.parts)
            seen = 0;
        current = (ig_delta_checkpoint){.version = file->version, .parts = file->parts};
        if (++seen >= file->parts)
            newest = current;
    }
    return newest;
}

ingest_status ig_delta_clean_log(const ig_delta_table *table, int64_t time, int64_t *deleted,
                                 ingest_error *err)
{
    ig_delta_listing listing;
    ingest_status status = ig_delta_list_log(table, IG_DELTA_NONE, 0, &listing, err);
    int64_t first_kept = ig_delta_listed_checkpoint(&listing, time).version;
    /* Oldest first, so that what is left after a failure has no gap. */
    for (size_t i = 0; status == INGEST_OK && i < listing.files.count; i++) {
        const ig_delta_log_file *file = listing.files.items[i];
        if (file->version >= first_kept)
            break;
        const char *path = ig_arena_join(&listing.arena, table->log, file->name);
        status = path ? table->storage.vtable->remove(table->storage.self, path, nullptr, err)
                      : ig_no_memory(err);
        *deleted += status == INGEST_OK;
    }
    ig_arena_free(&listing.arena);
    return status;
}
