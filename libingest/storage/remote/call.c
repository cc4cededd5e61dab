/* One request to an object store: signing it, repeating it, and what its answer means. */
#include "storage/remote/remote.h"

#include "base/clock.h"
#include "base/text.h"

/*
 * Calls to a server that is down fail at once for a while. Otherwise each of thousands of files
 * would wait out its own attempts.
 */
enum { HOPELESS_CALLS = 16 };
constexpr int64_t DOWN_TIME = 2 * IG_SECOND;

void ig_call_start(ig_call *call, const char *method, const ig_object *object, const char *action)
{
    *call = (ig_call){.object = object, .action = action, .request.method = method, .code = ""};
    if (*method == 'P') {
        call->request.body = "";
        ig_call_header(call, "content-type", "application/octet-stream");
    }
}

void ig_call_header(ig_call *call, const char *name, const char *value)
{
    ig_pairs_add(&call->request.headers, name, value);
}

void ig_call_body(ig_call *call, const void *data, size_t size)
{
    call->request.body = size ? data : "";
    call->request.size = size;
}

const char *ig_call_keep(ig_call *call, ingest_buffer *text)
{
    const char *kept = text->failed ? nullptr : ig_arena_text(&call->arena, text->data);
    call->arena.failed |= !kept;
    ingest_buffer_free(text);
    return kept;
}

ingest_status ig_call_end(ig_call *call, ingest_status status)
{
    ig_answer_free(&call->answer);
    ig_arena_free(&call->arena);
    return status;
}

void ig_object_path(ingest_buffer *out, const ig_object *object)
{
    ig_buffer_text(out, object->bucket->path);
    ig_buffer_char(out, '/');
    ig_url_encode(out, object->key, "/");
}

static void spell_target(ig_attempt *attempt)
{
    const ig_call *call = attempt->call;
    const char *bucket_path = call->object->bucket->path;
    if (call->on_bucket)
        ig_buffer_text(&attempt->path, *bucket_path ? bucket_path : "/");
    else
        ig_object_path(&attempt->path, call->object);
    ig_buffer_text(&attempt->query, "");
    for (size_t i = 0; i < call->query.count; i++) {
        ig_buffer_format(&attempt->query, "%s%s=", i ? "&" : "", call->query.items[i].name);
        ig_url_encode(&attempt->query, call->query.items[i].value, "");
    }
}

static ingest_status sign_and_send(ig_attempt *attempt, ingest_error *err)
{
    ig_call *call = attempt->call;
    const ig_bucket *bucket = call->object->bucket;
    ig_request request = call->request;
    attempt->headers = &request.headers;
    spell_target(attempt);
    if (attempt->path.failed || attempt->query.failed)
        return ig_no_memory(err);
    IG_TRY(bucket->remote->dialect->sign(attempt, err));
    request.url = ig_arena_format(&call->arena, "%s%s%s%s", bucket->origin, attempt->path.data,
                                  attempt->query.size ? "?" : "", attempt->query.data);
    if (call->arena.failed || attempt->query.failed)
        return ig_no_memory(err);
    return ig_http_send(&bucket->remote->http, &request, &call->answer, err);
}

/* Servers quote requests back in their messages, so only the bare name of a failure is kept. */
static ingest_status read_answer(ig_call *call, ingest_error *err)
{
    const ig_answer *answer = &call->answer;
    call->document = nullptr;
    call->code = "";
    if (answer->outcome != IG_ANSWERED || (answer->status < 300 && !call->root))
        return INGEST_OK;
    IG_TRY(ig_xml_parse(&call->arena, &answer->body, &call->document, err));
    const char *code = ig_answer_header(answer, "x-ms-error-code");
    if (ig_xml_is(call->document, "Error"))
        code = ig_xml_text(call->document, "Code");
    size_t size = 0;
    while (code && ig_lower(code[size]) >= 'a' && ig_lower(code[size]) <= 'z')
        size++;
    if (code && (size < 64 && strlen(code + size) < 16))
        call->code = code;
    return INGEST_OK;
}

static bool has_code(const ig_call *call, const char *code)
{
    return strcmp(call->code, code) == 0;
}

static bool succeeded(const ig_call *call)
{
    return call->answer.outcome == IG_ANSWERED && call->answer.status / 100 == 2 &&
           (!call->root || ig_xml_is(call->document, call->root));
}

/* S3 may begin an answer with status 200 and only then find out that it has failed. */
static bool may_pass(const ig_call *call)
{
    return ig_answer_may_pass(&call->answer) || has_code(call, "RequestTimeout") ||
           has_code(call, "ConditionalRequestConflict") || has_code(call, "OperationAborted") ||
           (call->answer.outcome == IG_ANSWERED && call->answer.status == 200 &&
            !has_code(call, "PreconditionFailed"));
}

