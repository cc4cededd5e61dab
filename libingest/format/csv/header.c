#include "format/csv/header.h"

#include "base/buffer.h"
#include "format/csv/bounds.h"
#include "format/csv/opening.h"
#include "format/csv/other_separator.h"
#include "format/csv/separator.h"

static ingest_status check_columns(const ig_csv_sample *sample, ingest_error *err)
{
    const ig_csv_record *first = &sample->records[0];
    size_t most = sample->file->columns;
    if (first->filled <= most && first->count <= most + 1)
        return INGEST_OK;
    return ig_fail_at(err, ig_csv_line_at(sample->block, first->start),
                      "the file has more than the limit of %zu columns; raise \"columns\" in "
                      "\"limits\"",
                      most);
}

/* Rows may end with a separator that the header lacks, or the other way round, if all do. */
static size_t row_width(const ig_csv_sample *sample)
{
    const ig_csv_record *header = &sample->records[0];
    size_t usual = ig_csv_sample_usual_count(sample, 1, header->filled);
    size_t as_usual = 0;
    size_t as_header = 0;
    for (size_t i = 1; i < sample->count; i++) {
        as_usual += sample->records[i].count == usual && ig_csv_fits(header, &sample->records[i]);
        as_header += sample->records[i].count == header->count;
    }
    return as_usual > as_header && usual <= sample->splitter.keep ? usual : header->count;
}

static void keep_header(ig_csv_file *file, ig_csv_sample *sample, ig_block *block)
{
    const ig_csv_record *first = &sample->records[0];
    ig_csv_splitter *splitter = &sample->splitter;
    file->delimiter = sample->delimiter;
    if (file->rule->no_header) {
        file->width = file->headed = first->count;
        file->named = first->count - (first->filled < first->count);
        memset(splitter->cells.data, 0, first->count * sizeof(ig_cell));
    } else {
        file->width = row_width(sample);
        file->headed = first->count < file->width ? first->count : file->width;
        file->named = first->filled;
        file->starts_typed =
            sample->count > 1 && ig_shape_is_typed(ig_shape_of(ig_csv_sample_value(sample, 1, 0)));
        block->start = first->end;
    }
    ig_cell last = ig_csv_cells_of(splitter, first)[file->headed - 1];
    file->names = splitter->text;
    file->names.size = last.offset + ig_cell_size(last);
    file->name_cells = splitter->cells;
    file->name_cells.size = file->headed * sizeof(ig_cell);
    splitter->text = splitter->cells = (ingest_buffer){};
}

static ingest_status read_sample(ig_csv_file *file, ig_csv_sample *sample, ig_block *block,
                                 ingest_error *err)
{
    size_t header = 0;
    IG_TRY(ig_csv_find_separator(sample, &header, err));
    if (sample->count || sample->outcome == IG_CSV_NO_MORE || sample->outcome == IG_CSV_LONG_ROW)
        IG_TRY(check_columns(sample, err));
    if (sample->wants_more && (sample->count || sample->outcome == IG_CSV_NO_MORE))
        return INGEST_OK;
    if (!sample->count && sample->outcome != IG_CSV_NO_MORE)
        return ig_csv_split_fail(file, block, &sample->records[0], sample->outcome, err);
    if (!sample->count)
        return ig_fail_at(err, 1, "the file is empty: it has no header and no rows%s",
                          file->rule->skip_rows || file->rule->skip_footer
                              ? " outside those that \"skip_rows\" and \"skip_footer\" leave out"
                              : "; send it again with its content");
    IG_TRY(ig_csv_check_opening(sample, header, err));
    IG_TRY(ig_csv_check_one_column(sample, err));
    keep_header(file, sample, block);
    return INGEST_OK;
}

ingest_status ig_csv_read_header(ig_csv_file *file, ig_block *block, ingest_error *err)
{
    ig_csv_sample sample;
    ig_csv_sample_start(&sample, file, block);
    ingest_status status = read_sample(file, &sample, block, err);
    ig_csv_splitter_free(&sample.splitter);
    return status;
}
