/*
 * The steps of bulk.h, for a GROUP of rows at a time. The file that includes this gives the types
 * for one width of vector, and the operations that SIMD(name) does not reach:
 *
 *   lanes   a number or a word for each row; a negative one is never `below` another
 *   vector  the same bits, or sixteen bytes for each of half the rows
 *   rows    some of the lanes; `bytes` is some of a vector's bytes
 */
#ifndef IG_SCHEMA_BULK_STEPS_H
#define IG_SCHEMA_BULK_STEPS_H

/* Sixteen bytes for each row. */
typedef struct texts {
    vector even, odd;
} texts;

typedef struct group {
    const char *text;
    const ig_cell *cells;
    size_t stride;
    lanes size; /* out of every range for a null, or for another kind of cell */
} group;

WIDE lanes all(uint64_t value)
{
    return (lanes){} + value;
}

WIDE rows within(lanes a, uint64_t least, uint64_t most)
{
    return below(a - least, all(most - least + 1));
}

WIDE rows only_if(bool wanted, rows which)
{
    return wanted ? which : (rows){};
}

WIDE texts texts_of(group g, size_t skipped)
{
    return (texts){load_texts(g.text + skipped, g.cells, 2 * g.stride),
                   load_texts(g.text + skipped, g.cells + g.stride, 2 * g.stride)};
}

WIDE lanes first_words(texts t)
{
    return (lanes)SIMD(unpacklo_epi64)(t.even, t.odd);
}

WIDE lanes second_words(texts t)
{
    return (lanes)SIMD(unpackhi_epi64)(t.even, t.odd);
}

/* Each row's lowest byte, sixteen times. */
WIDE texts spread(lanes values)
{
    return (texts){SIMD(shuffle_epi8)((vector)values, SIMD(set1_epi8)(0)),
                   SIMD(shuffle_epi8)((vector)values, SIMD(set1_epi8)(8))};
}

/* ---- Numbers ---- */

/* The sum of a row's weights is 0 for digits alone, and POINT plus the scale with one mark. */
enum { POINT = 32, STRAY = 2 * POINT, LONGEST_NUMBER = 16 };

