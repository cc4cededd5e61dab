#include "schema/value.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>

typedef struct token {
    const char *text;
    size_t size;
    ig_cell_kind kind;
} token;

/* What classifying found out on the way. */
typedef struct parsed {
    ig_scalar value;
    ig_moment moment;
} parsed;

static token token_of(const char *text, ig_cell cell)
{
    return (token){text + cell.offset, ig_cell_size(cell), ig_cell_kind_of(cell)};
}

static token trimmed(token t)
{
    while (t.size && t.text[t.size - 1] == ' ')
        t.size--;
    for (; t.size && *t.text == ' '; t.size--)
        t.text++;
    return t;
}

IG_INLINE bool is_word(token t, const char *word)
{
    return t.size == strlen(word) && ig_lower(*t.text) == *word &&
           ig_equal_fold(t.text, word, t.size);
}

static bool is_null_word(token t)
{
    return is_word(t, "na") || is_word(t, "n/a") || is_word(t, "null") || is_word(t, "#n/a");
}

bool ig_value_is_blank(const char *text, ig_cell cell)
{
    token t = trimmed(token_of(text, cell));
    return !t.size || is_null_word(t);
}

static bool read_non_finite(token t, double *value)
{
    bool negative = t.size && *t.text == '-';
    token rest = {t.text + negative, t.size - negative, t.kind};
    if (is_word(rest, "inf") || is_word(rest, "infinity"))
        *value = negative ? -INFINITY : INFINITY;
    else if (is_word(rest, "nan"))
        *value = NAN;
    else
        return false;
    return true;
}

static bool read_numeral(const ig_reading *reading, token t, ig_numeral *numeral)
{
    if (t.kind != IG_CELL_NUMBER)
        return ig_numeral_read(t.text, t.size, reading->mark, reading->delimiter, numeral);
    bool found = ig_numeral_read(t.text, t.size, '.', 0, numeral);
    numeral->code_like = false;
    return found;
}

static ig_evidence classify_numeral(const ig_reading *reading, const ig_numeral *numeral,
                                    ig_scalar *value)
{
    ig_evidence unsure = IG_SAW_NEEDS_MARK | IG_SAW_COMMA_IN_DOUBT;
    /* Without a delimiter it is part of a file's name, where a comma is just a comma. */
    if (numeral->code_like || (numeral->marks & unsure && !reading->delimiter))
        return IG_SAW_TEXT;
    if (numeral->marks & (IG_SAW_CODE | IG_SAW_NEEDS_MARK))
        return numeral->marks;
    bool negative_zero = numeral->negative && !numeral->digits;
    if (!numeral->whole || negative_zero)
        return ig_numeral_double(numeral, &value->real) ? IG_SAW_FRACTION | numeral->marks
                                                        : IG_SAW_TEXT;
    if (!ig_numeral_long(numeral, &value->whole))
        return IG_SAW_TEXT;
    /* 1,234 is no proof of a column of numbers until its file bears that out. */
    if (numeral->marks & IG_SAW_COMMA_IN_DOUBT)
        return numeral->marks;
    bool big = (uint64_t)value->whole + IG_EXACT_INTEGERS > 2 * IG_EXACT_INTEGERS;
    return IG_SAW_INTEGER | (big ? IG_SAW_BIG_INTEGER : 0) | numeral->marks;
}

static ig_evidence classify(const ig_reading *reading, token t, parsed *out)
{
    if (!t.size || t.kind == IG_CELL_JSON)
        return IG_SAW_TEXT;
    if (is_null_word(t))
        return IG_SAW_NULL_WORD;
    if (t.kind != IG_CELL_STRING) {
        out->value.flag = is_word(t, "true");
        if (out->value.flag || is_word(t, "false"))
            return IG_SAW_BOOLEAN;
        if (read_non_finite(t, &out->value.real))
            return IG_SAW_NON_FINITE;
        ig_numeral numeral;
        if (ig_is_digit(t.text[t.size - 1]) && read_numeral(reading, t, &numeral))
            return classify_numeral(reading, &numeral, &out->value);
    }
    ig_evidence seen = ig_moment_read(t.text, t.size, reading->order, &out->moment);
    return seen ? seen : IG_SAW_TEXT;
}

