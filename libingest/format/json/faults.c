/* The wording of faults in a JSON file: where, what stands there, and what to do about it. */
#include "format/json/syntax.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { EXCERPT = 24 };

char *ig_json_fault(ig_json_cursor *cursor, const char *at, const char *format, ...)
{
    char message[sizeof cursor->err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    cursor->fault_at = at;
    cursor->status = ig_fail_at(cursor->err, cursor->line, "at column %td, %s",
                                at - cursor->text - cursor->line_start + 1, message);
    return nullptr;
}

static const char *fix_for(const char *found, const char *expected)
{
    static const struct {
        const char *start, *fix;
    } habits[] = {
        {"//", "JSON has no comments, so take them out"},
        {"/*", "JSON has no comments, so take them out"},
        {"#", "JSON has no comments, so take them out"},
        {"'", "JSON text goes in double quotes"},
        {"\xe2\x80\x9c", "JSON text goes in straight double quotes"},
        {"NaN", "JSON has no such number, so write null or put it in double quotes"},
        {"Infinity", "JSON has no such number, so write null or put it in double quotes"},
        {"None", "JSON spells it null"},
        {"True", "JSON spells it true"},
        {"False", "JSON spells it false"},
        {"```", "take out the lines of the Markdown code fence"},
        {"<", "this looks like a web page or XML, so fetch or export the data again"},
    };
    for (size_t i = 0; i < IG_COUNT(habits); i++)
        if (ig_starts_with(found, habits[i].start))
            return habits[i].fix;
    if ((*found == '}' || *found == ']') && ig_starts_with(expected, "a "))
        return "add it, or take out the comma before the bracket";
    if (*found == ',' && ig_starts_with(expected, "another record"))
        return "records with commas between them need [ before the first and ] after the last";
    if (strstr(expected, "record"))
        return "each record must be an object; for a file that is not JSON, set the rule's "
               "\"format\"";
    return "correct the JSON there, or have the file sent again";
}

char *ig_json_expected(ig_json_cursor *cursor, const char *at, const char *what)
{
    if (at == cursor->end && !cursor->after_end)
        return ig_json_fault(cursor, at,
                             "the file ends where JSON needs %s; it is cut off, so have it sent "
                             "again",
                             what);
    const char *found = at == cursor->end ? (char[]){cursor->after_end, '\0'} : at;
    size_t size = 0;
    while (size < EXCERPT && (unsigned char)found[size] >= ' ')
        size++;
    size = ig_utf8_valid(found, size);
    if (!size)
        return ig_json_fault(
            cursor, at, "JSON needs %s but has the byte 0x%02X; %s", what, (unsigned char)*found,
            *found ? fix_for(found, what) : "if the file is UTF-16, set the rule's \"encoding\"");
    return ig_json_fault(cursor, at, "JSON needs %s but has `%.*s`; %s", what, (int)size, found,
                         fix_for(found, what));
}

char *ig_json_too_deep(ig_json_cursor *cursor, const char *at)
{
    return ig_json_fault(cursor, at,
                         "values are nested more than %" PRId64
                         " deep; if that is meant, raise \"json_depth\" in \"limits\"",
                         cursor->limits->json_depth);
}

char *ig_json_too_long(ig_json_cursor *cursor, const char *at, const char *what, const char *limit,
                       int64_t bytes)
{
    return ig_json_fault(cursor, at,
                         "%s is longer than %" PRId64 " bytes; if it holds the records, name their "
                         "array in the rule's \"records\", or else raise \"%s\" in \"limits\"",
                         what, bytes, limit);
}

char *ig_json_no_memory(ig_json_cursor *cursor)
{
    cursor->status = ig_no_memory(cursor->err);
    return nullptr;
}
