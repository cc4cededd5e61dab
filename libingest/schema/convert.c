#include "schema/convert.h"

#include "base/builder.h"
#include "base/vector.h"
#include "schema/bulk.h"

enum { SHORT_COPY = 32 };

typedef struct conversion {
    const ig_reading *reading;
    const ig_strip *strip;
    ig_tally *tally;
    size_t width;
    char *values;
    uint8_t *validity;
    int64_t null_count;
} conversion;

static ig_evidence note(ig_tally *tally, size_t row, ig_evidence seen)
{
    for (ig_evidence fresh = seen & ~tally->seen; fresh; fresh &= fresh - 1)
        tally->first_row[__builtin_ctz(fresh)] = (uint32_t)row;
    return tally->seen |= seen;
}

IG_INLINE void set_null(conversion *c, size_t row)
{
    c->validity[row / 8] &= (uint8_t)~(1U << row % 8);
    c->null_count++;
}

IG_INLINE void put(char *values, ingest_type type, size_t row, const ig_scalar *value)
{
    if (type == INGEST_BOOLEAN)
        ((uint8_t *)values)[row / 8] |= (uint8_t)(value->flag << row % 8);
    else if (type == INGEST_DATE)
        ((int32_t *)values)[row] = value->days;
    else if (type == INGEST_DECIMAL)
        memcpy(values + row * sizeof value->decimal, value, sizeof value->decimal);
    else if (type != INGEST_OTHER)
        ((int64_t *)values)[row] = value->whole;
}

static ig_evidence convert_slowly(conversion *c, size_t row)
{
    ig_scalar value = {};
    ig_evidence seen = 0;
    ig_cell cell = ig_strip_cell(c->strip, row);
    ig_fit fit = cell.size_and_kind ? ig_value_read(c->reading, c->strip->text, cell, &value, &seen)
                                    : IG_FIT_NULL;
    if (fit != IG_FIT_VALUE) {
        value.decimal = 0;
        set_null(c, row);
        c->tally->unfit |= fit != IG_FIT_NULL && !(seen & IG_SAW_MISFIT);
    }
    if (seen & IG_SAW_MISFIT)
        ig_buffer_add(&c->tally->misfits, &(uint32_t){(uint32_t)row}, sizeof(uint32_t));
    put(c->values, c->reading->column.type, row, &value);
    return seen;
}

static ig_quick_mark expected_mark(const ig_reading *reading, ig_evidence seen)
{
    if (!reading->delimiter)
        return (ig_quick_mark){'.', 0, 0};
    if (reading->mark)
        return (ig_quick_mark){reading->mark, 0, 0};
    if (reading->delimiter == ';' && seen & IG_SAW_COMMA)
        return (ig_quick_mark){',', IG_SAW_COMMA, IG_SAW_COMMA_IN_DOUBT};
    return (ig_quick_mark){'.', IG_SAW_POINT, IG_SAW_POINT_IN_DOUBT};
}

/* The kind of cell that the quick readers take, in the place that it has in `size_and_kind`. */
static uint32_t expected_kind(const ig_reading *reading, ingest_type type)
{
    ig_cell_kind kind = type == INGEST_BOOLEAN ? IG_CELL_BOOLEAN : IG_CELL_NUMBER;
    kind = ig_is_moment(type) ? IG_CELL_STRING : kind;
    return (uint32_t)(reading->delimiter ? IG_CELL_TEXT : kind) << IG_CELL_KIND_SHIFT;
}

IG_INLINE ig_evidence read_quickly(const ig_reading *reading, ingest_type type, ig_quick_mark mark,
                                   const char *text, size_t size, ig_scalar *value)
{
    ig_moment moment;
    ig_evidence seen;
    switch (type) {
    case INGEST_BOOLEAN:
        return ig_quick_boolean(text, size, &value->flag);
    case INGEST_LONG:
        return ig_quick_long(text, size, &value->whole);
    case INGEST_DOUBLE:
        return ig_quick_double(text, size, mark, &value->real);
    case INGEST_DECIMAL:
        return ig_quick_decimal(text, size, mark, &reading->column, &value->decimal);
    case INGEST_DATE:
        seen = ig_quick_moment(text, size, reading->order, &moment);
        if (!seen || seen & IG_SAW_TIME)
            return 0;
        value->days = moment.days;
        return seen;
    default:
        seen = ig_quick_moment(text, size, reading->order, &moment);
        if (seen)
            value->whole = ig_value_timestamp(reading, &moment);
        return seen;
    }
}

