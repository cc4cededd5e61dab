/* The sink's slots, on either dialect. */
#include "sink/sql/sql.h"

/* Holds the rows of a rewrite while their table changes shape. */
#define TAKEN "_ingest_taken"

/* End the transaction or scan, if there is one. */
static void sql_abort(void *self)
{
    ig_sql_sink *sink = self;
    sink->dialect->rollback(sink);
    ig_arena_free(&sink->work);
    sink->schema = sink->row_schema = nullptr;
    sink->columns = nullptr;
    sink->targets = nullptr;
    sink->filled = nullptr;
    sink->target_count = 0;
    sink->doomed = sink->emptied = sink->scanning = false;
}

static ingest_status abort_unless_ok(ig_sql_sink *sink, ingest_status status)
{
    if (status != INGEST_OK)
        sql_abort(sink);
    return status;
}

static ingest_status start(ig_sql_sink *sink, bool writes, ingest_error *err)
{
    sql_abort(sink);
    IG_TRY(sink->dialect->begin(sink, writes, err));
    return ig_sql_look(sink, err);
}

/* Whether a read gives the column. With no selection: whether the table has it at all. */
static bool is_selected(const ig_sql_column *column, const ingest_selection *selection)
{
    return !selection ||
           (column->kind.type != INGEST_OTHER &&
            (!selection->only_column || strcmp(selection->only_column, column->kind.name) == 0));
}

static const ingest_schema *schema_of(const ig_sql_table *table, const ingest_selection *selection,
                                      ig_arena *arena)
{
    ingest_column *columns = ig_arena_alloc(arena, table->columns.count * sizeof *columns);
    ingest_schema schema = {0, columns};
    for (size_t i = 0; columns && i < table->columns.count; i++) {
        const ig_sql_column *column = table->columns.items[i];
        if (is_selected(column, selection))
            columns[schema.count++] = column->kind;
    }
    return columns ? ig_schema_copy(arena, &schema) : nullptr;
}

static ingest_status sql_head(void *self, ingest_head *head, ingest_error *err)
{
    ig_sql_sink *sink = self;
    ingest_status status = start(sink, false, err);
    sql_abort(sink);
    IG_TRY(status);
    ig_arena_free(&sink->reported);
    head->receipt = sink->known_head = sink->table.head;
    head->schema = sink->table.exists ? schema_of(&sink->table, nullptr, &sink->reported) : nullptr;
    return ig_arena_status(&sink->reported, err);
}

typedef struct wanted_receipt {
    ingest_buffer *text;
    bool found;
} wanted_receipt;

static ingest_status take_receipt(void *context, const char *const *fields, ingest_error *err)
{
    wanted_receipt *wanted = context;
    wanted->found = true;
    ig_buffer_text(wanted->text, fields[0]);
    return ig_buffer_status(wanted->text, err);
}

static ingest_status sql_receipt(void *self, int64_t id, ingest_buffer *text, ingest_error *err)
{
    ig_sql_sink *sink = self;
    if (sink->scanning)
        sql_abort(sink);
    wanted_receipt wanted = {text, false};
    if (sink->table.id) {
        ingest_buffer sql = {};
        ig_buffer_format(&sql, "SELECT receipt FROM %s WHERE table_id = $1 AND id = %lld",
                         sink->table.receipts, (long long)id);
        ingest_status status =
            sql.failed ? ig_no_memory(err)
                       : sink->dialect->query(sink, sql.data, IG_PARAMETERS(sink->table.id),
                                              take_receipt, &wanted, err);
        ingest_buffer_free(&sql);
        IG_TRY(status);
    }
    return wanted.found ? INGEST_OK
                        : ingest_fail(err, INGEST_ERR_NOT_FOUND, "table %s has no receipt %lld",
                                      sink->name, (long long)id);
}

