#include "engine/look.h"

#include "base/parallel.h"
#include "engine/source.h"

static ingest_status probe_and_read(const ingest_engine *engine, ig_file *file, ingest_error *err)
{
    if (!file->in_memory && !engine->probe_writers)
        return INGEST_OK;
    const ingest_storage_vtable *slots = file->storage->vtable;
    void *reader;
    IG_TRY(slots->open(file->storage->self, file->path, file->version,
                       engine->probe_writers ? INGEST_OPEN_UNLESS_WRITING : 0, &reader, err));
    ingest_status status = INGEST_OK;
    size_t size = file->in_memory ? (size_t)file->report.size : 0;
    if (size)
        status = slots->read(reader, 0, file->bytes.data, size, &file->bytes.size, err);
    if (status == INGEST_OK && file->bytes.size != size)
        status = ingest_fail(err, INGEST_ERR_CHANGED, "%s has changed", file->path);
    return ig_bytes_close(file->storage, reader, status, err);
}

static bool is_plain_in_memory(const ig_lot *lot, const ig_file *file)
{
    return file->in_memory && file->rule && !ig_source_is_packed(lot, file);
}

static ingest_status look(ig_lot *lot, ig_file *file, ingest_error *err)
{
    IG_TRY(ig_command_check(lot->command, err));
    IG_TRY(probe_and_read(lot->command->engine, file, err));
    if (is_plain_in_memory(lot, file))
        return INGEST_OK;
    bool skipped = file->report.outcome == INGEST_SKIPPED;
    if (!file->rule || ig_source_is_archive(lot, file))
        IG_TRY(ig_source_fingerprint(file, err));
    if (!file->rule || !(skipped || file->hash_first))
        return INGEST_OK;
    ingest_status status = ig_source_hash(lot, file, err);
    return skipped && status == INGEST_ERR_CONTENT ? ig_source_fingerprint(file, err) : status;
}

static void note(ig_lot *lot, ig_file *file, ingest_status status, const ingest_error *err)
{
    if (status == INGEST_OK)
        return;
    ig_source_drop_bytes(file);
    ig_file_fail(lot->command, file, nullptr, status, err);
}

typedef struct work {
    ig_lot *lot;
    ig_list files;
    size_t at_once;
} work;

static void look_at(void *context, size_t index)
{
    const work *all = context;
    ig_file *plain[2];
    size_t count = 0;
    ingest_error err;
    for (size_t i = index * all->at_once; i < (index + 1) * all->at_once && i < all->files.count;
         i++) {
        ig_file *file = all->files.items[i];
        note(all->lot, file, look(all->lot, file, &err), &err);
        if (is_plain_in_memory(all->lot, file))
            plain[count++] = file;
    }
    ig_digest digests[2];
    ig_digest_start(&digests[0]);
    ig_digest_start(&digests[1]);
    if (count)
        ig_digest_add_two(digests, &plain[0]->bytes,
                          count > 1 ? &plain[1]->bytes : &(ingest_buffer){});
    for (size_t i = 0; i < count; i++)
        note(all->lot, plain[i], ig_source_hashed(all->lot, plain[i], &digests[i], &err), &err);
}

static size_t room_for(const ig_file *file)
{
    return file->in_memory ? (size_t)file->report.size : 0;
}

size_t ig_look_size(ig_list files)
{
    size_t size = 0;
    for (size_t i = 0; i < files.count; i++)
        size += room_for(files.items[i]);
    return size;
}

void ig_look(ig_lot *lot, ig_list files, char *room, unsigned lanes)
{
    for (size_t i = 0; i < files.count; room += room_for(files.items[i++]))
        ((ig_file *)files.items[i])->bytes = (ingest_buffer){.data = room};
    /* Two files are hashed faster together, unless that leaves a lane idle. */
    size_t at_once = files.count >= 2 * (size_t)lanes ? 2 : 1;
    ig_parallel_for(lanes, (files.count + at_once - 1) / at_once, look_at,
                    &(work){lot, files, at_once});
}
