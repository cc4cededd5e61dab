#include "summary.h"

#include "answer.h"
#include "grid.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { OUTCOME_COUNT = INGEST_UNDONE + 1, MOST_LISTED = 8 };

typedef struct tally {
    const char *rule;
    int64_t files[OUTCOME_COUNT];
    int64_t rows;
} tally;

int64_t count_outcome(const ingest_result *result, ingest_outcome outcome)
{
    int64_t count = 0;
    for (size_t i = 0; i < result->file_count; i++)
        count += result->files[i]->outcome == outcome;
    return count;
}

static tally *tally_of(ingest_buffer *tallies, const char *rule)
{
    tally *all = (void *)tallies->data;
    size_t count = tallies->size / sizeof *all;
    for (size_t i = count; i--;)
        if (strcmp(all[i].rule, rule) == 0)
            return &all[i];
    ingest_buffer_append(tallies, &(tally){.rule = rule}, sizeof *all);
    all = need(tallies->failed ? nullptr : tallies->data);
    return &all[count];
}

/* Files with no rule come last. */
static int compare_tallies(const void *a, const void *b)
{
    const char *first = ((const tally *)a)->rule, *second = ((const tally *)b)->rule;
    return *first && *second ? strcmp(first, second) : !*first - !*second;
}

static void add_outcome_heading(grid *counts, ingest_outcome outcome)
{
    phrase heading = {">"};
    const char *name = ingest_outcome_name(outcome);
    for (size_t i = 0; name[i]; i++)
        heading.text[i + 1] = (char)toupper(name[i]);
    grid_headings(counts, heading.text);
}

void print_counts(const ingest_result *result)
{
    if (!result->file_count)
        return;
    ingest_buffer tallies = {};
    bool seen[OUTCOME_COUNT] = {};
    for (size_t i = 0; i < result->file_count; i++) {
        const ingest_file *file = result->files[i];
        tally *rule = tally_of(&tallies, or_empty(file->rule));
        rule->files[file->outcome]++;
        rule->rows += file->outcome == INGEST_LOADED ? file->rows : 0;
        seen[file->outcome] = true;
    }
    tally *rules = (void *)tallies.data;
    size_t count = tallies.size / sizeof *rules;
    qsort(rules, count, sizeof *rules, compare_tallies);

    grid counts = {};
    grid_headings(&counts, "RULE");
    for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (seen[outcome])
            add_outcome_heading(&counts, outcome);
    grid_headings(&counts, ">ROWS");
    grid_end_heading(&counts);
    for (size_t i = 0; i < count; i++) {
        grid_text(&counts, *rules[i].rule ? rules[i].rule : "(no rule)");
        for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            if (seen[outcome])
                grid_number(&counts, rules[i].files[outcome]);
        grid_number(&counts, rules[i].rows);
    }
    grid_print(&counts, 0);
    putchar('\n');
    ingest_buffer_free(&tallies);
}

static void print_file(const ingest_file *file)
{
    bool has_rows = file->outcome == INGEST_LOADED || file->outcome == INGEST_UNDONE;
    say_entry(ingest_outcome_name(file->outcome),
              has_rows ? text_of("%s: %s, rule %s", file->name, counted(file->rows, "row").text,
                                 or_empty(file->rule))
                       : file_text(file->name, file->reason));
}

void print_files(const ingest_result *result, size_t most)
{
    for (size_t i = 0; i < result->file_count && i < most; i++)
        print_file(result->files[i]);
    say_rest("", result->file_count, most);
}

static void print_outcome(const ingest_result *result, ingest_outcome outcome)
{
    size_t count = 0;
    for (size_t i = 0; i < result->file_count; i++)
        if (result->files[i]->outcome == outcome && count++ < MOST_LISTED)
            print_file(result->files[i]);
    say_rest(ingest_outcome_name(outcome), count, MOST_LISTED);
}