ig_evidence ig_value_classify(const ig_reading *reading, const char *text, ig_cell cell)
{
    parsed unused;
    return classify(reading, token_of(text, cell), &unused);
}

static ig_fit store_moment(const ig_reading *reading, const ig_moment *moment, ig_evidence seen,
                           ig_scalar *value)
{
    if (seen & IG_SAW_EITHER_ORDER && !reading->order)
        return IG_FIT_UNSETTLED;
    if (reading->column.type == INGEST_TIMESTAMP) {
        value->whole = ig_value_timestamp(reading, moment);
        return IG_FIT_VALUE;
    }
    value->days = moment->days;
    if (!moment->clock)
        return IG_FIT_VALUE;
    if (!moment->has_offset)
        return IG_FIT_MISFIT;
    /* An instant is a date if that day begins with it in the rule's zone. */
    int64_t instant = moment->days * IG_DAY + moment->clock - moment->offset;
    value->days = ig_day_of(ig_zone_reading(reading->zone, instant));
    return ig_zone_instant(reading->zone, value->days * IG_DAY) == instant ? IG_FIT_VALUE
                                                                           : IG_FIT_MISFIT;
}

static ig_fit read_inferred(const ig_reading *reading, token t, ig_scalar *value, ig_evidence *seen)
{
    parsed found = {};
    ingest_type type = reading->column.type;
    *seen = classify(reading, t, &found);
    if (*seen == IG_SAW_NULL_WORD)
        return IG_FIT_NULL;
    if (ig_evidence_type(*seen | ig_evidence_for(type), true) != type)
        return IG_FIT_MISFIT;
    if (ig_is_moment(type))
        return store_moment(reading, &found.moment, *seen, value);
    *value = found.value;
    if (type == INGEST_DOUBLE && !(*seen & (IG_SAW_FRACTION | IG_SAW_NON_FINITE)))
        value->real = (double)found.value.whole;
    return IG_FIT_VALUE;
}

static bool read_declared_boolean(token t, bool *value)
{
    *value = is_word(t, "true") || is_word(t, "t") || is_word(t, "yes") || is_word(t, "y") ||
             is_word(t, "1");
    return *value || is_word(t, "false") || is_word(t, "f") || is_word(t, "no") ||
           is_word(t, "n") || is_word(t, "0");
}

/* A declared double rounds a long fraction, but no whole number; a float must keep every digit. */
static bool store_real(const ingest_column *column, const ig_numeral *numeral, double *value)
{
    bool kept = ig_numeral_double(numeral, value);
    if (isinf(*value) || (*value == 0 && numeral->digits))
        return false;
    if (numeral->whole) {
        ig_int128 exact;
        double held = column->bits ? (float)*value : *value;
        return ig_numeral_scaled(numeral, IG_MAX_PRECISION, 0, &exact) ? (ig_int128)held == exact
                                                                       : kept && !column->bits;
    }
    return !column->bits || fabs((float)*value - *value) <= 0.5 * pow(10, numeral->exponent);
}

static bool store_number(const ingest_column *column, const ig_numeral *numeral, ig_scalar *value)
{
    if (column->type == INGEST_DOUBLE)
        return store_real(column, numeral, &value->real);
    if (column->type == INGEST_DECIMAL)
        return ig_numeral_scaled(numeral, column->precision, column->scale, &value->decimal);
    if (!ig_numeral_long(numeral, &value->whole))
        return false;
    int64_t limit = column->bits ? INT64_C(1) << (column->bits - 1) : 0;
    return !limit || (value->whole >= -limit && value->whole < limit);
}

/* Accountants write -1.5 as (1.5) or 1.5-. */
static bool read_ledger_numeral(const ig_reading *reading, token t, ig_numeral *numeral)
{
    bool brackets = t.size > 2 && *t.text == '(' && t.text[t.size - 1] == ')';
    if (!brackets && t.text[t.size - 1] != '-')
        return read_numeral(reading, t, numeral);
    token inside = {t.text + brackets, t.size - 1 - brackets, t.kind};
    bool found = read_numeral(reading, inside, numeral) && !numeral->negative;
    numeral->negative = true;
    return found;
}

