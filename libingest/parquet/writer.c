#include "parquet/writer.h"

#include "base/builder.h"
#include "parquet/element.h"
#include "parquet/encoder.h"

#include <stdlib.h>

enum {
    GROUP_BYTES = 16 << 20,
    PAGES_PER_DICTIONARY = 16,
    LEAST_COLUMN_BYTES = 6 << 10, /* or very wide tables would be mostly footer */
    MOST_GROUP_ROWS = 16 << 20,
    STRIDE = 16384 /* rows between looks at the row group's size */
};

typedef struct column_totals {
    ig_pq_bounds bounds;
    int64_t nulls;
    int32_t offsets[2][2]; /* for string bounds as vectors */
} column_totals;

struct ig_parquet_writer {
    const ingest_schema *schema;
    ig_pq_layout layout;
    ig_pq_encoder *encoders; /* NULL while idle */
    size_t encoder_memory, group_bytes;
    size_t held; /* the most in use since the last flush, as buffers are kept for reuse */
    size_t rows; /* in the open row group */
    column_totals *totals;
    ig_parquet_stats *stats;
};

static ig_pq_physical type_of(const ig_parquet_writer *writer, size_t column)
{
    return ig_pq_element_of(&writer->schema->columns[column]).physical;
}

/* One item for each column. NULL only when memory runs out. */
static void *per_column(const ig_parquet_writer *writer, size_t size)
{
    return calloc(writer->schema->count + 1, size);
}

ingest_status ig_parquet_writer_new(const ingest_schema *schema, ig_parquet_output output,
                                    ig_parquet_writer **out, ingest_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return ig_no_memory(err);
    (*out)->schema = schema;
    (*out)->layout.output = output;
    size_t least = schema->count * LEAST_COLUMN_BYTES;
    (*out)->group_bytes = least > GROUP_BYTES ? least : GROUP_BYTES;
    return INGEST_OK;
}

static ingest_status start_encoders(ig_parquet_writer *writer, ingest_error *err)
{
    const ingest_schema *schema = writer->schema;
    writer->encoders = per_column(writer, sizeof *writer->encoders);
    if (!writer->encoders)
        return ig_no_memory(err);
    for (size_t i = 0; i < schema->count; i++)
        ig_pq_encoder_start(&writer->encoders[i], &writer->layout, &schema->columns[i],
                            writer->group_bytes / schema->count);
    return INGEST_OK;
}

static void trim(ig_parquet_writer *writer)
{
    for (size_t i = 0; writer->encoders && i < writer->schema->count; i++)
        ig_pq_encoder_trim(&writer->encoders[i]);
    writer->encoder_memory = 0;
}

static void free_encoders(ig_parquet_writer *writer)
{
    trim(writer);
    free(writer->encoders);
    writer->encoders = nullptr;
}

static ingest_status need_totals(ig_parquet_writer *writer, ingest_error *err)
{
    if (!writer->totals)
        writer->totals = per_column(writer, sizeof *writer->totals);
    return writer->totals ? INGEST_OK : ig_no_memory(err);
}

static ingest_status end_group(ig_parquet_writer *writer, ingest_error *err)
{
    if (!writer->rows)
        return INGEST_OK;
    IG_TRY(need_totals(writer, err));
    ig_pq_begin_group(&writer->layout, writer->schema->count);
    for (size_t i = 0; i < writer->schema->count; i++) {
        ig_pq_encoder *encoder = &writer->encoders[i];
        ig_pq_encoder_end_chunk(encoder);
        IG_TRY(ig_pq_write_chunk(&writer->layout, &encoder->chunk, encoder->type,
                                 &encoder->column->name, 1, err));
        writer->totals[i].nulls += encoder->chunk.nulls;
        if (!ig_pq_bounds_merge(&writer->totals[i].bounds, encoder->type, &encoder->chunk.bounds))
            return ig_no_memory(err);
        ig_pq_encoder_next_chunk(encoder);
    }
    size_t rows = writer->rows;
    writer->rows = 0;
    /* Memory that is kept counts against the next row group, and must leave it room. */
    if (writer->encoder_memory > writer->group_bytes / 2)
        trim(writer);
    return ig_pq_end_group(&writer->layout, (int64_t)rows, err);
}

/*
 * Small row groups reuse their memory, and leave less for the disk to do at the end. But each has
 * its own dictionaries, so one goes on past half of its room while those are much of it.
 * A very wide table needs all of the room.
 */
