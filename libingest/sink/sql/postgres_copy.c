/* The PostgreSQL dialect: rows in, by a binary COPY that stays open from batch to batch. */
#include "sink/sql/postgres.h"

#include "base/clock.h"
#include "base/text.h"

#include <endian.h>
#include <math.h>

enum {
    SEND_BYTES = 64 << 10,
    LONGEST_FIXED = 48, /* a field of any type but text, with its length */
    DAYS_TO_2000 = 10957,
    UUID_BYTES = 16,
    NUMERIC_NEGATIVE = 0x4000
};

static inline char *put16(char *out, int value)
{
    return mempcpy(out, &(uint16_t){htobe16((uint16_t)value)}, 2);
}

static inline char *put32(char *out, uint32_t value)
{
    return mempcpy(out, &(uint32_t){htobe32(value)}, 4);
}

static inline char *field32(char *out, uint32_t value)
{
    return put32(put32(out, 4), value);
}

static inline char *field64(char *out, uint64_t value)
{
    return mempcpy(put32(out, 8), &(uint64_t){htobe64(value)}, 8);
}

/* The writers of fields give the end of what they wrote, or NULL if the value does not fit. */

static inline char *long_field(char *out, int64_t value, unsigned bits)
{
    if (!bits)
        return field64(out, (uint64_t)value);
    if (bits == 32)
        return value == (int32_t)value ? field32(out, (uint32_t)value) : nullptr;
    return value == (int16_t)value ? put16(put32(out, 2), (int)value) : nullptr;
}

static char *float_field(char *out, double value)
{
    union {
        float real;
        uint32_t bits;
    } narrow = {(float)value};
    return isinf(narrow.real) && !isinf(value) ? nullptr : field32(out, narrow.bits);
}

/* Groups of four digits around the point, the weight of the first, the sign and the scale. */
static char *numeric_field(char *out, ig_int128 value, int scale)
{
    static const unsigned powers[] = {1, 10, 100, 1000, 10000};
    ig_uint128 rest = value < 0 ? -(ig_uint128)value : (ig_uint128)value;
    /* A column without a scale of its own would show these zeros. */
    for (; scale && rest % 10 == 0; scale--)
        rest /= 10;
    unsigned groups[12];
    int count = 0;
    if (scale % 4) {
        groups[count++] = (unsigned)(rest % powers[scale % 4]) * powers[4 - scale % 4];
        rest /= powers[scale % 4];
    }
    for (; rest; rest /= powers[4])
        groups[count++] = (unsigned)(rest % powers[4]);
    out = put16(put32(out, (uint32_t)(8 + 2 * count)), count);
    out = put16(out, count - 1 - (scale + 3) / 4);
    out = put16(put16(out, value < 0 ? NUMERIC_NEGATIVE : 0), scale);
    while (count)
        out = put16(out, (int)groups[--count]);
    return out;
}

/* A "timestamp(3)" would round what is finer. Only our own load time may be rounded. */
static inline char *time_field(char *out, const ig_sql_column *column, int64_t time)
{
    const char *digits = column->declared + strlen("timestamp");
    int64_t step = 1;
    for (int kept = *digits == '(' ? digits[1] - '0' : 6; kept < 6; kept++)
        step *= 10;
    if (step > 1 && time % step && strcmp(column->kind.name, INGEST_INGESTED_AT) != 0)
        return nullptr;
    return field64(out, (uint64_t)time - DAYS_TO_2000 * IG_DAY);
}

static char *uuid_field(char *out, const char *text, size_t size)
{
    static const char hex[] = "0123456789abcdef";
    unsigned char bytes[UUID_BYTES] = {};
    size_t digits = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '-')
            continue;
        const char *digit = memchr(hex, ig_lower(text[i]), sizeof hex - 1);
        if (!digit || digits == 2 * sizeof bytes)
            return nullptr;
        bytes[digits / 2] = (unsigned char)(bytes[digits / 2] << 4 | (digit - hex));
        digits++;
    }
    return digits == 2 * sizeof bytes ? mempcpy(put32(out, UUID_BYTES), bytes, UUID_BYTES)
                                      : nullptr;
}

static inline char *text_field(char *out, const char *declared, const char *text, size_t size)
{
    if (*declared == 'u')
        return uuid_field(out, text, size);
    bool versioned = *declared == 'j' && strcmp(declared, "jsonb") == 0;
    out = put32(out, (uint32_t)size + versioned);
    if (versioned)
        *out++ = 1;
    return mempcpy(out, text, size);
}

static inline char *fixed_field(char *out, const ig_sql_column *stored, const ingest_vector *vector,
                                size_t row)
{
    const ingest_column *column = &stored->kind;
    const int64_t *wide = vector->values;
    uint64_t bits;
    switch (column->type) {
    case INGEST_BOOLEAN:
        out = put32(out, 1);
        *out = (char)ig_bit(vector->values, row);
        return out + 1;
    case INGEST_LONG:
        return long_field(out, wide[row], column->bits);
    case INGEST_DOUBLE:
        if (column->bits)
            return float_field(out, ((const double *)vector->values)[row]);
        memcpy(&bits, &wide[row], sizeof bits);
        return field64(out, bits);
    case INGEST_DATE:
        return field32(out, (uint32_t)((const int32_t *)vector->values)[row] - DAYS_TO_2000);
    case INGEST_TIMESTAMP:
        return time_field(out, stored, wide[row]);
    default:
        return numeric_field(out, ig_vector_decimal(vector, row), column->scale);
    }
}

