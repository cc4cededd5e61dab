#include "engine/leaving.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "engine/destination.h"
#include "engine/event.h"
#include "engine/move.h"

#include <stdlib.h>

/* After this long, a file that can be found nowhere is no longer looked for. */
constexpr int64_t PATIENCE = 7 * IG_DAY;

/* One line of a list: "OWN TIME MODIFIED RECORD". */
typedef struct mark {
    bool own;
    int64_t time;
    ig_file *file;
    struct mark *same_name;
} mark;

void ig_leaving_put(const ig_ledger *ledger, const char *uuid, const ig_list *files, int64_t time,
                    bool own, ig_changes *changes)
{
    ingest_buffer list = {};
    for (size_t i = 0; i < files->count && ig_now() - time < PATIENCE; i++) {
        const ig_file *file = files->items[i];
        if (!ig_file_is_good(file) && !ig_file_is_held(file))
            continue;
        ig_buffer_text(&list, own ? "1 " : "0 ");
        ig_buffer_int(&list, time);
        ig_buffer_char(&list, ' ');
        ig_buffer_int(&list, file->modified);
        ig_buffer_char(&list, ' ');
        ig_file_json(file, nullptr, false, &list);
        ig_buffer_char(&list, '\n');
    }
    char key[IG_KEY_SIZE];
    if (list.size || list.failed)
        ig_changes_put(changes, ig_ledger_key(key, ledger, IG_LEAVING, uuid), &list);
    ingest_buffer_free(&list);
}

static ingest_status parse_mark(const ingest_record *line, ig_arena *arena, mark *out,
                                ingest_error *err)
{
    char *rest;
    out->own = strtol(line->json, &rest, 10);
    out->time = strtoll(rest, &rest, 10);
    int64_t modified = strtoll(rest, &rest, 10);
    IG_TRY(ig_file_parse(rest, line->size - (size_t)(rest - line->json), arena, &out->file, err));
    out->file->modified = modified;
    return INGEST_OK;
}

static ingest_status read_list(void *context, const char *, const char *list, size_t size,
                               ingest_error *err)
{
    ig_lot *lot = context;
    for (ingest_record line = {}; ig_event_next(list, size, &line);) {
        mark *next = ig_arena_alloc(&lot->arena, sizeof *next);
        if (!next)
            return ig_no_memory(err);
        IG_TRY(parse_mark(&line, &lot->arena, next, err));
        next->same_name = ig_map_get(&lot->leaving, next->file->report.name);
        if (!ig_map_put(&lot->leaving, next->file->report.name, next))
            return ig_no_memory(err);
    }
    return INGEST_OK;
}

ingest_status ig_leaving_read(ig_lot *lot, ingest_error *err)
{
    char prefix[IG_KEY_SIZE];
    return ig_store_scan(lot->command, ig_ledger_key(prefix, lot->ledger, IG_LEAVING, ""), nullptr,
                         read_list, lot, err);
}

/* Tell the very file that was recorded from the same bytes sent again. */
static bool is_marked(ig_lot *lot, const ig_file *file, const mark *entry)
{
    const ig_file *marked = entry->file;
    if (strcmp(file->sha256, marked->sha256) != 0 ||
        !(ig_file_is_held(marked) ? file->report.outcome == marked->report.outcome
                                  : file->report.outcome == INGEST_DUPLICATE))
        return false;
    if (file->changed <= entry->time)
        return true;
    if (entry->own)
        return file->modified == marked->modified;
    const char *found;
    return ig_locate(lot->command->engine, marked, &lot->arena, &found, nullptr) == INGEST_OK &&
           !found;
}

void ig_leaving_match(ig_lot *lot)
{
    for (size_t i = 0; i < lot->files.count; i++) {
        ig_file *file = lot->files.items[i];
        const mark *entry = ig_map_get(&lot->leaving, file->report.name);
        while (entry && !is_marked(lot, file, entry))
            entry = entry->same_name;
        file->resumed = entry && !file->recorded;
        if (!file->resumed || !entry->file->folder || ig_file_is_held(file))
            continue;
        const char *folder = ig_arena_text(lot->command->arena, entry->file->folder);
        file->folder = folder ? folder : file->folder;
        if (entry->file->report.outcome == INGEST_LOADED)
            ig_file_settle(lot->command, file, INGEST_DUPLICATE,
                           "another run loaded it, and had not yet archived it");
    }
}

