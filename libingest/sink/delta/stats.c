#include "sink/delta/stats.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

#define FIRST_LOAD_TAG "libingest.firstLoad"
#define LAST_LOAD_TAG "libingest.lastLoad"
#define HIGHEST_CHARACTER "\xF4\x8F\xBF\xBF"

enum { PREFIX_BYTES = 64 };

/* A prefix is a minimum as it is, and a maximum once it ends above the character that came next. */
static void write_text_bound(const char *text, size_t size, bool upper, ingest_buffer *out)
{
    size_t cut = ig_utf8_cut(text, size, PREFIX_BYTES);
    while (upper && size - cut >= 4 && memcmp(text + cut, HIGHEST_CHARACTER, 4) == 0)
        cut += 4;
    ig_json_string(out, text, cut);
    if (upper && cut < size && !out->failed) {
        ig_buffer_truncate(out, out->size - 1);
        ig_buffer_text(out, (unsigned char)text[cut] < 0x7F ? "\x7F\"" : HIGHEST_CHARACTER "\"");
    }
}

static bool has_four_digit_year(int32_t days)
{
    return days >= ig_days_of((ig_date){1, 1, 1}) && days <= ig_days_of((ig_date){9999, 12, 31});
}

/* Bounds are whole milliseconds, rounded outwards because not every reader allows for that. */
static bool write_time_bound(int64_t time, bool zoneless, bool upper, ingest_buffer *out)
{
    if (!has_four_digit_year(ig_day_of(time)))
        return false;
    time += upper ? IG_MILLISECOND - 1 : 0;
    time -= (time % IG_MILLISECOND + IG_MILLISECOND) % IG_MILLISECOND;
    char text[INGEST_TEXT_SIZE];
    ig_json_string(out, text, ig_format_time(time, text) - zoneless);
    return has_four_digit_year(ig_day_of(time));
}

static bool write_real_bound(double value, bool narrow, bool upper, ingest_buffer *out)
{
    char text[IG_NUMBER_SIZE];
    value = narrow ? (double)(float)value : value;
    if (value == 0)
        ig_buffer_text(out, upper ? "0.0" : "-0.0");
    else
        ig_buffer_add(out, text, ig_format_double(value, text));
    return isfinite(value);
}

static void write_name(const ingest_column *column, ingest_buffer *out)
{
    ig_json_comma(out);
    ig_json_string(out, column->name, strlen(column->name));
    ig_buffer_char(out, ':');
}

/* False if JSON cannot state the bound. */
static bool write_bound(const ingest_column *column, const ingest_vector *bound, bool upper,
                        ingest_buffer *out)
{
    if (bound->null_count)
        return false;
    ingest_batch one = {&(ingest_schema){1, column}, 1, bound};
    write_name(column, out);
    if (column->type == INGEST_TIMESTAMP)
        return write_time_bound(ingest_batch_long(&one, 0, 0), column->zoneless, upper, out);
    if (column->type == INGEST_DOUBLE)
        return write_real_bound(ingest_batch_double(&one, 0, 0), column->bits == 32, upper, out);
    char scratch[INGEST_TEXT_SIZE];
    size_t size;
    const char *text = ingest_batch_text(&one, 0, 0, scratch, &size);
    if (column->type == INGEST_STRING || column->type == INGEST_DATE)
        write_text_bound(text, size, upper, out);
    else
        ig_buffer_add(out, text, size);
    return column->type != INGEST_DATE ||
           has_four_digit_year((int32_t)ingest_batch_long(&one, 0, 0));
}

static bool is_indexed(const ig_delta_layout *layout, size_t column)
{
    return column < layout->indexed ||
           strcmp(layout->stored.columns[column].name, INGEST_LOAD_ID) == 0;
}

static bool write_bounds(const ig_delta_layout *layout, const ig_parquet_stats *columns,
                         int64_t rows, bool upper, ingest_buffer *out)
{
    ig_buffer_text(out, upper ? ",\"maxValues\":{" : ",\"minValues\":{");
    for (size_t i = 0; i < layout->stored.count; i++) {
        const ingest_column *column = &layout->stored.columns[i];
        if (is_indexed(layout, i) && columns[i].null_count < rows &&
            column->type != INGEST_BOOLEAN &&
            !write_bound(column, upper ? &columns[i].max : &columns[i].min, upper, out))
            return false;
    }
    ig_buffer_char(out, '}');
    return true;
}

static void write_load_tags(const ig_delta_layout *layout, const ig_parquet_stats *columns,
                            ingest_buffer *out)
{
    ptrdiff_t at = ingest_schema_find(&layout->stored, INGEST_LOAD_ID);
    if (at >= 0 && layout->stored.columns[at].type == INGEST_LONG && !columns[at].min.null_count)
        ig_buffer_format(out,
                         ",\"tags\":{\"" FIRST_LOAD_TAG "\":\"%" PRId64 "\",\"" LAST_LOAD_TAG
                         "\":\"%" PRId64 "\"}",
                         *(const int64_t *)columns[at].min.values,
                         *(const int64_t *)columns[at].max.values);
}

void ig_delta_stats_write(const ig_delta_layout *layout, const ig_parquet_stats *columns,
                          int64_t rows, ingest_buffer *out)
{
    ingest_buffer stats = {};
    ig_buffer_char(&stats, '{');
    ig_json_int(&stats, "numRecords", rows);
    size_t without_bounds = stats.size;
    /* Some readers skip a file whose bounds leave out one column, so it is all or none. */
    if (!write_bounds(layout, columns, rows, false, &stats) ||
        !write_bounds(layout, columns, rows, true, &stats)) {
        ig_buffer_truncate(&stats, without_bounds);
        write_load_tags(layout, columns, out);
    }
    ig_buffer_text(&stats, ",\"nullCount\":{");
    for (size_t i = 0; i < layout->stored.count; i++) {
        if (is_indexed(layout, i)) {
            write_name(&layout->stored.columns[i], &stats);
            ig_buffer_int(&stats, columns[i].null_count);
        }
    }
    ig_buffer_text(&stats, "}}");
    ig_json_text(out, "stats", stats.data);
    out->failed |= stats.failed;
    ingest_buffer_free(&stats);
}

static int64_t int_or(const cJSON *object, const char *key, int64_t otherwise)
{
    const cJSON *item = ig_json_get(object, key);
    return item && !cJSON_IsNull(item) ? ig_json_get_int(object, key) : otherwise;
}

ingest_status ig_delta_load_bounds(const cJSON *add, int64_t *first, int64_t *last,
                                   ingest_error *err)
{
    const char *text = ig_json_get_text(add, "stats");
    cJSON *stats = nullptr;
    /* Statistics are optional, so ones that do not parse count as none. */
    if (text && ig_delta_parse(text, strlen(text), "", &stats, nullptr) == INGEST_ERR_MEMORY)
        return ig_no_memory(err);
    const cJSON *tags = ig_json_get(add, "tags");
    *first = int_or(ig_json_get(stats, "minValues"), INGEST_LOAD_ID,
                    int_or(tags, FIRST_LOAD_TAG, INT64_MIN));
    *last = int_or(ig_json_get(stats, "maxValues"), INGEST_LOAD_ID,
                   int_or(tags, LAST_LOAD_TAG, INT64_MAX));
    cJSON_Delete(stats);
    return INGEST_OK;
}
