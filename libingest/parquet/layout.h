/* Lays a file out: holds the pages of the open row group, then writes chunks and the footer. */
#ifndef IG_PARQUET_LAYOUT_H
#define IG_PARQUET_LAYOUT_H

#include "parquet/bounds.h"
#include "parquet/compress.h"
#include "parquet/writer.h"

/* Start from zeros and an `output`. */
typedef struct ig_pq_layout {
    ig_parquet_output output;
    ingest_buffer pages;  /* of every column, in the order that they were made */
    ingest_buffer body;   /* for callers to put a page together in */
    ingest_buffer unsent; /* gathered into large appends */
    ingest_buffer groups; /* the footer's row groups */
    uint64_t sent;
    size_t group_count;
    int64_t rows;
    int64_t group_bytes; /* uncompressed */
} ig_pq_layout;

/* The pages of one column in the open row group. Start from zeros. */
typedef struct ig_pq_chunk {
    size_t first, last, dictionary; /* where the bodies of these pages start; 0 for none */
    int64_t values;                 /* nulls too */
    int64_t nulls;
    ig_pq_bounds bounds;
    ig_pq_compressor compressor;
} ig_pq_chunk;

/*
 * The first takes and empties `body`. Given `values`, those follow it, and it has only levels.
 * Running out of memory in either shows in `pages`.
 */
void ig_pq_add_data_page(ig_pq_layout *layout, ig_pq_chunk *chunk, const ingest_buffer *values,
                         int encoding, size_t count, bool has_numbers);
void ig_pq_add_dictionary_page(ig_pq_layout *layout, ig_pq_chunk *chunk,
                               const ingest_buffer *entries, size_t count);

/* A row group is a beginning, a chunk for each leaf in order, and an end. */
void ig_pq_begin_group(ig_pq_layout *layout, size_t leaves);
ingest_status ig_pq_write_chunk(ig_pq_layout *layout, const ig_pq_chunk *chunk, ig_pq_physical type,
                                const char *const *path, size_t depth, ingest_error *err);
ingest_status ig_pq_end_group(ig_pq_layout *layout, int64_t rows, ingest_error *err);

/* `schema` starts with its root. */
ingest_status ig_pq_write_footer(ig_pq_layout *layout, const ig_pq_element *schema, size_t count,
                                 ingest_error *err);

/* Between row groups, give back the memory that only an open one needs. */
void ig_pq_layout_trim(ig_pq_layout *layout);
void ig_pq_layout_free(ig_pq_layout *layout);

#endif
