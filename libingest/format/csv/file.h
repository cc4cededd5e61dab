/* What is known about one CSV file. Parsers read it once its header has been found. */
#ifndef IG_CSV_FILE_H
#define IG_CSV_FILE_H

#include "base/vector.h"
#include "format/grammar.h"

/* The separators that are found without being told, most telling first. */
#define IG_CSV_SEPARATORS "\t;|,"

typedef enum ig_csv_path { IG_CSV_LIBCSV, IG_CSV_PORTABLE, IG_CSV_AVX2, IG_CSV_AVX512 } ig_csv_path;

static inline ig_csv_path ig_csv_fastest_path(void)
{
    return ig_has_avx512() ? IG_CSV_AVX512 : ig_has_avx2() ? IG_CSV_AVX2 : IG_CSV_PORTABLE;
}

/* Flags in ig_block.state. */
enum {
    IG_CSV_ROWS = 1, /* the header has been read */
    IG_CSV_FIRST = 2 /* no row came before this block */
};

typedef struct ig_csv_file {
    const char *name;
    const ingest_rule *rule;
    size_t row_bytes;
    size_t field_bytes;
    size_t columns;
    ig_csv_path path;

    char delimiter;      /* 0 until it is known */
    size_t width;        /* fields in each row; 0 until the header has been read */
    size_t named;        /* the first so many are columns even if they hold nothing */
    size_t headed;       /* the first so many may hold values */
    bool starts_typed;   /* the first value is a number, a date or the like */
    ingest_buffer names; /* the text of `name_cells` */
    ingest_buffer name_cells;

    /* For `cut` alone. */
    int64_t skipped;
    bool begun;
    bool gave_rows;
} ig_csv_file;

static inline bool ig_csv_is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static inline bool ig_csv_is_padding(char c, char delimiter)
{
    return (c == ' ' || c == '\t') && c != delimiter;
}

#endif
