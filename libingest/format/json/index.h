/*
 * Where a block's strings and numbers may end, as a bit for each byte. Each value starts where the
 * last one ended, so what counts is how soon an end is known, and bits tell it sooner than text.
 */
#ifndef IG_FORMAT_JSON_INDEX_H
#define IG_FORMAT_JSON_INDEX_H

#include "base/buffer.h"

#include <endian.h>

/* Start from zeros. */
typedef struct ig_json_index {
    ingest_buffer memory;
    const uint8_t *stops; /* quotes, backslashes and control characters */
    const uint8_t *non_digits;
} ig_json_index;

/* IG_CELL_PADDING bytes after `text` may be read. False when memory runs out. */
bool ig_json_index_text(ig_json_index *index, const char *text, size_t size);

/* At least 57 bits from that of byte `at` on, and zeros after them. */
static inline uint64_t ig_json_bits_from(const uint8_t *bits, size_t at)
{
    uint64_t word;
    memcpy(&word, bits + at / 8, sizeof word);
    return le64toh(word) >> at % 8;
}

#endif
