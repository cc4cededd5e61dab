/* A file's first records, split on one separator, to learn its structure from. */
#ifndef IG_CSV_SAMPLE_H
#define IG_CSV_SAMPLE_H

#include "format/csv/shape.h"
#include "format/csv/split.h"

enum { IG_SAMPLE_SHORT = 12, IG_SAMPLE_LONG = 200 };

typedef struct ig_csv_sample {
    const ig_csv_file *file;
    const ig_block *block; /* the sample starts at its `start` */
    ig_csv_splitter splitter;
    char delimiter;
    bool wants_more; /* the text ran out early, and the file has more */
    size_t count;
    /* Why there are no more records. A fault is described by records[count]. */
    ig_csv_outcome outcome;
    ig_csv_record records[IG_SAMPLE_LONG];
} ig_csv_sample;

void ig_csv_sample_start(ig_csv_sample *sample, const ig_csv_file *file, const ig_block *block);

/* Read up to `count` records. Fails only when memory runs out. */
ingest_status ig_csv_sample_take(ig_csv_sample *sample, char delimiter, size_t count,
                                 ingest_error *err);

/* Empty past the end of the record. */
ig_value ig_csv_sample_value(const ig_csv_sample *sample, size_t record, size_t column);

/* The number of fields that most records from `from` have, of those with at least `least`. */
size_t ig_csv_sample_usual_count(const ig_csv_sample *sample, size_t from, size_t least);

/* Whether the first record is the header of rows that all have `width` fields. */
bool ig_csv_sample_is_whole(const ig_csv_sample *sample, size_t width);

/* Whether a row fits under a header. Either may have separators at its end that the other lacks. */
static inline bool ig_csv_fits(const ig_csv_record *header, const ig_csv_record *row)
{
    return row->count >= header->filled && row->filled <= header->count;
}

#endif
