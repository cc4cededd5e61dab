/* The files sink's commit, cut short at each of its steps. */
#include "support/support.h"

#include "base/buffer.h"
#include "base/files.h"

#include <glob.h>
#include <ingest/sink.h>

static ingest_error err;
static ingest_storage local, mortal;
static ingest_storage_vtable mortal_slots;
static int steps_left; /* until the storage stops changing anything, as if its process had died */
static int opened;

static bool dead(ingest_error *failure)
{
    if (steps_left == 0)
        ingest_fail(failure, INGEST_ERR_IO, "dead");
    return steps_left == 0 || (steps_left--, false);
}

static ingest_status mortal_finish(void *writer, ingest_error *failure)
{
    if (!dead(failure))
        return local.vtable->finish(writer, failure);
    local.vtable->discard(writer);
    return INGEST_ERR_IO;
}

static ingest_status mortal_move(void *self, ingest_move *moves, size_t count,
                                 ingest_error *failure)
{
    for (size_t i = 0; i < count; i++)
        IG_TRY(dead(failure) ? INGEST_ERR_IO : local.vtable->move(self, &moves[i], 1, failure));
    return INGEST_OK;
}

static ingest_status mortal_remove(void *self, const char *path, const char *version,
                                   ingest_error *failure)
{
    return dead(failure) ? INGEST_ERR_IO : local.vtable->remove(self, path, version, failure);
}

static ingest_status counted_open(void *self, const char *path, const char *version, unsigned flags,
                                  void **reader, ingest_error *failure)
{
    opened++;
    return local.vtable->open(self, path, version, flags, reader, failure);
}

static ingest_sink open_sink(const char *format)
{
    if (!local.vtable)
        OK(ingest_storage_local(&local, &err));
    mortal_slots = *local.vtable;
    mortal_slots.finish = mortal_finish;
    mortal_slots.move = mortal_move;
    mortal_slots.remove = mortal_remove;
    mortal_slots.open = counted_open;
    mortal = (ingest_storage){local.scheme, &mortal_slots, local.self};
    steps_left = -1;
    ingest_sink_options options = {sizeof options, "files", scratch_path("zone"), .format = format};
    ingest_sink sink;
    OK(ingest_sink_open(&options, &mortal, &sink, &err));
    return sink;
}

static int64_t head_of(ingest_sink sink)
{
    ingest_head head = {};
    OK(sink.vtable->head(sink.self, &head, &err));
    return head.receipt;
}

/* Commit N stores `text` as load N under `name`, in place of load `leaving`. */
static ingest_status commit_file(ingest_sink sink, const char *name, const char *text,
                                 int64_t leaving)
{
    static const ingest_schema no_columns;
    int64_t previous = head_of(sink);
    OK(sink.vtable->begin(sink.self, &no_columns, &err));
    ingest_selection selection = {INGEST_SELECT_LOADS, &leaving, leaving != 0, nullptr};
    OK(sink.vtable->take(sink.self, &selection, &err));
    OK(sink.vtable->write_raw(sink.self, &(ingest_raw){name, previous + 1, text, strlen(text)},
                              &err));
    return sink.vtable->commit(sink.self,
                               &(ingest_receipt){previous + 1, previous, text, strlen(text)}, &err);
}

/* `expected` has "NAME=CONTENT;" for each file that matches. */
static void assert_files(const char *pattern, const char *expected)
{
    glob_t found = {};
    glob(pattern, 0, nullptr, &found);
    ingest_buffer text = {};
    ig_buffer_text(&text, "");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        ig_buffer_format(&text, "%s=", strrchr(found.gl_pathv[i], '/') + 1);
        OK(ig_file_read(&local, scratch_path(found.gl_pathv[i]), &text, &err));
        ig_buffer_char(&text, ';');
    }
    ck_assert_str_eq(text.data, expected);
    ingest_buffer_free(&text);
    globfree(&found);
}

#define DATA "zone/*/*/*/*"
#define STAGED "zone/.ingest-table/staging/*"

enum { STEPS_TO_COMMIT = 3, STEPS_IN_ALL = 7 };

