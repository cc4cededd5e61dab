/* audit. */
#include "answer.h"
#include "cli.h"

#include <stdlib.h>
#include <string.h>

static ingest_status print_record(void *, const ingest_record *record, ingest_error *err)
{
    write_data(record->json, record->size);
    putchar('\n');
    return check_output(err);
}

/* The members that the start of the line has not told, so that a new event needs no code here. */
static void say_details(const cJSON *event)
{
    static const char told[] = " v seq event run time rule name ";
    const char *before = "";
    if (member_text(event, "name")) {
        say("%s", member_text(event, "name"));
        before = ": ";
    }
    const cJSON *detail;
    cJSON_ArrayForEach (detail, event) {
        phrase key;
        snprintf(key.text, sizeof key.text, " %s ", detail->string);
        if (strstr(told, key.text) || !(cJSON_IsString(detail) || cJSON_IsNumber(detail)))
            continue;
        if (cJSON_IsString(detail))
            say("%s%s %s", before, detail->string, detail->valuestring);
        else
            say("%s%s %.0f", before, detail->string, detail->valuedouble);
        before = ", ";
    }
    putchar('\n');
}

static ingest_status describe_record(void *, const ingest_record *record, ingest_error *err)
{
    cJSON *event = need(cJSON_ParseWithLength(record->json, record->size));
    const char *kind = or_empty(member_text(event, "event"));
    const char *outcome = member_text(event, "outcome");
    const char *name = or_empty(member_text(event, "name"));
    say("%s  ", member_time(event, "time").text);
    say_outcome(outcome ? outcome : kind, LABEL_WIDTH);
    if (member_text(event, "rule"))
        say("[%s] ", member_text(event, "rule"));
    if (outcome && strcmp(outcome, "loaded") == 0) {
        say("%s: %s, load %.0f\n", name, counted(member_number(event, "rows"), "row").text,
            (double)member_number(event, "load_id"));
    } else if (outcome) {
        char *text = file_text(name, member_text(event, "reason"));
        say("%s\n", text);
        free(text);
    } else if (strcmp(kind, "drift") == 0) {
        ingest_drift drift = drift_of(event);
        say_drift(&drift);
    } else if (strcmp(kind, "watermark") == 0) {
        say("%s\n", member_time(event, "watermark").text);
    } else {
        say_details(event);
    }
    cJSON_Delete(event);
    return check_output(err);
}

ingest_status command_audit(const invocation *call, ingest_error *err)
{
    ingest_audit_filter filter = {
        .struct_size = sizeof filter,
        .file = call->flags[FLAG_FILE],
        .rule = call->flags[FLAG_RULE],
        .run = call->flags[FLAG_RUN],
        .outcome = call->flags[FLAG_OUTCOME],
        .since = call->flags[FLAG_SINCE],
        .event = call->flags[FLAG_EVENT],
    };
    if (!call->flags[FLAG_CSV])
        return ingest_audit(call->engine, &filter,
                            call->flags[FLAG_JSON] ? print_record : describe_record, nullptr, err);
    ingest_buffer csv = {};
    return write_answer(ingest_audit_csv(call->engine, &filter, &csv, err), &csv, "");
}
