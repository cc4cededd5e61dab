#include "engine/discover.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/text.h"
#include "engine/claim.h"
#include "engine/destination.h"
#include "engine/markers.h"
#include "engine/routing.h"

#include <stdlib.h>

#define ABANDONED_AFTER IG_DAY

/* What the store has seen under a name, in any ledger. */
typedef struct sighting {
    ig_seen seen;
    struct sighting *other;
} sighting;

/* An entry that may need work. */
typedef struct arrival {
    ingest_entry entry;
    const char *name; /* as it is reported */
    const ig_seen *seen;
    bool claimed;
} arrival;

typedef struct survey {
    ig_command *command;
    const ig_map *only;
    ig_list *files;
    ig_arena arena;
    ig_list arrivals;
    size_t prefix_size;
    ig_map sightings;
    ig_map former_names; /* file id: a name that now belongs to another file */
    ingest_buffer name;
} survey;

static ingest_status note_sighting(void *context, const char *key, const char *value, size_t size,
                                   ingest_error *err)
{
    survey *state = context;
    sighting *next = ig_arena_alloc(&state->arena, sizeof *next);
    const char *name = ig_arena_text(&state->arena, key + state->prefix_size);
    const char *copy = ig_arena_copy(&state->arena, value, size);
    IG_TRY(ig_arena_status(&state->arena, err));
    *next = (sighting){ig_seen_parse(copy), ig_map_get(&state->sightings, name)};
    if (!state->command->engine->keep && next->seen.outcome != INGEST_SKIPPED)
        return INGEST_OK;
    return ig_map_put(&state->sightings, name, next) ? INGEST_OK : ig_no_memory(err);
}

static ingest_status read_sightings(survey *state, const ig_ledger *ledger, ingest_error *err)
{
    char prefix[IG_KEY_SIZE];
    state->prefix_size = strlen(ig_ledger_key(prefix, ledger, IG_SEEN, ""));
    return ig_store_scan(state->command, prefix, nullptr, note_sighting, state, err);
}

/* The sighting of this very version, if there is one; a table's counts before an unmatched one. */
static const ig_seen *find_sighting(survey *state, const char *name, const ingest_entry *entry)
{
    char key[IG_KEY_SIZE];
    const sighting *each =
        state->sightings.count ? ig_map_get(&state->sightings, ig_key(key, "", name)) : nullptr;
    for (; each; each = each->other) {
        if (strcmp(each->seen.version, entry->version) == 0)
            return &each->seen;
        if (each->seen.file_id && each->seen.file_id != entry->file_id &&
            !ig_map_put(
                &state->former_names,
                ig_arena_text(&state->arena,
                              ig_number_key(key, "", (int64_t)(each->seen.file_id & INT64_MAX))),
                ig_arena_text(state->command->arena, name)))
            state->arena.failed = true;
    }
    return nullptr;
}

/* Names that senders use until a file is whole. */
static bool is_upload_name(const char *name)
{
    static const char *const endings[] = {".tmp", ".part", ".filepart", ".crdownload"};
    size_t size = strlen(name);
    for (size_t i = 0; i < IG_COUNT(endings); i++)
        if (ig_ends_with_fold(name, size, endings[i]))
            return true;
    return *name == '.' || strstr(name, "/.") || ig_starts_with(ig_base_name(name), "~$");
}

static ig_file *new_file(survey *state, const ingest_entry *entry, const char *name,
                         const char *claimed)
{
    ig_arena *arena = state->command->arena;
    const ig_place *inbox = &state->command->engine->inbox;
    ig_file *file = ig_arena_alloc(arena, sizeof *file);
    const char *home = ig_arena_join(arena, inbox->path, claimed ? claimed : entry->name);
    if (!file || !home)
        return nullptr;
    const char *raw_name = home + strlen(inbox->path) + 1;
    file->report.name = strcmp(raw_name, name) == 0 ? raw_name : ig_arena_text(arena, name);
    file->report.size = (int64_t)entry->size;
    file->storage = inbox->storage;
    file->home = home;
    file->path = claimed ? ig_arena_join(arena, inbox->path, entry->name) : home;
    memcpy(file->version, entry->version, sizeof file->version);
    file->modified = entry->modified;
    file->changed = entry->changed;
    file->file_id = entry->file_id;
    return arena->failed ? nullptr : file;
}

static void wait_or_give_up(ig_command *command, ig_file *file, const char *what)
{
    if (command->started - file->changed < ABANDONED_AFTER)
        ig_file_settle(command, file, INGEST_WAITING, "%s", what);
    else
        ig_file_settle(command, file, INGEST_UNMATCHED, "%s, and has not changed for a day", what);
}

