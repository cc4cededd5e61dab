/* TZif files (RFC 8536): a list of changes, then a POSIX TZ rule for all later years. */
#include "schema/zone.h"

#include "base/buffer.h"
#include "base/text.h"
#include "schema/cursor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define ZONE_FOLDER "/usr/share/zoneinfo"

/* The calendar repeats every 400 years, so the rule is spelled out for just over one cycle. */
constexpr int64_t CYCLE = 146097 * IG_DAY;
enum { RULE_YEARS = 403, HEADER_SIZE = 44, LARGEST_FILE = 1 << 20 };

/* The years from 1970 to 2112 are indexed in steps of 51 days. */
enum { STEP_BITS = 42, STEPS = 1024 };

typedef struct change {
    int64_t instant;
    int64_t reading; /* the first clock reading that has the new offset */
    int64_t offset;
} change;

struct ig_zone {
    int64_t cycle_end;     /* later times are looked up whole cycles earlier */
    uint32_t steps[STEPS]; /* a change that is well before each step */
    size_t count;
    change changes[]; /* the first has always held */
};

static void add_change(ig_zone *zone, int64_t instant, int64_t offset)
{
    const change *last = &zone->changes[zone->count - 1];
    if (instant > last->instant)
        zone->changes[zone->count++] =
            (change){instant, instant + (offset > last->offset ? offset : last->offset), offset};
    else if (instant == last->instant)
        zone->changes[zone->count - 1].offset = offset;
}

/* Mm.w.d/time: weekday d of week w of month m, where week 5 is the last. Or a day of the year. */
typedef struct yearly {
    char form;
    int month, week, day;
    int64_t time;
} yearly;

static bool take_zone_name(ig_cursor *cursor)
{
    const char *start = cursor->at;
    if (ig_take(cursor, '<')) {
        while (cursor->at < cursor->end && *cursor->at++ != '>')
            continue;
    }
    while (ig_lower(ig_peek(cursor)) >= 'a')
        cursor->at++;
    return cursor->at > start;
}

static bool take_span(ig_cursor *cursor, int64_t *span)
{
    bool negative = ig_take(cursor, '-');
    ig_take(cursor, '+');
    int hours, minutes = 0, seconds = 0;
    if (!ig_take_number(cursor, 3, &hours))
        return false;
    if (ig_take(cursor, ':') && ig_take_number(cursor, 2, &minutes) && ig_take(cursor, ':'))
        ig_take_number(cursor, 2, &seconds);
    *span = (hours * IG_HOUR + minutes * IG_MINUTE + seconds * IG_SECOND) * (negative ? -1 : 1);
    return true;
}

static bool take_yearly(ig_cursor *cursor, yearly *rule)
{
    if (!ig_take(cursor, ','))
        return false;
    *rule = (yearly){.form = ig_peek(cursor), .time = 2 * IG_HOUR};
    if (ig_take(cursor, 'M') && !(ig_take_number(cursor, 2, &rule->month) && ig_take(cursor, '.') &&
                                  ig_take_number(cursor, 1, &rule->week) && ig_take(cursor, '.')))
        return false;
    ig_take(cursor, 'J');
    return ig_take_number(cursor, 3, &rule->day) &&
           (!ig_take(cursor, '/') || take_span(cursor, &rule->time));
}

static int64_t reading_in(const yearly *rule, int year)
{
    int32_t day = ig_days_of((ig_date){year, 1, 1}) + rule->day;
    if (rule->form == 'J') {
        day += (rule->day >= 60 && ig_date_exists((ig_date){year, 2, 29})) - 1;
    } else if (rule->form == 'M') {
        int32_t first = ig_days_of((ig_date){year, rule->month, 1});
        int weekday = (first % 7 + 11) % 7;
        int in_month = (rule->day - weekday + 7) % 7 + 7 * (rule->week - 1);
        if (!ig_date_exists((ig_date){year, rule->month, in_month + 1}))
            in_month -= 7;
        day = first + in_month;
    }
    return day * IG_DAY + rule->time;
}

static bool add_rule(ig_zone *zone, ig_cursor cursor)
{
    int64_t standard_west, summer_west;
    if (!ig_take(&cursor, '\n') || !take_zone_name(&cursor) ||
        !take_span(&cursor, &standard_west) || !take_zone_name(&cursor))
        return ig_peek(&cursor) == '\n';
    if (!take_span(&cursor, &summer_west))
        summer_west = standard_west - IG_HOUR;
    yearly start, end;
    if (!take_yearly(&cursor, &start) || !take_yearly(&cursor, &end))
        return false;
    int64_t last = zone->count > 1 ? zone->changes[zone->count - 1].instant : 0;
    int first_year = ig_date_of(ig_day_of(last)).year;
    for (int year = first_year; year < first_year + RULE_YEARS; year++) {
        int64_t begins = reading_in(&start, year) + standard_west;
        int64_t ends = reading_in(&end, year) + summer_west;
        if (begins < ends)
            add_change(zone, begins, -summer_west);
        add_change(zone, ends, -standard_west);
        add_change(zone, begins, -summer_west);
    }
    zone->cycle_end = ig_days_of((ig_date){first_year + 2, 1, 1}) * IG_DAY + CYCLE;
    return true;
}

static int64_t big_endian(const char *bytes, size_t size)
{
    uint64_t value = (uint8_t)bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | (uint8_t)bytes[i];
    return (int64_t)value;
}

