/* Reads CSV by a chosen path and block size, and spells out the result. The fuzzer uses it too. */
#ifndef TESTS_FORMAT_READING_H
#define TESTS_FORMAT_READING_H

#include "base/buffer.h"
#include "format/csv/file.h"

typedef struct reading {
    const char *name;
    ingest_rule rule;
    ingest_limits limits;
    ig_csv_path path;
    size_t block_size;
    bool lines; /* put each row's line before it */

    /* The header and the rows, "a|b/1|2", with no empty cells at a row's end; or "!LINE: why". */
    ingest_buffer result;
    ingest_status status;
    size_t rows;
    size_t file_ends;
    uint64_t layout;
} reading;

typedef struct unread {
    const char *data;
    size_t size;
} unread;

static inline ingest_status read_unread(void *self, void *data, size_t size, size_t *got,
                                        ingest_error *)
{
    unread *left = self;
    *got = size < left->size ? size : left->size;
    memcpy(data, left->data, *got);
    left->data += *got;
    left->size -= *got;
    return INGEST_OK;
}

static inline reading reading_defaults(void)
{
    return (reading){.name = "t.csv",
                     .limits = {.row_bytes = 64 << 20, .field_bytes = 32 << 20, .columns = 10000},
                     .path = ig_csv_fastest_path(),
                     .block_size = 512 << 10};
}

/* `rule` is a reading's, which is how the path reaches the file. */
static inline ingest_status open_on_path(const char *name, const ingest_rule *rule,
                                         const ingest_limits *limits, void **file,
                                         ingest_error *err)
{
    IG_TRY(ig_csv_grammar.open(name, rule, limits, file, err));
    const reading *r = (const reading *)((const char *)rule - offsetof(reading, rule));
    ((ig_csv_file *)*file)->path = r->path;
    return INGEST_OK;
}

static inline void spell_header(const ig_cells *cells, ingest_buffer *header, size_t *columns)
{
    for (; *columns < cells->field_count; ++*columns) {
        ig_buffer_text(header, *columns ? "|" : "");
        ig_buffer_add(header, cells->fields[*columns].name, cells->fields[*columns].name_size);
    }
}

static inline void spell_row(const reading *r, const ig_cells *cells, size_t row,
                             ingest_buffer *out)
{
    ig_buffer_char(out, '/');
    if (r->lines)
        ig_buffer_format(out, "%d:", (int)cells->line_of(cells, row));
    size_t bars = 0;
    for (size_t c = 0; c < cells->field_count; c++) {
        ig_cell cell = cells->fields[c].cells[row * cells->stride];
        for (; cell.size_and_kind && bars < c; bars++)
            ig_buffer_char(out, '|');
        ig_buffer_add(out, cells->text + cell.offset, ig_cell_size(cell));
    }
}

static inline ingest_status spell_blocks(reading *r, ig_reader *reader, ig_parser *parser,
                                         ingest_buffer *rows, ingest_error *err)
{
    size_t columns = 0;
    for (bool last = false; !last;) {
        IG_TRY(ig_reader_next(reader, parser, &last, err));
        for (;;) {
            const ig_cells *cells = nullptr;
            IG_TRY(ig_parser_next(parser, &cells, err));
            if (!cells)
                break;
            spell_header(cells, &r->result, &columns);
            for (size_t row = 0; row < cells->rows; row++)
                spell_row(r, cells, row, rows);
            r->rows += cells->rows;
            r->file_ends += cells->ends_file;
            r->layout = cells->layout;
        }
    }
    return INGEST_OK;
}

static inline const char *read_csv(reading *r, ig_parser *parser, const char *data, size_t size)
{
    ig_grammar grammar = ig_csv_grammar;
    grammar.open = open_on_path;
    unread left = {data, size};
    ig_reader *reader = nullptr;
    ingest_error err = {};
    ingest_buffer rows = {};
    ig_buffer_clear(&r->result);
    r->rows = r->file_ends = 0;
    r->status = ig_reader_open_as(&grammar, r->block_size, (ig_stream){read_unread, &left}, r->name,
                                  &r->rule, &r->limits, &reader, &err);
    if (r->status == INGEST_OK)
        r->status = spell_blocks(r, reader, parser, &rows, &err);
    ig_buffer_add(&r->result, rows.data, rows.size);
    if (r->status != INGEST_OK) {
        ig_buffer_clear(&r->result);
        ig_buffer_format(&r->result, "!%d: %s", (int)err.line, err.message);
    }
    ig_reader_close(reader);
    ingest_buffer_free(&rows);
    return r->result.data;
}

#endif
