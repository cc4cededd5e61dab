#include "format/packing.h"

#include "base/error.h"
#include "base/text.h"
#include "format/unpack.h"

#include <string.h>

static const struct suffix {
    const char *text;
    ig_codec codec;
    ig_container container;
} suffixes[] = {
    {".gz", IG_GZIP, IG_SINGLE},   {".gzip", IG_GZIP, IG_SINGLE}, {".zst", IG_ZSTD, IG_SINGLE},
    {".zstd", IG_ZSTD, IG_SINGLE}, {".bz2", IG_BZIP2, IG_SINGLE}, {".xz", IG_XZ, IG_SINGLE},
    {".tgz", IG_GZIP, IG_TAR},     {".tzst", IG_ZSTD, IG_TAR},    {".tbz2", IG_BZIP2, IG_TAR},
    {".tbz", IG_BZIP2, IG_TAR},    {".txz", IG_XZ, IG_TAR},       {".tar", IG_PLAIN, IG_TAR},
    {".zip", IG_PLAIN, IG_ZIP},
};

static const struct suffix *suffix_of(const char *name, size_t length)
{
    const char *dot = memrchr(name, '.', length);
    size_t size = dot ? (size_t)(name + length - dot) : 0;
    for (size_t i = 0; size > 1 && i < IG_COUNT(suffixes); i++)
        if (ig_equal_fold(dot, suffixes[i].text, size) && !suffixes[i].text[size])
            return &suffixes[i];
    return nullptr;
}

ig_packing ig_packing_of(const char *name)
{
    ig_packing packing = {.plain_length = strlen(name)};
    const struct suffix *outer = suffix_of(name, packing.plain_length);
    if (!outer)
        return packing;
    packing.codec = outer->codec;
    packing.container = outer->container;
    if (outer->container != IG_SINGLE)
        return packing;
    packing.plain_length -= strlen(outer->text);
    const struct suffix *inner = suffix_of(name, packing.plain_length);
    if (inner && inner->codec == IG_PLAIN && inner->container == IG_TAR)
        packing.container = IG_TAR;
    return packing;
}

size_t ig_unpack_plain_length(const char *name)
{
    return ig_packing_of(name).plain_length;
}

bool ig_unpack_is_archive(const char *name)
{
    return ig_packing_of(name).container != IG_SINGLE;
}
