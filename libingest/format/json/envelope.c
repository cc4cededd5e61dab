#include "format/json/envelope.h"

#include "base/text.h"

static size_t levels_on_path(const ig_json_envelope *envelope)
{
    return envelope->trail.size / sizeof(size_t);
}

/* A key may hold dots itself, so it is held against the rest of the path and not one part of it. */
static void follow_key(ig_json_envelope *envelope, const char *key, size_t size)
{
    if (levels_on_path(envelope) != envelope->walk.closers.size)
        return;
    size_t behind;
    memcpy(&behind, envelope->trail.data + envelope->trail.size - sizeof behind, sizeof behind);
    const char *rest = envelope->path + behind;
    if (size <= strlen(rest) && memcmp(rest, key, size) == 0 && (!rest[size] || rest[size] == '.'))
        envelope->matched = behind + size + 1;
}

static bool records_are_due(const ig_json_envelope *envelope)
{
    return envelope->walk.due == IG_JSON_VALUE && envelope->matched > strlen(envelope->path);
}

static char *check_records(const ig_json_envelope *envelope, ig_json_cursor *cursor, char *at)
{
    if (envelope->found)
        return ig_json_fault(cursor, at, "the document has \"%s\" twice; merge the two arrays",
                             envelope->path);
    if (*at != '[')
        return ig_json_fault(cursor, at,
                             "\"%s\" is not an array; set the rule's \"records\" to the path of "
                             "the array of records",
                             envelope->path);
    return at;
}

/* Keep track of the path, after a token that was read when `due` was. */
static char *follow(ig_json_envelope *envelope, ig_json_cursor *cursor, ig_json_due due,
                    char *token, char *end)
{
    size_t depth = envelope->walk.closers.size;
    if (*token == '"' && ig_utf8_valid(token, (size_t)(end - token)) != (size_t)(end - token))
        return ig_json_fault(cursor, token,
                             "a string is not UTF-8; set the rule's \"encoding\" to the file's");
    if (due == IG_JSON_VALUE) {
        if (*token == '{' && (depth == 1 || envelope->matched))
            ig_buffer_add(&envelope->trail, &envelope->matched, sizeof envelope->matched);
        envelope->matched = 0;
    } else if (envelope->walk.due == IG_JSON_COLON) {
        char *key_end = token + 1;
        ig_json_read_string(cursor, token, &key_end);
        follow_key(envelope, token + 1, (size_t)(key_end - token - 1));
    }
    if (envelope->trail.failed)
        return ig_json_no_memory(cursor);
    if (levels_on_path(envelope) > depth)
        envelope->trail.size -= sizeof(size_t);
    if (depth)
        return end;
    if (!envelope->found)
        return ig_json_fault(cursor, token,
                             "the document ends without \"%s\"; set the rule's \"records\" to the "
                             "path of the array of records",
                             envelope->path);
    envelope->found = false;
    envelope->walk.due = IG_JSON_VALUE;
    return end;
}

/* Gives `at` again if the token may go on in text that is yet to come. */
static char *read_token(ig_json_envelope *envelope, ig_json_cursor *cursor, char *at)
{
    if (!envelope->walk.closers.size && *at == '[')
        return ig_json_fault(cursor, at,
                             "an array stands where the rule expects an object with \"%s\"; for "
                             "such files, take \"records\" out of the rule",
                             envelope->path);
    if (!envelope->walk.closers.size && *at != '{')
        return ig_json_expected(cursor, at, "an object or the file's end");
    ig_json_due due = envelope->walk.due;
    char *end = ig_json_walk_token(&envelope->walk, cursor, at);
    if (cursor->status == INGEST_ERR_MEMORY)
        return nullptr;
    bool is_punctuation = end && strchr("{}[],:", *at);
    if (cursor->after_end && !is_punctuation &&
        ig_json_near_end(cursor, end ? end : cursor->fault_at)) {
        cursor->status = INGEST_OK;
        envelope->walk.due = due;
        return at;
    }
    if (!end || !follow(envelope, cursor, due, at, end))
        return nullptr;
    memset(at, ' ', (size_t)(end - at));
    return end;
}

char *ig_json_envelope_read(ig_json_envelope *envelope, ig_json_cursor *cursor, char *at,
                            bool *at_records)
{
    *at_records = false;
    for (;;) {
        at = ig_json_skip_space(cursor, at);
        if (at == cursor->end && (cursor->after_end || !envelope->walk.closers.size))
            return at;
        if (at != cursor->end && records_are_due(envelope)) {
            *at_records = true;
            return check_records(envelope, cursor, at);
        }
        char *end = read_token(envelope, cursor, at);
        if (!end || end == at)
            return end;
        at = end;
    }
}

void ig_json_envelope_pass(ig_json_envelope *envelope)
{
    envelope->found = true;
    envelope->matched = 0;
    envelope->walk.due = IG_JSON_COMMA;
}

void ig_json_envelope_free(ig_json_envelope *envelope)
{
    ingest_buffer_free(&envelope->walk.closers);
    ingest_buffer_free(&envelope->trail);
}
