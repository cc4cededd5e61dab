/* Telling a row that is a total or a note from one that is data. */
#ifndef IG_CSV_FOOTER_H
#define IG_CSV_FOOTER_H

#include "format/csv/file.h"

typedef struct ig_csv_footer ig_csv_footer;

/* `*out` is NULL unless `row` is worth holding against those above it. */
ingest_status ig_csv_footer_suspect(const ig_csv_file *file, const char *text, const ig_cell *row,
                                    ig_csv_footer **out, ingest_error *err);

/* False if that row has a label of the same kind. */
bool ig_csv_footer_add_row(ig_csv_footer *footer, const char *text, const ig_cell *row);

/*
 * Reject the file if its last row, on `line`, is a footer. `whole`: every row above was added.
 * `set_apart`: a blank line comes before it.
 */
ingest_status ig_csv_footer_judge(const ig_csv_footer *footer, int64_t line, bool whole,
                                  bool set_apart, ingest_error *err);

/* Whether the row has the label of a total, and a number. */
bool ig_csv_footer_has_total(const ig_csv_footer *footer);

/* `whole`: the rows added are all since the last total. `above` is the nearest of them. */
bool ig_csv_footer_is_subtotal(const ig_csv_footer *footer, bool whole, const char *text,
                               const ig_cell *above);

void ig_csv_footer_free(ig_csv_footer *footer);

#endif
