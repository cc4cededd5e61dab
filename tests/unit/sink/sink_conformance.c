#include "support/support.h"

#include "base/error.h"

#include <ingest/conformance.h>

typedef struct subject {
    ingest_sink_options options;
    void (*spoil)(ingest_sink_vtable *slots); /* changes a copy of the built-in vtable */
    ingest_storage storage;
    size_t checks_run;
} subject;

static const ingest_sink_vtable *built_in;
static ingest_sink_vtable spoiled;

static ingest_status open_subject(void *context, const char *name, ingest_sink *out,
                                  ingest_error *err)
{
    subject *sink = context;
    sink->options.struct_size = sizeof sink->options;
    sink->options.path = scratch_path(sink->options.table ? "one.db" : name);
    sink->options.table = sink->options.table ? name : nullptr;
    IG_TRY(ingest_sink_open(&sink->options, &sink->storage, out, err));
    if (sink->spoil) {
        spoiled = *(built_in = out->vtable);
        sink->spoil(&spoiled);
        out->vtable = &spoiled;
    }
    return INGEST_OK;
}

static void count_check(void *context, const char *, const char *)
{
    ((subject *)context)->checks_run++;
}

static ingest_status check(subject *sink, unsigned flags, ingest_error *err)
{
    IG_TRY(ingest_storage_local(&sink->storage, err));
    ingest_status status = ingest_check_sink(open_subject, flags, count_check, sink, err);
    sink->storage.vtable->destroy(sink->storage.self);
    return status;
}

static const struct {
    ingest_sink_options options;
    size_t checks;
} built_ins[] = {
    {{.type = "sqlite", .table = ""}, 12},    {{.type = "files"}, 12},
    {{.type = "files", .format = "csv"}, 12}, {{.type = "files", .format = "jsonl"}, 12},
    {{.type = "files", .format = "raw"}, 11}, {{.type = "delta"}, 12},
};

START_TEST(every_built_in_sink_conforms)
{
    ingest_error err = {};
    subject sink = {.options = built_ins[_i].options};
    OK(check(&sink, 0, &err));
    ck_assert_uint_eq(sink.checks_run, built_ins[_i].checks);
}
END_TEST

static void lack_optional_slots(ingest_sink_vtable *slots)
{
    slots->struct_size = offsetof(ingest_sink_vtable, scan);
}

START_TEST(a_sink_with_a_short_vtable_is_spared_the_optional_checks)
{
    ingest_error err = {};
    subject sink = {.options = built_ins[0].options, .spoil = lack_optional_slots};
    OK(check(&sink, INGEST_CHECK_ONE_HANDLE, &err));
    ck_assert_uint_eq(sink.checks_run, 5);
}
END_TEST

static ingest_status commit_whatever(void *self, const ingest_receipt *receipt, ingest_error *err)
{
    ingest_status status = built_in->commit(self, receipt, err);
    return status == INGEST_ERR_CONFLICT ? INGEST_OK : status;
}

static void hide_conflicts(ingest_sink_vtable *slots)
{
    slots->commit = commit_whatever;
}

static ingest_status write_no_nulls(void *self, unsigned lane, const ingest_batch *batch,
                                    ingest_error *err)
{
    ingest_vector vectors[32];
    for (size_t i = 0; i < batch->schema->count; i++) {
        vectors[i] = batch->vectors[i];
        vectors[i].null_count = 0;
    }
    return built_in->write(self, lane, &(ingest_batch){batch->schema, batch->rows, vectors}, err);
}

static void lose_nulls(ingest_sink_vtable *slots)
{
    slots->write = write_no_nulls;
}

static ingest_status take_nothing(void *, const ingest_selection *, ingest_error *)
{
    return INGEST_OK;
}

static void keep_taken_rows(ingest_sink_vtable *slots)
{
    slots->take = take_nothing;
}

static const struct {
    void (*spoil)(ingest_sink_vtable *slots);
    const char *verdict;
} faults[] = {
    {hide_conflicts, "should give INGEST_ERR_CONFLICT"},
    {lose_nulls, "in place of \"a null\""},
    {keep_taken_rows, "row 0 of load 2 is in the table 1 times"},
};

START_TEST(a_broken_sink_is_found_out)
{
    ingest_error err = {};
    subject sink = {.options = built_ins[0].options, .spoil = faults[_i].spoil};
    FAILS(check(&sink, INGEST_CHECK_ONE_HANDLE, &err), INGEST_ERR_FILES, faults[_i].verdict);
}
END_TEST

static const struct {
    ingest_sink_options options;
    const char *complaint;
} wrong_options[] = {
    {{.path = "t"}, "\"type\" is"},
    {{.type = "mysql"}, "not \"mysql\""},
    {{.type = "sqlite", .path = "a.db"}, "needs \"table\""},
    {{.type = "sqlite", .path = "s3://bucket/a.db", .table = "t"}, "local \"path\""},
    {{.type = "delta", .path = "t", .format = "csv"}, "takes no \"format\""},
    {{.type = "files", .path = "t", .format = "xlsx"}, "not \"xlsx\""},
    {{.type = "postgres", .table = "t"}, "needs \"url\""},
};

START_TEST(a_missing_or_foreign_key_is_named)
{
    ingest_error err = {};
    ingest_sink_options options = wrong_options[_i].options;
    options.struct_size = sizeof options;
    ingest_sink sink;
    FAILS(ingest_sink_open(&options, &(ingest_storage){}, &sink, &err), INGEST_ERR_CONFIG,
          wrong_options[_i].complaint);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_built_in_sink_conforms, 0, IG_COUNT(built_ins));
    tcase_add_test(tests, a_sink_with_a_short_vtable_is_spared_the_optional_checks);
    tcase_add_loop_test(tests, a_broken_sink_is_found_out, 0, IG_COUNT(faults));
    tcase_add_loop_test(tests, a_missing_or_foreign_key_is_named, 0, IG_COUNT(wrong_options));
}
