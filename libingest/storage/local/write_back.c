#include "storage/local/write_back.h"

#include "storage/local/local.h"

enum { STEP = 2 << 20 };

static void *sync_while_behind(void *context)
{
    ig_write_back *back = context;
    while (!back->failure && atomic_load(&back->unsynced) >= STEP) {
        atomic_store(&back->unsynced, 0);
        back->failure = ig_local_flush(back->file);
    }
    atomic_store(&back->running, false);
    return nullptr;
}

void ig_write_back_add(ig_write_back *back, int file, size_t size)
{
    if (atomic_fetch_add(&back->unsynced, size) + size < STEP ||
        atomic_exchange(&back->running, true))
        return;
    ig_task_join(&back->task);
    back->file = file;
    if (!ig_task_start(&back->task, nullptr, sync_while_behind, back))
        atomic_store(&back->running, false);
}

int ig_write_back_end(ig_write_back *back)
{
    atomic_store(&back->unsynced, 0);
    ig_task_join(&back->task);
    return back->failure;
}
