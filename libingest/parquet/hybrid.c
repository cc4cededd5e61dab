#include "parquet/hybrid.h"

/* A repeated run also costs the header of the packed run after it. */
enum { GROUP = IG_PQ_GROUP_SIZE, RUN_COST = 6, WORD_BITS = 56 };

void ig_pq_put_run(ingest_buffer *out, uint32_t value, size_t count, unsigned width)
{
    ig_pq_add_varint(out, count << 1);
    ig_buffer_add(out, &value, (width + 7) / 8);
}

IG_INLINE void pack_groups(char *to, const uint32_t *values, size_t groups, unsigned width)
{
    for (; groups--; values += GROUP) {
        uint64_t word = 0;
        unsigned used = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < GROUP; i += 2) {
            word |= (values[i] | (uint64_t)values[i + 1] << width) << used;
            used += 2 * width;
            memcpy(to, &word, sizeof word);
            to += used / 8;
            word >>= used & ~7U;
            used %= 8;
        }
    }
}

/* A group of these fits one word, and most indices are this narrow. */
static void pack_narrow_groups(char *to, const uint32_t *values, size_t groups, unsigned width)
{
    for (; groups--; values += GROUP, to += width) {
        uint64_t even = ig_pq_load64(values) | ig_pq_load64(values + 2) << 2 * width;
        uint64_t odd = ig_pq_load64(values + 4) | ig_pq_load64(values + 6) << 2 * width;
        uint64_t word = (uint32_t)(even | even >> 32 << width) |
                        (uint64_t)(uint32_t)(odd | odd >> 32 << width) << 4 * width;
        memcpy(to, &word, sizeof word);
    }
}

static void put_packed(ingest_buffer *out, const uint32_t *values, size_t count, unsigned width)
{
    if (!count)
        return;
    size_t whole = count / GROUP, groups = (count + GROUP - 1) / GROUP;
    ig_pq_add_varint(out, groups << 1 | 1);
    if (!ig_buffer_reserve(out, groups * width + IG_PQ_SLACK))
        return;
    char *to = out->data + out->size;
    if (width <= 8)
        pack_narrow_groups(to, values, whole, width);
    else
        pack_groups(to, values, whole, width);
    uint32_t last[GROUP] = {};
    memcpy(last, values + whole * GROUP, count % GROUP * sizeof *last);
    pack_groups(to + whole * width, last, groups - whole, width);
    out->size += groups * width;
}

static inline bool group_is_all(const uint32_t *group, uint32_t value)
{
    uint64_t pair = (uint64_t)value << 32 | value;
    return !((ig_pq_load64(group) ^ pair) | (ig_pq_load64(group + 2) ^ pair) |
             (ig_pq_load64(group + 4) ^ pair) | (ig_pq_load64(group + 6) ^ pair));
}

void ig_pq_put_values(ingest_buffer *out, const uint32_t *values, size_t count, unsigned width)
{
    size_t written = 0;
    for (size_t at = 0, end; at + GROUP <= count; at = end > at ? end : at + GROUP) {
        for (end = at; end + GROUP <= count && group_is_all(values + end, values[at]);)
            end += GROUP;
        if ((end - at) / GROUP * width < RUN_COST)
            continue;
        put_packed(out, values + written, at - written, width);
        ig_pq_put_run(out, values[at], end - at, width);
        written = end;
    }
    put_packed(out, values + written, count - written, width);
}

static void put_packed_bits(ingest_buffer *out, const char *bits, size_t size)
{
    if (!size)
        return;
    ig_pq_add_varint(out, size << 1 | 1);
    ig_buffer_add(out, bits, size);
}

void ig_pq_put_bitmap(ingest_buffer *out, const char *bits, size_t count)
{
    size_t whole = count / 8, written = 0;
    for (size_t at = 0; at + 8 <= whole;) {
        uint64_t word = ig_pq_load64(bits + at);
        size_t end = at + 8;
        if (word == 0 || word == UINT64_MAX) {
            while (end < whole && bits[end] == bits[at])
                end++;
            put_packed_bits(out, bits + written, at - written);
            ig_pq_put_run(out, word & 1, (end - at) * 8, 1);
            written = end;
        }
        at = end;
    }
    put_packed_bits(out, bits + written, (count + 7) / 8 - written);
}

