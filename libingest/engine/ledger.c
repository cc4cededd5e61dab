#include "engine/ledger.h"

#include "base/json.h"

#include <stdio.h>
#include <stdlib.h>

ingest_status ig_ledgers_open(ig_command *command, ingest_error *err)
{
    for (size_t i = 0; i < command->engine->rules.count; i++) {
        ig_rule *rule = command->engine->rules.items[i];
        ig_ledger *ledger = ig_ledger_of(command, rule);
        if (!ledger) {
            ledger = ig_arena_alloc(command->arena, sizeof *ledger);
            if (!ig_list_add(&command->ledgers, command->arena, ledger))
                break;
            *ledger = (ig_ledger){.command = command, .table = rule->table};
            snprintf(ledger->prefix, sizeof ledger->prefix, "t/%s/", rule->table->key);
        }
        ig_list_add(&ledger->rules, command->arena, rule);
    }
    return ig_arena_status(command->arena, err);
}

void ig_ledgers_close(ig_command *command)
{
    for (size_t i = 0; i < command->ledgers.count; i++)
        ig_ledger_forget_model(command->ledgers.items[i]);
}

ig_ledger *ig_ledger_of(const ig_command *command, const ig_rule *rule)
{
    for (size_t i = 0; i < command->ledgers.count; i++) {
        ig_ledger *ledger = command->ledgers.items[i];
        if (ledger->table == rule->table)
            return ledger;
    }
    return nullptr;
}

ig_ledger ig_ledger_of_unmatched(ig_command *command)
{
    return (ig_ledger){.command = command, .prefix = "unmatched/"};
}

bool ig_ledger_is_raw(const ig_ledger *ledger)
{
    return !ledger->table || ledger->table->sink.vtable->flags & INGEST_SINK_RAW;
}

const ig_rule *ig_ledger_rule(const ig_ledger *ledger, const char *name)
{
    const ig_rule *rule = name ? ig_engine_rule(ledger->command->engine, name) : nullptr;
    return rule && rule->table == ledger->table ? rule : ledger->rules.items[0];
}

const char *ig_ledger_key(char out[IG_KEY_SIZE], const ig_ledger *ledger, ig_kind kind,
                          const char *name)
{
    char prefix[sizeof ledger->prefix + 2];
    memcpy(stpcpy(prefix, ledger->prefix), (char[]){(char)kind, '/', '\0'}, 3);
    return ig_key(out, prefix, name);
}

const char *ig_ledger_number_key(char out[IG_KEY_SIZE], const ig_ledger *ledger, ig_kind kind,
                                 int64_t number)
{
    char digits[IG_KEY_SIZE];
    return ig_ledger_key(out, ledger, kind, ig_number_key(digits, "", number));
}

ingest_status ig_ledger_read_cursor(ig_ledger *ledger, ingest_error *err)
{
    char key[IG_KEY_SIZE];
    ig_arena *arena = ledger->command->arena;
    IG_TRY(ig_store_get(ledger->command, ig_ledger_key(key, ledger, IG_CURSOR, ""), arena,
                        &ledger->cursor, err));
    cJSON *json = ledger->cursor ? cJSON_Parse(ledger->cursor) : nullptr;
    if (ledger->cursor && !json)
        return ingest_fail(err, INGEST_ERR_CORRUPT,
                           "the state of %s is damaged; it is rebuilt if you delete the state",
                           ledger->table->name);
    ledger->receipt = ig_json_get_int(json, "receipt");
    ledger->last_load = ig_json_get_int(json, "last_load");
    ledger->totals = (ig_list){};
    const cJSON *item;
    const cJSON *totals = ig_json_get(json, "totals");
    cJSON_ArrayForEach (item, totals) {
        ig_total *total = ig_arena_alloc(arena, sizeof *total);
        if (ig_list_add(&ledger->totals, arena, total))
            *total = (ig_total){ig_arena_text(arena, item->string), ig_json_get_int(item, "files"),
                                ig_json_get_int(item, "rows"), ig_json_get_int(item, "last_load")};
    }
    cJSON_Delete(json);
    return ig_arena_status(arena, err);
}

