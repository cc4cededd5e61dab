/* Our Snappy, held against libsnappy. */
#include "parquet/compress.h"

#include "base/buffer.h"
#include "base/vector.h"
#include "parquet/probe.h"
#include "parquet/snappy.h"
#include "support/support.h"

#include <snappy-c.h>
#include <stdlib.h>

enum { COUNTS, TIMES, PRICES, NOISE, ZEROS, WORDS, STRINGS, HEX, KINDS };

static void add_item(ingest_buffer *page, int kind, uint64_t *seed)
{
    static const char *const words[] = {"the ", "parcel ", "was ", "left at ", "a gate, ", "late "};
    uint64_t random = seeded_next(seed);
    uint64_t numbers[] = {page->size / 8, 1700000000000000 + (page->size + random % 999) * 1000000,
                          0, random, 0};
    memcpy(&numbers[PRICES], &(double){(double)(random % 10000000) / 100}, sizeof(double));
    if (kind == WORDS)
        ig_buffer_text(page, words[random % IG_COUNT(words)]);
    else if (kind == STRINGS)
        ig_buffer_format(page, "%c%c%c%c%d %s", (int)(random % 20), 0, 0, 0, (int)(random >> 56),
                         words[random % IG_COUNT(words)]);
    else if (kind == HEX)
        ig_buffer_format(page, "%08x-", (unsigned)random);
    else
        ig_buffer_add(page, &numbers[kind], sizeof *numbers);
}

/* Gives our size. The copy has no slack, so that a sanitizer sees any read past its end. */
static size_t round_trip(ig_pq_compressor *compressor, const char *data, size_t size,
                         bool has_numbers)
{
    char *exact = malloc(size + !size), *back = malloc(size + 1);
    ingest_buffer packed = {};
    ingest_buffer levels = {.data = memcpy(exact, data, size), .size = size % 3 ? 0 : size % 100};
    ig_pq_compress(compressor, &levels, exact + levels.size, size - levels.size, has_numbers,
                   &packed);
    size_t got = size, packed_size = packed.size;
    ck_assert_int_eq(snappy_uncompress(packed.data, packed.size, back, &got), SNAPPY_OK);
    ck_assert(got == size && memcmp(back, data, size) == 0);
    ingest_buffer_free(&packed);
    free(exact);
    free(back);
    return packed_size;
}

static ingest_buffer page_of(int kind, size_t size, uint64_t *seed)
{
    ingest_buffer page = {};
    ig_buffer_text(&page, "lvl");
    while (page.size < size)
        add_item(&page, kind, seed);
    return page;
}

START_TEST(pages_are_at_most_a_sixth_larger_than_libsnappy_makes_them)
{
    uint64_t seed = 1;
    ig_pq_compressor compressor = {};
    for (int i = 0; i < 2; i++) {
        ingest_buffer page = page_of(_i, 1 << 16, &seed);
        size_t theirs = snappy_max_compressed_length(page.size);
        char *scratch = malloc(theirs);
        ck_assert_int_eq(snappy_compress(page.data, page.size, scratch, &theirs), SNAPPY_OK);
        ck_assert_uint_le(round_trip(&compressor, page.data, page.size, _i < WORDS),
                          theirs * 7 / 6);
        free(scratch);
        ingest_buffer_free(&page);
    }
}
END_TEST

START_TEST(a_method_chosen_for_one_kind_of_page_is_right_for_any_other)
{
    uint64_t seed = (uint64_t)_i;
    ig_pq_compressor chosen = {};
    ingest_buffer sample = page_of(_i, 1 << 16, &seed);
    round_trip(&chosen, sample.data, sample.size, _i < WORDS);
    for (int kind = 0; kind < KINDS; kind++) {
        ingest_buffer page = page_of(kind, 66000, &seed);
        for (size_t i = 0; i < 70; i++) {
            ig_pq_compressor compressor = chosen;
            round_trip(&compressor, page.data, i, true);
            round_trip(&compressor, page.data + i, i % 10 ? 600 + i : 65536 + i, true);
        }
        ingest_buffer_free(&page);
    }
    ingest_buffer_free(&sample);
}
END_TEST

START_TEST(probes_write_the_same_bytes_on_every_processor)
{
    uint64_t seed = (uint64_t)_i;
    char *fast = malloc(2 * IG_PQ_BLOCK), *portable = malloc(2 * IG_PQ_BLOCK);
    ingest_buffer page = page_of(_i, IG_PQ_BLOCK, &seed);
    for (size_t i = 0; i < 600; i++) {
        size_t size = i % 50 ? 1 + seeded_next(&seed) % 3000 : IG_PQ_BLOCK;
        char *exact = memcpy(malloc(size), page.data, size);
        ig_pq_anchors anchors = (ig_pq_anchors)(i % 3);
        size_t written =
            (size_t)(ig_pq_put_probed_portably(portable, exact, size, anchors, i % 8) - portable);
        ck_assert(ig_pq_put_probed(fast, exact, size, anchors, i % 8) == fast + written &&
                  memcmp(fast, portable, written) == 0);
#ifdef __x86_64__
        ck_assert(!ig_has_avx2() ||
                  (ig_pq_put_probed_avx2(fast, exact, size, anchors, i % 8) == fast + written &&
                   memcmp(fast, portable, written) == 0));
#endif
        free(exact);
    }
    ingest_buffer_free(&page);
    free(fast);
    free(portable);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, probes_write_the_same_bytes_on_every_processor, 0, KINDS);
    tcase_add_loop_test(tests, pages_are_at_most_a_sixth_larger_than_libsnappy_makes_them, 0,
                        KINDS);
    tcase_add_loop_test(tests, a_method_chosen_for_one_kind_of_page_is_right_for_any_other, 0,
                        KINDS);
}
