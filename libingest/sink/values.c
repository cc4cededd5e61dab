#include "sink/values.h"

#include "base/clock.h"
#include "base/text.h"

enum { LONGEST_VALUE = 96, MOST_DIGITS = 38 };

typedef union value {
    bool truth;
    int32_t days;
    int64_t whole;
    double real;
    ig_int128 scaled;
} value;

static bool append_digit(ig_int128 *number, unsigned *digits, char digit)
{
    *digits += *number || digit != '0';
    if (digit < '0' || digit > '9' || *digits > MOST_DIGITS)
        return false;
    *number = *number * 10 + (digit - '0');
    return true;
}

/* The number times 10^scale, if that is whole. */
static bool parse_scaled(const char *text, unsigned scale, ig_int128 *out)
{
    bool negative = *text == '-';
    text += negative;
    bool valid = *text != '\0';
    unsigned digits = 0;
    *out = 0;
    while (valid && *text && *text != '.')
        valid = append_digit(out, &digits, *text++);
    text += *text == '.';
    while (valid && scale--)
        valid = append_digit(out, &digits, (char)(*text ? *text++ : '0'));
    *out = negative ? -*out : *out;
    return valid && text[strspn(text, "0")] == '\0';
}

static bool parse(const ingest_column *column, const char *text, value *out)
{
    ig_int128 scaled;
    int64_t time = 0;
    char *end;
    bool valid;
    switch (column->type) {
    case INGEST_BOOLEAN:
        out->truth = !strcmp(text, "1") || !strcmp(text, "t") || !strcmp(text, "true");
        return out->truth || !strcmp(text, "0") || !strcmp(text, "f") || !strcmp(text, "false");
    case INGEST_LONG:
        valid = parse_scaled(text, 0, &scaled);
        out->whole = (int64_t)scaled;
        return valid && out->whole == scaled;
    case INGEST_DOUBLE:
        out->real = ig_strtod(text, &end);
        return end != text && !*end;
    case INGEST_DATE:
        valid = ig_parse_time(text, &time);
        out->days = ig_day_of(time);
        return valid && time % IG_DAY == 0;
    case INGEST_TIMESTAMP:
        return ig_parse_time(text, &out->whole);
    default:
        return parse_scaled(text, column->scale, &out->scaled);
    }
}

ingest_status ig_column_add_text(ig_column_builder *builder, const ingest_column *column,
                                 const char *text, size_t size, const char *where,
                                 ingest_error *err)
{
    if (!text) {
        ig_column_add_nulls(builder, 1);
        return INGEST_OK;
    }
    if (column->type == INGEST_STRING) {
        ig_column_add(builder, text, size);
        return INGEST_OK;
    }
    char copy[LONGEST_VALUE + 1];
    size_t kept = ig_utf8_cut(text, size, LONGEST_VALUE);
    *(char *)mempcpy(copy, text, kept) = '\0';
    value parsed;
    if (strlen(copy) == size && parse(column, copy, &parsed)) {
        ig_column_add(builder, &parsed, 0);
        return INGEST_OK;
    }
    char type[INGEST_TEXT_SIZE];
    return ingest_fail(err, INGEST_ERR_CORRUPT, "%s: column \"%s\" holds \"%s\", which is not a %s",
                       where, column->name, copy, ingest_column_type(column, type));
}

ingest_status ig_builder_rows(ig_builder *builder, const ingest_batch **batch, ingest_error *err)
{
    IG_TRY(ig_builder_view(builder, batch, err));
    if (!(*batch)->rows)
        *batch = nullptr;
    return INGEST_OK;
}
