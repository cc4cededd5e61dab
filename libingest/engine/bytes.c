#include "engine/bytes.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE = 120 * 1024 };

ingest_status ig_bytes_close(const ingest_storage *storage, void *reader, ingest_status status,
                             ingest_error *err)
{
    ingest_error why = {};
    ingest_status closed = storage->vtable->close(reader, &why);
    if (closed == INGEST_OK ||
        (status != INGEST_OK && status != INGEST_ERR_CONTENT && closed != INGEST_ERR_CHANGED))
        return status;
    return ingest_fail(err, closed, "%s", why.message);
}

/* Hash the file, and append it to `writer` of `to` if there is one. */
static ingest_status stream(ig_stored file, const ingest_storage *to, void *writer,
                            char sha256[IG_SHA256_SIZE], ingest_error *err)
{
    const ingest_storage_vtable *slots = file.storage->vtable;
    void *reader;
    IG_TRY(slots->open(file.storage->self, file.path, file.version, 0, &reader, err));
    char *piece = malloc(PIECE);
    ingest_status status = piece ? INGEST_OK : ig_no_memory(err);
    ig_digest digest;
    ig_digest_start(&digest);
    size_t got = PIECE;
    for (uint64_t offset = 0; status == INGEST_OK && got == PIECE; offset += got) {
        status = slots->read(reader, offset, piece, PIECE, &got, err);
        if (status == INGEST_OK)
            ig_digest_add(&digest, piece, got);
        if (status == INGEST_OK && to)
            status = to->vtable->append(writer, piece, got, err);
    }
    free(piece);
    IG_TRY(ig_bytes_close(file.storage, reader, status, err));
    ig_digest_finish(&digest, sha256);
    return INGEST_OK;
}

ingest_status ig_bytes_hash(ig_stored file, char sha256[IG_SHA256_SIZE], ingest_error *err)
{
    return stream(file, nullptr, nullptr, sha256, err);
}

bool ig_bytes_equal(ig_stored a, ig_stored b)
{
    char first[IG_SHA256_SIZE];
    char second[IG_SHA256_SIZE];
    return ig_bytes_hash(a, first, nullptr) == INGEST_OK &&
           ig_bytes_hash(b, second, nullptr) == INGEST_OK && strcmp(first, second) == 0;
}

ingest_status ig_bytes_copy(ig_stored from, ig_stored to, ingest_error *err)
{
    const ingest_storage_vtable *slots = to.storage->vtable;
    void *writer;
    IG_TRY(slots->create(to.storage->self, to.path, 0, &writer, err));
    char sent[IG_SHA256_SIZE];
    char arrived[IG_SHA256_SIZE];
    ingest_status status = stream(from, to.storage, writer, sent, err);
    if (status != INGEST_OK) {
        slots->discard(writer);
        return status;
    }
    IG_TRY(slots->finish(writer, err));
    IG_TRY(ig_bytes_hash(to, arrived, err));
    if (strcmp(sent, arrived) == 0)
        return INGEST_OK;
    slots->remove(to.storage->self, to.path, nullptr, nullptr);
    return ingest_fail(err, INGEST_ERR_IO, "the copy at %s did not read back as written", to.path);
}
