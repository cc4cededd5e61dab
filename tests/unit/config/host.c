/*
 * A host with a locale, a time zone and signal handlers of its own. It runs each config that it is
 * given on a thread of its own, all at once, and fails if the library changed any of those.
 */
#include <ingest/ingest.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_ENGINES = 4, SIGNALS = 32 };

typedef struct job {
    const char *config;
    pthread_t thread;
    ingest_buffer rows, metrics, page;
    ingest_error err;
    bool failed;
} job;

static volatile sig_atomic_t caught;

/* glibc's newlocale leaks its copy of LOCPATH, which the test has to set. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): LeakSanitizer fixes the name
const char *__lsan_default_suppressions(void)
{
    return "leak:argz_add_sep";
}

static void note_signal(int number)
{
    caught = number;
}

/* One line with all that the library must leave alone, as the calling thread sees it. */
static void describe_host(char *out, size_t size)
{
    time_t moment = 0;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    const char *zone = getenv("TZ");
    size_t used =
        (size_t)snprintf(out, size, "%.1f %s %s %ld ", 1.5, setlocale(LC_ALL, nullptr),
                         zone ? zone : "", localtime_r(&moment, &(struct tm){})->tm_gmtoff);
    for (int number = 1; number < SIGNALS && used + 1 < size; number++) {
        struct sigaction action;
        sigaction(number, nullptr, &action);
        out[used++] =
            (char)('0' + (action.sa_handler == note_signal) + 2 * sigismember(&blocked, number));
        out[used] = '\0';
    }
}

static ingest_status keep_rows(void *context, const ingest_batch *batch, ingest_error *err)
{
    for (size_t row = 0; row < batch->rows; row++)
        if (ingest_batch_json(batch, row, context) || ingest_buffer_append(context, "\n", 1))
            return ingest_fail(err, INGEST_ERR_MEMORY, "out of memory");
    return INGEST_OK;
}

static void *run(void *argument)
{
    job *work = argument;
    ingest_error *err = &work->err;
    ingest_engine *engine = nullptr;
    char before[512], after[512];
    describe_host(before, sizeof before);
    work->failed = ingest_open_config(work->config, 0, &engine, err) ||
                   ingest_run(engine, nullptr, err) ||
                   ingest_show(engine, "t", SIZE_MAX, keep_rows, &work->rows, err) ||
                   ingest_status_prometheus(engine, &work->metrics, err) ||
                   ingest_report_html(engine, &work->page, err);
    ingest_close(engine);
    describe_host(after, sizeof after);
    if (strcmp(before, after) != 0 || caught)
        work->failed = ingest_fail(err, INGEST_ERR_FILES, "\"%s\" became \"%s\", signal %d", before,
                                   after, (int)caught);
    return nullptr;
}

int main(int argc, char **argv)
{
    static const int handled[] = {SIGINT, SIGTERM, SIGPIPE, SIGIO, SIGURG, SIGALRM, SIGCHLD};
    if (argc > MOST_ENGINES + 1 || !setlocale(LC_ALL, ""))
        return 2;
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
        signal(handled[i], note_signal);
    tzset();
    printf("%.1f\n", 1.5);

    job jobs[MOST_ENGINES] = {};
    for (int i = 0; i < argc - 1; i++) {
        jobs[i].config = argv[i + 1];
        if (pthread_create(&jobs[i].thread, nullptr, run, &jobs[i]) != 0)
            return 2;
    }
    bool failed = false;
    for (job *work = jobs; work < jobs + argc - 1; work++) {
        pthread_join(work->thread, nullptr);
        failed |= work->failed;
        if (work->failed)
            fprintf(stderr, "%s\n", work->err.message);
        else
            printf("%s%s", work->rows.data, work->metrics.data);
        ingest_buffer_free(&work->rows);
        ingest_buffer_free(&work->metrics);
        ingest_buffer_free(&work->page);
    }
    return failed;
}
