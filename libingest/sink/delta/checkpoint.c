#include "sink/delta/checkpoint.h"

#include "base/clock.h"
#include "base/files.h"
#include "parquet/records.h"

#define HINT "_last_checkpoint"
#define FRAGMENTED_TAG "libingest.fragmented"

static const ig_record_field deletion_vector_fields[] = {
    {"storageType", IG_RECORD_STRING, nullptr}, {"pathOrInlineDv", IG_RECORD_STRING, nullptr},
    {"offset", IG_RECORD_INT32, nullptr},       {"sizeInBytes", IG_RECORD_INT32, nullptr},
    {"cardinality", IG_RECORD_INT64, nullptr},  {},
};

static const ig_record_field add_fields[] = {
    {"path", IG_RECORD_STRING, nullptr},
    {"partitionValues", IG_RECORD_STRING_MAP, nullptr},
    {"size", IG_RECORD_INT64, nullptr},
    {"modificationTime", IG_RECORD_INT64, nullptr},
    {"dataChange", IG_RECORD_BOOLEAN, nullptr},
    {"stats", IG_RECORD_STRING, nullptr},
    {"tags", IG_RECORD_STRING_MAP, nullptr},
    {"deletionVector", IG_RECORD_STRUCT, deletion_vector_fields},
    {},
};

static const ig_record_field remove_fields[] = {
    {"path", IG_RECORD_STRING, nullptr},
    {"deletionTimestamp", IG_RECORD_INT64, nullptr},
    {"dataChange", IG_RECORD_BOOLEAN, nullptr},
    {"extendedFileMetadata", IG_RECORD_BOOLEAN, nullptr},
    {"partitionValues", IG_RECORD_STRING_MAP, nullptr},
    {"size", IG_RECORD_INT64, nullptr},
    {"deletionVector", IG_RECORD_STRUCT, deletion_vector_fields},
    {},
};

static const ig_record_field format_fields[] = {
    {"provider", IG_RECORD_STRING, nullptr},
    {"options", IG_RECORD_STRING_MAP, nullptr},
    {},
};

static const ig_record_field metadata_fields[] = {
    {"id", IG_RECORD_STRING, nullptr},
    {"name", IG_RECORD_STRING, nullptr},
    {"description", IG_RECORD_STRING, nullptr},
    {"format", IG_RECORD_STRUCT, format_fields},
    {"schemaString", IG_RECORD_STRING, nullptr},
    {"partitionColumns", IG_RECORD_STRING_LIST, nullptr},
    {"configuration", IG_RECORD_STRING_MAP, nullptr},
    {"createdTime", IG_RECORD_INT64, nullptr},
    {},
};

static const ig_record_field protocol_fields[] = {
    {"minReaderVersion", IG_RECORD_INT32, nullptr},
    {"minWriterVersion", IG_RECORD_INT32, nullptr},
    {"readerFeatures", IG_RECORD_STRING_LIST, nullptr},
    {"writerFeatures", IG_RECORD_STRING_LIST, nullptr},
    {},
};

static const ig_record_field txn_fields[] = {
    {"appId", IG_RECORD_STRING, nullptr},
    {"version", IG_RECORD_INT64, nullptr},
    {"lastUpdated", IG_RECORD_INT64, nullptr},
    {},
};

static const ig_record_field domain_fields[] = {
    {"domain", IG_RECORD_STRING, nullptr},
    {"configuration", IG_RECORD_STRING, nullptr},
    {"removed", IG_RECORD_BOOLEAN, nullptr},
    {},
};

static const ig_record_field action_fields[] = {
    {"remove", IG_RECORD_STRUCT, remove_fields},
    {"add", IG_RECORD_STRUCT, add_fields},
    {"metaData", IG_RECORD_STRUCT, metadata_fields},
    {"protocol", IG_RECORD_STRUCT, protocol_fields},
    {"txn", IG_RECORD_STRUCT, txn_fields},
    {"domainMetadata", IG_RECORD_STRUCT, domain_fields},
    {},
};

static unsigned group_of(const ig_record_field *field)
{
    if (field->children == add_fields)
        return IG_DELTA_ADDS;
    return field->children == remove_fields ? IG_DELTA_REMOVES : IG_DELTA_STATE;
}

const char *ig_delta_action_kind(const char *name, unsigned *group)
{
    const ig_record_field *field = action_fields;
    while (field->name && strcmp(field->name, name) != 0)
        field++;
    *group = field->name ? group_of(field) : 0;
    return field->name;
}

ingest_status ig_delta_read_hint(const ig_delta_table *table, ig_delta_checkpoint *checkpoint,
                                 ingest_error *err)
{
    ig_arena arena = {};
    ingest_buffer text = {};
    cJSON *hint = nullptr;
    const char *path = ig_arena_join(&arena, table->log, HINT);
    ingest_status status =
        path ? ig_file_read(&table->storage, path, &text, err) : ig_no_memory(err);
    if (status == INGEST_OK)
        status = ig_delta_parse(text.data, text.size, path, &hint, err);
    *checkpoint =
        (ig_delta_checkpoint){ig_json_get_int(hint, "version"), ig_json_get_int(hint, "parts"),
                              ig_json_get_int(hint, "size"), ig_json_get_int(hint, "numOfAddFiles"),
                              ig_json_get(ig_json_get(hint, "tags"), FRAGMENTED_TAG) != nullptr};
    if (!cJSON_IsNumber(ig_json_get(hint, "version")) || checkpoint->parts < 0)
        *checkpoint = (ig_delta_checkpoint){.version = IG_DELTA_NONE};
    else if (!ig_json_get(hint, "numOfAddFiles"))
        checkpoint->live_files = checkpoint->rows;
    cJSON_Delete(hint);
    ingest_buffer_free(&text);
    ig_arena_free(&arena);
    /* A hint that is being replaced is as good as none. */
    bool harmless = status == INGEST_ERR_NOT_FOUND || status == INGEST_ERR_CORRUPT ||
                    status == INGEST_ERR_CHANGED;
    return harmless ? INGEST_OK : status;
}

