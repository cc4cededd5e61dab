#include "parquet/layout.h"

#include "parquet/codec.h"
#include "parquet/element.h"

enum { APPEND_SIZE = 512 << 10 };

/* What precedes each page's body in `pages`. */
typedef struct held_page {
    size_t next;
    uint32_t size, plain_size, count, checksum;
    int encoding;
} held_page;

static held_page page_at(const ig_pq_layout *layout, size_t body)
{
    held_page page;
    memcpy(&page, layout->pages.data + body - sizeof page, sizeof page);
    return page;
}

static void set_page(ig_pq_layout *layout, size_t body, held_page page)
{
    memcpy(layout->pages.data + body - sizeof page, &page, sizeof page);
}

/* Gives where the body starts, or 0 when memory runs out. */
static size_t hold(ig_pq_layout *layout, const ingest_buffer *levels, const ingest_buffer *plain,
                   int encoding, size_t count, ig_pq_compressor *compressor, bool has_numbers)
{
    ingest_buffer *pages = &layout->pages;
    pages->failed |= levels->failed || plain->failed;
    ig_buffer_add(pages, &(held_page){}, sizeof(held_page));
    size_t body = pages->size;
    ig_pq_compress(compressor, levels, plain->data, plain->size, has_numbers, pages);
    if (pages->failed)
        return 0;
    size_t size = pages->size - body;
    set_page(layout, body,
             (held_page){.size = (uint32_t)size,
                         .plain_size = (uint32_t)(levels->size + plain->size),
                         .count = (uint32_t)count,
                         .checksum = ig_pq_checksum(pages->data + body, size),
                         .encoding = encoding});
    return body;
}

void ig_pq_add_data_page(ig_pq_layout *layout, ig_pq_chunk *chunk, const ingest_buffer *values,
                         int encoding, size_t count, bool has_numbers)
{
    size_t body =
        hold(layout, values ? &layout->body : &(ingest_buffer){}, values ? values : &layout->body,
             encoding, count, &chunk->compressor, has_numbers);
    ig_buffer_truncate(&layout->body, 0);
    if (!body)
        return;
    if (chunk->last) {
        held_page previous = page_at(layout, chunk->last);
        previous.next = body;
        set_page(layout, chunk->last, previous);
    } else {
        chunk->first = body;
    }
    chunk->last = body;
    chunk->values += (int64_t)count;
}

void ig_pq_add_dictionary_page(ig_pq_layout *layout, ig_pq_chunk *chunk,
                               const ingest_buffer *entries, size_t count)
{
    chunk->dictionary = hold(layout, &(ingest_buffer){}, entries, IG_PQ_PLAIN, count,
                             &(ig_pq_compressor){}, entries->size == 8 * count);
}

static int64_t position(const ig_pq_layout *layout)
{
    return (int64_t)(layout->sent + layout->unsent.size);
}

static ingest_status send_all(ig_pq_layout *layout, ingest_error *err)
{
    ingest_buffer *unsent = &layout->unsent;
    IG_TRY(ig_buffer_status(unsent, err));
    if (unsent->size)
        IG_TRY(layout->output.append(layout->output.self, unsent->data, unsent->size, err));
    layout->sent += unsent->size;
    ig_buffer_truncate(unsent, 0);
    return INGEST_OK;
}

static ingest_status send(ig_pq_layout *layout, const char *data, size_t size, ingest_error *err)
{
    for (size_t step; size; data += step, size -= step) {
        if (layout->unsent.size >= APPEND_SIZE)
            IG_TRY(send_all(layout, err));
        step = APPEND_SIZE - layout->unsent.size;
        step = size < step ? size : step;
        ig_buffer_add(&layout->unsent, data, step);
    }
    return ig_buffer_status(&layout->unsent, err);
}

static ingest_status write_page(ig_pq_layout *layout, size_t body, int kind, ingest_error *err)
{
    held_page page = page_at(layout, body);
    int64_t start = position(layout);
    ig_thrift_out header = {.out = &layout->unsent};
    ig_thrift_put_i32(&header, 1, kind);
    ig_thrift_put_i32(&header, 2, page.plain_size);
    ig_thrift_put_i32(&header, 3, page.size);
    ig_thrift_put_i32(&header, 4, (int32_t)page.checksum);
    ig_thrift_out details = ig_thrift_put_struct(&header, kind == IG_PQ_DATA_PAGE ? 5 : 7);
    ig_thrift_put_i32(&details, 1, page.count);
    ig_thrift_put_i32(&details, 2, page.encoding);
    if (kind == IG_PQ_DATA_PAGE) {
        ig_thrift_put_i32(&details, 3, IG_PQ_RLE);
        ig_thrift_put_i32(&details, 4, IG_PQ_RLE);
    }
    ig_thrift_end(&details);
    ig_thrift_end(&header);
    layout->group_bytes += position(layout) - start + page.plain_size;
    return send(layout, layout->pages.data + body, page.size, err);
}

static void put_bound(ig_thrift_out *to, int id, const ig_pq_bound *bound, ig_pq_physical type)
{
    char scratch[sizeof(ig_int128)];
    size_t size;
    const void *bytes = ig_pq_bound_bytes(bound, type, scratch, &size);
    ig_thrift_put_binary(to, id, bytes, size);
}

static void put_statistics(ig_thrift_out to, const ig_pq_chunk *chunk, ig_pq_physical type)
{
    ig_thrift_put_i64(&to, 3, chunk->nulls);
    if (ig_pq_bounds_hold(&chunk->bounds)) {
        put_bound(&to, 5, &chunk->bounds.max, type);
        put_bound(&to, 6, &chunk->bounds.min, type);
        ig_thrift_put_bool(&to, 7, !chunk->bounds.cut);
        ig_thrift_put_bool(&to, 8, !chunk->bounds.cut);
    }
    ig_thrift_end(&to);
}

