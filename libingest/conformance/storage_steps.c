#include "storage_steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *ig_site_path(ig_site *site, const char *name)
{
    char path[IG_SITE_PATH];
    snprintf(path, sizeof path, "%s%s%s", site->folder, *name ? "/" : "", name);
    return memcpy(site->paths[site->path_count++ % IG_SITE_PATHS], path, sizeof path);
}

ingest_status ig_site_write(const ig_site *site, const char *path, unsigned flags, const void *data,
                            size_t size, ingest_error *err)
{
    enum { STEP = 3000001 };
    void *writer;
    ingest_status status = site->slots->create(site->self, path, flags, &writer, err);
    if (status != INGEST_OK)
        return status;
    for (size_t at = 0; at < size && status == INGEST_OK; at += STEP)
        status = site->slots->append(writer, (const char *)data + at,
                                     size - at < STEP ? size - at : STEP, err);
    if (status == INGEST_OK)
        return site->slots->finish(writer, err);
    site->slots->discard(writer);
    return status;
}

ingest_status ig_site_put(ig_site *site, const char *name, unsigned flags, const char *text,
                          ingest_error *err)
{
    return ig_site_write(site, ig_site_path(site, name), flags, text, strlen(text), err);
}

ingest_status ig_site_stat(ig_site *site, const char *name, ingest_entry *entry, ingest_error *err)
{
    return site->slots->stat(site->self, ig_site_path(site, name), entry, err);
}

ingest_status ig_site_finish(ig_site *site, ingest_error *err)
{
    void *writer = site->writer;
    site->writer = nullptr;
    return site->slots->finish(writer, err);
}

ingest_status ig_site_close(ig_site *site, ingest_error *err)
{
    void *reader = site->reader;
    site->reader = nullptr;
    return site->slots->close(reader, err);
}

ingest_status ig_site_get(ig_site *site, const char *name, const char *version, size_t *size,
                          ingest_error *err)
{
    enum { STEP = 300007 };
    void *reader;
    ingest_status status =
        site->slots->open(site->self, ig_site_path(site, name), version, 0, &reader, err);
    if (status != INGEST_OK)
        return status;
    *size = 0;
    for (size_t got = STEP; got == STEP && status == INGEST_OK; *size += got) {
        size_t room = IG_LARGE_SIZE + 1 - *size;
        got = 0;
        status = site->slots->read(reader, *size, site->spare + *size, room < STEP ? room : STEP,
                                   &got, err);
    }
    ingest_status closed = site->slots->close(reader, status == INGEST_OK ? err : nullptr);
    return status == INGEST_OK ? closed : status;
}

ingest_status ig_site_holds_bytes(ig_site *site, const char *name, const char *version,
                                  const void *data, size_t size, ingest_error *err)
{
    size_t got;
    MUST(ig_site_get(site, name, version, &got, err));
    MUST_HOLD(got == size, "%s has %zu bytes, not %zu", name, got, size);
    MUST_HOLD(memcmp(site->spare, data, size) == 0, "%s has other bytes than it should", name);
    return INGEST_OK;
}

ingest_status ig_site_holds(ig_site *site, const char *name, const char *text, ingest_error *err)
{
    return ig_site_holds_bytes(site, name, nullptr, text, strlen(text), err);
}

typedef struct names {
    char items[32][320];
    size_t count;
} names;

static ingest_status note_name(void *context, const ingest_entry *entry, ingest_error *err)
{
    names *seen = context;
    MUST_HOLD(seen->count < sizeof seen->items / sizeof *seen->items, "too many files are listed");
    snprintf(seen->items[seen->count++], sizeof *seen->items, "%s", entry->name);
    return INGEST_OK;
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(a, b);
}

ingest_status ig_site_lists(ig_site *site, const char *folder, const char *after, unsigned flags,
                            const char *expected, ingest_error *err)
{
    names seen = {};
    ingest_status status = site->slots->list(site->self, ig_site_path(site, folder), after, flags,
                                             note_name, &seen, err);
    if (status != INGEST_ERR_NOT_FOUND)
        MUST(status);
    qsort(seen.items, seen.count, sizeof *seen.items, by_bytes);
    char joined[sizeof seen.items + 1] = "";
    char *end = joined;
    for (size_t i = 0; i < seen.count; i++)
        end = stpcpy(stpcpy(end, seen.items[i]), "|");
    MUST_HOLD(strcmp(joined, expected) == 0, "listed \"%s\", not \"%s\"", joined, expected);
    return INGEST_OK;
}

void ig_site_release(ig_site *site)
{
    if (site->reader)
        ig_site_close(site, nullptr);
    if (site->writer)
        site->slots->discard(site->writer);
    if (site->watcher)
        site->slots->unwatch(site->watcher);
    site->writer = site->watcher = nullptr;
}
