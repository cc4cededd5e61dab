/* Engines from the public structs. */
#include "base/clock.h"
#include "config/location.h"
#include "support/support.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#define OPTIONS(...) (&(ingest_options){.struct_size = sizeof(ingest_options), __VA_ARGS__})
#define RULE(...) (&(ingest_rule){.struct_size = sizeof(ingest_rule), __VA_ARGS__})
#define LOG(...) (&(ingest_log_options){.struct_size = sizeof(ingest_log_options), __VA_ARGS__})

static ingest_error err;
static ingest_engine *engine;
static int destroyed;

static void close_engine(void)
{
    ingest_close(engine);
}

static const ig_table *table_of(const char *rule)
{
    return ig_engine_rule(engine, rule)->table;
}

START_TEST(no_options_give_the_documented_defaults_and_create_nothing)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    OK(ingest_open("inbox", nullptr, &engine, &err));
    OK(ingest_add_rule(engine, RULE(.name = "t", .match = "*"), &err));
    ck_assert_str_eq(engine->archive.path, scratch_path("archive"));
    ck_assert_str_eq(table_of("t")->name, "delta:tables/t");
    ck_assert_str_eq(((ig_log *)engine->logs.items[0])->name, "jsonl:audit");
    ck_assert_int_eq(engine->settle, 2 * IG_SECOND);
    ck_assert_int_eq(engine->limits.row_bytes, 64 << 20);
    ck_assert_uint_eq(engine->threads, 1);
    ck_assert_int_eq(rmdir(engine->base), 0);
}
END_TEST

START_TEST(random_spellings_of_a_path_resolve_as_the_file_system_resolves_them)
{
    static const char *const detours[] = {"./", "/", "a/../", "a/b/../../", "a//./b/.././../"};
    scratch_write("a/b/file", "", 0);
    OK(ingest_open("inbox", nullptr, &engine, &err));
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        const char *text = "./", *path;
        for (uint64_t count = seeded_next(&seed) % 6; count--;)
            text = ig_arena_format(&engine->arena, "%s%s", text,
                                   detours[seeded_next(&seed) % IG_COUNT(detours)]);
        text = ig_arena_format(&engine->arena, "%s%s", text, round % 2 ? "a/b/" : "a/b/..");
        OK(ig_resolve_path(engine, "key", text, &path, &err));
        char *real = realpath(text, nullptr);
        ck_assert_str_eq(path, real);
        free(real);
    }
}
END_TEST

START_TEST(every_spelling_of_one_table_shares_one_sink)
{
    scratch_write("tables/other", "", 0);
    ck_assert_int_eq(symlink("tables", "link"), 0);
    OK(ingest_open("inbox", nullptr, &engine, &err));
    const char *absolute = ig_arena_format(&engine->arena, "delta:%s", scratch_path("tables/a"));
    OK(ingest_add_rule(engine, RULE(.name = "b", .sink = "delta:./x/../tables//a/"), &err));
    OK(ingest_add_rule(engine, RULE(.name = "a"), &err));
    OK(ingest_add_rule(engine, RULE(.name = "c", .sink = absolute), &err));
    OK(ingest_add_rule(engine, RULE(.name = "d", .sink = "delta:link/a"), &err));
    ck_assert_uint_eq(engine->tables.count, 1);
    ck_assert_str_eq(table_of("d")->name, "delta:tables/a");
    FAILS(ingest_add_rule(engine, RULE(.name = "e", .sink = "files:tables/a"), &err),
          INGEST_ERR_CONFIG, "other options");
}
END_TEST

START_TEST(a_servers_public_name_holds_no_secret)
{
    static const char *const cases[][2] = {
        {"postgresql://user:secret@DB.example:5432/sales", "db.example/sales"},
        {"postgres://db.example/sales?password=secret&port=6", "db.example/sales,port=6"},
        {"postgresql://user:se@c/ret@db.example/sales", "db.example/sales"},
        {"postgresql://db.example/sales?user=a@b&password=secret", "db.example/sales"},
        {"postgresql:///sales?host=/run/db&sslpassword=secret", "/sales,host=/run/db"},
    };
    for (size_t i = 0; i < IG_COUNT(cases); i++) {
        ingest_buffer name = {};
        ig_url_public(cases[i][0], &name);
        ck_assert_str_eq(name.data, cases[i][1]);
        ingest_buffer_free(&name);
    }
}
END_TEST

