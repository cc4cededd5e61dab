/* A receipt's file is the line "libingest-receipt FORMAT PREVIOUS SIZE" and then its text. */
#include "sink/delta/receipts.h"

#include "base/buffer.h"
#include "base/files.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

#define FOLDER "_ingest/"
#define SUFFIX ".receipt"
#define MAGIC "libingest-receipt "

enum { FORMAT = 1, LONGEST_HEADER = 80 };

char *ig_delta_receipt_path(const ig_delta_table *table, ig_arena *arena, int64_t id)
{
    return ig_arena_format(arena, "%s/" FOLDER "%020" PRId64 SUFFIX, table->root, id);
}

bool ig_delta_is_receipt(const char *name)
{
    if (!ig_starts_with(name, FOLDER))
        return false;
    name += strlen(FOLDER);
    return strcmp(name + strspn(name, "0123456789"), SUFFIX) == 0;
}

/* An earlier try at the same commit may have left the same file. */
static ingest_status check_same(const ig_delta_table *table, const char *path,
                                const ingest_buffer *ours, ingest_error *err)
{
    ingest_buffer found = {};
    ingest_status status = ig_file_read(&table->storage, path, &found, err);
    if (status == INGEST_ERR_NOT_FOUND ||
        (status == INGEST_OK &&
         (found.size != ours->size || memcmp(found.data, ours->data, ours->size) != 0)))
        status = ingest_fail(err, INGEST_ERR_CONFLICT, "another writer has made %s", path);
    ingest_buffer_free(&found);
    return status;
}

ingest_status ig_delta_receipt_write(const ig_delta_table *table, const char *path,
                                     const ingest_receipt *receipt, bool *created,
                                     ingest_error *err)
{
    ingest_buffer file = {};
    ig_buffer_format(&file, MAGIC "%d %" PRId64 " %zu\n", FORMAT, receipt->previous, receipt->size);
    ig_buffer_add(&file, receipt->text, receipt->size);
    ingest_status status = ig_buffer_status(&file, err);
    if (status == INGEST_OK)
        status =
            ig_file_write(&table->storage, path, INGEST_CREATE_UNSYNCED, file.data, file.size, err);
    *created = status == INGEST_OK;
    if (status == INGEST_ERR_EXISTS)
        status = check_same(table, path, &file, err);
    ingest_buffer_free(&file);
    return status;
}

typedef struct header {
    int64_t previous;
    size_t text_start, text_size;
} header;

static ingest_status damaged(const char *path, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_CORRUPT, "%s is damaged", path);
}

static ingest_status parse_header(const char *file, const char *path, header *out,
                                  ingest_error *err)
{
    if (!ig_starts_with(file, MAGIC))
        return damaged(path, err);
    char *at;
    if (strtol(file + strlen(MAGIC), &at, 10) > FORMAT)
        return ingest_fail(err, INGEST_ERR_CORRUPT, "%s is from a later release of libingest",
                           path);
    out->previous = strtoll(at, &at, 10);
    out->text_size = strtoull(at, &at, 10);
    out->text_start = (size_t)(at + 1 - file);
    return *at == '\n' ? INGEST_OK : damaged(path, err);
}

ingest_status ig_delta_receipt_read(const ig_delta_table *table, int64_t id, ingest_buffer *text,
                                    ingest_error *err)
{
    ig_arena arena = {};
    ingest_buffer file = {};
    header parts = {};
    const char *path = ig_delta_receipt_path(table, &arena, id);
    ingest_status status =
        path ? ig_file_read(&table->storage, path, &file, err) : ig_no_memory(err);
    if (status == INGEST_OK)
        status = parse_header(file.data, path, &parts, err);
    if (status == INGEST_OK && file.size - parts.text_start != parts.text_size)
        status = damaged(path, err);
    if (status == INGEST_OK) {
        ig_buffer_add(text, file.data + parts.text_start, parts.text_size);
        status = ig_buffer_status(text, err);
    }
    ingest_buffer_free(&file);
    ig_arena_free(&arena);
    return status;
}

ingest_status ig_delta_receipt_previous(const ig_delta_table *table, const char *path,
                                        int64_t *previous, ingest_error *err)
{
    const ingest_storage_vtable *storage = table->storage.vtable;
    char start[LONGEST_HEADER + 1] = {};
    void *reader;
    size_t got;
    IG_TRY(storage->open(table->storage.self, path, nullptr, 0, &reader, err));
    ingest_status status = storage->read(reader, 0, start, LONGEST_HEADER, &got, err);
    ingest_status closed = storage->close(reader, status == INGEST_OK ? err : nullptr);
    IG_TRY(status == INGEST_OK ? closed : status);
    header parts = {};
    IG_TRY(parse_header(start, path, &parts, err));
    *previous = parts.previous;
    return INGEST_OK;
}
