/* Committing, against other writers and a storage that loses answers. */
#include "base/error.h"
#include "fixture.h"

#include <stdio.h>

#define DATA "t/*.parquet"
#define RECEIPTS "t/_ingest/*"
#define THEIR_APPEND "{\"add\":{\"path\":\"theirs.parquet\",\"partitionValues\":{},\"size\":9}}\n"

START_TEST(receipt_id_keeps_all_63_bits_through_commits_and_checkpoints)
{
    ingest_sink sink = open_sink(nullptr);
    for (int64_t id = INT64_MAX - 12; id < INT64_MAX; id++) {
        OK(commit_as(sink, id, stage_row(sink, 1)));
        ck_assert_int_eq(head_of(open_sink(nullptr)).receipt, id);
    }
    ck_assert_int_eq(count_files("t/_delta_log/*.checkpoint.parquet"), 1);
}

START_TEST(writer_that_is_overtaken_conflicts_and_leaves_nothing)
{
    ingest_sink slow = open_sink(nullptr);
    append_row(slow, 1);
    stage_row(slow, 2);
    append_row(open_sink(nullptr), 4);
    FAILS(commit_as(slow, 9, 1), INGEST_ERR_CONFLICT, "committed first");
    ck_assert_int_eq(read_table().sum, 5);
    ck_assert_int_eq(count_files(DATA), 2);
    ck_assert_int_eq(count_files(RECEIPTS), 2);
}

static void append_as_another_engine(void)
{
    write_version(1, THEIR_APPEND);
}

START_TEST(append_that_loses_its_version_to_another_engine_takes_the_next)
{
    ingest_sink sink = open_sink(nullptr);
    append_row(sink, 1);
    spy.before_next_commit = append_as_another_engine;
    append_row(sink, 2);
    ck_assert_int_eq(count_files("t/_delta_log/*.json"), 3);
    ck_assert_int_eq(count_live_files(), 3);
}

START_TEST(change_of_protocol_in_between_is_a_conflict)
{
    ingest_sink sink = open_sink(nullptr);
    append_row(sink, 1);
    stage_row(sink, 2);
    write_version(1, "{\"protocol\":{\"minReaderVersion\":1,\"minWriterVersion\":3}}\n");
    FAILS(commit_as(sink, 2, 1), INGEST_ERR_CONFLICT, "protocol");
}

START_TEST(rewrite_conflicts_with_an_append_and_a_merge_does_not)
{
    ingest_sink sink = open_sink(nullptr);
    append_row(sink, 1);
    append_row(sink, 2);
    stage_rewrite(sink, (ingest_selection){.what = _i ? INGEST_SELECT_SMALL : INGEST_SELECT_ALL});
    write_version(2, THEIR_APPEND);
    ck_assert_int_eq(commit_as(sink, 3, 2), _i ? INGEST_OK : INGEST_ERR_CONFLICT);
    ck_assert_int_eq(count_live_files(), _i ? 2 : 3);
}

START_TEST(merge_conflicts_when_an_input_was_removed)
{
    ingest_sink sink = open_sink(nullptr);
    append_row(sink, 1);
    char removal[200];
    snprintf(removal, sizeof removal, "{\"remove\":{\"path\":\"%s\"}}\n", first_file(DATA) + 2);
    append_row(sink, 2);
    stage_rewrite(sink, (ingest_selection){.what = INGEST_SELECT_SMALL});
    write_version(2, removal);
    FAILS(commit_as(sink, 3, 2), INGEST_ERR_CONFLICT, "removed a file");
    ck_assert_int_eq(read_table().sum, 2);
}

START_TEST(commit_that_landed_succeeds_whatever_the_answer_was)
{
    ingest_sink sink = open_sink(nullptr);
    spy.next_commit = _i ? LAND_BUT_FAIL : LAND_BUT_SAY_TAKEN;
    append_row(sink, 7);
    ck_assert_int_eq(read_table().sum, 7);
    ck_assert_int_eq(count_files("t/_delta_log/*.json"), 1);
}

START_TEST(commit_in_doubt_keeps_its_files_until_vacuum)
{
    ingest_sink sink = open_sink(nullptr);
    append_row(sink, 1);
    stage_row(sink, 2);
    spy.next_commit = VANISH_AND_FAIL;
    FAILS(commit_as(sink, 2, 1), INGEST_ERR_IN_DOUBT, "timed out");
    OK(commit_as(sink, 3, stage_row(sink, 4)));

    int64_t deleted;
    OK(CALL(sink, vacuum, -1, &deleted, &err));
    ck_assert_int_eq(count_files(DATA) + count_files(RECEIPTS), 6);
    OK(CALL(sink, vacuum, 0, &deleted, &err));
    ck_assert_int_eq(deleted, 2);
    ck_assert_int_eq(count_files("t/_ingest/*[13].receipt"), 2);
    ck_assert_int_eq(read_table().sum, 5);
}

