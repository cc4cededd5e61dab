#include "format/json/keys.h"

#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static void link_member(ig_json_keys *keys, ig_json_member *member)
{
    ig_json_member **bucket = &keys->buckets[member->hash & (keys->capacity - 1)];
    member->same_bucket = *bucket;
    *bucket = member;
}

static bool grow(ig_json_keys *keys)
{
    ig_json_member **old = keys->buckets;
    size_t old_capacity = keys->capacity;
    size_t capacity = old_capacity ? old_capacity * 2 : 128;
    ig_json_member **buckets = calloc(capacity, sizeof *buckets);
    if (!buckets)
        return false;
    keys->buckets = buckets;
    keys->capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++) {
        for (ig_json_member *member = old[i], *next; member; member = next) {
            next = member->same_bucket;
            link_member(keys, member);
        }
    }
    free(old);
    return true;
}

static ig_json_member *add(ig_json_keys *keys, ig_json_member *parent, const char *key, size_t size,
                           uint64_t hash)
{
    size_t prefix = parent && parent->depth ? parent->path_size + 1 : 0;
    size_t bytes = sizeof(ig_json_member) + prefix + size + 1;
    if (keys->count * 2 >= keys->capacity && !grow(keys))
        return nullptr;
    ig_json_member *member = ig_arena_alloc(&keys->arena, bytes);
    if (!member)
        return nullptr;
    member->parent = parent;
    member->depth = parent ? parent->depth + 1 : 0;
    member->hash = hash;
    member->key_size = size;
    member->path_size = prefix + size;
    if (prefix) {
        memcpy(member->path, parent->path, parent->path_size);
        member->path[parent->path_size] = IG_PATH_SEPARATOR;
    }
    memcpy(member->path + prefix, key, size);
    link_member(keys, member);
    keys->count++;
    keys->bytes += bytes;
    return member;
}

ig_json_member *ig_json_keys_get(ig_json_keys *keys, ig_json_member *parent, const char *key,
                                 size_t size)
{
    uint64_t hash = XXH3_64bits_withSeed(key, size, (uintptr_t)parent);
    ig_json_member *member = keys->count ? keys->buckets[hash & (keys->capacity - 1)] : nullptr;
    for (; member; member = member->same_bucket)
        if (member->hash == hash && member->parent == parent && member->key_size == size &&
            memcmp(member->path + member->path_size - size, key, size) == 0)
            return member;
    return add(keys, parent, key, size, hash);
}

void ig_json_keys_free(ig_json_keys *keys)
{
    ig_arena_free(&keys->arena);
    free(keys->buckets);
    *keys = (ig_json_keys){};
}
