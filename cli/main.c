/* ingestctl: from the command line to a library call, and from its status to an exit status. */
#include "cli.h"
#include "output.h"
#include "progress.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Atomic(ingest_engine *) working_engine;
static volatile sig_atomic_t stop_signal;

static void stop(int number)
{
    int saved = errno;
    ingest_engine *engine = working_engine;
    stop_signal = number;
    if (engine)
        ingest_cancel(engine);
    errno = saved;
}

/* A second Ctrl-C ends the program at once, which the next run recovers from. */
static void catch_signals(void)
{
    struct sigaction action = {.sa_handler = stop, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, nullptr);
    action.sa_flags |= SA_RESETHAND;
    sigaction(SIGINT, &action, nullptr);
}

/* If a standard stream is closed, a table's file would get its number, and then our output. */
static void reserve_standard_streams(void)
{
    int file;
    do
        file = open("/dev/null", O_RDONLY);
    while (file >= 0 && file <= STDERR_FILENO);
    close(file);
}

static ingest_status open_engine(invocation *call, ingest_error *err)
{
    const char *path = call->flags[FLAG_CONFIG];
    unsigned options = INGEST_CONFIG_PROBE_WRITERS |
                       (call->command->opens == OPENS_TO_CHECK ? INGEST_CONFIG_CHECK_ONLY : 0);
    ingest_status status = ingest_open_config(path, options, &call->engine, err);
    if (status == INGEST_ERR_CONFIG && access(path, F_OK) != 0)
        ingest_fail(err, status, "%s; write one with \"ingestctl init\", or name it with -c",
                    err->message);
    return status;
}

static ingest_status perform(invocation *call, ingest_error *err)
{
    bool works = call->command->opens == OPENS_TO_WORK;
    if (works)
        catch_signals();
    ingest_status status =
        call->command->opens == OPENS_NOTHING ? INGEST_OK : open_engine(call, err);
    if (status != INGEST_OK)
        return status;
    if (works) {
        progress_start(call->engine);
        working_engine = call->engine;
        if (stop_signal)
            ingest_cancel(call->engine);
    }
    status = call->command->run(call, err);
    working_engine = nullptr;
    ingest_close(call->engine);
    return status;
}

static int exit_status(const invocation *call, ingest_status status)
{
    switch (status) {
    case INGEST_OK:
        return EXIT_SUCCESS;
    case INGEST_ERR_FILES:
    case INGEST_ERR_CANCELLED:
        return EXIT_FILES;
    case INGEST_ERR_CONFIG:
        return EXIT_USAGE;
    case INGEST_ERR_NOT_FOUND:
        return call->operand_count || call->flags[FLAG_RULE] ? EXIT_USAGE : EXIT_NOT_STARTED;
    default:
        return EXIT_NOT_STARTED;
    }
}

static void report_failure(const invocation *call, ingest_status status, const ingest_error *err)
{
    if (status == INGEST_OK || status == INGEST_ERR_FILES || ferror(stdout))
        return;
    if (status == INGEST_ERR_CANCELLED) {
        complain("stopped early; what was committed stays, and the rest is untouched");
        return;
    }
    complain("%s", err->message);
    if (call->flags[FLAG_JSON] && call->command->opens == OPENS_TO_CHECK) {
        cJSON *json = cJSON_CreateObject();
        need(cJSON_AddFalseToObject(json, "ok"));
        need(cJSON_AddStringToObject(json, "error", err->message));
        need(cJSON_AddNumberToObject(json, "line", (double)err->line));
        write_json(json);
    }
}

int main(int argc, char **argv)
{
    reserve_standard_streams();
    invocation call;
    ingest_error err = {};
    ingest_status status = parse_arguments(argc, argv, &call, &err);
    if (status != INGEST_OK) {
        complain("%s; see \"ingestctl %s%s--help\"", err.message,
                 call.command ? call.command->name : "", call.command ? " " : "");
    } else if (call.flags[FLAG_HELP]) {
        print_help(call.command);
    } else if (call.flags[FLAG_VERSION]) {
        printf(call.flags[FLAG_JSON] ? "{\"version\":\"%s\"}\n" : "ingestctl %s\n",
               ingest_version());
    } else {
        status = perform(&call, &err);
        report_failure(&call, status, &err);
    }
    free(call.operands);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write to standard output");
        return EXIT_FILES;
    }
    /* A shell stops its loop only for a child that died of the signal. */
    if (status == INGEST_ERR_CANCELLED && stop_signal) {
        signal(stop_signal, SIG_DFL);
        raise(stop_signal);
    }
    return exit_status(&call, status);
}
