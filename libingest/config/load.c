/* ingest_open_config: JSON to the public structs, and those through the public calls. */
#include "base/number.h"
#include "base/text.h"
#include "config/document.h"
#include "config/location.h"
#include "config/options.h"
#include "config/tables.h"

static ingest_status load_object(ig_document *document, const ig_section *section,
                                 const cJSON *json, void *object, ingest_error *err);

static bool fits(const ig_option *option, const cJSON *value)
{
    switch (option->kind) {
    case IG_OPTION_DURATION:
        return cJSON_IsString(value) || cJSON_IsNumber(value);
    case IG_OPTION_TEXTS:
        return cJSON_IsString(value) || cJSON_IsArray(value);
    case IG_OPTION_WORDS:
    case IG_OPTION_PARTS:
        return cJSON_IsArray(value);
    case IG_OPTION_FLAG:
    case IG_OPTION_NEGATED:
        return cJSON_IsBool(value);
    case IG_OPTION_NUMBER:
        return cJSON_IsNumber(value);
    case IG_OPTION_OBJECT:
        return cJSON_IsObject(value) ||
               (option->section == &ig_sink_section && cJSON_IsString(value));
    case IG_OPTION_COLUMNS:
        return cJSON_IsObject(value);
    default:
        return cJSON_IsString(value);
    }
}

static const char *describe_value(const cJSON *value)
{
    return cJSON_IsString(value)   ? "text"
           : cJSON_IsNumber(value) ? "a number"
           : cJSON_IsArray(value)  ? "a list"
           : cJSON_IsObject(value) ? "an object"
           : cJSON_IsNull(value)   ? "null"
           : cJSON_IsTrue(value)   ? "true"
                                   : "false";
}

static ingest_status wrong_kind(const ig_option *option, const cJSON *value, ingest_error *err)
{
    static const char *const wanted[] = {
        [IG_OPTION_TEXT] = "text in quotes",
        [IG_OPTION_LOCATION] = "a path in quotes",
        [IG_OPTION_DURATION] = "a duration such as \"2s\"",
        [IG_OPTION_TEXTS] = "text or a list of texts",
        [IG_OPTION_WORDS] = "a list of texts",
        [IG_OPTION_FLAG] = "true or false",
        [IG_OPTION_NEGATED] = "true or false",
        [IG_OPTION_NUMBER] = "a whole number",
        [IG_OPTION_ENUM] = "text in quotes",
        [IG_OPTION_OBJECT] = "an object",
        [IG_OPTION_COLUMNS] = "an object with a key for each column",
        [IG_OPTION_PARTS] = "a list of objects",
    };
    return ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" must be %s, not %s", option->name,
                       wanted[option->kind], describe_value(value));
}

static ingest_status unknown_key(const ig_section *section, const char *key, ingest_error *err)
{
    const char *nearest = section->options->name;
    for (const ig_option *option = section->options; option->name; option++)
        if (ig_edit_distance(key, option->name) < ig_edit_distance(key, nearest))
            nearest = option->name;
    for (const ig_option *option = ig_rule_section.options; option->name; option++)
        if (section == &ig_top_section && strcmp(option->name, key) == 0)
            return ingest_fail(err, INGEST_ERR_CONFIG,
                               "unknown key \"%s\" here; it belongs in a rule", key);
    return ingest_fail(err, INGEST_ERR_CONFIG, "unknown key \"%s\"; did you mean \"%s\"?", key,
                       nearest);
}

/* NULL, which is the default, for a value that cannot be known and has no stand-in. */
static ingest_status load_text(ig_document *document, const ig_option *option, const cJSON *value,
                               const char **text, ingest_error *err)
{
    if (cJSON_IsNumber(value)) {
        char seconds[IG_NUMBER_SIZE];
        ig_format_double(value->valuedouble, seconds);
        *text = ig_arena_format(&document->arena, "%ss", seconds);
        return ig_arena_status(&document->arena, err);
    }
    bool unset;
    IG_TRY(ig_document_text(document, value, text, &unset, err));
    bool as_written = option->kind == IG_OPTION_LOCATION || option->kind == IG_OPTION_TEXTS ||
                      option->kind == IG_OPTION_WORDS;
    if (unset && (option->stand_in || !as_written))
        *text = option->stand_in;
    return INGEST_OK;
}

