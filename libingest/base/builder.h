/* Batches that own their rows. Start from zeros; one thread at a time. */
#ifndef IG_BASE_BUILDER_H
#define IG_BASE_BUILDER_H

#include "base/arena.h"
#include "base/buffer.h"

#include <ingest/batch.h>

static inline bool ig_bit(const uint8_t *bits, size_t index)
{
    return bits[index / 8] >> (index % 8) & 1;
}

static inline bool ig_vector_is_null(const ingest_vector *vector, size_t row)
{
    return vector->null_count && !ig_bit(vector->validity, row);
}

/* Bytes a row in `values`: 4 for a string's offset, 0 for a boolean's bit. */
size_t ig_type_width(ingest_type type);

/* Deep copies. NULL when memory runs out. */
ingest_schema *ig_schema_copy(ig_arena *arena, const ingest_schema *schema);
ingest_batch *ig_batch_copy(ig_arena *arena, const ingest_batch *batch);

typedef struct ig_column_builder {
    ingest_type type;
    size_t rows;
    int64_t null_count;
    ingest_buffer validity, values, text;
} ig_column_builder;

/* Empty the column, keeping its memory. A failure to allocate sticks until then. */
void ig_column_start(ig_column_builder *column, ingest_type type);

/* `value` has the type's layout, with a bool for a boolean; `size` counts only for a string. */
void ig_column_add(ig_column_builder *column, const void *value, size_t size);
void ig_column_add_nulls(ig_column_builder *column, size_t count);

/* Append the rows of `from` that `rows` lists. */
void ig_column_gather(ig_column_builder *column, const ingest_vector *from, const uint32_t *rows,
                      size_t count);

/* A view that is valid until the column changes. */
ingest_status ig_column_view(const ig_column_builder *column, ingest_vector *vector,
                             ingest_error *err);

void ig_column_free(ig_column_builder *column);

typedef struct ig_builder {
    ig_column_builder *columns; /* one for each column of the schema */
    ingest_vector *vectors;
    size_t capacity;
    ingest_batch batch;
} ig_builder;

/* Empty the builder, keeping its memory. `schema` is borrowed. */
ingest_status ig_builder_start(ig_builder *builder, const ingest_schema *schema, ingest_error *err);

/* Append the rows that `rows` lists, of a batch with the same schema. */
void ig_builder_gather(ig_builder *builder, const ingest_batch *from, const uint32_t *rows,
                       size_t count);

/* The rows so far, valid until the builder changes. Every column must have as many. */
ingest_status ig_builder_view(ig_builder *builder, const ingest_batch **batch, ingest_error *err);

void ig_builder_free(ig_builder *builder);

#endif
