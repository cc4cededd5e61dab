#include "engine/originals.h"

#include "engine/destination.h"
#include "engine/source.h"

#include <stdlib.h>
#include <string.h>

static bool same_file(const ig_file *a, const ig_file *b)
{
    return strcmp(a->sha256, b->sha256) == 0 && strcmp(a->report.name, b->report.name) == 0;
}

ig_list ig_loads_of_one_file(const ig_list *loads, size_t from)
{
    size_t end = from + 1;
    while (end < loads->count && same_file(loads->items[from], loads->items[end]) &&
           strcmp(((ig_file *)loads->items[end])->parts->name,
                  ((ig_file *)loads->items[end])->report.name) != 0)
        end++;
    return (ig_list){loads->items + from, end - from, 0};
}

static int by_file_then_id(const void *a, const void *b)
{
    const ig_file *first = *(const ig_file *const *)a;
    const ig_file *second = *(const ig_file *const *)b;
    int64_t order = first->report.load_id != second->report.load_id
                        ? first->report.load_id - second->report.load_id
                        : first->parts->load_id - second->parts->load_id;
    return (order > 0) - (order < 0);
}

ingest_status ig_loads_group(ig_list *loads, ig_arena *arena, ingest_error *err)
{
    ig_map firsts = {};
    bool sound = true;
    for (size_t i = 0; sound && i < loads->count; i++) {
        ig_file *load = loads->items[i];
        load->report.load_id = load->parts->load_id;
        if (strcmp(load->parts->name, load->report.name) == 0)
            continue;
        const char *key = ig_arena_join(arena, load->sha256, load->report.name);
        const ig_file *first = key ? ig_map_get(&firsts, key) : nullptr;
        if (first)
            load->report.load_id = first->report.load_id;
        else
            sound = ig_map_put(&firsts, key, load);
    }
    ig_map_free(&firsts);
    if (!sound)
        return ig_no_memory(err);
    if (loads->count)
        qsort(loads->items, loads->count, sizeof *loads->items, by_file_then_id);
    return INGEST_OK;
}

/* Make the parts that `loads` record keep their ids, and pass over the rest. Both are in order. */
static bool match_parts(ig_file *file, const ig_list *loads)
{
    size_t found = 0;
    for (ig_part *part = file->parts; part; part = part->next) {
        const ig_part *record =
            found < loads->count ? ((const ig_file *)loads->items[found])->parts : nullptr;
        part->duplicate = !record || strcmp(record->sha256, part->sha256) != 0 ||
                          strcmp(record->name, part->name) != 0;
        if (part->duplicate)
            continue;
        part->keeps_id = true;
        part->load_id = record->load_id;
        /* The rule may make identities otherwise by now. */
        memcpy(part->identity, record->identity, sizeof part->identity);
        found++;
    }
    return found == loads->count;
}

/* INGEST_ERR_NOT_FOUND or INGEST_ERR_CHANGED if it is not at `path`. */
static ingest_status try_place(ig_lot *lot, const ig_list *loads, const ingest_storage *storage,
                               const char *path, ig_file **original, ingest_error *err)
{
    const ig_file *record = loads->items[0];
    ig_file *file = ig_arena_alloc(&lot->arena, sizeof *file);
    if (!file || !path)
        return ig_no_memory(err);
    ingest_entry entry = {};
    IG_TRY(storage->vtable->stat(storage->self, path, &entry, err));
    *file = (ig_file){.report = {record->report.name, record->report.rule, INGEST_LOADED,
                                 .size = (int64_t)entry.size},
                      .rule = ig_ledger_rule(lot->ledger, record->report.rule),
                      .captures = record->captures,
                      .capture_count = record->capture_count,
                      .storage = storage,
                      .path = path,
                      .home = path,
                      .folder = record->folder};
    memcpy(file->version, entry.version, sizeof file->version);
    ingest_status status = entry.special ? INGEST_ERR_CONTENT : ig_source_hash(lot, file, err);
    if (status == INGEST_OK)
        status = ig_source_fingerprint(file, err);
    if (status != INGEST_OK && status != INGEST_ERR_CONTENT)
        return status;
    if (status != INGEST_OK || strcmp(file->sha256, record->sha256) != 0 ||
        !match_parts(file, loads))
        return ingest_fail(err, INGEST_ERR_CHANGED, "%s is not the file that was loaded as %s",
                           ig_shown_path(lot->command->engine, path), record->report.name);
    *original = file;
    return INGEST_OK;
}

static ingest_status list_places(ig_lot *lot, const ig_file *record, ig_list *paths,
                                 ingest_error *err)
{
    const ingest_engine *engine = lot->command->engine;
    if (record->folder) {
        ig_file archived = *record;
        archived.report.outcome = INGEST_LOADED;
        for (unsigned clashes = 0; clashes < 2; clashes++)
            if (!ig_list_add(paths, &lot->arena,
                             ig_destination(engine, &archived, clashes, &lot->arena)))
                return ig_no_memory(err);
        return INGEST_OK;
    }
    IG_TRY(ig_ledger_names(lot->ledger, record, &lot->arena, paths, err));
    for (size_t i = 0; i < paths->count; i++)
        paths->items[i] = ig_arena_join(&lot->arena, engine->inbox.path, paths->items[i]);
    return ig_arena_status(&lot->arena, err);
}

ingest_status ig_original_find(ig_lot *lot, const ig_list *loads, ig_file **original,
                               ingest_error *err)
{
    const ingest_engine *engine = lot->command->engine;
    const ig_file *record = loads->items[0];
    const ingest_storage *storage =
        record->folder ? engine->archive.storage : engine->inbox.storage;
    ig_list paths = {};
    *original = nullptr;
    IG_TRY(list_places(lot, record, &paths, err));
    ingest_fail(err, INGEST_ERR_NOT_FOUND, "the original of %s is missing from %s",
                record->report.name, ig_shown_path(engine, paths.items[0]));
    for (size_t i = 0; !*original && i < paths.count; i++) {
        ingest_error why = {};
        ingest_status status = try_place(lot, loads, storage, paths.items[i], original, &why);
        if (status != INGEST_OK && status != INGEST_ERR_NOT_FOUND)
            *err = why;
        if (status != INGEST_OK && status != INGEST_ERR_NOT_FOUND && status != INGEST_ERR_CHANGED)
            return status;
    }
    return INGEST_OK;
}
