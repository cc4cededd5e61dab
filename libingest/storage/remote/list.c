/* Finding objects, and what is known of them. */
#include "storage/remote/remote.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

/* S3 lists ISO times; Azure and all headers use HTTP's. */
static int64_t parse_time(const ig_object *place, const char *text)
{
    int64_t time;
    if (ig_parse_time(text, &time))
        return time;
    time_t seconds = place->bucket->remote->http.curl.getdate(text, nullptr);
    return seconds < 0 ? 0 : seconds * IG_SECOND;
}

static bool is_folder_key(const char *key)
{
    return !*ig_base_name(key);
}

ingest_status ig_call_facts(const ig_call *call, ig_facts *out, ingest_error *err)
{
    const ig_answer *answer = &call->answer;
    const ig_object *object = call->object;
    *out = (ig_facts){};
    if (is_folder_key(object->key) || ig_answer_has(answer, "x-ms-meta-hdi_isfolder", "true") ||
        ig_answer_has(answer, "x-ms-resource-type", "directory"))
        return ingest_fail(err, INGEST_ERR_NOT_FOUND, "%s is a folder, not a file",
                           object->location);
    const char *range = ig_answer_header(answer, "content-range");
    const char *length = range ? ig_base_name(range) : ig_answer_header(answer, "content-length");
    const char *modified = ig_answer_header(answer, "last-modified");
    const char *writer = ig_answer_header(answer, object->bucket->remote->dialect->writer_header);
    out->modified = modified ? parse_time(object, modified) : 0;
    snprintf(out->writer, sizeof out->writer, "%s", writer ? writer : "");
    return ig_version_make(object, length ? strtoull(length, nullptr, 10) : answer->body.size,
                           ig_answer_header(answer, "etag"), &out->version, err);
}

ingest_status ig_object_head(const ig_object *object, ig_facts *out, ingest_error *err)
{
    ig_call call;
    ig_call_start(&call, "HEAD", object, "find");
    ingest_status status = ig_call_send(&call, err);
    return ig_call_end(&call, status == INGEST_OK ? ig_call_facts(&call, out, err) : status);
}

ingest_status ig_object_check(const ig_object *object, const ig_version *version, ingest_error *err)
{
    ig_facts facts;
    IG_TRY(ig_object_head(object, &facts, err));
    return ig_version_equal(&facts.version, version) ? INGEST_OK : ig_object_changed(object, err);
}

static void describe(const char *name, const ig_facts *facts, ingest_entry *entry)
{
    *entry = (ingest_entry){.name = name,
                            .size = facts->version.size,
                            .modified = facts->modified,
                            .changed = facts->modified};
    ig_version_format(&facts->version, entry->version);
}

ingest_status ig_remote_stat(void *self, const char *path, ingest_entry *entry, ingest_error *err)
{
    ig_object object;
    ig_facts facts;
    IG_TRY(ig_object_at(self, path, &object, err));
    IG_TRY(ig_object_head(&object, &facts, err));
    describe(path, &facts, entry);
    return INGEST_OK;
}

/* A key may hold "." or ".." between slashes, and would then lead out of a local archive. */
static bool has_dot_segment(const char *name)
{
    for (;; name++) {
        size_t size = strcspn(name, "/");
        if (size && size <= 2 && strspn(name, ".") == size)
            return true;
        name += size;
        if (!*name)
            return false;
    }
}

void ig_page_add(ig_page *page, ig_call *call, ig_listed listed)
{
    ig_listed *kept = ig_arena_alloc(&call->arena, sizeof *kept);
    if (ig_list_add(&page->objects, &call->arena, kept))
        *kept = listed;
}

typedef struct listing {
    ig_object folder;
    ig_arena arena;
    ig_list_query query;
    ingest_entry_fn each;
    void *context;
} listing;

static ingest_status report(const listing *list, const ig_listed *listed, ingest_error *err)
{
    const ig_list_query *query = &list->query;
    if (!ig_starts_with(listed->key, query->prefix) || is_folder_key(listed->key) ||
        ig_starts_with(ig_base_name(listed->key), IG_PROBE_PREFIX) ||
        (query->after && strcmp(listed->key, query->after) <= 0))
        return INGEST_OK;
    ig_facts facts = {.modified = parse_time(&list->folder, listed->modified)};
    IG_TRY(ig_version_make(&list->folder, strtoull(listed->size, nullptr, 10), listed->etag,
                           &facts.version, err));
    ingest_entry entry;
    describe(listed->key + strlen(query->prefix), &facts, &entry);
    entry.special = has_dot_segment(entry.name);
    return list->each(list->context, &entry, err);
}

static ingest_status list_page(listing *list, ig_call *call, ingest_error *err)
{
    ig_page page = {};
    IG_TRY(list->folder.bucket->remote->dialect->list(call, &list->query, &page, err));
    IG_TRY(ig_arena_status(&call->arena, err));
    if (list->query.marker && strcmp(page.next, list->query.marker) == 0)
        return ig_call_garbled(call, "the same page twice", err);
    for (size_t i = 0; i < page.objects.count; i++)
        IG_TRY(report(list, page.objects.items[i], err));
    list->query.marker = *page.next ? ig_arena_text(&list->arena, page.next) : nullptr;
    return ig_arena_status(&list->arena, err);
}

ingest_status ig_remote_list(void *self, const char *folder, const char *after, unsigned flags,
                             ingest_entry_fn each, void *context, ingest_error *err)
{
    listing list = {.each = each, .context = context};
    IG_TRY(ig_object_at(self, folder, &list.folder, err));
    const char *key = list.folder.key;
    const char *slash = is_folder_key(key) ? "" : "/";
    list.query = (ig_list_query){
        .prefix = ig_arena_format(&list.arena, "%s%s", key, slash),
        .after = after ? ig_arena_format(&list.arena, "%s%s%s", key, slash, after) : nullptr,
        .delimiter = flags & INGEST_LIST_RECURSIVE ? nullptr : "/",
    };
    ingest_status status = ig_arena_status(&list.arena, err);
    for (bool more = true; more && status == INGEST_OK; more = list.query.marker != nullptr) {
        ig_call call;
        ig_call_start(&call, "GET", &list.folder, "list");
        call.on_bucket = true;
        status = ig_call_end(&call, list_page(&list, &call, err));
    }
    ig_arena_free(&list.arena);
    return status;
}
