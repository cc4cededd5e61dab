#include "report/source.h"

#include "base/clock.h"

ingest_status ig_report_status(ingest_engine *engine, cJSON **status, ingest_error *err)
{
    ingest_buffer text = {};
    ingest_status result = ingest_status_json(engine, &text, err);
    *status = result == INGEST_OK ? cJSON_ParseWithLength(text.data, text.size) : nullptr;
    ingest_buffer_free(&text);
    return result == INGEST_OK && !*status ? ig_no_memory(err) : result;
}

typedef struct listener {
    ig_event_fn each;
    void *context;
} listener;

static ingest_status parse_record(void *context, const ingest_record *record, ingest_error *err)
{
    const listener *to = context;
    cJSON *event = cJSON_ParseWithLength(record->json, record->size);
    return event ? to->each(to->context, event, err) : ig_no_memory(err);
}

ingest_status ig_report_events(ingest_engine *engine, const ingest_audit_filter *filter,
                               ig_event_fn each, void *context, ingest_error *err)
{
    return ingest_audit(engine, filter, parse_record, &(listener){each, context}, err);
}

int64_t ig_report_time(const cJSON *object, const char *key)
{
    const char *text = ig_json_get_text(object, key);
    int64_t time;
    return text && ig_parse_time(text, &time) ? time : 0;
}

bool ig_report_is(const cJSON *object, const char *key, const char *text)
{
    const char *value = ig_json_get_text(object, key);
    return value && strcmp(value, text) == 0;
}
