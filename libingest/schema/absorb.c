/* Taking a file that was admitted into a model, and telling what changed. */
#include "schema/admit.h"
#include "schema/names.h"
#include "schema/numeral.h"

#include <stdlib.h>

/* The value that best explains why a column with evidence `before` has the type it now has. */
static ig_cause cause_of(const ig_arrival *a, size_t index, ig_evidence before, ig_evidence after)
{
    const ig_finding *finding = ig_arrival_finding(a, index);
    ingest_type type = ig_evidence_type(after, a->order);
    ig_evidence fresh = after & ~before & ~(ig_evidence)(IG_SAW_NULL_WORD | IG_SAW_POINT);
    ig_evidence decisive = 0;
    for (ig_evidence rest = fresh; rest; rest &= rest - 1)
        if (ig_evidence_type(before | (rest & -rest), a->order) == type)
            decisive |= rest & -rest;
    decisive = after & IG_SAW_TEXT ? IG_SAW_TEXT | IG_SAW_NEEDS_MARK : decisive;
    return (ig_cause){a->file, ig_finding_example(finding, decisive ? decisive : fresh)};
}

static ig_model_column *add_column(ig_arrival *a, const ig_target *target)
{
    /* Two spellings in one JSON file may both ask for it. */
    const char *fold = ig_name_fold(&a->scratch, target->name);
    if (!fold)
        return nullptr;
    ig_model_column *column = ig_map_get(&a->model->by_fold, fold);
    if (column)
        return column;
    ig_model_column like = {.shape.name = target->name, .fold = fold, .unplaced = true};
    like.sparse = a->model->has_rows;
    return ig_model_add(a->model, &like);
}

static void warn_of_value(const ig_arrival *a, size_t index, const ig_example *example,
                          const char *what, ig_news *news)
{
    ig_list_add(&news->warnings, news->arena,
                ig_arena_format(news->arena, "%s:%lld: column \"%s\": \"%s\" %s", a->file,
                                (long long)example->line, a->targets[index].column->shape.name,
                                example->value, what));
}

/* What spreadsheets show in place of a number: a dash, or an error such as #DIV/0! or #NAME?. */
static bool is_placeholder(const char *text)
{
    size_t size = strlen(text);
    return strcmp(text, "-") == 0 || (*text == '#' && size <= sizeof "#VALUE!" &&
                                      strchr("!?", text[size - 1]) && !strchr(text, ' '));
}

static void warn_of_values(const ig_arrival *a, size_t index, ig_evidence before, ig_news *news)
{
    const ig_finding *finding = ig_arrival_finding(a, index);
    const ig_model_column *column = a->targets[index].column;
    if (finding->seen & IG_SAW_MISFIT)
        warn_of_value(a, index, ig_finding_example(finding, IG_SAW_MISFIT),
                      "does not fit the column; it and others like it are in " IG_RESCUED, news);
    if (column->authority || !(column->seen & ~before & IG_SAW_TEXT))
        return;
    const ig_example *text = ig_finding_example(finding, IG_SAW_TEXT);
    if (!(finding->seen & IG_SAW_TEXT))
        warn_of_value(a, index, ig_finding_example(finding, IG_SAW_NEEDS_MARK),
                      "makes it text, since the file's numbers have decimal points; if it is a "
                      "number, declare the column a \"double\"",
                      news);
    else if (a->survey->delimiter && ig_numeral_is_dressed(text->value))
        warn_of_value(a, index, text,
                      "makes it text, kept as typed; a number column has no currency or percent "
                      "signs, and takes (1.5) and 1.5- only if its type is declared",
                      news);
    else if (a->survey->delimiter && ig_numeral_is_foreign(text->value))
        warn_of_value(a, index, text,
                      "makes it text, kept as typed; a number has the digits 0 to 9, and no "
                      "full-width or other ones",
                      news);
    else if (a->survey->delimiter && is_placeholder(text->value))
        warn_of_value(a, index, text,
                      "makes it text, kept as typed; if it stands for no value, add it to the "
                      "rule's \"null_values\", then: ingestctl rebuild",
                      news);
}

static void track_name(const ig_arrival *a, const ig_finding *finding, ig_model_column *column,
                       ig_news *news)
{
    if (!finding->renamed) {
        column->renamed = a->survey->delimiter ? nullptr : column->renamed;
    } else if (!column->renamed || strcmp(column->renamed, finding->renamed) != 0) {
        column->renamed = ig_arena_text(&a->model->arena, finding->renamed);
        ig_news_tell(news, column, "renamed", finding->renamed, (ig_cause){a->file, nullptr});
    }
}

/* A column that takes its place in the table from this file. */
typedef struct newcomer {
    const ig_finding *finding;
    const ig_target *target;
} newcomer;

static bool note_newcomer(ig_arrival *a, size_t index, ig_list *placed)
{
    newcomer *noted = ig_arena_alloc(&a->scratch, sizeof *noted);
    if (noted)
        *noted = (newcomer){ig_arrival_finding(a, index), &a->targets[index]};
    return ig_list_add(placed, &a->scratch, noted);
}

/* Slices of one line cannot be told apart, so there the plan's order stands in for the file's. */
static int compare_newcomers(const void *left, const void *right)
{
    const newcomer *a = *(const newcomer *const *)left, *b = *(const newcomer *const *)right;
    if (a->finding->line == b->finding->line && a->finding->rank != b->finding->rank)
        return a->finding->rank < b->finding->rank ? -1 : 1;
    return (a->target > b->target) - (a->target < b->target);
}

