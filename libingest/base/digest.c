/* The direct calls cannot fail and skip EVP's provider set-up, which outweighs a small run. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include "base/digest.h"

#include "base/text.h"

void ig_digest_start(ig_digest *digest)
{
    SHA256_Init(digest);
}

void ig_digest_add(ig_digest *digest, const void *data, size_t size)
{
    SHA256_Update(digest, data, size);
}

/* Each round waits for the one before, so the processor has room for another digest's. */
void ig_digest_add_two(ig_digest digests[2], const ingest_buffer *first,
                       const ingest_buffer *second)
{
    size_t at = 0;
    for (; at + SHA256_CBLOCK <= first->size && at + SHA256_CBLOCK <= second->size;
         at += SHA256_CBLOCK) {
        ig_digest_add(&digests[0], first->data + at, SHA256_CBLOCK);
        ig_digest_add(&digests[1], second->data + at, SHA256_CBLOCK);
    }
    if (at < first->size)
        ig_digest_add(&digests[0], first->data + at, first->size - at);
    if (at < second->size)
        ig_digest_add(&digests[1], second->data + at, second->size - at);
}

void ig_digest_finish(ig_digest *digest, char out[IG_SHA256_SIZE])
{
    unsigned char bytes[SHA256_DIGEST_LENGTH];
    SHA256_Final(bytes, digest);
    ig_hex(bytes, sizeof bytes, out);
}

void ig_sha256(const void *data, size_t size, char out[IG_SHA256_SIZE])
{
    ig_digest digest;
    ig_digest_start(&digest);
    ig_digest_add(&digest, data, size);
    ig_digest_finish(&digest, out);
}
