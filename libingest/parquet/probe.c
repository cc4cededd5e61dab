#include "parquet/probe.h"

#include "base/vector.h"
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

static void start_block(block *b, const char *from, size_t size)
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

/* ---- A byte at a time ---- */

IG_INLINE bool is_anchor(const uint8_t *at, ig_pq_anchors anchors)
{
    bool before_word = (at[0] < '0') & (at[1] >= '0');
    if (anchors == IG_PQ_AT_WORDS)
        return before_word;
    return (before_word & (at[0] != 0)) | ((at[-1] != 0) & !at[0] & !at[1]);
}

IG_INLINE char *probe(block *b, char *to, size_t at, ig_pq_anchors anchors)
{
    const char *now = b->from + at, *then = b->from + swap_place(b, at, anchors);
    size_t ahead = 0;
    uint64_t difference;
    while (!(difference = ig_pq_load64(now + ahead) ^ ig_pq_load64(then + ahead)) &&
           (ahead += 8) < AHEAD)
        continue;
    ahead += difference ? ig_pq_equal_bytes(difference) : 0;
    size_t end = at + ahead, reached = b->reach;
    if (ahead < SHORTEST_COPY || end <= reached)
        return to;
    b->reach = end;
    if (end < reached + SHORTEST_COPY)
        return to;
    difference = ig_pq_load64(now - BEHIND) ^ ig_pq_load64(then - BEHIND);
    size_t start = at - (difference ? (size_t)__builtin_clzll(difference) / 8 : BEHIND);
    start = start > b->sent ? start : b->sent;
    to = ig_pq_put_literal(to, b->from + b->sent, start - b->sent);
    b->sent = end;
    return to + ig_pq_put_copy(to, (uint32_t)(now - then), (uint32_t)(end - start));
}

char *ig_pq_put_probed_portably(char *to, const char *from, size_t size, ig_pq_anchors anchors,
                                size_t phase)
{
    block b;
    start_block(&b, from, size);
    for (size_t at = FIRST_ANCHOR + phase; anchors == IG_PQ_AT_NUMBERS && at < b.end; at += 8)
        to = probe(&b, to, at, IG_PQ_AT_NUMBERS);
    for (size_t at = FIRST_ANCHOR; anchors != IG_PQ_AT_NUMBERS && at < b.end; at += CHUNK) {
        uint8_t found[CHUNK];
        size_t count = 0;
        for (size_t i = 0; i < CHUNK; i++) {
            found[count] = (uint8_t)i;
            count += is_anchor((const uint8_t *)from + at + i, anchors);
        }
        for (size_t i = 0; i < count; i++)
            to = probe(&b, to, at + found[i], IG_PQ_AT_WORDS);
    }
    return ig_pq_put_exact_literal(to, from + b.sent, size - b.sent);
}

/* ---- The same steps, each for many anchors at once ---- */

#ifdef __x86_64__
#define WIDE IG_AVX512 IG_INLINE

enum { LANES = 16, STRETCH = 1024, ROOM = STRETCH / 2 + 2 * LANES };

typedef uint32_t lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

/* The probes of one stretch, and then in their place the repeats that are used. */
typedef struct probes {
    size_t count;
    uint16_t anchors[ROOM];
    uint32_t places[ROOM];      /* the anchor, and the earlier one in the upper half */
    uint32_t differences[ROOM]; /* a bit for each byte compared */
    uint32_t ends[1 + ROOM];    /* after what was sent before */
} probes;

WIDE lanes larger(lanes a, lanes b)
{
    return (lanes)_mm512_max_epu32((__m512i)a, (__m512i)b);
}

WIDE lanes leading_zeros(lanes a)
{
    return (lanes)_mm512_lzcnt_epi32((__m512i)a);
}

WIDE uint64_t anchors_of(const char *chunk, ig_pq_anchors anchors)
{
    __m512i bytes = _mm512_loadu_si512(chunk), next = _mm512_loadu_si512(chunk + 1);
    uint64_t before_words = _mm512_cmplt_epu8_mask(bytes, _mm512_set1_epi8('0')) &
                            _mm512_cmpge_epu8_mask(next, _mm512_set1_epi8('0'));
    if (anchors == IG_PQ_AT_WORDS)
        return before_words;
    uint64_t zeros = _mm512_testn_epi8_mask(bytes, bytes);
    return (before_words & ~zeros) |
           (~(zeros << 1 | !chunk[-1]) & zeros & _mm512_testn_epi8_mask(next, next));
}

WIDE void find_anchors(const block *b, size_t at, size_t end, ig_pq_anchors anchors, size_t phase,
                       probes *p)
{
    size_t count = 0;
    for (; at < end; at += CHUNK) {
        uint64_t found = anchors == IG_PQ_AT_NUMBERS ? UINT64_C(0x0101010101010101) << phase
                                                     : anchors_of(b->from + at, anchors);
        __m512i places = _mm512_cvtepu8_epi16(_mm512_castsi512_si256(ig_places_of(found)));
        _mm512_storeu_si512(p->anchors + count,
                            _mm512_add_epi16(places, _mm512_set1_epi16((short)at)));
        count += (size_t)__builtin_popcountll(found);
    }
    p->count = count;
}

