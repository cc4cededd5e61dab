#include "sink/delta/snapshot.h"

#include "base/files.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

const cJSON *ig_delta_metadata(const ig_delta_snapshot *snapshot)
{
    return ig_delta_actions_get(&snapshot->state, "metaData ", "metaData");
}

const cJSON *ig_delta_protocol(const ig_delta_snapshot *snapshot)
{
    return ig_delta_actions_get(&snapshot->state, "protocol ", "protocol");
}

int64_t ig_delta_last_receipt(const ig_delta_snapshot *snapshot)
{
    return ig_json_get_int(ig_delta_actions_get(&snapshot->state, "txn " IG_DELTA_APP_ID, "txn"),
                           "version");
}

static void unload_files(ig_delta_snapshot *snapshot)
{
    ig_delta_actions_free(&snapshot->files);
    snapshot->loaded_groups = 0;
    snapshot->loaded_tail = 0;
}

void ig_delta_forget(ig_delta_snapshot *snapshot)
{
    unload_files(snapshot);
    ig_delta_actions_free(&snapshot->state);
    ingest_buffer_free(&snapshot->tail);
    char *anchor = snapshot->anchor;
    *snapshot = (ig_delta_snapshot){.table = snapshot->table,
                                    .version = IG_DELTA_NONE,
                                    .reshaped_at = IG_DELTA_NONE,
                                    .rewritten_at = IG_DELTA_NONE,
                                    .checkpoint.version = IG_DELTA_NONE};
    snapshot->anchor = nullptr; /* clang-tidy 14 does not follow the literal */
    free(anchor);
}

static size_t line_size(const char *text, const char *end)
{
    const char *line_end = memchr(text, '\n', (size_t)(end - text));
    return (size_t)((line_end ? line_end + 1 : end) - text);
}

ingest_status ig_delta_each_action(const char *text, size_t size, const char *what,
                                   ig_delta_action_fn each, void *context, ingest_error *err)
{
    for (size_t at = 0, length; at < size; at += length) {
        length = line_size(text + at, text + size);
        if (strspn(text + at, " \t\r\n") >= length)
            continue;
        cJSON *line;
        ingest_status status = ig_delta_parse(text + at, length, what, &line, err);
        while (status == INGEST_OK && line->child) {
            cJSON *body = cJSON_DetachItemViaPointer(line, line->child);
            unsigned group;
            const char *kind = ig_delta_action_kind(body->string, &group);
            if (kind && cJSON_IsObject(body))
                status = each(context, kind, body, err);
            else
                cJSON_Delete(body);
        }
        cJSON_Delete(line);
        IG_TRY(status);
    }
    return INGEST_OK;
}

static ingest_status lacks(const ig_delta_snapshot *snapshot, const char *kind, const char *member,
                           cJSON *body, ingest_error *err)
{
    cJSON_Delete(body);
    return ingest_fail(err, INGEST_ERR_CORRUPT, "%s holds a %s action with no %s",
                       snapshot->table->log, kind, member);
}

static ingest_status put_file(void *context, const char *kind, cJSON *body, ingest_error *err)
{
    ig_delta_snapshot *snapshot = context;
    const char *path = ig_json_get_text(body, "path");
    if (!path)
        return lacks(snapshot, kind, "path", body, err);
    /* Engines escape the same path differently, so the key is what it points at. */
    ig_arena arena = {};
    const char *key = ig_delta_locate(snapshot->table, &arena, path);
    const cJSON *deleted = ig_json_get(body, "deletionVector");
    const char *vector = ig_json_get_text(deleted, "pathOrInlineDv");
    if (key && vector)
        key = ig_arena_format(&arena, "%s\n%s@%" PRId64, key, vector,
                              ig_json_get_int(deleted, "offset"));
    ingest_status status = ig_delta_actions_put(&snapshot->files, key, kind, body, err);
    ig_arena_free(&arena);
    return status;
}

static ingest_status note_file_line(ig_delta_snapshot *snapshot, ingest_error *err)
{
    ig_buffer_char(&snapshot->tail, '\n');
    snapshot->tail_lines++;
    snapshot->rewritten_at = snapshot->version;
    return ig_buffer_status(&snapshot->tail, err);
}

