/* A new file has no name until it is whole, so a crash leaves nothing behind. */
#include "storage/local/local.h"

#include "base/random.h"
#include "base/text.h"
#include "storage/local/write_back.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DESCRIPTORS "/proc/self/fd"

enum {
    /*
     * Linux caches a write in pages as large as the write. A virtual machine hands large free
     * blocks back to its host, and to touch one again costs several times the write itself.
     */
    LARGEST_WRITE = 64 << 10
};

typedef struct local_writer {
    ig_local *local;
    int file;
    unsigned flags;
    int failure; /* of an append, after which the file must not be published */
    ig_write_back write_back;
    char temporary[PATH_MAX]; /* empty while the file has no name */
    char path[];
} local_writer;

static int choose_temporary(local_writer *writer)
{
    int folder = (int)(ig_base_name(writer->path) - writer->path);
    int size = snprintf(writer->temporary, PATH_MAX, "%.*s" IG_TEMPORARY_PREFIX "%016llx", folder,
                        writer->path, (unsigned long long)ig_random());
    return size < PATH_MAX ? 0 : ENAMETOOLONG;
}

static int open_file(local_writer *writer)
{
    char folder[PATH_MAX];
    int code = ig_local_parent(writer->path, folder);
    if (code)
        return code;
    if (access(DESCRIPTORS, X_OK) == 0) {
        writer->file = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
        if (writer->file >= 0 || errno == ENOENT)
            return writer->file < 0 ? ENOENT : 0;
    }
    code = choose_temporary(writer);
    if (!code) {
        writer->file = open(writer->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
        code = writer->file < 0 ? errno : 0;
    }
    if (code)
        *writer->temporary = '\0';
    return code;
}

/* A folder that holds only a nameless file is empty, and may be pruned at any moment. */
static int with_parents(local_writer *writer, int (*step)(local_writer *writer))
{
    int code = step(writer);
    for (int races = 0; code == ENOENT && races < IG_PRUNE_RACES; races++) {
        code = ig_local_make_parents(writer->path);
        if (!code)
            code = step(writer);
    }
    return code;
}

void ig_local_discard(void *handle)
{
    local_writer *writer = handle;
    ig_write_back_end(&writer->write_back);
    if (writer->file >= 0)
        close(writer->file);
    if (*writer->temporary)
        unlink(writer->temporary);
    free(writer);
}

ingest_status ig_local_create(void *self, const char *path, unsigned flags, void **out,
                              ingest_error *err)
{
    size_t size = strlen(path) + 1;
    local_writer *writer = malloc(sizeof *writer + size);
    if (!writer)
        return ig_no_memory(err);
    *writer = (local_writer){.local = self, .file = -1, .flags = flags};
    memcpy(writer->path, path, size);
    int code = with_parents(writer, open_file);
    if (code) {
        ig_local_discard(writer);
        return ig_local_failed(err, code, "create", path);
    }
    *out = writer;
    return INGEST_OK;
}

ingest_status ig_local_append(void *handle, const void *data, size_t size, ingest_error *err)
{
    local_writer *writer = handle;
    for (size_t done = 0; done < size && !writer->failure;) {
        size_t most = size - done < LARGEST_WRITE ? size - done : LARGEST_WRITE;
        ssize_t step = write(writer->file, (const char *)data + done, most);
        if (step >= 0)
            done += (size_t)step;
        else if (errno != EINTR)
            writer->failure = errno;
    }
    if (writer->failure)
        return ig_local_failed(err, writer->failure, "write", writer->path);
    ig_write_back_add(&writer->write_back, writer->file, size);
    return INGEST_OK;
}

static int link_as(const local_writer *writer, const char *path)
{
    char source[sizeof DESCRIPTORS + 16];
    snprintf(source, sizeof source, DESCRIPTORS "/%d", writer->file);
    return linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) ? errno : 0;
}

static int rename_temporary(local_writer *writer)
{
    if (writer->flags & INGEST_CREATE_REPLACE) {
        if (rename(writer->temporary, writer->path))
            return errno;
    } else if (renameat2(AT_FDCWD, writer->temporary, AT_FDCWD, writer->path, RENAME_NOREPLACE)) {
        if ((errno != EINVAL && errno != ENOSYS) || link(writer->temporary, writer->path))
            return errno;
        unlink(writer->temporary);
    }
    *writer->temporary = '\0';
    return 0;
}

static int publish_nameless(local_writer *writer)
{
    int code = link_as(writer, writer->path);
    if (code != EEXIST || !(writer->flags & INGEST_CREATE_REPLACE))
        return code;
    code = choose_temporary(writer);
    if (!code)
        code = link_as(writer, writer->temporary);
    return code ? code : rename_temporary(writer);
}

static int publish(local_writer *writer)
{
    bool durable = !(writer->flags & INGEST_CREATE_UNSYNCED);
    int code = ig_write_back_end(&writer->write_back);
    if (!code && durable)
        code = ig_local_flush(writer->file);
    if (code)
        return code;
    if (*writer->temporary) {
        /* A network file system may report a failed write only now. */
        code = close(writer->file) ? errno : 0;
        writer->file = -1;
        if (!code)
            code = rename_temporary(writer);
    } else {
        code = with_parents(writer, publish_nameless);
        /* The link count belongs to the file, not to its folder. */
        if (!code && durable)
            code = ig_local_flush(writer->file);
    }
    return !code && durable ? ig_local_sync_name(writer->local, writer->path) : code;
}

ingest_status ig_local_finish(void *handle, ingest_error *err)
{
    local_writer *writer = handle;
    int code = writer->failure ? writer->failure : publish(writer);
    ingest_status status = INGEST_OK;
    if (code == EEXIST)
        status = ig_fail_errno(err, code, "create", writer->path);
    else if (code)
        status = ig_local_failed(err, code, "write", writer->path);
    ig_local_discard(writer);
    return status;
}
