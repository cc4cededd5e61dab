#include "base/json.h"

#include "base/clock.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* Whether it is ASCII with nothing to escape. It looks at every byte, so that it vectorises. */
static bool is_plain(const unsigned char *text, size_t size)
{
    unsigned char faults = 0;
    for (size_t at = 0; at < size; at++)
        faults |= ((signed char)text[at] < ' ') | (text[at] == '"') | (text[at] == '\\');
    return !faults;
}

void ig_json_string(ingest_buffer *out, const char *text, size_t size)
{
    if (size && is_plain((const unsigned char *)text, size) && ig_buffer_reserve(out, size + 2)) {
        char *to = out->data + out->size;
        *to = '"';
        memcpy(mempcpy(to + 1, text, size), "\"", 2);
        out->size += size + 2;
        return;
    }
    ig_buffer_char(out, '"');
    for (size_t at = 0; at < size; at++) {
        size_t start = at;
        unsigned char seen = 0;
        for (; at < size && (unsigned char)text[at] >= ' ' && text[at] != '"' && text[at] != '\\';
             at++)
            seen |= (unsigned char)text[at];
        if (seen < 0x80)
            ig_buffer_add(out, text + start, at - start);
        else
            ig_utf8_repair(out, text + start, at - start);
        if (at == size)
            break;
        static const char short_forms[] = "\"\\\n\r\t";
        const char *special = text[at] ? strchr(short_forms, text[at]) : nullptr;
        if (special)
            ig_buffer_add(out, (char[]){'\\', "\"\\nrt"[special - short_forms]}, 2);
        else
            ig_buffer_format(out, "\\u%04x", (unsigned)text[at]);
    }
    ig_buffer_char(out, '"');
}

void ig_json_text_value(ingest_buffer *out, const char *text)
{
    if (text)
        ig_json_string(out, text, strlen(text));
    else
        ig_buffer_text(out, "null");
}

void ig_json_bool(ingest_buffer *out, const char *key, bool value)
{
    ig_json_key(out, key);
    ig_buffer_text(out, value ? "true" : "false");
}

void ig_json_time(ingest_buffer *out, const char *key, int64_t time)
{
    char text[INGEST_TEXT_SIZE];
    ig_format_time(time, text);
    ig_json_text(out, key, time ? text : nullptr);
}

cJSON *ig_json_get(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : nullptr;
}

const char *ig_json_get_text(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(ig_json_get(object, key));
}

int64_t ig_json_get_int(const cJSON *object, const char *key)
{
    const cJSON *item = ig_json_get(object, key);
    if (cJSON_IsString(item) || cJSON_IsRaw(item))
        return strtoll(item->valuestring, nullptr, 10);
    return cJSON_IsNumber(item) && fabs(item->valuedouble) < 0x1p63 ? (int64_t)item->valuedouble
                                                                    : 0;
}
