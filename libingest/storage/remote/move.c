/* A move is a copy that overwrites nothing, and then the deletion of the version that was copied.
 */
#include "storage/remote/remote.h"

#include "base/parallel.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOVES_AT_ONCE = 64, LARGEST_RELAY = 1 << 20, COMPARED_AT_ONCE = 1 << 20 };
enum { COPIED_PART_SIZE = 256 << 20, MOST_PARTS = 10000 };

/* INGEST_ERR_EXISTS unless the copy at `to` has the bytes of `version`. */
static ingest_status adopt_if_equal(const ig_object *from, ig_version version, const ig_object *to,
                                    ig_version *written, ingest_error *err)
{
    ig_facts copy;
    IG_TRY(ig_object_head(to, &copy, err));
    *written = copy.version;
    ingest_buffer ours = {};
    ingest_buffer theirs = {};
    ingest_status status = written->size == version.size ? INGEST_OK : INGEST_ERR_EXISTS;
    for (uint64_t at = 0; at < version.size && status == INGEST_OK; at += COMPARED_AT_ONCE) {
        status = ig_object_get(from, &version, at, COMPARED_AT_ONCE, nullptr, &ours, err);
        if (status == INGEST_OK)
            status = ig_object_get(to, written, at, COMPARED_AT_ONCE, nullptr, &theirs, err);
        if (status == INGEST_OK && memcmp(ours.data, theirs.data, ours.size) != 0)
            status = INGEST_ERR_EXISTS;
    }
    ingest_buffer_free(&ours);
    ingest_buffer_free(&theirs);
    return status;
}

ingest_status ig_object_copy(const ig_object *from, const ig_version *version, const ig_object *to,
                             ig_version *written, ingest_error *err)
{
    ig_call call;
    ig_call_start(&call, "PUT", to, "copy to");
    ig_call_header(&call, "if-none-match", "*");
    ingest_status status = to->bucket->remote->dialect->copy(&call, from, version, err);
    if (status == INGEST_OK)
        return ig_call_end(&call, ig_call_written(&call, version->size, written, err));
    if (status != INGEST_ERR_EXISTS)
        return ig_call_end(&call, status);
    /* S3 does not say which of the two conditions failed. */
    status = ig_object_check(from, version, err);
    if (status != INGEST_OK)
        return ig_call_end(&call, status);
    /* A copy keeps the sender's metadata and bears no mark of ours, so its bytes must tell. */
    return ig_call_end(&call, ig_call_was_repeated(&call)
                                  ? adopt_if_equal(from, *version, to, written, err)
                                  : INGEST_ERR_EXISTS);
}

/* For a small object, two plain requests cost less than the three of a copy in parts. */
static ingest_status relay(const ig_object *from, ig_version version, const ig_object *to,
                           ig_version *written, ingest_error *err)
{
    IG_TRY(ig_probe_require(to, IG_PUT_IF_ABSENT, err));
    ingest_buffer bytes = {};
    ingest_status status = ig_object_get(from, &version, 0, LARGEST_RELAY, nullptr, &bytes, err);
    if (status == INGEST_OK)
        status = ig_object_put(to, false, &bytes, written, err);
    ingest_buffer_free(&bytes);
    return status;
}

static ingest_status copy_in_parts(const ig_object *from, const ig_version *version,
                                   const ig_object *to, ig_version *written, ingest_error *err)
{
    IG_TRY(ig_probe_require(to, IG_COMPLETE_IF_ABSENT, err));
    ig_upload upload;
    ig_upload_start(&upload, to, false);
    ingest_status status = ig_upload_begin_parts(&upload, err);
    uint64_t step = COPIED_PART_SIZE + version->size / MOST_PARTS;
    for (uint64_t at = 0; at < version->size && status == INGEST_OK; at += step) {
        char range[64];
        snprintf(range, sizeof range, "bytes=%" PRIu64 "-%" PRIu64, at,
                 (version->size - at < step ? version->size : at + step) - 1);
        status = to->bucket->remote->dialect->copy_part(&upload, (unsigned)(at / step) + 1, from,
                                                        version, range, err);
    }
    /* No probe has shown that the server holds parts to the source's version. */
    if (status != INGEST_ERR_MEMORY) {
        ingest_status source = ig_object_check(from, version, err);
        status = source == INGEST_OK ? status : source;
    }
    if (status == INGEST_OK)
        status = ig_upload_complete(&upload, version->size, written, err);
    ig_upload_end(&upload);
    return status;
}

static ingest_status copy_safely(const ig_object *from, const ig_version *version,
                                 const ig_object *to, ig_version *written, ingest_error *err)
{
    const ig_dialect *dialect = to->bucket->remote->dialect;
    bool honoured;
    IG_TRY(ig_probe(to, IG_COPY_IF_ABSENT, &honoured, err));
    if (honoured && version->size <= dialect->largest_copy)
        return ig_object_copy(from, version, to, written, err);
    if (version->size <= LARGEST_RELAY)
        return relay(from, *version, to, written, err);
    return dialect->copy_part ? copy_in_parts(from, version, to, written, err)
                              : INGEST_ERR_UNSUPPORTED;
}

