#include "route/glob.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/text.h"

#include <stdlib.h>
#include <utf8proc.h>

enum { MAX_PATTERN = 4096, MAX_CHOICES = 1024, MAX_NAME = 4096 };

/* A program is folded UTF-8 in which these bytes, which UTF-8 never holds, are the wildcards. */
enum {
    STAR = 0xF8,
    ANY_TEXT,    /* two stars */
    ANY_FOLDERS, /* two stars and a slash, where a folder's name could start */
    ANY_CHARACTER,
    SET, /* then a character pair for each range, and SET_END */
    NOT_SET,
    SET_END
};

/* One way through the pattern's braces. */
typedef struct choice {
    const uint8_t *program;
    size_t size; /* without the tail */
    size_t tail; /* plain bytes at the end, which are compared first */
    bool whole_path;
} choice;

struct ig_glob {
    ig_arena arena;
    ig_list choices;
    utf8proc_int32_t scratch[];
};

static utf8proc_int32_t fold_character(utf8proc_int32_t point, void *)
{
    return utf8proc_tolower(utf8proc_toupper(point));
}

static bool is_ascii(const char *text, size_t size)
{
    uint64_t seen = 0;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        seen |= word;
    }
    for (; at < size; at++)
        seen |= (uint8_t)text[at];
    return !(seen & 0x8080808080808080U);
}

/* One case, and accents composed, since macOS writes them apart. Else the text as it is. */
static const char *fold(ig_glob *glob, const char *text, size_t *size)
{
    const utf8proc_option_t options = UTF8PROC_COMPOSE | UTF8PROC_STABLE;
    utf8proc_ssize_t count =
        utf8proc_decompose_custom((const uint8_t *)text, (utf8proc_ssize_t)*size, glob->scratch,
                                  MAX_NAME, options, fold_character, nullptr);
    if (count < 0 || count >= MAX_NAME)
        return text;
    *size = (size_t)utf8proc_reencode(glob->scratch, count, options);
    return (const char *)glob->scratch;
}

static size_t character_size(const void *text, size_t size)
{
    size_t length = 1;
    while (length < size && (((const uint8_t *)text)[length] & 0xC0) == 0x80)
        length++;
    return length;
}

/* The "]" that closes the set at `open`, or the NUL. One that comes first is a member. */
static const char *set_end(const char *open)
{
    const char *first = open + 1 + (open[1] == '!' || open[1] == '^');
    return *first ? strchrnul(first + 1, ']') : first;
}

static void compile_set(ingest_buffer *program, const char *at, const char *end)
{
    bool negated = *at == '!' || *at == '^';
    ig_buffer_char(program, (char)(negated ? NOT_SET : SET));
    for (at += negated; at < end;) {
        size_t size = character_size(at, (size_t)(end - at));
        ig_buffer_add(program, at, size);
        if (at[size] == '-' && at + size + 1 < end) {
            at += size + 1;
            size = character_size(at, (size_t)(end - at));
        }
        ig_buffer_add(program, at, size);
        at += size;
    }
    ig_buffer_char(program, (char)SET_END);
}

/* Compile the stars at `at`, and give their last byte. */
static const char *compile_stars(ingest_buffer *program, const char *at, bool starts_name)
{
    size_t stars = strspn(at, "*");
    bool folders = stars > 1 && starts_name && at[stars] == '/';
    ig_buffer_char(program, (char)(folders ? ANY_FOLDERS : stars > 1 ? ANY_TEXT : STAR));
    return at + stars - !folders;
}

/* `text` has no braces left, and its sets are closed. */
static bool add_choice(ig_glob *glob, const char *text)
{
    choice *made = ig_arena_alloc(&glob->arena, sizeof *made);
    if (!ig_list_add(&glob->choices, &glob->arena, made))
        return false;
    made->whole_path = strchr(text, '/') != nullptr;
    text += ig_starts_with(text, "./") ? 2 : *text == '/';
    ingest_buffer program = {};
    for (const char *at = text; *at; at++) {
        if (*at == '*') {
            at = compile_stars(&program, at, at == text || at[-1] == '/');
        } else if (*at == '?') {
            ig_buffer_char(&program, (char)ANY_CHARACTER);
        } else if (*at == '[') {
            compile_set(&program, at + 1, set_end(at));
            at = set_end(at);
        } else {
            at += *at == '\\' && at[1];
            ig_buffer_char(&program, *at);
            continue;
        }
        made->size = program.size;
    }
    made->tail = program.size - made->size;
    if (!program.failed)
        made->program = (uint8_t *)ig_arena_copy(&glob->arena, program.data, program.size);
    ingest_buffer_free(&program);
    return made->program != nullptr;
}

/* The first of `wanted` outside sets, escapes and inner braces; else an unclosed "[" or the NUL. */
static const char *find_outside(const char *at, const char *wanted)
{
    for (size_t depth = 0; *at && (depth || !strchr(wanted, *at)); at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '[' && !*set_end(at))
            break;
        else if (*at == '[')
            at = set_end(at);
        else if (*at == '{')
            depth++;
        else if (*at == '}' && depth)
            depth--;
    }
    return at;
}

static ingest_status refuse(ingest_error *err, const char *pattern, const char *why)
{
    return ingest_fail(err, INGEST_ERR_CONFIG, "the pattern \"%.200s\" %s", pattern, why);
}

