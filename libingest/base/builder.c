#include "base/builder.h"

#include <stdlib.h>

size_t ig_type_width(ingest_type type)
{
    switch (type) {
    case INGEST_STRING:
    case INGEST_DATE:
        return 4;
    case INGEST_LONG:
    case INGEST_DOUBLE:
    case INGEST_TIMESTAMP:
        return 8;
    case INGEST_DECIMAL:
        return 16;
    default:
        return 0;
    }
}

ingest_schema *ig_schema_copy(ig_arena *arena, const ingest_schema *schema)
{
    ingest_schema *copy = ig_arena_alloc(arena, sizeof *copy);
    ingest_column *columns = ig_arena_alloc(arena, schema->count * sizeof *columns);
    if (!copy || !columns)
        return nullptr;
    for (size_t i = 0; i < schema->count; i++) {
        columns[i] = schema->columns[i];
        columns[i].name = ig_arena_text(arena, columns[i].name);
        if (!columns[i].name)
            return nullptr;
    }
    *copy = (ingest_schema){schema->count, columns};
    return copy;
}

static const void *copy_aligned(ig_arena *arena, const void *data, size_t size)
{
    void *copy = ig_arena_alloc(arena, size);
    return copy && size ? memcpy(copy, data, size) : copy;
}

ingest_batch *ig_batch_copy(ig_arena *arena, const ingest_batch *batch)
{
    const size_t rows = batch->rows, bitmap_size = (rows + 7) / 8;
    ingest_batch *copy = ig_arena_alloc(arena, sizeof *copy);
    ingest_vector *vectors = ig_arena_alloc(arena, batch->schema->count * sizeof *vectors);
    if (!copy || !vectors)
        return nullptr;
    *copy = (ingest_batch){ig_schema_copy(arena, batch->schema), rows, vectors};
    for (size_t i = 0; i < batch->schema->count; i++) {
        const ingest_vector *from = &batch->vectors[i];
        ingest_type type = batch->schema->columns[i].type;
        size_t size = (rows + (type == INGEST_STRING)) * ig_type_width(type);
        vectors[i] = (ingest_vector){.null_count = from->null_count, .uniform = from->uniform};
        vectors[i].values = copy_aligned(arena, from->values, size ? size : bitmap_size);
        if (from->null_count)
            vectors[i].validity = copy_aligned(arena, from->validity, bitmap_size);
        if (type == INGEST_STRING)
            vectors[i].text =
                ig_arena_copy(arena, from->text, (size_t)((const int32_t *)from->values)[rows]);
    }
    return arena->failed ? nullptr : copy;
}

void ig_column_start(ig_column_builder *column, ingest_type type)
{
    column->type = type;
    column->rows = 0;
    column->null_count = 0;
    ig_buffer_clear(&column->validity);
    ig_buffer_clear(&column->values);
    ig_buffer_clear(&column->text);
    if (type == INGEST_STRING) {
        ig_buffer_add(&column->values, &(int32_t){}, sizeof(int32_t));
        ig_buffer_reserve(&column->text, 0);
    }
}

static bool extend_with_zeros(ingest_buffer *buffer, size_t size)
{
    if (!ig_buffer_reserve(buffer, size - buffer->size))
        return false;
    memset(buffer->data + buffer->size, 0, size - buffer->size);
    buffer->size = size;
    return true;
}

/* Make room for `count` more rows, as nulls whose string offsets are yet to be set. */
static bool extend(ig_column_builder *column, size_t count)
{
    size_t rows = column->rows + count;
    size_t width = ig_type_width(column->type);
    size_t size = width ? (rows + (column->type == INGEST_STRING)) * width : (rows + 7) / 8;
    return extend_with_zeros(&column->validity, (rows + 7) / 8) &&
           extend_with_zeros(&column->values, size);
}

static inline void set_bit(ingest_buffer *bits, size_t index, bool value)
{
    ((uint8_t *)bits->data)[index / 8] |= (uint8_t)(value << (index % 8));
}

