#include "engine/engine.h"

#include "base/digest.h"
#include "base/sized.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Whether a plug-in's vtable, which may be shorter than ours, has this slot. */
#define HAS_SLOT(vtable, slot)                                                                   \
    ((size_t)((const char *)&(vtable)->slot - (const char *)(vtable)) < (vtable)->struct_size && \
     (vtable)->slot)

/* Hand back what a failed call was given. */
#define DESTROY(plugin)                                            \
    do {                                                           \
        if ((plugin).vtable && HAS_SLOT((plugin).vtable, destroy)) \
            (plugin).vtable->destroy((plugin).self);               \
    } while (0)

ingest_status ig_engine_new(ingest_engine **out, ingest_error *err)
{
    ingest_engine *engine = *out = calloc(1, sizeof *engine);
    if (!engine)
        return ig_no_memory(err);
    engine->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (engine->wake_fd >= 0)
        return INGEST_OK;
    ingest_status status = ig_fail_errno(err, errno, "make", "an eventfd");
    free(engine);
    *out = nullptr;
    return status;
}

void ingest_close(ingest_engine *engine)
{
    if (!engine)
        return;
    for (size_t i = 0; i < engine->logs.count; i++)
        DESTROY(((ig_log *)engine->logs.items[i])->log);
    for (size_t i = 0; i < engine->tables.count; i++)
        DESTROY(((ig_table *)engine->tables.items[i])->sink);
    for (size_t i = 0; i < engine->routers.count; i++)
        DESTROY(*(ingest_router *)engine->routers.items[i]);
    for (size_t i = 0; i < engine->rules.count; i++)
        ig_typing_free(((ig_rule *)engine->rules.items[i])->typing);
    DESTROY(engine->patterns);
    DESTROY(engine->store);
    for (size_t i = 0; i < engine->storages.count; i++)
        DESTROY(*(ingest_storage *)engine->storages.items[i]);
    close(engine->wake_fd);
    ig_arena_free(&engine->arena);
    free(engine);
}

/* A full-length copy of a vtable. With no vtable it is all NULL. */
static void *copy_vtable(ingest_engine *engine, const void *vtable, size_t size)
{
    void *copy = ig_arena_alloc(&engine->arena, size);
    if (copy && vtable)
        ig_sized_copy(copy, size, vtable);
    return copy;
}

static ingest_status lacks_slots(ingest_error *err, const char *kind)
{
    return ingest_fail(err, INGEST_ERR_CONFIG,
                       "the %s's vtable lacks a required slot, or its struct_size is not set",
                       kind);
}

static ingest_status keep_copy(ingest_engine *engine, ig_list *list, const void *item, size_t size,
                               ingest_error *err)
{
    void *copy = ig_arena_alloc(&engine->arena, size);
    if (!ig_list_add(list, &engine->arena, copy))
        return ig_no_memory(err);
    memcpy(copy, item, size);
    return INGEST_OK;
}

static ingest_status check_name(const char *name, bool taken, const char *kind, ingest_error *err)
{
    if (!name || !*name)
        return ingest_fail(err, INGEST_ERR_CONFIG, "the %s needs a name", kind);
    if (taken)
        return ingest_fail(err, INGEST_ERR_CONFIG, "the %s \"%s\" was added already", kind, name);
    return INGEST_OK;
}

static ingest_status add_storage(ingest_engine *engine, ingest_storage storage, ingest_error *err)
{
    IG_TRY(check_name(storage.scheme, false, "storage's scheme", err));
    const ingest_storage_vtable *slots = copy_vtable(engine, storage.vtable, sizeof *slots);
    ingest_storage copy = {ig_arena_text(&engine->arena, storage.scheme), slots, storage.self};
    if (!slots || !copy.scheme)
        return ig_no_memory(err);
    if (!slots->list || !slots->stat || !slots->open || !slots->read || !slots->close ||
        !slots->create || !slots->append || !slots->finish || !slots->discard || !slots->move ||
        !slots->remove || !slots->sync || (slots->watch && !(slots->wait && slots->unwatch)))
        return lacks_slots(err, "storage");
    return keep_copy(engine, &engine->storages, &copy, sizeof copy, err);
}

ingest_status ig_engine_add_storage(ingest_engine *engine, ingest_storage storage,
                                    ingest_error *err)
{
    ingest_status status = add_storage(engine, storage, err);
    if (status != INGEST_OK)
        DESTROY(storage);
    return status;
}

