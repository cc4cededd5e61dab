/* How the Blob service spells its requests. */
#include "storage/azure/azure.h"

#include "base/clock.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>

#define WRITER_HEADER "x-ms-meta-ingestwriter"
/* How long a copy may go on without moving a byte. */
constexpr int64_t COPY_PATIENCE = 2 * IG_MINUTE;

static bool is_directory(const ig_xml *blob)
{
    return strcmp(ig_xml_text(ig_xml_child(blob, "Properties"), "ResourceType"), "directory") ==
               0 ||
           strcmp(ig_xml_text(ig_xml_child(blob, "Metadata"), "hdi_isfolder"), "true") == 0;
}

static ingest_status list(ig_call *call, const ig_list_query *query, ig_page *page,
                          ingest_error *err)
{
    call->root = "EnumerationResults";
    ig_pairs_add(&call->query, "restype", "container");
    ig_pairs_add(&call->query, "comp", "list");
    ig_pairs_add(&call->query, "include", "metadata");
    ig_pairs_add(&call->query, "prefix", *query->prefix ? query->prefix : nullptr);
    ig_pairs_add(&call->query, "delimiter", query->delimiter);
    ig_pairs_add(&call->query, "marker", query->marker);
    IG_TRY(ig_call_send(call, err));

    const ig_xml *blobs = ig_xml_child(call->document, "Blobs");
    for (const ig_xml *blob = blobs ? blobs->first : nullptr; blob; blob = blob->next) {
        const ig_xml *name = ig_xml_is(blob, "Blob") ? ig_xml_child(blob, "Name") : nullptr;
        if (!name || is_directory(blob))
            continue;
        if (name->encoded)
            ig_url_decode(name->text, false);
        const ig_xml *facts = ig_xml_child(blob, "Properties");
        ig_page_add(page, call,
                    (ig_listed){name->text, ig_xml_text(facts, "Etag"),
                                ig_xml_text(facts, "Content-Length"),
                                ig_xml_text(facts, "Last-Modified")});
    }
    page->next = ig_xml_text(call->document, "NextMarker");
    return INGEST_OK;
}

static ingest_status put_part(const ig_upload *upload, unsigned number, const ingest_buffer *bytes,
                              ingest_buffer *line, ingest_error *err)
{
    /* Two writers of one name share its uncommitted blocks, so the ids name the writer. */
    char plain[64];
    unsigned char id[2 * sizeof plain];
    int size = snprintf(plain, sizeof plain, "%s-%05u", upload->writer, number);
    EVP_EncodeBlock(id, (const unsigned char *)plain, size);
    ig_buffer_format(line, "<Latest>%s</Latest>", (const char *)id);

    ig_call call;
    ig_call_start(&call, "PUT", &upload->object, "write");
    ig_pairs_add(&call.query, "comp", "block");
    ig_pairs_add(&call.query, "blockid", (const char *)id);
    ig_call_body(&call, bytes->data, bytes->size);
    return ig_call_end(&call, ig_call_send(&call, err));
}

static ingest_status complete(ig_call *call, const ig_upload *upload, ingest_error *err)
{
    ig_pairs_add(&call->query, "comp", "blocklist");
    ig_call_header(call, WRITER_HEADER, upload->writer);
    return ig_call_send_manifest(call, "BlockList", upload, err);
}

/* Turns `call` into the last look at the copy, so that its answer has the final ETag. */
static ingest_status await_copy(ig_call *call, ingest_error *err)
{
    char progress[64] = "";
    int64_t moved_at = ig_steady_now();
    for (int64_t pause = 20 * IG_MILLISECOND;
         ig_answer_has(&call->answer, "x-ms-copy-status", "pending");) {
        const char *now = ig_answer_header(&call->answer, "x-ms-copy-progress");
        if (now && strcmp(now, progress) != 0) {
            snprintf(progress, sizeof progress, "%s", now);
            moved_at = ig_steady_now();
        }
        if (ig_steady_now() - moved_at > COPY_PATIENCE)
            return ig_call_garbled(call, "a copy that makes no progress", err);
        ig_sleep(pause);
        if (pause < IG_SECOND)
            pause *= 2;
        const ig_object *to = call->object;
        ig_call_end(call, INGEST_OK);
        ig_call_start(call, "HEAD", to, "copy to");
        ingest_status status = ig_call_send(call, err);
        if (status != INGEST_OK)
            return status == INGEST_ERR_MEMORY ? status : INGEST_ERR_IO;
    }
    if (ig_answer_has(&call->answer, "x-ms-copy-status", "success"))
        return INGEST_OK;
    /* A failed copy leaves an empty blob, which must not pass for the file. */
    ig_version remains;
    if ((ig_answer_has(&call->answer, "x-ms-copy-status", "failed") ||
         ig_answer_has(&call->answer, "x-ms-copy-status", "aborted")) &&
        ig_call_written(call, 0, &remains, nullptr) == INGEST_OK)
        ig_object_delete(call->object, &remains, nullptr);
    return ig_call_garbled(call, "a copy that did not succeed", err);
}

static ingest_status copy(ig_call *call, const ig_object *from, const ig_version *version,
                          ingest_error *err)
{
    const ig_azure *azure = (const ig_azure *)from->bucket->remote;
    ingest_buffer source = {};
    ig_buffer_text(&source, from->bucket->origin);
    ig_object_path(&source, from);
    /* Within an account, a key or a token covers the source too. */
    if (ig_azure_login_for(azure, from->bucket->account) == IG_BY_SAS)
        ig_buffer_format(&source, "?%s", azure->sas);
    ig_call_header(call, "x-ms-copy-source", ig_call_keep(call, &source));
    ig_call_header(call, "x-ms-source-if-match", version->etag);
    IG_TRY(ig_call_send(call, err));
    return await_copy(call, err);
}

static void release(ig_remote *remote)
{
    ig_principal *principal = &((ig_azure *)remote)->principal;
    free(principal->header);
    pthread_mutex_destroy(&principal->lock);
}

static const ig_dialect dialect = {
    .scheme = "az",
    .writer_header = WRITER_HEADER,
    .put_header = {"x-ms-blob-type", "BlockBlob"},
    .largest_copy = UINT64_MAX,
    .resolve = ig_azure_resolve,
    .sign = ig_azure_sign,
    .list = list,
    .put_part = put_part,
    .complete = complete,
    .copy = copy,
    .release = release,
};

ingest_status ingest_storage_azure(ingest_storage *out, ingest_error *err)
{
    ig_azure *azure = (ig_azure *)ig_remote_new(&dialect, sizeof *azure);
    if (!azure)
        return ig_no_memory(err);
    pthread_mutex_init(&azure->principal.lock, nullptr);
    ig_azure_read_settings(azure);
    return ig_remote_publish(&azure->remote, out, err);
}
