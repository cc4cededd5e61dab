/* show and schema. */
#include "answer.h"
#include "cli.h"
#include "grid.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_LIMIT = 20, WIDEST_CELL = 40, MOST_HISTORY = 20 };

typedef struct viewer {
    grid grid;
    size_t rows;
} viewer;

static ingest_status print_rows(void *context, const ingest_batch *batch, ingest_error *err)
{
    viewer *view = context;
    for (size_t row = 0; row < batch->rows; row++) {
        ingest_buffer json = {};
        fputs(view->rows++ ? ",\n" : "[", stdout);
        if (write_answer(ingest_batch_json(batch, row, &json), &json, "") != INGEST_OK)
            need(nullptr);
    }
    return check_output(err);
}

static bool is_number(const ingest_column *column)
{
    return column->type == INGEST_LONG || column->type == INGEST_DOUBLE ||
           column->type == INGEST_DECIMAL;
}

static ingest_status gather_rows(void *context, const ingest_batch *batch, ingest_error *)
{
    viewer *view = context;
    const ingest_column *columns = batch->schema->columns;
    size_t most = terminal_width(stdout) ? WIDEST_CELL : SIZE_MAX;
    if (!view->grid.columns) {
        for (size_t i = 0; i < batch->schema->count; i++)
            grid_add(&view->grid, columns[i].name, strlen(columns[i].name), most,
                     is_number(&columns[i]));
        grid_end_heading(&view->grid);
    }
    for (size_t row = 0; row < batch->rows; row++, view->rows++) {
        for (size_t i = 0; i < view->grid.columns; i++) {
            char scratch[INGEST_TEXT_SIZE];
            size_t size = 0;
            const char *text = ingest_batch_text(batch, i, row, scratch, &size);
            grid_add(&view->grid, or_empty(text), text ? size : 0, most, is_number(&columns[i]));
        }
    }
    return INGEST_OK;
}

ingest_status command_show(const invocation *call, ingest_error *err)
{
    const char *given = call->flags[FLAG_LIMIT];
    if (given && (!*given || given[strspn(given, "0123456789")]))
        return ingest_fail(err, INGEST_ERR_CONFIG, "--limit takes a number of rows, not \"%s\"",
                           given);
    size_t limit = given ? strtoul(given, nullptr, 10) : DEFAULT_LIMIT;
    bool json = call->flags[FLAG_JSON];
    viewer view = {};
    ingest_status status = ingest_show(call->engine, call->operands[0], limit,
                                       json ? print_rows : gather_rows, &view, err);
    size_t left_out = grid_print(&view.grid, terminal_width(stdout));
    if (status == INGEST_OK && json)
        puts(view.rows ? "]" : "[]");
    else if (status == INGEST_OK && !view.rows && limit)
        say("The table has no rows.\n");
    else if (left_out)
        say("(%s not shown; pipe to less -S, or use --json)\n",
            counted((int64_t)left_out, "column").text);
    return status;
}

/* As part of a config, where "${" in a value would start a variable. */
static void write_pinned(const cJSON *item, bool is_value)
{
    char *text = need(cJSON_PrintUnformatted(item));
    const char *rest = text;
    for (const char *variable; is_value && (variable = strstr(rest, "${")); rest = variable + 1) {
        write_data(rest, (size_t)(variable - rest));
        fputs("$$", stdout);
    }
    write_data(rest, strlen(rest));
    cJSON_free(text);
}

static void print_pin(const cJSON *pin)
{
    fputs("{\n  \"columns\": {\n", stdout);
    const cJSON *column;
    cJSON_ArrayForEach (column, pin) {
        fputs("    ", stdout);
        write_pinned(&(cJSON){.type = cJSON_String, .valuestring = column->string}, false);
        fputs(": ", stdout);
        write_pinned(column, true);
        puts(column->next ? "," : "");
    }
    puts("  }\n}");
}

static void print_columns(const cJSON *columns)
{
    static const char *const keys[] = {"name", "type", "origin", "source"};
    grid listed = {};
    grid_headings(&listed, "COLUMN TYPE ORIGIN SOURCE");
    grid_end_heading(&listed);
    const cJSON *column;
    cJSON_ArrayForEach (column, columns)
        for (size_t i = 0; i < COUNT(keys); i++)
            grid_text(&listed, or_empty(member_text(column, keys[i])));
    grid_print(&listed, 0);
}

static void print_history(const cJSON *history)
{
    size_t left = 0;
    const cJSON *event;
    cJSON_ArrayForEach (event, history)
        left += !cJSON_IsTrue(member(event, "initial"));
    if (left)
        putchar('\n');
    if (left > MOST_HISTORY)
        say("(%s; --json lists them all)\n",
            counted((int64_t)(left - MOST_HISTORY), "earlier change").text);
    cJSON_ArrayForEach (event, history) {
        if (cJSON_IsTrue(member(event, "initial")) || left-- > MOST_HISTORY)
            continue;
        ingest_drift drift = drift_of(event);
        say("%s  ", member_time(event, "time").text);
        say_drift(&drift);
    }
}

ingest_status command_schema(const invocation *call, ingest_error *err)
{
    ingest_buffer answer = {};
    ingest_status status = ingest_schema_json(call->engine, call->operands[0], &answer, err);
    if (status != INGEST_OK || (call->flags[FLAG_JSON] && !call->flags[FLAG_PIN]))
        return write_answer(status, &answer, "\n");
    cJSON *json = parse_answer(&answer);
    if (call->flags[FLAG_PIN]) {
        print_pin(member(json, "pin"));
    } else {
        print_columns(member(json, "columns"));
        print_history(member(json, "history"));
    }
    cJSON_Delete(json);
    return INGEST_OK;
}
