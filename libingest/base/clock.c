#include "base/clock.h"

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * IG_SECOND + now.tv_nsec / 1000;
}

int64_t ig_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t ig_steady_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

void ig_sleep(int64_t duration)
{
    struct timespec time = {duration / IG_SECOND, duration % IG_SECOND * 1000};
    nanosleep(&time, nullptr);
}

ig_date ig_date_of(int32_t days)
{
    int64_t since_march = (int64_t)days + 719468;
    int64_t era = (since_march - (since_march < 0 ? 146096 : 0)) / 146097;
    int in_era = (int)(since_march - era * 146097);
    int year = (in_era - in_era / 1460 + in_era / 36524 - in_era / 146096) / 365;
    int in_year = in_era - (year * 365 + year / 4 - year / 100);
    int month = (5 * in_year + 2) / 153;
    return (ig_date){(int)(era * 400) + year + (month >= 10), month + (month < 10 ? 3 : -9),
                     in_year - (153 * month + 2) / 5 + 1};
}

static char *put_digits(char *out, char before, int64_t value, int count)
{
    *out++ = before;
    for (int i = count; i--; value /= 10)
        out[i] = (char)('0' + value % 10);
    return out + count;
}

size_t ig_format_date(int32_t days, char out[INGEST_TEXT_SIZE])
{
    ig_date date = ig_date_of(days);
    char *end = out + (date.year >= 1000 ? ig_format_long(date.year, out)
                                         : (size_t)snprintf(out, 16, "%04d", date.year));
    end = put_digits(put_digits(end, '-', date.month, 2), '-', date.day, 2);
    *end = '\0';
    return (size_t)(end - out);
}

size_t ig_format_time(int64_t time, char out[INGEST_TEXT_SIZE])
{
    int64_t in_day = time % IG_DAY + (time % IG_DAY < 0 ? IG_DAY : 0);
    char *end = out + ig_format_date(ig_day_of(time), out);
    end = put_digits(end, 'T', in_day / IG_HOUR, 2);
    end = put_digits(end, ':', in_day / IG_MINUTE % 60, 2);
    end = put_digits(end, ':', in_day / IG_SECOND % 60, 2);
    if (in_day % IG_MILLISECOND)
        end = put_digits(end, '.', in_day % IG_SECOND, 6);
    else if (in_day % IG_SECOND)
        end = put_digits(end, '.', in_day / IG_MILLISECOND % 1000, 3);
    return (size_t)(stpcpy(end, "Z") - out);
}

bool ig_parse_time(const char *text, int64_t *time)
{
    struct tm parts = {};
    const char *at = strptime(text, "%Y-%m-%d", &parts);
    if (!at)
        return false;
    int64_t fraction = 0;
    if (*at == 'T' || *at == ' ') {
        at = strptime(at + 1, "%H:%M", &parts);
        if (at && *at == ':')
            at = strptime(at + 1, "%S", &parts);
        if (at && *at == '.')
            for (int64_t unit = IG_SECOND / 10; *++at >= '0' && *at <= '9'; unit /= 10)
                fraction += (*at - '0') * unit;
        if (at && *at)
            at = strptime(at, "%z", &parts);
    }
    ig_date date = {parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};
    if (!at || *at || !ig_date_exists(date))
        return false;
    *time = ig_days_of(date) * IG_DAY + parts.tm_hour * IG_HOUR + parts.tm_min * IG_MINUTE +
            (parts.tm_sec - parts.tm_gmtoff) * IG_SECOND + fraction;
    return true;
}

bool ig_parse_duration(const char *text, int64_t *duration)
{
    static const struct {
        const char *name;
        int64_t size;
    } units[] = {{"ms", IG_MILLISECOND}, {"s", IG_SECOND}, {"m", IG_MINUTE},
                 {"h", IG_HOUR},         {"d", IG_DAY},    {"w", 7 * IG_DAY}};
    double total = 0;
    if (strcmp(text, "0") != 0) {
        do {
            char *end;
            double amount = ig_strtod(text, &end);
            size_t unit = 0;
            while (unit < IG_COUNT(units) && !ig_starts_with(end, units[unit].name))
                unit++;
            if (*text < '0' || *text > '9' || unit == IG_COUNT(units))
                return false;
            total += amount * (double)units[unit].size;
            text = end + strlen(units[unit].name);
        } while (*text);
    }
    if (total > 1e17)
        return false;
    *duration = (int64_t)total;
    return true;
}
