/* Counts the points, and strikes at the chosen one. */
#include "fault.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

thread_local int fault_shield;

static fault_kind planned;
static long target;
static atomic_long points;
static atomic_bool disk_full;
static thread_local bool loses_answer;

static void print_points(void)
{
    fprintf(stderr, "points: %ld\n", (long)points);
}

__attribute__((constructor)) static void read_plan(void)
{
    static const char *const kinds[] = {"none:",  "error:",      "full:",  "lost:",      "crash:",
                                        "power:", "power-data:", "pause:", "allocation:"};
    const char *plan = getenv("FAULT");
    for (size_t i = 0; plan && i < sizeof kinds / sizeof *kinds; i++) {
        if (strncmp(plan, kinds[i], strlen(kinds[i])) == 0) {
            planned = (fault_kind)i;
            target = strtol(plan + strlen(kinds[i]), nullptr, 10);
        }
    }
    atexit(print_points);
}

bool fault_setting(const char *variable, const char *value)
{
    const char *set = getenv(variable);
    return set && strcmp(set, value) == 0;
}

static bool strikes(const char *call, const char *path)
{
    const char *only = getenv("FAULT_AT");
    if (fault_shield || (only && !strstr(call, only) && !strstr(path, only)) ||
        atomic_fetch_add(&points, 1) + 1 != target)
        return false;
    fprintf(stderr, "fault: %s %s\n", call, path);
    return true;
}

bool fault_fails_allocation(void)
{
    return planned == FAULT_ALLOCATION && strikes("allocation", "");
}

static ingest_status strike(ingest_error *err)
{
    switch (planned) {
    case FAULT_ERROR:
        return ingest_fail(err, INGEST_ERR_IO, "injected: Input/output error");
    case FAULT_FULL:
        disk_full = true;
        return INGEST_OK;
    case FAULT_LOST:
        loses_answer = true;
        return INGEST_OK;
    case FAULT_PAUSE:
        raise(SIGSTOP);
        return INGEST_OK;
    default:
        fault_shield++;
        if (planned != FAULT_CRASH)
            power_cut(planned == FAULT_POWER);
        _exit(EXIT_STRUCK);
    }
}

ingest_status fault_before(const char *call, const char *path, call_kind kind, ingest_error *err)
{
    /* A crash, or a lost answer, before a read is the same as one before the next write. */
    bool is_point = planned == FAULT_ERROR || planned == FAULT_PAUSE ||
                    (planned == FAULT_FULL ? kind == WRITES : kind != READS) || getenv("FAULT_AT");
    ingest_status status = INGEST_OK;
    if (planned != FAULT_ALLOCATION && is_point && strikes(call, path))
        status = strike(err);
    if (disk_full && kind == WRITES && !fault_shield)
        return ingest_fail(err, INGEST_ERR_IO, "injected: No space left on device");
    return status;
}

ingest_status fault_after(ingest_status status, ingest_error *err)
{
    if (!loses_answer)
        return status;
    loses_answer = false;
    return ingest_fail(err, INGEST_ERR_IO, "injected: the answer was lost");
}

/* The last point of all: the process has said that it is done. */
__attribute__((destructor)) static void after_the_end(void)
{
    if ((planned == FAULT_POWER || planned == FAULT_POWER_DATA) && points + 1 == target)
        fault_before("exit", "", WRITES, nullptr);
}
