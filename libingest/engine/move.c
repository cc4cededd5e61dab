#include "engine/move.h"

#include "base/json.h"
#include "base/parallel.h"
#include "base/text.h"
#include "engine/destination.h"
#include "engine/event.h"
#include "engine/held.h"
#include "engine/source.h"

enum { MOST_CLASHES = 8, WORTH_A_THREAD = 256 };

/* One file's way out. Its status is INGEST_ERR_EXISTS for as long as it needs a place to go. */
typedef struct trip {
    ig_file *file;
    ig_stored to;
    const char *reason_path;
    ingest_status status;
    const char *failure;
} trip;

typedef struct mover {
    ig_command *command;
    const char *own_folder;
    ig_arena arena; /* under the command's lock while threads work */
    ig_list open;   /* the trips of this round */
    ig_list slow;   /* those of them that no rename serves */
} mover;

static void note(mover *state, trip *way, ingest_status status, const ingest_error *err)
{
    way->status = status;
    if (status == INGEST_OK || status == INGEST_ERR_EXISTS || status == INGEST_ERR_UNSUPPORTED)
        return;
    pthread_mutex_lock(&state->command->lock);
    way->failure = ig_arena_text(&state->arena, err->message);
    pthread_mutex_unlock(&state->command->lock);
}

/* Leaves INGEST_ERR_UNSUPPORTED for a trip that has a place and has yet to be made. */
static ingest_status find_place(mover *state, trip *way, unsigned clashes, ingest_error *err)
{
    const ingest_engine *engine = state->command->engine;
    way->to = (ig_stored){ig_place_for(engine, way->file)->storage,
                          ig_destination(engine, way->file, clashes, &state->arena), nullptr};
    way->reason_path = nullptr;
    if (!way->to.path)
        return ig_no_memory(err);
    if (ig_file_is_held(way->file))
        IG_TRY(ig_held_write_reason(state->command, way->file, way->to.path, &state->arena,
                                    &way->reason_path, err));
    return INGEST_ERR_UNSUPPORTED;
}

static ingest_status sync_paths(const ingest_storage *storage, const ig_list *paths,
                                const ig_arena *arena, ingest_error *err)
{
    IG_TRY(ig_arena_status(arena, err));
    if (!paths->count)
        return INGEST_OK;
    return storage->vtable->sync(storage->self, (const char *const *)paths->items, paths->count,
                                 err);
}

static void find_places(mover *state, unsigned clashes)
{
    ingest_error err = {};
    ig_list reasons = {};
    for (size_t i = 0; i < state->open.count; i++) {
        trip *way = state->open.items[i];
        note(state, way, find_place(state, way, clashes, &err), &err);
        if (way->status == INGEST_ERR_UNSUPPORTED)
            ig_list_add(&reasons, &state->arena, way->reason_path);
    }
    ingest_status status =
        sync_paths(state->command->engine->quarantine.storage, &reasons, &state->arena, &err);
    for (size_t i = 0; status != INGEST_OK && i < state->open.count; i++) {
        trip *way = state->open.items[i];
        if (way->reason_path)
            note(state, way, status, &err);
    }
}

/* Some moves in a row, for one thread. */
typedef struct convoy {
    const ingest_storage *storage;
    ingest_move *moves;
    size_t count;
    ingest_error err;
} convoy;

static void drive(void *convoys, size_t index)
{
    convoy *one = (convoy *)convoys + index;
    one->storage->vtable->move(one->storage->self, one->moves, one->count, &one->err);
}

