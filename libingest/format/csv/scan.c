#include "format/csv/scan.h"

#include "base/buffer.h"
#include "format/masks.h"

#include <stdlib.h>

enum {
    SLICE_CELLS = 24 << 10,
    /* Wide files get more cells, so that the cost of each column is spread over enough rows. */
    SLICE_ROWS = 128,
    MOST_CELLS = 128 << 10,
    /* A chunk can add this many cells past the budget, junk from unrolling included. */
    SPARE_CELLS = 2 * IG_CHUNK
};

/* Indexes of cells that need a second look, in rising order. */
typedef struct marks {
    uint32_t *first;
    uint32_t *next;
} marks;

typedef struct scan {
    size_t cells;
    size_t line_ends;
    marks quoted;
    marks escaped;
    marks padded;
} scan;

bool ig_csv_slice_reserve(ig_csv_slice *slice, size_t width)
{
    size_t budget = width * SLICE_ROWS < MOST_CELLS ? width * SLICE_ROWS : MOST_CELLS;
    budget = budget > SLICE_CELLS ? budget : SLICE_CELLS;
    budget = budget > width ? budget : width;
    size_t capacity = budget + SPARE_CELLS;
    if (capacity > slice->capacity) {
        ig_csv_slice_free(slice);
        slice->cells = malloc(capacity * (sizeof(ig_cell) + 4 * sizeof(uint32_t)));
        if (!slice->cells)
            return false;
        slice->starts = (uint32_t *)(slice->cells + capacity);
        slice->marks = slice->starts + capacity;
        slice->capacity = capacity;
    }
    slice->budget = budget;
    return true;
}

void ig_csv_slice_free(ig_csv_slice *slice)
{
    free(slice->cells);
    *slice = (ig_csv_slice){};
}

/* The index of the cell that holds the lowest of `bits`. */
IG_INLINE uint32_t cell_of(uint64_t bits, uint64_t ends, size_t before)
{
    return (uint32_t)before + (uint32_t)__builtin_popcountll(ends & (bits - 1) & ~bits);
}

IG_INLINE void mark_once(marks *list, uint64_t bits, uint64_t ends, size_t before)
{
    for (; bits; bits &= bits - 1) {
        uint32_t cell = cell_of(bits, ends, before);
        if (list->next == list->first || list->next[-1] != cell)
            *list->next++ = cell;
    }
}

/* List where each of a chunk's `ends` is, and mark the cells of those that are `quoted`. */
typedef void (*end_lister)(scan *s, uint32_t *list, uint64_t ends, uint64_t quoted, uint32_t at);

static inline void list_ends(scan *s, uint32_t *list, uint64_t ends, uint64_t quoted, uint32_t at)
{
    for (; quoted; quoted &= quoted - 1)
        *s->quoted.next++ = cell_of(quoted, ends, s->cells);
    for (; ends; ends &= ends - 1)
        *list++ = at + (uint32_t)__builtin_ctzll(ends);
}

#ifdef __x86_64__
/* In fixed steps, since a loop's exit is hard to predict. */
IG_AVX2 static inline void list_ends_avx2(scan *s, uint32_t *list, uint64_t ends, uint64_t quoted,
                                          uint32_t at)
{
    for (int i = 0; i < 2 && s->quoted.next != s->quoted.first; i++, quoted &= quoted - 1) {
        *s->quoted.next = cell_of(quoted, ends, s->cells);
        s->quoted.next += quoted != 0;
    }
    for (; quoted; quoted &= quoted - 1)
        *s->quoted.next++ = cell_of(quoted, ends, s->cells);
    __m256i start = _mm256_set1_epi32((int)at);
    for (int i = 0; i < IG_CHUNK; i += 8, ends >>= 8) {
        _mm256_storeu_si256(
            (void *)list,
            _mm256_add_epi32(start, _mm256_cvtepu8_epi32(ig_places_in_byte(ends & 0xFF))));
        list += __builtin_popcount(ends & 0xFF);
        start = _mm256_add_epi32(start, _mm256_set1_epi32(8));
    }
}

