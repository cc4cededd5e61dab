/* The SQLite dialect: transactions and the catalogue. */
#include "sink/sql/sqlite.h"

#include "base/random.h"
#include "base/text.h"
#include "sink/builtin.h"

/* A trigger that never fires marks a table, since it is renamed, dumped and dropped with it. */
#define MARK_PREFIX "_ingest_mark_"

static ig_sqlite *db_of(ig_sql_sink *sink)
{
    return &((ig_sqlite_table *)sink)->db;
}

static ingest_status sqlite_begin(ig_sql_sink *sink, bool writes, ingest_error *err)
{
    ig_sqlite *db = db_of(sink);
    if (ig_sqlite_moved(db))
        ig_sqlite_close(db);
    IG_TRY(ig_sqlite_open(db, writes, err));
    if (!db->handle)
        return INGEST_OK;
    /* With less than EXTRA a power cut can bring the journal back, and with it undo a commit. */
    return ig_sqlite_run(db,
                         writes ? "PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = OFF;"
                                  "PRAGMA cache_size = -16384; BEGIN IMMEDIATE"
                                : "BEGIN",
                         err);
}

static ingest_status sqlite_commit(ig_sql_sink *sink, ingest_error *err)
{
    ig_sqlite *db = db_of(sink);
    IG_TRY(ig_sqlite_run(db, "COMMIT", err));
    if (ig_sqlite_moved(db))
        return ingest_fail(err, INGEST_ERR_IO, "%s was deleted or replaced during a load",
                           db->path);
    return INGEST_OK;
}

static void sqlite_rollback(ig_sql_sink *sink)
{
    ig_sqlite_end_insert(sink, nullptr);
    ig_sqlite_close_rows(sink, nullptr);
    ig_sqlite_rollback(db_of(sink));
}

static ingest_status sqlite_query(ig_sql_sink *sink, const char *sql, const char *const *parameters,
                                  ig_row_fn each, void *context, ingest_error *err)
{
    return ig_sqlite_query(db_of(sink), sql, parameters, each, context, err);
}

static void sqlite_destroy(ig_sql_sink *sink)
{
    ig_sqlite_close(db_of(sink));
}

static bool has_word(const char *declared, const char *pattern)
{
    return sqlite3_strlike(pattern, declared, 0) == 0;
}

/* SQLite's own rules for affinity, in their order, with the names that people use among them. */
static ingest_column type_of(const char *declared)
{
    static const struct {
        const char *pattern;
        ingest_type type;
    } rules[] = {
        {"%INT%", INGEST_LONG},
        {"%CHAR%", INGEST_STRING},
        {"%CLOB%", INGEST_STRING},
        {"%TEXT%", INGEST_STRING},
        {"", INGEST_STRING},
        {"%REAL%", INGEST_DOUBLE},
        {"%FLOA%", INGEST_DOUBLE},
        {"%DOUB%", INGEST_DOUBLE},
        {"BOOL%", INGEST_BOOLEAN},
        {"DATE", INGEST_DATE},
        {"DATETIME%", INGEST_TIMESTAMP},
        {"TIMESTAMP%", INGEST_TIMESTAMP},
        {"NUMERIC%", INGEST_DOUBLE},
        {"DECIMAL%", INGEST_DOUBLE},
    };
    ingest_column column = {.type = INGEST_OTHER};
    if ((has_word(declared, "DECIMAL%") || has_word(declared, "NUMERIC%")) &&
        ig_sql_read_decimal(declared, &column))
        return column;
    for (size_t i = IG_COUNT(rules); i--;)
        if (has_word(declared, rules[i].pattern))
            column.type = rules[i].type;
    return column;
}

static const char *sqlite_declare(const ingest_column *column, ig_arena *arena)
{
    static const char *const types[] = {[INGEST_STRING] = "TEXT",  [INGEST_BOOLEAN] = "BOOLEAN",
                                        [INGEST_LONG] = "INTEGER", [INGEST_DOUBLE] = "REAL",
                                        [INGEST_DATE] = "DATE",    [INGEST_TIMESTAMP] = "TIMESTAMP",
                                        [INGEST_OTHER] = "BLOB"};
    if (column->type != INGEST_DECIMAL)
        return types[column->type];
    return ig_arena_format(arena, "%s(%d,%d)",
                           column->precision > IG_DOUBLE_DIGITS ? IG_DECIMAL_TEXT : "DECIMAL",
                           column->precision, column->scale);
}

static ingest_status read_column(void *table, const char *const *fields, ingest_error *err)
{
    ingest_column column = type_of(fields[1]);
    column.name = fields[0];
    column.not_null = *fields[2] == '1';
    return ig_sql_add_column(table, column, fields[1], *fields[3] == '1', err);
}

static ingest_status read_summary(void *context, const char *const *fields, ingest_error *err)
{
    ig_sql_table *table = context;
    if (fields[0] && strcmp(fields[0], "table") != 0)
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "%s is a SQLite %s, and not a table",
                           table->name, fields[0]);
    table->exists = fields[0] != nullptr;
    table->has_side_tables = fields[1] != nullptr;
    table->relation = ig_arena_text(&table->arena, fields[2]);
    return INGEST_OK;
}

