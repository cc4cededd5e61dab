#include "sink/delta/partition.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>

#define NULL_FOLDER "__HIVE_DEFAULT_PARTITION__"

enum { LONGEST_FOLDER_NAME = 255 };

static bool is_null(const ig_delta_partition_column *column, const ingest_batch *batch, size_t row)
{
    return column->source < 0 || ig_vector_is_null(&batch->vectors[column->source], row);
}

static int32_t day_at(const ig_delta_partition_column *column, const ingest_batch *batch,
                      size_t row)
{
    return ig_day_of(ingest_batch_long(batch, (size_t)column->source, row));
}

/* Seven bits a byte, so that no byte is NUL. This runs for each row, so it does not format. */
static void add_number(ingest_buffer *key, uint64_t number)
{
    if (!ig_buffer_reserve(key, 10))
        return;
    for (; number; number >>= 7)
        key->data[key->size++] = (char)(number | 0x80);
    ig_buffer_char(key, ',');
}

void ig_delta_partition_key(const ig_delta_layout *layout, const ingest_batch *batch, size_t row,
                            ingest_buffer *key)
{
    ig_buffer_truncate(key, 0);
    for (size_t i = 0; i < layout->partition_count; i++) {
        const ig_delta_partition_column *column = &layout->partitions[i];
        ingest_type type = column->field->column.type;
        if (is_null(column, batch, row)) {
            ig_buffer_char(key, '-');
        } else if (column->field->day_of) {
            add_number(key, (uint32_t)day_at(column, batch, row));
        } else if (type == INGEST_STRING || type == INGEST_DECIMAL || type == INGEST_DOUBLE) {
            char scratch[INGEST_TEXT_SIZE];
            size_t size;
            const char *text =
                ingest_batch_text(batch, (size_t)column->source, row, scratch, &size);
            /* A NUL ends the key early, but its length tells it from any key that was accepted. */
            add_number(key, size);
            ig_buffer_add(key, text, size);
        } else {
            add_number(key, (uint64_t)ingest_batch_long(batch, (size_t)column->source, row));
        }
    }
}

static const char *value_text(const ig_delta_partition_column *column, const ingest_batch *batch,
                              size_t row, char scratch[INGEST_TEXT_SIZE], size_t *size)
{
    if (is_null(column, batch, row))
        return nullptr;
    if (column->field->day_of) {
        *size = ig_format_date(day_at(column, batch, row), scratch);
        return scratch;
    }
    if (!column->field->column.zoneless)
        return ingest_batch_text(batch, (size_t)column->source, row, scratch, size);
    *size = ig_format_time(ingest_batch_long(batch, (size_t)column->source, row), scratch) - 1;
    scratch[strcspn(scratch, "T")] = ' ';
    return scratch;
}

/* Polars decodes a folder's value but not its name, so a name is escaped only where it must be. */
static void add_name(ingest_buffer *folder, const char *name)
{
    for (; *name; name++) {
        if ((unsigned char)*name >= 0x80)
            ig_buffer_char(folder, *name);
        else
            ig_delta_escape(folder, name, 1, " !$&()+,;@");
    }
}

static const char *objection(const ingest_column *column, const char *text, size_t size)
{
    if (!size)
        return "an empty text, which Delta would read as null; to load it as null, add \"\" to "
               "null_values";
    if (size == strlen(NULL_FOLDER) && memcmp(text, NULL_FOLDER, size) == 0)
        return NULL_FOLDER ", which readers would take for null";
    if (memchr(text, '\0', size))
        return "a text with a NUL in it";
    if (column->type == INGEST_DECIMAL && *text == '-')
        return "a negative decimal, which makes the table unreadable for some engines";
    return nullptr;
}

