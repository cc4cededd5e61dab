/* The commands that give a result. */
#include "output.h"
#include "progress.h"
#include "summary.h"

#include <malloc.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_FILES_ON_TERMINAL = 100, MOST_FILES_WATCHED = 10 };

typedef void (*describe_fn)(const invocation *call, const ingest_result *result);

static void print_json(const ingest_result *result)
{
    ingest_buffer json = {};
    if (write_answer(ingest_result_json(result, &json, nullptr), &json, "\n") != INGEST_OK)
        need(nullptr);
}

/* Print and free the result, if the command got far enough to have one. */
static ingest_status conclude(const invocation *call, ingest_status status, ingest_result *result,
                              describe_fn describe)
{
    progress_clear();
    if (result && call->flags[FLAG_JSON])
        print_json(result);
    else if (result)
        describe(call, result);
    ingest_result_free(result);
    return status;
}

static void say_loaded(const char *verb, const ingest_result *result)
{
    say("%s %s from %s.\n", verb, counted(result->rows, "row").text,
        counted(count_outcome(result, INGEST_LOADED), "file").text);
}

static void describe_run(const invocation *call, const ingest_result *result)
{
    print_counts(result);
    print_notes(result, false);
    print_trouble(result);
    if (result->file_count)
        say_loaded("Loaded", result);
    else if (!result->problem_count)
        say("Nothing to load.\n");
    print_advice(call, result);
}

static void describe_plan(const invocation *, const ingest_result *result)
{
    size_t most = terminal_width(stdout) ? MOST_FILES_ON_TERMINAL : SIZE_MAX;
    if (result->file_count <= most) {
        print_files(result, most);
    } else {
        print_trouble(result);
        say("--json lists all %s.\n", counted((int64_t)result->file_count, "file").text);
    }
    print_notes(result, true);
    if (result->file_count)
        putchar('\n');
    print_counts(result);
    say_loaded("Nothing was written. A run would load", result);
}

static void describe_repair(const invocation *call, const ingest_result *result)
{
    print_trouble(result);
    print_notes(result, false);
    if (count_outcome(result, INGEST_UNDONE))
        say("Took out %s from %s.\n", counted(result->rows, "row").text,
            counted(count_outcome(result, INGEST_UNDONE), "file").text);
    else if (result->problem_count || count_outcome(result, INGEST_REJECTED) ||
             count_outcome(result, INGEST_FAILED))
        say("The %s did not go through.\n", call->command->name);
    else
        say("Loaded %s again.\n", counted(result->rows, "row").text);
}

static void describe_verify(const invocation *, const ingest_result *result)
{
    print_notes(result, false);
    say("Checked %s and found %s.\n", counted(result->rows, "row").text,
        result->problem_count ? counted((int64_t)result->problem_count, "difference").text
                              : "no difference");
}

static void describe_compact(const invocation *, const ingest_result *result)
{
    print_notes(result, false);
    say("Rewrote %s into larger files.\n", counted(result->rows, "row").text);
}

static void describe_vacuum(const invocation *, const ingest_result *result)
{
    print_notes(result, false);
    say("Deleted %s.\n", counted(result->deleted, "unused file").text);
}

ingest_status command_run(const invocation *call, ingest_error *err)
{
    ingest_result *result;
    ingest_status status = ingest_run(call->engine, &result, err);
    return conclude(call, status, result, describe_run);
}

ingest_status command_plan(const invocation *call, ingest_error *err)
{
    ingest_result *result;
    ingest_status status = ingest_plan(call->engine, &result, err);
    return conclude(call, status, result, describe_plan);
}

ingest_status command_retry(const invocation *call, ingest_error *err)
{
    ingest_result *result;
    ingest_status status =
        ingest_retry(call->engine, call->operands, call->operand_count, &result, err);
    return conclude(call, status, result, describe_run);
}

ingest_status command_undo(const invocation *call, ingest_error *err)
{
    ingest_result *result;
    ingest_status status =
        ingest_undo(call->engine, call->flags[FLAG_RULE], call->operands[0], &result, err);
    return conclude(call, status, result, describe_repair);
}

ingest_status command_replay(const invocation *call, ingest_error *err)
{
    ingest_result *result;
    ingest_status status =
        ingest_replay(call->engine, call->flags[FLAG_RULE], call->operands[0], &result, err);
    return conclude(call, status, result, describe_repair);
}

ingest_status command_rebuild(const invocation *call, ingest_error *err)
{
    ingest_result *result;
    ingest_status status = ingest_rebuild(call->engine, call->operands[0], &result, err);
    return conclude(call, status, result, describe_repair);
}

ingest_status command_verify(const invocation *call, ingest_error *err)
{
    ingest_result *result;
    ingest_status status = ingest_verify(call->engine, call->operands[0], &result, err);
    return conclude(call, status, result, describe_verify);
}

ingest_status command_compact(const invocation *call, ingest_error *err)
{
    ingest_result *result;
    ingest_status status = ingest_compact(call->engine, call->operands[0], &result, err);
    return conclude(call, status, result, describe_compact);
}

ingest_status command_vacuum(const invocation *call, ingest_error *err)
{
    ingest_result *result;
    ingest_status status =
        ingest_vacuum(call->engine, call->operands[0], call->flags[FLAG_RETAIN], &result, err);
    return conclude(call, status, result, describe_vacuum);
}

static void describe_news(const invocation *call, const ingest_result *result)
{
    time_t now = time(nullptr);
    phrase shown;
    strftime(shown.text, sizeof shown.text, "%F %TZ  Loaded", gmtime_r(&now, &(struct tm){}));
    say_loaded(shown.text, result);
    if (result->file_count <= MOST_FILES_WATCHED)
        print_files(result, MOST_FILES_WATCHED);
    else
        print_trouble(result);
    print_notes(result, false);
    print_advice(call, result);
}

static void print_news(void *context, const ingest_result *result)
{
    const invocation *call = context;
    progress_clear();
    if (call->flags[FLAG_JSON])
        print_json(result);
    else
        describe_news(call, result);
    if (fflush(stdout) != 0 || ferror(stdout))
        ingest_cancel(call->engine);
    malloc_trim(0); /* A burst of files should not set the size of an idle process. */
}

ingest_status command_watch(const invocation *call, ingest_error *err)
{
    if (terminal_width(stderr))
        fputs("Watching the inbox. Ctrl-C stops.\n", stderr);
    ingest_status status = ingest_watch(call->engine, print_news, (void *)call, err);
    progress_clear();
    return status;
}
