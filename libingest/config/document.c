#include "config/document.h"

#include "base/map.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { LARGEST_CONFIG = 16 << 20, TELLING_LENGTH = 8 };

static const char name_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

static ingest_status place(const ig_document *document, int line, ingest_status status,
                           ingest_error *err)
{
    ingest_fail(err, status, "%s:%d: %s", document->path, line, err->message);
    err->line = line;
    return status;
}

/* Not through a storage: a config may be a pipe, or a link as Kubernetes mounts them. */
static ingest_status read_file(const char *path, ingest_buffer *text, ingest_error *err)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = file < 0 ? -1 : 1;
    ig_buffer_text(text, "");
    while (got > 0 && text->size <= LARGEST_CONFIG && !text->failed) {
        char block[8192];
        got = TEMP_FAILURE_RETRY(read(file, block, sizeof block));
        ig_buffer_add(text, block, got > 0 ? (size_t)got : 0);
    }
    int code = errno;
    if (file >= 0)
        close(file);
    IG_TRY(ig_buffer_status(text, err));
    if (got < 0) {
        ig_fail_errno(err, code, "read", path);
        return err->status = INGEST_ERR_CONFIG;
    }
    return got ? ingest_fail(err, INGEST_ERR_CONFIG, "%s is over 16 MiB: it is no config", path)
               : INGEST_OK;
}

/* Says what is wrong without quoting the text, which may hold a secret. */
static const char *syntax_cause(const char *text, const char *at)
{
    const char *before = at;
    while (before > text && strchr(" \t\r\n", *--before))
        ;
    if (!*at)
        return "the file ends too soon; is a }, ] or \" missing?";
    if (*at == '/' || *at == '#')
        return "JSON has no comments";
    if (*at == '\\')
        return "a backslash in text is written \\\\";
    if (*before == ',' && (*at == '}' || *at == ']'))
        return "a comma may not come before } or ]";
    if (strchr("{[,:", *before) || before == at)
        return "keys and text go in straight double quotes";
    return "is a comma, colon, quote or bracket missing before this?";
}

static ingest_status fail_in_text(const ig_document *document, const char *text, const char *at,
                                  const char *cause, ingest_error *err)
{
    int line = 1, column = 1;
    for (; text < at; text++) {
        line += *text == '\n';
        column = *text == '\n' ? 1 : column + ((*text & 0xC0) != 0x80);
    }
    ingest_fail(err, INGEST_ERR_CONFIG, "not valid JSON at column %d: %s", column, cause);
    return place(document, line, INGEST_ERR_CONFIG, err);
}

/* cJSON keeps no positions, so the text that it accepted is walked again beside its tree. */
typedef struct cursor {
    const char *at;
    int line;
    const char *nul; /* a \u0000, at which cJSON would cut a string short */
} cursor;

/* Pass one key, scalar or opening bracket, and give the line that it starts on. */
static int pass_token(cursor *text)
{
    for (; (unsigned char)*text->at <= ' ' || strchr(",:]}", *text->at); text->at++)
        text->line += *text->at == '\n';
    int line = text->line;
    char first = *text->at++;
    if (first == '"') {
        for (; *text->at != '"'; text->at += 1 + (*text->at == '\\')) {
            text->line += *text->at == '\n';
            if (ig_starts_with(text->at, "\\u0000"))
                text->nul = text->at;
        }
        text->at++;
    } else if (first != '{' && first != '[') {
        text->at += strcspn(text->at, ",]} \t\r\n");
    }
    return line;
}

/* Each item's `valueint`, which nothing else reads, becomes its line. */
static void number_lines(cursor *text, cJSON *item)
{
    item->valueint = pass_token(text);
    if (item->string)
        pass_token(text);
    for (cJSON *child = item->child; child; child = child->next)
        number_lines(text, child);
}

static ingest_status refuse_repeats(const ig_document *document, const cJSON *item,
                                    ingest_error *err)
{
    ig_map seen = {};
    ingest_status status = INGEST_OK;
    for (const cJSON *child = item->child; child && status == INGEST_OK; child = child->next) {
        const cJSON *first = child->string ? ig_map_get(&seen, child->string) : nullptr;
        if (first) {
            ingest_fail(err, INGEST_ERR_CONFIG, "\"%s\" is given twice, first on line %d",
                        child->string, first->valueint);
            status = place(document, child->valueint, INGEST_ERR_CONFIG, err);
        } else if (child->string && !ig_map_put(&seen, child->string, child)) {
            status = ig_no_memory(err);
        } else {
            status = refuse_repeats(document, child, err);
        }
    }
    ig_map_free(&seen);
    return status;
}