static ingest_status sqlite_describe(ig_sql_sink *sink, ingest_error *err)
{
    ig_sql_table *table = &sink->table;
    table->name = ig_sql_quote(&table->arena, sink->name);
    table->heads = "_ingest_tables";
    table->receipts = "_ingest_receipts";
    if (!table->name || !db_of(sink)->handle)
        return INGEST_OK;
    IG_TRY(sqlite_query(
        sink,
        "SELECT (SELECT type FROM sqlite_schema WHERE name = $1 COLLATE NOCASE "
        "AND type <> 'trigger'), (SELECT 1 FROM sqlite_schema WHERE name = '_ingest_tables'), "
        "(SELECT name FROM sqlite_schema WHERE tbl_name = $1 COLLATE NOCASE "
        "AND name GLOB '" MARK_PREFIX "*')",
        IG_PARAMETERS(sink->name), read_summary, table, err));
    return sqlite_query(sink,
                        "SELECT name, type, \"notnull\", (\"notnull\" AND dflt_value IS NOT NULL) "
                        "OR (pk = 1 AND type LIKE 'integer') FROM pragma_table_info($1)",
                        IG_PARAMETERS(sink->name), read_column, table, err);
}

static ingest_status sqlite_mark(ig_sql_sink *sink, ingest_error *err)
{
    ig_sql_table *table = &sink->table;
    IG_TRY(ig_sql_run(sink, ig_sql_side_tables(sink, "text"), err));
    if (table->relation)
        return INGEST_OK;
    table->relation =
        ig_arena_format(&table->arena, MARK_PREFIX "%016llx", (unsigned long long)ig_random());
    IG_TRY(ig_arena_status(&table->arena, err));
    return ig_sql_run(
        sink,
        ig_arena_format(&sink->work,
                        "CREATE TRIGGER %s AFTER UPDATE ON %s WHEN 0 BEGIN SELECT 0; END",
                        table->relation, table->name),
        err);
}

static ingest_status add_statement(void *script, const char *const *fields, ingest_error *err)
{
    ig_buffer_format(script, "%s\n;", fields[0]);
    return ig_buffer_status(script, err);
}

static ingest_status run_retyped(ig_sql_sink *sink, const char *script, const ig_sql_column *column,
                                 const char *declared, ingest_error *err)
{
    const char *before = ig_arena_format(&sink->work, "%s %s", column->quoted, column->declared);
    if (!before)
        return ig_no_memory(err);
    const char *found = strstr(script, before);
    if (!found)
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "something else defined that column");
    return ig_sql_run(sink,
                      ig_arena_format(&sink->work, "DROP TABLE %s; %.*s%s %s%s", sink->table.name,
                                      (int)(found - script), script, column->quoted, declared,
                                      found + strlen(before)),
                      err);
}

/* SQLite cannot alter a type, so the table is made again, with its indexes and triggers. */
static ingest_status sqlite_retype(ig_sql_sink *sink, const ig_sql_column *column,
                                   const char *declared, ingest_error *err)
{
    ingest_buffer script = {};
    ingest_status status =
        sqlite_query(sink,
                     "SELECT sql FROM sqlite_schema WHERE tbl_name = $1 COLLATE NOCASE "
                     "AND sql IS NOT NULL ORDER BY type <> 'table'",
                     IG_PARAMETERS(sink->name), add_statement, &script, err);
    if (status == INGEST_OK)
        status = run_retyped(sink, script.data ? script.data : "", column, declared, err);
    ingest_buffer_free(&script);
    return status;
}

ingest_status ig_sqlite_sink(const ingest_sink_options *options, ingest_sink *out,
                             ingest_error *err)
{
    static const char *const no_names[] = {nullptr};
    static const ig_sql_dialect dialect = {.product = "SQLite",
                                           .longest_name = INT32_MAX,
                                           .most_columns = 2000,
                                           .reserved_names = no_names,
                                           .empty_table = "DELETE FROM",
                                           .begin = sqlite_begin,
                                           .commit = sqlite_commit,
                                           .rollback = sqlite_rollback,
                                           .query = sqlite_query,
                                           .destroy = sqlite_destroy,
                                           .describe = sqlite_describe,
                                           .mark = sqlite_mark,
                                           .declare = sqlite_declare,
                                           .retype = sqlite_retype,
                                           .insert = ig_sqlite_insert,
                                           .end_insert = ig_sqlite_end_insert,
                                           .open_rows = ig_sqlite_open_rows,
                                           .fetch = ig_sqlite_fetch,
                                           .close_rows = ig_sqlite_close_rows};
    if (strstr(options->path, "://"))
        return ingest_fail(err, INGEST_ERR_CONFIG, "a \"sqlite\" sink needs a local \"path\"");
    ig_sqlite_table *sink = calloc(1, sizeof *sink);
    if (!sink)
        return ig_no_memory(err);
    sink->sql.dialect = &dialect;
    sink->sql.name = ig_arena_text(&sink->sql.arena, options->table);
    sink->db.path = ig_arena_text(&sink->sql.arena, options->path);
    if (sink->sql.arena.failed) {
        ig_sql_vtable.destroy(sink);
        return ig_no_memory(err);
    }
    *out = (ingest_sink){&ig_sql_vtable, sink};
    return INGEST_OK;
}
