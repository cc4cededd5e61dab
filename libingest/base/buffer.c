#include "base/buffer.h"

#include "base/number.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool ig_buffer_grow(ingest_buffer *buffer, size_t more)
{
    if (buffer->failed || more > SIZE_MAX / 4 - buffer->size) {
        buffer->failed = true;
        return false;
    }
    size_t capacity = buffer->capacity ? buffer->capacity * 2 : 64;
    if (capacity <= buffer->size + more)
        capacity = buffer->size + more + 1;
    char *data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    data[buffer->size] = '\0';
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

ingest_status ingest_buffer_append(ingest_buffer *buffer, const void *data, size_t size)
{
    ig_buffer_add(buffer, data, size);
    return ig_buffer_status(buffer, nullptr);
}

void ingest_buffer_free(ingest_buffer *buffer)
{
    free(buffer->data);
    *buffer = (ingest_buffer){};
}

void ig_buffer_int(ingest_buffer *buffer, int64_t value)
{
    char digits[IG_NUMBER_SIZE];
    ig_buffer_add(buffer, digits, ig_format_long(value, digits));
}

void ig_buffer_format(ingest_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments);
    va_end(arguments);
    if (!ig_buffer_reserve(buffer, size))
        return;
    va_start(arguments, format);
    vsnprintf(buffer->data + buffer->size, size + 1, format, arguments);
    va_end(arguments);
    buffer->size += size;
}
