/* What the probes of one block share, however many are made at once. */
#ifndef IG_PARQUET_PROBE_BLOCK_H
#define IG_PARQUET_PROBE_BLOCK_H

#include "parquet/probe.h"
#include "parquet/snappy.h"

enum {
    /* A probe compares this many bytes before its anchor, and from it on. */
    BEHIND = 8,
    AHEAD = 24,
    SHORTEST_COPY = 4,
    CHUNK = 64,
    FIRST_ANCHOR = 2 * BEHIND,
    TABLE_BITS = 13
};

typedef struct block {
    const char *from;
    size_t end;   /* of the anchors */
    size_t sent;  /* bytes that the output covers */
    size_t reach; /* of any repeat found, used or not, so that each is judged without the others */
    uint16_t seen[1 << TABLE_BITS]; /* places, less BEHIND */
} block;

static inline void start_block(block *b, const char *from, size_t size)
{
    b->from = from;
    b->end = size < 2 * CHUNK
                 ? 0
                 : (size - AHEAD - IG_PQ_LOOSE - FIRST_ANCHOR) / CHUNK * CHUNK + FIRST_ANCHOR;
    b->sent = b->reach = 0;
    memset(b->seen, 0, sizeof b->seen);
}

/* The last anchor that started like this one. */
IG_INLINE size_t swap_place(block *b, size_t at, ig_pq_anchors anchors)
{
    unsigned hashed = anchors == IG_PQ_AT_NUMBERS ? SHORTEST_COPY : 6;
    uint16_t *place = &b->seen[ig_pq_load64(b->from + at) * (IG_PQ_GOLDEN << (64 - 8 * hashed)) >>
                               (64 - TABLE_BITS)];
    size_t earlier = *place + BEHIND;
    *place = (uint16_t)(at - BEHIND);
    return earlier;
}

#endif
