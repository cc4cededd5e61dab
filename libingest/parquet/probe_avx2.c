/* What probe_steps.h needs, for eight anchors at a time. */
#include "base/vector.h"
#include "parquet/probe.h"

#ifdef __x86_64__
#define WIDE IG_AVX2 IG_INLINE

enum { LANES = 8 };

typedef uint32_t lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef __m256i some_lanes;

WIDE lanes larger(lanes a, lanes b)
{
    return (lanes)_mm256_max_epu32((__m256i)a, (__m256i)b);
}

/* From the exponent of a float. Each has a bit set, and none more than 23 below its highest. */
WIDE lanes leading_zeros(lanes a)
{
    lanes exponents = (lanes)_mm256_cvtepi32_ps((__m256i)(a >> 1)) >> 23;
    return 127 + 30 - larger(exponents, (lanes){} + 126);
}

/* Of numbers that fit 31 bits. */
WIDE some_lanes at_least(lanes a, lanes b)
{
    return _mm256_cmpgt_epi32((__m256i)a, (__m256i)(b - 1));
}

WIDE lanes only_where(some_lanes which, lanes values)
{
    return (lanes)which & values;
}

WIDE unsigned bits_of(some_lanes which)
{
    return (unsigned)_mm256_movemask_ps((__m256)which);
}

WIDE void keep(uint32_t *to, unsigned which, lanes values)
{
    *(lanes *)to = (lanes)_mm256_permutevar8x32_epi32(
        (__m256i)values, _mm256_cvtepu8_epi32(ig_places_in_byte(which)));
}

WIDE lanes moved_up(lanes values, lanes below)
{
    return (lanes)_mm256_alignr_epi8(
        (__m256i)values, _mm256_permute2x128_si256((__m256i)below, (__m256i)values, 0x21), 12);
}

WIDE lanes running_most(lanes values)
{
    values = larger(values, (lanes)_mm256_bslli_epi128((__m256i)values, 4));
    values = larger(values, (lanes)_mm256_bslli_epi128((__m256i)values, 8));
    __m256i lasts = _mm256_shuffle_epi32((__m256i)values, 0xFF);
    return larger(values, (lanes)_mm256_permute2x128_si256(lasts, lasts, 0x08));
}

WIDE uint64_t bytes_below(const char *chunk, char limit)
{
    return ig_within_avx2(chunk, 0, (char)(limit - 1));
}

WIDE uint32_t differences_of(const char *a, const char *b)
{
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)a),
                                                             _mm256_loadu_si256((const void *)b)));
}

WIDE void put_places(uint16_t *to, uint64_t bits, size_t at)
{
    __m128i start = _mm_set1_epi16((short)at);
    for (int i = 0; i < 8; i++, bits >>= 8, start = _mm_add_epi16(start, _mm_set1_epi16(8))) {
        _mm_storeu_si128((void *)to,
                         _mm_add_epi16(start, _mm_cvtepu8_epi16(ig_places_in_byte(bits & 0xFF))));
        to += __builtin_popcount(bits & 0xFF);
    }
}

#include "parquet/probe_steps.h"

IG_AVX2 char *ig_pq_put_probed_avx2(char *to, const char *from, size_t size, ig_pq_anchors anchors,
                                    size_t phase)
{
    return put_probed(to, from, size, anchors, phase);
}
#endif
