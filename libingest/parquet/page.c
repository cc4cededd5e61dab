/* Opens a cursor's pages. */
#include "parquet/budget.h"
#include "parquet/codec.h"
#include "parquet/scan.h"
#include "parquet/thrift.h"
#include "parquet/transcode.h"

enum { USUAL_HEADER = 64, LARGEST_HEADER = 64 << 20 };

typedef struct page_header {
    int kind, encoding;
    size_t plain_size, size, count;
    bool has_checksum, uncompressed;
    uint32_t checksum;
    /* Of definitions, then repetitions: in V1 their encodings, in V2 their sizes. */
    int32_t levels[2];
} page_header;

static void take_details(ig_thrift_in details, bool is_v2, page_header *header)
{
    int encoding_id = is_v2 ? 4 : 2;
    while (ig_thrift_next(&details)) {
        if (details.id == 1)
            header->count = (size_t)ig_thrift_i32(&details);
        else if (details.id == encoding_id)
            header->encoding = ig_thrift_i32(&details);
        else if (header->kind == IG_PQ_DICTIONARY_PAGE)
            continue;
        else if (details.id == encoding_id + 1 || details.id == encoding_id + 2)
            header->levels[details.id - encoding_id - 1] = ig_thrift_i32(&details);
        else if (is_v2 && details.id == 7)
            header->uncompressed = !ig_thrift_bool(&details);
    }
}

static page_header take_header(ig_pq_bytes *in)
{
    page_header header = {};
    for (ig_thrift_in field = {.in = in}; ig_thrift_next(&field);) {
        if (field.id == 1) {
            header.kind = ig_thrift_i32(&field);
        } else if (field.id == 2 || field.id == 3) {
            *(field.id == 2 ? &header.plain_size : &header.size) = (size_t)ig_thrift_i32(&field);
        } else if (field.id == 4) {
            header.checksum = (uint32_t)ig_thrift_signed(&field);
            header.has_checksum = true;
        } else if (field.id == 5 || field.id == 7 || field.id == 8) {
            take_details(ig_thrift_struct(&field), field.id == 8, &header);
        }
    }
    return header;
}

/* A header does not say how long it is, so one that seems cut short is tried with more bytes. */
static ingest_status read_header(ig_pq_scan *scan, ig_pq_cursor *cursor, page_header *header,
                                 ingest_error *err)
{
    uint64_t rest = cursor->rest.end - cursor->rest.start;
    for (size_t size = USUAL_HEADER;;) {
        ig_pq_bytes in;
        IG_TRY(ig_pq_fetch(scan, cursor, size < rest ? size : rest, &in, err));
        size = ig_pq_left(&in);
        *header = take_header(&in);
        if (!in.damaged) {
            cursor->rest.start += size - ig_pq_left(&in);
            return INGEST_OK;
        }
        if (size >= rest || size >= LARGEST_HEADER)
            return ig_pq_damaged(err, "a page header cannot be read");
        size *= 2;
    }
}

static ingest_status expand(ig_pq_scan *scan, ig_pq_cursor *cursor, const page_header *header,
                            ig_pq_bytes *body, ingest_error *err)
{
    size_t size = ig_pq_left(body), levels = header->size - size;
    if (header->plain_size < levels)
        return ig_pq_damaged(err, "a page is smaller than its levels");
    if (cursor->rest.codec == IG_PQ_UNCOMPRESSED || header->uncompressed || !size)
        return INGEST_OK;
    ingest_buffer *page = &cursor->page;
    IG_TRY(ig_pq_resize(&scan->spent, page, header->plain_size - levels, err));
    IG_TRY(ig_pq_decompress(cursor->rest.codec, body->at, size, page->data, page->size, err));
    *body = ig_pq_bytes_of(page->data, page->size);
    return INGEST_OK;
}

static ingest_status open_dictionary(ig_pq_scan *scan, ig_pq_cursor *cursor,
                                     const page_header *header, ig_pq_bytes body, ingest_error *err)
{
    IG_TRY(expand(scan, cursor, header, &body, err));
    if (header->count > ig_pq_left(&body) * 8 ||
        (header->encoding != IG_PQ_PLAIN && header->encoding != IG_PQ_PLAIN_DICTIONARY))
        return ig_pq_damaged(err, "a dictionary does not fit its page");
    ig_pq_values *entries = &cursor->dictionary;
    cursor->entries = cursor->longest_entry = cursor->uniform_count = 0;
    IG_TRY(ig_pq_values_resize(&scan->spent, entries, cursor->leaf, header->count, err));
    IG_TRY(ig_pq_take_plain(&scan->spent, &(ig_pq_plain){.in = body}, cursor->leaf, header->count,
                            entries, err));
    cursor->entries = header->count;
    const uint32_t *offsets = (const uint32_t *)entries->values.data;
    for (size_t i = 0; cursor->leaf->column.type == INGEST_STRING && i < header->count; i++)
        if (offsets[i + 1] - offsets[i] > cursor->longest_entry)
            cursor->longest_entry = offsets[i + 1] - offsets[i];
    return INGEST_OK;
}

