#include "format/json/cut.h"

#include "format/json/depth.h"
#include "format/json/envelope.h"
#include "format/sweep.h"

#include <stdlib.h>

/* A block's state is its place, these flags, and above them the bytes of its first line so far. */
enum { PLACE_BITS = 3, FAULT_FOLLOWS = 4, COLUMN_SHIFT = 3 };

typedef struct json_file {
    const ingest_limits *limits;
    ig_json_place place;
    uint64_t column;
    ig_json_envelope envelope; /* with no path, the records are at the top */
    bool broken;
    ingest_error fault; /* last, and not cleared: most files are tiny and have none */
} json_file;

ingest_status ig_json_open(const char *, const ingest_rule *rule, const ingest_limits *limits,
                           void **file, ingest_error *err)
{
    json_file *self = malloc(sizeof *self);
    if (!self)
        return ig_no_memory(err);
    memset(self, 0, offsetof(json_file, fault));
    self->limits = limits;
    self->envelope.path = rule->records && *rule->records ? rule->records : nullptr;
    *file = self;
    return INGEST_OK;
}

void ig_json_close(void *file)
{
    if (file)
        ig_json_envelope_free(&((json_file *)file)->envelope);
    free(file);
}

static ig_json_cursor cursor_on(const json_file *self, const ig_block *block, size_t size)
{
    /* A block of objects ends before a brace, and one of any other kind never inside a record. */
    return (ig_json_cursor){.text = block->text.data,
                            .end = block->text.data + size,
                            .after_end = block->last ? '\0' : '{',
                            .line = block->first_line,
                            .line_start = -(ptrdiff_t)(block->state >> COLUMN_SHIFT),
                            .limits = self->limits};
}

ig_json_start ig_json_start_of(const void *file, ig_block *block)
{
    const json_file *self = file;
    block->text.data[block->end] = '\0';
    return (ig_json_start){cursor_on(self, block, block->end),
                           (ig_json_place)(block->state & PLACE_BITS),
                           block->state & FAULT_FOLLOWS ? &self->fault : nullptr};
}

/* No string holds a line end, so `}` and `{` with one between them can only be two records. */
static char *last_object_start(char *text, char *end)
{
    for (char *before = end, *at; (at = memrchr(text, '\n', (size_t)(before - text)));) {
        char *after = at;
        while (ig_json_is_space(*after))
            after++;
        for (before = at; before > text && ig_json_is_space(before[-1]);)
            before--;
        if (*after == '{' && before > text && before[-1] == '}')
            return after;
    }
    return text + ig_json_whole_records(text, (size_t)(end - text)).size;
}

/* From an array's bracket or the end of an element, past the whole elements that follow. */
static char *pass_elements(json_file *self, char *at, const char *end)
{
    char *inside = at + (self->place != IG_JSON_AFTER_ELEMENT);
    ig_json_extent extent = ig_json_whole_records(inside, (size_t)(end - inside));
    if (!extent.size)
        return at;
    self->place = extent.closed ? IG_JSON_AMONG_ARRAYS : IG_JSON_AFTER_ELEMENT;
    return inside + extent.size;
}

static char *cut_plain(json_file *self, ig_json_cursor *cursor)
{
    char *at = cursor->text;
    for (;;) {
        while (ig_json_is_space(*at))
            at++;
        if (self->place == IG_JSON_AT_START && *at == '{')
            self->place = IG_JSON_AMONG_OBJECTS;
        if (self->place == IG_JSON_AMONG_OBJECTS)
            return last_object_start(at, cursor->end);
        if (self->place != IG_JSON_AFTER_ELEMENT && *at != '[')
            return at;
        char *end = pass_elements(self, at, cursor->end);
        if (end == at || self->place == IG_JSON_AFTER_ELEMENT)
            return end;
        at = end;
    }
}

