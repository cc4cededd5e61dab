#include "sink/delta/vacuum.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "sink/delta/protocol.h"
#include "sink/delta/receipts.h"
#include "sink/delta/shape.h"
#include "sink/delta/spill.h"

typedef struct found_file {
    const char *location;
    int64_t modified;
    bool own; /* a receipt or a spill */
} found_file;

typedef struct sweep {
    ig_delta_snapshot *snapshot;
    const ig_delta_table *table;
    ig_arena arena;
    int64_t cutoff;
    ig_list found;
    ig_map needed;  /* locations, and the base names of files that are named by a whole address */
    ig_map removed; /* locations that have a tombstone */
} sweep;

static ingest_status note_found(void *context, const ingest_entry *entry, ingest_error *err)
{
    sweep *self = context;
    bool own = ig_delta_is_receipt(entry->name) || ig_delta_is_spill(entry->name);
    if (entry->special || !(own || ig_ends_with_fold(entry->name, strlen(entry->name), ".parquet")))
        return INGEST_OK;
    found_file *file = ig_arena_alloc(&self->arena, sizeof *file);
    if (ig_list_add(&self->found, &self->arena, file))
        *file = (found_file){ig_arena_join(&self->arena, self->table->root, entry->name),
                             entry->modified, own};
    return ig_arena_status(&self->arena, err);
}

static ingest_status note_action(sweep *self, const char *kind, const cJSON *body,
                                 ingest_error *err)
{
    const char *path = ig_json_get_text(body, "path");
    if (!path)
        return INGEST_OK;
    const char *location = ig_delta_locate(self->table, &self->arena, path);
    if (!location)
        return ig_no_memory(err);
    bool needed = strcmp(kind, "add") == 0 ||
                  ig_json_get_int(body, "deletionTimestamp") > self->cutoff / IG_MILLISECOND;
    /* One file has many addresses, through links and schemes, but they all end alike. */
    if (needed && (strpbrk(path, ":") || *path == '/' || strstr(path, "./") || strstr(path, "//")))
        location = ig_base_name(location);
    return ig_map_put(needed ? &self->needed : &self->removed, location, self) ? INGEST_OK
                                                                               : ig_no_memory(err);
}

static ingest_status note_tombstone(void *context, const char *kind, cJSON *body, ingest_error *err)
{
    ingest_status status =
        strcmp(kind, "remove") == 0 ? note_action(context, kind, body, err) : INGEST_OK;
    cJSON_Delete(body);
    return status;
}

/* Checkpoints drop tombstones after the table's own retention. A longer one needs the commits. */
static ingest_status note_old_tombstones(sweep *self, ingest_error *err)
{
    ig_delta_listing listing;
    ingest_buffer text = {};
    ingest_status status = ig_delta_list_log(self->table, IG_DELTA_NONE, 0, &listing, err);
    for (size_t i = 0; status == INGEST_OK && i < listing.files.count; i++) {
        const ig_delta_log_file *file = listing.files.items[i];
        if (file->kind != IG_DELTA_COMMIT || file->modified < self->cutoff)
            continue;
        const char *path = ig_delta_commit_path(self->table, &listing.arena, file->version);
        ig_buffer_clear(&text);
        status = path ? ig_file_read(&self->table->storage, path, &text, err) : ig_no_memory(err);
        if (status == INGEST_OK)
            status = ig_delta_each_action(text.data, text.size, path, note_tombstone, self, err);
    }
    ingest_buffer_free(&text);
    ig_arena_free(&listing.arena);
    return status;
}

static ingest_status note_receipts(sweep *self, ingest_error *err)
{
    for (int64_t id = ig_delta_last_receipt(self->snapshot), previous; id > 0; id = previous) {
        const char *path = ig_delta_receipt_path(self->table, &self->arena, id);
        if (!ig_map_put(&self->needed, path, self))
            return ig_no_memory(err);
        IG_TRY(ig_delta_receipt_previous(self->table, path, &previous, err));
        if (previous >= id)
            return ingest_fail(err, INGEST_ERR_CORRUPT, "%s is damaged", path);
    }
    return INGEST_OK;
}

