/* Batches that are read on a thread of their own, while the caller works on those before. */
#ifndef IG_DELTA_RELAY_H
#define IG_DELTA_RELAY_H

#include "base/arena.h"
#include "base/task.h"

#include <ingest/batch.h>

/* Gives NULL at the end, and otherwise a batch that is valid until the next call. */
typedef ingest_status (*ig_batch_source)(void *self, const ingest_batch **batch, ingest_error *err);

typedef struct ig_batch_stack {
    ig_arena arena;
    ig_list batches;
    bool last;
    ingest_status status; /* of reading on after the batches */
    ingest_error why;
} ig_batch_stack;

/* Start from zeros, a `read` and its `self`. */
typedef struct ig_delta_relay {
    ig_batch_source read;
    void *self;
    ig_task task;
    ig_batch_stack *filling, *giving;
    size_t given;
} ig_delta_relay;

/* An ig_batch_source too. It reads ahead while `spare_threads` has one to give. */
ingest_status ig_delta_relay_next(ig_delta_relay *relay, atomic_int *spare_threads,
                                  const ingest_batch **batch, ingest_error *err);

void ig_delta_relay_end(ig_delta_relay *relay);

#endif
