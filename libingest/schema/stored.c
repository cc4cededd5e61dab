/* A model as JSON: for the table's receipts, and for people. */
#include "base/json.h"
#include "schema/names.h"
#include "schema/table.h"

#include <stdlib.h>

enum { FORMAT_VERSION = 1 };

static const char *const authorities[] = {"inferred", "declared", "table"};

static void put_text_if(ingest_buffer *out, const char *key, const char *text)
{
    if (text)
        ig_json_text(out, key, text);
}

static void put_int_if(ingest_buffer *out, const char *key, int64_t value)
{
    if (value)
        ig_json_int(out, key, value);
}

static void put_flag_if(ingest_buffer *out, const char *key, bool flag)
{
    if (flag)
        ig_json_bool(out, key, flag);
}

static void open_column(ingest_buffer *out, const ig_model_column *column)
{
    char scratch[INGEST_TEXT_SIZE];
    ig_json_comma(out);
    ig_buffer_char(out, '{');
    ig_json_text(out, "name", column->shape.name);
    ig_json_text(out, "type", ingest_column_type(&column->shape, scratch));
}

static void put_texts(ingest_buffer *out, const char *key, const char *const *texts, size_t count)
{
    if (!texts)
        return;
    ig_json_key(out, key);
    ig_buffer_char(out, '[');
    for (size_t i = 0; i < count && texts[i]; i++) {
        ig_json_comma(out);
        ig_json_string(out, texts[i], strlen(texts[i]));
    }
    ig_buffer_char(out, ']');
}

static void put_column(ingest_buffer *out, const ig_model_column *column)
{
    open_column(out, column);
    put_int_if(out, "bits", column->shape.bits);
    put_flag_if(out, "zoneless", column->shape.zoneless);
    put_flag_if(out, "not_null", column->shape.not_null);
    put_text_if(out, "origin", column->authority ? authorities[column->authority] : nullptr);
    put_text_if(out, "rule", column->rule);
    put_int_if(out, "seen", column->seen);
    put_texts(out, "keys", (const char *const *)column->keys.items, column->keys.count);
    put_int_if(out, "place", (int64_t)column->place);
    put_flag_if(out, "missing", column->missing);
    put_flag_if(out, "sparse", column->sparse);
    put_text_if(out, "renamed", column->renamed);
    ig_buffer_char(out, '}');
}

void ig_model_json(const ig_model *model, ingest_buffer *out)
{
    ig_buffer_char(out, '{');
    ig_json_int(out, "v", FORMAT_VERSION);
    put_text_if(out, "date_order", model->order ? ig_order_name(model->order) : nullptr);
    put_text_if(out, "date_order_rule", model->order_rule);
    put_flag_if(out, "date_order_disputed", model->order_disputed);
    ig_json_key(out, "columns");
    ig_buffer_char(out, '[');
    for (size_t i = 0; i < model->columns.count; i++)
        put_column(out, ig_model_at(model, i));
    ig_buffer_text(out, "]}");
}

static ingest_status damaged(ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_CORRUPT, "the table's stored columns cannot be read");
}

static bool get_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(ig_json_get(object, key));
}

static ingest_status parse_column(ig_model *model, const cJSON *item, ingest_error *err)
{
    ig_model_column like = {.shape = {.name = ig_json_get_text(item, "name"),
                                      .bits = (uint8_t)(ig_json_get_int(item, "bits") & 63),
                                      .zoneless = get_flag(item, "zoneless"),
                                      .not_null = get_flag(item, "not_null")},
                            .rule = ig_json_get_text(item, "rule"),
                            .seen = (ig_evidence)ig_json_get_int(item, "seen") & IG_SAW_STORED,
                            .place = (size_t)ig_json_get_int(item, "place"),
                            .missing = get_flag(item, "missing"),
                            .sparse = get_flag(item, "sparse"),
                            .renamed = ig_json_get_text(item, "renamed")};
    const char *type = ig_json_get_text(item, "type");
    const char *origin = ig_json_get_text(item, "origin");
    if (!like.shape.name || !type || !ig_parse_type(type, &like.shape))
        return damaged(err);
    if (origin)
        like.authority = strcmp(origin, authorities[IG_BY_RULE]) == 0 ? IG_BY_RULE : IG_BY_TABLE;
    ig_model_column *column = ig_model_add(model, &like);
    if (!column)
        return ig_no_memory(err);
    ig_model_mark_stored(model, column);
    const cJSON *key, *keys = ig_json_get(item, "keys");
    cJSON_ArrayForEach (key, keys) {
        if (!cJSON_IsString(key))
            return damaged(err);
        if (!ig_model_add_key(model, column, key->valuestring))
            return ig_no_memory(err);
    }
    return INGEST_OK;
}

