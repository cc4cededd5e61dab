#include "config/zones.h"

#include "config/location.h"

#include <string.h>

/* What would happen to `inner` inside `outer`, or NULL if it is safe there. */
static const char *harm(const ig_zone *outer, const ig_zone *inner)
{
    switch (outer->kind) {
    case IG_ZONE_INBOX:
        return "what is there would be taken for new files";
    case IG_ZONE_QUARANTINE:
        return "a retry would take what is there for held files";
    case IG_ZONE_TABLE:
        return "a table's folder holds only the table, and vacuum deletes from it";
    case IG_ZONE_ARCHIVE:
        return inner->kind == IG_ZONE_OTHER ? nullptr : "archived files could land in it";
    default:
        return nullptr;
    }
}

static ingest_status check_pair(const ig_zone *outer, const ig_zone *inner, ingest_error *err)
{
    const char *rest = ig_below(inner->location, outer->location);
    const char *why = rest ? harm(outer, inner) : nullptr;
    if (!why)
        return INGEST_OK;
    return ingest_fail(err, INGEST_ERR_CONFIG, "%s is %s %s: %s; put them side by side",
                       inner->label, *rest ? "inside" : "the same folder as", outer->label, why);
}

ingest_status ig_zone_check(const ingest_engine *engine, const ig_zone *zone, ingest_error *err)
{
    for (size_t i = 0; zone->location && i < engine->zones.count; i++) {
        const ig_zone *other = engine->zones.items[i];
        if (other->location) {
            IG_TRY(check_pair(other, zone, err));
            IG_TRY(check_pair(zone, other, err));
        }
    }
    return INGEST_OK;
}

ingest_status ig_zone_keep(ingest_engine *engine, const ig_zone *zone, ingest_error *err)
{
    ig_zone *copy = ig_arena_alloc(&engine->arena, sizeof *copy);
    if (!ig_list_add(&engine->zones, &engine->arena, copy))
        return ig_no_memory(err);
    *copy = *zone;
    return INGEST_OK;
}

ingest_status ig_zone_add(ingest_engine *engine, ig_zone_kind kind, const char *label,
                          const char *location, ingest_error *err)
{
    ig_zone zone = {
        .kind = kind, .label = label, .location = ig_real_location(&engine->arena, location)};
    if (!zone.location)
        return ig_no_memory(err);
    IG_TRY(ig_zone_check(engine, &zone, err));
    return ig_zone_keep(engine, &zone, err);
}

const ig_zone *ig_zone_find(const ingest_engine *engine, const char *identity)
{
    for (size_t i = 0; i < engine->zones.count; i++) {
        const ig_zone *zone = engine->zones.items[i];
        if (zone->identity && strcmp(zone->identity, identity) == 0)
            return zone;
    }
    return nullptr;
}
