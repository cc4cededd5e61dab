/* Staging: each load goes to a file of its own, named after its source. */
#include "sink/files/files.h"

#include "base/clock.h"
#include "base/text.h"
#include "format/unpack.h"

enum {
    SEND_BYTES = 256 << 10,
    LONGEST_STEM = 200 /* leaves room in a name for a number and an extension */
};

static ingest_status send_pending(ig_file_output *output, ingest_error *err)
{
    IG_TRY(ig_buffer_status(&output->pending, err));
    size_t size = output->pending.size;
    output->pending.size = 0;
    return size ? output->storage->vtable->append(output->writer, output->pending.data, size, err)
                : INGEST_OK;
}

ingest_status ig_file_output_add(void *self, const void *data, size_t size, ingest_error *err)
{
    ig_file_output *output = self;
    if (size >= SEND_BYTES) {
        IG_TRY(send_pending(output, err));
        return output->storage->vtable->append(output->writer, data, size, err);
    }
    ig_buffer_add(&output->pending, data, size);
    return output->pending.size >= SEND_BYTES ? send_pending(output, err)
                                              : ig_buffer_status(&output->pending, err);
}

const char *ig_files_stage(ig_files *sink, size_t number)
{
    return ig_arena_format(&sink->work, IG_FILES_HIDDEN "/staging/%020lld-%016llx-%zu",
                           (long long)sink->head, (unsigned long long)sink->token, number);
}

void ig_files_drop_output(ig_files *sink)
{
    if (sink->output.encoder)
        sink->codec->free_encoder(sink->output.encoder);
    if (sink->output.bytes.writer)
        sink->storage.vtable->discard(sink->output.bytes.writer);
    ig_buffer_clear(&sink->output.bytes.pending);
    sink->output.encoder = sink->output.bytes.writer = nullptr;
    sink->output.file = nullptr;
}

ingest_status ig_files_close_output(ig_files *sink, ingest_error *err)
{
    if (!sink->output.file)
        return INGEST_OK;
    if (sink->output.encoder)
        IG_TRY(sink->codec->finish(sink->output.encoder, err));
    IG_TRY(send_pending(&sink->output.bytes, err));
    void *writer = sink->output.bytes.writer;
    sink->output.bytes.writer = nullptr;
    ig_files_drop_output(sink);
    return sink->storage.vtable->finish(writer, err);
}

/* "in/a.csv.gz" gives "a.parquet". Readers of folders pass over names that start with . or _. */
static const char *name_after(ig_files *sink, const char *source)
{
    const char *name = ig_base_name(source);
    if (!sink->codec)
        return strspn(name, ".") < strlen(name) ? name : "file";
    name += strspn(name, "._");
    size_t size = ig_unpack_plain_length(name);
    const char *dot = memrchr(name, '.', size);
    size = ig_utf8_cut(name, dot ? (size_t)(dot - name) : size, LONGEST_STEM);
    return ig_arena_format(&sink->work, "%.*s%s.%s", (int)size, name, size ? "" : "rows",
                           sink->format);
}

/* Manifests are JSON, so a name's bytes that are not UTF-8 are spelled out. */
static const char *wished_path(ig_files *sink, const char *source, size_t size, int64_t time)
{
    ingest_buffer text = {};
    ig_utf8_repair(&text, source, size);
    const char *name = text.failed ? nullptr : name_after(sink, text.data);
    ig_date day = ig_date_of(ig_day_of(time));
    const char *path =
        name ? ig_arena_format(&sink->work, "%04d/%02d/%02d/%s", day.year, day.month, day.day, name)
             : nullptr;
    ingest_buffer_free(&text);
    return path;
}

