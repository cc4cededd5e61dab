/* Writes Parquet files with V1 pages and Snappy. A writer belongs to one thread at a time. */
#ifndef IG_PARQUET_WRITER_H
#define IG_PARQUET_WRITER_H

#include <ingest/batch.h>

/* Takes a file's bytes in order. */
typedef struct ig_parquet_output {
    ingest_status (*append)(void *self, const void *data, size_t size, ingest_error *err);
    void *self;
} ig_parquet_output;

/* What one column holds over the whole file. */
typedef struct ig_parquet_stats {
    int64_t null_count;
    /* One-row vectors of the column's type, null if there is no value or no bound (NaN). */
    ingest_vector min, max;
} ig_parquet_stats;

typedef struct ig_parquet_writer ig_parquet_writer;

/*
 * `schema` is borrowed and has no INGEST_OTHER column; `bits`, `zoneless` and `not_null` are
 * honoured. Nothing is appended before the first row group ends. An idle writer is small.
 */
ingest_status ig_parquet_writer_new(const ingest_schema *schema, ig_parquet_output output,
                                    ig_parquet_writer **out, ingest_error *err);

/* Add rows, given one vector for each column. As cheap for one row as for thousands. */
ingest_status ig_parquet_write(ig_parquet_writer *writer, const ingest_vector *vectors, size_t rows,
                               ingest_error *err);

/* The memory that a flush would give back. The writer ends a row group itself at 8 to 16 MiB. */
size_t ig_parquet_buffered(const ig_parquet_writer *writer);

/* End the row group now, and give its memory back. */
ingest_status ig_parquet_flush(ig_parquet_writer *writer, ingest_error *err);

/* Write the footer. `*stats` has one entry a column, valid until the writer is freed. */
ingest_status ig_parquet_finish(ig_parquet_writer *writer, const ig_parquet_stats **stats,
                                ingest_error *err);

void ig_parquet_writer_free(ig_parquet_writer *writer);

#endif
