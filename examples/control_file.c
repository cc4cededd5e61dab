/*
 * A watermark store in one JSON control file. Every call reads the whole file and every change
 * replaces it, so it suits a small feed.
 *
 *   control-file           run ./ingest.json with its state in control.json
 *   control-file --check   run the conformance suite, in an empty folder
 */
#include <cjson/cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <ingest/conformance.h>
#include <ingest/ingest.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

typedef struct pair {
    const char *key, *value;
} pair;

/* The file as it was read: pairs in order of key, which borrow from `json`. */
typedef struct snapshot {
    cJSON *json;
    pair *pairs;
    size_t count;
} snapshot;

static ingest_status io_failure(const char *name, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_IO, "%s: %s", name, strerror(errno));
}

static ingest_status parse_file(const char *name, cJSON **json, ingest_error *err)
{
    FILE *file = fopen(name, "re");
    if (!file)
        return errno == ENOENT ? INGEST_OK : io_failure(name, err);
    char *text = nullptr;
    if (getdelim(&text, &(size_t){}, '\0', file) > 0)
        *json = cJSON_Parse(text);
    free(text);
    fclose(file);
    if (cJSON_GetNumberValue(cJSON_GetObjectItem(*json, "version")) != 1)
        return ingest_fail(err, INGEST_ERR_CORRUPT, "%s is no control file of version 1", name);
    return INGEST_OK;
}

/* With room for `spare` more pairs. Whatever the outcome, `release` the snapshot. */
static ingest_status load(const char *name, size_t spare, snapshot *state, ingest_error *err)
{
    *state = (snapshot){};
    ingest_status status = parse_file(name, &state->json, err);
    const cJSON *keys = cJSON_GetObjectItem(state->json, "keys"), *item;
    state->pairs = calloc((size_t)cJSON_GetArraySize(keys) + spare + 1, sizeof *state->pairs);
    if (status != INGEST_OK || !state->pairs)
        return status ? status : ingest_fail(err, INGEST_ERR_MEMORY, "out of memory");
    cJSON_ArrayForEach (item, keys) {
        if (!item->string || !cJSON_IsString(item) ||
            (state->count && strcmp(state->pairs[state->count - 1].key, item->string) >= 0))
            return ingest_fail(err, INGEST_ERR_CORRUPT, "%s has been edited", name);
        state->pairs[state->count++] = (pair){item->string, item->valuestring};
    }
    return INGEST_OK;
}

static ingest_status release(snapshot *state, ingest_status status)
{
    cJSON_Delete(state->json);
    free(state->pairs);
    return status;
}