/* Make the trips' moves, which with `together` are all that is left in the run's own folder. */
static void rename_each(mover *state, const ig_list *ways, bool together)
{
    const ingest_storage *inbox = state->command->engine->inbox.storage;
    ingest_move *moves = ig_arena_alloc(&state->arena, ways->count * sizeof *moves);
    if (!moves || !ways->count)
        return;
    for (size_t i = 0; i < ways->count; i++) {
        const trip *way = ways->items[i];
        moves[i] =
            (ingest_move){way->file->path, way->file->version, way->to.path, INGEST_ERR_IO, ""};
    }
    bool all = together && inbox->vtable->move_folder(inbox->self, moves, ways->count);
    /* Renames take turns, but one thread's checks can go on beside the other's renames. */
    unsigned lanes = ways->count >= WORTH_A_THREAD && state->command->engine->threads > 1 ? 2 : 1;
    size_t first = ways->count / lanes;
    convoy convoys[] = {{inbox, moves, first, {}}, {inbox, moves + first, ways->count - first, {}}};
    if (!all)
        ig_parallel_for(lanes, lanes, drive, convoys);
    for (size_t i = 0; i < ways->count; i++)
        note(state, ways->items[i], all ? INGEST_OK : moves[i].status, &convoys[i >= first].err);
}

/* Whether it goes straight from the run's own folder to the archive folder of `first`, if any. */
static bool goes_with(const mover *state, const trip *way, const trip *first)
{
    const ig_file *file = way->file;
    return state->own_folder && !ig_file_is_held(file) &&
           (!first || file->folder == first->file->folder) &&
           ig_starts_with(file->path, state->own_folder) &&
           strcmp(file->path + strlen(state->own_folder) + 1, ig_base_name(way->to.path)) == 0;
}

static void rename_all(mover *state)
{
    const ingest_storage *inbox = state->command->engine->inbox.storage;
    ig_list crowd = {};
    ig_list others = {};
    for (size_t i = 0; !state->command->engine->keep && i < state->open.count; i++) {
        trip *way = state->open.items[i];
        if (way->status != INGEST_ERR_UNSUPPORTED || way->to.storage->self != inbox->self ||
            way->to.storage->vtable->move != inbox->vtable->move)
            continue;
        bool joins = goes_with(state, way, crowd.count ? crowd.items[0] : nullptr);
        ig_list_add(joins ? &crowd : &others, &state->arena, way);
    }
    rename_each(state, &others, false);
    /* A file that another worker has taken may yet be put back into the folder. */
    size_t moved = 0;
    for (size_t i = 0; i < others.count; i++)
        moved += ((const trip *)others.items[i])->status == INGEST_OK;
    rename_each(state, &crowd,
                inbox->vtable->move_folder && crowd.count > 1 &&
                    crowd.count + moved == state->open.count);
    state->own_folder = nullptr;
}

/* Whether the place may be taken by this very file, put there by a run that did not finish. */
static bool may_have_arrived(const mover *state, const trip *way)
{
    return way->status == INGEST_ERR_EXISTS && (way->file->resumed || state->command->engine->keep);
}

static ingest_status copy_and_remove(const mover *state, const trip *way, ingest_error *err)
{
    ig_stored from = ig_stored_of(way->file);
    const ingest_storage *storage = way->to.storage;
    if (way->status == INGEST_ERR_UNSUPPORTED)
        IG_TRY(ig_bytes_copy(from, way->to, err));
    else if (ig_bytes_equal(way->to, from))
        IG_TRY(storage->vtable->sync(storage->self, &way->to.path, 1, err));
    else
        return INGEST_ERR_EXISTS;
    if (state->command->engine->keep)
        return INGEST_OK;
    ingest_status status =
        from.storage->vtable->remove(from.storage->self, from.path, from.version, err);
    /* A re-upload has the name now, and is another run's business. */
    return status == INGEST_ERR_CHANGED ? INGEST_OK : status;
}

static void go_slowly(void *context, size_t index)
{
    mover *state = context;
    trip *way = state->slow.items[index];
    ingest_error err = {};
    note(state, way, copy_and_remove(state, way, &err), &err);
}

