/* Data files: partitions, selections, merging and vacuum. */
#include "base/clock.h"
#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <utime.h>

static void age(const char *path, int days)
{
    time_t then = (time_t)((ig_now() - days * IG_DAY) / IG_SECOND);
    ck_assert_int_eq(utime(path, &(struct utimbuf){then, then}), 0);
}

/* The rows that a scan gives with the "part" that their "n" was written with. */
static int64_t count_rows_in_place(ingest_sink sink, int parts)
{
    int64_t rows = 0;
    const ingest_batch *batch;
    OK(CALL(sink, scan, &(ingest_selection){}, &err));
    while (CALL(sink, next, 0, &batch, &err) == INGEST_OK && batch) {
        char scratch[INGEST_TEXT_SIZE];
        char digits[16];
        size_t size;
        size_t column = (size_t)ingest_schema_find(batch->schema, "part");
        const char *text = ingest_batch_text(batch, column, batch->rows - 1, scratch, &size);
        snprintf(digits, sizeof digits, "%.*s", (int)size, text);
        long part = strtol(digits, nullptr, 10);
        for (size_t row = 0; row < batch->rows; row++)
            rows += ingest_batch_long(batch, 0, row) % parts == part;
    }
    return rows;
}

START_TEST(table_fed_small_files_stays_at_a_few_dozen_and_cheap_to_open)
{
    enum { LOADS = 300 };
    ingest_sink sink = open_sink(nullptr);
    int64_t rewritten = 0;
    for (int64_t load = 1; load <= LOADS; load++) {
        int64_t previous = head_of(sink).receipt;
        OK(CALL(sink, begin, &test_schema, &err));
        OK(write_rows(sink, 0, load, load * 200, 200, 1));
        OK(commit_as(sink, previous + 1, previous));
        if (!head_of(sink).fragmented)
            continue;
        ck_assert_int_ge(load, 32);
        ck_assert_int_le(count_live_files(), 48);
        rewritten += stage_rewrite(sink, (ingest_selection){.what = INGEST_SELECT_FRAGMENTS});
        OK(commit_as(sink, previous + 2, previous + 1));
        ck_assert(!head_of(sink).fragmented);
    }
    ck_assert_int_le(count_live_files(), 48);
    ck_assert_int_le(rewritten, 3 * LOADS * 200);
    ck_assert_int_eq(read_table().rows, LOADS * 200);

    spy = (storage_spy){};
    head_of(sink);
    ck_assert_int_le(spy.opened, 1);
    head_of(open_sink(nullptr));
    ck_assert_int_le(spy.opened, 14);
    ck_assert_int_eq(spy.listings, 0);
}

START_TEST(many_partitions_use_one_descriptor_and_one_sync)
{
    enum { PARTS = 600, ROWS = 5 * PARTS };
    ingest_sink sink = open_sink("PART");
    OK(CALL(sink, begin, &test_schema, &err));
    OK(write_rows(sink, 5, 1, 0, ROWS, PARTS));
    OK(commit_as(sink, 1, 0));
    ck_assert_int_eq(spy.most_writers, 1);
    ck_assert_int_eq(spy.syncs, 1);
    ck_assert_int_eq(count_files("t/part=*/*.parquet"), PARTS);
    ck_assert(!head_of(sink).fragmented);
    ck_assert_int_eq(count_rows_in_place(sink, PARTS), ROWS);
}

START_TEST(load_larger_than_memory_still_makes_one_file_a_partition)
{
    enum { PARTS = 97, BATCH = 10000, ROWS = 70 * BATCH, OTHER_LANES = 9 };
    ingest_sink sink = open_sink("part");
    OK(CALL(sink, begin, &test_schema, &err));
    /* Lanes share the memory, so these leave little for the one that gets the rows. */
    for (unsigned lane = 1; lane <= OTHER_LANES; lane++)
        OK(write_rows(sink, lane, 1, 0, 1, 1));
    for (int64_t first = 0; first < ROWS; first += BATCH)
        OK(write_rows(sink, 0, 1, first, BATCH, PARTS));
    ck_assert_int_eq(spy.writers, 1);
    OK(commit_as(sink, 1, 0));
    ck_assert_int_eq(count_files("t/part=*/*"), PARTS + OTHER_LANES);
    ck_assert_int_eq(count_files("t/_ingest/*"), 1);
    ck_assert_int_eq(count_rows_in_place(sink, PARTS), ROWS + OTHER_LANES);
    ck_assert_int_eq(read_table().sum, (int64_t)ROWS * (ROWS - 1) / 2);
}

