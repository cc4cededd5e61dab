/*
 * parquet-copy rows|records IN OUT: passes a file through the reader and the writer, so that
 * other engines can judge both. Prints JSON: each column's type and bounds, or the records.
 */
#include "samples.h"

#include "base/files.h"
#include "base/json.h"

#include <stdio.h>
#include <stdlib.h>

static ingest_error err;

static void must(ingest_status status)
{
    if (status == INGEST_OK)
        return;
    fprintf(stderr, "%s\n", err.message);
    _Exit(status);
}

static void describe(const ingest_schema *schema, const ig_parquet_stats *stats, ingest_buffer *out)
{
    ig_buffer_char(out, '{');
    for (size_t i = 0; i < schema->count; i++) {
        char scratch[INGEST_TEXT_SIZE];
        ingest_column bounds[] = {schema->columns[i], schema->columns[i]};
        bounds[0].name = "min";
        bounds[1].name = "max";
        ig_json_key(out, schema->columns[i].name);
        ig_buffer_char(out, '{');
        ig_json_text(out, "type", ingest_column_type(&schema->columns[i], scratch));
        ig_json_int(out, "nulls", stats[i].null_count);
        ig_json_key(out, "bounds");
        ingest_vector vectors[] = {stats[i].min, stats[i].max};
        must(ingest_batch_json(&(ingest_batch){&(ingest_schema){2, bounds}, 1, vectors}, 0, out));
        ig_buffer_char(out, '}');
    }
    ig_buffer_char(out, '}');
}

/* Columns that the reader has no type for become strings, and stay null. */
static void copy_rows(ig_parquet_reader *reader, ingest_buffer *copy, ingest_buffer *report)
{
    const ingest_schema *found = ig_parquet_schema(reader);
    ingest_column *columns = calloc(found->count + 1, sizeof *columns);
    for (size_t i = 0; i < found->count; i++) {
        columns[i] = found->columns[i];
        if (columns[i].type == INGEST_OTHER)
            columns[i].type = INGEST_STRING;
    }
    ingest_schema schema = {found->count, columns};
    ig_parquet_writer *writer;
    must(ig_parquet_writer_new(&schema, output_to(copy), &writer, &err));
    for (;;) {
        const ingest_batch *batch;
        must(ig_parquet_next(reader, nullptr, &batch, &err));
        if (!batch)
            break;
        must(ig_parquet_write(writer, batch->vectors, batch->rows, &err));
    }
    const ig_parquet_stats *stats;
    must(ig_parquet_finish(writer, &stats, &err));
    describe(found, stats, report);
    ig_parquet_writer_free(writer);
    free(columns);
}

static void copy_records(ig_parquet_reader *reader, ingest_buffer *copy, ingest_buffer *report)
{
    cJSON *items = cJSON_CreateArray();
    must(ig_parquet_read_records(reader, sample_fields, collect_record, items, &err));
    size_t count = 0;
    cJSON **records = calloc((size_t)cJSON_GetArraySize(items) + 1, sizeof *records);
    cJSON *item;
    cJSON_ArrayForEach (item, items) {
        records[count] = cJSON_CreateObject();
        cJSON_AddItemReferenceToObject(records[count++], "item", item);
    }
    must(ig_parquet_write_records(sample_fields, (const cJSON *const *)records, count,
                                  output_to(copy), &err));
    char *text = cJSON_PrintUnformatted(items);
    ig_buffer_text(report, text);
    cJSON_free(text);
    while (count)
        cJSON_Delete(records[--count]);
    free(records);
    cJSON_Delete(items);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return INGEST_ERR_CONFIG;
    ingest_storage storage;
    ingest_buffer original = {}, copy = {}, report = {};
    ig_parquet_reader *reader;
    must(ingest_storage_local(&storage, &err));
    must(ig_file_read(&storage, argv[2], &original, &err));
    must(ig_parquet_open(ig_input_of(&original), &reader, &err));
    (strcmp(argv[1], "records") == 0 ? copy_records : copy_rows)(reader, &copy, &report);
    must(ig_file_write(&storage, argv[3], INGEST_CREATE_REPLACE | INGEST_CREATE_UNSYNCED, copy.data,
                       copy.size, &err));
    puts(report.data);
    ig_parquet_close(reader);
    storage.vtable->destroy(storage.self);
    ingest_buffer_free(&original);
    ingest_buffer_free(&copy);
    ingest_buffer_free(&report);
    return 0;
}
