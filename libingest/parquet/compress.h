/*
 * Writes Snappy. libsnappy's compressor ends the process when it cannot allocate, and knows
 * nothing of columns; these need no memory but `out`, and are chosen by what the pages hold.
 */
#ifndef IG_PARQUET_COMPRESS_H
#define IG_PARQUET_COMPRESS_H

#include <ingest/common.h>

/* How one column's pages are compressed. Start from zeros. */
typedef struct ig_pq_compressor {
    uint8_t method;
    uint8_t phase;       /* the byte of an 8-byte number from which on it tends to repeat */
    uint8_t blocks_left; /* until the next sample */
} ig_pq_compressor;

/*
 * Append a page as Snappy: `levels`, which fit a block, and then `data`. With `has_numbers` that
 * ends with 8-byte numbers.
 */
void ig_pq_compress(ig_pq_compressor *compressor, const ingest_buffer *levels, const char *data,
                    size_t size, bool has_numbers, ingest_buffer *out);

#endif
