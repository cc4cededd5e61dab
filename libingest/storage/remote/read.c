/* Ranged reads of one version, which run ahead of a caller who reads on in order. */
#include "base/task.h"
#include "storage/remote/remote.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SMALL_CHUNK = 1 << 20, LARGE_CHUNK = 4 << 20, CHUNKS_AHEAD = 6 };

static ingest_status accept_range(ig_call *call, ig_version *version, uint64_t offset, size_t size,
                                  ingest_error *err)
{
    ingest_status status = ig_call_send(call, err);
    bool past_end = call->answer.status == 416;
    if (!past_end)
        IG_TRY(status);
    ig_facts facts;
    IG_TRY(past_end ? ig_object_head(call->object, &facts, err) : ig_call_facts(call, &facts, err));
    if (!*version->etag)
        *version = facts.version;
    /* The answer is checked too, since a server may ignore the condition or the range. */
    if (!ig_version_equal(version, &facts.version) || (past_end && offset < version->size))
        return ig_object_changed(call->object, err);
    uint64_t left = offset < version->size ? version->size - offset : 0;
    if (!left)
        ig_buffer_truncate(&call->answer.body, 0);
    else if (call->answer.body.size != (left < size ? left : size) ||
             (offset && call->answer.status != 206))
        return ig_call_garbled(call, "other bytes than were asked for", err);
    return INGEST_OK;
}

ingest_status ig_object_get(const ig_object *object, ig_version *version, uint64_t offset,
                            size_t size, const atomic_bool *abandoned, ingest_buffer *out,
                            ingest_error *err)
{
    ig_call call;
    ig_call_start(&call, "GET", object, "read");
    call.request.limit = size;
    call.request.abandoned = abandoned;
    call.answer.body = *out;
    char range[64];
    snprintf(range, sizeof range, "bytes=%" PRIu64 "-%" PRIu64, offset, offset + size - 1);
    if (*version->etag)
        ig_call_header(&call, "if-match", version->etag);
    if (!*version->etag || offset || version->size > size)
        ig_call_header(&call, "range", range);
    ingest_status status = accept_range(&call, version, offset, size, err);
    *out = call.answer.body;
    call.answer.body = (ingest_buffer){};
    if (status != INGEST_OK)
        ig_buffer_clear(out);
    return ig_call_end(&call, status);
}

typedef struct chunk {
    struct remote_reader *reader;
    ig_task task;
    uint64_t offset;
    ingest_buffer bytes;
    ingest_status status;
    ingest_error failure;
} chunk;

typedef struct remote_reader {
    ig_object object;
    ig_version version;
    bool confirmed;        /* the server has been asked */
    ingest_status verdict; /* that the version is gone, which `close` must repeat */
    uint64_t offset;       /* of `bytes` */
    ingest_buffer bytes;
    chunk ahead[CHUNKS_AHEAD]; /* a ring of what follows `bytes` */
    size_t first, count;
    atomic_bool abandoned;
    char location[];
} remote_reader;

ingest_status ig_remote_open(void *self, const char *path, const char *version, unsigned,
                             void **out, ingest_error *err)
{
    size_t size = strlen(path) + 1;
    remote_reader *reader = calloc(1, sizeof *reader + size);
    if (!reader)
        return ig_no_memory(err);
    ingest_status status =
        ig_object_at(self, memcpy(reader->location, path, size), &reader->object, err);
    if (status == INGEST_OK && version)
        status = ig_version_parse(&reader->object, version, &reader->version, err);
    if (status == INGEST_OK)
        *out = reader;
    else
        free(reader);
    return status;
}

static void *fetch(void *context)
{
    chunk *c = context;
    c->status = ig_object_get(&c->reader->object, &c->reader->version, c->offset, LARGE_CHUNK,
                              &c->reader->abandoned, &c->bytes, &c->failure);
    return nullptr;
}

static void read_ahead(remote_reader *reader)
{
    while (reader->count < CHUNKS_AHEAD) {
        uint64_t offset = reader->offset + reader->bytes.size + reader->count * LARGE_CHUNK;
        chunk *c = &reader->ahead[(reader->first + reader->count) % CHUNKS_AHEAD];
        *c = (chunk){.reader = reader, .offset = offset};
        if (offset >= reader->version.size ||
            !ig_task_start(&c->task, &reader->object.bucket->remote->downloads, fetch, c))
            return;
        reader->count++;
    }
}

/* Wait for the nearest chunk, and make it the reader's bytes. */
static ingest_status advance(remote_reader *reader, ingest_error *err)
{
    chunk *c = &reader->ahead[reader->first];
    reader->first = (reader->first + 1) % CHUNKS_AHEAD;
    reader->count--;
    ig_task_join(&c->task);
    ingest_buffer_free(&reader->bytes);
    reader->bytes = c->bytes;
    reader->offset = c->offset;
    return c->status == INGEST_OK ? INGEST_OK
                                  : ingest_fail(err, c->status, "%s", c->failure.message);
}

static void stop_reading_ahead(remote_reader *reader)
{
    reader->abandoned = true;
    while (reader->count)
        advance(reader, nullptr);
    reader->abandoned = false;
}

/* Make the reader's bytes hold `offset`, unless that is past the end. */
static ingest_status load(remote_reader *reader, uint64_t offset, size_t wanted, ingest_error *err)
{
    bool in_order = reader->bytes.size && offset == reader->offset + reader->bytes.size;
    ingest_status status;
    if (in_order && reader->count) {
        status = advance(reader, err);
    } else {
        stop_reading_ahead(reader);
        reader->offset = offset;
        size_t size = wanted < SMALL_CHUNK   ? SMALL_CHUNK
                      : wanted > LARGE_CHUNK ? LARGE_CHUNK
                                             : wanted;
        status = ig_object_get(&reader->object, &reader->version, offset, size, nullptr,
                               &reader->bytes, err);
    }
    reader->confirmed = true;
    if (status == INGEST_ERR_CHANGED || status == INGEST_ERR_NOT_FOUND)
        reader->verdict = status;
    if (status == INGEST_OK && in_order)
        read_ahead(reader);
    return status;
}

ingest_status ig_remote_read(void *handle, uint64_t offset, void *data, size_t size, size_t *got,
                             ingest_error *err)
{
    remote_reader *reader = handle;
    for (*got = 0; *got < size;) {
        uint64_t at = offset + *got;
        if (*reader->version.etag && at >= reader->version.size)
            break;
        if (at < reader->offset || at - reader->offset >= reader->bytes.size) {
            IG_TRY(load(reader, at, size - *got, err));
            continue;
        }
        size_t start = (size_t)(at - reader->offset);
        size_t step = reader->bytes.size - start;
        if (step > size - *got)
            step = size - *got;
        memcpy((char *)data + *got, reader->bytes.data + start, step);
        *got += step;
    }
    return INGEST_OK;
}

ingest_status ig_remote_close(void *handle, ingest_error *err)
{
    remote_reader *reader = handle;
    stop_reading_ahead(reader);
    ingest_status status = reader->verdict;
    ig_facts facts;
    if (status != INGEST_OK)
        ingest_fail(err, status, "%s has changed or is gone", reader->location);
    else if (!reader->confirmed && *reader->version.etag)
        status = ig_object_check(&reader->object, &reader->version, err);
    else if (!reader->confirmed)
        status = ig_object_head(&reader->object, &facts, err);
    ingest_buffer_free(&reader->bytes);
    free(reader);
    return status;
}
