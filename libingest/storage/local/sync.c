/* Durability: a few files are synced one by one, and many with their whole file system. */
#include "storage/local/local.h"

#include "base/arena.h"
#include "base/map.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xxhash.h>

enum { FEW_FILES = 32 };

bool ig_local_is_shared(int file)
{
    static const uint32_t shared[] = {NFS_SUPER_MAGIC,  CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
                                      FUSE_SUPER_MAGIC, V9FS_MAGIC,       CEPH_SUPER_MAGIC};
    struct statfs info;
    if (fstatfs(file, &info))
        return false;
    for (size_t i = 0; i < IG_COUNT(shared); i++)
        if ((uint32_t)info.f_type == shared[i])
            return true;
    return false;
}

int ig_local_flush(int file)
{
    /* EINVAL: there is nothing to sync, as on read-only media and for some servers' folders. */
    while (fsync(file))
        if (errno != EINTR)
            return errno == EINVAL ? 0 : errno;
    return 0;
}

static bool is_top(const char *folder)
{
    return strcmp(folder, "/") == 0 || strcmp(folder, ".") == 0;
}

/* Open the nearest folder above `path` that exists, and leave its name in `folder`. */
static int open_above(const char *path, char folder[PATH_MAX], int *file)
{
    int code = ig_local_parent(path, folder);
    while (!code && (*file = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        if ((errno != ENOENT && errno != ENOTDIR) || is_top(folder))
            return errno;
        code = ig_local_parent(folder, folder);
    }
    return code;
}

static uint64_t folder_hash(const char *folder, const struct statx *info)
{
    uint64_t birth = (uint64_t)info->stx_btime.tv_sec << 30 | info->stx_btime.tv_nsec;
    return XXH3_64bits_withSeed(folder, strlen(folder), birth ^ info->stx_ino) | 1;
}

static atomic_uint_least64_t *anchor_of(ig_local *local, uint64_t hash)
{
    return &local->anchored[(hash >> 1) % IG_COUNT(local->anchored)];
}

/*
 * Whoever made a folder may have died before syncing its name. So the first sync in a folder climbs
 * until it meets one that is known to be durable, or the root of the file system.
 */
int ig_local_sync_name(ig_local *local, const char *path)
{
    uint64_t climbed[32];
    size_t count = 0;
    char folder[PATH_MAX];
    for (const char *child = path;; child = folder) {
        int file = -1;
        int code = open_above(child, folder, &file);
        /* Folders are made readable, so one that is not was there before. */
        if (code == EACCES && child != path)
            break;
        if (code)
            return code;
        struct statx info;
        code = ig_local_flush(file);
        if (!code)
            code = ig_local_inspect(file, "", &info);
        close(file);
        if (code)
            return code;
        uint64_t hash = folder_hash(folder, &info);
        if (atomic_load(anchor_of(local, hash)) == hash || is_top(folder) ||
            info.stx_attributes & STATX_ATTR_MOUNT_ROOT)
            break;
        /* Without a birth time, a folder could be taken for an earlier one of its name. */
        if (count < IG_COUNT(climbed) && info.stx_mask & STATX_BTIME)
            climbed[count++] = hash;
    }
    while (count--)
        atomic_store(anchor_of(local, climbed[count]), climbed[count]);
    return 0;
}

/* EACCES if the file cannot be synced by itself. */
static int sync_bytes(const char *path)
{
    struct statx info;
    int code = ig_local_inspect(AT_FDCWD, path, &info);
    if (!code && (S_ISREG(info.stx_mode) || S_ISDIR(info.stx_mode))) {
        int file = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
        if (file < 0) {
            code = errno == EWOULDBLOCK ? EACCES : errno;
        } else {
            code = ig_local_flush(file);
            close(file);
        }
    }
    return code == ENOENT || code == ENOTDIR ? 0 : code;
}

typedef struct barrier {
    ig_arena arena;
    ig_map folders;   /* of folder_state, by name */
    ig_list in_order; /* the same */
    dev_t devices[16];
    size_t device_count;
} barrier;

/* Sync the file system that holds `path`, once. EOPNOTSUPP where that would prove nothing. */
static int sync_file_system(barrier *b, const char *path)
{
    char folder[PATH_MAX];
    int file = -1;
    int code = open_above(path, folder, &file);
    if (code)
        return code;
    struct stat info;
    code = fstat(file, &info) ? errno : 0;
    size_t known = 0;
    while (!code && known < b->device_count && b->devices[known] != info.st_dev)
        known++;
    if (!code && known == b->device_count) {
        if (ig_local_is_shared(file))
            code = EOPNOTSUPP;
        else if (syncfs(file))
            code = errno;
        else if (known < IG_COUNT(b->devices))
            b->devices[b->device_count++] = info.st_dev;
    }
    close(file);
    return code;
}

typedef struct folder_state {
    const char *path; /* of a file in it */
    bool covered;     /* by a sync of its whole file system */
} folder_state;

static int sync_path(barrier *b, const char *path, bool many)
{
    char name[PATH_MAX];
    int code = ig_local_parent(path, name);
    if (code)
        return code;
    folder_state *folder = ig_map_get(&b->folders, name);
    if (!folder) {
        folder = ig_arena_alloc(&b->arena, sizeof *folder);
        if (!ig_list_add(&b->in_order, &b->arena, folder) ||
            !ig_map_put(&b->folders, ig_arena_text(&b->arena, name), folder))
            return ENOMEM;
        code = many ? sync_file_system(b, path) : EOPNOTSUPP;
        *folder = (folder_state){.path = path, .covered = !code};
        if (code != EOPNOTSUPP)
            return code;
    }
    code = folder->covered ? 0 : sync_bytes(path);
    if (code == EACCES && sync_file_system(b, path) == 0) {
        folder->covered = true;
        return 0;
    }
    return code;
}

ingest_status ig_local_sync(void *self, const char *const *paths, size_t count, ingest_error *err)
{
    barrier b = {};
    const char *path = nullptr;
    int code = 0;
    for (size_t i = 0; i < count && !code; i++) {
        path = paths[i];
        code = sync_path(&b, path, count > FEW_FILES);
    }
    for (size_t i = 0; i < b.in_order.count && !code; i++) {
        const folder_state *folder = b.in_order.items[i];
        path = folder->path;
        code = folder->covered ? 0 : ig_local_sync_name(self, path);
    }
    ig_map_free(&b.folders);
    ig_arena_free(&b.arena);
    return code ? ig_local_failed(err, code, "sync", path) : INGEST_OK;
}
