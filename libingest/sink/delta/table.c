#include "sink/delta/table.h"

#include "base/buffer.h"
#include "base/text.h"

#include <stdlib.h>

/* Up to this size, one request for the whole file beats one for each column. */
enum { SMALL_FILE = 2 << 20 };

void ig_delta_escape(ingest_buffer *out, const char *text, size_t size, const char *also)
{
    for (size_t i = 0; i < size; i++) {
        char c = ig_lower(text[i]);
        if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ||
            (c && (strchr("-_.~", c) || strchr(also, c))))
            ig_buffer_char(out, text[i]);
        else
            ig_buffer_format(out, "%%%02X", (unsigned char)text[i]);
    }
}

static void unescape(char *text)
{
    static const char hex[] = "0123456789abcdefABCDEF";
    char *out = text;
    for (; *text; text++) {
        if (*text == '%' && text[1] && strchr(hex, text[1]) && text[2] && strchr(hex, text[2])) {
            *out++ = (char)strtol((char[]){text[1], text[2], '\0'}, nullptr, 16);
            text += 2;
        } else {
            *out++ = *text;
        }
    }
    *out = '\0';
}

char *ig_delta_locate(const ig_delta_table *table, ig_arena *arena, const char *uri)
{
    if (ig_starts_with(uri, "file:/"))
        uri += strlen(ig_starts_with(uri, "file:///") ? "file://" : "file:");
    bool absolute = *uri == '/' || ig_starts_with(uri + strcspn(uri, ":/"), "://");
    char *location = ig_arena_join(arena, absolute ? "" : table->root, uri);
    if (location)
        unescape(location + strlen(location) - strlen(uri));
    return location;
}

ingest_status ig_delta_source_open(ig_delta_source *source, const ig_delta_table *table,
                                   const char *location, uint64_t size, ingest_error *err)
{
    const ingest_storage *storage = source->storage = &table->storage;
    void *stream;
    IG_TRY(storage->vtable->open(storage->self, location, nullptr, 0, &stream, err));
    source->stream = stream;
    ig_input input = {storage->vtable->read, stream, size};
    if (size <= SMALL_FILE) {
        if (!ig_buffer_reserve(&source->bytes, size))
            return ig_no_memory(err);
        IG_TRY(
            storage->vtable->read(stream, 0, source->bytes.data, size, &source->bytes.size, err));
        input = ig_input_of(&source->bytes);
    }
    ig_parquet_reader *reader;
    IG_TRY(ig_parquet_open(input, &reader, err));
    source->reader = reader;
    return INGEST_OK;
}

ingest_status ig_delta_source_close(ig_delta_source *source, const char *location,
                                    ingest_status status, ingest_error *err)
{
    if (err && (status == INGEST_ERR_CORRUPT || status == INGEST_ERR_UNSUPPORTED))
        ingest_fail(err, status, "%s: %s", location, err->message);
    if (source->reader)
        ig_parquet_close(source->reader);
    if (source->stream && status == INGEST_OK)
        status = source->storage->vtable->close(source->stream, err);
    else if (source->stream)
        source->storage->vtable->close(source->stream, nullptr);
    ingest_buffer_free(&source->bytes);
    *source = (ig_delta_source){};
    return status;
}
