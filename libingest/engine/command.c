#include "engine/command.h"

#include "base/clock.h"
#include "base/json.h"
#include "engine/deliver.h"
#include "engine/event.h"
#include "engine/ledger.h"
#include "store/overlay.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#define FORMAT_KEY "format"
#define FORMAT "1"
constexpr int64_t LOCK_PATIENCE = 10 * IG_SECOND;

enum { REMOTE_LANES = 32, CALLS_PER_LANE = 16 };

static ingest_status check_format(ig_command *command, ingest_error *err)
{
    const char *format;
    IG_TRY(ig_store_get(command, FORMAT_KEY, command->arena, &format, err));
    if (format && strcmp(format, FORMAT) != 0)
        return ingest_fail(err, INGEST_ERR_CORRUPT,
                           "the state has format %s, from a later release; upgrade libingest",
                           format);
    if (format)
        return INGEST_OK;
    ig_changes changes = {};
    ig_changes_add(&changes, INGEST_PUT, FORMAT_KEY, FORMAT);
    return ig_changes_apply(command, &changes, false, err);
}

static ingest_status start(ig_command *command, ingest_engine *engine, const char *name,
                           ig_access access, ingest_error *err)
{
    *command = (ig_command){.engine = engine,
                            .name = name,
                            .looking = access == IG_LOOKING,
                            .started = ig_now(),
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    ig_uuid(command->id);
    command->result = calloc(1, sizeof *command->result);
    if (!command->result)
        return ig_no_memory(err);
    command->arena = &command->result->arena;
    command->result->view.run = ig_arena_text(command->arena, command->id);
    IG_TRY(ig_arena_status(command->arena, err));
    if (command->looking)
        IG_TRY(ig_store_overlay(&engine->store, &command->store, err));
    else
        command->store = engine->store;
    IG_TRY(check_format(command, err));
    if (!command->looking)
        IG_TRY(ig_deliver_enrol(command, err));
    command->ready = true;
    return ig_ledgers_open(command, err);
}

static void audit_and_deliver(ig_command *command)
{
    if (command->has_news || !command->watching) {
        ig_changes changes = {};
        ingest_buffer *event = ig_event_start(&changes.events, IG_EVENT_RUN, command->id, ig_now());
        ig_json_text(event, "command", command->name);
        ig_json_int(event, "rows", command->result->view.rows);
        ig_json_int(event, "files", (int64_t)command->result->files.count);
        ig_json_int(event, "milliseconds", (ig_now() - command->started) / IG_MILLISECOND);
        ig_event_end(event);
        ingest_error err;
        if (ig_changes_apply(command, &changes, true, &err) != INGEST_OK) {
            ig_command_problem(command, ig_arena_text(command->arena, err.message));
            return;
        }
    }
    ig_deliver(command);
}

bool ig_take_cancel(ingest_engine *engine)
{
    eventfd_t count;
    if (!atomic_exchange(&engine->cancelled, false))
        return false;
    eventfd_read(engine->wake_fd, &count);
    return true;
}

static ingest_status end(ig_command *command, ingest_status status, ingest_result **result,
                         ingest_error *err)
{
    if (command->ready && !command->looking)
        audit_and_deliver(command);
    ig_ledgers_close(command);
    if (command->looking && command->store.vtable)
        command->store.vtable->destroy(command->store.self);

    bool started = status == INGEST_OK || status == INGEST_ERR_CANCELLED;
    if (started && command->arena->failed) {
        status = ig_no_memory(err);
        started = false;
    }
    if (started)
        status = ig_result_seal(command->result, err);
    if (started && ig_take_cancel(command->engine))
        status = ingest_fail(err, INGEST_ERR_CANCELLED, "cancelled");
    if (result)
        *result = started ? &command->result->view : nullptr;
    if (!result || !started)
        ingest_result_free((ingest_result *)command->result);
    return status;
}

ingest_status ig_command_do(ingest_engine *engine, const char *name, ig_access access,
                            ig_command_fn work, void *context, ingest_result **result,
                            ingest_error *err)
{
    ig_command command;
    ingest_error why = {};
    ingest_status status = start(&command, engine, name, access, &why);
    if (status == INGEST_OK)
        status = work(&command, context, &why);
    else if (access == IG_UNATTENDED)
        ig_deliver_unrecorded(&command, why.message);
    status = end(&command, status, result, &why);
    return status == INGEST_OK ? status : ingest_fail(err, status, "%s", why.message);
}

ingest_status ig_command_check(const ig_command *command, ingest_error *err)
{
    if (!atomic_load(&command->engine->cancelled))
        return INGEST_OK;
    return ingest_fail(err, INGEST_ERR_CANCELLED, "cancelled");
}

void ig_command_sleep(const ig_command *command, int64_t duration)
{
    struct pollfd wake = {.fd = command->engine->wake_fd, .events = POLLIN};
    int64_t end = ig_steady_now() + duration;
    for (; duration > 0 && !wake.revents; duration = end - ig_steady_now())
        ppoll(&wake, 1, &(struct timespec){duration / IG_SECOND, duration % IG_SECOND * 1000},
              nullptr);
}

void ig_command_warn(ig_command *command, const char *text)
{
    ig_list_add(&command->result->warnings, command->arena, text);
}

void ig_command_problem(ig_command *command, const char *text)
{
    ig_list_add(&command->result->problems, command->arena, text);
}

ingest_status ig_command_rule(const ig_command *command, const char *name, ig_rule **rule,
                              ingest_error *err)
{
    *rule = name ? ig_engine_rule(command->engine, name) : nullptr;
    if (*rule || !name)
        return INGEST_OK;
    const ig_list *rules = &command->engine->rules;
    ingest_error said;
    ingest_fail(&said, INGEST_ERR_NOT_FOUND, "there is no rule \"%s\"", name);
    for (size_t i = 0; i < rules->count; i++)
        ingest_fail(&said, INGEST_ERR_NOT_FOUND, "%s%s%s", said.message,
                    i ? ", " : "; the rules are ", ((ig_rule *)rules->items[i])->spec.name);
    ingest_fail(err, INGEST_ERR_NOT_FOUND, "%s", said.message);
    return INGEST_ERR_NOT_FOUND;
}

unsigned ig_command_lanes(const ig_command *command, const ingest_storage *storage, size_t count)
{
    bool remote = storage->vtable->flags & INGEST_STORAGE_REMOTE;
    size_t most = remote ? REMOTE_LANES : command->engine->threads;
    size_t wanted = remote ? count : count / CALLS_PER_LANE + 1;
    return (unsigned)(wanted < most ? wanted : most);
}

bool ig_command_lock(ig_command *command, const char *name, bool wait)
{
    const ingest_store *store = &command->store;
    if (!store->vtable->lock)
        return true;
    int64_t deadline = ig_steady_now() + LOCK_PATIENCE;
    for (;;) {
        ingest_status status = store->vtable->lock(store->self, name, nullptr);
        if (status != INGEST_ERR_BUSY || !wait || ig_steady_now() > deadline ||
            ig_command_check(command, nullptr) != INGEST_OK)
            return status == INGEST_OK;
        ig_command_sleep(command, 20 * IG_MILLISECOND);
    }
}

void ig_command_unlock(ig_command *command, const char *name)
{
    if (command->store.vtable->lock)
        command->store.vtable->unlock(command->store.self, name);
}