typedef struct relay {
    ig_delta_action_fn each;
    void *context;
    const char *kind;
} relay;

static ingest_status relay_action(void *context, cJSON *body, ingest_error *err)
{
    const relay *to = context;
    return to->each(to->context, to->kind, body, err);
}

static ingest_status read_part(const ig_delta_table *table, const char *path, unsigned groups,
                               relay *to, ingest_error *err)
{
    ingest_entry entry;
    IG_TRY(table->storage.vtable->stat(table->storage.self, path, &entry, err));
    ig_delta_source source = {};
    ingest_status status = ig_delta_source_open(&source, table, path, entry.size, err);
    for (const ig_record_field *field = action_fields; field->name; field++) {
        to->kind = field->name;
        if (status == INGEST_OK && (groups & group_of(field)))
            status = ig_parquet_read_records(source.reader, field, relay_action, to, err);
    }
    return ig_delta_source_close(&source, path, status, err);
}

ingest_status ig_delta_read_checkpoint(const ig_delta_table *table,
                                       const ig_delta_checkpoint *checkpoint, unsigned groups,
                                       ig_delta_action_fn each, void *context, ingest_error *err)
{
    ig_arena arena = {};
    ingest_status status;
    int64_t part = 1;
    do {
        const char *path = ig_delta_checkpoint_path(table, &arena, checkpoint, part);
        status = path ? read_part(table, path, groups, &(relay){each, context, nullptr}, err)
                      : ig_no_memory(err);
    } while (status == INGEST_OK && part++ < checkpoint->parts);
    ig_arena_free(&arena);
    return status;
}

static bool is_spent(const ig_delta_action *action, int64_t expiry)
{
    if (strcmp(action->kind, "remove") == 0)
        return ig_json_get_int(action->body, "deletionTimestamp") < expiry / IG_MILLISECOND;
    return cJSON_IsTrue(ig_json_get(action->body, "removed"));
}

/* Each row is an object around a copy of the action's root, which borrows its members. */
static void add_rows(ig_arena *arena, ig_list *rows, const ig_delta_actions *actions,
                     int64_t expiry, ig_delta_checkpoint *checkpoint)
{
    for (size_t i = 0; i < actions->all.count; i++) {
        const ig_delta_action *action = actions->all.items[i];
        cJSON *row = is_spent(action, expiry) ? nullptr : ig_arena_alloc(arena, 2 * sizeof *row);
        if (!row)
            continue;
        row[0] = (cJSON){.type = cJSON_Object, .child = &row[1]};
        row[1] = (cJSON){
            .type = cJSON_Object, .child = action->body->child, .string = (char *)action->kind};
        ig_list_add(rows, arena, row);
        checkpoint->rows++;
        checkpoint->live_files += strcmp(action->kind, "add") == 0;
    }
}

static ingest_status write_rows(const ingest_storage *storage, const char *path,
                                const ig_list *rows, ingest_error *err)
{
    ig_parquet_output output = {.append = storage->vtable->append};
    IG_TRY(storage->vtable->create(storage->self, path, 0, &output.self, err));
    ingest_status status = ig_parquet_write_records(
        action_fields, (const cJSON *const *)rows->items, rows->count, output, err);
    if (status == INGEST_OK)
        return storage->vtable->finish(output.self, err);
    storage->vtable->discard(output.self);
    return status;
}

static ingest_status write_hint(const ingest_storage *storage, const char *path,
                                const ig_delta_checkpoint *checkpoint, ingest_error *err)
{
    ingest_buffer text = {};
    ig_buffer_char(&text, '{');
    ig_json_int(&text, "version", checkpoint->version);
    ig_json_int(&text, "size", checkpoint->rows);
    ig_json_int(&text, "numOfAddFiles", checkpoint->live_files);
    if (checkpoint->fragmented)
        ig_buffer_text(&text, ",\"tags\":{\"" FRAGMENTED_TAG "\":\"true\"}");
    ig_buffer_char(&text, '}');
    ingest_status status = ig_buffer_status(&text, err);
    if (status == INGEST_OK)
        status = ig_file_write(storage, path, INGEST_CREATE_REPLACE, text.data, text.size, err);
    ingest_buffer_free(&text);
    return status;
}

ingest_status ig_delta_write_checkpoint(const ig_delta_table *table, const ig_delta_actions *state,
                                        const ig_delta_actions *files, int64_t expiry,
                                        ig_delta_checkpoint *checkpoint, ingest_error *err)
{
    ig_arena arena = {};
    ig_list rows = {};
    add_rows(&arena, &rows, state, expiry, checkpoint);
    add_rows(&arena, &rows, files, expiry, checkpoint);
    const char *path = ig_delta_checkpoint_path(table, &arena, checkpoint, 1);
    const char *hint = ig_arena_join(&arena, table->log, HINT);
    ingest_status status = ig_arena_status(&arena, err);
    if (status == INGEST_OK)
        status = write_rows(&table->storage, path, &rows, err);
    if (status == INGEST_OK)
        status = write_hint(&table->storage, hint, checkpoint, err);
    ig_arena_free(&arena);
    return status;
}
