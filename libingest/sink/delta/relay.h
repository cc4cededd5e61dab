/* Batches that are read on a thread of their own, while the caller works on those before. */
#ifndef IG_DELTA_RELAY_H
#define IG_DELTA_RELAY_H

#include "base/task.h"

#include <ingest/batch.h>

/* Gives NULL at the end, and otherwise a batch that is valid until the next call. */
typedef ingest_status (*ig_batch_source)(void *self, const ingest_batch **batch, ingest_error *err);

/* Start from zeros, a `read` and its `self`. */
typedef struct ig_delta_relay {
    ig_batch_source read;
    void *self;
    ig_task task;
    struct ig_held_batch *given;

    pthread_mutex_t lock; /* guards the rest, while there is a task */
    pthread_cond_t changed;
    struct ig_held_batch *first, *last;
    size_t size;          /* of these */
    bool ended;           /* by either side */
    ingest_status status; /* of reading on after them */
    ingest_error why;
} ig_delta_relay;

/* An ig_batch_source too. It starts to read ahead once `spare_threads` has one to give. */
ingest_status ig_delta_relay_next(ig_delta_relay *relay, atomic_int *spare_threads,
                                  const ingest_batch **batch, ingest_error *err);

void ig_delta_relay_end(ig_delta_relay *relay);

#endif
