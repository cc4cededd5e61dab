/* ingest_open: an engine from its options. */
#include "base/clock.h"
#include "base/sized.h"
#include "config/location.h"
#include "config/options.h"
#include "config/zones.h"
#include "route/patterns.h"

#include <sched.h>

enum { MOST_DEFAULT_THREADS = 16 };

static unsigned default_threads(void)
{
    cpu_set_t usable;
    /* It fails only on a machine with more CPUs than the set can hold. */
    if (sched_getaffinity(0, sizeof usable, &usable) != 0)
        return MOST_DEFAULT_THREADS;
    int count = CPU_COUNT(&usable);
    return count < MOST_DEFAULT_THREADS ? (unsigned)count : MOST_DEFAULT_THREADS;
}

/* Takes over the caller's storages, whatever `status` has been so far. */
static ingest_status adopt_storages(ingest_engine *engine, const ingest_options *options,
                                    ingest_status status, ingest_error *err)
{
    for (size_t i = 0; i < options->storage_count; i++) {
        ingest_storage storage = options->storages[i];
        if (status == INGEST_OK) {
            status = ig_engine_add_storage(engine, storage, err);
        } else if (storage.vtable) {
            ingest_storage_vtable slots;
            ig_sized_copy(&slots, sizeof slots, storage.vtable);
            if (slots.destroy)
                slots.destroy(storage.self);
        }
    }
    return status;
}

static ingest_status add_folders(ingest_engine *engine, const ig_settings *settings,
                                 ingest_error *err)
{
    const ingest_options *options = &settings->options;
    IG_TRY(ig_resolve_place(engine, "inbox", settings->inbox, &engine->inbox, err));
    IG_TRY(ig_resolve_place(engine, "archive", options->archive, &engine->archive, err));
    IG_TRY(ig_resolve_place(engine, "quarantine", options->quarantine, &engine->quarantine, err));
    IG_TRY(ig_zone_add(engine, IG_ZONE_INBOX, "\"inbox\"", engine->inbox.path, err));
    if (!engine->keep)
        IG_TRY(ig_zone_add(engine, IG_ZONE_ARCHIVE, "\"archive\"", engine->archive.path, err));
    return ig_zone_add(engine, IG_ZONE_QUARANTINE, "\"quarantine\"", engine->quarantine.path, err);
}

static ingest_status add_store(ingest_engine *engine, const char *state, ingest_error *err)
{
    ingest_store store;
    if (ig_is_postgres_url(state)) {
        IG_TRY(ig_fail_within(ingest_store_postgres(state, &store, err), "for", "state", err));
    } else {
        const char *folder;
        ingest_status status = ig_resolve_path(engine, "state", state, &folder, err);
        if (status == INGEST_ERR_CONFIG && ig_scheme_length(state))
            ingest_fail(err, status, "\"state\" must be a local folder or a postgresql:// URL");
        IG_TRY(status);
        IG_TRY(ig_zone_add(engine, IG_ZONE_OTHER, "\"state\"", folder, err));
        IG_TRY(ingest_store_sqlite(folder, &store, err));
    }
    return ingest_set_store(engine, store, err);
}

static ingest_status assemble(ingest_engine *engine, ig_settings *settings, ingest_error *err)
{
    ingest_options *options = &settings->options;
    static const ingest_limits default_limits = {.struct_size = sizeof default_limits};
    if (!options->limits)
        options->limits = &default_limits;
    IG_TRY(ig_options_own(&engine->arena, &ig_top_section, settings, err));
    engine->keep = options->after_load == INGEST_AFTER_KEEP;
    engine->probe_writers = options->probe_writers;
    engine->threads = options->threads ? (unsigned)options->threads : default_threads();
    engine->limits = *options->limits;
    ig_parse_duration(options->settle, &engine->settle);
    ig_parse_duration(options->rescan, &engine->rescan);

    IG_TRY(ig_set_base(engine, options->base, err));
    IG_TRY(add_folders(engine, settings, err));
    IG_TRY(add_store(engine, options->state, err));
    IG_TRY(ig_patterns_new(&engine->patterns, err));
    if (options->audit && !*options->audit)
        return INGEST_OK;
    ingest_log_options log = {.struct_size = sizeof log, .type = "jsonl", .path = options->audit};
    return ingest_add_log(engine, &log, err);
}

ingest_status ingest_open(const char *inbox, const ingest_options *options, ingest_engine **engine,
                          ingest_error *err)
{
    *engine = nullptr;
    ig_settings settings = {.inbox = inbox};
    if (options) {
        IG_TRY(ig_options_check_size(options, err));
        ig_sized_copy(&settings.options, sizeof settings.options, options);
    }
    ingest_engine *made = nullptr;
    ingest_status status = ig_engine_new(&made, err);
    status = adopt_storages(made, &settings.options, status, err);
    if (status == INGEST_OK)
        status = assemble(made, &settings, err);
    if (status == INGEST_OK)
        *engine = made;
    else
        ingest_close(made);
    return status;
}
