#include "engine/commit.h"

#include "base/json.h"
#include "engine/catch_up.h"
#include "engine/changed.h"
#include "engine/claim.h"
#include "engine/event.h"
#include "engine/leaving.h"
#include "engine/record.h"

static void audit_drift(const ig_ledger *ledger, const ig_fold *fold, ig_receipt *receipt)
{
    bool initial = !ledger->stored_model && !ledger->head.schema;
    for (size_t i = 0; i < fold->news.drift.count; i++) {
        ingest_buffer *event =
            ig_event_start(&receipt->events, IG_EVENT_DRIFT, receipt->run, receipt->time);
        ig_drift_members(fold->news.drift.items[i], event);
        if (initial)
            ig_json_bool(event, "initial", true);
        ig_event_end(event);
    }
}

static void audit_loads(ig_receipt *receipt, ig_event_kind kind, const ig_list *files)
{
    for (size_t i = 0; i < files->count; i++) {
        const ig_file *file = files->items[i];
        for (const ig_part *part = file->parts; part; part = part->next) {
            if (part->duplicate)
                continue;
            ingest_buffer *event =
                ig_event_start(&receipt->events, kind, receipt->run, receipt->time);
            ig_json_text(event, "name", part->name);
            ig_json_text(event, "rule", file->report.rule);
            ig_json_int(event, "load_id", part->load_id);
            ig_json_int(event, "rows", part->rows);
            ig_event_end(event);
        }
    }
}

static void audit_purpose(const ig_transaction *transaction, ig_receipt *receipt)
{
    if (transaction->purpose == IG_ARRIVALS) {
        audit_loads(receipt, IG_EVENT_REPLACED, &receipt->removed);
    } else if (transaction->purpose == IG_REPAIR) {
        bool undo = !receipt->replayed.count;
        audit_loads(receipt, undo ? IG_EVENT_UNDO : IG_EVENT_REPLAY,
                    undo ? &receipt->removed : &receipt->replayed);
    } else {
        ingest_buffer *event =
            ig_event_start(&receipt->events,
                           transaction->purpose == IG_REBUILD ? IG_EVENT_REBUILD : IG_EVENT_COMPACT,
                           receipt->run, receipt->time);
        ig_json_text(event, "rule", ig_ledger_rule(transaction->lot->ledger, nullptr)->spec.name);
        ig_json_int(event, "rows", transaction->rows_loaded + transaction->rows_kept);
        ig_event_end(event);
    }
}

static ingest_status list_files(ig_transaction *transaction, ig_receipt *receipt, ingest_error *err)
{
    ig_lot *lot = transaction->lot;
    bool arrivals = transaction->purpose == IG_ARRIVALS;
    if (arrivals)
        ig_leaving_match(lot);
    transaction->rows_loaded = 0;
    for (size_t i = 0; i < lot->files.count; i++) {
        ig_file *file = lot->files.items[i];
        if (!ig_file_is_good(file) || file->resumed)
            continue;
        ig_file_sum_up(file);
        transaction->rows_loaded += file->report.rows;
        ig_list_add(arrivals ? &receipt->files : &receipt->replayed, &lot->arena, file);
    }
    return ig_arena_status(&lot->arena, err);
}

/* A failure may be only a lost answer, so the table has the last word. */
static ingest_status ask_table(ig_ledger *ledger, const ig_receipt *receipt, ingest_status status,
                               ingest_error *err)
{
    bool landed;
    if (status == INGEST_ERR_CONFLICT)
        return status;
    if (ig_catch_up(ledger, nullptr) != INGEST_OK ||
        ig_chain_holds(ledger, receipt->id, &landed, nullptr) != INGEST_OK)
        return ingest_fail(err, INGEST_ERR_IN_DOUBT, "%s", err->message);
    return landed ? INGEST_OK : status;
}

/* All that can be worked out before the commit, which may still be waiting for its claims. */
typedef struct draft {
    ingest_buffer text;
    ig_changes record;
    ingest_status record_status;
    ingest_error why;
} draft;

