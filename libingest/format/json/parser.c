/*
 * The parallel half of the JSON grammar: a block's records to cells. Records mostly repeat their
 * keys and layout, so the text between two values is first compared with what stood there last.
 */
#include "format/json/cut.h"
#include "format/json/index.h"
#include "format/json/slice.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SLICE_TEXT = 256 * 1024,
    MOST_LEFT_OUT = 4,
    MAX_PATH = 4096,             /* each path repeats its parent's, so they need a bound */
    KEY_BYTES_KEPT = 16 << 20,   /* from one slice to the next */
    KEY_BYTES_A_COLUMN = 8 << 10 /* on top of that, within one slice */
};

typedef struct parser {
    ig_json_cursor cursor;
    ig_json_place place;
    const ingest_error *fault;
    char *at;
    bool at_record;
    size_t field_limit;
    ig_json_index index;
    ig_json_walk walk;
    ig_json_keys keys;
    ig_json_member *record;
    ig_cells view;
    ig_json_slice slice;
} parser;

static inline size_t common_size(const char *a, const char *b)
{
    uint64_t same = ig_mask16(ig_load16(a) == ig_load16(b)) |
                    ig_mask16(ig_load16(a + 16) == ig_load16(b + 16)) << 16;
    return (size_t)__builtin_ctzll(~same);
}

static inline bool predicts(const ig_json_gap *gap, const char *at)
{
    size_t common = common_size(gap->text, at);
    if (IG_LIKELY(gap->size - 1U < common))
        return true;
    return common == 32 && gap->size - 33U < common_size(gap->text + 32, at + 32);
}

static char *too_many_keys(parser *self, const char *at)
{
    return ig_json_fault(&self->cursor, at,
                         "the records have more than %" PRId64 " different keys; if that is meant, "
                         "raise \"columns\" in \"limits\"",
                         self->cursor.limits->columns);
}

static char *repeated_key(parser *self, const ig_json_member *member, const char *at)
{
    const char *key = member->path + member->path_size - member->key_size;
    return ig_json_fault(&self->cursor, at,
                         "one object has the key \"%.*s\" twice, so a value would be lost; rename "
                         "or remove one of them",
                         (int)ig_utf8_cut(key, member->key_size, 100), key);
}

/* From a key's quote to its value. */
static char *read_key(parser *self, ig_json_member *object, char *key, ig_json_member **member)
{
    ig_json_cursor *cursor = &self->cursor;
    if (*key != '"')
        return ig_json_expected(cursor, key, "a key in double quotes");
    char *key_end = key + 1;
    char *at = ig_json_read_string(cursor, key, &key_end);
    if (!at)
        return nullptr;
    size_t size = (size_t)(key_end - key - 1);
    if (object->path_size + size > MAX_PATH)
        return ig_json_fault(cursor, key,
                             "a key, with those around it, is longer than %d bytes and cannot name "
                             "a column; shorten it",
                             MAX_PATH);
    *member = ig_json_keys_get(&self->keys, object, key + 1, size);
    if (!*member)
        return ig_json_no_memory(cursor);
    if ((int64_t)(self->keys.bytes / KEY_BYTES_A_COLUMN) - 2 * KEY_BYTES_KEPT / KEY_BYTES_A_COLUMN >
        cursor->limits->columns)
        return too_many_keys(self, key);
    at = ig_json_skip_space(cursor, at);
    return *at == ':' ? ig_json_skip_space(cursor, at + 1) : ig_json_expected(cursor, at, "`:`");
}

/* Read what `gap` did not predict, and make it the prediction. */
static __attribute__((noinline)) char *read_gap(parser *self, ig_json_member *object,
                                                ig_json_gap *gap, char *start)
{
    ig_json_cursor *cursor = &self->cursor;
    int64_t line = cursor->line;
    gap->size = 0;
    gap->member = nullptr;
    memcpy(gap->text, start, sizeof gap->text);
    char *at = ig_json_skip_space(cursor, start);
    if (*at == '}')
        at++;
    else if (gap == &object->after_brace)
        at = read_key(self, object, at, &gap->member);
    else if (*at == ',')
        at = read_key(self, object, ig_json_skip_space(cursor, at + 1), &gap->member);
    else
        return ig_json_expected(cursor, at, "`,` or `}`");
    /* A CR at the end could be half of a CRLF next time. */
    if (at && (size_t)(at - start) <= sizeof gap->text && at[-1] != '\r') {
        gap->size = (uint32_t)(at - start);
        gap->lines = (uint16_t)(cursor->line - line);
        gap->last_line_size = (uint16_t)(at - cursor->text - cursor->line_start);
    }
    return at;
}

/* Many writers leave nulls out, so the gaps after the predicted members are worth a try. */
static __attribute__((noinline)) ig_json_gap *gap_further_on(const ig_json_member *object,
                                                             ig_json_gap *gap, const char *at)
{
    if (gap == &object->after_brace)
        return nullptr;
    for (int left_out = 0; left_out < MOST_LEFT_OUT && gap->member; left_out++) {
        gap = &gap->member->after_value;
        if (predicts(gap, at))
            return gap;
    }
    return nullptr;
}

