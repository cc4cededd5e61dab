/* Finding totals between the rows, which would count their rows a second time. */
#ifndef IG_CSV_SUBTOTAL_H
#define IG_CSV_SUBTOTAL_H

#include "format/csv/scan.h"

/* Reject the file if the slice has one. `at_top`: no row of the file comes before the slice. */
ingest_status ig_csv_check_subtotals(const ig_csv_file *file, const ig_block *block,
                                     const ig_csv_slice *slice, bool at_top, ingest_error *err);

#endif
