/* The SQLite dialect: rows in and out. */
#include "sink/sql/sqlite.h"

#include "base/clock.h"
#include "base/text.h"

#include <math.h>

enum {
    PARAMETERS = 512, /* a statement, about: its program then stays in the processor's cache */
    FETCH_BYTES = 1 << 20
};

/* Where one column's values go in a statement. */
typedef struct binding {
    sqlite3_stmt *statement;
    int first, stride;
    size_t rows;
    char *texts;
} binding;

static double power_of_ten(unsigned exponent)
{
    double power = 1;
    while (exponent--)
        power *= 10;
    return power;
}

/* As SQLite's own functions write it, so that comparing texts compares times. */
static size_t format_time(int64_t time, char out[INGEST_TEXT_SIZE])
{
    size_t size = ig_format_time(time, out);
    *strchr(out, 'T') = ' ';
    return size - 1;
}

static int bind_decimal(sqlite3_stmt *statement, int parameter, const ig_sql_column *column,
                        ig_int128 value, char *text)
{
    if (ig_starts_with(column->declared, IG_DECIMAL_TEXT)) {
        int size = (int)ig_format_decimal(value, column->kind.scale, text);
        return sqlite3_bind_text(statement, parameter, text, size, SQLITE_STATIC);
    }
    if (!column->kind.scale && value == (int64_t)value)
        return sqlite3_bind_int64(statement, parameter, (int64_t)value);
    if (fabs((double)value) >= power_of_ten(IG_DOUBLE_DIGITS))
        return SQLITE_MISMATCH;
    return sqlite3_bind_double(statement, parameter,
                               (double)value / power_of_ten(column->kind.scale));
}

static inline int bind_value(sqlite3_stmt *statement, int parameter, const ig_sql_column *column,
                             const ingest_vector *vector, size_t row, char *text)
{
    if (ig_vector_is_null(vector, row))
        return sqlite3_bind_null(statement, parameter);
    const int32_t *narrow = vector->values;
    const int64_t *wide = vector->values;
    switch (column->kind.type) {
    case INGEST_STRING:
        return sqlite3_bind_text(statement, parameter,
                                 vector->text ? vector->text + narrow[row] : "",
                                 narrow[row + 1] - narrow[row], SQLITE_STATIC);
    case INGEST_BOOLEAN:
        return sqlite3_bind_int(statement, parameter, ig_bit(vector->values, row));
    case INGEST_LONG:
        return sqlite3_bind_int64(statement, parameter, wide[row]);
    case INGEST_DOUBLE: {
        double real = ((const double *)vector->values)[row];
        /* SQLite would make it a null. */
        return isnan(real) ? sqlite3_bind_text(statement, parameter, "NaN", 3, SQLITE_STATIC)
                           : sqlite3_bind_double(statement, parameter, real);
    }
    case INGEST_DATE:
        return sqlite3_bind_text(statement, parameter, text, (int)ig_format_date(narrow[row], text),
                                 SQLITE_STATIC);
    case INGEST_TIMESTAMP:
        return sqlite3_bind_text(statement, parameter, text, (int)format_time(wide[row], text),
                                 SQLITE_STATIC);
    default:
        return bind_decimal(statement, parameter, column, ig_vector_decimal(vector, row), text);
    }
}

static ingest_status bind_column(const binding *to, const ig_sql_column *column,
                                 const ingest_vector *vector, size_t start, ingest_error *err)
{
    for (size_t i = 0; i < to->rows; i++) {
        int parameter = to->first + (int)i * to->stride;
        int code = bind_value(to->statement, parameter + 1, column, vector, start + i,
                              to->texts + parameter * INGEST_TEXT_SIZE);
        if (code == SQLITE_MISMATCH)
            return ingest_fail(err, INGEST_ERR_CONTENT,
                               "column \"%s\": SQLite keeps only %d digits in a %s; give it the "
                               "type " IG_DECIMAL_TEXT "(%d,%d)",
                               column->kind.name, IG_DOUBLE_DIGITS, column->declared,
                               column->kind.precision, column->kind.scale);
        if (code != SQLITE_OK)
            return ingest_fail(err, INGEST_ERR_CONTENT, "column \"%s\": %s", column->kind.name,
                               sqlite3_errstr(code));
    }
    return INGEST_OK;
}

static ingest_status prepare_insert(ig_sqlite_table *sink, size_t rows, sqlite3_stmt **out,
                                    ingest_error *err)
{
    /* OR FAIL needs no statement journal, and overrules a table that would ignore some rows. */
    ingest_buffer sql = {};
    ig_buffer_text(&sql, "INSERT OR FAIL INTO ");
    ig_sql_name_targets(&sink->sql, &sql);
    for (size_t row = 0; row < rows; row++) {
        ig_buffer_text(&sql, row ? ",(?" : " VALUES (?");
        for (size_t i = 1; i < sink->sql.target_count; i++)
            ig_buffer_text(&sql, ",?");
        ig_buffer_char(&sql, ')');
    }
    ingest_status status =
        sql.failed ? ig_no_memory(err) : ig_sqlite_prepare(&sink->db, sql.data, out, err);
    ingest_buffer_free(&sql);
    return status;
}

