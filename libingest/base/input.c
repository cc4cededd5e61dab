#include "base/input.h"

#include <string.h>

static ingest_status read_bytes(void *self, uint64_t offset, void *data, size_t size, size_t *got,
                                ingest_error *)
{
    const ingest_buffer *bytes = self;
    size_t left = offset < bytes->size ? bytes->size - offset : 0;
    *got = size < left ? size : left;
    if (*got)
        memcpy(data, bytes->data + offset, *got);
    return INGEST_OK;
}

ig_input ig_input_of(const ingest_buffer *bytes)
{
    return (ig_input){read_bytes, (void *)bytes, bytes->size};
}
