#include "parquet/dictionary_table.h"

#include <stdlib.h>

enum { MOST_BYTES = 2 << 20, FIRST_SLOT_BITS = 4 };

const char *ig_pq_dictionary_entry(const ig_pq_dictionary *dictionary, uint32_t index, size_t *size)
{
    *size = dictionary->width;
    if (*size)
        return dictionary->plain.data + index * *size;
    const char *entry = dictionary->plain.data + number_at(dictionary->places.data, index, 4);
    *size = sizeof(uint32_t) + ig_pq_load32(entry);
    return entry;
}

/* A collision costs a mispredicted branch, so tables stay as sparse as the cache allows. */
static bool is_crowded(const ig_pq_dictionary *dictionary)
{
    size_t count = dictionary->hashed;
    return count * (count <= 256 ? 8 : count <= 16384 ? 4 : 2) >= slot_count(dictionary);
}

static uint64_t hash_entry(const ig_pq_dictionary *dictionary, uint32_t index)
{
    size_t size;
    const char *entry = ig_pq_dictionary_entry(dictionary, index, &size);
    return dictionary->width ? hash_number(number_at(entry, 0, size))
                             : hash_string(entry + sizeof(uint32_t), size - sizeof(uint32_t));
}

static bool make_table(ig_pq_dictionary *dictionary, uint32_t **table, size_t count)
{
    /* Cleared by hand, for the reason that base/map.c gives. */
    uint32_t *made = realloc(*table, count * sizeof *made);
    if (made)
        *table = memset(made, 0, count * sizeof *made);
    dictionary->plain.failed |= !made;
    return made != nullptr;
}

/* Put every entry at its mark, or else in one of 2^`bits` slots, which must outnumber them. */
static bool place_entries(ig_pq_dictionary *dictionary, unsigned bits)
{
    size_t mask = ((size_t)1 << bits) - 1;
    if (!make_table(dictionary, &dictionary->slots, mask + 1))
        return false;
    dictionary->slot_bits = bits;
    dictionary->hashed = 0;
    const ig_pq_ruler ruler = dictionary->ruler;
    uint32_t marks[IG_PQ_SLICE];
    for (uint32_t index = 0; index < dictionary->count; index++) {
        if (ruler.length && index % IG_PQ_SLICE == 0)
            ig_pq_ruler_measure(ruler, dictionary->plain.data + index * dictionary->width,
                                ig_pq_least(dictionary->count - index, IG_PQ_SLICE),
                                dictionary->width, marks);
        if (ruler.length && marks[index % IG_PQ_SLICE] < ruler.length) {
            dictionary->marked[marks[index % IG_PQ_SLICE]] = index + 1;
            continue;
        }
        size_t at = hash_entry(dictionary, index) >> (64 - bits);
        while (dictionary->slots[at])
            at = (at + 1) & mask;
        dictionary->slots[at] = index + 1;
        dictionary->hashed++;
    }
    return true;
}

bool ig_pq_dictionary_grow(ig_pq_dictionary *dictionary)
{
    return place_entries(dictionary,
                         dictionary->slots ? dictionary->slot_bits + 1 : FIRST_SLOT_BITS);
}

bool ig_pq_dictionary_rule(ig_pq_dictionary *dictionary, ig_pq_ruler ruler)
{
    if (!make_table(dictionary, &dictionary->marked, (size_t)ruler.length + 1))
        return false;
    dictionary->ruler = ruler;
    return place_entries(dictionary, ig_pq_bit_width(dictionary->count) + 1);
}

uint32_t ig_pq_dictionary_add(ig_pq_dictionary *dictionary, uint32_t *slot, const char *value,
                              size_t size)
{
    ingest_buffer *plain = &dictionary->plain;
    if (dictionary->count == MOST_ENTRIES || plain->size >= MOST_BYTES ||
        !ig_buffer_reserve(plain, sizeof(uint32_t) + size + IG_PQ_SLACK))
        return NO_INDEX;
    if (!dictionary->width) {
        dictionary->longest = size > dictionary->longest ? size : dictionary->longest;
        ig_buffer_add(&dictionary->places, &(uint32_t){(uint32_t)plain->size}, sizeof(uint32_t));
        plain->failed = dictionary->places.failed;
        ig_buffer_add(plain, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    }
    ig_buffer_add(plain, value, size);
    if (plain->failed)
        return NO_INDEX;
    *slot = ++dictionary->count;
    dictionary->hashed++;
    return is_crowded(dictionary) && !ig_pq_dictionary_grow(dictionary) ? NO_INDEX
                                                                        : dictionary->count - 1;
}

size_t ig_pq_dictionary_memory(const ig_pq_dictionary *dictionary)
{
    return dictionary->plain.capacity + dictionary->places.capacity +
           (slot_count(dictionary) + dictionary->ruler.length) * sizeof(uint32_t);
}

void ig_pq_dictionary_clear(ig_pq_dictionary *dictionary)
{
    dictionary->count = dictionary->hashed = dictionary->ruled_at = 0;
    ig_buffer_truncate(&dictionary->plain, 0);
    ig_buffer_truncate(&dictionary->places, 0);
    if (dictionary->slots)
        memset(dictionary->slots, 0, slot_count(dictionary) * sizeof *dictionary->slots);
    if (dictionary->marked)
        memset(dictionary->marked, 0, dictionary->ruler.length * sizeof *dictionary->marked);
}

void ig_pq_dictionary_free(ig_pq_dictionary *dictionary)
{
    ingest_buffer_free(&dictionary->plain);
    ingest_buffer_free(&dictionary->places);
    free(dictionary->slots);
    free(dictionary->marked);
    *dictionary =
        (ig_pq_dictionary){.width = dictionary->width, .longest_ruler = dictionary->longest_ruler};
}
