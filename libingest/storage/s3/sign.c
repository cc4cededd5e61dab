#include "storage/s3/s3.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"

#include <openssl/hmac.h>

#define ALGORITHM "AWS4-HMAC-SHA256"

/* "20251002T030405Z" */
static const char *compact_time(ig_arena *arena)
{
    char text[INGEST_TEXT_SIZE];
    ig_format_time(ig_now() / IG_SECOND * IG_SECOND, text);
    char *out = text;
    for (const char *at = text; *at; at++)
        if (*at != '-' && *at != ':')
            *out++ = *at;
    return ig_arena_copy(arena, text, (size_t)(out - text));
}

/* Gives the names of the headers that the digest covers, or NULL. */
static const char *digest_request(const ig_attempt *attempt, char digest[IG_SHA256_SIZE])
{
    const ig_pairs *headers = attempt->headers;
    ingest_buffer text = {};
    ig_buffer_format(&text, "%s\n%s\n%s\n", attempt->call->request.method, attempt->path.data,
                     attempt->query.data);
    for (size_t i = 0; i < headers->count; i++)
        ig_buffer_format(&text, "%s:%s\n", headers->items[i].name, headers->items[i].value);
    size_t start = text.size + 1;
    for (size_t i = 0; i < headers->count; i++)
        ig_buffer_format(&text, "%c%s", i ? ';' : '\n', headers->items[i].name);
    size_t end = text.size;
    ig_buffer_format(&text, "\n%s", ig_pairs_get(headers, "x-amz-content-sha256"));
    const char *names = nullptr;
    if (!text.failed) {
        ig_sha256(text.data, text.size, digest);
        names = ig_arena_copy(&attempt->call->arena, text.data + start, end - start);
    }
    ingest_buffer_free(&text);
    return names;
}

/* Chain the secret through each part of the scope, and then through the text. */
static bool make_signature(const char *secret, const char *scope, const char *text,
                           char out[IG_SHA256_SIZE])
{
    unsigned char macs[2][SHA256_DIGEST_LENGTH];
    const void *key = secret;
    size_t key_size = strlen(secret);
    for (int step = 0; *scope; step++) {
        size_t size = strcspn(scope, "/");
        key = HMAC(EVP_sha256(), key, (int)key_size, (const unsigned char *)scope, size,
                   macs[step % 2], nullptr);
        if (!key)
            return false;
        key_size = SHA256_DIGEST_LENGTH;
        scope += size + (scope[size] == '/');
    }
    unsigned char mac[SHA256_DIGEST_LENGTH];
    if (!HMAC(EVP_sha256(), key, (int)key_size, (const unsigned char *)text, strlen(text), mac,
              nullptr))
        return false;
    ig_hex(mac, sizeof mac, out);
    return true;
}

ingest_status ig_s3_sign(ig_attempt *attempt, ingest_error *err)
{
    ig_call *call = attempt->call;
    ig_arena *arena = &call->arena;
    const ig_s3 *s3 = (const ig_s3 *)call->object->bucket->remote;
    char digest[IG_SHA256_SIZE];
    const char *time = compact_time(arena);
    ig_sha256(call->request.body, call->request.size, digest);
    ig_pairs_add(attempt->headers, "host", call->object->bucket->host);
    ig_pairs_add(attempt->headers, "x-amz-content-sha256", ig_arena_text(arena, digest));
    ig_pairs_add(attempt->headers, "x-amz-date", time);
    ig_pairs_add(attempt->headers, "x-amz-security-token", s3->session);
    const char *names = digest_request(attempt, digest);
    if (!names || !time)
        return ig_no_memory(err);

    const char *scope = ig_arena_format(arena, "%.8s/%s/s3/aws4_request", time, s3->region);
    const char *secret = ig_arena_format(arena, "AWS4%s", s3->secret);
    const char *text =
        scope ? ig_arena_format(arena, ALGORITHM "\n%s\n%s\n%s", time, scope, digest) : nullptr;
    char signature[IG_SHA256_SIZE];
    if (!secret || !text || !make_signature(secret, scope, text, signature))
        return ig_no_memory(err);
    ig_pairs_add(attempt->headers, "authorization",
                 ig_arena_format(arena,
                                 ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                                 s3->key_id, scope, names, signature));
    return INGEST_OK;
}
