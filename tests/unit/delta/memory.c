/* Each allocation fails in turn. The linker sends the library's calls here. */
#include "base/json.h"
#include "fixture.h"
#include "support/allocations.h"

#include <stdlib.h>

/* Take load 1 out and put a row in. Both have the same "n", so the table's sum never changes. */
static ingest_status replace_first_load(ingest_sink sink)
{
    ingest_head head = {};
    IG_TRY(CALL(sink, head, &head, &err));
    IG_TRY(CALL(sink, begin, &test_schema, &err));
    ingest_selection first = {INGEST_SELECT_LOADS, (int64_t[]){1}, 1, nullptr};
    ingest_status status = CALL(sink, take, &first, &err);
    const ingest_batch *batch = nullptr;
    if (status == INGEST_OK)
        status = CALL(sink, next, 0, &batch, &err);
    if (status == INGEST_OK)
        status = write_rows(sink, 0, 1, batch ? ingest_batch_long(batch, 0, 0) : -1, 1, 1);
    if (status == INGEST_OK)
        return commit_as(sink, head.receipt + 1, head.receipt);
    sink.vtable->abort(sink.self);
    return status;
}

static ingest_status vacuum(ingest_sink sink)
{
    int64_t deleted;
    return CALL(sink, vacuum, 0, &deleted, &err);
}

START_TEST(failed_allocation_is_an_error_and_leaves_the_table_whole)
{
    cJSON_InitHooks(&(cJSON_Hooks){malloc, free});
    create_foreign("'delta.checkpointInterval':'1','delta.deletedFileRetentionDuration':'0 days'",
                   nullptr, "");
    ingest_sink first = open_sink("part");
    stage_rewrite(first, (ingest_selection){});
    OK(commit_as(first, 1, 0));
    append_row(first, 1);
    append_row(first, 2);
    long failures = 0;
    for (bool met_fault = true; met_fault;) {
        ingest_sink sink = open_sink(nullptr);
        fail_allocation(++failures);
        ingest_status status = _i ? vacuum(sink) : replace_first_load(sink);
        met_fault = stop_failing_allocations();
        ck_assert_msg(status == INGEST_OK || (met_fault && (status == INGEST_ERR_MEMORY ||
                                                            status == INGEST_ERR_IN_DOUBT)),
                      "allocation %ld: %s", failures, err.message);
        close_last_sink();
        totals found = read_table();
        ck_assert_int_eq(found.rows, 2);
        ck_assert_int_eq(found.sum, 3);
    }
    ck_assert_int_gt(failures, 100);
}

void add_tests(TCase *tests)
{
    use_fixture(tests);
    tcase_add_loop_test(tests, failed_allocation_is_an_error_and_leaves_the_table_whole, 0, 2);
}
