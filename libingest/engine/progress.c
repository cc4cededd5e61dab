#include "engine/progress.h"

#include "base/clock.h"
#include "engine/pass.h"

constexpr int64_t INTERVAL = 20 * IG_MILLISECOND;

void ig_progress_start(ig_progress *progress, const ig_lot *lot)
{
    *progress = (ig_progress){.engine = lot->command->engine, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < lot->files.count; i++) {
        const ig_file *file = lot->files.items[i];
        if (!ig_pass_wants(file))
            continue;
        progress->told.rule = file->rule->spec.name;
        progress->told.files_total++;
        progress->told.bytes_total += (uint64_t)file->report.size;
    }
}

void ig_progress_add(ig_progress *progress, uint64_t files, uint64_t bytes, uint64_t rows)
{
    if (!progress->engine->progress)
        return;
    pthread_mutex_lock(&progress->lock);
    ingest_progress *told = &progress->told;
    told->files_done += files;
    told->bytes_done += bytes;
    told->rows += rows;
    int64_t now = ig_steady_now();
    if (now - progress->told_at >= INTERVAL || told->files_done == told->files_total) {
        progress->told_at = now;
        progress->engine->progress(progress->engine->progress_context, told);
    }
    pthread_mutex_unlock(&progress->lock);
}
