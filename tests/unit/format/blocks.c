/* The reader: results do not depend on the path that scans a file, or on where it is cut. */
#include "reading.h"
#include "support/support.h"

#include "base/text.h"
#include "format/sweep.h"

static ig_parser *parser;
static reading r;
static ingest_buffer text;
static ingest_buffer expected;

static void set_up(void)
{
    parser = ig_parser_new();
    r = reading_defaults();
}

static void tear_down(void)
{
    ig_parser_free(parser);
    ingest_buffer_free(&r.result);
    ingest_buffer_free(&text);
    ingest_buffer_free(&expected);
}

#define PICK(seed, options) (options)[seeded_next(seed) % IG_COUNT(options)]

static const char *const line_ends[] = {"\n", "\n", "\r\n", "\r", "\n\n", "\r\n,,\r\n"};

/* Add a cell to the file, and what it means to `expected`. */
static void add_cell(uint64_t *seed, bool regular)
{
    static const struct {
        const char *written;
        const char *meant;
    } cells[] = {
        {"7", "7"},
        {"plain words", "plain words"},
        {"Zoë 東京 🙂", "Zoë 東京 🙂"},
        {" padded\t", "padded"},
        {"\"a,b\"", "a,b"},
        {"\"\"\"\"", "\""},
        {"\" x\"\",\"\"y \"", " x\",\"y "},
        {"\"two\r\nlines\n,\n\"", "two\r\nlines\n,\n"},
        {"\"a value that is long enough to cover a whole chunk, with \"\" in it\n as well\"",
         "a value that is long enough to cover a whole chunk, with \" in it\n as well"},
        /* The scanner declines these three. */
        {"5\"", "5\""},
        {"2\"\" x 3\" y", "2\"\" x 3\" y"},
        {"  \"q\n\" ", "q\n"},
    };
    size_t choice = seeded_next(seed) % (IG_COUNT(cells) - (regular ? 3 : 0));
    ig_buffer_text(&text, cells[choice].written);
    ig_buffer_text(&expected, cells[choice].meant);
}

static void make_table(uint64_t *seed, size_t rows, bool regular)
{
    ig_buffer_clear(&text);
    ig_buffer_clear(&expected);
    ig_buffer_text(&text, "one,two,three");
    ig_buffer_text(&expected, "one|two|three");
    for (size_t row = 0; row < rows; row++) {
        ig_buffer_text(&text, PICK(seed, line_ends));
        ig_buffer_char(&expected, '/');
        if (r.lines)
            ig_buffer_format(&expected, "%d:", 1 + (int)ig_count_lines(text.data, text.size));
        for (size_t column = 0; column < 3; column++) {
            ig_buffer_text(&text, column ? "," : "");
            ig_buffer_text(&expected, column ? "|" : "");
            if (column == 2 || seeded_next(seed) % 5)
                add_cell(seed, regular);
        }
    }
    ig_buffer_text(&text, seeded_next(seed) % 2 ? PICK(seed, line_ends) : "");
}

/* Check makes a system call for each assertion that it evaluates, so compare first. */
static void expect_on_every_path(void)
{
    for (int path = (int)reading_defaults().path; path >= IG_CSV_LIBCSV; path--) {
        r.path = (ig_csv_path)path;
        const char *got = read_csv(&r, parser, text.data, text.size);
        if (strcmp(got, expected.data) != 0 || r.file_ends != (r.status == INGEST_OK))
            ck_abort_msg("path %d, blocks of %zu:\n%.600s\ngave %.600s\nnot %.600s", path,
                         r.block_size, text.data, got, expected.data);
    }
}

START_TEST(every_path_gives_the_meant_cells_and_lines_at_every_block_boundary)
{
    uint64_t seed = 1;
    r.lines = true;
    for (int round = 0; round < 4; round++) {
        make_table(&seed, 20, round % 2);
        for (r.block_size = 4; r.block_size <= text.size + 1; r.block_size++)
            expect_on_every_path();
    }
}
END_TEST

START_TEST(every_path_gives_the_meant_cells_across_slices_and_full_blocks)
{
    uint64_t seed = 2;
    for (int regular = 0; regular < 2; regular++) {
        make_table(&seed, 25000, regular);
        expect_on_every_path();
    }
}
END_TEST

START_TEST(the_scanner_agrees_with_libcsv_on_damaged_files)
{
    static const char damage[] = {'"', '"', ',', '\n', '\r', ' ', 'x'};
    uint64_t seed = 3;
    size_t refused = 0;
    const size_t rounds = 1500;
    for (size_t round = 0; round < rounds; round++) {
        make_table(&seed, 1 + round % 20, round % 4);
        text.data[14 + seeded_next(&seed) % (text.size - 14)] = PICK(&seed, damage);
        r.path = IG_CSV_LIBCSV;
        r.block_size = 16 + seeded_next(&seed) % text.size;
        const char *by_libcsv = read_csv(&r, parser, text.data, text.size);
        refused += r.status != INGEST_OK;
        ig_buffer_clear(&expected);
        ig_buffer_text(&expected, by_libcsv);
        expect_on_every_path();
    }
    ck_assert(refused > rounds / 10 && refused < rounds * 9 / 10);
}
END_TEST

START_TEST(skipped_lines_and_wide_encodings_survive_every_block_boundary)
{
    ig_buffer_add(&text, "\xFF\xFE", 2);
    for (const char *c = "Title\r\n\r\nid\tv\r\n1\t\xE9\r\n2\tb\r\n\t\r\nTotal\r\nEnd\r\n\r\n"; *c;
         c++)
        ig_buffer_add(&text, (char[]){*c, 0}, 2);
    ig_buffer_text(&expected, "id|v/4:1|é/5:2|b");
    r.rule = (ingest_rule){.encoding = "UTF-16", .skip_rows = 2, .skip_footer = 2};
    r.lines = true;
    for (r.block_size = 4; r.block_size <= text.size + 1; r.block_size++)
        expect_on_every_path();
}
END_TEST

