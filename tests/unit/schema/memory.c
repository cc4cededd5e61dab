#include "load.h"

#include "base/buffer.h"
#include "support/allocations.h"
#include "support/support.h"

static ingest_status load_all(ingest_buffer *outcome)
{
    static const sample files[] = {
        {"a.csv", "Größe,a,a,amount,d,skip\n1,2,x,12x,01/02/2025,1\n-,3,y,4,,2\n"},
        {"b.json", "[{\"größe\":1.5,\"k\":{\"x\":1}},{\"GRÖSSE\":2,\"d\":\"13/01/2025\"}]"}};
    const ingest_column_rule columns[] = {
        {.name = "qty", .type = "long", .from = (const char *[]){"amount", "k.x", nullptr}},
        {.name = "skip", .drop = true}};
    loader self = {.rule = {.columns = columns,
                            .column_count = IG_COUNT(columns),
                            .null_values = (const char *[]){"-", nullptr},
                            .timezone = "Europe/Berlin",
                            .on_mismatch = INGEST_MISMATCH_RESCUE}};
    ingest_status status = loader_open(&self, nullptr);
    for (size_t i = 0; status == INGEST_OK && i < IG_COUNT(files); i++)
        status = loader_load(&self, files[i]);
    if (status == INGEST_OK) {
        ig_model_json(self.model, outcome);
        ig_model_describe(self.model, self.typing, outcome);
        ig_buffer_format(outcome, "%s %zu %zu", self.rows.data, self.news.drift.count,
                         self.news.warnings.count);
        status = ig_buffer_status(outcome, nullptr);
    }
    loader_close(&self);
    return status;
}

START_TEST(a_failed_allocation_gives_an_error_or_the_whole_result)
{
    ingest_buffer expected = {};
    ck_assert_int_eq(load_all(&expected), INGEST_OK);
    long failures = 0;
    for (bool failed = true; failed; failures++) {
        ingest_buffer outcome = {};
        fail_allocation(failures + 1);
        ingest_status status = load_all(&outcome);
        failed = stop_failing_allocations();
        if (status == INGEST_OK)
            ck_assert_str_eq(outcome.data, expected.data);
        else
            ck_assert_int_eq(status, INGEST_ERR_MEMORY);
        ingest_buffer_free(&outcome);
    }
    ck_assert_int_gt(failures, 100);
    ingest_buffer_free(&expected);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_failed_allocation_gives_an_error_or_the_whole_result);
}
