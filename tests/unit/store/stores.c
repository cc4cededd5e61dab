#include "support/support.h"

#include "base/buffer.h"
#include "store/overlay.h"

#include <ingest/conformance.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static ingest_error err;

static ingest_status open_sqlite(void *, const char *name, ingest_store *out, ingest_error *failure)
{
    return ingest_store_sqlite(scratch_path(name), out, failure);
}

/* With a context, an overlay on that store. */
static ingest_status open_memory(void *below, const char *, ingest_store *out,
                                 ingest_error *failure)
{
    return below ? ig_store_overlay(below, out, failure) : ingest_store_memory(out, failure);
}

static ingest_store state_store(void)
{
    ingest_store store;
    OK(open_sqlite(nullptr, "state", &store, &err));
    return store;
}

static ingest_status put(ingest_store store, const char *key, const char *value)
{
    return store.vtable->apply(store.self, &(ingest_change){INGEST_PUT, key, value}, 1, false,
                               &err);
}

static ingest_status add_pair(void *text, const char *key, const char *value, size_t size,
                              ingest_error *failure)
{
    ig_buffer_format(text, "%s=%.*s;", key, (int)size, value);
    return ig_buffer_status(text, failure);
}

static ingest_buffer pairs_of(ingest_store store, const char *prefix, const char *from)
{
    ingest_buffer text = {};
    ig_buffer_text(&text, "");
    OK(store.vtable->scan(store.self, prefix, from, add_pair, &text, &err));
    return text;
}

static void assert_pairs(ingest_store store, const char *expected)
{
    ingest_buffer text = pairs_of(store, "", nullptr);
    ck_assert_str_eq(text.data, expected);
    ingest_buffer_free(&text);
}

