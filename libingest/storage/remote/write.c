/* Writing an object: in one request if it is small, and otherwise in parts, several at a time. */
#include "base/task.h"
#include "storage/remote/remote.h"

#include <stdlib.h>

/* S3 takes no smaller part and no more of them, so parts double in size along the way. */
enum { FIRST_PART_SIZE = 5 << 20, MOST_PARTS = 10000, PARTS_OF_ONE_SIZE = 2000 };
enum { PARTS_IN_FLIGHT = 4 };

static const ig_dialect *dialect_of(const ig_upload *upload)
{
    return upload->object.bucket->remote->dialect;
}

void ig_upload_start(ig_upload *upload, const ig_object *object, bool replace)
{
    *upload = (ig_upload){.object = *object, .replace = replace};
    ig_uuid(upload->writer);
}

ingest_status ig_upload_begin_parts(ig_upload *upload, ingest_error *err)
{
    const ig_dialect *dialect = dialect_of(upload);
    return dialect->begin_parts ? dialect->begin_parts(upload, err) : INGEST_OK;
}

void ig_upload_end(ig_upload *upload)
{
    if (upload->id)
        dialect_of(upload)->abort_parts(upload);
    free(upload->id);
    ingest_buffer_free(&upload->manifest);
}

static void start_publishing(ig_call *call, const ig_upload *upload)
{
    ig_call_start(call, "PUT", &upload->object, "write");
    ig_call_header(call, "if-none-match", upload->replace ? nullptr : "*");
}

/*
 * When an answer is lost, the repeat finds the name taken by its own first attempt. And a loser
 * may be told only that its parts are gone. The writer's mark on the object settles both.
 */
static ingest_status settle(const ig_upload *upload, const ig_call *call, ingest_status status,
                            uint64_t size, ig_version *written, ingest_error *err)
{
    if (status == INGEST_OK)
        return ig_call_written(call, size, written, err);
    if (status == INGEST_ERR_EXISTS && !ig_call_was_repeated(call))
        return status;
    ig_facts facts;
    if (ig_object_head(&upload->object, &facts, nullptr) == INGEST_OK) {
        if (strcmp(facts.writer, upload->writer) == 0) {
            *written = facts.version;
            return INGEST_OK;
        }
        bool lost = status == INGEST_ERR_EXISTS || strcmp(call->code, "InvalidBlockList") == 0 ||
                    strcmp(call->code, "NoSuchUpload") == 0;
        if (lost && !upload->replace)
            return ingest_fail(err, INGEST_ERR_EXISTS, "cannot write %s: it exists",
                               upload->object.location);
    }
    if (status == INGEST_ERR_EXISTS || status == INGEST_ERR_NOT_FOUND)
        status = INGEST_ERR_IO;
    if (err)
        err->status = status;
    return status;
}

ingest_status ig_upload_complete(ig_upload *upload, uint64_t size, ig_version *written,
                                 ingest_error *err)
{
    IG_TRY(ig_buffer_status(&upload->manifest, err));
    ig_call call;
    ingest_error why;
    start_publishing(&call, upload);
    ingest_status status = dialect_of(upload)->complete(&call, upload, &why);
    status = ig_call_end(&call, settle(upload, &call, status, size, written, &why));
    if (status != INGEST_OK)
        return ingest_fail(err, status, "%s", why.message);
    free(upload->id);
    upload->id = nullptr;
    return INGEST_OK;
}

ingest_status ig_object_put(const ig_object *object, bool replace, const ingest_buffer *bytes,
                            ig_version *written, ingest_error *err)
{
    ig_upload upload;
    ig_upload_start(&upload, object, replace);
    const ig_dialect *dialect = dialect_of(&upload);
    ig_call call;
    ingest_error why;
    start_publishing(&call, &upload);
    ig_call_header(&call, dialect->writer_header, upload.writer);
    ig_call_header(&call, dialect->put_header.name, dialect->put_header.value);
    ig_call_body(&call, bytes->data, bytes->size);
    ingest_status status = ig_call_send(&call, &why);
    status = ig_call_end(&call, settle(&upload, &call, status, bytes->size, written, &why));
    return status == INGEST_OK ? status : ingest_fail(err, status, "%s", why.message);
}

typedef struct part {
    const ig_upload *upload;
    ig_task task;
    unsigned number;
    ingest_buffer bytes;
    ingest_buffer line;
    ingest_error failure;
} part;

typedef struct remote_writer {
    ig_upload upload;
    uint64_t size;
    ingest_buffer bytes;          /* not yet sent */
    part flying[PARTS_IN_FLIGHT]; /* a ring */
    unsigned started, landed;     /* counts of parts */
    ingest_error failure;         /* the first, after which the object must not be published */
    char location[];
} remote_writer;

