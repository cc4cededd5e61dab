/* The inner loops have a fixed length and no branches, so that the compiler vectorises them. */
#include "format/sweep.h"

#include "base/text.h"
#include "base/vector.h"

enum { STRIDE = 128, LOOK_BACK = 3 };

IG_INLINE uint8_t ends_line(const uint8_t *at)
{
    return (at[0] == '\r') | ((at[0] == '\n') & (at[-1] != '\r'));
}

IG_INLINE int64_t count_lines(const uint8_t *text, size_t size)
{
    int64_t lines = text[0] == '\r' || text[0] == '\n';
    size_t at = 1;
    for (; at + STRIDE <= size; at += STRIDE) {
        uint8_t found = 0;
        for (size_t i = 0; i < STRIDE; i++)
            found += ends_line(text + at + i);
        lines += found;
    }
    for (; at < size; at++)
        lines += ends_line(text + at);
    return lines;
}

IG_AVX2 static int64_t count_lines_avx2(const uint8_t *text, size_t size)
{
    return count_lines(text, size);
}

int64_t ig_count_lines(const char *text, size_t size)
{
    if (!size)
        return 0;
    const uint8_t *bytes = (const uint8_t *)text;
    return ig_has_avx2() ? count_lines_avx2(bytes, size) : count_lines(bytes, size);
}

/* Whether a byte cannot follow the three before it, by table 3-7 of the Unicode standard. */
IG_INLINE uint8_t misplaced(const uint8_t *at)
{
    uint8_t byte = at[0];
    uint8_t lead = at[-1];
    uint8_t must_continue = (lead >= 0xC0) | (at[-2] >= 0xE0) | (at[-3] >= 0xF0);
    uint8_t continues = (byte & 0xC0) == 0x80;
    uint8_t overlong = ((byte & 0xFE) == 0xC0) | ((lead == 0xE0) & (byte < 0xA0)) |
                       ((lead == 0xF0) & (byte < 0x90));
    uint8_t surrogate = (lead == 0xED) & (byte >= 0xA0);
    uint8_t too_high = (byte >= 0xF5) | ((lead == 0xF4) & (byte >= 0x90));
    return (must_continue ^ continues) | overlong | surrogate | too_high;
}

IG_INLINE bool stride_is_valid(const uint8_t *text)
{
    uint8_t bits = text[-1] | text[-2] | text[-3];
    for (size_t i = 0; i < STRIDE; i++)
        bits |= text[i];
    if (bits < 0x80)
        return true;
    uint8_t faults = 0;
    for (size_t i = 0; i < STRIDE; i++)
        faults |= misplaced(text + i);
    return !faults;
}

IG_INLINE size_t pass_valid_strides(const uint8_t *text, size_t at, size_t size)
{
    while (at + STRIDE <= size && stride_is_valid(text + at))
        at += STRIDE;
    return at;
}

IG_AVX2 static size_t pass_valid_strides_avx2(const uint8_t *text, size_t at, size_t size)
{
    return pass_valid_strides(text, at, size);
}

size_t ig_utf8_sweep(const char *text, size_t size)
{
    const uint8_t *bytes = (const uint8_t *)text;
    size_t at = size < STRIDE ? 0 : ig_utf8_valid(text, 2 * LOOK_BACK);
    if (at < LOOK_BACK)
        return ig_utf8_valid(text, size);
    at = ig_has_avx2() ? pass_valid_strides_avx2(bytes, at, size)
                       : pass_valid_strides(bytes, at, size);
    /* The strides may have stopped inside a character. */
    at = ig_utf8_cut(text, size, at - 1);
    return at + ig_utf8_valid(text + at, size - at);
}
