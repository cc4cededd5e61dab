#include "engine/schedule.h"

#include "engine/deliver.h"
#include "engine/inspect.h"
#include "engine/intake.h"
#include "engine/leaving.h"
#include "engine/suspects.h"
#include "engine/troubles.h"
#include "engine/upkeep.h"

enum { MOST_FILES = 20000 };

typedef struct task {
    ig_ledger *ledger;
    int64_t listed_at;
    ig_list ready;
    ig_suspects suspects;
    bool done;
    bool had_lock;
} task;

static void abandon(ig_command *command, const ig_list *files, const char *reason)
{
    for (size_t i = 0; i < files->count; i++) {
        ig_file *file = files->items[i];
        file->gone = !reason;
        ig_file_settle(command, file, INGEST_FAILED, "%s", reason ? reason : "cancelled");
    }
}

/* How many of `files` make the next lot. */
static size_t lot_size(const ig_command *command, const ig_list *files)
{
    /* Small remote files are fetched many at a time only while they fit in memory. */
    bool remote = command->engine->inbox.storage->vtable->flags & INGEST_STORAGE_REMOTE;
    int64_t room = IG_READ_AHEAD;
    ig_map claimed = {};
    size_t count = 0;
    for (; count < files->count; count++) {
        const ig_file *file = files->items[count];
        room -= remote && file->report.size < IG_LARGE_FILE ? file->report.size : 0;
        if (ig_map_get(&claimed, file->report.name) ||
            (!command->looking && (count == MOST_FILES || room < 0)))
            break;
        /* A name comes twice only if one of the two is claimed, and that one comes first. */
        if (file->path != file->home && !ig_map_put(&claimed, file->report.name, file) && count)
            break;
    }
    ig_map_free(&claimed);
    return count;
}

static void sweep(const task *work)
{
    ig_command *command = work->ledger->command;
    ingest_error err;
    if (!command->looking &&
        ig_leaving_sweep(work->ledger, &work->ledger->files, work->listed_at, &err) != INGEST_OK)
        ig_command_warn(command, ig_arena_text(command->arena, err.message));
}

static void take_in(const task *work, ig_list files)
{
    ig_command *command = work->ledger->command;
    while (files.count && ig_command_check(command, nullptr) == INGEST_OK) {
        size_t count = lot_size(command, &files);
        ig_intake(work->ledger, (ig_list){files.items, count, 0});
        sweep(work);
        files.items += count;
        files.count -= count;
    }
    abandon(command, &files, nullptr);
}

static void load_table(task *work)
{
    ig_ledger *ledger = work->ledger;
    ig_command *command = ledger->command;
    ingest_error err;
    if (!command->looking && ledger->table &&
        ig_suspects_take(&work->suspects, ledger, &work->ready, &err) != INGEST_OK) {
        abandon(command, &work->ready, err.message);
        return;
    }
    take_in(work, work->ready);
    if (!command->looking && ledger->table && ledger->head.fragmented)
        ig_compact_if_due(ledger);
}

/* False if the table is another worker's for now. */
static bool try_task(task *work, bool wait)
{
    ig_ledger *ledger = work->ledger;
    ig_command *command = ledger->command;
    if (ledger->failure) {
        abandon(command, &work->ready, ledger->failure);
        if (!work->ready.count)
            ig_trouble_add(command, ledger->table->name, ig_ledger_rule(ledger, nullptr),
                           ledger->failure);
        return true;
    }
    bool locked = ig_command_lock(command, ledger->prefix, wait && work->ready.count);
    if (!locked && work->ready.count && !wait)
        return false;
    work->had_lock = locked;
    if (work->ready.count) {
        load_table(work);
    } else if (locked) {
        if (ledger->receipt)
            ig_intake(ledger, work->ready);
        sweep(work);
    }
    if (locked)
        ig_command_unlock(command, ledger->prefix);
    return true;
}

static void load_suspects(const task *work)
{
    ig_command *command = work->ledger->command;
    const ig_suspects *suspects = &work->suspects;
    if (suspects->files.count) {
        /* This may be the last chance to tell anyone. */
        ig_troubles_record(command, nullptr, false, nullptr);
        ig_deliver(command);
        bool locked = ig_command_lock(command, work->ledger->prefix, work->had_lock);
        for (size_t from = 0; from < suspects->files.count;) {
            ig_list lot = ig_suspects_lot(suspects, from);
            take_in(work, lot);
            from += lot.count;
        }
        if (locked)
            ig_command_unlock(command, work->ledger->prefix);
    }
    if (ig_command_check(command, nullptr) == INGEST_OK)
        ig_suspects_acquit(suspects);
}

void ig_schedule(ig_command *command, ig_ledger *unmatched, bool (*ready)(const ig_file *file),
                 int64_t listed_at)
{
    size_t count = command->ledgers.count + 1;
    task *tasks = ig_arena_alloc(command->arena, count * sizeof *tasks);
    for (size_t i = 0; tasks && i < count; i++) {
        ig_ledger *ledger = i < command->ledgers.count ? command->ledgers.items[i] : unmatched;
        tasks[i] = (task){.ledger = ledger, .listed_at = listed_at};
        for (size_t j = 0; j < ledger->files.count; j++)
            if (ready(ledger->files.items[j]))
                ig_list_add(&tasks[i].ready, command->arena, ledger->files.items[j]);
    }
    if (!tasks || command->arena->failed)
        return;
    /* Workers divide the tables among them by passing over, at first, those that are taken. */
    for (size_t i = 0; i < count; i++)
        tasks[i].done = try_task(&tasks[i], false);
    for (size_t i = 0; i < count; i++)
        if (!tasks[i].done)
            try_task(&tasks[i], true);
    for (size_t i = 0; i < count; i++)
        load_suspects(&tasks[i]);
}