static void go_far_ahead_and_clean_the_log(void)
{
    ingest_sink other = open_sink(nullptr);
    for (int i = 0; i < 11; i++)
        append_row(other, 1);
    remove_files("t/_delta_log/*00[0-9].json");
}

START_TEST(stale_writer_never_reports_a_version_that_readers_cannot_see)
{
    ingest_sink stale = open_sink(nullptr);
    append_row(stale, 1);
    stage_row(stale, 1000);
    if (_i)
        spy.before_next_commit = go_far_ahead_and_clean_the_log;
    else
        go_far_ahead_and_clean_the_log();
    ck_assert_int_eq(commit_as(stale, 99, 1), _i ? INGEST_ERR_IN_DOUBT : INGEST_ERR_CONFLICT);
    ck_assert_int_eq(head_of(stale).receipt, 12);
    ck_assert_int_eq(read_table().sum, 12);
}

START_TEST(head_notices_a_table_that_was_deleted_or_replaced)
{
    ingest_sink sink = open_sink(nullptr);
    append_row(sink, 1);
    ck_assert_int_eq(rename("t", "first"), 0);
    ingest_sink other = open_sink(nullptr);
    OK(commit_as(other, 50, stage_row(other, 1)));
    ck_assert_int_eq(head_of(sink).receipt, 50);
    ck_assert_int_eq(rename("t", "second"), 0);
    ck_assert_int_eq(head_of(sink).receipt, 0);
    ck_assert_ptr_null(head_of(sink).schema);
}

START_TEST(missing_torn_or_wrong_hint_changes_nothing)
{
    static const char *const hints[] = {"", "{\"vers", "{\"version\":500,\"size\":3}"};
    ingest_sink sink = open_sink(nullptr);
    for (int i = 0; i < 12; i++)
        append_row(sink, 1);
    remove_files("t/_delta_log/{*00[0-9].json,_last_checkpoint}");
    ck_assert_int_eq(read_table().rows, 12);
    for (size_t i = 0; i < IG_COUNT(hints); i++) {
        scratch_write("t/_delta_log/_last_checkpoint", hints[i], strlen(hints[i]));
        ck_assert_int_eq(read_table().rows, 12);
    }
}

START_TEST(log_with_a_gap_is_not_taken_for_a_shorter_one)
{
    ingest_sink sink = open_sink(nullptr);
    for (int i = 0; i < 3; i++)
        append_row(sink, 1);
    remove_files("t/_delta_log/*1.json");
    FAILS(CALL(open_sink(nullptr), head, &(ingest_head){}, &err), INGEST_ERR_CORRUPT, "version 1");
}

START_TEST(receipt_that_is_cut_short_or_from_a_later_release_is_refused)
{
    ingest_sink sink = open_sink(nullptr);
    ingest_buffer text = {};
    append_row(sink, 1);
    OK(CALL(sink, receipt, 1, &text, &err));
    ck_assert_str_eq(text.data, "receipt 1");
    const char *bad = _i ? "libingest-receipt 2 0 1\nx" : "libingest-receipt 1 0 9\nrec";
    scratch_write(first_file(RECEIPTS), bad, strlen(bad));
    FAILS(CALL(sink, receipt, 1, &text, &err), INGEST_ERR_CORRUPT, _i ? "later" : "damaged");
    ingest_buffer_free(&text);
}

#define FEATURES(names) \
    "'minReaderVersion':3,'minWriterVersion':7,'readerFeatures':[],'writerFeatures':[" names "]"

static const struct {
    const char *configuration, *protocol, *field_metadata, *name;
} refusals[] = {
    {"'delta.setTransactionRetentionDuration':'interval 1 day'", nullptr, "", "setTransaction"},
    {"'delta.columnMapping.mode':'name'", nullptr, "", "columnMapping"},
    {"'delta.constraints.positive':'n > 0'", nullptr, "", "checkConstraints"},
    {"", nullptr, "`delta.invariants`:`x`", "invariants"},
    {"", nullptr, "`delta.generationExpression`:`1`", "generatedColumns"},
    {"", nullptr, "`delta.identity.start`:1", "identityColumns"},
    {"", nullptr, "`CURRENT_DEFAULT`:`1`", "allowColumnDefaults"},
    {"", FEATURES("'appendOnly','rowTracking'"), "", "rowTracking"},
    {"", FEATURES("'v2Checkpoint'"), "", "v2Checkpoint"},
    {"", FEATURES("'notInventedYet'"), "", "notInventedYet"},
    {"", "'minReaderVersion':1,'minWriterVersion':8", "", "minWriterVersion 8"},
};

