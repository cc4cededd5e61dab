/* Undo, replay and rebuild. */
#include "base/json.h"
#include "engine/catch_up.h"
#include "engine/each_table.h"
#include "engine/originals.h"
#include "engine/transaction.h"

#include <inttypes.h>
#include <stdlib.h>

typedef enum action { UNDO, REPLAY } action;

typedef struct request {
    action action;
    const char *rule;
    const char *name;
} request;

static bool is_live(const ig_file *load)
{
    return load->report.outcome == INGEST_LOADED;
}

static bool is_named(const request *asked, const ig_file *load)
{
    return strcmp(load->report.name, asked->name) == 0 ||
           strcmp(load->parts->name, asked->name) == 0;
}

/* Add the table's loads that the request can mean, oldest first. A name comes before an id. */
static ingest_status find_loads(ig_ledger *ledger, const request *asked, ig_arena *arena,
                                ig_list *loads, ingest_error *err)
{
    if (!ledger->receipt)
        return INGEST_OK;
    ingest_buffer quoted = {};
    ig_json_string(&quoted, asked->name, strlen(asked->name));
    ig_list found = {};
    ingest_status status = ig_buffer_status(&quoted, err);
    if (status == INGEST_OK)
        status = ig_ledger_loads(ledger, quoted.data, arena, &found, err);
    ingest_buffer_free(&quoted);
    IG_TRY(status);
    for (size_t i = 0; i < found.count; i++) {
        const ig_file *load = found.items[i];
        if (is_named(asked, load) && (is_live(load) || asked->action == REPLAY))
            ig_list_add(loads, arena, load);
    }
    size_t digits = strspn(asked->name, "0123456789");
    ig_file *load = nullptr;
    if (!loads->count && digits && digits < 12 && !asked->name[digits])
        IG_TRY(ig_ledger_load(ledger, strtoll(asked->name, nullptr, 10), arena, &load, err));
    if (load && (is_live(load) || asked->action == REPLAY))
        ig_list_add(loads, arena, load);
    IG_TRY(ig_arena_status(arena, err));
    return ig_loads_group(loads, arena, err);
}

/* The loads of the latest file that the request can mean. */
static ingest_status latest_file(ig_lot *lot, const request *asked, ig_list *latest, size_t *older,
                                 ingest_error *err)
{
    ig_list loads = {};
    IG_TRY(find_loads(lot->ledger, asked, &lot->arena, &loads, err));
    if (!loads.count) {
        ingest_fail(err, INGEST_ERR_NOT_FOUND, "%s is no longer loaded", asked->name);
        return INGEST_ERR_NOT_FOUND;
    }
    *older = 0;
    for (size_t from = 0; from < loads.count; from += latest->count) {
        *older += from && is_live(latest->items[0]);
        *latest = ig_loads_of_one_file(&loads, from);
    }
    return INGEST_OK;
}

/* An undone file may have been sent again since, and must not then be in the table twice. */
static ingest_status refuse_if_reloaded(ig_lot *lot, const ig_file *load, ingest_error *err)
{
    char key[IG_KEY_SIZE];
    const char *value;
    ig_file *other = nullptr;
    IG_TRY(ig_store_get(lot->command,
                        ig_ledger_key(key, lot->ledger, IG_CONTENT, load->parts->identity),
                        &lot->arena, &value, err));
    if (value)
        IG_TRY(ig_lot_load(lot, strtoll(value, nullptr, 10), &other, err));
    if (!other || !is_live(other))
        return INGEST_OK;
    return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                       "the content of %s is in the table again, as load %" PRId64,
                       load->parts->name, other->parts->load_id);
}

static ingest_status add_original(ig_lot *lot, const ig_list *loads, ingest_error *err)
{
    ig_file *original;
    IG_TRY(ig_original_find(lot, loads, &original, err));
    if (!original)
        return INGEST_ERR_UNSUPPORTED;
    return ig_list_add(&lot->files, &lot->arena, original) ? INGEST_OK : ig_no_memory(err);
}

static void report(ig_command *command, const ig_list *files)
{
    ig_arena *arena = command->arena;
    for (size_t i = 0; i < files->count; i++) {
        const ig_file *file = files->items[i];
        ingest_file *copy = ig_arena_alloc(arena, sizeof *copy);
        if (!ig_list_add(&command->result->files, arena, copy))
            return;
        bool undone = file->report.outcome == INGEST_UNDONE;
        *copy = (ingest_file){ig_arena_text(arena, undone ? file->parts->name : file->report.name),
                              ig_arena_text(arena, file->report.rule),
                              file->report.outcome,
                              undone ? file->parts->rows : file->report.rows,
                              file->report.size,
                              undone ? file->parts->load_id : file->report.load_id,
                              .sha256 = ig_arena_text(arena, file->sha256)};
        command->result->view.rows += undone ? copy->rows : 0;
    }
}

