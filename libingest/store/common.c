#include "store/common.h"

#include "base/error.h"

#include <string.h>

typedef struct expectation {
    const char *value;
    bool met;
} expectation;

const char *ig_scan_start(const char *prefix, const char *from)
{
    return from && strcmp(from, prefix) > 0 ? from : prefix;
}

static ingest_status compare(void *context, const char *, const char *value, size_t, ingest_error *)
{
    expectation *expected = context;
    expected->met = expected->value && strcmp(expected->value, value) == 0;
    return INGEST_OK;
}

ingest_status ig_check_expectations(ingest_store store, const ingest_change *changes, size_t count,
                                    ingest_error *err)
{
    for (const ingest_change *change = changes; count--; change++) {
        if (change->kind != INGEST_EXPECT)
            continue;
        expectation expected = {change->value, change->value == nullptr};
        IG_TRY(store.vtable->get(store.self, &change->key, 1, compare, &expected, err));
        if (!expected.met)
            return ingest_fail(err, INGEST_ERR_CONFLICT, "another worker changed \"%s\" first",
                               change->key);
    }
    return INGEST_OK;
}

ingest_status ig_check_store_format(int64_t format, const char *where, ingest_error *err)
{
    if (format <= 1)
        return INGEST_OK;
    return ingest_fail(err, INGEST_ERR_CORRUPT,
                       "%s has format %lld, from a later release of libingest; upgrade this one",
                       where, (long long)format);
}