static void put_description(ig_thrift_out *to, const ig_pq_chunk *chunk, ig_pq_physical type,
                            const char *const *path, size_t depth)
{
    ig_thrift_put_i32(to, 1, type);
    ig_thrift_put_list(to, 2, IG_THRIFT_I32, chunk->dictionary ? 3 : 2);
    ig_thrift_put_i32(to, 0, IG_PQ_PLAIN);
    ig_thrift_put_i32(to, 0, IG_PQ_RLE);
    if (chunk->dictionary)
        ig_thrift_put_i32(to, 0, IG_PQ_RLE_DICTIONARY);
    ig_thrift_put_list(to, 3, IG_THRIFT_BINARY, depth);
    for (size_t i = 0; i < depth; i++)
        ig_thrift_put_binary(to, 0, path[i], strlen(path[i]));
    ig_thrift_put_i32(to, 4, IG_PQ_SNAPPY);
    ig_thrift_put_i64(to, 5, chunk->values);
}

static void begin_file(ig_pq_layout *layout)
{
    if (!position(layout))
        ig_buffer_text(&layout->unsent, IG_PQ_MAGIC);
}

void ig_pq_begin_group(ig_pq_layout *layout, size_t leaves)
{
    begin_file(layout);
    ig_thrift_put_list(&(ig_thrift_out){.out = &layout->groups}, 1, IG_THRIFT_STRUCT, leaves);
    layout->group_bytes = 0;
}

ingest_status ig_pq_write_chunk(ig_pq_layout *layout, const ig_pq_chunk *chunk, ig_pq_physical type,
                                const char *const *path, size_t depth, ingest_error *err)
{
    IG_TRY(ig_buffer_status(&layout->pages, err));
    int64_t start = position(layout), bytes_before = layout->group_bytes;
    if (chunk->dictionary)
        IG_TRY(write_page(layout, chunk->dictionary, IG_PQ_DICTIONARY_PAGE, err));
    int64_t data_start = position(layout);
    for (size_t body = chunk->first; body; body = page_at(layout, body).next)
        IG_TRY(write_page(layout, body, IG_PQ_DATA_PAGE, err));

    ig_thrift_out column = {.out = &layout->groups};
    ig_thrift_put_i64(&column, 2, 0);
    ig_thrift_out meta = ig_thrift_put_struct(&column, 3);
    put_description(&meta, chunk, type, path, depth);
    ig_thrift_put_i64(&meta, 6, layout->group_bytes - bytes_before);
    ig_thrift_put_i64(&meta, 7, position(layout) - start);
    ig_thrift_put_i64(&meta, 9, data_start);
    if (chunk->dictionary)
        ig_thrift_put_i64(&meta, 11, start);
    put_statistics(ig_thrift_put_struct(&meta, 12), chunk, type);
    ig_thrift_end(&meta);
    ig_thrift_end(&column);
    return INGEST_OK;
}

ingest_status ig_pq_end_group(ig_pq_layout *layout, int64_t rows, ingest_error *err)
{
    ig_thrift_out group = {&layout->groups, 1};
    ig_thrift_put_i64(&group, 2, layout->group_bytes);
    ig_thrift_put_i64(&group, 3, rows);
    ig_thrift_end(&group);
    layout->group_count++;
    layout->rows += rows;
    ig_buffer_truncate(&layout->pages, 0);
    IG_TRY(ig_buffer_status(&layout->groups, err));
    return send_all(layout, err);
}

ingest_status ig_pq_write_footer(ig_pq_layout *layout, const ig_pq_element *schema, size_t count,
                                 ingest_error *err)
{
    /* Spark trusts the bounds of strings only if it can parse this. */
    static const char created_by[] = "libingest version " IG_VERSION " (build release)";
    begin_file(layout);
    int64_t start = position(layout);
    size_t leaves = 0;
    ig_thrift_out file = {.out = &layout->unsent};
    ig_thrift_put_i32(&file, 1, 1);
    ig_thrift_put_list(&file, 2, IG_THRIFT_STRUCT, count);
    for (size_t i = 0; i < count; i++) {
        ig_pq_put_element(ig_thrift_put_struct(&file, 0), &schema[i], i == 0);
        leaves += schema[i].physical != IG_PQ_GROUP;
    }
    ig_thrift_put_i64(&file, 3, layout->rows);
    ig_thrift_put_list(&file, 4, IG_THRIFT_STRUCT, layout->group_count);
    IG_TRY(send(layout, layout->groups.data, layout->groups.size, err));
    ig_thrift_put_binary(&file, 6, created_by, sizeof created_by - 1);
    ig_thrift_put_list(&file, 7, IG_THRIFT_STRUCT, leaves);
    while (leaves--) {
        ig_thrift_out order = ig_thrift_put_struct(&file, 0);
        ig_thrift_put_empty(&order, 1);
        ig_thrift_end(&order);
    }
    ig_thrift_end(&file);
    if (position(layout) - start > INT32_MAX)
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "a Parquet footer would pass 2 GiB");
    ig_buffer_add(&layout->unsent, &(int32_t){(int32_t)(position(layout) - start)}, 4);
    ig_buffer_text(&layout->unsent, IG_PQ_MAGIC);
    return send_all(layout, err);
}

void ig_pq_layout_trim(ig_pq_layout *layout)
{
    ingest_buffer_free(&layout->pages);
    ingest_buffer_free(&layout->body);
    ingest_buffer_free(&layout->unsent);
}

void ig_pq_layout_free(ig_pq_layout *layout)
{
    ig_pq_layout_trim(layout);
    ingest_buffer_free(&layout->groups);
}
