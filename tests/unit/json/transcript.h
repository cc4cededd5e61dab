/*
 * A JSON file's rows as text that does not depend on blocks or slices: a line a row, such as
 * `3: a/b=n:12 c=s:text`, with the cells that are not null, sorted. The fuzz target uses it too.
 */
#ifndef TESTS_JSON_TRANSCRIPT_H
#define TESTS_JSON_TRANSCRIPT_H

#include "base/arena.h"
#include "base/buffer.h"
#include "format/grammar.h"

#include <stdlib.h>

enum { ONE_BLOCK = 512 << 10 };

typedef struct json_source {
    const char *text;
    size_t size;
    ingest_rule rule;
    ingest_limits limits;
    size_t at;
} json_source;

static inline json_source source_of(const char *text, size_t size, const char *records)
{
    return (json_source){
        .text = text,
        .size = size,
        .rule = {.records = records},
        .limits = {
            .row_bytes = 64 << 20, .field_bytes = 32 << 20, .columns = 10000, .json_depth = 128}};
}

static inline ingest_status read_source(void *self, void *data, size_t size, size_t *got,
                                        ingest_error *)
{
    json_source *source = self;
    *got = size < source->size - source->at ? size : source->size - source->at;
    if (*got)
        memcpy(data, source->text + source->at, *got);
    source->at += *got;
    return INGEST_OK;
}

typedef void (*slice_fn)(void *context, const ig_cells *cells);

static inline ingest_status each_slice(ig_parser *parser, json_source source, size_t block_size,
                                       slice_fn each, void *context, ingest_error *err)
{
    ig_reader *reader;
    IG_TRY(ig_reader_open_as(&ig_json_grammar, block_size, (ig_stream){read_source, &source},
                             "t.json", &source.rule, &source.limits, &reader, err));
    ingest_status status = INGEST_OK;
    for (bool last = false; !last && status == INGEST_OK;) {
        status = ig_reader_next(reader, parser, &last, err);
        const ig_cells *cells;
        while (status == INGEST_OK && (status = ig_parser_next(parser, &cells, err)) == INGEST_OK &&
               cells)
            each(context, cells);
    }
    ig_reader_close(reader);
    return status;
}

static inline void add_visibly(ingest_buffer *out, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)text[i] < ' ')
            ig_buffer_format(out, "<%d>", text[i]);
        else
            ig_buffer_char(out, (char)(text[i] == IG_PATH_SEPARATOR ? '/' : text[i]));
}

/* The cells of one row, in any order. Start from zeros. */
typedef struct json_row {
    ig_arena arena;
    ig_list cells;
} json_row;

static inline void row_add(json_row *row, const char *path, size_t path_size, ig_cell_kind kind,
                           const char *value, size_t size)
{
    ingest_buffer cell = {};
    add_visibly(&cell, path, path_size);
    ig_buffer_add(&cell, (char[]){'=', "tsnbj"[kind], ':'}, 3);
    add_visibly(&cell, value, size);
    ig_list_add(&row->cells, &row->arena, ig_arena_text(&row->arena, cell.data));
    ingest_buffer_free(&cell);
}

static inline int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static inline void row_finish(json_row *row, int64_t line, ingest_buffer *out)
{
    if (row->cells.count)
        qsort(row->cells.items, row->cells.count, sizeof *row->cells.items, compare_texts);
    ig_buffer_int(out, line);
    ig_buffer_char(out, ':');
    for (size_t i = 0; i < row->cells.count; i++) {
        ig_buffer_char(out, ' ');
        ig_buffer_text(out, row->cells.items[i]);
    }
    ig_buffer_char(out, '\n');
    ig_arena_free(&row->arena);
}

static inline void transcribe_slice(void *out, const ig_cells *cells)
{
    for (size_t r = 0; r < cells->rows; r++) {
        json_row row = {};
        for (const ig_field *field = cells->fields; field != cells->fields + cells->field_count;
             field++) {
            ig_cell cell = field->cells[r * cells->stride];
            if (cell.size_and_kind)
                row_add(&row, field->name, field->name_size, ig_cell_kind_of(cell),
                        cells->text + cell.offset, ig_cell_size(cell));
        }
        row_finish(&row, cells->line_of(cells, r), out);
    }
}

/* Replaces the content of `out`. */
static inline ingest_status transcribe(ig_parser *parser, json_source source, size_t block_size,
                                       ingest_buffer *out, ingest_error *err)
{
    ig_buffer_clear(out);
    ig_buffer_text(out, "");
    return each_slice(parser, source, block_size, transcribe_slice, out, err);
}

#endif
