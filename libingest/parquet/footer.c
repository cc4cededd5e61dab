#include "parquet/footer.h"

#include "parquet/element.h"

#include <stdckdint.h>

enum {
    MAGIC_SIZE = sizeof IG_PQ_MAGIC - 1,
    TRAILER_SIZE = sizeof(uint32_t) + MAGIC_SIZE,
    FIRST_READ = 128 << 10,
    LARGEST_FOOTER = 256 << 20,
    MOST_NODES = 1 << 17,
    DEEPEST = 200
};

ingest_status ig_pq_window_read(ig_pq_window *window, ig_input input, uint64_t start, size_t size,
                                ingest_error *err)
{
    ig_buffer_truncate(&window->bytes, 0);
    if (!ig_buffer_reserve(&window->bytes, size + IG_PQ_SLACK))
        return ig_no_memory(err);
    size_t got = 0;
    IG_TRY(input.read(input.self, start, window->bytes.data, size, &got, err));
    if (got < size)
        return ig_pq_damaged(err, "it is shorter than its recorded size");
    window->start = start;
    window->bytes.size = size;
    return INGEST_OK;
}

static ingest_status refuse(ingest_error *err, const char *why)
{
    return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "the Parquet file %s", why);
}

static ingest_status read_tail(ig_pq_footer *footer, ig_pq_bytes *metadata, ingest_error *err)
{
    uint64_t file_size = footer->input.size;
    const ingest_buffer *tail = &footer->tail.bytes;
    if (file_size < MAGIC_SIZE + TRAILER_SIZE)
        return ig_pq_damaged(err, "it is too short to have a footer");
    size_t size = file_size < FIRST_READ ? file_size : FIRST_READ;
    IG_TRY(ig_pq_window_read(&footer->tail, footer->input, file_size - size, size, err));
    const char *magic = tail->data + size - MAGIC_SIZE;
    if (memcmp(magic, "PARE", MAGIC_SIZE) == 0)
        return refuse(err, "is encrypted");
    if (memcmp(magic, IG_PQ_MAGIC, MAGIC_SIZE) != 0)
        return ig_pq_damaged(err, "it does not end with " IG_PQ_MAGIC);
    size = (size_t)ig_pq_load32(magic - sizeof(uint32_t)) + TRAILER_SIZE;
    if (size > file_size - MAGIC_SIZE)
        return ig_pq_damaged(err, "its footer is longer than the file");
    if (size > LARGEST_FOOTER)
        return refuse(err, "has a footer of more than 256 MiB");
    if (size > tail->size)
        IG_TRY(ig_pq_window_read(&footer->tail, footer->input, file_size - size, size, err));
    *metadata = ig_pq_bytes_of(tail->data + tail->size - size, size - TRAILER_SIZE);
    return INGEST_OK;
}

/* Work out the levels below `parent`. False unless its descendants all come before `limit`. */
static bool link_children(ig_pq_footer *footer, ig_pq_node *parent, const ig_pq_node *limit,
                          int depth)
{
    ig_pq_node *child = parent + 1;
    for (int32_t i = 0; i < parent->element.children; i++, child += child->end - child) {
        if (child == limit || depth == DEEPEST)
            return false;
        child->definition = parent->definition + (child->element.repetition != IG_PQ_REQUIRED);
        child->repetition = parent->repetition + (child->element.repetition == IG_PQ_REPEATED);
        child->column = ig_pq_column_of(&child->element);
        child->leaf = footer->leaves;
        footer->leaves += child->element.physical != IG_PQ_GROUP;
        if (!link_children(footer, child, limit, depth + 1))
            return false;
    }
    parent->end = child;
    return true;
}

static ingest_status take_schema(ig_pq_footer *footer, ig_thrift_in *field, ingest_error *err)
{
    size_t count = ig_thrift_structs(field);
    if (count > MOST_NODES)
        return refuse(err, "has more than 131,072 columns");
    footer->nodes = ig_arena_alloc(&footer->arena, count * sizeof *footer->nodes);
    if (!footer->nodes)
        return ig_no_memory(err);
    for (size_t i = 0; i < count; i++)
        footer->nodes[i].element = ig_pq_take_element(field->in, &footer->arena);
    IG_TRY(ig_arena_status(&footer->arena, err));
    const ig_pq_node *limit = footer->nodes + count;
    if (!count || field->in->damaged || !link_children(footer, footer->nodes, limit, 0) ||
        footer->nodes->end != limit)
        return ig_pq_damaged(err, "its schema cannot be read");
    return INGEST_OK;
}

