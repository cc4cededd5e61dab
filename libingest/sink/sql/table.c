/* The table's columns and its record in the side tables. */
#include "sink/sql/sql.h"

#include "base/digest.h"
#include "base/json.h"
#include "base/random.h"
#include "base/text.h"

enum { HASH_DIGITS = 8, MOST_DECIMAL_DIGITS = 38 };

const char *ig_sql_quote(ig_arena *arena, const char *name)
{
    char *quoted = ig_arena_alloc(arena, 2 * strlen(name) + 3);
    if (!quoted)
        return nullptr;
    char *end = stpcpy(quoted, "\"");
    for (; *name; name++) {
        if (*name == '"')
            *end++ = '"';
        *end++ = *name;
    }
    *end = '"';
    return quoted;
}

static ingest_status query(ig_sql_sink *sink, const char *sql, const char *const *parameters,
                           ig_row_fn each, void *context, ingest_error *err)
{
    if (!sql || sink->work.failed)
        return ig_no_memory(err);
    return sink->dialect->query(sink, sql, parameters, each, context, err);
}

ingest_status ig_sql_run(ig_sql_sink *sink, const char *sql, ingest_error *err)
{
    return query(sink, sql, nullptr, nullptr, nullptr, err);
}

const char *ig_sql_side_tables(ig_sql_sink *sink, const char *relation_type)
{
    return ig_arena_format(
        &sink->work,
        "CREATE TABLE IF NOT EXISTS %s (id bigint PRIMARY KEY, format integer NOT NULL, "
        "relation %s NOT NULL, name text NOT NULL, head bigint NOT NULL, columns text NOT NULL);"
        "CREATE TABLE IF NOT EXISTS %s (table_id bigint, id bigint, receipt text NOT NULL, "
        "PRIMARY KEY (table_id, id))",
        sink->table.heads, relation_type, sink->table.receipts);
}

bool ig_sql_read_decimal(const char *declared, ingest_column *column)
{
    char *at = strchr(declared, '(');
    long precision = at ? strtol(at + 1, &at, 10) : 0;
    at = at ? strchr(at, ',') : nullptr;
    long scale = at ? strtol(at + 1, nullptr, 10) : 0;
    if (precision < 1 || precision > MOST_DECIMAL_DIGITS || scale < 0 || scale > precision)
        return false;
    column->type = INGEST_DECIMAL;
    column->precision = (uint8_t)precision;
    column->scale = (uint8_t)scale;
    return true;
}

ingest_status ig_sql_add_column(ig_sql_table *table, ingest_column kind, const char *declared,
                                bool fills_itself, ingest_error *err)
{
    ig_sql_column *column = ig_arena_alloc(&table->arena, sizeof *column);
    if (!column)
        return ig_no_memory(err);
    *column = (ig_sql_column){.kind = kind,
                              .stored = ig_arena_text(&table->arena, kind.name),
                              .quoted = ig_sql_quote(&table->arena, kind.name),
                              .declared = ig_arena_text(&table->arena, declared),
                              .fills_itself = fills_itself};
    column->kind.name = column->stored;
    column->kind.not_null &= !fills_itself;
    bool added = ig_list_add(&table->columns, &table->arena, column) &&
                 ig_map_put(&table->by_stored, column->stored, column);
    return added ? ig_arena_status(&table->arena, err) : ig_no_memory(err);
}

static bool enlist(ig_sql_table *table, ig_list *ordered, ig_sql_column *column)
{
    return ig_map_get(&table->by_name, column->kind.name) == column ||
           (ig_map_put(&table->by_name, column->kind.name, column) &&
            ig_list_add(ordered, &table->arena, column));
}

/* Give columns the names and the order of the last commit. Those that it lacked come last. */
static ingest_status apply_names(ig_sql_table *table, const cJSON *names, ingest_error *err)
{
    ig_list ordered = {};
    const cJSON *name;
    cJSON_ArrayForEach (name, names) {
        ig_sql_column *column = ig_map_get(&table->by_stored, name->string);
        if (!column || !cJSON_IsString(name))
            continue;
        column->kind.name = ig_arena_text(&table->arena, name->valuestring);
        if (!column->kind.name || !enlist(table, &ordered, column))
            return ig_no_memory(err);
    }
    for (size_t i = 0; i < table->columns.count; i++)
        if (!enlist(table, &ordered, table->columns.items[i]))
            return ig_no_memory(err);
    table->columns = ordered;
    return INGEST_OK;
}

