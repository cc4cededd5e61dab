#include "base/number.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t ig_format_decimal(ig_int128 value, unsigned scale, char out[IG_NUMBER_SIZE])
{
    char reversed[IG_NUMBER_SIZE];
    size_t count = 0;
    ig_uint128 wide = value < 0 ? -(ig_uint128)value : (ig_uint128)value;
    for (; wide > UINT64_MAX; wide /= 10)
        reversed[count++] = (char)('0' + (int)(wide % 10));
    for (uint64_t rest = (uint64_t)wide; rest || count <= scale; rest /= 10)
        reversed[count++] = (char)('0' + rest % 10);

    size_t size = 0;
    if (value < 0)
        out[size++] = '-';
    while (count) {
        if (count == scale)
            out[size++] = '.';
        out[size++] = reversed[--count];
    }
    out[size] = '\0';
    return size;
}

size_t ig_format_long(int64_t value, char out[IG_NUMBER_SIZE])
{
    return ig_format_decimal(value, 0, out);
}

double ig_strtod(const char *text, char **end)
{
    /* The C locale is a static object, so this allocates nothing. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

/*
 * Spellings of 16 or 17 digits, in whole numbers: the value is mantissa / 2^shift, and digits read
 * back as it if they are within half of its last place. 0 where that does not settle it.
 */
static size_t format_many_digits(double value, unsigned scale, char out[IG_NUMBER_SIZE])
{
    int exponent;
    double fraction = frexp(fabs(value), &exponent);
    if (fabs(value) < 1e-4 || fabs(value) >= 1e15 || fraction == 0.5)
        return 0;
    int shift = 53 - exponent;
    ig_uint128 power = 1, unit = (ig_uint128)1 << shift;
    for (unsigned i = 0; i < scale; i++)
        power *= 10;
    for (; scale <= 20; scale++, power *= 10) {
        ig_uint128 exact = power * (uint64_t)(fraction * 0x1p53);
        ig_uint128 below = exact & (unit - 1);
        ig_int128 digits = (ig_int128)(exact >> shift);
        bool up = below + (digits & 1) > unit / 2;
        if ((up ? unit - below : below) * 2 < power)
            return ig_format_decimal(value < 0 ? -(digits + up) : digits + up, scale, out);
    }
    return 0;
}

size_t ig_format_double(double value, char out[IG_NUMBER_SIZE])
{
    if (!isfinite(value)) {
        const char *word = value < 0 ? "-Infinity" : "Infinity";
        return (size_t)snprintf(out, IG_NUMBER_SIZE, "%s", isnan(value) ? "NaN" : word);
    }
    /* Most values were written with few digits: an exact division proves such a spelling. */
    double power = 1;
    unsigned scale = 0;
    for (; scale <= 15 && fabs(value) * power < (scale ? 1e15 : 0x1p53); scale++) {
        int64_t digits = (int64_t)(value * power + (value < 0 ? -0.5 : 0.5));
        if ((double)digits / power == value && (digits || !signbit(value)))
            return ig_format_decimal(digits, scale, out);
        power *= 10;
    }
    size_t exact_size = format_many_digits(value, scale ? scale - 1 : 0, out);
    if (exact_size)
        return exact_size;
    locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    locale_t host = uselocale(plain);
    int size = 0;
    for (int precision = 15; precision <= 17; precision++) {
        size = snprintf(out, IG_NUMBER_SIZE, "%.*g", precision, value);
        if (strtod(out, nullptr) == value)
            break;
    }
    uselocale(host);
    freelocale(plain);
    return (size_t)size;
}
