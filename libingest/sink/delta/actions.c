#include "sink/delta/actions.h"

#include <errno.h>

enum { EXACT_DIGITS = 15 };

typedef struct number_cursor {
    const char *at, *end;
} number_cursor;

/* Move to the next number of valid JSON text and give its length. */
static size_t next_number(number_cursor *cursor)
{
    const char *at = cursor->at;
    for (; at < cursor->end && *at != '-' && (*at < '0' || *at > '9'); at++)
        if (*at == '"')
            for (at++; at < cursor->end && *at != '"'; at++)
                at += *at == '\\';
    size_t size = 0;
    while (at + size < cursor->end && at[size] && strchr("0123456789+-.eE", at[size]))
        size++;
    cursor->at = at;
    return size;
}

/* A tree's numbers come in the order of its text. cJSON bounds the depth. */
static bool keep_digits(cJSON *item, number_cursor *cursor)
{
    for (; item; item = item->next) {
        if (!cJSON_IsNumber(item)) {
            if (!keep_digits(item->child, cursor))
                return false;
            continue;
        }
        size_t size = next_number(cursor);
        if (size > EXACT_DIGITS) {
            item->valuestring = cJSON_malloc(size + 1);
            if (!item->valuestring)
                return false;
            memcpy(item->valuestring, cursor->at, size);
            item->valuestring[size] = '\0';
            item->type = cJSON_Raw;
        }
        cursor->at += size;
    }
    return true;
}

ingest_status ig_delta_parse(const char *text, size_t size, const char *what, cJSON **out,
                             ingest_error *err)
{
    const char *end = text;
    errno = 0;
    cJSON *tree = cJSON_ParseWithLengthOpts(text, size, &end, false);
    *out = nullptr;
    if (!tree && errno == ENOMEM)
        return ig_no_memory(err);
    while (end < text + size && (unsigned char)*end <= ' ')
        end++;
    if (!cJSON_IsObject(tree) || end != text + size) {
        cJSON_Delete(tree);
        return ingest_fail(err, INGEST_ERR_CORRUPT, "%s is not a JSON object", what);
    }
    if (!keep_digits(tree, &(number_cursor){text, end})) {
        cJSON_Delete(tree);
        return ig_no_memory(err);
    }
    *out = tree;
    return INGEST_OK;
}

void ig_delta_print(ingest_buffer *out, const cJSON *item)
{
    char *text = cJSON_PrintUnformatted(item);
    if (text)
        ig_buffer_text(out, text);
    else
        out->failed = true;
    cJSON_free(text);
}

ingest_status ig_delta_actions_put(ig_delta_actions *actions, const char *key, const char *kind,
                                   cJSON *body, ingest_error *err)
{
    ig_delta_action *action = key ? ig_map_get(&actions->by_key, key) : nullptr;
    if (!action) {
        action = ig_arena_alloc(&actions->arena, sizeof *action);
        if (action)
            *action = (ig_delta_action){ig_arena_text(&actions->arena, key), kind, nullptr};
        if (!action || !ig_list_add(&actions->all, &actions->arena, action) ||
            !ig_map_put(&actions->by_key, action->key, action)) {
            cJSON_Delete(body);
            return ig_no_memory(err);
        }
    }
    cJSON_Delete(action->body);
    action->kind = kind;
    action->body = body;
    return INGEST_OK;
}

const cJSON *ig_delta_actions_get(const ig_delta_actions *actions, const char *key,
                                  const char *kind)
{
    const ig_delta_action *action = ig_map_get(&actions->by_key, key);
    return action && strcmp(action->kind, kind) == 0 ? action->body : nullptr;
}

void ig_delta_actions_free(ig_delta_actions *actions)
{
    for (size_t i = 0; i < actions->all.count; i++)
        cJSON_Delete(((ig_delta_action *)actions->all.items[i])->body);
    ig_map_free(&actions->by_key);
    ig_arena_free(&actions->arena);
    *actions = (ig_delta_actions){};
}
