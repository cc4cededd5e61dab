/* The files sink's slots, and reading its files back. */
#include "sink/files/files.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/random.h"
#include "sink/builtin.h"

static ingest_status close_input(ig_files *sink, ingest_error *err)
{
    void *reader = sink->input.file.bytes.self;
    if (sink->input.decoder)
        sink->codec->free_decoder(sink->input.decoder);
    sink->input.decoder = sink->input.file.bytes.self = nullptr;
    return reader ? sink->storage.vtable->close(reader, err) : INGEST_OK;
}

/* End the transaction or scan, if there is one, and leave the storage as it is. */
static void end_work(ig_files *sink)
{
    ig_files_drop_output(sink);
    close_input(sink, nullptr);
    ig_map_free(&sink->taken);
    ig_arena_free(&sink->work);
    memset(&sink->input, 0, sizeof sink->input);
    sink->next = (ig_manifest){};
}

static void files_abort(void *self)
{
    ig_files *sink = self;
    ig_files_drop_output(sink);
    /* Number 0 is the receipt. */
    for (size_t i = !sink->next.staged_receipt; i <= sink->next.added.count; i++) {
        const char *staged =
            i ? ((ig_data_file *)sink->next.added.items[i - 1])->staged : sink->next.staged_receipt;
        const char *location = ig_files_at(sink, &sink->work, staged);
        if (location)
            sink->storage.vtable->remove(sink->storage.self, location, nullptr, nullptr);
    }
    end_work(sink);
}

static ingest_status files_head(void *self, ingest_head *head, ingest_error *err)
{
    ig_files *sink = self;
    end_work(sink);
    IG_TRY(ig_files_find_head(sink, err));
    head->receipt = sink->head;
    return INGEST_OK;
}

static ingest_status read_whole(const ig_files *sink, ig_arena *arena, const char *path,
                                ingest_buffer *text, ingest_error *err)
{
    const char *location = ig_files_at(sink, arena, path);
    size_t before = text->size;
    ingest_status status =
        location ? ig_file_read(&sink->storage, location, text, err) : ig_no_memory(err);
    if (status != INGEST_OK)
        ig_buffer_truncate(text, before);
    return status;
}

static ingest_status read_receipt(const ig_files *sink, int64_t id, ig_arena *arena,
                                  ingest_buffer *text, ingest_error *err)
{
    if (id == sink->head && sink->unfinished) {
        ig_manifest manifest;
        IG_TRY(ig_files_read_manifest(sink, sink->before_head, arena, &manifest, err));
        ingest_status status = read_whole(sink, arena, manifest.staged_receipt, text, err);
        if (status != INGEST_ERR_NOT_FOUND && status != INGEST_ERR_CHANGED)
            return status;
    }
    return read_whole(sink, arena, ig_files_receipt_path(arena, id), text, err);
}

static ingest_status files_receipt(void *self, int64_t id, ingest_buffer *text, ingest_error *err)
{
    ig_arena arena = {};
    ingest_status status = read_receipt(self, id, &arena, text, err);
    ig_arena_free(&arena);
    return status;
}

static ingest_status files_begin(void *self, const ingest_schema *schema, ingest_error *err)
{
    static const ingest_schema no_columns = {};
    ig_files *sink = self;
    end_work(sink);
    IG_TRY(ig_files_recover(sink, err));
    sink->next.schema = schema ? schema : &no_columns;
    sink->token = ig_random();
    sink->started = ig_now();
    return INGEST_OK;
}

static ingest_status files_commit(void *self, const ingest_receipt *receipt, ingest_error *err)
{
    bool doomed;
    ingest_status status = ig_files_publish(self, receipt, &doomed, err);
    if (doomed)
        files_abort(self);
    else
        end_work(self);
    return status;
}

