/* ingest_propose_config: one rule for each family of names in a folder. */
#include "base/json.h"
#include "base/map.h"
#include "base/text.h"
#include "config/location.h"
#include "format/unpack.h"

#include <stdlib.h>

enum { LONGEST_STEM = 100 };

/* Files whose names are alike up to where a date or serial number starts. */
typedef struct family {
    const char *stem;
    const char *extension;
    const char *glob;
} family;

typedef struct survey {
    ig_arena *arena;
    ig_map by_glob; /* in lower case, as matching ignores case */
    ig_list families;
} survey;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_separator(char c)
{
    return c && strchr("_-. (", c);
}

/* The stem ends at the first number after a word, so "311_Requests_20251002" has "311_Requests". */
static size_t stem_length(const char *name, size_t size)
{
    if (strspn(name, "0123456789") >= 4)
        return 0;
    bool after_word = false;
    for (size_t at = 0; at < size; at++) {
        size_t part = strcspn(name + at, "_-. (");
        size_t digits = strspn(name + at, "0123456789");
        bool starts_part = at && is_separator(name[at - 1]);
        bool hex_id = part >= 8 && strspn(name + at, "0123456789abcdefABCDEF") >= part &&
                      strcspn(name + at, "0123456789") < part;
        bool number = digits && (starts_part || digits >= 4 || at + digits == size);
        if (((!at || starts_part) && hex_id) || (after_word && number))
            size = at;
        after_word |= !is_digit(name[at]) && !is_separator(name[at]);
    }
    while (size && is_separator(name[size - 1]))
        size--;
    return after_word ? ig_utf8_cut(name, size, LONGEST_STEM) : 0;
}

static const char *loadable_extension(const char *name, size_t size)
{
    static const char *const extensions[] = {".csv", ".tsv", ".json", ".jsonl", ".ndjson"};
    for (size_t i = 0; i < IG_COUNT(extensions); i++)
        if (ig_ends_with_fold(name, size, extensions[i]))
            return extensions[i];
    return nullptr;
}

static char *lower_case(char *text)
{
    for (char *at = text; at && *at; at++)
        *at = ig_lower(*at);
    return text;
}

static ingest_status note_file(void *context, const ingest_entry *entry, ingest_error *err)
{
    survey *seen = context;
    const char *name = ig_base_name(entry->name);
    size_t size = ig_unpack_plain_length(name);
    const char *extension = loadable_extension(name, size);
    if (!extension || entry->special || *entry->name == '.' || strstr(entry->name, "/.") ||
        ig_starts_with(name, "~$"))
        return INGEST_OK;
    size = ig_utf8_valid(name, stem_length(name, size - strlen(extension)));
    char stem[LONGEST_STEM + 1] = "";
    for (size_t i = 0; i < size; i++) /* a "?" also matches what is special in a glob or config */
        stem[i] = (char)(strchr("*[]{}\\$", name[i]) ? '?' : name[i]);
    char key[sizeof stem + 16];
    stpcpy(stpcpy(stpcpy(key, stem), "*"), extension);
    if (ig_map_get(&seen->by_glob, lower_case(key)))
        return INGEST_OK;

    family *found = ig_arena_alloc(seen->arena, sizeof *found);
    if (!ig_list_add(&seen->families, seen->arena, found) ||
        !ig_map_put(&seen->by_glob, ig_arena_text(seen->arena, key), found))
        return ig_no_memory(err);
    *found = (family){ig_arena_text(seen->arena, stem), extension,
                      ig_arena_format(seen->arena, "%s*%s", stem, extension)};
    return ig_arena_status(seen->arena, err);
}

/* Alphabetical, but "sales_eu" comes before "sales", whose glob would otherwise claim its files. */
static int compare_families(const void *a, const void *b)
{
    const family *first = *(family *const *)a, *second = *(family *const *)b;
    for (const char *x = first->stem, *y = second->stem; *x || *y; x++, y++) {
        int left = *x ? (unsigned char)ig_lower(*x) : 256;
        int right = *y ? (unsigned char)ig_lower(*y) : 256;
        if (left != right)
            return left - right;
    }
    return strcmp(first->extension, second->extension);
}