static void classify(ig_command *command, ig_file *file, bool special)
{
    if (special) {
        ig_file_settle(command, file, INGEST_SKIPPED,
                       "links, pipes, devices and unreadable folders are never opened");
        file->storage = nullptr;
    } else if (ig_marker_like(command->engine, file->report.name)) {
        file->is_marker = true;
        wait_or_give_up(command, file, "it is a done_file whose file has not come");
    } else if (is_upload_name(file->report.name)) {
        wait_or_give_up(command, file, "it has the name of an unfinished upload");
    } else {
        ig_route(command, file);
    }
    if (file->rule && file->modified < file->rule->since && file->path == file->home)
        ig_file_settle(command, file, INGEST_SKIPPED,
                       "it was modified before the rule's \"since\"");
}

static ingest_status note_entry(void *context, const ingest_entry *entry, ingest_error *err)
{
    survey *state = context;
    ig_command *command = state->command;
    const char *claimed = command->engine->keep ? nullptr : ig_claimed_name(entry->name);
    const char *name = claimed ? claimed : entry->name;
    ig_buffer_clear(&state->name);
    ig_utf8_repair(&state->name, name, strlen(name));
    IG_TRY(ig_buffer_status(&state->name, err));
    name = state->name.data;

    const ig_seen *seen = find_sighting(state, name, entry);
    if ((seen && seen->outcome != INGEST_SKIPPED && seen->outcome != INGEST_UNMATCHED) ||
        (state->only && !ig_map_get(state->only, name)) ||
        (command->engine->keep && ig_marker_like(command->engine, name)))
        return INGEST_OK;
    IG_TRY(ig_command_check(command, err));
    arrival *next = ig_arena_alloc(&state->arena, sizeof *next);
    if (!ig_list_add(&state->arrivals, &state->arena, next))
        return ig_no_memory(err);
    *next = (arrival){*entry, ig_arena_text(&state->arena, name), seen, claimed != nullptr};
    next->entry.name = ig_arena_text(&state->arena, entry->name);
    return ig_arena_status(&state->arena, err);
}

static ingest_status add_file(survey *state, const arrival *listed, ingest_error *err)
{
    ig_command *command = state->command;
    IG_TRY(ig_command_check(command, err));
    ig_file *file = new_file(state, &listed->entry, listed->name,
                             listed->claimed ? ig_claimed_name(listed->entry.name) : nullptr);
    if (!file)
        return ig_no_memory(err);
    classify(command, file, listed->entry.special);
    /* These two outcomes rest on the rules, which may have changed. */
    if (listed->seen && listed->seen->outcome == file->report.outcome)
        return INGEST_OK;
    if (file->report.outcome == INGEST_UNMATCHED && !file->report.reason)
        ig_route_explain(command, file);
    char key[IG_KEY_SIZE];
    if (state->former_names.count)
        file->former_name = ig_map_get(
            &state->former_names, ig_number_key(key, "", (int64_t)(file->file_id & INT64_MAX)));
    return ig_list_add(state->files, command->arena, file) ? INGEST_OK : ig_no_memory(err);
}

static int oldest_first(const void *a, const void *b)
{
    const arrival *first = *(const arrival *const *)a;
    const arrival *second = *(const arrival *const *)b;
    /* A claimed file came before any that is in the inbox now, whatever its sender said. */
    if (first->claimed != second->claimed)
        return first->claimed ? -1 : 1;
    if (first->entry.modified != second->entry.modified)
        return first->entry.modified < second->entry.modified ? -1 : 1;
    return strverscmp(first->name, second->name);
}

static ingest_status list_inbox(survey *state, ingest_error *err)
{
    ig_command *command = state->command;
    ig_ledger unmatched = ig_ledger_of_unmatched(command);
    IG_TRY(read_sightings(state, &unmatched, err));
    for (size_t i = 0; i < command->ledgers.count; i++)
        IG_TRY(read_sightings(state, command->ledgers.items[i], err));
    const ig_place *inbox = &command->engine->inbox;
    ingest_status status = inbox->storage->vtable->list(
        inbox->storage->self, inbox->path, nullptr, INGEST_LIST_RECURSIVE, note_entry, state, err);
    if (status == INGEST_ERR_NOT_FOUND)
        return ingest_fail(err, INGEST_ERR_IO, "the inbox is missing: %s", err->message);
    IG_TRY(status);

    /* Sorted first, so that files lie in memory in the order that every later step takes them. */
    const ig_list *arrivals = &state->arrivals;
    if (arrivals->count)
        qsort(arrivals->items, arrivals->count, sizeof *arrivals->items, oldest_first);
    for (size_t i = 0; i < arrivals->count; i++)
        IG_TRY(add_file(state, arrivals->items[i], err));
    return ig_arena_status(&state->arena, err);
}

ingest_status ig_discover(ig_command *command, const ig_map *only, ig_list *files,
                          ingest_error *err)
{
    survey state = {.command = command, .only = only, .files = files};
    ingest_status status = list_inbox(&state, err);
    ig_map_free(&state.sightings);
    ig_map_free(&state.former_names);
    ingest_buffer_free(&state.name);
    ig_arena_free(&state.arena);
    return status;
}
