/* The storage itself: its settings, and how locations and versions are spelled. */
#include "storage/remote/remote.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { BACKGROUND_DOWNLOADS = 12, BACKGROUND_UPLOADS = 8 };

/* An object is durable once the server has acknowledged it. */
static ingest_status sync_nothing(void *, const char *const *, size_t, ingest_error *)
{
    return INGEST_OK;
}

static void destroy(void *self)
{
    ig_remote *remote = self;
    if (remote->dialect->release)
        remote->dialect->release(remote);
    ig_http_free(&remote->http);
    ig_map_free(&remote->buckets);
    ig_arena_free(&remote->arena);
    pthread_mutex_destroy(&remote->lock);
    free(remote);
}

static const ingest_storage_vtable vtable = {
    .struct_size = sizeof vtable,
    .flags = INGEST_STORAGE_REMOTE,
    .list = ig_remote_list,
    .stat = ig_remote_stat,
    .open = ig_remote_open,
    .read = ig_remote_read,
    .close = ig_remote_close,
    .create = ig_remote_create,
    .append = ig_remote_append,
    .finish = ig_remote_finish,
    .discard = ig_remote_discard,
    .move = ig_remote_move,
    .remove = ig_remote_remove,
    .sync = sync_nothing,
    .destroy = destroy,
};

ig_remote *ig_remote_new(const ig_dialect *dialect, size_t size)
{
    ig_remote *remote = calloc(1, size);
    if (!remote)
        return nullptr;
    remote->dialect = dialect;
    remote->downloads = BACKGROUND_DOWNLOADS;
    remote->uploads = BACKGROUND_UPLOADS;
    pthread_mutex_init(&remote->lock, nullptr);
    pthread_mutex_init(&remote->http.lock, nullptr);
    return remote;
}

ingest_status ig_remote_publish(ig_remote *remote, ingest_storage *out, ingest_error *err)
{
    ingest_status status =
        remote->arena.failed ? ig_no_memory(err) : ig_curl_bind(&remote->http.curl, err);
    if (status != INGEST_OK) {
        destroy(remote);
        return status;
    }
    *out = (ingest_storage){.scheme = remote->dialect->scheme, .vtable = &vtable, .self = remote};
    return INGEST_OK;
}

const char *ig_remote_setting(ig_remote *remote, const char *names)
{
    while (*names) {
        char name[64];
        int length = (int)strcspn(names, " ");
        snprintf(name, sizeof name, "%.*s", length, names);
        names += length + (names[length] == ' ');
        const char *value = getenv(name);
        if (!value)
            continue;
        /* A secret that came from a file often ends in a line break. */
        value += strspn(value, " \t\r\n");
        size_t size = strlen(value);
        while (size && (unsigned char)value[size - 1] <= ' ')
            size--;
        if (size)
            return ig_arena_copy(&remote->arena, value, size);
    }
    return nullptr;
}

bool ig_is_host_text(const char *text)
{
    return *text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789.-")];
}

ingest_status ig_bucket_place(ig_bucket *bucket, const char *endpoint, bool name_in_path,
                              const char *source, ingest_error *err)
{
    if (!endpoint)
        return ig_no_memory(err);
    size_t scheme = ig_starts_with(endpoint, "https://")  ? 8
                    : ig_starts_with(endpoint, "http://") ? 7
                                                          : 0;
    size_t origin = scheme + strcspn(endpoint + scheme, "/");
    /* The text is not shown: a login or a query in it would be a secret. */
    if (!scheme || origin == scheme || strpbrk(endpoint, "@?# \r\n"))
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "%s must look like https://HOST[:PORT][/PATH], with no login or query",
                           source);
    ingest_buffer path = {};
    ig_buffer_text(&path, endpoint + origin);
    while (path.size && path.data[path.size - 1] == '/')
        ig_buffer_truncate(&path, path.size - 1);
    if (name_in_path) {
        ig_buffer_char(&path, '/');
        ig_url_encode(&path, bucket->name, "");
    }
    ig_arena *arena = &bucket->remote->arena;
    bucket->origin = ig_arena_copy(arena, endpoint, origin);
    bucket->path = path.failed ? nullptr : ig_arena_text(arena, path.data);
    ingest_buffer_free(&path);
    if (!bucket->origin || !bucket->path)
        return ig_no_memory(err);
    bucket->host = bucket->origin + scheme;
    return INGEST_OK;
}

static ingest_status add_bucket(ig_remote *remote, const char *authority, ig_bucket **out,
                                ingest_error *err)
{
    ig_bucket found = {.remote = remote};
    IG_TRY(remote->dialect->resolve(&found, authority, err));
    *out = ig_arena_alloc(&remote->arena, sizeof **out);
    if (!*out || !ig_map_put(&remote->buckets, ig_arena_text(&remote->arena, authority), *out))
        return ig_no_memory(err);
    memcpy(*out, &found, sizeof found);
    pthread_mutex_init(&(*out)->probing, nullptr);
    return INGEST_OK;
}

ingest_status ig_object_at(ig_remote *remote, const char *location, ig_object *out,
                           ingest_error *err)
{
    char authority[512];
    const char *start = strstr(location, "://");
    size_t size = start ? strcspn(start + 3, "/") : 0;
    if (!size || size >= sizeof authority) {
        ingest_fail(err, INGEST_ERR_CONFIG, "%s names no bucket or container", location);
        return INGEST_ERR_CONFIG;
    }
    memcpy(authority, start + 3, size);
    authority[size] = '\0';
    const char *key = start + 3 + size;
    *out = (ig_object){.location = location, .key = key + (*key == '/')};

    pthread_mutex_lock(&remote->lock);
    out->bucket = ig_map_get(&remote->buckets, authority);
    ingest_status status =
        out->bucket ? INGEST_OK : add_bucket(remote, authority, &out->bucket, err);
    pthread_mutex_unlock(&remote->lock);
    return status;
}

static bool set_etag(ig_version *version, const char *etag)
{
    etag += *etag == '"';
    size_t size = strcspn(etag, "\"");
    for (size_t i = 0; i < size; i++)
        if (etag[i] <= ' ' || etag[i] > '~')
            return false;
    return size && snprintf(version->etag, sizeof version->etag, "\"%.*s\"", (int)size, etag) <
                       (int)sizeof version->etag;
}

ingest_status ig_version_make(const ig_object *object, uint64_t size, const char *etag,
                              ig_version *out, ingest_error *err)
{
    out->size = size;
    if (etag && size < 1000000000000000U && set_etag(out, etag))
        return INGEST_OK;
    *out->etag = '\0';
    return ingest_fail(err, INGEST_ERR_IO, "%s gave no usable ETag and size for %s",
                       object->bucket->host, object->location);
}

void ig_version_format(const ig_version *version, char out[INGEST_VERSION_SIZE])
{
    snprintf(out, INGEST_VERSION_SIZE, "%" PRIu64 ":%.*s", version->size,
             (int)strlen(version->etag) - 2, version->etag + 1);
}

ingest_status ig_version_parse(const ig_object *object, const char *text, ig_version *out,
                               ingest_error *err)
{
    char *end;
    out->size = strtoull(text, &end, 10);
    return *end == ':' && set_etag(out, end + 1) ? INGEST_OK : ig_object_changed(object, err);
}

bool ig_version_equal(const ig_version *a, const ig_version *b)
{
    return a->size == b->size && strcmp(a->etag, b->etag) == 0;
}

ingest_status ig_object_changed(const ig_object *object, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_CHANGED, "%s has changed", object->location);
}
