#include "fixture.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ingest/conformance.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(local_storage_conforms)
{
    OK(ingest_check_storage(&storage, scratch_path("suite"), nullptr, nullptr, &err));
}

static ingest_status create_replacing(void *self, const char *path, unsigned flags, void **writer,
                                      ingest_error *failure)
{
    return slots->create(self, path, flags | INGEST_CREATE_REPLACE, writer, failure);
}

static ingest_status open_unpinned(void *self, const char *path, const char *, unsigned flags,
                                   void **reader, ingest_error *failure)
{
    return slots->open(self, path, nullptr, flags, reader, failure);
}

static ingest_status remove_any(void *self, const char *path, const char *, ingest_error *failure)
{
    return slots->remove(self, path, nullptr, failure);
}

START_TEST(the_suite_catches_a_storage_that_ignores_a_condition)
{
    const char *const broken[] = {"a_taken_name", "asked_for_is_read", "asked_for_is_removed"};
    ingest_storage_vtable careless = *slots;
    if (_i == 0)
        careless.create = create_replacing;
    else if (_i == 1)
        careless.open = open_unpinned;
    else
        careless.remove = remove_any;
    ingest_storage plug_in = {"file", &careless, storage.self};
    FAILS(ingest_check_storage(&plug_in, scratch_path("suite"), nullptr, nullptr, &err),
          INGEST_ERR_FILES, broken[_i]);
}

START_TEST(links_and_pipes_are_listed_as_special_and_never_opened)
{
    put("in/a", "one");
    put("outside/b", "two");
    ck_assert(!symlink("../outside", "in/folder") && !symlink("a", "in/link"));
    ck_assert(!mkfifo("in/pipe", 0600));
    ck_assert_str_eq(listing_of("in"), "a folder! link! pipe!");
    void *reader;
    FAILS(slots->open(storage.self, "in/link", version_of("in/link"), 0, &reader, &err),
          INGEST_ERR_IO, "not a regular file");
    FAILS(slots->open(storage.self, "in/link", version_of("in/a"), 0, &reader, &err),
          INGEST_ERR_CHANGED, "in/link");
    FAILS(slots->open(storage.self, "in/pipe", version_of("in/a"), 0, &reader, &err),
          INGEST_ERR_CHANGED, "in/pipe");
    assert_holds("in/link", "one");
    ck_assert_int_eq(move_file("in/pipe", version_of("in/pipe"), "out/pipe"), INGEST_OK);
    OK(slots->remove(storage.self, "in/link", version_of("in/link"), &err));
    ck_assert_str_eq(listing_of("in"), "a folder!");
}

START_TEST(an_unreadable_subfolder_stops_only_itself)
{
    put("in/closed/a", "one");
    put("in/open/b", "two");
    ck_assert(!chmod(".", 0755) && !chmod("in/closed", 0));
    uid_t user = geteuid();
    ck_assert(user || !seteuid(65534));
    const char *listing = listing_of("in");
    assert_holds("in/open/b", "two");
    ck_assert(!seteuid(user) && !chmod("in/closed", 0755));
    ck_assert_str_eq(listing, "closed! open/b");
}

static ingest_status check_size(void *seen, const ingest_entry *entry, ingest_error *)
{
    ++*(int *)seen;
    return entry->size == strlen(entry->name) && !entry->special ? INGEST_OK : INGEST_ERR_CORRUPT;
}

START_TEST(each_of_thousands_of_files_is_listed_once_with_its_own_size)
{
    enum { FILES = 3000 };
    for (int i = 0; i < FILES; i++) {
        char path[32];
        snprintf(path, sizeof path, i % 10 ? "in/%d" : "in/sub/%d", i);
        put(path, path + strlen("in/"));
    }
    int seen = 0;
    OK(slots->list(storage.self, "in", nullptr, INGEST_LIST_RECURSIVE, check_size, &seen, &err));
    ck_assert_int_eq(seen, FILES);
}

