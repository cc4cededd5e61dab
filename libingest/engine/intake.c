#include "engine/intake.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "engine/claim.h"
#include "engine/inspect.h"
#include "engine/leaving.h"
#include "engine/move.h"
#include "engine/record.h"
#include "engine/source.h"
#include "engine/supply.h"
#include "engine/suspects.h"
#include "engine/transaction.h"
#include "engine/troubles.h"

#include <string.h>

/* Another worker may have dealt with a file that stays since the inbox was listed. */
static ingest_status drop_seen(ig_lot *lot, ingest_error *err)
{
    ig_list keys = {};
    for (size_t i = 0; lot->command->engine->keep && i < lot->files.count; i++)
        ig_lot_want(lot, &keys, IG_SEEN, ((ig_file *)lot->files.items[i])->report.name);
    IG_TRY(ig_lot_fetch(lot, &keys, err));
    for (size_t i = 0; keys.count && i < lot->files.count; i++) {
        ig_file *file = lot->files.items[i];
        const char *seen = ig_lot_stored(lot, IG_SEEN, file->report.name);
        file->gone |= seen && ig_seen_holds(ig_seen_parse(seen), file->version,
                                            file->report.outcome == INGEST_SKIPPED);
    }
    return INGEST_OK;
}

static void drop_if_moved(void *context, size_t index)
{
    ig_file *file = ((ig_lot *)context)->files.items[index];
    file->gone |= file->storage->vtable->stat(file->storage->self, file->path, &(ingest_entry){},
                                              nullptr) == INGEST_ERR_NOT_FOUND;
}

static ingest_status try_to_load(void *context, ingest_error *err)
{
    ig_transaction *transaction = context;
    ig_lot *lot = transaction->lot;
    ig_lot_forget(lot);
    IG_TRY(drop_seen(lot, err));
    IG_TRY(ig_leaving_read(lot, err));
    /* A worker that overtook this one may have archived files that are still in memory here. */
    if (lot->ledger->receipt != lot->inspected_at) {
        IG_TRY(ig_claims_await(lot, nullptr, err));
        ig_parallel_for(
            ig_command_lanes(lot->command, lot->command->engine->inbox.storage, lot->files.count),
            lot->files.count, drop_if_moved, lot);
    }
    return lot->ledger->table ? ig_transact(transaction, err) : INGEST_OK;
}

static ingest_status read_and_load(ig_transaction *transaction, ingest_error *err)
{
    ig_lot *lot = transaction->lot;
    if (!lot->files.count)
        return ig_transact(transaction, err);
    lot->inspected_at = lot->ledger->receipt;
    IG_TRY(ig_inspect(lot, err));
    if (!lot->ledger->table)
        return try_to_load(transaction, err);
    IG_TRY(ig_until_no_conflict(lot->ledger, try_to_load, transaction, err));
    return ig_supply_finish(lot, err);
}

static bool is_final(const ig_file *file)
{
    return ig_file_is_good(file) || ig_file_is_held(file) ||
           (!file->gone && file->report.outcome == INGEST_SKIPPED);
}

static void fail_unrecorded(ig_lot *lot, ingest_status status, const ingest_error *err)
{
    for (size_t i = 0; i < lot->files.count; i++) {
        ig_file *file = lot->files.items[i];
        if (!is_final(file) || file->recorded)
            continue;
        file->gone = status == INGEST_ERR_CANCELLED;
        ig_file_settle(lot->command, file, INGEST_FAILED, "%s", err->message);
    }
}

static void sum_up(ig_lot *lot)
{
    for (size_t i = 0; i < lot->files.count; i++) {
        ig_file *file = lot->files.items[i];
        ingest_error err;
        ingest_status status = is_final(file) ? ig_source_fingerprint(file, &err) : INGEST_OK;
        if (status != INGEST_OK)
            ig_file_fail(lot->command, file, nullptr, status, &err);
        ig_file_sum_up(file);
    }
    ig_lot_end_reading(lot);
}

static ig_list pick(ig_lot *lot, bool (*wanted)(const ig_file *))
{
    ig_list picked = {};
    for (size_t i = 0; i < lot->files.count; i++)
        if (wanted(lot->files.items[i]))
            ig_list_add(&picked, &lot->arena, lot->files.items[i]);
    return picked;
}

