#include "engine/supply.h"

#include "base/buffer.h"
#include "engine/claim.h"
#include "engine/look.h"
#include "engine/source.h"

enum {
    /* One lane hashes at a time, so larger files are better hashed by all, as they load. */
    LARGEST_FILE = 256 << 10,
    TRAY_SIZE = 1 << 20,
    TRAYS_AHEAD = 3
};

/* The bytes of some files in a row. */
typedef struct ig_tray {
    struct ig_tray *other;
    atomic_size_t files; /* that still need it */
    ingest_buffer bytes;
} ig_tray;

typedef struct ig_supply {
    ig_list all;
    atomic_size_t trays_in_use;

    pthread_mutex_t lock; /* guards the rest */
    ig_list left;
    ig_tray *trays;
    ig_arena arena;
    ig_map known; /* identities that the lot has had, and keys of those that the table has */
    ingest_status status;
    ingest_error why;
} ig_supply;

bool ig_supply_takes(const ig_lot *lot, const ig_file *file)
{
    /* Remote files are fetched many at a time, and what a file replaces is staged before a pass. */
    return !lot->command->looking && !ig_ledger_is_raw(lot->ledger) &&
           !(file->storage->vtable->flags & INGEST_STORAGE_REMOTE) &&
           file->report.outcome == INGEST_LOADED && file->report.size <= LARGEST_FILE &&
           file->rule->spec.on_changed != INGEST_CHANGED_REPLACE && !ig_source_is_packed(lot, file);
}

static const char *identity_of(const ig_file *file)
{
    return file->in_memory && file->parts && file->parts->identity[0] ? file->parts->identity
                                                                      : nullptr;
}

ingest_status ig_supply_open(ig_lot *lot, ig_list files, ingest_error *err)
{
    ig_supply *supply = lot->supply = ig_arena_alloc(&lot->arena, sizeof *supply);
    if (!supply)
        return ig_no_memory(err);
    *supply = (ig_supply){.all = files, .lock = PTHREAD_MUTEX_INITIALIZER, .left = files};
    for (size_t i = 0; i < files.count; i++)
        ((ig_file *)files.items[i])->unseen = true;
    for (size_t i = 0; i < lot->files.count; i++) {
        const char *identity = identity_of(lot->files.items[i]);
        if (identity && !ig_map_put(&supply->known, identity, identity))
            return ig_no_memory(err);
    }
    return INGEST_OK;
}

/* Spares the pass their rows. It is a guess: the decision after the pass has the last word. */
static ingest_status mark_duplicates(ig_lot *lot, ig_list files, ingest_error *err)
{
    ig_supply *supply = lot->supply;
    char key[IG_KEY_SIZE];
    ig_list keys = {};
    for (size_t i = 0; i < files.count; i++) {
        const char *identity = identity_of(files.items[i]);
        if (identity)
            ig_list_add(&keys, &supply->arena,
                        ig_arena_text(&supply->arena,
                                      ig_ledger_key(key, lot->ledger, IG_CONTENT, identity)));
    }
    IG_TRY(ig_arena_status(&supply->arena, err));
    IG_TRY(ig_store_get_many(lot->command, &keys, &supply->arena, &supply->known, err));
    for (size_t i = 0; i < files.count; i++) {
        ig_file *file = files.items[i];
        const char *identity = identity_of(file);
        if (!identity)
            continue;
        file->parts->duplicate |=
            ig_map_get(&supply->known, ig_ledger_key(key, lot->ledger, IG_CONTENT, identity)) ||
            ig_map_get(&supply->known, identity);
        if (!ig_map_put(&supply->known, identity, identity))
            return ig_no_memory(err);
    }
    return INGEST_OK;
}

static ig_tray *free_tray(ig_supply *supply)
{
    ig_tray *tray = supply->trays;
    while (tray && atomic_load(&tray->files))
        tray = tray->other;
    if (tray)
        return tray;
    tray = ig_arena_alloc(&supply->arena, sizeof *tray);
    if (!tray || !ig_buffer_reserve(&tray->bytes, TRAY_SIZE))
        return nullptr;
    tray->other = supply->trays;
    return supply->trays = tray;
}

