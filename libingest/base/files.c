#include "base/files.h"

#include "base/buffer.h"

enum { FIRST_READ = 64 * 1024 };

ingest_status ig_file_read(const ingest_storage *storage, const char *path, ingest_buffer *out,
                           ingest_error *err)
{
    void *reader;
    IG_TRY(storage->vtable->open(storage->self, path, nullptr, 0, &reader, err));
    ingest_status status = INGEST_OK;
    size_t start = out->size;
    for (size_t want = FIRST_READ; status == INGEST_OK; want *= 4) {
        size_t got = 0;
        status = ig_buffer_reserve(out, want)
                     ? storage->vtable->read(reader, out->size - start, out->data + out->size, want,
                                             &got, err)
                     : ig_no_memory(err);
        ig_buffer_truncate(out, out->size + got);
        if (got < want)
            break;
    }
    ingest_status closed = storage->vtable->close(reader, status == INGEST_OK ? err : nullptr);
    return status == INGEST_OK ? closed : status;
}

ingest_status ig_file_write(const ingest_storage *storage, const char *path, unsigned flags,
                            const void *data, size_t size, ingest_error *err)
{
    void *writer;
    IG_TRY(storage->vtable->create(storage->self, path, flags, &writer, err));
    ingest_status status = storage->vtable->append(writer, data, size, err);
    if (status == INGEST_OK)
        return storage->vtable->finish(writer, err);
    storage->vtable->discard(writer);
    return status;
}
