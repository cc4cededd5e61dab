/* Numbers as files spell them, and their exact values. */
#ifndef IG_SCHEMA_NUMERAL_H
#define IG_SCHEMA_NUMERAL_H

#include "base/number.h"
#include "schema/evidence.h"

#define IG_EXACT_INTEGERS (UINT64_C(1) << 53)
#define IG_MAX_PRECISION 38

/* digits * 10^exponent, with no zero at the end of `digits`. */
typedef struct ig_numeral {
    ig_uint128 digits;
    int exponent;
    bool negative;
    bool cut;          /* it has more than IG_MAX_PRECISION digits, and the rest are dropped */
    bool whole;        /* written with no fraction and no exponent */
    bool code_like;    /* 007, +4420, 12E45 or "5." */
    ig_evidence marks; /* what its separators show */
} ig_numeral;

extern const uint64_t ig_powers_of_ten[20];
extern const double ig_exact_powers_of_ten[23];

/* `mark` is the rule's decimal mark, or 0 to go by the value and the file's `delimiter`. */
bool ig_numeral_read(const char *text, size_t size, char mark, char delimiter, ig_numeral *out);

/* Whether it is a number with a currency sign, a percent sign or an accountant's minus. */
bool ig_numeral_is_dressed(const char *text);

/* Whether it is a number in full-width digits, or in those of another script. */
bool ig_numeral_is_foreign(const char *text);

/* The value times 10^scale, if that is whole and has at most `precision` digits. */
bool ig_numeral_scaled(const ig_numeral *numeral, int precision, int scale, ig_int128 *out);
bool ig_numeral_long(const ig_numeral *numeral, int64_t *out);

/* The nearest double. True if it keeps every digit: printed to as many, it gives the same. */
bool ig_numeral_double(const ig_numeral *numeral, double *out);

/* The same for digits / 10^scale, with `digits` above 0 and `scale` from 0 to 27. */
bool ig_divide_exactly(uint64_t digits, unsigned scale, double *out);

#endif
