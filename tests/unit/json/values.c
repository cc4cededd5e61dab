#include "support/support.h"
#include "transcript.h"

static const struct {
    const char *json, *records, *rows;
} examples[] = {
    {"[]", nullptr, ""},
    {" [ \n ] \n", nullptr, ""},
    {"{}", nullptr, "1:\n"},
    {"{\"a\":1}\r\n\r\n{\"a\":2}\r{\"a\":3}{\"a\":4} {\"b\":5}", nullptr,
     "1: a=n:1\n3: a=n:2\n4: a=n:3\n4: a=n:4\n4: b=n:5\n"},
    {"[{\"a\":1}]\n[]\n[{\"a\":2}]", nullptr, "1: a=n:1\n3: a=n:2\n"},
    {"{\"a\":-0,\"b\":1.50E+03,\"c\":123456789012345678901234567890123456789}", nullptr,
     "1: a=n:-0 b=n:1.50E+03 c=n:123456789012345678901234567890123456789\n"},
    {"{\"a\":true,\"b\":false,\"c\":null,\"d\":\"\"}", nullptr, "1: a=b:true b=b:false d=s:\n"},
    {"{\"k\\u0000\":\"\\u0000\\\"\\\\\\/\\b\\f\\n\\r\\t\\u00E9\\ud83d\\ude00\"}\n{\"k\":1}",
     nullptr, "1: k<0>=s:<0>\"\\/<8><12><10><13><9>é😀\n2: k=n:1\n"},
    {"{\"a\":{\"b\":{\"c\":1},\"d\":{ }},\"a_b\":2}\n{\"a\":3}", nullptr,
     "1: a/b/c=n:1 a/d=j:{} a_b=n:2\n2: a=n:3\n"},
    {"{\"\":{\"\":1},\"a\":{\"a\":2}}", nullptr, "1: /=n:1 a/a=n:2\n"},
    {"{\"a\":[ 1 ,\n\" x\\n\" , {\"k\" : [ ] } ]}\n{\"a\":[]}", nullptr,
     "1: a=j:[1,\" x\\n\",{\"k\":[]}]\n3: a=j:[]\n"},
    {"{\"data\":[{\"a\":1},{\"a\":2}]}", nullptr, "1: data=j:[{\"a\":1},{\"a\":2}]\n"},
    {"{\"data\":[{\"a\":1},{\"a\":2}]}", "data", "1: a=n:1\n1: a=n:2\n"},
    {"{\"data\":[]}", "data", ""},
    {"{\"x\":{\"b\":[{\"no\":1}]},\"b\":[1],\"a\":{\"y\":[{\"b\":[2]}],\n\"\\u0062\":[{\"k\":1}]},"
     "\"n\":12345}",
     "a.b", "2: k=n:1\n"},
    {"{\"@odata.value\":[{\"k\":1}]}", "@odata.value", "1: k=n:1\n"},
    {"{\"r\":[{\"k\":1}],\"page\":1}\n{\"page\":2,\"r\":[{\"k\":2}]}\n", "r",
     "1: k=n:1\n2: k=n:2\n"},
};

START_TEST(each_form_of_json_gives_its_cells_at_every_block_size)
{
    ingest_error err = {};
    ingest_buffer rows = {};
    ig_parser *parser = ig_parser_new();
    json_source source =
        source_of(examples[_i].json, strlen(examples[_i].json), examples[_i].records);
    for (size_t block = 1; block < source.size + 2; block++) {
        OK(transcribe(parser, source, block, &rows, &err));
        ck_assert_str_eq(rows.data, examples[_i].rows);
    }
    ig_parser_free(parser);
    ingest_buffer_free(&rows);
}
END_TEST

typedef struct shape {
    uint64_t layout;
    char names[32];
    size_t rows, cells, most_cells;
    bool ends_file;
} shape;

