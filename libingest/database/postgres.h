/*
 * A PostgreSQL connection, for the store and the sink. It connects when first used. A statement
 * outside a transaction is repeated on a new connection if the old one was lost, so every change
 * belongs in a transaction.
 */
#ifndef IG_DATABASE_POSTGRES_H
#define IG_DATABASE_POSTGRES_H

#include "base/buffer.h"
#include "base/library.h"
#include "database/row.h"

#include <libpq-fe.h>

#define IG_LIBPQ_FUNCTIONS(F) \
    F(PQ, clear)              \
    F(PQ, connectStartParams) \
    F(PQ, conninfoFree)       \
    F(PQ, conninfoParse)      \
    F(PQ, errorMessage)       \
    F(PQ, exec)               \
    F(PQ, execParams)         \
    F(PQ, finish)             \
    F(PQ, freemem)            \
    F(PQ, getResult)          \
    F(PQ, getisnull)          \
    F(PQ, getlength)          \
    F(PQ, getvalue)           \
    F(PQ, nfields)            \
    F(PQ, ntuples)            \
    F(PQ, putCopyData)        \
    F(PQ, putCopyEnd)         \
    F(PQ, reset)              \
    F(PQ, resultErrorField)   \
    F(PQ, resultMemorySize)   \
    F(PQ, resultStatus)       \
    F(PQ, setNoticeProcessor) \
    F(PQ, status)             \
    F(PQ, transactionStatus)

typedef struct ig_postgres {
    struct {
        IG_LIBPQ_FUNCTIONS(IG_FUNCTION_SLOT)
    } pq;
    char *url;
    PGconn *handle;
    bool in_transaction;
} ig_postgres;

/* Check and copy the URL. After a failure there is nothing to free. */
ingest_status ig_postgres_init(ig_postgres *db, const char *url, ingest_error *err);
void ig_postgres_free(ig_postgres *db);

/*
 * The status for `result`, which may be NULL. A value that the server refuses is
 * INGEST_ERR_CONTENT, and a change that other objects stand in the way of INGEST_ERR_UNSUPPORTED.
 */
ingest_status ig_postgres_check(const ig_postgres *db, const PGresult *result, ingest_error *err);

/* Run statements, or with `parameters` just one. `parameters` and `each` may be NULL. */
ingest_status ig_postgres_query(ig_postgres *db, const char *sql, const char *const *parameters,
                                ig_row_fn each, void *context, ingest_error *err);
ingest_status ig_postgres_run(ig_postgres *db, const char *sql, ingest_error *err);

/* One statement with one or two binary parameters (or none) and a binary answer to PQclear. */
ingest_status ig_postgres_binary(ig_postgres *db, const char *sql, const ingest_buffer *parameters,
                                 int count, PGresult **out, ingest_error *err);

/*
 * The next rows of the cursor named "rows", to PQclear. `*count` starts at 0, and is tuned from
 * call to call to keep an answer to a few megabytes.
 */
ingest_status ig_postgres_fetch(ig_postgres *db, size_t *count, PGresult **out, ingest_error *err);

/* With a `turn`, also wait until no other transaction that names it is open. */
ingest_status ig_postgres_begin(ig_postgres *db, const char *turn, ingest_error *err);

/* Ends the transaction in every case. A lost answer is INGEST_ERR_IN_DOUBT. */
ingest_status ig_postgres_commit(ig_postgres *db, bool durable, ingest_error *err);
void ig_postgres_rollback(ig_postgres *db);

#endif