START_TEST(a_replacement_cut_short_is_finished_or_forgotten_by_the_next_writer)
{
    ingest_sink sink = open_sink("raw");
    OK(commit_file(sink, "a.txt", "old", 0));
    steps_left = _i;
    commit_file(sink, "a.txt", "new", 1);
    ck_assert_int_eq(steps_left, 0);
    sink.vtable->destroy(sink.self);

    bool landed = _i >= STEPS_TO_COMMIT;
    sink = open_sink("raw");
    steps_left = 1;
    ck_assert_int_eq(head_of(sink), 1 + landed);
    ingest_buffer receipt = {};
    OK(sink.vtable->receipt(sink.self, 1 + landed, &receipt, &err));
    ck_assert_str_eq(receipt.data, landed ? "new" : "old");
    ck_assert_msg(steps_left == 1, "looking changed something");

    steps_left = -1;
    OK(sink.vtable->recover(sink.self, &err));
    assert_files(DATA, landed ? "a.txt=new;" : "a.txt=old;");
    OK(commit_file(sink, "b.txt", "next", 0));
    assert_files(DATA, landed ? "a.txt=new;b.txt=next;" : "a.txt=old;b.txt=next;");
    assert_files(STAGED, "");
    ingest_buffer_free(&receipt);
    sink.vtable->destroy(sink.self);
}
END_TEST

START_TEST(finishing_a_commit_twice_keeps_its_files)
{
    ingest_sink first = open_sink("raw"), second = open_sink("raw");
    OK(commit_file(first, "a.txt", "old", 0));
    steps_left = STEPS_TO_COMMIT;
    FAILS(commit_file(first, "a.txt", "new", 1), INGEST_ERR_IO, "dead");
    steps_left = -1;
    ck_assert_int_eq(head_of(first), 2);
    ck_assert_int_eq(head_of(second), 2);
    OK(first.vtable->recover(first.self, &err));
    OK(second.vtable->recover(second.self, &err));
    assert_files(DATA, "a.txt=new;");
    first.vtable->destroy(first.self);
    second.vtable->destroy(second.self);
}
END_TEST

START_TEST(a_taken_name_gets_the_load_s_id_and_overwrites_nothing)
{
    ingest_sink sink = open_sink("raw");
    OK(commit_file(sink, "north/a.tar.gz", "1", 0));
    OK(commit_file(sink, "south/a.tar.gz", "2", 0));
    OK(commit_file(sink, "caf\xe9.txt", "3", 0));
    assert_files(DATA, "a-2.tar.gz=2;a.tar.gz=1;caf%E9.txt=3;");
    sink.vtable->destroy(sink.self);
}
END_TEST

START_TEST(head_opens_two_files_however_long_the_log_and_survives_losing_its_note)
{
    ingest_sink sink = open_sink("raw");
    for (int i = 0; i < 5; i++)
        OK(commit_file(sink, "a.txt", "x", 0));
    opened = 0;
    ck_assert_int_eq(head_of(sink), 5);
    ck_assert_int_eq(opened, 2);
    scratch_write("zone/.ingest-table/finished", "", 0);
    ck_assert_int_eq(head_of(sink), 5);
    sink.vtable->destroy(sink.self);
}
END_TEST

START_TEST(a_folder_of_another_format_or_a_later_release_is_refused)
{
    ingest_sink raw = open_sink("raw"), csv = open_sink("csv");
    ingest_head head = {};
    OK(commit_file(raw, "a.txt", "x", 0));
    FAILS(csv.vtable->head(csv.self, &head, &err), INGEST_ERR_UNSUPPORTED, "\"path\" of its own");
    static const char later[] = "{\"version\":2}";
    scratch_write("zone/.ingest-table/log/after-00000000000000000001", later, sizeof later - 1);
    FAILS(raw.vtable->head(raw.self, &head, &err), INGEST_ERR_CORRUPT, "later release");
    raw.vtable->destroy(raw.self);
    csv.vtable->destroy(csv.self);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_replacement_cut_short_is_finished_or_forgotten_by_the_next_writer,
                        0, STEPS_IN_ALL + 1);
    tcase_add_test(tests, finishing_a_commit_twice_keeps_its_files);
    tcase_add_test(tests, a_taken_name_gets_the_load_s_id_and_overwrites_nothing);
    tcase_add_test(tests, head_opens_two_files_however_long_the_log_and_survives_losing_its_note);
    tcase_add_test(tests, a_folder_of_another_format_or_a_later_release_is_refused);
}