static int compare_loads(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* Each file is one source's, so none is ever merged with another. */
static ingest_status select_files(ig_files *sink, const ingest_selection *selection, ig_list *out,
                                  ingest_error *err)
{
    bool all = selection->what == INGEST_SELECT_ALL;
    if (!all && (selection->what != INGEST_SELECT_LOADS || !selection->load_count))
        return INGEST_OK;
    IG_TRY(ig_files_list(sink, out, err));
    size_t count = 0;
    for (size_t i = 0; i < out->count; i++) {
        ig_data_file *file = out->items[i];
        if (all || bsearch(&file->load_id, selection->loads, selection->load_count,
                           sizeof *selection->loads, compare_loads))
            out->items[count++] = file;
    }
    out->count = count;
    return INGEST_OK;
}

static ingest_status files_scan(void *self, const ingest_selection *selection, ingest_error *err)
{
    ig_files *sink = self;
    end_work(sink);
    IG_TRY(ig_files_find_head(sink, err));
    sink->input.only_column = ig_arena_text(&sink->work, selection->only_column);
    IG_TRY(ig_arena_status(&sink->work, err));
    return select_files(sink, selection, &sink->input.files, err);
}

static ingest_status files_take(void *self, const ingest_selection *selection, ingest_error *err)
{
    ig_files *sink = self;
    ig_list *removed = &sink->next.removed;
    IG_TRY(select_files(sink, selection, removed, err));
    if (selection->what != INGEST_SELECT_ALL || !sink->codec)
        return INGEST_OK;
    sink->input.files = *removed;
    for (size_t i = removed->count; i--;) {
        const ig_data_file *file = removed->items[i];
        if (!ig_map_put(&sink->taken,
                        ig_arena_format(&sink->work, "%lld", (long long)file->load_id), file))
            return ig_no_memory(err);
    }
    return INGEST_OK;
}

/* Leaves the input closed if there is no such file. */
static ingest_status open_input(ig_files *sink, const char *path, const ingest_schema *schema,
                                ingest_error *err)
{
    const ingest_storage *storage = &sink->storage;
    const char *location = ig_files_at(sink, &sink->work, path);
    if (!location)
        return ig_no_memory(err);
    ingest_entry entry;
    ingest_status status = storage->vtable->stat(storage->self, location, &entry, err);
    if (status != INGEST_OK)
        return status == INGEST_ERR_NOT_FOUND ? INGEST_OK : status;
    void *reader;
    IG_TRY(storage->vtable->open(storage->self, location, entry.version, 0, &reader, err));
    sink->input.file = (ig_file_input){.bytes = {storage->vtable->read, reader, entry.size},
                                       .path = location,
                                       .schema = schema,
                                       .only_column = sink->input.only_column};
    return sink->codec->open(&sink->input.file, &sink->input.decoder, err);
}

/* A file that its readers have taken away is passed over: its rows have left the table. */
static ingest_status files_next(void *self, unsigned, const ingest_batch **batch, ingest_error *err)
{
    ig_files *sink = self;
    for (*batch = nullptr;;) {
        if (sink->input.decoder)
            IG_TRY(sink->codec->decode(sink->input.decoder, &sink->input.file, batch, err));
        if (*batch)
            return INGEST_OK;
        IG_TRY(close_input(sink, err));
        if (sink->input.done == sink->input.files.count)
            return INGEST_OK;
        const ig_data_file *file = sink->input.files.items[sink->input.done++];
        if (file->staged)
            IG_TRY(open_input(sink, file->staged, file->schema, err));
        if (!sink->input.decoder)
            IG_TRY(open_input(sink, file->path, file->schema, err));
    }
}

static void files_destroy(void *self)
{
    ig_files *sink = self;
    files_abort(sink);
    ingest_buffer_free(&sink->output.bytes.pending);
    ig_arena_free(&sink->arena);
    free(sink);
}

#define SHARED_SLOTS                                                                              \
    .struct_size = sizeof(ingest_sink_vtable), .head = files_head, .receipt = files_receipt,      \
    .begin = files_begin, .commit = files_commit, .abort = files_abort, .destroy = files_destroy, \
    .take = files_take, .next = files_next, .recover = ig_files_recover

ingest_status ig_files_sink(const ingest_sink_options *options, const ingest_storage *storage,
                            ingest_sink *out, ingest_error *err)
{
    static const ingest_sink_vtable rows = {SHARED_SLOTS, .write = ig_files_write,
                                            .scan = files_scan};
    static const ingest_sink_vtable raw = {SHARED_SLOTS, .flags = INGEST_SINK_RAW,
                                           .write_raw = ig_files_write_raw};
    static const struct {
        const char *name;
        const ig_codec *codec;
    } formats[] = {{"parquet", &ig_parquet_codec},
                   {"csv", &ig_csv_codec},
                   {"jsonl", &ig_jsonl_codec},
                   {"raw", nullptr}};
    size_t chosen = 0;
    while (options->format && chosen < IG_COUNT(formats) &&
           strcmp(options->format, formats[chosen].name) != 0)
        chosen++;
    if (chosen == IG_COUNT(formats))
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "a \"files\" sink's \"format\" is \"parquet\", \"csv\", \"jsonl\" or "
                           "\"raw\", not \"%s\"",
                           options->format);
    ig_files *sink = calloc(1, sizeof *sink);
    if (sink)
        sink->root = ig_arena_text(&sink->arena, options->path);
    if (!sink || !sink->root) {
        free(sink);
        return ig_no_memory(err);
    }
    sink->storage = *storage;
    sink->output.bytes.storage = &sink->storage;
    sink->format = formats[chosen].name;
    sink->codec = formats[chosen].codec;
    *out = (ingest_sink){sink->codec ? &rows : &raw, sink};
    return INGEST_OK;
}
