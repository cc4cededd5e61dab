/* What the Parquet test programs and the fuzzer share. */
#ifndef TESTS_PARQUET_SAMPLES_H
#define TESTS_PARQUET_SAMPLES_H

#include "base/buffer.h"
#include "parquet/records.h"

static const ig_record_field place_fields[] = {
    {"city", IG_RECORD_STRING, nullptr},
    {"floor", IG_RECORD_INT32, nullptr},
    {},
};

static const ig_record_field item_fields[] = {
    {"name", IG_RECORD_STRING, nullptr},
    {"size", IG_RECORD_INT64, nullptr},
    {"fresh", IG_RECORD_BOOLEAN, nullptr},
    {"labels", IG_RECORD_STRING_LIST, nullptr},
    {"tags", IG_RECORD_STRING_MAP, nullptr},
    {"place", IG_RECORD_STRUCT, place_fields},
    {},
};

static const ig_record_field sample_fields[] = {{"item", IG_RECORD_STRUCT, item_fields}, {}};

static inline ingest_status append_to_buffer(void *self, const void *data, size_t size,
                                             ingest_error *err)
{
    ig_buffer_add(self, data, size);
    return ig_buffer_status(self, err);
}

static inline ig_parquet_output output_to(ingest_buffer *file)
{
    return (ig_parquet_output){append_to_buffer, file};
}

/* An ig_record_fn that adds to a cJSON array. */
static inline ingest_status collect_record(void *array, cJSON *value, ingest_error *)
{
    cJSON_AddItemToArray(array, value);
    return INGEST_OK;
}

#endif