/* Work off a list of texts, in which each one with braces adds a text for each of their parts. */
static ingest_status expand(ig_glob *glob, const char *pattern, ig_list *texts, ig_arena *arena,
                            ingest_error *err)
{
    for (size_t i = 0; i < texts->count; i++) {
        const char *text = texts->items[i];
        const char *open = find_outside(text, "{");
        const char *close = *open == '{' ? find_outside(open + 1, "}") : open;
        if (*close == '[')
            return refuse(err, pattern, "has a [ with no ]; write \\[ for the character itself");
        if (*open && !*close)
            return refuse(err, pattern, "has a { with no }; write \\{ for the character itself");
        if (texts->count > 2 * MAX_CHOICES)
            return refuse(err, pattern, "has too many {a,b} choices; use * or a regex");
        if (!*open && !add_choice(glob, text))
            return ig_no_memory(err);
        for (const char *part = open, *end; part < close; part = end) {
            end = find_outside(++part, ",}");
            if (!ig_list_add(texts, arena,
                             ig_arena_format(arena, "%.*s%.*s%s", (int)(open - text), text,
                                             (int)(end - part), part, close + 1)))
                return ig_no_memory(err);
        }
    }
    return INGEST_OK;
}

ingest_status ig_glob_new(const char *pattern, ig_glob **out, ingest_error *err)
{
    *out = nullptr;
    size_t size = strlen(pattern);
    if (!size || size >= MAX_PATTERN || ig_utf8_valid(pattern, size) != size)
        return refuse(err, pattern, "must be from 1 to 4,095 bytes of UTF-8");
    ig_glob *glob = malloc(sizeof *glob + MAX_NAME * sizeof *glob->scratch);
    if (!glob)
        return ig_no_memory(err);
    memset(glob, 0, sizeof *glob);
    ig_arena arena = {};
    ig_list texts = {};
    const char *folded = fold(glob, pattern, &size);
    ingest_status status = ig_list_add(&texts, &arena, ig_arena_copy(&arena, folded, size))
                               ? expand(glob, pattern, &texts, &arena, err)
                               : ig_no_memory(err);
    ig_arena_free(&arena);
    if (status == INGEST_OK)
        *out = glob;
    else
        ig_glob_free(glob);
    return status;
}

/* A number that sorts as the character does. */
static uint32_t take_character(const uint8_t **at, size_t size)
{
    uint32_t value = 0;
    for (size = character_size(*at, size); size; size--)
        value = value << 8 | *(*at)++;
    return value < 0x80 ? (uint32_t)ig_lower((char)value) : value;
}

/* Match one item that is no star, moving past it and what it matched. */
static bool match_one(const uint8_t **program, const uint8_t **name, const uint8_t *end)
{
    uint8_t item = *(*program)++;
    if (item < STAR)
        return item == (uint8_t)ig_lower((char)*(*name)++);
    uint32_t character = take_character(name, (size_t)(end - *name));
    if (character == '/' || item == ANY_CHARACTER)
        return character != '/';
    bool member = false;
    while (**program != SET_END) {
        uint32_t low = take_character(program, 4);
        uint32_t high = take_character(program, 4);
        member |= low <= character && character <= high;
    }
    ++*program;
    return member == (item == SET);
}

/* Where to go on from, once a wildcard has taken more of the name. */
typedef struct retry {
    const uint8_t *program, *name;
} retry;

static bool take_more(retry *wildcard, const uint8_t *end)
{
    if (wildcard->name == end)
        return false;
    size_t left = (size_t)(end - wildcard->name);
    uint8_t kind = wildcard->program[-1];
    if (kind == ANY_FOLDERS) {
        const uint8_t *slash = memchr(wildcard->name, '/', left);
        wildcard->name = slash ? slash + 1 : end;
        return slash != nullptr;
    }
    if (kind == STAR && *wildcard->name == '/')
        return false;
    wildcard->name += character_size(wildcard->name, left);
    return true;
}

/* Only the latest star of each kind is ever retried, so the time cannot grow exponentially. */
static bool run(const choice *pattern, const uint8_t *name, const uint8_t *end)
{
    const uint8_t *at = pattern->program;
    const uint8_t *stop = at + pattern->size;
    retry star = {};
    retry wide = {};
    while (at < stop || name < end) {
        if (at < stop && *at == STAR) {
            star = (retry){++at, name};
            if (at == stop && (!pattern->whole_path || !memchr(name, '/', (size_t)(end - name))))
                return true;
        } else if (at < stop && (*at == ANY_TEXT || *at == ANY_FOLDERS)) {
            wide = (retry){++at, name};
            star.program = nullptr;
        } else if (at == stop || name == end || !match_one(&at, &name, end)) {
            if (!star.program || !take_more(&star, end))
                star.program = nullptr;
            const retry *from = star.program ? &star : &wide;
            if (!from->program || (from == &wide && !take_more(&wide, end)))
                return false;
            at = from->program;
            name = from->name;
        }
    }
    return true;
}

bool ig_glob_matches(ig_glob *glob, const char *name, size_t size)
{
    if (!is_ascii(name, size))
        name = fold(glob, name, &size);
    const char *slash = memrchr(name, '/', size);
    const char *end = name + size;
    for (size_t i = 0; i < glob->choices.count; i++) {
        const choice *pattern = glob->choices.items[i];
        const char *start = slash && !pattern->whole_path ? slash + 1 : name;
        if ((size_t)(end - start) >= pattern->tail &&
            ig_equal_fold(end - pattern->tail, (const char *)pattern->program + pattern->size,
                          pattern->tail) &&
            run(pattern, (const uint8_t *)start, (const uint8_t *)end - pattern->tail))
            return true;
    }
    return false;
}

void ig_glob_free(ig_glob *glob)
{
    if (glob)
        ig_arena_free(&glob->arena);
    free(glob);
}
