#include "base/builder.h"
#include "base/text.h"
#include "sink/builtin.h"
#include "sink/delta/live_file.h"

#include "fixture.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

storage_spy spy;
ingest_error err;

static const ingest_column columns[] = {{.name = "n", .type = INGEST_LONG},
                                        {.name = "part", .type = INGEST_STRING},
                                        {.name = INGEST_LOAD_ID, .type = INGEST_LONG}};
const ingest_schema test_schema = {IG_COUNT(columns), columns};

static ingest_storage local, watched;
static ingest_storage_vtable watched_vtable;
static void *commit_writer;
static ingest_sink sinks[64];
static size_t sink_count;

static ingest_status spy_list(void *self, const char *folder, const char *after, unsigned flags,
                              ingest_entry_fn each, void *context, ingest_error *why)
{
    spy.listings++;
    return local.vtable->list(self, folder, after, flags, each, context, why);
}

static ingest_status spy_open(void *self, const char *path, const char *version, unsigned flags,
                              void **reader, ingest_error *why)
{
    spy.opened++;
    return local.vtable->open(self, path, version, flags, reader, why);
}

/* No test here cuts the power, so none waits for the disk. */
static ingest_status spy_sync(void *, const char *const *, size_t, ingest_error *)
{
    spy.syncs++;
    return INGEST_OK;
}

static ingest_status spy_create(void *self, const char *path, unsigned flags, void **writer,
                                ingest_error *why)
{
    bool is_commit = ig_ends_with_fold(path, strlen(path), ".json");
    void (*pause)(void) = spy.before_next_commit;
    if (is_commit && pause) {
        spy.before_next_commit = nullptr;
        pause();
    }
    IG_TRY(local.vtable->create(self, path, flags | INGEST_CREATE_UNSYNCED, writer, why));
    commit_writer = is_commit ? *writer : nullptr;
    spy.most_writers += ++spy.writers > spy.most_writers;
    return INGEST_OK;
}

static ingest_status spy_finish(void *writer, ingest_error *why)
{
    answer given = writer == commit_writer ? spy.next_commit : ANSWER_TRULY;
    spy.writers--;
    if (given == ANSWER_TRULY)
        return local.vtable->finish(writer, why);
    spy.next_commit = ANSWER_TRULY;
    if (given == VANISH_AND_FAIL)
        local.vtable->discard(writer);
    else
        IG_TRY(local.vtable->finish(writer, why));
    return ingest_fail(why, given == LAND_BUT_SAY_TAKEN ? INGEST_ERR_EXISTS : INGEST_ERR_IO,
                       "timed out");
}

static void set_up(void)
{
    OK(ingest_storage_local(&local, &err));
    watched_vtable = *local.vtable;
    watched_vtable.list = spy_list;
    watched_vtable.open = spy_open;
    watched_vtable.sync = spy_sync;
    watched_vtable.create = spy_create;
    watched_vtable.finish = spy_finish;
    watched = (ingest_storage){local.scheme, &watched_vtable, local.self};
    spy = (storage_spy){};
}

void close_last_sink(void)
{
    sink_count--;
    sinks[sink_count].vtable->destroy(sinks[sink_count].self);
}

static void tear_down(void)
{
    while (sink_count)
        close_last_sink();
    local.vtable->destroy(local.self);
}

void use_fixture(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
}

ingest_sink open_sink(const char *partition_by)
{
    ingest_sink_options options = {.path = scratch_path("t"),
                                   .partition_by = (const char *[]){partition_by, nullptr}};
    ck_assert_uint_lt(sink_count, IG_COUNT(sinks));
    OK(ig_delta_sink(&options, &watched, &sinks[sink_count], &err));
    return sinks[sink_count++];
}

ingest_head head_of(ingest_sink sink)
{
    ingest_head head = {};
    OK(CALL(sink, head, &head, &err));
    return head;
}

ingest_status write_rows(ingest_sink sink, unsigned lane, int64_t load, int64_t first, size_t count,
                         int parts)
{
    ig_builder rows = {};
    const ingest_batch *batch;
    ingest_status status = ig_builder_start(&rows, &test_schema, &err);
    for (int64_t n = first; status == INGEST_OK && n < first + (int64_t)count; n++) {
        char part[24];
        ig_column_add(&rows.columns[0], &n, 0);
        ig_column_add(&rows.columns[1], part,
                      (size_t)snprintf(part, sizeof part, "%" PRId64, n % parts));
        ig_column_add(&rows.columns[2], &load, 0);
    }
    if (status == INGEST_OK)
        status = ig_builder_view(&rows, &batch, &err);
    if (status == INGEST_OK)
        status = CALL(sink, write, lane, batch, &err);
    ig_builder_free(&rows);
    return status;
}

