#include "format/csv/opening.h"

#include "base/error.h"
#include "base/text.h"
#include "format/csv/bounds.h"
#include "format/decoder.h"

#include <inttypes.h>
#include <string.h>

enum { LEAST_SERIES = 4, QUOTED_SIZE = 40 };

static ig_shape shape_at(const ig_csv_sample *sample, size_t record, size_t column)
{
    return ig_shape_of(ig_csv_sample_value(sample, record, column));
}

/* The one shape of the column's values under a record; text if they differ. */
static ig_shape shape_below(const ig_csv_sample *sample, size_t record, size_t column)
{
    ig_shape common = IG_SHAPE_EMPTY;
    for (size_t i = record + 1; i < sample->count && common != IG_SHAPE_TEXT; i++) {
        ig_shape shape = shape_at(sample, i, column);
        if (shape == IG_SHAPE_EMPTY || shape == common)
            continue;
        if (ig_shape_is_number(shape) && ig_shape_is_number(common))
            common = IG_SHAPE_NUMBER;
        else
            common = common == IG_SHAPE_EMPTY ? shape : IG_SHAPE_TEXT;
    }
    return common;
}

/* Whether the cell is unlike the values under it, as a column's name is. */
static bool names_column(const ig_csv_sample *sample, size_t record, size_t column)
{
    ig_shape shape = shape_at(sample, record, column);
    if (shape != IG_SHAPE_TEXT && shape != IG_SHAPE_DATE)
        return false;
    ig_shape below = shape_below(sample, record, column);
    return below != shape && ig_shape_is_typed(below);
}

static size_t count_shape(const ig_csv_sample *sample, size_t record, ig_shape shape)
{
    size_t count = 0;
    for (size_t c = 0; c < sample->records[record].filled; c++)
        count += shape_at(sample, record, c) == shape;
    return count;
}

static bool is_set_apart(const ig_csv_sample *sample, size_t record)
{
    return record < sample->count &&
           ig_csv_follows_blank(sample->block->text.data, sample->block->start,
                                sample->records[record].start, sample->delimiter);
}

/* The first record that is fuller than the first, and fills most of the table; or 0. */
static size_t first_full_record(const ig_csv_sample *sample)
{
    size_t most = 0;
    for (size_t i = 0; i < sample->count; i++)
        most = sample->records[i].values > most ? sample->records[i].values : most;
    for (size_t i = 1; i < sample->count; i++)
        if (sample->records[i].values * 2 > most)
            return sample->records[i].values > sample->records[0].values ? i : 0;
    return 0;
}

/* The header under a first line that is as wide as the table and yet a title; or 0. */
static size_t header_under_wide_title(const ig_csv_sample *sample)
{
    const ig_csv_record *first = &sample->records[0];
    ig_value opening = ig_csv_sample_value(sample, 0, 0);
    bool marked = (opening.size && *opening.text == '#') ||
                  (is_set_apart(sample, 1) && !is_set_apart(sample, 2));
    size_t header = first_full_record(sample);
    bool padded = header != 0;
    if (!padded && marked)
        header = 1;
    if (!header || header >= sample->count || count_shape(sample, header, IG_SHAPE_NUMBER))
        return 0;
    if (padded && first->values == 1 &&
        (marked || header > 1 || sample->records[header].values > 2 ||
         memchr(opening.text, ' ', opening.size)))
        return header;
    for (size_t c = 0; c < sample->records[header].filled; c++)
        if ((marked || first->values == 1 || !ig_csv_sample_value(sample, 0, c).size) &&
            names_column(sample, header, c))
            return header;
    return 0;
}

/* A currency, a sign such as "%", or anything in brackets. */
static bool is_unit(ig_value value)
{
    return strchr("([$%", *value.text) || (value.size <= 3 && (unsigned char)*value.text >= 0x80);
}

/* Dashes and nothing else, as sqlcmd underlines a header. */
static bool is_dashes(const ig_csv_sample *sample, size_t record)
{
    if (record >= sample->count)
        return false;
    for (size_t c = 0; c < sample->records[record].filled; c++) {
        ig_value value = ig_csv_sample_value(sample, record, c);
        for (size_t i = 0; i < value.size; i++)
            if (value.text[i] != '-')
                return false;
    }
    return sample->records[record].values > 1;
}