size_t ig_pq_begin_levels(ingest_buffer *out)
{
    ig_buffer_add(out, &(uint32_t){}, sizeof(uint32_t));
    return out->size;
}

void ig_pq_end_levels(ingest_buffer *out, size_t start)
{
    uint32_t size = (uint32_t)(out->size - start);
    if (!out->failed)
        memcpy(out->data + start - sizeof size, &size, sizeof size);
}

/* Append the low `count` bits of `word`, up to WORD_BITS of them, where there is room. */
static inline void add_word(char *bits, size_t used, uint64_t word, size_t count)
{
    word = (word & ((UINT64_C(1) << count) - 1)) << used % 8;
    if (used % 8)
        word |= (uint8_t)bits[used / 8];
    memcpy(bits + used / 8, &word, sizeof word);
}

static bool extend_bits(ingest_buffer *bits, size_t count)
{
    size_t size = (count + 7) / 8;
    if (!ig_buffer_reserve(bits, size - bits->size + IG_PQ_SLACK))
        return false;
    bits->size = size;
    return true;
}

void ig_pq_add_bits(ingest_buffer *bits, size_t used, const uint8_t *from, size_t first,
                    size_t count)
{
    if (!extend_bits(bits, used + count))
        return;
    for (; count >= 64; used += WORD_BITS, first += WORD_BITS, count -= WORD_BITS)
        add_word(bits->data, used, ig_pq_load64(from + first / 8) >> first % 8, WORD_BITS);
    for (size_t step; count; used += step, first += step, count -= step) {
        step = count < 8 - first % 8 ? count : 8 - first % 8;
        add_word(bits->data, used, from[first / 8] >> first % 8, step);
    }
}

void ig_pq_fill_bits(ingest_buffer *bits, size_t used, bool fill, size_t count)
{
    if (!extend_bits(bits, used + count))
        return;
    for (size_t step; count; used += step, count -= step) {
        step = count < WORD_BITS ? count : WORD_BITS;
        add_word(bits->data, used, -(uint64_t)fill, step);
    }
}

static void start_run(ig_pq_hybrid *from)
{
    while (!from->left) {
        uint64_t header = ig_pq_take_varint(&from->in);
        size_t count = (uint32_t)(header >> 1);
        from->packed = nullptr;
        from->value = 0;
        if (!(header & 1)) {
            from->value = (uint32_t)ig_pq_take_number(&from->in, (from->width + 7) / 8);
            from->left = count;
        } else if (from->width) {
            /* Some writers leave out the padding of the last group. */
            size_t size = count * from->width, there = ig_pq_left(&from->in);
            size = size < there ? size : there;
            from->packed = ig_pq_take(&from->in, size).at;
            from->bit = 0;
            from->left = size * 8 / from->width;
        } else {
            from->left = count * GROUP;
        }
        if (from->in.damaged)
            from->left = SIZE_MAX;
    }
}

bool ig_pq_take_run(ig_pq_hybrid *from, size_t count)
{
    start_run(from);
    if (from->packed || from->left < count)
        return false;
    from->left -= count;
    return true;
}

static void unpack(ig_pq_hybrid *from, uint32_t *values, size_t count)
{
    const char *packed = from->packed;
    size_t bit = from->bit, width = from->width, i = 0;
    uint32_t mask = (uint32_t)((UINT64_C(1) << width) - 1);
    for (; 4 * width <= WORD_BITS && i + 4 <= count; i += 4, bit += 4 * width) {
        uint64_t word = ig_pq_load64(packed + bit / 8) >> bit % 8;
        for (size_t k = 0; k < 4; k++, word >>= width)
            values[i + k] = word & mask;
    }
    for (; i < count; i++, bit += width)
        values[i] = ig_pq_load64(packed + bit / 8) >> bit % 8 & mask;
    from->bit = bit;
}

void ig_pq_take_values(ig_pq_hybrid *from, uint32_t *values, size_t count)
{
    for (size_t step; count; values += step, count -= step) {
        start_run(from);
        step = count < from->left ? count : from->left;
        from->left -= step;
        uint32_t value = from->value;
        if (from->packed)
            unpack(from, values, step);
        else
            for (size_t i = 0; i < step; i++)
                values[i] = value;
    }
}