static bool read_declared_number(const ig_reading *reading, token t, ig_scalar *value,
                                 ig_evidence *seen)
{
    if (reading->column.type == INGEST_DOUBLE && read_non_finite(t, &value->real))
        return true;
    ig_numeral numeral;
    if (!read_ledger_numeral(reading, t, &numeral) ||
        (numeral.marks & IG_SAW_NEEDS_MARK && reading->mark) ||
        (numeral.marks & IG_SAW_COMMA_IN_DOUBT && !reading->delimiter) ||
        !store_number(&reading->column, &numeral, value))
        return false;
    /* The declaration says that it is a number, which leaves only the doubt over its mark. */
    *seen |= numeral.marks & ~(ig_evidence)(IG_SAW_CODE | IG_SAW_NEEDS_MARK);
    if (reading->column.type == INGEST_LONG && fabs((double)value->whole) >= 0x1p53)
        *seen |= IG_SAW_BIG_INTEGER;
    return true;
}

static ig_fit read_declared_moment(const ig_reading *reading, token t, ig_scalar *value,
                                   ig_evidence *seen)
{
    ig_moment moment;
    if (reading->format) {
        if (!ig_moment_read_as(reading->format, t.text, t.size, &moment))
            return IG_FIT_MISFIT;
    } else {
        *seen = ig_moment_read(t.text, t.size, reading->order, &moment);
    }
    return *seen ? store_moment(reading, &moment, *seen, value) : IG_FIT_MISFIT;
}

static ig_fit read_declared(const ig_reading *reading, token t, ig_scalar *value, ig_evidence *seen)
{
    t = trimmed(t);
    *seen = IG_SAW_NULL_WORD;
    if (!t.size || is_null_word(t))
        return IG_FIT_NULL;
    *seen = ig_evidence_for(reading->column.type);
    switch (reading->column.type) {
    case INGEST_BOOLEAN:
        return read_declared_boolean(t, &value->flag) ? IG_FIT_VALUE : IG_FIT_MISFIT;
    case INGEST_DATE:
    case INGEST_TIMESTAMP:
        return read_declared_moment(reading, t, value, seen);
    case INGEST_OTHER:
        return IG_FIT_MISFIT;
    default:
        return read_declared_number(reading, t, value, seen) ? IG_FIT_VALUE : IG_FIT_MISFIT;
    }
}

ig_fit ig_value_read(const ig_reading *reading, const char *text, ig_cell cell, ig_scalar *value,
                     ig_evidence *seen)
{
    if (!reading->contract)
        return read_inferred(reading, token_of(text, cell), value, seen);
    ig_fit fit = read_declared(reading, token_of(text, cell), value, seen);
    if (fit == IG_FIT_MISFIT)
        *seen = IG_SAW_MISFIT;
    return fit;
}

const char *ig_value_quote(const char *text, size_t size, char out[IG_QUOTE_SIZE])
{
    size_t kept = ig_utf8_cut(text, size, IG_QUOTE_SIZE - sizeof "...");
    for (size_t i = 0; i < kept; i++)
        out[i] = (char)((unsigned char)text[i] < ' ' ? ' ' : text[i]);
    stpcpy(out + kept, kept < size ? "..." : "");
    return out;
}

const char *ig_value_wanted(const ig_reading *reading, char out[IG_QUOTE_SIZE])
{
    char scratch[INGEST_TEXT_SIZE];
    const char *type = ingest_column_type(&reading->column, scratch);
    if (reading->column.type == INGEST_OTHER)
        return "of this column's type, which only another engine can write";
    if (reading->format)
        snprintf(out, IG_QUOTE_SIZE, "a %s in the format %s", type, reading->format);
    else if (reading->column.bits)
        snprintf(out, IG_QUOTE_SIZE, "a %s that fits %d bits", type, reading->column.bits);
    else
        snprintf(out, IG_QUOTE_SIZE, "a %s", type);
    return out;
}
