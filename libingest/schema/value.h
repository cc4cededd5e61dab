/* One cell: what it shows, and what it is in a column's type. This defines every conversion. */
#ifndef IG_SCHEMA_VALUE_H
#define IG_SCHEMA_VALUE_H

#include "format/cells.h"
#include "schema/moment.h"
#include "schema/numeral.h"
#include "schema/zone.h"

/* How to read the cells of one column. */
typedef struct ig_reading {
    ingest_column column;
    bool contract; /* the type is given, so 007 is 7; an inferred one takes only what shows it */
    char mark;     /* the rule's decimal mark, or 0 */
    char delimiter;
    ingest_date_order order;
    const ig_zone *zone;
    const char *format;
} ig_reading;

typedef union ig_scalar {
    bool flag;
    int32_t days;
    int64_t whole; /* a long or a timestamp */
    double real;
    ig_int128 decimal;
} ig_scalar;

typedef enum ig_fit {
    IG_FIT_VALUE,
    IG_FIT_NULL,
    IG_FIT_MISFIT,
    IG_FIT_UNSETTLED /* a date whose order is not known yet */
} ig_fit;

/* Nothing but spaces, or NULL, NA, N/A or #N/A in any case. */
bool ig_value_is_blank(const char *text, ig_cell cell);

/* The cell, which is not null, is `text` + its offset. */
ig_evidence ig_value_classify(const ig_reading *reading, const char *text, ig_cell cell);

/* The same for a column of any type but string, with the value. */
ig_fit ig_value_read(const ig_reading *reading, const char *text, ig_cell cell, ig_scalar *value,
                     ig_evidence *seen);

/* The timestamp that a moment is in the column. */
IG_INLINE int64_t ig_value_timestamp(const ig_reading *reading, const ig_moment *moment)
{
    int64_t time = moment->days * IG_DAY + moment->clock - moment->offset;
    if (!reading->zone || moment->has_offset != reading->column.zoneless)
        return time;
    return moment->has_offset ? ig_zone_reading(reading->zone, time)
                              : ig_zone_instant(reading->zone, time);
}

enum { IG_QUOTE_SIZE = 96 };

/* The start of a value, fit for one line of a message. */
const char *ig_value_quote(const char *text, size_t size, char out[IG_QUOTE_SIZE]);

/* "a long", "a decimal(9,2)", "an 8-bit long": what a misfit is not. */
const char *ig_value_wanted(const ig_reading *reading, char out[IG_QUOTE_SIZE]);

#endif
