#include "parquet/transcode.h"

#include "base/number.h"
#include "parquet/budget.h"

/* A DELTA_BINARY_PACKED stream, a number at a time. Damage shows in `in`. */
typedef struct deltas {
    ig_pq_bytes in, widths, packed;
    uint64_t count, miniblocks, miniblock_size;
    uint64_t next, least; /* wrapping */
    uint64_t left;        /* in the miniblock */
    unsigned width;
    size_t bit;
} deltas;

static deltas start_deltas(ig_pq_bytes in, size_t most)
{
    deltas from = {.in = in, .widths = ig_pq_bytes_of(in.at, 0)};
    uint64_t block_size = ig_pq_take_varint(&from.in);
    from.miniblocks = ig_pq_take_varint(&from.in);
    from.count = ig_pq_take_varint(&from.in);
    from.next = (uint64_t)ig_pq_take_zigzag(&from.in);
    from.miniblock_size = from.miniblocks ? block_size / from.miniblocks : 0;
    if (!from.miniblock_size || from.miniblock_size % 8 || block_size > UINT32_MAX ||
        from.count > most)
        ig_pq_spoil(&from.in);
    if (from.in.damaged)
        from.count = 0;
    return from;
}

static void start_miniblock(deltas *from)
{
    if (!ig_pq_left(&from->widths)) {
        from->least = (uint64_t)ig_pq_take_zigzag(&from->in);
        from->widths = ig_pq_take(&from->in, from->miniblocks);
    }
    from->width = (unsigned)ig_pq_take_number(&from->widths, 1);
    if (from->width > 64)
        ig_pq_spoil(&from->in);
    /* Some writers leave out the padding of the last miniblock. */
    uint64_t size = from->miniblock_size * from->width / 8, there = ig_pq_left(&from->in);
    if (size > there && from->count * from->width <= there * 8)
        size = there;
    from->packed = ig_pq_take(&from->in, size);
    from->left = from->miniblock_size;
    from->bit = 0;
    if (from->in.damaged)
        from->count = from->width = 0;
}

static uint64_t take_delta(deltas *from)
{
    uint64_t number = from->next;
    if (!from->count || !--from->count)
        return number;
    if (!from->left)
        start_miniblock(from);
    ig_uint128 bits;
    memcpy(&bits, from->packed.at + from->bit / 8, sizeof bits);
    from->next +=
        from->least + (uint64_t)(bits >> from->bit % 8 & (((ig_uint128)1 << from->width) - 1));
    from->bit += from->width;
    from->left--;
    return number;
}

/* What follows the stream, found a miniblock at a time. */
static ig_pq_bytes after_deltas(deltas from)
{
    for (from.count -= from.count > 0; from.count;) {
        start_miniblock(&from);
        from.count -= from.count < from.left ? from.count : from.left;
    }
    return from.in;
}

static ingest_status damaged(ingest_error *err)
{
    return ig_pq_damaged(err, "a page's values do not fit their encoding");
}

static ingest_status from_deltas(size_t *spent, ig_pq_bytes in, size_t most, size_t width,
                                 ingest_buffer *out, ingest_error *err)
{
    deltas numbers = start_deltas(in, most);
    if (after_deltas(numbers).damaged)
        return damaged(err);
    IG_TRY(ig_pq_resize(spent, out, numbers.count * width, err));
    for (char *to = out->data; numbers.count; to += width)
        memcpy(to, &(uint64_t){take_delta(&numbers)}, sizeof(uint64_t));
    return INGEST_OK;
}

/* Byte arrays as the length that each shares with the one before, and the rest of it. */
typedef struct arrays {
    deltas shared, own;
    ig_pq_bytes text;
    size_t fixed; /* the length of each, which PLAIN then leaves out; or 0 */
} arrays;

/* Give the size as PLAIN, and write it unless `to` is NULL. SIZE_MAX for damage. */
static size_t spell_arrays(arrays from, char *to)
{
    size_t used = 0, previous = 0, previous_size = 0;
    while (from.own.count && used <= IG_PQ_BUDGET) {
        uint32_t shared = (uint32_t)take_delta(&from.shared), own = (uint32_t)take_delta(&from.own);
        const char *text = ig_pq_take(&from.text, own).at;
        size_t size = (size_t)shared + own;
        if (from.text.damaged || shared > previous_size || (from.fixed && size != from.fixed))
            return SIZE_MAX;
        size_t start = used + (from.fixed ? 0 : sizeof(uint32_t));
        if (to) {
            memcpy(to + used, &size, sizeof(uint32_t));
            memcpy(to + start, to + previous, shared);
            memcpy(to + start + shared, text, own);
        }
        previous = start;
        previous_size = size;
        used = start + size;
    }
    return used;
}

static ingest_status from_arrays(size_t *spent, ig_pq_bytes in, size_t most, bool share,
                                 size_t fixed, ingest_buffer *out, ingest_error *err)
{
    arrays from = {.fixed = fixed};
    if (share) {
        from.shared = start_deltas(in, most);
        in = after_deltas(from.shared);
    }
    from.own = start_deltas(in, most);
    from.text = after_deltas(from.own);
    if (from.text.damaged || (share && from.shared.count != from.own.count))
        return damaged(err);
    size_t size = spell_arrays(from, nullptr);
    if (size == SIZE_MAX)
        return damaged(err);
    IG_TRY(ig_pq_resize(spent, out, size, err));
    spell_arrays(from, out->data);
    return INGEST_OK;
}

static ingest_status from_streams(size_t *spent, ig_pq_bytes in, size_t width, ingest_buffer *out,
                                  ingest_error *err)
{
    if (!width || ig_pq_left(&in) % width)
        return damaged(err);
    IG_TRY(ig_pq_resize(spent, out, ig_pq_left(&in), err));
    size_t count = out->size / width;
    char *to = out->data;
    for (size_t i = 0; i < count; i++)
        for (size_t stream = 0; stream < width; stream++)
            *to++ = in.at[stream * count + i];
    return INGEST_OK;
}

ingest_status ig_pq_transcode(size_t *spent, int encoding, const ig_pq_element *element,
                              ig_pq_bytes in, size_t most, ingest_buffer *out, ingest_error *err)
{
    size_t width = ig_pq_width(element);
    switch (encoding) {
    case IG_PQ_DELTA_BINARY_PACKED:
        if (element->physical != IG_PQ_INT32 && element->physical != IG_PQ_INT64)
            return damaged(err);
        return from_deltas(spent, in, most, width, out, err);
    case IG_PQ_DELTA_LENGTH_BYTE_ARRAY:
    case IG_PQ_DELTA_BYTE_ARRAY:
        if (element->physical < IG_PQ_BYTES)
            return damaged(err);
        return from_arrays(spent, in, most, encoding == IG_PQ_DELTA_BYTE_ARRAY, width, out, err);
    case IG_PQ_BYTE_STREAM_SPLIT:
        return from_streams(spent, in, width, out, err);
    default:
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                           "column \"%s\" of the Parquet file has encoding %d, which is not "
                           "supported; rewrite it with PLAIN or a dictionary",
                           element->name, encoding);
    }
}
