/* Chains the layers: the file, its codec, its archive and a member's own codec. */
#include "format/unpack.h"

#include "base/buffer.h"
#include "base/text.h"
#include "format/archive.h"
#include "format/inflow.h"

#include <inttypes.h>
#include <stdlib.h>

/* Up to this size, no ratio is too high. */
constexpr uint64_t FREE_BYTES = (uint64_t)64 << 20;

/* A layer that makes more bytes than it is given, and so is held to "unpack_ratio". */
typedef struct layer {
    const ig_unpack *unpack;
    ig_stream stream;
    uint64_t produced; /* by all the members that went through it */
} layer;

struct ig_unpack {
    ig_input input;
    const char *name;
    const ingest_limits *limits;
    ig_packing packing;
    uint64_t offset;
    uint64_t fetched;
    size_t members;

    ig_inflow *file_codec;
    ig_archive *archive;
    ig_inflow *member_codec;
    layer unpacked_file;
    layer stored_members;
    layer unpacked_members;

    ig_stream member;
    ingest_buffer member_name; /* "FILE/MEMBER" */
};

static ingest_status read_at(void *self, uint64_t offset, void *data, size_t size, size_t *got,
                             ingest_error *err)
{
    ig_unpack *unpack = self;
    IG_TRY(unpack->input.read(unpack->input.self, offset, data, size, got, err));
    unpack->fetched += *got;
    return INGEST_OK;
}

static ingest_status read_file(void *self, void *data, size_t size, size_t *got, ingest_error *err)
{
    ig_unpack *unpack = self;
    IG_TRY(read_at(unpack, unpack->offset, data, size, got, err));
    unpack->offset += *got;
    return INGEST_OK;
}

static ingest_status read_layer(void *self, void *data, size_t size, size_t *got, ingest_error *err)
{
    layer *l = self;
    const ig_unpack *unpack = l->unpack;
    IG_TRY(l->stream.read(l->stream.self, data, size, got, err));
    l->produced += *got;
    uint64_t packed = unpack->fetched < unpack->input.size ? unpack->fetched : unpack->input.size;
    if (l->produced <= FREE_BYTES || l->produced / (uint64_t)unpack->limits->unpack_ratio <= packed)
        return INGEST_OK;
    return ig_fail_at(err, 0,
                      "the file unpacks to more than the limit of %" PRId64
                      " times its size; if that is right, raise \"unpack_ratio\" in \"limits\"",
                      unpack->limits->unpack_ratio);
}

/* Make `stream` the one that the member is read from. */
static void add_layer(ig_unpack *unpack, layer *l, ig_stream stream)
{
    l->unpack = unpack;
    l->stream = stream;
    unpack->member = (ig_stream){read_layer, l};
}

static ingest_status add_codec(ig_unpack *unpack, ig_codec codec, ig_inflow **inflow, layer *l,
                               ingest_error *err)
{
    if (codec == IG_PLAIN)
        return INGEST_OK;
    *inflow = ig_inflow_new(codec, unpack->member);
    add_layer(unpack, l, (ig_stream){ig_inflow_read, *inflow});
    return *inflow ? INGEST_OK : ig_no_memory(err);
}

ingest_status ig_unpack_open(ig_input input, const char *name, const ingest_limits *limits,
                             ig_unpack **out, ingest_error *err)
{
    ig_unpack *unpack = *out = malloc(sizeof *unpack);
    if (!unpack)
        return ig_no_memory(err);
    *unpack = (ig_unpack){.input = input,
                          .name = name,
                          .limits = limits,
                          .packing = ig_packing_of(name),
                          .member = {read_file, unpack}};
    ingest_status status =
        add_codec(unpack, unpack->packing.codec, &unpack->file_codec, &unpack->unpacked_file, err);
    if (status == INGEST_OK && unpack->packing.container != IG_SINGLE)
        status = ig_archive_open(unpack->packing.container, (ig_input){read_at, unpack, input.size},
                                 unpack->member, limits->members, &unpack->archive, err);
    if (status != INGEST_OK) {
        ig_unpack_close(unpack);
        *out = nullptr;
    }
    return status;
}

void ig_unpack_close(ig_unpack *unpack)
{
    if (!unpack)
        return;
    ig_inflow_free(unpack->member_codec);
    ig_archive_close(unpack->archive);
    ig_inflow_free(unpack->file_codec);
    ingest_buffer_free(&unpack->member_name);
    free(unpack);
}

static ingest_status name_member(ig_unpack *unpack, const char *path, ingest_error *err)
{
    while (*path == '/' || ig_starts_with(path, "./"))
        path++;
    ingest_buffer *name = &unpack->member_name;
    ig_buffer_clear(name);
    ig_utf8_repair(name, unpack->name, strlen(unpack->name));
    ig_buffer_char(name, '/');
    ig_utf8_repair(name, path, strlen(path));
    return ig_buffer_status(name, err);
}

/* Put the member's name before a fault in the content. `relation` says where it lies. */
static ingest_status blame(const ig_unpack *unpack, const char *relation, ingest_status status,
                           ingest_error *err)
{
    if (status != INGEST_ERR_CONTENT || !unpack->member_name.size || !err)
        return status;
    return ig_fail_at(err, 0, "%s %s: %s", relation, unpack->member_name.data, err->message);
}

static ingest_status open_member(ig_unpack *unpack, ingest_error *err)
{
    ig_packing packing = ig_packing_of(unpack->member_name.data);
    if (packing.container != IG_SINGLE)
        return ig_fail_at(err, 0,
                          "an archive inside an archive is not supported; send it by itself");
    add_layer(unpack, &unpack->stored_members, (ig_stream){ig_archive_read, unpack->archive});
    return add_codec(unpack, packing.codec, &unpack->member_codec, &unpack->unpacked_members, err);
}

static ingest_status next_in_archive(ig_unpack *unpack, const char **name, ingest_error *err)
{
    ig_inflow_free(unpack->member_codec);
    unpack->member_codec = nullptr;
    const char *path = nullptr;
    ingest_status status = ig_archive_next(unpack->archive, &path, err);
    if (!path && status == INGEST_OK && !unpack->members)
        return ig_fail_at(err, 0, "the archive is empty; send it again with its files");
    if (!path)
        return blame(unpack, "after member", status, err);
    IG_TRY(name_member(unpack, path, err));
    if (status == INGEST_OK)
        status = open_member(unpack, err);
    if (status == INGEST_OK)
        *name = unpack->member_name.data;
    unpack->members++;
    return blame(unpack, "member", status, err);
}

ingest_status ig_unpack_next(ig_unpack *unpack, const char **name, ingest_error *err)
{
    *name = nullptr;
    if (unpack->archive)
        return next_in_archive(unpack, name, err);
    if (!unpack->members++)
        *name = unpack->name;
    return INGEST_OK;
}

ingest_status ig_unpack_read(ig_unpack *unpack, void *data, size_t size, size_t *got,
                             ingest_error *err)
{
    ingest_status status = unpack->member.read(unpack->member.self, data, size, got, err);
    return blame(unpack, "member", status, err);
}
