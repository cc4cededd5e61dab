#include "format/codec.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

/* A file that ends inside the magic is cut off, not of another kind. */
static bool has_magic(const char *data, size_t size, const char *magic)
{
    return memcmp(data, magic, size < strlen(magic) ? size : strlen(magic)) == 0;
}

static bool gzip_starts(const char *data, size_t size)
{
    return has_magic(data, size, "\x1F\x8B");
}

static bool gzip_begin(void *state)
{
    struct inflate_state *gzip = state;
    isal_inflate_init(gzip);
    gzip->crc_flag = ISAL_GZIP;
    return true;
}

static ig_step gzip_step(void *state, ig_flow *flow)
{
    struct inflate_state *gzip = state;
    gzip->next_in = (uint8_t *)flow->in;
    gzip->avail_in = (uint32_t)flow->in_size;
    gzip->next_out = (uint8_t *)flow->out;
    gzip->avail_out = (uint32_t)flow->out_size;
    int result = isal_inflate(gzip);
    flow->in_size = gzip->avail_in;
    flow->out_size = gzip->avail_out;
    if (result != ISAL_DECOMP_OK)
        return IG_STEP_DAMAGED;
    return gzip->block_state == ISAL_BLOCK_FINISH ? IG_STEP_END : IG_STEP_MORE;
}

static void gzip_release(void *)
{
}

static bool zstd_starts(const char *data, size_t size)
{
    bool skippable = (data[0] & 0xF0) == 0x50 && has_magic(data + 1, size - 1, "\x2A\x4D\x18");
    return skippable || has_magic(data, size, "\x28\xB5\x2F\xFD");
}

static bool zstd_begin(void *state)
{
    ZSTD_DCtx **zstd = state;
    if (!*zstd)
        *zstd = ZSTD_createDCtx();
    return *zstd &&
           !ZSTD_isError(ZSTD_DCtx_setParameter(*zstd, ZSTD_d_windowLogMax, IG_WINDOW_BITS));
}

static ig_step zstd_step(void *state, ig_flow *flow)
{
    ZSTD_inBuffer in = {flow->in, flow->in_size, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_size, 0};
    size_t result = ZSTD_decompressStream(*(ZSTD_DCtx **)state, &out, &in);
    flow->in_size -= in.pos;
    flow->out_size -= out.pos;
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return result ? IG_STEP_MORE : IG_STEP_END;
    case ZSTD_error_memory_allocation:
        return IG_STEP_NO_MEMORY;
    case ZSTD_error_frameParameter_windowTooLarge:
        return IG_STEP_TOO_BIG;
    default:
        return IG_STEP_DAMAGED;
    }
}

static void zstd_release(void *state)
{
    ZSTD_freeDCtx(*(ZSTD_DCtx **)state);
}

static bool bzip2_starts(const char *data, size_t size)
{
    return has_magic(data, size, "BZh");
}

static void bzip2_release(void *state)
{
    BZ2_bzDecompressEnd(state);
}

static bool bzip2_begin(void *state)
{
    bzip2_release(state);
    return BZ2_bzDecompressInit(state, 0, 0) == BZ_OK;
}

static ig_step bzip2_step(void *state, ig_flow *flow)
{
    bz_stream *bzip2 = state;
    bzip2->next_in = flow->in;
    bzip2->avail_in = (unsigned)flow->in_size;
    bzip2->next_out = flow->out;
    bzip2->avail_out = (unsigned)flow->out_size;
    int result = BZ2_bzDecompress(bzip2);
    flow->in_size = bzip2->avail_in;
    flow->out_size = bzip2->avail_out;
    switch (result) {
    case BZ_OK:
        return IG_STEP_MORE;
    case BZ_STREAM_END:
        return IG_STEP_END;
    case BZ_MEM_ERROR:
        return IG_STEP_NO_MEMORY;
    default:
        return IG_STEP_DAMAGED;
    }
}

static bool xz_starts(const char *data, size_t size)
{
    return has_magic(data, size, "\xFD\x37zXZ");
}

static bool xz_begin(void *state)
{
    /* The limit covers the decoder's tables too. */
    return lzma_stream_decoder(state, IG_WINDOW_SIZE + (1 << 20), 0) == LZMA_OK;
}

static ig_step xz_step(void *state, ig_flow *flow)
{
    lzma_stream *xz = state;
    xz->next_in = (const uint8_t *)flow->in;
    xz->avail_in = flow->in_size;
    xz->next_out = (uint8_t *)flow->out;
    xz->avail_out = flow->out_size;
    lzma_ret result = lzma_code(xz, LZMA_RUN);
    flow->in_size = xz->avail_in;
    flow->out_size = xz->avail_out;
    switch (result) {
    case LZMA_OK:
    case LZMA_BUF_ERROR:
        return IG_STEP_MORE;
    case LZMA_STREAM_END:
        return IG_STEP_END;
    case LZMA_MEM_ERROR:
        return IG_STEP_NO_MEMORY;
    case LZMA_MEMLIMIT_ERROR:
        return IG_STEP_TOO_BIG;
    default:
        return IG_STEP_DAMAGED;
    }
}

static void xz_release(void *state)
{
    lzma_end(state);
}

const ig_decompressor *ig_decompressor_of(ig_codec codec)
{
    static const ig_decompressor decompressors[] = {
        [IG_GZIP] = {"gzip", sizeof(struct inflate_state), gzip_starts, gzip_begin, gzip_step,
                     gzip_release},
        [IG_ZSTD] = {"zstd", sizeof(ZSTD_DCtx *), zstd_starts, zstd_begin, zstd_step, zstd_release},
        [IG_BZIP2] = {"bzip2", sizeof(bz_stream), bzip2_starts, bzip2_begin, bzip2_step,
                      bzip2_release},
        [IG_XZ] = {"xz", sizeof(lzma_stream), xz_starts, xz_begin, xz_step, xz_release},
    };
    return &decompressors[codec];
}
