#include "base/map.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static ig_map_slot *find(const ig_map *map, const char *key, uint64_t hash)
{
    for (size_t at = hash;; at++) {
        ig_map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0))
            return slot;
    }
}

static bool grow(ig_map *map)
{
    ig_map larger = {.capacity = map->capacity ? map->capacity * 2 : 16, .count = map->count};
    larger.slots = malloc(larger.capacity * sizeof *larger.slots);
    if (!larger.slots)
        return false;
    /* Not calloc: a fresh page that is read before it is written faults twice, on every core. */
    explicit_bzero(larger.slots, larger.capacity * sizeof *larger.slots);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key)
            *find(&larger, map->slots[i].key, map->slots[i].hash) = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

void *ig_map_get(const ig_map *map, const char *key)
{
    return map->count ? find(map, key, XXH3_64bits(key, strlen(key)))->value : nullptr;
}

bool ig_map_put(ig_map *map, const char *key, const void *value)
{
    if (!key || (map->count * 3 >= map->capacity * 2 && !grow(map)))
        return false;
    uint64_t hash = XXH3_64bits(key, strlen(key));
    ig_map_slot *slot = find(map, key, hash);
    map->count += !slot->key;
    *slot = (ig_map_slot){key, (void *)value, hash};
    return true;
}

void ig_map_free(ig_map *map)
{
    free(map->slots);
    *map = (ig_map){};
}
