/*
 * The worst moments, made to happen. This program defines some of the C library's functions
 * itself, to act just before a rename, to see what is synced, and to play a plainer file system.
 */
#include "fixture.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ingest/conformance.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void (*before_rename)(void);
static void (*after_rename)(void);
static bool like_nfs;
static int rename_error;
static bool noting_syncs;
static char synced[4096];

static void run_once(void (**hook)(void))
{
    void (*action)(void) = *hook;
    if (action) {
        *hook = nullptr;
        action();
    }
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    if (rename_error || (flags && like_nfs)) {
        errno = rename_error ? rename_error : EINVAL;
        return -1;
    }
    run_once(&before_rename);
    int result = (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
    if (!result)
        run_once(&after_rename);
    return result;
}

int renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    return renameat2(from_folder, from, to_folder, to, 0);
}

/* Without /proc, a file that has no name could never be given one. */
int access(const char *path, int mode)
{
    return like_nfs ? -1 : faccessat(AT_FDCWD, path, mode, 0);
}

static int note_sync(const char *what)
{
    size_t size = strlen(synced);
    snprintf(synced + size, sizeof synced - size, "%s ", what);
    return 0;
}

int fsync(int file)
{
    if (!noting_syncs)
        return 0;
    char link[32];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    ck_assert_int_gt(readlink(link, path, sizeof path - 1), 0);
    const char *inside = strstr(path, "/top");
    return inside ? note_sync(strchr(inside, '#') ? "nameless" : inside + 1) : 0;
}

int syncfs(int)
{
    return note_sync("everything");
}

static void upload(const char *text)
{
    put("upload", text);
    ck_assert(!syscall(SYS_renameat2, AT_FDCWD, "upload", AT_FDCWD, "in/a.csv", 0));
}

static void upload_second(void)
{
    upload("two");
}

static void upload_third(void)
{
    upload("three");
}

static void prune_inbox(void)
{
    slots->prune(storage.self, "in");
}

static void prune_archive(void)
{
    slots->prune(storage.self, "out");
}

static void die(void)
{
    raise(SIGKILL);
}

static void assert_only_claimed(void)
{
    ck_assert_str_eq(listing_of("in"), ".ingest/0123abcd/a.csv");
}

static void assert_second_is_beside(void)
{
    const char *beside = strstr(listing_of("."), "in/a~");
    ck_assert_ptr_nonnull(beside);
    ck_assert_str_eq(strrchr(beside, '.'), ".csv");
    assert_holds(beside, "two");
}

START_TEST(a_file_system_without_nameless_files_or_safe_renames_conforms)
{
    like_nfs = true;
    OK(ingest_check_storage(&storage, scratch_path("suite"), nullptr, nullptr, &err));
    ck_assert_int_eq(count_names("suite/2"), 1);
}

START_TEST(the_temporary_of_a_crashed_writer_is_hidden_and_later_pruned)
{
    put("out/.ingest-tmp-old", "one");
    put("out/.ingest-tmp-new", "two");
    ck_assert(!utimensat(AT_FDCWD, "out/.ingest-tmp-old", (struct timespec[2]){{1, 0}, {1, 0}}, 0));
    ck_assert_str_eq(listing_of("out"), "");
    prune_archive();
    ck_assert_int_eq(count_names("out"), 1);
    assert_holds("out/.ingest-tmp-new", "two");
}

START_TEST(a_re_upload_that_slips_into_a_move_is_put_back)
{
    put("in/a.csv", "one");
    before_rename = upload_second;
    after_rename = _i ? prune_inbox : nullptr;
    ck_assert_int_eq(move_file("in/a.csv", version_of("in/a.csv"), "out/a"), INGEST_ERR_CHANGED);
    ck_assert_str_eq(listing_of("."), "in/a.csv");
    assert_holds("in/a.csv", "two");
}

START_TEST(a_re_upload_between_link_and_unlink_is_kept)
{
    like_nfs = true;
    put("in/a.csv", "one");
    before_rename = upload_second;
    ck_assert_int_eq(move_file("in/a.csv", version_of("in/a.csv"), "out/a"), INGEST_OK);
    ck_assert_str_eq(listing_of("."), "in/a.csv out/a");
    assert_holds("in/a.csv", "two");
    assert_holds("out/a", "one");
}

START_TEST(putting_a_re_upload_back_spares_a_later_one)
{
    put("in/a.csv", "one");
    before_rename = upload_second;
    after_rename = upload_third;
    const char *version = version_of("in/a.csv");
    ck_assert_int_eq(_i ? move_file("in/a.csv", version, "out/a")
                        : slots->remove(storage.self, "in/a.csv", version, &err),
                     INGEST_ERR_CHANGED);
    assert_holds("in/a.csv", "three");
    assert_second_is_beside();
}

START_TEST(a_re_upload_that_slips_into_a_removal_survives)
{
    like_nfs = _i;
    put("in/a.csv", "one");
    before_rename = upload_second;
    FAILS(slots->remove(storage.self, "in/a.csv", version_of("in/a.csv"), &err), INGEST_ERR_CHANGED,
          "in/a.csv");
    ck_assert_str_eq(listing_of("."), "in/a.csv");
    assert_holds("in/a.csv", "two");
}

static void begin_rewriting_in_place(void)
{
    ck_assert(open("in/a.csv", O_WRONLY | O_NONBLOCK) < 0 && errno == EWOULDBLOCK);
}

