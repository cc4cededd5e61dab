/* Reads any bytes as Parquet, as rows and as records, and writes the rows again. */
#include "../unit/parquet/samples.h"

#include <stdlib.h>

/* A few bytes can truthfully hold billions of rows, or megabytes of one string. */
enum { MOST_BATCHES = 8, MOST_RECORDS = 1000, MOST_RECORD_ROWS = 100000, MOST_COLUMNS = 64 };

static void read_rows(ig_parquet_reader *reader)
{
    const ingest_schema *found = ig_parquet_schema(reader);
    ingest_column columns[MOST_COLUMNS];
    ingest_schema schema = {found->count < MOST_COLUMNS ? found->count : MOST_COLUMNS, columns};
    for (size_t i = 0; i < schema.count; i++) {
        columns[i] = found->columns[i];
        if (columns[i].type == INGEST_OTHER)
            columns[i].type = INGEST_STRING;
    }
    ingest_buffer copy = {};
    ig_parquet_writer *writer;
    const ingest_batch *batch;
    ingest_status status = ig_parquet_writer_new(&schema, output_to(&copy), &writer, nullptr);
    for (int i = 0; i < MOST_BATCHES && status == INGEST_OK; i++) {
        if (ig_parquet_next(reader, nullptr, &batch, nullptr) != INGEST_OK || !batch)
            break;
        status = ig_parquet_write(writer, batch->vectors, batch->rows, nullptr);
    }
    if (status == INGEST_OK)
        ig_parquet_finish(writer, nullptr, nullptr);
    ig_parquet_writer_free(writer);
    ingest_buffer_free(&copy);
}

static ingest_status count_record(void *count, cJSON *value, ingest_error *)
{
    cJSON_Delete(value);
    return ++*(int *)count < MOST_RECORDS ? INGEST_OK : INGEST_ERR_CANCELLED;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ingest_buffer bytes = {.data = (char *)data, .size = size};
    ig_parquet_reader *reader;
    if (ig_parquet_open(ig_input_of(&bytes), &reader, nullptr) != INGEST_OK)
        return 0;
    read_rows(reader);
    if (ig_parquet_rows(reader) <= MOST_RECORD_ROWS)
        ig_parquet_read_records(reader, sample_fields, count_record, &(int){}, nullptr);
    ig_parquet_close(reader);
    return 0;
}