static ig_pq_extent take_extent(ig_thrift_in meta)
{
    uint64_t size = 0, data = 0, dictionary = 0;
    int codec = 0;
    while (ig_thrift_next(&meta)) {
        if (meta.id == 4)
            codec = ig_thrift_i32(&meta);
        else if (meta.id == 7)
            size = (uint64_t)ig_thrift_i64(&meta);
        else if (meta.id == 9)
            data = (uint64_t)ig_thrift_i64(&meta);
        else if (meta.id == 11)
            dictionary = (uint64_t)ig_thrift_i64(&meta);
    }
    /* Some writers give 0 for a page that is not there. */
    uint64_t start = dictionary && (dictionary < data || !data) ? dictionary : data;
    return (ig_pq_extent){start, start + size, codec};
}

static ingest_status take_chunk(const ig_pq_footer *footer, ig_pq_bytes *in, ig_pq_extent *extent,
                                ingest_error *err)
{
    *extent = (ig_pq_extent){};
    for (ig_thrift_in field = {.in = in}; ig_thrift_next(&field);) {
        if (field.id == 1) {
            ig_pq_bytes path = ig_thrift_binary(&field);
            if (ig_pq_left(&path))
                return refuse(err, "keeps its columns in other files");
        } else if (field.id == 3) {
            *extent = take_extent(ig_thrift_struct(&field));
        } else if (field.id == 8) {
            return refuse(err, "is encrypted");
        }
    }
    if (extent->end > footer->input.size)
        ig_pq_spoil(in);
    return INGEST_OK;
}

ingest_status ig_pq_take_group(const ig_pq_footer *footer, ig_pq_bytes *groups, int64_t *rows,
                               ig_pq_extent *extents, ingest_error *err)
{
    size_t count = 0;
    *rows = 0;
    for (ig_thrift_in field = {.in = groups}; ig_thrift_next(&field);) {
        if (field.id == 1) {
            count = ig_thrift_structs(&field);
            for (size_t i = 0; i < count; i++)
                IG_TRY(take_chunk(footer, groups,
                                  extents && i < footer->leaves ? &extents[i] : &(ig_pq_extent){},
                                  err));
        } else if (field.id == 3) {
            *rows = ig_thrift_i64(&field);
        }
    }
    if (groups->damaged || count != footer->leaves)
        return ig_pq_damaged(err, "a row group does not fit the schema or the file");
    return INGEST_OK;
}

static ingest_status take_groups(ig_pq_footer *footer, ig_thrift_in *field, ingest_error *err)
{
    footer->group_count = ig_thrift_structs(field);
    footer->groups = *field->in;
    for (size_t i = 0; i < footer->group_count; i++) {
        int64_t rows;
        IG_TRY(ig_pq_take_group(footer, field->in, &rows, nullptr, err));
        if (ckd_add(&footer->rows, footer->rows, rows))
            ig_pq_spoil(field->in);
    }
    return INGEST_OK;
}

ingest_status ig_pq_footer_read(ig_pq_footer *footer, ig_input input, ingest_error *err)
{
    footer->input = input;
    ig_pq_bytes in = {};
    IG_TRY(read_tail(footer, &in, err));
    int64_t rows = -1;
    for (ig_thrift_in field = {.in = &in}; ig_thrift_next(&field);) {
        if (field.id == 2 && !footer->nodes)
            IG_TRY(take_schema(footer, &field, err));
        else if (field.id == 3)
            rows = ig_thrift_i64(&field);
        else if (field.id == 4 && !footer->group_count)
            IG_TRY(take_groups(footer, &field, err));
    }
    if (in.damaged || !footer->nodes)
        return ig_pq_damaged(err, "its footer cannot be read");
    if (rows != footer->rows)
        return ig_pq_damaged(err, "its row groups do not add up to its row count");
    return INGEST_OK;
}

void ig_pq_footer_free(ig_pq_footer *footer)
{
    ingest_buffer_free(&footer->tail.bytes);
    ig_arena_free(&footer->arena);
}
