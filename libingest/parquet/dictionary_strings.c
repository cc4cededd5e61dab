/* Indices for a slice of strings. */
#include "parquet/dictionary_table.h"

/* How many of the first strings can be read SHORT bytes at a time. */
static size_t count_roomy(const ig_pq_strings *strings, size_t count)
{
    while (count && (size_t)strings->starts[count - 1] + SHORT > strings->readable)
        count--;
    return count;
}

/*
 * Guess that each string is in its first slot, and list the wrong guesses, so that cache misses
 * overlap. No entry is longer than `words`, unless that is all of SHORT.
 */
IG_INLINE size_t guess_strings(const ig_pq_dictionary *dictionary, ig_pq_strings strings,
                               size_t count, uint32_t *indices, uint16_t *wrong, size_t words)
{
    const uint32_t *slots = dictionary->slots;
    const char *entries = dictionary->plain.data, *places = dictionary->places.data;
    const unsigned shift = 64 - dictionary->slot_bits;
    for (size_t i = 0; i < count; i++) {
        const char *text = strings.text + strings.starts[i];
        size_t size = (size_t)(strings.ends[i] - strings.starts[i]);
        indices[i] = (uint32_t)(hash_words(text, size, words) >> shift);
        __builtin_prefetch(&slots[indices[i]], 0, 2);
    }
    uint32_t starts[IG_PQ_SLICE];
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = slots[indices[i]];
        indices[i] = slot - (slot != 0);
        starts[i] = (uint32_t)number_at(places, indices[i], 4);
        __builtin_prefetch(entries + starts[i]);
    }
    size_t wrong_count = 0;
    for (size_t i = 0; i < count; i++) {
        const char *text = strings.text + strings.starts[i], *entry = entries + starts[i];
        size_t size = (size_t)(strings.ends[i] - strings.starts[i]);
        uint64_t difference = ig_pq_load32(entry) ^ size;
        entry += sizeof(uint32_t);
        if (size <= SHORT) {
            const char *mask = ig_pq_mask(size);
            for (size_t at = 0; at < 8 * words; at += 8)
                difference |=
                    (ig_pq_load64(text + at) ^ ig_pq_load64(entry + at)) & ig_pq_load64(mask + at);
        } else {
            difference = difference || memcmp(text, entry, size) != 0;
        }
        wrong[wrong_count] = (uint16_t)i;
        wrong_count += difference != 0;
    }
    return wrong_count;
}

static bool index_string(ig_pq_dictionary *dictionary, const ig_pq_strings *strings, size_t at,
                         uint32_t *indices)
{
    size_t start = (size_t)strings->starts[at], size = (size_t)strings->ends[at] - start;
    const char *text = strings->text + start;
    char roomy[SHORT] = {};
    if (size < SHORT && start + SHORT > strings->readable)
        text = memcpy(roomy, text, size);
    indices[at] = find_or_add(dictionary, hash_string(text, size), text, size, true);
    return indices[at] != NO_INDEX;
}

bool ig_pq_index_strings(ig_pq_dictionary *dictionary, const ig_pq_strings *strings, size_t count,
                         uint32_t *indices)
{
    if ((!dictionary->slots && !ig_pq_dictionary_grow(dictionary)) ||
        (!dictionary->count && !index_string(dictionary, strings, 0, indices)))
        return false;
    uint16_t wrong[IG_PQ_SLICE];
    size_t roomy = count_roomy(strings, count), longest = dictionary->longest;
    size_t wrong_count =
        longest <= 8    ? guess_strings(dictionary, *strings, roomy, indices, wrong, 1)
        : longest <= 16 ? guess_strings(dictionary, *strings, roomy, indices, wrong, 2)
                        : guess_strings(dictionary, *strings, roomy, indices, wrong, SHORT / 8);
    for (size_t i = roomy; i < count; i++)
        wrong[wrong_count++] = (uint16_t)i;
    for (size_t i = 0; i < wrong_count; i++)
        if (!index_string(dictionary, strings, wrong[i], indices))
            return false;
    return true;
}