static void await_success(pid_t child)
{
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

START_TEST(the_sqlite_memory_and_overlay_stores_conform)
{
    ingest_store below = state_store();
    OK(ingest_check_store(open_sqlite, 0, nullptr, nullptr, &err));
    OK(ingest_check_store(open_memory, INGEST_CHECK_ONE_HANDLE, nullptr, nullptr, &err));
    OK(ingest_check_store(open_memory, INGEST_CHECK_ONE_HANDLE, nullptr, &below, &err));
    ck_assert_msg(access("state", F_OK) != 0, "reading made a folder");
    below.vtable->destroy(below.self);
}
END_TEST

static const ingest_store_vtable *built_in;

static ingest_status apply_one_by_one(void *self, const ingest_change *changes, size_t count,
                                      bool durable, ingest_error *failure)
{
    ingest_status first = INGEST_OK;
    for (size_t i = 0; i < count; i++) {
        ingest_status status = built_in->apply(self, &changes[i], 1, durable, failure);
        first = first == INGEST_OK ? status : first;
    }
    return first;
}

static ingest_status open_broken(void *slots, const char *name, ingest_store *out,
                                 ingest_error *failure)
{
    IG_TRY(open_memory(nullptr, name, out, failure));
    *(ingest_store_vtable *)slots = *(built_in = out->vtable);
    ((ingest_store_vtable *)slots)->apply = apply_one_by_one;
    out->vtable = slots;
    return INGEST_OK;
}

START_TEST(a_store_that_is_not_atomic_or_shares_nothing_is_found_out)
{
    ingest_store_vtable slots;
    FAILS(ingest_check_store(open_broken, INGEST_CHECK_ONE_HANDLE, nullptr, &slots, &err),
          INGEST_ERR_FILES, "a failed expectation changes nothing");
    FAILS(ingest_check_store(open_memory, 0, nullptr, nullptr, &err), INGEST_ERR_FILES,
          "handles share their pairs");
}
END_TEST

static void random_key(uint64_t *seed, size_t longest, char *out)
{
    for (uint64_t size = 1 + seeded_next(seed) % longest; size--;)
        *out++ = (char)('a' + seeded_next(seed) % 3);
    *out = '\0';
}

static void apply_random_change(uint64_t *seed, ingest_store a, ingest_store b)
{
    char key[8], value[8];
    uint64_t dice = seeded_next(seed) % 10;
    ingest_change change = {dice > 2 ? INGEST_PUT
                            : dice   ? INGEST_DELETE
                                     : INGEST_DELETE_PREFIX,
                            key, value};
    random_key(seed, 4, key);
    random_key(seed, 4, value);
    OK(a.vtable->apply(a.self, &change, 1, false, &err));
    OK(b.vtable->apply(b.self, &change, 1, false, &err));
}

START_TEST(an_overlay_reads_as_if_its_changes_were_made_and_makes_none)
{
    uint64_t seed = (uint64_t)_i;
    ingest_store model = state_store(), below, overlay;
    OK(ingest_store_memory(&below, &err));
    OK(ig_store_overlay(&below, &overlay, &err));
    for (int i = 0; i < 150; i++)
        apply_random_change(&seed, model, below);
    ingest_buffer before = pairs_of(below, "", nullptr);
    for (int i = 0; i < 150; i++) {
        apply_random_change(&seed, model, overlay);
        char prefix[8], from[8];
        random_key(&seed, 2, prefix);
        random_key(&seed, 4, from);
        ingest_buffer expected = pairs_of(model, prefix + 1, from);
        ingest_buffer actual = pairs_of(overlay, prefix + 1, from);
        OK(model.vtable->get(model.self, &(const char *){from}, 1, add_pair, &expected, &err));
        OK(overlay.vtable->get(overlay.self, &(const char *){from}, 1, add_pair, &actual, &err));
        ck_assert_str_eq(actual.data, expected.data);
        ingest_buffer_free(&expected);
        ingest_buffer_free(&actual);
    }
    assert_pairs(below, before.data);
    ingest_buffer_free(&before);
    overlay.vtable->destroy(overlay.self);
    below.vtable->destroy(below.self);
    model.vtable->destroy(model.self);
}
END_TEST

START_TEST(processes_that_create_a_store_at_once_all_write_to_it)
{
    ingest_store store = state_store();
    int gate[2];
    ck_assert_int_eq(pipe(gate), 0);
    pid_t children[4];
    for (int i = 0; i < 4; i++) {
        children[i] = fork();
        if (children[i])
            continue;
        char key[2] = "";
        _exit(read(gate[0], key, 1) != 1 || put(store, key, "") != INGEST_OK);
    }
    ck_assert_int_eq(write(gate[1], "abcd", 4), 4);
    for (int i = 0; i < 4; i++)
        await_success(children[i]);
    assert_pairs(store, "a=;b=;c=;d=;");
    store.vtable->destroy(store.self);
}
END_TEST

START_TEST(a_folder_that_is_taken_away_or_put_back_is_noticed)
{
    ingest_store store = state_store();
    OK(put(store, "a", "1"));
    ck_assert_int_eq(rename("state", "old"), 0);
    assert_pairs(store, "");
    OK(put(store, "b", "2"));
    ck_assert_int_eq(rename("state", "new"), 0);
    ck_assert_int_eq(rename("old", "state"), 0);
    assert_pairs(store, "a=1;");
    store.vtable->destroy(store.self);
}
END_TEST

START_TEST(a_user_who_cannot_write_can_read)
{
    enum { NOBODY = 65534 };
    ingest_store store = state_store();
    OK(put(store, "a", "1"));
    store.vtable->destroy(store.self);
    store = state_store();
    const char *const paths[] = {".", "state", "state/state.db", "state/state.db-wal",
                                 "state/state.db-shm"};
    for (size_t i = 0; i < IG_COUNT(paths); i++)
        ck_assert_int_eq(chmod(paths[i], 0555), 0);
    pid_t child = fork();
    if (!child) {
        ingest_buffer text = {};
        _exit((getuid() == 0 && setuid(NOBODY) != 0) ||
              store.vtable->scan(store.self, "", nullptr, add_pair, &text, &err) != INGEST_OK ||
              text.size != strlen("a=1;") || put(store, "b", "2") != INGEST_ERR_IO);
    }
    await_success(child);
    chmod(".", 0755);
    chmod("state", 0755);
    store.vtable->destroy(store.self);
}
END_TEST

START_TEST(a_lock_dies_with_its_process)
{
    ingest_store store = state_store();
    pid_t child = fork();
    if (!child)
        _exit(store.vtable->lock(store.self, "t", &err) != INGEST_OK || raise(SIGSTOP));
    ck_assert_int_eq(waitpid(child, nullptr, WUNTRACED), child);
    ingest_status while_alive = store.vtable->lock(store.self, "t", &err);
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    ck_assert_int_eq(while_alive, INGEST_ERR_BUSY);
    OK(store.vtable->lock(store.self, "t", &err));
    store.vtable->destroy(store.self);
}
END_TEST

START_TEST(a_store_from_a_later_release_is_refused)
{
    sqlite3 *db;
    ck_assert_int_eq(mkdir("state", 0777), 0);
    ck_assert_int_eq(sqlite3_open("state/state.db", &db), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(db, "PRAGMA user_version = 2", nullptr, nullptr, nullptr),
                     SQLITE_OK);
    sqlite3_close(db);
    ingest_store store = state_store();
    FAILS(put(store, "a", "1"), INGEST_ERR_CORRUPT, "later release");
    store.vtable->destroy(store.self);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_sqlite_memory_and_overlay_stores_conform);
    tcase_add_test(tests, a_store_that_is_not_atomic_or_shares_nothing_is_found_out);
    tcase_add_loop_test(tests, an_overlay_reads_as_if_its_changes_were_made_and_makes_none, 0, 4);
    tcase_add_loop_test(tests, processes_that_create_a_store_at_once_all_write_to_it, 0, 5);
    tcase_add_test(tests, a_folder_that_is_taken_away_or_put_back_is_noticed);
    tcase_add_test(tests, a_user_who_cannot_write_can_read);
    tcase_add_test(tests, a_lock_dies_with_its_process);
    tcase_add_test(tests, a_store_from_a_later_release_is_refused);
}