ingest_status ig_delta_partition_describe(const ig_delta_layout *layout, const ingest_batch *batch,
                                          size_t row, ingest_buffer *folder, ingest_buffer *values,
                                          ingest_error *err)
{
    ig_buffer_char(values, '{');
    for (size_t i = 0; i < layout->partition_count; i++) {
        const ingest_column *column = &layout->partitions[i].field->column;
        char scratch[INGEST_TEXT_SIZE];
        size_t size = 0;
        const char *text = value_text(&layout->partitions[i], batch, row, scratch, &size);
        size_t start = folder->size;
        add_name(folder, column->name);
        ig_buffer_char(folder, '=');
        ig_json_comma(values);
        ig_json_string(values, column->name, strlen(column->name));
        ig_buffer_char(values, ':');
        if (text) {
            ig_delta_escape(folder, text, size, "");
            ig_json_string(values, text, size);
        } else {
            ig_buffer_text(folder, NULL_FOLDER);
            ig_buffer_text(values, "null");
        }
        const char *why = text ? objection(column, text, size) : nullptr;
        if (folder->size - start > LONGEST_FOLDER_NAME)
            why = "a value too long for a folder's name";
        if (why)
            return ingest_fail(
                err, INGEST_ERR_CONTENT,
                "column \"%s\": the table is partitioned by it, so it cannot hold %s", column->name,
                why);
        ig_buffer_char(folder, '/');
    }
    ig_buffer_char(values, '}');
    IG_TRY(ig_buffer_status(folder, err));
    return ig_buffer_status(values, err);
}

typedef union cell {
    bool truth;
    int32_t days;
    int64_t whole;
    double real;
    ig_int128 decimal;
} cell;

static bool parse_decimal(const char *text, unsigned scale, ig_int128 *value)
{
    bool negative = *text == '-';
    const char *digits = text + negative;
    size_t whole = strspn(digits, "0123456789");
    const char *fraction = digits + whole + (digits[whole] == '.');
    size_t decimals = strspn(fraction, "0123456789");
    if (!whole || fraction[decimals] || decimals > scale || whole + scale > 38U + (*digits == '0'))
        return false;
    *value = 0;
    for (size_t i = 0; i < whole; i++)
        *value = *value * 10 + (digits[i] - '0');
    for (size_t i = 0; i < scale; i++)
        *value = *value * 10 + (i < decimals ? fraction[i] - '0' : 0);
    *value = negative ? -*value : *value;
    return true;
}

static bool parse_cell(const ingest_column *column, const char *text, cell *value)
{
    char *end;
    int64_t time = 0;
    switch (column->type) {
    case INGEST_BOOLEAN:
        value->truth = ig_equal_fold(text, "true", sizeof "true");
        return value->truth || ig_equal_fold(text, "false", sizeof "false");
    case INGEST_LONG:
        errno = 0;
        value->whole = strtoll(text, &end, 10);
        return !*end && !errno;
    case INGEST_DOUBLE:
        value->real = ig_strtod(text, &end);
        return !*end;
    case INGEST_DATE:
        if (!ig_parse_time(text, &time))
            return false;
        value->days = ig_day_of(time);
        return true;
    case INGEST_TIMESTAMP:
        return ig_parse_time(text, &value->whole);
    case INGEST_DECIMAL:
        return parse_decimal(text, column->scale, &value->decimal);
    default:
        return true;
    }
}

ingest_status ig_delta_partition_fill(const ingest_column *column, const char *text, size_t rows,
                                      ig_column_builder *out, ingest_error *err)
{
    ig_column_start(out, column->type);
    if (!text || !*text || column->type == INGEST_OTHER) {
        ig_column_add_nulls(out, rows);
        return INGEST_OK;
    }
    cell value;
    if (!parse_cell(column, text, &value))
        return ingest_fail(err, INGEST_ERR_CORRUPT,
                           "the partition value \"%s\" does not fit column \"%s\"", text,
                           column->name);
    size_t size = strlen(text);
    while (rows--)
        ig_column_add(out, column->type == INGEST_STRING ? (const void *)text : &value, size);
    return INGEST_OK;
}
