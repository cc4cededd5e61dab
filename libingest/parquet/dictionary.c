#include "parquet/dictionary.h"

#include "base/number.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    MOST_ENTRIES = 1 << 18,
    MOST_BYTES = 2 << 20,
    FIRST_SLOT_BITS = 4,
    GUESSES = 3,
    MARKS_AN_ENTRY = 32,
    WORTH_A_RULER = 128, /* values in a slice */
    MOST_PROBES = 256,   /* so that values made to collide cost no more than others */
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

/* `text` has slack. */
static uint64_t hash_string(const char *text, size_t size)
{
    return size <= SHORT ? hash_short(pad(text, size, SHORT / 8)) : XXH3_64bits(text, size);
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

const char *ig_pq_dictionary_entry(const ig_pq_dictionary *dictionary, uint32_t index, size_t *size)
{
    *size = dictionary->width;
    if (*size)
        return dictionary->plain.data + index * *size;
    const char *entry = dictionary->plain.data + number_at(dictionary->places.data, index, 4);
    *size = sizeof(uint32_t) + ig_pq_load32(entry);
    return entry;
}

static size_t slot_count(const ig_pq_dictionary *dictionary)
{
    return dictionary->slots ? (size_t)1 << dictionary->slot_bits : 0;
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

static bool grow(ig_pq_dictionary *dictionary)
{
    return place_entries(dictionary,
                         dictionary->slots ? dictionary->slot_bits + 1 : FIRST_SLOT_BITS);
}

static uint32_t add(ig_pq_dictionary *dictionary, uint32_t *slot, const char *value, size_t size)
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
    return is_crowded(dictionary) && !grow(dictionary) ? NO_INDEX : dictionary->count - 1;
}

/* The whole search, for a value that is not in the first slot that its hash names. */
IG_INLINE uint32_t find_or_add(ig_pq_dictionary *dictionary, uint64_t hash, const char *value,
                               size_t size, bool is_string)
{
    size_t mask = slot_count(dictionary) - 1, at = hash >> (64 - dictionary->slot_bits);
    for (int probes = 0; probes < MOST_PROBES; probes++, at = (at + 1) & mask) {
        uint32_t *slot = &dictionary->slots[at];
        if (!*slot)
            return add(dictionary, slot, value, size);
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
    uint32_t indices[IG_PQ_SLICE];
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
    if (!ruler.length && !dictionary->ruler.length)
        return true;
    if (!make_table(dictionary, &dictionary->marked, (size_t)ruler.length + 1))
        return false;
    dictionary->ruler = ruler;
    return place_entries(dictionary, ig_pq_bit_width(dictionary->count) + 1);
}

IG_INLINE bool index_numbers(ig_pq_dictionary *dictionary, const char *values, size_t count,
                             uint32_t *indices, size_t width)
{
    if (!dictionary->ruler.length)
        return index_by_hash(dictionary, values, count, indices, width) &&
               (count < WORTH_A_RULER || look_for_ruler(dictionary));
    strays off;
    if (!index_by_mark(dictionary, values, count, indices, &off, width) ||
        (off.count && !index_by_hash(dictionary, off.values, off.count, off.indices, width)))
        return false;
    for (size_t i = 0; i < off.count; i++)
        indices[off.rows[i]] = off.indices[i];
    return off.count <= count / 8 || look_for_ruler(dictionary);
}

bool ig_pq_index_numbers(ig_pq_dictionary *dictionary, const char *values, size_t count,
                         uint32_t *indices)
{
    if (!dictionary->slots && !grow(dictionary))
        return false;
    return dictionary->width == 4 ? index_numbers(dictionary, values, count, indices, 4)
                                  : index_numbers(dictionary, values, count, indices, 8);
}

/* How many of the first strings can be read SHORT bytes at a time. */
static size_t count_roomy(const ig_pq_strings *strings, size_t count)
{
    while (count && (size_t)strings->starts[count - 1] + SHORT > strings->readable)
        count--;
    return count;
}

/* As guess_numbers. No entry is longer than `words`, unless that is all of SHORT. */
IG_INLINE size_t guess_strings(const ig_pq_dictionary *dictionary, ig_pq_strings strings,
                               size_t count, uint32_t *indices, uint16_t *wrong, size_t words)
{
    const uint32_t *slots = dictionary->slots;
    const char *entries = dictionary->plain.data, *places = dictionary->places.data;
    const unsigned shift = 64 - dictionary->slot_bits;
    for (size_t i = 0; i < count; i++) {
        const char *text = strings.text + strings.starts[i];
        size_t size = (size_t)(strings.ends[i] - strings.starts[i]);
        uint64_t hash =
            size <= SHORT ? hash_short(pad(text, size, words)) : XXH3_64bits(text, size);
        indices[i] = (uint32_t)(hash >> shift);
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
    if ((!dictionary->slots && !grow(dictionary)) ||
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
