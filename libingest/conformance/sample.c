#include "sample.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

#define PICK(array, n) (array)[(size_t)(n) % (sizeof(array) / sizeof((array)[0]))]

#define COLUMNS(count_type)                                                      \
    {                                                                            \
        {.name = "added", .type = INGEST_DATE},                                  \
        {.name = "id", .type = INGEST_LONG},                                     \
        {.name = "select", .type = INGEST_STRING},                               \
        {.name = "Größe", .type = INGEST_DOUBLE},                                \
        {.name = "flag", .type = INGEST_BOOLEAN},                                \
        {.name = "Count", .type = (count_type)},                                 \
        {.name = "day", .type = INGEST_DATE},                                    \
        {.name = "time", .type = INGEST_TIMESTAMP},                              \
        {.name = "price", .type = INGEST_DECIMAL, .precision = 9, .scale = 2},   \
        {.name = "total", .type = INGEST_DECIMAL, .precision = 38, .scale = 10}, \
        {.name = INGEST_SOURCE_FILE, .type = INGEST_STRING},                     \
        {.name = INGEST_LOAD_ID, .type = INGEST_LONG},                           \
        {.name = INGEST_INGESTED_AT, .type = INGEST_TIMESTAMP},                  \
    }

static const ingest_column with_long[] = COLUMNS(INGEST_LONG);
static const ingest_column with_string[] = COLUMNS(INGEST_STRING);

const ingest_schema ig_first_schema = {IG_SAMPLE_COLUMNS - 1, with_long + 1};
const ingest_schema ig_longer_schema = {IG_SAMPLE_COLUMNS, with_long};
const ingest_schema ig_widened_schema = {IG_SAMPLE_COLUMNS, with_string};

__extension__ typedef __int128 wide_integer;

static bool is_lineage(const ingest_column *column)
{
    return *column->name == '_';
}

static bool is_null(const ingest_column *column, int64_t id)
{
    if (strcmp(column->name, "added") == 0 && id / IG_LOAD_ROWS == 1)
        return true;
    return !is_lineage(column) && strcmp(column->name, "id") != 0 && (id + *column->name) % 13 == 0;
}

static int64_t long_of(const ingest_column *column, int64_t id)
{
    static const int64_t longs[] = {0, -1, INT64_MAX, INT64_MIN, 9007199254740993, 42};
    if (is_lineage(column))
        return id / IG_LOAD_ROWS;
    return strcmp(column->name, "id") == 0 ? id : PICK(longs, id);
}

static int64_t time_of(const ingest_column *column, int64_t id)
{
    static const int64_t times[] = {
        0, -1, 1759374245678000, 1759374245000001, -2208988800000000, 253402300799999999};
    return is_lineage(column) ? times[2] : PICK(times, id);
}

static wide_integer decimal_of(const ingest_column *column, int64_t id)
{
    wide_integer largest = 0;
    for (unsigned digit = 0; digit < column->precision; digit++)
        largest = largest * 10 + 9;
    const wide_integer decimals[] = {0, 1, -1, 1250, 100000000, largest, -largest};
    return PICK(decimals, id);
}

static size_t write_text(const ingest_column *column, int64_t id, char *out)
{
    static const char *const texts[] = {"",         "plain",        "007",  " padded ",
                                        "a,\"b\"",  "two\r\nlines", "NULL", "é漢😀",
                                        "\\N\t\\.", "'); --",       "=1+1"};
    if (is_lineage(column))
        return (size_t)sprintf(out, "load%d.csv", (int)(id / IG_LOAD_ROWS));
    return (size_t)(stpcpy(out, PICK(texts, id)) - out);
}

