/* Snappy's two elements: bytes as they are, and a copy of earlier ones. */
#ifndef IG_PARQUET_SNAPPY_H
#define IG_PARQUET_SNAPPY_H

#include "parquet/format.h"

/* What is compressed at once, so that places and distances fit 16 bits. */
enum { IG_PQ_BLOCK = 1 << 16 };

enum { IG_PQ_NEAR_COPY = 1, IG_PQ_FAR_COPY = 2, IG_PQ_LONG_LITERAL = 61 << 2 };
enum {
    IG_PQ_NEAR = 2048,
    IG_PQ_LONGEST_NEAR_COPY = 11,
    IG_PQ_LONGEST_COPY = 64,
    IG_PQ_LONGEST_SHORT_LITERAL = 60
};

/* A copy in two bytes and in three, of numbers or of vectors of them. */
#define IG_PQ_NEAR_CODE(distance, size) \
    (IG_PQ_NEAR_COPY | ((size) - 4) << 2 | (distance) >> 8 << 5 | ((distance) & 0xFF) << 8)
#define IG_PQ_FAR_CODE(distance, size) (IG_PQ_FAR_COPY | ((size) - 1) << 2 | (distance) << 8)

static inline char *ig_pq_put_exact_literal(char *to, const char *from, size_t size)
{
    if (!size)
        return to;
    /* Rust's decoder, in delta-rs and Polars, refuses a long form that ends a page too soon. */
    bool is_short = size <= IG_PQ_LONGEST_SHORT_LITERAL;
    uint32_t tag = (uint32_t)(is_short ? (size - 1) << 2 : IG_PQ_LONG_LITERAL | (size - 1) << 8);
    memcpy(to, &tag, sizeof tag);
    to += is_short ? 1 : 3;
    memcpy(to, from, size);
    return to + size;
}

/* Reads IG_PQ_LOOSE bytes at least. */
IG_INLINE char *ig_pq_put_literal(char *to, const char *from, size_t size)
{
    if (size > IG_PQ_LOOSE)
        return ig_pq_put_exact_literal(to, from, size);
    *to = (char)((size - 1) << 2);
    memcpy(to + 1, from, IG_PQ_LOOSE);
    return to + size + (size > 0);
}

/* Gives the bytes that the copy takes. Both forms are made, to choose one without a branch. */
IG_INLINE size_t ig_pq_put_copy(char *to, uint32_t distance, uint32_t size)
{
    uint32_t near = IG_PQ_NEAR_CODE(distance, size);
    uint32_t far = IG_PQ_FAR_CODE(distance, size);
    uint32_t is_near = (size <= IG_PQ_LONGEST_NEAR_COPY) & (distance < IG_PQ_NEAR);
    memcpy(to, &(uint32_t){far ^ ((near ^ far) & -is_near)}, sizeof(uint32_t));
    return 3 - is_near;
}

/* At most 7, for two words that differ by `difference`. */
IG_INLINE size_t ig_pq_equal_bytes(uint64_t difference)
{
    return (size_t)__builtin_ctzll(difference | UINT64_C(1) << 63) / 8;
}

#endif
