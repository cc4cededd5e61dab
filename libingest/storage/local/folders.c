/* Walking, making and pruning folders. */
#include "storage/local/local.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Folders wait in a queue, so that no depth exhausts the stack or the descriptors. */
typedef struct walk {
    const char *path;
    int top;
    ingest_buffer queue; /* names, each with its NUL */
    ingest_buffer name;
    ig_visit_fn visit;
    void *context;
} walk;

static bool is_folder(DIR *folder, const struct dirent *item)
{
    struct statx info;
    if (item->d_type != DT_UNKNOWN)
        return item->d_type == DT_DIR;
    return !ig_local_inspect(dirfd(folder), item->d_name, &info) && S_ISDIR(info.stx_mode);
}

/* Trouble with one subfolder is that subfolder's alone; running out of something is not. */
static ingest_status cannot_read(walk *w, int code, ingest_error *err)
{
    if (!w->name.size || code == ENOMEM || code == EMFILE || code == ENFILE)
        return ig_fail_errno(err, code, "list", w->path);
    if (code == ENOENT || code == ENOTDIR || code == ELOOP || code == ESTALE)
        return INGEST_OK;
    ig_found found = {IG_FOUND_UNREADABLE, w->name.data, w->top, w->name.data, false};
    return w->visit(w->context, &found, err);
}

static ingest_status visit_items(walk *w, DIR *folder, ingest_error *err)
{
    size_t start = w->name.size;
    for (;;) {
        ig_buffer_truncate(&w->name, start);
        errno = 0;
        const struct dirent *item = readdir(folder);
        if (!item)
            return errno ? cannot_read(w, errno, err) : INGEST_OK;
        if (strcmp(item->d_name, ".") == 0 || strcmp(item->d_name, "..") == 0)
            continue;
        if (start)
            ig_buffer_char(&w->name, '/');
        ig_buffer_text(&w->name, item->d_name);
        IG_TRY(ig_buffer_status(&w->name, err));
        ig_found found = {is_folder(folder, item) ? IG_FOUND_FOLDER : IG_FOUND_FILE, w->name.data,
                          dirfd(folder), item->d_name, false};
        IG_TRY(w->visit(w->context, &found, err));
        if (found.enter)
            ig_buffer_add(&w->queue, w->name.data, w->name.size + 1);
    }
}

static ingest_status visit_folder(walk *w, ingest_error *err)
{
    int file = openat(w->top, w->name.size ? w->name.data : ".",
                      O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return cannot_read(w, errno, err);
    DIR *folder = fdopendir(file);
    if (!folder) {
        int code = errno;
        close(file);
        return cannot_read(w, code, err);
    }
    ingest_status status = visit_items(w, folder, err);
    if (status == INGEST_OK)
        status = w->visit(w->context, &(ig_found){IG_FOUND_END, "", file, "", false}, err);
    closedir(folder);
    return status == INGEST_OK ? ig_buffer_status(&w->queue, err) : status;
}

ingest_status ig_local_walk(const char *top, ig_visit_fn visit, void *context, ingest_error *err)
{
    walk w = {.path = top, .visit = visit, .context = context};
    w.top = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (w.top < 0)
        return ig_fail_errno(err, errno, "list", top);
    ingest_status status = visit_folder(&w, err);
    for (size_t at = 0; status == INGEST_OK && at < w.queue.size;) {
        ig_buffer_clear(&w.name);
        ig_buffer_text(&w.name, w.queue.data + at);
        at += w.name.size + 1;
        status = w.name.failed ? ig_no_memory(err) : visit_folder(&w, err);
    }
    close(w.top);
    ingest_buffer_free(&w.queue);
    ingest_buffer_free(&w.name);
    return status;
}

int ig_local_parent(const char *path, char out[PATH_MAX])
{
    const char *slash = strrchr(path, '/');
    size_t size = slash && slash != path ? (size_t)(slash - path) : 1;
    if (size >= PATH_MAX)
        return ENAMETOOLONG;
    memmove(out, slash ? path : ".", size);
    out[size] = '\0';
    return 0;
}

static int make_folder(const char *path)
{
    return mkdir(path, 0777) && errno != EEXIST ? errno : 0;
}

int ig_local_make_parents(const char *path)
{
    char folder[PATH_MAX];
    int code = ig_local_parent(path, folder);
    if (!code)
        code = make_folder(folder);
    if (code != ENOENT)
        return code;
    for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        code = make_folder(folder);
        *slash = '/';
        if (code)
            return code;
    }
    return make_folder(folder);
}

typedef struct pruning {
    ig_arena arena;
    const char *top;
    ig_list folders;
} pruning;

/* No listing shows the temporary file of a writer that crashed, so it is cleared away here. */
static void remove_if_abandoned(const ig_found *found)
{
    struct statx info;
    if (ig_starts_with(found->base, IG_TEMPORARY_PREFIX) &&
        !ig_local_inspect(found->folder, found->base, &info) &&
        info.stx_mtime.tv_sec < (ig_now() - IG_DAY) / IG_SECOND)
        unlinkat(found->folder, found->base, 0);
}

static ingest_status note_folder(void *context, ig_found *found, ingest_error *err)
{
    pruning *p = context;
    if (found->kind == IG_FOUND_FILE)
        remove_if_abandoned(found);
    found->enter = found->kind == IG_FOUND_FOLDER;
    if (found->enter)
        ig_list_add(&p->folders, &p->arena, ig_arena_join(&p->arena, p->top, found->name));
    return ig_arena_status(&p->arena, err);
}

void ig_local_prune(void *, const char *folder)
{
    if (!rmdir(folder) || errno == ENOENT)
        return;
    pruning p = {.top = folder};
    ig_local_walk(folder, note_folder, &p, nullptr);
    for (size_t i = p.folders.count; i--;)
        rmdir(p.folders.items[i]);
    rmdir(folder);
    ig_arena_free(&p.arena);
}
