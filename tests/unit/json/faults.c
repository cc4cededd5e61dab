#include "support/support.h"
#include "transcript.h"

static const struct {
    const char *json, *records;
    int line;
    const char *words;
} faults[] = {
    {" \n", nullptr, 1, "empty"},
    {"[{\"a\":1},\n{\"a\":2}", nullptr, 2, "column 8, the file ends where JSON needs `,` or `]`"},
    {"[{\"a\":1},\n{\"a\":\"x", nullptr, 2, "cut off"},
    {"{\"a\":{\"b\":1}\n{\"a\":2}\n", nullptr, 2, "column 1, JSON needs `,` or `}` but has `{"},
    {"[{\"a\":1},]", nullptr, 1,
     "column 10, JSON needs a record in { } but has `]`; add it, or take"},
    {"{\"a\":1,}", nullptr, 1, "take out the comma"},
    {"{\"a\":[1,]}", nullptr, 1, "take out the comma"},
    {"{\"a\":1},\n{\"a\":2}", nullptr, 1, "need [ before the first"},
    {"[{\"a\":1} {\"a\":2}]", nullptr, 1, "column 10, JSON needs `,` or `]`"},
    {"[{\"a\":1}]x", nullptr, 1, "the file's end after the array"},
    {"[{\"a\":1}]{\"a\":1}", nullptr, 1, "the file's end after the array"},
    {"[{\"a\":1},\n2]", nullptr, 2, "each record must be an object"},
    {"[[1]]", nullptr, 1, "each record must be an object"},
    {"\"text\"", nullptr, 1, "each record must be an object"},
    {"```json\n{}\n```", nullptr, 1, "Markdown"},
    {"<html>", nullptr, 1, "web page"},
    {"{\"a\":1 // why\n}", nullptr, 1, "no comments"},
    {"{'a':1}", nullptr, 1, "double quotes"},
    {"{\"a\":NaN}", nullptr, 1, "no such number"},
    {"{\"a\":-Infinity}", nullptr, 1, "no such number"},
    {"{\"a\":None}", nullptr, 1, "spells it null"},
    {"{\"a\":007}", nullptr, 1, "leading zero"},
    {"{\"a\":+1}", nullptr, 1, "needs a value"},
    {"{\"a\":.5}", nullptr, 1, "needs a value"},
    {"{\"a\":1.}", nullptr, 1, "column 8, JSON needs a digit"},
    {"{\"a\":1.e5}", nullptr, 1, "column 8, JSON needs a digit"},
    {"{\"a\":1e+}", nullptr, 1, "column 9, JSON needs a digit"},
    {"{\"a\":nul}", nullptr, 1, "needs a value"},
    {"{\"a\":truer}", nullptr, 1, "column 10"},
    {"{\"a\" 1}", nullptr, 1, "needs `:`"},
    {"{\"a\":[1}}", nullptr, 1, "needs `,` or `]`"},
    {"{\"a\":\"C:\\dir\"}", nullptr, 1, "column 9, a backslash"},
    {"{\"a\":\"\\u12g4\"}", nullptr, 1, "a backslash"},
    {"{\"a\":\"\\ud83d!\"}", nullptr, 1, "\\ud83d is half of a surrogate pair"},
    {"{\"a\":[\"\\ude00\\ud83d\"]}", nullptr, 1, "\\ude00 is half"},
    {"{\"a\":\"x\ty\"}", nullptr, 1, "write it as \\u0009"},
    {"[{\"a\":\"x},\n{\"a\":\"y\"}]", nullptr, 1, "the line ends inside"},
    {"{\"a\":1,\"b\":2}\n{\"a\":1,\"\\u0061\":null}", nullptr, 2, "the key \"a\" twice"},
    {"{\"a\":{\"x\":1},\"a\":{\"y\":2}}", nullptr, 1, "the key \"a\" twice"},
    {"[{\"a\":\"\\n\\n\",\"b\":[\n1\n]},\n {\"a\":x}]", nullptr, 4, "column 7,"},
    {"{\"a\":1}{\"a\":1}{\"a\":1}{\"a\":x}", nullptr, 1, "column 27,"},
    {"{\"other\":[{\"a\":1}]}", "data", 1, "ends without \"data\""},
    {"{\"data\":{\"a\":1}}", "data", 1, "\"data\" is not an array"},
    {"[{\"a\":1}]", "data", 1, "take \"records\" out"},
    {"{\"data\":[],\"data\":[]}", "data", 1, "twice"},
    {"{\"n\":01,\"data\":[]}", "data", 1, "leading zero"},
    {"{\"data\":[\n{\"a\":1}\n],\"n\":tru}", "data", 3, "column 7, JSON needs a value"},
    {"{\"data\":[{\"a\":1}]", "data", 1, "cut off"},
    {"{\"data\":[{\"a\":1}],\"s\":\"\xe9\"}", "data", 1, "\"encoding\""},
    {"{\"data\":[{\"a\":1}},\n{\"a\":2}]}", "data", 1, "column 17, JSON needs `,` or `]`"},
    {"", "data", 1, "empty"},
};