static ingest_status load_texts(ig_document *document, const ig_option *option, const cJSON *value,
                                const char ***texts, ingest_error *err)
{
    bool lone = cJSON_IsString(value);
    size_t count = lone ? 1 : (size_t)cJSON_GetArraySize(value);
    *texts = ig_arena_alloc(&document->arena, (count + 1) * sizeof **texts);
    if (!*texts)
        return ig_no_memory(err);
    const cJSON *item = lone ? value : value->child;
    for (size_t i = 0; i < count; i++, item = item->next) {
        ingest_status status =
            cJSON_IsString(item)
                ? load_text(document, option, item, &(*texts)[i], err)
                : ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" must list texts in quotes, not %s",
                              option->name, describe_value(item));
        IG_TRY(ig_document_blame(document, item, status, err));
    }
    return INGEST_OK;
}

static ingest_status load_number(const ig_option *option, double value, int64_t *number,
                                 ingest_error *err)
{
    if (value < (double)option->min || value > (double)option->max ||
        value != (double)(int64_t)value)
        return ig_option_out_of_range(option, err);
    *number = (int64_t)value;
    return INGEST_OK;
}

static ingest_status load_nested(ig_document *document, const ig_option *option, const cJSON *value,
                                 void **object, ingest_error *err)
{
    *object = ig_arena_alloc(&document->arena, option->section->size);
    if (!*object)
        return ig_no_memory(err);
    if (cJSON_IsObject(value))
        return load_object(document, option->section, value, *object, err);
    const char *text;
    bool unset;
    IG_TRY(ig_document_text(document, value, &text, &unset, err));
    return ig_sink_parse(unset ? "postgresql://" : text, *object, err);
}

static ingest_status load_columns(ig_document *document, const cJSON *json, ingest_rule *rule,
                                  ingest_error *err)
{
    rule->column_count = (size_t)cJSON_GetArraySize(json);
    ingest_column_rule *column =
        ig_arena_alloc(&document->arena, rule->column_count * sizeof *column);
    if (!column)
        return ig_no_memory(err);
    rule->columns = column;
    for (const cJSON *member = json->child; member; member = member->next, column++) {
        *column = (ingest_column_rule){.struct_size = sizeof *column, .name = member->string};
        ingest_status status =
            cJSON_IsString(member)
                ? load_text(document, ig_column_section.options, member, &column->type, err)
                : load_object(document, &ig_column_section, member, column, err);
        IG_TRY(ig_document_blame(document, member, status, err));
    }
    return INGEST_OK;
}

static ingest_status load_value(ig_document *document, const ig_option *option, const cJSON *value,
                                void *object, ingest_error *err)
{
    void *field = ig_option_field(option, object);
    const char *word;
    switch (option->kind) {
    case IG_OPTION_TEXTS:
    case IG_OPTION_WORDS:
        return load_texts(document, option, value, field, err);
    case IG_OPTION_FLAG:
    case IG_OPTION_NEGATED:
        *(bool *)field = cJSON_IsTrue(value) == (option->kind == IG_OPTION_FLAG);
        return INGEST_OK;
    case IG_OPTION_NUMBER:
        return load_number(option, value->valuedouble, field, err);
    case IG_OPTION_ENUM:
        IG_TRY(load_text(document, option, value, &word, err));
        return word ? ig_option_choose(option, word, field, err) : INGEST_OK;
    case IG_OPTION_OBJECT:
        return load_nested(document, option, value, field, err);
    case IG_OPTION_COLUMNS:
        return load_columns(document, value, object, err);
    case IG_OPTION_PARTS:
        return INGEST_OK;
    default:
        return load_text(document, option, value, field, err);
    }
}

static ingest_status load_member(ig_document *document, const ig_section *section, const char *type,
                                 const cJSON *member, void *object, ingest_error *err)
{
    const ig_option *found = nullptr;
    for (const ig_option *option = section->options; option->name; option++)
        if (strcmp(option->name, member->string) == 0 &&
            (!found || !fits(found, member) || !ig_option_applies(found, type)))
            found = option;
    if (!found)
        return unknown_key(section, member->string, err);
    return fits(found, member) ? load_value(document, found, member, object, err)
                               : wrong_kind(found, member, err);
}

