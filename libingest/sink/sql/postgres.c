/* The PostgreSQL dialect: transactions, the catalogue and reading. */
#include "sink/sql/postgres.h"

#include "base/text.h"
#include "sink/builtin.h"

enum {
    LONGEST_NAME = 63,
    ROOMY_COLUMNS = 300 /* a row of no more than these always fits a page */
};

/*
 * The schema of table $1, given schema $2 or ''. This reads the catalogue as a table, because
 * to_regclass may not yet know of what was committed while we waited for our turn.
 */
static const char summary_query[] =
    "SELECT s.name, c.oid, c.relkind IN ('r', 'p'), "
    "EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = '_ingest_tables'), "
    "c.relkind = 'p' OR c.relhasindex OR c.relchecks > 0 OR c.relhastriggers "
    "OR getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII'), n.oid "
    "FROM (SELECT coalesce(nullif($2::name, ''), (SELECT nspname FROM pg_class c "
    "JOIN pg_namespace n ON n.oid = relnamespace WHERE relname = $1 "
    "AND pg_table_is_visible(c.oid)), current_schema(), 'public') AS name) s "
    "LEFT JOIN pg_namespace n ON nspname = s.name "
    "LEFT JOIN pg_class c ON relnamespace = n.oid AND relname = $1";

static const char columns_query[] =
    "SELECT attname, CASE typtype WHEN 'e' THEN 'enum' "
    "WHEN 'd' THEN format_type(typbasetype, typtypmod) ELSE format_type(atttypid, atttypmod) END, "
    "attnotnull, attnotnull AND (atthasdef OR attidentity <> ''), attgenerated <> '', "
    "typtype = 'd' FROM pg_attribute JOIN pg_type t ON t.oid = atttypid "
    "WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum";

static ig_postgres_table *own(ig_sql_sink *sink)
{
    return (ig_postgres_table *)sink;
}

static bool is_true(const char *field)
{
    return field && *field == 't';
}

static ingest_status postgres_query(ig_sql_sink *sink, const char *sql,
                                    const char *const *parameters, ig_row_fn each, void *context,
                                    ingest_error *err)
{
    IG_TRY(ig_postgres_end_copy(sink, err));
    return ig_postgres_query(&own(sink)->db, sql, parameters, each, context, err);
}

static ingest_column type_of(const char *declared)
{
    static const struct {
        const char *name;
        ingest_column column;
    } types[] = {
        {"text", {.type = INGEST_STRING}},
        {"character", {.type = INGEST_STRING}},
        {"character varying", {.type = INGEST_STRING}},
        {"enum", {.type = INGEST_STRING}},
        {"json", {.type = INGEST_STRING}},
        {"jsonb", {.type = INGEST_STRING}},
        {"uuid", {.type = INGEST_STRING}},
        {"boolean", {.type = INGEST_BOOLEAN}},
        {"smallint", {.type = INGEST_LONG, .bits = 16}},
        {"integer", {.type = INGEST_LONG, .bits = 32}},
        {"bigint", {.type = INGEST_LONG}},
        {"real", {.type = INGEST_DOUBLE, .bits = 32}},
        {"double precision", {.type = INGEST_DOUBLE}},
        {"date", {.type = INGEST_DATE}},
        {"timestamp", {.type = INGEST_TIMESTAMP}},
        {"timestamp with time zone", {.type = INGEST_TIMESTAMP}},
        {"timestamp without time zone", {.type = INGEST_TIMESTAMP}},
        {"numeric", {.type = INGEST_DECIMAL, .precision = 38, .scale = 18}},
    };
    ingest_column column = {.type = INGEST_OTHER};
    size_t length = strcspn(declared, "(");
    for (size_t i = 0; i < IG_COUNT(types) && !strchr(declared, '['); i++)
        if (strlen(types[i].name) == length && ig_starts_with(declared, types[i].name))
            column = types[i].column;
    if (column.type == INGEST_DECIMAL && declared[length] &&
        !ig_sql_read_decimal(declared, &column))
        return (ingest_column){.type = INGEST_OTHER};
    column.zoneless = column.type == INGEST_TIMESTAMP && strstr(declared, "without");
    return column;
}

static const char *postgres_declare(const ingest_column *column, ig_arena *arena)
{
    static const char *const types[] = {
        [INGEST_STRING] = "text", [INGEST_BOOLEAN] = "boolean",
        [INGEST_LONG] = "bigint", [INGEST_DOUBLE] = "double precision",
        [INGEST_DATE] = "date",   [INGEST_TIMESTAMP] = "timestamp with time zone",
        [INGEST_OTHER] = "bytea"};
    if (column->type == INGEST_DECIMAL)
        return ig_arena_format(arena, "numeric(%d,%d)", column->precision, column->scale);
    if (column->type == INGEST_LONG && column->bits)
        return column->bits == 32 ? "integer" : "smallint";
    if (column->type == INGEST_DOUBLE && column->bits)
        return "real";
    return column->zoneless ? "timestamp without time zone" : types[column->type];
}