/* The position of the first key that is not below `key`. */
static size_t seek(const snapshot *state, const char *key)
{
    size_t low = 0;
    for (size_t high = state->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(state->pairs[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const char *find(const snapshot *state, const char *key)
{
    size_t at = seek(state, key);
    return at < state->count && !strcmp(state->pairs[at].key, key) ? state->pairs[at].value
                                                                   : nullptr;
}

static bool has_prefix(const snapshot *state, size_t at, const char *prefix)
{
    return at < state->count && strncmp(state->pairs[at].key, prefix, strlen(prefix)) == 0;
}

static ingest_status get(void *name, const char *const *keys, size_t count, ingest_pair_fn each,
                         void *context, ingest_error *err)
{
    snapshot state;
    ingest_status status = load(name, 0, &state, err);
    for (size_t i = 0; i < count && status == INGEST_OK; i++) {
        const char *value = find(&state, keys[i]);
        if (value)
            status = each(context, keys[i], value, strlen(value), err);
    }
    return release(&state, status);
}

static ingest_status scan(void *name, const char *prefix, const char *from, ingest_pair_fn each,
                          void *context, ingest_error *err)
{
    snapshot state;
    ingest_status status = load(name, 0, &state, err);
    size_t at = seek(&state, from && strcmp(from, prefix) > 0 ? from : prefix);
    for (; status == INGEST_OK && has_prefix(&state, at, prefix); at++)
        status = each(context, state.pairs[at].key, state.pairs[at].value,
                      strlen(state.pairs[at].value), err);
    return release(&state, status);
}

static ingest_status make_change(snapshot *state, const ingest_change *change, ingest_error *err)
{
    const char *old = find(state, change->key);
    if (change->kind == INGEST_EXPECT) {
        bool met = old && change->value ? strcmp(old, change->value) == 0 : old == change->value;
        return met ? INGEST_OK : ingest_fail(err, INGEST_ERR_CONFLICT, "%s changed", change->key);
    }
    size_t at = seek(state, change->key), end = at + (old != nullptr);
    while (change->kind == INGEST_DELETE_PREFIX && has_prefix(state, end, change->key))
        end++;
    size_t added = change->kind == INGEST_PUT;
    memmove(state->pairs + at + added, state->pairs + end, (state->count - end) * sizeof(pair));
    state->count = state->count - (end - at) + added;
    if (added)
        state->pairs[at] = (pair){change->key, change->value};
    return INGEST_OK;
}

static char *print_snapshot(const snapshot *state)
{
    cJSON *json = cJSON_CreateObject();
    bool whole = cJSON_AddNumberToObject(json, "version", 1);
    cJSON *keys = cJSON_AddObjectToObject(json, "keys");
    for (size_t i = 0; whole && i < state->count; i++)
        whole = cJSON_AddStringToObject(keys, state->pairs[i].key, state->pairs[i].value);
    char *text = whole && keys ? cJSON_Print(json) : nullptr;
    cJSON_Delete(json);
    return text;
}

/* Readers see the old file or the new one, whole, even after a power cut. */
static ingest_status save(const char *name, int folder, const snapshot *state, ingest_error *err)
{
    char *text = print_snapshot(state);
    FILE *file = text ? fopen(".control.new", "we") : nullptr;
    bool saved = file && fputs(text, file) >= 0 && fflush(file) == 0 && fsync(fileno(file)) == 0 &&
                 rename(".control.new", name) == 0 && fsync(folder) == 0;
    ingest_status status = saved ? INGEST_OK : io_failure(name, err);
    if (file)
        fclose(file);
    cJSON_free(text);
    return status;
}

static ingest_status apply(void *name, const ingest_change *changes, size_t count, bool,
                           ingest_error *err)
{
    /* Writers take turns by locking the folder, as the file itself is replaced. */
    int folder = open(".", O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return io_failure(name, err);
    snapshot state = {};
    ingest_status status =
        flock(folder, LOCK_EX) == 0 ? load(name, count, &state, err) : io_failure(name, err);
    for (size_t i = 0; i < count && status == INGEST_OK && state.pairs; i++)
        status = make_change(&state, &changes[i], err);
    if (status == INGEST_OK)
        status = save(name, folder, &state, err);
    close(folder);
    return release(&state, status);
}

/* `name` is a file in the working directory. */
static ingest_status open_store(void *, const char *name, ingest_store *out, ingest_error *err)
{
    static const ingest_store_vtable vtable = {
        .struct_size = sizeof vtable, .get = get, .scan = scan, .apply = apply, .destroy = free};
    *out = (ingest_store){&vtable, strdup(name)};
    return out->self ? INGEST_OK : ingest_fail(err, INGEST_ERR_MEMORY, "out of memory");
}

int main(int argc, char **argv)
{
    ingest_error err = {};
    ingest_engine *engine = nullptr;
    ingest_store store = {};
    bool failed = argc > 1 ? ingest_check_store(open_store, 0, nullptr, nullptr, &err) != INGEST_OK
                           : ingest_open_config("ingest.json", 0, &engine, &err) ||
                                 open_store(nullptr, "control.json", &store, &err) ||
                                 ingest_set_store(engine, store, &err) ||
                                 ingest_run(engine, nullptr, &err);
    if (failed)
        fprintf(stderr, "%s: %s\n", argv[0], err.message);
    ingest_close(engine);
    return failed;
}