static ingest_status put_action(void *context, const char *kind, cJSON *body, ingest_error *err)
{
    ig_delta_snapshot *snapshot = context;
    unsigned group;
    ig_delta_action_kind(kind, &group);
    if (group != IG_DELTA_STATE) {
        ig_buffer_format(&snapshot->tail, "{\"%s\":", kind);
        ig_delta_print(&snapshot->tail, body);
        ig_buffer_char(&snapshot->tail, '}');
        cJSON_Delete(body);
        return note_file_line(snapshot, err);
    }
    const char *name = "";
    if (strcmp(kind, "metaData") == 0 || strcmp(kind, "protocol") == 0) {
        snapshot->reshaped_at = snapshot->version;
    } else {
        const char *member = strcmp(kind, "txn") == 0 ? "appId" : "domain";
        name = ig_json_get_text(body, member);
        if (!name)
            return lacks(snapshot, kind, member, body, err);
    }
    ig_arena arena = {};
    const char *key = ig_arena_format(&arena, "%s %s", kind, name);
    ingest_status status = ig_delta_actions_put(&snapshot->state, key, kind, body, err);
    ig_arena_free(&arena);
    return status;
}

static ingest_status replay(ig_delta_snapshot *snapshot, const ingest_buffer *text,
                            const char *path, ingest_error *err)
{
    snapshot->version++;
    if (!text->size)
        return ingest_fail(err, INGEST_ERR_CORRUPT, "%s is empty", path);
    for (size_t at = 0, length; at < text->size; at += length) {
        const char *line = text->data + at;
        length = line_size(line, text->data + text->size);
        bool is_file = ig_starts_with(line, "{\"add\":{") || ig_starts_with(line, "{\"remove\":{");
        /* A last line with no line end may have been cut short, which only parsing shows. */
        if (is_file && line[length - 1] == '\n') {
            ig_buffer_add(&snapshot->tail, line, length - 1);
            IG_TRY(note_file_line(snapshot, err));
        } else {
            IG_TRY(ig_delta_each_action(line, length, path, put_action, snapshot, err));
        }
    }
    return INGEST_OK;
}

/* Replay commits until one is missing. */
static ingest_status read_on(ig_delta_snapshot *snapshot, ingest_error *err)
{
    ingest_buffer text = {};
    ingest_status status = INGEST_OK;
    while (status == INGEST_OK) {
        ig_arena arena = {};
        const char *path = ig_delta_commit_path(snapshot->table, &arena, snapshot->version + 1);
        ig_buffer_clear(&text);
        status =
            path ? ig_file_read(&snapshot->table->storage, path, &text, err) : ig_no_memory(err);
        if (status == INGEST_OK)
            status = replay(snapshot, &text, path, err);
        ig_arena_free(&arena);
    }
    ingest_buffer_free(&text);
    return status == INGEST_ERR_NOT_FOUND ? INGEST_OK : status;
}

static ingest_status anchor_at(ig_delta_snapshot *snapshot, const char *path, ingest_error *err)
{
    const ingest_storage *storage = &snapshot->table->storage;
    ingest_entry entry;
    IG_TRY(path ? storage->vtable->stat(storage->self, path, &entry, err) : ig_no_memory(err));
    free(snapshot->anchor);
    snapshot->anchor = strdup(path);
    memcpy(snapshot->anchor_version, entry.version, sizeof entry.version);
    return snapshot->anchor ? INGEST_OK : ig_no_memory(err);
}

static ingest_status set_anchor(ig_delta_snapshot *snapshot, ingest_error *err)
{
    ig_arena arena = {};
    const ig_delta_table *table = snapshot->table;
    ingest_status status =
        anchor_at(snapshot, ig_delta_commit_path(table, &arena, snapshot->version), err);
    if (status == INGEST_ERR_NOT_FOUND && snapshot->version == snapshot->checkpoint.version)
        status = anchor_at(snapshot,
                           ig_delta_checkpoint_path(table, &arena, &snapshot->checkpoint, 1), err);
    ig_arena_free(&arena);
    return status;
}