static bool needs_record(const ig_file *file)
{
    return is_final(file) && !file->recorded && !file->resumed;
}

static bool may_leave(const ig_file *file)
{
    return (ig_file_is_good(file) || ig_file_is_held(file)) && (file->recorded || file->resumed);
}

/* False if that failed, or its answer was lost. */
static bool record_the_rest(ig_lot *lot, const char *uuid)
{
    ig_list files = pick(lot, needs_record);
    ingest_error err;
    ingest_status status = ig_arena_status(&lot->arena, &err);
    if (status == INGEST_OK && files.count)
        status = ig_record_files(lot->ledger, uuid, &files, &err);
    if (status != INGEST_OK)
        fail_unrecorded(lot, status, &err);
    for (size_t i = 0; status == INGEST_OK && i < files.count; i++)
        ((ig_file *)files.items[i])->recorded = true;
    return status == INGEST_OK;
}

/* `lists` are the UUIDs of the lot's leaving lists, which go once nothing on them is left. */
static void audit_moves(ig_lot *lot, const ig_list *moved, const char *const lists[2])
{
    ig_changes changes = {};
    bool all_left = !lot->arena.failed;
    int64_t now = ig_now();
    for (size_t i = 0; i < moved->count; i++) {
        const ig_file *file = moved->items[i];
        all_left &= file->report.moved_to != nullptr;
        if (file->report.moved_to)
            ig_move_event(lot->command, file, now, &changes.events);
    }
    for (size_t i = 0; all_left && moved->count && i < 2 && lists[i]; i++) {
        char key[IG_KEY_SIZE];
        ig_changes_add(&changes, INGEST_DELETE,
                       ig_ledger_key(key, lot->ledger, IG_LEAVING, lists[i]), nullptr);
    }
    ingest_error err;
    if (ig_changes_apply(lot->command, &changes, false, &err) != INGEST_OK)
        ig_trouble_add(lot->command, "state", nullptr, err.message);
}

static void finish(ig_lot *lot, const char *receipt_uuid)
{
    char uuid[IG_UUID_SIZE];
    ig_uuid(uuid);
    ig_list moved;
    bool recorded;
    if (lot->command->engine->keep) {
        /* Once it is recorded, a file that stays is not looked at again: its copy comes first. */
        moved = pick(lot, ig_file_is_held);
        ig_move_out(lot->command, &moved, nullptr);
        recorded = record_the_rest(lot, uuid);
    } else {
        ig_leaving_match(lot);
        recorded = record_the_rest(lot, uuid);
        moved = pick(lot, may_leave);
        ig_move_out(lot->command, &moved, ig_claims_folder(lot, &moved));
    }
    audit_moves(lot, &moved, (const char *const[]){receipt_uuid, recorded ? uuid : nullptr});
    ig_unclaim(lot);
}

void ig_intake(ig_ledger *ledger, ig_list files)
{
    ig_command *command = ledger->command;
    ig_lot lot = {.command = command, .ledger = ledger, .files = files};
    ig_transaction transaction = {.lot = &lot, .purpose = IG_ARRIVALS};
    char watch_key[IG_KEY_SIZE];
    ingest_error err = {};
    ingest_status status = ig_suspects_note(ledger, &files, watch_key, &err);
    if (status == INGEST_OK)
        status = read_and_load(&transaction, &err);
    ig_supply_close(&lot);
    ingest_status claimed = ig_claims_await(&lot, nullptr, status == INGEST_OK ? &err : nullptr);
    status = status == INGEST_OK ? claimed : status;
    if (status != INGEST_OK)
        fail_unrecorded(&lot, status, &err);
    if (status != INGEST_OK && status != INGEST_ERR_CANCELLED && status != INGEST_ERR_CONFLICT &&
        !files.count)
        ig_trouble_add(command, ledger->table->name, ig_ledger_rule(ledger, nullptr), err.message);
    sum_up(&lot);
    ig_suspects_clear(ledger, watch_key);
    if (!command->looking && files.count)
        finish(&lot, transaction.uuid);
    command->arena->failed |= lot.arena.failed;
    ig_lot_free(&lot);
}
