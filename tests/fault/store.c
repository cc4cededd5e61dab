/* The SQLite store, with a fault point at every call. */
#include "base/arena.h"
#include "base/buffer.h"
#include "fault.h"

#include <stdlib.h>

ingest_status real_sqlite(const char *folder, ingest_store *out,
                          ingest_error *err) __asm__("__real_ingest_store_sqlite");
ingest_status faulty_sqlite(const char *folder, ingest_store *out,
                            ingest_error *err) __asm__("__wrap_ingest_store_sqlite");

static ingest_store real;
static ingest_store_vtable faulty;

/* The changes that put the store back as it was at its last durable step, if it has moved on. */
static ig_arena arena;
static ingest_buffer way_back;

static ingest_status note_pair(void *, const char *key, const char *value, size_t size,
                               ingest_error *)
{
    ingest_change put = {INGEST_PUT, ig_arena_text(&arena, key),
                         ig_arena_copy(&arena, value, size)};
    return ingest_buffer_append(&way_back, &put, sizeof put);
}

static void note_way_back(void)
{
    fault_shield++;
    ig_buffer_add(&way_back, &(ingest_change){INGEST_DELETE_PREFIX, "", nullptr},
                  sizeof(ingest_change));
    if (real.vtable->scan(real.self, "", nullptr, note_pair, nullptr, nullptr) != INGEST_OK)
        abort();
    fault_shield--;
}

void store_power_cut(void)
{
    if (way_back.size &&
        real.vtable->apply(real.self, (const ingest_change *)way_back.data,
                           way_back.size / sizeof(ingest_change), true, nullptr) != INGEST_OK)
        abort();
}

static ingest_status get(void *self, const char *const *keys, size_t count, ingest_pair_fn each,
                         void *context, ingest_error *err)
{
    POINT("get", count ? keys[0] : "", READS);
    return real.vtable->get(self, keys, count, each, context, err);
}

static ingest_status scan(void *self, const char *prefix, const char *from, ingest_pair_fn each,
                          void *context, ingest_error *err)
{
    POINT("scan", prefix, READS);
    return real.vtable->scan(self, prefix, from, each, context, err);
}

static ingest_status apply(void *self, const ingest_change *changes, size_t count, bool durable,
                           ingest_error *err)
{
    POINT("apply", count ? changes[count - 1].key : "", WRITES);
    if (!durable && !way_back.size)
        note_way_back();
    ingest_status status = real.vtable->apply(self, changes, count, durable, err);
    if (status == INGEST_OK && durable && !fault_setting("FAULT_WITHOUT", "durable store"))
        ig_buffer_clear(&way_back);
    return fault_after(status, err);
}

static void destroy(void *self)
{
    ig_buffer_clear(&way_back);
    real.vtable->destroy(self);
}

ingest_status faulty_sqlite(const char *folder, ingest_store *out, ingest_error *err)
{
    ingest_status status = real_sqlite(folder, out, err);
    if (status != INGEST_OK)
        return status;
    real = *out;
    faulty = *real.vtable;
    faulty.get = get;
    faulty.scan = scan;
    faulty.apply = apply;
    faulty.destroy = destroy;
    out->vtable = &faulty;
    return INGEST_OK;
}
