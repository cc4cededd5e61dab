#include "parquet/probe.h"

#include "base/vector.h"
#include "parquet/probe_block.h"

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

char *ig_pq_put_probed(char *to, const char *from, size_t size, ig_pq_anchors anchors, size_t phase)
{
#ifdef __x86_64__
    if (ig_has_avx512())
        return ig_pq_put_probed_avx512(to, from, size, anchors, phase);
    if (ig_has_avx2())
        return ig_pq_put_probed_avx2(to, from, size, anchors, phase);
#endif
    return ig_pq_put_probed_portably(to, from, size, anchors, phase);
}
