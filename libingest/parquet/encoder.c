#include "parquet/encoder.h"

#include "base/builder.h"
#include "parquet/dense.h"
#include "parquet/element.h"
#include "parquet/hybrid.h"

enum {
    MOST_PAGE_ROWS = 8192,
    PAGE_BYTES = 120 << 10,
    SLICE_BYTES = 256 << 10,
    /* Past either of these a dictionary leaves the cache, and seldom pays. */
    MOST_DISTINCT = 160000,
    MOST_DISTINCT_BYTES = 1280 << 10,
    FEWEST_DISTINCT = 1024, /* with room for fewer, its table would crowd out the rows */
    SHORTEST_RUN = 4 * IG_PQ_GROUP_SIZE,
    DICTIONARY_REST = 3
};

typedef struct index_run {
    uint32_t after; /* this many of the page's other indices */
    uint32_t index, count;
} index_run;

static bool can_be_indexed(const ig_pq_encoder *encoder)
{
    return encoder->type != IG_PQ_BOOLEAN && encoder->type != IG_PQ_FIXED &&
           encoder->most_distinct >= FEWEST_DISTINCT;
}

void ig_pq_encoder_start(ig_pq_encoder *encoder, ig_pq_layout *layout, const ingest_column *column,
                         size_t group_bytes)
{
    ig_pq_element element = ig_pq_element_of(column);
    *encoder =
        (ig_pq_encoder){.layout = layout,
                        .column = column,
                        .type = element.physical,
                        .page_rows = (uint32_t)ig_pq_least(MOST_PAGE_ROWS, group_bytes / 512 * 8),
                        .most_distinct = (uint32_t)ig_pq_least(MOST_DISTINCT, group_bytes / 8),
                        .dictionary.width = ig_pq_width(&element)};
    encoder->dictionary.longest_ruler = 2 * encoder->most_distinct;
    encoder->indexed = can_be_indexed(encoder);
}

static uint32_t *page_indices(const ig_pq_encoder *encoder)
{
    return (uint32_t *)encoder->values.data;
}

static size_t index_count(const ig_pq_encoder *encoder)
{
    return encoder->values.size / sizeof(uint32_t);
}

static unsigned index_width(const ig_pq_encoder *encoder)
{
    uint32_t count = encoder->dictionary.count;
    return count > 1 ? ig_pq_bit_width(count - 1) : 1;
}

static bool has_failed(const ig_pq_encoder *encoder)
{
    return encoder->values.failed || encoder->validity.failed || encoder->runs.failed ||
           encoder->dictionary.plain.failed || encoder->layout->pages.failed;
}

/* ---- Ending a page ---- */

static void put_levels(const ig_pq_encoder *encoder, ingest_buffer *body)
{
    size_t start = ig_pq_begin_levels(body);
    if (encoder->validity.size)
        ig_pq_put_bitmap(body, encoder->validity.data, encoder->rows);
    else
        ig_pq_put_run(body, !encoder->nulls, encoder->rows, 1);
    ig_pq_end_levels(body, start);
}

static void put_indices(const ig_pq_encoder *encoder, ingest_buffer *body)
{
    unsigned width = index_width(encoder);
    ig_buffer_char(body, (char)width);
    const index_run *runs = (const index_run *)encoder->runs.data;
    size_t run_count = encoder->runs.size / sizeof *runs, written = 0;
    for (size_t i = 0; i <= run_count; i++) {
        size_t end = i < run_count ? runs[i].after : index_count(encoder);
        if (end > written)
            ig_pq_put_values(body, page_indices(encoder) + written, end - written, width);
        if (i < run_count)
            ig_pq_put_run(body, runs[i].index, runs[i].count, width);
        written = end;
    }
}

/* While its first page is open, a chunk can still do without a dictionary altogether. */
static void drop_dictionary(ig_pq_encoder *encoder)
{
    ingest_buffer plain = {};
    for (size_t i = 0, size; i < index_count(encoder); i++) {
        const char *entry =
            ig_pq_dictionary_entry(&encoder->dictionary, page_indices(encoder)[i], &size);
        ig_buffer_add(&plain, entry, size);
    }
    ig_buffer_reserve(&plain, IG_PQ_SLACK);
    ingest_buffer_free(&encoder->values);
    encoder->values = plain;
    encoder->indexed = false;
    ig_pq_dictionary_free(&encoder->dictionary);
}

