#include "sink_driver.h"

#include <stdio.h>
#include <stdlib.h>

#define LOAD(number) (1U << (number))

enum { RACE_COMMITS = 3, RACE_TRIES = 1000 };

static ingest_status check_receipts(ig_sink_fixture *table, ingest_error *err)
{
    ig_driver *sink = table->handles;
    MUST(ig_drive_expect_head(sink, 0, err));
    for (int number = 1; number <= 3; number++) {
        MUST(ig_drive_begin(sink, &ig_first_schema, err));
        MUST(ig_drive_commit(sink, err));
        MUST(ig_drive_expect_head(sink, number, err));
    }
    for (int number = 1; number <= 3; number++)
        MUST(ig_drive_expect_receipt(sink, number, err));
    MUST_HOLD(sink->slots.receipt(sink->self, ig_drive_id_of(4), &sink->stored, nullptr) !=
                  INGEST_OK,
              "there is a receipt that was never committed");
    return ig_drive_expect_table(sink, &ig_first_schema, 0, err);
}

static ingest_status check_values(ig_sink_fixture *table, ingest_error *err)
{
    ig_driver *sink = table->handles;
    MUST(ig_drive_stage(sink, &ig_first_schema, 1, err));
    MUST(ig_drive_write_load(sink, 2, err));
    MUST(ig_drive_commit(sink, err));
    return ig_drive_expect_table(sink, &ig_first_schema, LOAD(1) | LOAD(2), err);
}

static ingest_status check_abort(ig_sink_fixture *table, ingest_error *err)
{
    ig_driver *sink = table->handles;
    MUST(ig_drive_stage(sink, &ig_widened_schema, 2, err));
    sink->slots.abort(sink->self);
    MUST(ig_drive_expect_head(sink, 0, err));
    MUST(ig_drive_commit_loads(sink, 1, err));
    MUST(ig_drive_stage(sink, &ig_longer_schema, 3, err));
    sink->slots.abort(sink->self);
    MUST(ig_drive_expect_head(sink, 1, err));
    return ig_drive_expect_table(sink, &ig_first_schema, LOAD(1), err);
}

static ingest_status check_wrong_previous(ig_sink_fixture *table, ingest_error *err)
{
    ig_driver *sink = table->handles;
    MUST(ig_drive_commit_loads(sink, 1, err));
    for (int previous = 0; previous <= 2; previous += 2) {
        MUST(ig_drive_stage(sink, &ig_first_schema, 2, err));
        MUST_GIVE(ig_drive_commit_after(sink, previous, err), INGEST_ERR_CONFLICT);
    }
    MUST(ig_drive_expect_head(sink, 1, err));
    MUST(ig_drive_expect_receipt(sink, 1, err));
    return ig_drive_expect_table(sink, &ig_first_schema, LOAD(1), err);
}

static ingest_status check_added_column(ig_sink_fixture *table, ingest_error *err)
{
    ig_driver *sink = table->handles;
    MUST(ig_drive_commit_loads(sink, 1, err));
    MUST(ig_drive_stage(sink, &ig_longer_schema, 2, err));
    MUST(ig_drive_commit(sink, err));
    return ig_drive_expect_table(sink, &ig_longer_schema, LOAD(1) | LOAD(2), err);
}

static ingest_status check_overtaking(ig_sink_fixture *table, ingest_error *err)
{
    ig_driver *slow = &table->handles[0], *quick = &table->handles[1];
    MUST(ig_drive_reopen(table, quick, err));
    for (int load = 1; load <= 2; load++) {
        MUST(ig_drive_look(slow, err));
        MUST(ig_drive_stage(quick, &ig_first_schema, load, err));
        MUST(ig_drive_commit(quick, err));
        MUST(ig_drive_begin(slow, &ig_longer_schema, err));
        MUST(ig_drive_write_load(slow, 4, err));
        MUST_GIVE(ig_drive_commit(slow, err), INGEST_ERR_CONFLICT);
    }
    MUST(ig_drive_stage(slow, &ig_first_schema, 3, err));
    MUST(ig_drive_commit(slow, err));
    MUST(ig_drive_expect_head(quick, 3, err));
    MUST(ig_drive_expect_receipt(quick, 1, err));
    return ig_drive_expect_table(quick, &ig_first_schema, LOAD(1) | LOAD(2) | LOAD(3), err);
}

