/* Entries and their versions. */
#include "storage/local/local.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>

enum { WORTH_A_THREAD = 512, MOST_PENDING = 2048 };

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

void ig_local_look_at_many(size_t count, void (*look)(void *context, size_t index), void *context)
{
    ig_parallel_for(count < WORTH_A_THREAD ? 1 : 2, count, look, context);
}

/* A name whose entry is yet to be filled in. */
typedef struct pending {
    size_t name, base; /* in the listing's `names` */
    int code;
    ingest_entry entry;
} pending;

typedef struct listing {
    const char *after;
    unsigned flags;
    ingest_entry_fn each;
    void *context;
    int folder;
    ingest_buffer pending; /* all in `folder` */
    ingest_buffer names;
} listing;

static void fill_in(void *context, size_t index)
{
    const listing *list = context;
    pending *next = (pending *)list->pending.data + index;
    struct statx info;
    next->code = ig_local_inspect(list->folder, list->names.data + next->base, &info);
    next->entry.name = list->names.data + next->name;
    if (next->code) {
        next->entry.special = true;
        next->entry.version[0] = IG_SPECIAL_MARK;
    } else {
        describe(&info, &next->entry);
    }
}

static ingest_status report_pending(listing *list, ingest_error *err)
{
    IG_TRY(ig_buffer_status(&list->pending, err));
    IG_TRY(ig_buffer_status(&list->names, err));
    size_t count = list->pending.size / sizeof(pending);
    ig_local_look_at_many(count, fill_in, list);
    for (size_t i = 0; i < count; i++) {
        const pending *next = (const pending *)list->pending.data + i;
        if (next->code == ENOMEM)
            return ig_no_memory(err);
        if (next->code != ENOENT && next->code != ESTALE)
            IG_TRY(list->each(list->context, &next->entry, err));
    }
    ig_buffer_truncate(&list->pending, 0);
    ig_buffer_truncate(&list->names, 0);
    return INGEST_OK;
}

static ingest_status report(void *context, ig_found *found, ingest_error *err)
{
    listing *list = context;
    if (found->kind == IG_FOUND_END)
        return report_pending(list, err);
    if (found->kind == IG_FOUND_FOLDER) {
        found->enter = list->flags & INGEST_LIST_RECURSIVE;
        return INGEST_OK;
    }
    if ((list->after && strcmp(found->name, list->after) <= 0) ||
        (*found->base == '.' && ig_starts_with(found->base, IG_TEMPORARY_PREFIX)))
        return INGEST_OK;
    bool unreadable = found->kind == IG_FOUND_UNREADABLE;
    if (list->flags & INGEST_LIST_NAMES_ONLY)
        return list->each(list->context,
                          &(ingest_entry){.name = found->name, .special = unreadable}, err);

    if (unreadable)
        IG_TRY(report_pending(list, err));
    size_t size = strlen(found->name), start = list->names.size;
    ig_buffer_add(&list->pending,
                  &(pending){.name = start, .base = start + size - strlen(found->base)},
                  sizeof(pending));
    ig_buffer_add(&list->names, found->name, size + 1);
    list->folder = found->folder;
    bool full = list->pending.size >= MOST_PENDING * sizeof(pending);
    return unreadable || full ? report_pending(list, err) : INGEST_OK;
}

ingest_status ig_local_list(void *, const char *folder, const char *after, unsigned flags,
                            ingest_entry_fn each, void *context, ingest_error *err)
{
    listing list = {.after = after, .flags = flags, .each = each, .context = context};
    ingest_status status = ig_local_walk(folder, report, &list, err);
    ingest_buffer_free(&list.pending);
    ingest_buffer_free(&list.names);
    return status;
}
