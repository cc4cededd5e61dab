#include "format/decoder.h"

#include "base/buffer.h"
#include "base/text.h"
#include "format/signature.h"
#include "format/sweep.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* How much of a file's start says whether it is text. */
enum { OPENING_SIZE = 1024 };

static bool is_utf8(const char *encoding)
{
    return !encoding || !*encoding || ig_equal_fold(encoding, "utf-8", sizeof "utf-8") ||
           ig_equal_fold(encoding, "utf8", sizeof "utf8");
}

ingest_status ig_decoder_open(ig_decoder *decoder, ig_stream stream, const char *encoding,
                              ingest_error *err)
{
    *decoder = (ig_decoder){.stream = stream};
    if (is_utf8(encoding))
        return INGEST_OK;
    /* Suffixes such as //IGNORE would change text in silence. */
    if (!strchr(encoding, '/')) {
        decoder->converter = iconv_open("UTF-8", encoding);
        if ((intptr_t)decoder->converter != -1) {
            decoder->encoding = encoding;
            return INGEST_OK;
        }
        if (errno == ENOMEM)
            return ig_no_memory(err);
    }
    return ingest_fail(err, INGEST_ERR_CONFIG,
                       "\"encoding\": \"%s\" is not known; use a name from `iconv -l`, such as "
                       "\"windows-1252\" or \"UTF-16\"",
                       encoding);
}

void ig_decoder_close(ig_decoder *decoder)
{
    if (decoder->encoding)
        iconv_close(decoder->converter);
    ingest_buffer_free(&decoder->raw);
}

ingest_status ig_decoder_fail(const ig_decoder *decoder, int64_t line, uint64_t offset, char byte,
                              ingest_error *err)
{
    return ig_fail_at(err, line,
                      "byte 0x%02X at offset %" PRIu64 " is not valid %s; set the rule's "
                      "\"encoding\" to the file's, such as \"%s\"",
                      (unsigned char)byte, offset, decoder->encoding ? decoder->encoding : "UTF-8",
                      decoder->encoding ? "UTF-8" : "windows-1252");
}

