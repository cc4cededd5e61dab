#include "engine/changed.h"

#include "engine/source.h"

#include <stdlib.h>
#include <string.h>

/* An IG_NAME value. */
typedef struct name_record {
    const char *sha256; /* not NUL-terminated */
    int64_t size;
    const char *ids; /* those that next_id has yet to give */
} name_record;

static name_record parse_name(const char *value)
{
    if (!value)
        return (name_record){"", 0, ""};
    char *ids;
    int64_t size = strtoll(value + strcspn(value, " "), &ids, 10);
    return (name_record){value, size, ids};
}

static name_record name_of(const ig_lot *lot, const char *name)
{
    return parse_name(ig_lot_stored(lot, IG_NAME, name));
}

static bool next_id(name_record *name, int64_t *id)
{
    char *rest;
    *id = strtoll(name->ids, &rest, 10);
    bool found = rest != name->ids;
    name->ids = rest;
    return found;
}

/* The name's next load whose rows are there, or NULL. */
static ingest_status next_load(ig_lot *lot, name_record *name, ig_file **load, ingest_error *err)
{
    for (int64_t id; next_id(name, &id);) {
        IG_TRY(ig_lot_load(lot, id, load, err));
        if (*load && (*load)->report.outcome == INGEST_LOADED)
            return INGEST_OK;
    }
    *load = nullptr;
    return INGEST_OK;
}

static bool has_hash(name_record name, const char *sha256)
{
    return strncmp(name.sha256, sha256, IG_SHA256_SIZE - 1) == 0;
}

bool ig_name_holds(const ig_lot *lot, const char *name, const char *sha256)
{
    return has_hash(name_of(lot, name), sha256);
}

/* The first load of other content that stands under the file's name, or NULL. */
static ingest_status earlier_load(ig_lot *lot, const ig_file *file, ig_file **load,
                                  ingest_error *err)
{
    name_record name = name_of(lot, file->report.name);
    *load = nullptr;
    if (!file->sha256[0] || has_hash(name, file->sha256))
        return INGEST_OK;
    return next_load(lot, &name, load, err);
}

ingest_status ig_changed_refuse(ig_lot *lot, ig_file *file, ingest_error *err)
{
    ig_file *load;
    IG_TRY(earlier_load(lot, file, &load, err));
    file->refused = load != nullptr;
    if (load)
        ig_file_settle(lot->command, file, INGEST_REJECTED,
                       "%s: this name was loaded before with other content, and on_changed is "
                       "\"reject\"; rename the file, or undo the earlier one",
                       file->report.name);
    return INGEST_OK;
}

typedef struct remover {
    ig_lot *lot;
    const char *cannot;
    ig_list *removed;
    ig_map claimed;  /* load ids that an arriving file repeats, or that are being removed */
    ig_map arriving; /* names whose content is about to be the arriving file's */
} remover;

static bool is_claimed(const remover *state, int64_t id)
{
    char key[IG_KEY_SIZE];
    return ig_map_get(&state->claimed, ig_number_key(key, "", id));
}

static ingest_status claim_id(remover *state, int64_t id, ingest_error *err)
{
    char key[IG_KEY_SIZE];
    const char *copy = ig_arena_text(&state->lot->arena, ig_number_key(key, "", id));
    return ig_map_put(&state->claimed, copy, copy) ? INGEST_OK : ig_no_memory(err);
}

static ingest_status remove_for(remover *state, ig_file *file, ig_file *load, ingest_error *err)
{
    if (state->cannot) {
        ig_file_settle(state->lot->command, file, INGEST_FAILED,
                       "it takes the place of rows that cannot be removed: %s", state->cannot);
        return INGEST_OK;
    }
    if (!ig_list_add(state->removed, &state->lot->arena, load))
        return ig_no_memory(err);
    return claim_id(state, load->parts->load_id, err);
}

/* If the file starts with all that was loaded under `earlier_name`, load it in place of that. */
static ingest_status replace_if_grown(remover *state, ig_file *file, const char *earlier_name,
                                      ingest_error *err)
{
    name_record name = name_of(state->lot, earlier_name);
    ig_file *load;
    IG_TRY(next_load(state->lot, &name, &load, err));
    if (!load || !has_hash(name, load->parts->sha256) || is_claimed(state, load->parts->load_id))
        return INGEST_OK;
    ingest_error why;
    bool grew;
    ingest_status status =
        ig_source_starts_with(state->lot, file, name.size, name.sha256, &grew, &why);
    if (status != INGEST_OK)
        ig_file_fail(state->lot->command, file, nullptr, status, &why);
    if (status != INGEST_OK || !grew)
        return INGEST_OK;
    file->parts->keeps_id = true;
    file->parts->load_id = load->parts->load_id;
    return remove_for(state, file, load, err);
}

