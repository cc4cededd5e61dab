/* The SQLite store: FOLDER/state.db with its write-ahead log, and FOLDER/locks/. */
#include "database/sqlite.h"
#include "base/arena.h"
#include "base/clock.h"
#include "store/common.h"
#include "store/locks.h"

#include <string.h>
#include <sys/stat.h>

enum {
    LONG_VALUE = 900,         /* past this a pair would overflow its page */
    LONGEST_LOG = 256 * 1024, /* that is left behind, since each opening reads all of it */
};

/* A search reads each overflowing pair on its way in full, so long values are kept apart. */
static const char schema[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS pairs (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;"
    "CREATE TABLE IF NOT EXISTS long_values (key TEXT PRIMARY KEY, value TEXT);"
    "PRAGMA user_version = 1;"
    "COMMIT";

#define SELECT_PAIRS                                                                      \
    "SELECT key, coalesce(value, (SELECT value FROM long_values WHERE key = pairs.key)) " \
    "FROM pairs "
#define IN_RANGE "WHERE key >= ?1 AND key < (?2 || x'ff')" /* IG_PAST_PREFIX */

typedef enum statement_id {
    GET,
    SCAN,
    PUT,
    PUT_LONG,
    DELETE,
    DELETE_LONG,
    DELETE_RANGE,
    DELETE_LONG_RANGE,
    STATEMENTS
} statement_id;

static const char *const statement_texts[STATEMENTS] = {
    [GET] = (SELECT_PAIRS "WHERE key = ?1"),
    [SCAN] = (SELECT_PAIRS IN_RANGE " ORDER BY key"),
    [PUT] = "INSERT OR REPLACE INTO pairs VALUES (?1, ?2)",
    [PUT_LONG] = "INSERT OR REPLACE INTO long_values VALUES (?1, ?2)",
    [DELETE] = "DELETE FROM pairs WHERE key = ?1",
    [DELETE_LONG] = "DELETE FROM long_values WHERE key = ?1",
    [DELETE_RANGE] = ("DELETE FROM pairs " IN_RANGE),
    [DELETE_LONG_RANGE] = ("DELETE FROM long_values " IN_RANGE),
};

typedef struct sqlite_store {
    ig_arena arena;
    ig_sqlite db;
    const char *log_path;
    bool exists; /* the open database has its tables */
    bool wrote;
    sqlite3_stmt *statements[STATEMENTS];
    ig_locks locks;
} sqlite_store;

static void disconnect(sqlite_store *store)
{
    for (size_t i = 0; i < STATEMENTS; i++) {
        sqlite3_finalize(store->statements[i]);
        store->statements[i] = nullptr;
    }
    ig_sqlite_close(&store->db);
    store->exists = store->wrote = false;
}

static ingest_status create_tables(ig_sqlite *db, ingest_error *err)
{
    /* SQLite does not wait by itself when two processes switch to WAL at once. */
    int64_t deadline = ig_steady_now() + IG_SQLITE_WAIT_SECONDS * IG_SECOND;
    int code;
    while ((code = sqlite3_exec(db->handle, "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL",
                                nullptr, nullptr, nullptr)) == SQLITE_BUSY &&
           ig_steady_now() < deadline)
        ig_sleep(IG_MILLISECOND);
    IG_TRY(ig_sqlite_check(db, code, err));
    IG_TRY(ig_sqlite_run(db, "PRAGMA synchronous = NORMAL", err));
    return ig_sqlite_run(db, schema, err);
}

static ingest_status find_tables(sqlite_store *store, bool create, ingest_error *err)
{
    ig_sqlite *db = &store->db;
    IG_TRY(ig_sqlite_open(db, create, err));
    if (!db->handle)
        return INGEST_OK;
    /* Keeping the log saves two syncs a run, and lets those who cannot write here read. */
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    int64_t format = 0;
    /* Some builds overwrite what is deleted, and all of that is in the receipts anyway. */
    IG_TRY(ig_sqlite_query(
        db, "PRAGMA wal_autocheckpoint = 4000; PRAGMA secure_delete = OFF; PRAGMA user_version",
        nullptr, ig_row_number, &format, err));
    IG_TRY(ig_check_store_format(format, db->path, err));
    if (!format && create)
        IG_TRY(create_tables(db, err));
    store->exists = format || create;
    return INGEST_OK;
}

static ingest_status connect_store(sqlite_store *store, bool create, ingest_error *err)
{
    if (ig_sqlite_moved(&store->db))
        disconnect(store);
    ingest_status status = store->exists ? INGEST_OK : find_tables(store, create, err);
    if (!store->exists)
        disconnect(store);
    return status;
}

/* Without `each` the statement gives no rows. */
static ingest_status run(sqlite_store *store, statement_id id, const char *first,
                         const char *second, ingest_pair_fn each, void *context, ingest_error *err)
{
    if (!store->statements[id])
        IG_TRY(ig_sqlite_prepare(&store->db, statement_texts[id], &store->statements[id], err));
    sqlite3_stmt *statement = store->statements[id];
    sqlite3_bind_text(statement, 1, first, -1, SQLITE_STATIC);
    if (sqlite3_bind_parameter_count(statement) == 2)
        sqlite3_bind_text(statement, 2, second, -1, SQLITE_STATIC);
    if (!each)
        return ig_sqlite_step(&store->db, statement, err);

    ingest_status status = INGEST_OK;
    while (status == INGEST_OK && sqlite3_step(statement) == SQLITE_ROW) {
        const char *key = (const char *)sqlite3_column_text(statement, 0);
        const char *value = (const char *)sqlite3_column_text(statement, 1);
        status = key && value
                     ? each(context, key, value, (size_t)sqlite3_column_bytes(statement, 1), err)
                     : ig_no_memory(err);
    }
    int code = sqlite3_reset(statement);
    return status == INGEST_OK ? ig_sqlite_check(&store->db, code, err) : status;
}

static ingest_status read_keys(void *self, const char *const *keys, size_t count,
                               ingest_pair_fn each, void *context, ingest_error *err)
{
    for (size_t i = 0; i < count; i++)
        IG_TRY(run(self, GET, keys[i], nullptr, each, context, err));
    return INGEST_OK;
}

static ingest_status end_transaction(sqlite_store *store, ingest_status status, ingest_error *err)
{
    if (status == INGEST_OK)
        status = ig_sqlite_run(&store->db, "COMMIT", err);
    if (!sqlite3_get_autocommit(store->db.handle) &&
        ig_sqlite_run(&store->db, "ROLLBACK", nullptr) != INGEST_OK)
        disconnect(store);
    return status;
}

static ingest_status sqlite_get(void *self, const char *const *keys, size_t count,
                                ingest_pair_fn each, void *context, ingest_error *err)
{
    sqlite_store *store = self;
    IG_TRY(connect_store(store, false, err));
    if (!store->exists)
        return INGEST_OK;
    IG_TRY(ig_sqlite_run(&store->db, "BEGIN", err));
    return end_transaction(store, read_keys(store, keys, count, each, context, err), err);
}

static ingest_status sqlite_scan(void *self, const char *prefix, const char *from,
                                 ingest_pair_fn each, void *context, ingest_error *err)
{
    sqlite_store *store = self;
    IG_TRY(connect_store(store, false, err));
    return store->exists ? run(store, SCAN, ig_scan_start(prefix, from), prefix, each, context, err)
                         : INGEST_OK;
}

static ingest_status make_change(sqlite_store *store, const ingest_change *change,
                                 ingest_error *err)
{
    const char *key = change->key;
    switch (change->kind) {
    case INGEST_PUT:
        /* A long value that this replaces lies unused until its key is deleted or long again. */
        if (strnlen(change->value, LONG_VALUE) < LONG_VALUE)
            return run(store, PUT, key, change->value, nullptr, nullptr, err);
        IG_TRY(run(store, PUT, key, nullptr, nullptr, nullptr, err));
        return run(store, PUT_LONG, key, change->value, nullptr, nullptr, err);
    case INGEST_DELETE:
        IG_TRY(run(store, DELETE, key, nullptr, nullptr, nullptr, err));
        return run(store, DELETE_LONG, key, nullptr, nullptr, nullptr, err);
    case INGEST_DELETE_PREFIX:
        IG_TRY(run(store, DELETE_RANGE, key, key, nullptr, nullptr, err));
        return run(store, DELETE_LONG_RANGE, key, key, nullptr, nullptr, err);
    default:
        return INGEST_OK;
    }
}

static ingest_status sqlite_apply(void *self, const ingest_change *changes, size_t count,
                                  bool durable, ingest_error *err)
{
    static const ingest_store_vtable inside_transaction = {.get = read_keys};
    sqlite_store *store = self;
    IG_TRY(connect_store(store, true, err));
    IG_TRY(ig_sqlite_run(&store->db,
                         durable ? "PRAGMA synchronous = FULL; BEGIN IMMEDIATE"
                                 : "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
                         err));
    store->wrote = true;
    ingest_status status =
        ig_check_expectations((ingest_store){&inside_transaction, store}, changes, count, err);
    /* A commit that writes no page syncs nothing, not even the steps before it. */
    if (status == INGEST_OK && durable)
        status = ig_sqlite_run(&store->db, "PRAGMA user_version = 1", err);
    for (size_t i = 0; status == INGEST_OK && i < count; i++)
        status = make_change(store, &changes[i], err);
    return end_transaction(store, status, err);
}

static ingest_status sqlite_lock(void *self, const char *name, ingest_error *err)
{
    return ig_locks_take(&((sqlite_store *)self)->locks, name, err);
}

static void sqlite_unlock(void *self, const char *name)
{
    ig_locks_release(&((sqlite_store *)self)->locks, name);
}

static void sqlite_destroy(void *self)
{
    sqlite_store *store = self;
    struct stat log;
    if (store->wrote && !ig_sqlite_moved(&store->db) && stat(store->log_path, &log) == 0 &&
        log.st_size > LONGEST_LOG) {
        sqlite3_busy_timeout(store->db.handle, 0);
        sqlite3_wal_checkpoint_v2(store->db.handle, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr,
                                  nullptr);
    }
    disconnect(store);
    ig_locks_release(&store->locks, nullptr);
    ig_arena_free(&store->arena);
    free(store);
}

ingest_status ingest_store_sqlite(const char *folder, ingest_store *out, ingest_error *err)
{
    static const ingest_store_vtable vtable = {.struct_size = sizeof vtable,
                                               .get = sqlite_get,
                                               .scan = sqlite_scan,
                                               .apply = sqlite_apply,
                                               .destroy = sqlite_destroy,
                                               .lock = sqlite_lock,
                                               .unlock = sqlite_unlock};
    if (!folder || !*folder)
        return ingest_fail(err, INGEST_ERR_CONFIG, "a SQLite store needs a folder");
    sqlite_store *store = calloc(1, sizeof *store);
    if (!store)
        return ig_no_memory(err);
    store->db.path = ig_arena_join(&store->arena, folder, "state.db");
    store->log_path = ig_arena_join(&store->arena, folder, "state.db-wal");
    store->locks.folder = ig_arena_join(&store->arena, folder, "locks");
    if (store->arena.failed) {
        sqlite_destroy(store);
        return ig_no_memory(err);
    }
    *out = (ingest_store){&vtable, store};
    return INGEST_OK;
}