/* Whether a writer would put a data file there. Any other folder may be another table's. */
static bool is_data_path(const char *name)
{
    for (size_t size; name[size = strcspn(name, "/")]; name += size + 1)
        if (!memchr(name, '=', size))
            return false;
    return *name != '_' && *name != '.';
}

static bool is_garbage(const sweep *self, const found_file *file)
{
    if (file->modified > self->cutoff || ig_map_get(&self->needed, file->location) ||
        ig_map_get(&self->needed, ig_base_name(file->location)))
        return false;
    return file->own || ig_map_get(&self->removed, file->location) ||
           is_data_path(file->location + strlen(self->table->root) + 1);
}

static ingest_status check_allowed(const ig_delta_snapshot *snapshot, ingest_error *err)
{
    ig_delta_shape shape = {};
    ingest_status status = ig_delta_shape_read(&shape, snapshot, err);
    if (status == INGEST_OK)
        status = ig_delta_check_writing(snapshot, ig_json_get(shape.tree, "fields"), err);
    ig_delta_shape_free(&shape);
    return status;
}

static ingest_status note_needed(sweep *self, int64_t now, int64_t retain_seconds,
                                 ingest_error *err)
{
    ig_delta_snapshot *snapshot = self->snapshot;
    int64_t usual = ig_delta_file_retention(snapshot);
    int64_t retention = retain_seconds > now / IG_SECOND ? now : retain_seconds * IG_SECOND;
    self->cutoff = now - (retain_seconds < 0 ? usual : retention);
    IG_TRY(ig_delta_load_files(snapshot, IG_DELTA_ADDS | IG_DELTA_REMOVES, err));
    for (size_t i = 0; i < snapshot->files.all.count; i++) {
        const ig_delta_action *action = snapshot->files.all.items[i];
        IG_TRY(note_action(self, action->kind, action->body, err));
    }
    if (self->cutoff < now - usual)
        IG_TRY(note_old_tombstones(self, err));
    return note_receipts(self, err);
}

static ingest_status run(sweep *self, int64_t retain_seconds, int64_t *deleted, ingest_error *err)
{
    const ingest_storage *storage = &self->table->storage;
    int64_t now = ig_now();
    /* The log is read after the listing, so that it accounts for every commit before that. */
    ingest_status status = storage->vtable->list(storage->self, self->table->root, nullptr,
                                                 INGEST_LIST_RECURSIVE, note_found, self, err);
    IG_TRY(status == INGEST_ERR_NOT_FOUND ? INGEST_OK : status);
    IG_TRY(ig_delta_refresh(self->snapshot, true, err));
    if (self->snapshot->version == IG_DELTA_NONE)
        return INGEST_OK;
    IG_TRY(check_allowed(self->snapshot, err));
    IG_TRY(note_needed(self, now, retain_seconds, err));
    for (size_t i = 0; i < self->found.count; i++) {
        const found_file *file = self->found.items[i];
        if (is_garbage(self, file)) {
            IG_TRY(storage->vtable->remove(storage->self, file->location, nullptr, err));
            ++*deleted;
        }
    }
    int64_t log_cutoff = now - ig_delta_log_retention(self->snapshot);
    return ig_delta_clean_log(self->table, log_cutoff < self->cutoff ? log_cutoff : self->cutoff,
                              deleted, err);
}

ingest_status ig_delta_vacuum(ig_delta_snapshot *snapshot, int64_t retain_seconds, int64_t *deleted,
                              ingest_error *err)
{
    sweep self = {.snapshot = snapshot, .table = snapshot->table};
    *deleted = 0;
    ingest_status status = run(&self, retain_seconds, deleted, err);
    ig_map_free(&self.needed);
    ig_map_free(&self.removed);
    ig_arena_free(&self.arena);
    return status;
}
