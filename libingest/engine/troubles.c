#include "engine/troubles.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "engine/event.h"
#include "engine/held.h"

/* Then a topic; the value is the event that told of it. */
#define TROUBLES "trouble/"
#define FILES TROUBLES "file/"

typedef struct ig_trouble {
    const char *key;
    const char *event;
} ig_trouble;

static void note(ig_command *command, const char *kind, const char *topic, ingest_buffer *event)
{
    char key[IG_KEY_SIZE];
    ig_trouble *trouble = ig_arena_alloc(command->arena, sizeof *trouble);
    if (trouble && !event->failed)
        *trouble = (ig_trouble){ig_arena_text(command->arena, ig_key(key, kind, topic)),
                                ig_arena_text(command->arena, event->data)};
    command->arena->failed |= event->failed;
    if (trouble && trouble->key && trouble->event)
        ig_list_add(&command->troubles, command->arena, trouble);
    ingest_buffer_free(event);
}

static void note_problem(ig_command *command, const char *topic, const ig_rule *rule,
                         const char *reason)
{
    ingest_buffer event = {};
    ig_event_problem(&event, command->id, rule ? rule->spec.name : nullptr, reason);
    note(command, TROUBLES "problem/", topic, &event);
}

void ig_trouble_add(ig_command *command, const char *topic, const ig_rule *rule, const char *reason)
{
    ig_command_problem(command, ig_arena_text(command->arena, reason));
    note_problem(command, topic, rule, reason);
}

void ig_trouble_warn(ig_command *command, const char *topic, const ig_rule *rule,
                     const char *reason)
{
    ig_command_warn(command, ig_arena_text(command->arena, reason));
    note_problem(command, topic, rule, reason);
}

void ig_trouble_late(ig_command *command, const ig_rule *rule, int64_t last_load)
{
    char time[INGEST_TEXT_SIZE];
    ig_format_time(last_load - last_load % IG_SECOND, time);
    const char *reason =
        ig_arena_format(command->arena, "%s is late: a file is expected every %s, and %s%s",
                        rule->spec.name, rule->spec.expect_every,
                        last_load ? "the last came at " : "none has come", last_load ? time : "");
    ig_command_warn(command, reason);
    ingest_buffer event = {};
    ig_event_start(&event, IG_EVENT_LATE, command->id, ig_now());
    ig_json_text(&event, "rule", rule->spec.name);
    ig_json_time(&event, "last_load", last_load);
    ig_json_text(&event, "reason", reason);
    ig_event_end(&event);
    const char *topic = ig_arena_format(command->arena, "%s/%s", time, rule->spec.name);
    note(command, TROUBLES "late/", topic ? topic : "", &event);
}

typedef struct recorder {
    ig_command *command;
    ig_arena arena;
    ig_map stored; /* a trouble that still stands is set to "" here */
    ig_changes changes;
    ingest_buffer event;
} recorder;

/* True if it is new. */
static bool stands(recorder *state, const char *key)
{
    bool known = ig_map_get(&state->stored, key);
    if (!ig_map_put(&state->stored, ig_arena_text(&state->arena, key), ""))
        state->arena.failed = true;
    return !known;
}

static void audit(recorder *state, const char *key, const char *event)
{
    ig_changes_add(&state->changes, INGEST_PUT, key, event);
    ig_buffer_text(&state->changes.events, event);
}

static void record_file(recorder *state, const ig_file *file)
{
    ingest_outcome outcome = file->report.outcome;
    if (file->gone || !(outcome == INGEST_WAITING || outcome == INGEST_FAILED ||
                        (outcome == INGEST_SKIPPED && !file->recorded)))
        return;
    char prefix[IG_KEY_SIZE];
    char key[IG_KEY_SIZE];
    stpcpy(stpcpy(stpcpy(prefix, FILES), ingest_outcome_name(outcome)), "/");
    if (!stands(state, ig_key(key, prefix, file->report.name)) || file->quiet)
        return;
    ig_buffer_clear(&state->event);
    ig_file_event(file, false, state->command->id, ig_now(), &state->event);
    state->arena.failed |= state->event.failed;
    if (!state->event.failed)
        audit(state, key, state->event.data);
}

static ingest_status record(recorder *state, const ig_list *files, bool complete, ingest_error *err)
{
    ig_command *command = state->command;
    IG_TRY(ig_store_get_prefix(command, TROUBLES, &state->arena, &state->stored, err));
    for (size_t i = 0; files && i < files->count; i++)
        record_file(state, files->items[i]);
    for (size_t i = 0; i < command->troubles.count; i++) {
        const ig_trouble *trouble = command->troubles.items[i];
        if (stands(state, trouble->key))
            audit(state, trouble->key, trouble->event);
    }
    for (size_t i = 0; complete && i < state->stored.capacity; i++) {
        const ig_map_slot *slot = &state->stored.slots[i];
        if (slot->key && *(const char *)slot->value)
            ig_changes_add(&state->changes, INGEST_DELETE, slot->key, nullptr);
    }
    IG_TRY(ig_arena_status(&state->arena, err));
    return ig_changes_apply(command, &state->changes, false, err);
}

ingest_status ig_troubles_record(ig_command *command, const ig_list *files, bool complete,
                                 ingest_error *err)
{
    recorder state = {.command = command};
    ingest_status status = record(&state, files, complete, err);
    ig_changes_free(&state.changes);
    ingest_buffer_free(&state.event);
    ig_map_free(&state.stored);
    ig_arena_free(&state.arena);
    return status;
}

typedef struct gathering {
    ig_arena *arena;
    ig_list *files;
} gathering;

static ingest_status gather_file(void *context, const char *key, const char *event, size_t size,
                                 ingest_error *err)
{
    const gathering *into = context;
    if (ig_starts_with(key, FILES "skipped/"))
        return INGEST_OK;
    return ig_held_parse(event, size, nullptr, into->arena, into->files, err);
}

ingest_status ig_troubles_files(ig_command *command, ig_list *files, ingest_error *err)
{
    return ig_store_scan(command, FILES, nullptr, gather_file, &(gathering){command->arena, files},
                         err);
}
