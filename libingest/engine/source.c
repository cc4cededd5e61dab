#include "engine/source.h"

#include <string.h>

enum { PIECE = 32 * 1024 };

bool ig_source_is_archive(const ig_lot *lot, const ig_file *file)
{
    return !ig_ledger_is_raw(lot->ledger) && ig_unpack_is_archive(file->report.name);
}

bool ig_source_is_packed(const ig_lot *lot, const ig_file *file)
{
    const char *name = file->report.name;
    return !ig_ledger_is_raw(lot->ledger) &&
           (ig_unpack_is_archive(name) || name[ig_unpack_plain_length(name)]);
}

ingest_status ig_source_open(ig_source *source, ig_lot *lot, ig_file *file, ingest_error *err)
{
    *source = (ig_source){.lot = lot, .file = file, .input = ig_input_of(&file->bytes)};
    if (!file->in_memory) {
        ig_stored stored = ig_stored_of(file);
        const ingest_storage_vtable *slots = stored.storage->vtable;
        void *reader;
        IG_TRY(slots->open(stored.storage->self, stored.path, stored.version, 0, &reader, err));
        source->reader = reader;
        source->input = (ig_input){slots->read, reader, (uint64_t)file->report.size};
    }
    if (ig_ledger_is_raw(lot->ledger))
        return INGEST_OK;
    return ig_unpack_open(source->input, file->report.name, &lot->command->engine->limits,
                          &source->unpack, err);
}

static ig_part *new_part(ig_source *source, const char *name)
{
    ig_lot *lot = source->lot;
    const char *own_name = source->file->report.name;
    pthread_mutex_lock(&lot->command->lock);
    ig_part *part = ig_arena_alloc(&lot->arena, sizeof *part);
    if (part)
        part->name = strcmp(name, own_name) == 0 ? own_name : ig_arena_text(&lot->arena, name);
    pthread_mutex_unlock(&lot->command->lock);
    return part && part->name ? part : nullptr;
}

ingest_status ig_source_next(ig_source *source, ingest_error *err)
{
    ig_part **link = source->part ? &source->part->next : &source->file->parts;
    const char *name = source->part ? nullptr : source->file->report.name;
    source->part = nullptr;
    if (source->unpack)
        IG_TRY(ig_unpack_next(source->unpack, &name, err));
    if (!name)
        return source->file->parts ? INGEST_OK : ig_fail_at(err, 0, "it holds no files");
    if (!*link)
        *link = new_part(source, name);
    if (!*link)
        return ig_no_memory(err);
    source->part = *link;
    source->offset = 0;
    source->hashing = !source->file->in_memory || !source->part->sha256[0];
    ig_digest_start(&source->digest);
    return INGEST_OK;
}

static ingest_status end_part(ig_source *source, ingest_error *err)
{
    ig_part *part = source->part;
    char sha256[IG_SHA256_SIZE];
    ig_digest_finish(&source->digest, sha256);
    source->hashing = false;
    if (part->sha256[0] && strcmp(part->sha256, sha256) != 0)
        return ingest_fail(err, INGEST_ERR_CHANGED, "%s has changed", source->file->path);
    memcpy(part->sha256, sha256, sizeof sha256);
    part->size = source->offset;
    if (!part->identity[0])
        ig_part_identify(source->file, part);
    if (!ig_source_is_archive(source->lot, source->file))
        memcpy(source->file->sha256, sha256, sizeof sha256);
    return INGEST_OK;
}

ingest_status ig_source_read(void *self, void *data, size_t size, size_t *got, ingest_error *err)
{
    ig_source *source = self;
    IG_TRY(ig_command_check(source->lot->command, err));
    if (source->unpack)
        IG_TRY(ig_unpack_read(source->unpack, data, size, got, err));
    else
        IG_TRY(
            source->input.read(source->input.self, (uint64_t)source->offset, data, size, got, err));
    source->offset += (int64_t)*got;
    if (!source->hashing)
        return INGEST_OK;
    ig_digest_add(&source->digest, data, *got);
    return *got < size ? end_part(source, err) : INGEST_OK;
}

ingest_status ig_source_close(ig_source *source, ingest_status status, ingest_error *err)
{
    if (source->unpack)
        ig_unpack_close(source->unpack);
    if (source->reader)
        status = ig_bytes_close(source->file->storage, source->reader, status, err);
    source->unpack = nullptr;
    source->reader = nullptr;
    return status;
}

/* Read on until the part ends or `limit` bytes of it are read. */
static ingest_status skim(ig_source *source, int64_t limit, ingest_error *err)
{
    char piece[PIECE];
    while (source->hashing && source->offset < limit) {
        size_t got;
        size_t size = limit - source->offset < PIECE ? (size_t)(limit - source->offset) : PIECE;
        IG_TRY(ig_source_read(source, piece, size, &got, err));
    }
    return INGEST_OK;
}

ingest_status ig_source_hash(ig_lot *lot, ig_file *file, ingest_error *err)
{
    ig_source source;
    ingest_status status = ig_source_open(&source, lot, file, err);
    while (status == INGEST_OK && (status = ig_source_next(&source, err)) == INGEST_OK &&
           source.part)
        status = skim(&source, INT64_MAX, err);
    return ig_source_close(&source, status, err);
}

ingest_status ig_source_hashed(ig_lot *lot, ig_file *file, const ig_digest *digest,
                               ingest_error *err)
{
    ig_source source = {.lot = lot, .file = file};
    IG_TRY(ig_source_next(&source, err));
    source.digest = *digest;
    source.offset = (int64_t)file->bytes.size;
    return source.part ? end_part(&source, err) : INGEST_OK;
}

ingest_status ig_source_starts_with(ig_lot *lot, ig_file *file, int64_t size, const char *sha256,
                                    bool *starts, ingest_error *err)
{
    *starts = false;
    ig_source source;
    ingest_status status = ig_source_open(&source, lot, file, err);
    if (status == INGEST_OK)
        status = ig_source_next(&source, err);
    source.hashing = true;
    if (status == INGEST_OK && source.part)
        status = skim(&source, size, err);
    if (status == INGEST_OK && source.part && source.hashing) {
        char found[IG_SHA256_SIZE];
        ig_digest_finish(&source.digest, found);
        *starts = strncmp(found, sha256, IG_SHA256_SIZE - 1) == 0;
    }
    return ig_source_close(&source, status, err);
}

ingest_status ig_source_fingerprint(ig_file *file, ingest_error *err)
{
    if (file->sha256[0])
        return INGEST_OK;
    if (!file->in_memory)
        return ig_bytes_hash(ig_stored_of(file), file->sha256, err);
    ig_sha256(file->bytes.data, file->bytes.size, file->sha256);
    return INGEST_OK;
}

void ig_source_drop_bytes(ig_file *file)
{
    file->bytes = (ingest_buffer){};
    file->in_memory = false;
}