static ingest_status open_levels(const page_header *header, int32_t described, uint32_t highest,
                                 ig_pq_bytes *body, ig_pq_hybrid *levels, ingest_error *err)
{
    uint64_t size = (uint64_t)described;
    if (header->kind == IG_PQ_DATA_PAGE) {
        if (highest && described != IG_PQ_RLE)
            return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                               "the Parquet file has levels in the retired BIT_PACKED encoding; "
                               "rewrite it with a current engine");
        size = highest ? ig_pq_take_number(body, sizeof(uint32_t)) : 0;
    }
    /* Levels that can only be 0 are not stored, and read as one endless run. */
    *levels = (ig_pq_hybrid){.in = ig_pq_take(body, size),
                             .width = ig_pq_bit_width(highest),
                             .left = highest ? 0 : SIZE_MAX};
    return body->damaged ? ig_pq_damaged(err, "a page is smaller than its levels") : INGEST_OK;
}

static ingest_status open_values(ig_pq_scan *scan, ig_pq_cursor *cursor, const page_header *header,
                                 ig_pq_bytes body, ingest_error *err)
{
    const ig_pq_element *element = &cursor->leaf->element;
    int encoding = ig_pq_left(&body) ? header->encoding : IG_PQ_PLAIN;
    cursor->source = IG_PQ_FROM_PLAIN;
    if (encoding == IG_PQ_RLE_DICTIONARY || encoding == IG_PQ_PLAIN_DICTIONARY) {
        unsigned width = (unsigned)ig_pq_take_number(&body, 1);
        if (width > 32)
            return ig_pq_damaged(err, "dictionary indices are wider than 32 bits");
        cursor->source = IG_PQ_FROM_INDICES;
        /* Some writers follow a width of 0 with no runs. */
        cursor->indices = (ig_pq_hybrid){.in = body, .width = width, .left = width ? 0 : SIZE_MAX};
    } else if (encoding == IG_PQ_RLE && element->physical == IG_PQ_BOOLEAN) {
        cursor->source = IG_PQ_FROM_BITS;
        cursor->indices = (ig_pq_hybrid){
            .in = ig_pq_take(&body, ig_pq_take_number(&body, sizeof(uint32_t))), .width = 1};
    } else if (encoding != IG_PQ_PLAIN) {
        IG_TRY(ig_pq_transcode(&scan->spent, encoding, element, body, header->count,
                               &cursor->transcoded, err));
        body = ig_pq_bytes_of(cursor->transcoded.data, cursor->transcoded.size);
    }
    cursor->plain = (ig_pq_plain){.in = body};
    cursor->left = header->count;
    return INGEST_OK;
}

static ingest_status open_data(ig_pq_scan *scan, ig_pq_cursor *cursor, const page_header *header,
                               ig_pq_bytes body, ingest_error *err)
{
    const ig_pq_node *leaf = cursor->leaf;
    if (header->kind == IG_PQ_DATA_PAGE)
        IG_TRY(expand(scan, cursor, header, &body, err));
    IG_TRY(
        open_levels(header, header->levels[1], leaf->repetition, &body, &cursor->repetitions, err));
    IG_TRY(
        open_levels(header, header->levels[0], leaf->definition, &body, &cursor->definitions, err));
    if (header->kind == IG_PQ_DATA_PAGE_V2)
        IG_TRY(expand(scan, cursor, header, &body, err));
    return open_values(scan, cursor, header, body, err);
}

ingest_status ig_pq_need_page(ig_pq_scan *scan, ig_pq_cursor *cursor, ingest_error *err)
{
    while (!cursor->left && cursor->rest.start < cursor->rest.end) {
        page_header header;
        ig_pq_bytes in;
        IG_TRY(read_header(scan, cursor, &header, err));
        IG_TRY(ig_pq_fetch(scan, cursor, header.size, &in, err));
        ig_pq_bytes body = ig_pq_take(&in, header.size);
        cursor->rest.start += header.size;
        if (header.has_checksum && header.checksum != ig_pq_checksum(body.at, header.size))
            return ig_pq_damaged(err, "a page does not match its checksum");
        if (header.kind == IG_PQ_DICTIONARY_PAGE)
            IG_TRY(open_dictionary(scan, cursor, &header, body, err));
        else if (header.kind == IG_PQ_DATA_PAGE || header.kind == IG_PQ_DATA_PAGE_V2)
            IG_TRY(open_data(scan, cursor, &header, body, err));
    }
    return INGEST_OK;
}
