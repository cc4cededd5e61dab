#include "engine/changes.h"

#include "base/buffer.h"
#include "base/digest.h"
#include "base/text.h"
#include "engine/journal.h"

enum { NUMBER_DIGITS = 12, LONGEST_NAME = 800 };

void ig_changes_add(ig_changes *changes, ingest_change_kind kind, const char *key,
                    const char *value)
{
    ingest_change change = {kind, ig_arena_text(&changes->arena, key),
                            ig_arena_text(&changes->arena, value)};
    ig_buffer_add(kind == INGEST_EXPECT ? &changes->expected : &changes->made, &change,
                  sizeof change);
}

void ig_changes_put(ig_changes *changes, const char *key, ingest_buffer *value)
{
    changes->made.failed |= value->failed;
    ig_changes_add(changes, INGEST_PUT, key, value->data ? value->data : "");
    ig_buffer_clear(value);
}

void ig_changes_free(ig_changes *changes)
{
    ig_arena_free(&changes->arena);
    ingest_buffer_free(&changes->expected);
    ingest_buffer_free(&changes->made);
    ingest_buffer_free(&changes->events);
}

static bool ran_out(const ig_changes *changes)
{
    return changes->arena.failed || changes->expected.failed || changes->made.failed ||
           changes->events.failed;
}

static ingest_status apply_with(ig_command *command, const ig_changes *changes, ig_changes *journal,
                                bool durable, ingest_error *err)
{
    ingest_buffer *all = &journal->expected;
    ig_buffer_add(all, changes->expected.data, changes->expected.size);
    ig_buffer_add(all, changes->made.data, changes->made.size);
    ig_buffer_add(all, journal->made.data, journal->made.size);
    if (ran_out(changes) || ran_out(journal))
        return ig_no_memory(err);
    if (!all->size)
        return INGEST_OK;
    return command->store.vtable->apply(command->store.self, (const ingest_change *)all->data,
                                        all->size / sizeof(ingest_change), durable, err);
}

ingest_status ig_changes_apply(ig_command *command, ig_changes *changes, bool durable,
                               ingest_error *err)
{
    ingest_status status = INGEST_ERR_CONFLICT;
    /* While a conflict may be only over the events' numbers, number them afresh. */
    for (int64_t tried = -1; status == INGEST_ERR_CONFLICT;) {
        ig_changes journal = {};
        int64_t last = 0;
        status = changes->events.size
                     ? ig_journal_append(command, &changes->events, &journal, &last, err)
                     : INGEST_OK;
        bool again = status == INGEST_OK && last != tried;
        if (again)
            status = apply_with(command, changes, &journal, durable, err);
        ig_changes_free(&journal);
        if (!again && status == INGEST_OK)
            status = ingest_fail(err, INGEST_ERR_CONFLICT, "another worker changed the state");
        if (!again || !changes->events.size)
            break;
        tried = last;
    }
    command->has_news |= status == INGEST_OK && changes->events.size;
    ig_changes_free(changes);
    return status;
}

typedef struct collector {
    ig_arena *arena;
    ig_map *values;
    const char *last;
} collector;

static ingest_status collect(void *context, const char *key, const char *value, size_t size,
                             ingest_error *err)
{
    collector *into = context;
    into->last = ig_arena_copy(into->arena, value, size);
    if (!into->last ||
        (into->values && !ig_map_put(into->values, ig_arena_text(into->arena, key), into->last)))
        return ig_no_memory(err);
    return INGEST_OK;
}

ingest_status ig_store_get(ig_command *command, const char *key, ig_arena *arena,
                           const char **value, ingest_error *err)
{
    collector into = {.arena = arena};
    ingest_status status =
        command->store.vtable->get(command->store.self, &key, 1, collect, &into, err);
    *value = into.last;
    return status;
}

ingest_status ig_store_get_many(ig_command *command, const ig_list *keys, ig_arena *arena,
                                ig_map *values, ingest_error *err)
{
    if (!keys->count)
        return INGEST_OK;
    return command->store.vtable->get(command->store.self, (const char *const *)keys->items,
                                      keys->count, collect, &(collector){arena, values, nullptr},
                                      err);
}

ingest_status ig_store_get_prefix(ig_command *command, const char *prefix, ig_arena *arena,
                                  ig_map *values, ingest_error *err)
{
    return ig_store_scan(command, prefix, nullptr, collect, &(collector){arena, values, nullptr},
                         err);
}

ingest_status ig_store_scan(ig_command *command, const char *prefix, const char *from,
                            ingest_pair_fn each, void *context, ingest_error *err)
{
    return command->store.vtable->scan(command->store.self, prefix, from, each, context, err);
}

const char *ig_key(char out[IG_KEY_SIZE], const char *prefix, const char *name)
{
    size_t size = strlen(name);
    char *end = mempcpy(stpcpy(out, prefix), name, ig_utf8_cut(name, size, LONGEST_NAME));
    *end = '\0';
    if (size > LONGEST_NAME)
        ig_sha256(name, size, end);
    return out;
}

const char *ig_number_key(char out[IG_KEY_SIZE], const char *prefix, int64_t number)
{
    char *digits = stpcpy(out, prefix);
    for (int i = NUMBER_DIGITS; i--; number /= 10)
        digits[i] = (char)('0' + number % 10);
    digits[NUMBER_DIGITS] = '\0';
    return out;
}
