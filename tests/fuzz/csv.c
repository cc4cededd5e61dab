/* The first two bytes choose the rule and the block size. Every path must give the same result. */
#include "../unit/format/reading.h"

#include "base/text.h"

#include <stdlib.h>

static reading choose_reading(uint8_t options, uint8_t block_size)
{
    reading r = reading_defaults();
    r.rule.no_header = options & 1;
    r.rule.skip_rows = options >> 1 & 1;
    r.rule.skip_footer = options >> 2 & 1;
    r.rule.delimiter = options & 8 ? "," : nullptr;
    r.rule.encoding = (options & 0x30) == 0x30 ? "UTF-16" : nullptr;
    if (options & 0x40)
        r.limits = (ingest_limits){.row_bytes = 90, .field_bytes = 20, .columns = 5};
    r.block_size = options & 0x80 ? 8192 : 4 + (size_t)block_size;
    r.lines = true;
    return r;
}

static bool same(const ingest_buffer *a, const ingest_buffer *b)
{
    return a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    ig_parser *parser = ig_parser_new();
    reading fast = choose_reading(data[0], data[1]);
    reading plain = fast;
    plain.path = IG_CSV_LIBCSV;
    fast.path = data[1] & 1 ? fast.path : IG_CSV_PORTABLE;
    read_csv(&fast, parser, (const char *)data + 2, size - 2);
    read_csv(&plain, parser, (const char *)data + 2, size - 2);
    /* Of several faults, each path may come upon a different one first. */
    if (fast.status != plain.status ||
        (fast.status == INGEST_OK && !same(&fast.result, &plain.result)) ||
        ig_utf8_valid(fast.result.data, fast.result.size) != fast.result.size)
        abort();
    ingest_buffer_free(&fast.result);
    ingest_buffer_free(&plain.result);
    ig_parser_free(parser);
    return 0;
}