static ingest_status sql_begin(void *self, const ingest_schema *schema, ingest_error *err)
{
    ig_sql_sink *sink = self;
    IG_TRY(abort_unless_ok(sink, start(sink, true, err)));
    sink->schema = schema;
    sink->doomed = sink->table.head != sink->known_head;
    sink->targets = ig_arena_alloc(&sink->work, schema->count * sizeof *sink->targets);
    if (schema->count > sink->dialect->most_columns) {
        sink->filled = ig_arena_alloc(&sink->work, schema->count * sizeof *sink->filled);
        sink->doomed = true;
    }
    return abort_unless_ok(sink, ig_arena_status(&sink->work, err));
}

static ingest_status fail_too_wide(const ig_sql_sink *sink, ingest_status status, ingest_error *err)
{
    return ingest_fail(err, status,
                       "table %s would have %zu columns, and %s allows %zu; leave some out with "
                       "\"drop\" in the rule's \"columns\", or use a delta or files sink",
                       sink->name, sink->schema->count, sink->dialect->product,
                       sink->dialect->most_columns);
}

/* The file at fault is the one whose values take the table past the limit. */
static ingest_status blame_width(ig_sql_sink *sink, const ingest_batch *batch, ingest_error *err)
{
    size_t needed = sink->table.columns.count;
    for (size_t i = 0; i < sink->schema->count; i++) {
        sink->filled[i] |= (size_t)batch->vectors[i].null_count < batch->rows;
        needed +=
            sink->filled[i] && !ig_map_get(&sink->table.by_name, sink->schema->columns[i].name);
    }
    return needed > sink->dialect->most_columns ? fail_too_wide(sink, INGEST_ERR_CONTENT, err)
                                                : INGEST_OK;
}

/* This waits for the first need, because a `take` has to come before it. */
static ingest_status shape(ig_sql_sink *sink, ingest_error *err)
{
    return sink->columns || sink->doomed ? INGEST_OK : ig_sql_shape(sink, err);
}

static bool is_written(const ig_sql_column *column, const ingest_batch *batch, size_t vector)
{
    return column->kind.type != INGEST_OTHER &&
           !(column->fills_itself && (size_t)batch->vectors[vector].null_count == batch->rows);
}

static ingest_status choose_targets(ig_sql_sink *sink, const ingest_batch *batch, ingest_error *err)
{
    size_t count = 0;
    bool same = true;
    for (size_t i = 0; i < sink->schema->count; i++) {
        if (!is_written(sink->columns[i], batch, i))
            continue;
        same &= sink->targets[count].vector == i;
        sink->targets[count++] = (ig_sql_target){sink->columns[i], i};
    }
    same &= sink->target_count == count;
    sink->target_count = count;
    return same ? INGEST_OK : sink->dialect->end_insert(sink, err);
}

void ig_sql_name_targets(const ig_sql_sink *sink, ingest_buffer *out)
{
    ig_buffer_format(out, "%s (", sink->table.name);
    for (size_t i = 0; i < sink->target_count; i++)
        ig_buffer_format(out, "%s%s", i ? ", " : "", sink->targets[i].column->quoted);
    ig_buffer_char(out, ')');
}

static ingest_status insert(ig_sql_sink *sink, const ingest_batch *batch, ingest_error *err)
{
    IG_TRY(shape(sink, err));
    if (sink->doomed || !batch->rows)
        return INGEST_OK;
    IG_TRY(choose_targets(sink, batch, err));
    return sink->dialect->insert(sink, batch, err);
}

static ingest_status sql_write(void *self, unsigned, const ingest_batch *batch, ingest_error *err)
{
    ig_sql_sink *sink = self;
    ingest_status status = sink->filled ? blame_width(sink, batch, err) : insert(sink, batch, err);
    /* Part of the batch may be in, or the database may have ended the transaction. */
    sink->doomed |= status != INGEST_OK;
    return status;
}

