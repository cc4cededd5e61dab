/* Looking at one table: its columns, and its first rows. */
#include "base/builder.h"
#include "base/json.h"
#include "engine/catch_up.h"
#include "engine/search.h"
#include "schema/cast.h"

typedef struct request {
    const char *name;
    ingest_buffer *out;
    size_t limit;
    ingest_batch_fn each;
    void *context;

    ig_rule *rule;
    ig_ledger *ledger;
    const ig_model *model;
} request;

static ingest_status open_table(ig_command *command, request *asked, ingest_error *err)
{
    IG_TRY(ig_command_rule(command, asked->name ? asked->name : "", &asked->rule, err));
    asked->ledger = ig_ledger_of(command, asked->rule);
    IG_TRY(ig_catch_up(asked->ledger, err));
    return ig_ledger_model(asked->ledger, &asked->model, err);
}

static ingest_status add_event(void *context, const ingest_record *event, ingest_error *err)
{
    ingest_buffer *out = context;
    ig_json_comma(out);
    ig_buffer_add(out, event->json, event->size);
    return ig_buffer_status(out, err);
}

static ingest_status describe(ig_command *command, void *context, ingest_error *err)
{
    request *asked = context;
    ingest_buffer *out = asked->out;
    IG_TRY(open_table(command, asked, err));
    ig_buffer_char(out, '{');
    ig_json_text(out, "rule", asked->rule->spec.name);
    ig_json_text(out, "table", asked->rule->table->name);
    ig_model_describe(asked->model, asked->rule->typing, out);
    ig_buffer_text(out, ",\"history\":[");
    for (size_t i = 0; i < asked->ledger->rules.count; i++) {
        const ig_rule *rule = asked->ledger->rules.items[i];
        ingest_audit_filter drift = {.rule = rule->spec.name, .event = "drift"};
        IG_TRY(ig_search(command, &drift, add_event, out, err));
    }
    ig_buffer_text(out, "]}");
    return ig_buffer_status(out, err);
}

ingest_status ingest_schema_json(ingest_engine *engine, const char *rule, ingest_buffer *out,
                                 ingest_error *err)
{
    return ig_command_do(engine, "schema", IG_LOOKING, describe,
                         &(request){.name = rule, .out = out}, nullptr, err);
}

static ingest_status report_rows(const request *asked, ig_caster *caster, size_t *shown,
                                 ingest_error *err)
{
    const ingest_sink *sink = &asked->ledger->table->sink;
    IG_TRY(sink->vtable->scan(sink->self, &(ingest_selection){.what = INGEST_SELECT_ALL}, err));
    while (*shown < asked->limit) {
        const ingest_batch *batch;
        IG_TRY(sink->vtable->next(sink->self, 0, &batch, err));
        if (!batch)
            break;
        IG_TRY(ig_caster_cast(caster, batch, &batch, err));
        ingest_batch first = *batch;
        first.rows = first.rows < asked->limit - *shown ? first.rows : asked->limit - *shown;
        *shown += first.rows;
        if (first.rows)
            IG_TRY(asked->each(asked->context, &first, err));
    }
    return INGEST_OK;
}

static ingest_status report_none(const request *asked, ingest_error *err)
{
    ig_builder builder = {};
    const ingest_batch *batch;
    ingest_status status = ig_builder_start(&builder, ig_model_schema(asked->model), err);
    if (status == INGEST_OK)
        status = ig_builder_view(&builder, &batch, err);
    if (status == INGEST_OK)
        status = asked->each(asked->context, batch, err);
    ig_builder_free(&builder);
    return status;
}

static ingest_status show(ig_command *command, void *context, ingest_error *err)
{
    request *asked = context;
    IG_TRY(open_table(command, asked, err));
    const ig_ledger *ledger = asked->ledger;
    if (!ledger->table->sink.vtable->scan || ig_ledger_is_raw(ledger))
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "the sink %s has no rows to read back",
                           ledger->table->name);
    size_t shown = 0;
    if (ledger->receipt || ledger->head.schema) {
        ig_caster *caster = ig_caster_new(asked->model, asked->rule->typing);
        if (!caster)
            return ig_no_memory(err);
        ingest_status status = report_rows(asked, caster, &shown, err);
        ig_caster_free(caster);
        IG_TRY(status);
    }
    return shown ? INGEST_OK : report_none(asked, err);
}

ingest_status ingest_show(ingest_engine *engine, const char *rule, size_t limit,
                          ingest_batch_fn each, void *context, ingest_error *err)
{
    request asked = {.name = rule, .limit = limit, .each = each, .context = context};
    return ig_command_do(engine, "show", IG_LOOKING, show, &asked, nullptr, err);
}
