#include "parquet/bounds.h"

#include "base/builder.h"
#include "base/text.h"
#include "base/vector.h"

#include <math.h>
#include <utf8proc.h>

enum { LONGEST_BOUND = 256, LONGEST_CHARACTER = 4, HEAD = sizeof(ig_uint128) };

static void add_integers(ig_pq_bounds *bounds, ig_int128 min, ig_int128 max)
{
    if (!bounds->any || min < bounds->min.integer)
        bounds->min.integer = min;
    if (!bounds->any || max > bounds->max.integer)
        bounds->max.integer = max;
    bounds->any = true;
}

/* Zeros compare equal, so a bound of zero takes the sign that covers both. */
static void add_reals(ig_pq_bounds *bounds, double min, double max)
{
    if (!bounds->any || min < bounds->min.real)
        bounds->min.real = min == 0 ? -0.0 : min;
    if (!bounds->any || max > bounds->max.real)
        bounds->max.real = max == 0 ? 0.0 : max;
    bounds->any = true;
}

static int compare(const char *a, size_t a_size, const char *b, size_t b_size)
{
    int order = memcmp(a, b, a_size < b_size ? a_size : b_size);
    return order ? order : (a_size > b_size) - (a_size < b_size);
}

static void set_text(ingest_buffer *bound, const char *text, size_t size)
{
    ig_buffer_truncate(bound, 0);
    ig_buffer_add(bound, text, size);
}

static bool add_texts(ig_pq_bounds *bounds, const char *min, size_t min_size, const char *max,
                      size_t max_size)
{
    ingest_buffer *low = &bounds->min.text, *high = &bounds->max.text;
    if (!bounds->any || compare(min, min_size, low->data, low->size) < 0)
        set_text(low, min, min_size);
    if (!bounds->any || compare(max, max_size, high->data, high->size) > 0)
        set_text(high, max, max_size);
    bounds->any = !low->failed && !high->failed;
    return bounds->any;
}

IG_INLINE void scan_integers(ig_pq_bounds *bounds, const char *plain, size_t count, size_t width)
{
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (size_t i = 0; i < count; i++, plain += width) {
        int64_t value = width == 4 ? (int32_t)ig_pq_load32(plain) : (int64_t)ig_pq_load64(plain);
        min = value < min ? value : min;
        max = value > max ? value : max;
    }
    add_integers(bounds, min, max);
}

IG_AVX512 static void scan_longs_avx512(ig_pq_bounds *bounds, const char *plain, size_t count)
{
    scan_integers(bounds, plain, count, 8);
}

IG_INLINE void scan_reals(ig_pq_bounds *bounds, const void *plain, size_t count, size_t width)
{
    double min = INFINITY, max = -INFINITY;
    bool unordered = false;
    for (size_t i = 0; i < count; i++) {
        double value = width == 4 ? ((const float *)plain)[i] : ((const double *)plain)[i];
        min = min < value ? min : value;
        max = max > value ? max : value;
        unordered |= isnan(value);
    }
    bounds->unbounded |= unordered;
    add_reals(bounds, min, max);
}

static inline ig_uint128 load128(const char *from)
{
    return (ig_uint128)ig_pq_load64(from + 8) << 64 | ig_pq_load64(from);
}

/* Text with its first bytes as a number, which settles most comparisons. */
typedef struct keyed_text {
    ig_uint128 head;
    const char *text;
    size_t size;
} keyed_text;

IG_INLINE keyed_text keyed(const char *plain)
{
    size_t size = ig_pq_load32(plain);
    const char *text = plain + sizeof(uint32_t);
    ig_uint128 head = load128(text) & load128(ig_pq_mask(size < HEAD ? size : HEAD));
    return (keyed_text){ig_pq_swap128(head), text, size};
}

IG_INLINE bool precedes(keyed_text a, keyed_text b)
{
    return a.head < b.head || (a.head == b.head && compare(a.text, a.size, b.text, b.size) < 0);
}

/* Write a short text that follows `text`, and give its size; 0 if there is none. */
static size_t round_up(const char *text, size_t size, char out[LONGEST_BOUND + LONGEST_CHARACTER])
{
    for (size_t end = ig_utf8_cut(text, size, LONGEST_BOUND), start; end; end = start) {
        start = ig_utf8_cut(text, end, end - 1);
        utf8proc_int32_t code;
        if (utf8proc_iterate((const utf8proc_uint8_t *)text + start,
                             (utf8proc_ssize_t)(end - start), &code) > 0 &&
            utf8proc_codepoint_valid(code + 1)) {
            memcpy(out, text, start);
            return start + (size_t)utf8proc_encode_char(code + 1, (utf8proc_uint8_t *)out + start);
        }
    }
    return 0;
}