static void check_fault(json_source source, size_t block, int line, const char *words)
{
    ingest_error err = {};
    ingest_buffer rows = {};
    ig_parser *parser = ig_parser_new();
    FAILS(transcribe(parser, source, block, &rows, &err), INGEST_ERR_CONTENT, words);
    ck_assert_int_eq(err.line, line);
    ig_parser_free(parser);
    ingest_buffer_free(&rows);
}

START_TEST(each_fault_names_its_place_and_cause_at_every_block_size)
{
    json_source source = source_of(faults[_i].json, strlen(faults[_i].json), faults[_i].records);
    for (size_t block = 1; block < source.size + 2; block++)
        check_fault(source, block, faults[_i].line, faults[_i].words);
}
END_TEST

static const struct {
    const char *within, *past, *words;
} limited[] = {
    {"{\"a\":{\"b\":{\"c\":1}}}", "{\"a\":{\"b\":{\"c\":{}}}}", "\"json_depth\""},
    {"{\"a\":{\"b\":[1]}}", "{\"a\":{\"b\":[[]]}}", "\"json_depth\""},
    {"{\"a\":1,\"b\":{\"c\":1}}", "{\"a\":1,\"b\":{\"c\":1,\"d\":1}}", "\"columns\""},
    {"{\"a\":\"1234567\\n\"}", "{\"a\":\"123456789\"}", "\"field_bytes\""},
    {"{\"a\":[1, 2, 34]}", "{\"a\":[1,2,3,4]}", "\"records\""},
    {"{\"a\":1                       }", "{\"a\":1                        }", "\"row_bytes\""},
};

START_TEST(a_file_at_a_limit_is_read_and_one_past_it_is_refused)
{
    ingest_error err = {};
    ingest_buffer rows = {};
    const ingest_limits limits = {.row_bytes = 30, .field_bytes = 8, .columns = 2, .json_depth = 3};
    json_source within = source_of(limited[_i].within, strlen(limited[_i].within), nullptr);
    json_source past = source_of(limited[_i].past, strlen(limited[_i].past), nullptr);
    within.limits = past.limits = limits;
    ig_parser *parser = ig_parser_new();
    OK(transcribe(parser, within, ONE_BLOCK, &rows, &err));
    check_fault(past, ONE_BLOCK, 1, limited[_i].words);
    ig_parser_free(parser);
    ingest_buffer_free(&rows);
}
END_TEST

static const struct {
    const char *start, *repeated, *records, *words;
} endless[] = {
    {"[{\"a\":\"x},", "{\"a\":1},", nullptr, "needs `,` or `}`"},
    {"[", "1,", nullptr, "must be an object"},
    {"{\"a\":", "[", nullptr, "\"json_depth\""},
    {"{\"x\":", "[", "data", "\"json_depth\""},
    {"{\"", "k", nullptr, "\"row_bytes\""},
    {"{\"data\":[", "{\"a\":1},", nullptr, "name their array in the rule's \"records\""},
};

START_TEST(a_record_that_never_ends_is_refused_for_its_real_cause)
{
    ingest_buffer json = {};
    ig_buffer_text(&json, endless[_i].start);
    while (json.size < 100000)
        ig_buffer_text(&json, endless[_i].repeated);
    json_source source = source_of(json.data, json.size, endless[_i].records);
    source.limits.row_bytes = 10000;
    check_fault(source, 1000, 1, endless[_i].words);
    ingest_buffer_free(&json);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_fault_names_its_place_and_cause_at_every_block_size, 0,
                        IG_COUNT(faults));
    tcase_add_loop_test(tests, a_file_at_a_limit_is_read_and_one_past_it_is_refused, 0,
                        IG_COUNT(limited));
    tcase_add_loop_test(tests, a_record_that_never_ends_is_refused_for_its_real_cause, 0,
                        IG_COUNT(endless));
}
