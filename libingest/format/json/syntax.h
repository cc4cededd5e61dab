/*
 * RFC 8259, a token at a time. A function takes the token's first byte and gives the byte after its
 * last, or NULL once it has put a fault in the cursor.
 */
#ifndef IG_FORMAT_JSON_SYNTAX_H
#define IG_FORMAT_JSON_SYNTAX_H

#include "base/buffer.h"
#include "base/vector.h"
#include "format/grammar.h"
#include "format/json/bytes16.h"

#define IG_LIKELY(test) __builtin_expect(!!(test), 1)
#define IG_UNLIKELY(test) __builtin_expect(!!(test), 0)

/* Where a block starts, and where reading stands between two records. */
typedef enum ig_json_place {
    IG_JSON_AT_START,
    IG_JSON_AMONG_OBJECTS,
    IG_JSON_AMONG_ARRAYS,
    IG_JSON_AFTER_ELEMENT
} ig_json_place;

typedef struct ig_json_cursor {
    char *text;
    char *end;      /* holds a NUL, and IG_CELL_PADDING bytes from there may be read */
    char after_end; /* what the file has there; 0 at its end */
    int64_t line;   /* counted on the way, because rewriting the text adds and drops line ends */
    ptrdiff_t line_start; /* from `text`; negative if the line began in an earlier block */
    const ingest_limits *limits;
    ingest_error *err;
    ingest_status status;
    const char *fault_at;
} ig_json_cursor;

/* Faults. They give NULL. */
char *ig_json_fault(ig_json_cursor *cursor, const char *at, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
char *ig_json_expected(ig_json_cursor *cursor, const char *at, const char *what)
    __attribute__((cold));
char *ig_json_too_deep(ig_json_cursor *cursor, const char *at) __attribute__((cold));
char *ig_json_too_long(ig_json_cursor *cursor, const char *at, const char *what, const char *limit,
                       int64_t bytes) __attribute__((cold));
char *ig_json_no_memory(ig_json_cursor *cursor) __attribute__((cold));

/* Whether a token that ended or failed at `at` might read otherwise with more text. */
static inline bool ig_json_near_end(const ig_json_cursor *cursor, const char *at)
{
    return cursor->end - at < 16;
}

static inline bool ig_json_is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static inline char *ig_json_skip_space(ig_json_cursor *cursor, char *at)
{
    for (; (unsigned char)*at <= ' ' && ig_json_is_space(*at); at++) {
        if (*at == '\n' || (*at == '\r' && at[1] != '\n')) {
            cursor->line++;
            cursor->line_start = at + 1 - cursor->text;
        }
    }
    return at;
}

/* Quotes, backslashes and control characters. */
static inline uint32_t ig_json_stops_in(ig_bytes16 bytes)
{
    /* Flipping one bit makes the quote a neighbour of the control characters. */
    return ig_mask16(((bytes ^ 2) <= ' ') | (bytes == '\\'));
}

static inline uint32_t ig_json_non_digits_in(ig_bytes16 bytes)
{
    return ig_mask16((ig_bytes16)(bytes - '0') > 9);
}

static inline char *ig_json_string_stop(char *at)
{
    for (;; at += 32) {
        uint32_t stops = ig_json_stops_in(ig_load16(at)) | ig_json_stops_in(ig_load16(at + 16))
                                                               << 16;
        if (IG_LIKELY(stops))
            return at + __builtin_ctz(stops);
    }
}

/* Go on from a stop that is no quote. With `decoded_end`, unescape in place. */
char *ig_json_escapes(ig_json_cursor *cursor, char *at, char **decoded_end);

static inline char *ig_json_read_string(ig_json_cursor *cursor, char *at, char **decoded_end)
{
    at = ig_json_string_stop(at + 1);
    if (IG_UNLIKELY(*at != '"'))
        return ig_json_escapes(cursor, at, decoded_end);
    if (decoded_end)
        *decoded_end = at;
    return at + 1;
}

static inline char *ig_json_skip_digits(char *at)
{
    for (;; at += 16) {
        uint32_t others = ig_json_non_digits_in(ig_load16(at));
        if (IG_LIKELY(others))
            return at + __builtin_ctz(others);
    }
}

/* Any value that is not of another kind comes here. */
static inline char *ig_json_read_number(ig_json_cursor *cursor, char *start)
{
    char *digits = start + (*start == '-');
    char *at = ig_json_skip_digits(digits);
    if (IG_UNLIKELY(at == digits))
        return ig_json_expected(cursor, at, at == start ? "a value" : "a digit");
    if (IG_UNLIKELY((*digits == '0') & (at - digits > 1)))
        return ig_json_fault(cursor, start,
                             "a JSON number cannot have a leading zero; put it in double quotes");
    if (*at == '.') {
        digits = at + 1;
        at = ig_json_skip_digits(digits);
    }
    if (IG_UNLIKELY((*at | 0x20) == 'e') && at != digits) {
        digits = at + 1 + (at[1] == '+' || at[1] == '-');
        at = ig_json_skip_digits(digits);
    }
    return IG_LIKELY(at != digits) ? at : ig_json_expected(cursor, at, "a digit");
}

/* true, false or null. */
static inline char *ig_json_read_word(ig_json_cursor *cursor, char *at)
{
    bool is_false = memcmp(at, "false", 5) == 0;
    if (IG_LIKELY(is_false | (memcmp(at, "true", 4) == 0) | (memcmp(at, "null", 4) == 0)))
        return at + 4 + is_false;
    return ig_json_expected(cursor, at, "a value");
}

typedef enum ig_json_due {
    IG_JSON_VALUE,
    IG_JSON_FIRST_VALUE,
    IG_JSON_KEY,
    IG_JSON_FIRST_KEY,
    IG_JSON_COLON,
    IG_JSON_COMMA
} ig_json_due;

/* Checks values that do not become columns. Start from zeros. */
typedef struct ig_json_walk {
    ingest_buffer closers; /* the bracket that ends each open level */
    ig_json_due due;
} ig_json_walk;

/* One token. Only a bracket changes `closers`. */
char *ig_json_walk_token(ig_json_walk *walk, ig_json_cursor *cursor, char *at);

/*
 * A whole value that lies `depth` levels down. With `compact_end`, the white space between its
 * tokens is dropped in place.
 */
char *ig_json_walk_value(ig_json_walk *walk, ig_json_cursor *cursor, char *at, size_t depth,
                         char **compact_end);

/* From between two records to the next one's brace, or to the cursor's end. */
char *ig_json_next_record(ig_json_cursor *cursor, char *at, ig_json_place *place);

#endif
