#include "engine/fold.h"

#include "engine/pass.h"

static void credit_drift(ig_fold *fold, const ig_rule *rule, size_t from)
{
    for (size_t i = from; i < fold->news.drift.count; i++)
        ((ingest_drift *)fold->news.drift.items[i])->rule =
            ig_arena_text(fold->news.arena, rule->spec.name);
}

ingest_status ig_fold_start(ig_fold *fold, ig_ledger *ledger, bool afresh, ingest_error *err)
{
    *fold = (ig_fold){.news.arena = ledger->command->arena, .complete = true};
    const ig_model *stored;
    IG_TRY(ig_ledger_model(ledger, &stored, err));
    fold->model = ig_model_copy(stored);
    if (!fold->model)
        return ig_no_memory(err);
    if (afresh)
        IG_TRY(ig_model_reset(fold->model, err));
    for (size_t i = 0; i < ledger->rules.count && !ig_ledger_is_raw(ledger); i++) {
        const ig_rule *rule = ledger->rules.items[i];
        size_t from = fold->news.drift.count;
        IG_TRY(ig_model_declare(fold->model, rule->typing, &fold->news, err));
        credit_drift(fold, rule, from);
    }
    return INGEST_OK;
}

static ingest_status refuse_rewrite(const ig_fold *fold, const ig_lot *lot, const ig_file *file,
                                    const ig_part *part, const char *cannot, ingest_error *err)
{
    ig_model *trial = ig_model_copy(fold->model);
    if (!trial)
        return ig_no_memory(err);
    ig_news news = {.arena = fold->news.arena};
    ingest_status status =
        ig_model_absorb(trial, file->rule->typing, part->survey, part->name, false, &news, err);
    if (status == INGEST_OK && ig_model_needs_rewrite(lot->ledger->model, trial)) {
        const ingest_drift *cause = &(ingest_drift){.column = "", .to = "another type"};
        for (size_t i = 0; i < news.drift.count; i++) {
            const ingest_drift *drift = news.drift.items[i];
            cause = drift->from && drift->to && !*cause->column ? drift : cause;
        }
        status = ig_fail_at(err, cause->line,
                            "column \"%s\" would have to become %s, but %s; declare its type in "
                            "\"columns\"",
                            cause->column, cause->to, cannot);
    }
    ig_model_free(trial);
    return status;
}

static ingest_status fold_file(ig_fold *fold, ig_lot *lot, ig_file *file, const char *cannot,
                               ingest_error *err)
{
    fold->complete &= file->parts != nullptr;
    for (const ig_part *part = file->parts; part; part = part->next) {
        fold->complete &= part->duplicate || part->was_read;
        if (part->duplicate || !part->was_read || !part->survey)
            continue;
        size_t from = fold->news.drift.count;
        ingest_status status =
            cannot ? refuse_rewrite(fold, lot, file, part, cannot, err) : INGEST_OK;
        if (status == INGEST_OK)
            status = ig_model_absorb(fold->model, file->rule->typing, part->survey, part->name,
                                     false, &fold->news, err);
        if (status == INGEST_ERR_CONTENT) {
            ig_file_fail(lot->command, file, part->name, status, err);
            fold->rejected = true;
            return INGEST_OK;
        }
        IG_TRY(status);
        credit_drift(fold, file->rule, from);
    }
    return INGEST_OK;
}

ingest_status ig_fold_files(ig_fold *fold, ig_lot *lot, const char *cannot, ingest_error *err)
{
    for (size_t i = 0; i < lot->files.count; i++)
        if (ig_pass_wants(lot->files.items[i]))
            IG_TRY(fold_file(fold, lot, lot->files.items[i], cannot, err));
    return ig_arena_status(fold->news.arena, err);
}

void ig_fold_free(ig_fold *fold)
{
    if (fold->model)
        ig_model_free(fold->model);
    fold->model = nullptr;
}