static ingest_status read_column(void *context, const char *const *fields, ingest_error *err)
{
    ig_postgres_table *sink = context;
    ingest_column column = type_of(fields[1]);
    column.name = fields[0];
    column.not_null = is_true(fields[2]);
    bool generated = is_true(fields[4]);
    sink->guarded |= column.not_null || generated || is_true(fields[5]) ||
                     (column.type == INGEST_STRING && strcmp(fields[1], "text") != 0);
    return generated
               ? INGEST_OK
               : ig_sql_add_column(&sink->sql.table, column, fields[1], is_true(fields[3]), err);
}

typedef struct summary {
    ig_postgres_table *sink;
    const char *schema; /* quoted */
    bool schema_exists;
} summary;

static ingest_status read_summary(void *context, const char *const *fields, ingest_error *err)
{
    summary *found = context;
    ig_sql_table *table = &found->sink->sql.table;
    const char *name = ig_sql_quote(&table->arena, found->sink->sql.name);
    found->schema = ig_sql_quote(&table->arena, fields[0]);
    found->schema_exists = fields[5] != nullptr;
    IG_TRY(ig_arena_status(&table->arena, err));
    if (fields[1] && !is_true(fields[2]))
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "%s.%s is not a table", found->schema,
                           name);
    table->name = ig_arena_format(&table->arena, "%s.%s", found->schema, name);
    table->heads = ig_arena_format(&table->arena, "%s._ingest_tables", found->schema);
    table->receipts = ig_arena_format(&table->arena, "%s._ingest_receipts", found->schema);
    table->relation = ig_arena_text(&table->arena, fields[1]);
    table->exists = fields[1] != nullptr;
    table->has_side_tables = is_true(fields[3]);
    found->sink->guarded = is_true(fields[4]);
    return ig_arena_status(&table->arena, err);
}

static ingest_status summarise(ig_sql_sink *sink, summary *found, ingest_error *err)
{
    *found = (summary){.sink = own(sink)};
    return postgres_query(sink, summary_query, IG_PARAMETERS(sink->name, own(sink)->schema),
                          read_summary, found, err);
}

static ingest_status postgres_describe(ig_sql_sink *sink, ingest_error *err)
{
    summary found;
    IG_TRY(summarise(sink, &found, err));
    if (!sink->table.exists)
        return INGEST_OK;
    return postgres_query(sink, columns_query, IG_PARAMETERS(sink->table.relation), read_column,
                          sink, err);
}

/* In a short transaction of their own, so that loads of different tables never wait for them. */
static ingest_status create_side_tables(ig_sql_sink *sink, const summary *found, ingest_error *err)
{
    IG_TRY(ig_postgres_begin(&own(sink)->db, "libingest side tables", err));
    if (!found->schema_exists)
        IG_TRY(ig_sql_run(
            sink, ig_arena_format(&sink->work, "CREATE SCHEMA IF NOT EXISTS %s", found->schema),
            err));
    IG_TRY(ig_sql_run(sink, ig_sql_side_tables(sink, "regclass"), err));
    ingest_status status = ig_postgres_commit(&own(sink)->db, false, err);
    return status == INGEST_ERR_IN_DOUBT
               ? ingest_fail(err, INGEST_ERR_IO, "%s", err ? err->message : "")
               : status;
}

static ingest_status postgres_begin(ig_sql_sink *sink, bool writes, ingest_error *err)
{
    if (!writes)
        return ig_postgres_begin(&own(sink)->db, nullptr, err);
    summary found;
    ig_sql_forget(&sink->table);
    IG_TRY(summarise(sink, &found, err));
    if (!sink->table.has_side_tables)
        IG_TRY(create_side_tables(sink, &found, err));
    return ig_postgres_begin(&own(sink)->db, sink->table.name, err);
}

static ingest_status postgres_commit(ig_sql_sink *sink, ingest_error *err)
{
    return ig_postgres_commit(&own(sink)->db, true, err);
}

static void postgres_rollback(ig_sql_sink *sink)
{
    own(sink)->copying = false;
    ingest_buffer_free(&own(sink)->pending);
    ig_postgres_rollback(&own(sink)->db);
}

static void postgres_destroy(ig_sql_sink *sink)
{
    ig_postgres_free(&own(sink)->db);
}

/* A regclass is dumped by name, so it finds its table again after a restore. */
static ingest_status postgres_mark(ig_sql_sink *sink, ingest_error *err)
{
    ig_sql_table *table = &sink->table;
    const char *forget_dropped = ig_arena_format(
        &sink->work,
        "DELETE FROM %s WHERE name = $1 AND relation NOT IN (SELECT oid FROM pg_class)",
        table->heads);
    IG_TRY(forget_dropped ? postgres_query(sink, forget_dropped, IG_PARAMETERS(sink->name), nullptr,
                                           nullptr, err)
                          : ig_no_memory(err));
    table->relation = table->name;
    return INGEST_OK;
}

static ingest_status postgres_retype(ig_sql_sink *sink, const ig_sql_column *column,
                                     const char *declared, ingest_error *err)
{
    return ig_sql_run(sink,
                      ig_arena_format(&sink->work, "ALTER TABLE %s ALTER %s TYPE %s USING NULL",
                                      sink->table.name, column->quoted, declared),
                      err);
}

