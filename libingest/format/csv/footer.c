#include "format/csv/footer.h"

#include "base/error.h"
#include "base/text.h"
#include "format/csv/label.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MARKS = 2, LABEL_SIZE = 60, LEAST_PARTIAL_ROWS = 8 };
static const char decimal_marks[MARKS] = {'.', ','};

/* One column: the row's cell, and those above it. Amounts are read with either mark. */
typedef struct tally {
    ig_shape shape;
    double amount[MARKS];
    size_t filled;
    size_t texts;
    double sum[MARKS];
    double labelled_sum[MARKS]; /* of rows with a label of their own, such as subtotals */
    double largest[MARKS];
} tally;

struct ig_csv_footer {
    const ig_csv_file *file;
    size_t label; /* the column of the row's label, or else of its first value */
    ig_label kind;
    char text[LABEL_SIZE + 1];
    size_t values;
    size_t numbers;
    size_t rows;     /* above, without a label */
    size_t labelled; /* above, with one */
    bool recurs;     /* the same label is above */
    tally columns[];
};

/* Fill in what the row itself shows, and say whether that is suspicious. */
static bool describe(ig_csv_footer *footer, const char *text, const ig_cell *row)
{
    for (size_t c = 0; c < footer->file->headed; c++) {
        ig_value value = ig_value_of(text, row[c]);
        if (!value.size)
            continue;
        if (!footer->values++)
            footer->label = c;
        if (ig_shape_is_number(ig_shape_of(value))) {
            footer->numbers++;
        } else if (footer->kind == IG_LABEL_NONE) {
            ig_label kind = ig_label_of(value);
            if (kind != IG_LABEL_NONE && (kind != IG_LABEL_NOTE || footer->values == 1)) {
                footer->kind = kind;
                footer->label = c;
            }
        }
    }
    if (footer->kind == IG_LABEL_NOTE)
        return footer->values <= 2;
    if (footer->numbers == footer->values)
        return footer->label > 0;
    return footer->kind != IG_LABEL_NONE || (footer->values == 1 && footer->file->headed > 1);
}

ingest_status ig_csv_footer_suspect(const ig_csv_file *file, const char *text, const ig_cell *row,
                                    ig_csv_footer **out, ingest_error *err)
{
    ig_csv_footer seen = {.file = file};
    *out = nullptr;
    if (!describe(&seen, text, row))
        return INGEST_OK;
    ig_csv_footer *footer = calloc(1, sizeof *footer + file->headed * sizeof(tally));
    if (!footer)
        return ig_no_memory(err);
    *footer = seen;
    ig_value label = ig_value_of(text, row[seen.label]);
    memcpy(footer->text, label.text, ig_utf8_cut(label.text, label.size, LABEL_SIZE));
    for (size_t c = 0; c < file->headed; c++) {
        ig_value value = ig_value_of(text, row[c]);
        footer->columns[c].shape = ig_shape_of(value);
        for (size_t m = 0; m < MARKS; m++)
            footer->columns[c].amount[m] = ig_shape_amount(value, decimal_marks[m]);
    }
    *out = footer;
    return INGEST_OK;
}

void ig_csv_footer_free(ig_csv_footer *footer)
{
    free(footer);
}

bool ig_csv_footer_add_row(ig_csv_footer *footer, const char *text, const ig_cell *row)
{
    ig_value label = ig_value_of(text, row[footer->label]);
    ig_label kind = footer->kind == IG_LABEL_NONE ? IG_LABEL_NONE : ig_label_of(label);
    bool labelled =
        kind != IG_LABEL_NONE && (kind == IG_LABEL_NOTE) == (footer->kind == IG_LABEL_NOTE);
    footer->labelled += labelled;
    footer->rows += !labelled;
    footer->recurs |=
        labelled && ig_value_equal(label, (ig_value){footer->text, strlen(footer->text)});
    for (size_t c = 0; c < footer->file->headed; c++) {
        tally *column = &footer->columns[c];
        ig_value value = ig_value_of(text, row[c]);
        ig_shape shape = ig_shape_of(value);
        column->filled += !labelled && shape != IG_SHAPE_EMPTY;
        column->texts += !labelled && shape == IG_SHAPE_TEXT;
        for (size_t m = 0; m < MARKS && ig_shape_is_number(shape) && column->amount[m] != 0; m++) {
            double amount = ig_shape_amount(value, decimal_marks[m]);
            (labelled ? column->labelled_sum : column->sum)[m] += amount;
            column->largest[m] = fmax(column->largest[m], fabs(amount));
        }
    }
    return !labelled;
}