/* Fill the next row that `extend` made room for; with no `value`, as a null. */
static inline void put(ig_column_builder *column, size_t width, const void *value, size_t size)
{
    size_t row = column->rows++;
    column->null_count += !value;
    set_bit(&column->validity, row, value != nullptr);
    if (column->type == INGEST_STRING) {
        if (value)
            ig_buffer_add(&column->text, value, size);
        column->text.failed |= column->text.size > INT32_MAX;
        ((int32_t *)column->values.data)[row + 1] = (int32_t)column->text.size;
    } else if (value && width == 8) {
        memcpy(column->values.data + row * 8, value, 8);
    } else if (value && width) {
        memcpy(column->values.data + row * width, value, width);
    } else if (value) {
        set_bit(&column->values, row, *(const bool *)value);
    }
}

void ig_column_add(ig_column_builder *column, const void *value, size_t size)
{
    if (extend(column, 1))
        put(column, ig_type_width(column->type), value, size);
}

void ig_column_add_nulls(ig_column_builder *column, size_t count)
{
    if (extend(column, count))
        while (count--)
            put(column, 0, nullptr, 0);
}

void ig_column_gather(ig_column_builder *column, const ingest_vector *from, const uint32_t *rows,
                      size_t count)
{
    if (!extend(column, count))
        return;
    size_t width = ig_type_width(column->type);
    const int32_t *offsets = from->values;
    for (size_t i = 0; i < count; i++) {
        size_t row = rows[i];
        if (ig_vector_is_null(from, row))
            put(column, width, nullptr, 0);
        else if (column->type == INGEST_STRING)
            put(column, width, from->text ? from->text + offsets[row] : "",
                (size_t)(offsets[row + 1] - offsets[row]));
        else if (width)
            put(column, width, (const char *)from->values + row * width, 0);
        else
            put(column, width, &(bool){ig_bit(from->values, row)}, 0);
    }
}

ingest_status ig_column_view(const ig_column_builder *column, ingest_vector *vector,
                             ingest_error *err)
{
    if (column->validity.failed || column->values.failed || column->text.failed)
        return ig_no_memory(err);
    *vector = (ingest_vector){.null_count = column->null_count,
                              .validity = (const uint8_t *)column->validity.data,
                              .values = column->values.data,
                              .text = column->text.data};
    return INGEST_OK;
}

void ig_column_free(ig_column_builder *column)
{
    ingest_buffer_free(&column->validity);
    ingest_buffer_free(&column->values);
    ingest_buffer_free(&column->text);
}

ingest_status ig_builder_start(ig_builder *builder, const ingest_schema *schema, ingest_error *err)
{
    if (schema->count > builder->capacity) {
        ig_builder_free(builder);
        builder->columns = calloc(schema->count, sizeof *builder->columns);
        builder->vectors = calloc(schema->count, sizeof *builder->vectors);
        if (!builder->columns || !builder->vectors)
            return ig_no_memory(err);
        builder->capacity = schema->count;
    }
    builder->batch = (ingest_batch){schema, 0, builder->vectors};
    for (size_t i = 0; i < schema->count; i++)
        ig_column_start(&builder->columns[i], schema->columns[i].type);
    return INGEST_OK;
}

void ig_builder_gather(ig_builder *builder, const ingest_batch *from, const uint32_t *rows,
                       size_t count)
{
    for (size_t i = 0; i < from->schema->count; i++)
        ig_column_gather(&builder->columns[i], &from->vectors[i], rows, count);
}

ingest_status ig_builder_view(ig_builder *builder, const ingest_batch **batch, ingest_error *err)
{
    for (size_t i = 0; i < builder->batch.schema->count; i++) {
        IG_TRY(ig_column_view(&builder->columns[i], &builder->vectors[i], err));
        builder->batch.rows = builder->columns[i].rows;
    }
    *batch = &builder->batch;
    return INGEST_OK;
}

void ig_builder_free(ig_builder *builder)
{
    for (size_t i = 0; i < builder->capacity; i++)
        ig_column_free(&builder->columns[i]);
    free(builder->columns);
    free(builder->vectors);
    *builder = (ig_builder){};
}
