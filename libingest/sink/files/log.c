/* The chain of manifests. */
#include "sink/files/files.h"

#include "base/files.h"

#define FINISHED IG_FILES_HIDDEN "/finished"

enum { VERSION = 1 };

const char *ig_files_at(const ig_files *sink, ig_arena *arena, const char *path)
{
    return path ? ig_arena_join(arena, sink->root, path) : nullptr;
}

const char *ig_files_receipt_path(ig_arena *arena, int64_t id)
{
    return ig_arena_format(arena, IG_FILES_HIDDEN "/receipts/%020lld", (long long)id);
}

static const char *manifest_at(const ig_files *sink, ig_arena *arena, int64_t previous)
{
    return ig_arena_format(arena, "%s/" IG_FILES_HIDDEN "/log/after-%020lld", sink->root,
                           (long long)previous);
}

/* Ids go as text, since cJSON would round them. */
static void add_id(ingest_buffer *json, const char *key, int64_t id)
{
    char digits[IG_NUMBER_SIZE];
    ig_format_long(id, digits);
    ig_json_text(json, key, digits);
}

static void add_header(const ig_files *sink, int64_t receipt, ingest_buffer *json)
{
    ig_buffer_char(json, '{');
    ig_json_int(json, "version", VERSION);
    ig_json_text(json, "format", sink->format);
    add_id(json, "receipt", receipt);
}

static void add_columns(const ingest_schema *schema, ingest_buffer *json)
{
    ig_json_key(json, "columns");
    ig_buffer_char(json, '[');
    for (size_t i = 0; i < schema->count; i++) {
        char type[INGEST_TEXT_SIZE];
        ig_json_comma(json);
        ig_buffer_char(json, '{');
        ig_json_text(json, "name", schema->columns[i].name);
        ig_json_text(json, "type", ingest_column_type(&schema->columns[i], type));
        ig_buffer_char(json, '}');
    }
    ig_buffer_char(json, ']');
}

static void add_files(const char *key, const ig_list *files, ingest_buffer *json)
{
    ig_json_key(json, key);
    ig_buffer_char(json, '[');
    for (size_t i = 0; i < files->count; i++) {
        const ig_data_file *file = files->items[i];
        ig_json_comma(json);
        ig_buffer_char(json, '{');
        ig_json_text(json, "path", file->path);
        add_id(json, "load_id", file->load_id);
        if (file->staged)
            ig_json_text(json, "staged", file->staged);
        if (file->stamp)
            ig_json_text(json, "stamp", file->stamp);
        ig_buffer_char(json, '}');
    }
    ig_buffer_char(json, ']');
}

/* Close the object, write it and free it. */
static ingest_status write_object(const ig_files *sink, const char *location, unsigned flags,
                                  ingest_buffer *json, ingest_error *err)
{
    ig_buffer_text(json, "}\n");
    ingest_status status =
        location && !json->failed
            ? ig_file_write(&sink->storage, location, flags, json->data, json->size, err)
            : ig_no_memory(err);
    ingest_buffer_free(json);
    return status;
}

ingest_status ig_files_write_manifest(const ig_files *sink, int64_t previous,
                                      const ig_manifest *manifest, ingest_error *err)
{
    ingest_buffer json = {};
    add_header(sink, manifest->receipt, &json);
    ig_json_text(&json, "staged_receipt", manifest->staged_receipt);
    add_columns(manifest->schema, &json);
    add_files("add", &manifest->added, &json);
    add_files("remove", &manifest->removed, &json);
    ig_arena arena = {};
    ingest_status status = write_object(sink, manifest_at(sink, &arena, previous), 0, &json, err);
    ig_arena_free(&arena);
    return status;
}

ingest_status ig_files_sync_manifest(const ig_files *sink, int64_t previous, ingest_error *err)
{
    ig_arena arena = {};
    const char *location = manifest_at(sink, &arena, previous);
    ingest_status status = location
                               ? sink->storage.vtable->sync(sink->storage.self, &location, 1, err)
                               : ig_no_memory(err);
    ig_arena_free(&arena);
    return status;
}

/* Losing this note costs only time. */
void ig_files_note_finished(const ig_files *sink, int64_t receipt)
{
    ingest_buffer json = {};
    add_header(sink, receipt, &json);
    ig_arena arena = {};
    write_object(sink, ig_files_at(sink, &arena, FINISHED),
                 INGEST_CREATE_REPLACE | INGEST_CREATE_UNSYNCED, &json, nullptr);
    ig_arena_free(&arena);
}

static ingest_status check_header(const ig_files *sink, const cJSON *json, ingest_error *err)
{
    const char *format = ig_json_get_text(json, "format");
    if (ig_json_get_int(json, "version") != VERSION || !format)
        return ingest_fail(err, INGEST_ERR_CORRUPT,
                           "%s was written by a later release of libingest; upgrade this one",
                           sink->root);
    if (strcmp(format, sink->format) != 0)
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                           "%s holds the format \"%s\"; give \"%s\" a \"path\" of its own",
                           sink->root, format, sink->format);
    return INGEST_OK;
}

/* `*out` is NULL for a file that cannot be parsed, which is also how cJSON runs out of memory. */
static ingest_status read_object(const ig_files *sink, const char *location, cJSON **out,
                                 ingest_error *err)
{
    ingest_buffer text = {};
    ingest_status status =
        location ? ig_file_read(&sink->storage, location, &text, err) : ig_no_memory(err);
    *out = status == INGEST_OK ? cJSON_ParseWithLength(text.data, text.size) : nullptr;
    ingest_buffer_free(&text);
    return *out ? check_header(sink, *out, err) : status;
}

