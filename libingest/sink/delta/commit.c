#include "sink/delta/commit.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/random.h"
#include "sink/delta/protocol.h"
#include "sink/delta/receipts.h"

/* Each lost race is another writer's progress, so this only bounds the wait. */
enum { MOST_ATTEMPTS = 100 };

typedef struct commit {
    ig_delta_transaction *txn;
    const ingest_receipt *receipt;
    ig_arena arena;
    char id[IG_UUID_SIZE]; /* makes the text unlike any other writer's */
    ingest_buffer text;
    const char *receipt_path;
    bool wrote_receipt;
    bool may_have_landed;
} commit;

/* The data files and the receipt are made durable together, before the log names them. */
static ingest_status make_durable(commit *self, ingest_error *err)
{
    const ig_delta_table *table = self->txn->output.table;
    ig_list paths = {};
    self->receipt_path = ig_delta_receipt_path(table, &self->arena, self->receipt->id);
    ig_list_add(&paths, &self->arena, self->receipt_path);
    for (size_t i = 0; i < INGEST_MAX_LANES; i++) {
        const ig_list *files = &self->txn->lanes[i].files;
        for (size_t j = 0; j < files->count; j++)
            ig_list_add(&paths, &self->arena, ((ig_delta_data_file *)files->items[j])->location);
    }
    IG_TRY(ig_arena_status(&self->arena, err));
    IG_TRY(ig_delta_receipt_write(table, self->receipt_path, self->receipt, &self->wrote_receipt,
                                  err));
    return table->storage.vtable->sync(table->storage.self, (const char *const *)paths.items,
                                       paths.count, err);
}

/* Such a table's commits carry their own times, which must rise. */
static ingest_status pass_last_time(commit *self, int64_t *milliseconds, ingest_error *err)
{
    const ig_delta_snapshot *snapshot = self->txn->snapshot;
    const char *path = ig_delta_commit_path(snapshot->table, &self->arena, snapshot->version);
    ingest_buffer text = {};
    cJSON *line = nullptr;
    ingest_status status =
        path ? ig_file_read(&snapshot->table->storage, path, &text, err) : ig_no_memory(err);
    if (status == INGEST_OK)
        status = ig_delta_parse(text.data, strcspn(text.data, "\n"), path, &line, err);
    int64_t last = ig_json_get_int(ig_json_get(line, "commitInfo"), "inCommitTimestamp");
    if (last >= *milliseconds && last < INT64_MAX)
        *milliseconds = last + 1;
    cJSON_Delete(line);
    ingest_buffer_free(&text);
    return status;
}

static ingest_status write_info(commit *self, int64_t milliseconds, ingest_error *err)
{
    const ig_delta_transaction *txn = self->txn;
    ingest_buffer *out = &self->text;
    ig_buffer_text(out, "{\"commitInfo\":{");
    if (ig_delta_property_is(txn->snapshot, "delta.enableInCommitTimestamps", "true")) {
        IG_TRY(pass_last_time(self, &milliseconds, err));
        ig_json_int(out, "inCommitTimestamp", milliseconds);
    }
    ig_json_int(out, "timestamp", milliseconds);
    if (!txn->output.data_change)
        ig_buffer_text(out, ",\"operation\":\"OPTIMIZE\",\"operationParameters\":{}");
    else
        ig_buffer_format(out, ",\"operation\":\"WRITE\",\"operationParameters\":{\"mode\":\"%s\"}",
                         txn->scan.files.count ? "Overwrite" : "Append");
    if (txn->base != IG_DELTA_NONE)
        ig_json_int(out, "readVersion", txn->base);
    ig_json_bool(out, "isBlindAppend", !txn->took);
    ig_json_text(out, "engineInfo", "libingest/" IG_VERSION);
    ig_json_text(out, "txnId", self->id);
    ig_buffer_text(out, "}}\n");
    return INGEST_OK;
}

/* They are optional in a tombstone, and a null among them stops delta-rs from vacuuming. */
static bool are_safe_to_repeat(const cJSON *partition_values)
{
    const cJSON *value;
    cJSON_ArrayForEach (value, partition_values)
        if (!cJSON_IsString(value))
            return false;
    return partition_values != nullptr;
}

static void write_remove(const ig_delta_live_file *file, int64_t milliseconds, bool data_change,
                         ingest_buffer *out)
{
    const cJSON *values = ig_json_get(file->add, "partitionValues");
    ig_buffer_text(out, "{\"remove\":{");
    ig_json_text(out, "path", ig_json_get_text(file->add, "path"));
    ig_json_int(out, "deletionTimestamp", milliseconds);
    ig_json_bool(out, "dataChange", data_change);
    if (are_safe_to_repeat(values)) {
        ig_json_bool(out, "extendedFileMetadata", true);
        ig_json_key(out, "partitionValues");
        ig_delta_print(out, values);
        ig_json_int(out, "size", file->size);
    }
    ig_buffer_text(out, "}}\n");
}

