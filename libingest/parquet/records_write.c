/* Records to nested columns. Each leaf walks the records by itself. */
#include "parquet/records.h"

#include "base/json.h"
#include "parquet/hybrid.h"
#include "parquet/layout.h"

#include <stdlib.h>

enum { DEEPEST = 16, PAGE_BYTES = 256 << 10, GROUP_ROWS = 50000 };

/* One leaf, and its open page. */
typedef struct shredder {
    ig_pq_layout layout;
    const cJSON *const *records;
    size_t count;
    const ig_record_field *fields[DEEPEST]; /* from the top down to the leaf's own */
    const char *path[DEEPEST + 2];
    size_t depth;
    ig_pq_chunk chunk;
    ingest_buffer repetitions, definitions, values;
    size_t value_count;
} shredder;

static bool is_collection(const ig_record_field *field)
{
    return field->kind == IG_RECORD_STRING_LIST || field->kind == IG_RECORD_STRING_MAP;
}

static ig_pq_physical physical_of(const ig_record_field *field)
{
    return field->kind == IG_RECORD_BOOLEAN ? IG_PQ_BOOLEAN
           : field->kind == IG_RECORD_INT32 ? IG_PQ_INT32
           : field->kind == IG_RECORD_INT64 ? IG_PQ_INT64
                                            : IG_PQ_BYTES;
}

static void add_element(ingest_buffer *schema, const char *name, ig_pq_repetition repetition,
                        ig_pq_physical physical, int32_t children, ig_pq_logical logical)
{
    ig_pq_element element = {.name = name,
                             .physical = physical,
                             .repetition = repetition,
                             .logical = physical == IG_PQ_BYTES ? IG_PQ_STRING : logical,
                             .children = children};
    ig_buffer_add(schema, &element, sizeof element);
}

/* Append a field's elements, and give the number of its leaves. */
static size_t describe(ingest_buffer *schema, const ig_record_field *field)
{
    if (field->kind == IG_RECORD_STRING_LIST) {
        add_element(schema, field->name, IG_PQ_OPTIONAL, IG_PQ_GROUP, 1, IG_PQ_LIST);
        add_element(schema, "list", IG_PQ_REPEATED, IG_PQ_GROUP, 1, IG_PQ_BARE);
        add_element(schema, "element", IG_PQ_OPTIONAL, IG_PQ_BYTES, 0, IG_PQ_BARE);
        return 1;
    }
    if (field->kind == IG_RECORD_STRING_MAP) {
        add_element(schema, field->name, IG_PQ_OPTIONAL, IG_PQ_GROUP, 1, IG_PQ_MAP);
        add_element(schema, "key_value", IG_PQ_REPEATED, IG_PQ_GROUP, 2, IG_PQ_BARE);
        add_element(schema, "key", IG_PQ_REQUIRED, IG_PQ_BYTES, 0, IG_PQ_BARE);
        add_element(schema, "value", IG_PQ_OPTIONAL, IG_PQ_BYTES, 0, IG_PQ_BARE);
        return 2;
    }
    if (field->kind != IG_RECORD_STRUCT) {
        add_element(schema, field->name, IG_PQ_OPTIONAL, physical_of(field), 0, IG_PQ_BARE);
        return 1;
    }
    int32_t count = 0;
    while (field->children[count].name)
        count++;
    add_element(schema, field->name, IG_PQ_OPTIONAL, IG_PQ_GROUP, count, IG_PQ_BARE);
    size_t leaves = 0;
    for (int32_t i = 0; i < count; i++)
        leaves += describe(schema, &field->children[i]);
    return leaves;
}

static void add_entry(shredder *to, uint32_t repetition, size_t definition, bool has_value)
{
    ig_buffer_add(&to->repetitions, &repetition, sizeof repetition);
    ig_buffer_add(&to->definitions, &(uint32_t){(uint32_t)definition}, sizeof(uint32_t));
    to->value_count += has_value;
    to->chunk.nulls += !has_value;
}

static void add_text(shredder *to, const char *text)
{
    ig_buffer_add(&to->values, &(uint32_t){(uint32_t)strlen(text)}, sizeof(uint32_t));
    ig_buffer_text(&to->values, text);
}

static bool is_absent(const cJSON *item)
{
    return !item || cJSON_IsNull(item);
}

static bool add_items(shredder *to, const cJSON *collection, bool keys)
{
    if (!collection->child)
        add_entry(to, 0, to->depth, false);
    const cJSON *item;
    cJSON_ArrayForEach (item, collection) {
        const char *text = keys ? item->string : cJSON_GetStringValue(item);
        if (text)
            add_text(to, text);
        else if (!is_absent(item))
            return false;
        add_entry(to, item != collection->child, to->depth + 1 + (text && !keys), text != nullptr);
    }
    return true;
}

static bool add_integer(shredder *to, const cJSON *parent, const ig_record_field *field)
{
    int64_t number = ig_json_get_int(parent, field->name);
    bool is_wide = field->kind == IG_RECORD_INT64;
    ig_buffer_add(&to->values, &number, is_wide ? sizeof(int64_t) : sizeof(int32_t));
    return is_wide || number == (int32_t)number;
}