IG_INLINE ig_evidence convert_cell(conversion *c, const ig_bulk *how, ingest_type type,
                                   ig_cell cell, size_t row)
{
    /* Another kind of cell, or a null, gives a size that is out of range. */
    size_t size = cell.size_and_kind - how->kind;
    ig_scalar value = {};
    ig_evidence seen = 0;
    if (size - 1 < IG_CELL_PADDING)
        seen = read_quickly(how->reading, type, how->mark, how->text + cell.offset, size, &value);
    if (__builtin_expect(seen != 0, 1)) {
        put(c->values, type, row, &value);
    } else if (!cell.size_and_kind) {
        put(c->values, type, row, &(ig_scalar){});
        set_null(c, row);
    } else {
        seen = convert_slowly(c, row);
    }
    return seen;
}

/* `left` has a bit for each row from `first` on that is still to do, and so has the result. */
static uint64_t convert_in_bulk(conversion *c, ig_bulk_reader read, ig_bulk how, size_t first,
                                uint64_t left)
{
    ig_bulk_rows taken =
        read(&how, c->strip->cells + first * how.stride, 64 - (size_t)__builtin_clzll(left),
             c->values + (c->width ? first * c->width : first / 8));
    uint64_t valid = htole64(ig_word_at((const char *)c->validity + first / 8) & ~taken.nulls);
    memcpy(c->validity + first / 8, &valid, sizeof valid);
    if (taken.nulls)
        c->null_count += __builtin_popcountll(taken.nulls & left);
    return left & ~(taken.values | taken.nulls);
}

/* `type` is a constant, so each type gets a loop of its own. */
IG_INLINE void convert_typed(conversion *c, ingest_type type)
{
    const ig_reading reading = *c->reading;
    const ig_strip strip = *c->strip;
    const ig_bulk_reader in_bulk =
        strip.rows < IG_BULK_LARGEST_GROUP ? nullptr : ig_bulk_reader_for(type);
    ig_bulk how = {&reading,
                   strip.text,
                   strip.stride,
                   expected_kind(&reading, type),
                   expected_mark(&reading, c->tally->seen),
                   c->tally->seen};
    for (size_t first = 0; first < strip.rows; first += IG_BULK_ROWS) {
        uint64_t left = ig_first_bits(strip.rows - first);
        if (in_bulk && (how.known || first))
            left = convert_in_bulk(c, in_bulk, how, first, left);
        while (left) {
            size_t row = first + (size_t)__builtin_ctzll(left);
            left &= left - 1;
            ig_evidence seen = convert_cell(c, &how, type, ig_strip_cell(&strip, row), row);
            if (__builtin_expect(!(seen & ~how.known), 1))
                continue;
            how.known = note(c->tally, row, seen);
            how.mark = expected_mark(&reading, how.known);
            if (in_bulk && left)
                left = convert_in_bulk(c, in_bulk, how, first, left);
        }
    }
}

static void convert_values(conversion *c)
{
    const ig_reading *reading = c->reading;
    switch (reading->column.bits || reading->format ? INGEST_OTHER : reading->column.type) {
    case INGEST_BOOLEAN:
        convert_typed(c, INGEST_BOOLEAN);
        break;
    case INGEST_LONG:
        convert_typed(c, INGEST_LONG);
        break;
    case INGEST_DOUBLE:
        convert_typed(c, INGEST_DOUBLE);
        break;
    case INGEST_DECIMAL:
        convert_typed(c, INGEST_DECIMAL);
        break;
    case INGEST_DATE:
        convert_typed(c, INGEST_DATE);
        break;
    case INGEST_TIMESTAMP:
        convert_typed(c, INGEST_TIMESTAMP);
        break;
    default:
        for (size_t row = 0; row < c->strip->rows; row++)
            note(c->tally, row, convert_slowly(c, row));
    }
}

/* Look at values until one is text: after that, none can change the column's type. */
static void classify_until_text(const conversion *c)
{
    for (size_t row = 0; row < c->strip->rows && !(c->tally->seen & IG_SAW_TEXT); row++) {
        ig_cell cell = ig_strip_cell(c->strip, row);
        if (cell.size_and_kind)
            note(c->tally, row,
                 c->reading->contract ? IG_SAW_TEXT
                                      : ig_value_classify(c->reading, c->strip->text, cell));
    }
}

IG_INLINE int is_date_mark(char c)
{
    return (unsigned char)(c - '-') <= '/' - '-';
}