static bool read_type(const char *text, ingest_column *column)
{
    char *rest = text ? strchr(text, '(') : nullptr;
    if (rest) {
        column->precision = (uint8_t)strtol(rest + 1, &rest, 10);
        column->scale = (uint8_t)strtol(rest + (*rest == ','), nullptr, 10);
    }
    char spelled[INGEST_TEXT_SIZE];
    for (column->type = INGEST_STRING; text && column->type <= INGEST_OTHER; column->type++)
        if (strcmp(ingest_column_type(column, spelled), text) == 0)
            return true;
    return false;
}

static const ingest_schema *read_columns(const cJSON *list, ig_arena *arena)
{
    ingest_schema *schema = ig_arena_alloc(arena, sizeof *schema);
    ingest_column *column = ig_arena_alloc(arena, cJSON_GetArraySize(list) * sizeof *column);
    if (!schema || !column)
        return nullptr;
    schema->columns = column;
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        column->name = ig_arena_text(arena, ig_json_get_text(item, "name"));
        if (!column->name || !read_type(ig_json_get_text(item, "type"), column++))
            return nullptr;
        schema->count++;
    }
    return schema;
}

static bool read_files(const cJSON *list, const ingest_schema *schema, ig_arena *arena,
                       ig_list *out)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        ig_data_file *file = ig_arena_alloc(arena, sizeof *file);
        if (!ig_list_add(out, arena, file))
            return false;
        *file = (ig_data_file){.path = ig_arena_text(arena, ig_json_get_text(item, "path")),
                               .staged = ig_arena_text(arena, ig_json_get_text(item, "staged")),
                               .stamp = ig_arena_text(arena, ig_json_get_text(item, "stamp")),
                               .load_id = ig_json_get_int(item, "load_id"),
                               .schema = schema};
        if (!file->path)
            return false;
    }
    return true;
}

ingest_status ig_files_read_manifest(const ig_files *sink, int64_t previous, ig_arena *arena,
                                     ig_manifest *out, ingest_error *err)
{
    cJSON *json;
    const char *location = manifest_at(sink, arena, previous);
    ingest_status status = read_object(sink, location, &json, err);
    *out = (ig_manifest){.receipt = ig_json_get_int(json, "receipt"),
                         .staged_receipt =
                             ig_arena_text(arena, ig_json_get_text(json, "staged_receipt")),
                         .schema = read_columns(ig_json_get(json, "columns"), arena)};
    bool whole = out->receipt > previous && out->staged_receipt && out->schema &&
                 read_files(ig_json_get(json, "add"), out->schema, arena, &out->added) &&
                 read_files(ig_json_get(json, "remove"), nullptr, arena, &out->removed);
    cJSON_Delete(json);
    IG_TRY(status);
    IG_TRY(ig_arena_status(arena, err));
    return whole ? INGEST_OK : ingest_fail(err, INGEST_ERR_IO, "cannot parse %s", location);
}

static ingest_status read_finished(const ig_files *sink, int64_t *receipt, ingest_error *err)
{
    ig_arena arena = {};
    cJSON *json;
    ingest_status status = read_object(sink, ig_files_at(sink, &arena, FINISHED), &json, err);
    *receipt = ig_json_get_int(json, "receipt");
    cJSON_Delete(json);
    ig_arena_free(&arena);
    /* It is replaced at every commit, perhaps as we read it. */
    return status == INGEST_ERR_NOT_FOUND || status == INGEST_ERR_CHANGED ? INGEST_OK : status;
}

ingest_status ig_files_find_head(ig_files *sink, ingest_error *err)
{
    ingest_error failure;
    int64_t head, before = -1;
    ingest_status status = read_finished(sink, &head, &failure);
    while (status == INGEST_OK) {
        ig_arena arena = {};
        ig_manifest manifest;
        status = ig_files_read_manifest(sink, head, &arena, &manifest, &failure);
        ig_arena_free(&arena);
        if (status == INGEST_OK) {
            before = head;
            head = manifest.receipt;
        }
    }
    if (status != INGEST_ERR_NOT_FOUND)
        return ingest_fail(err, status, "%s", failure.message);
    sink->head = head;
    sink->before_head = before;
    sink->unfinished = before >= 0;
    return INGEST_OK;
}

/* A path that comes again was free again: someone had taken its first file away. */
static ingest_status replay(ig_files *sink, ig_map *living, ig_list *all, ingest_error *err)
{
    ig_manifest manifest = {};
    while (manifest.receipt < sink->head) {
        IG_TRY(ig_files_read_manifest(sink, manifest.receipt, &sink->work, &manifest, err));
        bool fits = true;
        for (size_t i = 0; i < manifest.removed.count; i++)
            fits &= ig_map_put(living, ((ig_data_file *)manifest.removed.items[i])->path, nullptr);
        for (size_t i = 0; i < manifest.added.count; i++) {
            ig_data_file *file = manifest.added.items[i];
            if (manifest.receipt != sink->head || !sink->unfinished)
                file->staged = nullptr;
            fits &= ig_map_put(living, file->path, file) && ig_list_add(all, &sink->work, file);
        }
        if (!fits)
            return ig_no_memory(err);
    }
    return INGEST_OK;
}

ingest_status ig_files_list(ig_files *sink, ig_list *out, ingest_error *err)
{
    ig_map living = {};
    *out = (ig_list){};
    ingest_status status = replay(sink, &living, out, err);
    size_t count = 0;
    for (size_t i = 0; i < out->count; i++) {
        ig_data_file *file = out->items[i];
        if (ig_map_get(&living, file->path) == file)
            out->items[count++] = file;
    }
    out->count = count;
    ig_map_free(&living);
    return status;
}