/* `*member` is the one whose value follows, or NULL at the object's end. */
static inline char *pass_gap(parser *self, ig_json_member *object, ig_json_gap *gap, char *at,
                             ig_json_member **member)
{
    if (IG_UNLIKELY(!predicts(gap, at))) {
        ig_json_gap *further = gap_further_on(object, gap, at);
        if (!further) {
            at = read_gap(self, object, gap, at);
            *member = gap->member;
            return at;
        }
        gap = further;
    }
    *member = gap->member;
    at += gap->size;
    if (gap->lines) {
        self->cursor.line += gap->lines;
        self->cursor.line_start = at - self->cursor.text - gap->last_line_size;
    }
    /* A longer run of white space than last time. */
    return IG_UNLIKELY((unsigned char)*at <= ' ') && gap->member
               ? ig_json_skip_space(&self->cursor, at)
               : at;
}

static __attribute__((noinline)) bool catch_up(parser *self, ig_json_member *member, const char *at)
{
    if (!ig_json_slice_catch_up(&self->slice, member))
        return ig_json_no_memory(&self->cursor);
    return (int64_t)self->slice.field_count <= self->cursor.limits->columns ||
           too_many_keys(self, at);
}

/* A value's text once it is unescaped or compacted. A null is IG_CELL_TEXT with none. */
typedef struct value {
    char *start, *end;
    ig_cell_kind kind;
} value;

IG_INLINE bool put(parser *self, ig_json_member *member, uint64_t serial, value found,
                   const char *at)
{
    size_t size = (size_t)(found.end - found.start);
    if (IG_UNLIKELY(size > self->field_limit))
        return ig_json_too_long(&self->cursor, at, "a value", "field_bytes",
                                (int64_t)self->field_limit);
    if (IG_UNLIKELY(member->filled != serial) && !catch_up(self, member, at))
        return false;
    member->filled = serial + 1;
    self->slice.cells[member->cells + self->slice.rows] =
        (ig_cell){(uint32_t)(found.start - self->cursor.text),
                  (uint32_t)size | (uint32_t)found.kind << IG_CELL_KIND_SHIFT};
    return true;
}

/* The closing quote of a short string without escapes; NULL for any other. */
IG_INLINE char *plain_string_end(const parser *self, char *text)
{
    uint64_t stops = ig_json_bits_from(self->index.stops, (size_t)(text - self->cursor.text));
    if (IG_UNLIKELY(!stops))
        return nullptr;
    char *end = text + __builtin_ctzll(stops);
    return IG_LIKELY(*end == '"') ? end : nullptr;
}

/* The end of a sound, short number without an exponent; NULL for anything else. */
IG_INLINE char *plain_number_end(const parser *self, char *at)
{
    uint64_t others = ig_json_bits_from(self->index.non_digits, (size_t)(at - self->cursor.text));
    const bool negative = *at == '-';
    const uint64_t later = (others & ~UINT64_C(1)) | UINT64_C(3) << 55;
    size_t size = (size_t)__builtin_ctzll(later);
    if (IG_UNLIKELY((others >> negative & 1) | ((at[negative] == '0') & (size > 1U + negative))))
        return nullptr;
    if (at[size] == '.') {
        size_t whole = size;
        size = (size_t)__builtin_ctzll(later & (later - 1));
        if (IG_UNLIKELY(size == whole + 1))
            return nullptr;
    }
    return IG_LIKELY(size < 55 && (at[size] | 0x20) != 'e') ? at + size : nullptr;
}

/* Any value but an object. */
IG_INLINE char *read_value(parser *self, const ig_json_member *member, char *at, value *found)
{
    ig_json_cursor *cursor = &self->cursor;
    char *rewritten_end = at;
    char *end;
    if (*at == '"') {
        if (IG_LIKELY(end = plain_string_end(self, at + 1))) {
            *found = (value){at + 1, end, IG_CELL_STRING};
            return end + 1;
        }
        end = ig_json_read_string(cursor, at, &rewritten_end);
        *found = (value){at + 1, rewritten_end, IG_CELL_STRING};
    } else if (*at <= '9') {
        end = plain_number_end(self, at);
        end = IG_LIKELY(end) ? end : ig_json_read_number(cursor, at);
        *found = (value){at, end, IG_CELL_NUMBER};
    } else if (*at == '[') {
        end = ig_json_walk_value(&self->walk, cursor, at, member->depth, &rewritten_end);
        *found = (value){at, rewritten_end, IG_CELL_JSON};
    } else {
        end = ig_json_read_word(cursor, at);
        *found = *at == 'n' ? (value){at, at, IG_CELL_TEXT} : (value){at, end, IG_CELL_BOOLEAN};
    }
    return end;
}

/* An object with no members gives no path a cell, so its own path gets the text "{}". */
static bool put_empty_object(parser *self, ig_json_member *object, uint64_t serial, char *end)
{
    end[-2] = '{';
    return put(self, object, serial, (value){end - 2, end, IG_CELL_JSON}, end);
}