static ingest_status refuse_value(const ig_sql_target *target, const ingest_batch *batch,
                                  size_t row, ingest_error *err)
{
    char scratch[INGEST_TEXT_SIZE];
    size_t size;
    const char *text = ingest_batch_text(batch, target->vector, row, scratch, &size);
    return ingest_fail(err, INGEST_ERR_CONTENT,
                       "column \"%s\": \"%.*s\" does not fit PostgreSQL's type %s",
                       target->column->kind.name, (int)ig_utf8_cut(text, size, 60), text,
                       target->column->declared);
}

static ingest_status add_row(ig_postgres_table *sink, const ingest_batch *batch, size_t row,
                             ingest_error *err)
{
    ingest_buffer *pending = &sink->pending;
    size_t count = sink->sql.target_count;
    if (!ig_buffer_reserve(pending, 2 + count * LONGEST_FIXED))
        return ig_no_memory(err);
    char *out = put16(pending->data + pending->size, (int)count);
    for (const ig_sql_target *target = sink->sql.targets; count--; target++) {
        const ingest_vector *vector = &batch->vectors[target->vector];
        if (ig_vector_is_null(vector, row)) {
            out = put32(out, UINT32_MAX);
        } else if (target->column->kind.type != INGEST_STRING) {
            out = fixed_field(out, target->column, vector, row);
        } else {
            const int32_t *offsets = vector->values;
            size_t size = (size_t)(offsets[row + 1] - offsets[row]);
            pending->size = (size_t)(out - pending->data);
            if (!ig_buffer_reserve(pending, size + (count + 1) * LONGEST_FIXED))
                return ig_no_memory(err);
            out = text_field(pending->data + pending->size, target->column->declared,
                             size ? vector->text + offsets[row] : "", size);
        }
        if (!out)
            return refuse_value(target, batch, row, err);
    }
    pending->size = (size_t)(out - pending->data);
    return INGEST_OK;
}

static bool holds_nul(const ingest_vector *vector, size_t from, size_t to)
{
    const int32_t *offsets = vector->values;
    size_t size = (size_t)(offsets[to] - offsets[from]);
    return size && memchr(vector->text + offsets[from], '\0', size);
}

static ingest_status refuse_nuls(const ig_sql_sink *sink, const ingest_batch *batch,
                                 ingest_error *err)
{
    for (size_t i = 0; i < sink->target_count; i++) {
        const ingest_column *column = &sink->targets[i].column->kind;
        const ingest_vector *vector = &batch->vectors[sink->targets[i].vector];
        if (column->type != INGEST_STRING || !holds_nul(vector, 0, batch->rows))
            continue;
        for (size_t row = 0; row < batch->rows; row++)
            if (!ig_vector_is_null(vector, row) && holds_nul(vector, row, row + 1))
                return ingest_fail(err, INGEST_ERR_CONTENT,
                                   "column \"%s\": PostgreSQL cannot hold text with a NUL "
                                   "character; take it out of the file, or \"drop\" the column",
                                   column->name);
    }
    return INGEST_OK;
}

static ingest_status start_copy(ig_postgres_table *sink, ingest_error *err)
{
    static const char header[19] = "PGCOPY\n\xff\r\n";
    ingest_buffer *text = &sink->pending;
    ig_buffer_clear(text);
    ig_buffer_text(text, "COPY ");
    ig_sql_name_targets(&sink->sql, text);
    ig_buffer_text(text, " FROM STDIN (FORMAT binary)");
    IG_TRY(ig_buffer_status(text, err));
    IG_TRY(ig_postgres_run(&sink->db, text->data, err));
    sink->copying = true;
    ig_buffer_clear(text);
    ig_buffer_add(text, header, sizeof header);
    return ig_buffer_status(text, err);
}

static ingest_status send_pending(ig_postgres_table *sink, ingest_error *err)
{
    IG_TRY(ig_buffer_status(&sink->pending, err));
    for (size_t at = 0; at < sink->pending.size; at += 2 * SEND_BYTES) {
        size_t left = sink->pending.size - at;
        if (sink->db.pq.putCopyData(sink->db.handle, sink->pending.data + at,
                                    left < 2 * SEND_BYTES ? (int)left : 2 * SEND_BYTES) != 1)
            return ig_postgres_check(&sink->db, nullptr, err);
    }
    ig_buffer_clear(&sink->pending);
    return INGEST_OK;
}

ingest_status ig_postgres_copy(ig_sql_sink *sql, const ingest_batch *batch, ingest_error *err)
{
    ig_postgres_table *sink = (ig_postgres_table *)sql;
    IG_TRY(refuse_nuls(sql, batch, err));
    if (!sink->copying)
        IG_TRY(start_copy(sink, err));
    for (size_t row = 0; row < batch->rows; row++) {
        IG_TRY(add_row(sink, batch, row, err));
        if (sink->pending.size >= SEND_BYTES)
            IG_TRY(send_pending(sink, err));
    }
    return INGEST_OK;
}

ingest_status ig_postgres_end_copy(ig_sql_sink *sql, ingest_error *err)
{
    ig_postgres_table *sink = (ig_postgres_table *)sql;
    if (!sink->copying)
        return INGEST_OK;
    sink->copying = false;
    ig_buffer_add(&sink->pending, "\xff\xff", 2);
    IG_TRY(send_pending(sink, err));
    if (sink->db.pq.putCopyEnd(sink->db.handle, nullptr) != 1)
        return ig_postgres_check(&sink->db, nullptr, err);
    PGresult *result = sink->db.pq.getResult(sink->db.handle);
    ingest_status status = ig_postgres_check(&sink->db, result, err);
    sink->db.pq.clear(result);
    sink->db.pq.clear(sink->db.pq.getResult(sink->db.handle));
    return status;
}
