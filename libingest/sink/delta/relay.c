#include "sink/delta/relay.h"

#include "base/builder.h"

/* Enough to go on while the caller writes out a row group. */
enum { MOST_BYTES = 8 << 20 };

typedef struct ig_held_batch {
    ig_arena arena; /* holds this too */
    const ingest_batch *batch;
    struct ig_held_batch *next;
} held_batch;

static ingest_status read_copy(ig_delta_relay *relay, held_batch **out, ingest_error *err)
{
    const ingest_batch *batch;
    IG_TRY(relay->read(relay->self, &batch, err));
    if (!batch)
        return INGEST_OK;
    ig_arena arena = {};
    batch = ig_batch_copy(&arena, batch);
    *out = batch ? ig_arena_alloc(&arena, sizeof **out) : nullptr;
    if (!*out) {
        ig_arena_free(&arena);
        return ig_no_memory(err);
    }
    **out = (held_batch){arena, batch, nullptr};
    return INGEST_OK;
}

static void *read_ahead(void *context)
{
    ig_delta_relay *relay = context;
    for (bool ended = false; !ended;) {
        held_batch *held = nullptr;
        ingest_status status = read_copy(relay, &held, &relay->why);
        pthread_mutex_lock(&relay->lock);
        relay->status = status;
        relay->ended |= !held;
        if (held) {
            *(relay->first ? &relay->last->next : &relay->first) = held;
            relay->last = held;
            relay->size += ig_arena_size(&held->arena);
        }
        pthread_cond_signal(&relay->changed);
        while (relay->size > MOST_BYTES && !relay->ended)
            pthread_cond_wait(&relay->changed, &relay->lock);
        ended = relay->ended;
        pthread_mutex_unlock(&relay->lock);
    }
    return nullptr;
}

static void give_first(ig_delta_relay *relay)
{
    relay->given = relay->first;
    relay->first = relay->first->next;
    relay->size -= ig_arena_size(&relay->given->arena);
}

static void free_given(ig_delta_relay *relay)
{
    if (relay->given)
        ig_arena_free(&relay->given->arena);
    relay->given = nullptr;
}

ingest_status ig_delta_relay_next(ig_delta_relay *relay, atomic_int *spare_threads,
                                  const ingest_batch **batch, ingest_error *err)
{
    if (!relay->task.started && atomic_load(spare_threads) > 0) {
        pthread_mutex_init(&relay->lock, nullptr);
        pthread_cond_init(&relay->changed, nullptr);
        ig_task_start(&relay->task, spare_threads, read_ahead, relay);
    }
    if (!relay->task.started)
        return relay->read(relay->self, batch, err);
    free_given(relay);
    pthread_mutex_lock(&relay->lock);
    while (!relay->first && !relay->ended)
        pthread_cond_wait(&relay->changed, &relay->lock);
    if (relay->first)
        give_first(relay);
    pthread_cond_signal(&relay->changed);
    pthread_mutex_unlock(&relay->lock);
    *batch = relay->given ? relay->given->batch : nullptr;
    return !*batch && relay->status ? ingest_fail(err, relay->status, "%s", relay->why.message)
                                    : INGEST_OK;
}

void ig_delta_relay_end(ig_delta_relay *relay)
{
    if (!relay->task.started)
        return;
    pthread_mutex_lock(&relay->lock);
    relay->ended = true;
    pthread_cond_signal(&relay->changed);
    pthread_mutex_unlock(&relay->lock);
    ig_task_join(&relay->task);
    for (free_given(relay); relay->first; free_given(relay))
        give_first(relay);
}
