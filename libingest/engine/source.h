/* Reading a file's parts as plain bytes, hashing them on the way. One thread at a time. */
#ifndef IG_ENGINE_SOURCE_H
#define IG_ENGINE_SOURCE_H

#include "engine/bytes.h"
#include "engine/lot.h"
#include "format/unpack.h"

typedef struct ig_source {
    ig_lot *lot;
    ig_file *file;
    void *reader;
    ig_input input;
    ig_unpack *unpack; /* NULL where bytes are taken as they are */
    ig_part *part;
    bool hashing;
    ig_digest digest;
    int64_t offset; /* in the part */
} ig_source;

static inline ig_stored ig_stored_of(const ig_file *file)
{
    return (ig_stored){file->storage, file->path, file->version[0] ? file->version : nullptr};
}

/* Whether the file's parts are members, and whether its bytes need any unpacking. */
bool ig_source_is_archive(const ig_lot *lot, const ig_file *file);
bool ig_source_is_packed(const ig_lot *lot, const ig_file *file);

/* Call ig_source_close whatever this returns. */
ingest_status ig_source_open(ig_source *source, ig_lot *lot, ig_file *file, ingest_error *err);

/* Move `source->part` on, to NULL at the end. A part is made the first time that it is met. */
ingest_status ig_source_next(ig_source *source, ingest_error *err);

/* An ig_stream over the part. INGEST_ERR_CHANGED at its end if its hash is not the known one. */
ingest_status ig_source_read(void *source, void *data, size_t size, size_t *got, ingest_error *err);

/* Gives `status`, or what closing found. */
ingest_status ig_source_close(ig_source *source, ingest_status status, ingest_error *err);

/* Read every part to its end. */
ingest_status ig_source_hash(ig_lot *lot, ig_file *file, ingest_error *err);

/* The same for a file in memory that needs no unpacking, once `digest` has had its bytes. */
ingest_status ig_source_hashed(ig_lot *lot, ig_file *file, const ig_digest *digest,
                               ingest_error *err);

/* Whether the file's first `size` plain bytes have this hash. */
ingest_status ig_source_starts_with(ig_lot *lot, ig_file *file, int64_t size, const char *sha256,
                                    bool *starts, ingest_error *err);

/* Give the file the hash of its bytes as they are, if it has no other. */
ingest_status ig_source_fingerprint(ig_file *file, ingest_error *err);

void ig_source_drop_bytes(ig_file *file);

#endif
