#include "audit/notice.h"

#include "base/json.h"
#include "base/text.h"

/* Teams takes 28 KB, and JSON can double the text. */
enum { MOST_LISTED = 20, LISTED_BYTES = 8000, LONGEST_PART = 1200 };

static const char program[] = "ingestctl ";

typedef struct trouble {
    const char *file, *rule, *cause, *fix;
    size_t size;
} trouble;

const char *ig_trouble_name(ig_trouble_kind kind)
{
    static const char *const names[] = {"failed", "rejected", "late", "unmatched", "drift"};
    return names[kind];
}

/* IG_TROUBLE_KINDS for an event that is none. */
static ig_trouble_kind kind_of(const cJSON *event)
{
    const char *name = ig_json_get_text(event, "event");
    if (name && strcmp(name, "problem") == 0)
        return IG_TROUBLE_FAILED;
    if (name && strcmp(name, "file") == 0)
        name = ig_json_get_text(event, "outcome");
    if (!name || cJSON_IsTrue(ig_json_get(event, "initial")))
        return IG_TROUBLE_KINDS;
    ig_trouble_kind kind = 0;
    while (kind < IG_TROUBLE_KINDS && strcmp(name, ig_trouble_name(kind)) != 0)
        kind++;
    return kind;
}

/* A copy that stays on one line and is not too long, so that no name can pose as other text. */
static const char *keep(ig_notice *notice, const char *text, size_t *total)
{
    if (!text)
        return nullptr;
    ingest_buffer line = {};
    size_t size = ig_utf8_cut(text, strlen(text), LONGEST_PART);
    for (size_t i = 0; i < size; i++)
        ig_buffer_char(&line,
                       (char)((unsigned char)text[i] < ' ' || text[i] == 0x7F ? '?' : text[i]));
    ig_buffer_text(&line, text[size] ? "..." : "");
    notice->arena.failed |= line.failed;
    const char *copy = ig_arena_copy(&notice->arena, line.data, line.size);
    *total += line.size;
    ingest_buffer_free(&line);
    return copy;
}

static void describe_drift(const cJSON *event, ingest_buffer *out)
{
    static const struct {
        const char *key, *before, *after;
    } parts[] = {{"column", "column \"", "\": "},
                 {"change", "", ""},
                 {"from", ", from ", ""},
                 {"to", ", now ", ""},
                 {"value", ", because of the value \"", "\""}};
    for (size_t i = 0; i < IG_COUNT(parts); i++) {
        const char *text = ig_json_get_text(event, parts[i].key);
        if (text)
            ig_buffer_format(out, "%s%s%s", parts[i].before, text, parts[i].after);
    }
    if (ig_json_get_int(event, "line") > 0) {
        ig_buffer_text(out, " on line ");
        ig_buffer_int(out, ig_json_get_int(event, "line"));
    }
}

/* With the config, so that the command works from any folder. A space follows it. */
static void add_program(const ig_notice *notice, ingest_buffer *out)
{
    ig_buffer_text(out, program);
    if (notice->source.config) {
        ig_buffer_text(out, "-c ");
        ig_shell_word(out, notice->source.config);
        ig_buffer_char(out, ' ');
    }
}

static void repeat_fix(const ig_notice *notice, const char *fix, ingest_buffer *out)
{
    const char *command = strstr(fix, program);
    if (command) {
        ig_buffer_add(out, fix, (size_t)(command - fix));
        add_program(notice, out);
    }
    ig_buffer_text(out, command ? command + strlen(program) : fix);
}

static void suggest_fix(const ig_notice *notice, ig_trouble_kind kind, const cJSON *event,
                        ingest_buffer *out)
{
    static const struct {
        const char *advice, *command, *argument_key;
    } fixes[] = {
        [IG_TROUBLE_FAILED] = {"remove the cause, then wait for the next run or: ", "run", nullptr},
        [IG_TROUBLE_REJECTED] = {"correct the file or its rule, then: ", "retry", "name"},
        [IG_TROUBLE_LATE] = {"ask the sender, and look for held files with: ", "status", nullptr},
        [IG_TROUBLE_UNMATCHED] = {"add a rule that claims it, then: ", "retry", "name"},
        [IG_TROUBLE_DRIFT] = {"the rows are loaded; review the columns with: ", "schema", "rule"},
    };
    const char *key = fixes[kind].argument_key;
    ig_buffer_text(out, fixes[kind].advice);
    add_program(notice, out);
    ig_buffer_text(out, fixes[kind].command);
    const char *argument = key ? ig_json_get_text(event, key) : nullptr;
    if (argument) {
        ig_buffer_text(out, *argument == '-' ? " -- " : " ");
        ig_shell_word(out, argument);
    }
}

static void add_trouble(ig_notice *notice, ig_trouble_kind kind, const cJSON *event)
{
    trouble *made = ig_arena_alloc(&notice->arena, sizeof *made);
    if (!ig_list_add(&notice->troubles[kind], &notice->arena, made))
        return;
    bool drift = kind == IG_TROUBLE_DRIFT;
    const char *fix = ig_json_get_text(event, "fix");
    ingest_buffer change = {};
    ingest_buffer suggestion = {};
    if (drift)
        describe_drift(event, &change);
    if (fix)
        repeat_fix(notice, fix, &suggestion);
    else
        suggest_fix(notice, kind, event, &suggestion);
    made->file = keep(notice, ig_json_get_text(event, drift ? "file" : "name"), &made->size);
    made->rule = keep(notice, ig_json_get_text(event, "rule"), &made->size);
    made->cause =
        keep(notice, drift ? change.data : ig_json_get_text(event, "reason"), &made->size);
    made->fix = keep(notice, suggestion.data, &made->size);
    notice->run = ig_arena_text(&notice->arena, ig_json_get_text(event, "run"));
    notice->arena.failed |= change.failed || suggestion.failed;
    ingest_buffer_free(&change);
    ingest_buffer_free(&suggestion);
}

