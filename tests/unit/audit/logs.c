#include "audit/builtin.h"
#include "base/buffer.h"
#include "base/files.h"
#include "support/support.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static ingest_error err;
static ingest_storage local;

static void add_event(ingest_buffer *out, const char *run, int64_t number)
{
    ig_buffer_format(out, "{\"v\":1,\"seq\":%d,\"event\":\"run\",\"run\":\"%s\"}", (int)number,
                     run);
}

static ingest_status deliver(ingest_audit_log log, const char *run, int first, int last,
                             bool complete)
{
    for (int number = first; number <= last; number++) {
        ingest_buffer event = {};
        add_event(&event, run, number);
        OK(log.vtable->append(log.self, &(ingest_record){number, event.data, event.size}, 1, &err));
        ingest_buffer_free(&event);
    }
    return log.vtable->flush(log.self, complete, &err);
}

static void add_lines(ingest_buffer *out, const char *run, int first, int last)
{
    for (int number = first; number <= last; number++) {
        add_event(out, run, number);
        ig_buffer_char(out, '\n');
    }
}

static ingest_audit_log open_jsonl(const ingest_storage *storage)
{
    ingest_audit_log log;
    OK(ig_jsonl_log(scratch_path("deep/audit"), storage, &log, &err));
    return log;
}

/* Gives the number of files. */
static size_t read_folder(ingest_buffer *text)
{
    glob_t files;
    ck_assert_int_eq(glob(scratch_path("deep/audit/*.jsonl"), 0, nullptr, &files), 0);
    size_t count = files.gl_pathc;
    for (size_t i = 0; i < count; i++)
        OK(ig_file_read(&local, files.gl_pathv[i], text, &err));
    globfree(&files);
    return count;
}

static size_t check_folder_holds(int last)
{
    ingest_buffer text = {};
    ingest_buffer expected = {};
    size_t files = read_folder(&text);
    add_lines(&expected, "a", 1, last);
    ck_assert_str_eq(text.data, expected.data);
    ingest_buffer_free(&text);
    ingest_buffer_free(&expected);
    return files;
}

START_TEST(local_deliveries_share_a_file_and_one_that_comes_again_adds_no_line_twice)
{
    ingest_audit_log log = open_jsonl(&local);
    OK(deliver(log, "a", 1, 2, true));
    OK(deliver(log, "dropped", 3, 9, false));
    OK(deliver(log, "a", 3, 4, true));
    OK(deliver(log, "a", 3, 4, true));
    OK(deliver(log, "a", 3, 6, true));
    OK(deliver(log, "a", 7, 7, true));
    ck_assert_uint_eq(check_folder_holds(7), 1);
    log.vtable->destroy(log.self);
}
END_TEST

START_TEST(half_a_line_from_a_crash_is_replaced_by_the_whole)
{
    ingest_audit_log log = open_jsonl(&local);
    OK(deliver(log, "a", 1, 3, true));
    glob_t files;
    ck_assert_int_eq(glob("deep/audit/*", 0, nullptr, &files), 0);
    ck_assert_int_eq(truncate(files.gl_pathv[0], 100), 0);
    globfree(&files);
    OK(deliver(log, "a", 1, 4, true));
    check_folder_holds(4);
    log.vtable->destroy(log.self);
}
END_TEST

START_TEST(a_full_disk_fails_the_delivery_and_leaves_no_half_line)
{
    ingest_audit_log log = open_jsonl(&local);
    OK(deliver(log, "a", 1, 1, true));
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, limit.rlim_max});
    char long_line[30000];
    memset(long_line, 'x', sizeof long_line);
    OK(log.vtable->append(log.self, &(ingest_record){2, long_line, sizeof long_line}, 1, &err));
    FAILS(log.vtable->flush(log.self, true, &err), INGEST_ERR_IO, "cannot append to");
    setrlimit(RLIMIT_FSIZE, &limit);
    check_folder_holds(1);
    log.vtable->destroy(log.self);
}
END_TEST

START_TEST(processes_that_deliver_at_once_keep_each_delivery_whole)
{
    enum { WRITERS = 4, ROUNDS = 5, EVENTS = 200 };
    const char *const runs[WRITERS] = {"a", "b", "c", "d"};
    for (int i = 0; i < WRITERS; i++) {
        if (check_fork() != 0)
            continue;
        ingest_audit_log log = open_jsonl(&local);
        for (int round = 0; round < ROUNDS; round++)
            OK(deliver(log, runs[i], round * EVENTS + 1, (round + 1) * EVENTS, true));
        _exit(0);
    }
    for (int i = 0, status; i < WRITERS; i++)
        ck_assert(wait(&status) > 0 && status == 0);
    ingest_buffer text = {};
    read_folder(&text);
    size_t total = 0;
    for (int i = 0; i < WRITERS * ROUNDS; i++) {
        ingest_buffer lines = {};
        add_lines(&lines, runs[i % WRITERS], i / WRITERS * EVENTS + 1, (i / WRITERS + 1) * EVENTS);
        ck_assert_ptr_nonnull(strstr(text.data, lines.data));
        total += lines.size;
        ingest_buffer_free(&lines);
    }
    ck_assert_uint_eq(text.size, total);
    ingest_buffer_free(&text);
}
END_TEST

static ingest_status create_for_plug_in(void *self, const char *path, unsigned flags, void **writer,
                                        ingest_error *error)
{
    ck_assert_uint_eq(flags, 0);
    return local.vtable->create(self, path, flags, writer, error);
}

