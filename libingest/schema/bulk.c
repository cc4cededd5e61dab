#include "schema/bulk.h"

#include "base/vector.h"

bool ig_bulk_reads(ingest_type type)
{
    return type != INGEST_DECIMAL && ig_has_avx512();
}

#ifdef __x86_64__
#define WIDE IG_AVX512 IG_INLINE

/* A number or a word for each row of a group, and a bit for each. */
typedef int64_t lanes __attribute__((vector_size(64)));
typedef __mmask8 rows;

/* Sixteen bytes for each row. */
typedef struct texts {
    __m512i even, odd;
} texts;

typedef struct group {
    const char *text;
    const ig_cell *cells;
    size_t stride;
    lanes size; /* out of every range for a null, or for another kind of cell */
} group;

WIDE lanes all(int64_t value)
{
    return (lanes)_mm512_set1_epi64(value);
}

WIDE rows equal(lanes a, int64_t b)
{
    return _mm512_cmpeq_epi64_mask((__m512i)a, (__m512i)all(b));
}

/* A negative number is never below. */
WIDE rows below(lanes a, lanes b)
{
    return _mm512_cmplt_epu64_mask((__m512i)a, (__m512i)b);
}

WIDE rows within(lanes a, int64_t least, int64_t most)
{
    return below(a - least, all(most - least + 1));
}

WIDE lanes pick(rows where, lanes then, lanes otherwise)
{
    return (lanes)_mm512_mask_blend_epi64(where, (__m512i)otherwise, (__m512i)then);
}

WIDE lanes look_up(const void *sixteen_words, lanes index)
{
    return (lanes)_mm512_permutex2var_epi64(_mm512_loadu_si512(sixteen_words), (__m512i)index,
                                            _mm512_loadu_si512((const char *)sixteen_words + 64));
}

WIDE __m128i text_of(group g, size_t row, size_t skipped)
{
    return _mm_loadu_si128((const __m128i *)(g.text + skipped + g.cells[row * g.stride].offset));
}

WIDE __m512i every_other_text(group g, size_t first, size_t skipped)
{
    __m512i four = _mm512_castsi128_si512(text_of(g, first, skipped));
    four = _mm512_inserti32x4(four, text_of(g, first + 2, skipped), 1);
    four = _mm512_inserti32x4(four, text_of(g, first + 4, skipped), 2);
    return _mm512_inserti32x4(four, text_of(g, first + 6, skipped), 3);
}

WIDE texts texts_of(group g, size_t skipped)
{
    return (texts){every_other_text(g, 0, skipped), every_other_text(g, 1, skipped)};
}

WIDE lanes first_words(texts t)
{
    return (lanes)_mm512_unpacklo_epi64(t.even, t.odd);
}

WIDE lanes second_words(texts t)
{
    return (lanes)_mm512_unpackhi_epi64(t.even, t.odd);
}

/* Each row's lowest byte, sixteen times. */
WIDE texts spread(lanes values)
{
    return (texts){_mm512_shuffle_epi8((__m512i)values, _mm512_set1_epi8(0)),
                   _mm512_shuffle_epi8((__m512i)values, _mm512_set1_epi8(8))};
}

/* ---- Numbers ---- */

/* The sum of a row's weights is 0 for digits alone, and POINT plus the scale with one mark. */
enum { POINT = 32, STRAY = 2 * POINT, LONGEST_NUMBER = 16 };

