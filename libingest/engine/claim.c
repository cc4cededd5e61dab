#include "engine/claim.h"

#include "base/task.h"
#include "base/text.h"

#include <string.h>

#define CLAIMS ".ingest"

enum { TOKEN_SIZE = 8, BYTES_LOADED_IN_A_RENAME = 4096, SMALL_FOLDER = 64 };

static bool claims_files(const ingest_engine *engine)
{
    return !engine->keep && engine->inbox.storage->vtable->flags & INGEST_STORAGE_RENAMES;
}

const char *ig_claimed_name(const char *listed)
{
    const char *slash =
        ig_starts_with(listed, CLAIMS "/") ? strchr(listed + sizeof CLAIMS, '/') : nullptr;
    return slash ? slash + 1 : nullptr;
}

static const char *claim_folder(const ingest_engine *engine, const char *uuid, ig_arena *arena)
{
    return ig_arena_format(arena, "%s/" CLAIMS "/%.*s", engine->inbox.path, TOKEN_SIZE, uuid);
}

const char *ig_claim_path(const ingest_engine *engine, const char *uuid, const char *name,
                          ig_arena *arena)
{
    const char *folder =
        claims_files(engine) ? claim_folder(engine, uuid, arena) : engine->inbox.path;
    return folder ? ig_arena_join(arena, folder, name) : nullptr;
}

static bool is_claimed(const ig_file *file)
{
    return file->path != file->home;
}

/* Renames take turns in the kernel, so batches do too, while the other cores read and parse. */
typedef struct ig_claim_batch {
    struct ig_claims *claims;
    struct ig_claim_batch *earlier;
    ig_task task;
    ig_list files;
    ingest_move *moves;
    const char **paths; /* these files' share of the claims' */
    bool last;
    ingest_error why;
} batch;

typedef struct ig_claims {
    const ingest_storage *storage;
    const char *folder;
    bool spread;    /* `folder` changes after every SMALL_FOLDER files */
    size_t planned; /* for `folder` */
    size_t moved;
    const char **paths; /* to sync */
    size_t path_count;
    batch *latest;
    ingest_status synced;
    ingest_error why;
} ig_claims;

void ig_claims_make(batch *work)
{
    const ingest_storage *storage = work->claims->storage;
    if (work->files.count)
        storage->vtable->move(storage->self, work->moves, work->files.count, &work->why);
    for (size_t i = 0; i < work->files.count; i++)
        work->paths[i] =
            work->moves[i].status == INGEST_OK ? work->moves[i].to : work->moves[i].from;
}

static void join_all(batch *work)
{
    for (; work; work = work->earlier)
        ig_task_join(&work->task);
}

static void *run_batch(void *context)
{
    batch *work = context;
    ig_claims *claims = work->claims;
    const ingest_storage *storage = claims->storage;
    join_all(work->earlier);
    ig_claims_make(work);
    if (work->last && claims->path_count)
        claims->synced =
            storage->vtable->sync(storage->self, claims->paths, claims->path_count, &claims->why);
    return nullptr;
}

static ingest_status stop_listing(void *, const ingest_entry *, ingest_error *)
{
    return INGEST_ERR_EXISTS;
}

/* One rename of their folder can archive the files only if their place there is yet to be made. */
static bool may_leave_together(ig_lot *lot)
{
    const ingest_engine *engine = lot->command->engine;
    const ingest_storage *inbox = engine->inbox.storage;
    const char *folder = ((const ig_file *)lot->files.items[0])->folder;
    if (!folder || !inbox->vtable->move_folder || engine->archive.storage->self != inbox->self)
        return false;
    folder = ig_arena_join(&lot->arena, engine->archive.path, folder);
    return folder && inbox->vtable->list(inbox->self, folder, nullptr, INGEST_LIST_NAMES_ONLY,
                                         stop_listing, nullptr, nullptr) == INGEST_ERR_NOT_FOUND;
}

static ig_claims *claims_of(ig_lot *lot)
{
    if (lot->claims)
        return lot->claims;
    const ingest_engine *engine = lot->command->engine;
    ig_claims *claims = ig_arena_alloc(&lot->arena, sizeof *claims);
    const char **paths = ig_arena_alloc(&lot->arena, lot->files.count * sizeof *paths);
    if (!claims || !paths)
        return nullptr;
    /* File systems search a folder's blocks name by name, so a small one takes files faster. */
    bool spread =
        claims_files(engine) && lot->files.count > 2 * SMALL_FOLDER && !may_leave_together(lot);
    *claims = (ig_claims){.storage = engine->inbox.storage, .spread = spread, .paths = paths};
    return lot->claims = claims;
}

/* Files in subfolders are not spread, as each new folder would need those again. */
static const char *path_to_claim(ig_lot *lot, const char *name)
{
    ig_claims *claims = lot->claims;
    claims->planned += claims->spread && !strchr(name, '/');
    if (!claims->folder || claims->planned > SMALL_FOLDER) {
        char uuid[IG_UUID_SIZE];
        ig_uuid(uuid);
        claims->folder = claim_folder(lot->command->engine, uuid, &lot->arena);
        claims->planned = 0;
    }
    return claims->folder ? ig_arena_join(&lot->arena, claims->folder, name) : nullptr;
}