START_TEST(a_refused_rule_or_log_leaves_nothing_behind)
{
    OK(ingest_open("inbox", OPTIONS(.audit = ""), &engine, &err));
    FAILS(ingest_add_rule(engine, RULE(.name = "t", .regex = "("), &err), INGEST_ERR_CONFIG,
          "regex");
    FAILS(ingest_add_rule(engine, RULE(.name = "t", .sink = "lake"), &err), INGEST_ERR_CONFIG,
          "delta:PATH");
    FAILS(ingest_add_rule(engine, RULE(.name = "t", .on_changed = 9), &err), INGEST_ERR_CONFIG,
          "on_changed");
    FAILS(ingest_add_rule(engine, &(ingest_rule){.name = "t"}, &err), INGEST_ERR_CONFIG,
          "struct_size");
    ck_assert_int_eq(ingest_add_rule(engine, RULE(.name = ".."), nullptr), INGEST_ERR_CONFIG);
    FAILS(ingest_add_log(engine, LOG(.type = "command"), &err), INGEST_ERR_CONFIG, "argv");
    ck_assert_uint_eq(engine->rules.count + engine->tables.count + engine->logs.count, 0);
    OK(ingest_add_rule(engine, RULE(.name = "t", .match = "*"), &err));
}
END_TEST

START_TEST(a_rule_is_copied_deeply_at_the_callers_struct_sizes)
{
    /* As a release that had no "from" yet would lay them out, and one with more fields. */
    struct older {
        uint32_t struct_size;
        const char *name, *type;
    };
    struct newer {
        ingest_rule known;
        int64_t later;
    };
    char name[] = "zip";
    struct older *columns = malloc(2 * sizeof *columns);
    ck_assert_ptr_nonnull(columns);
    columns[0] = (struct older){sizeof *columns, "qty", "long"};
    columns[1] = (struct older){sizeof *columns, name, "string"};
    struct newer rule = {.known = {.struct_size = sizeof rule,
                                   .name = "t",
                                   .column_count = 2,
                                   .columns = (const void *)columns}};
    OK(ingest_open("inbox", nullptr, &engine, &err));
    OK(ingest_add_rule(engine, &rule.known, &err));
    free(columns);
    *name = '?';
    const ingest_column_rule *kept = ig_engine_rule(engine, "t")->spec.columns;
    ck_assert_str_eq(kept[1].name, "zip");
    ck_assert_str_eq(kept[1].type, "string");
    ck_assert_ptr_null(kept[0].from);

    ingest_rule old = {.struct_size = offsetof(ingest_rule, since), .name = "u", .since = "unread"};
    OK(ingest_add_rule(engine, &old, &err));
}
END_TEST

static void count_destroy(void *)
{
    destroyed++;
}

static ingest_storage borrowed_local(const char *scheme, ingest_storage local)
{
    static ingest_storage_vtable slots;
    slots = *local.vtable;
    slots.destroy = count_destroy;
    return (ingest_storage){scheme, &slots, local.self};
}

START_TEST(the_callers_storages_come_first_and_are_freed_even_if_opening_fails)
{
    ingest_storage local;
    OK(ingest_storage_local(&local, &err));
    ingest_storage mine[] = {borrowed_local("s3", local), borrowed_local("mem", local)};
    FAILS(ingest_open("inbox", OPTIONS(.storages = mine, .storage_count = 2, .settle = "soon"),
                      &engine, &err),
          INGEST_ERR_CONFIG, "settle");
    ck_assert_ptr_null(engine);
    ck_assert_int_eq(destroyed, 2);
    OK(ingest_open("S3://bucket/In//",
                   OPTIONS(.storages = mine, .storage_count = 2, .archive = "mem://a"), &engine,
                   &err));
    ck_assert_str_eq(engine->inbox.path, "s3://bucket/In");
    ck_assert(engine->inbox.storage->vtable->destroy == count_destroy);
    local.vtable->destroy(local.self);
}
END_TEST

static ingest_status count_records(void *self, const ingest_record *, size_t count, ingest_error *)
{
    *(size_t *)self += count;
    return INGEST_OK;
}

/* A vtable cut off before its optional slots, in memory that ends there too. */
static void *cut_vtable(const void *vtable, uint32_t size)
{
    void *cut = malloc(size);
    ck_assert_ptr_nonnull(cut);
    memcpy(cut, vtable, size);
    return memcpy(cut, &size, sizeof size);
}

