/* A numeral's value in each numeric type, and whether the type holds it without loss. */
#include "schema/digits.h"
#include "schema/numeral.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const uint64_t ig_powers_of_ten[20] = {1,
                                       10,
                                       100,
                                       1000,
                                       10000,
                                       100000,
                                       1000000,
                                       10000000,
                                       100000000,
                                       1000000000,
                                       10000000000,
                                       100000000000,
                                       1000000000000,
                                       10000000000000,
                                       100000000000000,
                                       1000000000000000,
                                       10000000000000000,
                                       100000000000000000,
                                       1000000000000000000,
                                       10000000000000000000U};

const double ig_exact_powers_of_ten[23] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                           1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                           1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static ig_uint128 power_of_ten(int exponent)
{
    int low = exponent / 2;
    return (ig_uint128)ig_powers_of_ten[low] * ig_powers_of_ten[exponent - low];
}

bool ig_numeral_scaled(const ig_numeral *numeral, int precision, int scale, ig_int128 *out)
{
    *out = 0;
    if (!numeral->digits)
        return true;
    int shift = numeral->exponent + scale;
    if (numeral->cut || shift < 0 || shift >= precision ||
        numeral->digits >= power_of_ten(precision - shift))
        return false;
    ig_int128 size = (ig_int128)(numeral->digits * power_of_ten(shift));
    *out = numeral->negative ? -size : size;
    return true;
}

bool ig_numeral_long(const ig_numeral *numeral, int64_t *out)
{
    ig_int128 value;
    bool whole = ig_numeral_scaled(numeral, 19, 0, &value);
    *out = (int64_t)value;
    return whole && *out == value;
}

static uint64_t power_of_five(unsigned exponent)
{
    unsigned low = exponent / 2, high = exponent - low;
    return (ig_powers_of_ten[low] >> low) * (ig_powers_of_ten[high] >> high);
}

/*
 * A division of doubles is at most one step out, and what remains of the dividend says which way.
 * That is small, so its low 64 bits are enough. False where the steps change in size.
 */
static bool correct_estimate(uint64_t digits, unsigned scale, uint64_t divisor, double *out,
                             bool *kept)
{
    constexpr uint64_t HIDDEN_BIT = UINT64_C(1) << 52;
    double estimate = (double)(int64_t)digits / ig_exact_powers_of_ten[scale];
    uint64_t bits;
    memcpy(&bits, &estimate, sizeof bits);
    uint64_t fraction = bits % HIDDEN_BIT, shift = 1075 - (bits >> 52) - scale;
    if (shift > 62 || fraction - 2 > HIDDEN_BIT - 4)
        return false;
    int64_t left = (int64_t)((digits << shift) - (HIDDEN_BIT + fraction) * divisor);
    int64_t step = (2 * left > (int64_t)divisor) - (2 * left < -(int64_t)divisor);
    bits += (uint64_t)step;
    memcpy(out, &bits, sizeof bits);
    *kept = 2 * llabs(left - step * (int64_t)divisor) <= INT64_C(1) << shift;
    return true;
}

bool ig_divide_exactly(uint64_t digits, unsigned scale, double *out)
{
    /* 10^scale is 5^scale * 2^scale. */
    uint64_t divisor = power_of_five(scale);
    bool is_kept;
    if (digits <= INT64_MAX && scale <= 22 &&
        correct_estimate(digits, scale, divisor, out, &is_kept))
        return is_kept;

    /* Shift so that the quotient has 62 or 63 bits. */
    int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(divisor);
    if (shift < 0) {
        divisor <<= -shift;
        scale -= (unsigned)-shift;
        shift = 0;
    }
    ig_uint128 dividend = (ig_uint128)digits << shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    bool remainder = (uint64_t)dividend != quotient * divisor;
    double rounded = (double)(int64_t)(quotient | remainder);

    uint64_t factor_bits = (uint64_t)(1023 - shift - (int)scale) << 52;
    double factor;
    memcpy(&factor, &factor_bits, sizeof factor);
    *out = rounded * factor;

    uint64_t kept = (uint64_t)rounded;
    ig_uint128 error = (ig_uint128)kept * divisor - dividend;
    ig_uint128 sign = -(error >> 127); /* a branch here would be a coin toss */
    error = (error ^ sign) - sign;
    /* Doubles are closer together below a power of two, so its shortest spelling may lie above. */
    bool power_of_two = !(kept & (kept - 1));
    return (power_of_two ? error + 1 : error * 2) <= (ig_uint128)1 << shift;
}

/* The C library's way, which is exact for every exponent, and slow. */
static bool convert_as_text(const ig_numeral *numeral, double *out)
{
    char text[IG_NUMBER_SIZE + 16], printed[IG_NUMBER_SIZE + 16];
    size_t count = ig_format_decimal((ig_int128)numeral->digits, 0, text);
    snprintf(text + count, 16, "e%d", numeral->exponent);
    *out = ig_strtod(text, nullptr);
    if (numeral->cut || *out == 0 || isinf(*out))
        return false;
    int exponent;
    if (isnormal(*out) && (count <= 15 || (count == 16 && frexp(*out, &exponent) == 0.5)))
        return true;
    /* Comparing digits alone skips the decimal mark of the host's locale. */
    snprintf(printed, sizeof printed, "%.*e", (int)count - 1, *out);
    const char *wanted = text;
    for (const char *at = printed; *wanted != 'e'; at++)
        if (ig_is_digit(*at) && *at != *wanted++)
            return false;
    return true;
}

bool ig_numeral_double(const ig_numeral *numeral, double *out)
{
    int exponent = numeral->exponent;
    bool kept = true;
    if (!numeral->digits) {
        *out = 0;
    } else if (numeral->digits < ig_powers_of_ten[15] && exponent >= -22 && exponent <= 22 &&
               !numeral->cut) {
        double digits = (double)(int64_t)numeral->digits;
        *out = exponent < 0 ? digits / ig_exact_powers_of_ten[-exponent]
                            : digits * ig_exact_powers_of_ten[exponent];
    } else if (numeral->digits <= UINT64_MAX && exponent >= -27 && exponent <= 0 && !numeral->cut) {
        kept = ig_divide_exactly((uint64_t)numeral->digits, (unsigned)-exponent, out);
    } else {
        kept = convert_as_text(numeral, out);
    }
    *out = numeral->negative ? -*out : *out;
    return kept;
}
