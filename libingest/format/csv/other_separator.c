#include "format/csv/other_separator.h"

#include "base/error.h"
#include "base/text.h"
#include "format/csv/bounds.h"

#include <string.h>

static ingest_status try_separator(const ig_csv_sample *whole_lines, char separator, bool *splits,
                                   ingest_error *err)
{
    ig_value header = ig_csv_sample_value(whole_lines, 0, 0);
    *splits = false;
    const char *first = memchr(header.text, separator, header.size);
    /* In "Time (hh:mm)" it describes the values. */
    if (!first || (first > header.text && ig_equal_fold(first - 1, "h:m", 3)))
        return INGEST_OK;
    ig_csv_sample sample;
    ig_csv_sample_start(&sample, whole_lines->file, whole_lines->block);
    ingest_status status = ig_csv_sample_take(&sample, separator, IG_SAMPLE_LONG, err);
    *splits = sample.count > 1 && sample.records[0].values > 1 &&
              ig_csv_sample_is_whole(&sample, sample.records[1].count);
    ig_csv_splitter_free(&sample.splitter);
    return status;
}

typedef struct words {
    size_t count;
    uint64_t numbers; /* a bit for each of the first words that is one */
} words;

static words words_of(ig_value value)
{
    words found = {};
    for (size_t start = 0, end; start < value.size; start = end + 1) {
        const char *space = memchr(value.text + start, ' ', value.size - start);
        end = space ? (size_t)(space - value.text) : value.size;
        bool is_number =
            ig_shape_is_number(ig_shape_of((ig_value){value.text + start, end - start}));
        found.numbers |= found.count < 64 ? (uint64_t)is_number << found.count : 0;
        found.count += end > start;
    }
    return found;
}

/* Names and dates have even spaces too, so it takes three columns, with one of numbers. */
static bool splits_on_spaces(const ig_csv_sample *sample)
{
    words header = words_of(ig_csv_sample_value(sample, 0, 0));
    uint64_t numbers = ~header.numbers;
    for (size_t i = 1; i < sample->count && numbers; i++) {
        words row = words_of(ig_csv_sample_value(sample, i, 0));
        numbers &= row.count == header.count ? row.numbers : 0;
    }
    return header.count > 2 && sample->count > 2 && numbers;
}

static ingest_status fail(const ig_csv_sample *sample, const char *what, const char *setting,
                          ingest_error *err)
{
    return ig_fail_at(err, ig_csv_line_at(sample->block, sample->records[0].start),
                      "the columns seem to be separated by %s; if so, set the rule's \"delimiter\" "
                      "to \"%s\", or if the file has one column, to \",\"",
                      what, setting);
}

ingest_status ig_csv_check_one_column(const ig_csv_sample *sample, ingest_error *err)
{
    static const struct {
        char separator;
        const char *name, *setting;
    } others[] = {{'~', "tildes", "~"},
                  {'^', "carets", "^"},
                  {':', "colons", ":"},
                  {'#', "number signs", "#"},
                  {'!', "exclamation marks", "!"},
                  {'\x01', "Ctrl-A", "\\u0001"},
                  {'\x1F', "unit separators", "\\u001f"}};
    if (sample->file->delimiter || sample->file->rule->no_header || sample->count < 2 ||
        sample->records[0].count > 1)
        return INGEST_OK;
    for (size_t i = 0; i < IG_COUNT(others); i++) {
        bool splits;
        IG_TRY(try_separator(sample, others[i].separator, &splits, err));
        if (splits)
            return fail(sample, others[i].name, others[i].setting, err);
    }
    return splits_on_spaces(sample) ? fail(sample, "spaces", " ", err) : INGEST_OK;
}