static ingest_status compose(commit *self, ingest_error *err)
{
    const ig_delta_transaction *txn = self->txn;
    ingest_buffer *out = &self->text;
    int64_t now = ig_now();
    ig_buffer_clear(out);
    IG_TRY(write_info(self, now / IG_MILLISECOND, err));
    if (txn->base == IG_DELTA_NONE)
        ig_buffer_text(out, "{\"protocol\":{\"minReaderVersion\":1,\"minWriterVersion\":2}}\n");
    if (txn->layout.changes_metadata)
        ig_delta_shape_write(&txn->layout.after, ig_delta_metadata(txn->snapshot), now, out);
    ig_buffer_text(out, "{\"txn\":{\"appId\":\"" IG_DELTA_APP_ID "\"");
    ig_json_int(out, "version", self->receipt->id);
    ig_json_int(out, "lastUpdated", now / IG_MILLISECOND);
    ig_buffer_text(out, "}}\n");
    for (size_t i = 0; i < txn->scan.files.count; i++)
        write_remove(txn->scan.files.items[i], now / IG_MILLISECOND, txn->output.data_change, out);
    for (size_t i = 0; i < INGEST_MAX_LANES; i++)
        ig_buffer_add(out, txn->lanes[i].actions.data, txn->lanes[i].actions.size);
    return ig_buffer_status(out, err);
}

static ingest_status in_doubt(const char *path, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_IN_DOUBT, "cannot tell whether %s was committed: %s", path,
                       err ? err->message : "");
}

/*
 * After `finish` failed, the version's text tells who won: a request that was sent again can lose
 * to itself. One that is absent may still be on its way.
 */
static ingest_status settle(commit *self, const char *path, ingest_error *err)
{
    const ingest_storage *storage = &self->txn->output.table->storage;
    ingest_buffer found = {};
    ingest_status status = ig_file_read(storage, path, &found, nullptr);
    bool ours =
        found.size == self->text.size && memcmp(found.data, self->text.data, found.size) == 0;
    ingest_buffer_free(&found);
    if (status == INGEST_OK && !ours) {
        self->may_have_landed = false;
        return INGEST_ERR_EXISTS;
    }
    if (status == INGEST_OK)
        status = storage->vtable->sync(storage->self, &path, 1, err);
    return status == INGEST_OK ? status : in_doubt(path, err);
}

/* INGEST_ERR_EXISTS if another writer has made the version. */
static ingest_status create_version(commit *self, const char *path, ingest_error *err)
{
    const ingest_storage *storage = &self->txn->output.table->storage;
    void *writer;
    IG_TRY(storage->vtable->create(storage->self, path, 0, &writer, err));
    ingest_status status = storage->vtable->append(writer, self->text.data, self->text.size, err);
    if (status != INGEST_OK) {
        storage->vtable->discard(writer);
        return status;
    }
    self->may_have_landed = true;
    return storage->vtable->finish(writer, err) == INGEST_OK ? INGEST_OK : settle(self, path, err);
}

/* A writer that was paused past a clean-up of the log can make a version that nobody reads. */
static ingest_status confirm(commit *self, const char *path, ingest_error *err)
{
    ig_delta_snapshot *snapshot = self->txn->snapshot;
    if (ig_delta_advance(snapshot, &self->text, err) == INGEST_OK)
        return INGEST_OK;
    if (ig_delta_refresh(snapshot, true, err) != INGEST_OK)
        return in_doubt(path, err);
    if (ig_delta_last_receipt(snapshot) == self->receipt->id)
        return INGEST_OK;
    ingest_fail(err, INGEST_ERR_IN_DOUBT, "the log has moved on");
    return in_doubt(path, err);
}

static ingest_status attempt(commit *self, ingest_error *err)
{
    ig_delta_snapshot *snapshot = self->txn->snapshot;
    IG_TRY(ig_delta_refresh(snapshot, true, err));
    ingest_status status = ig_delta_check_still_valid(self->txn, err);
    /* An earlier try at this very commit has landed, and owns the receipt. */
    self->wrote_receipt &= ig_delta_last_receipt(snapshot) != self->receipt->id;
    IG_TRY(status);
    if (ig_delta_last_receipt(snapshot) != self->receipt->previous)
        return ingest_fail(err, INGEST_ERR_CONFLICT, "%s: another writer has committed first",
                           snapshot->table->root);
    IG_TRY(compose(self, err));
    const char *path = ig_delta_commit_path(snapshot->table, &self->arena, snapshot->version + 1);
    IG_TRY(path ? create_version(self, path, err) : ig_no_memory(err));
    return confirm(self, path, err);
}

static ingest_status run(commit *self, ingest_error *err)
{
    IG_TRY(ig_delta_finish_staging(self->txn, err));
    IG_TRY(make_durable(self, err));
    for (unsigned i = 0; i < MOST_ATTEMPTS; i++) {
        ingest_status status = attempt(self, err);
        if (status != INGEST_ERR_EXISTS)
            return status;
    }
    return ingest_fail(err, INGEST_ERR_CONFLICT, "%s: other writers keep committing first",
                       self->txn->output.table->root);
}

ingest_status ig_delta_commit(ig_delta_transaction *txn, const ingest_receipt *receipt,
                              ingest_error *err)
{
    const ingest_storage *storage = &txn->output.table->storage;
    commit self = {.txn = txn, .receipt = receipt};
    ig_uuid(self.id);
    ingest_status status = run(&self, err);
    if (self.wrote_receipt && !self.may_have_landed)
        storage->vtable->remove(storage->self, self.receipt_path, nullptr, nullptr);
    ig_delta_end(txn, !self.may_have_landed);
    ingest_buffer_free(&self.text);
    ig_arena_free(&self.arena);
    return status;
}
