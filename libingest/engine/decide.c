#include "engine/decide.h"

#include "engine/changed.h"

#include <stdlib.h>
#include <string.h>

typedef struct decider {
    ig_lot *lot;
    ig_map firsts; /* identity: the lot's first part that has it */
    ig_map bad;    /* identity: a file whose content was rejected */
} decider;

/* What the table knows of a part's content. */
typedef struct known {
    const char *name; /* it arrived under, or NULL if it is new */
    int64_t load_id;
    bool undone; /* it is new only because its load, under this same name, was undone */
} known;

static ingest_status fetch(ig_lot *lot, ingest_error *err)
{
    ig_list keys = {};
    for (size_t i = 0; i < lot->files.count; i++) {
        const ig_file *file = lot->files.items[i];
        ig_lot_want(lot, &keys, IG_NAME, file->report.name);
        if (file->former_name)
            ig_lot_want(lot, &keys, IG_NAME, file->former_name);
        for (const ig_part *part = file->parts; part; part = part->next)
            if (part->identity[0])
                ig_lot_want(lot, &keys, IG_CONTENT, part->identity);
    }
    return ig_lot_fetch(lot, &keys, err);
}

static ingest_status look_up(ig_lot *lot, const ig_file *file, const ig_part *part, known *found,
                             ingest_error *err)
{
    *found = (known){};
    const char *value = ig_lot_stored(lot, IG_CONTENT, part->identity);
    if (value && *value == 's') {
        /* A skipped file counts only while `since` would still skip it. */
        char *name;
        if (strtoll(value + 1, &name, 10) < file->rule->since)
            found->name = name + 1;
    } else if (value) {
        ig_file *load;
        IG_TRY(ig_lot_load(lot, strtoll(value, nullptr, 10), &load, err));
        if (load && load->report.outcome == INGEST_LOADED)
            *found = (known){load->parts->name, load->parts->load_id, false};
        else if (load)
            found->undone = strcmp(load->parts->name, part->name) == 0;
    }
    return INGEST_OK;
}

/* `*repeated` is the name of what the file repeats, if all of it does. */
static ingest_status judge_parts(decider *state, ig_file *file, known *repeated, ingest_error *err)
{
    bool all = file->parts != nullptr;
    for (ig_part *part = file->parts; part; part = part->next) {
        known found = {};
        if (part->identity[0])
            IG_TRY(look_up(state->lot, file, part, &found, err));
        part->twin = found.name ? nullptr : ig_map_get(&state->firsts, part->identity);
        if (part->twin)
            found.name = part->twin->name;
        part->duplicate = found.name != nullptr;
        if (part->duplicate)
            part->load_id = found.load_id;
        else if (part->identity[0] && !ig_map_put(&state->firsts, part->identity, part))
            return ig_no_memory(err);
        all &= part->duplicate;
        repeated->name = repeated->name ? repeated->name : found.name;
        repeated->undone |= found.undone;
    }
    if (!all)
        repeated->name = nullptr;
    return INGEST_OK;
}

/* A file that does not load after all is nobody's original. */
static void withdraw(decider *state, const ig_file *file)
{
    for (const ig_part *part = file->parts; part; part = part->next)
        if (!part->duplicate && part->identity[0])
            ig_map_put(&state->firsts, part->identity, nullptr);
}

/* Spare the same bytes from being parsed again, which would take a pass for each copy. */
static bool repeats_bad_file(decider *state, ig_file *file)
{
    const ig_file *bad = file->parts ? ig_map_get(&state->bad, file->parts->identity) : nullptr;
    if (!bad || bad->rule != file->rule || strcmp(bad->sha256, file->sha256) != 0)
        return false;
    const char *ending = strrchr(file->report.name, '.');
    const char *bad_ending = strrchr(bad->report.name, '.');
    if (strcmp(ending ? ending : "", bad_ending ? bad_ending : "") != 0)
        return false;
    ig_file_settle(state->lot->command, file, INGEST_REJECTED, "%s%s", file->report.name,
                   bad->report.reason + strlen(bad->report.name));
    return true;
}

static ingest_status judge(decider *state, ig_file *file, ingest_error *err)
{
    ig_command *command = state->lot->command;
    known repeated = {};
    if (file->report.outcome == INGEST_SKIPPED && !file->undone)
        return judge_parts(state, file, &repeated, err);
    if (file->report.outcome == INGEST_REJECTED && !file->refused && file->parts &&
        file->parts->identity[0] && !ig_map_put(&state->bad, file->parts->identity, file))
        return ig_no_memory(err);
    if (!ig_file_is_good(file) || repeats_bad_file(state, file))
        return INGEST_OK;

    IG_TRY(judge_parts(state, file, &repeated, err));
    file->report.outcome = INGEST_LOADED;
    file->report.reason = nullptr;
    if (repeated.name) {
        ig_file_settle(command, file, INGEST_DUPLICATE, "same content as %s", repeated.name);
    } else if (repeated.undone && command->engine->keep &&
               ig_name_holds(state->lot, file->report.name, file->sha256)) {
        file->undone = true;
        ig_file_settle(command, file, INGEST_SKIPPED,
                       "its load was undone; ingestctl replay loads it again");
    } else if (file->rule->spec.on_changed == INGEST_CHANGED_REJECT) {
        IG_TRY(ig_changed_refuse(state->lot, file, err));
    }
    if (!ig_file_is_good(file))
        withdraw(state, file);
    return INGEST_OK;
}

ingest_status ig_decide_duplicates(ig_lot *lot, ingest_error *err)
{
    decider state = {.lot = lot};
    ingest_status status = fetch(lot, err);
    for (size_t i = 0; status == INGEST_OK && i < lot->files.count; i++)
        status = judge(&state, lot->files.items[i], err);
    ig_map_free(&state.firsts);
    ig_map_free(&state.bad);
    return status;
}