/* With the supply's lock. */
static ingest_status fill_tray(ig_lot *lot, ig_claim_batch **claims, ingest_error *err)
{
    ig_supply *supply = lot->supply;
    ig_tray *tray = free_tray(supply);
    if (!tray)
        return ig_no_memory(err);
    ig_list files = {supply->left.items, 0, 0};
    for (int64_t size = 0; files.count < supply->left.count; files.count++) {
        ig_file *file = files.items[files.count];
        if ((size += file->report.size) > TRAY_SIZE)
            break;
        file->in_memory = true;
        file->tray = tray;
    }
    supply->left.items += files.count;
    supply->left.count -= files.count;
    atomic_store(&tray->files, files.count);
    atomic_fetch_add(&supply->trays_in_use, 1);

    ig_look(lot, files, tray->bytes.data, 1);
    IG_TRY(mark_duplicates(lot, files, err));
    pthread_mutex_lock(&lot->command->lock);
    ingest_status status = ig_claims_plan(lot, files, claims, err);
    pthread_mutex_unlock(&lot->command->lock);
    for (size_t i = 0; status == INGEST_OK && i < files.count; i++)
        atomic_store(&((ig_file *)files.items[i])->unseen, false);
    return status;
}

/* Comes with the supply's lock, and gives it up before the claims so that others can go on. */
static ingest_status advance(ig_lot *lot, bool wanted, ingest_error *err)
{
    ig_supply *supply = lot->supply;
    ig_claim_batch *claims = nullptr;
    if (wanted && supply->status == INGEST_OK && supply->left.count)
        supply->status = fill_tray(lot, &claims, &supply->why);
    ingest_status status = supply->status;
    pthread_mutex_unlock(&supply->lock);
    if (claims)
        ig_claims_make(claims);
    return status ? ingest_fail(err, status, "%s", supply->why.message) : INGEST_OK;
}

void ig_supply_top_up(ig_lot *lot)
{
    ig_supply *supply = lot->supply;
    if (supply && atomic_load(&supply->trays_in_use) < TRAYS_AHEAD &&
        pthread_mutex_trylock(&supply->lock) == 0)
        advance(lot, true, nullptr);
}

ingest_status ig_supply_take(ig_lot *lot, const ig_file *file, ingest_error *err)
{
    if (!atomic_load(&file->unseen))
        return INGEST_OK;
    pthread_mutex_lock(&lot->supply->lock);
    return advance(lot, atomic_load(&file->unseen), err);
}

void ig_supply_return(ig_lot *lot, ig_file *file)
{
    ig_tray *tray = file->tray;
    if (!tray)
        return;
    file->tray = nullptr;
    ig_source_drop_bytes(file);
    if (atomic_fetch_sub(&tray->files, 1) == 1)
        atomic_fetch_sub(&lot->supply->trays_in_use, 1);
}

ingest_status ig_supply_finish(ig_lot *lot, ingest_error *err)
{
    if (!lot->supply)
        return INGEST_OK;
    const ig_list *files = &lot->supply->all;
    for (size_t i = 0; i < files->count; i++) {
        IG_TRY(ig_supply_take(lot, files->items[i], err));
        ig_supply_return(lot, files->items[i]);
    }
    ig_supply_close(lot);
    IG_TRY(ig_claims_await(lot, nullptr, err));
    return ig_claims_start(lot, (ig_list){}, true, err);
}

void ig_supply_close(ig_lot *lot)
{
    ig_supply *supply = lot->supply;
    if (!supply)
        return;
    for (size_t i = 0; i < supply->all.count; i++) {
        ig_supply_return(lot, supply->all.items[i]);
        ((ig_file *)supply->all.items[i])->unseen = false;
    }
    for (ig_tray *tray = supply->trays; tray; tray = tray->other)
        ingest_buffer_free(&tray->bytes);
    ig_map_free(&supply->known);
    ig_arena_free(&supply->arena);
    lot->supply = nullptr;
}
