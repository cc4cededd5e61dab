#include "engine/search.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/sized.h"
#include "base/text.h"
#include "engine/catch_up.h"
#include "engine/journal.h"
#include "route/glob.h"

#include <stdlib.h>

enum { MEMBERS = 4 };

/* A member that must have a given value. */
typedef struct condition {
    const char *key;
    ingest_buffer quoted;
    ingest_buffer tag;
} condition;

typedef struct search {
    ig_arena arena;
    condition conditions[MEMBERS];
    size_t condition_count;
    int64_t since;
    ig_glob *glob;
    ig_list literals; /* text that every name matching the glob holds, in lower case */
    ig_list pages;    /* that may hold a match */
    ig_map named;     /* pages that mention a matching file */
    ingest_buffer lines;
    ingest_record_fn each;
    void *context;
} search;

static bool is_plain(char c)
{
    return c >= ' ' && c <= '~' && !strchr("*?[]{}\\\"/", c);
}

static void find_literals(search *wanted, const char *glob)
{
    /* After a class, alternatives or an escape, it takes a glob parser to tell what is literal. */
    size_t end = strcspn(glob, "[{\\");
    for (size_t at = 0; at < end; at++) {
        size_t start = at;
        while (at < end && is_plain(glob[at]))
            at++;
        char *literal =
            at > start ? ig_arena_copy(&wanted->arena, glob + start, at - start) : nullptr;
        for (char *c = literal; c && *c; c++)
            *c = ig_lower(*c);
        ig_list_add(&wanted->literals, &wanted->arena, literal);
    }
}

static ingest_status require(search *wanted, const char *key, const char *value, ingest_error *err)
{
    if (!value)
        return INGEST_OK;
    condition *next = &wanted->conditions[wanted->condition_count++];
    next->key = key;
    ig_json_string(&next->quoted, value, strlen(value));
    IG_TRY(ig_buffer_status(&next->quoted, err));
    ig_journal_tag(&next->tag, key, next->quoted.data + 1, next->quoted.size - 2);
    return ig_buffer_status(&next->tag, err);
}

static ingest_status check_kind(const char *name, ingest_error *err)
{
    ingest_error said;
    ingest_fail(&said, INGEST_ERR_CONFIG, "\"%s\" is not an event", name);
    for (size_t i = 0; i < IG_EVENT_KINDS; i++) {
        if (strcmp(name, ig_event_kinds[i]) == 0)
            return INGEST_OK;
        ingest_fail(&said, INGEST_ERR_CONFIG, "%s%s%s", said.message, i ? ", " : "; use ",
                    ig_event_kinds[i]);
    }
    return ingest_fail(err, INGEST_ERR_CONFIG, "%s", said.message);
}

static ingest_status compile(search *wanted, const ingest_audit_filter *filter, ingest_error *err)
{
    ingest_outcome outcome;
    if (filter->outcome && !ig_outcome_parse(filter->outcome, &outcome))
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "\"%s\" is not an outcome; use loaded, duplicate, unmatched, skipped, "
                           "waiting, rejected or failed",
                           filter->outcome);
    if (filter->event)
        IG_TRY(check_kind(filter->event, err));
    int64_t ago;
    if (filter->since && ig_parse_duration(filter->since, &ago))
        wanted->since = ig_now() - ago;
    else if (filter->since && !ig_parse_time(filter->since, &wanted->since))
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "\"%s\" is not a time; write 2025-10-02, 2025-10-02T09:30:00Z or 12h",
                           filter->since);
    IG_TRY(require(wanted, "event", filter->event, err));
    IG_TRY(require(wanted, "run", filter->run, err));
    IG_TRY(require(wanted, "rule", filter->rule, err));
    IG_TRY(require(wanted, "outcome", filter->outcome, err));
    if (filter->file) {
        IG_TRY(ig_glob_new(filter->file, &wanted->glob, err));
        find_literals(wanted, filter->file);
    }
    return ig_arena_status(&wanted->arena, err);
}

static ingest_status note_if_named(void *context, const char *key, const char *names, size_t size,
                                   ingest_error *err)
{
    search *wanted = context;
    for (size_t i = wanted->literals.count; i--;)
        if (!strstr(names, wanted->literals.items[i]))
            return INGEST_OK;
    for (ingest_record name = {}; ig_event_next(names, size, &name);) {
        if (memchr(name.json, '\\', name.size) ||
            ig_glob_matches(wanted->glob, name.json, name.size)) {
            const char *page = ig_arena_text(&wanted->arena, ig_base_name(key));
            return ig_map_put(&wanted->named, page, page) ? INGEST_OK : ig_no_memory(err);
        }
    }
    return INGEST_OK;
}