static ingest_status load_object(ig_document *document, const ig_section *section,
                                 const cJSON *json, void *object, ingest_error *err)
{
    *(uint32_t *)object = (uint32_t)section->size;
    if (!cJSON_IsObject(json))
        return ingest_fail(err, INGEST_ERR_CONFIG, "expected an object in { }, not %s",
                           describe_value(json));
    const char *type = ig_json_get_text(json, "type");
    for (const cJSON *member = json->child; member; member = member->next) {
        /* Editors find a file's schema by this key. */
        if (section == &ig_top_section && strcmp(member->string, "$schema") == 0)
            continue;
        ingest_status status = load_member(document, section, type, member, object, err);
        IG_TRY(ig_document_blame(document, member, status, err));
    }
    return INGEST_OK;
}

static ingest_status add_rule(ig_document *document, const cJSON *json, ingest_engine *engine,
                              ingest_error *err)
{
    ingest_rule rule = {};
    IG_TRY(load_object(document, &ig_rule_section, json, &rule, err));
    if (rule.name && !rule.match && !rule.match_any && !rule.regex)
        return ingest_fail(err, INGEST_ERR_CONFIG, "rule \"%s\": \"match\" or \"regex\" is missing",
                           rule.name);
    return ingest_add_rule(engine, &rule, err);
}

static ingest_status add_log(ig_document *document, const ig_option *list, const cJSON *json,
                             ingest_engine *engine, ingest_error *err)
{
    ingest_log_options log = {};
    int index;
    IG_TRY(load_object(document, &ig_log_section, json, &log, err));
    if (log.type)
        IG_TRY(ig_option_choose(list, log.type, &index, err));
    return ingest_add_log(engine, &log, err);
}

static ingest_status add_parts(ig_document *document, const ig_option *list, ingest_engine *engine,
                               ingest_error *err)
{
    const cJSON *parts = ig_json_get(document->root, list->name);
    if (list->required && (!parts || !parts->child))
        return ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" is %s (%s)", list->name,
                           parts ? "an empty list" : "missing", list->help);
    for (const cJSON *part = parts ? parts->child : nullptr; part; part = part->next) {
        ingest_status status = list->section == &ig_rule_section
                                   ? add_rule(document, part, engine, err)
                                   : add_log(document, list, part, engine, err);
        IG_TRY(ig_document_blame(document, part, status, err));
    }
    return INGEST_OK;
}

static ingest_status build(ig_document *document, unsigned flags, ingest_engine **out,
                           ingest_error *err)
{
    const char *name = ig_base_name(document->path);
    ig_settings settings = {.options = {.probe_writers = flags & INGEST_CONFIG_PROBE_WRITERS}};
    IG_TRY(load_object(document, &ig_top_section, document->root, &settings, err));
    settings.options.struct_size = sizeof settings.options;
    settings.options.audit = ig_json_get(document->root, "audit") ? "" : nullptr;
    settings.options.base =
        ig_arena_copy(&document->arena, document->path, (size_t)(name - document->path));
    IG_TRY(ig_arena_status(&document->arena, err));
    IG_TRY(ingest_open(settings.inbox, &settings.options, out, err));

    ingest_engine *engine = *out;
    engine->config = ig_arena_join(&engine->arena, engine->base, name);
    if (!engine->config)
        return ig_no_memory(err);
    IG_TRY(ig_zone_add(engine, IG_ZONE_OTHER, "the config file", engine->config, err));
    for (const ig_option *option = ig_top_section.options; option->name; option++)
        if (option->kind == IG_OPTION_PARTS)
            IG_TRY(add_parts(document, option, engine, err));
    return INGEST_OK;
}

ingest_status ingest_open_config(const char *path, unsigned flags, ingest_engine **engine,
                                 ingest_error *err)
{
    *engine = nullptr;
    ingest_error failure = {};
    ig_document document = {.path = path, .check_only = flags & INGEST_CONFIG_CHECK_ONLY};
    ingest_status status = ig_document_read(&document, &failure);
    if (status == INGEST_OK) {
        status = build(&document, flags, engine, &failure);
        ig_document_blame(&document, document.root, status, &failure);
    }
    ig_document_free(&document);
    if (status != INGEST_OK) {
        ingest_close(*engine);
        *engine = nullptr;
        if (err)
            *err = failure;
    }
    return status;
}
