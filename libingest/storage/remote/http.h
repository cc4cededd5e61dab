/* HTTP exchanges on pooled connections, repeated while their failure may pass. Any thread. */
#ifndef IG_STORAGE_HTTP_H
#define IG_STORAGE_HTTP_H

#include "base/buffer.h"
#include "base/curl.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct ig_http {
    ig_curl curl;
    pthread_mutex_t lock;
    bool started;
    const char *trusted; /* a file of certificates to use in place of the system's, or NULL */
    void *idle[128];     /* libcurl handles, each of which keeps its connections open */
    size_t idle_count;
} ig_http;

typedef struct ig_pair {
    const char *name;
    const char *value;
} ig_pair;

typedef struct ig_pairs {
    ig_pair items[16];
    size_t count;
} ig_pairs;

/* Keeps the pairs sorted by name, as signatures want them. A NULL value adds nothing. */
void ig_pairs_add(ig_pairs *pairs, const char *name, const char *value);
const char *ig_pairs_get(const ig_pairs *pairs, const char *name); /* "" if absent */

typedef struct ig_request {
    const char *method;
    const char *url;
    ig_pairs headers; /* with lower-case names */
    const void *body;
    size_t size;
    size_t limit;                 /* on the body of a successful answer; 0 for a generous one */
    bool lengthy;                 /* the server may work on it for long without a word */
    const atomic_bool *abandoned; /* may be NULL */
} ig_request;

typedef enum ig_outcome {
    IG_ANSWERED,
    IG_BROKEN,      /* the connection failed on the way */
    IG_UNREACHABLE, /* there was none, or the server kept silent */
    IG_HOPELESS     /* trying again would not help */
} ig_outcome;

/* Start from zeros. One answer serves all the attempts at a request. */
typedef struct ig_answer {
    ig_outcome outcome;
    const char *trouble; /* static text, unless answered */
    long status;
    ingest_buffer headers;
    ingest_buffer body;
    unsigned sendings; /* libcurl's own repeats included */
} ig_answer;

/* One attempt. Fails only when memory runs out. Redirects are never followed. */
ingest_status ig_http_send(ig_http *http, const ig_request *request, ig_answer *answer,
                           ingest_error *err);

/* NULL if absent. `name` is in lower case. */
const char *ig_answer_header(const ig_answer *answer, const char *name);
bool ig_answer_has(const ig_answer *answer, const char *name, const char *value);
bool ig_answer_may_pass(const ig_answer *answer);
void ig_answer_free(ig_answer *answer);

/* Start from zeros. */
typedef struct ig_backoff {
    unsigned failures;
    int64_t since;
} ig_backoff;

/* Sleep before another attempt, or give false if there have been enough. */
bool ig_backoff_wait(ig_backoff *backoff, const ig_answer *answer);

void ig_http_free(ig_http *http);

/* Percent-encode all but unreserved characters and those in `keep`. */
void ig_url_encode(ingest_buffer *out, const char *text, const char *keep);
/* Decode in place. */
void ig_url_decode(char *text, bool plus_is_space);

#endif
