/* The hash table of a dictionary, for the files that look numbers and strings up in it. */
#ifndef IG_PARQUET_DICTIONARY_TABLE_H
#define IG_PARQUET_DICTIONARY_TABLE_H

#include "base/number.h"
#include "parquet/dictionary.h"

#include <xxhash.h>

enum {
    MOST_ENTRIES = 1 << 18,
    MOST_PROBES = 256, /* so that values made to collide cost no more than others */
    SHORT = IG_PQ_LOOSE
};

#define NO_INDEX UINT32_MAX

/* A short string, with zeros after its end. */
typedef struct padded {
    uint64_t words[SHORT / 8];
} padded;

IG_INLINE padded pad(const char *text, size_t size, size_t words)
{
    padded out = {};
    const char *mask = ig_pq_mask(size);
    for (size_t i = 0; i < words; i++)
        out.words[i] = ig_pq_load64(text + 8 * i) & ig_pq_load64(mask + 8 * i);
    return out;
}

IG_INLINE uint64_t fold(uint64_t a, uint64_t b)
{
    ig_uint128 product = (ig_uint128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

IG_INLINE uint64_t hash_short(padded text)
{
    return (fold(text.words[0] ^ IG_PQ_GOLDEN, text.words[1] ^ UINT64_C(0xBF58476D1CE4E5B9)) ^
            fold(text.words[2] ^ UINT64_C(0x94D049BB133111EB), text.words[3] ^ ~IG_PQ_GOLDEN)) *
           IG_PQ_GOLDEN;
}

/* `text` has slack. Of a short one, only so many `words` count. */
IG_INLINE uint64_t hash_words(const char *text, size_t size, size_t words)
{
    return size <= SHORT ? hash_short(pad(text, size, words)) : XXH3_64bits(text, size);
}

static inline uint64_t hash_string(const char *text, size_t size)
{
    return hash_words(text, size, SHORT / 8);
}

/* The top bits of this spread a range of integers with almost no collision. */
IG_INLINE uint64_t hash_number(uint64_t number)
{
    return (number ^ number >> 32) * IG_PQ_GOLDEN;
}

IG_INLINE uint64_t number_at(const char *numbers, size_t index, size_t width)
{
    return width == 4 ? ig_pq_load32(numbers + index * 4) : ig_pq_load64(numbers + index * 8);
}

static inline size_t slot_count(const ig_pq_dictionary *dictionary)
{
    return dictionary->slots ? (size_t)1 << dictionary->slot_bits : 0;
}

/* These place every entry anew: in twice the slots, or by another ruler. False without memory. */
bool ig_pq_dictionary_grow(ig_pq_dictionary *dictionary);
bool ig_pq_dictionary_rule(ig_pq_dictionary *dictionary, ig_pq_ruler ruler);

/* Give a new value the free `slot`. NO_INDEX if the dictionary can take no more. */
uint32_t ig_pq_dictionary_add(ig_pq_dictionary *dictionary, uint32_t *slot, const char *value,
                              size_t size);

/* The whole search, for a value that is not in the first slot that its hash names. */
IG_INLINE uint32_t find_or_add(ig_pq_dictionary *dictionary, uint64_t hash, const char *value,
                               size_t size, bool is_string)
{
    size_t mask = slot_count(dictionary) - 1, at = hash >> (64 - dictionary->slot_bits);
    for (int probes = 0; probes < MOST_PROBES; probes++, at = (at + 1) & mask) {
        uint32_t *slot = &dictionary->slots[at];
        if (!*slot)
            return ig_pq_dictionary_add(dictionary, slot, value, size);
        const char *plain = dictionary->plain.data;
        if (is_string) {
            const char *entry = plain + number_at(dictionary->places.data, *slot - 1, 4);
            if (ig_pq_load32(entry) == size && !memcmp(entry + sizeof(uint32_t), value, size))
                return *slot - 1;
        } else if (number_at(plain, *slot - 1, size) == number_at(value, 0, size)) {
            return *slot - 1;
        }
    }
    return NO_INDEX;
}

#endif
