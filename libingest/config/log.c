/* ingest_add_log: the built-in audit logs and alerts, each under a name that holds no secret. */
#include "audit/builtin.h"
#include "base/buffer.h"
#include "base/digest.h"
#include "config/location.h"
#include "config/options.h"
#include "config/tables.h"

/* Owns `log`. */
static ingest_status add_named(ingest_engine *engine, const char *type, const char *detail,
                               ingest_audit_log log, ingest_error *err)
{
    const char *name = detail ? ig_arena_format(&engine->arena, "%s:%s", type, detail) : nullptr;
    if (name)
        return ingest_add_audit_log(engine, name, log, err);
    log.vtable->destroy(log.self);
    return ig_no_memory(err);
}

static ingest_status add_jsonl(ingest_engine *engine, const ingest_log_options *options,
                               ingest_error *err)
{
    ig_place place;
    ingest_audit_log log;
    IG_TRY(ig_resolve_place(engine, "path", options->path, &place, err));
    IG_TRY(ig_zone_add(engine, IG_ZONE_OTHER, "the audit log", place.path, err));
    IG_TRY(ig_jsonl_log(place.path, place.storage, &log, err));
    return add_named(engine, options->type, ig_short_location(engine, place.path), log, err);
}

static ingest_status add_table(ingest_engine *engine, const ingest_log_options *options,
                               ingest_error *err)
{
    const char *name;
    ingest_sink sink;
    ingest_audit_log log;
    IG_TRY(ig_table_for_log(engine, options->sink, &name, &sink, err));
    IG_TRY(ig_table_log(sink, &log, err));
    return add_named(engine, options->type, name, log, err);
}

/* A mail server's login is left out, so that alerts held up by a wrong password still go out. */
static ingest_status hash_destination(const ingest_log_options *options, char hash[IG_SHA256_SIZE],
                                      ingest_error *err)
{
    ingest_buffer text = {};
    if (options->to)
        ig_url_public(options->url, &text);
    else
        ig_buffer_text(&text, options->url ? options->url : "");
    const char *const *lists[] = {options->to, options->argv, options->on};
    for (size_t i = 0; i < IG_COUNT(lists); i++)
        for (const char *const *item = lists[i]; item && *item; item++)
            ig_buffer_format(&text, "\n%s", *item);
    ig_sha256(text.data, text.size, hash);
    hash[16] = '\0';
    ingest_status status = ig_buffer_status(&text, err);
    ingest_buffer_free(&text);
    return status;
}

static ingest_status add_alert(ingest_engine *engine, ingest_log_options *options,
                               ingest_error *err)
{
    char hash[IG_SHA256_SIZE];
    ingest_audit_log log;
    ig_alert_source source = {engine->inbox.path, engine->base, engine->config};
    if (options->ca_file)
        IG_TRY(ig_resolve_path(engine, "ca_file", options->ca_file, &options->ca_file, err));
    IG_TRY(hash_destination(options, hash, err));
    IG_TRY(ig_alert_log(options, source, &log, err));
    return add_named(engine, options->type, hash, log, err);
}

static ingest_status add(ingest_engine *engine, const ingest_log_options *given, ingest_error *err)
{
    ingest_log_options *options = ig_arena_alloc(&engine->arena, sizeof *options);
    if (!options)
        return ig_no_memory(err);
    IG_TRY(ig_options_copy(&engine->arena, &ig_log_section, given, options, err));
    if (options->path)
        return add_jsonl(engine, options, err);
    return options->sink ? add_table(engine, options, err) : add_alert(engine, options, err);
}

ingest_status ingest_add_log(ingest_engine *engine, const ingest_log_options *options,
                             ingest_error *err)
{
    engine->arena.failed = false; /* an earlier call's failure is not this one's */
    size_t zones = engine->zones.count;
    ingest_status status = add(engine, options, err);
    if (status != INGEST_OK)
        engine->zones.count = zones;
    return status;
}
