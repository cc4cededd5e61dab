#include "report/history.h"

#include "base/clock.h"

enum { FEWEST_DAYS = 14 };

const char *ig_series_name(ig_series series)
{
    static const ingest_outcome outcomes[] = {INGEST_LOADED, INGEST_DUPLICATE, INGEST_UNMATCHED,
                                              INGEST_REJECTED, INGEST_FAILED};
    return series == IG_SERIES_ROWS ? "rows" : ingest_outcome_name(outcomes[series]);
}

static void count_file(ig_history *history, const cJSON *event)
{
    int day = ig_day_of(ig_report_time(event, "time")) - history->today + IG_HISTORY_DAYS - 1;
    if (day < 0 || day >= IG_HISTORY_DAYS)
        return;
    if (day < history->first)
        history->first = day;
    for (ig_series series = 0; series < IG_SERIES_ROWS; series++)
        history->series[series][day] += ig_report_is(event, "outcome", ig_series_name(series));
    if (!ig_report_is(event, "outcome", "loaded"))
        return;
    history->series[IG_SERIES_ROWS][day] += ig_json_get_int(event, "rows");
    const char *rule = ig_json_get_text(event, "rule");
    int64_t *files = rule ? ig_map_get(&history->rule_files, rule) : nullptr;
    if (files)
        files[day]++;
}

static ingest_status take_file(void *context, cJSON *event, ingest_error *)
{
    count_file(context, event);
    cJSON_Delete(event);
    return INGEST_OK;
}

static ingest_status take_drift(void *context, cJSON *event, ingest_error *)
{
    ig_history *history = context;
    if (!cJSON_IsTrue(ig_json_get(event, "initial"))) {
        cJSON **slot = &history->drift[history->drift_count++ % IG_HISTORY_DRIFT];
        cJSON *oldest = *slot;
        *slot = event;
        event = oldest;
    }
    cJSON_Delete(event);
    return INGEST_OK;
}

ingest_status ig_history_read(ig_history *history, ingest_engine *engine, const cJSON *status,
                              ingest_error *err)
{
    history->today = ig_day_of(ig_report_time(status, "time"));
    history->first = IG_HISTORY_DAYS - FEWEST_DAYS;
    const cJSON *rules = ig_json_get(status, "rules"), *rule;
    cJSON_ArrayForEach (rule, rules) {
        void *files = ig_arena_alloc(&history->arena, sizeof(ig_daily));
        if (!files || !ig_map_put(&history->rule_files, ig_json_get_text(rule, "name"), files))
            return ig_no_memory(err);
    }
    char first_day[INGEST_TEXT_SIZE];
    ig_format_date(history->today - IG_HISTORY_DAYS + 1, first_day);
    ingest_audit_filter files = {.struct_size = sizeof files, .event = "file", .since = first_day};
    ingest_audit_filter drift = {.struct_size = sizeof drift, .event = "drift"};
    IG_TRY(ig_report_events(engine, &files, take_file, history, err));
    return ig_report_events(engine, &drift, take_drift, history, err);
}

void ig_history_free(ig_history *history)
{
    for (size_t i = 0; i < IG_HISTORY_DRIFT; i++)
        cJSON_Delete(history->drift[i]);
    ig_map_free(&history->rule_files);
    ig_arena_free(&history->arena);
}
