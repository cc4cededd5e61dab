#include "parquet/plain.h"

#include "base/builder.h"
#include "base/clock.h"
#include "base/number.h"
#include "parquet/budget.h"

#include <stdckdint.h>

enum { JULIAN_DAY_OF_1970 = 2440588 };

size_t ig_pq_value_width(const ig_pq_node *leaf)
{
    return leaf->column.type == INGEST_BOOLEAN ? 1 : ig_type_width(leaf->column.type);
}

ingest_status ig_pq_values_resize(size_t *spent, ig_pq_values *out, const ig_pq_node *leaf,
                                  size_t count, ingest_error *err)
{
    return ig_pq_resize(spent, &out->values, (count + 1) * ig_pq_value_width(leaf), err);
}

static ingest_status take_strings(size_t *spent, ig_pq_bytes *in, size_t count, ig_pq_values *out,
                                  ingest_error *err)
{
    /* The rest of a small page stands in for the size of the text, which saves a pass. */
    enum { SMALL_PAGE = 2 << 20 };
    size_t room = ig_pq_left(in);
    if (room > SMALL_PAGE) {
        ig_pq_bytes ahead = *in;
        for (size_t i = 0; i < count; i++)
            ig_pq_take(&ahead, ig_pq_take_number(&ahead, sizeof(uint32_t)));
        room -= ig_pq_left(&ahead);
    }
    IG_TRY(ig_pq_resize(spent, &out->text, room, err));
    int32_t *offsets = (int32_t *)out->values.data;
    char *text = out->text.data;
    const char *at = in->at, *end = in->end;
    size_t used = 0;
    offsets[0] = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = ig_pq_load32(at);
        if (sizeof(uint32_t) + size > (size_t)(end - at))
            return ig_pq_damaged(err, "a string runs past the end of its page");
        ig_pq_copy_loosely(text + used, at + sizeof(uint32_t), size);
        at += sizeof(uint32_t) + size;
        used += size;
        offsets[i + 1] = (int32_t)used;
    }
    in->at = at;
    return INGEST_OK;
}

static bool take_booleans(ig_pq_plain *from, size_t count, char *out)
{
    if (from->bit + count > ig_pq_left(&from->in) * 8)
        return false;
    for (size_t i = 0; i < count; i++)
        out[i] = (char)ig_bit((const uint8_t *)from->in.at, from->bit + i);
    from->bit += count;
    return true;
}

static bool take_big_endian(ig_pq_bytes bytes, ig_int128 *out)
{
    if (!ig_pq_left(&bytes))
        return false;
    ig_int128 value = -(ig_int128)(*bytes.at >> 7 & 1);
    for (; bytes.at < bytes.end; bytes.at++) {
        if (value >> 119 != value >> 127)
            return false;
        value = (ig_int128)((ig_uint128)value << 8 | (uint8_t)*bytes.at);
    }
    *out = value;
    return true;
}

static bool take_decimals(ig_pq_bytes *in, const ig_pq_element *element, size_t count,
                          ig_int128 *out)
{
    for (size_t i = 0; i < count; i++) {
        if (element->physical == IG_PQ_INT32) {
            out[i] = (int32_t)ig_pq_take_number(in, sizeof(int32_t));
        } else if (element->physical == IG_PQ_INT64) {
            out[i] = (int64_t)ig_pq_take_number(in, sizeof(int64_t));
        } else {
            uint64_t size = element->physical == IG_PQ_FIXED ? (uint64_t)element->length
                                                             : ig_pq_take_number(in, 4);
            if (!take_big_endian(ig_pq_take(in, size), &out[i]))
                return false;
        }
    }
    return !in->damaged;
}

static int64_t floor_to_micros(int64_t nanos)
{
    return nanos / 1000 - (nanos % 1000 < 0);
}

/* False if the time is out of range. */
static bool to_micros(const char *stored, const ig_pq_element *element, int64_t *time)
{
    int64_t number = (int64_t)ig_pq_load64(stored);
    if (element->physical == IG_PQ_INT96) {
        ig_int128 days = (int64_t)(int32_t)ig_pq_load32(stored + 8) - JULIAN_DAY_OF_1970;
        return !ckd_add(time, days * IG_DAY, floor_to_micros(number));
    }
    if (element->unit == IG_PQ_MILLIS)
        return !ckd_mul(time, number, IG_MILLISECOND);
    *time = floor_to_micros(number);
    return true;
}

static bool take_numbers(ig_pq_bytes *in, const ig_pq_node *leaf, size_t count, void *out)
{
    const ig_pq_element *element = &leaf->element;
    size_t width = ig_pq_width(element);
    const char *stored = ig_pq_take(in, count * width).at;
    if (in->damaged)
        return false;
    if (leaf->column.type == INGEST_TIMESTAMP && (width != 8 || element->unit != IG_PQ_MICROS)) {
        for (size_t i = 0; i < count; i++)
            if (!to_micros(stored + i * width, element, (int64_t *)out + i))
                return false;
    } else if (width == ig_pq_value_width(leaf)) {
        memcpy(out, stored, count * width);
    } else if (element->physical == IG_PQ_FLOAT) {
        for (size_t i = 0; i < count; i++) {
            float value;
            memcpy(&value, stored + i * sizeof value, sizeof value);
            ((double *)out)[i] = value;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            uint32_t value = ig_pq_load32(stored + i * sizeof value);
            ((int64_t *)out)[i] = element->is_unsigned ? (int64_t)value : (int32_t)value;
        }
    }
    return true;
}

ingest_status ig_pq_take_plain(size_t *spent, ig_pq_plain *from, const ig_pq_node *leaf,
                               size_t count, ig_pq_values *out, ingest_error *err)
{
    bool good;
    switch (leaf->column.type) {
    case INGEST_STRING:
        return take_strings(spent, &from->in, count, out, err);
    case INGEST_BOOLEAN:
        good = take_booleans(from, count, out->values.data);
        break;
    case INGEST_DECIMAL:
        good = take_decimals(&from->in, &leaf->element, count, (ig_int128 *)out->values.data);
        break;
    default:
        good = take_numbers(&from->in, leaf, count, out->values.data);
    }
    return good ? INGEST_OK : ig_pq_damaged(err, "a page's values are cut short or out of range");
}

void ig_pq_values_free(ig_pq_values *values)
{
    ingest_buffer_free(&values->values);
    ingest_buffer_free(&values->text);
}
