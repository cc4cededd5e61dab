/* What probe_steps.h needs, for sixteen anchors at a time. */
#include "base/vector.h"
#include "parquet/probe.h"

#ifdef __x86_64__
#define WIDE IG_AVX512 IG_INLINE

enum { LANES = 16 };

typedef uint32_t lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef __mmask16 some_lanes;

WIDE lanes larger(lanes a, lanes b)
{
    return (lanes)_mm512_max_epu32((__m512i)a, (__m512i)b);
}

WIDE lanes leading_zeros(lanes a)
{
    return (lanes)_mm512_lzcnt_epi32((__m512i)a);
}

WIDE some_lanes at_least(lanes a, lanes b)
{
    return _mm512_cmpge_epu32_mask((__m512i)a, (__m512i)b);
}

WIDE lanes only_where(some_lanes which, lanes values)
{
    return (lanes)_mm512_maskz_mov_epi32(which, (__m512i)values);
}

WIDE unsigned bits_of(some_lanes which)
{
    return which;
}

WIDE void keep(uint32_t *to, unsigned which, lanes values)
{
    *(lanes *)to =
        (lanes)_mm512_mask_compress_epi32((__m512i)values, (__mmask16)which, (__m512i)values);
}

#define SHIFTED(values, below, by) \
    ((lanes)_mm512_alignr_epi32((__m512i)(values), (__m512i)(below), LANES - (by)))

WIDE lanes moved_up(lanes values, lanes below)
{
    return SHIFTED(values, below, 1);
}

WIDE lanes running_most(lanes values)
{
    const lanes none = {};
    values = larger(values, SHIFTED(values, none, 1));
    values = larger(values, SHIFTED(values, none, 2));
    values = larger(values, SHIFTED(values, none, 4));
    return larger(values, SHIFTED(values, none, 8));
}

WIDE uint64_t bytes_below(const char *chunk, char limit)
{
    return ig_within_avx512(chunk, 0, (char)(limit - 1));
}

WIDE uint32_t differences_of(const char *a, const char *b)
{
    return _mm256_cmpneq_epi8_mask(_mm256_loadu_si256((const void *)a),
                                   _mm256_loadu_si256((const void *)b));
}

WIDE void put_places(uint16_t *to, uint64_t bits, size_t at)
{
    __m512i places = _mm512_cvtepu8_epi16(_mm512_castsi512_si256(ig_places_of(bits)));
    _mm512_storeu_si512(to, _mm512_add_epi16(places, _mm512_set1_epi16((short)at)));
}

#include "parquet/probe_steps.h"

IG_AVX512 char *ig_pq_put_probed_avx512(char *to, const char *from, size_t size,
                                        ig_pq_anchors anchors, size_t phase)
{
    return put_probed(to, from, size, anchors, phase);
}
#endif
