/*
 * Rows for the sink suite. Every value follows from its row's id and its column, so whatever a
 * sink gives back can be checked without keeping what went in.
 */
#ifndef IG_CONFORMANCE_SAMPLE_H
#define IG_CONFORMANCE_SAMPLE_H

#include "frame.h"

/* Row N of load L has the id L * IG_LOAD_ROWS + N. */
enum { IG_LOAD_ROWS = 256, IG_MOST_LOADS = 16, IG_SAMPLE_COLUMNS = 13 };

/* Every type. The second adds a column that is null in load 1; the third makes a long a string. */
extern const ingest_schema ig_first_schema, ig_longer_schema, ig_widened_schema;

typedef struct ig_sample {
    ingest_batch batch;
    ingest_vector vectors[IG_SAMPLE_COLUMNS];
    struct {
        uint8_t validity[IG_LOAD_ROWS / 8];
        alignas(16) unsigned char values[IG_LOAD_ROWS * 16];
        char text[IG_LOAD_ROWS * 32];
    } columns[IG_SAMPLE_COLUMNS];
} ig_sample;

/* Up to IG_LOAD_ROWS rows, valid until the sample is filled again. */
const ingest_batch *ig_sample_fill(ig_sample *sample, const ingest_schema *schema,
                                   const int64_t *ids, size_t rows);

/* Hold a row against what it should be under `schema`, and give its id. `sample` is scratch. */
ingest_status ig_sample_check(ig_sample *sample, const ingest_schema *schema,
                              const ingest_batch *batch, size_t row, int64_t *id,
                              ingest_error *err);

#endif