/* Whether the second record has names or units, and no value, over columns of numbers or dates. */
static bool has_second_header(const ig_csv_sample *sample)
{
    if (is_dashes(sample, 1) && !is_dashes(sample, 2))
        return true;
    if (sample->count < 4)
        return false;
    for (size_t c = 0; c < sample->records[1].filled; c++)
        if (ig_shape_is_typed(shape_at(sample, 1, c)))
            return false;
    ig_value word = {};
    bool varied = false, all_units = true, fills_text = false, skips_text = false;
    for (size_t c = 0; c < sample->records[0].filled; c++) {
        ig_value value = ig_csv_sample_value(sample, 1, c);
        if (names_column(sample, 1, c)) {
            varied |= word.size && !ig_value_equal(word, value);
            all_units &= is_unit(value);
            word = value;
        } else if (ig_shape_of(value) != IG_SHAPE_EMPTY) {
            fills_text = true;
        } else {
            skips_text |= shape_below(sample, 1, c) == IG_SHAPE_TEXT;
        }
    }
    return word.size && (varied || (!fills_text && (skips_text || all_units)));
}

/* A label and then 1, 2, 3 and so on, as over a table of months or hours. */
static bool is_numbered_header(const ig_csv_sample *sample)
{
    size_t filled = sample->records[0].filled;
    bool unlabelled = !ig_csv_sample_value(sample, 0, 0).size;
    if (!unlabelled && (shape_at(sample, 0, 0) != IG_SHAPE_TEXT || filled <= LEAST_SERIES))
        return false;
    double start = ig_shape_amount(ig_csv_sample_value(sample, 0, 1), '.');
    for (size_t c = 1; c < filled; c++)
        if (shape_at(sample, 0, c) != IG_SHAPE_NUMBER ||
            ig_shape_amount(ig_csv_sample_value(sample, 0, c), '.') != start + (double)(c - 1))
            return false;
    return start == 0 || start == 1;
}

static bool same_text(const ig_csv_sample *sample, size_t record, size_t column)
{
    ig_value first = ig_csv_sample_value(sample, 0, column);
    ig_value value = ig_csv_sample_value(sample, record, column);
    return first.size == value.size && memcmp(first.text, value.text, value.size) == 0;
}

/* A column in which two rows have the first record's value, without being all of it again. */
static size_t column_that_recurs(const ig_csv_sample *sample)
{
    size_t filled = sample->records[0].filled, rows[IG_SAMPLE_LONG], count = 0;
    for (size_t r = 1; r < sample->count; r++) {
        size_t c = 0;
        while (c < filled &&
               ig_value_equal(ig_csv_sample_value(sample, 0, c), ig_csv_sample_value(sample, r, c)))
            c++;
        rows[count] = r;
        count +=
            c < filled && !ig_starts_with(ig_csv_sample_value(sample, r, 0).text, IG_UTF8_MARK);
    }
    for (size_t c = 0; c < filled; c++) {
        size_t again = 0, empty = 0;
        for (size_t i = 0; i < count; i++) {
            again += same_text(sample, rows[i], c);
            empty += !ig_csv_sample_value(sample, rows[i], c).size;
        }
        /* A form's tick box has its own name as a value, or nothing. */
        if (again > 1 && !empty && shape_at(sample, 0, c) == IG_SHAPE_TEXT)
            return c;
    }
    return SIZE_MAX;
}