START_TEST(table_that_asks_too_much_is_refused_by_name)
{
    create_foreign(refusals[_i].configuration, refusals[_i].protocol, refusals[_i].field_metadata);
    FAILS(CALL(open_sink(nullptr), begin, &test_schema, &err), INGEST_ERR_UNSUPPORTED,
          refusals[_i].name);
}

START_TEST(table_that_forbids_rewrites_is_still_appended_to_and_merged)
{
    create_foreign(_i ? "'delta.appendOnly':'true'" : "'delta.enableChangeDataFeed':'TRUE'",
                   FEATURES("'appendOnly','changeDataFeed','columnMapping','invariants'"), "");
    ingest_sink sink = open_sink(nullptr);
    append_row(sink, 1);
    append_row(sink, 2);
    OK(CALL(sink, begin, &test_schema, &err));
    FAILS(CALL(sink, take, &(ingest_selection){}, &err), INGEST_ERR_UNSUPPORTED,
          _i ? "append-only" : "change data feed");
    sink.vtable->abort(sink.self);
    stage_rewrite(sink, (ingest_selection){.what = INGEST_SELECT_SMALL});
    OK(commit_as(sink, 3, 2));
    ck_assert_int_eq(count_live_files(), 1);
}

START_TEST(added_columns_keep_every_digit_of_field_metadata_and_commit_times_rise)
{
    create_foreign("'delta.enableInCommitTimestamps':'true'", FEATURES("'inCommitTimestamp'"),
                   "`id`:9007199254740993");
    write_version(1, "{\"commitInfo\":{\"inCommitTimestamp\":99999999999999}}\n");
    append_row(open_sink(nullptr), 1);
    char text[4096] = {};
    FILE *file = fopen(first_file("t/_delta_log/*2.json"), "r");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_gt(fread(text, 1, sizeof text - 1, file), 0);
    fclose(file);
    ck_assert_ptr_eq(strstr(text, "{\"commitInfo\":{\"inCommitTimestamp\":100000000000000,"), text);
    ck_assert_ptr_nonnull(strstr(text, ":9007199254740993}"));
    ck_assert_ptr_nonnull(strstr(text, "\"id\":\"theirs\",\"name\":\"kept\""));
}

void add_tests(TCase *tests)
{
    use_fixture(tests);
    tcase_add_test(tests, receipt_id_keeps_all_63_bits_through_commits_and_checkpoints);
    tcase_add_test(tests, writer_that_is_overtaken_conflicts_and_leaves_nothing);
    tcase_add_test(tests, append_that_loses_its_version_to_another_engine_takes_the_next);
    tcase_add_test(tests, change_of_protocol_in_between_is_a_conflict);
    tcase_add_loop_test(tests, rewrite_conflicts_with_an_append_and_a_merge_does_not, 0, 2);
    tcase_add_test(tests, merge_conflicts_when_an_input_was_removed);
    tcase_add_loop_test(tests, commit_that_landed_succeeds_whatever_the_answer_was, 0, 2);
    tcase_add_test(tests, commit_in_doubt_keeps_its_files_until_vacuum);
    tcase_add_loop_test(tests, stale_writer_never_reports_a_version_that_readers_cannot_see, 0, 2);
    tcase_add_test(tests, head_notices_a_table_that_was_deleted_or_replaced);
    tcase_add_test(tests, missing_torn_or_wrong_hint_changes_nothing);
    tcase_add_test(tests, log_with_a_gap_is_not_taken_for_a_shorter_one);
    tcase_add_loop_test(tests, receipt_that_is_cut_short_or_from_a_later_release_is_refused, 0, 2);
    tcase_add_loop_test(tests, table_that_asks_too_much_is_refused_by_name, 0, IG_COUNT(refusals));
    tcase_add_loop_test(tests, table_that_forbids_rewrites_is_still_appended_to_and_merged, 0, 2);
    tcase_add_test(tests, added_columns_keep_every_digit_of_field_metadata_and_commit_times_rise);
}
