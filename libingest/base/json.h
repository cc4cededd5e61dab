/* JSON in small pieces: writing straight to a buffer, and exact look-ups in cJSON trees. */
#ifndef IG_BASE_JSON_H
#define IG_BASE_JSON_H

#include "base/buffer.h"
#include "base/inline.h"

#include <cjson/cJSON.h>

/* A quoted string. Bytes that are not UTF-8 are spelled as %XX. */
void ig_json_string(ingest_buffer *out, const char *text, size_t size);

/* The same, or for NULL null. */
void ig_json_text_value(ingest_buffer *out, const char *text);

/* Append a comma, unless an object or array has just been opened. */
static inline void ig_json_comma(ingest_buffer *out)
{
    if (out->size && out->data[out->size - 1] != '{' && out->data[out->size - 1] != '[')
        ig_buffer_char(out, ',');
}

/*
 * Members of an open object, with a comma as needed. Keys need no escaping, and are mostly
 * literals, whose copying is all but free inline.
 */
IG_INLINE void ig_json_key(ingest_buffer *out, const char *key)
{
    size_t size = strlen(key);
    ig_json_comma(out);
    if (!ig_buffer_reserve(out, size + 3))
        return;
    char *to = out->data + out->size;
    *to = '"';
    memcpy(mempcpy(to + 1, key, size), "\":", 3);
    out->size += size + 3;
}

IG_INLINE void ig_json_text(ingest_buffer *out, const char *key, const char *text)
{
    ig_json_key(out, key);
    ig_json_text_value(out, text);
}

IG_INLINE void ig_json_int(ingest_buffer *out, const char *key, int64_t value)
{
    ig_json_key(out, key);
    ig_buffer_int(out, value);
}

void ig_json_bool(ingest_buffer *out, const char *key, bool value);
void ig_json_time(ingest_buffer *out, const char *key, int64_t time); /* 0 is null */

/* Case-sensitive. A member that is missing or of another kind gives NULL or 0. */
cJSON *ig_json_get(const cJSON *object, const char *key);
const char *ig_json_get_text(const cJSON *object, const char *key);
/* Takes a number, or for integers past 2^53 their digits as a string or raw item. */
int64_t ig_json_get_int(const cJSON *object, const char *key);

#endif
