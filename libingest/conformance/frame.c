#include "frame.h"

#include <pthread.h>

typedef struct racer {
    pthread_t thread;
    ingest_status (*work)(void *context, ingest_error *err);
    void *context;
    ingest_status status;
    ingest_error failure;
} racer;

void ig_check_wrong_status(const char *call, ingest_status given, const char *expected,
                           ingest_error *err)
{
    /* A step made of checks has said what went wrong already. */
    if (given == INGEST_ERR_FILES)
        return;
    ingest_fail(
        err, INGEST_ERR_FILES, "%s should give %s, but %s%s", call, expected,
        given == INGEST_OK ? "succeeded" : "failed: ", given == INGEST_OK ? "" : err->message);
}

void ig_tally_add(ig_tally *tally, const char *check, ingest_status status,
                  const ingest_error *failure)
{
    if (tally->report)
        tally->report(tally->context, check, status == INGEST_OK ? nullptr : failure->message);
    if (status != INGEST_OK && tally->status == INGEST_OK)
        tally->status =
            ingest_fail(tally->err, INGEST_ERR_FILES, "%s: %s", check, failure->message);
}

static void *run_racer(void *self)
{
    racer *one = self;
    one->status = one->work(one->context, &one->failure);
    return nullptr;
}

ingest_status ig_race(ingest_status (*work)(void *context, ingest_error *err),
                      void *const contexts[IG_RACERS], ingest_error *err)
{
    racer racers[IG_RACERS];
    size_t started = 0;
    for (; started < IG_RACERS; started++) {
        racers[started] = (racer){.work = work, .context = contexts[started]};
        if (pthread_create(&racers[started].thread, nullptr, run_racer, &racers[started]) != 0)
            break;
    }
    for (size_t i = 0; i < started; i++)
        pthread_join(racers[i].thread, nullptr);
    MUST_HOLD(started == IG_RACERS, "cannot start a thread");
    for (size_t i = 0; i < started; i++)
        MUST_HOLD(racers[i].status == INGEST_OK, "%s", racers[i].failure.message);
    return INGEST_OK;
}