/* One cause, such as a sink that is down, fails many files: each cause gets one line. */
static void print_failures(const ingest_result *result)
{
    const ingest_file *first[MOST_LISTED];
    size_t alike[MOST_LISTED] = {};
    size_t causes = 0, count = 0, listed = 0;
    for (size_t i = 0; i < result->file_count; i++) {
        const ingest_file *file = result->files[i];
        if (file->outcome != INGEST_FAILED)
            continue;
        count++;
        size_t at = 0;
        while (at < causes && strcmp(or_empty(first[at]->reason), or_empty(file->reason)) != 0)
            at++;
        if (at == MOST_LISTED)
            continue;
        if (at == causes)
            first[causes++] = file;
        alike[at]++;
        listed++;
    }
    for (size_t at = 0; at < causes; at++) {
        if (alike[at] == 1)
            print_file(first[at]);
        else
            say_entry("failed", text_of("%s and %s: %s", first[at]->name,
                                        counted((int64_t)alike[at] - 1, "other").text,
                                        or_empty(first[at]->reason)));
    }
    say_rest("failed", count, listed);
}

void print_trouble(const ingest_result *result)
{
    print_outcome(result, INGEST_WAITING);
    print_outcome(result, INGEST_UNMATCHED);
    print_outcome(result, INGEST_REJECTED);
    print_failures(result);
}

static bool is_added(const ingest_drift *drift, const char *rule)
{
    return strcmp(drift->change, "added") == 0 && strcmp(or_empty(drift->rule), rule) == 0;
}

/* One line for a rule's neighbouring new columns. Gives how many there were. */
static size_t print_added(const ingest_drift *const *drift, size_t left, bool whole)
{
    const char *rule = or_empty(drift[0]->rule);
    size_t count = 0;
    while (count < left && is_added(drift[count], rule))
        count++;
    if (count > 3 && !whole) {
        say("added %s\n", counted((int64_t)count, "column").text);
        return count;
    }
    for (size_t i = 0; i < count; i++)
        say("%s %s (%s)", i ? "," : "added", drift[i]->column, or_empty(drift[i]->to));
    putchar('\n');
    return count;
}

static void print_drift(const ingest_result *result, bool whole)
{
    size_t at = 0;
    for (size_t lines = 0; at < result->drift_count && (whole || lines < MOST_LISTED); lines++) {
        const ingest_drift *drift = result->drift[at];
        say("%-*s%s: ", LABEL_WIDTH, "columns", or_empty(drift->rule));
        if (is_added(drift, or_empty(drift->rule))) {
            at += print_added(result->drift + at, result->drift_count - at, whole);
        } else {
            say_drift(drift);
            at++;
        }
    }
    say_rest("columns", result->drift_count, at);
}

static void print_texts(const char *label, const char *const *texts, size_t count, size_t most)
{
    for (size_t i = 0; i < count && i < most; i++)
        say_entry(label, text_of("%s", texts[i]));
    say_rest(label, count, most);
}

void print_notes(const ingest_result *result, bool whole)
{
    print_drift(result, whole);
    print_texts("warning", result->warnings, result->warning_count, whole ? SIZE_MAX : MOST_LISTED);
    print_texts("problem", result->problems, result->problem_count,
                whole ? SIZE_MAX : 3 * MOST_LISTED);
}

char *command_prefix(const invocation *call)
{
    const char *config = call->flags[FLAG_CONFIG];
    if (strcmp(config, "ingest.json") == 0)
        return text_of("ingestctl");
    if (strchr(config, '\''))
        return text_of("ingestctl -c FILE");
    return text_of(
        strpbrk(config, " \"$&()*;<>?[\\`{|~!#") ? "ingestctl -c '%s'" : "ingestctl -c %s", config);
}

void print_advice(const invocation *call, const ingest_result *result)
{
    char *prefix = command_prefix(call);
    int64_t rejected = count_outcome(result, INGEST_REJECTED);
    int64_t unmatched = count_outcome(result, INGEST_UNMATCHED);
    int64_t failed = count_outcome(result, INGEST_FAILED);
    if (rejected)
        say("Quarantined %s. Fix the file or its rule, then: %s retry\n",
            counted(rejected, "rejected file").text, prefix);
    if (unmatched)
        say("Quarantined %s. To load one, add a rule, then: %s retry\n",
            counted(unmatched, "unmatched file").text, prefix);
    if (failed)
        say("Left %s in place. Remove the cause; the next run tries again.\n",
            counted(failed, "failed file").text);
    free(prefix);
}
