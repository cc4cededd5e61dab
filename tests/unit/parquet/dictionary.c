/* Each distinct value gets one index, however the dictionary finds it. */
#include "parquet/dictionary.h"

#include "support/support.h"

#include <math.h>
#include <stdlib.h>

enum { COUNTS, AROUND_ZERO, AT_THE_LIMIT, DRIFTING, PRICES, FINER_LATER, HUGE_REALS, NOISE, KINDS };

static uint64_t bits_of(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static uint64_t number_of(int kind, size_t row, uint64_t *seed)
{
    const double odd[] = {-0.0, NAN, INFINITY, -9999, 0.1 + 0.2, 1e-320, nextafter(1.25, 2)};
    uint64_t random = seeded_next(seed) >> 8;
    if (seeded_next(seed) % 200 == 0)
        return bits_of(odd[random % IG_COUNT(odd)]);
    const uint64_t numbers[KINDS] = {
        [COUNTS] = random % 5000,
        [AROUND_ZERO] = random % 300 - 150,
        [AT_THE_LIMIT] = INT64_MAX + random % 300 - 250,
        [DRIFTING] = row / 20 + random % 30,
        [PRICES] = bits_of(((double)(random % 9000) - 500) / 100),
        [FINER_LATER] = bits_of(row < 9000 ? (double)(random % 50) : (double)(random % 5000) / 100),
        [HUGE_REALS] = bits_of(0x1p53 + (double)(random % 100)),
        [NOISE] = random % 4000 * IG_PQ_GOLDEN};
    return numbers[kind];
}

static int ascending(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

static void check_distinct(const ig_pq_dictionary *dictionary)
{
    uint64_t *entries = calloc(dictionary->count, sizeof *entries);
    for (size_t i = 0; i < dictionary->count; i++)
        memcpy(&entries[i], dictionary->plain.data + i * dictionary->width, dictionary->width);
    qsort(entries, dictionary->count, sizeof *entries, ascending);
    size_t repeats = 0;
    for (size_t i = 1; i < dictionary->count; i++)
        repeats += entries[i] == entries[i - 1];
    ck_assert_uint_eq(repeats, 0);
    ck_assert_uint_eq(dictionary->plain.size, dictionary->count * dictionary->width);
    free(entries);
}

static void fill_chunk(ig_pq_dictionary *dictionary, int kind, uint64_t *seed)
{
    const size_t width = dictionary->width;
    char values[IG_PQ_SLICE * sizeof(uint64_t)];
    uint32_t indices[IG_PQ_SLICE];
    for (size_t row = 0, count; row < 30000; row += count) {
        count = 1 + seeded_next(seed) % IG_PQ_SLICE;
        for (size_t i = 0; i < count; i++)
            memcpy(values + i * width, &(uint64_t){number_of(kind, row + i, seed)}, width);
        ck_assert(ig_pq_index_numbers(dictionary, values, count, indices));
        size_t wrong = 0;
        for (size_t i = 0, size; i < count; i++)
            wrong += indices[i] >= dictionary->count ||
                     memcmp(ig_pq_dictionary_entry(dictionary, indices[i], &size),
                            values + i * width, width) != 0;
        ck_assert_uint_eq(wrong, 0);
    }
    check_distinct(dictionary);
}

START_TEST(indices_give_back_their_numbers_whatever_the_chunk_before_held)
{
    uint64_t seed = (uint64_t)_i;
    ig_pq_dictionary dictionary = {.width = _i < KINDS ? 8 : 4, .longest_ruler = 1 << 16};
    for (int kind = 0; kind < KINDS; kind++) {
        fill_chunk(&dictionary, _i % KINDS, &seed);
        ig_pq_dictionary_clear(&dictionary);
        fill_chunk(&dictionary, kind, &seed);
        ig_pq_dictionary_clear(&dictionary);
    }
    ig_pq_dictionary_free(&dictionary);
}
END_TEST

START_TEST(numbers_in_a_range_are_mostly_not_hashed)
{
    static const int kinds[] = {COUNTS, AROUND_ZERO, PRICES, FINER_LATER};
    uint64_t seed = 1;
    ig_pq_dictionary dictionary = {.width = 8, .longest_ruler = 1 << 16};
    fill_chunk(&dictionary, kinds[_i], &seed);
    ck_assert_uint_lt(dictionary.hashed, dictionary.count / 10);
    ig_pq_dictionary_free(&dictionary);
}
END_TEST

/* They differ only in their size and their last byte. The text has no slack after it. */
START_TEST(strings_that_are_nearly_alike_get_an_index_each)
{
    enum { ENDINGS = 3 };
    static const size_t limits[] = {8, 16, 32, 70};
    uint64_t seed = 1;
    ig_pq_dictionary dictionary = {};
    int32_t offsets[IG_PQ_SLICE + 1] = {};
    uint32_t indices[IG_PQ_SLICE];
    for (size_t round = 0; round < 4 * IG_COUNT(limits); round++) {
        for (size_t i = 0; i < IG_PQ_SLICE; i++)
            offsets[i + 1] = offsets[i] + (int32_t)(seeded_next(&seed) % (limits[round / 4] + 1));
        size_t readable = (size_t)offsets[IG_PQ_SLICE], wrong = 0;
        char *text = calloc(readable, 1);
        for (size_t i = 0; i < IG_PQ_SLICE; i++)
            if (offsets[i + 1] > offsets[i])
                text[offsets[i + 1] - 1] = (char)(seeded_next(&seed) % ENDINGS);
        ig_pq_strings strings = {text, offsets, offsets + 1, readable};
        ck_assert(ig_pq_index_strings(&dictionary, &strings, IG_PQ_SLICE, indices));
        for (size_t i = 0, size; i < IG_PQ_SLICE; i++) {
            const char *entry = ig_pq_dictionary_entry(&dictionary, indices[i], &size);
            size -= sizeof(uint32_t);
            wrong += size != (size_t)(offsets[i + 1] - offsets[i]) ||
                     memcmp(entry + sizeof(uint32_t), text + offsets[i], size) != 0;
        }
        ck_assert_uint_eq(wrong, 0);
        free(text);
    }
    ck_assert_uint_eq(dictionary.count, 1 + 70 * ENDINGS);
    ig_pq_dictionary_free(&dictionary);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, strings_that_are_nearly_alike_get_an_index_each);
    tcase_add_loop_test(tests, indices_give_back_their_numbers_whatever_the_chunk_before_held, 0,
                        2 * KINDS);
    tcase_add_loop_test(tests, numbers_in_a_range_are_mostly_not_hashed, 0, 4);
}
