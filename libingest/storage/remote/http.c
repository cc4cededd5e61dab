#include "storage/remote/http.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"

#include <stdlib.h>

enum {
    CONNECT_SECONDS = 4,
    SILENCE_SECONDS = 15,
    LENGTHY_SECONDS = 120,
    LARGEST_DOCUMENT = 64 << 20
};

void ig_pairs_add(ig_pairs *pairs, const char *name, const char *value)
{
    if (!value)
        return;
    size_t at = pairs->count++;
    for (; at && strcmp(pairs->items[at - 1].name, name) > 0; at--)
        pairs->items[at] = pairs->items[at - 1];
    pairs->items[at] = (ig_pair){name, value};
}

const char *ig_pairs_get(const ig_pairs *pairs, const char *name)
{
    for (size_t i = 0; i < pairs->count; i++)
        if (strcmp(pairs->items[i].name, name) == 0)
            return pairs->items[i].value;
    return "";
}

static CURL *take_handle(ig_http *http)
{
    pthread_mutex_lock(&http->lock);
    if (!http->started)
        http->started = http->curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    bool started = http->started;
    CURL *handle = http->idle_count ? http->idle[--http->idle_count] : nullptr;
    pthread_mutex_unlock(&http->lock);
    return handle || !started ? handle : http->curl.easy_init();
}

static void return_handle(ig_http *http, CURL *handle)
{
    http->curl.easy_reset(handle);
    pthread_mutex_lock(&http->lock);
    bool kept = http->idle_count < IG_COUNT(http->idle);
    if (kept)
        http->idle[http->idle_count++] = handle;
    pthread_mutex_unlock(&http->lock);
    if (!kept)
        http->curl.easy_cleanup(handle);
}

void ig_http_free(ig_http *http)
{
    while (http->idle_count)
        http->curl.easy_cleanup(http->idle[--http->idle_count]);
    if (http->started)
        http->curl.global_cleanup();
    pthread_mutex_destroy(&http->lock);
}

typedef struct exchange {
    const ig_http *http;
    CURL *handle;
    const ig_request *request;
    ig_answer *answer;
} exchange;

static size_t take_body(char *data, size_t, size_t size, void *context)
{
    const exchange *e = context;
    e->http->curl.easy_getinfo(e->handle, CURLINFO_RESPONSE_CODE, &e->answer->status);
    size_t limit =
        e->request->limit && e->answer->status < 300 ? e->request->limit : LARGEST_DOCUMENT;
    if (size > limit - e->answer->body.size || (e->request->abandoned && *e->request->abandoned))
        return 0;
    return ingest_buffer_append(&e->answer->body, data, size) == INGEST_OK ? size : 0;
}

/* Headers are kept as name, NUL, value, NUL. */
static size_t take_header(char *line, size_t, size_t size, void *context)
{
    ingest_buffer *headers = context;
    const char *value = memchr(line, ':', size);
    if (!value || memchr(line, '\0', size))
        return size;
    for (const char *at = line; at < value; at++)
        ig_buffer_char(headers, ig_lower(*at));
    ig_buffer_char(headers, '\0');
    const char *end = line + size;
    for (value++; value < end && *value == ' ';)
        value++;
    while (end > value && (unsigned char)end[-1] <= ' ')
        end--;
    ig_buffer_add(headers, value, (size_t)(end - value));
    ig_buffer_char(headers, '\0');
    return headers->failed ? 0 : size;
}

const char *ig_answer_header(const ig_answer *answer, const char *name)
{
    for (size_t at = 0; at < answer->headers.size;) {
        const char *key = answer->headers.data + at;
        const char *value = key + strlen(key) + 1;
        if (strcmp(key, name) == 0)
            return value;
        at += (size_t)(value - key) + strlen(value) + 1;
    }
    return nullptr;
}

bool ig_answer_has(const ig_answer *answer, const char *name, const char *value)
{
    const char *found = ig_answer_header(answer, name);
    return found && strcmp(found, value) == 0;
}

/* libcurl silently sends a request again when a reused connection dies before the answer. */
static int count_sending(void *context, char *, char *, int, int)
{
    ((ig_answer *)context)->sendings++;
    return CURL_PREREQFUNC_OK;
}

static struct curl_slist *header_lines(const ig_http *http, const ig_pairs *headers)
{
    struct curl_slist *lines = http->curl.slist_append(nullptr, "Expect:");
    ingest_buffer line = {};
    for (size_t i = 0; lines && i < headers->count; i++) {
        ig_buffer_clear(&line);
        ig_buffer_format(&line, "%s: %s", headers->items[i].name, headers->items[i].value);
        if (line.failed || !http->curl.slist_append(lines, line.data)) {
            http->curl.slist_free_all(lines);
            lines = nullptr;
        }
    }
    ingest_buffer_free(&line);
    return lines;
}

