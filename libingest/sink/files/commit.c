/* Giving staged files their names, committing, and then moving them into place. */
#include "sink/files/files.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"

#include <inttypes.h>

enum { LONGEST_NAME = 255, LONGEST_EXTENSION = 24, COMPARE_BYTES = 32 << 10 };

static ingest_status digest_file(const ingest_storage *storage, const char *location,
                                 char out[IG_SHA256_SIZE], ingest_error *err)
{
    void *reader;
    IG_TRY(storage->vtable->open(storage->self, location, nullptr, 0, &reader, err));
    ig_digest digest;
    ig_digest_start(&digest);
    ingest_status status = INGEST_OK;
    char chunk[COMPARE_BYTES];
    size_t got = sizeof chunk;
    for (uint64_t offset = 0; status == INGEST_OK && got == sizeof chunk; offset += got) {
        status = storage->vtable->read(reader, offset, chunk, sizeof chunk, &got, err);
        ig_digest_add(&digest, chunk, status == INGEST_OK ? got : 0);
    }
    ig_digest_finish(&digest, out);
    ingest_status closed = storage->vtable->close(reader, status == INGEST_OK ? err : nullptr);
    return status == INGEST_OK ? closed : status;
}

static ingest_status compare_files(const ingest_storage *storage, const char *a, const char *b,
                                   bool *same, ingest_error *err)
{
    *same = false;
    if (!a || !b)
        return ig_no_memory(err);
    ingest_entry first, second;
    IG_TRY(storage->vtable->stat(storage->self, a, &first, err));
    IG_TRY(storage->vtable->stat(storage->self, b, &second, err));
    if (first.size != second.size)
        return INGEST_OK;
    char digests[2][IG_SHA256_SIZE];
    IG_TRY(digest_file(storage, a, digests[0], err));
    IG_TRY(digest_file(storage, b, digests[1], err));
    *same = strcmp(digests[0], digests[1]) == 0;
    return INGEST_OK;
}

/* Tells a file from its successors. Unlike a version, it outlasts a rename or a chmod. */
static const char *stamp_of(const ingest_entry *entry, ig_arena *arena)
{
    if (!entry->file_id)
        return ig_arena_text(arena, entry->version);
    return ig_arena_format(arena, "%" PRIx64 "-%" PRIx64 "-%" PRIx64, entry->file_id, entry->size,
                           (uint64_t)entry->modified);
}

/* `*stamp` is NULL if there is no such file. */
static ingest_status find_stamp(ig_files *sink, const char *path, const char **stamp,
                                ingest_error *err)
{
    const char *location = ig_files_at(sink, &sink->work, path);
    if (!location)
        return ig_no_memory(err);
    ingest_entry entry;
    ingest_status status = sink->storage.vtable->stat(sink->storage.self, location, &entry, err);
    *stamp = status == INGEST_OK ? stamp_of(&entry, &sink->work) : nullptr;
    return status == INGEST_OK || status == INGEST_ERR_NOT_FOUND ? ig_arena_status(&sink->work, err)
                                                                 : status;
}

/* "a.csv" as it is, then as "a-LOAD.csv", "a-LOAD-2.csv" and so on. */
static const char *candidate(ig_arena *arena, const ig_data_file *file, size_t attempt)
{
    const char *name = ig_base_name(file->path);
    if (!attempt && strlen(name) <= LONGEST_NAME)
        return file->path;
    const char *extension = strchrnul(name + 1, '.');
    while (strlen(extension) > LONGEST_EXTENSION)
        extension = strchrnul(extension + 1, '.');
    const char *number = attempt < 2 ? "" : ig_arena_format(arena, "-%zu", attempt);
    size_t stem =
        ig_utf8_cut(name, (size_t)(extension - name), LONGEST_NAME - 3 * LONGEST_EXTENSION);
    return number ? ig_arena_format(arena, "%.*s-%lld%s%s", (int)(name - file->path + stem),
                                    file->path, (long long)file->load_id, number, extension)
                  : nullptr;
}