static ingest_status place_newcomers(ig_model *model, ig_list *placed, ingest_error *err)
{
    if (placed->count)
        qsort(placed->items, placed->count, sizeof *placed->items, compare_newcomers);
    for (size_t i = 0; i < placed->count; i++)
        placed->items[i] = ((const newcomer *)placed->items[i])->target->column;
    return ig_model_arrange(model, placed, err);
}

/* `reshaped` is set if the schema changes. */
static bool take_field(ig_arrival *a, size_t index, ig_list *placed, bool *reshaped, ig_news *news)
{
    ig_model *model = a->model;
    ig_target *target = &a->targets[index];
    ig_evidence seen = ig_arrival_evidence(a, index);
    /* The file was admitted, so its doubts have become plain evidence. */
    seen |= seen & IG_SAW_COMMA_IN_DOUBT ? IG_SAW_INTEGER : 0;
    seen |= seen & IG_SAW_NEEDS_MARK ? IG_SAW_CODE : 0;
    size_t count_before = model->columns.count;
    if (!target->column && !(target->column = add_column(a, target)))
        return false;
    ig_model_column *column = target->column;
    if (column->unplaced && !column->family && !note_newcomer(a, index, placed))
        return false;
    if (target->family && !ig_model_add_key(model, column, target->key))
        return false;
    ig_evidence before = column->seen;
    column->seen = ig_evidence_join(before, seen) & IG_SAW_STORED;
    column->last_file = model->files;
    if (model->columns.count > count_before) {
        column->shape.type = ig_evidence_type(column->seen, model->order);
        ig_news_added(news, column, cause_of(a, index, 0, column->seen));
    } else if (column->seen != before) {
        *reshaped |= ig_model_infer(model, column, news, cause_of(a, index, before, column->seen));
    }
    if (news)
        warn_of_values(a, index, before, news);
    track_name(a, ig_arrival_finding(a, index), column, news);
    return true;
}

static void track_order(const ig_arrival *a, ig_news *news)
{
    size_t last = 0;
    bool told = false;
    for (size_t i = 0; i < a->count; i++) {
        ig_model_column *column = a->targets[i].column;
        if (!column || *a->targets[i].key == IG_KEY_CAPTURE)
            continue;
        if (column->place && column->place < last && !told) {
            ig_news_tell(news, column, "reordered", nullptr, (ig_cause){a->file, nullptr});
            told = true;
        }
        last = column->place ? column->place : last;
        column->place = i + 1;
    }
}

/* A JSON key is missed only if every record that the table holds has had it. */
static void track_presence(const ig_arrival *a, ig_news *news)
{
    const ig_model *model = a->model;
    bool json = !a->survey->delimiter;
    for (size_t i = 0; json && i < a->count; i++)
        if (a->targets[i].column)
            a->targets[i].column->sparse |= ig_arrival_finding(a, i)->values < a->survey->rows;
    for (size_t i = 0; i < model->columns.count; i++) {
        ig_model_column *column = ig_model_at(model, i);
        bool absent = column->last_file != model->files;
        if (!absent || !column->family || *column->family == IG_KEY_CAPTURE) {
            column->missing = false;
            continue;
        }
        const ig_declaration *declaration = ig_map_get(&a->typing->by_fold, column->fold);
        bool expected = !(declaration && declaration->given.drop) &&
                        (!json || (column->is_stored && !column->sparse));
        if (expected && !column->missing)
            ig_news_tell(news, column, "missing", nullptr, (ig_cause){a->file, nullptr});
        column->missing |= expected;
        column->sparse |= json;
        column->place = json ? column->place : 0;
    }
}

static ingest_status take_in(ig_arrival *a, ig_news *news, ingest_error *err)
{
    ig_model *model = a->model;
    bool reshaped = false, order_changes = model->order != a->order;
    model->order = a->order;
    ig_list placed = {};
    for (size_t i = 0; i < a->count; i++)
        if (!ig_target_is_dropped(&a->targets[i]) && !take_field(a, i, &placed, &reshaped, news))
            return ig_no_memory(err);
    for (size_t i = 0; order_changes && i < model->columns.count; i++)
        reshaped |= ig_model_infer(model, ig_model_at(model, i), news,
                                   (ig_cause){a->file, a->order_example});
    if (a->survey->delimiter)
        track_order(a, news);
    if (a->survey->delimiter || a->survey->rows)
        track_presence(a, news);
    model->has_rows |= a->survey->rows > 0;
    IG_TRY(ig_arena_status(&model->arena, err));
    if (reshaped || placed.count)
        IG_TRY(place_newcomers(model, &placed, err));
    return ig_news_status(news, err);
}

ingest_status ig_model_absorb(ig_model *model, const ig_typing *typing, const ig_survey *survey,
                              const char *file, bool partial, ig_news *news, ingest_error *err)
{
    ig_arrival a = {model, typing, survey, file, partial, .count = survey->findings.count};
    if (!ig_buffer_reserve(&model->targets, a.count * sizeof(ig_target)))
        return ig_no_memory(err);
    a.targets = (ig_target *)model->targets.data;
    for (size_t i = 0; i < a.count; i++)
        a.targets[i].key = ig_arrival_finding(&a, i)->key;
    ingest_status status = ig_model_resolve(model, typing, a.targets, a.count, &a.scratch, err);
    if (status == INGEST_OK)
        status = ig_admit(&a, err);
    if (status == INGEST_OK)
        status = take_in(&a, news, err);
    ig_arena_free(&a.scratch);
    return status;
}
