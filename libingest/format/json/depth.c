#include "format/json/depth.h"

#include "format/masks.h"

/* The bytes that a backslash escapes. `*pending` carries one over from the 64 before. */
static inline uint64_t escaped_bytes(uint64_t backslashes, uint64_t *pending)
{
    uint64_t escaped = *pending;
    *pending = 0;
    for (backslashes &= ~escaped; backslashes;) {
        uint64_t first = backslashes & -backslashes;
        escaped |= first << 1;
        *pending = first >> 63;
        backslashes &= ~(first | first << 1);
    }
    return escaped;
}

IG_INLINE ig_json_extent scan(const char *text, size_t size, ig_matcher match)
{
    size_t whole = 0;
    int64_t depth = 0;
    uint64_t in_string = 0;
    uint64_t pending = 0;
    for (size_t at = 0; at < size; at += IG_CHUNK) {
        uint64_t quotes = match(text + at, '"', '"');
        uint64_t backslashes = match(text + at, '\\', '\\');
        if (backslashes | pending)
            quotes &= ~escaped_bytes(backslashes, &pending);
        uint64_t strings = ig_inside_quotes(quotes, in_string);
        in_string = -(strings >> 63);
        uint64_t openers = match(text + at, '{', '[') & ~strings;
        uint64_t closers = match(text + at, '}', ']') & ~strings;
        for (; closers; closers &= closers - 1) {
            size_t end = at + (size_t)__builtin_ctzll(closers) + 1;
            int64_t open = --depth + __builtin_popcountll(openers & (closers ^ (closers - 1)));
            if (open < 0)
                return (ig_json_extent){end, true};
            whole = open ? whole : end;
        }
        depth += __builtin_popcountll(openers);
    }
    return (ig_json_extent){whole, false};
}

ig_json_extent ig_json_whole_records_portably(const char *text, size_t size)
{
    return scan(text, size, ig_match_portable);
}

IG_AVX2 static ig_json_extent whole_records_avx2(const char *text, size_t size)
{
    return scan(text, size, ig_match_avx2);
}

IG_AVX512 static ig_json_extent whole_records_avx512(const char *text, size_t size)
{
    return scan(text, size, ig_match_avx512);
}

ig_json_extent ig_json_whole_records(const char *text, size_t size)
{
    if (ig_has_avx512())
        return whole_records_avx512(text, size);
    return (ig_has_avx2() ? whole_records_avx2 : ig_json_whole_records_portably)(text, size);
}
