#include "format/csv/split.h"

#include "base/buffer.h"
#include "format/csv/bounds.h"

#include <inttypes.h>

/* libcsv gets a long line in pieces, so that limits are held before it has all been copied. */
enum { PIECE_SIZE = 64 << 10, LEAST_GROWTH = 512 };

/* Without both flags libcsv lets an unclosed quote swallow the rows that follow. */
static const unsigned char strict = CSV_STRICT | CSV_STRICT_FINI;

static void reset(struct csv_parser *csv)
{
    csv_set_opts(csv, 0);
    csv_fini(csv, nullptr, nullptr, nullptr);
    csv_set_opts(csv, strict);
}

void ig_csv_splitter_start(ig_csv_splitter *splitter, const ig_csv_file *file, char delimiter,
                           size_t keep)
{
    if (!splitter->file)
        csv_init(&splitter->csv, 0);
    reset(&splitter->csv);
    csv_set_delim(&splitter->csv, (unsigned char)delimiter);
    splitter->file = file;
    splitter->keep = keep;
    splitter->prefix = 0;
    ig_buffer_clear(&splitter->text);
    ig_buffer_clear(&splitter->cells);
    ig_buffer_reserve(&splitter->text, LEAST_GROWTH);
    ig_buffer_reserve(&splitter->cells, LEAST_GROWTH);
}

void ig_csv_splitter_free(ig_csv_splitter *splitter)
{
    if (splitter->file)
        csv_free(&splitter->csv);
    ingest_buffer_free(&splitter->text);
    ingest_buffer_free(&splitter->cells);
}

static void on_field(void *value, size_t size, void *self)
{
    ig_csv_splitter *splitter = self;
    ig_csv_record *record = splitter->record;
    record->count++;
    size -= splitter->prefix;
    if (size) {
        record->filled = record->count;
        record->values++;
    }
    if (size > splitter->file->field_bytes) {
        splitter->outcome = IG_CSV_LONG_FIELD;
    } else if (record->count <= splitter->keep) {
        ig_cell cell = {(uint32_t)splitter->text.size, (uint32_t)size};
        ig_buffer_add(&splitter->cells, &cell, sizeof cell);
        ig_buffer_add(&splitter->text, (const char *)value + splitter->prefix, size);
    }
    splitter->prefix = 0;
}

static void on_record(int, void *self)
{
    ig_csv_splitter *splitter = self;
    if (splitter->outcome == IG_CSV_NO_MORE)
        splitter->outcome = IG_CSV_RECORD;
}

/*
 * Tab-separated text is often written with no quoting at all, so a field such as `"Ace" tools` is
 * read again as plain text, behind a letter that hides its first quote from libcsv.
 */
static bool restart_unquoted(ig_csv_splitter *splitter, const char *text, size_t *at)
{
    struct csv_parser *csv = &splitter->csv;
    if (csv_get_delim(csv) != '\t')
        return false;
    for (size_t i = 0; i < csv->entry_pos; i++)
        if (csv->entry_buf[i] == '\t' || ig_csv_is_line_end((char)csv->entry_buf[i]))
            return false;
    while (*at > splitter->record->start && text[*at - 1] != '\t')
        --*at;
    *at += strspn(text + *at, " ");
    reset(csv);
    splitter->prefix = csv_parse(csv, "x", 1, on_field, on_record, splitter);
    return true;
}

/* Give libcsv text[at, end), and say how far it came. */
static size_t feed(ig_csv_splitter *splitter, const char *text, size_t at, size_t end)
{
    struct csv_parser *csv = &splitter->csv;
    /* Its buffer grows by a fixed step, which would make a long field quadratic. */
    csv_set_blk_size(csv, LEAST_GROWTH + csv_get_buffer_size(csv) / 4);
    while ((at += csv_parse(csv, text + at, end - at, on_field, on_record, splitter)) < end) {
        bool at_quote = csv_error(csv) == CSV_EPARSE;
        if (at_quote && !csv->quoted) {
            /* The strict mode must let an inch mark in unquoted text by. */
            csv_set_opts(csv, 0);
            at += csv_parse(csv, text + at, 1, on_field, on_record, splitter);
            csv_set_opts(csv, strict);
        } else if (!at_quote || !restart_unquoted(splitter, text, &at)) {
            splitter->outcome = at_quote ? IG_CSV_STRAY_QUOTE : IG_CSV_NO_MEMORY;
            break;
        }
    }
    return at;
}

