#include "config/tables.h"

#include "base/buffer.h"
#include "base/text.h"
#include "config/location.h"
#include "config/options.h"

typedef struct table_plan {
    ingest_sink_options options; /* with its path resolved and its table filled in */
    const ingest_storage *storage;
    const char *name;
    ig_zone zone;
} table_plan;

ingest_status ig_sink_parse(const char *text, ingest_sink_options *options, ingest_error *err)
{
    static const char *const types[] = {"delta", "files", "sqlite"};
    *options = (ingest_sink_options){.struct_size = sizeof *options, .type = "postgres"};
    if (ig_is_postgres_url(text)) {
        options->url = text;
        return INGEST_OK;
    }
    for (size_t i = 0; i < IG_COUNT(types); i++) {
        size_t size = strlen(types[i]);
        if (ig_starts_with(text, types[i]) && text[size] == ':' && text[size + 1]) {
            options->type = types[i];
            options->path = text + size + 1;
            return INGEST_OK;
        }
    }
    return ingest_fail(err, INGEST_ERR_CONFIG,
                       "\"sink\" must be delta:PATH, files:PATH, sqlite:PATH, a postgresql:// URL "
                       "or the name of a sink that was added before");
}

/* Move the buffer's text to the arena; NULL, with the arena marked as failed, without memory. */
static const char *keep_text(ig_arena *arena, ingest_buffer *text)
{
    arena->failed |= text->failed;
    const char *copy = text->failed ? nullptr : ig_arena_copy(arena, text->data, text->size);
    ingest_buffer_free(text);
    return copy;
}

static const char *describe_options(ig_arena *arena, const ingest_sink_options *options)
{
    ingest_buffer text = {};
    ig_buffer_format(&text, "%s %s %s", options->type,
                     options->format ? options->format : "parquet",
                     options->url ? options->url + ig_scheme_length(options->url) : "");
    for (const char *const *column = options->partition_by; column && *column; column++)
        ig_buffer_format(&text, "\n%s", *column);
    return keep_text(arena, &text);
}

static ingest_status plan_postgres(ingest_engine *engine, table_plan *plan, ingest_error *err)
{
    if (!ig_is_postgres_url(plan->options.url))
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "in \"sink\": \"url\" must start with postgresql://");
    ingest_buffer name = {};
    ig_buffer_text(&name, "postgres:");
    ig_url_public(plan->options.url, &name);
    ig_buffer_format(&name, "#%s", plan->options.table);
    plan->zone.identity = plan->name = keep_text(&engine->arena, &name);
    return INGEST_OK;
}

static ingest_status plan_sqlite(ingest_engine *engine, table_plan *plan, ingest_error *err)
{
    ig_arena *arena = &engine->arena;
    IG_TRY(ig_resolve_path(engine, "sink", plan->options.path, &plan->options.path, err));
    const char *shown = ig_short_location(engine, plan->options.path);
    char *table = ig_arena_text(arena, plan->options.table);
    plan->zone.location = ig_real_location(arena, plan->options.path);
    if (!shown || !table || !plan->zone.location)
        return ig_no_memory(err);
    for (char *at = table; *at; at++) /* SQLite ignores case in names */
        *at = ig_lower(*at);
    plan->name = ig_arena_format(arena, "sqlite:%s#%s", shown, table);
    plan->zone.identity = ig_arena_format(arena, "%s#%s", plan->zone.location, table);
    return INGEST_OK;
}

static ingest_status plan_folder(ingest_engine *engine, table_plan *plan, ingest_error *err)
{
    ig_place place;
    IG_TRY(ig_resolve_place(engine, "sink", plan->options.path, &place, err));
    const char *shown = ig_short_location(engine, place.path);
    plan->zone.identity = plan->zone.location = ig_real_location(&engine->arena, place.path);
    if (!shown || !plan->zone.location)
        return ig_no_memory(err);
    plan->zone.kind = IG_ZONE_TABLE;
    plan->options.path = place.path;
    plan->storage = place.storage;
    plan->name = ig_arena_format(&engine->arena, "%s:%s", plan->options.type, shown);
    return INGEST_OK;
}