typedef struct block {
    size_t times, types, leap_seconds;
    const char *data, *end;
} block;

static bool find_block(const char *at, const char *end, size_t time_size, block *out)
{
    if (end - at < HEADER_SIZE || memcmp(at, "TZif", 4) != 0)
        return false;
    uint64_t n[6];
    for (size_t i = 0; i < IG_COUNT(n); i++)
        n[i] = (uint32_t)big_endian(at + 20 + 4 * i, 4);
    uint64_t size = n[0] + n[1] + n[2] * (time_size + 4) + n[3] * (time_size + 1) + n[4] * 6 + n[5];
    at += HEADER_SIZE;
    if (size > (uint64_t)(end - at) || !n[4])
        return false;
    *out = (block){n[3], n[4], n[2], at, at + size};
    return true;
}

static bool add_listed(ig_zone *zone, const block *listed)
{
    const int64_t far = INT64_C(1) << 38;
    const char *indexes = listed->data + listed->times * 8;
    const char *types = indexes + listed->times;
    zone->cycle_end = INT64_MAX;
    zone->count = 1;
    zone->changes[0] = (change){INT64_MIN, INT64_MIN, big_endian(types, 4) * IG_SECOND};
    for (size_t i = 0; i < listed->times; i++) {
        size_t type = (uint8_t)indexes[i];
        int64_t time = big_endian(listed->data + i * 8, 8);
        if (type >= listed->types || time > far)
            return false;
        add_change(zone, (time < -far ? -far : time) * IG_SECOND,
                   big_endian(types + type * 6, 4) * IG_SECOND);
    }
    return true;
}

static void index_steps(ig_zone *zone)
{
    uint32_t at = 0;
    for (int64_t step = 0; step < STEPS; step++) {
        while (at + 1 < zone->count &&
               zone->changes[at + 1].instant < (step << STEP_BITS) - 2 * IG_DAY)
            at++;
        zone->steps[step] = at;
    }
}

static ingest_status unknown_zone(const char *name, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_CONFIG,
                       "\"timezone\": \"%s\" is not a zone in " ZONE_FOLDER
                       "; use a name such as \"Europe/Berlin\" or \"UTC\"",
                       name);
}

static ingest_status parse(const char *name, const ingest_buffer *file, ig_zone **out,
                           ingest_error *err)
{
    const char *end = file->data + file->size;
    block old, listed;
    if (!find_block(file->data, end, 4, &old) || !find_block(old.end, end, 8, &listed) ||
        listed.leap_seconds)
        return unknown_zone(name, err);
    ig_zone *zone = malloc(sizeof *zone + (1 + listed.times + 2 * RULE_YEARS) * sizeof(change));
    if (!zone)
        return ig_no_memory(err);
    if (!add_listed(zone, &listed) || !add_rule(zone, (ig_cursor){listed.end, end})) {
        free(zone);
        return unknown_zone(name, err);
    }
    index_steps(zone);
    *out = zone;
    return INGEST_OK;
}

static ingest_status read_zone(const char *name, ingest_buffer *file, ingest_error *err)
{
    ig_buffer_format(file, ZONE_FOLDER "/%s", name);
    IG_TRY(ig_buffer_status(file, err));
    int descriptor = open(file->data, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG
                   ? unknown_zone(name, err)
                   : ig_fail_errno(err, errno, "open", file->data);
    ig_buffer_clear(file);
    char piece[4096];
    ssize_t got;
    while (file->size < LARGEST_FILE && (got = read(descriptor, piece, sizeof piece)) > 0)
        ig_buffer_add(file, piece, (size_t)got);
    close(descriptor);
    return ig_buffer_status(file, err);
}

ingest_status ig_zone_open(const char *name, ig_zone **out, ingest_error *err)
{
    *out = nullptr;
    if (!name || strcmp(name, "UTC") == 0)
        return INGEST_OK;
    /* "localtime" is the host's zone, which must never decide a value. */
    if (strchr(name, '.') || strcmp(ig_base_name(name), "localtime") == 0)
        return unknown_zone(name, err);
    ingest_buffer file = {};
    ingest_status status = read_zone(name, &file, err);
    if (status == INGEST_OK)
        status = parse(name, &file, out, err);
    ingest_buffer_free(&file);
    return status;
}

void ig_zone_free(ig_zone *zone)
{
    free(zone);
}

IG_INLINE int64_t offset_at(const ig_zone *zone, int64_t time, bool is_reading)
{
    if (time >= zone->cycle_end)
        time -= ((time - zone->cycle_end) / CYCLE + 1) * CYCLE;
    size_t first = 0, last = zone->count - 1;
    uint64_t step = (uint64_t)time >> STEP_BITS;
    if (step < STEPS - 2) {
        first = zone->steps[step];
        last = zone->steps[step + 2];
    }
    const change *low = zone->changes + first;
    for (size_t count = last - first + 1; count > 1; count -= count / 2) {
        const change *middle = low + count / 2;
        low = (is_reading ? middle->reading : middle->instant) <= time ? middle : low;
    }
    return low->offset;
}

int64_t ig_zone_instant(const ig_zone *zone, int64_t reading)
{
    return zone ? reading - offset_at(zone, reading, true) : reading;
}

int64_t ig_zone_reading(const ig_zone *zone, int64_t instant)
{
    return zone ? instant + offset_at(zone, instant, false) : instant;
}