static ingest_status check_reopening(ig_sink_fixture *table, ingest_error *err)
{
    ig_driver *sink = table->handles;
    MUST(ig_drive_commit_loads(sink, 1, err));
    MUST(ig_drive_stage(sink, &ig_longer_schema, 2, err));
    MUST(ig_drive_reopen(table, sink, err));
    MUST(ig_drive_expect_head(sink, 1, err));
    if (sink->slots.recover)
        MUST(sink->slots.recover(sink->self, err));
    MUST(ig_drive_expect_receipt(sink, 1, err));
    MUST(ig_drive_stage(sink, &ig_first_schema, 3, err));
    MUST(ig_drive_commit(sink, err));
    return ig_drive_expect_table(sink, &ig_first_schema, LOAD(1) | LOAD(3), err);
}

static ingest_status race(void *context, ingest_error *err)
{
    ig_driver *sink = context;
    for (int done = 0, tries = 0; done < RACE_COMMITS; tries++) {
        MUST_HOLD(tries < RACE_TRIES, "a writer lost %d races", tries);
        MUST(ig_drive_stage(sink, &ig_first_schema, sink->first_load + done, err));
        /* Rivals' ids differ, as the engine's do. */
        int64_t id = ig_drive_id_of(ig_drive_number_of(sink->head.receipt) + 1) + sink->first_load;
        ingest_receipt receipt = {id, sink->head.receipt, "{}", 2};
        ingest_status committed = ig_drive_commit_as(sink, &receipt, err);
        if (committed != INGEST_ERR_CONFLICT)
            MUST(committed);
        done += committed == INGEST_OK;
    }
    return INGEST_OK;
}

static ingest_status check_race(ig_sink_fixture *table, ingest_error *err)
{
    void *racers[IG_RACERS];
    for (int i = 0; i < IG_RACERS; i++) {
        MUST(ig_drive_reopen(table, &table->handles[i], err));
        table->handles[i].first_load = 1 + i * RACE_COMMITS;
        racers[i] = &table->handles[i];
    }
    MUST(ig_race(race, racers, err));
    ig_driver *sink = table->handles;
    MUST(ig_drive_look(sink, err));
    MUST_HOLD(ig_drive_number_of(sink->head.receipt) == IG_RACERS * RACE_COMMITS,
              "two commits succeeded on the same head");
    return ig_drive_expect_table(sink, &ig_first_schema, LOAD(IG_RACERS * RACE_COMMITS + 1) - 2,
                                 err);
}

static ingest_status check_partial_scans(ig_sink_fixture *table, ingest_error *err)
{
    ig_driver *sink = table->handles;
    MUST(ig_drive_commit_loads(sink, 3, err));
    MUST(ig_drive_look(sink, err));
    ingest_selection third = {INGEST_SELECT_LOADS, &(int64_t){3}, 1, nullptr};
    unsigned counts[IG_MOST_LOADS * IG_LOAD_ROWS] = {};
    MUST(sink->slots.scan(sink->self, &third, err));
    MUST(ig_drive_count_rows(sink, &ig_first_schema, counts, err));
    for (int row = 0; row < IG_LOAD_ROWS; row++)
        MUST_HOLD(counts[3 * IG_LOAD_ROWS + row] == 1, "a scan missed a selected row");

    const ingest_batch *batch;
    third.only_column = INGEST_LOAD_ID;
    MUST(sink->slots.scan(sink->self, &third, err));
    MUST(sink->slots.next(sink->self, 0, &batch, err));
    MUST_HOLD(batch && ingest_schema_find(batch->schema, INGEST_LOAD_ID) >= 0,
              "a scan of one column lacks it");
    MUST(ig_drive_begin(sink, &ig_first_schema, err));
    MUST(ig_drive_write_load(sink, 4, err));
    MUST(ig_drive_commit(sink, err));
    return ig_drive_expect_table(sink, &ig_first_schema, LOAD(5) - 2, err);
}

static ingest_status check_undo(ig_sink_fixture *table, ingest_error *err)
{
    ig_driver *sink = table->handles;
    MUST(ig_drive_stage(sink, &ig_first_schema, 1, err));
    MUST(ig_drive_write_load(sink, 2, err));
    MUST(ig_drive_commit(sink, err));
    MUST(ig_drive_look(sink, err));
    MUST(ig_drive_begin(sink, &ig_first_schema, err));
    MUST(ig_drive_rewrite(sink, INGEST_SELECT_LOADS, 1, &ig_first_schema, err));
    sink->slots.abort(sink->self);
    MUST(ig_drive_expect_table(sink, &ig_first_schema, LOAD(1) | LOAD(2), err));

    MUST(ig_drive_begin(sink, &ig_first_schema, err));
    MUST(ig_drive_rewrite(sink, INGEST_SELECT_LOADS, 2, &ig_first_schema, err));
    MUST(ig_drive_write_load(sink, 3, err));
    MUST(ig_drive_commit(sink, err));
    return ig_drive_expect_table(sink, &ig_first_schema, LOAD(1) | LOAD(3), err);
}

