#include "parquet/ruler.h"

#include "base/error.h"
#include "base/order.h"
#include "base/vector.h"
#include "parquet/format.h"

#include <stdlib.h>

enum { SAMPLE = 32, OUTLIERS = SAMPLE / 16, FEWEST_MARKS = 64 };

/* Adding this rounds a double to a whole number, and leaves that in its low bits. */
constexpr double ROUNDER = 0x1.8p52;

typedef union number {
    uint64_t bits;
    double real;
} number;

IG_INLINE number number_at(const char *numbers, size_t index, size_t width)
{
    return (number){width == 4 ? (uint64_t)(int32_t)ig_pq_load32(numbers + index * 4)
                               : ig_pq_load64(numbers + index * 8)};
}

/* False unless the step gives back the very same bits. */
IG_INLINE bool step_of(number value, double scale, uint64_t *step)
{
    number rounded = {.real = value.real * scale + ROUNDER};
    *step = rounded.bits;
    return (number){.real = (rounded.real - ROUNDER) / scale}.bits == value.bits;
}

IG_INLINE void measure_as(ig_pq_ruler ruler, const char *restrict numbers, size_t count,
                          size_t width, bool scaled, uint32_t *restrict marks)
{
    for (size_t i = 0; i < count; i++) {
        number value = number_at(numbers, i, width);
        uint64_t step = value.bits;
        bool exact = !scaled || step_of(value, ruler.scale, &step);
        step -= ruler.first;
        marks[i] = (uint32_t)(exact & (step < ruler.length) ? step : ruler.length);
    }
}

IG_INLINE void measure(ig_pq_ruler ruler, const char *numbers, size_t count, size_t width,
                       uint32_t *marks)
{
    if (width == 4)
        measure_as(ruler, numbers, count, 4, false, marks);
    else if (ruler.scale == 0)
        measure_as(ruler, numbers, count, 8, false, marks);
    else
        measure_as(ruler, numbers, count, 8, true, marks);
}

IG_AVX2 static void measure_avx2(ig_pq_ruler ruler, const char *numbers, size_t count, size_t width,
                                 uint32_t *marks)
{
    measure(ruler, numbers, count, width, marks);
}

void ig_pq_ruler_measure(ig_pq_ruler ruler, const char *numbers, size_t count, size_t width,
                         uint32_t *marks)
{
    if (ig_has_avx2())
        measure_avx2(ruler, numbers, count, width, marks);
    else
        measure(ruler, numbers, count, width, marks);
}

/* Twice the span of a sample without its outliers, so that numbers yet to come fit too. */
static ig_pq_ruler ruler_at(double scale, const char *numbers, size_t count, size_t width,
                            size_t longest)
{
    uint64_t steps[SAMPLE];
    size_t exact = 0;
    for (size_t i = 0; i < SAMPLE && i - exact <= OUTLIERS; i++) {
        number value = number_at(numbers, i * count / SAMPLE, width);
        steps[exact] = value.bits;
        exact += scale == 0 || step_of(value, scale, &steps[exact]);
    }
    if (exact < SAMPLE - OUTLIERS)
        return (ig_pq_ruler){};
    qsort(steps, exact, sizeof *steps, ig_compare_int64);
    uint64_t low = steps[OUTLIERS], span = steps[exact - 1 - OUTLIERS] - low;
    if (span > longest / 2)
        return (ig_pq_ruler){};
    uint64_t length = 2 * span + FEWEST_MARKS;
    return (ig_pq_ruler){scale, low - (length - span) / 2, (uint32_t)length};
}

ig_pq_ruler ig_pq_ruler_for(const char *numbers, size_t count, size_t width, size_t longest)
{
    /* The column's type does not matter: bits that fit a scale can be measured by it. */
    static const double scales[] = {0, 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    ig_pq_ruler ruler = {};
    for (size_t i = 0; i < (width == 4 ? 1 : IG_COUNT(scales)) && !ruler.length; i++)
        ruler = ruler_at(scales[i], numbers, count, width, longest);
    return ruler;
}
