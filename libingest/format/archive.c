#include "format/archive.h"

#include "base/error.h"
#include "base/library.h"
#include "base/text.h"
#include "format/codec.h"
#include "format/signature.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_SIZE = 256 << 10, TAR_BLOCK = 512, OPENING_SIZE = 64 };

#define LIBARCHIVE_FUNCTIONS(F)          \
    F(archive_, entry_filetype)          \
    F(archive_, entry_hardlink)          \
    F(archive_, entry_is_encrypted)      \
    F(archive_, entry_pathname)          \
    F(archive_, entry_size)              \
    F(archive_, error_string)            \
    F(archive_, filter_bytes)            \
    F(archive_, format_name)             \
    F(archive_, read_data)               \
    F(archive_, read_free)               \
    F(archive_, read_header_position)    \
    F(archive_, read_new)                \
    F(archive_, read_next_header)        \
    F(archive_, read_open)               \
    F(archive_, read_set_format_option)  \
    F(archive_, read_set_seek_callback)  \
    F(archive_, read_support_format_tar) \
    F(archive_, read_support_format_zip_seekable)

struct ig_archive {
    struct {
        int (*error_code)(struct archive *); /* archive_errno, whose last word is a macro */
        LIBARCHIVE_FUNCTIONS(IG_FUNCTION_SLOT)
    } lib;
    struct archive *handle;
    locale_t utf8; /* libarchive gives names in the thread's locale */
    bool zip;
    ig_input input;
    ig_stream stream;
    uint64_t offset;
    int64_t most_members;
    int64_t members;
    uint64_t allowed;   /* of the current member, what may still be read */
    ingest_error fault; /* of the source, which libarchive cannot carry */
    char opening[OPENING_SIZE];
    size_t opening_size;
    char buffer[BUFFER_SIZE];
};

static la_ssize_t on_read(struct archive *, void *self, const void **data)
{
    ig_archive *archive = self;
    size_t got = 0;
    if (archive->fault.status == INGEST_OK)
        archive->fault.status =
            archive->zip ? archive->input.read(archive->input.self, archive->offset,
                                               archive->buffer, BUFFER_SIZE, &got, &archive->fault)
                         : archive->stream.read(archive->stream.self, archive->buffer, BUFFER_SIZE,
                                                &got, &archive->fault);
    if (archive->fault.status != INGEST_OK)
        return -1;
    if (!archive->offset) {
        archive->opening_size = got < OPENING_SIZE ? got : OPENING_SIZE;
        memcpy(archive->opening, archive->buffer, archive->opening_size);
    }
    archive->offset += got;
    *data = archive->buffer;
    return (la_ssize_t)got;
}

static la_int64_t on_seek(struct archive *, void *self, la_int64_t offset, int whence)
{
    ig_archive *archive = self;
    uint64_t base = whence == SEEK_END ? archive->input.size : archive->offset;
    uint64_t target = (uint64_t)offset + (whence == SEEK_SET ? 0 : base);
    if (target > archive->input.size)
        return ARCHIVE_FATAL;
    archive->offset = target;
    return (la_int64_t)target;
}

static const char *kind_of(const ig_archive *archive)
{
    return archive->zip ? "zip" : "tar";
}

static ingest_status fail_damaged(const ig_archive *archive, const char *why, ingest_error *err)
{
    return ig_fail_at(err, 0, "the %s archive is damaged: %s; send it again", kind_of(archive),
                      why);
}

static ingest_status fail(const ig_archive *archive, ingest_error *err)
{
    if (archive->fault.status != INGEST_OK) {
        if (err)
            *err = archive->fault;
        return archive->fault.status;
    }
    if (archive->lib.error_code(archive->handle) == ENOMEM)
        return ig_no_memory(err);
    const char *why = archive->lib.error_string(archive->handle);
    if (why && ig_starts_with(why, "Unsupported ZIP compression"))
        return ig_fail_at(err, 0, "its compression method is not supported; zip it with Deflate");
    return fail_damaged(
        archive, why && ig_utf8_valid(why, strlen(why)) == strlen(why) ? why : "it cannot be read",
        err);
}

static ingest_status fail_empty(const ig_archive *archive, ingest_error *err)
{
    return ig_fail_at(err, 0, "the %s archive is empty; send it again with its files",
                      kind_of(archive));
}

static ingest_status fail_to_open(const ig_archive *archive, ingest_error *err)
{
    if (archive->fault.status != INGEST_OK || archive->lib.error_code(archive->handle) == ENOMEM)
        return fail(archive, err);
    if (archive->zip && memcmp(archive->opening, "PK\5\6", 4) == 0)
        return fail_empty(archive, err);
    if (archive->zip && memcmp(archive->opening, "PK", 2) == 0)
        return fail_damaged(archive, "its end, with the list of members, is cut off", err);
    return ig_fail_misnamed(kind_of(archive), archive->opening, archive->opening_size, err);
}

/* No filter is enabled: some launch programs, and the gzip one skips the checksum. */
static bool choose_format(ig_archive *archive)
{
    struct archive *handle = archive->handle;
    if (archive->zip)
        return archive->lib.read_support_format_zip_seekable(handle) == ARCHIVE_OK &&
               archive->lib.read_set_seek_callback(handle, on_seek) == ARCHIVE_OK;
    /* Reading past the end mark finds joined archives, and the checksum of a compressed one. */
    return archive->lib.read_support_format_tar(handle) == ARCHIVE_OK &&
           archive->lib.read_set_format_option(handle, "tar", "read_concatenated_archives", "1") ==
               ARCHIVE_OK;
}

