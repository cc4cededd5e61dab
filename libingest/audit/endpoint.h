/* The server that an alert's "url" names. The URL is a secret, so no message holds a part of it. */
#ifndef IG_AUDIT_ENDPOINT_H
#define IG_AUDIT_ENDPOINT_H

#include "base/curl.h"

#include <ingest/rule.h>

typedef struct ig_endpoint {
    ig_curl curl;
    struct curl_slist *list; /* a setup's headers or recipients, freed after the call */
    char host[256];
    bool loopback;
    bool exposes_login; /* it has one, and neither TLS from the start nor loopback protects it */
} ig_endpoint;

/* INGEST_ERR_CONFIG unless `url` has the scheme `plain`, such as "http", or that with an "s". */
ingest_status ig_endpoint_parse(const char *url, const char *plain, ig_endpoint *endpoint,
                                ingest_error *err);

/* Sets what is particular to one protocol. False when memory runs out. */
typedef bool (*ig_endpoint_setup)(CURL *handle, ig_endpoint *endpoint, void *context);

/* One exchange with the server, which must end with a 2xx code. */
ingest_status ig_endpoint_call(const ingest_log_options *options, const char *plain,
                               int64_t patience, ig_endpoint_setup setup, void *context,
                               ingest_error *err);

#endif
