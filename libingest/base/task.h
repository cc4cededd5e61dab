/* Work that goes on beside its caller, on a thread that receives no signals. */
#ifndef IG_BASE_TASK_H
#define IG_BASE_TASK_H

#include <pthread.h>
#include <stdatomic.h>

typedef struct ig_task {
    bool started;
    atomic_int *budget;
    pthread_t thread;
} ig_task;

/*
 * `budget`, which may be NULL, counts how many more may run at once. False if it is spent or there
 * are no more threads: the caller does the work itself.
 */
bool ig_task_start(ig_task *task, atomic_int *budget, void *(*work)(void *), void *context);

/* Wait for a task, if it was started, and return its share of the budget. */
void ig_task_join(ig_task *task);

#endif
