/* Copying and checking the public structs by their option tables. */
#include "config/options.h"

#include "base/clock.h"
#include "base/sized.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *next_word(const char *words)
{
    words += strcspn(words, " ");
    return *words ? words + 1 : nullptr;
}

int ig_word_index(const char *words, const char *word)
{
    size_t size = strlen(word);
    for (int index = 0; words; words = next_word(words), index++)
        if (strcspn(words, " ") == size && memcmp(words, word, size) == 0)
            return index;
    return -1;
}

bool ig_option_applies(const ig_option *option, const char *type)
{
    return !option->types || !type || ig_word_index(option->types, type) >= 0;
}

ingest_status ig_option_choose(const ig_option *option, const char *word, int *index,
                               ingest_error *err)
{
    *index = ig_word_index(option->choices, word);
    if (*index >= 0)
        return INGEST_OK;
    char listed[256];
    char *end = listed;
    for (const char *at = option->choices; at; at = next_word(at)) {
        end = stpcpy(end, end == listed ? "" : next_word(at) ? ", " : " or ");
        end += sprintf(end, "%.*s", (int)strcspn(at, " "), at);
    }
    return ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" takes %s, not \"%s\"", option->name, listed,
                       word);
}

ingest_status ig_option_out_of_range(const ig_option *option, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_CONFIG,
                       "\"%s\" must be a whole number from %" PRId64 " to %" PRId64, option->name,
                       option->min, option->max);
}

ingest_status ig_fail_within(ingest_status status, const char *what, const char *name,
                             ingest_error *err)
{
    if (status == INGEST_OK || status == INGEST_ERR_MEMORY || !err || !name)
        return status;
    ingest_fail(err, status, "%s \"%s\": %s", what, name, err->message);
    return status;
}

static ingest_status check_duration(const ig_option *option, const char *text, ingest_error *err)
{
    int64_t duration;
    if (ig_parse_duration(text, &duration) && duration >= option->min)
        return INGEST_OK;
    return ingest_fail(err, INGEST_ERR_CONFIG,
                       "\"%s\" must be a duration%s such as 500ms, 2s, 15m or 1d, not \"%s\"",
                       option->name, option->min ? " above zero," : "", text);
}

static ingest_status own_text(ig_arena *arena, const ig_option *option, const char **text,
                              ingest_error *err)
{
    if (!*text)
        *text = option->fallback;
    if (!*text)
        return INGEST_OK;
    bool listed = option->kind == IG_OPTION_TEXTS || option->kind == IG_OPTION_WORDS;
    if (!**text && !listed)
        return ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" is empty", option->name);
    int index;
    if (option->choices)
        IG_TRY(ig_option_choose(option, *text, &index, err));
    if (option->kind == IG_OPTION_DURATION)
        IG_TRY(check_duration(option, *text, err));
    *text = ig_arena_text(arena, *text);
    return *text ? INGEST_OK : ig_no_memory(err);
}

static ingest_status own_texts(ig_arena *arena, const ig_option *option, const char *const **texts,
                               ingest_error *err)
{
    if (!*texts)
        return INGEST_OK;
    size_t count = 0;
    while ((*texts)[count])
        count++;
    if (!count && (option->required || option->choices))
        return ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" is an empty list", option->name);
    const char **copy = ig_arena_alloc(arena, (count + 1) * sizeof *copy);
    if (!copy)
        return ig_no_memory(err);
    memcpy(copy, *texts, count * sizeof *copy);
    *texts = copy;
    for (size_t i = 0; i < count; i++)
        IG_TRY(own_text(arena, option, &copy[i], err));
    return INGEST_OK;
}

static ingest_status own_number(const ig_option *option, int64_t *number, ingest_error *err)
{
    if (!*number && option->fallback)
        *number = strtoll(option->fallback, nullptr, 10);
    if (*number < option->min || *number > option->max)
        return ig_option_out_of_range(option, err);
    return INGEST_OK;
}

static ingest_status check_enum(const ig_option *option, const int *value, ingest_error *err)
{
    const char *word = *value < 0 ? nullptr : option->choices;
    for (int i = 0; word && i < *value; i++)
        word = next_word(word);
    return word ? INGEST_OK
                : ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" has no value %d", option->name,
                              *value);
}

