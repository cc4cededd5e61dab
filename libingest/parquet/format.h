/* The vocabulary of the Parquet format. Enumerations have the numbers that files hold. */
#ifndef IG_PARQUET_FORMAT_H
#define IG_PARQUET_FORMAT_H

#include "base/inline.h"

#include <ingest/common.h>

#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are copied to files as they are");

#define IG_PQ_MAGIC "PAR1"
#define IG_PQ_GOLDEN UINT64_C(0x9E3779B97F4A7C15) /* a multiplier that hashes */

/* Buffers of values have this much room after their end, so that loops move whole words. */
enum { IG_PQ_LOOSE = 32, IG_PQ_SLACK = 2 * IG_PQ_LOOSE };

typedef enum ig_pq_physical {
    IG_PQ_GROUP = -1,
    IG_PQ_BOOLEAN,
    IG_PQ_INT32,
    IG_PQ_INT64,
    IG_PQ_INT96,
    IG_PQ_FLOAT,
    IG_PQ_DOUBLE,
    IG_PQ_BYTES,
    IG_PQ_FIXED
} ig_pq_physical;

typedef enum ig_pq_repetition { IG_PQ_REQUIRED, IG_PQ_OPTIONAL, IG_PQ_REPEATED } ig_pq_repetition;

enum { IG_PQ_DATA_PAGE = 0, IG_PQ_DICTIONARY_PAGE = 2, IG_PQ_DATA_PAGE_V2 = 3 };

enum {
    IG_PQ_PLAIN = 0,
    IG_PQ_PLAIN_DICTIONARY = 2,
    IG_PQ_RLE = 3,
    IG_PQ_BIT_PACKED = 4,
    IG_PQ_DELTA_BINARY_PACKED = 5,
    IG_PQ_DELTA_LENGTH_BYTE_ARRAY = 6,
    IG_PQ_DELTA_BYTE_ARRAY = 7,
    IG_PQ_RLE_DICTIONARY = 8,
    IG_PQ_BYTE_STREAM_SPLIT = 9
};

enum { IG_PQ_UNCOMPRESSED = 0, IG_PQ_SNAPPY = 1, IG_PQ_GZIP = 2, IG_PQ_ZSTD = 6 };

/* The fields of the LogicalType union. */
typedef enum ig_pq_logical {
    IG_PQ_UNKNOWN = -1,
    IG_PQ_BARE = 0,
    IG_PQ_STRING = 1,
    IG_PQ_MAP = 2,
    IG_PQ_LIST = 3,
    IG_PQ_ENUM = 4,
    IG_PQ_DECIMAL = 5,
    IG_PQ_DATE = 6,
    IG_PQ_TIMESTAMP = 8,
    IG_PQ_INTEGER = 10,
    IG_PQ_NULL = 11,
    IG_PQ_JSON = 12
} ig_pq_logical;

/* The older annotations that LogicalType replaces. Integers come in 8, 16, 32 and 64 bits. */
enum {
    IG_PQ_CONVERTED_UTF8 = 0,
    IG_PQ_CONVERTED_MAP = 1,
    IG_PQ_CONVERTED_LIST = 3,
    IG_PQ_CONVERTED_ENUM = 4,
    IG_PQ_CONVERTED_DECIMAL = 5,
    IG_PQ_CONVERTED_DATE = 6,
    IG_PQ_CONVERTED_MILLIS = 9,
    IG_PQ_CONVERTED_MICROS = 10,
    IG_PQ_CONVERTED_UINT8 = 11,
    IG_PQ_CONVERTED_INT8 = 15,
    IG_PQ_CONVERTED_JSON = 19
};

enum { IG_PQ_MILLIS = 1, IG_PQ_MICROS, IG_PQ_NANOS };

/* A node of a schema, which is stored depth first. */
typedef struct ig_pq_element {
    const char *name;
    ig_pq_physical physical;
    ig_pq_repetition repetition;
    ig_pq_logical logical;
    int32_t children;
    int32_t length; /* of an IG_PQ_FIXED */
    int32_t precision, scale;
    uint8_t bits, unit;
    bool is_unsigned, zoneless;
} ig_pq_element;

/* Bytes in a PLAIN value; 0 for booleans and byte arrays. */
static inline size_t ig_pq_width(const ig_pq_element *element)
{
    static const uint8_t widths[IG_PQ_FIXED] = {0, 4, 8, 12, 4, 8, 0};
    return element->physical == IG_PQ_FIXED ? (size_t)element->length : widths[element->physical];
}

static inline size_t ig_pq_least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The bits that it takes to hold `largest`. */
static inline unsigned ig_pq_bit_width(uint32_t largest)
{
    return largest ? 32 - (unsigned)__builtin_clz(largest) : 0;
}

IG_INLINE uint32_t ig_pq_load32(const void *from)
{
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

IG_INLINE uint64_t ig_pq_load64(const void *from)
{
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

/* IG_PQ_LOOSE bytes, of which the first `size` (at most that many) are all ones. */
IG_INLINE const char *ig_pq_mask(size_t size)
{
    static const int64_t ramp[2 * IG_PQ_LOOSE / 8] = {-1, -1, -1, -1};
    return (const char *)ramp + IG_PQ_LOOSE - size;
}

/* A memcpy that may read and write up to IG_PQ_LOOSE bytes too many. */
IG_INLINE void ig_pq_copy_loosely(char *to, const char *from, size_t size)
{
    if (size <= IG_PQ_LOOSE)
        memcpy(to, from, IG_PQ_LOOSE);
    else
        memcpy(to, from, size);
}

#endif
