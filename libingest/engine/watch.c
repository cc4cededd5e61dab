#include "base/clock.h"
#include "engine/file.h"
#include "engine/run.h"

#include <poll.h>

#define FIRST_BACK_OFF IG_SECOND
constexpr int64_t LONGEST_BACK_OFF = 5 * IG_MINUTE;

typedef struct watcher {
    ingest_engine *engine;
    void *arrivals; /* the storage's watcher, if it has one */
    int64_t due;    /* when to run again, if nothing arrives before */
    bool has_news;

    /* Failed files rest, for longer each time, while new ones are tried as they come. */
    ig_arena arena;
    ig_map resting; /* name: reason */
    int64_t back_off;
    int64_t retry_at;
} watcher;

static void forget_failures(watcher *state)
{
    ig_map_free(&state->resting);
    ig_arena_free(&state->arena);
}

static void back_off(watcher *state, bool failing)
{
    int64_t now = ig_now();
    if (!failing) {
        state->back_off = state->retry_at = 0;
        return;
    }
    if (now >= state->retry_at) {
        state->back_off = state->back_off ? state->back_off * 2 : FIRST_BACK_OFF;
        state->back_off = state->back_off < LONGEST_BACK_OFF ? state->back_off : LONGEST_BACK_OFF;
        state->retry_at = now + state->back_off;
    }
    state->due = state->retry_at < state->due ? state->retry_at : state->due;
}

static ingest_status run_once(ig_command *command, void *context, ingest_error *err)
{
    watcher *state = context;
    command->watching = true;
    ig_run run = {.command = command,
                  .resting = ig_now() < state->retry_at ? &state->resting : nullptr};
    ingest_status status = ig_run_inbox(&run, err);
    state->has_news = command->has_news;
    state->due = run.next_due && run.next_due < state->due ? run.next_due : state->due;
    forget_failures(state);
    for (size_t i = 0; i < run.files.count; i++) {
        const ig_file *file = run.files.items[i];
        const char *reason = file->report.outcome == INGEST_FAILED && !file->gone
                                 ? ig_arena_text(&state->arena, file->report.reason)
                                 : nullptr;
        if (reason)
            ig_map_put(&state->resting, ig_arena_text(&state->arena, file->report.name), reason);
    }
    return status;
}

static void sleep_until_due(const watcher *state)
{
    const ingest_engine *engine = state->engine;
    int64_t wait = (state->due - ig_now()) / IG_MILLISECOND + 1;
    int timeout = wait < 0 ? 0 : (int)(wait < INT32_MAX ? wait : INT32_MAX);
    if (state->arrivals)
        engine->inbox.storage->vtable->wait(state->arrivals, engine->wake_fd, timeout);
    else
        poll(&(struct pollfd){.fd = engine->wake_fd, .events = POLLIN}, 1, timeout);
}

static ingest_status keep_running(watcher *state, ingest_result_fn report, void *context,
                                  ingest_error *err)
{
    bool stuck = false; /* the last run could not start, and that has been told */
    for (bool first = true;; first = false) {
        state->due = ig_now() + state->engine->rescan;
        state->has_news = false;
        ingest_result *result;
        ingest_error why = {};
        ingest_status status =
            ig_command_do(state->engine, "watch", stuck ? IG_WRITING : IG_UNATTENDED, run_once,
                          state, &result, &why);
        if (!result && first && status != INGEST_ERR_CANCELLED)
            return ingest_fail(err, status, "%s", why.message);
        const ingest_result failure = {
            .run = "", .problem_count = 1, .problems = (const char *const[]){why.message}};
        if (report && (result ? state->has_news : !stuck))
            report(context, result ? result : &failure);
        stuck = !result;
        back_off(state, !result || result->problem_count || state->resting.count);
        ingest_result_free(result);
        if (status != INGEST_ERR_CANCELLED)
            sleep_until_due(state);
        if (ig_take_cancel(state->engine) || status == INGEST_ERR_CANCELLED)
            return INGEST_OK;
    }
}

ingest_status ingest_watch(ingest_engine *engine, ingest_result_fn report, void *context,
                           ingest_error *err)
{
    watcher state = {.engine = engine};
    const ingest_storage *storage = engine->inbox.storage;
    /* Without a watcher, the timed rescan finds every file. */
    if (storage->vtable->watch && storage->vtable->watch(storage->self, engine->inbox.path,
                                                         &state.arrivals, nullptr) != INGEST_OK)
        state.arrivals = nullptr;
    ingest_status status = keep_running(&state, report, context, err);
    if (state.arrivals)
        storage->vtable->unwatch(state.arrivals);
    forget_failures(&state);
    return status;
}
