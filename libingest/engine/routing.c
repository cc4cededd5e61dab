#include "engine/routing.h"

#include "base/buffer.h"
#include "engine/bytes.h"

static const ingest_router *router_at(const ingest_engine *engine, size_t index)
{
    return index < engine->routers.count ? engine->routers.items[index] : &engine->patterns;
}

static ingest_status read_head(const ig_file *file, size_t size, ingest_buffer *head,
                               ingest_error *err)
{
    head->size = 0;
    if (!size)
        return INGEST_OK;
    if (!ig_buffer_reserve(head, size))
        return ig_no_memory(err);
    const ingest_storage_vtable *slots = file->storage->vtable;
    void *reader;
    IG_TRY(slots->open(file->storage->self, file->path, file->version, 0, &reader, err));
    ingest_status status = slots->read(reader, 0, head->data, size, &head->size, err);
    return ig_bytes_close(file->storage, reader, status, err);
}

static ingest_status follow_route(ig_command *command, ig_file *file, const ingest_route *route,
                                  ingest_error *err)
{
    const ig_rule *rule = ig_engine_rule(command->engine, route->rule);
    if (!rule || route->capture_count > INGEST_MAX_CAPTURES)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "a router chose the rule \"%s\", which does not exist or cannot take "
                           "that many captures",
                           route->rule);
    ig_arena *arena = command->arena;
    ingest_capture *captures = ig_arena_alloc(arena, route->capture_count * sizeof *captures);
    for (size_t i = 0; captures && i < route->capture_count; i++) {
        const ingest_capture *given = &route->captures[i];
        captures[i] = (ingest_capture){
            ig_arena_text(arena, given->column),
            given->value ? ig_arena_copy(arena, given->value, given->size) : nullptr, given->size};
    }
    IG_TRY(ig_arena_status(arena, err));
    file->rule = rule;
    file->report.rule = rule->spec.name;
    file->captures = captures;
    file->capture_count = route->capture_count;
    return INGEST_OK;
}

void ig_route(ig_command *command, ig_file *file)
{
    const ingest_engine *engine = command->engine;
    ingest_buffer head = {};
    ingest_error err;
    ingest_route route;
    route.rule = nullptr;
    ingest_status status = INGEST_OK;
    for (size_t i = 0; status == INGEST_OK && !route.rule && i <= engine->routers.count; i++) {
        const ingest_router *router = router_at(engine, i);
        route.capture_count = 0;
        status = read_head(file, router->vtable->head_size, &head, &err);
        if (status == INGEST_OK && router->vtable->route(router->self, file->report.name, head.data,
                                                         head.size, &route, &err) != INGEST_OK)
            status = INGEST_ERR_IO;
    }
    if (status == INGEST_OK && route.rule)
        status = follow_route(command, file, &route, &err);
    ingest_buffer_free(&head);
    if (status != INGEST_OK)
        ig_file_fail(command, file, nullptr, status, &err);
    else if (!file->rule)
        file->report.outcome = INGEST_UNMATCHED;
}

void ig_route_explain(ig_command *command, ig_file *file)
{
    ingest_buffer hint = {};
    for (size_t i = 0; !hint.size && i <= command->engine->routers.count; i++) {
        const ingest_router *router = router_at(command->engine, i);
        if (router->vtable->explain)
            router->vtable->explain(router->self, file->report.name, &hint);
    }
    ig_file_settle(command, file, INGEST_UNMATCHED, "no rule claims it%s%s", hint.size ? "; " : "",
                   hint.size ? hint.data : "");
    ingest_buffer_free(&hint);
}