static ingest_status read_record(void *context, const char *const *fields, ingest_error *err)
{
    ig_sql_table *table = context;
    if (strcmp(fields[0], "1") != 0)
        return ingest_fail(err, INGEST_ERR_CORRUPT,
                           "table %s has format %s, from a later release of libingest; upgrade "
                           "this one",
                           table->name, fields[0]);
    table->id = ig_arena_text(&table->arena, fields[1]);
    table->head = strtoll(fields[2], nullptr, 10);
    cJSON *names = cJSON_Parse(fields[3]);
    ingest_status status =
        cJSON_IsObject(names)
            ? apply_names(table, names, err)
            : ingest_fail(err, INGEST_ERR_IO, "cannot read the columns of %s from %s", table->name,
                          table->heads);
    cJSON_Delete(names);
    return status;
}

void ig_sql_forget(ig_sql_table *table)
{
    ig_map_free(&table->by_stored);
    ig_map_free(&table->by_name);
    ig_arena_free(&table->arena);
    *table = (ig_sql_table){};
}

ingest_status ig_sql_look(ig_sql_sink *sink, ingest_error *err)
{
    ig_sql_table *table = &sink->table;
    ig_sql_forget(table);
    IG_TRY(sink->dialect->describe(sink, err));
    IG_TRY(ig_arena_status(&table->arena, err));
    /* After a restore, the token of a dropped table may have gone to a living one. */
    if (table->relation && table->has_side_tables)
        IG_TRY(query(sink,
                     ig_arena_format(&sink->work,
                                     "SELECT format, id, head, columns FROM %s WHERE relation = $1 "
                                     "ORDER BY name = $2 DESC LIMIT 1",
                                     table->heads),
                     IG_PARAMETERS(table->relation, sink->name), read_record, table, err));
    IG_TRY(ig_arena_status(&table->arena, err));
    return table->id ? INGEST_OK : apply_names(table, nullptr, err);
}

static bool name_is_free(const ig_sql_sink *sink, const char *name)
{
    for (const char *const *reserved = sink->dialect->reserved_names; *reserved; reserved++)
        if (strcmp(*reserved, name) == 0)
            return false;
    return strlen(name) <= sink->dialect->longest_name && !ig_map_get(&sink->table.by_stored, name);
}

/* The name itself if it can be, or else its start and a hash, whatever other columns there are. */
static const char *choose_name(ig_sql_sink *sink, const char *name)
{
    size_t kept = ig_utf8_cut(name, strlen(name), sink->dialect->longest_name - HASH_DIGITS - 1);
    const char *chosen = name;
    while (chosen && !name_is_free(sink, chosen)) {
        char digest[IG_SHA256_SIZE];
        ig_sha256(chosen, strlen(chosen), digest);
        chosen = ig_arena_format(&sink->work, "%.*s_%.*s", (int)kept, name, HASH_DIGITS, digest);
    }
    return chosen;
}

static ingest_status add_column(ig_sql_sink *sink, const ingest_column *wanted, ig_sql_column **out,
                                ingest_error *err)
{
    ig_sql_table *table = &sink->table;
    ingest_column kind = *wanted;
    kind.name = choose_name(sink, wanted->name);
    const char *declared = sink->dialect->declare(wanted, &sink->work);
    if (!kind.name || !declared)
        return ig_no_memory(err);
    IG_TRY(ig_sql_add_column(table, kind, declared, false, err));
    ig_sql_column *column = *out = table->columns.items[table->columns.count - 1];
    column->kind.name = ig_arena_text(&table->arena, wanted->name);
    IG_TRY(ig_arena_status(&table->arena, err));
    if (!table->exists)
        return INGEST_OK;
    return ig_sql_run(sink,
                      ig_arena_format(&sink->work, "ALTER TABLE %s ADD COLUMN %s %s", table->name,
                                      column->quoted, declared),
                      err);
}

static ingest_status change_type(ig_sql_sink *sink, ig_sql_column *column,
                                 const ingest_column *wanted, ingest_error *err)
{
    if (column->kind.type == wanted->type && column->kind.precision == wanted->precision &&
        column->kind.scale == wanted->scale)
        return INGEST_OK;
    /* Someone has altered the table since `head`. */
    if (!sink->emptied) {
        sink->doomed = true;
        return INGEST_OK;
    }
    const char *declared = sink->dialect->declare(wanted, &sink->table.arena);
    ingest_status status =
        declared ? sink->dialect->retype(sink, column, declared, err) : ig_no_memory(err);
    if (status == INGEST_ERR_UNSUPPORTED && err)
        ingest_fail(err, status,
                    "column %s of %s has to become %s: %s; drop what stands in the way, run again "
                    "and then put it back",
                    column->quoted, sink->table.name, declared, err->message);
    const char *name = column->kind.name;
    column->kind = *wanted;
    column->kind.name = name;
    column->declared = declared;
    return status;
}