/*
 * Where stamps follow from the content, finishing this commit twice would take the new file for
 * the old one and remove it. So a file that has not changed stays where it is.
 */
static ingest_status succeed(ig_files *sink, ig_data_file *old, ig_data_file *file,
                             ingest_error *err)
{
    bool same = false;
    if (old->stamp)
        IG_TRY(compare_files(&sink->storage, ig_files_at(sink, &sink->work, old->path),
                             ig_files_at(sink, &sink->work, file->staged), &same, err));
    if (same)
        old->stamp = file->staged = nullptr;
    return INGEST_OK;
}

/* `paths` has the files that this commit removes, and those placed so far. */
static ingest_status place(ig_files *sink, ig_data_file *file, ig_map *paths, ingest_error *err)
{
    for (size_t attempt = 0;; attempt++) {
        const char *path = candidate(&sink->work, file, attempt);
        if (!path)
            return ig_no_memory(err);
        ig_data_file *known = ig_map_get(paths, path);
        const char *occupied = nullptr;
        if (!known)
            IG_TRY(find_stamp(sink, path, &occupied, err));
        if (occupied || (known && known->settled))
            continue;
        file->path = path;
        file->settled = true;
        if (!ig_map_put(paths, path, file))
            return ig_no_memory(err);
        return known ? succeed(sink, known, file, err) : INGEST_OK;
    }
}

static ingest_status place_all(ig_files *sink, ig_map *paths, ingest_error *err)
{
    for (size_t i = 0; i < sink->next.removed.count; i++) {
        ig_data_file *file = sink->next.removed.items[i];
        IG_TRY(find_stamp(sink, file->path, &file->stamp, err));
        if (!ig_map_put(paths, file->path, file))
            return ig_no_memory(err);
    }
    for (size_t i = 0; i < sink->next.added.count; i++)
        IG_TRY(place(sink, sink->next.added.items[i], paths, err));
    return INGEST_OK;
}

/* What finishing a commit comes to, with whole locations. */
typedef struct chores {
    ingest_move *moves;
    size_t move_count;
    const char **sources;
    const char **touched; /* the moves' destinations, and then the files to remove */
    const char **stamps;  /* of those to remove, at the same places */
    size_t touched_count;
    const char **bins; /* where in the staging folder those go first; they follow `touched` */
    size_t bin_count;
} chores;

static void add_move(const ig_files *sink, ig_arena *arena, chores *todo, const char *staged,
                     const char *path)
{
    ingest_move move = {.from = ig_files_at(sink, arena, staged),
                        .to = ig_files_at(sink, arena, path)};
    todo->sources[todo->move_count] = move.from;
    todo->moves[todo->move_count++] = move;
    todo->touched[todo->touched_count++] = move.to;
}

static ingest_status plan_chores(const ig_files *sink, const ig_manifest *manifest, ig_arena *arena,
                                 chores *todo, ingest_error *err)
{
    size_t moves = manifest->added.count + 1;
    size_t touched = moves + manifest->removed.count;
    *todo = (chores){.moves = ig_arena_alloc(arena, moves * sizeof *todo->moves),
                     .sources = ig_arena_alloc(arena, moves * sizeof *todo->sources),
                     .touched = ig_arena_alloc(arena, 2 * touched * sizeof *todo->touched),
                     .stamps = ig_arena_alloc(arena, touched * sizeof *todo->stamps)};
    IG_TRY(ig_arena_status(arena, err));
    add_move(sink, arena, todo, manifest->staged_receipt,
             ig_files_receipt_path(arena, manifest->receipt));
    for (size_t i = 0; i < manifest->added.count; i++) {
        const ig_data_file *file = manifest->added.items[i];
        if (file->staged)
            add_move(sink, arena, todo, file->staged, file->path);
    }
    for (size_t i = 0; i < manifest->removed.count; i++) {
        const ig_data_file *file = manifest->removed.items[i];
        if (!file->stamp)
            continue;
        todo->stamps[todo->touched_count] = file->stamp;
        todo->touched[todo->touched_count++] = ig_files_at(sink, arena, file->path);
    }
    todo->bins = todo->touched + todo->touched_count;
    IG_TRY(ig_arena_status(arena, err));
    bool renames = sink->storage.vtable->flags & INGEST_STORAGE_RENAMES;
    for (size_t i = todo->move_count; renames && i < todo->touched_count; i++)
        todo->bins[todo->bin_count++] = ig_arena_format(arena, "%s-old-%zu", todo->sources[0], i);
    return ig_arena_status(arena, err);
}

