#include "frame.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PUT(key, value) {INGEST_PUT, key, value}
#define DELETE(key) {INGEST_DELETE, key, nullptr}
#define DELETE_PREFIX(key) {INGEST_DELETE_PREFIX, key, nullptr}
#define EXPECT(key, value) {INGEST_EXPECT, key, value}

#define APPLY(store, ...)                                                                      \
    (store)->slots.apply((store)->self, (ingest_change[]){__VA_ARGS__},                        \
                         sizeof((ingest_change[]){__VA_ARGS__}) / sizeof(ingest_change), true, \
                         err)

enum { LONGEST_KEY = 1024, LARGE_VALUE = 2 << 20, MANY_KEYS = 2000, RACE_STEPS = 10 };

typedef struct handle {
    ingest_store_vtable slots; /* with zeros for those that the plug-in lacks */
    void *self;
    bool is_open;
    ingest_buffer seen; /* "KEY=VALUE;" for each pair of the last reading */
} handle;

typedef struct fixture {
    ingest_open_store_fn open;
    void *context;
    char name[16];
    handle handles[IG_RACERS];
    char large[LARGE_VALUE + 1];
    char names[MANY_KEYS][8];
    const char *keys[MANY_KEYS];
    ingest_change changes[MANY_KEYS];
} fixture;

static void close_handle(handle *store)
{
    if (store->is_open && store->slots.destroy)
        store->slots.destroy(store->self);
    store->is_open = false;
    ingest_buffer_free(&store->seen);
}

static ingest_status reopen(const fixture *state, handle *store, ingest_error *err)
{
    close_handle(store);
    ingest_store opened;
    MUST(state->open(state->context, state->name, &opened, err));
    *store = (handle){.self = opened.self, .is_open = true};
    ingest_store_vtable *slots = &store->slots;
    memcpy(slots, opened.vtable,
           opened.vtable->struct_size < sizeof *slots ? opened.vtable->struct_size : sizeof *slots);
    MUST_HOLD(slots->get && slots->scan && slots->apply && slots->destroy &&
                  !slots->lock == !slots->unlock,
              "a required slot is missing");
    return INGEST_OK;
}

static ingest_status note_pair(void *seen, const char *key, const char *value, size_t size,
                               ingest_error *err)
{
    MUST_HOLD(strlen(value) == size, "the value of \"%s\" has the wrong size", key);
    ingest_buffer_append(seen, key, strlen(key));
    ingest_buffer_append(seen, "=", 1);
    ingest_buffer_append(seen, value, size);
    return ingest_buffer_append(seen, ";", 1);
}

static ingest_status get(handle *store, const char *const *keys, size_t count, ingest_error *err)
{
    store->seen.size = 0;
    MUST(ingest_buffer_append(&store->seen, "", 0));
    return store->slots.get(store->self, keys, count, note_pair, &store->seen, err);
}

static ingest_status scan(handle *store, const char *prefix, const char *from, ingest_error *err)
{
    store->seen.size = 0;
    MUST(ingest_buffer_append(&store->seen, "", 0));
    return store->slots.scan(store->self, prefix, from, note_pair, &store->seen, err);
}

static ingest_status expect_seen(const handle *store, const char *pairs, ingest_error *err)
{
    MUST_HOLD(strcmp(store->seen.data, pairs) == 0, "read \"%.200s\" in place of \"%s\"",
              store->seen.data, pairs);
    return INGEST_OK;
}

static ingest_status expect_scan(handle *store, const char *prefix, const char *from,
                                 const char *pairs, ingest_error *err)
{
    MUST(scan(store, prefix, from, err));
    return expect_seen(store, pairs, err);
}

static ingest_status check_get(fixture *state, ingest_error *err)
{
    handle *store = state->handles;
    const char *const keys[] = {"missing", "a", "A", "a/"};
    MUST(get(store, keys, 4, err));
    MUST(expect_seen(store, "", err));
    MUST(expect_scan(store, "", nullptr, "", err));
    MUST(APPLY(store, PUT("a", "'é\\\n"), PUT("ab", "2"), PUT("empty", "")));
    MUST(get(store, keys, 4, err));
    MUST(expect_seen(store, "a='é\\\n;", err));
    MUST(get(store, &(const char *){"empty"}, 1, err));
    MUST(expect_seen(store, "empty=;", err));
    MUST(get(store, keys, 0, err));
    return expect_seen(store, "", err);
}

static ingest_status check_scan(fixture *state, ingest_error *err)
{
    handle *store = state->handles;
    MUST(APPLY(store, PUT("a/é", "6"), PUT("a/b", "5"), PUT("a/_", "4"), PUT("a/B", "3"),
               PUT("a/10", "1"), PUT("a/9", "2"), PUT("a0", "7"), PUT("a", "0"), PUT("A/x", "8")));
    MUST(expect_scan(store, "a/", nullptr, "a/10=1;a/9=2;a/B=3;a/_=4;a/b=5;a/é=6;", err));
    MUST(expect_scan(store, "a/", "a/b", "a/b=5;a/é=6;", err));
    MUST(expect_scan(store, "a/_", "A", "a/_=4;", err));
    MUST(expect_scan(store, "a/", "b", "", err));
    MUST(expect_scan(store, "%", nullptr, "", err));
    return expect_scan(store, "", "a/c", "a/é=6;a0=7;", err);
}

