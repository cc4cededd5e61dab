/* status and report. */
#include "answer.h"
#include "cli.h"
#include "grid.h"

#include <string.h>

enum { MOST_HELD = 8 };

static void print_rules(const cJSON *rules)
{
    grid listed = {};
    grid_headings(&listed, "RULE >FILES >ROWS >HELD");
    grid_text(&listed, "LAST LOAD");
    grid_text(&listed, "WATERMARK");
    grid_text(&listed, "");
    grid_end_heading(&listed);
    const cJSON *rule;
    cJSON_ArrayForEach (rule, rules) {
        grid_text(&listed, member_text(rule, "name"));
        grid_number(&listed, member_number(rule, "files"));
        grid_number(&listed, member_number(rule, "rows"));
        grid_number(&listed, member_number(rule, "held"));
        grid_text(&listed, member_time(rule, "last_load").text);
        grid_text(&listed, member_time(rule, "watermark").text);
        grid_text(&listed, cJSON_IsTrue(member(rule, "late")) ? "late" : "");
    }
    grid_print(&listed, 0);
    cJSON_ArrayForEach (rule, rules) {
        if (member_text(rule, "problem"))
            say_entry("problem",
                      text_of("%s: %s", member_text(rule, "name"), member_text(rule, "problem")));
    }
}

static void print_held(const cJSON *held, const char *outcome)
{
    int64_t count = 0;
    const cJSON *file;
    cJSON_ArrayForEach (file, held) {
        if (strcmp(or_empty(member_text(file, "outcome")), outcome) != 0 || count++ >= MOST_HELD)
            continue;
        say_entry(outcome, file_text(member_text(file, "name"), member_text(file, "reason")));
        if (member_text(file, "fix")) /* not folded, so that its command can be copied */
            say("%*s%s\n", LABEL_WIDTH, "", member_text(file, "fix"));
    }
    say_rest(outcome, (size_t)count, MOST_HELD);
}

ingest_status command_status(const invocation *call, ingest_error *err)
{
    ingest_buffer answer = {};
    if (call->flags[FLAG_PROMETHEUS])
        return write_answer(ingest_status_prometheus(call->engine, &answer, err), &answer, "");
    ingest_status status = ingest_status_json(call->engine, &answer, err);
    if (status != INGEST_OK || call->flags[FLAG_JSON])
        return write_answer(status, &answer, "\n");
    cJSON *json = parse_answer(&answer);
    const cJSON *held = member(json, "held");
    print_rules(member(json, "rules"));
    if (cJSON_GetArraySize(held))
        putchar('\n');
    for (ingest_outcome outcome = INGEST_LOADED; outcome <= INGEST_FAILED; outcome++)
        print_held(held, ingest_outcome_name(outcome));
    cJSON_Delete(json);
    return INGEST_OK;
}

ingest_status command_report(const invocation *call, ingest_error *err)
{
    const char *path = call->operands[0];
    ingest_buffer page = {};
    ingest_status status = ingest_report_html(call->engine, &page, err);
    if (status != INGEST_OK || strcmp(path, "-") == 0)
        return write_answer(status, &page, "");
    status = write_file(path, "w", &page, err);
    if (status == INGEST_OK && call->flags[FLAG_JSON]) {
        cJSON *json = cJSON_CreateObject();
        need(cJSON_AddStringToObject(json, "file", path));
        write_json(json);
    } else if (status == INGEST_OK) {
        say("Wrote %s.\n", path);
    }
    ingest_buffer_free(&page);
    return status;
}
