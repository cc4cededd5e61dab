#include "engine/watermark.h"

#include "base/clock.h"
#include "base/json.h"
#include "engine/event.h"
#include "engine/troubles.h"

#include <inttypes.h>
#include <stdlib.h>

/* Then a rule's name; the value is "WATERMARK FIRST_SEEN". */
#define WATERMARKS "watermark/"

/* A table's only rule answers for all its loads, so that renaming the rule loses no history. */
static ig_total total_for(const ig_ledger *ledger, const ig_rule *rule)
{
    ig_total sum = {};
    for (size_t i = 0; i < ledger->totals.count; i++) {
        const ig_total *total = ledger->totals.items[i];
        if (ig_ledger_rule(ledger, total->rule) != rule)
            continue;
        sum.files += total->files;
        sum.rows += total->rows;
        sum.last_load = total->last_load > sum.last_load ? total->last_load : sum.last_load;
    }
    return sum;
}

static ingest_status read_state(ig_command *command, const ig_rule *rule, ig_rule_state *state,
                                const char **stored, ingest_error *err)
{
    char key[IG_KEY_SIZE];
    IG_TRY(ig_store_get(command, ig_key(key, WATERMARKS, rule->spec.name), command->arena, stored,
                        err));
    *state = (ig_rule_state){.first_seen = command->started,
                             .total = total_for(ig_ledger_of(command, rule), rule)};
    if (*stored) {
        char *rest;
        state->watermark = strtoll(*stored, &rest, 10);
        state->first_seen = strtoll(rest, nullptr, 10);
    }
    int64_t quiet_since = state->total.last_load ? state->total.last_load : state->first_seen;
    state->late = rule->expect_every && command->started - quiet_since > rule->expect_every;
    return INGEST_OK;
}

ingest_status ig_rule_state_read(ig_command *command, const ig_rule *rule, ig_rule_state *state,
                                 ingest_error *err)
{
    const char *stored;
    return read_state(command, rule, state, &stored, err);
}

static ingest_status advance(ig_command *command, const ig_rule *rule, const ig_list *files,
                             ingest_error *err)
{
    bool left_behind = false;
    bool had_files = false;
    for (size_t i = 0; i < files->count; i++) {
        const ig_file *file = files->items[i];
        if (file->rule != rule || file->gone)
            continue;
        had_files |= file->recorded;
        left_behind |=
            file->report.outcome == INGEST_WAITING || file->report.outcome == INGEST_FAILED;
    }
    ig_rule_state state;
    const char *stored;
    IG_TRY(read_state(command, rule, &state, &stored, err));
    if (state.late)
        ig_trouble_late(command, rule, state.total.last_load);
    int64_t start = command->started - command->started % IG_MILLISECOND;
    bool advances = !left_behind && start > state.watermark;
    if (!advances && stored)
        return INGEST_OK;

    char key[IG_KEY_SIZE];
    ig_changes changes = {};
    ig_changes_add(&changes, INGEST_EXPECT, ig_key(key, WATERMARKS, rule->spec.name), stored);
    ig_changes_add(&changes, INGEST_PUT, key,
                   ig_arena_format(&changes.arena, "%" PRId64 " %" PRId64,
                                   advances ? start : state.watermark, state.first_seen));
    if (advances && (had_files || !command->watching)) {
        ingest_buffer *event =
            ig_event_start(&changes.events, IG_EVENT_WATERMARK, command->id, ig_now());
        ig_json_text(event, "rule", rule->spec.name);
        ig_json_time(event, "watermark", start);
        ig_event_end(event);
    }
    /* On a conflict another run has just moved it, and it must not go back. */
    ingest_status status = ig_changes_apply(command, &changes, false, err);
    return status == INGEST_ERR_CONFLICT ? INGEST_OK : status;
}

ingest_status ig_watermarks_advance(ig_command *command, const ig_list *files, ingest_error *err)
{
    for (size_t i = 0; i < command->engine->rules.count; i++)
        IG_TRY(advance(command, command->engine->rules.items[i], files, err));
    return INGEST_OK;
}
