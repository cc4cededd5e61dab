/* How S3 spells its requests. */
#include "storage/s3/s3.h"

#include "base/text.h"

#include <stdlib.h>

#define WRITER_HEADER "x-amz-meta-ingestwriter"

static ingest_status resolve(ig_bucket *bucket, const char *authority, ingest_error *err)
{
    const ig_s3 *s3 = (const ig_s3 *)bucket->remote;
    ig_arena *arena = &bucket->remote->arena;
    if (strpbrk(authority, "@:"))
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "an S3 location is s3://BUCKET/KEY; a server goes in AWS_ENDPOINT_URL, "
                           "and a login in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    if (!s3->key_id || !s3->secret)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "no credentials for s3://%s: set AWS_ACCESS_KEY_ID and "
                           "AWS_SECRET_ACCESS_KEY",
                           authority);
    if (!ig_is_host_text(s3->region))
        return ingest_fail(err, INGEST_ERR_CONFIG, "AWS_REGION must be a name like eu-west-1");
    bucket->account = "";
    bucket->name = ig_arena_text(arena, authority);
    if (!bucket->name)
        return ig_no_memory(err);
    if (s3->endpoint)
        return ig_bucket_place(bucket, s3->endpoint, true, "AWS_ENDPOINT_URL", err);
    /* Amazon's certificates cover one label, so a name with a dot cannot be part of the host. */
    bool in_host = ig_is_host_text(authority) && !strchr(authority, '.');
    const char *endpoint = ig_arena_format(arena, "https://%s%ss3.%s.amazonaws.com%s",
                                           in_host ? authority : "", in_host ? "." : "", s3->region,
                                           ig_starts_with(s3->region, "cn-") ? ".cn" : "");
    return ig_bucket_place(bucket, endpoint, !in_host, "the S3 endpoint", err);
}

static ingest_status list(ig_call *call, const ig_list_query *query, ig_page *page,
                          ingest_error *err)
{
    call->root = "ListBucketResult";
    ig_pairs_add(&call->query, "list-type", "2");
    ig_pairs_add(&call->query, "encoding-type", "url");
    ig_pairs_add(&call->query, "prefix", query->prefix);
    ig_pairs_add(&call->query, "delimiter", query->delimiter);
    ig_pairs_add(&call->query, "start-after", query->marker ? nullptr : query->after);
    ig_pairs_add(&call->query, "continuation-token", query->marker);
    IG_TRY(ig_call_send(call, err));

    const ig_xml *result = call->document;
    bool encoded = strcmp(ig_xml_text(result, "EncodingType"), "url") == 0;
    for (const ig_xml *item = result->first; item; item = item->next) {
        const ig_xml *key = ig_xml_is(item, "Contents") ? ig_xml_child(item, "Key") : nullptr;
        if (!key)
            continue;
        if (encoded)
            ig_url_decode(key->text, true);
        ig_page_add(page, call,
                    (ig_listed){key->text, ig_xml_text(item, "ETag"), ig_xml_text(item, "Size"),
                                ig_xml_text(item, "LastModified")});
    }
    bool more = strcmp(ig_xml_text(result, "IsTruncated"), "true") == 0;
    page->next = more ? ig_xml_text(result, "NextContinuationToken") : "";
    return more && !*page->next ? ig_call_garbled(call, "no way to the next page", err) : INGEST_OK;
}

static ingest_status begin_parts(ig_upload *upload, ingest_error *err)
{
    ig_call call;
    ig_call_start(&call, "POST", &upload->object, "write");
    call.root = "InitiateMultipartUploadResult";
    ig_pairs_add(&call.query, "uploads", "");
    ig_call_header(&call, WRITER_HEADER, upload->writer);
    ingest_status status = ig_call_send(&call, err);
    if (status == INGEST_OK && !(upload->id = strdup(ig_xml_text(call.document, "UploadId"))))
        status = ig_no_memory(err);
    return ig_call_end(&call, status);
}

static void start_part(ig_call *call, const ig_upload *upload, unsigned number)
{
    ig_call_start(call, "PUT", &upload->object, "write");
    ig_pairs_add(&call->query, "partNumber", ig_arena_format(&call->arena, "%u", number));
    ig_pairs_add(&call->query, "uploadId", upload->id);
}

