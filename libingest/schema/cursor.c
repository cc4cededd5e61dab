#include "schema/cursor.h"

#include "base/error.h"
#include "base/text.h"

bool ig_take_word(ig_cursor *cursor, const char *word)
{
    const char *at = cursor->at;
    for (; *word; word++, at++)
        if (at == cursor->end || ig_lower(*at) != *word)
            return false;
    cursor->at = at;
    return true;
}

IG_INLINE uint32_t first_letters(const char *text)
{
    return (uint8_t)text[0] | (uint8_t)text[1] << 8 | (uint8_t)text[2] << 16 | 0x202020;
}

IG_INLINE int take_name(ig_cursor *cursor, const char (*names)[10], int count)
{
    if (cursor->end - cursor->at < 3)
        return 0;
    uint32_t start = first_letters(cursor->at);
    int found = 0;
    for (int i = 0; i < count; i++)
        found += (first_letters(names[i]) == start) * (i + 1);
    if (!found)
        return 0;
    cursor->at += 3;
    if (ig_peek(cursor) >= 'A')
        ig_take_word(cursor, names[found - 1] + 3);
    return found;
}

int ig_take_month(ig_cursor *cursor)
{
    static const char months[][10] = {"january",   "february", "march",    "april",
                                      "may",       "june",     "july",     "august",
                                      "september", "october",  "november", "december"};
    int month = take_name(cursor, months, IG_COUNT(months));
    if (ig_lower(ig_peek(cursor)) == 't' && month == 9 && ig_lower(cursor->at[-1]) == 'p')
        cursor->at++;
    return month;
}

bool ig_take_weekday(ig_cursor *cursor)
{
    static const char days[][10] = {"monday", "tuesday",  "wednesday", "thursday",
                                    "friday", "saturday", "sunday"};
    return take_name(cursor, days, IG_COUNT(days));
}

bool ig_take_fraction(ig_cursor *cursor, int64_t *fraction)
{
    static const int unit[] = {0, 100000, 10000, 1000, 100, 10, 1};
    int digits;
    int count = ig_take_number(cursor, 6, &digits);
    *fraction = digits * unit[count];
    while (ig_take(cursor, '0'))
        continue;
    return count && !ig_is_digit(ig_peek(cursor));
}

bool ig_take_half_day(ig_cursor *cursor, int *hours)
{
    char half = ig_lower(ig_peek(cursor));
    if (half != 'a' && half != 'p')
        return false;
    ig_cursor rest = {cursor->at + 1, cursor->end};
    if (!ig_take_word(&rest, "m") && !ig_take_word(&rest, ".m."))
        return false;
    *hours = half == 'p' ? 12 : 0;
    *cursor = rest;
    return true;
}

bool ig_take_offset(ig_cursor *cursor, ig_moment *out)
{
    ig_cursor rest = *cursor;
    bool utc = ig_take_word(&rest, "z") || ig_take_word(&rest, "utc") || ig_take_word(&rest, "gmt");
    bool west = ig_take(&rest, '-');
    int hours = 0, minutes = 0;
    if (west || ig_take(&rest, '+')) {
        if (ig_take_number(&rest, 2, &hours) != 2 || hours > 18)
            return false;
        if ((ig_take(&rest, ':') || ig_is_digit(ig_peek(&rest))) &&
            (ig_take_number(&rest, 2, &minutes) != 2 || minutes > 59))
            return false;
    } else if (!utc) {
        return false;
    }
    out->has_offset = true;
    out->offset = (hours * IG_HOUR + minutes * IG_MINUTE) * (west ? -1 : 1);
    *cursor = rest;
    return true;
}
