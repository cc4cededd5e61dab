/* What the parts of the local storage share. Functions that give an int give 0 or an errno value.
 */
#ifndef IG_STORAGE_LOCAL_H
#define IG_STORAGE_LOCAL_H

#include "base/buffer.h"

#include <ingest/storage.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/stat.h>

/* Starts the name of a file that is still being written, where it cannot go without one. */
#define IG_TEMPORARY_PREFIX ".ingest-tmp-"

/* Starts the version of a link, pipe, socket or device, which is then never opened. */
#define IG_SPECIAL_MARK '!'

/* How often a step is repeated when another process prunes its folder in the meantime. */
#define IG_PRUNE_RACES 100

typedef struct ig_local {
    atomic_bool foreign_files;               /* O_NOATIME has been refused */
    atomic_uint_least64_t anchored[1 << 10]; /* hashes of folders whose own names are durable */
} ig_local;

/* list.c */

/* Look at `name` in `folder` without following a link, or with "" at the descriptor itself. */
int ig_local_inspect(int folder, const char *name, struct statx *info);
void ig_local_version(const struct statx *info, char out[INGEST_VERSION_SIZE]);
bool ig_local_has_version(const struct statx *info, const char *version);

/* For `count` looks at files. A folder of thousands is worth a second thread. */
void ig_local_look_at_many(size_t count, void (*look)(void *context, size_t index), void *context);

/* The same file with the same bytes, as far as one can tell once a rename has moved its ctime. */
bool ig_local_same_content(const struct statx *before, const struct statx *after);

ingest_status ig_local_changed(ingest_error *err, const char *path);

/* As ig_fail_errno. For a source, a file in place of a folder means that it is not found... */
ingest_status ig_local_source_failed(ingest_error *err, int code, const char *action,
                                     const char *path);
/* ...and where no file was asked for, nothing is "not found" or "taken". */
ingest_status ig_local_failed(ingest_error *err, int code, const char *action, const char *path);

ingest_status ig_local_list(void *self, const char *folder, const char *after, unsigned flags,
                            ingest_entry_fn each, void *context, ingest_error *err);
ingest_status ig_local_stat(void *self, const char *path, ingest_entry *entry, ingest_error *err);

/* folders.c */

typedef enum ig_found_kind {
    IG_FOUND_FILE,
    IG_FOUND_FOLDER,
    IG_FOUND_UNREADABLE,
    IG_FOUND_END /* of the folder, which has been open since its first name */
} ig_found_kind;

typedef struct ig_found {
    ig_found_kind kind;
    const char *name; /* below the top of the walk */
    int folder;       /* with `base`, reaches it quickly */
    const char *base;
    bool enter; /* set by the visitor, to have a folder walked too */
} ig_found;

typedef ingest_status (*ig_visit_fn)(void *context, ig_found *found, ingest_error *err);

/* Visit what is in `top`, parents before children. Links below `top` are not followed. */
ingest_status ig_local_walk(const char *top, ig_visit_fn visit, void *context, ingest_error *err);

/* `out` may be `path`. The parent of "/" and of "." is itself. */
int ig_local_parent(const char *path, char out[PATH_MAX]);

/* Make the folders above `path`. They become durable with the first file synced in them. */
int ig_local_make_parents(const char *path);

void ig_local_prune(void *self, const char *folder);

/* rename.c */

typedef struct ig_spot {
    int folder;
    const char *name;
} ig_spot;

/*
 * Whether `path` is below a run's claim folder, ".ingest/" and 8 hex digits. Only that run puts
 * files there. A claimed file is never set aside: under another name it could be loaded again.
 */
bool ig_local_is_claim(const char *path);

/* Carry out `move`, whose ends are given, or give EEXIST. EXDEV if no rename can do it. */
int ig_local_rename(const ingest_move *move, ig_spot from, ig_spot to);

/* Rename a file to a new name beside it, where no sender will replace it. */
int ig_local_set_aside(ig_spot file, char aside[PATH_MAX]);

/* Return a file that was taken by mistake to `home`, or if that is taken again, beside it. */
int ig_local_put_back(ig_spot file, ig_spot home);

/* read.c */

/* Take a read lease. EAGAIN means that some process has the file open for writing. */
int ig_local_lease(int file);

ingest_status ig_local_open(void *self, const char *path, const char *version, unsigned flags,
                            void **reader, ingest_error *err);
ingest_status ig_local_read(void *reader, uint64_t offset, void *data, size_t size, size_t *got,
                            ingest_error *err);
ingest_status ig_local_close(void *reader, ingest_error *err);

/* write.c */

ingest_status ig_local_create(void *self, const char *path, unsigned flags, void **writer,
                              ingest_error *err);
ingest_status ig_local_append(void *writer, const void *data, size_t size, ingest_error *err);
ingest_status ig_local_finish(void *writer, ingest_error *err);
void ig_local_discard(void *writer);

/* move.c */

ingest_status ig_local_move(void *self, ingest_move *moves, size_t count, ingest_error *err);
ingest_status ig_local_remove(void *self, const char *path, const char *version, ingest_error *err);

/* move_folder.c */

bool ig_local_move_folder(void *self, const ingest_move *moves, size_t count);

/* sync.c */

/* Whether a server or a FUSE program, and not this kernel, has the last word on `file`. */
bool ig_local_is_shared(int file);

int ig_local_flush(int file);

/* Make the name `path`, or its absence, durable, with the names of the folders above it. */
int ig_local_sync_name(ig_local *local, const char *path);

ingest_status ig_local_sync(void *self, const char *const *paths, size_t count, ingest_error *err);

/* watch.c */

ingest_status ig_local_watch(void *self, const char *folder, void **watcher, ingest_error *err);
void ig_local_wait(void *watcher, int wake_fd, int timeout_ms);
void ig_local_unwatch(void *watcher);

#endif
