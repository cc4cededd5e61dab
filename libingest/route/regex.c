#include "route/regex.h"

#include "base/error.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

/* Some milliseconds of backtracking; a name is far too short to need as much honestly. */
enum { MATCH_LIMIT = 1000000 };

struct ig_regex {
    pcre2_code *code;
    pcre2_match_data *found;
    pcre2_match_context *limits;
    bool whole_path;
    size_t group_count;
    struct {
        const char *name;
        size_t number;
    } groups[INGEST_MAX_CAPTURES]; /* in the pattern's order */
};

static bool has_own_anchor(const char *pattern)
{
    size_t size = strlen(pattern);
    return *pattern == '^' || (size > 1 && pattern[size - 1] == '$' && pattern[size - 2] != '\\');
}

static ingest_status compile(ig_regex *regex, const char *pattern, ingest_error *err)
{
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF | PCRE2_CASELESS |
                       PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C;
    if (!has_own_anchor(pattern))
        options |= PCRE2_ANCHORED | PCRE2_ENDANCHORED;
    int code;
    PCRE2_SIZE offset;
    regex->code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &code, &offset, nullptr);
    if (!regex->code && code != PCRE2_ERROR_HEAP_FAILED) {
        PCRE2_UCHAR why[160];
        pcre2_get_error_message(code, why, sizeof why);
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "the regex \"%.200s\" is wrong at offset %zu: %s", pattern,
                           (size_t)offset, (const char *)why);
    }
    if (!regex->code)
        return ig_no_memory(err);
    /* Where this fails, PCRE2 interprets the pattern. */
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
    regex->found = pcre2_match_data_create_from_pattern(regex->code, nullptr);
    regex->limits = pcre2_match_context_create(nullptr);
    if (!regex->found || !regex->limits)
        return ig_no_memory(err);
    pcre2_set_match_limit(regex->limits, MATCH_LIMIT);
    return INGEST_OK;
}

static ingest_status list_groups(ig_regex *regex, ingest_error *err)
{
    uint32_t count;
    uint32_t entry_size;
    PCRE2_SPTR entry;
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMETABLE, &entry);
    if (count > INGEST_MAX_CAPTURES)
        return ingest_fail(err, INGEST_ERR_CONFIG, "a regex may have at most %d named groups",
                           INGEST_MAX_CAPTURES);
    for (; regex->group_count < count; entry += entry_size) {
        const char *name = (const char *)entry + 2;
        if (regex->group_count && strcmp(name, name - entry_size) == 0)
            return ingest_fail(err, INGEST_ERR_CONFIG, "the regex has two groups named \"%s\"",
                               name);
        size_t number = (size_t)entry[0] << 8 | entry[1];
        size_t at = regex->group_count++;
        for (; at && regex->groups[at - 1].number > number; at--)
            regex->groups[at] = regex->groups[at - 1];
        regex->groups[at].name = name;
        regex->groups[at].number = number;
    }
    return INGEST_OK;
}

ingest_status ig_regex_new(const char *pattern, ig_regex **out, ingest_error *err)
{
    *out = nullptr;
    ig_regex *regex = calloc(1, sizeof *regex);
    if (!regex)
        return ig_no_memory(err);
    regex->whole_path = strchr(pattern, '/') != nullptr;
    ingest_status status = compile(regex, pattern, err);
    if (status == INGEST_OK)
        status = list_groups(regex, err);
    if (status == INGEST_OK)
        *out = regex;
    else
        ig_regex_free(regex);
    return status;
}

ingest_status ig_regex_match(ig_regex *regex, const char *name, size_t size, bool *matched,
                             ingest_route *route, ingest_error *err)
{
    const char *slash = regex->whole_path ? nullptr : memrchr(name, '/', size);
    const char *subject = slash ? slash + 1 : name;
    int result = pcre2_match(regex->code, (PCRE2_SPTR)subject, size - (size_t)(subject - name), 0,
                             0, regex->found, regex->limits);
    *matched = result >= 0;
    if (result == PCRE2_ERROR_NOMATCH)
        return INGEST_OK;
    if (result == PCRE2_ERROR_NOMEMORY)
        return ig_no_memory(err);
    if (result < 0)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "the regex takes too long on this name; simplify nested repeats such "
                           "as (a+)+");
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regex->found);
    route->capture_count = regex->group_count;
    for (size_t i = 0; i < regex->group_count; i++) {
        const PCRE2_SIZE *span = offsets + 2 * regex->groups[i].number;
        bool set = regex->groups[i].number < (size_t)result && span[0] != PCRE2_UNSET;
        route->captures[i] = (ingest_capture){
            regex->groups[i].name, set ? subject + span[0] : nullptr, set ? span[1] - span[0] : 0};
    }
    return INGEST_OK;
}

void ig_regex_free(ig_regex *regex)
{
    if (!regex)
        return;
    pcre2_match_context_free(regex->limits);
    pcre2_match_data_free(regex->found);
    pcre2_code_free(regex->code);
    free(regex);
}