ingest_status ig_ledger_model(ig_ledger *ledger, const ig_model **model, ingest_error *err)
{
    if (!ledger->model) {
        char key[IG_KEY_SIZE];
        IG_TRY(ig_store_get(ledger->command, ig_ledger_key(key, ledger, IG_MODEL, ""),
                            ledger->command->arena, &ledger->stored_model, err));
        IG_TRY(ig_model_parse(ledger->stored_model, &ledger->model, err));
        ingest_status status = ledger->head.schema && !ig_ledger_is_raw(ledger)
                                   ? ig_model_adopt(ledger->model, ledger->head.schema, err)
                                   : INGEST_OK;
        if (status != INGEST_OK) {
            ig_ledger_forget_model(ledger);
            return status;
        }
    }
    *model = ledger->model;
    return INGEST_OK;
}

void ig_ledger_forget_model(ig_ledger *ledger)
{
    if (ledger->model)
        ig_model_free(ledger->model);
    ledger->model = nullptr;
}

typedef struct gathering {
    const char *words;
    ig_arena *arena;
    ig_list *into;
} gathering;

static ingest_status gather_load(void *context, const char *, const char *value, size_t size,
                                 ingest_error *err)
{
    gathering *loads = context;
    if (loads->words && !strstr(value, loads->words))
        return INGEST_OK;
    ig_file *load;
    IG_TRY(ig_file_parse(value, size, loads->arena, &load, err));
    if (!load->parts || !load->report.rule)
        return ingest_fail(err, INGEST_ERR_CORRUPT, "a load's record is damaged");
    return ig_list_add(loads->into, loads->arena, load) ? INGEST_OK : ig_no_memory(err);
}

ingest_status ig_ledger_load(ig_ledger *ledger, int64_t id, ig_arena *arena, ig_file **load,
                             ingest_error *err)
{
    char text[IG_KEY_SIZE];
    const char *key = ig_ledger_number_key(text, ledger, IG_LOAD, id);
    const ingest_store *store = &ledger->command->store;
    ig_list found = {};
    IG_TRY(store->vtable->get(store->self, &key, 1, gather_load,
                              &(gathering){nullptr, arena, &found}, err));
    *load = found.count ? found.items[0] : nullptr;
    return INGEST_OK;
}

ingest_status ig_ledger_loads(ig_ledger *ledger, const char *words, ig_arena *arena, ig_list *loads,
                              ingest_error *err)
{
    char prefix[IG_KEY_SIZE];
    return ig_store_scan(ledger->command, ig_ledger_key(prefix, ledger, IG_LOAD, ""), nullptr,
                         gather_load, &(gathering){words, arena, loads}, err);
}

ingest_status ig_ledger_live_loads(ig_ledger *ledger, ig_arena *arena, ig_list *loads,
                                   ingest_error *err)
{
    IG_TRY(ig_ledger_loads(ledger, nullptr, arena, loads, err));
    size_t live = 0;
    for (size_t i = 0; i < loads->count; i++)
        if (((const ig_file *)loads->items[i])->report.outcome == INGEST_LOADED)
            loads->items[live++] = loads->items[i];
    loads->count = live;
    return INGEST_OK;
}

static ingest_status gather_name(void *context, const char *, const char *value, size_t size,
                                 ingest_error *err)
{
    gathering *names = context;
    ig_list_add(names->into, names->arena, ig_arena_copy(names->arena, value, size));
    return ig_arena_status(names->arena, err);
}

ingest_status ig_ledger_names(ig_ledger *ledger, const ig_file *load, ig_arena *arena,
                              ig_list *names, ingest_error *err)
{
    char prefix[IG_KEY_SIZE];
    if (!ig_list_add(names, arena, load->report.name))
        return ig_no_memory(err);
    return ig_store_scan(ledger->command,
                         ig_ledger_number_key(prefix, ledger, IG_ALIAS, load->parts->load_id),
                         nullptr, gather_name, &(gathering){nullptr, arena, names}, err);
}

ig_seen ig_seen_parse(const char *value)
{
    char *rest;
    ig_seen seen = {.outcome = (ingest_outcome)strtol(value, &rest, 10)};
    seen.file_id = strtoull(rest, &rest, 10);
    seen.version = rest + (*rest == ' ');
    return seen;
}

bool ig_seen_holds(ig_seen seen, const char *version, bool before_since)
{
    return strcmp(seen.version, version) == 0 && (seen.outcome != INGEST_SKIPPED || before_since);
}