static ingest_status create_table(ig_sql_sink *sink, ingest_error *err)
{
    ingest_buffer sql = {};
    ig_buffer_format(&sql, "CREATE TABLE %s (", sink->table.name);
    for (size_t i = 0; i < sink->table.columns.count; i++) {
        const ig_sql_column *column = sink->table.columns.items[i];
        ig_buffer_format(&sql, "%s%s %s", i ? ", " : "", column->quoted, column->declared);
    }
    ig_buffer_char(&sql, ')');
    ingest_status status = ig_sql_run(sink, sql.failed ? nullptr : sql.data, err);
    ingest_buffer_free(&sql);
    return status;
}

static ingest_status drop_unwanted(ig_sql_sink *sink, ingest_error *err)
{
    for (size_t i = 0; i < sink->table.columns.count; i++) {
        const ig_sql_column *column = sink->table.columns.items[i];
        if (!column->wanted)
            IG_TRY(ig_sql_run(sink,
                              ig_arena_format(&sink->work, "ALTER TABLE %s DROP COLUMN %s",
                                              sink->table.name, column->quoted),
                              err));
    }
    return INGEST_OK;
}

ingest_status ig_sql_shape(ig_sql_sink *sink, ingest_error *err)
{
    const ingest_schema *schema = sink->schema;
    const ig_sql_column **columns = ig_arena_alloc(&sink->work, schema->count * sizeof *columns);
    if (!columns)
        return ig_no_memory(err);
    for (size_t i = 0; i < schema->count; i++) {
        const ingest_column *wanted = &schema->columns[i];
        ig_sql_column *column = ig_map_get(&sink->table.by_name, wanted->name);
        IG_TRY(column ? change_type(sink, column, wanted, err)
                      : add_column(sink, wanted, &column, err));
        column->wanted = true;
        columns[i] = column;
    }
    if (!sink->table.exists)
        IG_TRY(create_table(sink, err));
    else if (sink->emptied)
        IG_TRY(drop_unwanted(sink, err));
    sink->columns = columns;
    return INGEST_OK;
}

/* A JSON object from the database's names to the engine's, in the engine's order. */
static const char *describe_names(ig_sql_sink *sink)
{
    ingest_buffer json = {};
    ig_buffer_char(&json, '{');
    for (size_t i = 0; i < sink->schema->count; i++) {
        const ig_sql_column *column = sink->columns[i];
        ig_json_comma(&json);
        ig_json_string(&json, column->stored, strlen(column->stored));
        ig_buffer_char(&json, ':');
        ig_json_string(&json, column->kind.name, strlen(column->kind.name));
    }
    ig_buffer_char(&json, '}');
    const char *names = json.failed ? nullptr : ig_arena_text(&sink->work, json.data);
    ingest_buffer_free(&json);
    return names;
}

static ingest_status add_record(ig_sql_sink *sink, ingest_error *err)
{
    ig_sql_table *table = &sink->table;
    IG_TRY(sink->dialect->mark(sink, err));
    table->id = ig_arena_format(&table->arena, "%lld", (long long)(ig_random() >> 1));
    IG_TRY(ig_arena_status(&table->arena, err));
    return query(sink,
                 ig_arena_format(&sink->work, "INSERT INTO %s VALUES ($1, 1, $2, '', 0, '{}')",
                                 table->heads),
                 IG_PARAMETERS(table->id, table->relation), nullptr, nullptr, err);
}

ingest_status ig_sql_advance(ig_sql_sink *sink, const ingest_receipt *receipt, ingest_error *err)
{
    ig_sql_table *table = &sink->table;
    if (!table->id)
        IG_TRY(add_record(sink, err));
    char id[IG_NUMBER_SIZE], previous[IG_NUMBER_SIZE];
    ig_format_long(receipt->id, id);
    ig_format_long(receipt->previous, previous);
    const char *names = describe_names(sink);
    const char *text = ig_arena_copy(&sink->work, receipt->text, receipt->size);
    if (!names || !text)
        return ig_no_memory(err);
    int64_t moved = 0;
    IG_TRY(query(sink,
                 ig_arena_format(&sink->work,
                                 "UPDATE %s SET head = $1, name = $2, columns = $3 "
                                 "WHERE id = $4 AND head = $5 RETURNING 1",
                                 table->heads),
                 IG_PARAMETERS(id, sink->name, names, table->id, previous), ig_row_number, &moved,
                 err));
    if (!moved)
        return INGEST_ERR_CONFLICT;
    return query(
        sink, ig_arena_format(&sink->work, "INSERT INTO %s VALUES ($1, $2, $3)", table->receipts),
        IG_PARAMETERS(table->id, id, text), nullptr, nullptr, err);
}