/* The byte after the text's last line end, or NULL. */
static const char *last_line(const char *text, const char *end)
{
    const char *feed = memrchr(text, '\n', (size_t)(end - text));
    const char *rest = feed ? feed + 1 : text;
    const char *carriage_return = memrchr(rest, '\r', (size_t)(end - rest));
    return carriage_return ? carriage_return + 1 : feed ? rest : nullptr;
}

static void count_lines(ig_json_cursor *cursor, const char *at, const char *end)
{
    const char *line = last_line(at, end);
    if (line) {
        cursor->line += ig_count_lines(at, (size_t)(line - at));
        cursor->line_start = line - cursor->text;
    }
}

/* After a fault, gives the end of the last array before it. */
static char *cut_enveloped(json_file *self, ig_json_cursor *cursor)
{
    for (char *at = cursor->text;;) {
        if (self->place != IG_JSON_AFTER_ELEMENT) {
            bool at_records;
            char *stop = ig_json_envelope_read(&self->envelope, cursor, at, &at_records);
            if (!stop || !at_records)
                return stop ? stop : at;
            at = stop;
        }
        char *end = pass_elements(self, at, cursor->end);
        if (end == at || self->place == IG_JSON_AFTER_ELEMENT)
            return cursor->after_end ? end : cursor->end;
        ig_json_envelope_pass(&self->envelope);
        count_lines(cursor, at, end);
        at = end;
    }
}

/* No record ends in this text. Say so now if that is a fault, such as a quote gone astray. */
static void check_open_record(const json_file *self, ig_json_cursor *cursor)
{
    bool in_envelope = self->envelope.path && self->place != IG_JSON_AFTER_ELEMENT &&
                       (*cursor->text != '[' || !self->envelope.matched);
    ig_json_cursor start = *cursor;
    ig_json_place place = self->place;
    ig_json_walk walk = {};
    char *at = in_envelope ? nullptr : ig_json_next_record(cursor, cursor->text, &place);
    if (at) {
        start = *cursor;
        ig_json_walk_value(&walk, cursor, at, 0, nullptr);
    }
    ingest_buffer_free(&walk.closers);
    if (cursor->status == INGEST_ERR_CONTENT && ig_json_near_end(cursor, cursor->fault_at))
        cursor->status = INGEST_OK;
    if (cursor->status == INGEST_OK && at && cursor->end - at > self->limits->row_bytes) {
        *cursor = start;
        ig_json_too_long(cursor, at, "a record", "row_bytes", self->limits->row_bytes);
    }
}

static ingest_status fail_as(const ingest_error *fault, ingest_error *err)
{
    if (err)
        *err = *fault;
    return fault->status;
}

ingest_status ig_json_cut(void *file, ig_block *block, size_t *used, ingest_error *err)
{
    json_file *self = file;
    if (self->broken)
        return fail_as(&self->fault, err);
    block->state = self->column << COLUMN_SHIFT | self->place;
    ig_json_cursor cursor = cursor_on(self, block, block->text.size);
    cursor.err = &self->fault;
    char *end = self->envelope.path ? cut_enveloped(self, &cursor)
                : block->last       ? cursor.end
                                    : cut_plain(self, &cursor);
    if (end == cursor.text && !block->last && cursor.status == INGEST_OK)
        check_open_record(self, &cursor);
    block->start = 0;
    block->end = (size_t)(end - cursor.text);
    *used = block->last ? block->text.size : block->end;
    if (cursor.status != INGEST_OK) {
        /* A fault inside an array can look like one after it, so the parser has the first word. */
        self->broken = true;
        block->state |= FAULT_FOLLOWS;
        return block->end && cursor.status == INGEST_ERR_CONTENT ? INGEST_OK
                                                                 : fail_as(&self->fault, err);
    }
    if (self->envelope.walk.closers.size && self->place == IG_JSON_AT_START)
        self->place = IG_JSON_AMONG_ARRAYS;
    if (!block->last) {
        const char *line = last_line(cursor.text, end);
        self->column = line ? (uint64_t)(end - line) : self->column + *used;
    }
    return INGEST_OK;
}
