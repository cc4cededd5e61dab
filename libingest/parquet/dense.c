#include "parquet/dense.h"

#include "base/builder.h"
#include "parquet/bounds.h"

#include <math.h>

/* Every row is copied and only values advance, so that there is no branch to mispredict. */
IG_INLINE size_t drop_nulls(void *to, const char *from, const uint8_t *validity, size_t first,
                            size_t count, size_t width)
{
    size_t kept = 0;
    for (size_t row = first, end = first + count; row < end;) {
        size_t step = end - row < 8 - row % 8 ? end - row : 8 - row % 8;
        unsigned bits = validity[row / 8] >> row % 8;
        if (step == 8) {
#pragma GCC unroll 8
            for (size_t i = 0; i < 8; i++) {
                memcpy((char *)to + kept * width, from + (row + i) * width, width);
                kept += bits >> i & 1;
            }
        } else {
            step = 1;
            memcpy((char *)to + kept * width, from + row * width, width);
            kept += bits & 1;
        }
        row += step;
    }
    return kept;
}

static size_t keep_values(void *to, const void *from, const uint8_t *validity, size_t first,
                          size_t count, size_t width)
{
    return width == 4   ? drop_nulls(to, from, validity, first, count, 4)
           : width == 8 ? drop_nulls(to, from, validity, first, count, 8)
                        : drop_nulls(to, from, validity, first, count, 16);
}

static void take_strings(ig_pq_dense *dense, const ingest_vector *vector, size_t rows, size_t first)
{
    const int32_t *offsets = vector->values;
    dense->strings = (ig_pq_strings){vector->text ? vector->text : "", offsets + first,
                                     offsets + first + 1, (size_t)offsets[rows]};
    if (!vector->null_count)
        return;
    size_t count = dense->count;
    for (size_t side = 0; side < 2; side++)
        dense->count = keep_values(dense->room.offsets[side], offsets + side, vector->validity,
                                   first, count, sizeof *offsets);
    dense->strings.starts = dense->room.offsets[0];
    dense->strings.ends = dense->room.offsets[1];
}

static void take_booleans(ig_pq_dense *dense, const ingest_vector *vector, size_t first)
{
    dense->numbers = vector->values;
    dense->first_bit = first;
    if (!vector->null_count)
        return;
    char *to = (char *)dense->room.numbers;
    size_t kept = 0;
    uint64_t word = 0;
    for (size_t row = first, end = first + dense->count; row < end; row++) {
        bool valid = ig_bit(vector->validity, row);
        word = (kept % 64 ? word : 0) | (uint64_t)(ig_bit(vector->values, row) & valid)
                                            << kept % 64;
        memcpy(to + kept / 64 * sizeof word, &word, sizeof word);
        kept += valid;
    }
    dense->numbers = to;
    dense->first_bit = 0;
    dense->count = kept;
}

static bool narrow_one(char *to, const char *from, const ingest_column *column, ig_pq_physical type)
{
    if (type == IG_PQ_FLOAT) {
        double wide;
        memcpy(&wide, from, sizeof wide);
        float value = (float)wide;
        memcpy(to, &value, sizeof value);
        return isfinite(value) || !isfinite(wide);
    }
    ig_int128 value = (int64_t)ig_pq_load64(from);
    unsigned bits = column->bits;
    if (column->type == INGEST_DECIMAL) {
        memcpy(&value, from, sizeof value);
        bits = type == IG_PQ_INT32 ? 32 : 64;
    }
    if (type == IG_PQ_FIXED) {
        memcpy(to, &(ig_uint128){ig_pq_swap128((ig_uint128)value)}, sizeof value);
        return true;
    }
    if (type == IG_PQ_INT32)
        memcpy(to, &value, sizeof(int32_t));
    else
        memcpy(to, &value, sizeof(int64_t));
    ig_int128 limit = (ig_int128)1 << (bits - 1);
    return value >= -limit && value < limit;
}

/* Values only shrink, so this may work in place. */
static ingest_status narrow(ig_pq_dense *dense, const ingest_column *column, ig_pq_physical type,
                            ingest_error *err)
{
    size_t from_width = ig_type_width(column->type);
    size_t width = ig_pq_width(&(ig_pq_element){.physical = type, .length = sizeof(ig_int128)});
    char *to = (char *)dense->room.numbers;
    for (size_t i = 0; i < dense->count; i++)
        if (!narrow_one(to + i * width, dense->numbers + i * from_width, column, type))
            return ingest_fail(err, INGEST_ERR_CONTENT,
                               "column \"%s\": a value is too large for the %d bits that the "
                               "table stores it in",
                               column->name, column->bits ? column->bits : (int)width * 8);
    dense->numbers = to;
    return INGEST_OK;
}

ingest_status ig_pq_dense_of(ig_pq_dense *dense, const ingest_column *column, ig_pq_physical type,
                             const ingest_vector *vector, size_t rows, size_t first, size_t count,
                             ingest_error *err)
{
    dense->count = count;
    if (type == IG_PQ_BYTES) {
        take_strings(dense, vector, rows, first);
        return INGEST_OK;
    }
    if (type == IG_PQ_BOOLEAN) {
        take_booleans(dense, vector, first);
        return INGEST_OK;
    }
    size_t width = ig_type_width(column->type);
    dense->numbers = (const char *)vector->values + first * width;
    if (vector->null_count) {
        dense->count =
            keep_values(dense->room.numbers, vector->values, vector->validity, first, count, width);
        dense->numbers = (const char *)dense->room.numbers;
    }
    bool as_stored = width == 4 || (width == 8 && (type == IG_PQ_INT64 || type == IG_PQ_DOUBLE));
    return as_stored ? INGEST_OK : narrow(dense, column, type, err);
}
