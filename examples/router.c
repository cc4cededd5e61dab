/* A router for senders whose file names say nothing: a file's first bytes pick its rule. */
#include <ingest/ingest.h>
#include <stdio.h>
#include <string.h>

static ingest_status route_by_head(void *, const char *, const void *head, size_t size,
                                   ingest_route *route, ingest_error *)
{
    static const struct {
        const char *start, *rule;
    } known[] = {{"incident_id,", "police"}, {"[", "parking"}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        size_t length = strlen(known[i].start);
        if (size >= length && memcmp(head, known[i].start, length) == 0)
            route->rule = known[i].rule;
    }
    return INGEST_OK;
}

static void destroy(void *)
{
}

int main(void)
{
    static const ingest_router_vtable vtable = {
        .struct_size = sizeof vtable, .head_size = 16, .route = route_by_head, .destroy = destroy};
    /* With no pattern, a rule gets only what a router sends it. */
    ingest_rule police = {
        .struct_size = sizeof police, .name = "police", .format = INGEST_FORMAT_CSV};
    ingest_rule parking = {
        .struct_size = sizeof parking, .name = "parking", .format = INGEST_FORMAT_JSON};
    ingest_error err = {};
    ingest_engine *engine = nullptr;
    bool failed = ingest_open("inbox", nullptr, &engine, &err) ||
                  ingest_add_rule(engine, &police, &err) ||
                  ingest_add_rule(engine, &parking, &err) ||
                  ingest_add_router(engine, (ingest_router){&vtable, nullptr}, &err) ||
                  ingest_run(engine, nullptr, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    ingest_close(engine);
    return failed;
}
