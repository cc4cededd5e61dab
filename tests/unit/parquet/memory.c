/* Fails each allocation of a write and a read in turn. The linker sends them here. */
#include "samples.h"

#include "support/allocations.h"
#include "support/support.h"

#include <stdlib.h>

enum { ROWS = 9000 };

static int64_t counts[ROWS];
static int32_t offsets[ROWS + 1];
static uint8_t alternate[ROWS / 8];
static char letters[ROWS];
static const cJSON *record;

static ingest_status write_rows(ingest_buffer *file)
{
    static const ingest_column columns[] = {{.name = "count", .type = INGEST_LONG},
                                            {.name = "letter", .type = INGEST_STRING},
                                            {.name = "same", .type = INGEST_LONG},
                                            {.name = "flag", .type = INGEST_BOOLEAN}};
    static const ingest_schema schema = {IG_COUNT(columns), columns};
    static const int64_t zeros[ROWS];
    ingest_vector vectors[] = {{.values = counts},
                               {ROWS / 2, alternate, offsets, letters, false},
                               {.values = zeros, .uniform = true},
                               {.values = alternate}};
    ig_parquet_writer *writer;
    IG_TRY(ig_parquet_writer_new(&schema, output_to(file), &writer, nullptr));
    ingest_status status = ig_parquet_write(writer, vectors, ROWS, nullptr);
    if (status == INGEST_OK)
        status = ig_parquet_finish(writer, nullptr, nullptr);
    ig_parquet_writer_free(writer);
    return status;
}

static ingest_status drop_record(void *, cJSON *value, ingest_error *)
{
    cJSON_Delete(value);
    return INGEST_OK;
}

static ingest_status write_and_read(bool as_records)
{
    ingest_buffer file = {};
    ig_parquet_reader *reader = nullptr;
    ingest_status status =
        as_records ? ig_parquet_write_records(sample_fields, &record, 1, output_to(&file), nullptr)
                   : write_rows(&file);
    if (status == INGEST_OK)
        status = ig_parquet_open(ig_input_of(&file), &reader, nullptr);
    if (status == INGEST_OK)
        status = ig_parquet_read_records(reader, sample_fields, drop_record, nullptr, nullptr);
    for (const ingest_batch *batch = &(ingest_batch){}; status == INGEST_OK && batch;)
        status = ig_parquet_next(reader, nullptr, &batch, nullptr);
    ig_parquet_close(reader);
    ingest_buffer_free(&file);
    return status;
}

START_TEST(every_failed_allocation_is_reported_as_such)
{
    for (int32_t i = 0; i < ROWS; i++) {
        counts[i] = offsets[i + 1] = i + 1;
        letters[i] = (char)('a' + i % 23);
        alternate[i / 8] = 0x55;
    }
    cJSON_InitHooks(&(cJSON_Hooks){malloc, free});
    record = cJSON_Parse("{\"item\":{\"name\":\"n\",\"size\":1,\"fresh\":true,\"labels\":[\"l\"],"
                         "\"tags\":{\"k\":\"v\"},\"place\":{\"floor\":1}}}");
    long failures = 0;
    for (bool failed = true; failed; failures += failed) {
        fail_allocation(failures + 1);
        ingest_status status = write_and_read(_i);
        failed = stop_failing_allocations();
        ck_assert_msg(status == (failed ? INGEST_ERR_MEMORY : INGEST_OK), "allocation %ld gave %d",
                      failures, status);
    }
    ck_assert_int_gt(failures, 20);
    cJSON_Delete((cJSON *)record);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_failed_allocation_is_reported_as_such, 0, 2);
}