static void put_value(const ingest_column *column, int64_t id, void *values, char *text, size_t row)
{
    static const double doubles[] = {0, 0.1, -1.5, 1.0 / 3, DBL_MAX, DBL_MIN, 1e22, 5};
    static const int32_t days[] = {0, -1, 20363, -25567, 2932896};
    int32_t *narrow = values;
    switch (column->type) {
    case INGEST_STRING:
        narrow[row + 1] = narrow[row];
        if (!is_null(column, id))
            narrow[row + 1] += (int32_t)write_text(column, id, text + narrow[row]);
        break;
    case INGEST_BOOLEAN:
        ((uint8_t *)values)[row / 8] |= (uint8_t)((id % 3 == 0) << row % 8);
        break;
    case INGEST_LONG:
        ((int64_t *)values)[row] = long_of(column, id);
        break;
    case INGEST_DOUBLE:
        ((double *)values)[row] = PICK(doubles, id);
        break;
    case INGEST_DATE:
        narrow[row] = PICK(days, id);
        break;
    case INGEST_TIMESTAMP:
        ((int64_t *)values)[row] = time_of(column, id);
        break;
    default:
        ((wide_integer *)values)[row] = decimal_of(column, id);
    }
}

const ingest_batch *ig_sample_fill(ig_sample *sample, const ingest_schema *schema,
                                   const int64_t *ids, size_t rows)
{
    bool one_load = true;
    for (size_t row = 0; row < rows; row++)
        one_load &= ids[row] / IG_LOAD_ROWS == ids[0] / IG_LOAD_ROWS;
    for (size_t i = 0; i < schema->count; i++) {
        const ingest_column *column = &schema->columns[i];
        uint8_t *validity = memset(sample->columns[i].validity, 0, IG_LOAD_ROWS / 8);
        void *values = memset(sample->columns[i].values, 0, IG_LOAD_ROWS / 8);
        int64_t nulls = 0;
        for (size_t row = 0; row < rows; row++) {
            bool absent = is_null(column, ids[row]);
            nulls += absent;
            validity[row / 8] |= (uint8_t)(!absent << row % 8);
            put_value(column, ids[row], values, sample->columns[i].text, row);
        }
        sample->vectors[i] =
            (ingest_vector){nulls, nulls ? validity : nullptr, values, sample->columns[i].text,
                            one_load && is_lineage(column)};
    }
    sample->batch = (ingest_batch){schema, rows, sample->vectors};
    return &sample->batch;
}

static ingest_status check_value(const ingest_batch *expected, size_t column,
                                 const ingest_batch *batch, size_t row, ingest_error *err)
{
    const ingest_column *kind = &expected->schema->columns[column];
    ptrdiff_t found = ingest_schema_find(batch->schema, kind->name);
    char scratch[2][INGEST_TEXT_SIZE];
    size_t wanted_size, size = 0;
    const char *wanted = ingest_batch_text(expected, column, 0, scratch[0], &wanted_size);
    const char *text =
        found < 0 ? nullptr : ingest_batch_text(batch, (size_t)found, row, scratch[1], &size);
    MUST_HOLD(!text || batch->schema->columns[found].type == kind->type,
              "column \"%s\" came back with another type", kind->name);
    MUST_HOLD(text && wanted ? size == wanted_size && memcmp(text, wanted, size) == 0
                             : text == wanted,
              "column \"%s\" holds \"%.*s\" in place of \"%.*s\"", kind->name, text ? (int)size : 6,
              text ? text : "a null", wanted ? (int)wanted_size : 6, wanted ? wanted : "a null");
    return INGEST_OK;
}

ingest_status ig_sample_check(ig_sample *sample, const ingest_schema *schema,
                              const ingest_batch *batch, size_t row, int64_t *id, ingest_error *err)
{
    ptrdiff_t column = ingest_schema_find(batch->schema, "id");
    MUST_HOLD(column >= 0 && batch->schema->columns[column].type == INGEST_LONG &&
                  !ingest_batch_is_null(batch, (size_t)column, row),
              "a row came back without its id");
    *id = ingest_batch_long(batch, (size_t)column, row);
    MUST_HOLD(*id >= 0 && *id < (int64_t)IG_MOST_LOADS * IG_LOAD_ROWS,
              "a row came back that was never written");
    const ingest_batch *expected = ig_sample_fill(sample, schema, id, 1);
    for (size_t i = 0; i < schema->count; i++)
        MUST(check_value(expected, i, batch, row, err));
    return INGEST_OK;
}
