#include "format/csv/bounds.h"

#include "format/masks.h"
#include "format/sweep.h"

typedef struct walk {
    const char *text;
    size_t start;
    char delimiter;
    /* Masks of the chunk before. */
    uint64_t quotes;
    uint64_t separators;
    uint64_t open; /* all ones inside quotes */
} walk;

static bool starts_field(const walk *w, size_t at)
{
    while (at > w->start && ig_csv_is_padding(w->text[at - 1], w->delimiter))
        at--;
    return at == w->start || w->text[at - 1] == w->delimiter || ig_csv_is_line_end(w->text[at - 1]);
}

/* The chunk's quotes without those in unquoted text, which are only characters. */
static uint64_t without_inch_marks(const walk *w, size_t at, uint64_t quotes)
{
    uint64_t kept = 0;
    bool open = w->open;
    for (; quotes; quotes &= quotes - 1) {
        uint64_t bit = quotes & -quotes;
        if (open || (bit & ig_following(kept, w->quotes)) ||
            starts_field(w, at + (size_t)__builtin_ctzll(bit))) {
            kept |= bit;
            open = !open;
        }
    }
    return kept;
}

IG_INLINE size_t walk_quoted(walk w, size_t end, ig_matcher match)
{
    size_t found = w.start;
    for (size_t at = w.start; at < end; at += IG_CHUNK) {
        const char *chunk = w.text + at;
        uint64_t quotes = match(chunk, '"', '"');
        uint64_t line_ends = match(chunk, '\n', '\r') & ig_first_bits(end - at);
        uint64_t separators = line_ends | match(chunk, w.delimiter, w.delimiter);
        uint64_t inside = ig_inside_quotes(quotes, w.open);
        if (quotes & inside & ~ig_following(separators | quotes, w.separators | w.quotes)) {
            walk before = w;
            quotes = without_inch_marks(&before, at, quotes);
            inside = ig_inside_quotes(quotes, w.open);
        }
        line_ends &= ~inside;
        found = line_ends ? at + IG_CHUNK - (size_t)__builtin_clzll(line_ends) : found;
        w.quotes = quotes;
        w.separators = separators;
        w.open = -(inside >> 63);
    }
    return found;
}

IG_AVX2 static size_t walk_quoted_avx2(walk w, size_t end)
{
    return walk_quoted(w, end, ig_match_avx2);
}

IG_AVX512 static size_t walk_quoted_avx512(walk w, size_t end)
{
    return walk_quoted(w, end, ig_match_avx512);
}

static size_t line_start(const char *text, size_t start, size_t at)
{
    while (at > start && !ig_csv_is_line_end(text[at - 1]))
        at--;
    return at;
}

size_t ig_csv_last_record_end(const ig_csv_file *file, const char *text, size_t start, size_t end)
{
    const char *quote = memchr(text + start, '"', end - start);
    start = line_start(text, start, quote ? (size_t)(quote - text) : end);
    if (!quote)
        return start;
    walk w = {text, start, file->delimiter, .separators = UINT64_MAX};
    return file->path == IG_CSV_AVX512 ? walk_quoted_avx512(w, end)
           : file->path == IG_CSV_AVX2 ? walk_quoted_avx2(w, end)
                                       : walk_quoted(w, end, ig_match_portable);
}

size_t ig_csv_line_end(const char *text, size_t at, size_t end)
{
    while (at < end && !ig_csv_is_line_end(text[at]))
        at++;
    return at;
}

static bool separates(char c, char delimiter)
{
    return delimiter ? c == delimiter : c && strchr(IG_CSV_SEPARATORS, c);
}

/* Back from the end of a line, over empty fields. */
static size_t before_empty_fields(const char *text, size_t start, size_t at, char delimiter)
{
    for (bool had_quotes = false; at > start; at--) {
        char c = text[at - 1];
        if (separates(c, delimiter)) {
            had_quotes = false;
        } else if (c == '"' && !had_quotes && at - start >= 2 && text[at - 2] == '"') {
            had_quotes = true;
            at--;
        } else if (!ig_csv_is_padding(c, delimiter)) {
            break;
        }
    }
    return at;
}

size_t ig_csv_content_end(const char *text, size_t start, size_t end, char delimiter, int64_t skip)
{
    while (end > start) {
        size_t at = before_empty_fields(text, start, end, delimiter);
        if (at > start && !ig_csv_is_line_end(text[at - 1]) && skip-- == 0)
            break;
        at = line_start(text, start, at);
        end = at > start ? at - 1 : start;
    }
    return end;
}

bool ig_csv_follows_blank(const char *text, size_t start, size_t at, char delimiter)
{
    size_t end = ig_csv_content_end(text, start, at, delimiter, 0);
    return ig_count_lines(text + end, at - end) > 1;
}

int64_t ig_csv_line_at(const ig_block *block, size_t at)
{
    return block->first_line + ig_count_lines(block->text.data, at);
}
