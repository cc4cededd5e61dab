#include "format/csv/sample.h"

#include "base/error.h"
#include "format/csv/bounds.h"

#include <string.h>

/* After the first record, a sample reads no further than this. */
enum { WINDOW = 256 << 10 };

void ig_csv_sample_start(ig_csv_sample *sample, const ig_csv_file *file, const ig_block *block)
{
    memset(sample, 0, offsetof(ig_csv_sample, records));
    sample->file = file;
    sample->block = block;
}

ingest_status ig_csv_sample_take(ig_csv_sample *sample, char delimiter, size_t count,
                                 ingest_error *err)
{
    const ig_block *block = sample->block;
    const char *text = block->text.data;
    /* Lines at the end of what has been read may yet turn out to be the footer. */
    size_t content_end = ig_csv_content_end(text, block->start, block->end, delimiter,
                                            sample->file->rule->skip_footer);
    size_t end = content_end;
    ig_csv_splitter_start(&sample->splitter, sample->file, delimiter, sample->file->columns + 1);
    sample->delimiter = delimiter;
    sample->count = 0;
    for (size_t at = block->start; sample->count < count; sample->count++) {
        ig_csv_record *record = &sample->records[sample->count];
        sample->outcome = ig_csv_split(&sample->splitter, text, at, end,
                                       block->last && end == content_end, record);
        if (sample->outcome != IG_CSV_RECORD)
            break;
        at = record->end;
        if (!sample->count && end - at > WINDOW)
            end = at + WINDOW;
    }
    sample->wants_more |= sample->outcome == IG_CSV_NO_MORE && !block->last && end == content_end;
    return sample->outcome == IG_CSV_NO_MEMORY ? ig_no_memory(err) : INGEST_OK;
}

ig_value ig_csv_sample_value(const ig_csv_sample *sample, size_t record, size_t column)
{
    const ig_csv_splitter *splitter = &sample->splitter;
    const ig_csv_record *found = &sample->records[record];
    if (column >= found->count || column >= splitter->keep)
        return (ig_value){"", 0};
    return ig_value_of(splitter->text.data, ig_csv_cells_of(splitter, found)[column]);
}

size_t ig_csv_sample_usual_count(const ig_csv_sample *sample, size_t from, size_t least)
{
    size_t usual = 0;
    size_t most = 0;
    for (size_t i = from; i + most < sample->count; i++) {
        size_t count = sample->records[i].count;
        size_t alike = 0;
        for (size_t j = i; count >= least && j < sample->count; j++)
            alike += sample->records[j].count == count;
        if (alike > most) {
            most = alike;
            usual = count;
        }
    }
    return usual;
}

bool ig_csv_sample_is_whole(const ig_csv_sample *sample, size_t width)
{
    if (sample->outcome != IG_CSV_RECORD && sample->outcome != IG_CSV_NO_MORE)
        return false;
    for (size_t i = 1; i < sample->count; i++)
        if (sample->records[i].count != width ||
            !ig_csv_fits(&sample->records[0], &sample->records[i]))
            return false;
    return sample->count > 0;
}