static ingest_status find_growth(remover *state, ig_file *file, ingest_error *err)
{
    ig_lot *lot = state->lot;
    if (file->parts)
        file->parts->keeps_id = false;
    /* Where files leave the inbox, only one that was loaded and has yet to leave can have grown. */
    bool stayed = lot->command->engine->keep || ig_map_get(&lot->leaving, file->report.name);
    if (!stayed || !ig_file_is_good(file) || file->report.outcome != INGEST_LOADED ||
        ig_source_is_archive(lot, file))
        return INGEST_OK;
    IG_TRY(replace_if_grown(state, file, file->report.name, err));
    if (file->former_name && ig_file_is_good(file) && !(file->parts && file->parts->keeps_id))
        IG_TRY(replace_if_grown(state, file, file->former_name, err));
    return INGEST_OK;
}

/* Whether a name that is not arriving now still stands for the load. */
static ingest_status is_still_named(remover *state, const ig_file *load, bool *named,
                                    ingest_error *err)
{
    ig_lot *lot = state->lot;
    ig_list names = {};
    ig_list keys = {};
    IG_TRY(ig_ledger_names(lot->ledger, load, &lot->arena, &names, err));
    for (size_t i = 0; i < names.count; i++)
        ig_lot_want(lot, &keys, IG_NAME, names.items[i]);
    IG_TRY(ig_lot_fetch(lot, &keys, err));
    *named = false;
    for (size_t i = 0; i < names.count; i++) {
        name_record name = name_of(lot, names.items[i]);
        for (int64_t id; !ig_map_get(&state->arriving, names.items[i]) && next_id(&name, &id);)
            *named |= id == load->parts->load_id;
    }
    return INGEST_OK;
}

static ingest_status find_replaced(remover *state, ig_file *file, ingest_error *err)
{
    name_record name = name_of(state->lot, file->report.name);
    while (ig_file_is_good(file) && file->rule->spec.on_changed == INGEST_CHANGED_REPLACE) {
        ig_file *load;
        IG_TRY(next_load(state->lot, &name, &load, err));
        if (!load)
            break;
        bool stays = is_claimed(state, load->parts->load_id);
        if (!stays)
            IG_TRY(is_still_named(state, load, &stays, err));
        if (!stays)
            IG_TRY(remove_for(state, file, load, err));
    }
    return INGEST_OK;
}

static ingest_status find_removals(remover *state, ingest_error *err)
{
    const ig_list *files = &state->lot->files;
    bool replacing = false;
    for (size_t i = 0; i < files->count; i++) {
        ig_file *file = files->items[i];
        IG_TRY(find_growth(state, file, err));
        replacing |= file->rule->spec.on_changed == INGEST_CHANGED_REPLACE;
    }
    for (size_t i = 0; replacing && i < files->count; i++) {
        const ig_file *file = files->items[i];
        if (!ig_file_is_good(file))
            continue;
        if (!ig_map_put(&state->arriving, file->report.name, file))
            return ig_no_memory(err);
        for (const ig_part *part = file->parts; part; part = part->next)
            if (part->duplicate && !part->twin)
                IG_TRY(claim_id(state, part->load_id, err));
    }
    for (size_t i = 0; replacing && i < files->count; i++)
        IG_TRY(find_replaced(state, files->items[i], err));
    return INGEST_OK;
}

ingest_status ig_changed_removals(ig_lot *lot, const char *cannot, ig_list *removed,
                                  ingest_error *err)
{
    remover state = {.lot = lot, .cannot = cannot, .removed = removed};
    ingest_status status = find_removals(&state, err);
    ig_map_free(&state.claimed);
    ig_map_free(&state.arriving);
    return status;
}

ingest_status ig_changed_warn(ig_lot *lot, ingest_error *err)
{
    ig_command *command = lot->command;
    for (size_t i = 0; i < lot->files.count; i++) {
        const ig_file *file = lot->files.items[i];
        ig_file *load = nullptr;
        if (ig_file_is_good(file) && file->report.outcome == INGEST_LOADED &&
            file->rule->spec.on_changed == INGEST_CHANGED_APPEND && !file->parts->keeps_id)
            IG_TRY(earlier_load(lot, file, &load, err));
        if (load)
            ig_command_warn(command,
                            ig_arena_format(command->arena,
                                            "%s was loaded before with other content, and both are "
                                            "now in the table; to keep only the latest, set "
                                            "on_changed to \"replace\"",
                                            file->report.name));
    }
    return INGEST_OK;
}
