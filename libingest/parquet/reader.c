#include "parquet/reader.h"

#include "base/builder.h"
#include "parquet/scan.h"

#include <stdlib.h>

enum {
    BATCH_CELLS = 1 << 19,
    FEWEST_BATCH_ROWS = 8,
    BATCH_TEXT = 16 << 20 /* a short page of indices can stand for any amount */
};

typedef struct column_state {
    const ig_pq_node *node;
    ig_pq_cursor *cursor; /* NULL for INGEST_OTHER */
    uint8_t *validity;
} column_state;

struct ig_parquet_reader {
    ig_pq_footer footer;
    ingest_schema schema, chosen;
    column_state *columns, *chosen_columns;
    ig_pq_scan scan;
    size_t batch_rows;
    ingest_vector *vectors;
    ingest_batch batch;
};

static ingest_status describe(ig_parquet_reader *reader, ingest_error *err)
{
    ig_arena *arena = &reader->footer.arena;
    const ig_pq_node *node = reader->footer.nodes + 1;
    size_t count = (size_t)reader->footer.nodes->element.children;
    ingest_column *columns = ig_arena_alloc(arena, count * sizeof *columns);
    reader->columns = ig_arena_alloc(arena, count * sizeof *reader->columns);
    IG_TRY(ig_arena_status(arena, err));
    for (size_t i = 0; i < count; i++, node = node->end) {
        reader->columns[i].node = node;
        columns[i] = node->repetition
                         ? (ingest_column){.name = node->element.name, .type = INGEST_OTHER}
                         : node->column;
    }
    reader->schema = (ingest_schema){count, columns};
    return INGEST_OK;
}

ingest_status ig_parquet_open(ig_input input, ig_parquet_reader **out, ingest_error *err)
{
    *out = nullptr;
    ig_parquet_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return ig_no_memory(err);
    ingest_status status = ig_pq_footer_read(&reader->footer, input, err);
    if (status == INGEST_OK)
        status = describe(reader, err);
    if (status == INGEST_OK)
        *out = reader;
    else
        ig_parquet_close(reader);
    return status;
}

const ig_pq_footer *ig_parquet_footer(const ig_parquet_reader *reader)
{
    return &reader->footer;
}

const ingest_schema *ig_parquet_schema(const ig_parquet_reader *reader)
{
    return &reader->schema;
}

int64_t ig_parquet_rows(const ig_parquet_reader *reader)
{
    return reader->footer.rows;
}

static ingest_status choose(ig_parquet_reader *reader, const char *only_column, ingest_error *err)
{
    ptrdiff_t found = only_column ? ingest_schema_find(&reader->schema, only_column) : 0;
    size_t first = found < 0 ? 0 : (size_t)found;
    size_t count = only_column ? found >= 0 : reader->schema.count;
    reader->chosen = (ingest_schema){count, reader->schema.columns + first};
    reader->chosen_columns = reader->columns + first;
    reader->batch_rows = ig_pq_least(IG_PQ_STEP, BATCH_CELLS / (count + 1) + FEWEST_BATCH_ROWS);
    IG_TRY(ig_pq_scan_start(&reader->scan, &reader->footer, count, err));

    ig_arena *arena = &reader->footer.arena;
    reader->vectors = ig_arena_alloc(arena, count * sizeof *reader->vectors);
    for (size_t i = 0; i < count; i++) {
        column_state *column = &reader->chosen_columns[i];
        column->validity = ig_arena_alloc(arena, reader->batch_rows / 8 + sizeof(uint64_t));
        if (reader->chosen.columns[i].type != INGEST_OTHER)
            column->cursor = ig_pq_scan_add(&reader->scan, column->node);
    }
    return ig_arena_status(arena, err);
}

/* A batch ends where any column's page does. */
static ingest_status count_rows(ig_parquet_reader *reader, size_t *rows, ingest_error *err)
{
    ig_pq_scan *scan = &reader->scan;
    IG_TRY(ig_pq_need_rows(scan, err));
    *rows = ig_pq_least(reader->batch_rows, (size_t)scan->rows_left);
    for (size_t i = 0; i < scan->count && *rows; i++) {
        ig_pq_cursor *cursor = &scan->cursors[i];
        IG_TRY(ig_pq_need_page(scan, cursor, err));
        if (!cursor->left)
            return ig_pq_too_few_values(err);
        *rows = ig_pq_least(*rows, cursor->left);
        if (cursor->source == IG_PQ_FROM_INDICES && cursor->longest_entry)
            *rows = ig_pq_least(*rows, BATCH_TEXT / scan->count / cursor->longest_entry + 1);
    }
    return INGEST_OK;
}

