#include "format/csv/parser.h"

#include "base/buffer.h"
#include "format/csv/bounds.h"
#include "format/csv/footer.h"
#include "format/csv/repeat.h"
#include "format/csv/scan.h"
#include "format/csv/separator.h"
#include "format/csv/subtotal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Keeps these layouts apart from the JSON parser's on the same thread. */
constexpr uint64_t CSV_LAYOUT = (uint64_t)1 << 63;

enum { LONGEST_FOOTER = 10 };

typedef struct parser {
    const ig_csv_file *file;
    ig_block *block;
    size_t at;
    bool prepared;
    bool gave_cells;
    ig_csv_slice slice;
    size_t field_count; /* of the slice */
    ig_csv_splitter splitter;
    ig_cells cells;

    /* The last header seen, which outlives its file. */
    ingest_buffer names;
    ingest_buffer name_cells;
    ingest_buffer fields;
    ig_csv_initials initials;
    uint64_t headers;
} parser;

void *ig_csv_parser_new(void)
{
    return calloc(1, sizeof(parser));
}

void ig_csv_parser_free(void *self)
{
    parser *p = self;
    ig_csv_slice_free(&p->slice);
    ig_csv_splitter_free(&p->splitter);
    ingest_buffer_free(&p->names);
    ingest_buffer_free(&p->name_cells);
    ingest_buffer_free(&p->fields);
    free(p);
}

void ig_csv_parser_start(void *self, const void *file, ig_block *block)
{
    parser *p = self;
    p->file = file;
    p->block = block;
    p->at = block->start;
    p->prepared = p->gave_cells = false;
}

/* Make `copy` hold what `source` does, and say whether it had to change. */
static bool update(ingest_buffer *copy, const ingest_buffer *source)
{
    if (copy->capacity && !copy->failed && copy->size == source->size &&
        memcmp(copy->data, source->data, source->size) == 0)
        return false;
    ig_buffer_clear(copy);
    ig_buffer_add(copy, source->data, source->size);
    return true;
}

static ingest_status prepare(parser *p, ingest_error *err)
{
    const ig_csv_file *file = p->file;
    p->headers += update(&p->names, &file->names);
    p->headers += update(&p->name_cells, &file->name_cells);
    ig_buffer_clear(&p->fields);
    if (p->names.failed || p->name_cells.failed || !ig_csv_slice_reserve(&p->slice, file->width) ||
        !ig_buffer_reserve(&p->fields, file->headed * sizeof(ig_field)))
        return ig_no_memory(err);
    const ig_cell *names = (const ig_cell *)p->name_cells.data;
    ig_field *fields = (ig_field *)p->fields.data;
    for (size_t c = 0; c < file->headed; c++)
        fields[c] =
            (ig_field){p->names.data + names[c].offset, ig_cell_size(names[c]), p->slice.cells + c};
    ig_csv_initials_of(file, &p->initials);
    p->prepared = true;
    return INGEST_OK;
}

/* How many lines with values there are from `start` to the file's end; 0 if too many. */
static int64_t footer_lines(const parser *p, size_t start)
{
    const ig_block *block = p->block;
    for (int64_t lines = 1; block->last && lines <= LONGEST_FOOTER; lines++)
        if (ig_csv_content_end(block->text.data, start, block->end, p->file->delimiter, lines) ==
            start)
            return lines;
    return 0;
}

static ingest_status fail_width(const parser *p, size_t start, size_t count, ingest_error *err)
{
    const ig_csv_file *file = p->file;
    size_t expected = count == file->width ? file->headed : file->width;
    const char *others = file->rule->no_header ? "the first row has"
                         : file->width != file->named && expected == file->width ? "the others have"
                                                                                 : "the header has";
    int64_t line = ig_csv_line_at(p->block, start);
    int64_t footer = footer_lines(p, start);
    char fix[200];
    if (count > expected)
        snprintf(fix, sizeof fix, "put quotes around a value that holds a %s",
                 ig_csv_separator_name(file->delimiter));
    else
        snprintf(fix, sizeof fix, "look for a missing value or a line break outside quotes");
    size_t size = strlen(fix);
    if (footer && (count < expected || footer == 1))
        snprintf(fix + size, sizeof fix - size,
                 ", or if a footer starts here, set the rule's \"skip_footer\" to %" PRId64,
                 file->rule->skip_footer + footer);
    bool near_top = (p->block->state & IG_CSV_FIRST) && (!p->slice.rows || file->width == 1);
    return ig_fail_at(err, line, "this row has %zu field%s, but %s %zu; %s%s", count,
                      count == 1 ? "" : "s", others, expected, fix,
                      near_top ? "; if the header was misread, set \"delimiter\", or "
                                 "\"skip_rows\" for a title above it"
                               : "");
}

