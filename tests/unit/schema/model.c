#include "load.h"

#include "base/buffer.h"
#include "support/support.h"

#define LOADS(self, name, text) \
    ck_assert_msg(loader_load(&(self), (sample){name, text}) == INGEST_OK, "%s", (self).err.message)

static void assert_stored_as(const ig_model *model, const char *expected)
{
    ingest_buffer text = {};
    ig_model_json(model, &text);
    ck_assert_str_eq(text.data, expected);
    ingest_buffer_free(&text);
}

START_TEST(a_stored_model_reads_back_and_settles)
{
    loader self = {};
    ingest_error err;
    ingest_buffer stored = {};
    ig_model *parsed;
    ck_assert_int_eq(loader_open(&self, nullptr), INGEST_OK);
    LOADS(self, "a.json", "{\"a\":{\"b\\u0000\":1},\"d\":\"13/01/2025\"}");
    LOADS(self, "a.csv", "d,x,X,x,%\n01/02/2025,1,2.5,true,NA\n");
    ig_model_json(self.model, &stored);
    OK(ig_model_parse(stored.data, &parsed, &err));
    OK(ig_model_adopt(parsed, ig_model_schema(self.model), &err));
    assert_stored_as(parsed, stored.data);
    ck_assert(ig_model_agrees(parsed, self.model));
    ck_assert(!ig_model_needs_rewrite(parsed, self.model));

    LOADS(self, "b.csv", "d,x,X,x,%\n03/04/2025,7,0.5,false,\n");
    assert_stored_as(self.model, stored.data);
    LOADS(self, "c.csv", "d,x,X,x,%\n,0.5,,,\n");
    ck_assert(ig_model_needs_rewrite(parsed, self.model));
    ig_model_free(parsed);
    ingest_buffer_free(&stored);
    loader_close(&self);
}

START_TEST(a_later_or_damaged_model_is_refused)
{
    ingest_error err;
    ig_model *model;
    FAILS(ig_model_parse("{\"v\":2}", &model, &err), INGEST_ERR_CORRUPT, "later release");
    FAILS(ig_model_parse("{\"v\":1,\"columns\":[{}]}", &model, &err), INGEST_ERR_CORRUPT,
          "cannot be read");
}

START_TEST(a_rejected_file_leaves_the_model_and_the_news_alone)
{
    loader self = {};
    ingest_buffer stored = {};
    ck_assert_int_eq(loader_open(&self, nullptr), INGEST_OK);
    LOADS(self, "a.csv", "n,d\n1,13/01/2025\n");
    ig_model_json(self.model, &stored);
    size_t told = self.news.drift.count;
    ck_assert_int_eq(loader_load(&self, (sample){"b.csv", "new,n,d\n1,x,01/13/2025\n"}),
                     INGEST_ERR_CONTENT);
    assert_stored_as(self.model, stored.data);
    ck_assert_uint_eq(self.news.drift.count, told);
    ingest_buffer_free(&stored);
    loader_close(&self);
}

START_TEST(another_engines_clock_readings_and_structs_are_respected)
{
    const ingest_column columns[] = {{.name = "at", .type = INGEST_TIMESTAMP, .zoneless = true},
                                     {.name = "a b", .type = INGEST_LONG},
                                     {.name = "a_b", .type = INGEST_LONG},
                                     {.name = "tags", .type = INGEST_OTHER}};
    loader self = {.rule.timezone = "Europe/Berlin"};
    ck_assert_int_eq(loader_open(&self, &(ingest_schema){IG_COUNT(columns), columns}), INGEST_OK);
    LOADS(self, "a.csv", "at,a_b,a b,tags\n2025-07-01 10:00,1,2,\n2025-07-01T09:00Z,3,4,\n");
    ck_assert_ptr_nonnull(strstr(self.rows.data, "\"2025-07-01T10:00:00\",\"a b\":2,\"a_b\":1,"));
    ck_assert_ptr_nonnull(strstr(self.rows.data, "\"2025-07-01T11:00:00\",\"a b\":4,\"a_b\":3,"));
    ck_assert_int_eq(loader_load(&self, (sample){"b.csv", "at,tags\n,x\n"}), INGEST_ERR_CONTENT);
    ck_assert_ptr_nonnull(strstr(self.err.message, "another engine"));
    loader_close(&self);
}

START_TEST(ten_thousand_columns_of_one_name_each_get_their_own)
{
    loader self = {};
    ingest_buffer text = {};
    for (int i = 0; i < 20000; i++)
        ig_buffer_format(&text, "%s%c", i < 10000 ? "a" : "1", i % 10000 < 9999 ? ',' : '\n');
    ck_assert_int_eq(loader_open(&self, nullptr), INGEST_OK);
    LOADS(self, "a.csv", text.data);
    ck_assert_str_eq(ig_model_schema(self.model)->columns[9999].name, "a_10000");
    ingest_buffer_free(&text);
    loader_close(&self);
}

