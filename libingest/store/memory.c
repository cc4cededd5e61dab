/* Changes kept in memory: on their own as the memory store, or as an overlay on another store. */
#include "store/overlay.h"

#include "base/error.h"
#include "base/text.h"
#include "store/common.h"
#include "store/layer.h"

#include <stdlib.h>
#include <string.h>

typedef struct memory_store {
    ig_layer layer;
    ingest_store below; /* unless the layer is the bottom */
} memory_store;

/* A reading that merges our pairs with those from below. */
typedef struct reading {
    ig_layer *layer;
    ingest_pair_fn each;
    void *context;
    const char *prefix; /* of a scan */
    const ig_pair *own; /* the next that a scan has to report */
} reading;

static const ig_pair *own_pair(ig_layer *layer, const char *key)
{
    const ig_pair *pair = ig_layer_seek(layer, key);
    return pair && strcmp(pair->key, key) == 0 ? pair : nullptr;
}

/* Report a scan's own pairs that sort before `limit`, or with NULL all that are left. */
static ingest_status report_own(reading *merge, const char *limit, ingest_error *err)
{
    for (const ig_pair *pair; (pair = merge->own); merge->own = pair->next[0]) {
        if (!ig_starts_with(pair->key, merge->prefix) || (limit && strcmp(pair->key, limit) >= 0))
            break;
        if (pair->value)
            IG_TRY(merge->each(merge->context, pair->key, pair->value, pair->size, err));
    }
    return INGEST_OK;
}

static ingest_status report_below(void *context, const char *key, const char *value, size_t size,
                                  ingest_error *err)
{
    reading *merge = context;
    IG_TRY(report_own(merge, key, err));
    if (own_pair(merge->layer, key) || ig_layer_cleared(merge->layer, key))
        return INGEST_OK;
    return merge->each(merge->context, key, value, size, err);
}

static ingest_status memory_get(void *self, const char *const *keys, size_t count,
                                ingest_pair_fn each, void *context, ingest_error *err)
{
    memory_store *store = self;
    for (size_t i = 0; i < count; i++) {
        const ig_pair *pair = own_pair(&store->layer, keys[i]);
        if (pair && pair->value)
            IG_TRY(each(context, pair->key, pair->value, pair->size, err));
    }
    if (store->layer.bottom)
        return INGEST_OK;
    reading merge = {.layer = &store->layer, .each = each, .context = context};
    return store->below.vtable->get(store->below.self, keys, count, report_below, &merge, err);
}

static ingest_status memory_scan(void *self, const char *prefix, const char *from,
                                 ingest_pair_fn each, void *context, ingest_error *err)
{
    memory_store *store = self;
    const ig_pair *first = ig_layer_seek(&store->layer, ig_scan_start(prefix, from));
    reading merge = {&store->layer, each, context, prefix, first};
    if (!store->layer.bottom)
        IG_TRY(
            store->below.vtable->scan(store->below.self, prefix, from, report_below, &merge, err));
    return report_own(&merge, nullptr, err);
}

static ingest_status memory_apply(void *self, const ingest_change *changes, size_t count,
                                  bool durable, ingest_error *err);

static void memory_destroy(void *self)
{
    memory_store *store = self;
    ig_layer_free(&store->layer);
    free(store);
}

static const ingest_store_vtable memory_vtable = {.struct_size = sizeof memory_vtable,
                                                  .get = memory_get,
                                                  .scan = memory_scan,
                                                  .apply = memory_apply,
                                                  .destroy = memory_destroy};

static ingest_status memory_apply(void *self, const ingest_change *changes, size_t count, bool,
                                  ingest_error *err)
{
    memory_store *store = self;
    IG_TRY(ig_check_expectations((ingest_store){&memory_vtable, store}, changes, count, err));
    return ig_layer_apply(&store->layer, changes, count, err);
}

ingest_status ig_store_overlay(const ingest_store *below, ingest_store *out, ingest_error *err)
{
    memory_store *store = calloc(1, sizeof *store);
    if (!store)
        return ig_no_memory(err);
    store->below = *below;
    store->layer.bottom = !below->vtable;
    *out = (ingest_store){&memory_vtable, store};
    return INGEST_OK;
}

ingest_status ingest_store_memory(ingest_store *out, ingest_error *err)
{
    return ig_store_overlay(&(ingest_store){}, out, err);
}
