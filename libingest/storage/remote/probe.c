/*
 * Servers that imitate S3 or Azure may accept a condition and ignore it. So before a condition is
 * relied on, a request that it must stop is made on a scratch object.
 */
#include "storage/remote/remote.h"

#include "base/text.h"

typedef struct scratch {
    ig_object object;
    ig_object copy;
    ingest_buffer bytes;
    ig_version version;
    ig_version other; /* one that it does not have */
} scratch;

/* The trials give INGEST_OK if a request that the server should have refused went through. */
static ingest_status try_put(scratch *s, ingest_error *err)
{
    ig_version written;
    return ig_object_put(&s->object, false, &s->bytes, &written, err);
}

static ingest_status try_complete(scratch *s, ingest_error *err)
{
    ig_upload upload;
    ig_version written;
    ig_upload_start(&upload, &s->object, false);
    ingest_status status = ig_upload_begin_parts(&upload, err);
    if (status == INGEST_OK)
        status = s->object.bucket->remote->dialect->put_part(&upload, 1, &s->bytes,
                                                             &upload.manifest, err);
    if (status == INGEST_OK)
        status = ig_upload_complete(&upload, s->bytes.size, &written, err);
    ig_upload_end(&upload);
    return status;
}

static ingest_status try_copy(scratch *s, ingest_error *err)
{
    ig_version written;
    ingest_status status = ig_object_copy(&s->object, &s->other, &s->copy, &written, err);
    if (status == INGEST_ERR_CHANGED) {
        status = ig_object_put(&s->copy, true, &(ingest_buffer){}, &written, err);
        if (status == INGEST_OK)
            status = ig_object_copy(&s->object, &s->version, &s->copy, &written, err);
    }
    ig_object_delete(&s->copy, nullptr, nullptr);
    return status;
}

static ingest_status try_delete(scratch *s, ingest_error *err)
{
    return ig_object_delete(&s->object, &s->other, err);
}

static ingest_status try_on(scratch *s, ig_condition condition, ig_verdict *verdict,
                            ingest_error *err)
{
    static ingest_status (*const trials[IG_CONDITIONS])(scratch *, ingest_error *) = {
        [IG_PUT_IF_ABSENT] = try_put,
        [IG_COMPLETE_IF_ABSENT] = try_complete,
        [IG_COPY_IF_ABSENT] = try_copy,
        [IG_DELETE_IF_MATCH] = try_delete,
    };
    IG_TRY(ig_object_put(&s->object, true, &s->bytes, &s->version, err));
    s->other = s->version;
    char *digit = &s->other.etag[strlen(s->other.etag) - 2];
    *digit = *digit == '0' ? '1' : '0';
    ingest_error why;
    ingest_status status = trials[condition](s, &why);
    ig_object_delete(&s->object, nullptr, nullptr);
    if (status == INGEST_ERR_IO || status == INGEST_ERR_MEMORY)
        return ingest_fail(err, status, "%s", why.message);
    ingest_status refusal =
        condition == IG_DELETE_IF_MATCH ? INGEST_ERR_CHANGED : INGEST_ERR_EXISTS;
    *verdict = status == refusal ? IG_HONOURED : IG_IGNORED;
    return INGEST_OK;
}

static ig_object sibling(ig_arena *arena, const ig_object *near, const char *tag, const char *end)
{
    int folder = (int)(ig_base_name(near->key) - near->location);
    const char *location =
        ig_arena_format(arena, "%.*s" IG_PROBE_PREFIX "%s%s", folder, near->location, tag, end);
    return (ig_object){near->bucket, location,
                       location ? location + (near->key - near->location) : nullptr};
}

static ingest_status try_near(const ig_object *near, const char *tag, ig_condition condition,
                              ig_verdict *verdict, ingest_error *err)
{
    ig_arena arena = {};
    char content[] = "probe";
    scratch s = {.object = sibling(&arena, near, tag, ""),
                 .copy = sibling(&arena, near, tag, "-copy"),
                 .bytes = {.data = content, .size = sizeof content - 1}};
    ingest_status status = arena.failed ? ig_no_memory(err) : try_on(&s, condition, verdict, err);
    ig_arena_free(&arena);
    return status;
}

/*
 * The usual name is the same for everyone, so that the next probe clears away what a killed one
 * left. Another worker's probe can then make a trial fail or go through, but cannot make a server
 * refuse what it would allow. So only a refusal is final, and the rest is tried again in private.
 */
static ingest_status find_out(const ig_object *near, ig_condition condition, ig_verdict *verdict,
                              ingest_error *err)
{
    ingest_error why;
    ingest_status status = try_near(near, "", condition, verdict, &why);
    bool has_fallback = condition == IG_COPY_IF_ABSENT || condition == IG_DELETE_IF_MATCH;
    if (status == INGEST_OK && (*verdict == IG_HONOURED || has_fallback))
        return INGEST_OK;
    if (status == INGEST_ERR_MEMORY)
        return ig_no_memory(err);
    char tag[IG_UUID_SIZE + 1] = "-";
    ig_uuid(tag + 1);
    return try_near(near, tag, condition, verdict, err);
}

ingest_status ig_probe(const ig_object *near, ig_condition condition, bool *honoured,
                       ingest_error *err)
{
    ig_bucket *bucket = near->bucket;
    ingest_status status = INGEST_OK;
    ig_verdict verdict = bucket->verdicts[condition];
    if (verdict == IG_UNTRIED) {
        unsigned failures = bucket->failed_probes;
        pthread_mutex_lock(&bucket->probing);
        verdict = bucket->verdicts[condition];
        /* Those who queued behind a probe share its failure, and do not each repeat it in turn. */
        if (verdict == IG_UNTRIED && failures == bucket->failed_probes &&
            find_out(near, condition, &verdict, &bucket->probe_failure) != INGEST_OK) {
            verdict = IG_UNTRIED;
            bucket->failed_probes++;
        }
        if (verdict == IG_UNTRIED)
            status =
                ingest_fail(err, bucket->probe_failure.status, "%s", bucket->probe_failure.message);
        bucket->verdicts[condition] = verdict;
        pthread_mutex_unlock(&bucket->probing);
    }
    *honoured = verdict == IG_HONOURED;
    return status;
}

ingest_status ig_probe_require(const ig_object *near, ig_condition condition, ingest_error *err)
{
    bool honoured;
    IG_TRY(ig_probe(near, condition, &honoured, err));
    if (honoured)
        return INGEST_OK;
    return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                       "cannot write %s: %s does not honour create-if-absent (If-None-Match: *)%s, "
                       "so writers could overwrite each other; upgrade it or use another store",
                       near->location, near->bucket->host,
                       condition == IG_COMPLETE_IF_ABSENT ? " for uploads in parts" : "");
}