static ingest_status add_sink(ingest_engine *engine, const char *name, ingest_sink sink,
                              ingest_error *err)
{
    IG_TRY(check_name(name, name && ig_engine_table(engine, name), "sink", err));
    const ingest_sink_vtable *slots = copy_vtable(engine, sink.vtable, sizeof *slots);
    ig_table table = {.name = ig_arena_text(&engine->arena, name), .sink = {slots, sink.self}};
    if (!slots || !table.name)
        return ig_no_memory(err);
    if (!slots->head || !slots->receipt || !slots->begin || !slots->commit || !slots->abort ||
        (slots->flags & INGEST_SINK_RAW ? !slots->write_raw : !slots->write) ||
        ((slots->scan || slots->take) && !slots->next))
        return lacks_slots(err, "sink");
    char hash[IG_SHA256_SIZE];
    ig_sha256(name, strlen(name), hash);
    memcpy(table.key, hash, sizeof table.key - 1);
    return keep_copy(engine, &engine->tables, &table, sizeof table, err);
}

ingest_status ingest_add_sink(ingest_engine *engine, const char *name, ingest_sink sink,
                              ingest_error *err)
{
    ingest_status status = add_sink(engine, name, sink, err);
    if (status != INGEST_OK)
        DESTROY(sink);
    return status;
}

static ingest_status add_router(ingest_engine *engine, ingest_router router, ingest_error *err)
{
    router.vtable = copy_vtable(engine, router.vtable, sizeof *router.vtable);
    if (!router.vtable)
        return ig_no_memory(err);
    if (!router.vtable->route)
        return lacks_slots(err, "router");
    return keep_copy(engine, &engine->routers, &router, sizeof router, err);
}

ingest_status ingest_add_router(ingest_engine *engine, ingest_router router, ingest_error *err)
{
    ingest_status status = add_router(engine, router, err);
    if (status != INGEST_OK)
        DESTROY(router);
    return status;
}

static ingest_status add_log(ingest_engine *engine, const char *name, ingest_audit_log log,
                             ingest_error *err)
{
    bool taken = false;
    for (size_t i = 0; name && i < engine->logs.count; i++)
        taken |= strcmp(((ig_log *)engine->logs.items[i])->name, name) == 0;
    IG_TRY(check_name(name, taken, "audit log", err));
    log.vtable = copy_vtable(engine, log.vtable, sizeof *log.vtable);
    ig_log entry = {ig_arena_text(&engine->arena, name), log};
    if (!log.vtable || !entry.name)
        return ig_no_memory(err);
    if (!log.vtable->append)
        return lacks_slots(err, "audit log");
    return keep_copy(engine, &engine->logs, &entry, sizeof entry, err);
}

ingest_status ingest_add_audit_log(ingest_engine *engine, const char *name, ingest_audit_log log,
                                   ingest_error *err)
{
    ingest_status status = add_log(engine, name, log, err);
    if (status != INGEST_OK)
        DESTROY(log);
    return status;
}

ingest_status ingest_set_store(ingest_engine *engine, ingest_store store, ingest_error *err)
{
    const ingest_store_vtable *slots = copy_vtable(engine, store.vtable, sizeof *slots);
    if (!slots || !slots->get || !slots->scan || !slots->apply || (slots->lock && !slots->unlock)) {
        DESTROY(store);
        return slots ? lacks_slots(err, "store") : ig_no_memory(err);
    }
    DESTROY(engine->store);
    engine->store = (ingest_store){slots, store.self};
    return INGEST_OK;
}

const ingest_storage *ig_engine_storage(const ingest_engine *engine, const char *scheme)
{
    for (size_t i = 0; i < engine->storages.count; i++) {
        const ingest_storage *storage = engine->storages.items[i];
        if (strcmp(storage->scheme, scheme) == 0)
            return storage;
    }
    return nullptr;
}

ig_table *ig_engine_table(const ingest_engine *engine, const char *name)
{
    for (size_t i = 0; i < engine->tables.count; i++) {
        ig_table *table = engine->tables.items[i];
        if (strcmp(table->name, name) == 0)
            return table;
    }
    return nullptr;
}

ig_rule *ig_engine_rule(const ingest_engine *engine, const char *name)
{
    for (size_t i = 0; i < engine->rules.count; i++) {
        ig_rule *rule = engine->rules.items[i];
        if (strcmp(rule->spec.name, name) == 0)
            return rule;
    }
    return nullptr;
}

void ingest_set_progress(ingest_engine *engine, ingest_progress_fn report, void *context)
{
    engine->progress = report;
    engine->progress_context = context;
}

void ingest_cancel(ingest_engine *engine)
{
    int host_errno = errno;
    eventfd_write(engine->wake_fd, 1);
    atomic_store(&engine->cancelled, true);
    errno = host_errno;
}
