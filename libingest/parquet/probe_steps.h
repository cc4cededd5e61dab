/*
 * The steps of probe.c, each for many anchors at once. The file that includes this gives `lanes`,
 * a vector of LANES numbers, and the operations on it that C does not have.
 */
#ifndef IG_PARQUET_PROBE_STEPS_H
#define IG_PARQUET_PROBE_STEPS_H

#include "parquet/probe_block.h"

enum { STRETCH = 1024, ROOM = STRETCH / 2 + CHUNK / 2 };

/* The probes of one stretch, and then in their place the repeats that are used. */
typedef struct probes {
    size_t count;
    uint16_t anchors[ROOM];
    uint32_t places[ROOM];      /* the anchor, and the earlier one in the upper half */
    uint32_t differences[ROOM]; /* a bit for each byte compared */
    uint32_t ends[1 + ROOM];    /* after what was sent before */
} probes;

WIDE uint64_t anchors_of(const char *chunk, ig_pq_anchors anchors)
{
    uint64_t before_words = bytes_below(chunk, '0') & ~bytes_below(chunk + 1, '0');
    if (anchors == IG_PQ_AT_WORDS)
        return before_words;
    uint64_t zeros = bytes_below(chunk, 1);
    return (before_words & ~zeros) |
           (~(zeros << 1 | !chunk[-1]) & zeros & bytes_below(chunk + 1, 1));
}

WIDE void find_anchors(const block *b, size_t at, size_t end, ig_pq_anchors anchors, size_t phase,
                       probes *p)
{
    size_t count = 0;
    for (; at < end; at += CHUNK) {
        uint64_t found = anchors == IG_PQ_AT_NUMBERS ? UINT64_C(0x0101010101010101) << phase
                                                     : anchors_of(b->from + at, anchors);
        put_places(p->anchors + count, found, at);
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
        p->differences[i] = differences_of(from + at, from + earlier);
    }
}

WIDE void choose_repeats(block *b, probes *p)
{
    const lanes none = {};
    lanes reach = none + (uint32_t)b->reach;
    size_t kept = 0;
    *(lanes *)(p->differences + p->count) = ~none; /* no repeats past the last probe */
    for (size_t i = 0; i < p->count; i += LANES) {
        lanes places = *(lanes *)(p->places + i), differences = *(lanes *)(p->differences + i);
        lanes stops = differences >> BEHIND | 1 << AHEAD,
              ahead = 31 - leading_zeros(stops & -stops);
        lanes ends = only_where(at_least(ahead, none + SHORTEST_COPY), (places & 0xFFFF) + ahead);
        lanes most = larger(running_most(ends), reach);
        unsigned used = bits_of(at_least(ends, moved_up(most, reach) + SHORTEST_COPY));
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
    probes p = {};
    for (size_t at = FIRST_ANCHOR; at < b->end; at += STRETCH) {
        find_anchors(b, at, ig_pq_least(at + STRETCH, b->end), anchors, phase, &p);
        compare_with_earlier(b, anchors, &p);
        choose_repeats(b, &p);
        to = put_repeats(b->from, &p, to);
    }
    return to;
}

WIDE char *put_probed(char *to, const char *from, size_t size, ig_pq_anchors anchors, size_t phase)
{
    block b;
    start_block(&b, from, size);
    to = anchors == IG_PQ_AT_NUMBERS ? put_stretches(&b, to, IG_PQ_AT_NUMBERS, phase)
                                     : put_stretches(&b, to, anchors, 0);
    return ig_pq_put_exact_literal(to, from + b.sent, size - b.sent);
}

#endif
