/* The PostgreSQL store: the table _ingest_state, whose bytea keys sort the same in any locale. */
#include "database/postgres.h"
#include "base/digest.h"
#include "store/common.h"
#include "store/layer.h"

#include <endian.h>

enum { BYTEA_OID = 17 };

#define PAST(prefix) prefix " || decode('ff', 'hex')" /* IG_PAST_PREFIX */
#define LOCK_KEY "hashtextextended(concat(current_schema(), '/', $1::text), 0)"

/* A one-dimensional bytea[] in the wire format. */
typedef struct array_header {
    uint32_t dimensions, has_nulls, type, count, first_index;
} array_header;

static void array_start(ingest_buffer *array)
{
    array_header header = {htobe32(1), 0, htobe32(BYTEA_OID), 0, htobe32(1)};
    ig_buffer_add(array, &header, sizeof header);
}

static void array_add(ingest_buffer *array, const char *text)
{
    ig_buffer_add(array, &(uint32_t){htobe32((uint32_t)strlen(text))}, sizeof(uint32_t));
    ig_buffer_text(array, text);
    if (!array->failed) {
        array_header *header = (array_header *)array->data;
        header->count = htobe32(be32toh(header->count) + 1);
    }
}

static ingest_status report(const ig_postgres *db, const PGresult *rows, ingest_pair_fn each,
                            void *context, ingest_error *err)
{
    for (int row = 0; row < db->pq.ntuples(rows); row++)
        IG_TRY(each(context, db->pq.getvalue(rows, row, 0), db->pq.getvalue(rows, row, 1),
                    (size_t)db->pq.getlength(rows, row, 1), err));
    return INGEST_OK;
}

/* Run a statement and free its parameters. Without `each` it gives no rows. */
static ingest_status run(ig_postgres *db, const char *sql, ingest_buffer *parameters, int count,
                         ingest_pair_fn each, void *context, ingest_error *err)
{
    PGresult *rows;
    ingest_status status = ig_postgres_binary(db, sql, parameters, count, &rows, err);
    if (status == INGEST_OK && each)
        status = report(db, rows, each, context, err);
    db->pq.clear(rows);
    while (count--)
        ingest_buffer_free(&parameters[count]);
    return status;
}

/* Asked every time, since the table may be dropped under a worker that runs for months. */
static ingest_status find_table(ig_postgres *db, bool *exists, ingest_error *err)
{
    int64_t format = -1;
    IG_TRY(ig_postgres_query(db,
                             "SELECT substring(obj_description(oid, 'pg_class') FROM '[0-9]+$') "
                             "FROM pg_class WHERE relname = '_ingest_state' "
                             "AND pg_table_is_visible(oid)",
                             nullptr, ig_row_number, &format, err));
    *exists = format >= 0;
    return ig_check_store_format(format, "the PostgreSQL table _ingest_state", err);
}

static ingest_status read_keys(void *self, const char *const *keys, size_t count,
                               ingest_pair_fn each, void *context, ingest_error *err)
{
    ingest_buffer array = {};
    array_start(&array);
    for (size_t i = 0; i < count; i++)
        array_add(&array, keys[i]);
    return run(self, "SELECT key, value FROM _ingest_state WHERE key = ANY ($1::bytea[])", &array,
               1, each, context, err);
}

static ingest_status postgres_get(void *self, const char *const *keys, size_t count,
                                  ingest_pair_fn each, void *context, ingest_error *err)
{
    bool exists;
    IG_TRY(find_table(self, &exists, err));
    return exists && count ? read_keys(self, keys, count, each, context, err) : INGEST_OK;
}

static ingest_status read_range(ig_postgres *db, const char *prefix, const char *start,
                                ingest_pair_fn each, void *context, ingest_error *err)
{
    ingest_buffer bounds[2] = {};
    ig_buffer_text(&bounds[0], start);
    ig_buffer_text(&bounds[1], prefix);
    ig_buffer_char(&bounds[1], IG_PAST_PREFIX);
    ingest_status status = run(db,
                               "DECLARE rows BINARY CURSOR FOR SELECT key, value "
                               "FROM _ingest_state WHERE key >= $1 AND key < $2 ORDER BY key",
                               bounds, 2, nullptr, nullptr, err);
    size_t count = 0;
    for (bool more = true; more && status == INGEST_OK;) {
        PGresult *rows;
        IG_TRY(ig_postgres_fetch(db, &count, &rows, err));
        more = db->pq.ntuples(rows) > 0;
        status = report(db, rows, each, context, err);
        db->pq.clear(rows);
    }
    return status;
}

static ingest_status postgres_scan(void *self, const char *prefix, const char *from,
                                   ingest_pair_fn each, void *context, ingest_error *err)
{
    bool exists;
    IG_TRY(find_table(self, &exists, err));
    if (!exists)
        return INGEST_OK;
    IG_TRY(ig_postgres_begin(self, nullptr, err));
    ingest_status status =
        read_range(self, prefix, ig_scan_start(prefix, from), each, context, err);
    ig_postgres_rollback(self);
    return status;
}

