/* What bulk_steps.h needs, for eight rows at a time. */
#include "schema/bulk.h"

#ifdef __x86_64__
#define WIDE IG_AVX512 IG_INLINE
#define SIMD(name) _mm512_##name

enum { GROUP = 8 };

typedef __m512i vector;
typedef uint64_t lanes __attribute__((vector_size(sizeof(vector))));
typedef __mmask8 rows;
typedef __mmask64 bytes;

WIDE rows equal(lanes a, uint64_t b)
{
    return _mm512_cmpeq_epi64_mask((vector)a, _mm512_set1_epi64((int64_t)b));
}

WIDE rows below(lanes a, lanes b)
{
    return _mm512_cmplt_epu64_mask((vector)a, (vector)b);
}

WIDE lanes pick(rows where, lanes then, lanes otherwise)
{
    return (lanes)_mm512_mask_blend_epi64(where, (vector)otherwise, (vector)then);
}

WIDE unsigned bits_of(rows which)
{
    return which;
}

WIDE lanes look_up(const void *sixteen_words, lanes index)
{
    return (lanes)_mm512_permutex2var_epi64(_mm512_loadu_si512(sixteen_words), (vector)index,
                                            _mm512_loadu_si512((const char *)sixteen_words + 64));
}

WIDE lanes quotients(lanes integers, lanes doubles)
{
    return (lanes)_mm512_div_pd(_mm512_cvtepi64_pd((vector)integers), (__m512d)doubles);
}

WIDE bytes bytes_equal(vector a, char b)
{
    return _mm512_cmpeq_epi8_mask(a, _mm512_set1_epi8(b));
}

WIDE bytes bytes_at_most(vector a, vector b)
{
    return _mm512_cmple_epu8_mask(a, b);
}

WIDE vector pick_bytes(bytes where, vector then, vector otherwise)
{
    return _mm512_mask_blend_epi8(where, otherwise, then);
}

WIDE bytes first_bytes(void)
{
    return 0x0001000100010001;
}

WIDE vector repeated(__m128i text)
{
    return _mm512_broadcast_i32x4(text);
}

WIDE vector load_texts(const char *text, const ig_cell *cells, size_t stride)
{
    vector four = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(text + cells->offset)));
    four =
        _mm512_inserti32x4(four, _mm_loadu_si128((const void *)(text + cells[stride].offset)), 1);
    four = _mm512_inserti32x4(four,
                              _mm_loadu_si128((const void *)(text + cells[2 * stride].offset)), 2);
    return _mm512_inserti32x4(four,
                              _mm_loadu_si128((const void *)(text + cells[3 * stride].offset)), 3);
}

WIDE lanes sizes_and_kinds(const ig_cell *cells, size_t stride)
{
    vector eight = _mm512_setzero_si512();
    if (stride == 1)
        return (lanes)_mm512_srli_epi64(_mm512_loadu_si512(cells), 32);
#pragma GCC unroll 8
    for (size_t row = 0; row < GROUP; row++)
        eight = _mm512_mask_set1_epi32(eight, (__mmask16)(1 << 2 * row),
                                       (int)cells[row * stride].size_and_kind);
    return (lanes)eight;
}

WIDE void store_words(char *to, rows which, lanes values)
{
    _mm512_mask_storeu_epi64(to, which, (vector)values);
}

WIDE void store_halves(char *to, rows which, lanes values)
{
    _mm256_mask_storeu_epi32(to, which, _mm512_cvtepi64_epi32((vector)values));
}

#include "schema/bulk_steps.h"

IG_AVX512 ig_bulk_rows ig_bulk_read_avx512(const ig_bulk *bulk, const ig_cell *cells, size_t count,
                                           char *values)
{
    return read_any(bulk, cells, count, values);
}
#endif
