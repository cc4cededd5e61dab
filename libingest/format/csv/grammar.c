/* The CSV grammar's slots for one file: the lines around the table, and where to cut it. */
#include "format/grammar.h"

#include "base/error.h"
#include "base/text.h"
#include "format/csv/bounds.h"
#include "format/csv/header.h"
#include "format/csv/parser.h"

#include <stdlib.h>
#include <string.h>

enum {
    DOS_END_OF_FILE = 0x1A,
    /* This share of each block waits, so that the last row has rows above it to be judged by. */
    HELD_SHARE = 32,
    MOST_HELD = 16 << 10,
    LONGEST_HINT = 1024,
    MOST_COLUMNS = (1 << 24) - 2
};

static size_t at_most(int64_t limit, size_t most)
{
    return (uint64_t)limit < most ? (size_t)limit : most;
}

static ingest_status open_file(const char *name, const ingest_rule *rule,
                               const ingest_limits *limits, void **out, ingest_error *err)
{
    ig_csv_file *file = malloc(sizeof *file);
    if (!file)
        return ig_no_memory(err);
    *file = (ig_csv_file){
        .name = name,
        .rule = rule,
        .row_bytes = at_most(limits->row_bytes, IG_CELL_MAX_SIZE),
        .field_bytes = at_most(limits->field_bytes, IG_CELL_MAX_SIZE),
        .columns = at_most(limits->columns, MOST_COLUMNS),
        .path = ig_csv_fastest_path(),
        .delimiter = (char)(rule->delimiter ? *rule->delimiter : 0),
    };
    *out = file;
    return INGEST_OK;
}

static void close_file(void *self)
{
    ig_csv_file *file = self;
    ingest_buffer_free(&file->names);
    ingest_buffer_free(&file->name_cells);
    free(file);
}

/* Move `start` past its line. False if more text is needed to see where that ends. */
static bool pass_line(ig_block *block)
{
    const char *text = block->text.data;
    size_t end = ig_csv_line_end(text, block->start, block->end);
    if (end + 1 >= block->end && !block->last)
        return false;
    end += text[end] == '\r' && text[end + 1] == '\n';
    block->start = end < block->end ? end + 1 : block->end;
    return true;
}

/* The separator that a line such as Excel's "sep=;" names, or 0. */
static char hinted_separator(const char *line, size_t size)
{
    size_t quote = line[0] == '"';
    if (size < 5 + 2 * quote || size > LONGEST_HINT || !ig_equal_fold(line + quote, "sep=", 4))
        return 0;
    char separator = line[quote + 4];
    for (size_t i = quote + 5; i < size; i++)
        if (line[i] != separator && line[i] != '"' && line[i] != ' ')
            return 0;
    return (char)(separator == '"' || (unsigned char)separator > 0x7F ? 0 : separator);
}

/* Pass "sep=" and the lines of "skip_rows". False if more text is needed. */
static bool pass_preamble(ig_csv_file *file, ig_block *block)
{
    if (!file->begun) {
        size_t end = ig_csv_line_end(block->text.data, 0, block->end);
        if (end + 1 >= block->end && end <= LONGEST_HINT && !block->last)
            return false;
        file->begun = true;
        char hinted = hinted_separator(block->text.data, end);
        if (hinted) {
            file->delimiter = (char)(file->delimiter ? file->delimiter : hinted);
            file->skipped += pass_line(block);
        }
    }
    for (; file->skipped < file->rule->skip_rows && block->start < block->end; file->skipped++)
        if (!pass_line(block))
            return false;
    return true;
}

static bool is_json(const char *text)
{
    static const char space[] = " \t\r\n";
    text += strspn(text, space);
    if (*text == '[') {
        text += 1 + strspn(text + 1, space);
        return *text == '{' || *text == ']';
    }
    return *text == '{' && text[1 + strspn(text + 1, space)] == '"';
}

/* Take off what DOS leaves after the last line, and refuse what a lost write does. */
static ingest_status trim_file_end(ig_block *block, ingest_error *err)
{
    const char *text = block->text.data;
    size_t end = block->end;
    while (end && ig_csv_is_line_end(text[end - 1]))
        end--;
    for (; end && text[end - 1] == DOS_END_OF_FILE; end--)
        block->end = end - 1;
    if (block->end && !text[block->end - 1])
        return ig_fail_at(err, ig_csv_line_at(block, block->end),
                          "the file ends in NUL bytes, so it is binary or was not written to its "
                          "end; send it again");
    return INGEST_OK;
}

static void cut_rows(ig_csv_file *file, ig_block *block)
{
    const char *text = block->text.data;
    block->end = ig_csv_content_end(text, block->start, block->end, file->delimiter,
                                    file->rule->skip_footer);
    if (!block->last && block->end > block->start) {
        size_t held = 1 + (block->end - block->start) / HELD_SHARE;
        held = held < MOST_HELD ? held : MOST_HELD;
        block->end = ig_csv_last_record_end(file, text, block->start, block->end - held);
    }
    block->state = IG_CSV_ROWS | (file->gave_rows ? 0 : IG_CSV_FIRST);
    file->gave_rows |= block->end > block->start;
}

static ingest_status cut(void *self, ig_block *block, size_t *used, ingest_error *err)
{
    ig_csv_file *file = self;
    block->start = block->state = 0;
    block->end = block->text.size;
    if (block->last)
        IG_TRY(trim_file_end(block, err));
    if (!file->width && pass_preamble(file, block)) {
        if (!file->delimiter && is_json(block->text.data + block->start))
            return ig_fail_at(err, ig_csv_line_at(block, block->start),
                              "this is JSON, not CSV; end its name with .json, or set the rule's "
                              "\"format\" to \"json\"");
        IG_TRY(ig_csv_read_header(file, block, err));
    }
    if (file->width)
        cut_rows(file, block);
    else
        block->end = block->start;
    *used = block->last ? block->text.size : block->end;
    return INGEST_OK;
}

const ig_grammar ig_csv_grammar = {
    .open = open_file,
    .cut = cut,
    .close = close_file,
    .parser_new = ig_csv_parser_new,
    .start = ig_csv_parser_start,
    .next = ig_csv_parser_next,
    .parser_free = ig_csv_parser_free,
};
