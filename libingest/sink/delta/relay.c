#include "sink/delta/relay.h"

#include "base/builder.h"

#include <stdlib.h>

enum { STACK_SIZE = 2 << 20 };

static void *fill(void *context)
{
    ig_delta_relay *relay = context;
    ig_batch_stack *stack = relay->filling;
    while (!stack->last && ig_arena_size(&stack->arena) < STACK_SIZE) {
        const ingest_batch *batch = NULL;
        stack->status = relay->read(relay->self, &batch, &stack->why);
        if (stack->status == INGEST_OK && batch &&
            !ig_list_add(&stack->batches, &stack->arena, ig_batch_copy(&stack->arena, batch)))
            stack->status = ig_no_memory(&stack->why);
        stack->last = stack->status != INGEST_OK || !batch;
    }
    return NULL;
}

static void free_stack(ig_batch_stack **stack)
{
    if (*stack)
        ig_arena_free(&(*stack)->arena);
    free(*stack);
    *stack = NULL;
}

static void start_filling(ig_delta_relay *relay, atomic_int *spare_threads)
{
    if (atomic_load(spare_threads) <= 0 || !(relay->filling = calloc(1, sizeof *relay->filling)))
        return;
    if (!ig_task_start(&relay->task, spare_threads, fill, relay))
        free_stack(&relay->filling);
}

ingest_status ig_delta_relay_next(ig_delta_relay *relay, atomic_int *spare_threads,
                                  const ingest_batch **batch, ingest_error *err)
{
    for (*batch = NULL;;) {
        const ig_batch_stack *stack = relay->giving;
        if (stack && relay->given < stack->batches.count) {
            *batch = stack->batches.items[relay->given++];
            return INGEST_OK;
        }
        if (stack && stack->last)
            return stack->status ? ingest_fail(err, stack->status, "%s", stack->why.message)
                                 : INGEST_OK;
        free_stack(&relay->giving);
        if (!relay->filling)
            start_filling(relay, spare_threads);
        if (!relay->filling)
            return relay->read(relay->self, batch, err);
        ig_task_join(&relay->task);
        relay->giving = relay->filling;
        relay->filling = NULL;
        relay->given = 0;
        if (!relay->giving->last)
            start_filling(relay, spare_threads);
    }
}

void ig_delta_relay_end(ig_delta_relay *relay)
{
    ig_task_join(&relay->task);
    free_stack(&relay->filling);
    free_stack(&relay->giving);
}
