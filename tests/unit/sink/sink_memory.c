/* Each allocation fails in turn while a table is widened: cJSON's too, and some of SQLite's. */
#include "support/allocations.h"
#include "support/support.h"

#include "base/error.h"
#include "conformance/sink_driver.h"

#include <cjson/cJSON.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

enum { SQLITE_SAMPLE = 1000 };

static const int64_t ids[] = {IG_LOAD_ROWS, IG_LOAD_ROWS + 1};
static const char *const formats[] = {"parquet", "csv", "jsonl", nullptr};
static const char *format; /* NULL for SQLite */
static ingest_storage storage;
static ingest_storage_vtable unsynced;
static ig_sink_fixture table;
static sqlite3_mem_methods sqlite_memory;

static void *sqlite_malloc(int size)
{
    /* It makes thousands, so a sample by size has to do. */
    return size > SQLITE_SAMPLE && allocation_fails() ? nullptr : sqlite_memory.xMalloc(size);
}

static ingest_status skip_sync(void *, const char *const *, size_t, ingest_error *)
{
    return INGEST_OK;
}

static ingest_status open_sink(void *, const char *name, ingest_sink *out, ingest_error *err)
{
    ingest_sink_options options = {sizeof options, format ? "files" : "sqlite", name,
                                   .table = format ? nullptr : "t", .format = format};
    return ingest_sink_open(&options, &storage, out, err);
}

static ingest_status start_table(ig_driver *sink, long number, ingest_error *err)
{
    snprintf(table.name, sizeof table.name, "%d", (int)number);
    MUST(ig_drive_reopen(&table, sink, err));
    MUST(ig_drive_look(sink, err));
    MUST(ig_drive_begin(sink, &ig_first_schema, err));
    MUST(sink->slots.write(
        sink->self, 0, ig_sample_fill(&sink->written, &ig_first_schema, ids, IG_COUNT(ids)), err));
    return ig_drive_commit(sink, err);
}

static void assert_rows(ig_driver *sink, const ingest_schema *schema)
{
    ingest_error err = {};
    unsigned counts[IG_MOST_LOADS * IG_LOAD_ROWS] = {};
    OK(sink->slots.scan(sink->self, &(ingest_selection){.what = INGEST_SELECT_ALL}, &err));
    OK(ig_drive_count_rows(sink, schema, counts, &err));
    ck_assert(counts[ids[0]] == 1 && counts[ids[1]] == 1);
}

static ingest_status widen(ig_driver *sink, ingest_error *err)
{
    MUST(ig_drive_reopen(&table, sink, err));
    MUST(ig_drive_look(sink, err));
    MUST(ig_drive_begin(sink, &ig_widened_schema, err));
    MUST(ig_drive_rewrite(sink, INGEST_SELECT_ALL, 0, &ig_first_schema, err));
    MUST(ig_drive_commit_as(sink, &(ingest_receipt){INT64_MAX, sink->head.receipt, "{}", 2}, err));
    return INGEST_OK;
}

START_TEST(a_failed_allocation_is_an_error_and_loses_no_row)
{
    ingest_error err = {};
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_memory);
    sqlite3_mem_methods failing = sqlite_memory;
    failing.xMalloc = sqlite_malloc;
    ck_assert_int_eq(sqlite3_config(SQLITE_CONFIG_MALLOC, &failing), SQLITE_OK);
    cJSON_InitHooks(&(cJSON_Hooks){malloc, free});
    OK(ingest_storage_local(&storage, &err));
    unsynced = *storage.vtable;
    unsynced.sync = skip_sync;
    storage.vtable = &unsynced;
    format = formats[_i];
    table.open = open_sink;

    ig_driver *sink = table.handles;
    bool landed = true, failed = true;
    for (long count = 1; failed; count++) {
        if (landed)
            OK(start_table(sink, count, &err));
        fail_allocation(count);
        ingest_status status = widen(sink, &err);
        failed = stop_failing_allocations();
        ck_assert_msg(status == INGEST_OK || (failed && strstr(err.message, "should give") &&
                                              !strstr(err.message, "no longer")),
                      "allocation %ld: %s", count, err.message);
        OK(ig_drive_reopen(&table, sink, &err));
        OK(ig_drive_look(sink, &err));
        landed = sink->head.receipt == INT64_MAX;
        ck_assert(landed || status != INGEST_OK);
        assert_rows(sink, landed ? &ig_widened_schema : &ig_first_schema);
    }
    ig_drive_close(sink);
    storage.vtable->destroy(storage.self);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_failed_allocation_is_an_error_and_loses_no_row, 0,
                        IG_COUNT(formats));
}
