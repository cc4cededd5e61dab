#include "support/support.h"

#include <ingest/batch.h>

static const ingest_column columns[] = {
    {.name = "city", .type = INGEST_STRING},
    {.name = "price", .type = INGEST_DECIMAL, .precision = 9, .scale = 2, .not_null = true},
    {.name = "seen", .type = INGEST_TIMESTAMP},
    {.name = "nested", .type = INGEST_OTHER},
};
static const int32_t offsets[] = {0, 4, 4};
static const int64_t numbers[4];
static const uint8_t first_only = 1;
static const ingest_vector vectors[] = {
    {1, &first_only, offsets, "Oslo", false}, {.values = numbers}, {.values = numbers}, {}};
static const ingest_schema schema = {4, columns};
static const ingest_batch batch = {&schema, 2, vectors};

START_TEST(an_exported_batch_shares_its_buffers_under_arrow_s_type_names)
{
    ingest_error err = {};
    struct ArrowSchema fields;
    struct ArrowArray array;
    OK(ingest_batch_to_arrow(&batch, &fields, &array, &err));
    const char *const formats[] = {"u", "d:9,2", "tsu:UTC", "n"};
    const int64_t buffers[] = {3, 2, 2, 0};
    const int64_t nulls[] = {1, 0, 0, 2};
    ck_assert_str_eq(fields.format, "+s");
    ck_assert_int_eq(array.n_children, 4);
    for (int i = 0; i < 4; i++) {
        ck_assert_str_eq(fields.children[i]->name, columns[i].name);
        ck_assert_str_eq(fields.children[i]->format, formats[i]);
        ck_assert_int_eq(fields.children[i]->flags, i == 1 ? 0 : ARROW_FLAG_NULLABLE);
        ck_assert_int_eq(array.children[i]->length, 2);
        ck_assert_int_eq(array.children[i]->n_buffers, buffers[i]);
        ck_assert_int_eq(array.children[i]->null_count, nulls[i]);
    }
    ck_assert_ptr_eq(array.children[0]->buffers[0], &first_only);
    ck_assert_ptr_eq(array.children[0]->buffers[1], offsets);
    ck_assert_ptr_eq(array.children[0]->buffers[2], vectors[0].text);
    fields.release(&fields);
    array.release(&array);
    ck_assert(!fields.release && !array.release);
}
END_TEST

START_TEST(a_child_that_was_moved_out_outlives_its_parent)
{
    ingest_error err = {};
    struct ArrowSchema fields;
    struct ArrowArray array;
    OK(ingest_batch_to_arrow(&batch, &fields, &array, &err));
    struct ArrowSchema field = *fields.children[0];
    struct ArrowArray child = *array.children[0];
    fields.children[0]->release = nullptr;
    array.children[0]->release = nullptr;
    fields.release(&fields);
    array.release(&array);
    ck_assert_str_eq(field.name, "city");
    ck_assert_ptr_eq(child.buffers[1], offsets);
    field.release(&field);
    child.release(&child);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_exported_batch_shares_its_buffers_under_arrow_s_type_names);
    tcase_add_test(tests, a_child_that_was_moved_out_outlives_its_parent);
}