static ingest_status postgres_lock(ig_sql_sink *sink, ingest_error *err)
{
    /* Rows that a policy hides would be emptied out with the rest; this makes it an error. */
    return ig_sql_run(sink,
                      ig_arena_format(&sink->work, "SET LOCAL row_security = off; LOCK TABLE %s",
                                      sink->table.name),
                      err);
}

static ingest_status postgres_insert(ig_sql_sink *sink, const ingest_batch *batch,
                                     ingest_error *err)
{
    IG_TRY(ig_postgres_copy(sink, batch, err));
    /* A refusal is only heard at the end of a COPY, and must be laid at the right file's door. */
    if (own(sink)->guarded || sink->target_count > ROOMY_COLUMNS)
        return ig_postgres_end_copy(sink, err);
    return INGEST_OK;
}

static ingest_status postgres_open_rows(ig_sql_sink *sink, const char *select, ingest_error *err)
{
    own(sink)->fetch_count = 0;
    return ig_sql_run(sink,
                      ig_arena_format(&sink->work,
                                      "SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC;"
                                      "SET LOCAL extra_float_digits = 3;"
                                      "DECLARE rows NO SCROLL CURSOR FOR %s",
                                      select),
                      err);
}

static ingest_status add_rows(ig_sql_sink *sink, const PGresult *rows, ingest_error *err)
{
    for (int row = 0; row < own(sink)->db.pq.ntuples(rows); row++) {
        for (int i = 0; i < (int)sink->row_schema->count; i++) {
            const char *text = own(sink)->db.pq.getisnull(rows, row, i)
                                   ? nullptr
                                   : own(sink)->db.pq.getvalue(rows, row, i);
            IG_TRY(ig_column_add_text(&sink->rows.columns[i], &sink->row_schema->columns[i], text,
                                      (size_t)own(sink)->db.pq.getlength(rows, row, i),
                                      sink->table.name, err));
        }
    }
    return INGEST_OK;
}

static ingest_status postgres_fetch(ig_sql_sink *sink, ingest_error *err)
{
    PGresult *rows;
    IG_TRY(ig_postgres_end_copy(sink, err));
    IG_TRY(ig_postgres_fetch(&own(sink)->db, &own(sink)->fetch_count, &rows, err));
    ingest_status status = add_rows(sink, rows, err);
    own(sink)->db.pq.clear(rows);
    return status;
}

static ingest_status postgres_close_rows(ig_sql_sink *sink, ingest_error *err)
{
    return ig_sql_run(sink, "CLOSE rows", err);
}

static ingest_status split_name(ig_postgres_table *sink, const char *table, ingest_error *err)
{
    const char *dot = strchr(table, '.');
    const char *name = dot ? dot + 1 : table;
    size_t schema_size = dot ? (size_t)(dot - table) : 0;
    if (dot == table || !*name || schema_size > LONGEST_NAME || strlen(name) > LONGEST_NAME)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "\"table\" is NAME or SCHEMA.NAME, each of 1 to %d bytes, not \"%s\"",
                           LONGEST_NAME, table);
    sink->schema = ig_arena_copy(&sink->sql.arena, table, schema_size);
    sink->sql.name = ig_arena_text(&sink->sql.arena, name);
    return ig_arena_status(&sink->sql.arena, err);
}

ingest_status ig_postgres_sink(const ingest_sink_options *options, ingest_sink *out,
                               ingest_error *err)
{
    static const char *const system_columns[] = {"tableoid", "xmin", "cmin", "xmax",
                                                 "cmax",     "ctid", nullptr};
    static const ig_sql_dialect dialect = {.product = "PostgreSQL",
                                           .longest_name = LONGEST_NAME,
                                           .most_columns = 1600,
                                           .reserved_names = system_columns,
                                           .empty_table = "TRUNCATE",
                                           .begin = postgres_begin,
                                           .commit = postgres_commit,
                                           .rollback = postgres_rollback,
                                           .query = postgres_query,
                                           .destroy = postgres_destroy,
                                           .describe = postgres_describe,
                                           .mark = postgres_mark,
                                           .declare = postgres_declare,
                                           .retype = postgres_retype,
                                           .lock = postgres_lock,
                                           .insert = postgres_insert,
                                           .end_insert = ig_postgres_end_copy,
                                           .open_rows = postgres_open_rows,
                                           .fetch = postgres_fetch,
                                           .close_rows = postgres_close_rows};
    ig_postgres_table *sink = calloc(1, sizeof *sink);
    if (!sink)
        return ig_no_memory(err);
    sink->sql.dialect = &dialect;
    ingest_status status = split_name(sink, options->table, err);
    if (status == INGEST_OK)
        status = ig_postgres_init(&sink->db, options->url, err);
    if (status == INGEST_OK)
        *out = (ingest_sink){&ig_sql_vtable, sink};
    else
        ig_sql_vtable.destroy(sink);
    return status;
}