/* Eight bytes of 0 or 1 at a time, which a multiplication lines up. This may work in place. */
static void pack_flags(uint8_t *bits, const char *flags, size_t count)
{
    for (size_t i = 0; i < count; i += 8) {
        uint64_t word =
            ig_pq_load64(flags + i) & ig_pq_load64(ig_pq_mask(ig_pq_least(count - i, 8)));
        bits[i / 8] = (uint8_t)(word * UINT64_C(0x0102040810204080) >> 56);
    }
}

/* Set a flag for each row that has a value, and count them. */
static size_t take_presence(ig_pq_cursor *cursor, size_t rows, char *flags)
{
    ig_pq_hybrid *levels = &cursor->definitions;
    if (ig_pq_take_run(levels, rows)) {
        if (levels->value == cursor->leaf->definition)
            return rows;
        memset(flags, 0, rows);
        return 0;
    }
    uint32_t defined[IG_PQ_STEP], count = 0;
    ig_pq_take_values(levels, defined, rows);
    for (size_t i = 0; i < rows; i++) {
        flags[i] = (char)(defined[i] & 1);
        count += defined[i] & 1;
    }
    return count;
}

/* Move `count` values out to their rows. A null row copies a neighbour, to save a branch. */
IG_INLINE void spread(char *values, const char *flags, size_t rows, size_t count, size_t width)
{
    while (count && rows--) {
        memmove(values + rows * width, values + (count - 1) * width, width);
        count -= (size_t)flags[rows];
    }
    memset(values, 0, rows * width);
}

static void spread_values(ig_pq_cursor *cursor, const char *flags, size_t rows, size_t count)
{
    char *values = cursor->out.values.data;
    size_t width = ig_pq_value_width(cursor->leaf);
    /* A null string then ends where the one before it does. */
    if (cursor->leaf->column.type == INGEST_STRING)
        values += width;
    if (width == 8)
        spread(values, flags, rows, count, 8);
    else if (width == 4)
        spread(values, flags, rows, count, 4);
    else if (width == 1)
        spread(values, flags, rows, count, 1);
    else
        spread(values, flags, rows, count, width);
}

static ingest_status read_vector(ig_pq_scan *scan, const column_state *column, size_t rows,
                                 ingest_vector *vector, ingest_error *err)
{
    ig_pq_cursor *cursor = column->cursor;
    if (!cursor) {
        *vector = (ingest_vector){.null_count = (int64_t)rows,
                                  .validity = column->validity,
                                  .values = column->validity,
                                  .uniform = true};
        return INGEST_OK;
    }
    char flags[IG_PQ_STEP + sizeof(uint64_t)];
    size_t count = take_presence(cursor, rows, flags);
    if (cursor->definitions.in.damaged)
        return ig_pq_too_few_values(err);
    IG_TRY(ig_pq_decode(scan, cursor, count, rows, err));
    cursor->left -= rows;
    bool is_run = cursor->uniform_count > 0;
    if (count < rows) {
        pack_flags(column->validity, flags, rows);
        spread_values(cursor, flags, rows, count);
    }
    if (cursor->leaf->column.type == INGEST_BOOLEAN) {
        pack_flags((uint8_t *)cursor->out.values.data, cursor->out.values.data, rows);
        cursor->uniform_count = 0;
    }
    *vector = (ingest_vector){.null_count = (int64_t)(rows - count),
                              .validity = count < rows ? column->validity : nullptr,
                              .values = cursor->out.values.data,
                              .text = cursor->out.text.data,
                              .uniform = is_run || !count};
    return INGEST_OK;
}

ingest_status ig_parquet_next(ig_parquet_reader *reader, const char *only_column,
                              const ingest_batch **batch, ingest_error *err)
{
    *batch = nullptr;
    if (!reader->batch_rows)
        IG_TRY(choose(reader, only_column, err));
    size_t rows;
    IG_TRY(count_rows(reader, &rows, err));
    if (!rows)
        return INGEST_OK;
    for (size_t i = 0; i < reader->chosen.count; i++)
        IG_TRY(
            read_vector(&reader->scan, &reader->chosen_columns[i], rows, &reader->vectors[i], err));
    reader->scan.rows_left -= (int64_t)rows;
    reader->batch = (ingest_batch){&reader->chosen, rows, reader->vectors};
    *batch = &reader->batch;
    return INGEST_OK;
}

void ig_parquet_close(ig_parquet_reader *reader)
{
    if (!reader)
        return;
    ig_pq_scan_free(&reader->scan);
    ig_pq_footer_free(&reader->footer);
    free(reader);
}