/* Fill the slice through libcsv. */
static ingest_status split_slice(parser *p, ingest_error *err)
{
    const ig_csv_file *file = p->file;
    ig_csv_slice *slice = &p->slice;
    ig_csv_splitter *splitter = &p->splitter;
    ig_csv_splitter_start(splitter, file, file->delimiter, file->width);
    slice->rows = 0;
    slice->end = p->at;
    while ((slice->rows + 1) * file->width <= slice->budget && slice->end < p->block->end &&
           slice->end - p->at < IG_CSV_SLICE_BYTES) {
        ig_csv_record record;
        ig_csv_outcome outcome =
            ig_csv_split(splitter, p->block->text.data, slice->end, p->block->end, true, &record);
        const ig_cell *row = ig_csv_cells_of(splitter, &record);
        if (outcome == IG_CSV_RECORD && record.count == file->width) {
            memcpy(slice->cells + slice->rows * file->width, row, file->width * sizeof *row);
            slice->starts[slice->rows++] = (uint32_t)record.start;
        } else if (outcome == IG_CSV_RECORD) {
            /* A repeated header may lack the rows' trailing separator, or have its own. */
            if (record.filled != file->named ||
                ig_csv_repeat_of(file, splitter->text.data, row) != IG_REPEAT_SAME)
                return fail_width(p, record.start, record.count, err);
        } else if (outcome != IG_CSV_NO_MORE) {
            return ig_csv_split_fail(file, p->block, &record, outcome, err);
        }
        slice->end = record.end;
    }
    slice->text = splitter->text.data;
    return INGEST_OK;
}

/* How many cells there are up to the row's last value, looking no further back than `least`. */
static size_t filled_of(const ig_cell *row, size_t width, size_t least)
{
    while (width > least && !row[width - 1].size_and_kind)
        width--;
    return width;
}

/* Whether the row is blank or the header again. */
static ingest_status is_filler(const parser *p, size_t r, bool *filler, ingest_error *err)
{
    const ig_csv_file *file = p->file;
    const ig_cell *row = p->slice.cells + r * file->width;
    size_t filled = filled_of(row, file->width, 0);
    ig_csv_repeat repeat = filled && filled <= file->named
                               ? ig_csv_repeat_of(file, p->slice.text, row)
                               : IG_REPEAT_NONE;
    *filler = !filled || repeat == IG_REPEAT_SAME;
    if (repeat == IG_REPEAT_REORDERED)
        return ig_fail_at(err, ig_csv_line_at(p->block, p->slice.starts[r]),
                          "the header is repeated here with its columns in another order; send "
                          "each part as a file of its own");
    if (repeat == IG_REPEAT_SAME && file->named == 1 && !file->starts_typed)
        return ig_fail_at(
            err, ig_csv_line_at(p->block, p->slice.starts[r]),
            "this line is a repeated header, or a value that equals it; remove it, "
            "or to keep it set the rule's \"header\" to false and \"skip_rows\" to 1");
    return INGEST_OK;
}

static ingest_status drop_fillers(parser *p, ingest_error *err)
{
    ig_csv_slice *slice = &p->slice;
    const size_t width = p->file->width, rows = slice->rows;
    size_t kept = 0;
    for (size_t r = 0; r < rows; r++) {
        const ig_cell *row = slice->cells + r * width;
        if (ig_csv_may_repeat(&p->initials, slice->text, *row)) {
            bool filler = false;
            IG_TRY(is_filler(p, r, &filler, err));
            if (filler)
                continue;
        }
        if (kept < r) {
            memcpy(slice->cells + kept * width, row, width * sizeof *row);
            slice->starts[kept] = slice->starts[r];
        }
        kept++;
    }
    slice->rows = kept;
    return INGEST_OK;
}

