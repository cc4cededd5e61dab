/* Quarantined files go back to the inbox, and a run takes them from there. */
#include "base/clock.h"
#include "base/json.h"
#include "engine/bytes.h"
#include "engine/claim.h"
#include "engine/destination.h"
#include "engine/event.h"
#include "engine/held.h"
#include "engine/run.h"
#include "route/glob.h"

typedef struct request {
    const char *const *names;
    size_t count;
    ig_map chosen; /* by path */
    ig_map only;   /* by name */
} request;

static ingest_status choose_by(request *asked, const ig_command *command, const ig_list *held,
                               const char *name, ingest_error *err)
{
    /* A name may hold a glob's characters, and be no valid one. */
    ig_glob *glob = nullptr;
    if (name && ig_glob_new(name, &glob, err) == INGEST_ERR_MEMORY)
        return INGEST_ERR_MEMORY;
    ingest_status status = name ? INGEST_ERR_NOT_FOUND : INGEST_OK;
    for (size_t i = 0; status != INGEST_ERR_MEMORY && i < held->count; i++) {
        const ig_held *file = held->items[i];
        const char *stored = file->path + strlen(command->engine->quarantine.path) + 1;
        if (!name || strcmp(name, file->name) == 0 || strcmp(name, stored) == 0 ||
            strcmp(name, ig_shown_path(command->engine, file->path)) == 0 ||
            (glob && ig_glob_matches(glob, file->name, strlen(file->name))))
            status = ig_map_put(&asked->chosen, file->path, file) ? INGEST_OK : ig_no_memory(err);
    }
    if (glob)
        ig_glob_free(glob);
    if (status == INGEST_ERR_NOT_FOUND)
        ingest_fail(err, status, "the quarantine holds no %s; ingestctl status lists what it does",
                    name);
    return status;
}

/* A reason is a file that anyone may have edited. */
static bool stays_in_folder(const char *name)
{
    for (const char *at = name; at; at = strchr(at, '/') ? strchr(at, '/') + 1 : nullptr)
        if (!*at || *at == '/' || (strspn(at, ".") == strcspn(at, "/") && strspn(at, ".") <= 2))
            return false;
    return true;
}

static ingest_status move_back(ig_command *command, ig_stored from, const char *name,
                               ingest_error *err)
{
    const ingest_storage *inbox = command->engine->inbox.storage;
    /* Each gets a folder of its own, since the quarantine may hold several of one name. */
    char uuid[IG_UUID_SIZE];
    ig_uuid(uuid);
    ig_stored to = {inbox, ig_claim_path(command->engine, uuid, name, command->arena), nullptr};
    if (!to.path)
        return ig_no_memory(err);
    ingest_move move = {from.path, nullptr, to.path, INGEST_ERR_UNSUPPORTED, ""};
    if (from.storage->self == inbox->self)
        IG_TRY(inbox->vtable->move(inbox->self, &move, 1, err));
    if (move.status == INGEST_ERR_UNSUPPORTED) {
        IG_TRY(ig_bytes_copy(from, to, err));
        return from.storage->vtable->remove(from.storage->self, from.path, nullptr, err);
    }
    if (move.status != INGEST_OK)
        return ingest_fail(err, move.status, "it has gone, or another file has its name");
    return inbox->vtable->sync(inbox->self, (const char *const[]){to.path, from.path}, 2, err);
}

/* A keep inbox is never written to: the file there is forgotten, so that it is read again. */
static ingest_status forget(ig_command *command, ig_stored copy, const char *name,
                            ig_changes *changes, ingest_error *err)
{
    const ig_place *inbox = &command->engine->inbox;
    ig_stored original = {inbox->storage, ig_arena_join(command->arena, inbox->path, name),
                          nullptr};
    if (!original.path)
        return ig_no_memory(err);
    if (!ig_bytes_equal(copy, original))
        return ingest_fail(err, INGEST_ERR_CHANGED,
                           "it is a copy, and the inbox no longer has those bytes under that name; "
                           "put the right file in the inbox, and delete the copy");
    char key[IG_KEY_SIZE];
    ig_ledger unmatched = ig_ledger_of_unmatched(command);
    ig_changes_add(changes, INGEST_DELETE, ig_ledger_key(key, &unmatched, IG_SEEN, name), nullptr);
    for (size_t i = 0; i < command->ledgers.count; i++)
        ig_changes_add(changes, INGEST_DELETE,
                       ig_ledger_key(key, command->ledgers.items[i], IG_SEEN, name), nullptr);
    IG_TRY(ig_changes_apply(command, changes, true, err));
    return copy.storage->vtable->remove(copy.storage->self, copy.path, nullptr, err);
}

static ingest_status release(ig_command *command, const ig_held *file, ingest_error *err)
{
    ig_stored held = {command->engine->quarantine.storage, file->path, nullptr};
    const char *reason_path = ig_arena_format(command->arena, "%s" IG_REASON_SUFFIX, file->path);
    if (!reason_path)
        return ig_no_memory(err);
    if (!stays_in_folder(file->name))
        return ingest_fail(err, INGEST_ERR_CORRUPT, "its reason gives a name outside the inbox");
    ig_changes changes = {};
    ingest_buffer *event = ig_event_start(&changes.events, IG_EVENT_RETRY, command->id, ig_now());
    ig_json_text(event, "name", file->name);
    ig_json_text(event, "rule", file->rule);
    ig_event_end(event);
    ingest_status status = command->engine->keep ? forget(command, held, file->name, &changes, err)
                                                 : move_back(command, held, file->name, err);
    if (status == INGEST_OK)
        status = held.storage->vtable->remove(held.storage->self, reason_path, nullptr, err);
    if (status == INGEST_OK)
        status = ig_changes_apply(command, &changes, false, err);
    ig_changes_free(&changes);
    return status;
}

static ingest_status retry(ig_command *command, void *context, ingest_error *err)
{
    request *asked = context;
    ig_list held = {};
    IG_TRY(ig_held_list(command, &held, err));
    for (size_t i = 0; i < asked->count || i == 0; i++)
        IG_TRY(choose_by(asked, command, &held, asked->count ? asked->names[i] : nullptr, err));
    for (size_t i = 0; i < held.count; i++) {
        const ig_held *file = held.items[i];
        if (!ig_map_get(&asked->chosen, file->path))
            continue;
        if (release(command, file, err) != INGEST_OK)
            ig_command_problem(command, ig_arena_format(command->arena, "cannot retry %s: %s",
                                                        ig_shown_path(command->engine, file->path),
                                                        err->message));
        else if (!ig_map_put(&asked->only, file->name, file))
            return ig_no_memory(err);
    }
    return ig_run_inbox(&(ig_run){.command = command, .only = &asked->only}, err);
}

ingest_status ingest_retry(ingest_engine *engine, const char *const *names, size_t count,
                           ingest_result **result, ingest_error *err)
{
    request asked = {.names = names, .count = count};
    ingest_status status = ig_command_do(engine, "retry", IG_WRITING, retry, &asked, result, err);
    ig_map_free(&asked.chosen);
    ig_map_free(&asked.only);
    return status;
}
