/* Local storage, with a fault point at every call. */
#include "fault.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ingest_status real_local(ingest_storage *out,
                         ingest_error *err) __asm__("__real_ingest_storage_local");
ingest_status faulty_local(ingest_storage *out,
                           ingest_error *err) __asm__("__wrap_ingest_storage_local");

static ingest_storage_vtable real;
static ingest_storage_vtable faulty;

typedef struct writer {
    void *real;
    unsigned flags;
    char path[4096];
} writer;

static ingest_status list(void *self, const char *folder, const char *after, unsigned flags,
                          ingest_entry_fn each, void *context, ingest_error *err)
{
    POINT("list", folder, READS);
    return real.list(self, folder, after, flags, each, context, err);
}

static ingest_status stat_file(void *self, const char *path, ingest_entry *entry, ingest_error *err)
{
    POINT("stat", path, READS);
    return real.stat(self, path, entry, err);
}

static ingest_status open_file(void *self, const char *path, const char *version, unsigned flags,
                               void **reader, ingest_error *err)
{
    POINT("open", path, READS);
    return real.open(self, path, version, flags, reader, err);
}

static ingest_status read_file(void *reader, uint64_t offset, void *data, size_t size, size_t *got,
                               ingest_error *err)
{
    POINT("read", "", READS);
    return real.read(reader, offset, data, size, got, err);
}

static ingest_status close_file(void *reader, ingest_error *err)
{
    ingest_status status = real.close(reader, err);
    POINT("close", "", READS);
    return status;
}

static ingest_status create(void *self, const char *path, unsigned flags, void **out,
                            ingest_error *err)
{
    POINT("create", path, WRITES);
    fault_shield++;
    writer *file = malloc(sizeof *file);
    fault_shield--;
    if (!file)
        abort();
    file->flags = flags;
    snprintf(file->path, sizeof file->path, "%s", path);
    ingest_status status = real.create(self, path, flags, &file->real, err);
    ingest_status reported = fault_after(status, err);
    if (status == INGEST_OK && reported != INGEST_OK)
        real.discard(file->real);
    if (reported == INGEST_OK)
        *out = file;
    else
        free(file);
    return reported;
}

static ingest_status append(void *self, const void *data, size_t size, ingest_error *err)
{
    writer *file = self;
    POINT("append", file->path, WRITES);
    return fault_after(real.append(file->real, data, size, err), err);
}

static void discard(void *self)
{
    writer *file = self;
    real.discard(file->real);
    free(file);
}

static ingest_status finish(void *self, ingest_error *err)
{
    writer *file = self;
    ingest_status status = fault_before("finish", file->path, WRITES, err);
    if (status != INGEST_OK) {
        discard(file);
        return status;
    }
    status = real.finish(file->real, err);
    if (status == INGEST_OK && file->flags & INGEST_CREATE_UNSYNCED)
        power_note_unsynced(file->path);
    free(file);
    return fault_after(status, err);
}

static bool crosses_file_systems(const ingest_move *move)
{
    return fault_setting("FAULT_STORAGE", "apart") &&
           !strstr(move->from, "/inbox/") != !strstr(move->to, "/inbox/");
}

static ingest_status move_one(void *self, ingest_move *move, ingest_error *err)
{
    if (crosses_file_systems(move))
        return INGEST_ERR_UNSUPPORTED;
    POINT("move", move->to, WRITES);
    real.move(self, move, 1, err);
    if (move->status == INGEST_OK)
        power_note_move(move->from, move->to);
    return fault_after(move->status, err);
}

static ingest_status move(void *self, ingest_move *moves, size_t count, ingest_error *err)
{
    ingest_status first = INGEST_OK;
    for (size_t i = 0; i < count; i++) {
        ingest_status status = move_one(self, &moves[i], first == INGEST_OK ? err : nullptr);
        moves[i].status = status;
        if (first == INGEST_OK && (status == INGEST_ERR_IO || status == INGEST_ERR_MEMORY))
            first = status;
    }
    return first;
}

static bool move_folder(void *self, const ingest_move *moves, size_t count)
{
    if (crosses_file_systems(moves) || fault_before("move_folder", moves->to, WRITES, nullptr) ||
        !real.move_folder(self, moves, count))
        return false;
    for (size_t i = 0; i < count; i++)
        power_note_move(moves[i].from, moves[i].to);
    return true;
}

static ingest_status remove_file(void *self, const char *path, const char *version,
                                 ingest_error *err)
{
    POINT("remove", path, FREES_SPACE);
    power_note_removal(path, version != nullptr);
    return fault_after(real.remove(self, path, version, err), err);
}

static ingest_status sync_files(void *self, const char *const *paths, size_t count,
                                ingest_error *err)
{
    POINT("sync", count ? paths[0] : "", WRITES);
    const char *without = getenv("FAULT_WITHOUT");
    ingest_status status = real.sync(self, paths, count, err);
    for (size_t i = 0; status == INGEST_OK && i < count; i++)
        if (!without || strncmp(without, "sync ", 5) != 0 || !strstr(paths[i], without + 5))
            power_note_sync(paths[i]);
    return fault_after(status, err);
}

ingest_status faulty_local(ingest_storage *out, ingest_error *err)
{
    ingest_status status = real_local(out, err);
    if (status != INGEST_OK)
        return status;
    faulty = real = *out->vtable;
    if (fault_setting("FAULT_STORAGE", "objects"))
        faulty.flags &= ~(uint32_t)INGEST_STORAGE_RENAMES;
    faulty.list = list;
    faulty.stat = stat_file;
    faulty.open = open_file;
    faulty.read = read_file;
    faulty.close = close_file;
    faulty.create = create;
    faulty.append = append;
    faulty.finish = finish;
    faulty.discard = discard;
    faulty.move = move;
    faulty.move_folder = move_folder;
    faulty.remove = remove_file;
    faulty.sync = sync_files;
    out->vtable = &faulty;
    return INGEST_OK;
}