static bool scan_texts(ig_pq_bounds *bounds, const char *plain, size_t count)
{
    keyed_text min = keyed(plain), max = min;
    for (keyed_text value = min; --count;) {
        value = keyed(value.text + value.size);
        if (precedes(max, value))
            max = value;
        else if (precedes(value, min))
            min = value;
    }
    bounds->cut |= min.size > LONGEST_BOUND || max.size > LONGEST_BOUND;
    char rounded[LONGEST_BOUND + LONGEST_CHARACTER];
    if (max.size > LONGEST_BOUND) {
        max = (keyed_text){.text = rounded, .size = round_up(max.text, max.size, rounded)};
        bounds->unbounded |= !max.size;
    }
    return add_texts(bounds, min.text, ig_utf8_cut(min.text, min.size, LONGEST_BOUND), max.text,
                     max.size);
}

static void scan_booleans(ig_pq_bounds *bounds, const uint8_t *bits, size_t count)
{
    bool all = ig_bit(bits, 0), some = all;
    for (size_t i = 1; i < count && all == some; i++) {
        all &= ig_bit(bits, i);
        some |= ig_bit(bits, i);
    }
    add_integers(bounds, all, some);
}

bool ig_pq_bounds_scan(ig_pq_bounds *bounds, ig_pq_physical type, const char *plain, size_t count)
{
    if (!count)
        return true;
    switch (type) {
    case IG_PQ_BYTES:
        return scan_texts(bounds, plain, count);
    case IG_PQ_BOOLEAN:
        scan_booleans(bounds, (const uint8_t *)plain, count);
        break;
    case IG_PQ_INT32:
        scan_integers(bounds, plain, count, 4);
        break;
    case IG_PQ_INT64:
        if (ig_has_avx512())
            scan_longs_avx512(bounds, plain, count);
        else
            scan_integers(bounds, plain, count, 8);
        break;
    case IG_PQ_FLOAT:
        scan_reals(bounds, plain, count, 4);
        break;
    case IG_PQ_DOUBLE:
        scan_reals(bounds, plain, count, 8);
        break;
    default:
        for (size_t i = 0; i < count; i++) {
            ig_int128 value = (ig_int128)ig_pq_swap128(load128(plain + i * sizeof value));
            add_integers(bounds, value, value);
        }
    }
    return true;
}

bool ig_pq_bounds_merge(ig_pq_bounds *bounds, ig_pq_physical type, const ig_pq_bounds *other)
{
    if (!other->any)
        return true;
    bounds->unbounded |= other->unbounded;
    bounds->cut |= other->cut;
    if (type == IG_PQ_BYTES)
        return add_texts(bounds, other->min.text.data, other->min.text.size, other->max.text.data,
                         other->max.text.size);
    if (type == IG_PQ_FLOAT || type == IG_PQ_DOUBLE)
        add_reals(bounds, other->min.real, other->max.real);
    else
        add_integers(bounds, other->min.integer, other->max.integer);
    return true;
}

const void *ig_pq_bound_bytes(const ig_pq_bound *bound, ig_pq_physical type,
                              char scratch[sizeof(ig_int128)], size_t *size)
{
    *size = ig_pq_width(&(ig_pq_element){.physical = type, .length = sizeof(ig_int128)});
    switch (type) {
    case IG_PQ_BYTES:
        *size = bound->text.size;
        return bound->text.data;
    case IG_PQ_FLOAT:
        return memcpy(scratch, &(float){(float)bound->real}, *size);
    case IG_PQ_FIXED:
        return memcpy(scratch, &(ig_uint128){ig_pq_swap128((ig_uint128)bound->integer)}, *size);
    case IG_PQ_BOOLEAN:
        *size = 1;
        return bound;
    default:
        return bound;
    }
}

void ig_pq_bounds_clear(ig_pq_bounds *bounds, ig_pq_physical type)
{
    if (type == IG_PQ_BYTES) {
        ingest_buffer_free(&bounds->min.text);
        ingest_buffer_free(&bounds->max.text);
    }
    memset(bounds, 0, sizeof *bounds);
}
