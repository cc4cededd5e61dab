/*
 * A sink that keeps rows as JSON documents in SQLite. It needs no logic of its own to load each
 * file exactly once: only to store the rows and the receipt in one step, if the head has not moved.
 *
 *   custom-sink           load inbox/ into documents.db; then SELECT * FROM documents
 *   custom-sink --check   run the conformance suite, in an empty folder
 */
#include <ingest/conformance.h>
#include <ingest/ingest.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct documents {
    sqlite3 *db;
    ingest_buffer staged; /* a transaction's rows, with commas between them */
} documents;

/* Run one statement, which may use ?1 to ?4, and append the value that it gives to `out`. */
static ingest_status run(documents *self, const char *sql, ingest_receipt with, ingest_buffer *out,
                         ingest_error *err)
{
    sqlite3_stmt *query;
    sqlite3_prepare_v2(self->db, sql, -1, &query, nullptr);
    sqlite3_bind_int64(query, 1, with.id);
    sqlite3_bind_int64(query, 2, with.previous);
    sqlite3_bind_text64(query, 3, with.text, with.size, nullptr, SQLITE_UTF8);
    sqlite3_bind_text(query, 4, self->staged.data ? self->staged.data : "", -1, nullptr);
    while (sqlite3_step(query) == SQLITE_ROW) {
        const void *value = sqlite3_column_text(query, 0);
        out->failed |= !value || ingest_buffer_append(out, value, strlen(value));
    }
    if (!query || sqlite3_finalize(query) || out->failed)
        return ingest_fail(err, INGEST_ERR_IO, "documents: %s", sqlite3_errmsg(self->db));
    return INGEST_OK;
}

static ingest_status read_head(void *sink, ingest_head *head, ingest_error *err)
{
    ingest_buffer id = {};
    ingest_status status = run(sink, "SELECT * FROM head", (ingest_receipt){}, &id, err);
    head->receipt = id.data ? strtoll(id.data, nullptr, 10) : 0;
    ingest_buffer_free(&id);
    return status;
}

static ingest_status read_receipt(void *sink, int64_t id, ingest_buffer *text, ingest_error *err)
{
    size_t before = text->size;
    ingest_status status = run(sink, "SELECT receipt FROM commits WHERE id = ?1",
                               (ingest_receipt){.id = id}, text, err);
    return status || text->size > before
               ? status
               : ingest_fail(err, INGEST_ERR_NOT_FOUND, "no such receipt");
}

/* Documents take any columns. */
static ingest_status begin(void *, const ingest_schema *, ingest_error *)
{
    return INGEST_OK;
}

static ingest_status stage(void *sink, unsigned, const ingest_batch *batch, ingest_error *err)
{
    ingest_buffer *staged = &((documents *)sink)->staged;
    for (size_t row = 0; row < batch->rows; row++)
        if (ingest_buffer_append(staged, ",", staged->size > 0) ||
            ingest_batch_json(batch, row, staged))
            return ingest_fail(err, INGEST_ERR_MEMORY, "out of memory");
    return INGEST_OK;
}

static void drop_staged(void *sink)
{
    ingest_buffer_free(&((documents *)sink)->staged);
}

static ingest_status commit(void *sink, const ingest_receipt *receipt, ingest_error *err)
{
    const char *sql = "INSERT INTO commits SELECT ?1, ?3, '[' || ?4 || ']' FROM head WHERE id = ?2";
    ingest_status status = run(sink, sql, *receipt, &(ingest_buffer){}, err);
    drop_staged(sink);
    if (status == INGEST_OK && !sqlite3_changes(((documents *)sink)->db))
        return ingest_fail(err, INGEST_ERR_CONFLICT, "another writer committed first");
    return status;
}

static void destroy(void *sink)
{
    drop_staged(sink);
    sqlite3_close(((documents *)sink)->db);
    free(sink);
}

static ingest_status open_sink(void *, const char *path, ingest_sink *out, ingest_error *err)
{
    static const ingest_sink_vtable vtable = {.struct_size = sizeof vtable,
                                              .head = read_head,
                                              .receipt = read_receipt,
                                              .begin = begin,
                                              .write = stage,
                                              .commit = commit,
                                              .abort = drop_staged,
                                              .destroy = destroy};
    static const char setup[] =
        "PRAGMA busy_timeout = 10000; PRAGMA synchronous = EXTRA;"
        "CREATE TABLE IF NOT EXISTS commits (id PRIMARY KEY, receipt NOT NULL, rows NOT NULL);"
        "CREATE VIEW IF NOT EXISTS head AS SELECT coalesce(max(id), 0) AS id FROM commits;"
        "CREATE VIEW IF NOT EXISTS documents AS SELECT value FROM commits, json_each(rows)";
    documents *self = calloc(1, sizeof *self);
    if (!self)
        return ingest_fail(err, INGEST_ERR_MEMORY, "out of memory");
    if (sqlite3_open(path, &self->db) || sqlite3_exec(self->db, setup, nullptr, nullptr, nullptr)) {
        ingest_fail(err, INGEST_ERR_IO, "%s: %s", path, sqlite3_errmsg(self->db));
        destroy(self);
        return INGEST_ERR_IO;
    }
    *out = (ingest_sink){&vtable, self};
    return INGEST_OK;
}

static bool load(ingest_error *err)
{
    ingest_engine *engine = nullptr;
    ingest_sink sink = {};
    ingest_rule rule = {
        .struct_size = sizeof rule, .name = "all", .match = "*.{csv,json}", .sink = "documents"};
    bool failed = ingest_open("inbox", nullptr, &engine, err) ||
                  open_sink(nullptr, "documents.db", &sink, err) ||
                  ingest_add_sink(engine, "documents", sink, err) ||
                  ingest_add_rule(engine, &rule, err) || ingest_run(engine, nullptr, err);
    ingest_close(engine);
    return !failed;
}

int main(int argc, char **argv)
{
    ingest_error err = {};
    if (argc > 1 ? ingest_check_sink(open_sink, 0, nullptr, nullptr, &err) == INGEST_OK
                 : load(&err))
        return 0;
    fprintf(stderr, "%s: %s\n", argv[0], err.message);
    return 1;
}