/* The column that shows the first record to be a row like the others, or SIZE_MAX. */
static size_t column_of_data(const ig_csv_sample *sample)
{
    size_t found = SIZE_MAX;
    size_t filled = sample->records[0].filled;
    size_t years = count_shape(sample, 0, IG_SHAPE_YEAR);
    for (size_t c = 0; c < filled && found == SIZE_MAX; c++) {
        ig_shape shape = shape_at(sample, 0, c);
        if (!ig_shape_is_typed(shape))
            continue;
        ig_shape below = shape_below(sample, 0, c);
        bool alike = below == shape || (shape == IG_SHAPE_NUMBER && below == IG_SHAPE_YEAR);
        if (shape == IG_SHAPE_YEAR ? alike && years == 1 : alike || sample->count == 1)
            found = c;
    }
    for (size_t c = 0; c < filled; c++)
        if (names_column(sample, 0, c))
            return SIZE_MAX;
    found = found == SIZE_MAX ? column_that_recurs(sample) : found;
    return found != SIZE_MAX && is_numbered_header(sample) ? SIZE_MAX : found;
}

static bool is_declared(const ingest_rule *rule, ig_value name)
{
    for (size_t i = 0; i < rule->column_count; i++) {
        const ingest_column_rule *column = &rule->columns[i];
        if (ig_value_equal(name, (ig_value){column->name, strlen(column->name)}))
            return true;
        for (const char *const *from = column->from; from && *from; from++)
            if (ig_value_equal(name, (ig_value){*from, strlen(*from)}))
                return true;
    }
    return false;
}

/* A rule that declares one of the first record's cells has said that this is the header. */
static bool is_confirmed(const ig_csv_sample *sample)
{
    for (size_t c = 0; c < sample->records[0].filled; c++)
        if (is_declared(sample->file->rule, ig_csv_sample_value(sample, 0, c)))
            return true;
    return false;
}

static int64_t line_of(const ig_csv_sample *sample, size_t record)
{
    return ig_csv_line_at(sample->block, sample->records[record].start);
}

static ingest_status fail_title(const ig_csv_sample *sample, size_t header, ingest_error *err)
{
    int64_t line = line_of(sample, header);
    bool one_column = !sample->file->delimiter && sample->records[0].count == 1;
    return ig_fail_at(err, line_of(sample, 0),
                      "this line looks like a title or comment above the table: it fills %zu of "
                      "the %zu fields that line %" PRId64 " has; if the table starts there, set "
                      "the rule's \"skip_rows\" to %" PRId64 "%s",
                      sample->records[0].values, sample->records[header].count, line, line - 1,
                      one_column ? ", or if it has one column, set \"delimiter\" to a character "
                                   "that no value holds"
                                 : "");
}

static ingest_status fail_data(const ig_csv_sample *sample, size_t column, ingest_error *err)
{
    ig_value value = ig_csv_sample_value(sample, 0, column);
    return ig_fail_at(err, line_of(sample, 0),
                      "the first row looks like data, not a header: \"%.*s\" is a value; if the "
                      "file has no header, set the rule's \"header\" to false, or if this is one, "
                      "declare one of its names in \"columns\"",
                      (int)ig_utf8_cut(value.text, value.size, QUOTED_SIZE), value.text);
}

static ingest_status fail_second_header(const ig_csv_sample *sample, ingest_error *err)
{
    int64_t line = line_of(sample, 1);
    return ig_fail_at(err, line,
                      "this row looks like units, an underline or a second header, not data; "
                      "remove it, or if it has the names, set the rule's \"skip_rows\" to %" PRId64
                      ", or if it is data, declare one of the header's names in \"columns\"",
                      line - 1);
}

ingest_status ig_csv_check_opening(const ig_csv_sample *sample, size_t header, ingest_error *err)
{
    bool no_header = sample->file->rule->no_header;
    /* Under a line of several names, wider rows of numbers are rows with a field too many. */
    if (header && sample->records[0].count > 1 && !no_header &&
        count_shape(sample, header, IG_SHAPE_NUMBER))
        return INGEST_OK;
    if (header)
        return fail_title(sample, header, err);
    if (no_header)
        return INGEST_OK;
    header = header_under_wide_title(sample);
    size_t column = column_of_data(sample);
    if ((!header && column == SIZE_MAX && !has_second_header(sample)) || is_confirmed(sample))
        return INGEST_OK;
    if (header)
        return fail_title(sample, header, err);
    return column == SIZE_MAX ? fail_second_header(sample, err) : fail_data(sample, column, err);
}
