/*
 * Snappy from a few probes: earlier bytes are looked for only at anchors, where a repeat is likely
 * to start. No probe waits for the outcome of another, so it takes a fraction of a full search.
 */
#ifndef IG_PARQUET_PROBE_H
#define IG_PARQUET_PROBE_H

#include <stddef.h>

typedef enum ig_pq_anchors {
    IG_PQ_AT_NUMBERS,        /* every eighth byte, from `phase` on */
    IG_PQ_AT_WORDS,          /* before each word, and before the text of each string */
    IG_PQ_AT_WORDS_AND_SIZES /* the same, but a string's is in its size */
} ig_pq_anchors;

/* Compress at most IG_PQ_BLOCK bytes, and give the end of the output. */
char *ig_pq_put_probed(char *to, const char *from, size_t size, ig_pq_anchors anchors,
                       size_t phase);

/* It is one of these, which all write the same bytes. */
char *ig_pq_put_probed_avx512(char *to, const char *from, size_t size, ig_pq_anchors anchors,
                              size_t phase);
char *ig_pq_put_probed_avx2(char *to, const char *from, size_t size, ig_pq_anchors anchors,
                            size_t phase);
char *ig_pq_put_probed_portably(char *to, const char *from, size_t size, ig_pq_anchors anchors,
                                size_t phase);

#endif
