/*
 * Fails each of the library's allocations in turn, during each kind of call on the storage of one
 * location. A call may then fail, but must not crash, leak, or give a wrong answer.
 */
#include "locate.h"

#include "base/buffer.h"
#include "base/files.h"
#include "support/allocations.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct trial {
    ingest_storage storage;
    char folder[512], from[600], to[600];
    ingest_entry entry;
    ingest_error err;
} trial;

static ingest_status wrong_unless(bool right, trial *t)
{
    return right ? INGEST_OK : ingest_fail(&t->err, INGEST_ERR_CORRUPT, "a wrong answer");
}

static ingest_status write_new(trial *t)
{
    return ig_file_write(&t->storage, t->to, 0, "two", 3, &t->err);
}

static ingest_status read_whole(trial *t)
{
    ingest_buffer bytes = {};
    ingest_status status = ig_file_read(&t->storage, t->from, &bytes, &t->err);
    if (status == INGEST_OK)
        status = wrong_unless(strcmp(bytes.data, "one") == 0, t);
    ingest_buffer_free(&bytes);
    return status;
}

static ingest_status count_entry(void *context, const ingest_entry *entry, ingest_error *)
{
    *(int *)context += strcmp(entry->name, "from") == 0 ? 1 : 100;
    return INGEST_OK;
}

static ingest_status list_all(trial *t)
{
    int count = 0;
    IG_TRY(t->storage.vtable->list(t->storage.self, t->folder, nullptr, INGEST_LIST_RECURSIVE,
                                   count_entry, &count, &t->err));
    return wrong_unless(count == 1, t);
}

static ingest_status move_pinned(trial *t)
{
    ingest_move move = {.from = t->from, .version = t->entry.version, .to = t->to};
    IG_TRY(t->storage.vtable->move(t->storage.self, &move, 1, &t->err));
    return wrong_unless(move.status == INGEST_OK, t);
}

static ingest_status remove_pinned(trial *t)
{
    return t->storage.vtable->remove(t->storage.self, t->from, t->entry.version, &t->err);
}

static ingest_status reset(trial *t)
{
    IG_TRY(t->storage.vtable->remove(t->storage.self, t->to, nullptr, &t->err));
    IG_TRY(ig_file_write(&t->storage, t->from, INGEST_CREATE_REPLACE, "one", 3, &t->err));
    return t->storage.vtable->stat(t->storage.self, t->from, &t->entry, &t->err);
}

static ingest_status starve(trial *t, ingest_status (*call)(trial *t), long *failures)
{
    IG_TRY(reset(t));
    for (long nth = 1;; nth++) {
        fail_allocation(nth);
        ingest_status status = call(t);
        if (!stop_failing_allocations())
            return status;
        ++*failures;
        if (status != INGEST_OK && status != INGEST_ERR_MEMORY && status != INGEST_ERR_IO)
            return status;
        if (call != read_whole && call != list_all)
            IG_TRY(reset(t));
    }
}

int main(int argc, char **argv)
{
    /* Some come twice, since the first round ends once a probe has passed. */
    ingest_status (*const calls[])(trial *) = {write_new,   write_new,   read_whole,   list_all,
                                               move_pinned, move_pinned, remove_pinned};
    static trial t;
    if (!storage_of_argument(argc, argv, &t.storage))
        return 2;
    snprintf(t.folder, sizeof t.folder, "%s", argv[1]);
    snprintf(t.from, sizeof t.from, "%s/from", t.folder);
    snprintf(t.to, sizeof t.to, "%s/to", t.folder);
    long failures = 0;
    ingest_status status = INGEST_OK;
    for (size_t i = 0; i < IG_COUNT(calls) && status == INGEST_OK; i++)
        status = starve(&t, calls[i], &failures);
    t.storage.vtable->destroy(t.storage.self);
    printf("%ld\n", failures);
    if (status != INGEST_OK)
        fprintf(stderr, "%s\n", t.err.message);
    return status != INGEST_OK;
}
