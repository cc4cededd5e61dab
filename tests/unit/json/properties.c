/* Seeded files whose rows are known from how they were made. */
#include "format/json/depth.h"
#include "format/sweep.h"
#include "support/support.h"
#include "transcript.h"

typedef enum form { ARRAY, OBJECTS, WRAPPED, FORMS } form;

typedef struct maker {
    uint64_t seed;
    bool regular; /* the same white space everywhere, which the parser can predict */
    ingest_buffer json, rows;
} maker;

static size_t pick(maker *self, size_t count)
{
    return (size_t)(seeded_next(&self->seed) >> 8) % count;
}

static void put(maker *self, const char *token)
{
    static const char *const spaces[] = {"", "", " ", "\n", "\r\n\t", "\r", "\n            "};
    ig_buffer_text(&self->json, self->regular ? "\n " : spaces[pick(self, IG_COUNT(spaces))]);
    ig_buffer_text(&self->json, token);
}

/* Writes any value but an object, and its cell's text to `cell`. */
static ig_cell_kind make_value(maker *self, ingest_buffer *cell)
{
    static const char *const pieces[][2] = {
        {"\\\\", "\\"}, {"\\\"", "\""},   {"}{", "}{"},
        {"],[", "],["}, {"\\n", "\n"},    {"\\ud83d\\ude00", "😀"},
        {"é", "é"},     {"\\u00e9", "é"}, {"thirty-one bytes of plain text.", nullptr}};
    static const char *const numbers[] = {"0", "-12", "3.25", "1e-7", "12345678901234567890.5E+10"};
    static const char *const array[] = {"[", "{", "\"]\\\"\"", ":", "[", "]", "}",
                                        ",", "{", "}",         ",", "1", "]"};
    ig_cell_kind kind = (ig_cell_kind)pick(self, 5);
    if (kind == IG_CELL_STRING) {
        put(self, "\"");
        for (size_t count = pick(self, 5); count; count--) {
            const char *const *piece = pieces[pick(self, IG_COUNT(pieces))];
            ig_buffer_text(&self->json, piece[0]);
            ig_buffer_text(cell, piece[1] ? piece[1] : piece[0]);
        }
        ig_buffer_char(&self->json, '"');
    } else if (kind == IG_CELL_JSON) {
        for (size_t i = 0; i < IG_COUNT(array); i++) {
            put(self, array[i]);
            ig_buffer_text(cell, array[i]);
        }
    } else {
        const char *word = kind == IG_CELL_NUMBER ? numbers[pick(self, IG_COUNT(numbers))]
                           : kind == IG_CELL_TEXT ? "null"
                           : pick(self, 2)        ? "true"
                                                  : "false";
        put(self, word);
        ig_buffer_text(cell, word);
    }
    return kind;
}

/* From after the opening brace. Gives the number of members. */
static size_t make_members(maker *self, json_row *row, const char *parent, int depth)
{
    static const char *const keys[] = {
        "a", "ab", "a key that is past 32 bytes with its quotes",
        "a key that is past 32 bytes with its quoteZ",
        "a key so long that no prediction can hold it, with or without its indentation"};
    size_t count = 0;
    for (size_t i = 0; i < IG_COUNT(keys); i++) {
        if (pick(self, 5) < 1 + (size_t)depth)
            continue;
        if (count++)
            put(self, ",");
        put(self, ig_arena_format(&row->arena, "\"%s\"", keys[i]));
        put(self, ":");
        const char *path = ig_arena_join(&row->arena, parent, keys[i]);
        ingest_buffer cell = {};
        ig_cell_kind kind = IG_CELL_JSON;
        if (pick(self, 5)) {
            kind = make_value(self, &cell);
        } else {
            put(self, "{");
            ig_buffer_text(&cell, "{}");
            kind = make_members(self, row, path, depth + 2) ? IG_CELL_TEXT : kind;
        }
        if (kind != IG_CELL_TEXT)
            row_add(row, path, strlen(path), kind, cell.data, cell.size);
        ingest_buffer_free(&cell);
    }
    put(self, "}");
    return count;
}

static void make_bystander(maker *self)
{
    ingest_buffer unused = {};
    put(self, "\"rows\":");
    make_value(self, &unused);
    ingest_buffer_free(&unused);
}

