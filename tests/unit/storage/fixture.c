#include "fixture.h"

#include "base/files.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

ingest_error err;
ingest_storage storage;
const ingest_storage_vtable *slots;

static void open_storage(void)
{
    OK(ingest_storage_local(&storage, &err));
    slots = storage.vtable;
}

static void close_storage(void)
{
    slots->destroy(storage.self);
}

void use_local_storage(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_storage, close_storage);
}

void put(const char *name, const char *text)
{
    scratch_write(name, text, strlen(text));
}

void assert_holds(const char *name, const char *text)
{
    ingest_buffer bytes = {};
    OK(ig_file_read(&storage, name, &bytes, &err));
    ck_assert_str_eq(bytes.data, text);
    ingest_buffer_free(&bytes);
}

const char *version_of(const char *name)
{
    static ingest_entry entry;
    OK(slots->stat(storage.self, name, &entry, &err));
    return entry.version;
}

typedef struct names {
    char items[16][300];
    size_t count;
} names;

static ingest_status note(void *context, const ingest_entry *entry, ingest_error *)
{
    names *seen = context;
    ck_assert_uint_lt(seen->count, IG_COUNT(seen->items));
    snprintf(seen->items[seen->count++], sizeof *seen->items, "%s%s", entry->name,
             entry->special ? "!" : "");
    return INGEST_OK;
}

const char *listing_of(const char *folder)
{
    static char text[sizeof(names)];
    names seen = {};
    OK(slots->list(storage.self, folder, nullptr, INGEST_LIST_RECURSIVE, note, &seen, &err));
    qsort(seen.items, seen.count, sizeof *seen.items, (int (*)(const void *, const void *))strcmp);
    char *end = stpcpy(text, "");
    for (size_t i = 0; i < seen.count; i++)
        end = stpcpy(stpcpy(end, i ? " " : ""), seen.items[i]);
    return text;
}

int count_names(const char *folder)
{
    DIR *names_in = opendir(folder);
    ck_assert_ptr_nonnull(names_in);
    int count = -2;
    while (readdir(names_in))
        count++;
    closedir(names_in);
    return count;
}

ingest_status move_file(const char *from, const char *version, const char *to)
{
    ingest_move move = {.from = from, .version = version, .to = to};
    ingest_status status = slots->move(storage.self, &move, 1, &err);
    ck_assert_int_eq(status, move.status == INGEST_ERR_IO ? INGEST_ERR_IO : INGEST_OK);
    return move.status;
}
