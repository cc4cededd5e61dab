/* Noticing that a file which seems to have one column is split by an unusual separator. */
#ifndef IG_CSV_OTHER_SEPARATOR_H
#define IG_CSV_OTHER_SEPARATOR_H

#include "format/csv/sample.h"

/* Such characters are also found in values, so the file is rejected and not split on a guess. */
ingest_status ig_csv_check_one_column(const ig_csv_sample *sample, ingest_error *err);

#endif
