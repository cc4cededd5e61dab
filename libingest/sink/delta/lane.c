#include "sink/delta/lane.h"

#include "base/parallel.h"
#include "base/random.h"
#include "sink/delta/partition.h"

enum {
    FULL_FILE = 256 << 20,
    /* The lanes share this for their files, and three quarters as much again for staged rows. */
    MEMORY_BUDGET = 80 << 20,
    LEAST_LANE_BUDGET = 8 << 20,
    /* A batch of one partition with this many rows need not be staged. */
    WORTH_A_WRITER = 256,
    /* A partition that gathers this much between two spills gets a writer too. */
    FULL_STAGE = 480 << 10,
    LOOK_AHEAD = 32,
    UPLOADS_AT_ONCE = 16
};

typedef struct partition {
    const char *folder, *values;
    ingest_buffer staged;
    ig_delta_data_file *file;
} partition;

static size_t budget(const ig_delta_lane *lane)
{
    size_t share = MEMORY_BUDGET / lane->output->lanes;
    return share > LEAST_LANE_BUDGET ? share : LEAST_LANE_BUDGET;
}

typedef struct uploads {
    const ig_list *files;
    atomic_size_t next;
    atomic_bool failed;
    ingest_error why;
} uploads;

static void upload(void *context, unsigned)
{
    uploads *work = context;
    for (size_t i; !work->failed && (i = work->next++) < work->files->count;) {
        ingest_error why = {};
        why.status = ig_delta_data_publish(work->files->items[i], &why);
        if (why.status != INGEST_OK && !atomic_exchange(&work->failed, true))
            work->why = why;
    }
}

static ingest_status publish(ig_delta_lane *lane, ingest_error *err)
{
    uploads work = {.files = &lane->unpublished};
    for (size_t i = 0; i < lane->unpublished.count; i++)
        lane->held -= ig_delta_data_memory(lane->unpublished.items[i]);
    if (lane->unpublished.count)
        ig_parallel((unsigned)lane->unpublished.count, upload, &work);
    lane->unpublished.count = 0;
    return work.failed ? ingest_fail(err, work.why.status, "%s", work.why.message) : INGEST_OK;
}

static ingest_status close_file(ig_delta_lane *lane, partition *home, ingest_error *err)
{
    ig_delta_data_file *file = home->file;
    home->file = nullptr;
    lane->held -= ig_delta_data_memory(file);
    IG_TRY(ig_delta_data_seal(file, home->values, &lane->actions, err));
    lane->held += ig_delta_data_memory(file);
    if (!ig_list_add(&lane->unpublished, &lane->arena, file))
        return ig_no_memory(err);
    bool remote = lane->output->table->storage.vtable->flags & INGEST_STORAGE_REMOTE;
    if (remote && !file->stream && lane->unpublished.count < UPLOADS_AT_ONCE)
        return INGEST_OK;
    return publish(lane, err);
}

/* End the row groups, and if that is not enough the larger files. */
static ingest_status give_back_memory(ig_delta_lane *lane, ingest_error *err)
{
    size_t open = 0;
    for (size_t i = 0; i < lane->partitions.count; i++) {
        ig_delta_data_file *file = ((partition *)lane->partitions.items[i])->file;
        if (!file)
            continue;
        open++;
        lane->held -= ig_delta_data_memory(file);
        IG_TRY(ig_delta_data_flush(file, err));
        lane->held += ig_delta_data_memory(file);
    }
    IG_TRY(publish(lane, err));
    if (!open || lane->held <= budget(lane) / 4 * 3)
        return INGEST_OK;
    size_t large = lane->held / open / 2;
    for (size_t i = 0; i < lane->partitions.count && lane->held > budget(lane) / 2; i++) {
        partition *home = lane->partitions.items[i];
        if (home->file && ig_delta_data_memory(home->file) >= large)
            IG_TRY(close_file(lane, home, err));
    }
    return publish(lane, err);
}

