#include "database/sqlite.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static ingest_status sync_parent(const char *path, ingest_error *err)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *parent = dirname(copy);
    int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int code = fd < 0 || fsync(fd) != 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    return code ? ig_fail_errno(err, code, "sync", parent) : INGEST_OK;
}

ingest_status ig_make_parents(const char *path, ingest_error *err)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(folder, 0777) == 0)
            IG_TRY(sync_parent(folder, err));
        else if (errno != EEXIST)
            return ig_fail_errno(err, errno, "create", folder);
        *slash = '/';
    }
    return INGEST_OK;
}

ingest_status ig_sqlite_check(const ig_sqlite *db, int code, ingest_error *err)
{
    ingest_status status = INGEST_ERR_IO;
    switch (code) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
        return INGEST_OK;
    case SQLITE_NOMEM:
        return ig_no_memory(err);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        status = INGEST_ERR_CORRUPT;
        break;
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
        status = INGEST_ERR_CONTENT;
        break;
    default:
        break;
    }
    return ingest_fail(err, status, "%s: %s", db->path, sqlite3_errmsg(db->handle));
}

ingest_status ig_sqlite_open(ig_sqlite *db, bool create, ingest_error *err)
{
    if (db->handle)
        return INGEST_OK;
    if (access(db->path, F_OK) != 0) {
        if (errno != ENOENT)
            return ig_fail_errno(err, errno, "open", db->path);
        if (!create)
            return INGEST_OK;
        IG_TRY(ig_make_parents(db->path, err));
    }
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
    int code = sqlite3_open_v2(db->path, &db->handle, flags, nullptr);
    ingest_status status = ig_sqlite_check(db, code, err);
    if (status != INGEST_OK) {
        ig_sqlite_close(db);
        return status;
    }
    sqlite3_busy_timeout(db->handle, IG_SQLITE_WAIT_SECONDS * 1000);
    /* Otherwise the quoted name of a missing column would read as a string. */
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    return INGEST_OK;
}

bool ig_sqlite_moved(const ig_sqlite *db)
{
    int moved = 0;
    if (db->handle)
        sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

ingest_status ig_sqlite_prepare(ig_sqlite *db, const char *sql, sqlite3_stmt **out,
                                ingest_error *err)
{
    return ig_sqlite_check(db, sqlite3_prepare_v2(db->handle, sql, -1, out, nullptr), err);
}

ingest_status ig_sqlite_step(ig_sqlite *db, sqlite3_stmt *statement, ingest_error *err)
{
    sqlite3_step(statement);
    return ig_sqlite_check(db, sqlite3_reset(statement), err);
}

static ingest_status report_rows(ig_sqlite *db, sqlite3_stmt *statement, ig_row_fn each,
                                 void *context, ingest_error *err)
{
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        const char *fields[IG_ROW_FIELDS] = {};
        for (int i = 0; i < sqlite3_column_count(statement) && i < IG_ROW_FIELDS; i++) {
            if (sqlite3_column_type(statement, i) == SQLITE_NULL)
                continue;
            fields[i] = (const char *)sqlite3_column_text(statement, i);
            if (!fields[i])
                return ig_no_memory(err);
        }
        if (each)
            IG_TRY(each(context, fields, err));
    }
    return ig_sqlite_check(db, code, err);
}

ingest_status ig_sqlite_query(ig_sqlite *db, const char *sql, const char *const *parameters,
                              ig_row_fn each, void *context, ingest_error *err)
{
    ingest_status status = INGEST_OK;
    while (status == INGEST_OK && *sql) {
        sqlite3_stmt *statement;
        IG_TRY(ig_sqlite_check(db, sqlite3_prepare_v2(db->handle, sql, -1, &statement, &sql), err));
        for (int i = 0; parameters && parameters[i]; i++)
            sqlite3_bind_text(statement, i + 1, parameters[i], -1, SQLITE_STATIC);
        if (statement)
            status = report_rows(db, statement, each, context, err);
        sqlite3_finalize(statement);
    }
    return status;
}

ingest_status ig_sqlite_run(ig_sqlite *db, const char *sql, ingest_error *err)
{
    return ig_sqlite_query(db, sql, nullptr, nullptr, nullptr, err);
}

void ig_sqlite_rollback(ig_sqlite *db)
{
    /* Closing rolls back too, and needs no memory. */
    if (db->handle && !sqlite3_get_autocommit(db->handle) &&
        ig_sqlite_run(db, "ROLLBACK", nullptr) != INGEST_OK)
        ig_sqlite_close(db);
}

void ig_sqlite_close(ig_sqlite *db)
{
    sqlite3_close_v2(db->handle);
    db->handle = nullptr;
}
