#include "database/postgres.h"

#include "base/text.h"

#include <stdio.h>

enum { FIRST_FETCH = 16, FETCH_BYTES = 2 << 20, MOST_BINARY_PARAMETERS = 2 };

typedef struct request {
    const char *sql;
    int count;
    const char *const *values;
    const int *sizes; /* NULL for text */
} request;

/* A bare "@" or "/" in a password makes libpq take its rest for a host, and quote it in errors. */
static bool has_stray_at_sign(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    if (!scheme_end)
        return false;
    const char *rest = scheme_end + 3;
    rest += strcspn(rest, "@/");
    return *rest && rest[1 + strcspn(rest + 1, "@?")] == '@';
}

ingest_status ig_postgres_init(ig_postgres *db, const char *url, ingest_error *err)
{
    *db = (ig_postgres){};
    IG_TRY(ig_library_bind("libpq.so.5", IG_LIBPQ_FUNCTIONS(IG_FUNCTION_NAME), &db->pq, err));
    /* libpq's own complaint quotes the URL, so it is not passed on. */
    char *complaint = nullptr;
    PQconninfoOption *options = db->pq.conninfoParse(url, &complaint);
    bool malformed = (complaint && !strstr(complaint, "out of memory")) || has_stray_at_sign(url);
    bool parsed = options != nullptr;
    db->pq.conninfoFree(options);
    db->pq.freemem(complaint);
    if (malformed)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "the PostgreSQL URL is malformed; write it as "
                           "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with %%40 for \"@\", "
                           "%%2F for \"/\" and %%25 for \"%%\" inside those parts");
    db->url = parsed ? strdup(url) : nullptr;
    return db->url ? INGEST_OK : ig_no_memory(err);
}

static void disconnect(ig_postgres *db)
{
    if (db->handle)
        db->pq.finish(db->handle);
    db->handle = nullptr;
}

void ig_postgres_free(ig_postgres *db)
{
    disconnect(db);
    free(db->url);
}

static ingest_status status_of(const char *state)
{
    if (ig_starts_with(state, "22") || ig_starts_with(state, "23") || strcmp(state, "54000") == 0 ||
        strcmp(state, "P0001") == 0)
        return INGEST_ERR_CONTENT;
    if (ig_starts_with(state, "0A") || ig_starts_with(state, "2B"))
        return INGEST_ERR_UNSUPPORTED;
    return INGEST_ERR_IO;
}

ingest_status ig_postgres_check(const ig_postgres *db, const PGresult *result, ingest_error *err)
{
    ExecStatusType kind = db->pq.resultStatus(result);
    if (kind == PGRES_COMMAND_OK || kind == PGRES_TUPLES_OK || kind == PGRES_COPY_IN)
        return INGEST_OK;
    const char *state = db->pq.resultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = db->pq.resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = db->pq.resultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    if (state && message)
        return ingest_fail(err, status_of(state), "PostgreSQL: %s%s%s", message, detail ? ": " : "",
                           detail ? detail : "");
    message = db->pq.errorMessage(db->handle);
    return ingest_fail(err, INGEST_ERR_IO, "PostgreSQL: %.*s", (int)strcspn(message, "\n"),
                       message);
}

static void ignore_notice(void *, const char *)
{
}

static ingest_status reconnect(ig_postgres *db, ingest_error *err)
{
    /* The URL overrides what comes before it. */
    const char *const keys[] = {"connect_timeout",
                                "keepalives_idle",
                                "keepalives_interval",
                                "fallback_application_name",
                                "dbname",
                                "client_encoding",
                                nullptr};
    const char *const values[] = {"10", "30", "5", "libingest", db->url, "UTF8", nullptr};
    disconnect(db);
    /* Only this order both silences the notices of a login and keeps libpq's time-out. */
    db->handle = db->pq.connectStartParams(keys, values, true);
    if (!db->handle)
        return ig_no_memory(err);
    db->pq.setNoticeProcessor(db->handle, ignore_notice, nullptr);
    if (db->pq.status(db->handle) != CONNECTION_BAD)
        db->pq.reset(db->handle);
    return db->pq.status(db->handle) == CONNECTION_OK ? INGEST_OK
                                                      : ig_postgres_check(db, nullptr, err);
}

static PGresult *send_request(const ig_postgres *db, const request *ask)
{
    static const int binary[MOST_BINARY_PARAMETERS] = {1, 1};
    if (!ask->values)
        return db->pq.exec(db->handle, ask->sql);
    return db->pq.execParams(db->handle, ask->sql, ask->count, nullptr, ask->values, ask->sizes,
                             ask->sizes ? binary : nullptr, ask->sizes != nullptr);
}

