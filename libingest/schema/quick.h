/*
 * The usual spellings of each type, read a word at a time. Each function gives the evidence and
 * the value that value.h would give, or 0 to leave the cell to it.
 */
#ifndef IG_SCHEMA_QUICK_H
#define IG_SCHEMA_QUICK_H

#include "schema/value.h"

/* The decimal mark to expect, and what it shows. */
typedef struct ig_quick_mark {
    char point;
    ig_evidence sure, in_doubt;
} ig_quick_mark;

IG_INLINE ig_evidence ig_quick_boolean(const char *text, size_t size, bool *value)
{
    uint64_t lower = ig_word_at(text) | IG_EACH_BYTE(0x20);
    static const char words[2][8] = {"true", "false"};
    if (size - 4 > 1)
        return 0;
    *value = size == 4;
    return (lower ^ ig_word_at(words[size - 4])) << (64 - 8 * size) ? 0 : IG_SAW_BOOLEAN;
}

IG_INLINE ig_evidence ig_quick_long(const char *text, size_t size, int64_t *value)
{
    bool negative = *text == '-';
    size_t count = size - negative;
    uint64_t digits;
    if ((text[negative] == '0') & (size > 1))
        return 0;
    if (count - 1 < 8) {
        if (!ig_read_digits(text + negative, count, &digits))
            return 0;
    } else if (count - 1 >= 19 || !ig_read_digits(text + negative, count, &digits) ||
               digits > INT64_MAX) {
        return 0;
    }
    *value = (int64_t)((digits ^ -(uint64_t)negative) + negative);
    return digits > IG_EXACT_INTEGERS ? IG_SAW_INTEGER | IG_SAW_BIG_INTEGER : IG_SAW_INTEGER;
}

/* Digits with at most one mark among them, as digits / 10^scale. Gives the mark's evidence. */
IG_INLINE ig_evidence ig_quick_digits(const char *text, size_t size, ig_quick_mark mark,
                                      uint64_t *digits, size_t *scale)
{
    uint64_t values = ig_word_at(text) ^ IG_EACH_BYTE('0');
    uint64_t others = ig_non_digits(values);
    size_t whole = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    while (whole >= 8 && whole < size && ig_is_digit(text[whole]))
        whole++;
    if (whole >= size) {
        *scale = 0;
        bool plain = size - 1 < 15 && !((*text == '0') & (size > 1));
        return plain && ig_read_digits(text, size, digits) ? IG_SAW_INTEGER : 0;
    }
    *scale = size - whole - 1;
    if ((text[whole] != mark.point) | !whole | !*scale | ((*text == '0') & (whole > 1)))
        return 0;
    if (size <= 8) {
        /* Move the whole part up over the mark, and read all the digits as one word. */
        uint64_t below = (UINT64_C(1) << 8 * whole) - 1;
        values = ((values & below) << 8 | (values & ~below << 8)) << (64 - 8 * size);
        if (ig_non_digits(values))
            return 0;
        *digits = ig_eight_digits(values);
    } else {
        uint64_t fraction;
        if (size > 20U + (*text == '0') || !ig_read_digits(text + whole + 1, *scale, &fraction))
            return 0;
        ig_read_digits(text, whole, digits);
        *digits = *digits * ig_powers_of_ten[*scale] + fraction;
    }
    bool in_doubt = (*scale == 3) & (whole <= 3) & (*text != '0');
    return IG_SAW_FRACTION | (in_doubt ? mark.in_doubt : mark.sure);
}

IG_INLINE ig_evidence ig_quick_double(const char *text, size_t size, ig_quick_mark mark,
                                      double *value)
{
    bool negative = *text == '-';
    uint64_t digits, bits;
    size_t scale;
    ig_evidence seen = ig_quick_digits(text + negative, size - negative, mark, &digits, &scale);
    if (!seen || (negative & !digits))
        return 0;
    double magnitude, exact;
    if (digits < UINT64_C(1000000000000000))
        magnitude = (double)(int64_t)digits / ig_exact_powers_of_ten[scale];
    else if (ig_divide_exactly(digits, (unsigned)scale, &exact))
        magnitude = exact;
    else
        return 0;
    memcpy(&bits, &magnitude, sizeof bits);
    bits |= (uint64_t)negative << 63;
    memcpy(value, &bits, sizeof bits);
    return seen;
}

IG_INLINE ig_evidence ig_quick_decimal(const char *text, size_t size, ig_quick_mark mark,
                                       const ingest_column *column, ig_int128 *value)
{
    bool negative = *text == '-';
    uint64_t digits;
    size_t scale;
    ig_evidence seen = ig_quick_digits(text + negative, size - negative, mark, &digits, &scale);
    if (!seen || scale > column->scale || column->scale - scale > 19)
        return 0;
    size_t room = column->precision - (column->scale - scale);
    if (room < 20 && digits >= ig_powers_of_ten[room])
        return 0;
    ig_int128 magnitude = (ig_int128)((ig_uint128)digits * ig_powers_of_ten[column->scale - scale]);
    *value = negative ? -magnitude : magnitude;
    return seen;
}

IG_INLINE ig_evidence ig_quick_moment(const char *text, size_t size, ingest_date_order order,
                                      ig_moment *moment)
{
    ig_evidence seen = ig_moment_read_fixed(text, size, order, moment);
    if (!seen)
        seen = ig_moment_read(text, size, order, moment);
    return !order && seen & IG_SAW_EITHER_ORDER ? 0 : seen;
}

#endif