static ingest_status meaning(const ig_call *call)
{
    long status = call->answer.status;
    bool creates = *ig_pairs_get(&call->request.headers, "if-none-match");
    if (has_code(call, "NoSuchBucket") || has_code(call, "ContainerNotFound") ||
        has_code(call, "NoSuchUpload") || ig_starts_with(call->code, "Lease"))
        return INGEST_ERR_IO;
    if (status == 404)
        return INGEST_ERR_NOT_FOUND;
    if (status == 412 || has_code(call, "PreconditionFailed"))
        return creates && !has_code(call, "SourceConditionNotMet") ? INGEST_ERR_EXISTS
                                                                   : INGEST_ERR_CHANGED;
    if (creates && (has_code(call, "BlobAlreadyExists") || has_code(call, "PathAlreadyExists")))
        return INGEST_ERR_EXISTS;
    if (status == 501 || status == 405 || ig_starts_with(call->code, "Unsupported") ||
        ig_starts_with(call->code, "FeatureNot"))
        return INGEST_ERR_UNSUPPORTED;
    return INGEST_ERR_IO;
}

static ingest_status out_of_reach(const ig_call *call, const char *why, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_IO, "cannot %s %s: no answer from %s: %s", call->action,
                       call->object->location, call->object->bucket->host, why);
}

static ingest_status explain(const ig_call *call, ingest_error *err)
{
    const ig_answer *answer = &call->answer;
    if (answer->outcome != IG_ANSWERED)
        return out_of_reach(call, answer->trouble, err);
    const char *hint = "";
    const char *region = ig_answer_header(answer, "x-amz-bucket-region");
    bool elsewhere =
        region && ig_is_host_text(region) && (answer->status / 100 == 3 || answer->status == 400);
    if (elsewhere)
        hint = "; set AWS_REGION to ";
    else if (answer->status / 100 == 3)
        hint = "; redirects are not followed, so name the right endpoint";
    else if (answer->status == 401 || answer->status == 403)
        hint = "; check the credentials, their permissions and this machine's clock";
    return ingest_fail(err, meaning(call), "cannot %s %s: %s answered %ld%s%s%s%s", call->action,
                       call->object->location, call->object->bucket->host, answer->status,
                       *call->code ? " " : "", call->code, hint, elsewhere ? region : "");
}

/* Trouble with a few objects must not stop the others, so it takes many calls in a row. */
static void give_up(ig_bucket *bucket, const ig_answer *last)
{
    if (++bucket->given_up < HOPELESS_CALLS && last->sendings)
        return;
    bucket->down_because =
        last->outcome == IG_ANSWERED ? "it has been failing every request" : last->trouble;
    bucket->down_until = ig_steady_now() + DOWN_TIME;
}

ingest_status ig_call_send(ig_call *call, ingest_error *err)
{
    ig_bucket *bucket = call->object->bucket;
    if (ig_steady_now() < bucket->down_until)
        return out_of_reach(call, bucket->down_because, err);
    ig_backoff backoff = {};
    const char *refused = nullptr;
    for (;;) {
        ig_attempt attempt = {.call = call, .refused = refused};
        ingest_status status = sign_and_send(&attempt, err);
        ingest_buffer_free(&attempt.path);
        ingest_buffer_free(&attempt.query);
        IG_TRY(status);
        IG_TRY(read_answer(call, err));
        if (!ig_answer_may_pass(&call->answer))
            bucket->given_up = 0;
        if (succeeded(call))
            return INGEST_OK;
        if (call->answer.status == 401 && attempt.token && !refused)
            refused = attempt.token;
        else if (!may_pass(call) || !ig_backoff_wait(&backoff, &call->answer))
            break;
    }
    if (ig_answer_may_pass(&call->answer))
        give_up(bucket, &call->answer);
    return explain(call, err);
}

ingest_status ig_call_send_manifest(ig_call *call, const char *element, const ig_upload *upload,
                                    ingest_error *err)
{
    const char *body =
        ig_arena_format(&call->arena, "<?xml version=\"1.0\" encoding=\"utf-8\"?><%s>%s</%s>",
                        element, upload->manifest.data, element);
    if (!body)
        return ig_no_memory(err);
    ig_call_body(call, body, strlen(body));
    call->request.lengthy = true;
    return ig_call_send(call, err);
}

bool ig_call_was_repeated(const ig_call *call)
{
    return call->answer.sendings > 1;
}

ingest_status ig_call_written(const ig_call *call, uint64_t size, ig_version *out,
                              ingest_error *err)
{
    const char *etag = ig_xml_text(call->document, "ETag");
    return ig_version_make(call->object, size,
                           *etag ? etag : ig_answer_header(&call->answer, "etag"), out, err);
}

ingest_status ig_call_garbled(const ig_call *call, const char *what, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_IO, "cannot %s %s: %s answered with %s", call->action,
                       call->object->location, call->object->bucket->host, what);
}