/* Run `sql` on the keys of the pairs that have a value and on those values, or on the others. */
static ingest_status send_pairs(ig_postgres *db, const char *sql, const ig_pair *pair,
                                bool with_values, ingest_error *err)
{
    ingest_buffer arrays[2] = {};
    while (pair && with_values != (pair->value != nullptr))
        pair = pair->next[0];
    if (!pair)
        return INGEST_OK;
    for (int i = 0; i <= with_values; i++)
        array_start(&arrays[i]);
    for (; pair; pair = pair->next[0]) {
        if (with_values == (pair->value != nullptr))
            array_add(&arrays[0], pair->key);
        if (with_values && pair->value)
            array_add(&arrays[1], pair->value);
    }
    return run(db, sql, arrays, 1 + with_values, nullptr, nullptr, err);
}

static ingest_status send_layer(ig_postgres *db, const ig_layer *layer, ingest_error *err)
{
    IG_TRY(send_pairs(db,
                      "DELETE FROM _ingest_state USING unnest($1::bytea[]) AS prefix "
                      "WHERE key >= prefix AND key < " PAST("prefix"),
                      layer->cleared[0], false, err));
    IG_TRY(send_pairs(db, "DELETE FROM _ingest_state WHERE key = ANY ($1::bytea[])",
                      layer->pairs[0], false, err));
    return send_pairs(db,
                      "INSERT INTO _ingest_state SELECT * FROM unnest($1::bytea[], $2::bytea[]) "
                      "ON CONFLICT (key) DO UPDATE SET value = excluded.value",
                      layer->pairs[0], true, err);
}

static ingest_status make_changes(ig_postgres *db, const ingest_change *changes, size_t count,
                                  bool durable, ingest_error *err)
{
    /* A commit that writes nothing syncs nothing. No scan reaches this key. */
    static const char past_all[] = {IG_PAST_PREFIX, '\0'};
    static const ingest_change touch = {INGEST_PUT, past_all, ""};
    static const ingest_store_vtable inside_transaction = {.get = read_keys};
    bool exists;
    IG_TRY(find_table(db, &exists, err));
    if (!exists)
        IG_TRY(ig_postgres_run(
            db,
            "CREATE TABLE _ingest_state (key bytea PRIMARY KEY, value bytea NOT NULL);"
            "COMMENT ON TABLE _ingest_state IS 'libingest state, format 1'",
            err));
    IG_TRY(ig_check_expectations((ingest_store){&inside_transaction, db}, changes, count, err));
    ig_layer net = {};
    ingest_status status = ig_layer_apply(&net, changes, count, err);
    if (status == INGEST_OK && durable)
        status = ig_layer_apply(&net, &touch, 1, err);
    if (status == INGEST_OK)
        status = send_layer(db, &net, err);
    ig_layer_free(&net);
    return status;
}

static ingest_status postgres_apply(void *self, const ingest_change *changes, size_t count,
                                    bool durable, ingest_error *err)
{
    /* Writers take turns, because an absent key has no row to lock. */
    IG_TRY(ig_postgres_begin(self, "libingest state", err));
    ingest_status status = make_changes(self, changes, count, durable, err);
    if (status == INGEST_OK)
        return ig_postgres_commit(self, durable, err);
    ig_postgres_rollback(self);
    return status;
}

static ingest_status ask_about_lock(ig_postgres *db, const char *sql, const char *name,
                                    int64_t *answer, ingest_error *err)
{
    char digest[IG_SHA256_SIZE];
    ig_sha256(name, strlen(name), digest);
    return ig_postgres_query(db, sql, IG_PARAMETERS(digest), ig_row_number, answer, err);
}

static ingest_status postgres_lock(void *self, const char *name, ingest_error *err)
{
    /* A session could take its own lock again, and would then have to release it twice. */
    static const char sql[] =
        "SELECT pg_try_advisory_lock(key)::int FROM " LOCK_KEY " AS key WHERE NOT EXISTS ("
        "SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid() "
        "AND ((classid::bigint << 32) | objid::bigint) = key)";
    int64_t taken = 0;
    IG_TRY(ask_about_lock(self, sql, name, &taken, err));
    return taken ? INGEST_OK
                 : ingest_fail(err, INGEST_ERR_BUSY, "another worker holds \"%s\"", name);
}

static void postgres_unlock(void *self, const char *name)
{
    int64_t released;
    ask_about_lock(self, "SELECT pg_advisory_unlock(" LOCK_KEY ")::int", name, &released, nullptr);
}

static void postgres_destroy(void *self)
{
    ig_postgres_free(self);
    free(self);
}

ingest_status ingest_store_postgres(const char *url, ingest_store *out, ingest_error *err)
{
    static const ingest_store_vtable vtable = {.struct_size = sizeof vtable,
                                               .get = postgres_get,
                                               .scan = postgres_scan,
                                               .apply = postgres_apply,
                                               .destroy = postgres_destroy,
                                               .lock = postgres_lock,
                                               .unlock = postgres_unlock};
    if (!url || !*url)
        return ingest_fail(err, INGEST_ERR_CONFIG, "a PostgreSQL store needs a URL");
    ig_postgres *db = malloc(sizeof *db);
    ingest_status status = db ? ig_postgres_init(db, url, err) : ig_no_memory(err);
    if (status == INGEST_OK)
        *out = (ingest_store){&vtable, db};
    else
        free(db);
    return status;
}
