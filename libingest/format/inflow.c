#include "format/inflow.h"

#include "base/error.h"
#include "format/codec.h"
#include "format/signature.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_SIZE = 256 << 10,
    /* ISA-L needs a gzip header in one piece, and its extra field alone can be 64 KiB. */
    HEADER_SIZE = 72 << 10,
    LARGEST_STEP = 1 << 30
};

struct ig_inflow {
    const ig_decompressor *codec;
    void *state;
    ig_stream source;
    bool source_ended;
    bool had_frame;
    bool in_frame;
    size_t at; /* buffer[at, size) is still to be decoded */
    size_t size;
    char buffer[BUFFER_SIZE];
};

ig_inflow *ig_inflow_new(ig_codec codec, ig_stream source)
{
    ig_inflow *inflow = malloc(sizeof *inflow);
    if (!inflow)
        return nullptr;
    memset(inflow, 0, offsetof(ig_inflow, buffer));
    inflow->codec = ig_decompressor_of(codec);
    inflow->source = source;
    inflow->state = calloc(1, inflow->codec->state_size);
    if (inflow->state)
        return inflow;
    free(inflow);
    return nullptr;
}

void ig_inflow_free(ig_inflow *inflow)
{
    if (!inflow)
        return;
    inflow->codec->release(inflow->state);
    free(inflow->state);
    free(inflow);
}

/* Have `wanted` bytes in the buffer, unless the source ends first. */
static ingest_status fill(ig_inflow *inflow, size_t wanted, ingest_error *err)
{
    size_t held = inflow->size - inflow->at;
    if (held >= wanted || inflow->source_ended)
        return INGEST_OK;
    memmove(inflow->buffer, inflow->buffer + inflow->at, held);
    inflow->at = 0;
    inflow->size = held;
    size_t got = 0;
    IG_TRY(inflow->source.read(inflow->source.self, inflow->buffer + held, BUFFER_SIZE - held, &got,
                               err));
    inflow->size += got;
    inflow->source_ended = inflow->size < BUFFER_SIZE;
    return INGEST_OK;
}

/* `in_frame` stays false at the end of the data. */
static ingest_status begin_frame(ig_inflow *inflow, ingest_error *err)
{
    const ig_decompressor *codec = inflow->codec;
    for (;; inflow->at++) {
        IG_TRY(fill(inflow, HEADER_SIZE, err));
        if (!inflow->had_frame || inflow->at == inflow->size || inflow->buffer[inflow->at])
            break;
    }
    const char *data = inflow->buffer + inflow->at;
    size_t size = inflow->size - inflow->at;
    if (!size && inflow->had_frame)
        return INGEST_OK;
    if (size && codec->starts_frame(data, size)) {
        inflow->in_frame = inflow->had_frame = true;
        return codec->begin(inflow->state) ? INGEST_OK : ig_no_memory(err);
    }
    if (!inflow->had_frame)
        return ig_fail_misnamed(codec->name, data, size, err);
    return ig_fail_at(err, 0, "the %s data is damaged: other bytes follow its end; send it again",
                      codec->name);
}

static ingest_status fail_step(const ig_inflow *inflow, ig_step step, ingest_error *err)
{
    const char *name = inflow->codec->name;
    if (step == IG_STEP_NO_MEMORY)
        return ig_no_memory(err);
    if (step == IG_STEP_TOO_BIG)
        return ig_fail_at(err, 0,
                          "the %s data needs more than the limit of %d MiB of memory to unpack; "
                          "compress it with a smaller window",
                          name, (int)(IG_WINDOW_SIZE >> 20));
    return ig_fail_at(err, 0, "the %s data is damaged: %s; send it again", name,
                      step == IG_STEP_MORE ? "it is cut off"
                                           : "it does not decode, or fails its checksum");
}

static ingest_status decode(ig_inflow *inflow, char *data, size_t size, size_t *got,
                            ingest_error *err)
{
    IG_TRY(fill(inflow, 1, err));
    size_t held = inflow->size - inflow->at;
    size = size < LARGEST_STEP ? size : LARGEST_STEP;
    ig_flow flow = {inflow->buffer + inflow->at, held, data, size};
    ig_step step = inflow->codec->step(inflow->state, &flow);
    inflow->at = inflow->size - flow.in_size;
    *got += size - flow.out_size;
    inflow->in_frame = step != IG_STEP_END;
    bool moved = flow.in_size < held || flow.out_size < size;
    return step == IG_STEP_END || (step == IG_STEP_MORE && moved) ? INGEST_OK
                                                                  : fail_step(inflow, step, err);
}

ingest_status ig_inflow_read(void *self, void *data, size_t size, size_t *got, ingest_error *err)
{
    ig_inflow *inflow = self;
    for (*got = 0; *got < size;) {
        if (!inflow->in_frame)
            IG_TRY(begin_frame(inflow, err));
        if (!inflow->in_frame)
            break;
        IG_TRY(decode(inflow, (char *)data + *got, size - *got, got, err));
    }
    return INGEST_OK;
}