static void measure(void *context, const ig_cells *cells)
{
    shape *seen = context;
    seen->layout = cells->layout;
    seen->ends_file = cells->ends_file;
    seen->rows += cells->rows;
    size_t count = cells->rows * cells->field_count;
    seen->cells += count;
    seen->most_cells = count > seen->most_cells ? count : seen->most_cells;
    for (size_t i = 0; i < cells->field_count && i + 1 < sizeof seen->names; i++)
        seen->names[i] = cells->fields[i].name[0];
}

static shape shape_of(ig_parser *parser, const char *json)
{
    ingest_error err = {};
    shape seen = {};
    OK(each_slice(parser, source_of(json, strlen(json), nullptr), ONE_BLOCK, measure, &seen, &err));
    ck_assert(seen.ends_file);
    return seen;
}

START_TEST(layout_stays_from_file_to_file_until_the_keys_change)
{
    ig_parser *parser = ig_parser_new();
    shape first = shape_of(parser, "{\"a\":1,\"b\":2}");
    shape same = shape_of(parser, "[{ \"a\": \"x\", \"b\": null }]");
    ck_assert_uint_eq(same.layout, first.layout);
    ck_assert_str_eq(same.names, "ab");
    const char *const others[][2] = {
        {"{\"a\":1}", "a"}, {"{\"a\":1,\"c\":1}", "ac"}, {"{\"c\":1,\"a\":1}", "ca"}, {"{}", ""}};
    for (size_t i = 0; i < IG_COUNT(others); i++) {
        shape other = shape_of(parser, others[i][0]);
        ck_assert_uint_gt(other.layout, same.layout);
        ck_assert_str_eq(other.names, others[i][1]);
        same = other;
    }
    ig_parser_free(parser);
}
END_TEST

START_TEST(sparse_records_keep_their_values_in_small_slices)
{
    enum { ROWS = 12000, KEYS = 9000, DENSE_ROWS = 3000 };
    ingest_error err = {};
    ingest_buffer json = {};
    ingest_buffer expected = {};
    ingest_buffer rows = {};
    for (int row = 0; row < ROWS; row++) {
        int key = row < DENSE_ROWS ? 0 : row * 7919 % KEYS;
        ig_buffer_format(&json, "{\"id\":%d,\"k%d\":true}\n", row, key);
        ig_buffer_format(&expected, "%d: id=n:%d k%d=b:true\n", row + 1, row, key);
    }
    ig_parser *parser = ig_parser_new();
    OK(transcribe(parser, source_of(json.data, json.size, nullptr), ONE_BLOCK, &rows, &err));
    ck_assert(strcmp(rows.data, expected.data) == 0);
    shape seen = shape_of(parser, json.data);
    ck_assert_uint_le(seen.most_cells, 100000);
    ck_assert_uint_le(seen.cells, ROWS * KEYS / 20);
    ig_parser_free(parser);
    ingest_buffer_free(&json);
    ingest_buffer_free(&expected);
    ingest_buffer_free(&rows);
}
END_TEST

START_TEST(a_parser_that_has_forgotten_its_keys_reads_on_rightly)
{
    ingest_buffer json = {};
    ig_parser *parser = ig_parser_new();
    uint64_t layout = 0;
    for (int file = 0; file < 6000; file++) {
        ig_buffer_clear(&json);
        ig_buffer_format(&json, "{\"%c%03000d\":1}", 'a' + file % 26, file);
        shape seen = shape_of(parser, json.data);
        if (seen.layout == layout || seen.names[0] != 'a' + file % 26)
            ck_abort_msg("file %d has the keys of another", file);
        layout = seen.layout;
    }
    ig_parser_free(parser);
    ingest_buffer_free(&json);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_form_of_json_gives_its_cells_at_every_block_size, 0,
                        IG_COUNT(examples));
    tcase_add_test(tests, layout_stays_from_file_to_file_until_the_keys_change);
    tcase_add_test(tests, sparse_records_keep_their_values_in_small_slices);
    tcase_add_test(tests, a_parser_that_has_forgotten_its_keys_reads_on_rightly);
}