static ingest_status publish(ig_sql_sink *sink, const ingest_receipt *receipt, ingest_error *err)
{
    if (sink->filled)
        return fail_too_wide(sink, INGEST_ERR_UNSUPPORTED, err);
    IG_TRY(shape(sink, err));
    if (sink->doomed)
        return INGEST_ERR_CONFLICT;
    IG_TRY(ig_sql_advance(sink, receipt, err));
    if (sink->emptied) {
        IG_TRY(sink->dialect->close_rows(sink, err));
        IG_TRY(ig_sql_run(sink, "DROP TABLE " TAKEN, err));
    }
    return sink->dialect->commit(sink, err);
}

static ingest_status sql_commit(void *self, const ingest_receipt *receipt, ingest_error *err)
{
    ig_sql_sink *sink = self;
    ingest_status status = publish(sink, receipt, err);
    sql_abort(sink);
    if (status == INGEST_OK)
        sink->known_head = receipt->id;
    else if (status == INGEST_ERR_CONFLICT)
        ingest_fail(err, status, "another writer changed table %s first", sink->name);
    /* By now nobody can tell which file is at fault. */
    else if (status == INGEST_ERR_CONTENT)
        status = ingest_fail(err, INGEST_ERR_IO, "%s", err ? err->message : "");
    return status;
}

static void add_columns(const ig_sql_table *table, const ingest_selection *selection,
                        ingest_buffer *sql)
{
    const char *separator = "SELECT ";
    for (size_t i = 0; i < table->columns.count; i++) {
        const ig_sql_column *column = table->columns.items[i];
        if (is_selected(column, selection)) {
            ig_buffer_format(sql, "%s%s", separator, column->quoted);
            separator = ", ";
        }
    }
}

/* Append "FROM the table WHERE the rows are selected". */
static void add_source(const ig_sql_table *table, const ingest_selection *selection,
                       ingest_buffer *sql)
{
    ig_buffer_format(sql, " FROM %s", table->name);
    if (selection->what == INGEST_SELECT_ALL)
        return;
    ig_buffer_text(sql, " WHERE " INGEST_LOAD_ID " IN (");
    for (size_t i = 0; i < selection->load_count; i++)
        ig_buffer_format(sql, "%s%lld", i ? "," : "", (long long)selection->loads[i]);
    ig_buffer_char(sql, ')');
}

/* A database has no small files to merge. */
static bool may_select_rows(const ig_sql_table *table, const ingest_selection *selection)
{
    if (selection->what == INGEST_SELECT_LOADS)
        return selection->load_count && ig_map_get(&table->by_name, INGEST_LOAD_ID);
    return selection->what == INGEST_SELECT_ALL && table->exists;
}

static ingest_status open_scan(ig_sql_sink *sink, const ingest_selection *selection,
                               ingest_error *err)
{
    IG_TRY(start(sink, false, err));
    sink->scanning = true;
    const ingest_schema *schema = schema_of(&sink->table, selection, &sink->work);
    if (!schema)
        return ig_no_memory(err);
    if (!schema->count || !may_select_rows(&sink->table, selection)) {
        sql_abort(sink);
        return INGEST_OK;
    }
    sink->row_schema = schema;
    ingest_buffer sql = {};
    add_columns(&sink->table, selection, &sql);
    add_source(&sink->table, selection, &sql);
    ingest_status status =
        sql.failed ? ig_no_memory(err) : sink->dialect->open_rows(sink, sql.data, err);
    ingest_buffer_free(&sql);
    return status;
}

static ingest_status sql_scan(void *self, const ingest_selection *selection, ingest_error *err)
{
    return abort_unless_ok(self, open_scan(self, selection, err));
}

