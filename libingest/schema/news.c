#include "schema/news.h"

static const char *type_text(ig_arena *arena, const ingest_column *column)
{
    char scratch[INGEST_TEXT_SIZE];
    return ig_arena_text(arena, ingest_column_type(column, scratch));
}

void ig_news_tell(ig_news *news, const ig_model_column *column, const char *change,
                  const char *from, ig_cause cause)
{
    ingest_drift *drift = news ? ig_arena_alloc(news->arena, sizeof *drift) : nullptr;
    if (!drift)
        return;
    *drift = (ingest_drift){.column = ig_arena_text(news->arena, column->shape.name),
                            .change = change,
                            .from = ig_arena_text(news->arena, from),
                            .to = type_text(news->arena, &column->shape),
                            .file = ig_arena_text(news->arena, cause.file)};
    if (cause.example && cause.example->shows) {
        drift->value = ig_arena_text(news->arena, cause.example->value);
        drift->line = cause.example->line;
    }
    ig_list_add(&news->drift, news->arena, drift);
}

void ig_news_added(ig_news *news, ig_model_column *column, ig_cause cause)
{
    ig_news_tell(news, column, "added", nullptr, cause);
    column->announced = news ? news->drift.count : 0;
}

/* The table never had the first type of a column that is added and changed in one commit. */
static bool amend_addition(ig_news *news, const ig_model_column *column)
{
    if (!news || news->arena->failed || column->is_stored || !column->announced ||
        column->announced > news->drift.count)
        return false;
    ingest_drift *drift = news->drift.items[column->announced - 1];
    if (strcmp(drift->column, column->shape.name) != 0 || strcmp(drift->change, "added") != 0)
        return false;
    drift->to = type_text(news->arena, &column->shape);
    return true;
}

void ig_news_retype(ig_news *news, ig_model_column *column, const ingest_column *type,
                    ig_cause cause)
{
    char scratch[INGEST_TEXT_SIZE];
    const char *from = ingest_column_type(&column->shape, scratch);
    bool widened = !column->authority && column->shape.type != INGEST_STRING;
    column->shape.type = type->type;
    column->shape.precision = type->precision;
    column->shape.scale = type->scale;
    if (!amend_addition(news, column))
        ig_news_tell(news, column, widened ? "widened" : "converted", from, cause);
}

bool ig_model_infer(const ig_model *model, ig_model_column *column, ig_news *news, ig_cause cause)
{
    ingest_column inferred = {.type = ig_evidence_type(column->seen, model->order)};
    if (column->role || column->authority || inferred.type == column->shape.type)
        return false;
    ig_news_retype(news, column, &inferred, cause);
    return true;
}

ingest_status ig_model_warn(const ig_model *model, ig_news *news, ingest_error *err)
{
    for (size_t i = 0; news && !model->order && i < model->columns.count; i++) {
        const ig_model_column *column = ig_model_at(model, i);
        if (ig_needs_order(column, column->seen))
            ig_list_add(&news->warnings, news->arena,
                        ig_arena_format(news->arena,
                                        "column \"%s\" is text until it is known whether its dates "
                                        "are day first or month first; set \"date_order\" to "
                                        "\"dmy\" or \"mdy\"",
                                        column->shape.name));
    }
    return ig_news_status(news, err);
}
