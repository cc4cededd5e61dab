#include "format/reader.h"

#include "base/buffer.h"
#include "base/text.h"
#include "format/decoder.h"
#include "format/grammar.h"
#include "format/sweep.h"
#include "format/unpack.h"

#include <stdlib.h>

enum {
    BLOCK_SIZE = 512 << 10,
    LOOK_AHEAD = 1 << 20, /* what a grammar may ask to see beyond its longest row */
    FORMATS = 2
};

struct ig_reader {
    ig_decoder decoder;
    const ig_grammar *grammar;
    void *file;
    size_t block_size;
    size_t row_bytes;
    ingest_buffer rest; /* what the last cut left */
    int64_t line;       /* of `rest` */
    uint64_t offset;    /* of `rest` in the text */
    bool after_cr;      /* the last cut came after a CR */
};

struct ig_parser {
    ig_block block;
    const ig_reader *reader;
    uint64_t offset; /* of the block in the text */
    size_t used;
    bool started;
    void *state;
    struct {
        void *state;
        void (*free)(void *state);
    } kept[FORMATS];
};

static const ig_grammar *grammar_for(const char *name, const ingest_rule *rule)
{
    static const struct {
        const char *extension;
        const ig_grammar *grammar;
    } known[] = {
        {".csv", &ig_csv_grammar},     {".json", &ig_json_grammar}, {".jsonl", &ig_json_grammar},
        {".ndjson", &ig_json_grammar}, {".tsv", &ig_csv_grammar},   {".txt", &ig_csv_grammar},
        {".psv", &ig_csv_grammar},     {".tab", &ig_csv_grammar},
    };
    if (rule->format != INGEST_FORMAT_BY_EXTENSION)
        return rule->format == INGEST_FORMAT_CSV ? &ig_csv_grammar : &ig_json_grammar;
    size_t length = ig_unpack_plain_length(name);
    for (size_t i = 0; i < IG_COUNT(known); i++)
        if (ig_ends_with_fold(name, length, known[i].extension))
            return known[i].grammar;
    return nullptr;
}

ingest_status ig_reader_check_rule(const ingest_rule *rule, ingest_error *err)
{
    const char *delimiter = rule->delimiter;
    if (delimiter && (strlen(delimiter) != 1 || (unsigned char)*delimiter > 0x7F ||
                      strchr("\"\r\n", *delimiter)))
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "\"delimiter\" must be one ASCII character other than a quote or a line "
                           "end, such as \";\" or \"\\t\"");
    if (rule->skip_rows < 0 || rule->skip_footer < 0)
        return ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" cannot be negative",
                           rule->skip_rows < 0 ? "skip_rows" : "skip_footer");
    ig_decoder decoder;
    IG_TRY(ig_decoder_open(&decoder, (ig_stream){}, rule->encoding, err));
    ig_decoder_close(&decoder);
    return INGEST_OK;
}

ingest_status ig_reader_open_as(const ig_grammar *grammar, size_t block_size, ig_stream stream,
                                const char *name, const ingest_rule *rule,
                                const ingest_limits *limits, ig_reader **out, ingest_error *err)
{
    *out = nullptr;
    size_t name_size = strlen(name) + 1;
    ig_reader *reader = malloc(sizeof *reader + name_size);
    if (!reader)
        return ig_no_memory(err);
    *reader = (ig_reader){.grammar = grammar, .block_size = block_size, .line = 1};
    reader->row_bytes =
        limits->row_bytes < IG_CELL_MAX_SIZE ? (size_t)limits->row_bytes : IG_CELL_MAX_SIZE;
    const char *kept_name = memcpy(reader + 1, name, name_size);
    ingest_status status = ig_decoder_open(&reader->decoder, stream, rule->encoding, err);
    if (status == INGEST_OK)
        status = grammar->open(kept_name, rule, limits, &reader->file, err);
    if (status == INGEST_OK)
        *out = reader;
    else
        ig_reader_close(reader);
    return status;
}

ingest_status ig_reader_open(ig_stream stream, const char *name, const ingest_rule *rule,
                             const ingest_limits *limits, ig_reader **out, ingest_error *err)
{
    const ig_grammar *grammar = grammar_for(name, rule);
    if (grammar)
        return ig_reader_open_as(grammar, BLOCK_SIZE, stream, name, rule, limits, out, err);
    *out = nullptr;
    return ig_fail_at(err, 0,
                      "this kind of file is not supported; if it holds CSV or JSON, set the rule's "
                      "\"format\" to \"csv\" or \"json\"");
}

void ig_reader_close(ig_reader *reader)
{
    if (!reader)
        return;
    if (reader->file)
        reader->grammar->close(reader->file);
    ig_decoder_close(&reader->decoder);
    ingest_buffer_free(&reader->rest);
    free(reader);
}

static ingest_status check_utf8(const ig_parser *parser, size_t from, size_t to, ingest_error *err)
{
    const char *text = parser->block.text.data;
    size_t at = from + ig_utf8_sweep(text + from, to - from);
    if (at == to)
        return INGEST_OK;
    const ig_decoder *decoder = &parser->reader->decoder;
    return ig_decoder_fail(decoder, parser->block.first_line + ig_count_lines(text, at),
                           decoder->mark_size + parser->offset + at, text[at], err);
}