/*
 * After reading on from version `from`: INGEST_ERR_CHANGED or _NOT_FOUND unless it is still there.
 * Clean-up goes from the oldest version up, so the missing commit was then the end of the log.
 */
static ingest_status move_anchor(ig_delta_snapshot *snapshot, int64_t from, ingest_error *err)
{
    if (snapshot->anchor) {
        const ingest_storage *storage = &snapshot->table->storage;
        ingest_entry entry;
        IG_TRY(storage->vtable->stat(storage->self, snapshot->anchor, &entry, err));
        if (strcmp(entry.version, snapshot->anchor_version) != 0)
            return ingest_fail(err, INGEST_ERR_CHANGED, "%s was replaced", snapshot->anchor);
    }
    return snapshot->anchor && snapshot->version == from ? INGEST_OK : set_anchor(snapshot, err);
}

static bool has_moved(ingest_status status)
{
    return status == INGEST_ERR_NOT_FOUND || status == INGEST_ERR_CHANGED;
}

static ingest_status catch_up(ig_delta_snapshot *snapshot, ingest_error *err)
{
    int64_t from = snapshot->version;
    IG_TRY(read_on(snapshot, err));
    return snapshot->version == IG_DELTA_NONE ? INGEST_OK : move_anchor(snapshot, from, err);
}

static ingest_status load_from(ig_delta_snapshot *snapshot, ig_delta_checkpoint checkpoint,
                               ingest_error *err)
{
    ig_delta_forget(snapshot);
    if (checkpoint.version >= 0) {
        snapshot->checkpoint = checkpoint;
        snapshot->version = snapshot->rewritten_at = checkpoint.version;
        IG_TRY(ig_delta_read_checkpoint(snapshot->table, &checkpoint, IG_DELTA_STATE, put_action,
                                        snapshot, err));
    }
    return catch_up(snapshot, err);
}

static ingest_status explain_gap(const ig_delta_snapshot *snapshot, const ig_delta_listing *listing,
                                 ingest_error *err)
{
    for (size_t i = 0; i < listing->files.count; i++)
        if (((ig_delta_log_file *)listing->files.items[i])->kind == IG_DELTA_V2_CHECKPOINT)
            return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                               "the Delta table %s uses v2Checkpoint, which is not supported",
                               snapshot->table->root);
    return ingest_fail(err, INGEST_ERR_CORRUPT,
                       "%s lacks version %" PRId64 ", and no later checkpoint replaces it",
                       snapshot->table->log, snapshot->version + 1);
}

static ingest_status load_by_listing(ig_delta_snapshot *snapshot, ingest_error *err)
{
    ig_delta_listing listing;
    ig_delta_forget(snapshot);
    ingest_status status =
        ig_delta_list_log(snapshot->table, IG_DELTA_NONE, INGEST_LIST_NAMES_ONLY, &listing, err);
    if (status == INGEST_OK && listing.files.count)
        status = load_from(snapshot, ig_delta_listed_checkpoint(&listing, INT64_MAX), err);
    if (status == INGEST_OK && snapshot->version < listing.newest)
        status = explain_gap(snapshot, &listing, err);
    ig_arena_free(&listing.arena);
    if (has_moved(status))
        return ingest_fail(err, INGEST_ERR_IO, "%s changed while it was read",
                           snapshot->table->log);
    return status;
}

/* The hint spares a listing, whose cost grows with the log. */
static ingest_status load(ig_delta_snapshot *snapshot, ingest_error *err)
{
    ig_delta_checkpoint hinted;
    IG_TRY(ig_delta_read_hint(snapshot->table, &hinted, err));
    ingest_status status =
        hinted.version < 0 ? INGEST_ERR_NOT_FOUND : load_from(snapshot, hinted, err);
    return has_moved(status) ? load_by_listing(snapshot, err) : status;
}

