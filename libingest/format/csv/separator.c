#include "format/csv/separator.h"

#include "base/error.h"
#include "base/text.h"
#include "format/csv/bounds.h"

#include <string.h>

/* How well one separator explains the sample, from worst to best. */
typedef enum fit { FIT_NONE, FIT_RAGGED, FIT_BELOW_TITLE, FIT_WHOLE } fit;

typedef struct trial {
    char delimiter;
    fit fit;
    size_t header;  /* the record where the table starts */
    size_t rows;    /* records that are part of it */
    size_t columns; /* in its header */
    bool doubtful;  /* the character has another likely job: decimal mark, prose or padding */
} trial;

const char *ig_csv_separator_name(char delimiter)
{
    switch (delimiter) {
    case ',':
        return "comma";
    case ';':
        return "semicolon";
    case '\t':
        return "tab";
    case '|':
        return "pipe";
    default:
        return "separator";
    }
}

/* Commas in the sample's rows, by what stands around them. */
typedef struct commas {
    size_t all;
    size_t decimal;
    size_t prose;
} commas;

static commas count_commas(const ig_csv_sample *sample)
{
    const char *text = sample->block->text.data;
    commas found = {};
    size_t end = sample->records[sample->count - 1].end;
    for (size_t at = sample->records[sample->count > 1].start + 1; at < end; at++) {
        if (text[at] != ',')
            continue;
        found.all++;
        found.decimal += ig_is_digit(text[at - 1]) && ig_is_digit(text[at + 1]);
        found.prose += text[at + 1] == ' ';
    }
    return found;
}

static bool is_doubtful(const ig_csv_sample *sample)
{
    if (sample->delimiter == ',') {
        commas found = count_commas(sample);
        return found.decimal + found.prose == found.all;
    }
    ig_value name = ig_csv_sample_value(sample, 0, 0);
    ig_value next = ig_csv_sample_value(sample, 0, 1);
    return sample->delimiter == '\t' && ((name.size && strchr(",;|", name.text[name.size - 1])) ||
                                         (next.size && strchr(",;|", next.text[0])));
}

static trial judge(const ig_csv_sample *sample)
{
    const ig_csv_record *records = sample->records;
    trial t = {.delimiter = sample->delimiter};
    size_t width = ig_csv_sample_usual_count(sample, 1, 2);
    if (!sample->count || (!width && records[0].count < 2))
        return t;
    size_t first = 0;
    size_t fitting = 0;
    for (size_t i = 1; i < sample->count; i++) {
        if (records[i].count != width)
            continue;
        first = first ? first : i;
        fitting += ig_csv_fits(&records[0], &records[i]);
        t.rows++;
    }
    bool mostly = t.rows > 1 ? t.rows * 3 >= (sample->count - first) * 2
                             : t.rows && width > 2 && first + 1 == sample->count && first < 4;
    t.columns = records[0].count;
    if (ig_csv_sample_is_whole(sample, width)) {
        t.fit = FIT_WHOLE;
        t.doubtful = is_doubtful(sample);
    } else if (mostly && fitting * 2 <= t.rows && records[0].filled < width) {
        t.fit = FIT_BELOW_TITLE;
        t.columns = width;
        /* The header may lack a separator that ends each row. */
        bool shorter = first > 1 && records[first - 1].count + 1 == width &&
                       records[first - 1].count > 1 && records[first].filled < width;
        t.header = first - shorter;
    } else if (records[0].count > 1) {
        t.fit = FIT_RAGGED;
        t.rows = fitting;
    }
    return t;
}

/* Trials come most telling first, so a tie keeps `best`. */
static bool is_better(const trial *t, const trial *best)
{
    if (t->fit == FIT_NONE || best->fit == FIT_NONE || t->fit == FIT_WHOLE ||
        best->fit == FIT_WHOLE)
        if (t->fit != best->fit)
            return t->fit > best->fit;
    if (t->doubtful != best->doubtful)
        return best->doubtful;
    if (t->fit != FIT_WHOLE && t->rows != best->rows)
        return t->rows > best->rows;
    return t->fit != best->fit ? t->fit > best->fit : t->columns > best->columns;
}

