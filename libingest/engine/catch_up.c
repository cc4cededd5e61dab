#include "engine/catch_up.h"

#include "base/buffer.h"
#include "engine/record.h"

#include <inttypes.h>

/* Find the parent of a receipt, and if `record`, apply it to the ledger. */
static ingest_status visit(ig_ledger *ledger, int64_t id, bool record, int64_t *parent,
                           ingest_error *err)
{
    const ingest_sink *sink = &ledger->table->sink;
    ingest_buffer text = {};
    ig_arena arena = {};
    ig_receipt receipt = {};
    ig_changes draft = {};
    ingest_status status = sink->vtable->receipt(sink->self, id, &text, err);
    if (status == INGEST_OK)
        status = ig_buffer_status(&text, err);
    if (status == INGEST_OK)
        status = ig_receipt_parse(&text, record, &arena, &receipt, err);
    if (status == INGEST_OK && receipt.id != id)
        status = ingest_fail(err, INGEST_ERR_CORRUPT, "it holds another receipt's text");
    if (status == INGEST_ERR_CORRUPT || status == INGEST_ERR_NOT_FOUND)
        status = ingest_fail(err, INGEST_ERR_CORRUPT, "%s: receipt %" PRId64 ": %s",
                             ledger->table->name, ig_receipt_number(id), err->message);
    if (status == INGEST_OK && record)
        status = ig_record_draft(ledger, &receipt, false, &draft, err);
    if (status == INGEST_OK && record)
        status = ig_record_apply(ledger, &draft, false, err);
    ig_changes_free(&draft);
    *parent = receipt.parent;
    ingest_buffer_free(&receipt.events);
    ingest_buffer_free(&text);
    ig_arena_free(&arena);
    return status;
}

/* Follow parents from `*id` down to the receipt numbered like `stop`, noting those passed. */
static ingest_status walk_back(ig_ledger *ledger, int64_t *id, int64_t stop, ingest_buffer *passed,
                               ingest_error *err)
{
    while (ig_receipt_number(*id) > ig_receipt_number(stop)) {
        IG_TRY(ig_command_check(ledger->command, err));
        ig_buffer_add(passed, id, sizeof *id);
        IG_TRY(ig_buffer_status(passed, err));
        IG_TRY(visit(ledger, *id, false, id, err));
    }
    return INGEST_OK;
}

static ingest_status start_again(ig_ledger *ledger, ingest_error *err)
{
    ig_command *command = ledger->command;
    const char *reason =
        ig_arena_format(command->arena,
                        ledger->head.receipt
                            ? "%s was replaced or restored; files that it lacks load if sent again"
                            : "%s is gone; files load if sent again, or now with ingestctl rebuild",
                        ledger->table->name);
    ig_command_warn(command, reason);
    IG_TRY(ig_arena_status(command->arena, err));
    return ig_record_reset(ledger, command->looking ? nullptr : reason, err);
}

static ingest_status follow(ig_ledger *ledger, ingest_buffer *missed, ingest_error *err)
{
    /* The cursor is read first, so that it cannot be ahead of the head. */
    const ingest_sink *sink = &ledger->table->sink;
    ig_ledger_forget_model(ledger);
    IG_TRY(ig_ledger_read_cursor(ledger, err));
    ledger->head = (ingest_head){};
    IG_TRY(sink->vtable->head(sink->self, &ledger->head, err));

    int64_t id = ledger->head.receipt;
    IG_TRY(walk_back(ledger, &id, ledger->receipt, missed, err));
    if (id != ledger->receipt) {
        IG_TRY(walk_back(ledger, &id, 0, missed, err));
        IG_TRY(start_again(ledger, err));
    }
    if (missed->size && sink->vtable->recover && !ledger->command->looking)
        IG_TRY(sink->vtable->recover(sink->self, err));
    for (size_t i = missed->size / sizeof id; i--;) {
        IG_TRY(ig_command_check(ledger->command, err));
        int64_t parent;
        IG_TRY(visit(ledger, ((const int64_t *)missed->data)[i], true, &parent, err));
        /* A worker that shares the store has gone further in the meantime. */
        if (ledger->receipt != ((const int64_t *)missed->data)[i])
            return INGEST_ERR_CONFLICT;
    }
    return INGEST_OK;
}

ingest_status ig_catch_up(ig_ledger *ledger, ingest_error *err)
{
    ingest_error why = {};
    ingest_status status;
    do {
        ingest_buffer missed = {};
        status = follow(ledger, &missed, &why);
        ingest_buffer_free(&missed);
    } while (status == INGEST_ERR_CONFLICT &&
             ig_command_check(ledger->command, nullptr) == INGEST_OK);
    if (status == INGEST_ERR_CONFLICT)
        return ig_command_check(ledger->command, err);
    return status == INGEST_OK ? status : ingest_fail(err, status, "%s", why.message);
}

ingest_status ig_catch_up_all(ig_command *command, ingest_error *err)
{
    for (size_t i = 0; i < command->ledgers.count; i++) {
        ig_ledger *ledger = command->ledgers.items[i];
        ingest_status status = ig_catch_up(ledger, err);
        if (status == INGEST_ERR_MEMORY || status == INGEST_ERR_CANCELLED)
            return status;
        if (status != INGEST_OK)
            ledger->failure = ig_arena_text(command->arena, err->message);
    }
    return ig_arena_status(command->arena, err);
}

ingest_status ig_chain_holds(ig_ledger *ledger, int64_t id, bool *holds, ingest_error *err)
{
    ingest_buffer passed = {};
    int64_t reached = ledger->receipt;
    ingest_status status = walk_back(ledger, &reached, id, &passed, err);
    ingest_buffer_free(&passed);
    *holds = reached == id;
    return status;
}