START_TEST(any_mixture_of_values_fits_the_type_that_it_calls_for)
{
    static const char *const values[] = {"",
                                         "NA",
                                         "true",
                                         "7",
                                         "-0",
                                         "9007199254740993",
                                         "1.5",
                                         "1.234",
                                         "1,234",
                                         "1,5",
                                         "1,234.5",
                                         "1.234,5",
                                         "12 345",
                                         "123 456 789",
                                         "NaN",
                                         "007",
                                         "x",
                                         "2025-10-02",
                                         "2025-10-02 03:04",
                                         "01/02/2025",
                                         "13/02/2025",
                                         "02/13/2025"};
    uint64_t seed = 2;
    int loaded = 0;
    for (int table = 0; table < 1000; table++) {
        const char *marks[] = {nullptr, nullptr, ".", ","};
        loader self = {.rule = {.decimal_mark = marks[table % 4],
                                .date_order = (ingest_date_order)(table % 5 % 3)}};
        ck_assert_int_eq(loader_open(&self, nullptr), INGEST_OK);
        for (int file = 0; file < 3; file++) {
            char delimiter = ",;"[seeded_next(&seed) % 2];
            const char *text = ig_arena_format(&self.arena, "n%ca%cb", delimiter, delimiter);
            for (uint64_t cell = 0, count = 2 + seeded_next(&seed) % 2 * 2; cell < count; cell++)
                text = ig_arena_format(&self.arena, "%s%s%c\"%s\"", text, cell % 2 ? "" : "\n1",
                                       delimiter, values[seeded_next(&seed) % IG_COUNT(values)]);
            ingest_status status = loader_load(&self, (sample){"a.csv", text});
            loaded += status == INGEST_OK;
            if (status != INGEST_OK &&
                (status != INGEST_ERR_CONTENT || self.err.line < 2 || self.err.line > 3))
                ck_abort_msg("%s: %s", text, self.err.message);
        }
        loader_close(&self);
    }
    ck_assert_int_gt(loaded, 2000);
}

/* Records or a header of names that clash in every way, each with a value of its own. */
static void write_clashing_names(uint64_t *seed, bool json, int *next_value, ingest_buffer *out)
{
    static const char *const names[] = {"a", "A", "a!", "a_2", "A 2", "b", "B", "#", "_load_id"};
    for (int record = 0; record < (json ? 3 : 1); record++) {
        size_t count = 1 + seeded_next(seed) % 4, first = seeded_next(seed) % IG_COUNT(names);
        ig_buffer_text(out, json ? "{\"id\":0" : "id");
        for (size_t i = 0; i < count; i++) {
            size_t pick = json ? first + i : seeded_next(seed);
            ig_buffer_format(out, json ? ",\"%s\":" : ",%s", names[pick % IG_COUNT(names)]);
            if (json)
                ig_buffer_int(out, (*next_value)++);
        }
        ig_buffer_text(out, json ? "}" : "\n0");
        for (size_t i = 0; !json && i < count; i++)
            ig_buffer_format(out, ",%d", (*next_value)++);
        ig_buffer_char(out, '\n');
    }
}

START_TEST(no_clash_of_names_loses_a_value)
{
    const ingest_column_rule renamed = {.name = "b", .from = (const char *[]){"a_2", nullptr}};
    uint64_t seed = 1;
    for (int table = 0; table < 300; table++) {
        loader self = {.rule = {.columns = &renamed, .column_count = table % 2}};
        ck_assert_int_eq(loader_open(&self, nullptr), INGEST_OK);
        int next_value = 1;
        for (int file = 0; file < 6; file++) {
            ingest_buffer text = {};
            bool json = seeded_next(&seed) % 2;
            write_clashing_names(&seed, json, &next_value, &text);
            LOADS(self, json ? "a.json" : "a.csv", text.data);
            ingest_buffer_free(&text);
        }
        for (int value = 1; value < next_value; value++) {
            const char *wanted = ig_arena_format(&self.arena, ":%d,", value);
            if (!strstr(self.rows.data, wanted))
                ck_abort_msg("table %d lost %d", table, value);
        }
        loader_close(&self);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_stored_model_reads_back_and_settles);
    tcase_add_test(tests, a_later_or_damaged_model_is_refused);
    tcase_add_test(tests, a_rejected_file_leaves_the_model_and_the_news_alone);
    tcase_add_test(tests, another_engines_clock_readings_and_structs_are_respected);
    tcase_add_test(tests, ten_thousand_columns_of_one_name_each_get_their_own);
    tcase_add_test(tests, any_mixture_of_values_fits_the_type_that_it_calls_for);
    tcase_add_test(tests, no_clash_of_names_loses_a_value);
}