/* For each byte of a row, how many follow it. */
WIDE vector places(void)
{
    return repeated(_mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

/* The values of the digits, moved to the right, with zeros before them and for a minus. */
WIDE vector align_digits(vector text, vector size)
{
    vector values = pick_bytes(bytes_equal(text, '-') & first_bytes(), (vector){},
                               SIMD(sub_epi8)(text, SIMD(set1_epi8)('0')));
    return SIMD(shuffle_epi8)(values,
                              SIMD(sub_epi8)(SIMD(sub_epi8)(size, SIMD(set1_epi8)(1)), places()));
}

WIDE vector weigh(vector digits, char point)
{
    vector weights =
        pick_bytes(bytes_equal(digits, (char)(point - '0')),
                   SIMD(add_epi8)(places(), SIMD(set1_epi8)(POINT)), SIMD(set1_epi8)(STRAY));
    weights = pick_bytes(bytes_at_most(digits, SIMD(set1_epi8)(9)), (vector){}, weights);
    return SIMD(sad_epu8)(weights, (vector){});
}

/* Move the whole part right, over the mark. */
WIDE vector drop_point(vector digits, vector scale)
{
    return pick_bytes(bytes_at_most(scale, places()), SIMD(bslli_epi128)(digits, 1), digits);
}

WIDE vector fours(vector digits)
{
    return SIMD(madd_epi16)(SIMD(maddubs_epi16)(digits, SIMD(set1_epi16)(1 << 8 | 10)),
                            SIMD(set1_epi32)(1 << 16 | 100));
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
    rows good = only_if(bulk->known & IG_SAW_INTEGER, equal(weight, 0)), pointed = {};
    if (type == INGEST_DOUBLE) {
        pointed = within(scale, 1, LONGEST_NUMBER - 1);
        whole = pick(pointed, whole - scale - 1, whole);
        texts scales = spread(pick(pointed, scale, all(LONGEST_NUMBER)));
        digits = (texts){drop_point(digits.even, scales.even), drop_point(digits.odd, scales.odd)};
        rows in_doubt = equal(scale, 3) & below(whole, all(4)) & ~leading_zero;
        good |= only_if(!((IG_SAW_FRACTION | bulk->mark.sure) & ~bulk->known), pointed & ~in_doubt);
        good |= only_if(!((IG_SAW_FRACTION | bulk->mark.in_doubt) & ~bulk->known), in_doubt);
    }
    vector eights = SIMD(madd_epi16)(SIMD(packus_epi32)(fours(digits.even), fours(digits.odd)),
                                     SIMD(set1_epi32)(1 << 16 | 10000));
    lanes number = (lanes)SIMD(mul_epu32)(eights, (vector)all(100000000)) + ((lanes)eights >> 32);
    good &= within(g.size, 1, LONGEST_NUMBER) & within(whole, 1, LONGEST_NUMBER - 1) &
            (equal(whole, 1) | ~leading_zero) & ~(negative & equal(number, 0));
    *values = pick(negative, -number, number);
    if (type == INGEST_DOUBLE)
        *values = quotients(*values, look_up(ig_exact_powers_of_ten, pick(pointed, scale, all(0))));
    return good;
}

WIDE rows read_booleans(const ig_bulk *bulk, group g, lanes *values)
{
    lanes lower = first_words(texts_of(g, 0)) | IG_EACH_BYTE(0x20);
    rows yes = equal(g.size, 4) & equal(lower & 0xFFFFFFFF, ig_word_at("true\0\0\0"));
    rows no = equal(g.size, 5) & equal(lower & 0xFFFFFFFFFF, ig_word_at("false\0\0"));
    *values = pick(yes, all(1), all(0));
    return only_if(bulk->known & IG_SAW_BOOLEAN, yes | no);
}

/* ---- Dates and times ---- */

/* As ig_has_shape. */
WIDE rows has_shape(lanes word, const char *shape, lanes *pairs)
{
    uint64_t wanted = ig_word_at(shape);
    uint64_t literals = (ig_non_digits(wanted ^ IG_EACH_BYTE('0')) >> 7) * 0xFF;
    lanes values = word ^ wanted;
    vector most = (vector)all(IG_EACH_BYTE(9) & ~literals);
    *pairs = (lanes)SIMD(add_epi8)(SIMD(mullo_epi16)((vector)values, SIMD(set1_epi16)(10)),
                                   (vector)(values >> 8));
    return equal((lanes)SIMD(subs_epu8)((vector)values, most), 0);
}

WIDE lanes pair_at(lanes pairs, int index)
{
    return pairs >> 8 * index & 0xFF;
}

/* Of numbers that fit 32 bits. */
WIDE lanes times(lanes a, uint64_t b)
{
    return (lanes)SIMD(mul_epi32)((vector)a, (vector)all(b));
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
            look_up(since_march, month) + (day - 1) + (uint64_t)ig_days_of((ig_date){0, 3, 1});
    return good;
}

/* A point and one to six digits, in the `size` bytes at the start of `word`. */
WIDE rows read_fraction(lanes word, lanes size, lanes *micros)
{
    lanes kept = (lanes)SIMD(sllv_epi64)((vector)all(UINT64_MAX), (vector)(size << 3));
    lanes pairs, shape = all(ig_word_at(".0000000"));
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
        equal((lanes)SIMD(srlv_epi64)((vector)tail, (vector)((tail_size - 1) << 3)) & 0xFF, 'Z');
    rows good = read_days(date, &days) & (equal(between, 'T') | equal(between, ' ')) &
                has_shape(first_words(time), "00:00:00", &clock) &
                read_fraction(tail, pick(utc, tail_size - 1, tail_size), &micros);
    lanes hour = pair_at(clock, 0), minute = pair_at(clock, 3), second = pair_at(clock, 6);
    good &= below(hour, all(24)) & below(minute, all(60)) & below(second, all(60));
    *values =
        days * IG_DAY + times(times(hour, 3600) + times(minute, 60) + second, IG_SECOND) + micros;
    if (bulk->reading->zone)
        good &= bulk->reading->column.zoneless ? ~utc : utc;
    return only_if(!(IG_SAW_MOMENT & ~bulk->known), good);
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
    return only_if(bulk->known & IG_SAW_DATE, good);
}

WIDE ig_bulk_rows read_as(ig_bulk bulk, ingest_type type, const ig_cell *cells, size_t count,
                          char *out)
{
    ig_bulk_rows taken = {0, 0};
    for (size_t row = 0; row + GROUP <= count; row += GROUP) {
        group g = {bulk.text, cells + row * bulk.stride, bulk.stride, {}};
        lanes values, sizes = sizes_and_kinds(g.cells, g.stride);
        g.size = sizes - bulk.kind;
        rows good = read_group(&bulk, type, g, &values), nulls = equal(sizes, 0);
        lanes kept = pick(good, values, all(0));
        if (type == INGEST_BOOLEAN)
            ((uint8_t *)out)[row / 8] |= (uint8_t)(bits_of(equal(kept, 1)) << row % 8);
        else if (type == INGEST_DATE)
            store_halves(out + row * 4, good | nulls, kept);
        else
            store_words(out + row * 8, good | nulls, kept);
        taken.values |= (uint64_t)bits_of(good) << row;
        taken.nulls |= (uint64_t)bits_of(nulls) << row;
    }
    return taken;
}

WIDE ig_bulk_rows read_any(const ig_bulk *bulk, const ig_cell *cells, size_t count, char *values)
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

#endif