/* Unnamed columns at the end are columns only where they hold a value. */
static ingest_status count_fields(parser *p, ingest_error *err)
{
    const ig_csv_file *file = p->file;
    p->field_count = file->named;
    for (size_t r = 0; r < p->slice.rows && p->field_count < file->width; r++) {
        p->field_count = filled_of(p->slice.cells + r * file->width, file->width, p->field_count);
        if (p->field_count > file->headed)
            return fail_width(p, p->slice.starts[r], file->width, err);
    }
    return INGEST_OK;
}

static ingest_status read_slice(parser *p, ingest_error *err)
{
    if (p->file->path == IG_CSV_LIBCSV || !ig_csv_scan(p->file, p->block, p->at, &p->slice)) {
        IG_TRY(ig_buffer_status(&p->block->text, err));
        IG_TRY(split_slice(p, err));
    }
    p->at = p->slice.end;
    IG_TRY(drop_fillers(p, err));
    return count_fields(p, err);
}

static bool is_set_apart(const parser *p, size_t start)
{
    return ig_csv_follows_blank(p->block->text.data, 0, start, p->file->delimiter);
}

/* Go through the block again, which leaves its last slice as it was. */
static ingest_status judge_footer(parser *p, ig_csv_footer *footer, ingest_error *err)
{
    const ig_csv_slice *slice = &p->slice;
    size_t last = slice->starts[slice->rows - 1];
    size_t previous = 0;
    for (p->at = p->block->start; p->at < p->block->end;) {
        IG_TRY(read_slice(p, err));
        for (size_t r = 0; r < slice->rows && slice->starts[r] < last; r++) {
            ig_csv_footer_add_row(footer, slice->text, slice->cells + r * p->file->width);
            previous = slice->starts[r];
        }
    }
    return ig_csv_footer_judge(footer, ig_csv_line_at(p->block, last),
                               p->block->state & IG_CSV_FIRST,
                               is_set_apart(p, last) && !is_set_apart(p, previous), err);
}

static ingest_status check_last_row(parser *p, ingest_error *err)
{
    const ig_cell *row = p->slice.cells + (p->slice.rows - 1) * p->file->width;
    ig_csv_footer *footer = nullptr;
    IG_TRY(ig_csv_footer_suspect(p->file, p->slice.text, row, &footer, err));
    ingest_status status = footer ? judge_footer(p, footer, err) : INGEST_OK;
    ig_csv_footer_free(footer);
    return status;
}

static ingest_status check_totals(parser *p, bool ends_file, ingest_error *err)
{
    bool at_top = p->block->state & IG_CSV_FIRST && !p->gave_cells;
    IG_TRY(ig_csv_check_subtotals(p->file, p->block, &p->slice, at_top, err));
    return ends_file ? check_last_row(p, err) : INGEST_OK;
}

static int64_t line_of(const ig_cells *cells, size_t row)
{
    const parser *p = cells->parser;
    return ig_csv_line_at(p->block, row < cells->rows ? p->slice.starts[row] : p->block->start);
}

ingest_status ig_csv_parser_next(void *self, const ig_cells **cells, ingest_error *err)
{
    parser *p = self;
    const ig_block *block = p->block;
    *cells = nullptr;
    if (!(block->state & IG_CSV_ROWS))
        return INGEST_OK;
    if (!p->prepared)
        IG_TRY(prepare(p, err));
    p->slice.rows = 0;
    p->slice.text = block->text.data;
    p->field_count = p->file->named;
    while (!p->slice.rows && p->at < block->end)
        IG_TRY(read_slice(p, err));
    /* A header without rows still has columns to show. */
    if (!p->slice.rows && (p->gave_cells || !block->last))
        return INGEST_OK;
    bool ends_file = block->last && p->at >= block->end;
    if (p->slice.rows && p->file->rule->totals != INGEST_TOTALS_LOAD)
        IG_TRY(check_totals(p, ends_file, err));
    p->gave_cells = true;
    p->cells = (ig_cells){
        .text = p->slice.text,
        .rows = p->slice.rows,
        .stride = p->file->width,
        .fields = (const ig_field *)p->fields.data,
        .field_count = p->field_count,
        .layout = CSV_LAYOUT | p->headers << 24 | p->field_count,
        .delimiter = p->file->delimiter,
        .positional = p->file->rule->no_header,
        .ends_file = ends_file,
        .line_of = line_of,
        .parser = p,
    };
    *cells = &p->cells;
    return INGEST_OK;
}
