/* Watch ./ingest.json on a thread of its own, show its progress, and cancel it on Enter. */
#include <ingest/ingest.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

typedef struct job {
    ingest_engine *engine;
    ingest_status status;
    ingest_error err;
} job;

static void show_progress(void *, const ingest_progress *progress)
{
    printf("%s: %" PRIu64 " of %" PRIu64 " bytes\n", progress->rule, progress->bytes_done,
           progress->bytes_total);
}

static void show_result(void *, const ingest_result *result)
{
    printf("loaded %" PRId64 " rows\n", result->rows);
    fflush(stdout);
}

static void *watch(void *argument)
{
    job *work = argument;
    ingest_set_progress(work->engine, show_progress, nullptr);
    work->status = ingest_watch(work->engine, show_result, nullptr, &work->err);
    return nullptr;
}

int main(void)
{
    job work = {};
    pthread_t thread;
    work.status = ingest_open_config("ingest.json", 0, &work.engine, &work.err);
    if (work.status == INGEST_OK && pthread_create(&thread, nullptr, watch, &work) == 0) {
        getchar();
        ingest_cancel(work.engine); /* the one call that is safe while another thread uses it */
        pthread_join(thread, nullptr);
    } else if (work.status == INGEST_OK) {
        work.status = ingest_fail(&work.err, INGEST_ERR_MEMORY, "cannot start a thread");
    }
    ingest_close(work.engine);
    puts(work.status == INGEST_OK ? "stopped" : work.err.message);
    return work.status != INGEST_OK;
}
