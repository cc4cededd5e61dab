#include "audit/endpoint.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <string.h>

static bool is_loopback(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> 24 == 127;
    return strcmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

static CURLUcode describe(CURLU *parts, const char *url, bool secure, ig_endpoint *endpoint)
{
    char *host = nullptr;
    char *user = nullptr;
    CURLUcode code = endpoint->curl.url_set(parts, CURLUPART_URL, url, 0);
    if (code == CURLUE_OK)
        code = endpoint->curl.url_get(parts, CURLUPART_HOST, &host, 0);
    if (code == CURLUE_OK)
        code = endpoint->curl.url_get(parts, CURLUPART_USER, &user, 0);
    for (size_t i = 0; host && host[i] && i + 1 < sizeof endpoint->host; i++)
        endpoint->host[i] = ig_lower(host[i]);
    endpoint->loopback = is_loopback(endpoint->host);
    endpoint->exposes_login = user && !secure && !endpoint->loopback;
    endpoint->curl.free(host);
    endpoint->curl.free(user);
    return code == CURLUE_NO_USER ? CURLUE_OK : code;
}

ingest_status ig_endpoint_parse(const char *url, const char *plain, ig_endpoint *endpoint,
                                ingest_error *err)
{
    *endpoint = (ig_endpoint){};
    IG_TRY(ig_curl_bind(&endpoint->curl, err));
    size_t length = strlen(plain);
    bool known = url && strlen(url) > length && ig_equal_fold(url, plain, length);
    bool secure = known && ig_lower(url[length]) == 's';
    if (!known || !ig_starts_with(url + length + secure, "://"))
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "the alert's \"url\" must start with %s:// or %ss://", plain, plain);
    CURLU *parts = endpoint->curl.url();
    CURLUcode code = parts ? describe(parts, url, secure, endpoint) : CURLUE_OUT_OF_MEMORY;
    endpoint->curl.url_cleanup(parts);
    if (code == CURLUE_OUT_OF_MEMORY)
        return ig_no_memory(err);
    if (code != CURLUE_OK)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "the alert's \"url\" is malformed (%s); in a login, write @ as %%40, / "
                           "as %%2F and # as %%23",
                           endpoint->curl.url_strerror(code));
    return INGEST_OK;
}

static size_t discard(char *, size_t size, size_t count, void *)
{
    return size * count;
}

static bool set_common(CURL *handle, const ingest_log_options *options, const ig_endpoint *endpoint,
                       int64_t patience)
{
    long milliseconds = (long)(patience / IG_MILLISECOND);
    return !endpoint->curl.easy_setopt(handle, CURLOPT_URL, options->url) &&
           !endpoint->curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L) &&
           !endpoint->curl.easy_setopt(handle, CURLOPT_TIMEOUT_MS, milliseconds) &&
           !endpoint->curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, milliseconds / 3) &&
           !endpoint->curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, discard) &&
           !(endpoint->loopback && endpoint->curl.easy_setopt(handle, CURLOPT_PROXY, "")) &&
           !(options->ca_file &&
             endpoint->curl.easy_setopt(handle, CURLOPT_CAINFO, options->ca_file));
}

static const char *advice(CURLcode code)
{
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return "; for a private certificate authority, name its certificate in \"ca_file\"";
    case CURLE_USE_SSL_FAILED:
        return "; the server offers no STARTTLS, and a login is never sent without it";
    case CURLE_LOGIN_DENIED:
        return "; check the user and password in \"url\"";
    default:
        return "";
    }
}

/* libcurl's detailed messages and the server's own words may repeat the URL, so neither is used. */
static ingest_status judge(const ig_endpoint *endpoint, CURL *handle, CURLcode code,
                           const char *type, ingest_error *err)
{
    long answer = 0;
    endpoint->curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &answer);
    if (code == CURLE_OUT_OF_MEMORY)
        return ig_no_memory(err);
    if (code == CURLE_OK && answer / 100 == 2)
        return INGEST_OK;
    if (code == CURLE_OK || answer >= 400)
        return ingest_fail(err, INGEST_ERR_IO,
                           "cannot send the %s alert: the server answered %ld%s", type, answer,
                           advice(code));
    return ingest_fail(err, INGEST_ERR_IO, "cannot send the %s alert: %s%s", type,
                       endpoint->curl.easy_strerror(code), advice(code));
}

ingest_status ig_endpoint_call(const ingest_log_options *options, const char *plain,
                               int64_t patience, ig_endpoint_setup setup, void *context,
                               ingest_error *err)
{
    ig_endpoint endpoint = {};
    IG_TRY(ig_endpoint_parse(options->url, plain, &endpoint, err));
    if (endpoint.curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return ingest_fail(err, INGEST_ERR_IO, "cannot start libcurl");
    CURL *handle = endpoint.curl.easy_init();
    ingest_status status =
        handle && set_common(handle, options, &endpoint, patience) &&
                setup(handle, &endpoint, context)
            ? judge(&endpoint, handle, endpoint.curl.easy_perform(handle), options->type, err)
            : ig_no_memory(err);
    endpoint.curl.easy_cleanup(handle);
    endpoint.curl.slist_free_all(endpoint.list);
    endpoint.curl.global_cleanup();
    return status;
}