static ingest_status remove_subfolder(void *context, const ingest_entry *entry, ingest_error *)
{
    ++*(int *)context;
    const char *other = *entry->name == 'x' ? "in/y" : "in/x";
    ck_assert(!rename(other, "elsewhere"));
    return INGEST_OK;
}

START_TEST(a_subfolder_that_vanishes_during_a_listing_is_passed_over)
{
    put("in/x/a", "one");
    put("in/y/b", "two");
    int seen = 0;
    OK(slots->list(storage.self, "in", nullptr, INGEST_LIST_RECURSIVE, remove_subfolder, &seen,
                   &err));
    ck_assert_int_eq(seen, 1);
    FAILS(slots->list(storage.self, "none", nullptr, 0, remove_subfolder, &seen, &err),
          INGEST_ERR_NOT_FOUND, "none");
}

START_TEST(a_file_cut_or_extended_while_it_is_read_is_reported_as_changed)
{
    put("a", "0123456789");
    void *reader;
    char bytes[16];
    size_t got;
    OK(slots->open(storage.self, "a", version_of("a"), 0, &reader, &err));
    ck_assert(!truncate("a", _i ? 20 : 4));
    ck_assert_int_eq(slots->read(reader, 0, bytes, sizeof bytes, &got, &err),
                     _i ? INGEST_OK : INGEST_ERR_CHANGED);
    FAILS(slots->close(reader, &err), INGEST_ERR_CHANGED, "a has changed");
}

START_TEST(a_file_that_is_open_for_writing_is_busy_and_not_removed)
{
    put("a", "one");
    int sender = open("a", O_WRONLY);
    void *reader;
    FAILS(slots->open(storage.self, "a", nullptr, INGEST_OPEN_UNLESS_WRITING, &reader, &err),
          INGEST_ERR_BUSY, "open for writing");
    FAILS(slots->remove(storage.self, "a", version_of("a"), &err), INGEST_ERR_CHANGED, "a");
    close(sender);
    OK(slots->open(storage.self, "a", nullptr, INGEST_OPEN_UNLESS_WRITING, &reader, &err));
    sender = open("a", O_WRONLY | O_NONBLOCK);
    ck_assert_msg(sender >= 0, "the probe keeps a sender out");
    close(sender);
    OK(slots->close(reader, &err));
}

START_TEST(a_writer_that_is_killed_leaves_nothing)
{
    pid_t child = fork();
    if (!child) {
        void *writer;
        if (!slots->create(storage.self, "out/a", 0, &writer, nullptr))
            slots->append(writer, "one", 3, nullptr);
        raise(SIGKILL);
    }
    ck_assert_int_eq(waitpid(child, nullptr, 0), child);
    ck_assert_int_eq(count_names("out"), 0);
}

START_TEST(a_file_whose_write_failed_is_never_published)
{
    void *writer;
    struct rlimit usual;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    OK(slots->create(storage.self, "out/a", 0, &writer, &err));
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, usual.rlim_max});
    ingest_status status = slots->append(writer, "four", 4, &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    ck_assert_int_eq(status, INGEST_ERR_IO);
    FAILS(slots->finish(writer, &err), INGEST_ERR_IO, "out/a");
    ck_assert_int_eq(count_names("out"), 0);
}

static atomic_bool next_sync_fails;

/* In place of the system's, which likewise reports a lost write only once. */
int fsync(int fd)
{
    if (!atomic_exchange(&next_sync_fails, false))
        return (int)syscall(SYS_fsync, fd);
    errno = EIO;
    return -1;
}

START_TEST(a_file_whose_sync_failed_while_it_grew_is_never_published)
{
    static const char data[4 << 20];
    void *writer;
    OK(slots->create(storage.self, "out/a", _i ? INGEST_CREATE_UNSYNCED : 0, &writer, &err));
    next_sync_fails = true;
    OK(slots->append(writer, data, sizeof data, &err));
    while (next_sync_fails)
        usleep(1000);
    OK(slots->append(writer, data, sizeof data, &err));
    FAILS(slots->finish(writer, &err), INGEST_ERR_IO, "out/a");
    ck_assert_int_eq(count_names("out"), 0);
}

