/* CSV with a header. Text is always quoted, so that "" is the empty string and nothing a null. */
#include "sink/files/codec.h"

#include <csv.h>
#include <stdlib.h>

enum { CHUNK = 256 << 10 };

typedef struct csv_decoder {
    struct csv_parser parser;
    const ig_file_input *input;
    ig_builder rows;
    /* A chunk ends anywhere, so a row joins the others only once it is whole. */
    ingest_buffer row; /* for each field its size, or SIZE_MAX for a null, and then its bytes */
    size_t fields;
    bool past_header;
    bool ended;
    ingest_status status;
    ingest_error *err;
    char chunk[CHUNK];
} csv_decoder;

static void add_quoted(ingest_buffer *out, const char *text, size_t size)
{
    size_t most = 2 * size + 2;
    if (ig_buffer_reserve(out, most))
        out->size += csv_write(out->data + out->size, most, text, size);
}

static ingest_status csv_start(ig_file_output *output, const ingest_schema *schema, void **,
                               ingest_error *err)
{
    for (size_t i = 0; i < schema->count; i++) {
        add_quoted(&output->pending, schema->columns[i].name, strlen(schema->columns[i].name));
        ig_buffer_char(&output->pending, i + 1 < schema->count ? ',' : '\n');
    }
    return ig_buffer_status(&output->pending, err);
}

static ingest_status csv_encode(void *, ig_file_output *output, const ingest_batch *batch,
                                ingest_error *err)
{
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < batch->schema->count; i++) {
            char scratch[INGEST_TEXT_SIZE];
            size_t size;
            const char *text = ingest_batch_text(batch, i, row, scratch, &size);
            if (i)
                ig_buffer_char(&output->pending, ',');
            if (text && batch->schema->columns[i].type == INGEST_STRING)
                add_quoted(&output->pending, text, size);
            else if (text)
                ig_buffer_add(&output->pending, text, size);
        }
        IG_TRY(ig_file_output_add(output, "\n", 1, err));
    }
    return INGEST_OK;
}

static ingest_status fail_damaged(const csv_decoder *decoder, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_CORRUPT, "%s is no longer the CSV that was written there",
                       decoder->input->path);
}

static void end_field(void *text, size_t size, void *context)
{
    csv_decoder *decoder = context;
    ig_buffer_add(&decoder->row, &(size_t){text ? size : SIZE_MAX}, sizeof size);
    if (text)
        ig_buffer_add(&decoder->row, text, size);
    decoder->fields++;
}

static ingest_status add_row(csv_decoder *decoder, ingest_error *err)
{
    const ingest_schema *schema = decoder->input->schema;
    IG_TRY(ig_buffer_status(&decoder->row, err));
    if (decoder->fields != schema->count)
        return fail_damaged(decoder, err);
    const char *at = decoder->row.data;
    for (size_t i = 0; decoder->past_header && i < schema->count; i++) {
        size_t size;
        memcpy(&size, at, sizeof size);
        at += sizeof size;
        IG_TRY(ig_column_add_text(&decoder->rows.columns[i], &schema->columns[i],
                                  size == SIZE_MAX ? nullptr : at, size, decoder->input->path,
                                  err));
        at += size == SIZE_MAX ? 0 : size;
    }
    return INGEST_OK;
}

static void end_row(int, void *context)
{
    csv_decoder *decoder = context;
    if (decoder->status == INGEST_OK)
        decoder->status = add_row(decoder, decoder->err);
    ig_buffer_clear(&decoder->row);
    decoder->fields = 0;
    decoder->past_header = true;
}

static ingest_status csv_open(ig_file_input *input, void **out, ingest_error *err)
{
    csv_decoder *decoder = *out = malloc(sizeof *decoder);
    if (!decoder)
        return ig_no_memory(err);
    memset(decoder, 0, offsetof(csv_decoder, chunk));
    decoder->input = input;
    csv_init(&decoder->parser, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
    return INGEST_OK;
}

static ingest_status parse_chunk(csv_decoder *decoder, ig_file_input *input, ingest_error *err)
{
    size_t got;
    IG_TRY(ig_file_input_read(input, decoder->chunk, CHUNK, &got, err));
    decoder->ended = got < CHUNK;
    decoder->err = err;
    /* libcsv grows a field's buffer by this much, and by default in steps too small. */
    csv_set_blk_size(&decoder->parser, csv_get_buffer_size(&decoder->parser) + 1024);
    bool parsed =
        csv_parse(&decoder->parser, decoder->chunk, got, end_field, end_row, decoder) == got &&
        (!decoder->ended || csv_fini(&decoder->parser, end_field, end_row, decoder) == 0);
    IG_TRY(decoder->status);
    if (parsed)
        return INGEST_OK;
    return csv_error(&decoder->parser) == CSV_EPARSE ? fail_damaged(decoder, err)
                                                     : ig_no_memory(err);
}

static ingest_status csv_decode(void *self, ig_file_input *input, const ingest_batch **batch,
                                ingest_error *err)
{
    csv_decoder *decoder = self;
    IG_TRY(ig_builder_start(&decoder->rows, input->schema, err));
    for (*batch = nullptr; !*batch && !decoder->ended;) {
        IG_TRY(parse_chunk(decoder, input, err));
        IG_TRY(ig_builder_rows(&decoder->rows, batch, err));
    }
    return INGEST_OK;
}

static void csv_free_decoder(void *self)
{
    csv_decoder *decoder = self;
    csv_free(&decoder->parser);
    ig_builder_free(&decoder->rows);
    ingest_buffer_free(&decoder->row);
    free(decoder);
}

const ig_codec ig_csv_codec = {.start = csv_start,
                               .encode = csv_encode,
                               .open = csv_open,
                               .decode = csv_decode,
                               .free_decoder = csv_free_decoder};
