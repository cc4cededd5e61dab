/* Decodes the values of a cursor's open page. */
#include "parquet/budget.h"
#include "parquet/scan.h"

IG_INLINE void gather(char *to, const char *entries, const uint32_t *indices, size_t count,
                      size_t width)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * width, entries + indices[i] * width, width);
}

static ingest_status gather_strings(ig_pq_scan *scan, ig_pq_cursor *cursor, const uint32_t *indices,
                                    size_t count, ingest_error *err)
{
    IG_TRY(ig_pq_resize(&scan->spent, &cursor->out.text, count * cursor->longest_entry, err));
    const uint32_t *places = (const uint32_t *)cursor->dictionary.values.data;
    const char *entries = cursor->dictionary.text.data;
    uint32_t *offsets = (uint32_t *)cursor->out.values.data, used = 0;
    char *text = cursor->out.text.data;
    offsets[0] = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t start = places[indices[i]], size = places[indices[i] + 1] - start;
        ig_pq_copy_loosely(text + used, entries + start, size);
        offsets[i + 1] = used += size;
    }
    return INGEST_OK;
}

static ingest_status look_up(ig_pq_scan *scan, ig_pq_cursor *cursor, const uint32_t *indices,
                             size_t count, ingest_error *err)
{
    uint32_t entry_count = (uint32_t)cursor->entries, outside = cursor->indices.in.damaged;
    for (size_t i = 0; i < count; i++)
        outside |= indices[i] >= entry_count;
    if (outside)
        return ig_pq_damaged(err, "a page's indices do not fit its dictionary");
    if (cursor->leaf->column.type == INGEST_STRING)
        return gather_strings(scan, cursor, indices, count, err);
    char *to = cursor->out.values.data;
    const char *entries = cursor->dictionary.values.data;
    size_t width = ig_pq_value_width(cursor->leaf);
    if (width == 8)
        gather(to, entries, indices, count, 8);
    else if (width == 4)
        gather(to, entries, indices, count, 4);
    else
        gather(to, entries, indices, count, width);
    return INGEST_OK;
}

/* A run that goes on from the last batch is still in `out`. */
static ingest_status repeat(ig_pq_scan *scan, ig_pq_cursor *cursor, size_t count, size_t held,
                            ingest_error *err)
{
    uint32_t index = cursor->indices.value;
    if (count > held || index != cursor->uniform_index || cursor->indices.in.damaged) {
        uint32_t indices[IG_PQ_STEP];
        for (size_t i = 0; i < count; i++)
            indices[i] = index;
        IG_TRY(look_up(scan, cursor, indices, count, err));
        held = count;
    }
    cursor->uniform_index = index;
    cursor->uniform_count = held;
    return INGEST_OK;
}

ingest_status ig_pq_decode(ig_pq_scan *scan, ig_pq_cursor *cursor, size_t count, size_t rows,
                           ingest_error *err)
{
    size_t held = cursor->uniform_count;
    cursor->uniform_count = 0;
    if (rows > held)
        IG_TRY(ig_pq_values_resize(&scan->spent, &cursor->out, cursor->leaf, rows, err));
    if (cursor->source == IG_PQ_FROM_PLAIN || !count)
        return ig_pq_take_plain(&scan->spent, &cursor->plain, cursor->leaf, count, &cursor->out,
                                err);
    if (cursor->source == IG_PQ_FROM_INDICES && count == rows &&
        ig_pq_take_run(&cursor->indices, count))
        return repeat(scan, cursor, count, held, err);

    uint32_t indices[IG_PQ_STEP];
    ig_pq_take_values(&cursor->indices, indices, count);
    if (cursor->source == IG_PQ_FROM_INDICES)
        return look_up(scan, cursor, indices, count, err);
    for (size_t i = 0; i < count; i++)
        cursor->out.values.data[i] = (char)(indices[i] & 1);
    return cursor->indices.in.damaged ? ig_pq_too_few_values(err) : INGEST_OK;
}
