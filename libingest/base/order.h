/* Comparisons for qsort and bsearch. */
#ifndef IG_BASE_ORDER_H
#define IG_BASE_ORDER_H

#include <stdint.h>

static inline int ig_compare_int64(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a;
    int64_t second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

#endif