static CURLcode perform(const ig_http *http, exchange *e, struct curl_slist *lines)
{
    CURL *handle = e->handle;
    const ig_request *request = e->request;
    http->curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    http->curl.easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    http->curl.easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    http->curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    http->curl.easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    http->curl.easy_setopt(handle, CURLOPT_LOW_SPEED_TIME,
                           (long)(request->lengthy ? LENGTHY_SECONDS : SILENCE_SECONDS));
    http->curl.easy_setopt(handle, CURLOPT_BUFFERSIZE, 128L << 10);
    http->curl.easy_setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    http->curl.easy_setopt(handle, CURLOPT_HTTPHEADER, lines);
    http->curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_body);
    http->curl.easy_setopt(handle, CURLOPT_WRITEDATA, e);
    http->curl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_header);
    http->curl.easy_setopt(handle, CURLOPT_HEADERDATA, &e->answer->headers);
    http->curl.easy_setopt(handle, CURLOPT_PREREQFUNCTION, count_sending);
    http->curl.easy_setopt(handle, CURLOPT_PREREQDATA, e->answer);
    http->curl.easy_setopt(handle, CURLOPT_NOBODY, (long)(strcmp(request->method, "HEAD") == 0));
    if (request->body) {
        http->curl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
        http->curl.easy_setopt(handle, CURLOPT_POSTFIELDS, request->body);
    }
    /* These copy their text, and so can fail. */
    if (http->curl.easy_setopt(handle, CURLOPT_URL, request->url) ||
        http->curl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method) ||
        http->curl.easy_setopt(handle, CURLOPT_USERAGENT, "libingest/" IG_VERSION) ||
        (http->trusted && http->curl.easy_setopt(handle, CURLOPT_CAINFO, http->trusted)))
        return CURLE_OUT_OF_MEMORY;
    CURLcode code = http->curl.easy_perform(handle);
    http->curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &e->answer->status);
    return code;
}

static void judge(const ig_http *http, CURLcode code, ig_answer *answer)
{
    /* Not libcurl's detailed text, which may quote a URL and with it a signature. */
    answer->trouble = http->curl.easy_strerror(code);
    switch (code) {
    case CURLE_OK:
        answer->outcome = IG_ANSWERED;
        break;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
        answer->outcome = IG_UNREACHABLE;
        break;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        answer->trouble = "its certificate cannot be verified; to trust a private authority, name "
                          "its certificate file in SSL_CERT_FILE";
        answer->outcome = IG_HOPELESS;
        break;
    case CURLE_WRITE_ERROR:
        answer->trouble = "it sent more than was asked for";
        answer->outcome = IG_HOPELESS;
        break;
    default:
        answer->outcome = code == CURLE_URL_MALFORMAT ? IG_HOPELESS : IG_BROKEN;
    }
}

ingest_status ig_http_send(ig_http *http, const ig_request *request, ig_answer *answer,
                           ingest_error *err)
{
    ig_buffer_clear(&answer->headers);
    ig_buffer_clear(&answer->body);
    answer->status = 0;
    CURLcode code = CURLE_OUT_OF_MEMORY;
    exchange e = {http, take_handle(http), request, answer};
    struct curl_slist *lines = header_lines(http, &request->headers);
    if (e.handle && lines)
        code = perform(http, &e, lines);
    if (e.handle)
        return_handle(http, e.handle);
    http->curl.slist_free_all(lines);
    if (code == CURLE_OUT_OF_MEMORY || answer->headers.failed || answer->body.failed)
        return ig_no_memory(err);
    judge(http, code, answer);
    return INGEST_OK;
}

bool ig_answer_may_pass(const ig_answer *answer)
{
    if (answer->outcome != IG_ANSWERED)
        return answer->outcome != IG_HOPELESS;
    return answer->status == 408 || answer->status == 429 ||
           (answer->status >= 500 && answer->status != 501);
}

void ig_answer_free(ig_answer *answer)
{
    ingest_buffer_free(&answer->headers);
    ingest_buffer_free(&answer->body);
}

bool ig_backoff_wait(ig_backoff *backoff, const ig_answer *answer)
{
    /* A server that answers is busy, and worth more patience than one that is not there. */
    bool absent = answer->outcome == IG_UNREACHABLE;
    int64_t now = ig_steady_now();
    if (!backoff->failures++)
        backoff->since = now;
    if (backoff->failures > (absent ? 6U : 9U) ||
        now - backoff->since > (absent ? 4 : 30) * IG_SECOND)
        return false;
    int64_t pause = 10 * IG_MILLISECOND << (backoff->failures < 7 ? backoff->failures : 7);
    pause = pause / 2 + (int64_t)(ig_random() % (uint64_t)(pause / 2));
    const char *asked = ig_answer_header(answer, "retry-after");
    long seconds = asked ? strtol(asked, nullptr, 10) : 0;
    ig_sleep(pause + (seconds < 0 ? 0 : seconds > 10 ? 10 : seconds) * IG_SECOND);
    return true;
}

void ig_url_encode(ingest_buffer *out, const char *text, const char *keep)
{
    for (; *text; text++) {
        char c = ig_lower(*text);
        if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || strchr("-._~", c) ||
            strchr(keep, c))
            ig_buffer_char(out, *text);
        else
            ig_buffer_format(out, "%%%02X", (unsigned char)*text);
    }
}

void ig_url_decode(char *text, bool plus_is_space)
{
    char *out = text;
    for (; *text; text++) {
        char digits[3] = {};
        if (*text == '%' && text[1])
            memcpy(digits, text + 1, 2);
        if (strspn(digits, "0123456789abcdefABCDEF") == 2) {
            *out++ = (char)strtol(digits, nullptr, 16);
            text += 2;
        } else {
            *out++ = (char)(plus_is_space && *text == '+' ? ' ' : *text);
        }
    }
    *out = '\0';
}
