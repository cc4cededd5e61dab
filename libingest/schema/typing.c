#include "schema/typing.h"

#include "base/text.h"
#include "schema/cursor.h"
#include "schema/names.h"
#include "schema/numeral.h"

#include <stdlib.h>

static bool parse_decimal(const char *text, ingest_column *column)
{
    ig_cursor cursor = {text, text + strlen(text)};
    int precision, scale = 0;
    if (!ig_take_word(&cursor, "decimal(") || !ig_take_number(&cursor, 2, &precision))
        return false;
    if ((ig_take_word(&cursor, ", ") || ig_take(&cursor, ',')) &&
        !ig_take_number(&cursor, 2, &scale))
        return false;
    column->type = INGEST_DECIMAL;
    column->precision = (uint8_t)precision;
    column->scale = (uint8_t)scale;
    return strcmp(cursor.at, ")") == 0 && precision >= 1 && precision <= IG_MAX_PRECISION &&
           scale <= precision;
}

bool ig_parse_type(const char *text, ingest_column *column)
{
    char scratch[INGEST_TEXT_SIZE];
    column->precision = column->scale = 0;
    for (column->type = INGEST_STRING; column->type <= INGEST_OTHER; column->type++)
        if (column->type != INGEST_DECIMAL &&
            strcmp(text, ingest_column_type(column, scratch)) == 0)
            return true;
    return parse_decimal(text, column);
}

static ingest_status refuse(const ig_declaration *declaration, const char *why, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_CONFIG, "\"columns\": \"%s\": %s", declaration->given.name,
                       why);
}

static ingest_status compile_type(ig_declaration *declaration, ingest_error *err)
{
    const ingest_column_rule *given = &declaration->given;
    ingest_column *column = &declaration->column;
    declaration->typed = given->type || given->format;
    if (given->format && !ig_moment_check_format(given->format, &column->type))
        return refuse(declaration,
                      "\"format\" needs a year and a month, such as \"%d/%m/%Y %H:%M\", has %I and "
                      "%p together, and knows %Y %y %m %b %B %d %e %j %a %A %H %I %p %M %S %f %z "
                      "%Z %s %Q %F %D %T %R and %%",
                      err);
    if (given->type && (!ig_parse_type(given->type, column) || column->type == INGEST_OTHER))
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "\"columns\": \"%s\": \"%s\" is not a type; use string, boolean, long, "
                           "double, date, timestamp, or decimal(p,s) with s <= p <= 38",
                           given->name, given->type);
    if (given->format && !ig_is_moment(column->type))
        return refuse(declaration, "\"format\" is only for a date or a timestamp", err);
    if (given->drop && given->required)
        return refuse(declaration, "it cannot have both \"drop\" and \"required\"", err);
    return INGEST_OK;
}

static ingest_status add_from(ig_typing *typing, const ig_declaration *declaration,
                              const char *name, ingest_error *err)
{
    ig_arena *arena = &typing->arena;
    const char *spelling = ig_name_spelling(arena, name, strlen(name));
    if (!spelling)
        return ig_no_memory(err);
    const char *key =
        strchr(name, '.') ? ig_name_loose(arena, spelling) : ig_name_family(arena, spelling);
    if (!key)
        return ig_no_memory(err);
    const ig_declaration *other = ig_map_get(&typing->by_from, key);
    if (other && other != declaration)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "\"columns\": \"%s\" is in the \"from\" of both \"%s\" and \"%s\"", name,
                           other->given.name, declaration->given.name);
    return ig_map_put(&typing->by_from, key, declaration) ? INGEST_OK : ig_no_memory(err);
}

static ingest_status compile(ig_typing *typing, ig_declaration *declaration, ingest_error *err)
{
    ig_arena *arena = &typing->arena;
    const char *name = declaration->given.name;
    if (!name || !*name)
        return ingest_fail(err, INGEST_ERR_CONFIG, "\"columns\": a column has no name");
    declaration->column.name = ig_name_clean(arena, ig_name_spelling(arena, name, strlen(name)));
    declaration->fold = ig_name_fold(arena, declaration->column.name);
    if (!declaration->fold)
        return ig_no_memory(err);
    if (ig_name_is_reserved(declaration->fold))
        return refuse(declaration, "the engine fills this column; a file's own gets the suffix _2",
                      err);
    if (ig_map_get(&typing->by_fold, declaration->fold))
        return refuse(declaration, "it is declared twice; names match ignoring case and spacing",
                      err);
    if (!ig_map_put(&typing->by_fold, declaration->fold, declaration))
        return ig_no_memory(err);
    for (const char *const *from = declaration->given.from; from && *from; from++)
        IG_TRY(add_from(typing, declaration, *from, err));
    return compile_type(declaration, err);
}

static ingest_status compile_rule(ig_typing *typing, ingest_error *err)
{
    const ingest_rule *rule = typing->rule;
    const char *mark = rule->decimal_mark;
    if (mark && strcmp(mark, ".") != 0 && strcmp(mark, ",") != 0)
        return ingest_fail(err, INGEST_ERR_CONFIG, "\"decimal_mark\" is \".\" or \",\", not \"%s\"",
                           mark);
    typing->mark = (char)(mark ? *mark : 0);
    IG_TRY(ig_zone_open(rule->timezone, &typing->zone, err));
    typing->declarations =
        ig_arena_alloc(&typing->arena, rule->column_count * sizeof *typing->declarations);
    if (!typing->declarations)
        return ig_no_memory(err);
    for (size_t i = 0; i < rule->column_count; i++) {
        typing->declarations[i].given = rule->columns[i];
        IG_TRY(compile(typing, &typing->declarations[i], err));
    }
    return INGEST_OK;
}

ingest_status ig_typing_new(const ingest_rule *rule, const ingest_limits *limits, ig_typing **out,
                            ingest_error *err)
{
    ig_typing *typing = calloc(1, sizeof *typing);
    *out = nullptr;
    if (!typing)
        return ig_no_memory(err);
    typing->rule = rule;
    typing->column_limit = limits && limits->columns > 0 ? (size_t)limits->columns : SIZE_MAX;
    ingest_status status = compile_rule(typing, err);
    if (status == INGEST_OK)
        *out = typing;
    else
        ig_typing_free(typing);
    return status;
}

void ig_typing_free(ig_typing *typing)
{
    if (!typing)
        return;
    ig_zone_free(typing->zone);
    ig_map_free(&typing->by_fold);
    ig_map_free(&typing->by_from);
    ig_arena_free(&typing->arena);
    free(typing);
}
