/* Each value is a byte of flags and its fixed part: for a text its length, which its bytes follow.
 */
#include "sink/delta/packed.h"

#include "base/builder.h"

enum { HAS_VALUE = 1, IS_TRUE = 2, CELLS_AT_ONCE = 32768 };

typedef struct ig_delta_packed_column {
    bool is_text;
    size_t width;
    uint8_t *validity;
    char *values;
    ingest_buffer text;
} packed_column;

ingest_status ig_delta_packer_start(ig_delta_packer *packer, const ingest_schema *schema,
                                    ingest_error *err)
{
    ig_arena *arena = &packer->arena;
    packer->most_rows = CELLS_AT_ONCE / schema->count + 1;
    packer->vectors = ig_arena_alloc(arena, schema->count * sizeof *packer->vectors);
    packer->columns = ig_arena_alloc(arena, schema->count * sizeof *packer->columns);
    size_t bits = packer->most_rows / 8 + 1;
    for (size_t i = 0; packer->columns && i < schema->count; i++, packer->count++) {
        size_t width = ig_type_width(schema->columns[i].type);
        packer->columns[i] = (packed_column){
            .is_text = schema->columns[i].type == INGEST_STRING,
            .width = width,
            .validity = ig_arena_alloc(arena, bits),
            .values = ig_arena_alloc(arena, width ? (packer->most_rows + 1) * width : bits)};
        packer->fixed_size += 1 + width;
    }
    return ig_arena_status(arena, err);
}

/* Sizes that the compiler knows become single moves. */
static inline void copy_value(char *to, const char *from, size_t width)
{
    if (width == 8)
        memcpy(to, from, 8);
    else if (width == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, 16);
}

void ig_delta_pack(const ig_delta_packer *packer, const ingest_vector *vectors, size_t row,
                   ingest_buffer *out)
{
    if (!ig_buffer_reserve(out, packer->fixed_size))
        return;
    size_t size = out->size;
    for (size_t i = 0; i < packer->count; i++) {
        const packed_column *column = &packer->columns[i];
        const char *values = vectors[i].values;
        if (ig_vector_is_null(&vectors[i], row)) {
            out->data[size++] = 0;
            continue;
        }
        out->data[size++] =
            !column->width && ig_bit(vectors[i].values, row) ? HAS_VALUE | IS_TRUE : HAS_VALUE;
        if (column->is_text) {
            const int32_t *offsets = vectors[i].values;
            uint32_t length = (uint32_t)(offsets[row + 1] - offsets[row]);
            out->size = size;
            if (!ig_buffer_reserve(out, length + packer->fixed_size))
                return;
            memcpy(out->data + size, &length, sizeof length);
            if (length)
                memcpy(out->data + size + sizeof length, vectors[i].text + offsets[row], length);
            size += length;
        } else if (column->width) {
            copy_value(out->data + size, values + row * column->width, column->width);
        }
        size += column->width;
    }
    out->size = size;
}

/* Rows come in order, so the first of each byte clears it. */
static inline void put_bit(uint8_t *bits, size_t row, bool value)
{
    bits[row / 8] = (uint8_t)((row % 8 ? bits[row / 8] : 0) | value << row % 8);
}

static const char *unpack_row(ig_delta_packer *packer, const char *at, size_t row)
{
    for (size_t i = 0; i < packer->count; i++) {
        packed_column *column = &packer->columns[i];
        char flags = *at++;
        put_bit(column->validity, row, flags);
        packer->vectors[i].null_count += !flags;
        if (column->is_text) {
            uint32_t length = 0;
            if (flags) {
                memcpy(&length, at, sizeof length);
                ig_buffer_add(&column->text, at + sizeof length, length);
                at += sizeof length + length;
            }
            ((int32_t *)column->values)[row + 1] = (int32_t)column->text.size;
        } else if (!column->width) {
            put_bit((uint8_t *)column->values, row, flags & IS_TRUE);
        } else if (flags) {
            copy_value(column->values + row * column->width, at, column->width);
            at += column->width;
        }
    }
    return at;
}

ingest_status ig_delta_unpack(ig_delta_packer *packer, const char **at, const char *end,
                              size_t *rows, ingest_error *err)
{
    for (size_t i = 0; i < packer->count; i++) {
        packed_column *column = &packer->columns[i];
        ig_buffer_clear(&column->text);
        packer->vectors[i] =
            (ingest_vector){.validity = column->validity, .values = column->values};
    }
    for (*rows = 0; *at < end && *rows < packer->most_rows; ++*rows)
        *at = unpack_row(packer, *at, *rows);
    for (size_t i = 0; i < packer->count; i++) {
        const ingest_buffer *text = &packer->columns[i].text;
        IG_TRY(ig_buffer_status(text, err));
        packer->vectors[i].text = text->data ? text->data : "";
    }
    return INGEST_OK;
}

void ig_delta_packer_free(ig_delta_packer *packer)
{
    for (size_t i = 0; i < packer->count; i++)
        ingest_buffer_free(&packer->columns[i].text);
    ig_arena_free(&packer->arena);
    *packer = (ig_delta_packer){};
}