static ingest_status start(ig_archive *archive, ingest_error *err)
{
    IG_TRY(ig_library_bind("libarchive.so.13",
                           "archive_errno\0" LIBARCHIVE_FUNCTIONS(IG_FUNCTION_NAME), &archive->lib,
                           err));
    archive->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!archive->utf8)
        return ingest_fail(err, INGEST_ERR_IO, "cannot load the C.UTF-8 locale to read an archive");
    archive->handle = archive->lib.read_new();
    if (!archive->handle || !choose_format(archive))
        return ig_no_memory(err);
    if (archive->lib.read_open(archive->handle, archive, nullptr, on_read, nullptr) != ARCHIVE_OK)
        return fail_to_open(archive, err);
    return INGEST_OK;
}

ingest_status ig_archive_open(ig_container container, ig_input input, ig_stream stream,
                              int64_t most_members, ig_archive **out, ingest_error *err)
{
    *out = nullptr;
    ig_archive *archive = malloc(sizeof *archive);
    if (!archive)
        return ig_no_memory(err);
    memset(archive, 0, offsetof(ig_archive, buffer));
    archive->zip = container == IG_ZIP;
    archive->input = input;
    archive->stream = stream;
    archive->most_members = most_members;
    ingest_status status = start(archive, err);
    if (status == INGEST_OK)
        *out = archive;
    else
        ig_archive_close(archive);
    return status;
}

void ig_archive_close(ig_archive *archive)
{
    if (!archive)
        return;
    if (archive->handle)
        archive->lib.read_free(archive->handle);
    if (archive->utf8)
        freelocale(archive->utf8);
    free(archive);
}

static bool is_litter(const char *path)
{
    const char *base = ig_base_name(path);
    return ig_starts_with(path, "__MACOSX/") || strstr(path, "/__MACOSX/") ||
           ig_starts_with(base, "._") || strcmp(base, ".DS_Store") == 0 ||
           ig_equal_fold(base, "thumbs.db", sizeof "thumbs.db") ||
           ig_equal_fold(base, "desktop.ini", sizeof "desktop.ini");
}

/* No checksum covers a zip's folder flag, so a "folder" with content must not be passed over. */
static bool is_folder(const ig_archive *archive, struct archive_entry *entry)
{
    return archive->lib.entry_filetype(entry) == AE_IFDIR &&
           !(archive->zip && archive->lib.entry_size(entry) > 0);
}

/* To libarchive, a tar that stops between two members has simply ended. */
static ingest_status check_end(const ig_archive *archive, ingest_error *err)
{
    struct archive *handle = archive->handle;
    if (!archive->zip &&
        archive->lib.filter_bytes(handle, 0) - archive->lib.read_header_position(handle) <
            TAR_BLOCK)
        return fail_damaged(archive, "it is cut off", err);
    return INGEST_OK;
}

/* `*path` is NULL at the end. */
static ingest_status read_entry(ig_archive *archive, struct archive_entry **entry,
                                const char **path, ingest_error *err)
{
    locale_t previous = uselocale(archive->utf8);
    int result = archive->lib.read_next_header(archive->handle, entry);
    /* A warning is about a name's encoding, or about sizes that reading will check. */
    *path = result == ARCHIVE_OK || result == ARCHIVE_WARN ? archive->lib.entry_pathname(*entry)
                                                           : nullptr;
    uselocale(previous);
    if (result == ARCHIVE_EOF && archive->fault.status == INGEST_OK)
        return check_end(archive, err);
    if (!*path)
        return fail(archive, err);
    if (++archive->members <= archive->most_members)
        return INGEST_OK;
    *path = nullptr;
    return ig_fail_at(err, 0,
                      "the archive has more than the limit of %" PRId64
                      " members; raise \"members\" in \"limits\"",
                      archive->most_members);
}

ingest_status ig_archive_next(ig_archive *archive, const char **path, ingest_error *err)
{
    struct archive_entry *entry = nullptr;
    do
        IG_TRY(read_entry(archive, &entry, path, err));
    while (*path && (is_folder(archive, entry) || is_litter(*path)));
    if (!*path)
        return INGEST_OK;
    if (archive->lib.entry_filetype(entry) != AE_IFREG || archive->lib.entry_hardlink(entry))
        return ig_fail_at(err, 0,
                          "a link or other special entry is not supported; pack the file itself");
    if (archive->lib.entry_is_encrypted(entry))
        return ig_fail_at(err, 0,
                          "an encrypted member is not supported; zip it without a password");
    /* libarchive puts no limit on these decoders, but they hold no more than they have given. */
    const char *method = archive->lib.format_name(archive->handle);
    bool unbounded = method && (strstr(method, "(lzma)") || strstr(method, "(xz)"));
    archive->allowed = unbounded ? IG_WINDOW_SIZE : UINT64_MAX;
    return INGEST_OK;
}

ingest_status ig_archive_read(void *self, void *data, size_t size, size_t *got, ingest_error *err)
{
    ig_archive *archive = self;
    for (*got = 0; *got < size;) {
        /* A wrong CRC is only a warning, and like every failure is below zero. */
        la_ssize_t part = archive->lib.read_data(archive->handle, (char *)data + *got, size - *got);
        if (part < 0)
            return fail(archive, err);
        if (!part)
            break;
        *got += (size_t)part;
    }
    if (*got > archive->allowed)
        return ig_fail_at(err, 0,
                          "an LZMA member is supported up to %d MiB; zip it with Deflate instead",
                          (int)(IG_WINDOW_SIZE >> 20));
    archive->allowed -= *got;
    return INGEST_OK;
}
