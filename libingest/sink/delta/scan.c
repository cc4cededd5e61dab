#include "sink/delta/scan.h"

#include "sink/delta/compaction.h"
#include "sink/delta/stats.h"

#include <stdlib.h>

static bool selects_between(const ingest_selection *selection, int64_t first, int64_t last)
{
    size_t low = 0;
    for (size_t high = selection->load_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (selection->loads[middle] < first)
            low = middle + 1;
        else
            high = middle;
    }
    return low < selection->load_count && selection->loads[low] <= last;
}

static bool batch_holds(const ingest_batch *batch, const ingest_selection *selection)
{
    if (!batch->schema->count || batch->schema->columns[0].type != INGEST_LONG)
        return false;
    const int64_t *loads = batch->vectors[0].values;
    for (size_t row = 0; row < batch->rows; row++)
        if (!ig_vector_is_null(batch->vectors, row) &&
            selects_between(selection, loads[row], loads[row]))
            return true;
    return false;
}

/* Bounds leave the question open for a load that lies between them, so its column is read. */
static ingest_status holds_selected(ig_delta_scan *scan, const ig_delta_live_file *file,
                                    const ingest_selection *selection, bool *holds,
                                    ingest_error *err)
{
    *holds = selects_between(selection, file->first_load, file->last_load);
    if (!*holds || selects_between(selection, file->first_load, file->first_load) ||
        selects_between(selection, file->last_load, file->last_load))
        return INGEST_OK;
    ig_delta_rows *rows = &scan->lanes[0].rows;
    IG_TRY(ig_delta_rows_open(rows, scan->table, &scan->shape, file, INGEST_LOAD_ID, err));
    const ingest_batch *batch;
    do {
        IG_TRY(ig_delta_rows_next(rows, &batch, err));
        *holds = batch && batch_holds(batch, selection);
    } while (batch && !*holds);
    ig_delta_rows_close(rows);
    return INGEST_OK;
}

static ingest_status check_file(const ig_delta_scan *scan, const ig_delta_live_file *file,
                                bool taking, ingest_error *err)
{
    const char *path = ig_json_get_text(file->add, "path");
    if (ig_delta_has_deletions(file))
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                           "%s: %s has a deletion vector, which is not applied here; have the "
                           "engine that wrote it purge the deleted rows first",
                           scan->table->root, path);
    if (!taking || !ig_delta_may_hold_other(file, &scan->shape))
        return INGEST_OK;
    const ingest_column *column = scan->shape.visible.columns;
    while (column->type != INGEST_OTHER)
        column++;
    return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                       "%s: rewriting %s would lose column \"%s\", which is nested or binary",
                       scan->table->root, path, column->name);
}

/* Give the scan its own copy of a file that borrows from the snapshot. */
static ingest_status keep(ig_delta_scan *scan, ig_delta_live_file *file, ingest_error *err)
{
    file->key = ig_arena_text(&scan->arena, file->key);
    file->add = file->key ? cJSON_Duplicate(file->add, true) : nullptr;
    if (file->add && ig_list_add(&scan->files, &scan->arena, file))
        return INGEST_OK;
    cJSON_Delete(file->add);
    return ig_no_memory(err);
}

/* A merged file is new and holds old rows, so loads tell age better than times do. */
static int by_group_and_age(const void *left, const void *right)
{
    const ig_delta_live_file *a = *(void *const *)left;
    const ig_delta_live_file *b = *(void *const *)right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (a->first_load != b->first_load)
        return a->first_load < b->first_load ? -1 : 1;
    if (a->modified != b->modified)
        return a->modified < b->modified ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

ingest_status ig_delta_scan_start(ig_delta_scan *scan, ig_delta_snapshot *snapshot,
                                  const ingest_selection *selection, bool taking, ingest_error *err)
{
    ig_list live = {};
    scan->table = snapshot->table;
    scan->only_column = taking ? nullptr : ig_arena_text(&scan->arena, selection->only_column);
    IG_TRY(ig_arena_status(&scan->arena, err));
    IG_TRY(ig_delta_live_files(snapshot, &scan->arena, &live, err));
    IG_TRY(ig_delta_shape_read(&scan->shape, snapshot, err));
    if (ig_delta_is_merge(selection->what))
        IG_TRY(ig_delta_plan_merges(&live, &scan->shape, selection->what == INGEST_SELECT_FRAGMENTS,
                                    err));
    for (size_t i = 0; i < live.count; i++) {
        ig_delta_live_file *file = live.items[i];
        bool selected = true;
        IG_TRY(ig_delta_load_bounds(file->add, &file->first_load, &file->last_load, err));
        if (selection->what == INGEST_SELECT_LOADS)
            IG_TRY(holds_selected(scan, file, selection, &selected, err));
        if (selected) {
            IG_TRY(check_file(scan, file, taking, err));
            IG_TRY(keep(scan, file, err));
        }
    }
    if (scan->files.count)
        qsort(scan->files.items, scan->files.count, sizeof(void *), by_group_and_age);
    return INGEST_OK;
}

/* A group goes to one lane, or merging it would leave a file for each lane. */
static bool claim(ig_delta_scan *scan, struct ig_delta_scan_lane *lane)
{
    ig_delta_live_file *const *files = (ig_delta_live_file *const *)scan->files.items;
    size_t start = scan->unclaimed;
    size_t end;
    do {
        if (start == scan->files.count)
            return false;
        end = start + 1;
        while (files[start]->group && end < scan->files.count &&
               files[end]->group == files[start]->group)
            end++;
    } while (!atomic_compare_exchange_weak(&scan->unclaimed, &start, end));
    lane->next = start;
    lane->end = end;
    return true;
}

static ingest_status read_batch(void *lane, const ingest_batch **batch, ingest_error *err)
{
    struct ig_delta_scan_lane *own = lane;
    ig_delta_scan *scan = own->scan;
    for (*batch = nullptr; !*batch;) {
        if (!own->rows.file) {
            if (own->next == own->end && !claim(scan, own))
                break;
            IG_TRY(ig_delta_rows_open(&own->rows, scan->table, &scan->shape,
                                      scan->files.items[own->next++], scan->only_column, err));
        }
        IG_TRY(ig_delta_rows_next(&own->rows, batch, err));
    }
    return INGEST_OK;
}

ingest_status ig_delta_scan_next(ig_delta_scan *scan, unsigned lane, const ingest_batch **batch,
                                 ingest_error *err)
{
    struct ig_delta_scan_lane *own = &scan->lanes[lane];
    if (!own->scan) {
        own->scan = scan;
        own->relay = (ig_delta_relay){.read = read_batch, .self = own};
    }
    IG_TRY(ig_delta_relay_next(&own->relay, &scan->spare_threads, batch, err));
    if (!*batch && !own->ended)
        atomic_fetch_add(&scan->spare_threads, 1);
    own->ended = !*batch;
    return INGEST_OK;
}

void ig_delta_scan_end(ig_delta_scan *scan)
{
    for (size_t i = 0; i < INGEST_MAX_LANES; i++) {
        ig_delta_relay_end(&scan->lanes[i].relay);
        ig_delta_rows_close(&scan->lanes[i].rows);
    }
    for (size_t i = 0; i < scan->files.count; i++)
        cJSON_Delete(((ig_delta_live_file *)scan->files.items[i])->add);
    ig_delta_shape_free(&scan->shape);
    ig_arena_free(&scan->arena);
    *scan = (ig_delta_scan){};
}