static ingest_status open_file(ig_delta_lane *lane, partition *home, ingest_error *err)
{
    char id[IG_UUID_SIZE];
    ig_uuid(id);
    const char *location = ig_arena_format(&lane->arena, "%s/%spart-%s" IG_DELTA_OWN_SUFFIX,
                                           lane->output->table->root, home->folder, id);
    ig_delta_data_file *file = location ? ig_arena_alloc(&lane->arena, sizeof *file) : nullptr;
    if (!file || !ig_list_add(&lane->files, &lane->arena, file))
        return ig_no_memory(err);
    *file = (ig_delta_data_file){.output = lane->output, .location = location};
    home->file = file;
    return INGEST_OK;
}

static ingest_status write_rows(ig_delta_lane *lane, partition *home, const ingest_vector *vectors,
                                size_t rows, ingest_error *err)
{
    if (!home->file)
        IG_TRY(open_file(lane, home, err));
    lane->held -= ig_delta_data_memory(home->file);
    IG_TRY(ig_delta_data_write(home->file, vectors, rows, err));
    lane->held += ig_delta_data_memory(home->file);
    if (home->file->size >= FULL_FILE)
        IG_TRY(close_file(lane, home, err));
    return lane->held > budget(lane) ? give_back_memory(lane, err) : INGEST_OK;
}

static ingest_status write_packed(ig_delta_lane *lane, partition *home, const char *data,
                                  size_t size, ingest_error *err)
{
    for (const char *at = data; size && at < data + size;) {
        size_t rows;
        IG_TRY(ig_delta_unpack(&lane->packer, &at, data + size, &rows, err));
        IG_TRY(write_rows(lane, home, lane->packer.vectors, rows, err));
    }
    return INGEST_OK;
}

static void free_staged(ig_delta_lane *lane, partition *home)
{
    lane->staged -= home->staged.capacity;
    ingest_buffer_free(&home->staged);
}

/* A partition at a time, so that only one new writer is at work. */
ingest_status ig_delta_lane_finish(ig_delta_lane *lane, ingest_error *err)
{
    for (size_t i = 0; i < lane->partitions.count; i++) {
        partition *home = lane->partitions.items[i];
        for (size_t run = 0; run < lane->spill.runs.count; run++) {
            const char *data;
            size_t size;
            IG_TRY(ig_delta_spill_piece(&lane->spill, i, run, &data, &size, err));
            IG_TRY(write_packed(lane, home, data, size, err));
        }
        IG_TRY(write_packed(lane, home, home->staged.data, home->staged.size, err));
        free_staged(lane, home);
        if (home->file)
            IG_TRY(close_file(lane, home, err));
    }
    ig_delta_spill_clear(&lane->spill);
    return publish(lane, err);
}

static ingest_status spill(ig_delta_lane *lane, ingest_error *err)
{
    if (ig_delta_spill_is_full(&lane->spill))
        return ig_delta_lane_finish(lane, err);
    IG_TRY(ig_delta_spill_run(&lane->spill, lane->partitions.count, err));
    for (size_t i = 0; i < lane->partitions.count; i++) {
        partition *home = lane->partitions.items[i];
        IG_TRY(ig_delta_spill_add(&lane->spill, &home->staged, err));
        free_staged(lane, home);
    }
    return INGEST_OK;
}

static ingest_status add_partition(ig_delta_lane *lane, const ingest_batch *batch, size_t row,
                                   partition **out, ingest_error *err)
{
    ingest_buffer folder = {};
    ingest_buffer values = {};
    ingest_status status =
        ig_delta_partition_describe(lane->output->layout, batch, row, &folder, &values, err);
    partition described = {.folder = ig_arena_copy(&lane->arena, folder.data, folder.size),
                           .values = ig_arena_copy(&lane->arena, values.data, values.size)};
    ingest_buffer_free(&folder);
    ingest_buffer_free(&values);
    IG_TRY(status);
    partition *home = *out = ig_arena_alloc(&lane->arena, sizeof *home);
    if (lane->arena.failed || !ig_list_add(&lane->partitions, &lane->arena, home) ||
        !ig_map_put(&lane->by_key, ig_arena_text(&lane->arena, lane->key.data), home))
        return ig_no_memory(err);
    *home = described;
    return INGEST_OK;
}

