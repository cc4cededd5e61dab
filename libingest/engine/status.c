#include "base/clock.h"
#include "base/json.h"
#include "engine/catch_up.h"
#include "engine/held.h"
#include "engine/troubles.h"
#include "engine/watermark.h"

static ingest_status add_rule(ig_command *command, const ig_rule *rule, const ig_list *held,
                              ingest_buffer *out, ingest_error *err)
{
    ig_rule_state state;
    IG_TRY(ig_rule_state_read(command, rule, &state, err));
    int64_t holds = 0;
    for (size_t i = 0; i < held->count; i++) {
        const ig_held *file = held->items[i];
        holds += file->rule && strcmp(file->rule, rule->spec.name) == 0;
    }
    ig_json_comma(out);
    ig_buffer_char(out, '{');
    ig_json_text(out, "name", rule->spec.name);
    ig_json_text(out, "table", rule->table->name);
    ig_json_time(out, "watermark", state.watermark);
    ig_json_time(out, "last_load", state.total.last_load - state.total.last_load % IG_MILLISECOND);
    ig_json_int(out, "files", state.total.files);
    ig_json_int(out, "rows", state.total.rows);
    ig_json_int(out, "held", holds);
    ig_json_bool(out, "late", state.late);
    if (rule->expect_every)
        ig_json_int(out, "expect_every_seconds", rule->expect_every / IG_SECOND);
    else
        ig_json_text(out, "expect_every_seconds", nullptr);
    ig_json_text(out, "problem", ig_ledger_of(command, rule)->failure);
    ig_buffer_char(out, '}');
    return INGEST_OK;
}

static void add_held(const ig_held *file, ingest_buffer *out)
{
    ig_json_comma(out);
    ig_buffer_char(out, '{');
    ig_json_text(out, "name", file->name);
    ig_json_text(out, "rule", file->rule);
    ig_json_text(out, "outcome", file->outcome);
    ig_json_text(out, "reason", file->reason);
    ig_json_text(out, "fix", file->fix);
    ig_json_text(out, "time", file->time);
    ig_buffer_char(out, '}');
}

static ingest_status describe(ig_command *command, void *context, ingest_error *err)
{
    ingest_buffer *out = context;
    IG_TRY(ig_catch_up_all(command, err));
    ig_list held = {};
    IG_TRY(ig_troubles_files(command, &held, err));
    IG_TRY(ig_held_list(command, &held, err));
    ig_buffer_char(out, '{');
    ig_json_time(out, "time", command->started - command->started % IG_MILLISECOND);
    ig_buffer_text(out, ",\"rules\":[");
    for (size_t i = 0; i < command->engine->rules.count; i++)
        IG_TRY(add_rule(command, command->engine->rules.items[i], &held, out, err));
    ig_buffer_text(out, "],\"held\":[");
    for (size_t i = 0; i < held.count; i++)
        add_held(held.items[i], out);
    ig_buffer_text(out, "]}");
    return ig_buffer_status(out, err);
}

ingest_status ingest_status_json(ingest_engine *engine, ingest_buffer *out, ingest_error *err)
{
    return ig_command_do(engine, "status", IG_LOOKING, describe, out, nullptr, err);
}