static json_source make_file(maker *self, form shape)
{
    if (shape == WRAPPED) {
        put(self, "{");
        make_bystander(self);
        put(self, ",\"result\":{\"rows\":");
    }
    put(self, shape == OBJECTS ? "" : "[");
    for (size_t left = 1 + pick(self, 4); left; left--) {
        json_row row = {};
        put(self, "{");
        int64_t line = 1 + ig_count_lines(self->json.data, self->json.size);
        make_members(self, &row, "", 0);
        row_finish(&row, line, &self->rows);
        put(self, shape != OBJECTS && left > 1 ? "," : "");
    }
    if (shape != OBJECTS)
        put(self, "]");
    if (shape == WRAPPED) {
        put(self, "},");
        make_bystander(self);
        put(self, "}");
    }
    return source_of(self->json.data, self->json.size, shape == WRAPPED ? "result.rows" : nullptr);
}

static void check_rows(ig_parser *parser, const maker *self, json_source source,
                       ingest_buffer *rows)
{
    ingest_error err = {};
    for (size_t block = 1; block < source.size + 2; block++)
        if (transcribe(parser, source, block, rows, &err) ||
            strcmp(rows->data, self->rows.data) != 0)
            ck_abort_msg("blocks of %zu: %s\n%.1500s\n%.1500s", block, err.message, rows->data,
                         self->rows.data);
}

static void check_cut_off(ig_parser *parser, const maker *, json_source source, ingest_buffer *rows)
{
    ingest_error err = {};
    while (source.size--)
        if (transcribe(parser, source, 1 + source.size % 97, rows, &err) != INGEST_ERR_CONTENT)
            ck_abort_msg("the first %zu bytes were accepted", source.size);
}

static void for_each_file(form shape,
                          void (*check)(ig_parser *, const maker *, json_source, ingest_buffer *))
{
    ig_parser *parser = ig_parser_new();
    ingest_buffer rows = {};
    for (uint64_t seed = 1; seed <= 8; seed++) {
        maker self = {.seed = seed * FORMS + shape, .regular = seed % 2};
        check(parser, &self, make_file(&self, shape), &rows);
        ingest_buffer_free(&self.json);
        ingest_buffer_free(&self.rows);
    }
    ingest_buffer_free(&rows);
    ig_parser_free(parser);
}

START_TEST(rows_and_their_lines_are_the_same_at_every_block_boundary)
{
    for_each_file((form)_i, check_rows);
}
END_TEST

START_TEST(an_array_or_document_cut_off_at_any_byte_is_refused)
{
    for_each_file(ARRAY, check_cut_off);
    for_each_file(WRAPPED, check_cut_off);
}
END_TEST

static ig_json_extent whole_records_bytewise(const char *text, size_t size)
{
    ig_json_extent extent = {};
    bool in_string = false;
    bool escaped = false;
    int depth = 0;
    for (size_t i = 0; i < size && !extent.closed; i++) {
        in_string ^= text[i] == '"' && !escaped;
        escaped = text[i] == '\\' && !escaped;
        depth += !in_string && strchr("[{", text[i]);
        if (!in_string && strchr("]}", text[i]) && --depth <= 0)
            extent = (ig_json_extent){i + 1, depth < 0};
    }
    return extent;
}

START_TEST(both_bracket_scans_agree_with_one_that_goes_a_byte_at_a_time)
{
    maker self = {.seed = 7};
    for (int round = 0; round < 20000; round++) {
        char text[400] = {};
        size_t size = pick(&self, 300);
        for (size_t i = 0; i < size; i++)
            text[i] = "[[{{]}}\"\"\\\\\\x,"[pick(&self, 14)];
        ig_json_extent expected = whole_records_bytewise(text, size);
        ig_json_extent fast = ig_json_whole_records(text, size);
        ig_json_extent portable = ig_json_whole_records_portably(text, size);
        if (fast.size != expected.size || portable.size != expected.size ||
            fast.closed != expected.closed || portable.closed != expected.closed)
            ck_abort_msg("the scans differ on %s", text);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, rows_and_their_lines_are_the_same_at_every_block_boundary, 0, FORMS);
    tcase_add_test(tests, an_array_or_document_cut_off_at_any_byte_is_refused);
    tcase_add_test(tests, both_bracket_scans_agree_with_one_that_goes_a_byte_at_a_time);
}