IG_AVX512 static inline void list_ends_avx512(scan *s, uint32_t *list, uint64_t ends,
                                              uint64_t quoted, uint32_t at)
{
    enum { BATCH = 16 };
    const __m512i ramp = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    __m512i places = ig_places_of(ends);
    quoted = _pext_u64(quoted, ends);
    int done = 0;
    do {
        _mm512_storeu_si512(list + done,
                            _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(places)),
                                             _mm512_set1_epi32((int)at)));
        __m512i indexes = _mm512_add_epi32(ramp, _mm512_set1_epi32((int)s->cells + done));
        _mm512_storeu_si512(s->quoted.next,
                            _mm512_mask_compress_epi32(indexes, (__mmask16)quoted, indexes));
        s->quoted.next += __builtin_popcount((uint16_t)quoted);
        quoted >>= BATCH;
        places = _mm512_alignr_epi32(places, places, BATCH / 4);
    } while ((done += BATCH) < __builtin_popcountll(ends));
}
#else
#define list_ends_avx2 list_ends
#define list_ends_avx512 list_ends
#endif

/* Each cell starts after the end of the one before. */
IG_INLINE void make_cells(ig_cell *restrict cells, const uint32_t *restrict ends, size_t count,
                          uint32_t start)
{
    if (count)
        cells[0] = (ig_cell){start, ends[0] - start};
    for (size_t i = 1; i < count; i++)
        cells[i] = (ig_cell){ends[i - 1] + 1, ends[i] - ends[i - 1] - 1};
}

/*
 * Cut the text at each separator outside quotes. Of a run of line ends only the first separates,
 * and the others are left at the start of the next cell.
 */
IG_INLINE bool find_cells(const ig_csv_file *file, const ig_block *block, size_t start,
                          const ig_csv_slice *slice, scan *out, ig_matcher match, end_lister list)
{
    scan s = *out;
    const char *text = block->text.data;
    const char delimiter = file->delimiter;
    const size_t end = block->end, width = file->width, budget = slice->budget;
    uint32_t *listed = slice->starts; /* free until the rows are found */
    uint64_t any_quotes = 0, open = 0, were_closers = 0, was_padding = 0;
    uint64_t were_line_ends = UINT64_MAX, were_separators = UINT64_MAX;
    for (size_t at = start; at <= end && s.cells < budget; at += IG_CHUNK) {
        if (at - start >= IG_CSV_SLICE_BYTES && s.cells >= width)
            break;
        uint64_t quotes = match(text + at, '"', '"');
        uint64_t line_ends = match(text + at, '\n', '\r');
        uint64_t separators = match(text + at, delimiter, delimiter);
        uint64_t padding = match(text + at, ' ', '\t') & ~separators;
        if (end - at < IG_CHUNK) {
            uint64_t within = ig_first_bits(end - at);
            quotes &= within, separators &= within, padding &= within;
            line_ends |= ~within;
        }
        any_quotes |= quotes; /* unlike `quotes`, a branch on this is predictable */
        uint64_t inside = any_quotes ? ig_inside_quotes(quotes, open) : 0;
        uint64_t openers = quotes & inside, closers = quotes & ~inside;
        line_ends &= ~inside;
        separators = (separators | line_ends) & ~inside;
        uint64_t field_starts = ig_following(separators, were_separators);
        uint64_t after_closers = ig_following(closers, were_closers);
        if ((openers & ~(field_starts | after_closers)) | (after_closers & ~(separators | quotes)))
            return false;

        uint64_t ends = separators & ~(line_ends & ig_following(line_ends, were_line_ends));
        mark_once(&s.escaped, openers & after_closers, ends, s.cells);
        mark_once(&s.padded, (padding & field_starts) | (ends & ig_following(padding, was_padding)),
                  ends, s.cells);
        list(&s, listed + s.cells, ends, ends & after_closers, (uint32_t)at);
        s.cells += (size_t)__builtin_popcountll(ends);
        s.line_ends += (size_t)__builtin_popcountll(ends & line_ends);

        open = -(inside >> 63);
        were_closers = closers, was_padding = padding;
        were_line_ends = line_ends, were_separators = separators;
    }
    make_cells(slice->cells, listed, s.cells, (uint32_t)start);
    *out = s;
    return true;
}

IG_AVX2 static bool find_cells_avx2(const ig_csv_file *file, const ig_block *block, size_t start,
                                    const ig_csv_slice *slice, scan *out)
{
    return find_cells(file, block, start, slice, out, ig_match_avx2, list_ends_avx2);
}

