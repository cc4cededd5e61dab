#include "sink/delta/spill.h"

#include "base/buffer.h"
#include "base/random.h"
#include "base/text.h"

#define PREFIX "_ingest/spill-"

enum { WRITE_SIZE = 256 << 10, WINDOW_SIZE = 8 << 20, MOST_RUNS = 64, MOST_PIECES = 1 << 20 };

typedef struct spill_run {
    size_t count;
    int64_t shift;     /* from a place in the file to its place in the window */
    uint64_t starts[]; /* of each piece, and then the run's end */
} spill_run;

bool ig_delta_is_spill(const char *name)
{
    return ig_starts_with(name, PREFIX);
}

bool ig_delta_spill_is_full(const ig_delta_spill *spill)
{
    return spill->runs.count >= MOST_RUNS || spill->pieces >= MOST_PIECES;
}

static ingest_status create(ig_delta_spill *spill, ingest_error *err)
{
    const ingest_storage *storage = &spill->table->storage;
    char id[IG_UUID_SIZE];
    ig_uuid(id);
    spill->location = ig_arena_format(&spill->arena, "%s/" PREFIX "%s", spill->table->root, id);
    if (!spill->location)
        return ig_no_memory(err);
    void *writer;
    IG_TRY(storage->vtable->create(storage->self, spill->location, INGEST_CREATE_UNSYNCED, &writer,
                                   err));
    spill->writer = writer;
    return INGEST_OK;
}

ingest_status ig_delta_spill_run(ig_delta_spill *spill, size_t partitions, ingest_error *err)
{
    if (!spill->writer)
        IG_TRY(create(spill, err));
    spill_run *run =
        ig_arena_alloc(&spill->arena, sizeof *run + (partitions + 1) * sizeof(uint64_t));
    if (!ig_list_add(&spill->runs, &spill->arena, run))
        return ig_no_memory(err);
    run->starts[0] = spill->size;
    return INGEST_OK;
}

static ingest_status write_out(ig_delta_spill *spill, ingest_error *err)
{
    ingest_buffer *bytes = &spill->unwritten;
    if (bytes->size)
        IG_TRY(spill->table->storage.vtable->append(spill->writer, bytes->data, bytes->size, err));
    ig_buffer_clear(bytes);
    return INGEST_OK;
}

ingest_status ig_delta_spill_add(ig_delta_spill *spill, const ingest_buffer *piece,
                                 ingest_error *err)
{
    spill_run *run = spill->runs.items[spill->runs.count - 1];
    spill->size += piece->size;
    spill->pieces++;
    run->starts[++run->count] = spill->size;
    ig_buffer_add(&spill->unwritten, piece->data, piece->size);
    IG_TRY(ig_buffer_status(&spill->unwritten, err));
    return spill->unwritten.size >= WRITE_SIZE ? write_out(spill, err) : INGEST_OK;
}

static ingest_status turn_to_reading(ig_delta_spill *spill, ingest_error *err)
{
    const ingest_storage *storage = &spill->table->storage;
    IG_TRY(write_out(spill, err));
    void *handle = spill->writer;
    spill->writer = nullptr;
    spill->published = true;
    IG_TRY(storage->vtable->finish(handle, err));
    IG_TRY(storage->vtable->open(storage->self, spill->location, nullptr, 0, &handle, err));
    spill->reader = handle;
    return INGEST_OK;
}

/* A partition that appeared after a run has an empty piece in it. */
static uint64_t start_of(const spill_run *run, size_t partition)
{
    return run->starts[partition < run->count ? partition : run->count];
}

static size_t find_window_end(const ig_delta_spill *spill, size_t first)
{
    const spill_run *last = spill->runs.items[spill->runs.count - 1];
    size_t end = first;
    for (uint64_t size = 0; size < WINDOW_SIZE && end < last->count; end++)
        for (size_t i = 0; i < spill->runs.count; i++)
            size += start_of(spill->runs.items[i], end + 1) - start_of(spill->runs.items[i], end);
    return end < last->count ? end : SIZE_MAX;
}

/* One request a run serves many partitions. */
static ingest_status read_window(ig_delta_spill *spill, size_t first, ingest_error *err)
{
    ingest_buffer *window = &spill->window;
    spill->window_end = find_window_end(spill, first);
    ig_buffer_clear(window);
    for (size_t i = 0; i < spill->runs.count; i++) {
        spill_run *run = spill->runs.items[i];
        uint64_t start = start_of(run, first);
        size_t size = start_of(run, spill->window_end) - start;
        size_t got = 0;
        if (!ig_buffer_reserve(window, size))
            return ig_no_memory(err);
        if (size)
            IG_TRY(spill->table->storage.vtable->read(
                spill->reader, start, window->data + window->size, size, &got, err));
        if (got != size)
            return ingest_fail(err, INGEST_ERR_IO, "%s was cut short", spill->location);
        run->shift = (int64_t)window->size - (int64_t)start;
        window->size += size;
    }
    return INGEST_OK;
}

ingest_status ig_delta_spill_piece(ig_delta_spill *spill, size_t partition, size_t run,
                                   const char **data, size_t *size, ingest_error *err)
{
    if (!spill->reader)
        IG_TRY(turn_to_reading(spill, err));
    if (partition >= spill->window_end)
        IG_TRY(read_window(spill, partition, err));
    const spill_run *from = spill->runs.items[run];
    *data = spill->window.data + ((int64_t)start_of(from, partition) + from->shift);
    *size = start_of(from, partition + 1) - start_of(from, partition);
    return INGEST_OK;
}

void ig_delta_spill_clear(ig_delta_spill *spill)
{
    const ingest_storage *storage = &spill->table->storage;
    if (spill->writer)
        storage->vtable->discard(spill->writer);
    if (spill->reader)
        storage->vtable->close(spill->reader, nullptr);
    /* What cannot be deleted now is left to vacuum. */
    if (spill->published)
        storage->vtable->remove(storage->self, spill->location, nullptr, nullptr);
    ingest_buffer_free(&spill->unwritten);
    ingest_buffer_free(&spill->window);
    ig_arena_free(&spill->arena);
    *spill = (ig_delta_spill){.table = spill->table};
}