/* A name that no earlier family has. NULL when memory runs out. */
static const char *name_rule(ig_arena *arena, ig_map *taken, const family *found)
{
    char plain[LONGEST_STEM + 1];
    size_t size = 0;
    for (const char *at = found->stem; *at; at++) {
        char c = ig_lower(*at);
        if (is_digit(c) || (c >= 'a' && c <= 'z') || (c & 0x80))
            plain[size++] = c;
        else if (size && plain[size - 1] != '_')
            plain[size++] = '_';
    }
    plain[size - (size && plain[size - 1] == '_')] = '\0';
    const char *stem = *plain ? plain : "data";
    const char *name = ig_arena_text(arena, stem);
    if (name && ig_map_get(taken, name))
        name = ig_arena_format(arena, "%s_%s", stem, found->extension + 1);
    while (name && ig_map_get(taken, name))
        name = ig_arena_format(arena, "%s_%zu", name, taken->count + 1);
    return ig_map_put(taken, name, found) ? name : nullptr;
}

/* As a config's text, in which "${" would start a variable. */
static void write_text(ingest_buffer *out, const char *text)
{
    ingest_buffer escaped = {};
    ig_buffer_text(&escaped, "");
    for (; *text; text++)
        ig_buffer_format(&escaped, ig_starts_with(text, "${") ? "$%c" : "%c", *text);
    ig_json_string(out, escaped.data, escaped.size);
    out->failed |= escaped.failed;
    ingest_buffer_free(&escaped);
}

static ingest_status write_config(survey *seen, const char *inbox, ingest_buffer *out,
                                  ingest_error *err)
{
    ig_map taken = {};
    ig_buffer_text(out, "{\n  \"inbox\": ");
    write_text(out, inbox);
    ig_buffer_text(out, ",\n  \"rules\": [");
    for (size_t i = 0; i < seen->families.count && !out->failed; i++) {
        const family *found = seen->families.items[i];
        const char *name = name_rule(seen->arena, &taken, found);
        out->failed |= !name;
        ig_buffer_format(out, "%s\n    { \"name\": \"%s\", \"match\": ", i ? "," : "",
                         name ? name : "");
        write_text(out, found->glob);
        ig_buffer_text(out, " }");
    }
    ig_buffer_text(out, "\n  ]\n}\n");
    ig_map_free(&taken);
    return ig_buffer_status(out, err);
}

static ingest_status propose(ingest_engine *engine, const char *inbox, survey *seen,
                             ingest_buffer *out, ingest_error *err)
{
    const ingest_storage *storage = engine->inbox.storage;
    IG_TRY(storage->vtable->list(storage->self, engine->inbox.path, nullptr, INGEST_LIST_RECURSIVE,
                                 note_file, seen, err));
    if (!seen->families.count)
        return ingest_fail(
            err, INGEST_ERR_CONFIG,
            "%s holds no CSV or JSON files to make rules from; put a few there first",
            engine->inbox.path);
    qsort(seen->families.items, seen->families.count, sizeof *seen->families.items,
          compare_families);
    return write_config(seen, inbox, out, err);
}

ingest_status ingest_propose_config(const char *base, const char *inbox, ingest_buffer *out,
                                    ingest_error *err)
{
    /* Opening an engine on the defaults also shows that they will work with this inbox. */
    ingest_options options = {.struct_size = sizeof options, .base = base};
    ingest_engine *engine;
    IG_TRY(ingest_open(inbox, &options, &engine, err));
    survey seen = {.arena = &engine->arena};
    ingest_status status = propose(engine, inbox, &seen, out, err);
    ig_map_free(&seen.by_glob);
    ingest_close(engine);
    return status;
}