static bool is_group_done(const ig_parquet_writer *writer, size_t used)
{
    size_t dictionaries = 0;
    for (size_t i = 0; used >= writer->group_bytes / 2 && i < writer->schema->count; i++)
        dictionaries += writer->encoders[i].dictionary.plain.size;
    bool is_cheap = writer->layout.pages.size >= dictionaries * PAGES_PER_DICTIONARY &&
                    writer->group_bytes == GROUP_BYTES;
    return used >= writer->group_bytes / (is_cheap ? 2 : 1) || writer->rows >= MOST_GROUP_ROWS;
}

ingest_status ig_parquet_write(ig_parquet_writer *writer, const ingest_vector *vectors, size_t rows,
                               ingest_error *err)
{
    if (rows && !writer->encoders)
        IG_TRY(start_encoders(writer, err));
    for (size_t first = 0, end; first < rows; first = end) {
        end = rows - first < STRIDE ? rows : first + STRIDE;
        writer->encoder_memory = 0;
        for (size_t i = 0; i < writer->schema->count; i++) {
            IG_TRY(ig_pq_encode(&writer->encoders[i], &vectors[i], rows, first, end, err));
            writer->encoder_memory += ig_pq_encoder_memory(&writer->encoders[i]);
        }
        writer->rows += end - first;
        size_t used =
            writer->encoder_memory + writer->layout.pages.size + writer->layout.body.capacity;
        writer->held = used > writer->held ? used : writer->held;
        if (is_group_done(writer, used))
            IG_TRY(end_group(writer, err));
    }
    return INGEST_OK;
}

size_t ig_parquet_buffered(const ig_parquet_writer *writer)
{
    return writer->held;
}

ingest_status ig_parquet_flush(ig_parquet_writer *writer, ingest_error *err)
{
    IG_TRY(end_group(writer, err));
    free_encoders(writer);
    ig_pq_layout_trim(&writer->layout);
    writer->held = 0;
    return INGEST_OK;
}

/* A narrower integer, or a boolean's bit, is the low end of a wide one. */
static ingest_vector bound_as_vector(column_totals *totals, ingest_type type, bool is_max)
{
    static const uint8_t null_row = 0, value_row = 1;
    static const ig_int128 no_value = 0;
    const ig_pq_bound *bound = is_max ? &totals->bounds.max : &totals->bounds.min;
    if (!ig_pq_bounds_hold(&totals->bounds))
        return (ingest_vector){
            .null_count = 1, .validity = &null_row, .values = &no_value, .text = ""};
    if (type != INGEST_STRING)
        return (ingest_vector){.validity = &value_row, .values = bound};
    totals->offsets[is_max][1] = (int32_t)bound->text.size;
    return (ingest_vector){
        .validity = &value_row, .values = totals->offsets[is_max], .text = bound->text.data};
}

static ingest_status gather_stats(ig_parquet_writer *writer, ingest_error *err)
{
    IG_TRY(need_totals(writer, err));
    writer->stats = per_column(writer, sizeof *writer->stats);
    if (!writer->stats)
        return ig_no_memory(err);
    for (size_t i = 0; i < writer->schema->count; i++) {
        column_totals *totals = &writer->totals[i];
        ingest_type type = writer->schema->columns[i].type;
        writer->stats[i] = (ig_parquet_stats){totals->nulls, bound_as_vector(totals, type, false),
                                              bound_as_vector(totals, type, true)};
    }
    return INGEST_OK;
}

ingest_status ig_parquet_finish(ig_parquet_writer *writer, const ig_parquet_stats **stats,
                                ingest_error *err)
{
    IG_TRY(ig_parquet_flush(writer, err));
    IG_TRY(gather_stats(writer, err));
    size_t count = writer->schema->count;
    ig_pq_element *elements = calloc(count + 1, sizeof *elements);
    if (!elements)
        return ig_no_memory(err);
    elements[0] =
        (ig_pq_element){.name = "schema", .physical = IG_PQ_GROUP, .children = (int32_t)count};
    for (size_t i = 0; i < count; i++)
        elements[i + 1] = ig_pq_element_of(&writer->schema->columns[i]);
    ingest_status status = ig_pq_write_footer(&writer->layout, elements, count + 1, err);
    free(elements);
    if (stats)
        *stats = writer->stats;
    return status;
}

void ig_parquet_writer_free(ig_parquet_writer *writer)
{
    if (!writer)
        return;
    free_encoders(writer);
    for (size_t i = 0; writer->totals && i < writer->schema->count; i++)
        ig_pq_bounds_clear(&writer->totals[i].bounds, type_of(writer, i));
    ig_pq_layout_free(&writer->layout);
    free(writer->totals);
    free(writer->stats);
    free(writer);
}
