#include "support/support.h"

#include "base/arena.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static ig_arena paths;
static char *folder;

void scratch_enter(void)
{
    const char *parent = getenv("TMPDIR");
    folder = ig_arena_join(&paths, parent ? parent : "/tmp", "libingest-test-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    ck_assert_int_eq(chdir(folder), 0);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

void scratch_leave(void)
{
    ck_assert_int_eq(chdir("/"), 0);
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    ig_arena_free(&paths);
}

const char *scratch_path(const char *name)
{
    return ig_arena_join(&paths, folder, name);
}

void scratch_write(const char *name, const void *data, size_t size)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(ig_arena_copy(&paths, name, (size_t)(slash - name)), 0777);
    FILE *file = fopen(name, "wb");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(data, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
}

uint64_t seeded_next(uint64_t *state)
{
    uint64_t mixed = *state += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBU;
    return mixed ^ mixed >> 31;
}
