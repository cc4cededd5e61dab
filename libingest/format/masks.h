/* A chunk of 64 bytes as bit masks, the lowest bit for the first byte. */
#ifndef IG_FORMAT_MASKS_H
#define IG_FORMAT_MASKS_H

#include "base/vector.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define IG_CHUNK 64

/* Which of a chunk's bytes are `a` or `b`. */
typedef uint64_t (*ig_matcher)(const char *chunk, char a, char b);

/* The top bit of each of eight bytes that is `c`. */
IG_INLINE uint64_t ig_match_word(const char *bytes, char c)
{
    const uint64_t ones = 0x0101010101010101U;
    const uint64_t low = 0x7F * ones;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    word = le64toh(word) ^ (uint8_t)c * ones;
    return ~(((word & low) + low) | word | low);
}

static inline uint64_t ig_match_portable(const char *chunk, char a, char b)
{
    uint64_t mask = 0;
    for (int i = 0; i < IG_CHUNK; i += 8) {
        uint64_t equal = ig_match_word(chunk + i, a) | ig_match_word(chunk + i, b);
        /* The product gathers each byte's top bit into the top byte. */
        mask |= (equal * 0x0002040810204081U >> 56) << i;
    }
    return mask;
}

IG_AVX2 static inline uint64_t ig_match_avx2(const char *chunk, char a, char b)
{
#ifdef __x86_64__
    uint64_t mask = 0;
    for (int i = 0; i < IG_CHUNK; i += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(chunk + i));
        __m256i equal = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(a)),
                                        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(b)));
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(equal) << i;
    }
    return mask;
#else
    return ig_match_portable(chunk, a, b);
#endif
}

IG_AVX512 static inline uint64_t ig_match_avx512(const char *chunk, char a, char b)
{
#ifdef __x86_64__
    __m512i bytes = _mm512_loadu_si512(chunk);
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(a)) |
           _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(b));
#else
    return ig_match_portable(chunk, a, b);
#endif
}

/* Bits from each opening quote up to its closing one. `before` is all ones if one is open. */
IG_INLINE uint64_t ig_inside_quotes(uint64_t quotes, uint64_t before)
{
    for (int shift = 1; shift < IG_CHUNK; shift *= 2)
        quotes ^= quotes << shift;
    return quotes ^ before;
}

/* The bytes that follow those of `mask`, given the same mask of the chunk before. */
IG_INLINE uint64_t ig_following(uint64_t mask, uint64_t previous)
{
    return mask << 1 | previous >> 63;
}

#endif
