#include "base/task.h"

#include <signal.h>

bool ig_task_start(ig_task *task, atomic_int *budget, void *(*work)(void *), void *context)
{
    bool started = !budget || atomic_fetch_sub(budget, 1) > 0;
    if (started) {
        sigset_t all;
        sigset_t host;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &host);
        started = pthread_create(&task->thread, nullptr, work, context) == 0;
        pthread_sigmask(SIG_SETMASK, &host, nullptr);
    }
    if (!started && budget)
        atomic_fetch_add(budget, 1);
    task->started = started;
    task->budget = budget;
    return started;
}

void ig_task_join(ig_task *task)
{
    if (!task->started)
        return;
    pthread_join(task->thread, nullptr);
    if (task->budget)
        atomic_fetch_add(task->budget, 1);
    task->started = false;
}
