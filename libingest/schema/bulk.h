/*
 * The commonest spellings, several cells at a time, on CPUs with vectors. It gives the values that
 * quick.h would, and leaves to it every cell that is spelled otherwise or that shows anything new.
 */
#ifndef IG_SCHEMA_BULK_H
#define IG_SCHEMA_BULK_H

#include "base/vector.h"
#include "schema/quick.h"

enum { IG_BULK_LARGEST_GROUP = 8, IG_BULK_ROWS = 64 };

typedef struct ig_bulk {
    const ig_reading *reading;
    const char *text;
    size_t stride;
    uint32_t kind; /* of the cells to take, in the place that it has in `size_and_kind` */
    ig_quick_mark mark;
    ig_evidence known;
} ig_bulk;

/* Rows as bits, the first one lowest. */
typedef struct ig_bulk_rows {
    uint64_t values, nulls;
} ig_bulk_rows;

/*
 * Read the whole groups among `count` cells, which is at most IG_BULK_ROWS, into a vector's
 * `values`. Only the rows that it gives change: those with a value, and zeros for nulls.
 */
typedef ig_bulk_rows (*ig_bulk_reader)(const ig_bulk *bulk, const ig_cell *cells, size_t count,
                                       char *values);

/* The widest that this CPU runs, or NULL. */
ig_bulk_reader ig_bulk_reader_for(ingest_type type);

ig_bulk_rows ig_bulk_read_avx2(const ig_bulk *bulk, const ig_cell *cells, size_t count,
                               char *values);
ig_bulk_rows ig_bulk_read_avx512(const ig_bulk *bulk, const ig_cell *cells, size_t count,
                                 char *values);

#endif
