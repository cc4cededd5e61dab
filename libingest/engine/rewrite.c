#include "engine/rewrite.h"

#include "base/builder.h"
#include "base/order.h"
#include "base/parallel.h"
#include "schema/cast.h"

#include <stdlib.h>

typedef struct crew {
    const ig_rewrite *rewrite;
    const ingest_sink *sink;
    atomic_int_least64_t rows_kept;
    atomic_bool stopped;
    ingest_status status; /* written by the lane that sets `stopped` */
    ingest_error failure;
} crew;

typedef struct lane {
    crew *crew;
    unsigned number;
    ig_caster *caster;
    ig_builder survivors;
    ingest_buffer rows;
} lane;

/* Narrow `*batch` to the rows that stay, or to NULL. */
static ingest_status filter(lane *self, const ingest_batch **batch, ingest_error *err)
{
    const ingest_selection *leaving = &self->crew->rewrite->selection;
    const ingest_batch *all = *batch;
    ptrdiff_t column = ingest_schema_find(all->schema, INGEST_LOAD_ID);
    if (!leaving->load_count || column < 0 || all->schema->columns[column].type != INGEST_LONG)
        return INGEST_OK;
    if (!ig_buffer_reserve(&self->rows, all->rows * sizeof(uint32_t)))
        return ig_no_memory(err);

    const ingest_vector *ids = &all->vectors[column];
    uint32_t *rows = (uint32_t *)self->rows.data;
    size_t count = 0;
    int64_t previous = 0;
    bool leaves = false;
    for (size_t row = 0; row < all->rows; row++) {
        int64_t id = ig_vector_is_null(ids, row) ? 0 : ((const int64_t *)ids->values)[row];
        if (id != previous)
            leaves = bsearch(&id, leaving->loads, leaving->load_count, sizeof id, ig_compare_int64);
        previous = id;
        rows[count] = (uint32_t)row;
        count += !leaves;
    }
    if (!count)
        *batch = nullptr;
    if (!count || count == all->rows)
        return INGEST_OK;
    IG_TRY(ig_builder_start(&self->survivors, all->schema, err));
    ig_builder_gather(&self->survivors, all, rows, count);
    return ig_builder_view(&self->survivors, batch, err);
}

static ingest_status carry_rows(lane *self, ingest_error *err)
{
    crew *all = self->crew;
    const ig_rewrite *rewrite = all->rewrite;
    const ingest_sink *sink = all->sink;
    while (!atomic_load(&all->stopped)) {
        const ingest_batch *batch;
        IG_TRY(ig_command_check(rewrite->ledger->command, err));
        IG_TRY(sink->vtable->next(sink->self, self->number, &batch, err));
        if (!batch)
            break;
        IG_TRY(filter(self, &batch, err));
        if (!batch || !batch->rows)
            continue;
        if (rewrite->none_may_stay)
            return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                               "it holds rows that no receipt accounts for, which would be lost");
        IG_TRY(ig_caster_cast(self->caster, batch, &batch, err));
        IG_TRY(sink->vtable->write(sink->self, self->number, batch, err));
        atomic_fetch_add(&all->rows_kept, (int64_t)batch->rows);
    }
    if (atomic_load(&all->stopped) || !rewrite->ends_writing ||
        !(sink->vtable->flags & INGEST_SINK_PARALLEL))
        return INGEST_OK;
    return sink->vtable->write(sink->self, self->number,
                               &(ingest_batch){.schema = ig_model_schema(rewrite->after)}, err);
}

static void run_lane(void *context, unsigned number)
{
    crew *all = context;
    const ig_rewrite *rewrite = all->rewrite;
    lane self = {
        .crew = all,
        .number = number,
        .caster = ig_caster_new(rewrite->after, ig_ledger_rule(rewrite->ledger, nullptr)->typing)};
    ingest_error err = {};
    ingest_status status = self.caster ? carry_rows(&self, &err) : ig_no_memory(&err);
    if (status != INGEST_OK && !atomic_exchange(&all->stopped, true)) {
        all->status = status;
        all->failure = err;
    }
    if (self.caster)
        ig_caster_free(self.caster);
    ig_builder_free(&self.survivors);
    ingest_buffer_free(&self.rows);
}

/* Each lane writes its own file, so small work stays on one. */
static unsigned count_lanes(const ig_rewrite *rewrite)
{
    enum { ROWS_PER_LANE = 100000 };
    const ig_ledger *ledger = rewrite->ledger;
    if (!(ledger->table->sink.vtable->flags & INGEST_SINK_PARALLEL) ||
        rewrite->selection.what == INGEST_SELECT_FRAGMENTS)
        return 1;
    int64_t rows = 0;
    for (size_t i = 0; i < ledger->totals.count; i++)
        rows += ((const ig_total *)ledger->totals.items[i])->rows;
    unsigned most = ledger->command->engine->threads;
    return rows / ROWS_PER_LANE < most ? (unsigned)(rows / ROWS_PER_LANE) + 1 : most;
}

ingest_status ig_rewrite_run(ig_rewrite *rewrite, ingest_error *err)
{
    const ingest_sink *sink = &rewrite->ledger->table->sink;
    if (!sink->vtable->take)
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "the sink %s cannot rewrite its rows",
                           rewrite->ledger->table->name);
    IG_TRY(sink->vtable->take(sink->self, &rewrite->selection, err));
    if (ig_ledger_is_raw(rewrite->ledger))
        return INGEST_OK;
    crew all = {.rewrite = rewrite, .sink = sink};
    ig_parallel(count_lanes(rewrite), run_lane, &all);
    rewrite->rows_kept = all.rows_kept;
    return all.stopped ? ingest_fail(err, all.status, "%s", all.failure.message) : INGEST_OK;
}
