/* Moving all of a folder's files with one rename, where each would otherwise take its own. */
#include "storage/local/local.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

/* A folder that was there before has permissions, and perhaps readers, that are not ours to swap.
 */
static bool make_anew(const char *folder)
{
    if (mkdir(folder, 0777) == 0)
        return true;
    return errno == ENOENT && !ig_local_make_parents(folder) && mkdir(folder, 0777) == 0;
}

/* A folder inherits its group, access lists and labels from where it was made. */
static bool grant_the_same(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return !lstat(a, &first) && !lstat(b, &second) && first.st_dev == second.st_dev &&
           first.st_mode == second.st_mode && first.st_uid == second.st_uid &&
           first.st_gid == second.st_gid && !llistxattr(a, nullptr, 0) &&
           !llistxattr(b, nullptr, 0);
}

typedef struct check {
    DIR *folder;
    const ingest_move *moves;
    size_t count;
    atomic_bool failed;
} check;

static bool has_entries(DIR *folder, size_t count)
{
    size_t entries = 0;
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        entries += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    return !errno && entries == count;
}

static bool is_unchanged(DIR *folder, const ingest_move *move)
{
    struct statx info;
    return !ig_local_inspect(dirfd(folder), ig_base_name(move->from), &info) &&
           ig_local_has_version(&info, move->version);
}

static void check_one(void *context, size_t index)
{
    check *all = context;
    if (!(index ? is_unchanged(all->folder, &all->moves[index - 1])
                : has_entries(all->folder, all->count)))
        atomic_store(&all->failed, true);
}

static bool holds_just(DIR *folder, const ingest_move *moves, size_t count)
{
    check all = {folder, moves, count, false};
    ig_local_look_at_many(1 + count, check_one, &all);
    return !all.failed;
}

bool ig_local_move_folder(void *, const ingest_move *moves, size_t count)
{
    char from[PATH_MAX];
    char to[PATH_MAX];
    if (ig_local_parent(moves->from, from) || ig_local_parent(moves->to, to) || !make_anew(to) ||
        !grant_the_same(from, to))
        return false;
    DIR *folder = opendir(from);
    if (!folder)
        return false;
    bool whole = !ig_local_is_shared(dirfd(folder)) && holds_just(folder, moves, count);
    closedir(folder);
    /* This takes the place of an empty folder only, so it overwrites nothing. */
    return whole && rename(from, to) == 0;
}