static ingest_status start_insert(ig_sqlite_table *sink, ingest_error *err)
{
    size_t columns = sink->sql.target_count;
    sink->inserts[0].rows = 1 + PARAMETERS / (columns + 1);
    sink->inserts[1].rows = 1;
    for (size_t i = 0; i < IG_COUNT(sink->inserts); i++)
        IG_TRY(prepare_insert(sink, sink->inserts[i].rows, &sink->inserts[i].statement, err));
    sink->texts = malloc((PARAMETERS + columns) * INGEST_TEXT_SIZE);
    return sink->texts ? INGEST_OK : ig_no_memory(err);
}

/* Insert from `*row` on, `rows` at a time, for as long as that many are left. */
static ingest_status insert_groups(ig_sqlite_table *sink, sqlite3_stmt *statement, size_t rows,
                                   const ingest_batch *batch, size_t *row, ingest_error *err)
{
    binding to = {statement, 0, (int)sink->sql.target_count, rows, sink->texts};
    for (bool first = true; *row + rows <= batch->rows; *row += rows, first = false) {
        for (to.first = 0; to.first < to.stride; to.first++) {
            const ig_sql_target *target = &sink->sql.targets[to.first];
            const ingest_vector *vector = &batch->vectors[target->vector];
            if (first || !vector->uniform)
                IG_TRY(bind_column(&to, target->column, vector, *row, err));
        }
        IG_TRY(ig_sqlite_step(&sink->db, statement, err));
    }
    return INGEST_OK;
}

ingest_status ig_sqlite_insert(ig_sql_sink *sql, const ingest_batch *batch, ingest_error *err)
{
    ig_sqlite_table *sink = (ig_sqlite_table *)sql;
    if (!sink->texts)
        IG_TRY(start_insert(sink, err));
    size_t row = 0;
    for (size_t i = 0; i < IG_COUNT(sink->inserts); i++)
        IG_TRY(insert_groups(sink, sink->inserts[i].statement, sink->inserts[i].rows, batch, &row,
                             err));
    return INGEST_OK;
}

ingest_status ig_sqlite_end_insert(ig_sql_sink *sql, ingest_error *)
{
    ig_sqlite_table *sink = (ig_sqlite_table *)sql;
    for (size_t i = 0; i < IG_COUNT(sink->inserts); i++) {
        sqlite3_finalize(sink->inserts[i].statement);
        sink->inserts[i].statement = nullptr;
    }
    free(sink->texts);
    sink->texts = nullptr;
    return INGEST_OK;
}

ingest_status ig_sqlite_open_rows(ig_sql_sink *sql, const char *select, ingest_error *err)
{
    ig_sqlite_table *sink = (ig_sqlite_table *)sql;
    return ig_sqlite_prepare(&sink->db, select, &sink->select, err);
}

/* False if the number is not one that the column's type holds exactly. */
static bool read_real(double real, const ingest_column *column, ig_column_builder *builder)
{
    if (column->type == INGEST_DOUBLE) {
        ig_column_add(builder, &real, 0);
        return true;
    }
    double power = power_of_ten(column->scale);
    double scaled = round(real * power);
    if (column->type != INGEST_DECIMAL || fabs(scaled) >= 0x1p53 || scaled / power != real)
        return false;
    ig_column_add(builder, &(ig_int128){(int64_t)scaled}, 0);
    return true;
}

/* Any SQLite column can hold a value of any kind, if something else put it there. */
static ingest_status read_value(ig_sqlite_table *sink, int index, size_t *bytes, ingest_error *err)
{
    const ingest_column *column = &sink->sql.row_schema->columns[index];
    ig_column_builder *builder = &sink->sql.rows.columns[index];
    sqlite3_value *value = sqlite3_column_value(sink->select, index);
    int kind = sqlite3_value_type(value);
    *bytes += sizeof(int64_t);
    if (kind == SQLITE_INTEGER && column->type == INGEST_LONG) {
        ig_column_add(builder, &(int64_t){sqlite3_value_int64(value)}, 0);
        return INGEST_OK;
    }
    if (kind == SQLITE_FLOAT && read_real(sqlite3_value_double(value), column, builder))
        return INGEST_OK;
    if (kind == SQLITE_BLOB)
        return ingest_fail(err, INGEST_ERR_CORRUPT, "%s: column \"%s\" holds a blob", sink->db.path,
                           column->name);
    const char *text = (const char *)sqlite3_value_text(value);
    if (!text && kind != SQLITE_NULL)
        return ig_no_memory(err);
    size_t size = (size_t)sqlite3_value_bytes(value);
    *bytes += size;
    return ig_column_add_text(builder, column, text, size, sink->db.path, err);
}

ingest_status ig_sqlite_fetch(ig_sql_sink *sql, ingest_error *err)
{
    ig_sqlite_table *sink = (ig_sqlite_table *)sql;
    for (size_t bytes = 0; sink->select && bytes < FETCH_BYTES;) {
        int code = sqlite3_step(sink->select);
        IG_TRY(ig_sqlite_check(&sink->db, code, err));
        if (code == SQLITE_DONE)
            return ig_sqlite_close_rows(sql, err);
        for (size_t i = 0; i < sql->row_schema->count; i++)
            IG_TRY(read_value(sink, (int)i, &bytes, err));
    }
    return INGEST_OK;
}

ingest_status ig_sqlite_close_rows(ig_sql_sink *sql, ingest_error *)
{
    ig_sqlite_table *sink = (ig_sqlite_table *)sql;
    sqlite3_finalize(sink->select);
    sink->select = nullptr;
    return INGEST_OK;
}
