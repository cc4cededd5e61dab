/* A rule's "columns", "date_order" and "on_mismatch", applied to its table's model. */
#include "schema/news.h"

static void warn_of_other_order(const ig_model *model, const ingest_rule *rule, ig_news *news)
{
    bool relied_on = false;
    for (size_t i = 0; i < model->columns.count; i++)
        relied_on |= ig_needs_order(ig_model_at(model, i), ig_model_at(model, i)->seen);
    if (news && relied_on)
        ig_list_add(&news->warnings, news->arena,
                    ig_arena_format(news->arena,
                                    "\"date_order\" is \"%s\", but earlier dates in the table were "
                                    "read %s; if that was wrong, run: ingestctl rebuild %s",
                                    ig_order_name(rule->date_order), ig_order_words(model->order),
                                    rule->name));
}

/* A rule always reads by its own order. The table's serves rules with none, so it stays put. */
static void declare_order(ig_model *model, const ingest_rule *rule, ig_news *news)
{
    if (!rule->date_order)
        return;
    bool is_owner = model->order_rule && strcmp(model->order_rule, rule->name) == 0;
    if (model->order && model->order != rule->date_order) {
        if (is_owner || !model->order_disputed)
            warn_of_other_order(model, rule, news);
        if (!is_owner) {
            model->order_disputed = true;
            return;
        }
    }
    model->order = rule->date_order;
    if (!model->order_rule)
        model->order_rule = ig_arena_text(&model->arena, rule->name);
}

/* All that can be said of a column's values from their type alone. */
static ig_evidence evidence_after_conversion(ingest_type type, ig_evidence before)
{
    bool may_be_big = before & (IG_SAW_TEXT | IG_SAW_BIG_INTEGER);
    ig_evidence kept = before & (IG_SAW_ORDER | (ig_is_moment(type) ? IG_SAW_EITHER_ORDER : 0));
    return ig_evidence_for(type) | kept |
           (type == INGEST_LONG && may_be_big ? IG_SAW_BIG_INTEGER : 0);
}

static ingest_status declare_type(ig_model *model, ig_model_column *column, const ingest_rule *rule,
                                  const ig_declaration *declaration, ig_news *news,
                                  ingest_error *err)
{
    bool changes = !ig_same_type(&column->shape, &declaration->column);
    if (column->authority == IG_BY_TABLE) {
        char scratch[INGEST_TEXT_SIZE];
        return !changes ? INGEST_OK
                        : ingest_fail(err, INGEST_ERR_CONFIG,
                                      "\"columns\": \"%s\": something else made this column a %s; "
                                      "declare that type, or change the table where it was made",
                                      declaration->given.name,
                                      ingest_column_type(&column->shape, scratch));
    }
    column->authority = IG_BY_RULE;
    if (!column->rule || changes)
        column->rule = ig_arena_text(&model->arena, rule->name);
    if (changes) {
        column->seen = evidence_after_conversion(declaration->column.type, column->seen);
        ig_news_retype(news, column, &declaration->column, (ig_cause){});
    }
    return INGEST_OK;
}

static ingest_status declare_column(ig_model *model, const ingest_rule *rule,
                                    const ig_declaration *declaration, ig_news *news,
                                    ingest_error *err)
{
    ig_model_column *column = ig_map_get(&model->by_fold, declaration->fold);
    if (!column) {
        column =
            ig_model_add(model, &(ig_model_column){.shape = declaration->column, .unplaced = true});
        if (!column)
            return ig_no_memory(err);
        ig_news_added(news, column, (ig_cause){});
    }
    return declaration->typed ? declare_type(model, column, rule, declaration, news, err)
                              : INGEST_OK;
}

/* A type that its rule no longer declares is a guess again. Evidence never gives a decimal. */
static void release_if_undeclared(ig_model_column *column, const ig_typing *typing)
{
    const ig_declaration *declaration = ig_map_get(&typing->by_fold, column->fold);
    if (column->authority != IG_BY_RULE || (declaration && declaration->typed) ||
        column->shape.type == INGEST_DECIMAL || !column->rule ||
        strcmp(column->rule, typing->rule->name) != 0)
        return;
    column->authority = IG_BY_EVIDENCE;
    column->rule = nullptr;
    if (column->seen)
        column->seen = evidence_after_conversion(column->shape.type, column->seen);
}

ingest_status ig_model_declare(ig_model *model, const ig_typing *typing, ig_news *news,
                               ingest_error *err)
{
    const ingest_rule *rule = typing->rule;
    declare_order(model, rule, news);
    for (size_t i = 0; i < rule->column_count; i++)
        if (!typing->declarations[i].given.drop)
            IG_TRY(declare_column(model, rule, &typing->declarations[i], news, err));
    if (rule->on_mismatch == INGEST_MISMATCH_RESCUE && !ig_model_add_role(model, IG_ROLE_RESCUED))
        return ig_no_memory(err);
    for (size_t i = 0; i < model->columns.count; i++) {
        release_if_undeclared(ig_model_at(model, i), typing);
        ig_model_infer(model, ig_model_at(model, i), news, (ig_cause){});
    }

    IG_TRY(ig_model_arrange(model, nullptr, err));
    return ig_news_status(news, err);
}
