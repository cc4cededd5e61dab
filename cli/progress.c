#include "progress.h"

#include "output.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { QUIET_MS = 300, REDRAW_MS = 100, BAR_WIDTH = 20 };

static int64_t next_draw; /* 0 until work has been reported */
static bool drawn;

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void draw(void *, const ingest_progress *progress)
{
    int64_t now = now_ms();
    if (!next_draw)
        next_draw = now + QUIET_MS;
    if (now < next_draw)
        return;
    next_draw = now + REDRAW_MS;

    int percent = progress->bytes_done < progress->bytes_total
                      ? (int)(progress->bytes_done * 100 / progress->bytes_total)
                      : 100;
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, ' ', BAR_WIDTH);
    memset(bar, '=', (size_t)(percent * BAR_WIDTH / 100));
    char *line = text_of("%s [%s] %3d%%  %s of %s, %s", progress->rule ? progress->rule : "", bar,
                         percent, number((int64_t)progress->files_done).text,
                         counted((int64_t)progress->files_total, "file").text,
                         counted((int64_t)progress->rows, "row").text);
    char *shown = printable(line, strlen(line), terminal_width(stderr) - 1);
    fprintf(stderr, "\r%s\033[K", shown);
    drawn = true;
    free(shown);
    free(line);
}

void progress_start(ingest_engine *engine)
{
    const char *terminal = getenv("TERM");
    if (terminal_width(stderr) && terminal && strcmp(terminal, "dumb") != 0)
        ingest_set_progress(engine, draw, nullptr);
}

void progress_clear(void)
{
    if (drawn)
        fputs("\r\033[K", stderr);
    drawn = false;
    next_draw = 0;
}