WIDE void compare_with_earlier(block *b, ig_pq_anchors anchors, probes *p)
{
    const char *from = b->from - BEHIND;
    for (size_t i = 0, count = p->count; i < count; i++) {
        size_t at = p->anchors[i], earlier = swap_place(b, at, anchors);
        p->places[i] = (uint32_t)(at | earlier << 16);
        p->differences[i] =
            _mm256_cmpneq_epi8_mask(_mm256_loadu_si256((const void *)(from + at)),
                                    _mm256_loadu_si256((const void *)(from + earlier)));
    }
}

WIDE void keep(uint32_t *to, __mmask16 which, lanes values)
{
    *(lanes *)to = (lanes)_mm512_mask_compress_epi32((__m512i)values, which, (__m512i)values);
}

/* Lanes moved up, with the last of `below` coming in. */
#define SHIFTED(values, below, by) \
    ((lanes)_mm512_alignr_epi32((__m512i)(values), (__m512i)(below), LANES - (by)))

WIDE void choose_repeats(block *b, probes *p)
{
    const lanes none = {0};
    lanes reach = none + (uint32_t)b->reach;
    size_t kept = 0;
    for (size_t i = 0; i < p->count; i += LANES) {
        lanes places = *(lanes *)(p->places + i), differences = *(lanes *)(p->differences + i);
        lanes stops = differences >> BEHIND | 1 << AHEAD,
              ahead = 31 - leading_zeros(stops & -stops);
        __mmask16 repeats =
            _mm512_mask_cmpge_epu32_mask((__mmask16)ig_first_bits(p->count - i), (__m512i)ahead,
                                         (__m512i)(none + SHORTEST_COPY));
        lanes ends = (lanes)_mm512_maskz_mov_epi32(repeats, (__m512i)((places & 0xFFFF) + ahead));
        lanes most = larger(ends, SHIFTED(ends, none, 1));
        most = larger(most, SHIFTED(most, none, 2));
        most = larger(most, SHIFTED(most, none, 4));
        most = larger(larger(most, SHIFTED(most, none, 8)), reach);
        __mmask16 used = _mm512_cmpge_epu32_mask(
            (__m512i)ends, (__m512i)(SHIFTED(most, reach, 1) + SHORTEST_COPY));
        reach = none + most[LANES - 1];
        keep(p->places + kept, used, places);
        keep(p->differences + kept, used, differences);
        keep(p->ends + 1 + kept, used, ends);
        kept += (size_t)__builtin_popcount(used);
    }
    p->count = kept;
    p->ends[0] = (uint32_t)b->sent;
    b->reach = reach[0];
    b->sent = p->ends[kept];
}

/* The copies are coded as ig_pq_put_copy does, with the bytes that each takes on top. */
WIDE char *put_repeats(const char *from, const probes *p, char *to)
{
    uint32_t copies[ROOM], literals[ROOM];
    for (size_t i = 0; i < p->count; i += LANES) {
        lanes places = *(const lanes *)(p->places + i), sent = *(const lanes *)(p->ends + i);
        lanes at = places & 0xFFFF, distance = at - (places >> 16);
        lanes stops = (*(const lanes *)(p->differences + i) << 1 | 1) << (31 - BEHIND);
        lanes start = larger(at - leading_zeros(stops), sent);
        lanes size = *(const lanes *)(p->ends + 1 + i) - start;
        lanes is_near = (lanes)((size <= IG_PQ_LONGEST_NEAR_COPY) & (distance < IG_PQ_NEAR));
        *(lanes *)(copies + i) = (is_near & (IG_PQ_NEAR_CODE(distance, size) | 2 << 24)) |
                                 (~is_near & (IG_PQ_FAR_CODE(distance, size) | 3 << 24));
        *(lanes *)(literals + i) = start - sent;
    }
    for (size_t i = 0, count = p->count; i < count; i++) {
        uint32_t copy = copies[i];
        to = ig_pq_put_literal(to, from + p->ends[i], literals[i]);
        memcpy(to, &copy, sizeof copy);
        to += copy >> 24;
    }
    return to;
}

WIDE char *put_stretches(block *b, char *to, ig_pq_anchors anchors, size_t phase)
{
    probes p = {0};
    for (size_t at = FIRST_ANCHOR; at < b->end; at += STRETCH) {
        find_anchors(b, at, ig_pq_least(at + STRETCH, b->end), anchors, phase, &p);
        compare_with_earlier(b, anchors, &p);
        choose_repeats(b, &p);
        to = put_repeats(b->from, &p, to);
    }
    return to;
}

IG_AVX512 static char *put_probed_avx512(char *to, const char *from, size_t size,
                                         ig_pq_anchors anchors, size_t phase)
{
    block b;
    start_block(&b, from, size);
    to = anchors == IG_PQ_AT_NUMBERS ? put_stretches(&b, to, IG_PQ_AT_NUMBERS, phase)
                                     : put_stretches(&b, to, anchors, 0);
    return ig_pq_put_exact_literal(to, from + b.sent, size - b.sent);
}
#endif

char *ig_pq_put_probed(char *to, const char *from, size_t size, ig_pq_anchors anchors, size_t phase)
{
#ifdef __x86_64__
    if (ig_has_avx512())
        return put_probed_avx512(to, from, size, anchors, phase);
#endif
    return ig_pq_put_probed_portably(to, from, size, anchors, phase);
}