/* Grows by no more than is asked: doubling would double the memory that a huge row can take. */
static bool make_room(ingest_buffer *buffer, size_t more)
{
    size_t capacity = buffer->size + more + IG_CELL_PADDING + 1;
    if (capacity <= buffer->capacity)
        return true;
    char *data = realloc(buffer->data, capacity);
    if (!data)
        return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

static ingest_status read_bytes(ig_decoder *decoder, ingest_buffer *bytes, size_t size,
                                ingest_error *err)
{
    if (!make_room(bytes, size))
        return ig_no_memory(err);
    size_t got = 0;
    IG_TRY(decoder->stream.read(decoder->stream.self, bytes->data + bytes->size, size, &got, err));
    ig_buffer_truncate(bytes, bytes->size + got);
    decoder->ended = got < size;
    return INGEST_OK;
}

static ingest_status convert(ig_decoder *decoder, ingest_buffer *text, int64_t line,
                             ingest_error *err)
{
    char *from = decoder->raw.data;
    size_t left = decoder->raw.size;
    int fault = E2BIG;
    for (bool flushed = false; fault == E2BIG || (!fault && decoder->ended && !flushed);) {
        size_t room = left + left / 2 + 64;
        if (!make_room(text, room))
            return ig_no_memory(err);
        char *to = text->data + text->size;
        /* Some converters hold a letter back until they know that no accent follows. */
        flushed = !left && decoder->ended;
        size_t result = iconv(decoder->converter, flushed ? nullptr : &from, &left, &to, &room);
        fault = result == (size_t)-1 ? errno : 0;
        ig_buffer_truncate(text, (size_t)(to - text->data));
    }
    decoder->offset += decoder->raw.size - left;
    if (fault && (fault != EINVAL || decoder->ended))
        return ig_decoder_fail(decoder, line + ig_count_lines(text->data, text->size),
                               decoder->offset, *from, err);
    memmove(decoder->raw.data, from, left);
    decoder->raw.size = left;
    return INGEST_OK;
}

static ingest_status check_signature(const ingest_buffer *bytes, ingest_error *err)
{
    const ig_signature *found = ig_signature_of(bytes->data, bytes->size);
    if (found)
        return ig_fail_at(err, 1, "this is %s, not CSV or JSON; %s", found->what, found->fix);
    return INGEST_OK;
}

/* The encoding that a byte-order mark at the start of `bytes` announces, or NULL. */
static const char *marked_encoding(const ingest_buffer *bytes)
{
    if (ig_starts_with(bytes->data, IG_UTF8_MARK))
        return "UTF-8";
    if (bytes->size >= 4 && (memcmp(bytes->data, "\xFF\xFE\0\0", 4) == 0 ||
                             memcmp(bytes->data, "\0\0\xFE\xFF", 4) == 0))
        return "UTF-32";
    if (ig_starts_with(bytes->data, "\xFF\xFE") || ig_starts_with(bytes->data, "\xFE\xFF"))
        return "UTF-16";
    return nullptr;
}

static ingest_status check_mark(const ig_decoder *decoder, const ingest_buffer *bytes,
                                ingest_error *err)
{
    const char *marked = marked_encoding(bytes);
    if (!marked)
        return INGEST_OK;
    const char *set = decoder->encoding ? decoder->encoding : "UTF-8";
    /* UTF-16 goes by many names, such as UTF16LE and UCS-2, but all start alike. */
    bool set_wide = decoder->encoding && ig_lower(set[0]) == 'u' && ig_lower(set[1]) != 's';
    if (strcmp(marked, "UTF-8") == 0 ? !decoder->encoding : set_wide)
        return INGEST_OK;
    return ig_fail_at(err, 1,
                      "the byte-order mark at offset 0 says that the file is %s, not %s; set the "
                      "rule's \"encoding\" to \"%s\"",
                      marked, set, marked);
}

static void drop_marks(ig_decoder *decoder, ingest_buffer *text)
{
    while (ig_starts_with(text->data + decoder->mark_size, IG_UTF8_MARK))
        decoder->mark_size += IG_UTF8_MARK_SIZE;
    if (!decoder->mark_size)
        return;
    text->size -= decoder->mark_size;
    memmove(text->data, text->data + decoder->mark_size, text->size + 1);
}

/* A stray NUL in a value is data. One in the first line, or among invalid bytes, is not. */
static ingest_status check_is_text(const ig_decoder *decoder, const ingest_buffer *text,
                                   ingest_error *err)
{
    if (decoder->ended && strspn(text->data, " \t\r\n") == text->size)
        return ig_fail_at(err, 1, "the file is empty; send it again with its content");
    size_t size = ig_utf8_cut(text->data, text->size, OPENING_SIZE);
    size_t before_nul = strnlen(text->data, size);
    if (before_nul == size)
        return INGEST_OK;
    int64_t line = 1 + ig_count_lines(text->data, before_nul);
    if (line > 1 && ig_utf8_valid(text->data, size) == size)
        return INGEST_OK;
    return ig_fail_at(err, line,
                      "the file is binary, not text: it has a NUL byte at offset %zu; if it is "
                      "UTF-16, set the rule's \"encoding\" to \"UTF-16LE\" or \"UTF-16BE\"",
                      decoder->mark_size + before_nul);
}

ingest_status ig_decoder_read(ig_decoder *decoder, ingest_buffer *text, size_t size, int64_t line,
                              ingest_error *err)
{
    bool first = !decoder->started;
    decoder->started = true;
    ingest_buffer *bytes = decoder->encoding ? &decoder->raw : text;
    IG_TRY(read_bytes(decoder, bytes, size, err));
    if (first) {
        IG_TRY(check_mark(decoder, bytes, err));
        IG_TRY(check_signature(bytes, err));
    }
    if (decoder->encoding)
        IG_TRY(convert(decoder, text, line, err));
    if (!first)
        return INGEST_OK;
    drop_marks(decoder, text);
    if (decoder->encoding || decoder->mark_size)
        IG_TRY(check_signature(text, err));
    return check_is_text(decoder, text, err);
}