START_TEST(faults_far_into_a_file_name_their_line)
{
    static const char *const endings[][2] = {
        {"nut,1,2\r\n", "!100002: this row has 3 fields"},
        {"caf\xE9,1\r\n", "!100002: byte 0xE9 at offset 700013 "},
        {"Total,200000\r\n", "!100002: the last row (\"Total\")"},
        {"Total,3\r\n", "item|qty/nut|2/"},
    };
    ig_buffer_text(&text, "item,qty\r\n");
    for (int i = 0; i < 100000; i++)
        ig_buffer_text(&text, "nut,2\r\n");
    size_t size = text.size;
    for (size_t i = 0; i < IG_COUNT(endings); i++) {
        ig_buffer_truncate(&text, size);
        ig_buffer_text(&text, endings[i][0]);
        const char *got = read_csv(&r, parser, text.data, text.size);
        ck_assert_msg(ig_starts_with(got, endings[i][1]), "%.200s", got);
    }
}
END_TEST

START_TEST(each_limit_admits_its_size_and_refuses_one_more)
{
    static const char *const cases[][2] = {
        {"a,b,c\nx,y,z\n\"wwww\",xxxx,y\n", "a|b|c/x|y|z/wwww|xxxx|y"},
        {"a,b,c,\nx,y,z,\n", "a|b|c/x|y|z"},
        {"a,b,c\nx,y,z\nx,yyyyy,z\n", "\"field_bytes\""},
        {"a,b,c\nx,y,z\nwwww,xxxx,yyyy\n", "\"row_bytes\""},
        {"a,b,c,d\n", "\"columns\""},
    };
    r.limits = (ingest_limits){.row_bytes = 13, .field_bytes = 4, .columns = 3};
    for (size_t i = 0; i < IG_COUNT(cases); i++) {
        const char *got = read_csv(&r, parser, cases[i][0], strlen(cases[i][0]));
        ck_assert_msg(strstr(got, cases[i][1]), "%s", got);
    }
}
END_TEST

START_TEST(the_layout_changes_only_with_the_header)
{
    read_csv(&r, parser, "ab,c\n1,2\n", 9);
    uint64_t first = r.layout;
    read_csv(&r, parser, "ab,c\n3,4\n", 9);
    ck_assert_uint_eq(r.layout, first);
    read_csv(&r, parser, "a,bc\n3,4\n", 9);
    ck_assert_uint_ne(r.layout, first);
}
END_TEST

START_TEST(the_vector_check_of_utf8_agrees_with_utf8proc)
{
    static const char *const letters[] = {"a",
                                          "é",
                                          "東",
                                          "🙂",
                                          "\xE0\xA0\x80",
                                          "\xED\x9F\xBF",
                                          "\xF0\x90\x80\x80",
                                          "\xF4\x8F\xBF\xBF"};
    uint64_t seed = 4;
    for (int round = 0; round < 10000; round++) {
        ig_buffer_clear(&text);
        for (size_t size = 1 + seeded_next(&seed) % 400; text.size < size;)
            ig_buffer_text(&text, round % 4 ? PICK(&seed, letters) : "a");
        text.data[seeded_next(&seed) % text.size] = (char)seeded_next(&seed);
        if (ig_utf8_sweep(text.data, text.size) != ig_utf8_valid(text.data, text.size))
            ck_abort_msg("round %d", round);
    }
}
END_TEST

START_TEST(options_that_cannot_work_and_unknown_extensions_name_the_key)
{
    ingest_error err;
    FAILS(ig_reader_check_rule(&(ingest_rule){.delimiter = "||"}, &err), INGEST_ERR_CONFIG,
          "delimiter");
    FAILS(ig_reader_check_rule(&(ingest_rule){.encoding = "ansi"}, &err), INGEST_ERR_CONFIG,
          "encoding");
    FAILS(ig_reader_check_rule(&(ingest_rule){.encoding = "ASCII//IGNORE"}, &err),
          INGEST_ERR_CONFIG, "encoding");
    FAILS(ig_reader_check_rule(&(ingest_rule){.skip_footer = -1}, &err), INGEST_ERR_CONFIG,
          "skip_footer");
    ig_reader *reader = nullptr;
    FAILS(ig_reader_open((ig_stream){}, "a.dat", &r.rule, &r.limits, &reader, &err),
          INGEST_ERR_CONTENT, "\"format\"");
    OK(ig_reader_open((ig_stream){}, "a.NDJSON.Gz", &r.rule, &r.limits, &reader, &err));
    ig_reader_close(reader);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, every_path_gives_the_meant_cells_and_lines_at_every_block_boundary);
    tcase_add_test(tests, every_path_gives_the_meant_cells_across_slices_and_full_blocks);
    tcase_add_test(tests, the_scanner_agrees_with_libcsv_on_damaged_files);
    tcase_add_test(tests, skipped_lines_and_wide_encodings_survive_every_block_boundary);
    tcase_add_test(tests, faults_far_into_a_file_name_their_line);
    tcase_add_test(tests, each_limit_admits_its_size_and_refuses_one_more);
    tcase_add_test(tests, the_layout_changes_only_with_the_header);
    tcase_add_test(tests, the_vector_check_of_utf8_agrees_with_utf8proc);
    tcase_add_test(tests, options_that_cannot_work_and_unknown_extensions_name_the_key);
}
