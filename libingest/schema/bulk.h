/*
 * The commonest spellings, eight cells at a time, on CPUs with AVX-512. It gives the values that
 * quick.h would, and leaves to it every cell that is spelled otherwise or that shows anything new.
 */
#ifndef IG_SCHEMA_BULK_H
#define IG_SCHEMA_BULK_H

#include "schema/quick.h"

enum { IG_BULK_GROUP = 8, IG_BULK_ROWS = 64 };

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

bool ig_bulk_reads(ingest_type type);

/*
 * Read the whole groups among `count` cells, which is at most IG_BULK_ROWS, into a vector's
 * `values`. Only the rows that it gives are written: those with a value, and zeros for nulls.
 */
ig_bulk_rows ig_bulk_read(const ig_bulk *bulk, const ig_cell *cells, size_t count, char *values);

#endif
