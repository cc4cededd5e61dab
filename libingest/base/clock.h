/* Times, as microseconds since 1970 in UTC, and the calendar. */
#ifndef IG_BASE_CLOCK_H
#define IG_BASE_CLOCK_H

#include <ingest/batch.h>

constexpr int64_t IG_MILLISECOND = 1000;
constexpr int64_t IG_SECOND = 1000 * IG_MILLISECOND;
constexpr int64_t IG_MINUTE = 60 * IG_SECOND;
constexpr int64_t IG_HOUR = 60 * IG_MINUTE;
constexpr int64_t IG_DAY = 24 * IG_HOUR;

typedef struct ig_date {
    int year, month, day;
} ig_date;

int64_t ig_now(void);

/* For intervals: never goes back. */
int64_t ig_steady_now(void);

void ig_sleep(int64_t duration);

static inline int32_t ig_days_of(ig_date date)
{
    /* Years start in March, which puts the leap day last; the shift keeps them positive. */
    unsigned year = (unsigned)(date.year + 4000 - (date.month <= 2));
    unsigned month = (unsigned)(date.month + (date.month <= 2 ? 9 : -3));
    unsigned days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
    return (int32_t)days + date.day - 1 - 719468 - 10 * 146097;
}

static inline bool ig_date_exists(ig_date date)
{
    if (date.month < 1 || date.month > 12 || date.day < 1)
        return false;
    if (date.month != 2)
        return date.day <= 30 + ((date.month + date.month / 8) & 1);
    return date.day <= 28 + (date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0));
}

ig_date ig_date_of(int32_t days);

/* The day that a time falls on, before 1970 too. */
static inline int32_t ig_day_of(int64_t time)
{
    return (int32_t)(time / IG_DAY - (time % IG_DAY < 0));
}

/* "2025-10-02" and "2025-10-02T03:04:05.678Z", with 0, 3 or 6 decimals. They give the length. */
size_t ig_format_date(int32_t days, char out[INGEST_TEXT_SIZE]);
size_t ig_format_time(int64_t time, char out[INGEST_TEXT_SIZE]);

/* An ISO 8601 date, or date and time; UTC unless it has an offset. For options and stored text. */
bool ig_parse_time(const char *text, int64_t *time);

/* "0", or numbers with ms, s, m, h, d or w, such as "1.5s" and "1h30m". */
bool ig_parse_duration(const char *text, int64_t *duration);

#endif