static ingest_status repair_table(ig_lot *lot, void *context, ingest_error *err)
{
    const request *asked = context;
    ig_command *command = lot->command;
    ig_transaction transaction = {.lot = lot, .purpose = IG_REPAIR};
    ig_list loads = {};
    size_t older;
    IG_TRY(latest_file(lot, asked, &loads, &older, err));
    if (asked->action == REPLAY)
        IG_TRY(add_original(lot, &loads, err));
    for (size_t i = 0; i < loads.count; i++) {
        ig_file *load = loads.items[i];
        if (!is_live(load))
            IG_TRY(refuse_if_reloaded(lot, load, err));
        else if (!ig_list_add(&transaction.removed, &lot->arena, load))
            return ig_no_memory(err);
        if (asked->action == UNDO)
            load->report.outcome = INGEST_UNDONE;
    }
    IG_TRY(ig_transact(&transaction, err));
    report(command, asked->action == UNDO ? &transaction.removed : &lot->files);
    if (older)
        ig_command_warn(command, ig_arena_format(command->arena,
                                                 "this was the latest file named %s; %zu more are "
                                                 "in the table, and their load ids reach them",
                                                 asked->name, older));
    return INGEST_OK;
}

static ingest_status repair(ig_command *command, void *context, ingest_error *err)
{
    const request *asked = context;
    ig_rule *only;
    IG_TRY(ig_command_rule(command, asked->rule, &only, err));
    if (!asked->name)
        return ingest_fail(err, INGEST_ERR_CONFIG, "name a file or a load id");
    const char *found = nullptr;
    for (size_t i = 0; i < command->ledgers.count; i++) {
        ig_ledger *ledger = command->ledgers.items[i];
        ig_list loads = {};
        if (only && only->table != ledger->table)
            continue;
        IG_TRY(ig_catch_up(ledger, err));
        IG_TRY(find_loads(ledger, asked, command->arena, &loads, err));
        const char *rule = ig_ledger_rule(ledger, asked->rule)->spec.name;
        if (loads.count && found)
            return ingest_fail(err, INGEST_ERR_CONFIG,
                               "both %s and %s have loaded %s; say which with --rule", found, rule,
                               asked->name);
        found = loads.count ? rule : found;
    }
    if (!found)
        return ingest_fail(err, INGEST_ERR_NOT_FOUND,
                           "no loaded file has the name or load id %s; ingestctl audit lists them",
                           asked->name);
    return ig_each_table(command, found, repair_table, context, err);
}

ingest_status ingest_undo(ingest_engine *engine, const char *rule, const char *name,
                          ingest_result **result, ingest_error *err)
{
    return ig_command_do(engine, "undo", IG_WRITING, repair, &(request){UNDO, rule, name}, result,
                         err);
}

ingest_status ingest_replay(ingest_engine *engine, const char *rule, const char *name,
                            ingest_result **result, ingest_error *err)
{
    return ig_command_do(engine, "replay", IG_WRITING, repair, &(request){REPLAY, rule, name},
                         result, err);
}

static ingest_status rebuild_table(ig_lot *lot, void *, ingest_error *err)
{
    ig_list loads = {};
    IG_TRY(ig_ledger_live_loads(lot->ledger, &lot->arena, &loads, err));
    if (!loads.count)
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "no load is on record to rebuild it from");
    IG_TRY(ig_loads_group(&loads, &lot->arena, err));
    for (size_t from = 0; from < loads.count;) {
        ig_list of_file = ig_loads_of_one_file(&loads, from);
        IG_TRY(add_original(lot, &of_file, err));
        from += of_file.count;
    }
    /* A table that was deleted has no rows to take out. */
    ig_transaction transaction = {
        .lot = lot, .purpose = IG_REBUILD, .removed = lot->ledger->receipt ? loads : (ig_list){}};
    IG_TRY(ig_transact(&transaction, err));
    report(lot->command, &lot->files);
    return INGEST_OK;
}

static ingest_status rebuild(ig_command *command, void *rule, ingest_error *err)
{
    if (!rule)
        return ingest_fail(err, INGEST_ERR_CONFIG, "name the rule whose table is to be rebuilt");
    return ig_each_table(command, rule, rebuild_table, nullptr, err);
}

ingest_status ingest_rebuild(ingest_engine *engine, const char *rule, ingest_result **result,
                             ingest_error *err)
{
    return ig_command_do(engine, "rebuild", IG_WRITING, rebuild, (void *)rule, result, err);
}
