#include "storage/azure/azure.h"

#include "base/clock.h"
#include "base/text.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

/* Not strftime, which names days and months in the host's language. */
static const char *http_time(ig_arena *arena)
{
    int64_t now = ig_now();
    int32_t days = ig_day_of(now);
    ig_date date = ig_date_of(days);
    int seconds = (int)(now % IG_DAY / IG_SECOND);
    return ig_arena_format(arena, "%.3s, %02d %.3s %d %02d:%02d:%02d GMT",
                           &"ThuFriSatSunMonTueWed"[days % 7 * 3], date.day,
                           &"JanFebMarAprMayJunJulAugSepOctNovDec"[(date.month - 1) * 3], date.year,
                           seconds / 3600, seconds / 60 % 60, seconds % 60);
}

static void text_to_sign(const ig_attempt *attempt, ingest_buffer *text)
{
    const ig_call *call = attempt->call;
    const ig_pairs *headers = attempt->headers;
    /* The empty lines stand for standard headers that are never sent. */
    ig_buffer_format(text, "%s\n\n\n", call->request.method);
    if (call->request.size)
        ig_buffer_int(text, (int64_t)call->request.size);
    ig_buffer_format(text, "\n\n%s\n\n\n%s\n%s\n\n%s\n", ig_pairs_get(headers, "content-type"),
                     ig_pairs_get(headers, "if-match"), ig_pairs_get(headers, "if-none-match"),
                     ig_pairs_get(headers, "range"));
    for (size_t i = 0; i < headers->count; i++)
        if (ig_starts_with(headers->items[i].name, "x-ms-"))
            ig_buffer_format(text, "%s:%s\n", headers->items[i].name, headers->items[i].value);
    ig_buffer_format(text, "/%s%s", call->object->bucket->account, attempt->path.data);
    for (size_t i = 0; i < call->query.count; i++)
        ig_buffer_format(text, "\n%s:%s", call->query.items[i].name, call->query.items[i].value);
}

static ingest_status sign_with_key(ig_attempt *attempt, const char *encoded, const char **header,
                                   ingest_error *err)
{
    ig_call *call = attempt->call;
    size_t length = strlen(encoded);
    unsigned char *key = ig_arena_alloc(&call->arena, length);
    ingest_buffer buffer = {};
    text_to_sign(attempt, &buffer);
    const char *text = ig_call_keep(call, &buffer);
    if (!key || !text)
        return ig_no_memory(err);
    int size = EVP_DecodeBlock(key, (const unsigned char *)encoded, (int)length);
    if (size < 3)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "the Azure account key (AccountKey or AZURE_STORAGE_ACCOUNT_KEY) is not "
                           "base64; copy it again");
    size -= (encoded[length - 1] == '=') + (encoded[length - 2] == '=');
    unsigned char mac[SHA256_DIGEST_LENGTH];
    unsigned char signature[2 * sizeof mac];
    if (!HMAC(EVP_sha256(), key, size, (const unsigned char *)text, strlen(text), mac, nullptr))
        return ig_no_memory(err);
    EVP_EncodeBlock(signature, mac, sizeof mac);
    *header = ig_arena_format(&call->arena, "SharedKey %s:%s", call->object->bucket->account,
                              (const char *)signature);
    return INGEST_OK;
}

ingest_status ig_azure_sign(ig_attempt *attempt, ingest_error *err)
{
    ig_call *call = attempt->call;
    ig_azure *azure = (ig_azure *)call->object->bucket->remote;
    ig_pairs_add(attempt->headers, "x-ms-date", http_time(&call->arena));
    ig_pairs_add(attempt->headers, "x-ms-version", "2021-08-06");
    const char *header = nullptr;
    ig_azure_login login = ig_azure_login_for(azure, call->object->bucket->account);
    if (login == IG_BY_KEY)
        IG_TRY(sign_with_key(attempt, azure->key, &header, err));
    else if (login == IG_BY_SAS)
        ig_buffer_format(&attempt->query, "%s%s", attempt->query.size ? "&" : "", azure->sas);
    else
        IG_TRY(ig_azure_token(azure, attempt->refused, &call->arena, &header, err));
    ig_pairs_add(attempt->headers, "authorization", header);
    attempt->token = login == IG_BY_TOKEN ? header : nullptr;
    return INGEST_OK;
}