static ingest_status check_widening(ig_sink_fixture *table, ingest_error *err)
{
    ig_driver *sink = table->handles;
    MUST(ig_drive_commit_loads(sink, 1, err));
    for (int attempt = 0; attempt < 2; attempt++) {
        MUST(ig_drive_expect_table(sink, &ig_first_schema, LOAD(1), err));
        MUST(ig_drive_begin(sink, &ig_widened_schema, err));
        MUST(ig_drive_rewrite(sink, INGEST_SELECT_ALL, 0, &ig_first_schema, err));
        MUST(ig_drive_write_load(sink, 2, err));
        if (!attempt)
            sink->slots.abort(sink->self);
    }
    MUST(ig_drive_commit(sink, err));
    MUST(ig_drive_expect_table(sink, &ig_widened_schema, LOAD(1) | LOAD(2), err));

    MUST(ig_drive_begin(sink, &ig_first_schema, err));
    MUST(ig_drive_rewrite(sink, INGEST_SELECT_ALL, 2, &ig_widened_schema, err));
    MUST(ig_drive_commit(sink, err));
    return ig_drive_expect_table(sink, &ig_first_schema, LOAD(1), err);
}

static ingest_status check_upkeep(ig_sink_fixture *table, ingest_error *err)
{
    ig_driver *sink = table->handles;
    MUST(ig_drive_commit_loads(sink, 3, err));
    for (ingest_select what = INGEST_SELECT_FRAGMENTS; what <= INGEST_SELECT_SMALL; what++) {
        MUST(ig_drive_look(sink, err));
        MUST(ig_drive_begin(sink, &ig_first_schema, err));
        MUST(ig_drive_rewrite(sink, what, 0, &ig_first_schema, err));
        MUST(ig_drive_commit(sink, err));
    }
    MUST(ig_drive_look(sink, err));
    if (sink->slots.vacuum)
        MUST(sink->slots.vacuum(sink->self, 0, &(int64_t){}, err));
    MUST(ig_drive_expect_receipt(sink, 1, err));
    return ig_drive_expect_table(sink, &ig_first_schema, LOAD(4) - 2, err);
}

enum { NEEDS_HANDLES = 1, NEEDS_SCAN = 2, NEEDS_TAKE = 4 };

static const struct {
    const char *name;
    ingest_status (*run)(ig_sink_fixture *table, ingest_error *err);
    unsigned needs;
} checks[] = {
    {"commits without rows move the head and keep their receipts", check_receipts, 0},
    {"values of every type and nulls come back unchanged", check_values, 0},
    {"an abort leaves no rows or columns", check_abort, 0},
    {"a commit on any but the head conflicts", check_wrong_previous, 0},
    {"an added column is null in earlier rows", check_added_column, 0},
    {"a writer that was overtaken conflicts and can try again", check_overtaking, NEEDS_HANDLES},
    {"a handle destroyed in a transaction leaves the last commit", check_reopening, NEEDS_HANDLES},
    {"racing writers each commit once", check_race, NEEDS_HANDLES},
    {"a scan can be narrowed and dropped", check_partial_scans, NEEDS_SCAN},
    {"taken loads leave with the commit and not before", check_undo, NEEDS_TAKE},
    {"taking everything changes and drops columns", check_widening, NEEDS_TAKE},
    {"compacting and vacuuming keep every row and receipt", check_upkeep, NEEDS_TAKE},
};

ingest_status ingest_check_sink(ingest_open_sink_fn open, unsigned flags, ingest_check_fn report,
                                void *context, ingest_error *err)
{
    ig_sink_fixture *table = calloc(1, sizeof *table);
    if (!table)
        return ingest_fail(err, INGEST_ERR_MEMORY, "out of memory");
    table->open = open;
    table->context = context;
    ig_tally tally = {report, context, err, INGEST_OK};
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
        snprintf(table->name, sizeof table->name, "check%zu", i);
        ingest_error failure = {};
        const ig_driver *sink = table->handles;
        ingest_status status = ig_drive_reopen(table, table->handles, &failure);
        unsigned offers = (flags & INGEST_CHECK_ONE_HANDLE ? 0 : NEEDS_HANDLES) |
                          (sink->slots.scan && !ig_drive_is_raw(sink) ? NEEDS_SCAN : 0) |
                          (sink->slots.take ? NEEDS_TAKE : 0);
        if (status != INGEST_OK || !(checks[i].needs & ~offers))
            ig_tally_add(&tally, checks[i].name,
                         status == INGEST_OK ? checks[i].run(table, &failure) : status, &failure);
        for (size_t j = 0; j < IG_RACERS; j++)
            ig_drive_close(&table->handles[j]);
    }
    free(table);
    return tally.status;
}
