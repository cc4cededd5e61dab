/*
 * Serves the input as a table's log to every part of the Delta sink that reads one. Its pieces,
 * between form feeds, are the commits from version 0 on. A first piece that starts as a Parquet
 * file does is instead the checkpoint of version 0, and runs to the end.
 */
#include "base/input.h"
#include "base/text.h"
#include "sink/builtin.h"
#include "sink/delta/partition.h"
#include "sink/delta/scan.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_FILES = 8 };

typedef struct log_files {
    size_t count;
    char names[MOST_FILES][48];
    ingest_buffer texts[MOST_FILES];
} log_files;

static ingest_status open_file(void *self, const char *path, const char *, unsigned, void **reader,
                               ingest_error *err)
{
    log_files *log = self;
    for (size_t i = 0; i < log->count; i++) {
        *reader = &log->texts[i];
        if (strcmp(ig_base_name(path), log->names[i]) == 0)
            return INGEST_OK;
    }
    return ingest_fail(err, INGEST_ERR_NOT_FOUND, "no %s", path);
}

static ingest_status close_file(void *, ingest_error *)
{
    return INGEST_OK;
}

static ingest_status stat_file(void *self, const char *path, ingest_entry *entry, ingest_error *err)
{
    void *text = nullptr;
    IG_TRY(open_file(self, path, nullptr, 0, &text, err));
    *entry = (ingest_entry){.size = text ? ((ingest_buffer *)text)->size : 0};
    return INGEST_OK;
}

static ingest_status list_files(void *self, const char *, const char *after, unsigned,
                                ingest_entry_fn each, void *context, ingest_error *err)
{
    log_files *log = self;
    for (size_t i = 0; i < log->count; i++)
        if (!after || strcmp(log->names[i], after) > 0)
            IG_TRY(each(context, &(ingest_entry){.name = log->names[i]}, err));
    return INGEST_OK;
}

static ingest_status refuse_removal(void *, const char *path, const char *, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_IO, "%s is read-only", path);
}

static void split(const char *data, size_t size, log_files *log)
{
    bool checkpoint = size >= 4 && memcmp(data, "PAR1", 4) == 0;
    for (size_t at = 0; at < size && log->count < MOST_FILES; log->count++) {
        const char *end = checkpoint ? nullptr : memchr(data + at, '\f', size - at);
        size_t length = end ? (size_t)(end - data) - at : size - at;
        log->texts[log->count] = (ingest_buffer){.data = (char *)data + at, .size = length};
        snprintf(log->names[log->count], sizeof log->names[0], "%020zu.%s", log->count,
                 checkpoint ? "checkpoint.parquet" : "json");
        at += length + 1;
    }
}

static void use_sink(const ingest_storage *storage)
{
    const ingest_selection selections[] = {
        {.what = INGEST_SELECT_SMALL},
        {.what = INGEST_SELECT_LOADS, .loads = &(int64_t){2}, .load_count = 1},
    };
    ingest_sink sink;
    ingest_error err;
    ingest_head head = {};
    int64_t deleted;
    if (ig_delta_sink(&(ingest_sink_options){.path = "t"}, storage, &sink, &err) != INGEST_OK)
        abort();
    if (sink.vtable->head(sink.self, &head, &err) == INGEST_OK && head.schema) {
        for (size_t i = 0; i < IG_COUNT(selections); i++) {
            if (sink.vtable->begin(sink.self, head.schema, &err) != INGEST_OK)
                break;
            sink.vtable->take(sink.self, &selections[i], &err);
            sink.vtable->abort(sink.self);
        }
        sink.vtable->vacuum(sink.self, -1, &deleted, &err);
    }
    sink.vtable->destroy(sink.self);
}

static void read_partition_values(const ig_delta_scan *scan)
{
    ig_column_builder values = {};
    for (size_t i = 0; i < scan->files.count; i++) {
        const ig_delta_live_file *file = scan->files.items[i];
        for (size_t j = 0; j < scan->shape.partitions.count; j++) {
            const ingest_column *column =
                &((ig_delta_field *)scan->shape.partitions.items[j])->column;
            const char *text =
                ig_json_get_text(ig_json_get(file->add, "partitionValues"), column->name);
            ig_delta_partition_fill(column, text, 2, &values, nullptr);
        }
    }
    ig_column_free(&values);
}

/* What the sink reaches only with real data files, or by writing. */
static void use_parts(const ingest_storage *storage)
{
    ig_delta_table table = {*storage, "t", "t/" IG_DELTA_LOG};
    ig_delta_snapshot snapshot = {.table = &table};
    ig_delta_scan scan = {};
    ingest_buffer metadata = {};
    ig_delta_forget(&snapshot);
    if (ig_delta_refresh(&snapshot, true, nullptr) == INGEST_OK &&
        ig_delta_scan_start(&scan, &snapshot, &(ingest_selection){}, false, nullptr) == INGEST_OK) {
        read_partition_values(&scan);
        ig_delta_shape_write(&scan.shape, ig_delta_metadata(&snapshot), 0, &metadata);
    }
    ingest_buffer_free(&metadata);
    ig_delta_scan_end(&scan);
    ig_delta_forget(&snapshot);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    log_files log = {};
    split((const char *)data, size, &log);
    ingest_storage_vtable vtable = {.list = list_files,
                                    .stat = stat_file,
                                    .open = open_file,
                                    .read = ig_input_of(&log.texts[0]).read,
                                    .close = close_file,
                                    .remove = refuse_removal};
    ingest_storage storage = {"file", &vtable, &log};
    use_sink(&storage);
    use_parts(&storage);
    return 0;
}