static ingest_status own_object(ig_arena *arena, const ig_option *option, const void **object,
                                ingest_error *err)
{
    const void *given = *object;
    if (!given)
        return INGEST_OK;
    void *copy = ig_arena_alloc(arena, option->section->size);
    if (!copy)
        return ig_no_memory(err);
    *object = copy;
    return ig_fail_within(ig_options_copy(arena, option->section, given, copy, err), "in",
                          option->name, err);
}

static ingest_status own_columns(ig_arena *arena, ingest_rule *rule, ingest_error *err)
{
    if (!rule->column_count)
        return INGEST_OK;
    IG_TRY(ig_options_check_size(rule->columns, err));
    const char *given = (const char *)rule->columns;
    size_t stride = rule->columns->struct_size;
    ingest_column_rule *columns = ig_arena_alloc(arena, rule->column_count * sizeof *columns);
    if (!columns)
        return ig_no_memory(err);
    rule->columns = columns;
    for (size_t i = 0; i < rule->column_count; i++) {
        ingest_column_rule *column = &columns[i];
        ingest_status status =
            ig_options_copy(arena, &ig_column_section, given + i * stride, column, err);
        IG_TRY(ig_fail_within(status, "column", column->name, err));
        if (!column->name || !*column->name)
            return ingest_fail(err, INGEST_ERR_CONFIG, "\"columns\" has an entry with no name");
        column->name = ig_arena_text(arena, column->name);
    }
    return ig_arena_status(arena, err);
}

static ingest_status own_field(ig_arena *arena, const ig_option *option, void *object,
                               ingest_error *err)
{
    void *field = ig_option_field(option, object);
    switch (option->kind) {
    case IG_OPTION_TEXT:
    case IG_OPTION_LOCATION:
    case IG_OPTION_DURATION:
        return own_text(arena, option, field, err);
    case IG_OPTION_TEXTS:
    case IG_OPTION_WORDS:
        return own_texts(arena, option, field, err);
    case IG_OPTION_NUMBER:
        return own_number(option, field, err);
    case IG_OPTION_ENUM:
        return check_enum(option, field, err);
    case IG_OPTION_OBJECT:
        return own_object(arena, option, field, err);
    case IG_OPTION_COLUMNS:
        return own_columns(arena, object, err);
    default:
        return INGEST_OK;
    }
}

/* For the options that are required or have `types`, all of which are pointers. */
static bool is_set(const ig_option *option, void *object)
{
    const void *pointer;
    memcpy(&pointer, ig_option_field(option, object), sizeof pointer);
    return pointer;
}

static bool key_applies(const ig_section *section, const char *key, const char *type)
{
    for (const ig_option *option = section->options; option->name; option++)
        if (strcmp(option->name, key) == 0 && ig_option_applies(option, type))
            return true;
    return false;
}

ingest_status ig_options_own(ig_arena *arena, const ig_section *section, void *object,
                             ingest_error *err)
{
    const char *type = nullptr;
    for (const ig_option *option = section->options; option->name; option++) {
        if (option->kind == IG_OPTION_PARTS)
            continue;
        if (!ig_option_applies(option, type)) {
            if (is_set(option, object) && !key_applies(section, option->name, type))
                return ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" does not apply to the type %s",
                                   option->name, type);
            continue;
        }
        if (option->required && !is_set(option, object))
            return ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" is missing (%s)", option->name,
                               option->help);
        IG_TRY(own_field(arena, option, object, err));
        if (strcmp(option->name, "type") == 0)
            type = *(const char **)ig_option_field(option, object);
    }
    return INGEST_OK;
}

ingest_status ig_options_check_size(const void *given, ingest_error *err)
{
    if (given && *(const uint32_t *)given >= sizeof(uint32_t))
        return INGEST_OK;
    ingest_fail(err, INGEST_ERR_CONFIG, "a struct is NULL, or its struct_size is not its sizeof");
    return INGEST_ERR_CONFIG;
}

ingest_status ig_options_copy(ig_arena *arena, const ig_section *section, const void *given,
                              void *copy, ingest_error *err)
{
    IG_TRY(ig_options_check_size(given, err));
    ig_sized_copy(copy, section->size, given);
    return ig_options_own(arena, section, copy, err);
}