ingest_status ig_notice_add(ig_notice *notice, const ingest_record *record, ingest_error *err)
{
    cJSON *event = cJSON_ParseWithLength(record->json, record->size);
    if (!event)
        return ig_no_memory(err);
    ig_trouble_kind kind = kind_of(event);
    if (kind < IG_TROUBLE_KINDS && notice->wanted >> kind & 1 &&
        notice->counts[kind]++ < MOST_LISTED)
        add_trouble(notice, kind, event);
    cJSON_Delete(event);
    return ig_arena_status(&notice->arena, err);
}

size_t ig_notice_count(const ig_notice *notice)
{
    size_t count = 0;
    for (ig_trouble_kind kind = 0; kind < IG_TROUBLE_KINDS; kind++)
        count += notice->counts[kind];
    return count;
}

/* Share the room out by turns, so that a flood of one kind hides no other. Gives the total. */
static size_t choose_listed(const ig_notice *notice, size_t listed[IG_TROUBLE_KINDS])
{
    size_t total = 0;
    size_t bytes = 0;
    memset(listed, 0, IG_TROUBLE_KINDS * sizeof *listed);
    for (size_t turn = 0; turn < MOST_LISTED; turn++) {
        for (ig_trouble_kind kind = 0; kind < IG_TROUBLE_KINDS; kind++) {
            if (turn >= notice->troubles[kind].count)
                continue;
            bytes += ((const trouble *)notice->troubles[kind].items[turn])->size;
            if (total == MOST_LISTED || bytes > LISTED_BYTES)
                return total;
            listed[kind]++;
            total++;
        }
    }
    return total;
}

static const char *severity(const ig_notice *notice)
{
    return notice->counts[IG_TROUBLE_FAILED] || notice->counts[IG_TROUBLE_REJECTED] ? "error"
                                                                                    : "warning";
}

void ig_notice_title(const ig_notice *notice, ingest_buffer *out)
{
    ig_buffer_format(out, "libingest %s", severity(notice));
    const char *before = ": ";
    for (ig_trouble_kind kind = 0; kind < IG_TROUBLE_KINDS; kind++) {
        if (!notice->counts[kind])
            continue;
        ig_buffer_format(out, "%s%zu %s", before, notice->counts[kind], ig_trouble_name(kind));
        before = ", ";
    }
}

static void trouble_text(const trouble *each, ig_trouble_kind kind, ingest_buffer *out)
{
    ig_buffer_format(out, "\n%s:", ig_trouble_name(kind));
    if (each->file)
        ig_buffer_format(out, " %s", each->file);
    if (each->rule)
        ig_buffer_format(out, each->file ? " (rule %s)" : " rule %s", each->rule);
    if (each->cause)
        ig_buffer_format(out, "\n  Cause: %s", each->cause);
    ig_buffer_format(out, "\n  Fix: %s\n", each->fix);
}

void ig_notice_text(const ig_notice *notice, ingest_buffer *out)
{
    ig_notice_title(notice, out);
    ig_buffer_format(out, "\nInbox: %s\n", notice->source.inbox);
    size_t listed[IG_TROUBLE_KINDS];
    size_t unlisted = ig_notice_count(notice) - choose_listed(notice, listed);
    for (ig_trouble_kind kind = 0; kind < IG_TROUBLE_KINDS; kind++)
        for (size_t i = 0; i < listed[kind]; i++)
            trouble_text(notice->troubles[kind].items[i], kind, out);
    if (unlisted) {
        ig_buffer_format(out, "\nAnd %zu more, which are in: ", unlisted);
        add_program(notice, out);
        ig_buffer_text(out, "audit\n");
    }
}

static void trouble_json(const trouble *each, ig_trouble_kind kind, ingest_buffer *out)
{
    ig_json_comma(out);
    ig_buffer_char(out, '{');
    ig_json_text(out, "kind", ig_trouble_name(kind));
    ig_json_text(out, "file", each->file);
    ig_json_text(out, "rule", each->rule);
    ig_json_text(out, "cause", each->cause);
    ig_json_text(out, "fix", each->fix);
    ig_buffer_char(out, '}');
}

void ig_notice_members(const ig_notice *notice, ingest_buffer *out)
{
    ig_json_int(out, "v", 1);
    ig_json_text(out, "severity", severity(notice));
    ig_json_text(out, "inbox", notice->source.inbox);
    ig_json_text(out, "run", notice->run);
    ig_json_key(out, "counts");
    ig_buffer_char(out, '{');
    for (ig_trouble_kind kind = 0; kind < IG_TROUBLE_KINDS; kind++)
        ig_json_int(out, ig_trouble_name(kind), (int64_t)notice->counts[kind]);
    ig_buffer_char(out, '}');
    size_t listed[IG_TROUBLE_KINDS];
    choose_listed(notice, listed);
    ig_json_key(out, "items");
    ig_buffer_char(out, '[');
    for (ig_trouble_kind kind = 0; kind < IG_TROUBLE_KINDS; kind++)
        for (size_t i = 0; i < listed[kind]; i++)
            trouble_json(notice->troubles[kind].items[i], kind, out);
    ig_buffer_char(out, ']');
}

void ig_notice_clear(ig_notice *notice)
{
    ig_arena_free(&notice->arena);
    *notice = (ig_notice){.source = notice->source, .wanted = notice->wanted};
}