IG_AVX512 static bool find_cells_avx512(const ig_csv_file *file, const ig_block *block,
                                        size_t start, const ig_csv_slice *slice, scan *out)
{
    return find_cells(file, block, start, slice, out, ig_match_avx512, list_ends_avx512);
}

static size_t end_of(ig_cell cell)
{
    return (size_t)cell.offset + cell.size_and_kind;
}

/* False unless every row has the file's width, and no row could be past a limit. */
static bool find_rows(const ig_csv_file *file, const ig_block *block, const scan *s,
                      ig_csv_slice *slice)
{
    const char *text = block->text.data;
    const size_t width = file->width, rows = s->cells / width, block_end = block->end;
    const size_t longest =
        file->field_bytes < file->row_bytes ? file->field_bytes : file->row_bytes;
    const char delimiter = file->delimiter;
    if (!rows || s->line_ends != rows)
        return false;
    size_t end = 0;
    ig_cell *row = slice->cells;
    for (size_t r = 0; r < rows; r++, row += width) {
        ig_cell first = *row;
        while (ig_csv_is_line_end(text[first.offset]) && first.size_and_kind)
            first.offset++, first.size_and_kind--;
        end = end_of(row[width - 1]);
        *row = first;
        slice->starts[r] = first.offset;
        if ((text[end] == delimiter && end != block_end) || end - first.offset > longest)
            return false;
    }
    slice->rows = rows;
    slice->end = end;
    return true;
}

static void trim(const char *text, char delimiter, ig_cell *cell)
{
    while (cell->size_and_kind && ig_csv_is_padding(text[cell->offset], delimiter))
        cell->offset++, cell->size_and_kind--;
    while (cell->size_and_kind && ig_csv_is_padding(text[end_of(*cell) - 1], delimiter))
        cell->size_and_kind--;
}

/* Copy the value to text[to] with each pair of quotes made one, and give its end there. */
static size_t unescape(char *text, ig_cell *cell, size_t to)
{
    size_t start = to, from = cell->offset, end = end_of(*cell);
    while (from < end) {
        uint64_t quotes = ig_match_word(text + from, '"');
        size_t size = quotes ? (size_t)__builtin_ctzll(quotes) / 8 + 1 : sizeof quotes;
        memcpy(text + to, text + from, sizeof quotes);
        to += size < end - from ? size : end - from;
        from += size + (quotes != 0);
    }
    *cell = (ig_cell){(uint32_t)start, (uint32_t)(to - start)};
    return to;
}

/* Take quotes and padding off the marked cells. False when memory runs out. */
static bool unwrap_cells(const ig_csv_file *file, ig_block *block, const scan *s,
                         ig_csv_slice *slice)
{
    const size_t count = slice->rows * file->width;
    ig_cell *cells = slice->cells;
    for (const uint32_t *i = s->quoted.first; i < s->quoted.next && *i < count; i++)
        cells[*i].offset++, cells[*i].size_and_kind -= 2;
    for (const uint32_t *i = s->padded.first; i < s->padded.next && *i < count; i++)
        trim(block->text.data, file->delimiter, &cells[*i]);
    if (s->escaped.first == s->escaped.next)
        return true;
    if (!ig_buffer_reserve(&block->text, slice->end - slice->starts[0] + 2 * IG_CELL_PADDING))
        return false;
    size_t to = block->text.size + IG_CELL_PADDING;
    for (const uint32_t *i = s->escaped.first; i < s->escaped.next && *i < count; i++)
        to = unescape(block->text.data, &cells[*i], to);
    memset(block->text.data + to, 0, IG_CELL_PADDING);
    return true;
}

bool ig_csv_scan(const ig_csv_file *file, ig_block *block, size_t start, ig_csv_slice *slice)
{
    uint32_t *lists[] = {slice->marks, slice->marks + slice->capacity,
                         slice->marks + 2 * slice->capacity};
    scan s = {0, 0, {lists[0], lists[0]}, {lists[1], lists[1]}, {lists[2], lists[2]}};
    bool regular = file->path == IG_CSV_AVX512 ? find_cells_avx512(file, block, start, slice, &s)
                   : file->path == IG_CSV_AVX2
                       ? find_cells_avx2(file, block, start, slice, &s)
                       : find_cells(file, block, start, slice, &s, ig_match_portable, list_ends);
    if (!regular || !find_rows(file, block, &s, slice) || !unwrap_cells(file, block, &s, slice))
        return false;
    slice->text = block->text.data;
    return true;
}
