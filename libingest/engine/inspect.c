#include "engine/inspect.h"

#include "base/buffer.h"
#include "engine/claim.h"
#include "engine/look.h"
#include "engine/supply.h"

enum {
    FIRST_STEP = 128,
    STEP_GROWTH = 3,
    /* Past this many bytes in memory, a supply costs less than fresh pages... */
    PLENTY = 1 << 20,
    TINY_FILE = 4096 /* ...except for files whose claims take longer than their load */
};

/* A large file is hashed first if it has a known file's size. */
static ingest_status compare_size(ig_lot *lot, ig_file *file, ig_map *sizes, ingest_error *err)
{
    char key[IG_KEY_SIZE];
    const char *loaded;
    ig_ledger_number_key(key, lot->ledger, IG_SIZE, file->report.size);
    IG_TRY(ig_store_get(lot->command, key, &lot->arena, &loaded, err));
    ig_file *alike = ig_map_get(sizes, key);
    file->hash_first = loaded || alike;
    if (alike)
        alike->hash_first = true;
    return ig_map_put(sizes, ig_arena_text(&lot->arena, key), file) ? INGEST_OK : ig_no_memory(err);
}

typedef struct sorting {
    ig_list at_once; /* to be read where they are claimed, or too few to keep anyone waiting */
    ig_list small;
    ig_list later;
} sorting;

static ingest_status sort_files(ig_lot *lot, sorting *out, ig_map *sizes, ingest_error *err)
{
    int64_t held = 0;
    for (size_t i = 0; i < lot->files.count; i++) {
        ig_file *file = lot->files.items[i];
        int64_t size = file->report.size;
        lot->size += (uint64_t)size;
        bool fits = size < IG_LARGE_FILE && held + size <= IG_READ_AHEAD;
        bool later = (!fits || (held > PLENTY && size > TINY_FILE)) && ig_supply_takes(lot, file);
        file->in_memory = fits && !later;
        held += file->in_memory ? size : 0;
        if (size >= IG_LARGE_FILE)
            IG_TRY(compare_size(lot, file, sizes, err));
        ig_list_add(later                                              ? &out->later
                    : file->in_memory && lot->files.count > FIRST_STEP ? &out->small
                                                                       : &out->at_once,
                    &lot->arena, file);
    }
    return ig_buffer_reserve(&lot->read_ahead, (size_t)held) ? ig_arena_status(&lot->arena, err)
                                                             : ig_no_memory(err);
}

static ingest_status look_and_claim(ig_lot *lot, ig_list files, bool last, ingest_error *err)
{
    ig_command *command = lot->command;
    unsigned lanes = ig_command_lanes(command, command->engine->inbox.storage, files.count);
    char *room = lot->read_ahead.data + lot->read_ahead.size;
    lot->read_ahead.size += ig_look_size(files);
    ig_look(lot, files, room, ig_claims_spare_a_lane(lot, lanes));
    return command->looking ? INGEST_OK : ig_claims_start(lot, files, last, err);
}

ingest_status ig_inspect(ig_lot *lot, ingest_error *err)
{
    sorting sorted = {};
    ig_map sizes = {};
    ingest_status status = sort_files(lot, &sorted, &sizes, err);
    ig_map_free(&sizes);
    IG_TRY(status);
    IG_TRY(look_and_claim(lot, sorted.at_once, false, err));
    IG_TRY(ig_claims_await(lot, nullptr, err));

    /* Reading is quicker than renaming, so growing steps keep the renames going. */
    ig_list small = sorted.small;
    bool renames = lot->command->engine->inbox.storage->vtable->flags & INGEST_STORAGE_RENAMES;
    for (size_t size = FIRST_STEP; renames && size < small.count; size *= STEP_GROWTH) {
        IG_TRY(look_and_claim(lot, (ig_list){small.items, size, 0}, false, err));
        small.items += size;
        small.count -= size;
    }
    IG_TRY(look_and_claim(lot, small, !sorted.later.count, err));
    return sorted.later.count ? ig_supply_open(lot, sorted.later, err) : INGEST_OK;
}
