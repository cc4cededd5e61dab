#include "schema/names.h"

#include "base/text.h"
#include "format/cells.h"

#include <ingest/batch.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

static size_t spelling_size(const char *key)
{
    return strcspn(key, (char[]){IG_KEY_REPEAT, IG_KEY_TWIN, '\0'});
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

char *ig_name_spelling(ig_arena *arena, const char *name, size_t size)
{
    char *spelling = ig_arena_copy(arena, name, size);
    for (size_t i = 0; spelling && i < size; i++) {
        if (spelling[i] == IG_PATH_SEPARATOR)
            spelling[i] = IG_KEY_NESTED;
        else if ((unsigned char)spelling[i] < ' ')
            spelling[i] = ' ';
    }
    return spelling;
}

/* Text that is not UTF-8, which only a rule or another engine can give, stays as it is. */
static char *normalise(ig_arena *arena, char *text, utf8proc_option_t options)
{
    if (!text || is_ascii(text))
        return text;
    utf8proc_uint8_t *mapped;
    utf8proc_ssize_t size =
        utf8proc_map((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strlen(text), &mapped,
                     options | UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_IGNORE);
    arena->failed |= size == UTF8PROC_ERROR_NOMEM;
    if (size < 0)
        return arena->failed ? nullptr : text;
    text = ig_arena_copy(arena, mapped, (size_t)size);
    free(mapped);
    return text;
}

/* The size of the character at `text`, and whether a name keeps it. */
static size_t next_character(const char *text, bool *kept)
{
    if ((unsigned char)*text < 0x80) {
        char c = ig_lower(*text);
        *kept = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_';
        return 1;
    }
    utf8proc_int32_t point;
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &point);
    utf8proc_category_t category = size > 0 ? utf8proc_category(point) : UTF8PROC_CATEGORY_CN;
    /* Letters, the marks that many scripts write their vowels with, and numbers. */
    *kept = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
    return size > 0 ? (size_t)size : 1;
}

/* Empty if the name has nothing to keep. */
static char *clean(ig_arena *arena, const char *key)
{
    const char *at =
        key ? normalise(arena, ig_arena_copy(arena, key, spelling_size(key)), 0) : nullptr;
    char *name = at ? ig_arena_alloc(arena, 2 * strlen(at) + 1) : nullptr;
    if (!name)
        return nullptr;
    char *end = name, *segment = name;
    bool gap = false;
    for (size_t size; *at; at += size) {
        bool kept;
        size = next_character(at, &kept);
        if (*at == IG_KEY_NESTED) {
            segment = end = stpcpy(end, "__");
        } else if (kept) {
            if (gap && end > segment)
                *end++ = '_';
            end = mempcpy(end, at, size);
        }
        gap = !kept;
    }
    return name;
}

char *ig_name_clean(ig_arena *arena, const char *key)
{
    char *name = clean(arena, key);
    return name && !*name ? ig_arena_text(arena, "column") : name;
}

char *ig_name_fold(ig_arena *arena, const char *name)
{
    char *fold = normalise(arena, ig_arena_text(arena, name), UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
    for (char *at = fold; at && *at; at++)
        *at = ig_lower(*at);
    return fold;
}

char *ig_name_fold_given(ig_arena *arena, const char *name)
{
    return ig_name_fold(arena, ig_name_clean(arena, ig_name_spelling(arena, name, strlen(name))));
}

char *ig_name_family(ig_arena *arena, const char *key)
{
    char *fold = ig_name_fold(arena, clean(arena, key));
    if (!fold)
        return nullptr;
    if (!*fold)
        return ig_arena_format(arena, "%c%.*s", IG_KEY_SYMBOLS, (int)spelling_size(key), key);
    return *key == IG_KEY_CAPTURE ? ig_arena_format(arena, "%c%s", IG_KEY_CAPTURE, fold) : fold;
}

char *ig_name_exact(ig_arena *arena, const char *key)
{
    return ig_arena_copy(arena, key, (size_t)(strchrnul(key, IG_KEY_TWIN) - key));
}

char *ig_name_loose(ig_arena *arena, const char *key)
{
    char *loose = ig_arena_alloc(arena, strlen(key) + 2);
    if (!loose)
        return nullptr;
    char *end = loose;
    *end++ = IG_KEY_LOOSE;
    for (; *key && *key != IG_KEY_TWIN; key++)
        if (*key != ' ')
            *end++ = ig_lower(*key);
    return loose;
}

char *ig_name_shown(ig_arena *arena, const char *key)
{
    key += *key == IG_KEY_CAPTURE;
    char *shown = ig_arena_copy(arena, key, spelling_size(key));
    for (char *at = shown; at && (at = strchr(at, IG_KEY_NESTED));)
        *at = '.';
    return shown;
}

bool ig_name_is_reserved(const char *fold)
{
    return *fold == '_' &&
           (strcmp(fold, INGEST_SOURCE_FILE) == 0 || strcmp(fold, IG_RESCUED) == 0 ||
            strcmp(fold, INGEST_LOAD_ID) == 0 || strcmp(fold, INGEST_INGESTED_AT) == 0);
}