static ingest_status check_order_of_changes(fixture *state, ingest_error *err)
{
    handle *store = state->handles;
    MUST(APPLY(store, PUT("p/old", "1"), PUT("p0", "2"), PUT("gone", "3"), PUT("back", "4")));
    MUST(APPLY(store, PUT("p/early", "5"), DELETE_PREFIX("p/"), PUT("p/late", "6"),
               PUT("twice", "7"), PUT("twice", "8"), PUT("gone", "9"), DELETE("gone"),
               DELETE("back"), PUT("back", "10"), DELETE("never")));
    MUST(expect_scan(store, "", nullptr, "back=10;p/late=6;p0=2;twice=8;", err));
    MUST(store->slots.apply(store->self, nullptr, 0, true, err));
    MUST(APPLY(store, DELETE_PREFIX("")));
    return expect_scan(store, "", nullptr, "", err);
}

static ingest_status check_expectations(fixture *state, ingest_error *err)
{
    handle *store = state->handles;
    MUST(APPLY(store, EXPECT("a", nullptr), PUT("a", "1"), PUT("empty", "")));
    MUST_GIVE(APPLY(store, EXPECT("a", nullptr), PUT("b", "2")), INGEST_ERR_CONFLICT);
    MUST_GIVE(APPLY(store, EXPECT("empty", nullptr), PUT("b", "2")), INGEST_ERR_CONFLICT);
    MUST_GIVE(APPLY(store, EXPECT("b", ""), PUT("b", "2")), INGEST_ERR_CONFLICT);
    MUST_GIVE(APPLY(store, EXPECT("empty", ""), EXPECT("a", "10"), DELETE_PREFIX("")),
              INGEST_ERR_CONFLICT);
    MUST(expect_scan(store, "", nullptr, "a=1;empty=;", err));
    MUST(APPLY(store, EXPECT("a", "1"), EXPECT("b", nullptr), PUT("a", "2")));
    return expect_scan(store, "a", nullptr, "a=2;", err);
}

static ingest_status stop_reading(void *calls, const char *, const char *, size_t,
                                  ingest_error *err)
{
    ++*(int *)calls;
    return ingest_fail(err, INGEST_ERR_CANCELLED, "enough");
}

static ingest_status check_stopping(fixture *state, ingest_error *err)
{
    handle *store = state->handles;
    const char *const keys[] = {"a", "b"};
    int calls = 0;
    MUST(APPLY(store, PUT("a", "1"), PUT("b", "2")));
    MUST_GIVE(store->slots.scan(store->self, "", nullptr, stop_reading, &calls, err),
              INGEST_ERR_CANCELLED);
    MUST_GIVE(store->slots.get(store->self, keys, 2, stop_reading, &calls, err),
              INGEST_ERR_CANCELLED);
    MUST_HOLD(calls == 2, "a reading went on after it was told to stop");
    MUST(APPLY(store, PUT("c", "3")));
    return expect_scan(store, "", nullptr, "a=1;b=2;c=3;", err);
}

static ingest_status check_large(fixture *state, ingest_error *err)
{
    handle *store = state->handles;
    for (size_t i = 0; i < LARGE_VALUE; i++)
        state->large[i] = (char)('a' + i * i % 23);
    const char *key = state->large + LARGE_VALUE - LONGEST_KEY;
    MUST(APPLY(store, PUT(key, state->large)));
    MUST(get(store, &key, 1, err));
    MUST_HOLD(store->seen.size == LONGEST_KEY + LARGE_VALUE + 2 &&
                  memcmp(store->seen.data + LONGEST_KEY + 1, state->large, LARGE_VALUE) == 0,
              "a large value came back changed");
    MUST(APPLY(store, EXPECT(key, state->large), PUT(key, "small")));
    MUST(get(store, &key, 1, err));
    MUST_HOLD(store->seen.size == LONGEST_KEY + sizeof "=small", "a large value was not replaced");
    return INGEST_OK;
}

static ingest_status check_many(fixture *state, ingest_error *err)
{
    enum { PAIR = sizeof "0000=0000;" - 1 };
    handle *store = state->handles;
    for (int i = 0; i < MANY_KEYS; i++) {
        snprintf(state->names[i], sizeof state->names[i], "%04d", i * 7 % MANY_KEYS);
        state->keys[i] = state->names[i];
        state->changes[i] = (ingest_change)PUT(state->names[i], state->names[i]);
    }
    MUST(store->slots.apply(store->self, state->changes, MANY_KEYS, false, err));
    MUST(get(store, state->keys, MANY_KEYS, err));
    MUST_HOLD(store->seen.size == (size_t)MANY_KEYS * PAIR, "get missed some keys");
    MUST(scan(store, "", nullptr, err));
    MUST_HOLD(store->seen.size == (size_t)MANY_KEYS * PAIR, "scan missed some keys");
    for (long i = 0; i < MANY_KEYS; i++)
        MUST_HOLD(strtol(store->seen.data + i * PAIR, nullptr, 10) == i, "scan is out of order");
    return INGEST_OK;
}