/* The separator that a name such as "x.tsv" promises, or a comma. */
static char separator_by_name(const char *name)
{
    const char *base = ig_base_name(name);
    for (const char *dot = strchr(base, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (ig_equal_fold(dot, ".tsv", 4) || ig_equal_fold(dot, ".tab", 4))
            return '\t';
        if (ig_equal_fold(dot, ".psv", 4))
            return '|';
    }
    return ',';
}

/* Of a sample split on commas, under a header without any: whether they are decimal marks. */
static bool has_decimal_commas(const ig_csv_sample *sample)
{
    size_t with_comma = 0;
    for (size_t i = 1; i < sample->count; i++) {
        ig_value fraction = ig_csv_sample_value(sample, i, 1);
        ig_shape whole = ig_shape_of(ig_csv_sample_value(sample, i, 0));
        if (sample->records[i].count > 2 || !(ig_shape_is_number(whole) || whole == IG_SHAPE_EMPTY))
            return false;
        with_comma += fraction.size && ig_shape_is_number(ig_shape_of(fraction));
    }
    commas found = count_commas(sample);
    return with_comma == found.all && found.decimal == found.all &&
           2 * with_comma >= sample->count - 1;
}

/*
 * A file of one column has no separator to find, but needs one that its values do not hold.
 * Where lists are separated by semicolons, a value with a comma is saved without quotes.
 */
static void judge_one_column(const ig_csv_sample *by_comma, trial *best)
{
    if (best->fit == FIT_WHOLE || by_comma->count < 2 || by_comma->records[0].count > 1 ||
        (best->fit != FIT_NONE && best->delimiter != ','))
        return;
    commas found = count_commas(by_comma);
    bool prose = best->fit == FIT_NONE && found.prose == found.all;
    if (ig_csv_sample_usual_count(by_comma, 1, 2) && (prose || has_decimal_commas(by_comma)))
        *best = (trial){.delimiter = ';'};
}

static ingest_status try_each(ig_csv_sample *sample, trial *best, ingest_error *err)
{
    char promised = separator_by_name(sample->file->name);
    *best = (trial){.delimiter = promised};
    for (const char *c = IG_CSV_SEPARATORS; *c; c++) {
        IG_TRY(ig_csv_sample_take(sample, *c, IG_SAMPLE_LONG, err));
        trial t = judge(sample);
        if (t.fit == FIT_WHOLE && *c == promised && *c != ',') {
            *best = t;
            return INGEST_OK;
        }
        if (t.fit != FIT_NONE && is_better(&t, best))
            *best = t;
    }
    judge_one_column(sample, best);
    if (best->fit == FIT_NONE && promised != ',')
        best->delimiter = promised;
    return ig_csv_sample_take(sample, best->delimiter, IG_SAMPLE_LONG, err);
}

/* The usual separator that the first line holds, or 0 if it holds none or several. */
static char only_separator(const ig_block *block)
{
    const char *line = block->text.data + block->start;
    size_t size = ig_csv_line_end(block->text.data, block->start, block->end) - block->start;
    char found = 0;
    for (const char *c = IG_CSV_SEPARATORS; *c; c++) {
        if (!memchr(line, *c, size))
            continue;
        if (found)
            return 0;
        found = *c;
    }
    return found;
}

ingest_status ig_csv_find_separator(ig_csv_sample *sample, size_t *header, ingest_error *err)
{
    *header = 0;
    char given = sample->file->delimiter;
    char likely = (char)(given ? given : only_separator(sample->block));
    if (likely) {
        IG_TRY(ig_csv_sample_take(sample, likely, IG_SAMPLE_SHORT, err));
        size_t width = sample->count ? sample->records[sample->count - 1].count : 0;
        if ((given || width > 1) && ig_csv_sample_is_whole(sample, width))
            return INGEST_OK;
    }
    trial best;
    if (given) {
        IG_TRY(ig_csv_sample_take(sample, given, IG_SAMPLE_LONG, err));
        best = judge(sample);
    } else {
        IG_TRY(try_each(sample, &best, err));
    }
    *header = best.header;
    return INGEST_OK;
}
