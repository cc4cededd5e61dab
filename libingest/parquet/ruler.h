/*
 * A mark for each number in a range: of integers, or of doubles with a fixed count of decimals.
 * Counts, codes and prices mostly lie in such a range, and there they need no hash and no search.
 */
#ifndef IG_PARQUET_RULER_H
#define IG_PARQUET_RULER_H

#include <stddef.h>
#include <stdint.h>

typedef struct ig_pq_ruler {
    double scale;    /* a power of ten; 0 for integers */
    uint64_t first;  /* the step that has the first mark */
    uint32_t length; /* 0 if there is no ruler */
} ig_pq_ruler;

/* A ruler of at most `longest` marks on which most of these distinct numbers lie, if any. */
ig_pq_ruler ig_pq_ruler_for(const char *numbers, size_t count, size_t width, size_t longest);

/* Each number's mark, or the ruler's length if it has none. Only equal bits share a mark. */
void ig_pq_ruler_measure(ig_pq_ruler ruler, const char *numbers, size_t count, size_t width,
                         uint32_t *marks);

#endif
