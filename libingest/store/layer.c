#include "store/layer.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* A position in a list: on each level, the link that leads past it. */
typedef struct position {
    ig_pair **links[IG_LAYER_LEVELS];
    const ig_pair *before;
} position;

static position find(ig_pair **list, const char *key)
{
    position at = {.before = nullptr};
    for (unsigned level = IG_LAYER_LEVELS; level--;) {
        while (list[level] && strcmp(list[level]->key, key) < 0) {
            at.before = list[level];
            list = list[level]->next;
        }
        at.links[level] = &list[level];
    }
    return at;
}

/* Remove `key`, or every key that starts with it, and give the position where they were. */
static position cut(ig_pair **list, const char *key, bool as_prefix)
{
    position at = find(list, key);
    size_t compared = strlen(key) + !as_prefix;
    for (ig_pair *pair; (pair = *at.links[0]) && strncmp(pair->key, key, compared) == 0;) {
        *at.links[0] = pair->next[0];
        for (unsigned level = 1; level < pair->levels; level++)
            *at.links[level] = pair->next[level];
        free(pair);
    }
    return at;
}

static void insert(const position *at, ig_pair *pair)
{
    for (unsigned level = 0; level < pair->levels; level++) {
        pair->next[level] = *at->links[level];
        *at->links[level] = pair;
    }
}

static ig_pair *new_pair(ig_layer *layer, const ingest_change *change)
{
    /* One pair in four rises a level. */
    layer->seed = layer->seed * 6364136223846793005U + 1442695040888963407U;
    unsigned levels = 1 + (unsigned)__builtin_clzll(layer->seed | (UINT64_C(1) << 33)) / 2;
    size_t size = change->kind == INGEST_PUT ? strlen(change->value) : 0;
    ig_pair *pair =
        malloc(sizeof *pair + levels * sizeof(ig_pair *) + strlen(change->key) + size + 2);
    if (!pair)
        return nullptr;
    char *key = (char *)&pair->next[levels];
    char *value = stpcpy(key, change->key) + 1;
    pair->key = key;
    pair->value = change->kind == INGEST_PUT ? memcpy(value, change->value, size + 1) : nullptr;
    pair->size = size;
    pair->levels = levels;
    return pair;
}

static void free_chain(ig_pair *pair)
{
    while (pair) {
        ig_pair *next = pair->next[0];
        free(pair);
        pair = next;
    }
}

/* Takes `pair`. */
static void make_change(ig_layer *layer, ingest_change_kind kind, ig_pair *pair)
{
    if (kind == INGEST_EXPECT) {
        free(pair);
        return;
    }
    position at = cut(layer->pairs, pair->key, kind == INGEST_DELETE_PREFIX);
    if (kind == INGEST_PUT || (kind == INGEST_DELETE && !layer->bottom)) {
        insert(&at, pair);
    } else if (!layer->bottom && !ig_layer_cleared(layer, pair->key)) {
        at = cut(layer->cleared, pair->key, true);
        insert(&at, pair);
    } else {
        free(pair);
    }
}

ingest_status ig_layer_apply(ig_layer *layer, const ingest_change *changes, size_t count,
                             ingest_error *err)
{
    ig_pair *chain = nullptr;
    for (size_t i = count; i--;) {
        ig_pair *pair = new_pair(layer, &changes[i]);
        if (!pair) {
            free_chain(chain);
            return ig_no_memory(err);
        }
        pair->next[0] = chain;
        chain = pair;
    }
    for (size_t i = 0; chain; i++) {
        ig_pair *pair = chain;
        chain = pair->next[0];
        make_change(layer, changes[i].kind, pair);
    }
    return INGEST_OK;
}

const ig_pair *ig_layer_seek(ig_layer *layer, const char *key)
{
    return *find(layer->pairs, key).links[0];
}

bool ig_layer_cleared(ig_layer *layer, const char *key)
{
    position at = find(layer->cleared, key);
    return (at.before && ig_starts_with(key, at.before->key)) ||
           (*at.links[0] && strcmp(key, (*at.links[0])->key) == 0);
}

void ig_layer_free(ig_layer *layer)
{
    free_chain(layer->pairs[0]);
    free_chain(layer->cleared[0]);
}
