/* OAuth 2.0 client credentials: a service principal's secret buys a token for Azure Storage. */
#include "storage/azure/azure.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"

#include <stdlib.h>

constexpr int64_t RENEW_EARLY = 5 * IG_MINUTE;
/* Calls that queued behind a failed sign-in share its failure. */
constexpr int64_t FAILURE_STANDS = 2 * IG_SECOND;

static bool is_loopback(const char *url)
{
    static const char *const origins[] = {"http://127.0.0.1", "http://localhost", "http://[::1]"};
    for (size_t i = 0; i < IG_COUNT(origins); i++)
        if (ig_starts_with(url, origins[i]) && strchr(":/", url[strlen(origins[i])]))
            return true;
    return false;
}

static ingest_status spell_request(const ig_principal *principal, ingest_buffer *url,
                                   ingest_buffer *form, ingest_error *err)
{
    const char *authority = principal->authority;
    bool has_scheme = strstr(authority, "://");
    if (strpbrk(authority, "@?#") ||
        (has_scheme && !ig_starts_with(authority, "https://") && !is_loopback(authority)))
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "AZURE_AUTHORITY_HOST must look like https://HOST, since the client "
                           "secret is sent there");
    ig_buffer_format(url, "%s%s%s", has_scheme ? "" : "https://", authority,
                     authority[strlen(authority) - 1] == '/' ? "" : "/");
    ig_url_encode(url, principal->tenant, "");
    ig_buffer_text(url, "/oauth2/v2.0/token");
    ig_buffer_text(form, "grant_type=client_credentials&scope=");
    ig_url_encode(form, "https://storage.azure.com/.default", "");
    ig_buffer_text(form, "&client_id=");
    ig_url_encode(form, principal->client, "");
    ig_buffer_text(form, "&client_secret=");
    ig_url_encode(form, principal->secret, "");
    return url->failed || form->failed ? ig_no_memory(err) : INGEST_OK;
}

/* The server's description is left out, since it may quote the request. */
static ingest_status refusal(const ig_principal *principal, const ig_answer *answer,
                             const cJSON *reply, ingest_error *err)
{
    if (answer->outcome != IG_ANSWERED)
        return ingest_fail(err, INGEST_ERR_IO, "cannot sign in: no answer from %s: %s",
                           principal->authority, answer->trouble);
    const char *name = ig_json_get_text(reply, "error");
    if (!name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz_")])
        name = "without a token";
    const char *description = ig_json_get_text(reply, "error_description");
    int code = description && ig_starts_with(description, "AADSTS")
                   ? (int)(6 + strspn(description + 6, "0123456789"))
                   : 0;
    return ingest_fail(err, INGEST_ERR_IO,
                       "cannot sign in: %s answered %ld %s%s%.*s; check AZURE_TENANT_ID, "
                       "AZURE_CLIENT_ID and AZURE_CLIENT_SECRET",
                       principal->authority, answer->status, name, code ? " " : "", code,
                       code ? description : "");
}

static ingest_status take_token(ig_principal *principal, const ig_answer *answer, int64_t asked_at,
                                ingest_error *err)
{
    cJSON *reply = cJSON_ParseWithLength(answer->body.data, answer->body.size);
    const char *token = ig_json_get_text(reply, "access_token");
    ingest_buffer header = {};
    ingest_status status;
    if (answer->outcome != IG_ANSWERED || answer->status != 200 || !token ||
        strpbrk(token, "\r\n")) {
        status = refusal(principal, answer, reply, err);
    } else {
        ig_buffer_format(&header, "Bearer %s", token);
        status = ig_buffer_status(&header, err);
    }
    if (status == INGEST_OK) {
        int64_t seconds = ig_json_get_int(reply, "expires_in");
        int64_t life = seconds > 0 && seconds < IG_DAY / IG_SECOND ? seconds * IG_SECOND : IG_HOUR;
        free(principal->header);
        principal->header = header.data;
        principal->expires = asked_at + life;
        principal->renew_at =
            principal->expires - (life / 2 < RENEW_EARLY ? life / 2 : RENEW_EARLY);
    }
    cJSON_Delete(reply);
    return status;
}

static ingest_status sign_in(ig_azure *azure, ingest_error *err)
{
    ingest_buffer url = {};
    ingest_buffer form = {};
    ig_answer answer = {};
    ig_backoff backoff = {};
    int64_t asked_at = ig_steady_now();
    ingest_status status = spell_request(&azure->principal, &url, &form, err);
    ig_request request = {.method = "POST", .url = url.data, .body = form.data, .size = form.size};
    ig_pairs_add(&request.headers, "content-type", "application/x-www-form-urlencoded");
    while (status == INGEST_OK) {
        status = ig_http_send(&azure->remote.http, &request, &answer, err);
        if (status != INGEST_OK || !ig_answer_may_pass(&answer) ||
            !ig_backoff_wait(&backoff, &answer))
            break;
    }
    if (status == INGEST_OK)
        status = take_token(&azure->principal, &answer, asked_at, err);
    ig_answer_free(&answer);
    ingest_buffer_free(&url);
    ingest_buffer_free(&form);
    return status;
}

ingest_status ig_azure_token(ig_azure *azure, const char *refused, ig_arena *arena,
                             const char **header, ingest_error *err)
{
    ig_principal *principal = &azure->principal;
    pthread_mutex_lock(&principal->lock);
    if (refused && principal->header && strcmp(refused, principal->header) == 0)
        principal->expires = principal->renew_at = 0;
    ingest_status status = INGEST_OK;
    if (ig_steady_now() >= principal->renew_at) {
        if (ig_steady_now() < principal->failed_until)
            status = principal->failure.status;
        else if ((status = sign_in(azure, &principal->failure)) != INGEST_OK)
            principal->failed_until = ig_steady_now() + FAILURE_STANDS;
    }
    /* A token that could not be renewed early serves until it expires. */
    if (status == INGEST_OK || ig_steady_now() < principal->expires) {
        *header = ig_arena_text(arena, principal->header);
        status = ig_arena_status(arena, err);
    } else {
        ingest_fail(err, status, "%s", principal->failure.message);
    }
    pthread_mutex_unlock(&principal->lock);
    return status;
}
