/*
 * Moving and removing one version of a file. No system call does that in one step, so the version
 * is checked, the file renamed to where no sender reaches it, and then checked again.
 */
#include "storage/local/local.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 8 };

/* The folders last used, so that a move walks no paths. */
typedef struct folder_cache {
    struct {
        const char *path; /* of some file in it */
        size_t size;      /* up to that file's name */
        int file;
    } slots[OPEN_FOLDERS];
    size_t count;
} folder_cache;

static void close_folders(folder_cache *cache)
{
    while (cache->count)
        close(cache->slots[--cache->count].file);
}

static int locate(folder_cache *cache, const char *path, ig_spot *spot)
{
    spot->name = ig_base_name(path);
    size_t size = (size_t)(spot->name - path);
    for (size_t i = 0; i < cache->count; i++) {
        if (cache->slots[i].size == size && memcmp(cache->slots[i].path, path, size) == 0) {
            spot->folder = cache->slots[i].file;
            return 0;
        }
    }
    char folder[PATH_MAX];
    int code = ig_local_parent(path, folder);
    if (code)
        return code;
    spot->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (spot->folder < 0)
        return errno;
    cache->slots[cache->count].path = path;
    cache->slots[cache->count].size = size;
    cache->slots[cache->count++].file = spot->folder;
    return 0;
}

/* The source's folder may have been pruned since the file left it. */
static ingest_status undo(ig_spot taken, const char *home, ingest_error *err)
{
    int code = ENOENT;
    for (int races = 0; code == ENOENT && races < IG_PRUNE_RACES; races++) {
        code = ig_local_make_parents(home);
        if (!code)
            code = ig_local_put_back(taken, (ig_spot){AT_FDCWD, home});
    }
    return code ? ig_local_failed(err, code, "put back", home) : ig_local_changed(err, home);
}

static ingest_status confirm(ingest_move *move, const struct statx *before, ig_spot to,
                             ingest_error *err)
{
    struct statx after;
    int code = ig_local_inspect(to.folder, to.name, &after);
    if (code == ENOENT)
        return INGEST_OK; /* It arrived, and another worker has moved it on. */
    if (code || (move->version && !ig_local_same_content(before, &after))) {
        ingest_status status = undo(to, move->from, err);
        return code ? ig_local_failed(err, code, "move", move->from) : status;
    }
    ig_local_version(&after, move->moved_version);
    return INGEST_OK;
}

static ingest_status refused(const ingest_move *move, int code, ingest_error *err)
{
    if (code == EEXIST)
        return INGEST_ERR_EXISTS;
    if (code == EXDEV)
        return INGEST_ERR_UNSUPPORTED;
    char action[sizeof err->message / 2];
    snprintf(action, sizeof action, "move %s to", move->from);
    return ig_local_failed(err, code, action, move->to);
}

static ingest_status move_one(folder_cache *cache, ingest_move *move, ingest_error *err)
{
    int code = ENOENT;
    for (int races = 0; code == ENOENT && races < IG_PRUNE_RACES; races++) {
        if (races || cache->count + 2 > OPEN_FOLDERS)
            close_folders(cache);
        ig_spot from;
        ig_spot to;
        struct statx before;
        code = locate(cache, move->from, &from);
        /* After ENOENT, this tells a missing source from a missing destination folder. */
        if (!code && (move->version || races))
            code = ig_local_inspect(from.folder, from.name, &before);
        if (code)
            return ig_local_source_failed(err, code, "move", move->from);
        if (move->version && !ig_local_has_version(&before, move->version))
            return INGEST_ERR_CHANGED;

        code = races ? ig_local_make_parents(move->to) : 0;
        if (!code)
            code = locate(cache, move->to, &to);
        if (!code)
            code = ig_local_rename(move, from, to);
        if (!code)
            return confirm(move, &before, to, err);
    }
    return refused(move, code, err);
}

ingest_status ig_local_move(void *, ingest_move *moves, size_t count, ingest_error *err)
{
    folder_cache cache = {};
    ingest_status first = INGEST_OK;
    for (ingest_move *move = moves; move < moves + count; move++) {
        ingest_error why;
        *move->moved_version = '\0';
        move->status = move_one(&cache, move, &why);
        if (move->status != INGEST_ERR_IO && move->status != INGEST_ERR_MEMORY)
            continue;
        if (first == INGEST_OK)
            first = ingest_fail(err, move->status, "%s", why.message);
        move->status = INGEST_ERR_IO;
    }
    close_folders(&cache);
    return first;
}

static ingest_status removed(int code, const char *path, ingest_error *err)
{
    bool gone = !code || code == ENOENT || code == ENOTDIR;
    return gone ? INGEST_OK : ig_local_failed(err, code, "delete", path);
}

/*
 * `file` is open on `path`, or negative. A lease on it reveals what the times cannot: a sender who
 * has it open, or who rewrites it in place and then restores its mtime.
 */
static ingest_status remove_version(int file, const char *path, const char *version,
                                    ingest_error *err)
{
    int lease = file < 0 ? EBADF : ig_local_lease(file);
    struct statx before;
    int code = ig_local_inspect(AT_FDCWD, path, &before);
    if (code)
        return removed(code, path, err);
    if (!ig_local_has_version(&before, version) || (lease == EAGAIN && !ig_local_is_shared(file)))
        return ig_local_changed(err, path);
    if (ig_local_is_claim(path))
        return removed(unlink(path) ? errno : 0, path, err);

    char aside[PATH_MAX];
    code = ig_local_set_aside((ig_spot){AT_FDCWD, path}, aside);
    if (code)
        return removed(code, path, err);
    struct statx after;
    code = ig_local_inspect(AT_FDCWD, aside, &after);
    if (code)
        return removed(code, aside, err);
    if (!ig_local_same_content(&before, &after) || (!lease && fcntl(file, F_GETLEASE) != F_RDLCK))
        return undo((ig_spot){AT_FDCWD, aside}, path, err);
    return removed(unlink(aside) ? errno : 0, aside, err);
}

ingest_status ig_local_remove(void *, const char *path, const char *version, ingest_error *err)
{
    if (!version)
        return removed(unlink(path) ? errno : 0, path, err);
    int file = *version == IG_SPECIAL_MARK
                   ? -1
                   : open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
    ingest_status status = remove_version(file, path, version, err);
    if (file >= 0)
        close(file);
    return status;
}
