/* Any bytes must give the same rows, or be refused, whether they come whole or in small blocks. */
#include "../unit/json/transcript.h"

/* The reader looks for a byte-order mark in its first block. */
enum { LONGEST_MARK = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const paths[] = {nullptr, nullptr, "a", "a.b"};
    if (size < 1)
        return 0;
    json_source source = source_of((const char *)data + 1, size - 1, paths[data[0] & 3]);
    source.limits.json_depth = 16;
    ig_parser *parser = ig_parser_new();
    ingest_buffer whole = {};
    ingest_buffer pieces = {};
    ingest_error err;
    ingest_status status = transcribe(parser, source, size + 8, &whole, &err);
    if ((status != INGEST_OK && status != INGEST_ERR_CONTENT) ||
        transcribe(parser, source, LONGEST_MARK + (data[0] >> 2), &pieces, &err) != status ||
        (status == INGEST_OK && strcmp(whole.data, pieces.data) != 0))
        abort();
    ingest_buffer_free(&whole);
    ingest_buffer_free(&pieces);
    ig_parser_free(parser);
    return 0;
}
