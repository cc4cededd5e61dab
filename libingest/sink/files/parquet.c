#include "sink/files/codec.h"

#include "parquet/reader.h"
#include "parquet/writer.h"

static ingest_status parquet_start(ig_file_output *output, const ingest_schema *schema,
                                   void **encoder, ingest_error *err)
{
    ig_parquet_writer *writer;
    IG_TRY(ig_parquet_writer_new(schema, (ig_parquet_output){ig_file_output_add, output}, &writer,
                                 err));
    *encoder = writer;
    return INGEST_OK;
}

static ingest_status parquet_encode(void *encoder, ig_file_output *, const ingest_batch *batch,
                                    ingest_error *err)
{
    return ig_parquet_write(encoder, batch->vectors, batch->rows, err);
}

static ingest_status parquet_finish(void *encoder, ingest_error *err)
{
    const ig_parquet_stats *stats;
    return ig_parquet_finish(encoder, &stats, err);
}

static void parquet_free_encoder(void *encoder)
{
    ig_parquet_writer_free(encoder);
}

static ingest_status parquet_open(ig_file_input *input, void **decoder, ingest_error *err)
{
    ig_parquet_reader *reader;
    ingest_status status = ig_parquet_open(input->bytes, &reader, err);
    if (status == INGEST_OK)
        *decoder = reader;
    else if (status == INGEST_ERR_CORRUPT && err)
        ingest_fail(err, status, "%s: %s", input->path, err->message);
    return status;
}

static ingest_status parquet_decode(void *decoder, ig_file_input *input, const ingest_batch **batch,
                                    ingest_error *err)
{
    return ig_parquet_next(decoder, input->only_column, batch, err);
}

static void parquet_free_decoder(void *decoder)
{
    ig_parquet_close(decoder);
}

const ig_codec ig_parquet_codec = {.start = parquet_start,
                                   .encode = parquet_encode,
                                   .finish = parquet_finish,
                                   .free_encoder = parquet_free_encoder,
                                   .open = parquet_open,
                                   .decode = parquet_decode,
                                   .free_decoder = parquet_free_decoder};
