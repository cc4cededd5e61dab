#ifndef IG_DATABASE_ROW_H
#define IG_DATABASE_ROW_H

#include "base/error.h"

#include <stdlib.h>

enum { IG_ROW_FIELDS = 8 };

/* Receives a row's first fields as text, or NULL for a null. A failure stops the query. */
typedef ingest_status (*ig_row_fn)(void *context, const char *const *fields, ingest_error *err);

/* The text for $1, $2 and so on. */
#define IG_PARAMETERS(...) ((const char *const[]){__VA_ARGS__, nullptr})

/* An ig_row_fn that stores the first field in an int64_t. */
static inline ingest_status ig_row_number(void *number, const char *const *fields, ingest_error *)
{
    *(int64_t *)number = fields[0] ? strtoll(fields[0], nullptr, 10) : 0;
    return INGEST_OK;
}

#endif
