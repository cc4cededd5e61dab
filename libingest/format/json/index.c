#include "format/json/index.h"

#include "format/json/syntax.h"
#include "format/masks.h"

static void mark_portably(const char *text, size_t chunks, uint8_t *stops, uint8_t *non_digits)
{
    for (size_t i = 0; i < chunks * (IG_CHUNK / 16); i++) {
        ig_bytes16 bytes = ig_load16(text + 16 * i);
        memcpy(stops + 2 * i, &(uint16_t){htole16((uint16_t)ig_json_stops_in(bytes))}, 2);
        memcpy(non_digits + 2 * i, &(uint16_t){htole16((uint16_t)ig_json_non_digits_in(bytes))}, 2);
    }
}

IG_INLINE void mark(const char *text, size_t chunks, uint8_t *stops, uint8_t *non_digits,
                    ig_matcher match, ig_matcher within)
{
    for (size_t i = 0; i < chunks; i++, text += IG_CHUNK) {
        uint64_t masks[] = {match(text, '"', '\\') | within(text, 0, ' ' - 1),
                            ~within(text, '0', '9')};
        memcpy(stops + 8 * i, &masks[0], 8);
        memcpy(non_digits + 8 * i, &masks[1], 8);
    }
}

#ifdef __x86_64__
IG_AVX2 static void mark_avx2(const char *text, size_t chunks, uint8_t *stops, uint8_t *non_digits)
{
    mark(text, chunks, stops, non_digits, ig_match_avx2, ig_within_avx2);
}

IG_AVX512 static void mark_avx512(const char *text, size_t chunks, uint8_t *stops,
                                  uint8_t *non_digits)
{
    mark(text, chunks, stops, non_digits, ig_match_avx512, ig_within_avx512);
}
#else
#define mark_avx2 mark_portably
#define mark_avx512 mark_portably
#endif

bool ig_json_index_text(ig_json_index *index, const char *text, size_t size)
{
    size_t chunks = size / IG_CHUNK + 1, marked = chunks * 8, each = marked + 2 * 8;
    ig_buffer_clear(&index->memory);
    if (!ig_buffer_reserve(&index->memory, 2 * each))
        return false;
    uint8_t *stops = (uint8_t *)index->memory.data, *non_digits = stops + each;
    (ig_has_avx512() ? mark_avx512
     : ig_has_avx2() ? mark_avx2
                     : mark_portably)(text, chunks, stops, non_digits);
    memset(stops + marked, 0, each - marked);
    memset(non_digits + marked, 0, each - marked);
    index->stops = stops;
    index->non_digits = non_digits;
    return true;
}