/* `size`, or less if the text may end inside a character. */
static size_t whole_characters(const ig_block *block, size_t size)
{
    if (block->last || !size || size < block->text.size ||
        (unsigned char)block->text.data[size - 1] < 0x80)
        return size;
    size_t start = ig_utf8_cut(block->text.data, size, size - 1);
    return size - start < 4 && ig_utf8_valid(block->text.data + start, size - start) == 0 ? start
                                                                                          : size;
}

/* Read `size` more bytes into the parser's block, and let the grammar cut it. */
static ingest_status read_and_cut(ig_reader *reader, ig_parser *parser, size_t size,
                                  ingest_error *err)
{
    ig_block *block = &parser->block;
    IG_TRY(ig_decoder_read(&reader->decoder, &block->text, size, reader->line, err));
    memset(block->text.data + block->text.size, 0, IG_CELL_PADDING);
    block->first_line = reader->line - (reader->after_cr && block->text.data[0] == '\n');
    block->last = reader->decoder.ended;
    block->start = block->end = parser->used = 0;
    ingest_status status = reader->grammar->cut(reader->file, block, &parser->used, err);
    /* Whatever the grammar made of invalid text, the encoding is the cause to name. */
    if (status == INGEST_ERR_CONTENT)
        IG_TRY(check_utf8(parser, 0, whole_characters(block, block->text.size), err));
    parser->used = whole_characters(block, parser->used);
    return status;
}

static ingest_status fill_block(ig_reader *reader, ig_parser *parser, ingest_error *err)
{
    ig_block *block = &parser->block;
    size_t most = reader->row_bytes + LOOK_AHEAD;
    do {
        size_t held = block->text.size;
        size_t size = held < most && held > most / 2 ? most - held : held;
        IG_TRY(read_and_cut(reader, parser,
                            held < most && size > reader->block_size ? size : reader->block_size,
                            err));
        if (parser->used || block->last)
            return INGEST_OK;
    } while (block->text.size < most);
    return ig_fail_at(err, block->first_line,
                      "the row that starts here is longer than the limit of %zu bytes; look for an "
                      "unclosed quote, or raise \"row_bytes\" in \"limits\"",
                      reader->row_bytes);
}

/* The grammar's state for this thread, made on first use. */
static ingest_status choose_state(ig_parser *parser, const ig_grammar *grammar, ingest_error *err)
{
    size_t slot = parser->kept[0].state && parser->kept[0].free != grammar->parser_free;
    if (!parser->kept[slot].state) {
        parser->kept[slot].state = grammar->parser_new();
        parser->kept[slot].free = grammar->parser_free;
    }
    parser->state = parser->kept[slot].state;
    return parser->state ? INGEST_OK : ig_no_memory(err);
}

static ingest_status keep_rest(ig_reader *reader, const ig_block *block, size_t used,
                               ingest_error *err)
{
    reader->line = block->first_line + ig_count_lines(block->text.data, used);
    reader->offset += used;
    reader->after_cr = block->text.data[used - 1] == '\r';
    ig_buffer_clear(&reader->rest);
    ig_buffer_add(&reader->rest, block->text.data + used, block->text.size - used);
    return ig_buffer_status(&reader->rest, err);
}

ingest_status ig_reader_next(ig_reader *reader, ig_parser *parser, bool *last, ingest_error *err)
{
    ig_block *block = &parser->block;
    parser->reader = reader;
    parser->offset = reader->offset;
    parser->started = false;
    IG_TRY(choose_state(parser, reader->grammar, err));
    ig_buffer_clear(&block->text);
    ig_buffer_add(&block->text, reader->rest.data, reader->rest.size);
    IG_TRY(ig_buffer_status(&block->text, err));
    IG_TRY(fill_block(reader, parser, err));
    /* A header goes to every thread, so it cannot wait for this block's parser. */
    if (block->start < block->end)
        IG_TRY(check_utf8(parser, 0, block->start, err));
    else
        IG_TRY(check_utf8(parser, 0, parser->used, err));
    *last = block->last;
    return block->last ? INGEST_OK : keep_rest(reader, block, parser->used, err);
}

ig_parser *ig_parser_new(void)
{
    return calloc(1, sizeof(ig_parser));
}

ingest_status ig_parser_next(ig_parser *parser, const ig_cells **cells, ingest_error *err)
{
    const ig_grammar *grammar = parser->reader->grammar;
    ig_block *block = &parser->block;
    *cells = nullptr;
    if (!parser->started) {
        if (block->start < block->end)
            IG_TRY(check_utf8(parser, block->start,
                              block->end > parser->used ? block->end : parser->used, err));
        grammar->start(parser->state, parser->reader->file, block);
        parser->started = true;
    }
    return grammar->next(parser->state, cells, err);
}

void ig_parser_free(ig_parser *parser)
{
    if (!parser)
        return;
    for (size_t i = 0; i < FORMATS; i++)
        if (parser->kept[i].state)
            parser->kept[i].free(parser->kept[i].state);
    ingest_buffer_free(&parser->block.text);
    free(parser);
}