static ingest_status note_if_tagged(void *context, const char *key, const char *tags, size_t,
                                    ingest_error *err)
{
    search *wanted = context;
    const char *page = ig_base_name(key);
    if (strtoll(tags, nullptr, 10) < wanted->since ||
        (wanted->glob && !ig_map_get(&wanted->named, page)))
        return INGEST_OK;
    for (size_t i = 0; i < wanted->condition_count; i++)
        if (!strstr(tags, wanted->conditions[i].tag.data))
            return INGEST_OK;
    ig_list_add(&wanted->pages, &wanted->arena,
                ig_arena_format(&wanted->arena, IG_JOURNAL_EVENTS "%s", page));
    return ig_arena_status(&wanted->arena, err);
}

static ingest_status match_file(search *wanted, const ingest_record *event, bool *matches,
                                ingest_error *err)
{
    size_t size;
    const char *name = ig_event_file(event, &size);
    if (!name || !memchr(name, '\\', size)) {
        *matches = name && ig_glob_matches(wanted->glob, name, size);
        return INGEST_OK;
    }
    cJSON *plain = cJSON_ParseWithLength(name - 1, size + 2);
    if (!plain)
        return ig_no_memory(err);
    *matches = ig_glob_matches(wanted->glob, plain->valuestring, strlen(plain->valuestring));
    cJSON_Delete(plain);
    return INGEST_OK;
}

static bool meets_conditions(const search *wanted, const ingest_record *event)
{
    for (size_t i = 0; i < wanted->condition_count; i++) {
        const ingest_buffer *quoted = &wanted->conditions[i].quoted;
        size_t size;
        const char *value = ig_event_member(event, wanted->conditions[i].key, &size);
        if (!value || size + 2 != quoted->size || memcmp(value, quoted->data + 1, size) != 0)
            return false;
    }
    return !wanted->since || ig_event_time(event) >= wanted->since;
}

static ingest_status report_matches(void *context, const char *key, const char *events, size_t size,
                                    ingest_error *err)
{
    search *wanted = context;
    ingest_buffer *lines = &wanted->lines;
    ingest_record event = {.number = ig_journal_lines(key, events, size, lines) - 1};
    IG_TRY(ig_buffer_status(lines, err));
    while (ig_event_next(lines->data, lines->size, &event)) {
        bool matches = meets_conditions(wanted, &event);
        if (matches && wanted->glob)
            IG_TRY(match_file(wanted, &event, &matches, err));
        if (matches)
            IG_TRY(wanted->each(wanted->context, &event, err));
    }
    return INGEST_OK;
}

static ingest_status run_search(ig_command *command, search *wanted, ingest_error *err)
{
    if (wanted->glob)
        IG_TRY(ig_store_scan(command, IG_JOURNAL_NAMES, nullptr, note_if_named, wanted, err));
    IG_TRY(ig_store_scan(command, IG_JOURNAL_TAGS, nullptr, note_if_tagged, wanted, err));
    for (size_t i = 0; i < wanted->pages.count; i++) {
        IG_TRY(ig_command_check(command, err));
        IG_TRY(command->store.vtable->get(command->store.self,
                                          (const char *const *)&wanted->pages.items[i], 1,
                                          report_matches, wanted, err));
    }
    return INGEST_OK;
}

ingest_status ig_search(ig_command *command, const ingest_audit_filter *filter,
                        ingest_record_fn each, void *context, ingest_error *err)
{
    search wanted = {.each = each, .context = context};
    ingest_status status = compile(&wanted, filter, err);
    if (status == INGEST_OK)
        status = run_search(command, &wanted, err);
    for (size_t i = 0; i < wanted.condition_count; i++) {
        ingest_buffer_free(&wanted.conditions[i].quoted);
        ingest_buffer_free(&wanted.conditions[i].tag);
    }
    if (wanted.glob)
        ig_glob_free(wanted.glob);
    ig_map_free(&wanted.named);
    ingest_buffer_free(&wanted.lines);
    ig_arena_free(&wanted.arena);
    return status;
}

typedef struct request {
    ingest_audit_filter filter;
    ingest_record_fn each;
    void *context;
} request;

static ingest_status audit(ig_command *command, void *context, ingest_error *err)
{
    const request *asked = context;
    IG_TRY(ig_catch_up_all(command, err));
    return ig_search(command, &asked->filter, asked->each, asked->context, err);
}

ingest_status ingest_audit(ingest_engine *engine, const ingest_audit_filter *filter,
                           ingest_record_fn each, void *context, ingest_error *err)
{
    request asked = {.each = each, .context = context};
    if (filter)
        ig_sized_copy(&asked.filter, sizeof asked.filter, filter);
    return ig_command_do(engine, "audit", IG_LOOKING, audit, &asked, nullptr, err);
}