/* False if the member is of another kind than its field. */
static bool add_member(shredder *to, const cJSON *parent, const cJSON *item, bool keys)
{
    const ig_record_field *field = to->fields[to->depth - 1];
    if (is_collection(field))
        return (field->kind == IG_RECORD_STRING_MAP ? cJSON_IsObject(item) : cJSON_IsArray(item)) &&
               add_items(to, item, keys);
    if (field->kind == IG_RECORD_STRING && cJSON_IsString(item))
        add_text(to, item->valuestring);
    else if (field->kind == IG_RECORD_BOOLEAN && cJSON_IsBool(item))
        ig_pq_fill_bits(&to->values, to->value_count, cJSON_IsTrue(item), 1);
    else if (field->kind == IG_RECORD_STRING || field->kind == IG_RECORD_BOOLEAN ||
             !(cJSON_IsNumber(item) || cJSON_IsRaw(item) || cJSON_IsString(item)) ||
             !add_integer(to, parent, field))
        return false;
    add_entry(to, 0, to->depth, true);
    return true;
}

static bool add_record(shredder *to, const cJSON *record, bool keys)
{
    const cJSON *parent = nullptr, *item = record;
    for (size_t defined = 0; defined < to->depth; defined++) {
        if (!cJSON_IsObject(item))
            return false;
        parent = item;
        item = ig_json_get(parent, to->fields[defined]->name);
        if (is_absent(item)) {
            add_entry(to, 0, defined, false);
            return true;
        }
    }
    return add_member(to, parent, item, keys);
}

static void put_levels(ingest_buffer *body, const ingest_buffer *levels, size_t highest)
{
    size_t start = ig_pq_begin_levels(body);
    ig_pq_put_values(body, (const uint32_t *)levels->data, levels->size / sizeof(uint32_t),
                     ig_pq_bit_width((uint32_t)highest));
    ig_pq_end_levels(body, start);
}

static ingest_status end_page(shredder *to, bool keys, ingest_error *err)
{
    if (to->repetitions.failed || to->definitions.failed || to->values.failed)
        return ig_no_memory(err);
    ingest_buffer *body = &to->layout.body;
    bool repeats = is_collection(to->fields[to->depth - 1]);
    if (repeats)
        put_levels(body, &to->repetitions, 1);
    put_levels(body, &to->definitions, to->depth + (repeats ? 2 - keys : 0));
    ig_buffer_add(body, to->values.data, to->values.size);
    ig_pq_add_data_page(&to->layout, &to->chunk, nullptr, IG_PQ_PLAIN,
                        to->definitions.size / sizeof(uint32_t), false);
    ig_buffer_truncate(&to->repetitions, 0);
    ig_buffer_truncate(&to->definitions, 0);
    ig_buffer_truncate(&to->values, 0);
    to->value_count = 0;
    return INGEST_OK;
}

/* `group` and `leaf` are the names inside a list or map. */
static ingest_status write_leaf(shredder *to, const char *group, const char *leaf, bool keys,
                                ingest_error *err)
{
    const ig_record_field *field = to->fields[to->depth - 1];
    memset(&to->chunk, 0, sizeof to->chunk);
    for (size_t i = 0; i < to->count; i++) {
        if (!add_record(to, to->records[i], keys))
            return ingest_fail(err, INGEST_ERR_CORRUPT,
                               "a record's \"%s\" is not of the type that its column has",
                               field->name);
        if (i + 1 == to->count || to->values.size + to->definitions.size >= PAGE_BYTES)
            IG_TRY(end_page(to, keys, err));
    }
    to->path[to->depth] = group;
    to->path[to->depth + 1] = leaf;
    return ig_pq_write_chunk(&to->layout, &to->chunk, physical_of(field), to->path,
                             to->depth + (group ? 2 : 0), err);
}

static ingest_status write_fields(shredder *to, const ig_record_field *field, size_t depth,
                                  ingest_error *err)
{
    if (depth == DEEPEST)
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "the records are nested too deeply");
    for (; field->name; field++) {
        to->fields[depth] = field;
        to->path[depth] = field->name;
        to->depth = depth + 1;
        if (field->kind == IG_RECORD_STRUCT) {
            IG_TRY(write_fields(to, field->children, depth + 1, err));
        } else if (field->kind == IG_RECORD_STRING_MAP) {
            IG_TRY(write_leaf(to, "key_value", "key", true, err));
            IG_TRY(write_leaf(to, "key_value", "value", false, err));
        } else {
            IG_TRY(write_leaf(to, is_collection(field) ? "list" : nullptr, "element", false, err));
        }
    }
    return INGEST_OK;
}

static ingest_status write_file(shredder *to, const ig_record_field *fields, size_t count,
                                ingest_buffer *schema, ingest_error *err)
{
    size_t leaves = describe(schema, &(ig_record_field){"schema", IG_RECORD_STRUCT, fields});
    IG_TRY(ig_buffer_status(schema, err));
    for (; count; count -= to->count, to->records += to->count) {
        to->count = count < GROUP_ROWS ? count : GROUP_ROWS;
        ig_pq_begin_group(&to->layout, leaves);
        IG_TRY(write_fields(to, fields, 0, err));
        IG_TRY(ig_pq_end_group(&to->layout, (int64_t)to->count, err));
    }
    return ig_pq_write_footer(&to->layout, (const ig_pq_element *)schema->data,
                              schema->size / sizeof(ig_pq_element), err);
}

ingest_status ig_parquet_write_records(const ig_record_field *fields, const cJSON *const *records,
                                       size_t count, ig_parquet_output output, ingest_error *err)
{
    shredder to = {.layout.output = output, .records = records};
    ingest_buffer schema = {};
    ingest_status status = write_file(&to, fields, count, &schema, err);
    ingest_buffer_free(&schema);
    ingest_buffer_free(&to.repetitions);
    ingest_buffer_free(&to.definitions);
    ingest_buffer_free(&to.values);
    ig_pq_layout_free(&to.layout);
    return status;
}
