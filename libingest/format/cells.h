/* Rows as a parser leaves them: unescaped text, not yet typed. */
#ifndef IG_FORMAT_CELLS_H
#define IG_FORMAT_CELLS_H

#include <stddef.h>
#include <stdint.h>

/* This many bytes past the end of any cell may be read, so that scans can go a word at a time. */
#define IG_CELL_PADDING 64

/* Stands between the keys of a nested JSON path. Valid UTF-8 never holds it. */
#define IG_PATH_SEPARATOR '\xff'

typedef enum ig_cell_kind {
    IG_CELL_TEXT,    /* CSV, quoted or not, without padding. With size 0: null, or a missing key */
    IG_CELL_STRING,  /* a JSON string; size 0 is the empty string */
    IG_CELL_NUMBER,  /* a JSON number as written, already held to RFC 8259 */
    IG_CELL_BOOLEAN, /* "true" or "false" */
    IG_CELL_JSON     /* a JSON array or "{}", as text without white space between its tokens */
} ig_cell_kind;

#define IG_CELL_KIND_SHIFT 29
#define IG_CELL_MAX_SIZE ((1U << IG_CELL_KIND_SHIFT) - 1)

/* All zeros is a null, and so is any cell whose `size_and_kind` is 0. */
typedef struct ig_cell {
    uint32_t offset; /* into ig_cells.text */
    uint32_t size_and_kind;
} ig_cell;

static inline uint32_t ig_cell_size(ig_cell cell)
{
    return cell.size_and_kind & IG_CELL_MAX_SIZE;
}

static inline ig_cell_kind ig_cell_kind_of(ig_cell cell)
{
    return (ig_cell_kind)(cell.size_and_kind >> IG_CELL_KIND_SHIFT);
}

typedef struct ig_field {
    /* A header as written, which may be empty or repeated, or a JSON path. May hold NUL. */
    const char *name;
    size_t name_size;
    const ig_cell *cells; /* row r is cells[r * stride] */
} ig_field;

/* A slice of one file, small enough for the cache. All its text is valid UTF-8. */
typedef struct ig_cells {
    const char *text;
    size_t rows; /* 0 for a header alone */
    size_t stride;
    /* CSV: the header. JSON: the keys that these rows hold, nulls too, in order of first sight. */
    const ig_field *fields;
    size_t field_count;
    /* While one parser gives the same number, the names in `fields` are the same, in any file. */
    uint64_t layout;
    char delimiter;  /* 0 for JSON */
    bool positional; /* there was no header, so the names are empty */
    bool ends_file;  /* the last row is the file's last */
    /* The line on which a row starts. May be slow: it is for messages. */
    int64_t (*line_of)(const struct ig_cells *cells, size_t row);
    void *parser;
} ig_cells;

#endif