ingest_status commit_as(ingest_sink sink, int64_t id, int64_t previous)
{
    char text[40];
    size_t size = (size_t)snprintf(text, sizeof text, "receipt %" PRId64, id);
    return CALL(sink, commit, &(ingest_receipt){id, previous, text, size}, &err);
}

int64_t stage_row(ingest_sink sink, int64_t n)
{
    int64_t previous = head_of(sink).receipt;
    OK(CALL(sink, begin, &test_schema, &err));
    OK(write_rows(sink, 0, n, n, 1, 1));
    return previous;
}

void append_row(ingest_sink sink, int64_t n)
{
    int64_t previous = stage_row(sink, n);
    OK(commit_as(sink, previous + 1, previous));
}

int64_t stage_rewrite(ingest_sink sink, ingest_selection selection)
{
    OK(CALL(sink, begin, &test_schema, &err));
    OK(CALL(sink, take, &selection, &err));
    int64_t rows = 0;
    for (;;) {
        const ingest_batch *batch;
        OK(CALL(sink, next, 0, &batch, &err));
        if (!batch)
            return rows;
        ingest_vector vectors[IG_COUNT(columns)];
        for (size_t i = 0; i < IG_COUNT(columns); i++)
            vectors[i] = batch->vectors[ingest_schema_find(batch->schema, columns[i].name)];
        OK(CALL(sink, write, 0, &(ingest_batch){&test_schema, batch->rows, vectors}, &err));
        rows += (int64_t)batch->rows;
    }
}

totals read_table(void)
{
    ingest_sink sink = open_sink(nullptr);
    totals found = {};
    const ingest_batch *batch;
    OK(CALL(sink, scan, &(ingest_selection){.only_column = "n"}, &err));
    do {
        OK(CALL(sink, next, 0, &batch, &err));
        for (size_t row = 0; batch && row < batch->rows; row++, found.rows++)
            found.sum += ingest_batch_long(batch, 0, row);
    } while (batch);
    close_last_sink();
    return found;
}

int count_files(const char *pattern)
{
    glob_t found = {};
    glob(pattern, 0, nullptr, &found);
    int count = (int)found.gl_pathc;
    globfree(&found);
    return count;
}

const char *first_file(const char *pattern)
{
    static char path[256];
    glob_t found = {};
    ck_assert_int_eq(glob(pattern, 0, nullptr, &found), 0);
    snprintf(path, sizeof path, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

void remove_files(const char *pattern)
{
    glob_t found = {};
    ck_assert_int_eq(glob(pattern, GLOB_BRACE, nullptr, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        ck_assert_int_eq(remove(found.gl_pathv[i]), 0);
    globfree(&found);
}

int count_live_files(void)
{
    ig_delta_table table = {local, "t", "t/" IG_DELTA_LOG};
    ig_delta_snapshot snapshot = {.table = &table};
    ig_arena arena = {};
    ig_list files = {};
    ig_delta_forget(&snapshot);
    OK(ig_delta_refresh(&snapshot, false, &err));
    OK(ig_delta_live_files(&snapshot, &arena, &files, &err));
    ig_arena_free(&arena);
    ig_delta_forget(&snapshot);
    return (int)files.count;
}

void write_version(int version, const char *text)
{
    char name[64];
    snprintf(name, sizeof name, "t/_delta_log/%020d.json", version);
    if (!text)
        abort();
    scratch_write(name, text, strlen(text));
}

void create_foreign(const char *configuration, const char *protocol, const char *field_metadata)
{
    char text[1024];
    snprintf(
        text, sizeof text,
        "{'protocol':{%s}}\n"
        "{'metaData':{'id':'theirs','name':'kept','format':{'provider':'parquet','options':{}},"
        "'schemaString':'{`type`:`struct`,`fields`:[{`name`:`n`,`type`:`long`,"
        "`nullable`:true,`metadata`:{%s}}]}','partitionColumns':[],'configuration':{%s}}}\n",
        protocol ? protocol : "'minReaderVersion':1,'minWriterVersion':2", field_metadata,
        configuration);
    ingest_buffer json = {};
    for (const char *at = text; *at; at++)
        ig_buffer_text(&json, *at == '\'' ? "\"" : *at == '`' ? "\\\"" : (char[]){*at, '\0'});
    write_version(0, json.data);
    ingest_buffer_free(&json);
}
