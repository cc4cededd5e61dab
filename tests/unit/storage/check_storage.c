/* Runs the conformance suite below one location. */
#include "locate.h"

#include <ingest/conformance.h>

static void print_check(void *, const char *check, const char *failure)
{
    printf("%s: %s\n", check, failure ? failure : "ok");
}

int main(int argc, char **argv)
{
    ingest_storage storage;
    if (!storage_of_argument(argc, argv, &storage))
        return 2;
    ingest_status status = ingest_check_storage(&storage, argv[1], print_check, nullptr, nullptr);
    storage.vtable->destroy(storage.self);
    return status != INGEST_OK;
}