static ingest_status catch_up_by_listing(ig_delta_snapshot *snapshot, ingest_error *err)
{
    ig_delta_listing listing;
    ingest_status status = ig_delta_list_log(snapshot->table, snapshot->version,
                                             INGEST_LIST_NAMES_ONLY, &listing, err);
    ig_arena_free(&listing.arena);
    IG_TRY(status);
    if (listing.newest <= snapshot->version)
        return move_anchor(snapshot, snapshot->version, err);
    IG_TRY(catch_up(snapshot, err));
    return snapshot->version < listing.newest ? INGEST_ERR_CHANGED : INGEST_OK;
}

ingest_status ig_delta_refresh(ig_delta_snapshot *snapshot, bool listed, ingest_error *err)
{
    ingest_status status = INGEST_ERR_NOT_FOUND;
    if (snapshot->version != IG_DELTA_NONE)
        status = listed ? catch_up_by_listing(snapshot, err) : catch_up(snapshot, err);
    if (has_moved(status))
        status = listed ? load_by_listing(snapshot, err) : load(snapshot, err);
    if (status == INGEST_OK && snapshot->version != IG_DELTA_NONE &&
        (!ig_delta_protocol(snapshot) || !ig_json_get_text(ig_delta_metadata(snapshot), "id")))
        status = ingest_fail(err, INGEST_ERR_CORRUPT, "%s lacks the table's protocol or metadata",
                             snapshot->table->log);
    if (status != INGEST_OK)
        ig_delta_forget(snapshot);
    return status;
}

ingest_status ig_delta_advance(ig_delta_snapshot *snapshot, const ingest_buffer *text,
                               ingest_error *err)
{
    ingest_status status = replay(snapshot, text, "a new commit", err);
    if (status == INGEST_OK)
        status = move_anchor(snapshot, IG_DELTA_NONE, err);
    if (status != INGEST_OK)
        ig_delta_forget(snapshot);
    return has_moved(status) ? INGEST_ERR_CHANGED : status;
}

static ingest_status load_files(ig_delta_snapshot *snapshot, unsigned groups, ingest_error *err)
{
    if (groups & ~snapshot->loaded_groups) {
        unload_files(snapshot);
        if (snapshot->checkpoint.version != IG_DELTA_NONE)
            IG_TRY(ig_delta_read_checkpoint(snapshot->table, &snapshot->checkpoint, groups,
                                            put_file, snapshot, err));
        snapshot->loaded_groups = groups;
    }
    size_t from = snapshot->loaded_tail;
    snapshot->loaded_tail = snapshot->tail.size;
    if (from == snapshot->tail.size)
        return INGEST_OK;
    return ig_delta_each_action(snapshot->tail.data + from, snapshot->tail.size - from,
                                "a file action in the Delta log", put_file, snapshot, err);
}

ingest_status ig_delta_load_files(ig_delta_snapshot *snapshot, unsigned groups, ingest_error *err)
{
    ingest_status status = load_files(snapshot, groups, err);
    if (has_moved(status)) {
        /* Another engine has cleaned the checkpoint away, so there is a later one. */
        ig_delta_forget(snapshot);
        IG_TRY(ig_delta_refresh(snapshot, true, err));
        status = load_files(snapshot, groups, err);
    }
    if (status != INGEST_OK)
        unload_files(snapshot);
    return status;
}

ingest_status ig_delta_save_snapshot(ig_delta_snapshot *snapshot, int64_t tombstone_expiry,
                                     bool fragmented, ingest_error *err)
{
    ig_delta_checkpoint checkpoint = {.version = snapshot->version, .fragmented = fragmented};
    ingest_status status = load_files(snapshot, IG_DELTA_ADDS | IG_DELTA_REMOVES, err);
    if (status == INGEST_OK)
        status = ig_delta_write_checkpoint(snapshot->table, &snapshot->state, &snapshot->files,
                                           tombstone_expiry, &checkpoint, err);
    unload_files(snapshot);
    IG_TRY(status);
    snapshot->checkpoint = checkpoint;
    snapshot->tail_lines = 0;
    ingest_buffer_free(&snapshot->tail);
    return INGEST_OK;
}
