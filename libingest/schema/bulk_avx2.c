/* What bulk_steps.h needs, for four rows at a time. */
#include "schema/bulk.h"

#ifdef __x86_64__
#define WIDE IG_AVX2 IG_INLINE
#define SIMD(name) _mm256_##name

enum { GROUP = 4 };

typedef __m256i vector;
typedef uint64_t lanes __attribute__((vector_size(sizeof(vector))));
typedef lanes rows;
typedef vector bytes;

WIDE rows equal(lanes a, uint64_t b)
{
    return (rows)(a == b);
}

WIDE rows below(lanes a, lanes b)
{
    return (rows)(a < b);
}

WIDE lanes pick(rows where, lanes then, lanes otherwise)
{
    return (lanes)_mm256_blendv_pd((__m256d)otherwise, (__m256d)then, (__m256d)where);
}

WIDE unsigned bits_of(rows which)
{
    return (unsigned)_mm256_movemask_pd((__m256d)which);
}

/* Not by a gather, which some CPUs take many times as long for. */
WIDE lanes look_up(const void *sixteen_words, lanes index)
{
    const char *words = sixteen_words;
    index = index % 16 * 8;
    return (lanes){ig_word_at(words + index[0]), ig_word_at(words + index[1]),
                   ig_word_at(words + index[2]), ig_word_at(words + index[3])};
}

/* An integer that is added to the bits of this double adds itself to its value. */
WIDE lanes quotients(lanes integers, lanes doubles)
{
    const __m256d base = _mm256_set1_pd(0x1.8p52);
    return (lanes)(((__m256d)(integers + (lanes)base) - base) / (__m256d)doubles);
}

WIDE bytes bytes_equal(vector a, char b)
{
    return _mm256_cmpeq_epi8(a, _mm256_set1_epi8(b));
}

WIDE bytes bytes_at_most(vector a, vector b)
{
    return _mm256_cmpeq_epi8(_mm256_min_epu8(a, b), a);
}

WIDE vector pick_bytes(bytes where, vector then, vector otherwise)
{
    return _mm256_blendv_epi8(otherwise, then, where);
}

WIDE bytes first_bytes(void)
{
    return (bytes){0xFF, 0, 0xFF, 0};
}

WIDE vector repeated(__m128i text)
{
    return _mm256_broadcastsi128_si256(text);
}

WIDE vector load_texts(const char *text, const ig_cell *cells, size_t stride)
{
    return _mm256_loadu2_m128i((const void *)(text + cells[stride].offset),
                               (const void *)(text + cells->offset));
}

WIDE lanes sizes_and_kinds(const ig_cell *cells, size_t stride)
{
    if (stride == 1)
        return (lanes)_mm256_loadu_si256((const void *)cells) >> 32;
    vector each[GROUP];
    for (size_t row = 0; row < GROUP; row++)
        each[row] = _mm256_set1_epi64x((int64_t)ig_word_at((const char *)&cells[row * stride]));
    return (lanes)_mm256_blend_epi32(_mm256_blend_epi32(each[0], each[1], 0x0C),
                                     _mm256_blend_epi32(each[2], each[3], 0xC0), 0xF0) >>
           32;
}

/* AMD's masked stores are slow. */
WIDE void store_words(char *to, rows which, lanes values)
{
    _mm256_storeu_si256((void *)to,
                        (vector)pick(which, values, (lanes)_mm256_loadu_si256((void *)to)));
}

WIDE void store_halves(char *to, rows which, lanes values)
{
    lanes all = pick(which, values, (lanes)_mm256_cvtepu32_epi64(_mm_loadu_si128((void *)to)));
    vector halves =
        _mm256_permutevar8x32_epi32((vector)all, _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
    _mm_storeu_si128((void *)to, _mm256_castsi256_si128(halves));
}

#include "schema/bulk_steps.h"

IG_AVX2 ig_bulk_rows ig_bulk_read_avx2(const ig_bulk *bulk, const ig_cell *cells, size_t count,
                                       char *values)
{
    return read_any(bulk, cells, count, values);
}
#endif