ingest_status ig_object_delete(const ig_object *object, const ig_version *version,
                               ingest_error *err)
{
    ig_call call;
    ig_call_start(&call, "DELETE", object, "delete");
    ig_call_header(&call, "if-match", version ? version->etag : nullptr);
    return ig_call_end(&call, ig_call_send(&call, err));
}

/* Where the condition may be ignored, a look just before is the best that can be done. */
static ingest_status delete_version(const ig_object *object, const ig_version *version,
                                    bool honoured, ingest_error *err)
{
    ingest_status status = honoured ? INGEST_OK : ig_object_check(object, version, err);
    if (status == INGEST_OK)
        status = ig_object_delete(object, version, err);
    if (status == INGEST_ERR_UNSUPPORTED && !honoured) {
        status = ig_object_check(object, version, err);
        if (status == INGEST_OK)
            status = ig_object_delete(object, nullptr, err);
    }
    return status;
}

ingest_status ig_remote_remove(void *self, const char *path, const char *version, ingest_error *err)
{
    ig_object object;
    ig_version pinned;
    ingest_error why;
    IG_TRY(ig_object_at(self, path, &object, err));
    if (version)
        IG_TRY(ig_version_parse(&object, version, &pinned, err));
    /* Nothing is probed here, since that would mean writing to an inbox. */
    ingest_status status = version ? delete_version(&object, &pinned, false, &why)
                                   : ig_object_delete(&object, nullptr, &why);
    /* A missing object fails the condition too, as when our own first attempt deleted it. */
    if (status == INGEST_ERR_CHANGED && version &&
        ig_object_check(&object, &pinned, nullptr) == INGEST_ERR_NOT_FOUND)
        return INGEST_OK;
    if (status == INGEST_OK || status == INGEST_ERR_NOT_FOUND)
        return INGEST_OK;
    return ingest_fail(err, status, "%s", why.message);
}

static ingest_status move_one(ig_remote *remote, ingest_move *move, ingest_error *err)
{
    ig_object from;
    ig_object to;
    IG_TRY(ig_object_at(remote, move->from, &from, err));
    IG_TRY(ig_object_at(remote, move->to, &to, err));
    if (strcmp(from.bucket->account, to.bucket->account) != 0)
        return INGEST_ERR_UNSUPPORTED;
    ig_facts source;
    IG_TRY(move->version ? ig_version_parse(&from, move->version, &source.version, err)
                         : ig_object_head(&from, &source, err));
    bool honoured;
    ig_version written;
    IG_TRY(ig_probe(&to, IG_DELETE_IF_MATCH, &honoured, err));
    IG_TRY(copy_safely(&from, &source.version, &to, &written, err));
    ig_version_format(&written, move->moved_version);

    /* If a sender has replaced or deleted it since, this version has left all the same. */
    ingest_status status = delete_version(&from, &source.version, honoured, err);
    if (status == INGEST_ERR_CHANGED || status == INGEST_ERR_NOT_FOUND)
        return INGEST_OK;
    return status == INGEST_ERR_UNSUPPORTED ? INGEST_ERR_IO : status;
}

typedef struct moving {
    ig_remote *remote;
    ingest_move *moves;
    size_t count;
    atomic_size_t next;
    pthread_mutex_t lock; /* over the rest */
    size_t first_failed;
    ingest_status status;
    ingest_error *err;
} moving;

static void move_some(void *context, unsigned)
{
    moving *m = context;
    for (size_t i; (i = m->next++) < m->count;) {
        ingest_move *move = &m->moves[i];
        ingest_error why;
        *move->moved_version = '\0';
        ingest_status status = move->status = move_one(m->remote, move, &why);
        if (status != INGEST_ERR_IO && status != INGEST_ERR_MEMORY && status != INGEST_ERR_CONFIG)
            continue;
        move->status = INGEST_ERR_IO;
        pthread_mutex_lock(&m->lock);
        if (i < m->first_failed) {
            m->first_failed = i;
            m->status = ingest_fail(m->err, status == INGEST_ERR_MEMORY ? status : INGEST_ERR_IO,
                                    "%s", why.message);
        }
        pthread_mutex_unlock(&m->lock);
    }
}

ingest_status ig_remote_move(void *self, ingest_move *moves, size_t count, ingest_error *err)
{
    moving m = {.remote = self,
                .moves = moves,
                .count = count,
                .lock = PTHREAD_MUTEX_INITIALIZER,
                .first_failed = count,
                .err = err};
    ig_parallel(count < MOVES_AT_ONCE ? (unsigned)count : MOVES_AT_ONCE, move_some, &m);
    return m.status;
}