static bool is_better_without_dictionary(const ig_pq_encoder *encoder)
{
    if (encoder->chunk.first || encoder->runs.size)
        return false;
    size_t count = index_count(encoder), plain_size = 0;
    for (size_t i = 0, size; i < count; i++, plain_size += size)
        ig_pq_dictionary_entry(&encoder->dictionary, page_indices(encoder)[i], &size);
    return plain_size <= encoder->dictionary.plain.size + count * index_width(encoder) / 8;
}

/*
 * A value is already known with a chance of entries / distinct, so the page's repeats tell how
 * many distinct values there are to come.
 */
static bool is_mostly_distinct(const ig_pq_encoder *encoder)
{
    uint64_t entries = encoder->dictionary.count, tried = encoder->rows - encoder->nulls;
    uint64_t repeats = tried - (entries - encoder->entries_before);
    uint64_t average_entries = (entries + encoder->entries_before) / 2;
    uint64_t most = ig_pq_least(encoder->most_distinct, MOST_DISTINCT_BYTES * entries /
                                                            (encoder->dictionary.plain.size + 1));
    return !encoder->has_runs && average_entries * tried > (repeats + 1) * most;
}

static void put_page(ig_pq_encoder *encoder)
{
    ig_pq_layout *layout = encoder->layout;
    size_t count = encoder->rows - encoder->nulls;
    if (!encoder->column->not_null)
        put_levels(encoder, &layout->body);
    if (encoder->indexed) {
        put_indices(encoder, &layout->body);
        encoder->indexed_values += count;
    } else {
        layout->pages.failed |=
            !ig_pq_bounds_scan(&encoder->chunk.bounds, encoder->type, encoder->values.data, count);
    }
    ig_pq_add_data_page(layout, &encoder->chunk, encoder->indexed ? nullptr : &encoder->values,
                        encoder->indexed ? IG_PQ_RLE_DICTIONARY : IG_PQ_PLAIN, encoder->rows,
                        !encoder->indexed && encoder->dictionary.width == 8);
    encoder->chunk.nulls += (int64_t)encoder->nulls;
}

static void put_dictionary(ig_pq_encoder *encoder)
{
    const ig_pq_dictionary *dictionary = &encoder->dictionary;
    ig_pq_add_dictionary_page(encoder->layout, &encoder->chunk, &dictionary->plain,
                              dictionary->count);
    encoder->layout->pages.failed |= !ig_pq_bounds_scan(&encoder->chunk.bounds, encoder->type,
                                                        dictionary->plain.data, dictionary->count);
}

/* With `stop_indexing`, the page is the chunk's last to use the dictionary. */
static void end_page(ig_pq_encoder *encoder, bool stop_indexing)
{
    if (!has_failed(encoder) && stop_indexing && is_better_without_dictionary(encoder))
        drop_dictionary(encoder);
    encoder->layout->pages.failed = has_failed(encoder);
    if (encoder->rows && !has_failed(encoder))
        put_page(encoder);
    if (encoder->indexed && stop_indexing && encoder->chunk.first && !has_failed(encoder))
        put_dictionary(encoder);
    if (encoder->indexed && stop_indexing)
        encoder->chunk.compressor = (ig_pq_compressor){};
    encoder->indexed &= !stop_indexing;
    encoder->rows = encoder->nulls = 0;
    encoder->entries_before = encoder->dictionary.count;
    ig_buffer_truncate(&encoder->validity, 0);
    ig_buffer_truncate(&encoder->values, 0);
    ig_buffer_truncate(&encoder->runs, 0);
}

static void judge_dictionary(ig_pq_encoder *encoder)
{
    size_t values = encoder->indexed_values + encoder->rows - encoder->nulls;
    if (!encoder->has_runs && values >= encoder->page_rows / 2 &&
        encoder->dictionary.count > values / 2)
        encoder->rest = DICTIONARY_REST + 1;
}

