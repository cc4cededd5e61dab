#include "format/json/syntax.h"

#include "base/text.h"

#include <utf8proc.h>

/* The code unit of a \uXXXX escape, or -1. */
static int32_t code_unit(const char *at)
{
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        char c = ig_lower(at[i]);
        if (c >= '0' && c <= '9')
            unit = unit * 16 + c - '0';
        else if (c >= 'a' && c <= 'f')
            unit = unit * 16 + c - 'a' + 10;
        else
            return -1;
    }
    return unit;
}

static char *read_escape(ig_json_cursor *cursor, char *at, int32_t *point)
{
    static const uint8_t meanings[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                          ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    *point = meanings[(uint8_t)at[1]];
    if (*point)
        return at + 2;
    *point = code_unit(at);
    if (*point < 0 && at + 1 == cursor->end)
        return ig_json_expected(cursor, at + 1, "the rest of a string");
    if (*point < 0)
        return ig_json_fault(cursor, at,
                             "a backslash starts no JSON escape; write \\\\ for the character "
                             "itself");
    if (*point < 0xD800 || *point > 0xDFFF)
        return at + 6;
    int32_t low = code_unit(at + 6);
    if (*point > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return ig_json_fault(cursor, at,
                             "%.6s is half of a surrogate pair, and no character; add the other "
                             "half, or take it out",
                             at);
    *point = 0x10000 + ((*point - 0xD800) << 10) + (low - 0xDC00);
    return at + 12;
}

static char *broken_string(ig_json_cursor *cursor, const char *at)
{
    if (at == cursor->end)
        return ig_json_expected(cursor, at, "the rest of a string");
    if (*at == '\n' || *at == '\r')
        return ig_json_fault(cursor, at,
                             "the line ends inside a JSON string; add the closing quote, or write "
                             "the line break as \\n");
    return ig_json_fault(cursor, at,
                         "a JSON string holds the control character 0x%02X; write it as \\u%04x",
                         (unsigned)*at, (unsigned)*at);
}

char *ig_json_escapes(ig_json_cursor *cursor, char *at, char **decoded_end)
{
    char *out = at;
    while (*at == '\\') {
        int32_t point;
        char *plain = read_escape(cursor, at, &point);
        if (!plain)
            return nullptr;
        at = *plain == '\\' ? plain : ig_json_string_stop(plain);
        if (!decoded_end)
            continue;
        if (point < 0x80)
            *out++ = (char)point;
        else
            out += utf8proc_encode_char(point, (utf8proc_uint8_t *)out);
        if (at != plain)
            memmove(out, plain, (size_t)(at - plain));
        out += at - plain;
    }
    if (*at != '"')
        return broken_string(cursor, at);
    if (decoded_end)
        *decoded_end = out;
    return at + 1;
}

static inline char *walk_value_start(ig_json_walk *walk, ig_json_cursor *cursor, char *at,
                                     size_t depth)
{
    walk->due = IG_JSON_COMMA;
    if (*at == '"')
        return ig_json_read_string(cursor, at, nullptr);
    if (*at != '{' && *at != '[')
        return *at >= 'a' ? ig_json_read_word(cursor, at) : ig_json_read_number(cursor, at);
    if ((int64_t)(depth + walk->closers.size) >= cursor->limits->json_depth)
        return ig_json_too_deep(cursor, at);
    ig_buffer_char(&walk->closers, *at == '{' ? '}' : ']');
    walk->due = *at == '{' ? IG_JSON_FIRST_KEY : IG_JSON_FIRST_VALUE;
    return walk->closers.failed ? ig_json_no_memory(cursor) : at + 1;
}

static inline char *walk_close(ig_json_walk *walk, char *at)
{
    walk->closers.size--;
    walk->due = IG_JSON_COMMA;
    return at + 1;
}

static inline char *walk_comma(ig_json_walk *walk, ig_json_cursor *cursor, char *at)
{
    char closer = walk->closers.data[walk->closers.size - 1];
    if (*at == closer)
        return walk_close(walk, at);
    walk->due = closer == '}' ? IG_JSON_KEY : IG_JSON_VALUE;
    return *at == ',' ? at + 1
                      : ig_json_expected(cursor, at, closer == '}' ? "`,` or `}`" : "`,` or `]`");
}

IG_INLINE char *walk_token(ig_json_walk *walk, ig_json_cursor *cursor, char *at, size_t depth)
{
    if (walk->due == IG_JSON_COMMA)
        return walk_comma(walk, cursor, at);
    if (walk->due == IG_JSON_COLON) {
        walk->due = IG_JSON_VALUE;
        return *at == ':' ? at + 1 : ig_json_expected(cursor, at, "`:`");
    }
    if ((walk->due == IG_JSON_FIRST_VALUE && *at == ']') ||
        (walk->due == IG_JSON_FIRST_KEY && *at == '}'))
        return walk_close(walk, at);
    if (walk->due == IG_JSON_VALUE || walk->due == IG_JSON_FIRST_VALUE)
        return walk_value_start(walk, cursor, at, depth);
    walk->due = IG_JSON_COLON;
    return *at == '"' ? ig_json_read_string(cursor, at, nullptr)
                      : ig_json_expected(cursor, at, "a key in double quotes");
}

char *ig_json_walk_token(ig_json_walk *walk, ig_json_cursor *cursor, char *at)
{
    return walk_token(walk, cursor, at, 0);
}

char *ig_json_walk_value(ig_json_walk *walk, ig_json_cursor *cursor, char *at, size_t depth,
                         char **compact_end)
{
    ig_buffer_clear(&walk->closers);
    walk->due = IG_JSON_VALUE;
    char *out = at;
    char *stretch = at; /* the tokens since the last white space */
    for (;;) {
        at = walk_token(walk, cursor, at, depth);
        if (!at)
            return nullptr;
        if (walk->closers.size && (unsigned char)*at > ' ')
            continue;
        if (compact_end && out != stretch)
            memmove(out, stretch, (size_t)(at - stretch));
        out += at - stretch;
        if (!walk->closers.size)
            break;
        stretch = at = ig_json_skip_space(cursor, at);
    }
    if (compact_end)
        *compact_end = out;
    return at;
}

static char *element(ig_json_cursor *cursor, char *at)
{
    return *at == '{' ? at : ig_json_expected(cursor, at, "a record in { }");
}

char *ig_json_next_record(ig_json_cursor *cursor, char *at, ig_json_place *place)
{
    for (;;) {
        at = ig_json_skip_space(cursor, at);
        if (*place == IG_JSON_AFTER_ELEMENT) {
            if (*at == ',')
                return element(cursor, ig_json_skip_space(cursor, at + 1));
            if (at == cursor->end && cursor->after_end)
                return at;
            if (*at != ']')
                return ig_json_expected(cursor, at, "`,` or `]`");
            *place = IG_JSON_AMONG_ARRAYS;
            at++;
        } else if (*at == '{' && *place != IG_JSON_AMONG_ARRAYS) {
            *place = IG_JSON_AMONG_OBJECTS;
            return at;
        } else if (*at == '[' && *place != IG_JSON_AMONG_OBJECTS) {
            *place = IG_JSON_AFTER_ELEMENT;
            at = ig_json_skip_space(cursor, at + 1);
            if (*at != ']')
                return element(cursor, at);
        } else if (at == cursor->end) {
            return at;
        } else {
            return ig_json_expected(
                cursor, at,
                *place == IG_JSON_AT_START        ? "a record in { } or an array of them"
                : *place == IG_JSON_AMONG_OBJECTS ? "another record in { } or the file's end"
                                                  : "the file's end after the array");
        }
    }
}
