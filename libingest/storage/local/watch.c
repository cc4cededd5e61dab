/* Noticing arrivals with inotify. Whatever it misses is left to the caller's timeout. */
#include "storage/local/local.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#define EVENTS (IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_MODIFY | IN_MOVE_SELF | IN_ONLYDIR)
#define NEVER INT64_MAX

/* A new name is a finished hard link, or the start of a write whose close may be about to follow.
 */
constexpr int64_t AFTER_CREATE = 40 * IG_MILLISECOND;
/* A writer that keeps its file open wakes the caller this often at most. */
#define AFTER_WRITE IG_SECOND
/* While a write goes on, its events pile up for this long, and the kernel merges them. */
constexpr int64_t GATHER = 10 * IG_MILLISECOND;
constexpr int64_t LOOK_FOR_LOST_TOP = 200 * IG_MILLISECOND;

typedef struct watched {
    int id;
    char *path;
} watched;

typedef struct local_watcher {
    int events;
    int top_id;            /* negative while the top folder is missing */
    ingest_buffer folders; /* of `watched`, by ascending id */
    int64_t due;           /* when to wake the caller */
    char top[];
} local_watcher;

static watched *folders_of(const local_watcher *w)
{
    return (watched *)w->folders.data;
}

static size_t count_of(const local_watcher *w)
{
    return w->folders.size / sizeof(watched);
}

static int by_id(const void *a, const void *b)
{
    return ((const watched *)a)->id - ((const watched *)b)->id;
}

static watched *find(const local_watcher *w, int id)
{
    watched key = {.id = id};
    return count_of(w) ? bsearch(&key, folders_of(w), count_of(w), sizeof key, by_id) : nullptr;
}

static void wake_in(local_watcher *w, int64_t delay)
{
    int64_t due = ig_steady_now() + delay;
    if (due < w->due)
        w->due = due;
}

/* Gives the watch's id, or -1. The kernel hands out ascending ids, and one for each folder. */
static int add_folder(local_watcher *w, const char *path)
{
    watched added = {inotify_add_watch(w->events, path, EVENTS), strdup(path)};
    watched *known = find(w, added.id);
    if (known && added.path) {
        free(known->path);
        *known = added;
    } else if (added.id < 0 || !added.path ||
               ingest_buffer_append(&w->folders, &added, sizeof added) != INGEST_OK) {
        w->folders.failed = false;
        free(added.path);
    }
    return added.id;
}

typedef struct tree {
    local_watcher *watcher;
    const char *top;
} tree;

static bool is_private(const char *name)
{
    return ig_starts_with(name, ".ingest");
}