static void run_round(mover *state, unsigned clashes)
{
    find_places(state, clashes);
    rename_all(state);
    state->slow.count = 0;
    const ingest_storage *slowest = state->command->engine->inbox.storage;
    for (size_t i = 0; i < state->open.count; i++) {
        trip *way = state->open.items[i];
        if (way->status != INGEST_ERR_UNSUPPORTED && !may_have_arrived(state, way))
            continue;
        ig_list_add(&state->slow, &state->arena, way);
        if (way->to.storage->vtable->flags & INGEST_STORAGE_REMOTE)
            slowest = way->to.storage;
    }
    ig_parallel_for(ig_command_lanes(state->command, slowest, state->slow.count), state->slow.count,
                    go_slowly, state);

    size_t left = 0;
    for (size_t i = 0; i < state->open.count; i++) {
        trip *way = state->open.items[i];
        if (way->status == INGEST_ERR_EXISTS)
            state->open.items[left++] = way;
        /* No file will come to stand beside this reason. */
        if (way->status == INGEST_ERR_CHANGED && way->reason_path)
            way->to.storage->vtable->remove(way->to.storage->self, way->reason_path, nullptr,
                                            nullptr);
    }
    state->open.count = left;
}

/* Renames are durable only once both their ends are synced. */
static ingest_status sync_trips(mover *state, const trip *trips, size_t count, ingest_error *err)
{
    const ingest_engine *engine = state->command->engine;
    const ingest_storage *inbox = engine->inbox.storage;
    ig_list paths = {};
    for (size_t i = 0; i < count && !engine->keep; i++) {
        if (trips[i].status != INGEST_OK)
            continue;
        if (trips[i].to.storage->self == inbox->self)
            ig_list_add(&paths, &state->arena, trips[i].to.path);
        ig_list_add(&paths, &state->arena, trips[i].file->path);
    }
    return sync_paths(inbox, &paths, &state->arena, err);
}

static void settle(ig_command *command, const trip *way)
{
    ig_file *file = way->file;
    const char *rows = file->report.outcome == INGEST_LOADED ? "its rows are loaded, but " : "";
    if (way->status == INGEST_OK)
        file->report.moved_to =
            ig_arena_text(command->arena, ig_shown_path(command->engine, way->to.path));
    else if (way->status == INGEST_ERR_NOT_FOUND)
        file->gone = file->resumed;
    else if (way->status == INGEST_ERR_CHANGED)
        ig_file_settle(command, file, INGEST_WAITING, "%sit changed before it could be moved",
                       rows);
    else
        ig_file_settle(command, file, INGEST_FAILED, "%sit could not be put in the %s: %s", rows,
                       ig_file_is_held(file) ? "quarantine" : "archive",
                       way->failure                       ? way->failure
                       : way->status == INGEST_ERR_EXISTS ? "every name is taken"
                                                          : "out of memory");
}

void ig_move_out(ig_command *command, const ig_list *files, const char *own_folder)
{
    mover state = {.command = command, .own_folder = own_folder};
    trip *trips =
        files->count ? ig_arena_alloc(&state.arena, files->count * sizeof *trips) : nullptr;
    for (size_t i = 0; trips && i < files->count; i++) {
        trips[i] = (trip){.file = files->items[i], .status = INGEST_ERR_MEMORY};
        ig_list_add(&state.open, &state.arena, &trips[i]);
    }
    for (unsigned clashes = 0; state.open.count && clashes < MOST_CLASHES; clashes++)
        run_round(&state, clashes);

    ingest_error err;
    if (trips && sync_trips(&state, trips, files->count, &err) != INGEST_OK)
        ig_command_problem(command, ig_arena_text(command->arena, err.message));
    for (size_t i = 0; i < files->count; i++)
        settle(command,
               trips ? &trips[i] : &(trip){.file = files->items[i], .status = INGEST_ERR_MEMORY});
    ig_arena_free(&state.arena);
}

void ig_move_event(const ig_command *command, const ig_file *file, int64_t time,
                   ingest_buffer *events)
{
    ig_event_start(events, IG_EVENT_MOVED, command->id, time);
    ig_json_text(events, "name", file->report.name);
    ig_json_text(events, "rule", file->report.rule);
    ig_json_text(events, "to", ig_shown_path(command->engine, file->report.moved_to));
    ig_event_end(events);
}