/* A date among prose still shows which order its sender writes. */
static void note_date_order(const conversion *c, size_t row, const char *text, size_t size)
{
    if (!ig_is_digit(text[0]))
        return;
    const char *next = text + (ig_is_digit(text[1]) ? 3 : 2);
    int first = next == text + 3 ? (text[0] - '0') * 10 + text[1] - '0' : 0;
    int second = ig_is_digit(next[1]) ? (next[0] - '0') * 10 + next[1] - '0' : 0;
    if (first > 31 || second > 31 ||
        !(ig_order_shown(first, second) & IG_SAW_ORDER & ~c->tally->seen))
        return;
    ig_moment moment;
    note(c->tally, row, ig_moment_read(text, size, c->reading->order, &moment) & IG_SAW_ORDER);
}

static bool copy_strings(conversion *c, ingest_buffer *out)
{
    const ig_strip strip = *c->strip;
    const bool inferred = !c->reading->contract;
    int32_t *offsets = (int32_t *)c->values;
    if (!ig_buffer_reserve(out, SHORT_COPY))
        return false;
    char *data = out->data;
    size_t at = 0, room = out->capacity - SHORT_COPY;
    const ig_cell *cell = strip.cells;
    for (size_t row = 0; row < strip.rows; row++, cell += strip.stride) {
        offsets[row] = (int32_t)at;
        if (!cell->size_and_kind) {
            set_null(c, row);
            continue;
        }
        size_t size = ig_cell_size(*cell);
        const char *text = strip.text + cell->offset;
        if (__builtin_expect(at + size > room, 0)) {
            out->size = at;
            if (!ig_buffer_grow(out, size + SHORT_COPY))
                return false;
            data = out->data;
            room = out->capacity - SHORT_COPY;
        }
        memcpy(data + at, text, SHORT_COPY);
        if (size > SHORT_COPY)
            memcpy(data + at, text, size);
        at += size;
        if (__builtin_expect(is_date_mark(text[1]) | is_date_mark(text[2]), 0) &&
            ig_is_digit(text[0]) && size >= 6 && inferred)
            note_date_order(c, row, text, size);
    }
    offsets[strip.rows] = (int32_t)at;
    return at <= INT32_MAX;
}

ingest_status ig_convert(const ig_reading *reading, const ig_strip *strip, ig_vector_store *store,
                         ingest_vector *vector, ig_tally *tally, ingest_error *err)
{
    ingest_type type = reading->column.type;
    size_t bitmap_size = (strip->rows / 64 + 1) * 8;
    size_t width = ig_type_width(type);
    size_t values_size = width ? (strip->rows + 2) / 2 * 2 * width : bitmap_size;
    store->fixed.failed = store->text.failed = tally->misfits.failed = false;
    store->text.size = tally->misfits.size = 0;
    tally->unfit = false;
    if (!ig_buffer_reserve(&store->fixed, values_size + bitmap_size))
        return ig_no_memory(err);
    conversion c = {reading, strip, tally, width, store->fixed.data, nullptr, 0};
    c.validity = memset(c.values + values_size, 0xFF, bitmap_size);
    if (!width)
        memset(c.values, 0, values_size);
    if (type != INGEST_STRING) {
        convert_values(&c);
    } else {
        classify_until_text(&c);
        if (!copy_strings(&c, &store->text))
            return ig_no_memory(err);
    }
    *vector = (ingest_vector){c.null_count, c.validity, c.values, store->text.data, !strip->stride};
    return ig_buffer_status(&tally->misfits, err);
}

static bool is_listed(const char *const *values, const char *text, size_t size)
{
    for (; *values; values++)
        if ((!size || **values == *text) && strlen(*values) == size &&
            memcmp(*values, text, size) == 0)
            return true;
    return false;
}

void ig_blank_null_values(const char *const *values, const ig_strip *strip, ig_cell *cells)
{
    for (size_t row = 0; values && row < strip->rows; row++)
        if (cells[row].size_and_kind &&
            is_listed(values, strip->text + cells[row].offset, ig_cell_size(cells[row])))
            cells[row] = (ig_cell){};
}

ingest_status ig_vector_of_nulls(ig_vector_store *store, size_t rows, ingest_vector *vector,
                                 ingest_error *err)
{
    ingest_buffer *zeros = &store->fixed;
    size_t size = (rows + 1) * sizeof(ig_int128);
    if (size > zeros->size) {
        zeros->failed = false;
        if (!ig_buffer_reserve(zeros, size - zeros->size))
            return ig_no_memory(err);
        memset(zeros->data + zeros->size, 0, size - zeros->size);
        zeros->size = size;
    }
    *vector =
        (ingest_vector){(int64_t)rows, (uint8_t *)zeros->data, zeros->data, zeros->data, true};
    return INGEST_OK;
}

void ig_vector_store_free(ig_vector_store *store)
{
    ingest_buffer_free(&store->fixed);
    ingest_buffer_free(&store->text);
}
