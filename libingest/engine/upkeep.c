#include "engine/upkeep.h"

#include "base/clock.h"
#include "base/json.h"
#include "engine/catch_up.h"
#include "engine/each_table.h"
#include "engine/event.h"
#include "engine/transaction.h"

static ingest_status compact(ig_ledger *ledger, ingest_select what, int64_t *rows,
                             ingest_error *err)
{
    if (!ledger->table->sink.vtable->take || ig_ledger_is_raw(ledger) || !ledger->receipt)
        return INGEST_OK;
    ig_lot lot = {.command = ledger->command, .ledger = ledger};
    ig_transaction transaction = {.lot = &lot, .purpose = IG_COMPACTION, .fragments = what};
    ingest_status status = ig_transact(&transaction, err);
    if (status == INGEST_OK)
        *rows += transaction.rows_kept;
    ig_lot_free(&lot);
    return status;
}

void ig_compact_if_due(ig_ledger *ledger)
{
    ig_command *command = ledger->command;
    ingest_error err = {};
    int64_t rows = 0;
    ingest_status status = ig_catch_up(ledger, &err);
    if (status == INGEST_OK && ledger->head.fragmented)
        status = compact(ledger, INGEST_SELECT_FRAGMENTS, &rows, &err);
    if (status != INGEST_OK && status != INGEST_ERR_CONFLICT && status != INGEST_ERR_CANCELLED)
        ig_command_warn(command, ig_arena_format(command->arena, "%s was not compacted: %s",
                                                 ledger->table->name, err.message));
}

static ingest_status compact_table(ig_lot *lot, void *, ingest_error *err)
{
    return compact(lot->ledger, INGEST_SELECT_SMALL, &lot->command->result->view.rows, err);
}

static ingest_status compact_tables(ig_command *command, void *rule, ingest_error *err)
{
    return ig_each_table(command, rule, compact_table, nullptr, err);
}

ingest_status ingest_compact(ingest_engine *engine, const char *rule, ingest_result **result,
                             ingest_error *err)
{
    return ig_command_do(engine, "compact", IG_WRITING, compact_tables, (void *)rule, result, err);
}

typedef struct vacuuming {
    const char *rule;
    const char *retain;
    int64_t seconds;
} vacuuming;

static ingest_status vacuum_table(ig_lot *lot, void *context, ingest_error *err)
{
    const ig_ledger *ledger = lot->ledger;
    const ingest_sink *sink = &ledger->table->sink;
    ig_command *command = ledger->command;
    int64_t deleted = 0;
    if (!sink->vtable->vacuum)
        return INGEST_OK;
    IG_TRY(sink->vtable->vacuum(sink->self, ((const vacuuming *)context)->seconds, &deleted, err));
    command->result->view.deleted += deleted;
    ig_changes changes = {};
    ingest_buffer *event = ig_event_start(&changes.events, IG_EVENT_VACUUM, command->id, ig_now());
    ig_json_text(event, "rule", ig_ledger_rule(ledger, nullptr)->spec.name);
    ig_json_int(event, "deleted", deleted);
    ig_event_end(event);
    return ig_changes_apply(command, &changes, false, err);
}

static ingest_status vacuum_tables(ig_command *command, void *context, ingest_error *err)
{
    vacuuming *asked = context;
    int64_t duration = -IG_SECOND;
    if (asked->retain && !ig_parse_duration(asked->retain, &duration))
        return ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" is not a duration; write one like 7d",
                           asked->retain);
    asked->seconds = duration / IG_SECOND;
    return ig_each_table(command, asked->rule, vacuum_table, asked, err);
}

ingest_status ingest_vacuum(ingest_engine *engine, const char *rule, const char *retain,
                            ingest_result **result, ingest_error *err)
{
    return ig_command_do(engine, "vacuum", IG_WRITING, vacuum_tables, &(vacuuming){rule, retain, 0},
                         result, err);
}
