#include "sink/delta/shape.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"

#include <stdlib.h>
#include <utf8proc.h>

#define DAY_OF "libingest.dayOf"

static const ingest_column simple_types[] = {
    {.name = "string", .type = INGEST_STRING},
    {.name = "boolean", .type = INGEST_BOOLEAN},
    {.name = "long", .type = INGEST_LONG},
    {.name = "integer", .type = INGEST_LONG, .bits = 32},
    {.name = "short", .type = INGEST_LONG, .bits = 16},
    {.name = "byte", .type = INGEST_LONG, .bits = 8},
    {.name = "double", .type = INGEST_DOUBLE},
    {.name = "float", .type = INGEST_DOUBLE, .bits = 32},
    {.name = "date", .type = INGEST_DATE},
    {.name = "timestamp", .type = INGEST_TIMESTAMP},
    {.name = "timestamp_ntz", .type = INGEST_TIMESTAMP, .zoneless = true},
};

static ingest_column parse_type(const char *text)
{
    for (size_t i = 0; text && i < IG_COUNT(simple_types); i++)
        if (strcmp(text, simple_types[i].name) == 0)
            return simple_types[i];
    if (text && ig_starts_with(text, "decimal(")) {
        char *end;
        long precision = strtol(text + strlen("decimal("), &end, 10);
        long scale = *end == ',' ? strtol(end + 1, &end, 10) : 0;
        if (*end == ')' && precision >= 1 && precision <= 38 && scale >= 0 && scale <= precision)
            return (ingest_column){
                .type = INGEST_DECIMAL, .precision = (uint8_t)precision, .scale = (uint8_t)scale};
    }
    return (ingest_column){.type = INGEST_OTHER};
}

static void lower_case(ingest_buffer *out, const char *name)
{
    ig_buffer_reserve(out, 0);
    while (*name) {
        utf8proc_int32_t point;
        utf8proc_uint8_t bytes[4];
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)name, -1, &point);
        if (size > 0)
            ig_buffer_add(out, bytes, (size_t)utf8proc_encode_char(utf8proc_tolower(point), bytes));
        else
            ig_buffer_char(out, *name);
        name += size > 0 ? size : 1;
    }
}

ingest_status ig_delta_shape_find(const ig_delta_shape *shape, const char *name,
                                  ig_delta_field **field, ingest_error *err)
{
    ingest_buffer key = {};
    lower_case(&key, name);
    ingest_status status = ig_buffer_status(&key, err);
    *field = status == INGEST_OK ? ig_map_get(&shape->by_name, key.data) : nullptr;
    ingest_buffer_free(&key);
    return status;
}

ingest_status ig_delta_shape_add(ig_delta_shape *shape, ig_delta_field field, ingest_error *err)
{
    ingest_buffer lower = {};
    lower_case(&lower, field.column.name);
    const char *key = lower.failed ? nullptr : ig_arena_text(&shape->arena, lower.data);
    ingest_buffer_free(&lower);
    const ig_delta_field *twin = key ? ig_map_get(&shape->by_name, key) : nullptr;
    if (twin)
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                           "a Delta table cannot have both the columns \"%s\" and \"%s\"",
                           twin->column.name, field.column.name);
    ig_delta_field *kept = ig_arena_alloc(&shape->arena, sizeof *kept);
    if (!ig_list_add(&shape->fields, &shape->arena, kept) ||
        !ig_map_put(&shape->by_name, key, kept))
        return ig_no_memory(err);
    *kept = field;
    shape->has_other |= field.column.type == INGEST_OTHER;
    return INGEST_OK;
}

static ingest_status damaged(const ig_delta_snapshot *snapshot, const char *part, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_CORRUPT, "the %s of the Delta table %s cannot be read", part,
                       snapshot->table->root);
}

static ingest_status read_fields(ig_delta_shape *shape, const ig_delta_snapshot *snapshot,
                                 ingest_error *err)
{
    const char *text = ig_json_get_text(ig_delta_metadata(snapshot), "schemaString");
    if (text)
        IG_TRY(ig_delta_parse(text, strlen(text), "the Delta table's schema", &shape->tree, err));
    const cJSON *fields = ig_json_get(shape->tree, "fields");
    if (!cJSON_IsArray(fields))
        return damaged(snapshot, "schema", err);
    const cJSON *json;
    cJSON_ArrayForEach (json, fields) {
        ig_delta_field field = {.column = parse_type(ig_json_get_text(json, "type")), .json = json};
        field.column.name = ig_json_get_text(json, "name");
        field.column.not_null = cJSON_IsFalse(ig_json_get(json, "nullable"));
        if (!field.column.name)
            return damaged(snapshot, "schema", err);
        IG_TRY(ig_delta_shape_add(shape, field, err));
    }
    return INGEST_OK;
}

/* A day column stays hidden only while its timestamp is there to derive it from. */
static ingest_status hide_day(ig_delta_shape *shape, ig_delta_field *field, ingest_error *err)
{
    const char *name = ig_json_get_text(ig_json_get(field->json, "metadata"), DAY_OF);
    ig_delta_field *source = nullptr;
    if (name && field->column.type == INGEST_DATE)
        IG_TRY(ig_delta_shape_find(shape, name, &source, err));
    if (source && source->column.type == INGEST_TIMESTAMP)
        field->day_of = source->column.name;
    return INGEST_OK;
}