static ingest_status plan_batch(ig_lot *lot, batch *work, ig_list files, ingest_error *err)
{
    const ingest_engine *engine = lot->command->engine;
    ig_claims *claims = work->claims;
    work->moves = ig_arena_alloc(&lot->arena, files.count * sizeof *work->moves);
    IG_TRY(ig_arena_status(&lot->arena, err));
    for (size_t i = 0; i < files.count; i++) {
        ig_file *file = files.items[i];
        if (claims_files(engine) && ig_file_is_good(file) && !is_claimed(file)) {
            const char *name = file->home + strlen(engine->inbox.path) + 1;
            work->moves[work->files.count] = (ingest_move){
                file->path, file->version, path_to_claim(lot, name), INGEST_ERR_IO, ""};
            ig_list_add(&work->files, &lot->arena, file);
        } else if (ig_file_is_good(file) || ig_file_is_held(file)) {
            claims->paths[claims->path_count++] = file->path;
        }
    }
    work->paths = claims->paths + claims->path_count;
    claims->path_count += work->files.count;
    return ig_arena_status(&lot->arena, err);
}

ingest_status ig_claims_plan(ig_lot *lot, ig_list files, batch **out, ingest_error *err)
{
    ig_claims *claims = claims_of(lot);
    batch *work = claims ? ig_arena_alloc(&lot->arena, sizeof *work) : nullptr;
    if (!work)
        return ig_no_memory(err);
    *work = (batch){.claims = claims, .earlier = claims->latest};
    IG_TRY(plan_batch(lot, work, files, err));
    *out = claims->latest = work;
    return INGEST_OK;
}

ingest_status ig_claims_start(ig_lot *lot, ig_list files, bool last, ingest_error *err)
{
    batch *work;
    IG_TRY(ig_claims_plan(lot, files, &work, err));
    work->last = last;
    if (lot->command->engine->threads == 1 || (!last && !work->files.count) ||
        !ig_task_start(&work->task, nullptr, run_batch, work))
        run_batch(work);
    return INGEST_OK;
}

static void settle_batch(ig_lot *lot, const batch *work, bool *lost)
{
    for (size_t i = 0; i < work->files.count; i++) {
        ig_file *file = work->files.items[i];
        const ingest_move *move = &work->moves[i];
        if (move->status == INGEST_OK) {
            file->path = move->to;
            memcpy(file->version, move->moved_version, sizeof file->version);
            lot->claims->moved++;
        } else if (move->status != INGEST_ERR_UNSUPPORTED && move->status != INGEST_ERR_EXISTS) {
            ig_file_fail(lot->command, file, nullptr, move->status, &work->why);
            if (lost)
                *lost = true;
        }
    }
}

ingest_status ig_claims_await(ig_lot *lot, bool *lost, ingest_error *err)
{
    ig_claims *claims = lot->claims;
    if (!claims)
        return INGEST_OK;
    join_all(claims->latest);
    for (; claims->latest; claims->latest = claims->latest->earlier)
        settle_batch(lot, claims->latest, lost);
    return claims->synced ? ingest_fail(err, claims->synced, "%s", claims->why.message) : INGEST_OK;
}

unsigned ig_claims_spare_a_lane(const ig_lot *lot, unsigned lanes)
{
    const batch *latest = lot->claims ? lot->claims->latest : nullptr;
    bool slower =
        latest && latest->files.count && lot->size < lot->files.count * BYTES_LOADED_IN_A_RENAME;
    return lanes - (slower && lanes > 1 && lanes == lot->command->engine->threads);
}

const char *ig_claims_folder(const ig_lot *lot, const ig_list *files)
{
    const ig_claims *claims = lot->claims;
    if (!claims || !claims->moved || claims->spread)
        return nullptr;
    size_t found = 0;
    for (size_t i = 0; i < files->count; i++)
        found += ig_starts_with(((const ig_file *)files->items[i])->path, claims->folder);
    return found == claims->moved ? claims->folder : nullptr;
}

void ig_unclaim(ig_lot *lot)
{
    for (size_t i = 0; i < lot->files.count; i++) {
        ig_file *file = lot->files.items[i];
        if (is_claimed(file) && !file->report.moved_to) {
            ingest_move move = {file->path, nullptr, file->home, INGEST_ERR_IO, ""};
            file->storage->vtable->move(file->storage->self, &move, 1, nullptr);
            file->gone |= move.status == INGEST_ERR_NOT_FOUND && !file->recorded;
        }
        file->path = file->home;
    }
}

void ig_claims_prune(ig_command *command)
{
    const ig_place *inbox = &command->engine->inbox;
    const char *folder = ig_arena_join(command->arena, inbox->path, CLAIMS);
    if (folder && claims_files(command->engine) && inbox->storage->vtable->prune)
        inbox->storage->vtable->prune(inbox->storage->self, folder);
}