static void split_record(ig_csv_splitter *splitter, const char *text, size_t end, bool final)
{
    ig_csv_record *record = splitter->record;
    struct csv_parser *csv = &splitter->csv;
    size_t at = record->start;
    splitter->outcome = IG_CSV_NO_MORE;
    while (at < end && splitter->outcome == IG_CSV_NO_MORE) {
        size_t most = end - at < PIECE_SIZE ? end : at + PIECE_SIZE;
        size_t stop = ig_csv_line_end(text, at, most);
        if (stop - record->start > splitter->file->row_bytes) {
            splitter->outcome = IG_CSV_LONG_ROW;
            break;
        }
        at = feed(splitter, text, at, stop + (stop < most));
        if (csv->entry_pos - csv->spaces > splitter->file->field_bytes + 1)
            splitter->outcome = IG_CSV_LONG_FIELD;
        /* To libcsv, a line of padding alone is no record at all. */
        if (stop < most && !record->count && !csv->quoted)
            on_record(0, splitter);
    }
    record->end = at;
    if (splitter->outcome == IG_CSV_NO_MORE && final &&
        csv_fini(csv, on_field, on_record, splitter) != 0)
        splitter->outcome = IG_CSV_OPEN_QUOTE;
}

ig_csv_outcome ig_csv_split(ig_csv_splitter *splitter, const char *text, size_t at, size_t end,
                            bool final, ig_csv_record *record)
{
    size_t cells_size = splitter->cells.size;
    splitter->record = record;
    do {
        while (at < end && ig_csv_is_line_end(text[at]))
            at++;
        ig_buffer_truncate(&splitter->cells, cells_size);
        *record = (ig_csv_record){.start = at, .first = cells_size / sizeof(ig_cell)};
        split_record(splitter, text, end, final);
        at = record->end;
    } while (splitter->outcome == IG_CSV_RECORD && !record->values);
    if (splitter->cells.failed || !ig_buffer_reserve(&splitter->text, IG_CELL_PADDING))
        return IG_CSV_NO_MEMORY;
    memset(splitter->text.data + splitter->text.size, 0, IG_CELL_PADDING);
    return splitter->outcome;
}

ingest_status ig_csv_split_fail(const ig_csv_file *file, const ig_block *block,
                                const ig_csv_record *record, ig_csv_outcome outcome,
                                ingest_error *err)
{
    static const char quoting[] = "close it, and write a quote inside a quoted value as \"\"";
    int64_t line = ig_csv_line_at(block, record->start);
    switch (outcome) {
    case IG_CSV_OPEN_QUOTE:
        return ig_fail_at(err, line,
                          "field %zu has an unclosed quote; %s, or send the file again if it was "
                          "cut off",
                          record->count + 1, quoting);
    case IG_CSV_STRAY_QUOTE:
        return ig_fail_at(err, line,
                          "field %zu has an unclosed quote: its next quote, on line %" PRId64
                          ", is followed by more text; %s",
                          record->count + 1, ig_csv_line_at(block, record->end), quoting);
    case IG_CSV_LONG_FIELD:
    case IG_CSV_LONG_ROW: {
        bool row = outcome == IG_CSV_LONG_ROW;
        return ig_fail_at(err, line,
                          "%s is longer than the limit of %zu bytes; look for an unclosed quote, "
                          "or raise \"%s\" in \"limits\"",
                          row ? "the row" : "a field", row ? file->row_bytes : file->field_bytes,
                          row ? "row_bytes" : "field_bytes");
    }
    default:
        return ig_no_memory(err);
    }
}
