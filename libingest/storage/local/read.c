/* Reading with pread: a mapping would raise SIGBUS when a sender truncates the file. */
#include "storage/local/local.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct local_reader {
    int file;
    bool pinned;
    struct statx opened;
    char path[];
} local_reader;

int ig_local_lease(int file)
{
    /* A writer that breaks the lease sends us a signal: SIGIO would kill, SIGURG is ignored. */
    return fcntl(file, F_SETSIG, SIGURG) || fcntl(file, F_SETLEASE, F_RDLCK) ? errno : 0;
}

static bool is_being_written(int file)
{
    int code = ig_local_lease(file);
    if (!code)
        fcntl(file, F_SETLEASE, F_UNLCK);
    if (code != EAGAIN)
        return false;
    /* NFS and SMB also say EAGAIN whenever the server has not delegated the file to us. */
    return !ig_local_is_shared(file);
}

static int open_file(ig_local *local, const char *path, bool pinned)
{
    int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | (pinned ? O_NOFOLLOW : 0);
    /* Only its owner may spare a file the write of a new access time. */
    if (!atomic_load(&local->foreign_files)) {
        int file = open(path, flags | O_NOATIME);
        if (file >= 0 || errno != EPERM)
            return file;
        atomic_store(&local->foreign_files, true);
    }
    return open(path, flags);
}

static ingest_status not_a_file(ingest_error *err, const char *path)
{
    return ingest_fail(err, INGEST_ERR_IO, "cannot open %s: it is not a regular file", path);
}

static ingest_status busy(ingest_error *err, const char *path)
{
    return ingest_fail(err, INGEST_ERR_BUSY, "%s is still open for writing", path);
}

static ingest_status check_opened(local_reader *reader, const char *version, unsigned flags,
                                  ingest_error *err)
{
    int code = reader->file < 0 ? errno : ig_local_inspect(reader->file, "", &reader->opened);
    if (version && (code == ELOOP || code == ENXIO))
        return ig_local_changed(err, reader->path);
    if (code == EWOULDBLOCK)
        return busy(err, reader->path);
    if (code)
        return ig_local_source_failed(err, code, "open", reader->path);
    if (version && !ig_local_has_version(&reader->opened, version))
        return ig_local_changed(err, reader->path);
    if (!S_ISREG(reader->opened.stx_mode))
        return not_a_file(err, reader->path);
    if (flags & INGEST_OPEN_UNLESS_WRITING && is_being_written(reader->file))
        return busy(err, reader->path);
    return INGEST_OK;
}

static void free_reader(local_reader *reader)
{
    if (reader->file >= 0)
        close(reader->file);
    free(reader);
}

ingest_status ig_local_open(void *self, const char *path, const char *version, unsigned flags,
                            void **out, ingest_error *err)
{
    if (version && *version == IG_SPECIAL_MARK)
        return not_a_file(err, path);
    size_t size = strlen(path) + 1;
    local_reader *reader = calloc(1, sizeof *reader + size);
    if (!reader)
        return ig_no_memory(err);
    memcpy(reader->path, path, size);
    reader->pinned = version != nullptr;
    reader->file = open_file(self, path, reader->pinned);
    ingest_status status = check_opened(reader, version, flags, err);
    if (status == INGEST_OK)
        *out = reader;
    else
        free_reader(reader);
    return status;
}

ingest_status ig_local_read(void *handle, uint64_t offset, void *data, size_t size, size_t *got,
                            ingest_error *err)
{
    const local_reader *reader = handle;
    /* The size is part of the version, so finding the end takes no further call. */
    uint64_t left = offset < reader->opened.stx_size ? reader->opened.stx_size - offset : 0;
    if (size > left)
        size = (size_t)left;
    for (*got = 0; *got < size;) {
        ssize_t step =
            pread(reader->file, (char *)data + *got, size - *got, (off_t)(offset + *got));
        if (step > 0)
            *got += (size_t)step;
        else if (step == 0 || errno == ESTALE)
            return ig_local_changed(err, reader->path);
        else if (errno != EINTR)
            return ig_local_failed(err, errno, "read", reader->path);
    }
    return INGEST_OK;
}

static bool is_unchanged(const local_reader *reader, const struct statx *now)
{
    /* Replacing or renaming a file moves its ctime, and leaves the bytes that were read alone. */
    if (!reader->pinned)
        return ig_local_same_content(&reader->opened, now);
    char version[INGEST_VERSION_SIZE];
    ig_local_version(&reader->opened, version);
    return ig_local_has_version(now, version);
}

ingest_status ig_local_close(void *handle, ingest_error *err)
{
    local_reader *reader = handle;
    struct statx now;
    ingest_status status = INGEST_OK;
    int code = ig_local_inspect(reader->file, "", &now);
    if (code && code != ESTALE)
        status = ig_local_source_failed(err, code, "read", reader->path);
    else if (code || !is_unchanged(reader, &now))
        status = ig_local_changed(err, reader->path);
    free_reader(reader);
    return status;
}
