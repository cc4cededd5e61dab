#include "base/parallel.h"

#include "base/task.h"

#include <ingest/sink.h>

typedef struct lane_thread {
    ig_task task;
    void (*work)(void *context, unsigned lane);
    void *context;
    unsigned lane;
} lane_thread;

static void *run_lane(void *argument)
{
    lane_thread *lane = argument;
    lane->work(lane->context, lane->lane);
    return nullptr;
}

void ig_parallel(unsigned lanes, void (*work)(void *context, unsigned lane), void *context)
{
    lane_thread threads[INGEST_MAX_LANES];
    unsigned started = 1;
    for (; started < lanes && started < INGEST_MAX_LANES; started++) {
        threads[started] = (lane_thread){.work = work, .context = context, .lane = started};
        if (!ig_task_start(&threads[started].task, nullptr, run_lane, &threads[started]))
            break;
    }
    work(context, 0);
    for (unsigned i = 1; i < started; i++)
        ig_task_join(&threads[i].task);
}

typedef struct loop {
    atomic_size_t next;
    size_t count;
    void (*work)(void *context, size_t index);
    void *context;
} loop;

static void draw_indexes(void *context, unsigned)
{
    loop *shared = context;
    for (size_t index; (index = atomic_fetch_add(&shared->next, 1)) < shared->count;)
        shared->work(shared->context, index);
}

void ig_parallel_for(unsigned lanes, size_t count, void (*work)(void *context, size_t index),
                     void *context)
{
    ig_parallel(lanes, draw_indexes, &(loop){.count = count, .work = work, .context = context});
}
