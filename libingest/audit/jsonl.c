/*
 * The JSON Lines log. A storage cannot append, so each delivery is a file of its own, except on the
 * built-in local storage, where one file a day is appended to directly.
 */
#include "audit/builtin.h"
#include "audit/lines.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOCK_TRIES = 2000, LOCK_PAUSE = 5 * IG_MILLISECOND };

typedef struct jsonl_log {
    ig_lines lines;
    const ingest_storage *storage;
    bool appends;
    char folder[];
} jsonl_log;

/* These give -1 and set errno on failure. */

static int lock(int file)
{
    for (int tries = 0; flock(file, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK || tries == LOCK_TRIES)
            return -1;
        ig_sleep(LOCK_PAUSE);
    }
    return 0;
}

/* The offset after the last line end before `end`, or 0. */
static off_t line_start(int file, off_t end)
{
    char piece[4096];
    while (end > 0) {
        size_t size = end < (off_t)sizeof piece ? (size_t)end : sizeof piece;
        end -= (off_t)size;
        ssize_t got = pread(file, piece, size, end);
        if (got < 0)
            return -1;
        const char *found = memrchr(piece, '\n', (size_t)got);
        if (found)
            return end + (found - piece) + 1;
    }
    return 0;
}

/* How much of `text` the file already ends with, because a run died before it could say so. */
static ssize_t written_before(int file, off_t size, const ingest_buffer *text)
{
    size_t length = size < (off_t)text->size ? (size_t)size : text->size;
    char *tail = malloc(length + 1);
    if (!tail) {
        errno = ENOMEM;
        return -1;
    }
    ssize_t overlap = pread(file, tail, length, size - (off_t)length);
    if (overlap >= 0) {
        const char *end = tail + overlap;
        const char *found =
            memmem(tail, (size_t)overlap, text->data, strcspn(text->data, "\n") + 1);
        overlap = found && memcmp(found, text->data, (size_t)(end - found)) == 0 ? end - found : 0;
    }
    free(tail);
    return overlap;
}

/* Half a line, from a crash or a full disk, is cut off: its delivery has not counted. */
static int append_whole_lines(int file, const ingest_buffer *text)
{
    struct stat about;
    if (lock(file) != 0 || fstat(file, &about) != 0)
        return -1;
    off_t size = line_start(file, about.st_size);
    if (size < 0 || (size != about.st_size && ftruncate(file, size) != 0))
        return -1;
    ssize_t done = written_before(file, size, text);
    while (done >= 0 && (size_t)done < text->size) {
        ssize_t wrote = write(file, text->data + done, text->size - (size_t)done);
        if (wrote < 0 && errno != EINTR) {
            int cause = errno;
            if (ftruncate(file, size) == 0)
                errno = cause;
            return -1;
        }
        done += wrote > 0 ? wrote : 0;
    }
    return done < 0 ? -1 : 0;
}

static ingest_status append_to(jsonl_log *self, const char *path, ingest_error *err)
{
    const ingest_storage *storage = self->storage;
    const int flags = O_RDWR | O_APPEND | O_CLOEXEC;
    int file = open(path, flags);
    if (file < 0 && errno == ENOENT) {
        ingest_status made = ig_file_write(storage, path, INGEST_CREATE_UNSYNCED, "", 0, err);
        if (made != INGEST_OK && made != INGEST_ERR_EXISTS)
            return made;
        file = open(path, flags);
    }
    if (file < 0)
        return ig_fail_errno(err, errno, "open", path);
    ingest_status status = append_whole_lines(file, &self->lines.text) == 0
                               ? storage->vtable->sync(storage->self, &path, 1, err)
                               : ig_fail_errno(err, errno, "append to", path);
    close(file);
    return status;
}

/* The time makes the names sort in order, and the hash keeps those of two processes apart. */
static void name_delivery(ingest_buffer *path, int64_t now, const ingest_buffer *text)
{
    char hash[IG_SHA256_SIZE];
    ig_sha256(text->data, text->size, hash);
    int64_t time = now % IG_DAY;
    ig_buffer_format(path, "T%02d%02d%02d.%06dZ-%.16s", (int)(time / IG_HOUR),
                     (int)(time / IG_MINUTE % 60), (int)(time / IG_SECOND % 60),
                     (int)(time % IG_SECOND), hash);
}

static ingest_status write_lines(void *log, ingest_error *err)
{
    jsonl_log *self = log;
    const ingest_buffer *text = &self->lines.text;
    int64_t now = ig_now();
    char day[INGEST_TEXT_SIZE];
    ig_format_date(ig_day_of(now), day);
    ingest_buffer path = {};
    ig_buffer_format(&path, "%s/%s", self->folder, day);
    if (!self->appends)
        name_delivery(&path, now, text);
    ig_buffer_text(&path, ".jsonl");
    ingest_status status = ig_buffer_status(&path, err);
    if (status == INGEST_OK)
        status = self->appends
                     ? append_to(self, path.data, err)
                     : ig_file_write(self->storage, path.data, 0, text->data, text->size, err);
    ingest_buffer_free(&path);
    return status;
}

static void destroy(void *log)
{
    ig_lines_flush(log, false, nullptr);
    free(log);
}

ingest_status ig_jsonl_log(const char *folder, const ingest_storage *storage, ingest_audit_log *out,
                           ingest_error *err)
{
    static const ingest_audit_vtable vtable = {.struct_size = sizeof vtable,
                                               .append = ig_lines_append,
                                               .destroy = destroy,
                                               .flush = ig_lines_flush};
    /* A plug-in that serves plain paths must not be gone around. */
    ingest_storage local;
    IG_TRY(ingest_storage_local(&local, err));
    bool appends = storage->vtable->create == local.vtable->create;
    local.vtable->destroy(local.self);

    size_t size = strlen(folder) + 1;
    jsonl_log *self = malloc(sizeof *self + size);
    if (!self)
        return ig_no_memory(err);
    *self = (jsonl_log){.lines.write = write_lines, .storage = storage, .appends = appends};
    memcpy(self->folder, folder, size);
    *out = (ingest_audit_log){&vtable, self};
    return INGEST_OK;
}