typedef struct sweeper {
    ig_ledger *ledger;
    int64_t listed_at;
    ig_arena arena;
    ig_map lists;
    ig_map listed; /* name: this run's file */
    ig_changes changes;
    ingest_buffer kept;
} sweeper;

static ingest_status sweep_mark(sweeper *state, const ingest_record *line, bool *keep,
                                ingest_error *err)
{
    mark entry;
    IG_TRY(parse_mark(line, &state->arena, &entry, err));
    const ig_file *file = ig_map_get(&state->listed, entry.file->report.name);
    *keep = file && !file->gone && !file->report.moved_to;
    if (*keep || (file && file->report.moved_to && strcmp(file->sha256, entry.file->sha256) == 0))
        return INGEST_OK;
    if (!entry.own) {
        *keep = entry.time >= state->listed_at || (file && file->gone);
        return INGEST_OK;
    }
    const ig_command *command = state->ledger->command;
    IG_TRY(
        ig_locate(command->engine, entry.file, &state->arena, &entry.file->report.moved_to, err));
    if (entry.file->report.moved_to)
        ig_move_event(command, entry.file, ig_now(), &state->changes.events);
    *keep = !entry.file->report.moved_to && ig_now() - entry.time < PATIENCE;
    return INGEST_OK;
}

static ingest_status sweep_list(sweeper *state, const char *key, const char *list,
                                ingest_error *err)
{
    size_t size = strlen(list);
    ig_buffer_clear(&state->kept);
    for (ingest_record line = {}; ig_event_next(list, size, &line);) {
        bool keep;
        IG_TRY(sweep_mark(state, &line, &keep, err));
        if (keep)
            ig_buffer_add(&state->kept, line.json, line.size + 1);
    }
    IG_TRY(ig_buffer_status(&state->kept, err));
    if (state->kept.size == size)
        return INGEST_OK;
    ig_changes_add(&state->changes, INGEST_EXPECT, key, list);
    ig_changes_add(&state->changes, state->kept.size ? INGEST_PUT : INGEST_DELETE, key,
                   state->kept.size ? state->kept.data : nullptr);
    ingest_status status = ig_changes_apply(state->ledger->command, &state->changes, false, err);
    return status == INGEST_ERR_CONFLICT ? INGEST_OK : status;
}

static ingest_status sweep(sweeper *state, const ig_list *files, ingest_error *err)
{
    char prefix[IG_KEY_SIZE];
    IG_TRY(ig_store_get_prefix(state->ledger->command,
                               ig_ledger_key(prefix, state->ledger, IG_LEAVING, ""), &state->arena,
                               &state->lists, err));
    for (size_t i = 0; state->lists.count && i < files->count; i++) {
        const ig_file *file = files->items[i];
        if (!ig_map_get(&state->listed, file->report.name) &&
            !ig_map_put(&state->listed, file->report.name, file))
            return ig_no_memory(err);
    }
    for (size_t i = 0; i < state->lists.capacity; i++) {
        const ig_map_slot *list = &state->lists.slots[i];
        if (list->key)
            IG_TRY(sweep_list(state, list->key, list->value, err));
    }
    return INGEST_OK;
}

ingest_status ig_leaving_sweep(ig_ledger *ledger, const ig_list *files, int64_t listed_at,
                               ingest_error *err)
{
    sweeper state = {.ledger = ledger, .listed_at = listed_at};
    ingest_status status = sweep(&state, files, err);
    ig_changes_free(&state.changes);
    ingest_buffer_free(&state.kept);
    ig_map_free(&state.lists);
    ig_map_free(&state.listed);
    ig_arena_free(&state.arena);
    return status;
}
