/* The Delta Lake sink's slots. */
#include "sink/builtin.h"
#include "sink/delta/commit.h"
#include "sink/delta/protocol.h"
#include "sink/delta/receipts.h"
#include "sink/delta/upkeep.h"
#include "sink/delta/vacuum.h"

#include <stdlib.h>

typedef struct delta_sink {
    ig_arena arena;
    ig_delta_table table;
    ig_list partition_by;
    ig_delta_snapshot snapshot;
    ig_delta_shape shape; /* as `head` last reported it */
    bool seen_absent;     /* `head` found no table, and nothing has touched the snapshot since */

    ig_delta_scan scan;
    ig_delta_transaction *txn;
} delta_sink;

static ingest_status look(delta_sink *sink, ingest_error *err)
{
    IG_TRY(ig_delta_refresh(&sink->snapshot, false, err));
    return ig_delta_check_reading(&sink->snapshot, err);
}

/* The other slots work on what `head` saw, unless a failure has made the snapshot forget that. */
static ingest_status resume(delta_sink *sink, ingest_error *err)
{
    ig_delta_scan_end(&sink->scan);
    if (sink->snapshot.version == IG_DELTA_NONE && !sink->seen_absent)
        return look(sink, err);
    return ig_delta_check_reading(&sink->snapshot, err);
}

static ingest_status delta_head(void *self, ingest_head *head, ingest_error *err)
{
    delta_sink *sink = self;
    ig_delta_scan_end(&sink->scan);
    ig_delta_shape_free(&sink->shape);
    sink->seen_absent = false;
    IG_TRY(look(sink, err));
    sink->seen_absent = sink->snapshot.version == IG_DELTA_NONE;
    if (sink->seen_absent)
        return INGEST_OK;
    /* This comes first, since reading the files may refresh the snapshot. */
    IG_TRY(ig_delta_is_fragmented(&sink->snapshot, &head->fragmented, err));
    IG_TRY(ig_delta_shape_read(&sink->shape, &sink->snapshot, err));
    head->receipt = ig_delta_last_receipt(&sink->snapshot);
    head->schema = &sink->shape.visible;
    return INGEST_OK;
}

static ingest_status delta_receipt(void *self, int64_t id, ingest_buffer *text, ingest_error *err)
{
    delta_sink *sink = self;
    return ig_delta_receipt_read(&sink->table, id, text, err);
}

static ingest_status delta_begin(void *self, const ingest_schema *schema, ingest_error *err)
{
    delta_sink *sink = self;
    IG_TRY(resume(sink, err));
    return ig_delta_begin(&sink->snapshot, schema, &sink->partition_by, &sink->txn, err);
}

static ingest_status delta_write(void *self, unsigned lane, const ingest_batch *batch,
                                 ingest_error *err)
{
    return ig_delta_write(((delta_sink *)self)->txn, lane, batch, err);
}

static ingest_status delta_commit(void *self, const ingest_receipt *receipt, ingest_error *err)
{
    delta_sink *sink = self;
    ig_delta_transaction *txn = sink->txn;
    bool merged = !txn->output.data_change;
    sink->txn = nullptr;
    sink->seen_absent = false;
    IG_TRY(ig_delta_commit(txn, receipt, err));
    ig_delta_keep_up(&sink->snapshot, merged);
    return INGEST_OK;
}

static void delta_abort(void *self)
{
    delta_sink *sink = self;
    if (sink->txn)
        ig_delta_end(sink->txn, true);
    sink->txn = nullptr;
}

static void delta_destroy(void *self)
{
    delta_sink *sink = self;
    delta_abort(sink);
    ig_delta_scan_end(&sink->scan);
    ig_delta_shape_free(&sink->shape);
    ig_delta_forget(&sink->snapshot);
    ig_arena_free(&sink->arena);
    free(sink);
}

static ingest_status delta_scan(void *self, const ingest_selection *selection, ingest_error *err)
{
    delta_sink *sink = self;
    IG_TRY(resume(sink, err));
    ingest_status status = ig_delta_scan_start(&sink->scan, &sink->snapshot, selection, false, err);
    if (status != INGEST_OK)
        ig_delta_scan_end(&sink->scan);
    return status;
}

static ingest_status delta_take(void *self, const ingest_selection *selection, ingest_error *err)
{
    return ig_delta_take(((delta_sink *)self)->txn, selection, err);
}

static ingest_status delta_next(void *self, unsigned lane, const ingest_batch **batch,
                                ingest_error *err)
{
    delta_sink *sink = self;
    return sink->txn ? ig_delta_next(sink->txn, lane, batch, err)
                     : ig_delta_scan_next(&sink->scan, lane, batch, err);
}

static ingest_status delta_vacuum(void *self, int64_t retain_seconds, int64_t *deleted,
                                  ingest_error *err)
{
    delta_sink *sink = self;
    ig_delta_scan_end(&sink->scan);
    sink->seen_absent = false;
    return ig_delta_vacuum(&sink->snapshot, retain_seconds, deleted, err);
}

/* A version's bytes are synced before it gets its name, so only the name can be at risk. */
static ingest_status delta_recover(void *self, ingest_error *err)
{
    delta_sink *sink = self;
    const ingest_storage *storage = &sink->table.storage;
    IG_TRY(resume(sink, err));
    const char *newest = sink->snapshot.anchor;
    return newest ? storage->vtable->sync(storage->self, &newest, 1, err) : INGEST_OK;
}

static const ingest_sink_vtable delta_vtable = {
    .struct_size = sizeof delta_vtable,
    .flags = INGEST_SINK_PARALLEL,
    .head = delta_head,
    .receipt = delta_receipt,
    .begin = delta_begin,
    .write = delta_write,
    .commit = delta_commit,
    .abort = delta_abort,
    .destroy = delta_destroy,
    .scan = delta_scan,
    .take = delta_take,
    .next = delta_next,
    .vacuum = delta_vacuum,
    .recover = delta_recover,
};

ingest_status ig_delta_sink(const ingest_sink_options *options, const ingest_storage *storage,
                            ingest_sink *out, ingest_error *err)
{
    delta_sink *sink = calloc(1, sizeof *sink);
    if (!sink)
        return ig_no_memory(err);
    size_t size = strlen(options->path);
    while (size > 1 && options->path[size - 1] == '/')
        size--;
    const char *root = ig_arena_copy(&sink->arena, options->path, size);
    sink->table = (ig_delta_table){
        *storage, root, root ? ig_arena_join(&sink->arena, root, IG_DELTA_LOG) : nullptr};
    for (const char *const *name = options->partition_by; name && *name; name++)
        ig_list_add(&sink->partition_by, &sink->arena, ig_arena_text(&sink->arena, *name));
    sink->snapshot.table = &sink->table;
    ig_delta_forget(&sink->snapshot);
    if (sink->arena.failed) {
        delta_destroy(sink);
        return ig_no_memory(err);
    }
    *out = (ingest_sink){&delta_vtable, sink};
    return INGEST_OK;
}