static ingest_status execute(ig_postgres *db, const request *ask, PGresult **out, ingest_error *err)
{
    *out = nullptr;
    PGresult *result = db->handle ? send_request(db, ask) : nullptr;
    if (db->pq.status(db->handle) != CONNECTION_OK && !db->in_transaction) {
        db->pq.clear(result);
        IG_TRY(reconnect(db, err));
        result = send_request(db, ask);
    }
    ingest_status status = ig_postgres_check(db, result, err);
    if (status == INGEST_OK)
        *out = result;
    else
        db->pq.clear(result);
    return status;
}

ingest_status ig_postgres_query(ig_postgres *db, const char *sql, const char *const *parameters,
                                ig_row_fn each, void *context, ingest_error *err)
{
    request ask = {.sql = sql, .values = parameters};
    while (parameters && parameters[ask.count])
        ask.count++;
    PGresult *result;
    ingest_status status = execute(db, &ask, &result, err);
    for (int row = 0; each && status == INGEST_OK && row < db->pq.ntuples(result); row++) {
        const char *fields[IG_ROW_FIELDS] = {};
        for (int i = 0; i < db->pq.nfields(result) && i < IG_ROW_FIELDS; i++)
            fields[i] =
                db->pq.getisnull(result, row, i) ? nullptr : db->pq.getvalue(result, row, i);
        status = each(context, fields, err);
    }
    db->pq.clear(result);
    return status;
}

ingest_status ig_postgres_run(ig_postgres *db, const char *sql, ingest_error *err)
{
    return ig_postgres_query(db, sql, nullptr, nullptr, nullptr, err);
}

ingest_status ig_postgres_binary(ig_postgres *db, const char *sql, const ingest_buffer *parameters,
                                 int count, PGresult **out, ingest_error *err)
{
    const char *values[MOST_BINARY_PARAMETERS];
    int sizes[MOST_BINARY_PARAMETERS];
    *out = nullptr;
    for (int i = 0; i < count; i++) {
        IG_TRY(ig_buffer_status(&parameters[i], err));
        if (parameters[i].size > INT32_MAX)
            return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "PostgreSQL: a request is too large");
        values[i] = parameters[i].size ? parameters[i].data : "";
        sizes[i] = (int)parameters[i].size;
    }
    return execute(db, &(request){sql, count, values, sizes}, out, err);
}

ingest_status ig_postgres_fetch(ig_postgres *db, size_t *count, PGresult **out, ingest_error *err)
{
    char sql[64];
    *count = *count ? *count : FIRST_FETCH;
    snprintf(sql, sizeof sql, "FETCH %zu FROM rows", *count);
    IG_TRY(execute(db, &(request){.sql = sql}, out, err));
    size_t fitting = 1 + *count * FETCH_BYTES / db->pq.resultMemorySize(*out);
    *count = fitting < *count * 4 ? fitting : *count * 4;
    return INGEST_OK;
}

ingest_status ig_postgres_begin(ig_postgres *db, const char *turn, ingest_error *err)
{
    /* The statements after the wait must see what the other transaction committed. */
    ingest_status status = ig_postgres_run(
        db, "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '60s'", err);
    db->in_transaction = true;
    if (status == INGEST_OK && turn)
        status = ig_postgres_query(db, "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))",
                                   IG_PARAMETERS(turn), nullptr, nullptr, err);
    if (status != INGEST_OK)
        ig_postgres_rollback(db);
    return status;
}

ingest_status ig_postgres_commit(ig_postgres *db, bool durable, ingest_error *err)
{
    /*
     * Stricter settings, for replicas, stay. The first statement also fails if the transaction
     * has, which COMMIT alone would answer as a success.
     */
    const char *sql = durable ? "SELECT set_config('synchronous_commit', 'on', true) "
                                "WHERE current_setting('synchronous_commit') = 'off'; COMMIT"
                              : "SET LOCAL synchronous_commit = off; COMMIT";
    PGresult *result = db->pq.exec(db->handle, sql);
    ingest_status status = ig_postgres_check(db, result, err);
    bool answered = db->pq.status(db->handle) == CONNECTION_OK &&
                    db->pq.resultErrorField(result, PG_DIAG_SQLSTATE);
    db->pq.clear(result);
    if (status != INGEST_OK && !answered)
        status = ingest_fail(err, INGEST_ERR_IN_DOUBT, "no answer to a commit: %s",
                             err ? err->message : "");
    ig_postgres_rollback(db);
    return status;
}

void ig_postgres_rollback(ig_postgres *db)
{
    PGTransactionStatusType state =
        db->handle ? db->pq.transactionStatus(db->handle) : PQTRANS_UNKNOWN;
    if (state == PQTRANS_INTRANS || state == PQTRANS_INERROR || state == PQTRANS_ACTIVE)
        db->pq.clear(db->pq.exec(db->handle, "ROLLBACK")); /* libpq first breaks off an open COPY */
    if (db->handle && db->pq.transactionStatus(db->handle) != PQTRANS_IDLE)
        disconnect(db);
    db->in_transaction = false;
}
