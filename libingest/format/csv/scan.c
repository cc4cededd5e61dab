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
    *slice = (ig_csv_slice){0};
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

/* Add a cell for each of the chunk's `ends`, the first from `start` on, and mark the `quoted`. */
typedef void (*cell_adder)(scan *s, ig_cell *cell, uint64_t ends, uint64_t quoted, uint32_t at,
                           uint32_t start);

/* In batches, since a loop's exit is hard to predict. */
IG_INLINE void add_cells(scan *s, ig_cell *cell, uint64_t ends, uint64_t quoted, uint32_t at,
                         uint32_t start)
{
    for (; quoted; quoted &= quoted - 1)
        *s->quoted.next++ = cell_of(quoted, ends, s->cells);
    start -= at;
    do {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            uint32_t end = ends ? (uint32_t)__builtin_ctzll(ends) : IG_CHUNK;
            uint64_t pair = (at + start) | (uint64_t)(end - start) << 32;
#if __BYTE_ORDER == __BIG_ENDIAN
            pair = pair << 32 | pair >> 32;
#endif
            memcpy(cell++, &pair, sizeof pair);
            start = end + 1;
            ends &= ends - 1;
        }
    } while (ends);
}

IG_AVX512 IG_INLINE void add_cells_avx512(scan *s, ig_cell *cell, uint64_t ends, uint64_t quoted,
                                          uint32_t at, uint32_t start)
{
#ifdef __x86_64__
    enum { BATCH = 16 };
    const __m512i ramp = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m512i zip = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    __m512i places = ig_places_of(ends);
    __m512i follow = _mm512_set1_epi32((int)start);
    quoted = _pext_u64(quoted, ends);
    int done = 0;
    do {
        __m512i last = _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(places)),
                                        _mm512_set1_epi32((int)at));
        __m512i next = _mm512_add_epi32(last, _mm512_set1_epi32(1));
        __m512i first = _mm512_alignr_epi32(next, follow, BATCH - 1);
        __m512i size = _mm512_sub_epi32(last, first);
        _mm512_storeu_si512(cell + done, _mm512_permutex2var_epi32(first, zip, size));
        _mm512_storeu_si512(cell + done + BATCH / 2,
                            _mm512_permutex2var_epi32(
                                first, _mm512_add_epi32(zip, _mm512_set1_epi32(BATCH / 2)), size));
        __m512i indexes = _mm512_add_epi32(ramp, _mm512_set1_epi32((int)s->cells + done));
        _mm512_storeu_si512(s->quoted.next,
                            _mm512_mask_compress_epi32(indexes, (__mmask16)quoted, indexes));
        s->quoted.next += __builtin_popcount((uint16_t)quoted);
        quoted >>= BATCH;
        places = _mm512_alignr_epi32(places, places, BATCH / 4);
        follow = next;
    } while ((done += BATCH) < __builtin_popcountll(ends));
#else
    add_cells(s, cell, ends, quoted, at, start);
#endif
}

/*
 * Cut the text at each separator outside quotes. Of a run of line ends only the first separates,
 * and the others are left at the start of the next cell.
 */
IG_INLINE bool find_cells(const ig_csv_file *file, const ig_block *block, size_t start,
                          const ig_csv_slice *slice, scan *out, ig_matcher match, cell_adder add)
{
    scan s = *out;
    const char *text = block->text.data;
    const char delimiter = file->delimiter;
    const size_t end = block->end, width = file->width, budget = slice->budget;
    ig_cell *cells = slice->cells;
    uint64_t open = 0, were_closers = 0, was_padding = 0;
    uint64_t were_line_ends = UINT64_MAX, were_separators = UINT64_MAX;
    uint32_t cell_start = (uint32_t)start;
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
        uint64_t inside = ig_inside_quotes(quotes, open);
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
        add(&s, cells + s.cells, ends, ends & after_closers, (uint32_t)at, cell_start);
        cell_start =
            ends ? (uint32_t)(at + IG_CHUNK) - (uint32_t)__builtin_clzll(ends) : cell_start;
        s.cells += (size_t)__builtin_popcountll(ends);
        s.line_ends += (size_t)__builtin_popcountll(ends & line_ends);

        open = -(inside >> 63);
        were_closers = closers, was_padding = padding;
        were_line_ends = line_ends, were_separators = separators;
    }
    *out = s;
    return true;
}

IG_AVX2 static bool find_cells_avx2(const ig_csv_file *file, const ig_block *block, size_t start,
                                    const ig_csv_slice *slice, scan *out)
{
    return find_cells(file, block, start, slice, out, ig_match_avx2, add_cells);
}

IG_AVX512 static bool find_cells_avx512(const ig_csv_file *file, const ig_block *block,
                                        size_t start, const ig_csv_slice *slice, scan *out)
{
    return find_cells(file, block, start, slice, out, ig_match_avx512, add_cells_avx512);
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
                       : find_cells(file, block, start, slice, &s, ig_match_portable, add_cells);
    if (!regular || !find_rows(file, block, &s, slice) || !unwrap_cells(file, block, &s, slice))
        return false;
    slice->text = block->text.data;
    return true;
}
