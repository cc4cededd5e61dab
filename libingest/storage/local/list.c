/* Entries and their versions. */
#include "storage/local/local.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>

int ig_local_inspect(int folder, const char *name, struct statx *info)
{
    int flags = AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | (*name ? 0 : AT_EMPTY_PATH);
    return statx(folder, name, flags, STATX_BASIC_STATS | STATX_BTIME, info) ? errno : 0;
}

static uint64_t nanoseconds(struct statx_timestamp time)
{
    return (uint64_t)time.tv_sec * 1000000000U + time.tv_nsec;
}

static int64_t microseconds(struct statx_timestamp time)
{
    return (int64_t)((uint64_t)time.tv_sec * IG_SECOND + time.tv_nsec / 1000);
}

void ig_local_version(const struct statx *info, char out[INGEST_VERSION_SIZE])
{
    const uint64_t parts[] = {info->stx_ino, info->stx_size, nanoseconds(info->stx_mtime),
                              nanoseconds(info->stx_ctime)};
    if (!S_ISREG(info->stx_mode))
        *out++ = IG_SPECIAL_MARK;
    for (size_t i = 0; i < IG_COUNT(parts); i++) {
        for (int shift = (63 - __builtin_clzll(parts[i] | 1)) & ~3; shift >= 0; shift -= 4)
            *out++ = "0123456789abcdef"[parts[i] >> shift & 15];
        *out++ = '-';
    }
    out[-1] = '\0';
}

bool ig_local_has_version(const struct statx *info, const char *version)
{
    char actual[INGEST_VERSION_SIZE];
    ig_local_version(info, actual);
    return strcmp(actual, version) == 0;
}

bool ig_local_same_content(const struct statx *before, const struct statx *after)
{
    /* Inode numbers are reused at once; the birth time tells the new owner from the old. */
    bool reborn = before->stx_mask & after->stx_mask & STATX_BTIME &&
                  nanoseconds(before->stx_btime) != nanoseconds(after->stx_btime);
    return !reborn && before->stx_ino == after->stx_ino && before->stx_size == after->stx_size &&
           nanoseconds(before->stx_mtime) == nanoseconds(after->stx_mtime);
}

ingest_status ig_local_changed(ingest_error *err, const char *path)
{
    return ingest_fail(err, INGEST_ERR_CHANGED, "%s has changed", path);
}

ingest_status ig_local_source_failed(ingest_error *err, int code, const char *action,
                                     const char *path)
{
    return ig_fail_errno(err, code == ENOTDIR ? ENOENT : code, action, path);
}

ingest_status ig_local_failed(ingest_error *err, int code, const char *action, const char *path)
{
    if (ig_fail_errno(err, code, action, path) == INGEST_ERR_MEMORY)
        return INGEST_ERR_MEMORY;
    if (err)
        err->status = INGEST_ERR_IO;
    return INGEST_ERR_IO;
}

static void describe(const struct statx *info, ingest_entry *entry)
{
    entry->special = !S_ISREG(info->stx_mode);
    entry->size = info->stx_size;
    entry->modified = microseconds(info->stx_mtime);
    entry->changed = microseconds(info->stx_ctime);
    entry->file_id = info->stx_ino;
    ig_local_version(info, entry->version);
}

ingest_status ig_local_stat(void *, const char *path, ingest_entry *entry, ingest_error *err)
{
    struct statx info;
    int code = ig_local_inspect(AT_FDCWD, path, &info);
    if (code)
        return ig_local_source_failed(err, code, "find", path);
    if (S_ISDIR(info.stx_mode))
        return ingest_fail(err, INGEST_ERR_NOT_FOUND, "%s is a folder, not a file", path);
    *entry = (ingest_entry){.name = path};
    describe(&info, entry);
    return INGEST_OK;
}

typedef struct listing {
    const char *after;
    unsigned flags;
    ingest_entry_fn each;
    void *context;
} listing;

static ingest_status report(void *context, ig_found *found, ingest_error *err)
{
    const listing *list = context;
    if (found->kind == IG_FOUND_FOLDER) {
        found->enter = list->flags & INGEST_LIST_RECURSIVE;
        return INGEST_OK;
    }
    if ((list->after && strcmp(found->name, list->after) <= 0) ||
        (*found->base == '.' && ig_starts_with(found->base, IG_TEMPORARY_PREFIX)))
        return INGEST_OK;

    ingest_entry entry = {.name = found->name, .special = found->kind == IG_FOUND_UNREADABLE};
    if (!(list->flags & INGEST_LIST_NAMES_ONLY)) {
        struct statx info;
        int code = ig_local_inspect(found->folder, found->base, &info);
        if (code == ENOENT || code == ESTALE)
            return INGEST_OK;
        if (code == ENOMEM)
            return ig_no_memory(err);
        if (code) {
            entry.special = true;
            entry.version[0] = IG_SPECIAL_MARK;
        } else {
            describe(&info, &entry);
        }
    }
    return list->each(list->context, &entry, err);
}

ingest_status ig_local_list(void *, const char *folder, const char *after, unsigned flags,
                            ingest_entry_fn each, void *context, ingest_error *err)
{
    return ig_local_walk(folder, report, &(listing){after, flags, each, context}, err);
}
