/* The fast path: regular RFC 4180 records, 64 bytes at a time. */
#ifndef IG_CSV_SCAN_H
#define IG_CSV_SCAN_H

#include "format/csv/file.h"

/* Rows of `file->width` cells. The arrays are kept from slice to slice. */
typedef struct ig_csv_slice {
    const char *text;
    ig_cell *cells;
    uint32_t *starts; /* of each row in the block */
    size_t rows;
    size_t end; /* in the block */

    uint32_t *marks; /* scratch space for the scanner */
    size_t capacity; /* in cells */
    size_t budget;   /* a slice stops growing at this many cells */
} ig_csv_slice;

/* And at this many bytes. With its cells, that is half of a small L2 cache. */
constexpr size_t IG_CSV_SLICE_BYTES = (size_t)192 << 10;

/* Make room for rows of `width` cells. False when memory runs out. */
bool ig_csv_slice_reserve(ig_csv_slice *slice, size_t width);
void ig_csv_slice_free(ig_csv_slice *slice);

/*
 * Fill `slice` from the record at `start`. False if that stretch has anything irregular or past a
 * limit in it, which libcsv must then judge, or if memory ran out. The records are left as they
 * are: values that had doubled quotes are put after the block's padding.
 */
bool ig_csv_scan(const ig_csv_file *file, ig_block *block, size_t start, ig_csv_slice *slice);

#endif
