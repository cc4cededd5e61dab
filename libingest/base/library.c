#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

ingest_status ig_library_bind(const char *file, const char *names, void *slots, ingest_error *err)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_NODELETE);
    char *slot = slots;
    for (void *function; library && *names && (function = dlsym(library, names));) {
        slot = mempcpy(slot, &function, sizeof function);
        names += strlen(names) + 1;
    }
    ingest_status status =
        *names ? ingest_fail(err, INGEST_ERR_IO, "cannot load a library: %s; install or upgrade %s",
                             dlerror(), file)
               : INGEST_OK;
    if (library)
        dlclose(library);
    return status;
}
