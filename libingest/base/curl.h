/* libcurl's functions, for alerts and remote storage. */
#ifndef IG_BASE_CURL_H
#define IG_BASE_CURL_H

#include "base/library.h"

#include <curl/curl.h>

#define IG_CURL_FUNCTIONS(F) \
    F(curl_, easy_cleanup)   \
    F(curl_, easy_getinfo)   \
    F(curl_, easy_init)      \
    F(curl_, easy_perform)   \
    F(curl_, easy_reset)     \
    F(curl_, easy_setopt)    \
    F(curl_, easy_strerror)  \
    F(curl_, free)           \
    F(curl_, getdate)        \
    F(curl_, global_cleanup) \
    F(curl_, global_init)    \
    F(curl_, slist_append)   \
    F(curl_, slist_free_all) \
    F(curl_, url)            \
    F(curl_, url_cleanup)    \
    F(curl_, url_get)        \
    F(curl_, url_set)        \
    F(curl_, url_strerror)

typedef struct ig_curl {
    IG_CURL_FUNCTIONS(IG_FUNCTION_SLOT)
} ig_curl;

static inline ingest_status ig_curl_bind(ig_curl *curl, ingest_error *err)
{
    return ig_library_bind("libcurl.so.4", IG_CURL_FUNCTIONS(IG_FUNCTION_NAME), curl, err);
}

#endif
