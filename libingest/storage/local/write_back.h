/*
 * Syncs of a growing file, made beside its writer so that little is left for the one that counts.
 * To start the writes is not enough: a disk, or a virtual machine's host, caches them until a sync.
 */
#ifndef IG_LOCAL_WRITE_BACK_H
#define IG_LOCAL_WRITE_BACK_H

#include "base/task.h"

#include <stddef.h>

/* Start from zeros. */
typedef struct ig_write_back {
    int file;
    ig_task task;
    atomic_bool running;
    atomic_size_t unsynced;
    int failure;
} ig_write_back;

/* Tell of `size` more bytes in the file. */
void ig_write_back_add(ig_write_back *back, int file, size_t size);

/* Call before closing the file. Gives the errno value of a failed sync, which no later one would.
 */
int ig_write_back_end(ig_write_back *back);

#endif