START_TEST(a_sender_who_opens_a_file_during_its_removal_keeps_it)
{
    put("in/a.csv", "one");
    before_rename = begin_rewriting_in_place;
    FAILS(slots->remove(storage.self, "in/a.csv", version_of("in/a.csv"), &err), INGEST_ERR_CHANGED,
          "in/a.csv");
    ck_assert_str_eq(listing_of("."), "in/a.csv");
}

START_TEST(a_re_upload_survives_a_removal_that_is_killed)
{
    put("in/a.csv", "one");
    const char *version = version_of("in/a.csv");
    pid_t child = fork();
    if (!child) {
        before_rename = upload_second;
        after_rename = die;
        _exit((int)slots->remove(storage.self, "in/a.csv", version, nullptr));
    }
    int ending;
    ck_assert(waitpid(child, &ending, 0) == child && WIFSIGNALED(ending));
    assert_second_is_beside();
}

START_TEST(a_claimed_file_never_has_a_name_that_could_load_it_again)
{
    like_nfs = true;
    const char *claimed = "in/.ingest/0123abcd/a.csv";
    put("in/a.csv", "one");
    after_rename = assert_only_claimed;
    ck_assert_int_eq(move_file("in/a.csv", nullptr, claimed), INGEST_OK);
    put("b", "two");
    ck_assert_int_eq(move_file("b", nullptr, claimed), INGEST_ERR_EXISTS);
    after_rename = assert_only_claimed;
    ck_assert_int_eq(_i ? move_file(claimed, version_of(claimed), "out/a")
                        : slots->remove(storage.self, claimed, version_of(claimed), &err),
                     INGEST_OK);
    after_rename = nullptr;
    ck_assert_str_eq(listing_of("."), _i ? "b out/a" : "b");
}

START_TEST(a_move_outlasts_the_pruning_of_its_destination)
{
    put("in/a.csv", "one");
    before_rename = prune_archive;
    ck_assert_int_eq(move_file("in/a.csv", version_of("in/a.csv"), "out/x/y/a"), INGEST_OK);
    ck_assert(!before_rename);
    assert_holds("out/x/y/a", "one");
}

START_TEST(a_move_between_file_systems_is_left_to_the_caller)
{
    put("in/a.csv", "one");
    rename_error = EXDEV;
    ck_assert_int_eq(move_file("in/a.csv", nullptr, "out/a"), INGEST_ERR_UNSUPPORTED);
    ck_assert_str_eq(listing_of("."), "in/a.csv");
}

START_TEST(a_new_file_is_synced_before_its_name_and_new_folders_once)
{
    noting_syncs = true;
    OK(ig_file_write(&storage, "top/x/y/a", 0, "one", 3, &err));
    ck_assert_str_eq(synced, "nameless nameless top/x/y top/x top ");
    *synced = '\0';
    OK(ig_file_write(&storage, "top/x/z/b", 0, "two", 3, &err));
    ck_assert_str_eq(synced, "nameless nameless top/x/z top/x ");
    *synced = '\0';
    OK(ig_file_write(&storage, "top/c", INGEST_CREATE_UNSYNCED, "three", 5, &err));
    ck_assert_str_eq(synced, "");
}

START_TEST(few_files_are_synced_with_their_folders_and_many_all_at_once)
{
    noting_syncs = true;
    put("top/x/a", "one");
    put("top/x/b", "two");
    const char *paths[100] = {"top/x/a", "top/x/b", "top/x/pruned/c"};
    OK(slots->sync(storage.self, paths, 3, &err));
    ck_assert_str_eq(synced, "top/x/a top/x/b top/x top top/x ");
    *synced = '\0';
    for (size_t i = 3; i < IG_COUNT(paths); i++)
        paths[i] = paths[i % 3];
    OK(slots->sync(storage.self, paths, IG_COUNT(paths), &err));
    ck_assert_str_eq(synced, "everything ");
}

static void reset(void)
{
    like_nfs = noting_syncs = false;
    rename_error = 0;
    *synced = '\0';
}

void add_tests(TCase *tests)
{
    use_local_storage(tests);
    tcase_add_checked_fixture(tests, nullptr, reset);
    tcase_add_test(tests, a_file_system_without_nameless_files_or_safe_renames_conforms);
    tcase_add_test(tests, the_temporary_of_a_crashed_writer_is_hidden_and_later_pruned);
    tcase_add_loop_test(tests, a_re_upload_that_slips_into_a_move_is_put_back, 0, 2);
    tcase_add_test(tests, a_re_upload_between_link_and_unlink_is_kept);
    tcase_add_loop_test(tests, putting_a_re_upload_back_spares_a_later_one, 0, 2);
    tcase_add_loop_test(tests, a_re_upload_that_slips_into_a_removal_survives, 0, 2);
    tcase_add_test(tests, a_sender_who_opens_a_file_during_its_removal_keeps_it);
    tcase_add_test(tests, a_re_upload_survives_a_removal_that_is_killed);
    tcase_add_loop_test(tests, a_claimed_file_never_has_a_name_that_could_load_it_again, 0, 2);
    tcase_add_test(tests, a_move_outlasts_the_pruning_of_its_destination);
    tcase_add_test(tests, a_move_between_file_systems_is_left_to_the_caller);
    tcase_add_test(tests, a_new_file_is_synced_before_its_name_and_new_folders_once);
    tcase_add_test(tests, few_files_are_synced_with_their_folders_and_many_all_at_once);
}
