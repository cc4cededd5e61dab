/* The spellings of dates and times that need no "format". */
#include "schema/moment.h"

#include "schema/cursor.h"

enum { SHORTEST_DATE = 6, LONGEST_MOMENT = 64 };

/* 0 if there are not two or four digits. */
static int take_year(ig_cursor *cursor, bool may_be_short)
{
    int year;
    int count = ig_take_number(cursor, 4, &year);
    if (count == 2 && may_be_short && ig_peek(cursor) != ':')
        return ig_full_year(year);
    return count == 4 ? year : 0;
}

static bool take_separator(ig_cursor *cursor)
{
    bool mark = ig_take(cursor, '-') || ig_take(cursor, '/') || ig_take(cursor, '.');
    bool comma = ig_take(cursor, ',');
    return ig_take(cursor, ' ') || mark || comma;
}

static void skip_ordinal(ig_cursor *cursor)
{
    if (ig_peek(cursor) >= 'A')
        (void)(ig_take_word(cursor, "st") || ig_take_word(cursor, "nd") ||
               ig_take_word(cursor, "rd") || ig_take_word(cursor, "th"));
}

/* October 2nd, 2025 */
static ig_evidence take_month_first(ig_cursor *cursor, ig_moment *out)
{
    ig_date date = {.month = ig_take_month(cursor)};
    if (!date.month || !take_separator(cursor) || !ig_take_number(cursor, 2, &date.day))
        return 0;
    skip_ordinal(cursor);
    date.year = take_separator(cursor) ? take_year(cursor, true) : 0;
    return ig_moment_set_date(date, out);
}

/* The rest of 02-Oct-25, 2nd October 2025 or 02OCT2025 */
static ig_evidence take_after_day(ig_cursor *cursor, int day, ig_moment *out)
{
    skip_ordinal(cursor);
    take_separator(cursor);
    int month = ig_take_month(cursor);
    return ig_moment_set_date((ig_date){take_year(cursor, take_separator(cursor)), month, day},
                              out);
}

/* The rest of 2025/10/2 or 2025-Oct-02. With dots, single digits make it a version. */
static ig_evidence take_after_year(ig_cursor *cursor, int year, char mark, ig_moment *out)
{
    ig_date date = {.year = year};
    int least = mark == '.' ? 2 : 1;
    int month_digits = ig_take_number(cursor, 2, &date.month);
    if (!month_digits)
        date.month = ig_take_month(cursor);
    if ((month_digits && month_digits < least) || !ig_take(cursor, mark) ||
        ig_take_number(cursor, 2, &date.day) < least)
        return 0;
    return ig_moment_set_date(date, out);
}

static ig_evidence take_date(ig_cursor *cursor, ingest_date_order order, ig_moment *out)
{
    if (!ig_is_digit(ig_peek(cursor)) && ig_take_weekday(cursor) && !take_separator(cursor))
        return 0;
    int first, second;
    int digits = ig_take_number(cursor, 4, &first);
    if (!digits)
        return take_month_first(cursor, out);
    char mark = ig_peek(cursor);
    ig_cursor rest = *cursor;
    bool marked = ig_take(&rest, '-') || ig_take(&rest, '/') || ig_take(&rest, '.');
    if (digits <= 2 && !(marked && ig_is_digit(ig_peek(&rest))))
        return take_after_day(cursor, first, out);
    if (!marked || digits == 3)
        return 0;
    *cursor = rest;
    if (digits == 4)
        return take_after_year(cursor, first, mark, out);
    digits += ig_take_number(cursor, 2, &second);
    /* 1.2.10 and 1-2-10 are versions and scores. */
    int year = ig_take(cursor, mark) ? take_year(cursor, mark == '/' || digits == 4) : 0;
    return ig_moment_set_year_last(first, second, year, order, out);
}

static bool take_space(ig_cursor *cursor)
{
    return ig_take(cursor, ' ') || ig_take_word(cursor, "\u202f") || ig_take_word(cursor, "\u00a0");
}

bool ig_moment_read_tail(const char *text, const char *end, ig_moment *out)
{
    ig_cursor cursor = {text, end};
    if (ig_take(&cursor, '.') || ig_take(&cursor, ',')) {
        int64_t fraction;
        if (!ig_take_fraction(&cursor, &fraction))
            return false;
        out->clock += fraction;
    }
    if (cursor.at == end)
        return true;
    take_space(&cursor);
    int hours;
    if (ig_take_half_day(&cursor, &hours)) {
        if (out->clock >= 13 * IG_HOUR || (out->clock < IG_HOUR && hours))
            return false;
        out->clock += (hours - (out->clock >= 12 * IG_HOUR ? 12 : 0)) * IG_HOUR;
        if (cursor.at == end)
            return true;
        take_space(&cursor);
    }
    return ig_take_offset(&cursor, out) && cursor.at == end;
}

static bool take_sixtieths(ig_cursor *cursor, int *value)
{
    return ig_take_number(cursor, 2, value) == 2 && *value < 60;
}

static bool read_time(ig_cursor *cursor, ig_moment *out)
{
    if (!ig_take_word(cursor, "t")) {
        ig_take(cursor, ',');
        if (!ig_take(cursor, ' '))
            return false;
        (void)(ig_take(cursor, ' ') || ig_take_word(cursor, "at "));
    }
    int hour, minute = 0, second = 0, half;
    if (!ig_take_number(cursor, 2, &hour) || hour > 23)
        return false;
    if (!ig_take(cursor, ':')) {
        ig_cursor ahead = *cursor;
        take_space(&ahead);
        if (!ig_take_half_day(&ahead, &half))
            return false;
    } else if (!take_sixtieths(cursor, &minute) || ig_peek(cursor) == '.' ||
               ig_peek(cursor) == ',' ||
               (ig_take(cursor, ':') && !take_sixtieths(cursor, &second))) {
        return false;
    }
    out->clock = hour * IG_HOUR + minute * IG_MINUTE + second * IG_SECOND;
    return ig_moment_read_tail(cursor->at, cursor->end, out);
}

ig_evidence ig_moment_read(const char *text, size_t size, ingest_date_order order, ig_moment *out)
{
    if (size < SHORTEST_DATE || size > LONGEST_MOMENT)
        return 0;
    *out = (ig_moment){};
    ig_cursor cursor = {text, text + size};
    ig_evidence seen = take_date(&cursor, order, out);
    if (!seen || cursor.at == cursor.end)
        return seen;
    return read_time(&cursor, out) ? seen | IG_SAW_TIME : 0;
}