START_TEST(plug_ins_built_with_shorter_vtables_load_files)
{
    ingest_sink sink;
    ingest_store store;
    size_t records = 0;
    ingest_audit_vtable log = {.append = count_records, .destroy = count_destroy};
    OK(ingest_sink_open(&(ingest_sink_options){.struct_size = sizeof(ingest_sink_options),
                                               .type = "sqlite",
                                               .path = scratch_path("t.db"),
                                               .table = "t"},
                        nullptr, &sink, &err));
    OK(ingest_store_memory(&store, &err));
    void *cut[] = {cut_vtable(sink.vtable, offsetof(ingest_sink_vtable, scan)),
                   cut_vtable(store.vtable, offsetof(ingest_store_vtable, lock)),
                   cut_vtable(&log, offsetof(ingest_audit_vtable, flush))};
    OK(ingest_open("inbox", OPTIONS(.settle = "0"), &engine, &err));
    OK(ingest_add_sink(engine, "old", (ingest_sink){cut[0], sink.self}, &err));
    OK(ingest_set_store(engine, (ingest_store){cut[1], store.self}, &err));
    OK(ingest_add_audit_log(engine, "old", (ingest_audit_log){cut[2], &records}, &err));
    for (size_t i = 0; i < IG_COUNT(cut); i++)
        free(cut[i]);
    OK(ingest_add_rule(engine, RULE(.name = "t", .match = "*.csv", .sink = "old"), &err));

    scratch_write("inbox/a.csv", "n\n1\n2\n", 6);
    ingest_result *result;
    OK(ingest_run(engine, &result, &err));
    ck_assert_int_eq(result->rows, 2);
    ck_assert_uint_gt(records, 0);
    ingest_result_free(result);
    ck_assert_int_ne(ingest_undo(engine, nullptr, "a.csv", nullptr, &err), INGEST_OK);
}
END_TEST

START_TEST(a_config_cut_or_damaged_anywhere_opens_or_fails_with_a_line)
{
    static const char whole[] =
        "{\"inbox\": \"in\\\"box\", \"settle\": 1.5e0,\n \"audit\": [], \"limits\": {\"columns\": "
        "9},\n"
        " \"rules\": [{\"name\": \"t\", \"match\": [\"$${a}\", \"\\u00e9\"], \"header\": false,\n"
        "  \"columns\": {\"a\": \"long\", \"b\": {\"from\": [\"c\"]}}}]}";
    static const char damage[] = "{}[]\",:\\$0 \n\1";
    uint64_t seed = 2;
    int opened = 0;
    for (size_t round = 0; round < 1500; round++) {
        char text[sizeof whole];
        memcpy(text, whole, sizeof text);
        size_t size = round < sizeof whole ? round : sizeof whole - 1;
        if (round >= sizeof whole)
            text[seeded_next(&seed) % size] = damage[seeded_next(&seed) % sizeof damage];
        unlink("ingest.json");
        scratch_write("ingest.json", text, size);
        ingest_engine *made;
        ingest_status status = ingest_open_config("ingest.json", 0, &made, &err);
        ck_assert_msg(status == INGEST_OK ||
                          (status == INGEST_ERR_CONFIG && err.line >= 1 && err.line <= 5 && !made),
                      "%s", err.message);
        opened += status == INGEST_OK;
        ingest_close(made);
    }
    ck_assert_int_gt(opened, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, nullptr, close_engine);
    tcase_add_test(tests, no_options_give_the_documented_defaults_and_create_nothing);
    tcase_add_test(tests, random_spellings_of_a_path_resolve_as_the_file_system_resolves_them);
    tcase_add_test(tests, every_spelling_of_one_table_shares_one_sink);
    tcase_add_test(tests, a_servers_public_name_holds_no_secret);
    tcase_add_test(tests, a_refused_rule_or_log_leaves_nothing_behind);
    tcase_add_test(tests, a_rule_is_copied_deeply_at_the_callers_struct_sizes);
    tcase_add_test(tests, the_callers_storages_come_first_and_are_freed_even_if_opening_fails);
    tcase_add_test(tests, plug_ins_built_with_shorter_vtables_load_files);
    tcase_add_test(tests, a_config_cut_or_damaged_anywhere_opens_or_fails_with_a_line);
}
