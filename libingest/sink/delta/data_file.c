#include "sink/delta/data_file.h"

#include "base/clock.h"
#include "sink/delta/stats.h"

enum {
    WORTH_STREAMING = 1 << 20,
    /* Beyond one a lane. A remote stream buffers a whole part of its upload. */
    SPARE_LOCAL_STREAMS = 64,
    SPARE_REMOTE_STREAMS = 4,
    /* What a Parquet writer keeps of each column between row groups, and of each row group. */
    IDLE_COLUMN_BYTES = 512,
    CHUNK_BYTES = 192
};

static ingest_status start_stream(ig_delta_data_file *file, ingest_error *err)
{
    const ingest_storage *storage = &file->output->table->storage;
    void *stream;
    IG_TRY(storage->vtable->create(storage->self, file->location, INGEST_CREATE_UNSYNCED, &stream,
                                   err));
    file->stream = stream;
    file->output->streams++;
    ingest_buffer *waiting = &file->waiting;
    if (waiting->size)
        IG_TRY(storage->vtable->append(stream, waiting->data, waiting->size, err));
    ingest_buffer_free(waiting);
    return INGEST_OK;
}

static ingest_status append(void *self, const void *data, size_t size, ingest_error *err)
{
    ig_delta_data_file *file = self;
    const ingest_storage_vtable *storage = file->output->table->storage.vtable;
    unsigned spare =
        storage->flags & INGEST_STORAGE_REMOTE ? SPARE_REMOTE_STREAMS : SPARE_LOCAL_STREAMS;
    file->size += (int64_t)size;
    if (!file->stream && file->size >= WORTH_STREAMING &&
        file->output->streams < file->output->lanes + spare)
        IG_TRY(start_stream(file, err));
    if (file->stream)
        return storage->append(file->stream, data, size, err);
    ig_buffer_add(&file->waiting, data, size);
    return ig_buffer_status(&file->waiting, err);
}

ingest_status ig_delta_data_write(ig_delta_data_file *file, const ingest_vector *vectors,
                                  size_t rows, ingest_error *err)
{
    if (!file->writer) {
        ig_parquet_writer *writer;
        IG_TRY(ig_parquet_writer_new(&file->output->layout->stored,
                                     (ig_parquet_output){append, file}, &writer, err));
        file->writer = writer;
    }
    file->rows += (int64_t)rows;
    return ig_parquet_write(file->writer, vectors, rows, err);
}

ingest_status ig_delta_data_flush(ig_delta_data_file *file, ingest_error *err)
{
    int64_t before = file->size;
    IG_TRY(ig_parquet_flush(file->writer, err));
    file->row_groups += file->size > before;
    return INGEST_OK;
}

size_t ig_delta_data_memory(const ig_delta_data_file *file)
{
    if (!file->writer)
        return file->waiting.capacity;
    return file->waiting.capacity + ig_parquet_buffered(file->writer) +
           file->output->layout->stored.count *
               (IDLE_COLUMN_BYTES + file->row_groups * CHUNK_BYTES);
}

ingest_status ig_delta_data_seal(ig_delta_data_file *file, const char *partition_values,
                                 ingest_buffer *actions, ingest_error *err)
{
    const ig_delta_output *output = file->output;
    const ig_parquet_stats *stats;
    IG_TRY(ig_parquet_finish(file->writer, &stats, err));
    const char *path = file->location + strlen(output->table->root) + 1;
    ig_buffer_text(actions, "{\"add\":{\"path\":\"");
    ig_delta_escape(actions, path, strlen(path), "/=");
    ig_buffer_text(actions, "\",\"partitionValues\":");
    ig_buffer_text(actions, partition_values);
    ig_json_int(actions, "size", file->size);
    ig_json_int(actions, "modificationTime", output->time / IG_MILLISECOND);
    ig_json_bool(actions, "dataChange", output->data_change);
    ig_delta_stats_write(output->layout, stats, file->rows, actions);
    ig_buffer_text(actions, "}}\n");
    ig_parquet_writer_free(file->writer);
    file->writer = nullptr;
    return ig_buffer_status(actions, err);
}

static void *take_stream(ig_delta_data_file *file)
{
    void *stream = file->stream;
    file->stream = nullptr;
    file->output->streams--;
    return stream;
}

ingest_status ig_delta_data_publish(ig_delta_data_file *file, ingest_error *err)
{
    if (!file->stream)
        IG_TRY(start_stream(file, err));
    file->may_exist = true;
    return file->output->table->storage.vtable->finish(take_stream(file), err);
}

void ig_delta_data_release(ig_delta_data_file *file)
{
    if (file->writer)
        ig_parquet_writer_free(file->writer);
    file->writer = nullptr;
    if (file->stream)
        file->output->table->storage.vtable->discard(take_stream(file));
    ingest_buffer_free(&file->waiting);
}
