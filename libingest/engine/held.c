#include "engine/held.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/map.h"
#include "base/text.h"
#include "engine/destination.h"

#include <stdlib.h>

/* Whether a reason that has no file was left by an earlier try at quarantining these bytes. */
static bool is_leftover(const ingest_storage *storage, const char *path, const ig_file *file)
{
    ingest_buffer text = {};
    bool leftover = ig_file_read(storage, path, &text, nullptr) == INGEST_OK &&
                    (!text.size || strstr(text.data, file->sha256));
    ingest_buffer_free(&text);
    return leftover;
}

ingest_status ig_held_write_reason(const ig_command *command, const ig_file *file, const char *path,
                                   ig_arena *arena, const char **reason_path, ingest_error *err)
{
    const ingest_storage *storage = command->engine->quarantine.storage;
    ingest_status status = storage->vtable->stat(storage->self, path, &(ingest_entry){}, err);
    if (status != INGEST_ERR_NOT_FOUND)
        return status == INGEST_OK ? INGEST_ERR_EXISTS : status;
    *reason_path = ig_arena_format(arena, "%s" IG_REASON_SUFFIX, path);
    if (!*reason_path)
        return ig_no_memory(err);

    ingest_buffer text = {};
    ig_buffer_text(&text, "{\"v\":1");
    ig_file_members(&file->report, &text);
    ig_file_fix(&text, file->report.name, file->report.outcome, command->engine->keep);
    ig_json_text(&text, "run", command->id);
    ig_json_time(&text, "time", command->started - command->started % IG_SECOND);
    ig_buffer_text(&text, "}\n");
    status = ig_buffer_status(&text, err);
    if (status == INGEST_OK)
        status =
            ig_file_write(storage, *reason_path, INGEST_CREATE_UNSYNCED, text.data, text.size, err);
    if (status == INGEST_ERR_EXISTS && is_leftover(storage, *reason_path, file))
        status =
            ig_file_write(storage, *reason_path, INGEST_CREATE_REPLACE, text.data, text.size, err);
    ingest_buffer_free(&text);
    return status;
}

typedef struct listing {
    ig_arena *arena;
    const char *folder;
    ig_list paths;
    ig_map reasons;
} listing;

static ingest_status note_entry(void *context, const ingest_entry *entry, ingest_error *err)
{
    listing *found = context;
    char *path = ig_arena_join(found->arena, found->folder, entry->name);
    if (!path)
        return ig_no_memory(err);
    size_t size = strlen(path);
    if (!ig_ends_with_fold(path, size, IG_REASON_SUFFIX))
        return ig_list_add(&found->paths, found->arena, path) ? INGEST_OK : ig_no_memory(err);
    const char *owner = ig_arena_copy(found->arena, path, size - strlen(IG_REASON_SUFFIX));
    return ig_map_put(&found->reasons, owner, path) ? INGEST_OK : ig_no_memory(err);
}

ingest_status ig_held_parse(const char *text, size_t size, const char *path, ig_arena *arena,
                            ig_list *held, ingest_error *err)
{
    cJSON *json = cJSON_ParseWithLength(text, size);
    ig_held *file = ig_json_get_text(json, "name") ? ig_arena_alloc(arena, sizeof *file) : nullptr;
    if (file && ig_list_add(held, arena, file))
        *file = (ig_held){path,
                          ig_arena_text(arena, ig_json_get_text(json, "name")),
                          ig_arena_text(arena, ig_json_get_text(json, "rule")),
                          ig_arena_text(arena, ig_json_get_text(json, "outcome")),
                          ig_arena_text(arena, ig_json_get_text(json, "reason")),
                          ig_arena_text(arena, ig_json_get_text(json, "fix")),
                          ig_arena_text(arena, ig_json_get_text(json, "time"))};
    cJSON_Delete(json);
    return ig_arena_status(arena, err);
}

static ingest_status read_reason(ig_command *command, const char *path, const char *reason_path,
                                 ig_list *held, ingest_error *err)
{
    ingest_buffer text = {};
    ingest_status status =
        ig_file_read(command->engine->quarantine.storage, reason_path, &text, err);
    if (status == INGEST_OK)
        status = ig_held_parse(text.data, text.size, path, command->arena, held, err);
    ingest_buffer_free(&text);
    return status == INGEST_ERR_NOT_FOUND ? INGEST_OK : status;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

ingest_status ig_held_list(ig_command *command, ig_list *held, ingest_error *err)
{
    const ig_place *quarantine = &command->engine->quarantine;
    listing found = {.arena = command->arena, .folder = quarantine->path};
    ingest_status status = quarantine->storage->vtable->list(
        quarantine->storage->self, quarantine->path, nullptr,
        INGEST_LIST_RECURSIVE | INGEST_LIST_NAMES_ONLY, note_entry, &found, err);
    if (found.paths.count)
        qsort(found.paths.items, found.paths.count, sizeof *found.paths.items, by_text);
    for (size_t i = 0; status == INGEST_OK && i < found.paths.count; i++) {
        const char *reason_path = ig_map_get(&found.reasons, found.paths.items[i]);
        if (reason_path)
            status = read_reason(command, found.paths.items[i], reason_path, held, err);
    }
    ig_map_free(&found.reasons);
    return status == INGEST_ERR_NOT_FOUND ? INGEST_OK : status;
}
