/* The words that mark a row as a total or a note. */
#ifndef IG_CSV_LABEL_H
#define IG_CSV_LABEL_H

#include "format/csv/shape.h"

#include <string.h>

typedef enum ig_label {
    IG_LABEL_NONE,
    IG_LABEL_TOTAL,      /* "Total:" */
    IG_LABEL_TOTAL_LIKE, /* "Total sales", but also "Total Wine" */
    IG_LABEL_NOTE        /* "Source: ...", "(20 rows)" */
} ig_label;

ig_label ig_label_of(ig_value value);

/* Whether the label says "subtotal", or is a total of `group`, as "North Total" is of "North". */
bool ig_label_ends_group(ig_value label, ig_value group);

/* Quick enough for every row, and true of the usual labels of subtotals. */
static inline bool ig_label_may_total(ig_value value)
{
    static const char starts[8][5] = {"tota", "subt", "sub-", "sub ",
                                      "summ", "gesa", "zwis", "sous"};
    if ((unsigned char)*value.text <= '9' || value.size < 5)
        return false;
    uint32_t first, last;
    memcpy(&first, value.text, sizeof first);
    memcpy(&last, value.text + value.size - sizeof last, sizeof last);
    first |= 0x20202020, last |= 0x20202020;
    bool found = memcmp(&last, "otal", sizeof last) == 0;
    for (size_t i = 0; i < 8; i++)
        found |= memcmp(&first, starts[i], sizeof first) == 0;
    return found;
}

#endif