START_TEST(table_of_many_files_tells_a_new_process_when_it_is_fragmented)
{
    enum { PARTS = 200 };
    ingest_sink sink = open_sink("part");
    for (int64_t load = 1; load <= 4; load++) {
        OK(CALL(sink, begin, &test_schema, &err));
        OK(write_rows(sink, 0, load, 0, PARTS, PARTS));
        OK(commit_as(sink, load, load - 1));
    }
    ck_assert(head_of(open_sink(nullptr)).fragmented);
    stage_rewrite(sink, (ingest_selection){.what = INGEST_SELECT_FRAGMENTS});
    OK(commit_as(sink, 5, 4));
    ck_assert(!head_of(open_sink(nullptr)).fragmented);
    ck_assert_int_eq(count_live_files(), PARTS);
}

START_TEST(partitioning_changes_only_when_every_row_is_rewritten)
{
    append_row(open_sink(nullptr), 1);
    ingest_sink sink = open_sink("part");
    OK(CALL(sink, begin, &test_schema, &err));
    FAILS(write_rows(sink, 0, 2, 2, 1, 1), INGEST_ERR_CONFIG, "partitioned by nothing");
    FAILS(commit_as(sink, 2, 1), INGEST_ERR_CONFIG, "asks for \"part\"");
    stage_rewrite(sink, (ingest_selection){});
    OK(commit_as(sink, 2, 1));
    append_row(open_sink(nullptr), 2);
    ck_assert_int_eq(count_files("t/part=0/*.parquet"), 2);
    FAILS(CALL(open_sink("colour"), begin, &test_schema, &err), INGEST_ERR_CONFIG, "\"colour\"");
}

START_TEST(table_that_holds_only_a_receipt_can_still_be_partitioned)
{
    ingest_sink sink = open_sink("part");
    ingest_schema lineage = {1, test_schema.columns + 2};
    OK(CALL(sink, begin, &lineage, &err));
    OK(commit_as(sink, 1, 0));
    append_row(sink, 1);
    ck_assert_int_eq(count_files("t/part=0/*.parquet"), 1);
}

START_TEST(taking_a_load_leaves_files_whose_bounds_merely_surround_it)
{
    ingest_sink sink = open_sink(nullptr);
    OK(CALL(sink, begin, &test_schema, &err));
    for (int64_t load = 1; load <= 5; load++)
        OK(write_rows(sink, (unsigned)load % 2, load, 0, 1, 1));
    OK(commit_as(sink, 1, 0));
    append_row(sink, 6);
    ingest_selection third = {INGEST_SELECT_LOADS, (int64_t[]){3}, 1, nullptr};
    spy.opened = 0;
    ck_assert_int_eq(stage_rewrite(sink, third), 3);
    ck_assert_int_eq(spy.opened, 3);
}

START_TEST(lone_lane_reads_the_oldest_rows_first_after_a_rewrite)
{
    ingest_sink sink = open_sink(nullptr);
    append_row(sink, 1);
    append_row(sink, 2);
    stage_rewrite(sink, (ingest_selection){INGEST_SELECT_LOADS, (int64_t[]){1}, 1, nullptr});
    OK(commit_as(sink, 3, 2));
    const ingest_batch *batch;
    OK(CALL(sink, scan, &(ingest_selection){}, &err));
    OK(CALL(sink, next, 0, &batch, &err));
    ck_assert_int_eq(ingest_batch_long(batch, 0, 0), 1);
}

