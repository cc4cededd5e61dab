/* The decompression libraries behind one interface. Each decodes one frame at a time. */
#ifndef IG_FORMAT_CODEC_H
#define IG_FORMAT_CODEC_H

#include "format/packing.h"

#include <ingest/common.h>

/* The most history that a decoder may keep: enough for `xz -9` and `zstd --long`. */
#define IG_WINDOW_BITS 27
constexpr uint64_t IG_WINDOW_SIZE = (uint64_t)1 << IG_WINDOW_BITS;

typedef enum ig_step {
    IG_STEP_MORE,
    IG_STEP_END, /* of the frame, with its checksum verified */
    IG_STEP_DAMAGED,
    IG_STEP_TOO_BIG,
    IG_STEP_NO_MEMORY
} ig_step;

/* A step lowers both sizes by what it took and gave. Neither is above 1 GiB. */
typedef struct ig_flow {
    char *in;
    size_t in_size;
    char *out;
    size_t out_size;
} ig_flow;

typedef struct ig_decompressor {
    const char *name;
    size_t state_size; /* the state starts as zeros */
    bool (*starts_frame)(const char *data, size_t size);
    bool (*begin)(void *state); /* before each frame; false when memory runs out */
    ig_step (*step)(void *state, ig_flow *flow);
    void (*release)(void *state);
} ig_decompressor;

/* Not for IG_PLAIN. */
const ig_decompressor *ig_decompressor_of(ig_codec codec);

#endif
