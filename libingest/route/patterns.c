#include "route/patterns.h"

#include "base/buffer.h"
#include "base/text.h"
#include "format/unpack.h"
#include "route/glob.h"
#include "route/regex.h"

#include <stdlib.h>

typedef struct pattern {
    struct pattern *next;
    const char *rule;
    const char *text;
    ig_glob *glob; /* or */
    ig_regex *regex;
} pattern;

typedef struct router {
    pattern *first;
    ingest_buffer name; /* what the last captures point into */
} router;

static void free_patterns(pattern *each)
{
    while (each) {
        pattern *next = each->next;
        ig_glob_free(each->glob);
        ig_regex_free(each->regex);
        free(each);
        each = next;
    }
}

static ingest_status try_pattern(router *self, const pattern *each, const char *name, size_t size,
                                 bool *matched, ingest_route *route, ingest_error *err)
{
    if (each->glob) {
        *matched = ig_glob_matches(each->glob, name, size);
        return INGEST_OK;
    }
    if (!self->name.size)
        ig_buffer_text(&self->name, name);
    IG_TRY(ig_buffer_status(&self->name, err));
    ingest_status status = ig_regex_match(each->regex, self->name.data, size, matched, route, err);
    if (status == INGEST_ERR_CONFIG && err)
        ingest_fail(err, status, "rule \"%s\": %s", each->rule, err->message);
    return status;
}

static ingest_status route_name(void *context, const char *name, const void *, size_t,
                                ingest_route *route, ingest_error *err)
{
    router *self = context;
    ig_buffer_clear(&self->name);
    route->capture_count = 0;
    size_t size = strlen(name);
    size_t plain = ig_unpack_plain_length(name);
    for (const pattern *each = self->first; each; each = each->next) {
        /* The plain name goes first, so that compressing a file does not change its captures. */
        bool matched;
        IG_TRY(try_pattern(self, each, name, plain, &matched, route, err));
        if (!matched && plain != size)
            IG_TRY(try_pattern(self, each, name, size, &matched, route, err));
        if (matched) {
            route->rule = each->rule;
            break;
        }
    }
    return INGEST_OK;
}

/* The share, in thousandths, of the pattern's plain characters that the name has in order. */
static size_t likeness(const char *text, const char *name)
{
    size_t common[256] = {};
    size_t size = strnlen(name, IG_COUNT(common) - 1);
    size_t plain = 0;
    for (; *text; text++) {
        if (strchr("*?[]{}()<>^$+|\\", *text))
            continue;
        plain++;
        size_t diagonal = 0;
        for (size_t i = 1; i <= size; i++) {
            size_t above = common[i];
            if (ig_lower(*text) == ig_lower(name[i - 1]))
                common[i] = diagonal + 1;
            else if (common[i - 1] > above)
                common[i] = common[i - 1];
            diagonal = above;
        }
    }
    /* The constant keeps a short pattern such as "*.csv" from beating a long one with a slip. */
    return 1000 * common[size] / (plain + 8);
}

static void explain(void *context, const char *name, ingest_buffer *reason)
{
    const pattern *nearest = nullptr;
    size_t best = 0;
    for (const pattern *each = ((router *)context)->first; each; each = each->next) {
        size_t score = likeness(each->text, strchr(each->text, '/') ? name : ig_base_name(name));
        if (!nearest || score > best) {
            nearest = each;
            best = score;
        }
    }
    if (nearest)
        ig_buffer_format(reason, "the nearest rule is \"%s\", which takes %s%s", nearest->rule,
                         nearest->regex ? "the regex " : "", nearest->text);
}

static void destroy(void *context)
{
    router *self = context;
    free_patterns(self->first);
    ingest_buffer_free(&self->name);
    free(self);
}

ingest_status ig_patterns_new(ingest_router *out, ingest_error *err)
{
    static const ingest_router_vtable vtable = {
        .struct_size = sizeof vtable, .route = route_name, .destroy = destroy, .explain = explain};
    router *self = calloc(1, sizeof *self);
    if (!self)
        return ig_no_memory(err);
    *out = (ingest_router){&vtable, self};
    return INGEST_OK;
}

static pattern **end_of(pattern **list)
{
    while (*list)
        list = &(*list)->next;
    return list;
}

static ingest_status add_pattern(pattern **list, const char *rule, const char *text, bool is_regex,
                                 ingest_error *err)
{
    if (!text)
        return INGEST_OK;
    pattern *made = calloc(1, sizeof *made);
    if (!made)
        return ig_no_memory(err);
    *end_of(list) = made;
    made->rule = rule;
    made->text = text;
    return is_regex ? ig_regex_new(text, &made->regex, err) : ig_glob_new(text, &made->glob, err);
}

static ingest_status add_patterns(pattern **list, const ingest_rule *rule, ingest_error *err)
{
    /* The regex goes first, so that a name which both kinds claim still has its captures. */
    IG_TRY(add_pattern(list, rule->name, rule->regex, true, err));
    IG_TRY(add_pattern(list, rule->name, rule->match, false, err));
    for (const char *const *glob = rule->match_any; glob && *glob; glob++)
        IG_TRY(add_pattern(list, rule->name, *glob, false, err));
    return INGEST_OK;
}

ingest_status ig_patterns_add(void *router_self, const ingest_rule *rule, ingest_error *err)
{
    pattern *added = nullptr;
    ingest_status status = add_patterns(&added, rule, err);
    if (status == INGEST_OK)
        *end_of(&((router *)router_self)->first) = added;
    else
        free_patterns(added);
    return status;
}