START_TEST(file_with_a_deletion_vector_is_never_read_merged_or_vacuumed)
{
    ingest_sink sink = open_sink(nullptr);
    append_row(sink, 1);
    const char *name = first_file("t/*.parquet") + 2;
    char text[512];
    snprintf(text, sizeof text,
             "{\"add\":{\"path\":\"%s\",\"size\":9,\"deletionVector\":{\"storageType\":\"u\","
             "\"pathOrInlineDv\":\"ab\",\"offset\":1,\"sizeInBytes\":3,\"cardinality\":1}}}\n"
             "{\"remove\":{\"path\":\"%s\"}}\n",
             name, name);
    write_version(1, text);
    scratch_write("t/deletion_vector_1.bin", "dv", 2);
    for (int i = 0; i < 10; i++)
        append_row(sink, 2);
    ingest_sink later = open_sink(nullptr);
    FAILS(CALL(later, scan, &(ingest_selection){}, &err), INGEST_ERR_UNSUPPORTED, "deletion");
    ck_assert_int_eq(stage_rewrite(later, (ingest_selection){.what = INGEST_SELECT_SMALL}), 10);
    OK(commit_as(later, 12, 11));
    int64_t deleted;
    OK(CALL(later, vacuum, 0, &deleted, &err));
    ck_assert_int_eq(deleted, 10);
    ck_assert_int_eq(count_files("t/*.*"), 3);
}

START_TEST(vacuum_leaves_what_is_not_a_data_file_of_this_table)
{
    static const char *const others[] = {"t/notes.csv", "t/_hidden.parquet", "t/inner/part.parquet",
                                         "t/by address.parquet", "outside.parquet"};
    ingest_sink sink = open_sink(nullptr);
    append_row(sink, 1);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        scratch_write(others[i], "x", 1);
    scratch_write("t/part=1/stray.parquet", "x", 1);
    write_version(1, "{\"add\":{\"path\":\"file:///link/t/by%20address.parquet\",\"size\":1}}\n"
                     "{\"remove\":{\"path\":\"../outside.parquet\"}}\n");
    int64_t deleted;
    OK(CALL(sink, vacuum, 0, &deleted, &err));
    ck_assert_int_eq(deleted, 1);
    ck_assert_int_eq(count_files("t/part=1/*"), 0);
}

START_TEST(vacuum_keeps_an_old_file_that_was_removed_lately_though_its_tombstone_expired)
{
    create_foreign("'delta.deletedFileRetentionDuration':'interval 0 days'", nullptr, "");
    ingest_sink sink = open_sink(nullptr);
    append_row(sink, 1);
    age(first_file("t/*.parquet"), 9);
    stage_rewrite(sink, (ingest_selection){});
    OK(commit_as(sink, 2, 1));
    ig_sleep(2 * IG_MILLISECOND);
    for (int i = 0; i < 9; i++)
        append_row(sink, 1);
    int64_t deleted;
    OK(CALL(sink, vacuum, 3600, &deleted, &err));
    ck_assert_int_eq(deleted, 0);
    OK(CALL(sink, vacuum, -1, &deleted, &err));
    ck_assert_int_eq(deleted, 1);
}

START_TEST(vacuum_cleans_the_log_below_a_checkpoint_past_its_retention)
{
    ingest_sink sink = open_sink(nullptr);
    for (int i = 0; i < 22; i++)
        append_row(sink, 1);
    age(first_file("t/_delta_log/*10.checkpoint.parquet"), 31);
    int64_t deleted;
    OK(CALL(sink, vacuum, -1, &deleted, &err));
    ck_assert_int_eq(count_files("t/_delta_log/*.json"), 12);
    ck_assert_int_eq(read_table().rows, 22);
}

void add_tests(TCase *tests)
{
    use_fixture(tests);
    tcase_add_test(tests, table_fed_small_files_stays_at_a_few_dozen_and_cheap_to_open);
    tcase_add_test(tests, many_partitions_use_one_descriptor_and_one_sync);
    tcase_add_test(tests, load_larger_than_memory_still_makes_one_file_a_partition);
    tcase_add_test(tests, table_of_many_files_tells_a_new_process_when_it_is_fragmented);
    tcase_add_test(tests, partitioning_changes_only_when_every_row_is_rewritten);
    tcase_add_test(tests, table_that_holds_only_a_receipt_can_still_be_partitioned);
    tcase_add_test(tests, taking_a_load_leaves_files_whose_bounds_merely_surround_it);
    tcase_add_test(tests, lone_lane_reads_the_oldest_rows_first_after_a_rewrite);
    tcase_add_test(tests, file_with_a_deletion_vector_is_never_read_merged_or_vacuumed);
    tcase_add_test(tests, vacuum_leaves_what_is_not_a_data_file_of_this_table);
    tcase_add_test(tests,
                   vacuum_keeps_an_old_file_that_was_removed_lately_though_its_tombstone_expired);
    tcase_add_test(tests, vacuum_cleans_the_log_below_a_checkpoint_past_its_retention);
}
