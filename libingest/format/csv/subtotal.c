#include "format/csv/subtotal.h"

#include "base/error.h"
#include "format/csv/bounds.h"
#include "format/csv/footer.h"
#include "format/csv/label.h"

/* The label is one of the row's first two values. */
static inline bool may_total(const char *text, const ig_cell *row, size_t width)
{
    /* Digits and signs lack these bits, which letters have. */
    if (row->size_and_kind && !((text[row[0].offset] | text[row[1].offset]) & 0xC0))
        return false;
    size_t c = 0;
    while (c + 2 < width && !row[c].size_and_kind)
        c++;
    return ig_label_may_total(ig_value_of(text, row[c])) ||
           ig_label_may_total(ig_value_of(text, row[c + 1]));
}

/* Where only totals and notes follow, the row is part of a footer, which has its own message. */
static ingest_status find_data_below(const ig_csv_file *file, const ig_csv_slice *slice, size_t r,
                                     bool *found, ingest_error *err)
{
    for (*found = false; !*found && ++r < slice->rows;) {
        ig_csv_footer *suspect;
        IG_TRY(ig_csv_footer_suspect(file, slice->text, slice->cells + r * file->width, &suspect,
                                     err));
        *found = !suspect;
        ig_csv_footer_free(suspect);
    }
    return INGEST_OK;
}

static ingest_status judge_row(const ig_csv_file *file, const ig_csv_slice *slice, size_t r,
                               bool at_top, bool *is_subtotal, ingest_error *err)
{
    const ig_cell *row = slice->cells + r * file->width;
    ig_csv_footer *total;
    IG_TRY(ig_csv_footer_suspect(file, slice->text, row, &total, err));
    bool likely = total && ig_csv_footer_has_total(total);
    size_t above = r;
    while (likely && above &&
           ig_csv_footer_add_row(total, slice->text, slice->cells + (above - 1) * file->width))
        above--;
    likely =
        likely && ig_csv_footer_is_subtotal(total, above || at_top, slice->text, row - file->width);
    ig_csv_footer_free(total);
    return likely ? find_data_below(file, slice, r, is_subtotal, err) : INGEST_OK;
}

ingest_status ig_csv_check_subtotals(const ig_csv_file *file, const ig_block *block,
                                     const ig_csv_slice *slice, bool at_top, ingest_error *err)
{
    const char *text = slice->text;
    const size_t rows = file->headed > 1 ? slice->rows : 0, width = file->width;
    for (size_t r = 1; r < rows; r++) {
        if (!may_total(text, slice->cells + r * width, file->headed))
            continue;
        bool is_subtotal = false;
        IG_TRY(judge_row(file, slice, r, at_top, &is_subtotal, err));
        if (is_subtotal)
            return ig_fail_at(err, ig_csv_line_at(block, slice->starts[r]),
                              "this row looks like a subtotal of the rows above it, not data; "
                              "send the file without subtotals, or to keep them as rows, set the "
                              "rule's \"totals\" to \"load\"");
    }
    return INGEST_OK;
}