static ingest_status parse_model(ig_model *model, const cJSON *root, ingest_error *err)
{
    int64_t version = ig_json_get_int(root, "v");
    if (version > FORMAT_VERSION)
        return ingest_fail(err, INGEST_ERR_CORRUPT,
                           "the table's columns are stored in format %lld, by a later release; "
                           "upgrade libingest",
                           (long long)version);
    const cJSON *item, *columns = ig_json_get(root, "columns");
    if (version < 1 || !cJSON_IsArray(columns))
        return damaged(err);
    const char *order = ig_json_get_text(root, "date_order");
    if (order)
        model->order = strcmp(order, "dmy") == 0 ? INGEST_ORDER_DMY : INGEST_ORDER_MDY;
    model->order_rule = ig_arena_text(&model->arena, ig_json_get_text(root, "date_order_rule"));
    model->order_disputed = get_flag(root, "date_order_disputed");
    cJSON_ArrayForEach (item, columns)
        IG_TRY(parse_column(model, item, err));
    return INGEST_OK;
}

ingest_status ig_model_parse(const char *json, ig_model **out, ingest_error *err)
{
    *out = nullptr;
    ig_model *model = calloc(1, sizeof *model);
    if (!model)
        return ig_no_memory(err);
    cJSON *root = json ? cJSON_Parse(json) : nullptr;
    ingest_status status = json ? parse_model(model, root, err) : INGEST_OK;
    cJSON_Delete(root);
    if (status == INGEST_OK)
        status = ig_model_arrange(model, nullptr, err);
    if (status == INGEST_OK)
        *out = model;
    else
        ig_model_free(model);
    return status;
}

static void describe_column(const ig_model_column *column, ig_arena *scratch, ingest_buffer *out)
{
    open_column(out, column);
    ig_json_text(out, "origin", column->role ? "lineage" : authorities[column->authority]);
    const char *source =
        column->keys.count ? ig_name_shown(scratch, column->keys.items[0]) : nullptr;
    ig_json_text(out, "source", column->renamed ? column->renamed : source);
    ig_buffer_char(out, '}');
}

static void pin(ingest_buffer *out, const char *name, const char *type,
                const ingest_column_rule *given)
{
    bool plain = !given || !(given->from || given->format || given->null_values ||
                             given->required || given->drop);
    if (plain && !type)
        return;
    ig_json_comma(out);
    ig_json_string(out, name, strlen(name));
    ig_buffer_char(out, ':');
    if (plain) {
        ig_json_string(out, type, strlen(type));
        return;
    }
    ig_buffer_char(out, '{');
    put_text_if(out, "type", type);
    put_texts(out, "from", given->from, SIZE_MAX);
    put_text_if(out, "format", given->format);
    put_texts(out, "null_values", given->null_values, SIZE_MAX);
    put_flag_if(out, "required", given->required);
    put_flag_if(out, "drop", given->drop);
    ig_buffer_char(out, '}');
}

static void pin_column(const ig_model_column *column, const ig_declaration *declaration,
                       ingest_buffer *out)
{
    char scratch[INGEST_TEXT_SIZE];
    const char *type = ingest_column_type(&column->shape, scratch);
    /* A column that is text only for want of evidence is left to find its type. */
    bool undecided = !column->authority && column->shape.type == INGEST_STRING &&
                     (!(column->seen & ~IG_SAW_NULL_WORD) || ig_holds_dates(column, column->seen));
    if (declaration && declaration->typed)
        type = ingest_column_type(&declaration->column, scratch);
    else if (undecided || column->shape.type == INGEST_OTHER)
        type = nullptr;
    pin(out, column->shape.name, type, declaration ? &declaration->given : nullptr);
}

void ig_model_describe(const ig_model *model, const ig_typing *typing, ingest_buffer *out)
{
    ig_arena scratch = {};
    ig_json_key(out, "columns");
    ig_buffer_char(out, '[');
    for (size_t i = 0; i < model->columns.count; i++)
        describe_column(ig_model_at(model, i), &scratch, out);
    ig_buffer_char(out, ']');
    out->failed |= scratch.failed;
    ig_arena_free(&scratch);

    ig_json_key(out, "pin");
    ig_buffer_char(out, '{');
    for (size_t i = 0; i < model->columns.count; i++) {
        const ig_model_column *column = ig_model_at(model, i);
        if (!column->role && ig_map_get(&model->by_fold, column->fold) == column)
            pin_column(column, ig_map_get(&typing->by_fold, column->fold), out);
    }
    for (size_t i = 0; i < typing->rule->column_count; i++) {
        const ig_declaration *declaration = &typing->declarations[i];
        if (!ig_map_get(&model->by_fold, declaration->fold))
            pin(out, declaration->given.name, declaration->given.type, &declaration->given);
    }
    ig_buffer_char(out, '}');
}
