#include "schema/survey.h"

#include <stdlib.h>
#include <string.h>

ig_survey *ig_survey_new(void)
{
    return calloc(1, sizeof(ig_survey));
}

void ig_survey_clear(ig_survey *survey)
{
    ig_map_free(&survey->by_key);
    ig_arena_free(&survey->arena);
    *survey = (ig_survey){};
}

void ig_survey_free(ig_survey *survey)
{
    if (survey)
        ig_survey_clear(survey);
    free(survey);
}

ig_finding *ig_survey_add(ig_survey *survey, const ig_finding *like)
{
    size_t key_size = strlen(like->key) + 1;
    ig_finding *finding = ig_arena_alloc(&survey->arena, sizeof *finding + key_size);
    if (!finding)
        return nullptr;
    finding->key = memcpy(finding + 1, like->key, key_size);
    finding->renamed = like->renamed ? ig_arena_text(&survey->arena, like->renamed) : nullptr;
    finding->line = like->line;
    finding->index = like->index;
    finding->rank = like->rank;
    finding->seen = like->seen;
    return !survey->arena.failed && ig_list_add(&survey->findings, &survey->arena, finding)
               ? finding
               : nullptr;
}

static int compare_places(const ig_finding *a, const ig_finding *b)
{
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

ig_finding *ig_survey_find(ig_survey *survey, const ig_finding *like)
{
    while (survey->by_key.count < survey->findings.count) {
        const ig_finding *unlisted = survey->findings.items[survey->by_key.count];
        if (!ig_map_put(&survey->by_key, unlisted->key, unlisted))
            return nullptr;
    }
    ig_finding *finding = ig_map_get(&survey->by_key, like->key);
    if (!finding)
        return ig_survey_add(survey, like);
    if (compare_places(like, finding) < 0) {
        finding->line = like->line;
        finding->index = like->index;
    }
    if (like->renamed && !finding->renamed)
        finding->renamed = ig_arena_text(&survey->arena, like->renamed);
    return survey->arena.failed ? nullptr : finding;
}

bool ig_survey_add_example(ig_survey *survey, ig_finding *finding, ig_evidence shows, int64_t line,
                           const char *value)
{
    size_t size = strlen(value) + 1;
    ig_example *example = ig_arena_alloc(&survey->arena, sizeof *example + size);
    if (!example)
        return false;
    example->next = finding->examples;
    example->line = line;
    example->shows = shows;
    memcpy(example->value, value, size);
    finding->examples = example;
    return true;
}

const ig_example *ig_finding_example(const ig_finding *finding, ig_evidence wanted)
{
    static const union {
        ig_example example;
        char with_value[sizeof(ig_example) + 1];
    } none = {.with_value = {}};
    const ig_example *first = nullptr;
    for (const ig_example *example = finding->examples; example; example = example->next)
        if (example->shows & wanted && (!first || example->line <= first->line))
            first = example;
    return first ? first : &none.example;
}

static bool merge_finding(ig_survey *survey, const ig_finding *from)
{
    ig_finding *finding = ig_survey_find(survey, from);
    if (!finding)
        return false;
    finding->seen |= from->seen;
    finding->values += from->values;
    for (const ig_example *example = from->examples; example; example = example->next)
        if (!ig_survey_add_example(survey, finding, example->shows, example->line, example->value))
            return false;
    return true;
}

static int compare_findings(const void *left, const void *right)
{
    const ig_finding *a = *(const ig_finding *const *)left, *b = *(const ig_finding *const *)right;
    int order = compare_places(a, b);
    return order ? order : strcmp(a->key, b->key);
}

static void put_in_order(ig_survey *survey)
{
    ig_list *findings = &survey->findings;
    ig_map_free(&survey->by_key);
    for (size_t i = 1; i < findings->count; i++) {
        if (compare_findings(&findings->items[i - 1], &findings->items[i]) > 0) {
            qsort(findings->items, findings->count, sizeof *findings->items, compare_findings);
            return;
        }
    }
}

ingest_status ig_survey_merge(ig_survey *survey, ig_survey *share, ingest_error *err)
{
    bool merged = !share->arena.failed;
    if (!survey->findings.count && !survey->rows) {
        ig_survey empty = *survey;
        *survey = *share;
        *share = empty;
    } else {
        survey->rows += share->rows;
        for (size_t i = 0; merged && i < share->findings.count; i++)
            merged = merge_finding(survey, share->findings.items[i]);
    }
    ig_survey_clear(share);
    put_in_order(survey);
    return merged ? INGEST_OK : ig_no_memory(err);
}