/* `owner` is the table's name by default. */
static ingest_status plan_table(ingest_engine *engine, const char *owner, table_plan *plan,
                                ingest_error *err)
{
    plan->zone.kind = IG_ZONE_OTHER;
    plan->zone.options = describe_options(&engine->arena, &plan->options);
    bool sqlite = strcmp(plan->options.type, "sqlite") == 0;
    if (!sqlite && !plan->options.url) {
        if (!plan->options.path)
            plan->options.path = ig_arena_join(&engine->arena, "tables", owner);
        IG_TRY(ig_arena_status(&engine->arena, err));
        IG_TRY(plan_folder(engine, plan, err));
    } else {
        if (!plan->options.table)
            plan->options.table = owner;
        IG_TRY(sqlite ? plan_sqlite(engine, plan, err) : plan_postgres(engine, plan, err));
    }
    return ig_arena_status(&engine->arena, err);
}

static ingest_status open_table(ingest_engine *engine, const table_plan *plan, ingest_sink *sink,
                                ingest_error *err)
{
    const ig_zone *same = ig_zone_find(engine, plan->zone.identity);
    if (same)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "\"sink\" is also %s; an audit log needs a table of its own",
                           same->label);
    IG_TRY(ig_fail_within(ig_zone_check(engine, &plan->zone, err), "in", "sink", err));
    return ig_fail_within(ingest_sink_open(&plan->options, plan->storage, sink, err), "in", "sink",
                          err);
}

ingest_status ig_table_for_rule(ingest_engine *engine, const ingest_rule *rule, ig_table **table,
                                ingest_error *err)
{
    if (rule->sink && rule->sink_options)
        return ingest_fail(err, INGEST_ERR_CONFIG, "give \"sink\" or sink_options, not both");
    table_plan plan = {
        .options = {.struct_size = sizeof plan.options, .type = "delta"},
        .zone.label = ig_arena_format(&engine->arena, "the table of rule \"%s\"", rule->name),
    };
    if (rule->sink_options)
        plan.options = *rule->sink_options;
    if (rule->sink && ig_sink_parse(rule->sink, &plan.options, nullptr) != INGEST_OK) {
        *table = ig_engine_table(engine, rule->sink);
        return *table ? INGEST_OK : ig_sink_parse(rule->sink, &plan.options, err);
    }
    IG_TRY(plan_table(engine, rule->name, &plan, err));

    const ig_zone *same = ig_zone_find(engine, plan.zone.identity);
    if (same && strcmp(same->options, plan.zone.options) != 0)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "\"sink\" is also %s, but with other options; make the two alike",
                           same->label);
    /* With no zone, a table of this name is a plug-in that the caller put in its place. */
    *table = same ? same->table : ig_engine_table(engine, plan.name);
    if (*table)
        return INGEST_OK;
    ingest_sink sink = {};
    IG_TRY(open_table(engine, &plan, &sink, err));
    IG_TRY(ingest_add_sink(engine, plan.name, sink, err));
    *table = plan.zone.table = ig_engine_table(engine, plan.name);
    return ig_zone_keep(engine, &plan.zone, err);
}

ingest_status ig_table_for_log(ingest_engine *engine, const ingest_sink_options *options,
                               const char **name, ingest_sink *sink, ingest_error *err)
{
    table_plan plan = {.options = *options, .zone.label = "the table of an audit log"};
    IG_TRY(plan_table(engine, "audit", &plan, err));
    IG_TRY(open_table(engine, &plan, sink, err));
    *name = plan.name;
    ingest_status status = ig_zone_keep(engine, &plan.zone, err);
    if (status != INGEST_OK)
        sink->vtable->destroy(sink->self);
    return status;
}
