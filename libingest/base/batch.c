/* The public row accessors. */
#include "base/builder.h"
#include "base/clock.h"
#include "base/json.h"
#include "base/number.h"

#include <math.h>
#include <stdio.h>

bool ingest_batch_is_null(const ingest_batch *batch, size_t column, size_t row)
{
    return ig_vector_is_null(&batch->vectors[column], row);
}

int64_t ingest_batch_long(const ingest_batch *batch, size_t column, size_t row)
{
    const void *values = batch->vectors[column].values;
    switch (batch->schema->columns[column].type) {
    case INGEST_BOOLEAN:
        return ig_bit(values, row);
    case INGEST_DATE:
        return ((const int32_t *)values)[row];
    default:
        return ((const int64_t *)values)[row];
    }
}

double ingest_batch_double(const ingest_batch *batch, size_t column, size_t row)
{
    return ((const double *)batch->vectors[column].values)[row];
}

const char *ingest_batch_text(const ingest_batch *batch, size_t column, size_t row,
                              char scratch[INGEST_TEXT_SIZE], size_t *size)
{
    const ingest_column *kind = &batch->schema->columns[column];
    const ingest_vector *vector = &batch->vectors[column];
    *size = 0;
    if (kind->type == INGEST_OTHER || ig_vector_is_null(vector, row))
        return nullptr;
    switch (kind->type) {
    case INGEST_STRING: {
        const int32_t *offsets = vector->values;
        *size = (size_t)(offsets[row + 1] - offsets[row]);
        return *size ? vector->text + offsets[row] : "";
    }
    case INGEST_BOOLEAN:
        *size = (size_t)(stpcpy(scratch, ig_bit(vector->values, row) ? "true" : "false") - scratch);
        break;
    case INGEST_DOUBLE:
        *size = ig_format_double(ingest_batch_double(batch, column, row), scratch);
        break;
    case INGEST_DATE:
        *size = ig_format_date((int32_t)ingest_batch_long(batch, column, row), scratch);
        break;
    case INGEST_TIMESTAMP:
        *size = ig_format_time(ingest_batch_long(batch, column, row), scratch) - kind->zoneless;
        break;
    case INGEST_DECIMAL: {
        ig_int128 value;
        memcpy(&value, (const char *)vector->values + row * sizeof value, sizeof value);
        *size = ig_format_decimal(value, kind->scale, scratch);
        break;
    }
    default:
        *size = ig_format_long(ingest_batch_long(batch, column, row), scratch);
    }
    return scratch;
}

ptrdiff_t ingest_schema_find(const ingest_schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->count; i++)
        if (strcmp(schema->columns[i].name, name) == 0)
            return (ptrdiff_t)i;
    return -1;
}

const char *ingest_column_type(const ingest_column *column, char scratch[INGEST_TEXT_SIZE])
{
    static const char *const names[] = {"string", "boolean",   "long",    "double",
                                        "date",   "timestamp", "decimal", "other"};
    if (column->type != INGEST_DECIMAL)
        return names[column->type];
    snprintf(scratch, INGEST_TEXT_SIZE, "decimal(%d,%d)", column->precision, column->scale);
    return scratch;
}

static bool needs_quotes(const ingest_batch *batch, size_t column, size_t row)
{
    ingest_type type = batch->schema->columns[column].type;
    if (type == INGEST_DOUBLE)
        return !isfinite(ingest_batch_double(batch, column, row));
    return type == INGEST_STRING || type == INGEST_DATE || type == INGEST_TIMESTAMP;
}

ingest_status ingest_batch_json(const ingest_batch *batch, size_t row, ingest_buffer *out)
{
    ig_buffer_char(out, '{');
    for (size_t column = 0; column < batch->schema->count; column++) {
        const char *name = batch->schema->columns[column].name;
        ig_json_comma(out);
        ig_json_string(out, name, strlen(name));
        ig_buffer_char(out, ':');
        char scratch[INGEST_TEXT_SIZE];
        size_t size;
        const char *text = ingest_batch_text(batch, column, row, scratch, &size);
        if (!text)
            ig_buffer_text(out, "null");
        else if (needs_quotes(batch, column, row))
            ig_json_string(out, text, size);
        else
            ig_buffer_add(out, text, size);
    }
    ig_buffer_char(out, '}');
    return ig_buffer_status(out, nullptr);
}