static char *read_record(parser *self, char *at)
{
    const uint64_t serial = self->slice.first_serial + self->slice.rows;
    ig_json_member *object = self->record;
    ig_json_gap *gap = &object->after_brace;
    ig_json_member *member;
    for (at++; (at = pass_gap(self, object, gap, at, &member));) {
        if (!member) {
            if (!object->parent)
                return at;
            if (gap == &object->after_brace && !put_empty_object(self, object, serial, at))
                return nullptr;
            gap = &object->after_value;
            object = object->parent;
            continue;
        }
        if (IG_UNLIKELY(member->seen == serial))
            return repeated_key(self, member, at);
        member->seen = serial;
        if (*at == '{') {
            if ((int64_t)member->depth >= self->cursor.limits->json_depth)
                return ig_json_too_deep(&self->cursor, at);
            object = member;
            gap = &member->after_brace;
            at++;
            continue;
        }
        value found;
        at = read_value(self, member, at, &found);
        if (IG_UNLIKELY(!at || !put(self, member, serial, found, at)))
            return nullptr;
        gap = &member->after_value;
    }
    return nullptr;
}

/* From a record's brace to that of the first one left over, or to the block's end. */
static char *fill_slice(parser *self, char *at)
{
    ig_json_cursor *cursor = &self->cursor;
    ig_json_slice *slice = &self->slice;
    const char *first = at;
    do {
        char *start = at;
        ptrdiff_t line_start = cursor->line_start;
        slice->lines[slice->rows] = cursor->line;
        at = read_record(self, start);
        if (!at)
            return nullptr;
        if (at - start > cursor->limits->row_bytes || at - cursor->text > UINT32_MAX) {
            cursor->line = slice->lines[slice->rows];
            cursor->line_start = line_start;
            return ig_json_too_long(cursor, start, "a record", "row_bytes",
                                    cursor->limits->row_bytes);
        }
        slice->rows++;
        at = ig_json_next_record(cursor, at, &self->place);
    } while (at && at != cursor->end && slice->rows < slice->room && at - first < SLICE_TEXT);
    return at;
}

static bool prepare_keys(parser *self)
{
    if (self->keys.bytes > KEY_BYTES_KEPT) {
        ig_json_slice_forget(&self->slice);
        ig_json_keys_free(&self->keys);
        self->record = nullptr;
    }
    if (!self->record)
        self->record = ig_json_keys_get(&self->keys, nullptr, "", 0);
    return self->record != nullptr;
}

static ingest_status finish_block(const parser *self, ingest_error *err)
{
    if (self->fault)
        return ig_fail_at(err, self->fault->line, "%s", self->fault->message);
    if (self->place == IG_JSON_AT_START && !self->cursor.after_end)
        return ig_fail_at(err, 1,
                          "the file is empty; have it sent again, or with [] for no records");
    return INGEST_OK;
}

static ingest_status next(void *context, const ig_cells **cells, ingest_error *err)
{
    parser *self = context;
    ig_json_cursor *cursor = &self->cursor;
    *cells = nullptr;
    cursor->err = err;
    if (!self->at_record &&
        !ig_json_index_text(&self->index, cursor->text, (size_t)(cursor->end - cursor->text)))
        return ig_no_memory(err);
    if (!self->at_record)
        self->at = ig_json_next_record(cursor, self->at, &self->place);
    self->at_record = true;
    if (!self->at)
        return cursor->status;
    if (self->at == cursor->end)
        return finish_block(self, err);
    if (!prepare_keys(self))
        return ig_no_memory(err);
    ig_json_slice_start(&self->slice);
    self->at = fill_slice(self, self->at);
    if (!self->at)
        return cursor->status;
    ig_json_slice_finish(&self->slice, &self->view);
    self->view.text = cursor->text;
    self->view.ends_file = self->at == cursor->end && !cursor->after_end;
    *cells = &self->view;
    return INGEST_OK;
}

static void start(void *context, const void *file, ig_block *block)
{
    parser *self = context;
    ig_json_start from = ig_json_start_of(file, block);
    self->cursor = from.cursor;
    self->place = from.place;
    self->fault = from.fault;
    self->at = from.cursor.text;
    self->at_record = false;
    int64_t limit = from.cursor.limits->field_bytes;
    self->field_limit = limit < IG_CELL_MAX_SIZE ? (size_t)limit : IG_CELL_MAX_SIZE;
}

static void *parser_new(void)
{
    return calloc(1, sizeof(parser));
}

static void parser_free(void *context)
{
    parser *self = context;
    if (!self)
        return;
    ingest_buffer_free(&self->index.memory);
    ingest_buffer_free(&self->walk.closers);
    ig_json_keys_free(&self->keys);
    ig_json_slice_free(&self->slice);
    free(self);
}

const ig_grammar ig_json_grammar = {.open = ig_json_open,
                                    .cut = ig_json_cut,
                                    .close = ig_json_close,
                                    .parser_new = parser_new,
                                    .start = start,
                                    .next = next,
                                    .parser_free = parser_free};
