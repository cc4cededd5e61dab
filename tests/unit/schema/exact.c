/* Doubles from many digits, held against the C library. */
#include "schema/numeral.h"
#include "support/support.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Random digits, or those near a power of two, where the steps between doubles change in size. */
static uint64_t digits_for(unsigned scale, uint64_t *seed)
{
    uint64_t random = seeded_next(seed) >> seeded_next(seed) % 16;
    if (seeded_next(seed) % 4)
        return random | 1 << 20;
    long double ten = powl(10, scale), two = exp2l(floorl(log2l((random | 1 << 20) / ten)));
    return (uint64_t)(two * ten) + seeded_next(seed) % 2001 - 1000;
}

/* One that is halfway between two spellings; or a power of two, whose shortest may lie above. */
static bool may_keep_either_neighbour(double value, int count)
{
    char text[96];
    snprintf(text, sizeof text, "%.60e", value);
    const char *rest = text + 1 + count;
    int exponent;
    return (*rest == '5' && rest[1 + strspn(rest + 1, "0")] == 'e') ||
           frexp(value, &exponent) == 0.5;
}

START_TEST(a_division_gives_the_nearest_double_and_says_whether_it_keeps_the_digits)
{
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++) {
        unsigned scale = (unsigned)(seeded_next(&seed) % 28);
        uint64_t digits = digits_for(scale, &seed);
        char text[64], whole[32], printed[64];
        int count = snprintf(whole, sizeof whole, "%" PRIu64, digits);
        snprintf(text, sizeof text, "%se-%u", whole, scale);
        double got, wanted = strtod(text, nullptr);
        bool kept = ig_divide_exactly(digits, scale, &got);
        snprintf(printed, sizeof printed, "%.*e", count - 1, wanted);
        bool same = printed[0] == whole[0] && !strncmp(printed + 2, whole + 1, (size_t)count - 1);
        if (got != wanted || (kept != same && !(kept && may_keep_either_neighbour(wanted, count))))
            ck_abort_msg("%s gave %.17g, kept %d; it prints as %s", text, got, kept, printed);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_division_gives_the_nearest_double_and_says_whether_it_keeps_the_digits);
}