static bool join(const char *folder, const char *name, char out[PATH_MAX])
{
    return snprintf(out, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

static ingest_status add_found(void *context, ig_found *found, ingest_error *)
{
    const tree *t = context;
    char path[PATH_MAX];
    if (is_private(found->base))
        return INGEST_OK;
    if (found->kind == IG_FOUND_FILE && t->watcher->due == NEVER)
        wake_in(t->watcher, 0);
    if (found->kind == IG_FOUND_FOLDER && join(t->top, found->name, path))
        found->enter = add_folder(t->watcher, path) >= 0;
    return INGEST_OK;
}

/* Files that are in it already may have come before the watch did, so they count as arrivals. */
static int add_tree(local_watcher *w, const char *path)
{
    int id = add_folder(w, path);
    if (id >= 0)
        ig_local_walk(path, add_found, &(tree){w, path}, nullptr);
    return id;
}

/* Stop watching `path` and what is below it. */
static void drop_tree(local_watcher *w, const char *path)
{
    size_t size = strlen(path);
    size_t kept = 0;
    for (size_t i = 0; i < count_of(w); i++) {
        watched folder = folders_of(w)[i];
        if (strncmp(folder.path, path, size) == 0 &&
            (!folder.path[size] || folder.path[size] == '/')) {
            inotify_rm_watch(w->events, folder.id);
            free(folder.path);
        } else {
            folders_of(w)[kept++] = folder;
        }
    }
    w->folders.size = kept * sizeof(watched);
}

/* The folder at `path` may be gone, or be another one by now. Gives the id of its watch. */
static int renew(local_watcher *w, const char *path, int id)
{
    if (id >= 0 && inotify_add_watch(w->events, path, EVENTS) == id)
        return id;
    drop_tree(w, path);
    return add_tree(w, path);
}

static void handle(local_watcher *w, const struct inotify_event *event)
{
    char path[PATH_MAX];
    watched *folder = find(w, event->wd);
    if (event->mask & IN_Q_OVERFLOW) {
        add_tree(w, w->top);
        wake_in(w, 0);
    } else if (!folder || (event->len && is_private(event->name))) {
        return;
    } else if (event->mask & IN_IGNORED) {
        free(folder->path);
        w->folders.size -= sizeof *folder;
        memmove(folder, folder + 1,
                (size_t)(folders_of(w) + count_of(w) - folder) * sizeof *folder);
    } else if (event->mask & IN_MOVE_SELF) {
        snprintf(path, sizeof path, "%s", folder->path);
        renew(w, path, folder->id);
    } else if (event->mask & IN_ISDIR) {
        if (event->len && join(folder->path, event->name, path))
            add_tree(w, path);
    } else if (event->mask & (IN_CLOSE_WRITE | IN_MOVED_TO)) {
        wake_in(w, 0);
    } else if (event->mask & (IN_CREATE | IN_MODIFY)) {
        wake_in(w, event->mask & IN_CREATE ? AFTER_CREATE : AFTER_WRITE);
    }
}

static void drain(local_watcher *w)
{
    alignas(struct inotify_event) char bytes[32 * 1024];
    ssize_t size;
    do {
        size = read(w->events, bytes, sizeof bytes);
        for (ssize_t at = 0; at < size;) {
            const struct inotify_event *event = (const void *)(bytes + at);
            handle(w, event);
            at += (ssize_t)(sizeof *event + event->len);
        }
    } while (size > (ssize_t)sizeof bytes / 2);
    w->top_id = renew(w, w->top, w->top_id);
}

void ig_local_wait(void *watcher, int wake_fd, int timeout_ms)
{
    local_watcher *w = watcher;
    int64_t deadline = timeout_ms < 0 ? NEVER : ig_steady_now() + timeout_ms * IG_MILLISECOND;
    for (;;) {
        drain(w);
        int64_t left = (w->due < deadline ? w->due : deadline) - ig_steady_now();
        if (left <= 0)
            break;
        bool gathering = w->due != NEVER;
        int64_t most = gathering ? GATHER : w->top_id < 0 ? LOOK_FOR_LOST_TOP : IG_DAY;
        struct pollfd waits[] = {{.fd = wake_fd, .events = POLLIN},
                                 {.fd = gathering ? -1 : w->events, .events = POLLIN}};
        poll(waits, IG_COUNT(waits), (int)(((left < most ? left : most) + 999) / IG_MILLISECOND));
        if (waits[0].revents)
            break;
    }
    w->due = NEVER;
}

ingest_status ig_local_watch(void *, const char *folder, void **watcher, ingest_error *err)
{
    size_t size = strlen(folder) + 1;
    local_watcher *w = calloc(1, sizeof *w + size);
    if (!w)
        return ig_no_memory(err);
    memcpy(w->top, folder, size);
    w->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (w->events < 0) {
        int code = errno;
        free(w);
        return ig_local_failed(err, code, "watch", folder);
    }
    w->top_id = add_tree(w, folder);
    w->due = NEVER;
    if (w->top_id >= 0 && !find(w, w->top_id)) {
        ig_local_unwatch(w);
        return ig_no_memory(err);
    }
    *watcher = w;
    return INGEST_OK;
}

void ig_local_unwatch(void *watcher)
{
    local_watcher *w = watcher;
    for (size_t i = 0; i < count_of(w); i++)
        free(folders_of(w)[i].path);
    ingest_buffer_free(&w->folders);
    close(w->events);
    free(w);
}
