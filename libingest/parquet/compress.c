#include "parquet/compress.h"

#include "parquet/bytes.h"
#include "parquet/probe.h"
#include "parquet/snappy.h"

/* Fastest first. The last finds what any Snappy compressor would, and is the yardstick. */
enum { STORE, NEIGHBOURS, NUMBERS, WORDS, WORDS_AND_SIZES, LONG_MATCHES, ALL_MATCHES };

enum {
    TABLE_BITS = 14,
    SMALLEST_SAMPLE = 512,
    PHASE_SAMPLE = 16384,
    BLOCKS_A_SAMPLE = 64,
    TOLERANCE = 7 /* a faster method may write one part in this many more */
};

/* `room` is at least 16. */
IG_INLINE size_t match_size(const char *a, const char *b, size_t room)
{
    uint64_t first = ig_pq_load64(a) ^ ig_pq_load64(b);
    uint64_t second = ig_pq_load64(a + 8) ^ ig_pq_load64(b + 8);
    if (__builtin_expect(first || second, 1))
        return ig_pq_equal_bytes(first) + ((ig_pq_equal_bytes(second) + 1) & -(size_t)!first);
    size_t size = 16;
    for (; size < IG_PQ_LONGEST_COPY && size + 8 <= room; size += 8) {
        uint64_t difference = ig_pq_load64(a + size) ^ ig_pq_load64(b + size);
        if (difference)
            return size + ig_pq_equal_bytes(difference);
    }
    return size;
}

/* Looks for earlier bytes by a hash of `hashed` of them, in longer strides while it finds none. */
IG_INLINE char *put_matches(char *to, const char *from, size_t size, unsigned hashed)
{
    unsigned bits = ig_pq_bit_width((uint32_t)size);
    bits = bits < TABLE_BITS ? bits : TABLE_BITS;
    uint16_t seen[1 << TABLE_BITS];
    memset(seen, 0, sizeof *seen << bits);
    size_t done = 0;
    for (size_t at = 1; at + IG_PQ_LOOSE < size;) {
        uint64_t word = ig_pq_load64(from + at);
        uint16_t *place = &seen[word * (IG_PQ_GOLDEN << (64 - 8 * hashed)) >> (64 - bits)];
        size_t earlier = *place;
        *place = (uint16_t)at;
        if ((uint32_t)word != ig_pq_load32(from + earlier)) {
            at += 1 + (at - done) / 32;
            continue;
        }
        size_t match = match_size(from + at, from + earlier, size - at);
        to = ig_pq_put_literal(to, from + done, at - done);
        to += ig_pq_put_copy(to, (uint32_t)(at - earlier), (uint32_t)match);
        done = at += match;
    }
    return ig_pq_put_exact_literal(to, from + done, size - done);
}

/* Copies each number's high bytes from the one before, which is all that a serial number needs. */
static char *put_neighbours(char *to, const char *from, size_t size, size_t phase)
{
    size_t at = phase + 8;
    to = ig_pq_put_exact_literal(to, from, at);
    for (; at + 8 <= size; at += 8) {
        uint64_t number = ig_pq_load64(from + at);
        uint32_t same =
            (uint32_t)ig_pq_equal_bytes(__builtin_bswap64(number ^ ig_pq_load64(from + at - 8)));
        same = same < 4 ? 0 : same;
        *to = (char)((7 - same) << 2);
        memcpy(to + 1, &number, sizeof number);
        to += 9 - same;
        memcpy(to, &(uint32_t){IG_PQ_NEAR_CODE(8U, same)}, sizeof(uint32_t));
        to += same ? 2 : 0;
    }
    return ig_pq_put_exact_literal(to, from + at, size - at);
}

/* `after` bytes of the page follow the block. Gives the bytes written. */
static size_t put_block(ig_pq_compressor how, char *to, const char *from, size_t size, size_t after)
{
    static const ig_pq_anchors anchors[] = {[NUMBERS] = IG_PQ_AT_NUMBERS,
                                            [WORDS] = IG_PQ_AT_WORDS,
                                            [WORDS_AND_SIZES] = IG_PQ_AT_WORDS_AND_SIZES};
    char *end;
    if (how.method == STORE || size <= IG_PQ_LOOSE)
        end = ig_pq_put_exact_literal(to, from, size);
    else if (how.method == NEIGHBOURS)
        end = put_neighbours(to, from, size, (size + after) % 8);
    else if (how.method == LONG_MATCHES)
        end = put_matches(to, from, size, 5);
    else if (how.method == ALL_MATCHES)
        end = put_matches(to, from, size, 4);
    else
        end = ig_pq_put_probed(to, from, size, anchors[how.method], (size + after + how.phase) % 8);
    return (size_t)(end - to);
}

static uint8_t best_phase(char *scratch, const char *data, size_t size, size_t after)
{
    size_t sample = ig_pq_least(size, PHASE_SAMPLE), least = SIZE_MAX;
    uint8_t best = 0;
    for (uint8_t phase = 0; phase < 8; phase++) {
        size_t written = put_block((ig_pq_compressor){.method = NUMBERS, .phase = phase}, scratch,
                                   data, sample, size - sample + after);
        best = written < least ? phase : best;
        least = ig_pq_least(written, least);
    }
    return best;
}

/* Compress a block in full, then find the fastest method that would have done nearly as well. */
static size_t put_sample(ig_pq_compressor *compressor, char *to, const char *data, size_t size,
                         size_t after, bool has_numbers)
{
    size_t written = put_block((ig_pq_compressor){.method = ALL_MATCHES}, to, data, size, after);
    size_t allowed = written + written / TOLERANCE;
    char *scratch = to + written;
    ig_pq_compressor how = {.method = STORE, .blocks_left = BLOCKS_A_SAMPLE};
    for (size_t tried = size; tried > allowed && ++how.method < ALL_MATCHES;) {
        if (how.method <= NUMBERS && !has_numbers)
            continue;
        if (how.method == NUMBERS)
            how.phase = best_phase(scratch, data, size, after);
        tried = put_block(how, scratch, data, size, after);
    }
    *compressor = how;
    return written;
}

static size_t room_for(size_t size)
{
    return size + size / 6 + IG_PQ_SLACK;
}

void ig_pq_compress(ig_pq_compressor *compressor, const ingest_buffer *levels, const char *data,
                    size_t size, bool has_numbers, ingest_buffer *out)
{
    ig_pq_add_varint(out, levels->size + size);
    if (ig_buffer_reserve(out, room_for(levels->size)))
        out->size += put_block((ig_pq_compressor){.method = ALL_MATCHES}, out->data + out->size,
                               levels->data, levels->size, 0);
    for (size_t step, left = size; left; data += step, left -= step) {
        step = ig_pq_least(left, IG_PQ_BLOCK);
        /* A page's last block may be too short to judge by. */
        bool is_sample = !compressor->blocks_left && (left == size || step == IG_PQ_BLOCK);
        if (!ig_buffer_reserve(out, (1 + is_sample) * room_for(step)))
            return;
        char *to = out->data + out->size;
        if (size < SMALLEST_SAMPLE) {
            out->size += put_block((ig_pq_compressor){.method = ALL_MATCHES}, to, data, size, 0);
        } else if (is_sample) {
            out->size += put_sample(compressor, to, data, step, left - step, has_numbers);
        } else {
            compressor->blocks_left -= compressor->blocks_left > 0;
            out->size += put_block(*compressor, to, data, step, left - step);
        }
    }
}