START_TEST(any_other_storage_gets_a_durable_file_for_each_delivery_in_order)
{
    ingest_storage_vtable vtable = *local.vtable;
    vtable.create = create_for_plug_in;
    ingest_storage plug_in = {"file", &vtable, local.self};
    ingest_audit_log log = open_jsonl(&plug_in);
    OK(deliver(log, "a", 1, 2, true));
    OK(deliver(log, "a", 3, 2, true));
    OK(deliver(log, "a", 3, 5, true));
    ck_assert_uint_eq(check_folder_holds(5), 2);
    log.vtable->destroy(log.self);
}
END_TEST

static ingest_sink open_sink(const char *type)
{
    ingest_sink sink;
    ingest_sink_options options = {.struct_size = sizeof options,
                                   .type = type,
                                   .path = scratch_path("events"),
                                   .table = strcmp(type, "sqlite") == 0 ? "events" : nullptr};
    OK(ingest_sink_open(&options, &local, &sink, &err));
    return sink;
}

static void deliver_to_table(const char *type, const char *run, int first, int last)
{
    ingest_audit_log log;
    OK(ig_table_log(open_sink(type), &log, &err));
    OK(deliver(log, run, first, last, true));
    log.vtable->destroy(log.self);
}

static void check_table_holds(const char *type, int64_t rows, int64_t sum_of_numbers)
{
    ingest_sink sink = open_sink(type);
    OK(sink.vtable->head(sink.self, &(ingest_head){}, &err));
    OK(sink.vtable->scan(sink.self, &(ingest_selection){.what = INGEST_SELECT_ALL}, &err));
    for (;;) {
        const ingest_batch *batch;
        OK(sink.vtable->next(sink.self, 0, &batch, &err));
        if (!batch)
            break;
        for (size_t row = 0; row < batch->rows; row++, rows--)
            sum_of_numbers -= ingest_batch_long(batch, 0, row);
    }
    ck_assert_int_eq(rows, 0);
    ck_assert_int_eq(sum_of_numbers, 0);
    sink.vtable->destroy(sink.self);
}

static const char *const sink_types[] = {"sqlite", "delta"};

START_TEST(a_table_gets_no_event_twice_and_loses_none_when_numbers_start_again)
{
    const char *type = sink_types[_i];
    deliver_to_table(type, "a", 1, 3);
    deliver_to_table(type, "a", 1, 3);
    deliver_to_table(type, "a", 1, 5);
    check_table_holds(type, 5, 15);
    deliver_to_table(type, "b", 1, 4);
    deliver_to_table(type, "a", 1, 6);
    check_table_holds(type, 10, 31);
}
END_TEST

START_TEST(a_table_that_gets_many_deliveries_is_compacted_and_keeps_every_row)
{
    enum { DELIVERIES = 120 };
    ingest_audit_log log;
    OK(ig_table_log(open_sink("delta"), &log, &err));
    for (int number = 1; number <= DELIVERIES; number++)
        OK(deliver(log, "a", number, number, true));
    log.vtable->destroy(log.self);
    check_table_holds("delta", DELIVERIES, DELIVERIES * (DELIVERIES + 1) / 2);
    ingest_sink sink = open_sink("delta");
    ingest_head head = {};
    OK(sink.vtable->head(sink.self, &head, &err));
    ck_assert_int_gt(head.receipt >> 32, DELIVERIES);
    sink.vtable->destroy(sink.self);
}
END_TEST

START_TEST(a_table_from_a_later_release_is_refused)
{
    deliver_to_table("sqlite", "a", 1, 1);
    ingest_sink sink = open_sink("sqlite");
    ingest_head head = {};
    OK(sink.vtable->head(sink.self, &head, &err));
    OK(sink.vtable->begin(sink.self, head.schema, &err));
    const char text[] = "libingest audit 2\n";
    ingest_receipt receipt = {head.receipt + 1, head.receipt, text, strlen(text)};
    OK(sink.vtable->commit(sink.self, &receipt, &err));
    ingest_audit_log log;
    OK(ig_table_log(sink, &log, &err));
    FAILS(deliver(log, "a", 2, 2, true), INGEST_ERR_CORRUPT, "later release");
    log.vtable->destroy(log.self);
}
END_TEST

static void open_local(void)
{
    OK(ingest_storage_local(&local, &err));
}

static void close_local(void)
{
    local.vtable->destroy(local.self);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_local, close_local);
    tcase_add_test(tests,
                   local_deliveries_share_a_file_and_one_that_comes_again_adds_no_line_twice);
    tcase_add_test(tests, half_a_line_from_a_crash_is_replaced_by_the_whole);
    tcase_add_test(tests, a_full_disk_fails_the_delivery_and_leaves_no_half_line);
    tcase_add_test(tests, processes_that_deliver_at_once_keep_each_delivery_whole);
    tcase_add_test(tests, any_other_storage_gets_a_durable_file_for_each_delivery_in_order);
    tcase_add_loop_test(tests, a_table_gets_no_event_twice_and_loses_none_when_numbers_start_again,
                        0, IG_COUNT(sink_types));
    tcase_add_test(tests, a_table_that_gets_many_deliveries_is_compacted_and_keeps_every_row);
    tcase_add_test(tests, a_table_from_a_later_release_is_refused);
}