static ingest_status publish(ig_lot *lot, const ig_receipt *receipt, draft *ahead, bool *open,
                             bool *lost, ingest_error *err)
{
    ig_ledger *ledger = lot->ledger;
    const ingest_sink *sink = &ledger->table->sink;
    ig_receipt_text(receipt, &ahead->text);
    IG_TRY(ig_buffer_status(&ahead->text, err));
    ahead->record_status = ig_record_draft(ledger, receipt, true, &ahead->record, &ahead->why);
    IG_TRY(ig_claims_await(lot, lost, err));
    if (*lost)
        return INGEST_OK;
    IG_TRY(ig_command_check(ledger->command, err));
    *open = false;
    ingest_status status = sink->vtable->commit(
        sink->self,
        &(ingest_receipt){receipt->id, receipt->parent, ahead->text.data, ahead->text.size}, err);
    ingest_buffer_free(&ahead->text);
    if (status != INGEST_OK)
        return ask_table(ledger, receipt, status, err);

    /* The store is only a cache: if this fails, the next catching up records the receipt. */
    status = ahead->record_status;
    if (status == INGEST_OK)
        status = ig_record_apply(ledger, &ahead->record, true, &ahead->why);
    if (status != INGEST_OK && status != INGEST_ERR_CONFLICT)
        ig_command_warn(ledger->command, ig_arena_text(ledger->command->arena, ahead->why.message));
    return INGEST_OK;
}

static void tell_result(ig_transaction *transaction, const ig_fold *fold, const ig_receipt *receipt)
{
    ig_command *command = transaction->lot->command;
    command->result->view.rows += transaction->rows_loaded;
    for (size_t i = 0; i < receipt->files.count; i++)
        ((ig_file *)receipt->files.items[i])->recorded = true;
    for (size_t i = 0; i < fold->news.drift.count; i++)
        ig_list_add(&command->result->drift, command->arena, fold->news.drift.items[i]);
    for (size_t i = 0; i < fold->news.warnings.count; i++)
        ig_command_warn(command, fold->news.warnings.items[i]);
    if (transaction->purpose == IG_ARRIVALS)
        ig_changed_warn(transaction->lot, nullptr);
}

ingest_status ig_commit(ig_transaction *transaction, ig_fold *fold, int64_t last_load, bool *open,
                        bool *lost, ingest_error *err)
{
    ig_ledger *ledger = transaction->lot->ledger;
    ig_command *command = ledger->command;
    char uuid[IG_UUID_SIZE];
    ig_uuid(uuid);
    ig_receipt receipt = {.id = ig_receipt_id_after(ledger->receipt),
                          .parent = ledger->receipt,
                          .uuid = uuid,
                          .run = command->id,
                          .time = transaction->time,
                          .last_load =
                              last_load > ledger->last_load ? last_load : ledger->last_load,
                          .keep = command->engine->keep,
                          .removed = transaction->removed};
    IG_TRY(list_files(transaction, &receipt, err));
    if (transaction->lot->files.count)
        IG_TRY(ig_model_warn(fold->model, &fold->news, err));

    ingest_buffer model = {};
    ig_model_json(fold->model, &model);
    ingest_status status = ig_buffer_status(&model, err);
    if (status == INGEST_OK &&
        (!ledger->stored_model || strcmp(model.data, ledger->stored_model) != 0))
        receipt.model = model.data;
    audit_drift(ledger, fold, &receipt);
    audit_purpose(transaction, &receipt);
    draft ahead = {};
    if (status == INGEST_OK && !command->looking)
        status = publish(transaction->lot, &receipt, &ahead, open, lost, err);
    if (command->looking)
        ledger->last_load = receipt.last_load;
    if (status == INGEST_OK && !*lost) {
        memcpy(transaction->uuid, uuid, sizeof uuid);
        tell_result(transaction, fold, &receipt);
    }
    ingest_buffer_free(&ahead.text);
    ig_changes_free(&ahead.record);
    ingest_buffer_free(&model);
    ingest_buffer_free(&receipt.events);
    return status;
}