static ingest_status find_partition(ig_delta_lane *lane, const ingest_batch *batch, size_t row,
                                    partition **home, ingest_error *err)
{
    ig_delta_partition_key(lane->output->layout, batch, row, &lane->key);
    IG_TRY(ig_buffer_status(&lane->key, err));
    *home = ig_map_get(&lane->by_key, lane->key.data);
    return *home ? INGEST_OK : add_partition(lane, batch, row, home, err);
}

static bool is_uniform(const ig_delta_layout *layout, const ingest_batch *batch)
{
    for (size_t i = 0; i < layout->partition_count; i++)
        if (layout->partitions[i].source >= 0 &&
            !batch->vectors[layout->partitions[i].source].uniform)
            return false;
    return true;
}

static ingest_status stage_row(ig_delta_lane *lane, partition *home, size_t row, ingest_error *err)
{
    ingest_buffer *staged = &home->staged;
    lane->staged -= staged->capacity;
    ig_delta_pack(&lane->packer, lane->vectors, row, staged);
    lane->staged += staged->capacity;
    IG_TRY(ig_buffer_status(staged, err));
    if (staged->size >= FULL_STAGE) {
        IG_TRY(write_packed(lane, home, staged->data, staged->size, err));
        ig_buffer_clear(staged);
    }
    return INGEST_OK;
}

/* With thousands of partitions, the place for a row is seldom in the cache. */
static void prefetch_end(const ingest_buffer *staged)
{
    for (size_t at = staged->size; at < staged->capacity && at < staged->size + 192; at += 64)
        __builtin_prefetch(staged->data + at, 1);
}

static ingest_status stage_rows(ig_delta_lane *lane, const ingest_batch *batch, ingest_error *err)
{
    if (!lane->packer.columns)
        IG_TRY(ig_delta_packer_start(&lane->packer, &lane->output->layout->stored, err));
    for (size_t first = 0; first < batch->rows; first += LOOK_AHEAD) {
        partition *homes[LOOK_AHEAD];
        size_t count = batch->rows - first < LOOK_AHEAD ? batch->rows - first : LOOK_AHEAD;
        for (size_t i = 0; i < count; i++) {
            IG_TRY(find_partition(lane, batch, first + i, &homes[i], err));
            prefetch_end(&homes[i]->staged);
        }
        for (size_t i = 0; i < count; i++)
            IG_TRY(stage_row(lane, homes[i], first + i, err));
    }
    return lane->staged > budget(lane) / 4 * 3 ? spill(lane, err) : INGEST_OK;
}

static ingest_status start(ig_delta_lane *lane, ingest_error *err)
{
    lane->output->lanes++;
    lane->vectors =
        ig_arena_alloc(&lane->arena, lane->output->layout->stored.count * sizeof *lane->vectors);
    return lane->vectors && ig_buffer_reserve(&lane->key, 0) ? INGEST_OK : ig_no_memory(err);
}

ingest_status ig_delta_lane_write(ig_delta_lane *lane, const ingest_batch *batch, ingest_error *err)
{
    const ig_delta_layout *layout = lane->output->layout;
    if (!lane->vectors)
        IG_TRY(start(lane, err));
    for (size_t i = 0; i < layout->stored.count; i++)
        lane->vectors[i] = batch->vectors[layout->stored_from[i]];
    if (layout->partition_count && (batch->rows < WORTH_A_WRITER || !is_uniform(layout, batch)))
        return stage_rows(lane, batch, err);
    partition *home;
    IG_TRY(find_partition(lane, batch, 0, &home, err));
    return write_rows(lane, home, lane->vectors, batch->rows, err);
}

void ig_delta_lane_free(ig_delta_lane *lane)
{
    for (size_t i = 0; i < lane->files.count; i++)
        ig_delta_data_release(lane->files.items[i]);
    for (size_t i = 0; i < lane->partitions.count; i++)
        free_staged(lane, lane->partitions.items[i]);
    ig_delta_spill_clear(&lane->spill);
    ig_delta_packer_free(&lane->packer);
    ingest_buffer_free(&lane->key);
    ingest_buffer_free(&lane->actions);
    ig_map_free(&lane->by_key);
    ig_arena_free(&lane->arena);
}