/* Removing one version takes local storage two steps, and a crash between would leave its rows. */
static ingest_status retire(const ingest_storage *storage, const chores *todo, size_t index,
                            ig_arena *arena, ingest_error *err)
{
    const char *path = todo->touched[index];
    ingest_entry entry;
    IG_TRY(storage->vtable->stat(storage->self, path, &entry, err));
    const char *stamp = stamp_of(&entry, arena);
    if (!stamp)
        return ig_no_memory(err);
    if (strcmp(stamp, todo->stamps[index]) != 0)
        return INGEST_OK;
    if (!todo->bin_count)
        return storage->vtable->remove(storage->self, path, entry.version, err);
    ingest_move move = {
        .from = path, .version = entry.version, .to = todo->bins[index - todo->move_count]};
    IG_TRY(storage->vtable->move(storage->self, &move, 1, err));
    if (move.status == INGEST_ERR_EXISTS || move.status == INGEST_ERR_UNSUPPORTED)
        return storage->vtable->remove(storage->self, path, entry.version, err);
    return INGEST_OK;
}

/* Someone else may be finishing the same commit, or have died doing so. */
static ingest_status check_move(const ingest_storage *storage, const ingest_move *move,
                                ingest_error *err)
{
    ingest_status status = move->status;
    bool same = false;
    if (status == INGEST_ERR_EXISTS) {
        status = compare_files(storage, move->from, move->to, &same, err);
        if (status == INGEST_OK && !same)
            return ingest_fail(err, INGEST_ERR_IO,
                               "%s is in the way of a committed file; move it and run again",
                               move->to);
        if (status != INGEST_ERR_NOT_FOUND)
            return status;
    } else if (status == INGEST_OK || status == INGEST_ERR_NOT_FOUND) {
        return INGEST_OK;
    }
    ingest_entry entry;
    if (storage->vtable->stat(storage->self, move->from, &entry, nullptr) == INGEST_ERR_NOT_FOUND)
        return INGEST_OK;
    return ingest_fail(err, INGEST_ERR_IO, "cannot move %s to %s", move->from, move->to);
}

typedef struct sweep {
    ig_arena *arena;
    int64_t head;
    ig_list names;
} sweep;

static ingest_status note_if_stale(void *context, const ingest_entry *entry, ingest_error *err)
{
    sweep *stale = context;
    char *end;
    int64_t previous = strtoll(entry->name, &end, 10);
    if (end != entry->name && previous < stale->head)
        ig_list_add(&stale->names, stale->arena, ig_arena_text(stale->arena, entry->name));
    return ig_arena_status(stale->arena, err);
}

/* What was staged on an earlier head can never be committed now, however young it is. */
static void sweep_staging(const ig_files *sink, int64_t head, ig_arena *arena)
{
    const ingest_storage *storage = &sink->storage;
    const char *folder = ig_files_at(sink, arena, IG_FILES_HIDDEN "/staging");
    sweep stale = {.arena = arena, .head = head};
    if (folder)
        storage->vtable->list(storage->self, folder, nullptr, INGEST_LIST_NAMES_ONLY, note_if_stale,
                              &stale, nullptr);
    for (size_t i = 0; i < stale.names.count; i++) {
        const char *location = ig_arena_join(arena, folder, stale.names.items[i]);
        if (location)
            storage->vtable->remove(storage->self, location, nullptr, nullptr);
    }
}

