/* SHA-256, as lower-case hex. */
#ifndef IG_BASE_DIGEST_H
#define IG_BASE_DIGEST_H

#include <ingest/common.h>
#include <openssl/sha.h>

#define IG_SHA256_SIZE 65

/* Plain data: a copy goes on from where the original stood. */
typedef SHA256_CTX ig_digest;

void ig_digest_start(ig_digest *digest);
void ig_digest_add(ig_digest *digest, const void *data, size_t size);

/* Add to two digests, in less time than to each in turn. */
void ig_digest_add_two(ig_digest digests[2], const ingest_buffer *first,
                       const ingest_buffer *second);

void ig_digest_finish(ig_digest *digest, char out[IG_SHA256_SIZE]);

void ig_sha256(const void *data, size_t size, char out[IG_SHA256_SIZE]);

#endif