/* For each byte of a row, how many follow it. */
WIDE __m512i places(void)
{
    return _mm512_broadcast_i32x4(
        _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

/* The values of the digits, moved to the right, with zeros before them and for a minus. */
WIDE __m512i align_digits(__m512i text, __m512i size)
{
    __mmask64 minus = _mm512_mask_cmpeq_epi8_mask(0x0001000100010001, text, _mm512_set1_epi8('-'));
    __m512i values = _mm512_maskz_sub_epi8(~minus, text, _mm512_set1_epi8('0'));
    return _mm512_shuffle_epi8(
        values, _mm512_sub_epi8(_mm512_sub_epi8(size, _mm512_set1_epi8(1)), places()));
}

WIDE __m512i weigh(__m512i digits, char point)
{
    __m512i weights =
        _mm512_maskz_set1_epi8(_mm512_cmpgt_epu8_mask(digits, _mm512_set1_epi8(9)), STRAY);
    weights = _mm512_mask_add_epi8(
        weights, _mm512_cmpeq_epi8_mask(digits, _mm512_set1_epi8((char)(point - '0'))), places(),
        _mm512_set1_epi8(POINT));
    return _mm512_sad_epu8(weights, _mm512_setzero_si512());
}

/* Move the whole part right, over the mark. */
WIDE __m512i drop_point(__m512i digits, __m512i scale)
{
    return _mm512_mask_blend_epi8(_mm512_cmpge_epu8_mask(places(), scale), digits,
                                  _mm512_bslli_epi128(digits, 1));
}

WIDE __m512i fours(__m512i digits)
{
    return _mm512_madd_epi16(_mm512_maddubs_epi16(digits, _mm512_set1_epi16(1 << 8 | 10)),
                             _mm512_set1_epi32(1 << 16 | 100));
}

/* `type` is a constant. Gives the rows that it takes. */
WIDE rows read_numbers(const ig_bulk *bulk, ingest_type type, group g, lanes *values)
{
    texts text = texts_of(g, 0), sizes = spread(g.size);
    texts digits = {align_digits(text.even, sizes.even), align_digits(text.odd, sizes.odd)};
    texts weights = {weigh(digits.even, bulk->mark.point), weigh(digits.odd, bulk->mark.point)};
    lanes weight = first_words(weights) + second_words(weights), start = first_words(text);
    rows negative = equal(start & 0xFF, '-');
    rows leading_zero = equal(pick(negative, start >> 8, start) & 0xFF, '0');
    lanes whole = pick(negative, g.size - 1, g.size), scale = weight - POINT;
    rows good = bulk->known & IG_SAW_INTEGER ? equal(weight, 0) : 0, pointed = 0;
    if (type == INGEST_DOUBLE) {
        pointed = within(scale, 1, LONGEST_NUMBER - 1);
        whole = pick(pointed, whole - scale - 1, whole);
        texts scales = spread(pick(pointed, scale, all(LONGEST_NUMBER)));
        digits = (texts){drop_point(digits.even, scales.even), drop_point(digits.odd, scales.odd)};
        rows in_doubt = equal(scale, 3) & below(whole, all(4)) & ~leading_zero;
        good |= (IG_SAW_FRACTION | bulk->mark.sure) & ~bulk->known ? 0 : pointed & ~in_doubt;
        good |= (IG_SAW_FRACTION | bulk->mark.in_doubt) & ~bulk->known ? 0 : in_doubt;
    }
    __m512i eights = _mm512_madd_epi16(_mm512_packus_epi32(fours(digits.even), fours(digits.odd)),
                                       _mm512_set1_epi32(1 << 16 | 10000));
    lanes number = (lanes)_mm512_mul_epu32(eights, (__m512i)all(100000000)) + ((lanes)eights >> 32);
    good &= within(g.size, 1, LONGEST_NUMBER) & within(whole, 1, LONGEST_NUMBER - 1) &
            (equal(whole, 1) | ~leading_zero) & ~(negative & equal(number, 0));
    *values = pick(negative, -number, number);
    if (type == INGEST_DOUBLE)
        *values = (lanes)_mm512_div_pd(
            _mm512_cvtepi64_pd((__m512i)*values),
            (__m512d)look_up(ig_exact_powers_of_ten, pick(pointed, scale, all(0))));
    return good;
}

WIDE rows read_booleans(const ig_bulk *bulk, group g, lanes *values)
{
    lanes lower = first_words(texts_of(g, 0)) | (int64_t)IG_EACH_BYTE(0x20);
    rows yes = equal(g.size, 4) & equal(lower & 0xFFFFFFFF, (int64_t)ig_word_at("true\0\0\0"));
    rows no = equal(g.size, 5) & equal(lower & 0xFFFFFFFFFF, (int64_t)ig_word_at("false\0\0"));
    *values = pick(yes, all(1), all(0));
    return bulk->known & IG_SAW_BOOLEAN ? yes | no : 0;
}

/* ---- Dates and times ---- */

/* As ig_has_shape. */
WIDE rows has_shape(lanes word, const char *shape, lanes *pairs)
{
    uint64_t wanted = ig_word_at(shape);
    uint64_t literals = (ig_non_digits(wanted ^ IG_EACH_BYTE('0')) >> 7) * 0xFF;
    lanes values = word ^ (int64_t)wanted;
    __m512i most = (__m512i)all((int64_t)(IG_EACH_BYTE(9) & ~literals));
    *pairs = (lanes)_mm512_add_epi8(_mm512_mullo_epi16((__m512i)values, _mm512_set1_epi16(10)),
                                    (__m512i)(values >> 8));
    return equal((lanes)_mm512_subs_epu8((__m512i)values, most), 0);
}

WIDE lanes pair_at(lanes pairs, int index)
{
    return pairs >> 8 * index & 0xFF;
}

/* Of numbers that fit 32 bits. */
WIDE lanes times(lanes a, int64_t b)
{
    return (lanes)_mm512_mul_epi32((__m512i)a, (__m512i)all(b));
}

/* 2025-10-02. A leap day is left. */
WIDE rows read_days(texts text, lanes *days)
{
    static const int64_t lengths[16] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    static const int64_t since_march[16] = {0,   306, 337, 0,   31,  61, 92,
                                            122, 153, 184, 214, 245, 275};
    lanes head, rest;
    rows good = has_shape(first_words(text), "0000-00-", &head) &
                has_shape(second_words(text) & 0xFFFF, "00\0\0\0\0\0", &rest);
    lanes year = times(pair_at(head, 0), 100) + pair_at(head, 2);
    lanes month = pair_at(head, 5), day = pair_at(rest, 0);
    good &= ~equal(year, 0) & below(month, all(13)) & below(day - 1, look_up(lengths, month));
    year = pick(below(month, all(3)), year - 1, year);
    lanes century = times(year, (1 << 19) / 100 + 1) >> 19;
    *days = times(year, 365) + (year >> 2) - century + (century >> 2) +
            look_up(since_march, month) + (day - 1) + ig_days_of((ig_date){0, 3, 1});
    return good;
}

/* A point and one to six digits, in the `size` bytes at the start of `word`. */
WIDE rows read_fraction(lanes word, lanes size, lanes *micros)
{
    lanes kept = (lanes)_mm512_sllv_epi64((__m512i)all(-1), (__m512i)(size << 3));
    lanes pairs, shape = all((int64_t)ig_word_at(".0000000"));
    rows good = has_shape((word & ~kept) | (shape & kept), ".0000000", &pairs);
    *micros = times(pair_at(pairs, 1), 10000) + times(pair_at(pairs, 3), 100) + pair_at(pairs, 5);
    return good & (equal(size, 0) | within(size, 2, 7));
}

/* The day, then T or a space, 03:04:05, and perhaps a fraction and a Z. */
WIDE rows read_timestamps(const ig_bulk *bulk, group g, lanes *values)
{
    texts date = texts_of(g, 0), time = texts_of(g, 11);
    lanes days, clock, micros, between = pair_at(second_words(date), 2);
    lanes tail = second_words(time), tail_size = g.size - 19;
    rows utc =
        equal((lanes)_mm512_srlv_epi64((__m512i)tail, (__m512i)((tail_size - 1) << 3)) & 0xFF, 'Z');
    rows good = read_days(date, &days) & (equal(between, 'T') | equal(between, ' ')) &
                has_shape(first_words(time), "00:00:00", &clock) &
                read_fraction(tail, pick(utc, tail_size - 1, tail_size), &micros);
    lanes hour = pair_at(clock, 0), minute = pair_at(clock, 3), second = pair_at(clock, 6);
    good &= below(hour, all(24)) & below(minute, all(60)) & below(second, all(60));
    *values =
        days * IG_DAY + times(times(hour, 3600) + times(minute, 60) + second, IG_SECOND) + micros;
    if (bulk->reading->zone)
        good &= bulk->reading->column.zoneless ? ~utc : utc;
    return IG_SAW_MOMENT & ~bulk->known ? 0 : good;
}

WIDE rows read_group(const ig_bulk *bulk, ingest_type type, group g, lanes *values)
{
    if (type == INGEST_BOOLEAN)
        return read_booleans(bulk, g, values);
    if (type == INGEST_TIMESTAMP)
        return read_timestamps(bulk, g, values);
    if (type != INGEST_DATE)
        return read_numbers(bulk, type, g, values);
    rows good = read_days(texts_of(g, 0), values) & equal(g.size, 10);
    return bulk->known & IG_SAW_DATE ? good : 0;
}

WIDE lanes sizes_and_kinds(const ig_cell *cells, size_t stride)
{
    __m512i eight = _mm512_setzero_si512();
    if (stride == 1)
        return (lanes)_mm512_srli_epi64(_mm512_loadu_si512(cells), 32);
#pragma GCC unroll 8
    for (size_t row = 0; row < IG_BULK_GROUP; row++)
        eight = _mm512_mask_set1_epi32(eight, (__mmask16)(1 << 2 * row),
                                       (int)cells[row * stride].size_and_kind);
    return (lanes)eight;
}

WIDE ig_bulk_rows read_as(ig_bulk bulk, ingest_type type, const ig_cell *cells, size_t count,
                          char *out)
{
    ig_bulk_rows taken = {0, 0};
    for (size_t row = 0; row + IG_BULK_GROUP <= count; row += IG_BULK_GROUP) {
        group g = {bulk.text, cells + row * bulk.stride, bulk.stride, {0}};
        lanes values, sizes = sizes_and_kinds(g.cells, g.stride);
        g.size = sizes - bulk.kind;
        rows good = read_group(&bulk, type, g, &values), nulls = equal(sizes, 0);
        __m512i kept = (__m512i)pick(good, values, all(0));
        if (type == INGEST_BOOLEAN)
            ((uint8_t *)out)[row / 8] |= equal((lanes)kept, 1);
        else if (type == INGEST_DATE)
            _mm256_mask_storeu_epi32(out + row * 4, good | nulls, _mm512_cvtepi64_epi32(kept));
        else
            _mm512_mask_storeu_epi64(out + row * 8, good | nulls, kept);
        taken.values |= (uint64_t)good << row;
        taken.nulls |= (uint64_t)nulls << row;
    }
    return taken;
}

IG_AVX512 static ig_bulk_rows read_any(const ig_bulk *bulk, const ig_cell *cells, size_t count,
                                       char *values)
{
    switch (bulk->reading->column.type) {
    case INGEST_BOOLEAN:
        return read_as(*bulk, INGEST_BOOLEAN, cells, count, values);
    case INGEST_LONG:
        return read_as(*bulk, INGEST_LONG, cells, count, values);
    case INGEST_DOUBLE:
        return read_as(*bulk, INGEST_DOUBLE, cells, count, values);
    case INGEST_DATE:
        return read_as(*bulk, INGEST_DATE, cells, count, values);
    default:
        return read_as(*bulk, INGEST_TIMESTAMP, cells, count, values);
    }
}

ig_bulk_rows ig_bulk_read(const ig_bulk *bulk, const ig_cell *cells, size_t count, char *values)
{
    return read_any(bulk, cells, count, values);
}
#else
ig_bulk_rows ig_bulk_read(const ig_bulk *bulk, const ig_cell *cells, size_t count, char *values)
{
    (void)bulk, (void)cells, (void)count, (void)values;
    return (ig_bulk_rows){0, 0};
}
#endif
