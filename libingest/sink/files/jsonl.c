/* JSON Lines: an object a row, with every column. */
#include "sink/files/codec.h"

#include "format/reader.h"

#include <stdlib.h>

typedef struct jsonl_decoder {
    ig_reader *reader;
    ig_parser *parser;
    bool has_block;
    bool last_block;
    ig_builder rows;
} jsonl_decoder;

static ingest_status jsonl_encode(void *, ig_file_output *output, const ingest_batch *batch,
                                  ingest_error *err)
{
    for (size_t row = 0; row < batch->rows; row++) {
        ingest_batch_json(batch, row, &output->pending);
        IG_TRY(ig_file_output_add(output, "\n", 1, err));
    }
    return INGEST_OK;
}

static ingest_status jsonl_open(ig_file_input *input, void **out, ingest_error *err)
{
    static const ingest_rule rule = {.struct_size = sizeof rule, .format = INGEST_FORMAT_JSON};
    static const ingest_limits limits = {.struct_size = sizeof limits,
                                         .row_bytes = IG_CELL_MAX_SIZE,
                                         .field_bytes = IG_CELL_MAX_SIZE,
                                         .columns = INT32_MAX,
                                         .json_depth = 8};
    jsonl_decoder *decoder = *out = calloc(1, sizeof *decoder);
    if (decoder)
        decoder->parser = ig_parser_new();
    if (!decoder || !decoder->parser)
        return ig_no_memory(err);
    return ig_reader_open((ig_stream){ig_file_input_read, input}, input->path, &rule, &limits,
                          &decoder->reader, err);
}

static ingest_status next_cells(jsonl_decoder *decoder, const ig_cells **cells, ingest_error *err)
{
    for (*cells = nullptr; !*cells || !(*cells)->rows;) {
        if (!decoder->has_block && decoder->last_block)
            return INGEST_OK;
        if (!decoder->has_block)
            IG_TRY(ig_reader_next(decoder->reader, decoder->parser, &decoder->last_block, err));
        IG_TRY(ig_parser_next(decoder->parser, cells, err));
        decoder->has_block = *cells != nullptr;
    }
    return INGEST_OK;
}

static bool has_columns(const ig_cells *cells, const ingest_schema *schema)
{
    bool same = cells->field_count == schema->count;
    for (size_t i = 0; same && i < schema->count; i++)
        same = strlen(schema->columns[i].name) == cells->fields[i].name_size &&
               !memcmp(schema->columns[i].name, cells->fields[i].name, cells->fields[i].name_size);
    return same;
}

static ingest_status jsonl_decode(void *self, ig_file_input *input, const ingest_batch **batch,
                                  ingest_error *err)
{
    jsonl_decoder *decoder = self;
    const ig_cells *cells;
    *batch = nullptr;
    ingest_status status = next_cells(decoder, &cells, err);
    if (status == INGEST_ERR_CONTENT ||
        (status == INGEST_OK && cells && !has_columns(cells, input->schema)))
        return ingest_fail(err, INGEST_ERR_CORRUPT,
                           "%s is no longer the JSON that was written there", input->path);
    if (status != INGEST_OK || !cells)
        return status;
    IG_TRY(ig_builder_start(&decoder->rows, input->schema, err));
    for (size_t i = 0; i < cells->field_count; i++) {
        for (size_t row = 0; row < cells->rows; row++) {
            ig_cell cell = cells->fields[i].cells[row * cells->stride];
            IG_TRY(ig_column_add_text(&decoder->rows.columns[i], &input->schema->columns[i],
                                      cell.size_and_kind ? cells->text + cell.offset : nullptr,
                                      ig_cell_size(cell), input->path, err));
        }
    }
    return ig_builder_rows(&decoder->rows, batch, err);
}

static void jsonl_free_decoder(void *self)
{
    jsonl_decoder *decoder = self;
    ig_parser_free(decoder->parser);
    ig_reader_close(decoder->reader);
    ig_builder_free(&decoder->rows);
    free(decoder);
}

const ig_codec ig_jsonl_codec = {.encode = jsonl_encode,
                                 .open = jsonl_open,
                                 .decode = jsonl_decode,
                                 .free_decoder = jsonl_free_decoder};