static ingest_status parse(ig_document *document, const char *text, size_t size, ingest_error *err)
{
    size_t valid = strnlen(text, ig_utf8_valid(text, size));
    if (valid < size)
        return fail_in_text(document, text, text + valid, "save the file as UTF-8", err);
    if (ig_starts_with(text, "\xEF\xBB\xBF"))
        text += 3;
    const char *stop = text;
    errno = 0;
    document->root = cJSON_ParseWithOpts(text, &stop, true);
    if (!document->root && errno == ENOMEM)
        return ig_no_memory(err);
    if (!document->root) {
        /* Where a key should start, cJSON stops one character late. */
        const char *before = stop - (stop > text);
        while (before > text && strchr(" \t\r\n", *--before))
            ;
        if (before + 1 < stop && strchr("{,", *before) && !strchr("\"[{ \t\r\n", stop[-1]) &&
            !strchr("0123456789", stop[-1]))
            stop--;
        return fail_in_text(document, text, stop, syntax_cause(text, stop), err);
    }
    cursor walk = {.at = text, .line = 1};
    number_lines(&walk, document->root);
    if (walk.nul)
        return fail_in_text(document, text, walk.nul, "a config cannot hold \\u0000", err);
    return refuse_repeats(document, document->root, err);
}

ingest_status ig_document_read(ig_document *document, ingest_error *err)
{
    ingest_buffer text = {};
    ingest_status status = read_file(document->path, &text, err);
    if (status == INGEST_OK)
        status = parse(document, text.data, text.size, err);
    ingest_buffer_free(&text);
    return status;
}

void ig_document_free(ig_document *document)
{
    cJSON_Delete(document->root);
    ig_arena_free(&document->arena);
}

/* `*at` is at a "${", and moves past its "}". */
static ingest_status expand_variable(ig_document *document, const char **at, ingest_buffer *out,
                                     bool *unset, ingest_error *err)
{
    size_t size = strspn(*at + 2, name_characters);
    if (!size || (*at)[size + 2] != '}')
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "a variable is written ${NAME}; for the characters ${ write $${");
    const char *name = ig_arena_copy(&document->arena, *at + 2, size);
    if (!ig_list_add(&document->variables, &document->arena, name))
        return ig_no_memory(err);
    *at += size + 3;
    const char *value = getenv(name);
    if (!value && !document->check_only)
        return ingest_fail(err, INGEST_ERR_CONFIG, "the environment variable %s is not set", name);
    *unset |= !value;
    ig_buffer_format(out, value ? "%s" : "${%s}", value ? value : name);
    return INGEST_OK;
}

ingest_status ig_document_text(ig_document *document, const cJSON *item, const char **text,
                               bool *unset, ingest_error *err)
{
    ingest_buffer out = {};
    ingest_status status = INGEST_OK;
    *unset = false;
    for (const char *at = item->valuestring; *at && status == INGEST_OK;) {
        if (ig_starts_with(at, "${")) {
            status = expand_variable(document, &at, &out, unset, err);
        } else {
            bool escape = ig_starts_with(at, "$${");
            ig_buffer_char(&out, *at);
            at += 1 + escape;
        }
    }
    *text = ig_arena_copy(&document->arena, out.data, out.size);
    if (status == INGEST_OK && (out.failed || !*text))
        status = ig_no_memory(err);
    ingest_buffer_free(&out);
    return status;
}

static bool in_word(char c)
{
    return c && strchr(name_characters, c);
}

/* How much of `value` stands at `at`: all of it as a word, or so much that it is no accident. */
static size_t value_at(const char *message, const char *at, const char *value)
{
    size_t size = 0;
    while (value[size] && at[size] == value[size])
        size++;
    bool word = !value[size] && (at == message || !in_word(at[-1])) && !in_word(at[size]);
    return word || size >= TELLING_LENGTH ? size : 0;
}

static void hide_variables(const ig_document *document, ingest_error *err)
{
    ingest_error shown = *err;
    *err->message = '\0';
    for (const char *at = shown.message; *at;) {
        size_t longest = 0;
        const char *name = nullptr;
        for (size_t i = 0; i < document->variables.count; i++) {
            const char *value = getenv(document->variables.items[i]);
            size_t size = value ? value_at(shown.message, at, value) : 0;
            if (size > longest) {
                longest = size;
                name = document->variables.items[i];
            }
        }
        size_t size = name ? longest : 1;
        while (!name && (at[size] & 0xC0) == 0x80)
            size++;
        if (name)
            ingest_fail(err, shown.status, "%s${%s}", err->message, name);
        else
            ingest_fail(err, shown.status, "%s%.*s", err->message, (int)size, at);
        at += size;
    }
}

/* The member of `object` whose key is the first to be quoted in `message`, or NULL. */
static const cJSON *first_named(const cJSON *object, const char *message)
{
    for (const char *quote = strchr(message, '"'); quote; quote = strchr(quote + 1, '"')) {
        for (const cJSON *member = object->child; member && member->string; member = member->next)
            if (ig_starts_with(quote + 1, member->string) &&
                quote[1 + strlen(member->string)] == '"')
                return member;
        const cJSON *columns = ig_json_get(object, "columns");
        if (cJSON_IsObject(columns) && quote - message >= 7 && ig_starts_with(quote - 7, "column "))
            return columns;
    }
    return nullptr;
}

ingest_status ig_document_blame(const ig_document *document, const cJSON *item,
                                ingest_status status, ingest_error *err)
{
    if (status == INGEST_OK || status == INGEST_ERR_MEMORY || err->line)
        return status;
    const char *cause = strstr(err->message, "\": ");
    cause = cause && ig_starts_with(err->message, "rule \"") ? cause + 1 : err->message;
    for (const cJSON *member; (member = first_named(item, cause));)
        item = member;
    hide_variables(document, err);
    return place(document, item->valueint, status, err);
}