static ingest_status open_output(ig_files *sink, int64_t load_id, const char *source, size_t size,
                                 int64_t time, ingest_error *err)
{
    IG_TRY(ig_files_close_output(sink, err));
    char key[IG_NUMBER_SIZE];
    ig_format_long(load_id, key);
    const ig_data_file *rewritten = ig_map_get(&sink->taken, key);
    ig_data_file *file = ig_arena_alloc(&sink->work, sizeof *file);
    if (!ig_list_add(&sink->next.added, &sink->work, file))
        return ig_no_memory(err);
    file->load_id = load_id;
    file->path = rewritten ? rewritten->path : wished_path(sink, source, size, time);
    file->staged = ig_files_stage(sink, sink->next.added.count);
    const char *location = ig_files_at(sink, &sink->work, file->staged);
    if (!file->path || !location)
        return ig_no_memory(err);
    void *writer;
    IG_TRY(sink->storage.vtable->create(sink->storage.self, location, INGEST_CREATE_UNSYNCED,
                                        &writer, err));
    sink->output.bytes.writer = writer;
    sink->output.file = file;
    if (!sink->codec || !sink->codec->start)
        return INGEST_OK;
    return sink->codec->start(&sink->output.bytes, sink->next.schema, &sink->output.encoder, err);
}

static bool is_open_for(const ig_files *sink, int64_t load_id)
{
    return sink->output.file && sink->output.file->load_id == load_id;
}

ingest_status ig_files_write_raw(void *self, const ingest_raw *piece, ingest_error *err)
{
    ig_files *sink = self;
    if (!is_open_for(sink, piece->load_id))
        IG_TRY(open_output(sink, piece->load_id, piece->name, strlen(piece->name), sink->started,
                           err));
    return ig_file_output_add(&sink->output.bytes, piece->data, piece->size, err);
}

/* A lineage column's place, or -1. They are found fastest from the end. */
static ptrdiff_t find_lineage(const ingest_schema *schema, const char *name, ingest_type type)
{
    ptrdiff_t i = (ptrdiff_t)schema->count - 1;
    while (i >= 0 &&
           (schema->columns[i].type != type || strcmp(schema->columns[i].name, name) != 0))
        i--;
    return i;
}

static int64_t long_or(const ingest_batch *batch, ptrdiff_t column, size_t row, int64_t otherwise)
{
    return column < 0 || ingest_batch_is_null(batch, (size_t)column, row)
               ? otherwise
               : ingest_batch_long(batch, (size_t)column, row);
}

static ingest_status write_load(ig_files *sink, int64_t load_id, const ingest_batch *batch,
                                ingest_error *err)
{
    if (!is_open_for(sink, load_id)) {
        ptrdiff_t source = find_lineage(batch->schema, INGEST_SOURCE_FILE, INGEST_STRING);
        ptrdiff_t time = find_lineage(batch->schema, INGEST_INGESTED_AT, INGEST_TIMESTAMP);
        char scratch[INGEST_TEXT_SIZE];
        size_t size = 0;
        const char *name =
            source < 0 ? nullptr : ingest_batch_text(batch, (size_t)source, 0, scratch, &size);
        IG_TRY(open_output(sink, load_id, name ? name : "", size,
                           long_or(batch, time, 0, sink->started), err));
    }
    return sink->codec->encode(sink->output.encoder, &sink->output.bytes, batch, err);
}

static ingest_status write_slice(ig_files *sink, int64_t load_id, const ingest_batch *batch,
                                 size_t start, size_t end, ingest_error *err)
{
    if (end - start == batch->rows)
        return write_load(sink, load_id, batch, err);
    ig_builder slice = {};
    const ingest_batch *rows;
    ingest_status status = ig_builder_start(&slice, batch->schema, err);
    for (uint32_t row = (uint32_t)start; status == INGEST_OK && row < end; row++)
        ig_builder_gather(&slice, batch, &row, 1);
    if (status == INGEST_OK)
        status = ig_builder_view(&slice, &rows, err);
    if (status == INGEST_OK)
        status = write_load(sink, load_id, rows, err);
    ig_builder_free(&slice);
    return status;
}

ingest_status ig_files_write(void *self, unsigned, const ingest_batch *batch, ingest_error *err)
{
    ptrdiff_t loads = find_lineage(batch->schema, INGEST_LOAD_ID, INGEST_LONG);
    bool uniform = loads < 0 || batch->vectors[loads].uniform;
    for (size_t start = 0, end; start < batch->rows; start = end) {
        int64_t load_id = long_or(batch, loads, start, 0);
        end = uniform ? batch->rows : start + 1;
        while (end < batch->rows && long_or(batch, loads, end, 0) == load_id)
            end++;
        IG_TRY(write_slice(self, load_id, batch, start, end, err));
    }
    return INGEST_OK;
}