ingest_status ig_remote_create(void *self, const char *path, unsigned flags, void **out,
                               ingest_error *err)
{
    size_t size = strlen(path) + 1;
    remote_writer *writer = calloc(1, sizeof *writer + size);
    if (!writer)
        return ig_no_memory(err);
    ig_object object;
    ingest_status status = ig_object_at(self, memcpy(writer->location, path, size), &object, err);
    if (status != INGEST_OK) {
        free(writer);
        return status;
    }
    ig_upload_start(&writer->upload, &object, flags & INGEST_CREATE_REPLACE);
    *out = writer;
    return INGEST_OK;
}

static void *send_part(void *context)
{
    part *p = context;
    p->failure.status =
        dialect_of(p->upload)->put_part(p->upload, p->number, &p->bytes, &p->line, &p->failure);
    if (p->line.failed)
        ig_no_memory(&p->failure);
    ingest_buffer_free(&p->bytes);
    return nullptr;
}

/* Parts land in order, as the manifest lists them. */
static void land_parts(remote_writer *writer, unsigned leave_flying)
{
    while (writer->started - writer->landed > leave_flying) {
        part *p = &writer->flying[writer->landed++ % PARTS_IN_FLIGHT];
        ig_task_join(&p->task);
        if (writer->failure.status == INGEST_OK)
            writer->failure = p->failure;
        ig_buffer_add(&writer->upload.manifest, p->line.data, p->line.size);
        ingest_buffer_free(&p->line);
    }
}

static ingest_status start_part(remote_writer *writer, ingest_error *err)
{
    ig_upload *upload = &writer->upload;
    if (writer->started == MOST_PARTS)
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "cannot write %s: it is over 300 GiB",
                           writer->location);
    if (!writer->started && !upload->replace)
        IG_TRY(ig_probe_require(&upload->object, IG_COMPLETE_IF_ABSENT, err));
    if (!writer->started)
        IG_TRY(ig_upload_begin_parts(upload, err));
    land_parts(writer, PARTS_IN_FLIGHT - 1);
    part *p = &writer->flying[writer->started++ % PARTS_IN_FLIGHT];
    *p = (part){.upload = upload, .number = writer->started, .bytes = writer->bytes};
    writer->bytes = (ingest_buffer){};
    if (!ig_task_start(&p->task, &upload->object.bucket->remote->uploads, send_part, p))
        send_part(p);
    return writer->failure.status;
}

static ingest_status outcome(const remote_writer *writer, ingest_error *err)
{
    const ingest_error *failure = &writer->failure;
    return failure->status == INGEST_OK ? INGEST_OK
                                        : ingest_fail(err, failure->status, "%s", failure->message);
}

ingest_status ig_remote_append(void *handle, const void *data, size_t size, ingest_error *err)
{
    remote_writer *writer = handle;
    for (size_t done = 0; done < size && writer->failure.status == INGEST_OK;) {
        size_t room =
            ((size_t)FIRST_PART_SIZE << writer->started / PARTS_OF_ONE_SIZE) - writer->bytes.size;
        size_t step = size - done < room ? size - done : room;
        if (!room)
            start_part(writer, &writer->failure);
        else if (ingest_buffer_append(&writer->bytes, (const char *)data + done, step))
            ig_no_memory(&writer->failure);
        done += step;
    }
    writer->size += size;
    return outcome(writer, err);
}

static ingest_status publish(remote_writer *writer, ingest_error *err)
{
    ig_upload *upload = &writer->upload;
    ig_version written;
    if (writer->started) {
        if (writer->failure.status == INGEST_OK)
            start_part(writer, &writer->failure);
        land_parts(writer, 0);
        IG_TRY(outcome(writer, err));
        return ig_upload_complete(upload, writer->size, &written, err);
    }
    IG_TRY(outcome(writer, err));
    if (!upload->replace)
        IG_TRY(ig_probe_require(&upload->object, IG_PUT_IF_ABSENT, err));
    return ig_object_put(&upload->object, upload->replace, &writer->bytes, &written, err);
}

ingest_status ig_remote_finish(void *writer, ingest_error *err)
{
    ingest_status status = publish(writer, err);
    ig_remote_discard(writer);
    return status;
}

void ig_remote_discard(void *handle)
{
    remote_writer *writer = handle;
    land_parts(writer, 0);
    ig_upload_end(&writer->upload);
    ingest_buffer_free(&writer->bytes);
    free(writer);
}