static ingest_status read_partitions(ig_delta_shape *shape, const ig_delta_snapshot *snapshot,
                                     ingest_error *err)
{
    const cJSON *names = ig_json_get(ig_delta_metadata(snapshot), "partitionColumns");
    const cJSON *name;
    cJSON_ArrayForEach (name, names) {
        ig_delta_field *field = nullptr;
        if (cJSON_IsString(name))
            IG_TRY(ig_delta_shape_find(shape, name->valuestring, &field, err));
        if (!field || field->partitions)
            return damaged(snapshot, "partitioning", err);
        field->partitions = true;
        IG_TRY(hide_day(shape, field, err));
        ig_list_add(&shape->partitions, &shape->arena, field);
    }
    return ig_arena_status(&shape->arena, err);
}

ingest_status ig_delta_shape_read(ig_delta_shape *shape, const ig_delta_snapshot *snapshot,
                                  ingest_error *err)
{
    if (snapshot->version == IG_DELTA_NONE)
        return INGEST_OK;
    IG_TRY(read_fields(shape, snapshot, err));
    IG_TRY(read_partitions(shape, snapshot, err));
    ingest_column *columns = ig_arena_alloc(&shape->arena, shape->fields.count * sizeof *columns);
    if (!columns)
        return ig_no_memory(err);
    shape->visible.columns = columns;
    for (size_t i = 0; i < shape->fields.count; i++) {
        const ig_delta_field *field = shape->fields.items[i];
        if (!field->day_of)
            columns[shape->visible.count++] = field->column;
    }
    return INGEST_OK;
}

static void write_field(const ig_delta_field *field, ingest_buffer *out)
{
    const ingest_column *column = &field->column;
    ingest_column before = parse_type(ig_json_get_text(field->json, "type"));
    if (field->json && before.type == column->type && before.precision == column->precision &&
        before.scale == column->scale) {
        ig_delta_print(out, field->json);
        return;
    }
    char scratch[INGEST_TEXT_SIZE];
    ig_buffer_char(out, '{');
    ig_json_text(out, "name", column->name);
    ig_json_text(out, "type", ingest_column_type(column, scratch));
    ig_json_bool(out, "nullable", !column->not_null);
    ig_json_key(out, "metadata");
    ig_buffer_char(out, '{');
    if (field->day_of)
        ig_json_text(out, DAY_OF, field->day_of);
    const cJSON *metadata = ig_json_get(field->json, "metadata");
    const cJSON *item;
    cJSON_ArrayForEach (item, metadata) {
        /* The old type's history does not hold for files that were all written anew. */
        if (!item->string || strcmp(item->string, "delta.typeChanges") == 0)
            continue;
        ig_json_comma(out);
        ig_json_string(out, item->string, strlen(item->string));
        ig_buffer_char(out, ':');
        ig_delta_print(out, item);
    }
    ig_buffer_text(out, "}}");
}

static void write_schema(const ig_delta_shape *shape, ingest_buffer *out)
{
    ingest_buffer schema = {};
    ig_buffer_text(&schema, "{\"type\":\"struct\",\"fields\":[");
    for (size_t i = 0; i < shape->fields.count; i++) {
        ig_json_comma(&schema);
        write_field(shape->fields.items[i], &schema);
    }
    ig_buffer_text(&schema, "]}");
    ig_json_text(out, "schemaString", schema.data);
    out->failed |= schema.failed;
    ingest_buffer_free(&schema);
}

static void write_identity(const cJSON *before, int64_t time, ingest_buffer *out)
{
    static const char *const kept[] = {"id",     "name",          "description",
                                       "format", "configuration", "createdTime"};
    if (!before) {
        char id[IG_UUID_SIZE];
        ig_uuid(id);
        ig_json_text(out, "id", id);
        ig_buffer_text(out, ",\"format\":{\"provider\":\"parquet\",\"options\":{}}");
        ig_json_int(out, "createdTime", time / IG_MILLISECOND);
    }
    if (!ig_json_get(before, "configuration"))
        ig_buffer_text(out, ",\"configuration\":{}");
    for (size_t i = 0; i < IG_COUNT(kept); i++) {
        const cJSON *item = ig_json_get(before, kept[i]);
        if (item) {
            ig_json_key(out, kept[i]);
            ig_delta_print(out, item);
        }
    }
}

void ig_delta_shape_write(const ig_delta_shape *shape, const cJSON *before, int64_t time,
                          ingest_buffer *out)
{
    ig_buffer_text(out, "{\"metaData\":{");
    write_schema(shape, out);
    ig_buffer_text(out, ",\"partitionColumns\":[");
    for (size_t i = 0; i < shape->partitions.count; i++) {
        const char *name = ((const ig_delta_field *)shape->partitions.items[i])->column.name;
        ig_json_comma(out);
        ig_json_string(out, name, strlen(name));
    }
    ig_buffer_char(out, ']');
    write_identity(before, time, out);
    ig_buffer_text(out, "}}\n");
}

void ig_delta_shape_free(ig_delta_shape *shape)
{
    cJSON_Delete(shape->tree);
    ig_map_free(&shape->by_name);
    ig_arena_free(&shape->arena);
    *shape = (ig_delta_shape){};
}