static ingest_status finish(ig_files *sink, const chores *todo, ig_arena *arena, ingest_error *err)
{
    const ingest_storage *storage = &sink->storage;
    for (size_t i = todo->move_count; i < todo->touched_count; i++) {
        ingest_status status = retire(storage, todo, i, arena, err);
        if (status != INGEST_ERR_CHANGED && status != INGEST_ERR_NOT_FOUND)
            IG_TRY(status);
    }
    for (size_t i = 0; i < todo->bin_count; i++)
        IG_TRY(storage->vtable->remove(storage->self, todo->bins[i], nullptr, err));
    IG_TRY(storage->vtable->move(storage->self, todo->moves, todo->move_count, err));
    for (size_t i = 0; i < todo->move_count; i++)
        IG_TRY(check_move(storage, &todo->moves[i], err));
    IG_TRY(storage->vtable->sync(storage->self, todo->touched,
                                 todo->touched_count + todo->bin_count, err));
    sweep_staging(sink, sink->head, arena);
    ig_files_note_finished(sink, sink->head);
    sink->unfinished = false;
    return INGEST_OK;
}

static ingest_status finish_head(ig_files *sink, ig_arena *arena, ingest_error *err)
{
    ig_manifest manifest;
    chores todo;
    IG_TRY(ig_files_read_manifest(sink, sink->before_head, arena, &manifest, err));
    IG_TRY(ig_files_sync_manifest(sink, sink->before_head, err));
    IG_TRY(plan_chores(sink, &manifest, arena, &todo, err));
    return finish(sink, &todo, arena, err);
}

ingest_status ig_files_recover(void *self, ingest_error *err)
{
    ig_files *sink = self;
    ig_arena arena = {};
    ingest_status status = sink->unfinished ? finish_head(sink, &arena, err) : INGEST_OK;
    ig_arena_free(&arena);
    return status;
}

static ingest_status prepare(ig_files *sink, const ingest_receipt *receipt, chores *todo,
                             ingest_error *err)
{
    IG_TRY(ig_files_close_output(sink, err));
    ig_map paths = {};
    ingest_status status = place_all(sink, &paths, err);
    ig_map_free(&paths);
    IG_TRY(status);
    sink->next.receipt = receipt->id;
    sink->next.staged_receipt = ig_files_stage(sink, 0);
    IG_TRY(plan_chores(sink, &sink->next, &sink->work, todo, err));
    IG_TRY(ig_file_write(&sink->storage, todo->sources[0], INGEST_CREATE_UNSYNCED, receipt->text,
                         receipt->size, err));
    return sink->storage.vtable->sync(sink->storage.self, todo->sources, todo->move_count, err);
}

static ingest_status fail_overtaken(const ig_files *sink, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_CONFLICT, "another writer changed %s first", sink->root);
}

ingest_status ig_files_publish(ig_files *sink, const ingest_receipt *receipt, bool *doomed,
                               ingest_error *err)
{
    *doomed = true;
    if (receipt->previous != sink->head)
        return fail_overtaken(sink, err);
    chores todo;
    ingest_status status = prepare(sink, receipt, &todo, err);
    /* A winner sweeps away what we staged. */
    if (status == INGEST_ERR_NOT_FOUND || status == INGEST_ERR_CHANGED)
        return fail_overtaken(sink, err);
    IG_TRY(status);
    /* The folder may also have been deleted, and a manifest then would follow nothing. */
    IG_TRY(ig_files_find_head(sink, err));
    if (receipt->previous != sink->head)
        return fail_overtaken(sink, err);
    /* A storage that tried twice may report our own manifest as taken, so nothing is deleted. */
    *doomed = false;
    status = ig_files_write_manifest(sink, sink->head, &sink->next, err);
    if (status == INGEST_ERR_EXISTS)
        return fail_overtaken(sink, err);
    IG_TRY(status);
    sink->before_head = sink->head;
    sink->head = receipt->id;
    sink->unfinished = true;
    return finish(sink, &todo, &sink->work, err);
}
