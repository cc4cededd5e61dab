/* A column's "format": strptime's directives, with English names whatever the locale. */
#include "base/text.h"
#include "schema/cursor.h"

typedef struct parts {
    ig_date date;
    int day_of_year, hour, minute, second, half_day;
    int64_t fraction;
    bool twelve_hours, has_epoch;
    ig_moment moment;
} parts;

static const char *expansion_of(char directive)
{
    switch (directive) {
    case 'F':
        return "%Y-%m-%d";
    case 'D':
        return "%m/%d/%y";
    case 'T':
        return "%H:%M:%S";
    case 'R':
        return "%H:%M";
    default:
        return nullptr;
    }
}

static bool take_between(ig_cursor *cursor, int digits, int least, int most, int *value)
{
    return ig_take_number(cursor, digits, value) && *value >= least && *value <= most;
}

/* A count of `unit` since 1970, up to the year 9999. */
static bool take_epoch(ig_cursor *cursor, int64_t unit, parts *p)
{
    const int64_t last = INT64_C(253402300800) * IG_SECOND / unit;
    int64_t count = 0;
    const char *start = cursor->at;
    while (count < last && ig_is_digit(ig_peek(cursor)))
        count = count * 10 + (*cursor->at++ - '0');
    if (count >= last || cursor->at == start)
        return false;
    p->has_epoch = true;
    p->moment = (ig_moment){ig_day_of(count * unit), true, count * unit % IG_DAY, 0};
    return true;
}

static bool take_directive(ig_cursor *cursor, char directive, parts *p)
{
    switch (directive) {
    case 'Y':
        return ig_take_number(cursor, 4, &p->date.year) == 4;
    case 'y': {
        bool found = ig_take_number(cursor, 2, &p->date.year) == 2;
        p->date.year = ig_full_year(p->date.year);
        return found;
    }
    case 'm':
        return ig_take_number(cursor, 2, &p->date.month);
    case 'b':
    case 'B':
        p->date.month = ig_take_month(cursor);
        return p->date.month;
    case 'e':
    case 'd':
        ig_take(cursor, ' ');
        return ig_take_number(cursor, 2, &p->date.day);
    case 'j':
        return take_between(cursor, 3, 1, 366, &p->day_of_year);
    case 'a':
    case 'A':
        return ig_take_weekday(cursor);
    case 'H':
        return take_between(cursor, 2, 0, 23, &p->hour);
    case 'I':
        p->twelve_hours = true;
        return take_between(cursor, 2, 1, 12, &p->hour);
    case 'p':
        return ig_take_half_day(cursor, &p->half_day);
    case 'M':
        return take_between(cursor, 2, 0, 59, &p->minute);
    case 'S':
        return take_between(cursor, 2, 0, 59, &p->second);
    case 'f':
        return ig_take_fraction(cursor, &p->fraction);
    case 'z':
    case 'Z':
        return ig_take_offset(cursor, &p->moment);
    case 's':
        return take_epoch(cursor, IG_SECOND, p);
    case 'Q':
        return take_epoch(cursor, IG_MILLISECOND, p);
    default:
        return ig_take(cursor, directive);
    }
}

static bool take_format(ig_cursor *cursor, const char *format, parts *p)
{
    for (; *format; format++) {
        bool found;
        if (*format == '%') {
            const char *longer = expansion_of(*++format);
            found = longer ? take_format(cursor, longer, p) : take_directive(cursor, *format, p);
        } else {
            found = ig_take_word(cursor, (char[]){ig_lower(*format), '\0'});
            while (*format == ' ' && format[1] != ' ' && ig_take(cursor, ' '))
                continue;
        }
        if (!found)
            return false;
    }
    return true;
}

bool ig_moment_read_as(const char *format, const char *text, size_t size, ig_moment *out)
{
    parts p = {.date = {0, 1, 1}};
    ig_cursor cursor = {text, text + size};
    if (!take_format(&cursor, format, &p) || cursor.at != cursor.end)
        return false;
    *out = p.moment;
    out->clock += p.fraction;
    if (p.has_epoch)
        return true;
    if (!ig_moment_set_date(p.date, out))
        return false;
    if (p.day_of_year)
        out->days = ig_days_of((ig_date){p.date.year, 1, 1}) + p.day_of_year - 1;
    int hour = p.twelve_hours ? p.hour % 12 + p.half_day : p.hour;
    out->clock += hour * IG_HOUR + p.minute * IG_MINUTE + p.second * IG_SECOND;
    return !p.day_of_year || ig_date_of(out->days).year == p.date.year;
}

static bool uses(const char *format, const char *directives)
{
    for (; (format = strchr(format, '%')); format += 2)
        if (strchr(directives, format[1]))
            return true;
    return false;
}

bool ig_moment_check_format(const char *format, ingest_type *type)
{
    for (const char *at = format; (at = strchr(at, '%')); at += 2)
        if (!at[1] || !strchr("YymbBdejaAHIpMSfzZsQFDTR%", at[1]))
            return false;
    *type = uses(format, "HIsQTR") ? INGEST_TIMESTAMP : INGEST_DATE;
    return uses(format, "YyFDsQ") && uses(format, "mbBjFDsQ") &&
           uses(format, "I") == uses(format, "p");
}