/* A total of rounded amounts may be a cent or two out. */
static bool is_near(double amount, double sum)
{
    bool fractional = amount != floor(amount) || sum != floor(sum);
    return fabs(amount - sum) <=
           fabs(amount) * 1e-9 + (fractional ? fmin(0.021, fabs(amount) / 1000) : 0);
}

/* With only the last rows at hand, a total shows by dwarfing them. */
static bool is_sum(const ig_csv_footer *footer, const tally *column, bool whole)
{
    for (size_t m = 0; m < MARKS && ig_shape_is_number(column->shape); m++) {
        double amount = column->amount[m];
        if (amount == 0 || column->largest[m] == 0)
            continue;
        if (is_near(amount, column->sum[m]) ||
            is_near(amount, column->sum[m] + column->labelled_sum[m]))
            return true;
        if (!whole && footer->rows >= LEAST_PARTIAL_ROWS && fabs(amount) > 2 * column->largest[m] &&
            fabs(amount) >= fabs(column->sum[m]))
            return true;
    }
    return false;
}

static size_t count_sums(const ig_csv_footer *footer, bool whole)
{
    size_t sums = 0;
    for (size_t c = footer->label; c < footer->file->headed; c++)
        sums += is_sum(footer, &footer->columns[c], whole);
    return sums;
}

/* Cells that this row alone leaves empty. */
static size_t count_gaps(const ig_csv_footer *footer)
{
    size_t gaps = 0;
    for (size_t c = 0; c < footer->file->headed; c++)
        gaps +=
            footer->columns[c].shape == IG_SHAPE_EMPTY && footer->columns[c].filled == footer->rows;
    return gaps;
}

bool ig_csv_footer_has_total(const ig_csv_footer *footer)
{
    return footer->numbers &&
           (footer->kind == IG_LABEL_TOTAL || footer->kind == IG_LABEL_TOTAL_LIKE);
}

/* Every row of a large file gets its chance to match a sum, so one sign is never enough. */
bool ig_csv_footer_is_subtotal(const ig_csv_footer *footer, bool whole, const char *text,
                               const ig_cell *above)
{
    size_t sums = whole && footer->rows > 1 ? count_sums(footer, true) : 0;
    bool adds_up = sums && (footer->kind == IG_LABEL_TOTAL || sums == footer->numbers);
    bool ends_group = ig_label_ends_group((ig_value){footer->text, strlen(footer->text)},
                                          ig_value_of(text, above[footer->label]));
    return footer->rows && adds_up + ends_group + (count_gaps(footer) > 0) > 1;
}

static bool is_footer(const ig_csv_footer *footer, bool whole, bool set_apart)
{
    size_t sums = count_sums(footer, whole), gaps = count_gaps(footer);
    const tally *label = &footer->columns[footer->label];
    bool misfit = label->shape == IG_SHAPE_TEXT && !label->texts &&
                  (label->filled || (footer->kind == IG_LABEL_TOTAL && gaps));
    bool all_sums = sums && sums == footer->numbers;
    bool several = footer->rows > 1;
    switch (footer->kind) {
    case IG_LABEL_TOTAL:
        return misfit || (!footer->recurs && (all_sums || (several && sums))) ||
               (!footer->labelled && footer->values == footer->numbers + 1 &&
                (set_apart || (several && gaps)));
    case IG_LABEL_TOTAL_LIKE:
        return misfit || (!footer->recurs && sums && (several || gaps)) ||
               (!footer->labelled && gaps && set_apart);
    case IG_LABEL_NOTE:
        return misfit || (!footer->labelled && footer->values == 1 && (gaps || set_apart));
    default:
        if (footer->numbers)
            return all_sums && footer->columns[0].filled == footer->rows &&
                   footer->rows + footer->numbers > 3 && several;
        return gaps && (set_apart || misfit) && strchr(footer->text, ' ');
    }
}

ingest_status ig_csv_footer_judge(const ig_csv_footer *footer, int64_t line, bool whole,
                                  bool set_apart, ingest_error *err)
{
    if (!footer->rows || !is_footer(footer, whole, set_apart))
        return INGEST_OK;
    return ig_fail_at(err, line,
                      "the last row (\"%s\") looks like a totals row or a footer, not data; to "
                      "leave it out, set the rule's \"skip_footer\" to %" PRId64
                      ", or to keep it, set \"totals\" to \"load\"",
                      footer->text, footer->file->rule->skip_footer + 1);
}