/* Values of other types would not survive the trip through a batch. */
static ingest_status check_rewritable(ig_sql_sink *sink, ingest_error *err)
{
    for (size_t i = 0; i < sink->table.columns.count; i++) {
        const ig_sql_column *column = sink->table.columns.items[i];
        if (column->kind.type != INGEST_OTHER)
            continue;
        int64_t used = 0;
        const char *sql =
            ig_arena_format(&sink->work, "SELECT 1 FROM %s WHERE %s IS NOT NULL LIMIT 1",
                            sink->table.name, column->quoted);
        IG_TRY(sql ? sink->dialect->query(sink, sql, nullptr, ig_row_number, &used, err)
                   : ig_no_memory(err));
        if (used)
            return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                               "rewriting table %s would lose the values of column %s, whose type "
                               "is %s; move that column to another table first",
                               sink->name, column->quoted, column->declared);
    }
    return INGEST_OK;
}

static ingest_status take_all(ig_sql_sink *sink, ingest_buffer *sql, ingest_error *err)
{
    const ingest_selection all = {.what = INGEST_SELECT_ALL};
    if (sink->dialect->lock)
        IG_TRY(sink->dialect->lock(sink, err));
    IG_TRY(check_rewritable(sink, err));
    sink->row_schema = schema_of(&sink->table, &all, &sink->work);
    ig_buffer_text(sql, "CREATE TEMPORARY TABLE " TAKEN " AS ");
    add_columns(&sink->table, &all, sql);
    add_source(&sink->table, &all, sql);
    ig_buffer_format(sql, "; %s %s", sink->dialect->empty_table, sink->table.name);
    IG_TRY(ig_sql_run(sink, sql->failed ? nullptr : sql->data, err));
    sink->emptied = true;
    IG_TRY(shape(sink, err));
    return sink->dialect->open_rows(sink, "SELECT * FROM " TAKEN, err);
}

static ingest_status take_loads(ig_sql_sink *sink, const ingest_selection *selection,
                                ingest_buffer *sql, ingest_error *err)
{
    ig_buffer_text(sql, "DELETE");
    add_source(&sink->table, selection, sql);
    return ig_sql_run(sink, sql->failed ? nullptr : sql->data, err);
}

static ingest_status sql_take(void *self, const ingest_selection *selection, ingest_error *err)
{
    ig_sql_sink *sink = self;
    if (sink->doomed || !may_select_rows(&sink->table, selection))
        return INGEST_OK;
    ingest_buffer sql = {};
    ingest_status status = selection->what == INGEST_SELECT_ALL
                               ? take_all(sink, &sql, err)
                               : take_loads(sink, selection, &sql, err);
    ingest_buffer_free(&sql);
    if (status == INGEST_ERR_CONTENT)
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "%s", err ? err->message : "");
    return status;
}

static ingest_status sql_next(void *self, unsigned, const ingest_batch **batch, ingest_error *err)
{
    ig_sql_sink *sink = self;
    *batch = nullptr;
    if (!sink->row_schema)
        return INGEST_OK;
    ingest_status status = ig_builder_start(&sink->rows, sink->row_schema, err);
    if (status == INGEST_OK)
        status = sink->dialect->fetch(sink, err);
    if (status == INGEST_OK)
        status = ig_builder_rows(&sink->rows, batch, err);
    if (!*batch)
        sink->row_schema = nullptr;
    if (!*batch && sink->scanning)
        sql_abort(sink);
    return status;
}

static void sql_destroy(void *self)
{
    ig_sql_sink *sink = self;
    sql_abort(sink);
    sink->dialect->destroy(sink);
    ig_builder_free(&sink->rows);
    ig_sql_forget(&sink->table);
    ig_arena_free(&sink->reported);
    ig_arena_free(&sink->arena);
    free(sink);
}

const ingest_sink_vtable ig_sql_vtable = {.struct_size = sizeof ig_sql_vtable,
                                          .head = sql_head,
                                          .receipt = sql_receipt,
                                          .begin = sql_begin,
                                          .write = sql_write,
                                          .commit = sql_commit,
                                          .abort = sql_abort,
                                          .destroy = sql_destroy,
                                          .scan = sql_scan,
                                          .take = sql_take,
                                          .next = sql_next};
