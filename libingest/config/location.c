#include "config/location.h"

#include "base/buffer.h"
#include "base/text.h"
#include "config/options.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

size_t ig_scheme_length(const char *location)
{
    size_t length =
        strspn(location, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-");
    return ig_starts_with(location + length, "://") ? length : 0;
}

bool ig_is_postgres_url(const char *location)
{
    return ig_starts_with(location, "postgresql://") || ig_starts_with(location, "postgres://");
}

void ig_url_public(const char *url, ingest_buffer *out)
{
    size_t scheme = ig_scheme_length(url);
    const char *at = scheme ? url + scheme + 3 : url;
    /* Up to the last "@" before the query, in case a password holds a "/" or "@" unescaped. */
    const char *login_end = memrchr(at, '@', (size_t)(strchrnul(strchrnul(at, '/'), '?') - at));
    if (login_end)
        at = login_end + 1;
    size_t host = strcspn(at, "/?&");
    size_t usual_port = ig_ends_with_fold(at, host, ":5432") ? strlen(":5432") : 0;
    for (size_t i = 0; i < host - usual_port; i++)
        ig_buffer_char(out, ig_lower(at[i]));
    at += host;
    ig_buffer_add(out, at, strcspn(at, "?&"));
    for (at = strpbrk(at, "?&"); at; at = strpbrk(at + 1, "&")) {
        static const char *const kept[] = {"host=", "port=", "dbname=", "service=", "options="};
        for (size_t i = 0; i < IG_COUNT(kept); i++)
            if (ig_starts_with(at + 1, kept[i]))
                ig_buffer_format(out, ",%.*s", (int)strcspn(at + 1, "&"), at + 1);
    }
}

const char *ig_below(const char *location, const char *folder)
{
    size_t size = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    if (strncmp(location, folder, size) != 0 || (location[size] && location[size] != '/'))
        return nullptr;
    return location + size + (location[size] == '/');
}

/* In place, on an absolute path. */
static char *normalise(char *path)
{
    if (!path)
        return nullptr;
    char *end = path;
    for (const char *part = path; *(part += strspn(part, "/"));) {
        size_t size = strcspn(part, "/");
        if (size == 2 && part[0] == '.' && part[1] == '.') {
            char *parent = memrchr(path, '/', (size_t)(end - path));
            end = parent ? parent : path;
        } else if (size != 1 || *part != '.') {
            *end++ = '/';
            memmove(end, part, size);
            end += size;
        }
        part += size;
    }
    end[end == path] = '\0';
    return path;
}

const char *ig_real_location(ig_arena *arena, const char *location)
{
    if (*location != '/')
        return location;
    char *existing = ig_arena_text(arena, location);
    if (!existing)
        return nullptr;
    for (char *end = strchr(existing, '\0'); end != existing; end = strrchr(existing, '/')) {
        *end = '\0';
        char real[PATH_MAX];
        if (realpath(existing, real))
            return normalise(ig_arena_join(arena, real, location + (end - existing)));
        if (errno == ENOMEM)
            return nullptr;
    }
    return location;
}

ingest_status ig_set_base(ingest_engine *engine, const char *base, ingest_error *err)
{
    char here[PATH_MAX] = "";
    if (base && ig_scheme_length(base))
        return ingest_fail(err, INGEST_ERR_CONFIG, "\"base\" must be a local folder");
    if ((!base || *base != '/') && !getcwd(here, sizeof here))
        return ig_fail_errno(err, errno, "find", "the working directory");
    /* With links followed, ".." in a relative path means what it does to a shell in that folder. */
    const char *path = ig_arena_join(&engine->arena, here, base ? base : "");
    path = path ? ig_real_location(&engine->arena, path) : nullptr;
    engine->base = normalise(ig_arena_text(&engine->arena, path));
    return engine->base ? INGEST_OK : ig_no_memory(err);
}

static bool is_url(const char *text)
{
    return ig_scheme_length(text) && !ig_starts_with(text, "file:///");
}

ingest_status ig_resolve_path(ingest_engine *engine, const char *key, const char *text,
                              const char **path, ingest_error *err)
{
    *path = text;
    if (is_url(text))
        return ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" must be a local path", key);
    if (strcmp(text, "~") == 0 || ig_starts_with(text, "~/"))
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "\"%s\" starts with ~, which only a shell expands; write ${HOME}", key);
    if (ig_scheme_length(text))
        text += strlen("file://");
    *path = normalise(ig_arena_join(&engine->arena, *text == '/' ? "" : engine->base, text));
    if (!*path)
        return ig_no_memory(err);
    if (strcmp(*path, "/") == 0)
        return ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" must not be the root folder", key);
    return INGEST_OK;
}

static ingest_status resolve_url(ig_arena *arena, const char *key, const char *text,
                                 const char **out, ingest_error *err)
{
    size_t scheme = ig_scheme_length(text);
    const char *host = text + scheme + 3;
    size_t host_size = strcspn(host, "/");
    const char *colon = memchr(host, ':', host_size);
    if (strchr(host, '?') || (colon && strchr(colon, '@')))
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "\"%s\" holds a password or a query, which would reach the audit log; "
                           "give credentials in environment variables",
                           key);
    if (!host_size)
        return ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" names no bucket or container", key);
    size_t size = strlen(text);
    while (text[size - 1] == '/')
        size--;
    char *url = ig_arena_copy(arena, text, size);
    if (!url)
        return ig_no_memory(err);
    for (size_t i = 0; i < scheme; i++)
        url[i] = ig_lower(url[i]);
    *out = url;
    return INGEST_OK;
}

static ingest_status add_built_in_storage(ingest_engine *engine, const char *key,
                                          const char *scheme, ingest_error *err)
{
    static const struct {
        const char *scheme;
        ingest_status (*open)(ingest_storage *out, ingest_error *err);
    } built_in[] = {{"file", ingest_storage_local},
                    {"s3", ingest_storage_s3},
                    {"az", ingest_storage_azure},
                    {"abfss", ingest_storage_azure}};
    for (size_t i = 0; i < IG_COUNT(built_in); i++) {
        if (strcmp(scheme, built_in[i].scheme) != 0)
            continue;
        ingest_storage storage;
        IG_TRY(ig_fail_within(built_in[i].open(&storage, err), "for", key, err));
        storage.scheme = built_in[i].scheme;
        return ig_engine_add_storage(engine, storage, err);
    }
    return ingest_fail(err, INGEST_ERR_CONFIG,
                       "\"%s\" must be a path or an s3://, az:// or abfss:// URL, not %s://", key,
                       scheme);
}

ingest_status ig_resolve_place(ingest_engine *engine, const char *key, const char *text,
                               ig_place *place, ingest_error *err)
{
    const char *scheme = "file";
    if (is_url(text)) {
        IG_TRY(resolve_url(&engine->arena, key, text, &place->path, err));
        scheme = ig_arena_copy(&engine->arena, place->path, ig_scheme_length(text));
        if (!scheme)
            return ig_no_memory(err);
    } else {
        IG_TRY(ig_resolve_path(engine, key, text, &place->path, err));
    }
    if (!ig_engine_storage(engine, scheme))
        IG_TRY(add_built_in_storage(engine, key, scheme, err));
    place->storage = ig_engine_storage(engine, scheme);
    return INGEST_OK;
}

const char *ig_short_location(ingest_engine *engine, const char *location)
{
    const char *rest = ig_below(location, engine->base);
    if (!rest) {
        const char *real = ig_real_location(&engine->arena, location);
        if (!real)
            return nullptr;
        rest = ig_below(real, engine->base);
    }
    return !rest ? location : *rest ? rest : ".";
}
