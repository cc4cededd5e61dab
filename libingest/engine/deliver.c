#include "engine/deliver.h"

#include "base/buffer.h"
#include "engine/journal.h"

#define DELIVERED "audit/delivered/"
#define FAILING "audit/failing/"
#define STUCK "audit/stuck/" /* alerts that have events waiting */
#define LOCK "deliver"

static bool is_alert(const ig_log *log)
{
    return log->log.vtable->flags & INGEST_AUDIT_NEW_ONLY;
}

static ingest_status flush(const ig_log *log, bool complete, ingest_error *err)
{
    const ingest_audit_vtable *slots = log->log.vtable;
    return slots->flush ? slots->flush(log->log.self, complete, err) : INGEST_OK;
}

static bool is_in_use(const ingest_engine *engine, const char *name)
{
    for (size_t i = 0; i < engine->logs.count; i++)
        if (strcmp(((const ig_log *)engine->logs.items[i])->name, name) == 0)
            return true;
    return false;
}

/* A new alert in place of one that was stuck is likely its repair, and takes over what waits. */
static ingest_status inherit_backlog(ig_command *command, ig_bookmark *start, ig_changes *changes,
                                     ingest_error *err)
{
    ig_map stuck = {};
    ingest_status status = ig_store_get_prefix(command, STUCK, command->arena, &stuck, err);
    for (size_t i = 0; status == INGEST_OK && i < stuck.capacity; i++) {
        const char *key = stuck.slots[i].key;
        if (!key || is_in_use(command->engine, key + strlen(STUCK)))
            continue;
        ig_bookmark reached = ig_bookmark_parse(stuck.slots[i].value);
        *start = reached.number < start->number ? reached : *start;
        ig_changes_add(changes, INGEST_DELETE, key, nullptr);
    }
    ig_map_free(&stuck);
    return status;
}

ingest_status ig_deliver_enrol(ig_command *command, ingest_error *err)
{
    for (size_t i = 0; i < command->engine->logs.count; i++) {
        const ig_log *log = command->engine->logs.items[i];
        char key[IG_KEY_SIZE];
        const char *stored = "";
        if (is_alert(log))
            IG_TRY(ig_store_get(command, ig_key(key, DELIVERED, log->name), command->arena, &stored,
                                err));
        if (stored)
            continue;
        ig_bookmark end;
        IG_TRY(ig_journal_end(command, &end, err));
        ig_changes changes = {};
        ig_changes_add(&changes, INGEST_EXPECT, key, nullptr);
        ingest_status status = inherit_backlog(command, &end, &changes, err);
        ig_bookmark_put(&changes, key, end);
        if (status == INGEST_OK)
            status = ig_changes_apply(command, &changes, false, err);
        ig_changes_free(&changes);
        if (status != INGEST_OK && status != INGEST_ERR_CONFLICT)
            return status;
    }
    return INGEST_OK;
}

typedef struct delivery {
    const ig_log *log;
    ig_bookmark reached;
    ingest_buffer lines, records;
} delivery;

static ingest_status deliver_page(void *context, const char *key, const char *events, size_t size,
                                  ingest_error *err)
{
    delivery *to = context;
    int64_t page = ig_journal_lines(key, events, size, &to->lines);
    IG_TRY(ig_buffer_status(&to->lines, err));
    ingest_record event = {.number = page - 1};
    ig_buffer_clear(&to->records);
    while (ig_event_next(to->lines.data, to->lines.size, &event))
        if (event.number > to->reached.number)
            ig_buffer_add(&to->records, &event, sizeof event);
    IG_TRY(ig_buffer_status(&to->records, err));
    if (!to->records.size)
        return INGEST_OK;
    to->reached = (ig_bookmark){page, event.number};
    const ingest_audit_log *log = &to->log->log;
    return log->vtable->append(log->self, (const ingest_record *)to->records.data,
                               to->records.size / sizeof event, err);
}

static ingest_status deliver_to(ig_command *command, const ig_log *log, ingest_error *err)
{
    char key[IG_KEY_SIZE];
    char from[IG_KEY_SIZE];
    const char *stored;
    IG_TRY(ig_store_get(command, ig_key(key, DELIVERED, log->name), command->arena, &stored, err));
    ig_bookmark start = ig_bookmark_parse(stored);
    delivery to = {.log = log, .reached = start};
    ingest_status status =
        ig_store_scan(command, IG_JOURNAL_EVENTS,
                      ig_number_key(from, IG_JOURNAL_EVENTS, start.page), deliver_page, &to, err);
    ingest_buffer_free(&to.lines);
    ingest_buffer_free(&to.records);
    if (to.reached.number == start.number)
        return status;
    if (status == INGEST_OK)
        status = flush(log, true, err);
    else
        flush(log, false, nullptr);
    ig_changes changes = {};
    if (status == INGEST_OK)
        ig_bookmark_put(&changes, key, to.reached);
    if (is_alert(log) && status == INGEST_OK)
        ig_changes_add(&changes, INGEST_DELETE, ig_key(key, STUCK, log->name), nullptr);
    else if (is_alert(log))
        ig_bookmark_put(&changes, ig_key(key, STUCK, log->name), start);
    ingest_status noted = ig_changes_apply(command, &changes, false, status ? nullptr : err);
    return status == INGEST_OK ? noted : status;
}

/* Audit the start of a log's failing, so that the other logs and the alerts tell of it. */
static void note_health(ig_command *command, const ig_log *log, const char *failure)
{
    char key[IG_KEY_SIZE];
    const char *known;
    if (ig_store_get(command, ig_key(key, FAILING, log->name), command->arena, &known, nullptr) ||
        !known == !failure)
        return;
    ig_changes changes = {};
    ig_changes_add(&changes, failure ? INGEST_PUT : INGEST_DELETE, key, failure ? "" : nullptr);
    if (failure)
        ig_event_problem(&changes.events, command->id, nullptr, failure);
    ig_changes_apply(command, &changes, true, nullptr);
}

static void deliver_each(ig_command *command, bool alerts)
{
    for (size_t i = 0; i < command->engine->logs.count; i++) {
        const ig_log *log = command->engine->logs.items[i];
        if (is_alert(log) != alerts)
            continue;
        ingest_error err = {};
        const char *failure = nullptr;
        if (deliver_to(command, log, &err) != INGEST_OK) {
            failure = ig_arena_format(command->arena, "%s is kept for the next run: %s",
                                      alerts ? "an alert" : "the audit", err.message);
            (alerts ? ig_command_warn : ig_command_problem)(command, failure);
        }
        if (!alerts)
            note_health(command, log, failure);
    }
}

void ig_deliver(ig_command *command)
{
    if (!command->engine->logs.count)
        return;
    bool locked = ig_command_lock(command, LOCK, true);
    deliver_each(command, false);
    deliver_each(command, true);
    if (locked)
        ig_command_unlock(command, LOCK);
}

void ig_deliver_unrecorded(const ig_command *command, const char *reason)
{
    ingest_buffer event = {};
    ig_event_problem(&event, command->id, nullptr, reason);
    ingest_record record = {0, event.data, event.size - 1};
    for (size_t i = 0; !event.failed && i < command->engine->logs.count; i++) {
        const ig_log *log = command->engine->logs.items[i];
        if (is_alert(log))
            flush(log, log->log.vtable->append(log->log.self, &record, 1, nullptr) == INGEST_OK,
                  nullptr);
    }
    ingest_buffer_free(&event);
}
