/* Indices for a slice of numbers: by their marks on the ruler, and otherwise by hash. */
#include "parquet/dictionary_table.h"

enum { GUESSES = 3, MARKS_AN_ENTRY = 32, WORTH_A_RULER = 128 /* values in a slice */ };

/*
 * Guess that each value is in its first slot, and list the wrong guesses. With no branch to
 * mispredict, the cache misses of a large table overlap. There is an entry already.
 */
IG_INLINE size_t guess_numbers(const ig_pq_dictionary *dictionary, const char *values, size_t count,
                               uint32_t *indices, uint16_t *wrong, size_t width)
{
    const uint32_t *slots = dictionary->slots;
    const char *entries = dictionary->plain.data;
    unsigned shift = 64 - dictionary->slot_bits;
    for (size_t i = 0; i < count; i++) {
        indices[i] = (uint32_t)(hash_number(number_at(values, i, width)) >> shift);
        __builtin_prefetch(&slots[indices[i]], 0, 2);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = slots[indices[i]];
        indices[i] = slot - (slot != 0);
        __builtin_prefetch(entries + indices[i] * width);
    }
    size_t wrong_count = 0;
    for (size_t i = 0; i < count; i++) {
        wrong[wrong_count] = (uint16_t)i;
        wrong_count += number_at(entries, indices[i], width) != number_at(values, i, width);
    }
    return wrong_count;
}

/* The same for the wrong guesses, `step` slots further on. */
IG_INLINE size_t guess_again(const ig_pq_dictionary *dictionary, const char *values,
                             uint32_t *indices, uint16_t *wrong, size_t count, size_t step,
                             size_t width)
{
    const uint32_t *slots = dictionary->slots;
    const char *entries = dictionary->plain.data;
    unsigned shift = 64 - dictionary->slot_bits;
    size_t mask = slot_count(dictionary) - 1, wrong_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t home = hash_number(number_at(values, wrong[i], width)) >> shift;
        uint32_t slot = slots[(home + step) & mask];
        indices[wrong[i]] = slot - (slot != 0);
        __builtin_prefetch(entries + indices[wrong[i]] * width);
    }
    for (size_t i = 0; i < count; i++) {
        uint16_t at = wrong[wrong_count] = wrong[i];
        wrong_count += number_at(entries, indices[at], width) != number_at(values, at, width);
    }
    return wrong_count;
}

IG_INLINE uint32_t index_number(ig_pq_dictionary *dictionary, const char *value, size_t width)
{
    return find_or_add(dictionary, hash_number(number_at(value, 0, width)), value, width, false);
}

IG_INLINE bool index_by_hash(ig_pq_dictionary *dictionary, const char *values, size_t count,
                             uint32_t *indices, size_t width)
{
    if (!dictionary->count && index_number(dictionary, values, width) == NO_INDEX)
        return false;
    uint16_t wrong[IG_PQ_SLICE];
    size_t wrong_count = guess_numbers(dictionary, values, count, indices, wrong, width);
    for (size_t step = 1; step < GUESSES; step++)
        wrong_count = guess_again(dictionary, values, indices, wrong, wrong_count, step, width);
    for (size_t i = 0; i < wrong_count; i++) {
        indices[wrong[i]] = index_number(dictionary, values + wrong[i] * width, width);
        if (indices[wrong[i]] == NO_INDEX)
            return false;
    }
    return true;
}

/* The values of a slice that are not on the ruler. */
typedef struct strays {
    size_t count;
    uint16_t rows[IG_PQ_SLICE];
    char values[IG_PQ_SLICE * sizeof(uint64_t)];
} strays;

IG_INLINE bool index_by_mark(ig_pq_dictionary *dictionary, const char *values, size_t count,
                             uint32_t *indices, strays *off, size_t width)
{
    uint32_t marks[IG_PQ_SLICE], *marked = dictionary->marked;
    ig_pq_ruler_measure(dictionary->ruler, values, count, width, marks);
    uint32_t all = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        all |= indices[i] = marked[marks[i]] - 1;
    size_t unknown = 0;
    for (size_t i = 0; all == NO_INDEX && i < count; i++) {
        off->rows[unknown] = (uint16_t)i;
        unknown += indices[i] == NO_INDEX;
    }
    ingest_buffer *plain = &dictionary->plain;
    if (dictionary->count + unknown > MOST_ENTRIES ||
        !ig_buffer_reserve(plain, unknown * width + IG_PQ_SLACK))
        return false;
    off->count = 0;
    for (size_t i = 0; i < unknown; i++) {
        uint16_t row = off->rows[i];
        if (marks[row] == dictionary->ruler.length) {
            memcpy(off->values + off->count * width, values + row * width, width);
            off->rows[off->count++] = row;
            continue;
        }
        if (!marked[marks[row]]) {
            memcpy(plain->data + dictionary->count * width, values + row * width, width);
            marked[marks[row]] = ++dictionary->count;
        }
        indices[row] = marked[marks[row]] - 1;
    }
    plain->size = dictionary->count * width;
    return true;
}

/* This takes time for each entry, so it waits until they have doubled. */
static bool look_for_ruler(ig_pq_dictionary *dictionary)
{
    if (dictionary->count < 2 * dictionary->ruled_at)
        return true;
    dictionary->ruled_at = dictionary->count;
    ig_pq_ruler ruler = ig_pq_ruler_for(
        dictionary->plain.data, dictionary->count, dictionary->width,
        ig_pq_least(dictionary->longest_ruler, (size_t)dictionary->count * MARKS_AN_ENTRY));
    return (!ruler.length && !dictionary->ruler.length) || ig_pq_dictionary_rule(dictionary, ruler);
}

IG_INLINE bool index_numbers(ig_pq_dictionary *dictionary, const char *values, size_t count,
                             uint32_t *indices, size_t width)
{
    if (!dictionary->ruler.length)
        return index_by_hash(dictionary, values, count, indices, width) &&
               (count < WORTH_A_RULER || look_for_ruler(dictionary));
    strays off;
    if (!index_by_mark(dictionary, values, count, indices, &off, width))
        return false;
    uint32_t found[IG_PQ_SLICE];
    const size_t stray_count = off.count;
    if (stray_count && !index_by_hash(dictionary, off.values, stray_count, found, width))
        return false;
    for (size_t i = 0; i < stray_count; i++)
        indices[off.rows[i]] = found[i];
    return stray_count <= count / 8 || look_for_ruler(dictionary);
}

bool ig_pq_index_numbers(ig_pq_dictionary *dictionary, const char *values, size_t count,
                         uint32_t *indices)
{
    if (!dictionary->slots && !ig_pq_dictionary_grow(dictionary))
        return false;
    return dictionary->width == 4 ? index_numbers(dictionary, values, count, indices, 4)
                                  : index_numbers(dictionary, values, count, indices, 8);
}
