#include "sink/delta/transaction.h"

#include "base/clock.h"
#include "sink/delta/protocol.h"

#include <stdlib.h>

static const char *table_id(const ig_delta_snapshot *snapshot)
{
    const char *id = ig_json_get_text(ig_delta_metadata(snapshot), "id");
    return id ? id : "";
}

/* A table that so far holds only receipts can still take any partitioning. */
static ingest_status take_if_unused(ig_delta_transaction *txn, ingest_error *err)
{
    if (!txn->layout.needs_rewrite || !ig_delta_only_lineage(&txn->layout.before.visible))
        return INGEST_OK;
    ig_list files = {};
    IG_TRY(ig_delta_live_files(txn->snapshot, &txn->layout.after.arena, &files, err));
    if (!files.count)
        txn->layout.needs_rewrite = nullptr;
    txn->took = !files.count;
    txn->taken = INGEST_SELECT_ALL;
    return INGEST_OK;
}

ingest_status ig_delta_begin(ig_delta_snapshot *snapshot, const ingest_schema *schema,
                             const ig_list *partition_by, ig_delta_transaction **out,
                             ingest_error *err)
{
    ig_delta_transaction *txn = calloc(1, sizeof *txn);
    if (!txn)
        return ig_no_memory(err);
    txn->snapshot = snapshot;
    txn->base = snapshot->version;
    txn->table_id = strdup(table_id(snapshot));
    txn->output = (ig_delta_output){
        .table = snapshot->table, .layout = &txn->layout, .time = ig_now(), .data_change = true};
    for (size_t i = 0; i < INGEST_MAX_LANES; i++)
        txn->lanes[i] = (ig_delta_lane){.output = &txn->output, .spill.table = snapshot->table};
    ingest_status status =
        txn->table_id ? ig_delta_layout_plan(&txn->layout, snapshot, schema, partition_by, err)
                      : ig_no_memory(err);
    if (status == INGEST_OK)
        status = take_if_unused(txn, err);
    if (status == INGEST_OK)
        *out = txn;
    else
        ig_delta_end(txn, false);
    return status;
}

static ingest_status conflict(const ig_delta_transaction *txn, const char *what, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_CONFLICT, "%s: another writer has %s",
                       txn->snapshot->table->root, what);
}

ingest_status ig_delta_check_still_valid(ig_delta_transaction *txn, ingest_error *err)
{
    ig_delta_snapshot *snapshot = txn->snapshot;
    bool merging = txn->took && ig_delta_is_merge(txn->taken);
    if (merging && snapshot->rewritten_at > txn->base) {
        IG_TRY(ig_delta_load_files(snapshot, IG_DELTA_ADDS, err));
        for (size_t i = 0; i < txn->scan.files.count; i++) {
            const ig_delta_live_file *file = txn->scan.files.items[i];
            if (!ig_delta_actions_get(&snapshot->files, file->key, "add"))
                return conflict(txn, "removed a file that was being merged", err);
        }
    }
    if (snapshot->version < txn->base || strcmp(table_id(snapshot), txn->table_id) != 0)
        return conflict(txn, "created, replaced or deleted the table", err);
    if (snapshot->reshaped_at > txn->base)
        return conflict(txn, "changed the table's metadata or protocol", err);
    if (txn->took && !merging && snapshot->rewritten_at > txn->base)
        return conflict(txn, "changed the rows that were being rewritten", err);
    return INGEST_OK;
}

static ingest_status note(ig_delta_transaction *txn, unsigned lane, ingest_status status)
{
    if (status != INGEST_OK)
        txn->broken[lane] = true;
    return status;
}

ingest_status ig_delta_take(ig_delta_transaction *txn, const ingest_selection *selection,
                            ingest_error *err)
{
    bool merging = ig_delta_is_merge(selection->what);
    txn->took = true;
    txn->taken = selection->what;
    txn->output.data_change = !merging;
    if (selection->what == INGEST_SELECT_ALL)
        txn->layout.needs_rewrite = nullptr;
    ingest_status status = ig_delta_scan_start(&txn->scan, txn->snapshot, selection, true, err);
    if (status == INGEST_OK && !merging && txn->scan.files.count)
        status = ig_delta_check_removing(txn->snapshot, err);
    if (status != INGEST_OK)
        ig_delta_scan_end(&txn->scan);
    return note(txn, 0, status);
}

ingest_status ig_delta_next(ig_delta_transaction *txn, unsigned lane, const ingest_batch **batch,
                            ingest_error *err)
{
    return note(txn, lane, ig_delta_scan_next(&txn->scan, lane, batch, err));
}

static ingest_status check_fit(const ig_delta_transaction *txn, ingest_error *err)
{
    if (txn->layout.needs_rewrite)
        return ingest_fail(err, INGEST_ERR_CONFIG, "%s: %s", txn->output.table->root,
                           txn->layout.needs_rewrite);
    return INGEST_OK;
}

ingest_status ig_delta_write(ig_delta_transaction *txn, unsigned lane, const ingest_batch *batch,
                             ingest_error *err)
{
    ig_delta_lane *own = &txn->lanes[lane];
    IG_TRY(check_fit(txn, err));
    if (batch->rows)
        IG_TRY(note(txn, lane, ig_delta_layout_check(&txn->layout, batch, err)));
    /* The failure has been reported, and `commit` will refuse. */
    if (txn->broken[lane])
        return INGEST_OK;
    return note(txn, lane,
                batch->rows ? ig_delta_lane_write(own, batch, err)
                            : ig_delta_lane_finish(own, err));
}

ingest_status ig_delta_finish_staging(ig_delta_transaction *txn, ingest_error *err)
{
    IG_TRY(check_fit(txn, err));
    for (size_t i = 0; i < INGEST_MAX_LANES; i++) {
        if (txn->broken[i])
            return ingest_fail(err, INGEST_ERR_IO, "%s: the transaction has already failed",
                               txn->output.table->root);
        IG_TRY(ig_delta_lane_finish(&txn->lanes[i], err));
    }
    return INGEST_OK;
}

void ig_delta_end(ig_delta_transaction *txn, bool drop)
{
    const ingest_storage *storage = &txn->output.table->storage;
    for (size_t i = 0; i < INGEST_MAX_LANES; i++) {
        const ig_list *files = &txn->lanes[i].files;
        for (size_t j = 0; drop && j < files->count; j++) {
            const ig_delta_data_file *file = files->items[j];
            /* What cannot be deleted now is left to vacuum. */
            if (file->may_exist)
                storage->vtable->remove(storage->self, file->location, nullptr, nullptr);
        }
        ig_delta_lane_free(&txn->lanes[i]);
    }
    ig_delta_scan_end(&txn->scan);
    ig_delta_layout_free(&txn->layout);
    free(txn->table_id);
    free(txn);
}
