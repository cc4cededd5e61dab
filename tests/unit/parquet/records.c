/* Nested records, through the writer and back through the reader. */
#include "samples.h"

#include "support/support.h"

#include <stdlib.h>

static ingest_error err;

/* Write `count` rows, which take turns among the members of a JSON array. */
static ingest_status write_json(const char *json, size_t count, ingest_buffer *file)
{
    cJSON *array = cJSON_Parse(json);
    const cJSON **rows = calloc(count + 1, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = i && rows[i - 1]->next ? rows[i - 1]->next : array->child;
    ingest_status status =
        ig_parquet_write_records(sample_fields, rows, count, output_to(file), &err);
    free(rows);
    cJSON_Delete(array);
    return status;
}

static ingest_status read_into(const ingest_buffer *file, const ig_record_field *field,
                               cJSON *found)
{
    ig_parquet_reader *reader;
    OK(ig_parquet_open(ig_input_of(file), &reader, &err));
    ingest_status status = ig_parquet_read_records(reader, field, collect_record, found, &err);
    ig_parquet_close(reader);
    return status;
}

static void assert_reads(const ingest_buffer *file, const ig_record_field *field, const char *json)
{
    cJSON *found = cJSON_CreateArray();
    OK(read_into(file, field, found));
    char *text = cJSON_PrintUnformatted(found);
    ck_assert_str_eq(text, json);
    cJSON_free(text);
    cJSON_Delete(found);
}

#define FULL                                                                                   \
    "{\"name\":\"\",\"size\":-3,\"fresh\":false,\"labels\":[\"a\",null],\"tags\":{\"k\":null," \
    "\"l\":\"v\"},\"place\":{\"floor\":2}}"
#define HOLLOW "{\"labels\":[],\"tags\":{},\"place\":{}}"
#define ROWS "[{\"item\":" FULL "},{\"other\":1},{\"item\":" HOLLOW "},{\"item\":{\"name\":null}}]"

START_TEST(empty_null_and_missing_members_stay_apart)
{
    ingest_buffer file = {};
    OK(write_json(ROWS, 4, &file));
    assert_reads(&file, sample_fields, "[" FULL "," HOLLOW ",{}]");
    ingest_buffer_free(&file);
}
END_TEST

START_TEST(what_the_file_lacks_is_null)
{
    static const ig_record_field newer[] = {{"colour", IG_RECORD_STRING, nullptr}, {}};
    ingest_buffer file = {};
    OK(write_json(ROWS, 4, &file));
    assert_reads(&file, &(ig_record_field){"item", IG_RECORD_STRUCT, newer}, "[{},{},{}]");
    assert_reads(&file, &(ig_record_field){"absent", IG_RECORD_STRUCT, newer}, "[]");
    ingest_buffer_free(&file);
}
END_TEST

START_TEST(records_cross_pages_and_row_groups)
{
    ingest_buffer file = {};
    OK(write_json("[{\"item\":{\"labels\":[\"a\",\"b\"]}},{}]", 50002, &file));
    cJSON *found = cJSON_CreateArray(), *item;
    OK(read_into(&file, sample_fields, found));
    int same = 0;
    cJSON_ArrayForEach (item, found)
        same += cJSON_GetArraySize(item->child) == 2 && cJSON_Compare(item, found->child, true);
    ck_assert_int_eq(same, 25001);
    cJSON_Delete(found);
    ingest_buffer_free(&file);
}
END_TEST

START_TEST(a_member_of_another_type_is_refused_both_ways)
{
    static const ig_record_field wrong[] = {{"labels", IG_RECORD_STRING_MAP, nullptr}, {}};
    ingest_buffer file = {};
    FAILS(write_json("[{\"item\":{\"place\":{\"floor\":3000000000}}}]", 1, &file),
          INGEST_ERR_CORRUPT, "\"floor\"");
    OK(write_json(ROWS, 0, &file));
    FAILS(read_into(&file, &(ig_record_field){"item", IG_RECORD_STRUCT, wrong}, nullptr),
          INGEST_ERR_CORRUPT, "\"labels\"");
    ingest_buffer_free(&file);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, empty_null_and_missing_members_stay_apart);
    tcase_add_test(tests, what_the_file_lacks_is_null);
    tcase_add_test(tests, records_cross_pages_and_row_groups);
    tcase_add_test(tests, a_member_of_another_type_is_refused_both_ways);
}
