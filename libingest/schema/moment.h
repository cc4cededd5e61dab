/* Dates and times as files spell them. The text is followed by IG_CELL_PADDING bytes. */
#ifndef IG_SCHEMA_MOMENT_H
#define IG_SCHEMA_MOMENT_H

#include "base/clock.h"
#include "schema/digits.h"
#include "schema/evidence.h"

#include <ingest/rule.h>

typedef struct ig_moment {
    int32_t days;
    bool has_offset;
    int64_t clock;  /* since midnight */
    int64_t offset; /* east of UTC */
} ig_moment;

/* Any known spelling; 0 for other text. `order` decides only what could be read either way. */
ig_evidence ig_moment_read(const char *text, size_t size, ingest_date_order order, ig_moment *out);

/* What follows the seconds: a fraction, AM or PM, an offset. `out` has the clock so far. */
bool ig_moment_read_tail(const char *text, const char *end, ig_moment *out);

/* By a column's "format". */
bool ig_moment_read_as(const char *format, const char *text, size_t size, ig_moment *out);

/* Whether a format is sound and names a whole date; `type` is then the one that it suggests. */
bool ig_moment_check_format(const char *format, ingest_type *type);

IG_INLINE ig_evidence ig_moment_set_date(ig_date date, ig_moment *out)
{
    if (date.year < 1 || !ig_date_exists(date))
        return 0;
    out->days = ig_days_of(date);
    return IG_SAW_DATE;
}

/* Which order a date that starts with these two numbers shows. */
IG_INLINE ig_evidence ig_order_shown(int first, int second)
{
    return (first > 12) * IG_SAW_DAY_FIRST | (second > 12) * IG_SAW_MONTH_FIRST |
           ((first <= 12) & (second <= 12) & (first != second)) * IG_SAW_EITHER_ORDER;
}

IG_INLINE ig_evidence ig_moment_set_year_last(int first, int second, int year,
                                              ingest_date_order order, ig_moment *out)
{
    bool day_first = (first > 12) | ((second <= 12) & (order == INGEST_ORDER_DMY));
    int month = day_first ? second : first;
    ig_date date = {year, month, first + second - month};
    return ig_moment_set_date(date, out) ? IG_SAW_DATE | ig_order_shown(first, second) : 0;
}

/* ig_moment_read for 2025-10-02 and 10/02/2025, alone or with 03:04:05; 0 for anything else. */
IG_INLINE ig_evidence ig_moment_read_fixed(const char *text, size_t size, ingest_date_order order,
                                           ig_moment *out)
{
    uint64_t head, rest;
    ig_evidence seen = 0;
    if (size != 10 && size < 19)
        return 0;
    if (ig_has_shape(text + 2, "00-00-00", &rest) && ig_has_shape(text, "0000-00-", &head)) {
        int year = ig_pair_at(head, 0) * 100 + ig_pair_at(head, 2);
        seen = ig_moment_set_date((ig_date){year, ig_pair_at(rest, 3), ig_pair_at(rest, 6)}, out);
    } else if (ig_has_shape(text, "00/00/00", &head) && ig_has_shape(text + 2, "/00/0000", &rest)) {
        int year = ig_pair_at(rest, 4) * 100 + ig_pair_at(rest, 6);
        seen = ig_moment_set_year_last(ig_pair_at(head, 0), ig_pair_at(head, 3), year, order, out);
    }
    out->clock = 0;
    out->offset = 0;
    out->has_offset = false;
    if (size == 10 || !seen)
        return seen;
    if ((text[10] != 'T' && text[10] != ' ') || !ig_has_shape(text + 11, "00:00:00", &rest))
        return 0;
    int hour = ig_pair_at(rest, 0), minute = ig_pair_at(rest, 3), second = ig_pair_at(rest, 6);
    if (hour > 23 || minute > 59 || second > 59)
        return 0;
    out->clock = (hour * 3600 + minute * 60 + second) * IG_SECOND;
    if (size == 20 && text[19] == 'Z')
        out->has_offset = true;
    else if (size > 19 && !ig_moment_read_tail(text + 19, text + size, out))
        return 0;
    return seen | IG_SAW_TIME;
}

#endif
