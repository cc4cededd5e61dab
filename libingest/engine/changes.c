#include "engine/changes.h"

#include "base/buffer.h"
#include "base/digest.h"
#include "base/text.h"
#include "engine/journal.h"

#include <stdlib.h>

enum { NUMBER_DIGITS = 12, LONGEST_NAME = 800 };

/* Changes as the store takes them. */
typedef struct ig_step {
    ig_changes journal; /* that appends their events */
    int64_t last_event; /* before those */
    ingest_buffer all;  /* of ingest_change */
} ig_step;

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

static void free_lists(ig_changes *changes)
{
    ig_arena_free(&changes->arena);
    ingest_buffer_free(&changes->expected);
    ingest_buffer_free(&changes->made);
    ingest_buffer_free(&changes->events);
}

static void forget_step(ig_changes *changes)
{
    if (!changes->step)
        return;
    free_lists(&changes->step->journal);
    ingest_buffer_free(&changes->step->all);
    changes->step = nullptr;
}

void ig_changes_free(ig_changes *changes)
{
    forget_step(changes);
    free_lists(changes);
}

static bool ran_out(const ig_changes *changes)
{
    return changes->arena.failed || changes->expected.failed || changes->made.failed ||
           changes->events.failed;
}

static int by_key(const void *a, const void *b)
{
    const ingest_change *first = *(const ingest_change *const *)a;
    const ingest_change *second = *(const ingest_change *const *)b;
    int order = strcmp(first->key, second->key);
    return order ? order : (first > second) - (first < second);
}

/* An index takes keys fastest in order. No change passes one to its own key, or to a prefix. */
static void add_sorted(ingest_buffer *out, const ingest_buffer *made, ig_arena *arena)
{
    const ingest_change *changes = (const ingest_change *)made->data;
    size_t count = made->size / sizeof *changes;
    const ingest_change **order = count ? ig_arena_alloc(arena, count * sizeof *order) : nullptr;
    if (!order)
        return;
    size_t start = 0;
    for (size_t i = 0; i < count; i++) {
        order[i] = &changes[i];
        if (changes[i].kind == INGEST_DELETE_PREFIX) {
            qsort(order + start, i - start, sizeof *order, by_key);
            start = i + 1;
        }
    }
    qsort(order + start, count - start, sizeof *order, by_key);
    for (size_t i = 0; i < count; i++)
        ig_buffer_add(out, order[i], sizeof **order);
}

ingest_status ig_changes_prepare(ig_command *command, ig_changes *changes, ingest_error *err)
{
    forget_step(changes);
    ig_step *step = changes->step = ig_arena_alloc(&changes->arena, sizeof *step);
    if (!step || ran_out(changes))
        return ig_no_memory(err);
    ig_changes *journal = &step->journal;
    if (changes->events.size)
        IG_TRY(ig_journal_append(command, &changes->events, journal, &step->last_event, err));
    ig_buffer_add(&step->all, journal->expected.data, journal->expected.size);
    ig_buffer_add(&step->all, changes->expected.data, changes->expected.size);
    add_sorted(&step->all, &changes->made, &journal->arena);
    ig_buffer_add(&step->all, journal->made.data, journal->made.size);
    return ran_out(journal) ? ig_no_memory(err) : ig_buffer_status(&step->all, err);
}

static ingest_status apply(ig_command *command, ig_changes *changes, bool durable,
                           ingest_error *err)
{
    if (!changes->step)
        IG_TRY(ig_changes_prepare(command, changes, err));
    /* While a conflict may be only over the events' numbers, number them afresh. */
    for (int64_t refused = -1; refused != changes->step->last_event;) {
        const ingest_buffer *all = &changes->step->all;
        if (!all->size)
            return INGEST_OK;
        ingest_status status =
            command->store.vtable->apply(command->store.self, (const ingest_change *)all->data,
                                         all->size / sizeof(ingest_change), durable, err);
        if (status != INGEST_ERR_CONFLICT || !changes->events.size)
            return status;
        refused = changes->step->last_event;
        IG_TRY(ig_changes_prepare(command, changes, err));
    }
    return ingest_fail(err, INGEST_ERR_CONFLICT, "another worker changed the state");
}

ingest_status ig_changes_apply(ig_command *command, ig_changes *changes, bool durable,
                               ingest_error *err)
{
    ingest_status status = apply(command, changes, durable, err);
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