static ingest_status check_sharing(fixture *state, ingest_error *err)
{
    handle *first = &state->handles[0], *second = &state->handles[1];
    MUST(reopen(state, second, err));
    MUST(expect_scan(second, "", nullptr, "", err));
    MUST(APPLY(first, PUT("a", "1")));
    MUST(expect_scan(second, "", nullptr, "a=1;", err));
    MUST(APPLY(second, EXPECT("a", "1"), PUT("a", "2")));
    MUST_GIVE(APPLY(first, EXPECT("a", "1"), PUT("a", "3")), INGEST_ERR_CONFLICT);
    close_handle(second);
    MUST(reopen(state, first, err));
    return expect_scan(first, "", nullptr, "a=2;", err);
}

/* Each step claims the first key that is absent, so a lost update leaves one too few. */
static ingest_status race(void *context, ingest_error *err)
{
    handle *store = context;
    for (int claimed = 0, number = 0; claimed < RACE_STEPS; number++) {
        MUST_HOLD(number < IG_RACERS * RACE_STEPS, "a step conflicted without a rival");
        char key[16];
        snprintf(key, sizeof key, "%02d", number);
        const ingest_change claim[] = {EXPECT(key, nullptr), PUT(key, "")};
        ingest_status applied = store->slots.apply(store->self, claim, 2, false, err);
        if (applied != INGEST_ERR_CONFLICT)
            MUST(applied);
        claimed += applied == INGEST_OK;
    }
    return INGEST_OK;
}

static ingest_status check_race(fixture *state, ingest_error *err)
{
    void *racers[IG_RACERS];
    for (int i = 0; i < IG_RACERS; i++) {
        racers[i] = &state->handles[i];
        MUST(reopen(state, racers[i], err));
    }
    MUST(ig_race(race, racers, err));
    MUST(scan(state->handles, "", nullptr, err));
    MUST_HOLD(state->handles->seen.size == strlen("00=;") * IG_RACERS * RACE_STEPS,
              "two writers both found a key absent");
    return INGEST_OK;
}

static ingest_status check_locks(fixture *state, ingest_error *err)
{
    handle *first = &state->handles[0], *second = &state->handles[1];
    MUST(reopen(state, second, err));
    MUST(first->slots.lock(first->self, "table/é", err));
    MUST_GIVE(second->slots.lock(second->self, "table/é", err), INGEST_ERR_BUSY);
    MUST(second->slots.lock(second->self, "table", err));
    first->slots.unlock(first->self, "table/é");
    MUST(second->slots.lock(second->self, "table/é", err));
    MUST_GIVE(first->slots.lock(first->self, "table", err), INGEST_ERR_BUSY);
    close_handle(second);
    /* A server may take a moment to notice. */
    time_t deadline = time(nullptr) + 10;
    while (first->slots.lock(first->self, "table", err) != INGEST_OK) {
        MUST_HOLD(time(nullptr) < deadline, "a lock outlived its handle");
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, nullptr);
    }
    return INGEST_OK;
}

static const struct {
    const char *name;
    ingest_status (*run)(fixture *state, ingest_error *err);
    bool needs_handles;
} checks[] = {
    {"get reports just the keys that exist", check_get, false},
    {"scan keeps to its bounds, in the order of bytes", check_scan, false},
    {"changes take effect in order", check_order_of_changes, false},
    {"a failed expectation changes nothing", check_expectations, false},
    {"a callback's failure stops the reading", check_stopping, false},
    {"the longest key holds a large value", check_large, false},
    {"thousands of keys go in and come out", check_many, false},
    {"handles share their pairs, which outlive them", check_sharing, true},
    {"of racing writers only one finds a key absent", check_race, true},
    {"a lock excludes others until it or its handle ends", check_locks, true},
};

ingest_status ingest_check_store(ingest_open_store_fn open, unsigned flags, ingest_check_fn report,
                                 void *context, ingest_error *err)
{
    fixture *state = calloc(1, sizeof *state);
    if (!state)
        return ingest_fail(err, INGEST_ERR_MEMORY, "out of memory");
    state->open = open;
    state->context = context;
    ig_tally tally = {report, context, err, INGEST_OK};
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
        if (checks[i].needs_handles && flags & INGEST_CHECK_ONE_HANDLE)
            continue;
        snprintf(state->name, sizeof state->name, "check%zu", i);
        ingest_error failure = {};
        ingest_status status = reopen(state, state->handles, &failure);
        if (status != INGEST_OK)
            ig_tally_add(&tally, checks[i].name, status, &failure);
        else if (checks[i].run != check_locks || state->handles->slots.lock)
            ig_tally_add(&tally, checks[i].name, checks[i].run(state, &failure), &failure);
        for (size_t j = 0; j < IG_RACERS; j++)
            close_handle(&state->handles[j]);
    }
    free(state);
    return tally.status;
}