static void give_up_dictionary(ig_pq_encoder *encoder)
{
    judge_dictionary(encoder);
    end_page(encoder, true);
    ig_pq_dictionary_free(&encoder->dictionary);
}

/* ---- Filling a page ---- */

static void add_levels(ig_pq_encoder *encoder, const uint8_t *validity, size_t first, size_t count,
                       size_t nulls)
{
    size_t all_nulls = encoder->nulls + nulls;
    if (all_nulls && all_nulls < encoder->rows + count) {
        if (!encoder->validity.size)
            ig_pq_fill_bits(&encoder->validity, 0, !encoder->nulls, encoder->rows);
        if (nulls && nulls < count)
            ig_pq_add_bits(&encoder->validity, encoder->rows, validity, first, count);
        else
            ig_pq_fill_bits(&encoder->validity, encoder->rows, !nulls, count);
    }
    encoder->rows += count;
    encoder->nulls = all_nulls;
}

static void add_plain_strings(ingest_buffer *values, ig_pq_strings strings, size_t count)
{
    size_t most = (size_t)(strings.ends[count - 1] - strings.starts[0]) + count * sizeof(uint32_t);
    if (!ig_buffer_reserve(values, most + IG_PQ_SLACK))
        return;
    char *to = values->data + values->size;
    for (size_t i = 0; i < count; i++) {
        size_t start = (size_t)strings.starts[i];
        uint32_t size = (uint32_t)((size_t)strings.ends[i] - start);
        memcpy(to, &size, sizeof size);
        to += sizeof size;
        if (start + IG_PQ_LOOSE <= strings.readable)
            ig_pq_copy_loosely(to, strings.text + start, size);
        else
            memcpy(to, strings.text + start, size);
        to += size;
    }
    values->size = (size_t)(to - values->data);
}

static void add_plain(ig_pq_encoder *encoder, const ig_pq_dense *dense)
{
    size_t size = dense->count * encoder->dictionary.width;
    if (encoder->type == IG_PQ_BYTES)
        add_plain_strings(&encoder->values, dense->strings, dense->count);
    else if (encoder->type == IG_PQ_BOOLEAN)
        ig_pq_add_bits(&encoder->values, encoder->rows - encoder->nulls,
                       (const uint8_t *)dense->numbers, dense->first_bit, dense->count);
    else
        ig_buffer_add(&encoder->values, dense->numbers, size);
}

/* False, with the page as it was, if the dictionary can take no more. */
static bool add_indices(ig_pq_encoder *encoder, const ig_pq_dense *dense)
{
    if (!ig_buffer_reserve(&encoder->values, dense->count * sizeof(uint32_t)))
        return false;
    uint32_t *indices = page_indices(encoder) + index_count(encoder);
    ig_pq_dictionary *dictionary = &encoder->dictionary;
    bool done = encoder->type == IG_PQ_BYTES
                    ? ig_pq_index_strings(dictionary, &dense->strings, dense->count, indices)
                    : ig_pq_index_numbers(dictionary, dense->numbers, dense->count, indices);
    if (done)
        encoder->values.size += dense->count * sizeof(uint32_t);
    return done;
}

/* Make the last index stand for `count` rows. A run can start only after a whole group. */
static void repeat_index(ig_pq_encoder *encoder, size_t count)
{
    encoder->values.size -= sizeof(uint32_t);
    uint32_t before = (uint32_t)index_count(encoder), index = page_indices(encoder)[before];
    if (encoder->runs.size) {
        index_run *last = (index_run *)(encoder->runs.data + encoder->runs.size) - 1;
        if (last->after == before && last->index == index) {
            last->count += (uint32_t)count;
            return;
        }
    }
    size_t loose = count < SHORTEST_RUN ? count : -before % IG_PQ_GROUP_SIZE;
    for (size_t i = 0; i < loose; i++)
        ig_buffer_add(&encoder->values, &index, sizeof index);
    index_run run = {(uint32_t)index_count(encoder), index, (uint32_t)(count - loose)};
    if (run.count)
        ig_buffer_add(&encoder->runs, &run, sizeof run);
}

