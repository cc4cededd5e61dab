/* Keeps what has not been synced, so that a power cut can take it back on the real files. */
#include "base/arena.h"
#include "base/buffer.h"
#include "fault.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct effect {
    enum { MOVED, CREATED, REMOVED, BYTES, SYNCED } kind;
    const char *path; /* for BYTES, where the file is by now */
    const char *from; /* for REMOVED, where the file is kept, unless `content` has it */
    ingest_buffer content;
    struct stat removed;
} effect;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards these two */
static ig_arena arena;
static ig_list effects;

static void enter(void)
{
    pthread_mutex_lock(&lock);
    fault_shield++;
}

static void leave(void)
{
    fault_shield--;
    pthread_mutex_unlock(&lock);
}

static effect *note(int kind, const char *path)
{
    effect *next = ig_arena_alloc(&arena, sizeof *next);
    if (!ig_list_add(&effects, &arena, next))
        abort();
    *next = (effect){.kind = kind, .path = ig_arena_text(&arena, path)};
    return next;
}

__attribute__((constructor)) static void read_senders_files(void)
{
    const char *list = getenv("FAULT_UNSYNCED");
    FILE *paths = list ? fopen(list, "r") : nullptr;
    for (char path[4096]; paths && fgets(path, sizeof path, paths);) {
        *strchrnul(path, '\n') = '\0';
        enter();
        note(BYTES, path);
        leave();
    }
    if (paths)
        fclose(paths);
}

static void follow_bytes(const char *from, const char *to)
{
    for (size_t i = 0; i < effects.count; i++) {
        effect *each = effects.items[i];
        if (each->kind == BYTES && strcmp(each->path, from) == 0)
            each->path = to;
    }
}

void power_note_move(const char *from, const char *to)
{
    enter();
    effect *move = note(MOVED, to);
    move->from = ig_arena_text(&arena, from);
    follow_bytes(from, move->path);
    leave();
}

void power_note_unsynced(const char *path)
{
    enter();
    note(CREATED, path);
    note(BYTES, path);
    leave();
}

/* A second name keeps the very file, but moves its ctime, which a removal by version would see. */
static bool keep_by_link(const char *path)
{
    const char *kept = ig_arena_format(&arena, "%s-%zu", getenv("FAULT_UNSYNCED"), effects.count);
    if (link(path, kept) != 0)
        return false;
    note(REMOVED, path)->from = kept;
    return true;
}

static void keep_by_copy(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return;
    effect *removal = note(REMOVED, path);
    stat(path, &removal->removed);
    for (int byte; (byte = getc_unlocked(file)) != EOF;)
        ig_buffer_char(&removal->content, (char)byte);
    fclose(file);
}

void power_note_removal(const char *path, bool by_version)
{
    enter();
    if (by_version || !getenv("FAULT_UNSYNCED") || !keep_by_link(path))
        keep_by_copy(path);
    leave();
}

void power_note_sync(const char *path)
{
    enter();
    for (size_t i = 0; i < effects.count; i++) {
        effect *each = effects.items[i];
        if (strcmp(each->path, path) == 0)
            each->kind = SYNCED;
    }
    leave();
}

static void make_folders_above(const char *path)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(ig_arena_copy(&arena, path, (size_t)(slash - path)), 0777);
}

static void take_back(const effect *each)
{
    if (each->kind == CREATED) {
        unlink(each->path);
    } else if (each->kind == MOVED) {
        make_folders_above(each->from);
        if (rename(each->path, each->from) == 0)
            follow_bytes(each->path, each->from);
    } else if (each->kind == REMOVED) {
        make_folders_above(each->path);
        if (each->from && link(each->from, each->path) == 0)
            return;
        FILE *file = fopen(each->path, "wbx");
        if (!file)
            return;
        if (each->content.size)
            fwrite(each->content.data, 1, each->content.size, file);
        fclose(file);
        utimensat(AT_FDCWD, each->path,
                  (struct timespec[]){each->removed.st_atim, each->removed.st_mtim}, 0);
    }
}

void power_cut(bool names_too)
{
    for (size_t i = effects.count; names_too && i--;)
        take_back(effects.items[i]);
    for (size_t i = 0; i < effects.count; i++) {
        const effect *each = effects.items[i];
        if (each->kind == BYTES && truncate(each->path, 0) == 0)
            fprintf(stderr, "emptied: %s\n", each->path);
    }
    if (names_too)
        store_power_cut();
}