START_TEST(a_file_or_dead_link_in_place_of_a_folder_is_a_failure_and_not_a_clash)
{
    put("a", "one");
    if (_i)
        put("out", "in the way");
    else
        ck_assert(!symlink("nowhere", "out"));
    FAILS(ig_file_write(&storage, "out/x/b", 0, "two", 3, &err), INGEST_ERR_IO, "out/x/b");
    FAILS(move_file("a", version_of("a"), "out/b"), INGEST_ERR_IO, "move a to out/b");
    assert_holds("a", "one");
}

START_TEST(names_of_255_bytes_that_are_not_utf8_work_everywhere)
{
    char name[256] = {};
    char moved[260];
    memset(name, 0xE9, 255);
    snprintf(moved, sizeof moved, "out/%s", name);
    OK(ig_file_write(&storage, name, 0, "one", 3, &err));
    OK(ig_file_write(&storage, name, INGEST_CREATE_REPLACE, "two", 3, &err));
    ck_assert_int_eq(move_file(name, version_of(name), moved), INGEST_OK);
    ck_assert_str_eq(listing_of("."), moved);
    OK(slots->remove(storage.self, moved, version_of(moved), &err));
    ck_assert_int_eq(count_names("out"), 0);
}

START_TEST(one_call_moves_files_among_many_folders)
{
    enum { FILES = 200 };
    ingest_move moves[FILES];
    uint64_t seed = 1;
    for (int i = 0; i < FILES; i++) {
        char name[32];
        snprintf(name, sizeof name, "in/%d/%d", (int)(seeded_next(&seed) % 12), i);
        put(name, name);
        moves[i].from = scratch_path(name);
        moves[i].version = nullptr;
        snprintf(name, sizeof name, "out/%d/%d", (int)(seeded_next(&seed) % 12), i);
        moves[i].to = scratch_path(name);
    }
    OK(slots->move(storage.self, moves, FILES, &err));
    for (int i = 0; i < FILES; i++) {
        ck_assert_str_eq(moves[i].moved_version, version_of(moves[i].to));
        assert_holds(moves[i].to, strstr(moves[i].from, "/in/") + 1);
    }
    slots->prune(storage.self, "in");
    ck_assert_int_eq(count_names("."), 1);
}

void add_tests(TCase *tests)
{
    use_local_storage(tests);
    tcase_add_test(tests, local_storage_conforms);
    tcase_add_loop_test(tests, the_suite_catches_a_storage_that_ignores_a_condition, 0, 3);
    tcase_add_test(tests, links_and_pipes_are_listed_as_special_and_never_opened);
    tcase_add_test(tests, an_unreadable_subfolder_stops_only_itself);
    tcase_add_test(tests, each_of_thousands_of_files_is_listed_once_with_its_own_size);
    tcase_add_test(tests, a_subfolder_that_vanishes_during_a_listing_is_passed_over);
    tcase_add_loop_test(tests, a_file_cut_or_extended_while_it_is_read_is_reported_as_changed, 0,
                        2);
    tcase_add_test(tests, a_file_that_is_open_for_writing_is_busy_and_not_removed);
    tcase_add_test(tests, a_writer_that_is_killed_leaves_nothing);
    tcase_add_test(tests, a_file_whose_write_failed_is_never_published);
    tcase_add_loop_test(tests, a_file_whose_sync_failed_while_it_grew_is_never_published, 0, 2);
    tcase_add_loop_test(
        tests, a_file_or_dead_link_in_place_of_a_folder_is_a_failure_and_not_a_clash, 0, 2);
    tcase_add_test(tests, names_of_255_bytes_that_are_not_utf8_work_everywhere);
    tcase_add_test(tests, one_call_moves_files_among_many_folders);
}