/* How many of `count` rows to take at once, so that long strings make no huge page. */
static size_t slice_size(const ig_pq_encoder *encoder, const ingest_vector *vector, size_t first,
                         size_t count)
{
    const int32_t *offsets = vector->values;
    count = ig_pq_least(count, IG_PQ_SLICE);
    while (encoder->type == IG_PQ_BYTES && count > 1 &&
           offsets[first + count] - offsets[first] > SLICE_BYTES)
        count /= 2;
    return count;
}

/* Add at most `*count` rows to the open page, and set it to how many that was. */
static ingest_status add_slice(ig_pq_encoder *encoder, const ingest_vector *vector, size_t rows,
                               size_t first, size_t *count, ingest_error *err)
{
    bool is_run = vector->uniform && encoder->indexed && !vector->null_count;
    if (!is_run)
        *count = slice_size(encoder, vector, first, *count);
    ig_pq_dense dense;
    IG_TRY(ig_pq_dense_of(&dense, encoder->column, encoder->type, vector, rows, first,
                          is_run ? 1 : *count, err));
    if (dense.count && !encoder->indexed) {
        add_plain(encoder, &dense);
    } else if (dense.count && !add_indices(encoder, &dense)) {
        encoder->layout->pages.failed = has_failed(encoder);
        give_up_dictionary(encoder);
        *count = 0;
        return INGEST_OK;
    }
    if (is_run) {
        repeat_index(encoder, *count);
        encoder->has_runs = true;
    }
    add_levels(encoder, vector->validity, first, *count, is_run ? 0 : *count - dense.count);
    return INGEST_OK;
}

ingest_status ig_pq_encode(ig_pq_encoder *encoder, const ingest_vector *vector, size_t rows,
                           size_t first, size_t end, ingest_error *err)
{
    if (vector->null_count && encoder->column->not_null)
        return ingest_fail(err, INGEST_ERR_CONTENT,
                           "column \"%s\": a value is missing, and the table allows no null there",
                           encoder->column->name);
    for (size_t count; first < end && !has_failed(encoder); first += count) {
        count = ig_pq_least(end - first, encoder->page_rows - encoder->rows);
        if ((size_t)vector->null_count == rows)
            add_levels(encoder, nullptr, 0, count, count);
        else
            IG_TRY(add_slice(encoder, vector, rows, first, &count, err));
        if (encoder->rows < encoder->page_rows && encoder->values.size < PAGE_BYTES)
            continue;
        if (encoder->indexed && is_mostly_distinct(encoder))
            give_up_dictionary(encoder);
        else
            end_page(encoder, false);
    }
    return has_failed(encoder) ? ig_no_memory(err) : INGEST_OK;
}

void ig_pq_encoder_end_chunk(ig_pq_encoder *encoder)
{
    if (encoder->indexed)
        judge_dictionary(encoder);
    end_page(encoder, encoder->indexed);
}

void ig_pq_encoder_next_chunk(ig_pq_encoder *encoder)
{
    ig_pq_bounds_clear(&encoder->chunk.bounds, encoder->type);
    memset(&encoder->chunk, 0, sizeof encoder->chunk);
    encoder->rest -= encoder->rest > 0;
    encoder->indexed = can_be_indexed(encoder) && !encoder->rest;
    encoder->has_runs = false;
    encoder->indexed_values = encoder->entries_before = 0;
    if (encoder->indexed)
        ig_pq_dictionary_clear(&encoder->dictionary);
    else
        ig_pq_dictionary_free(&encoder->dictionary);
}

size_t ig_pq_encoder_memory(const ig_pq_encoder *encoder)
{
    return sizeof *encoder + encoder->validity.capacity + encoder->values.capacity +
           encoder->runs.capacity + ig_pq_dictionary_memory(&encoder->dictionary);
}

void ig_pq_encoder_trim(ig_pq_encoder *encoder)
{
    ig_pq_bounds_clear(&encoder->chunk.bounds, encoder->type);
    ingest_buffer_free(&encoder->validity);
    ingest_buffer_free(&encoder->values);
    ingest_buffer_free(&encoder->runs);
    ig_pq_dictionary_free(&encoder->dictionary);
}
