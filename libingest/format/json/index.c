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

IG_AVX512 static void mark_avx512(const char *text, size_t chunks, uint8_t *stops,
                                  uint8_t *non_digits)
{
#ifdef __x86_64__
    for (size_t i = 0; i < chunks; i++, text += IG_CHUNK) {
        __m512i bytes = _mm512_loadu_si512(text);
        uint64_t masks[] = {ig_match_avx512(text, '"', '\\') |
                                _mm512_cmplt_epu8_mask(bytes, _mm512_set1_epi8(' ')),
                            _mm512_cmpgt_epu8_mask(_mm512_sub_epi8(bytes, _mm512_set1_epi8('0')),
                                                   _mm512_set1_epi8(9))};
        memcpy(stops + 8 * i, &masks[0], 8);
        memcpy(non_digits + 8 * i, &masks[1], 8);
    }
#else
    mark_portably(text, chunks, stops, non_digits);
#endif
}

bool ig_json_index_text(ig_json_index *index, const char *text, size_t size)
{
    size_t chunks = size / IG_CHUNK + 1, marked = chunks * 8, each = marked + 2 * 8;
    ig_buffer_clear(&index->memory);
    if (!ig_buffer_reserve(&index->memory, 2 * each))
        return false;
    uint8_t *stops = (uint8_t *)index->memory.data, *non_digits = stops + each;
    (ig_has_avx512() ? mark_avx512 : mark_portably)(text, chunks, stops, non_digits);
    memset(stops + marked, 0, each - marked);
    memset(non_digits + marked, 0, each - marked);
    index->stops = stops;
    index->non_digits = non_digits;
    return true;
}
