/* Decimal digits, eight at a time. Every function here reads past its text, into the padding. */
#ifndef IG_SCHEMA_DIGITS_H
#define IG_SCHEMA_DIGITS_H

#include "base/inline.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define IG_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

IG_INLINE bool ig_is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

/* Eight bytes, the first of them lowest. */
IG_INLINE uint64_t ig_word_at(const char *text)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return le64toh(word);
}

/* Of a word with '0' taken from each byte by xor: a top bit in the first byte that is no digit. */
IG_INLINE uint64_t ig_non_digits(uint64_t values)
{
    return ((values + IG_EACH_BYTE(0x76)) | values) & IG_EACH_BYTE(0x80);
}

/* Each byte becomes the two-digit number that starts there. */
IG_INLINE uint64_t ig_digit_pairs(uint64_t values)
{
    return values * 10 + (values >> 8);
}

IG_INLINE uint64_t ig_eight_digits(uint64_t values)
{
    uint64_t pairs = (values * (1 + (10 << 8)) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    uint64_t fours = (pairs * (1 + (100 << 16)) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    return fours * (1 + (UINT64_C(10000) << 32)) >> 32;
}

/* Exactly `count` digits, from 1 to 19. */
IG_INLINE bool ig_read_digits(const char *text, size_t count, uint64_t *value)
{
    size_t head = (count - 1) % 8 + 1;
    uint64_t values = (ig_word_at(text) ^ IG_EACH_BYTE('0')) << (64 - 8 * head);
    uint64_t faults = ig_non_digits(values);
    *value = ig_eight_digits(values);
    for (size_t at = head; at < count; at += 8) {
        values = ig_word_at(text + at) ^ IG_EACH_BYTE('0');
        faults |= ig_non_digits(values);
        *value = *value * 100000000 + ig_eight_digits(values);
    }
    return !faults;
}

/*
 * Whether the text starts like the eight bytes of `shape`, where '0' stands for any digit.
 * `pairs` gets the two-digit number that starts at each byte.
 */
IG_INLINE bool ig_has_shape(const char *text, const char *shape, uint64_t *pairs)
{
    uint64_t wanted = ig_word_at(shape);
    uint64_t literals = (ig_non_digits(wanted ^ IG_EACH_BYTE('0')) >> 7) * 0xFF;
    uint64_t values = ig_word_at(text) ^ wanted;
    *pairs = ig_digit_pairs(values);
    return !(ig_non_digits(values) | (values & literals));
}

IG_INLINE int ig_pair_at(uint64_t pairs, unsigned index)
{
    return (int)(pairs >> 8 * index & 0xFF);
}

#endif