static ingest_status send_part(ig_call *call, unsigned number, ingest_buffer *line,
                               ingest_error *err)
{
    ig_version part;
    IG_TRY(ig_call_send(call, err));
    IG_TRY(ig_call_written(call, 0, &part, err));
    ig_buffer_format(line, "<Part><PartNumber>%u</PartNumber><ETag>%s</ETag></Part>", number,
                     part.etag);
    return INGEST_OK;
}

static ingest_status put_part(const ig_upload *upload, unsigned number, const ingest_buffer *bytes,
                              ingest_buffer *line, ingest_error *err)
{
    ig_call call;
    start_part(&call, upload, number);
    ig_call_body(&call, bytes->data, bytes->size);
    return ig_call_end(&call, send_part(&call, number, line, err));
}

static ingest_status complete(ig_call *call, const ig_upload *upload, ingest_error *err)
{
    call->request.method = "POST";
    call->root = "CompleteMultipartUploadResult";
    ig_pairs_add(&call->query, "uploadId", upload->id);
    return ig_call_send_manifest(call, "CompleteMultipartUpload", upload, err);
}

static void abort_parts(const ig_upload *upload)
{
    ig_call call;
    ig_call_start(&call, "DELETE", &upload->object, "abandon");
    ig_pairs_add(&call.query, "uploadId", upload->id);
    ig_call_end(&call, ig_call_send(&call, nullptr));
}

static void name_source(ig_call *call, const ig_object *from, const ig_version *version)
{
    ingest_buffer source = {};
    ig_buffer_format(&source, "/%s/", from->bucket->name);
    ig_url_encode(&source, from->key, "/");
    ig_call_header(call, "x-amz-copy-source", ig_call_keep(call, &source));
    ig_call_header(call, "x-amz-copy-source-if-match", version->etag);
    call->request.lengthy = version->size > 16 << 20;
}

static ingest_status copy(ig_call *call, const ig_object *from, const ig_version *version,
                          ingest_error *err)
{
    call->root = "CopyObjectResult";
    name_source(call, from, version);
    return ig_call_send(call, err);
}

static ingest_status copy_part(ig_upload *upload, unsigned number, const ig_object *from,
                               const ig_version *version, const char *range, ingest_error *err)
{
    ig_call call;
    start_part(&call, upload, number);
    call.root = "CopyPartResult";
    name_source(&call, from, version);
    /* Amazon refuses a range on a source of 5 MB or less, which is always copied whole. */
    ig_call_header(&call, "x-amz-copy-source-range", version->size > 8 << 20 ? range : nullptr);
    return ig_call_end(&call, send_part(&call, number, &upload->manifest, err));
}

static const ig_dialect dialect = {
    .scheme = "s3",
    .writer_header = WRITER_HEADER,
    /* Up to 5 GB is allowed, but the server may keep silent while it copies. */
    .largest_copy = 256 << 20,
    .resolve = resolve,
    .sign = ig_s3_sign,
    .list = list,
    .begin_parts = begin_parts,
    .put_part = put_part,
    .complete = complete,
    .abort_parts = abort_parts,
    .copy = copy,
    .copy_part = copy_part,
};

ingest_status ingest_storage_s3(ingest_storage *out, ingest_error *err)
{
    ig_remote *remote = ig_remote_new(&dialect, sizeof(ig_s3));
    if (!remote)
        return ig_no_memory(err);
    ig_s3 *s3 = (ig_s3 *)remote;
    s3->key_id = ig_remote_setting(remote, "AWS_ACCESS_KEY_ID");
    s3->secret = ig_remote_setting(remote, "AWS_SECRET_ACCESS_KEY");
    s3->session = ig_remote_setting(remote, "AWS_SESSION_TOKEN");
    s3->endpoint = ig_remote_setting(remote, "AWS_ENDPOINT_URL_S3 AWS_ENDPOINT_URL AWS_ENDPOINT");
    s3->region = ig_remote_setting(remote, "AWS_REGION AWS_DEFAULT_REGION");
    if (!s3->region)
        s3->region = "us-east-1";
    remote->http.trusted = ig_remote_setting(remote, "AWS_CA_BUNDLE SSL_CERT_FILE");
    return ig_remote_publish(remote, out, err);
}
