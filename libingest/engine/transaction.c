#include "engine/transaction.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/order.h"
#include "engine/catch_up.h"
#include "engine/changed.h"
#include "engine/claim.h"
#include "engine/commit.h"
#include "engine/decide.h"
#include "engine/pass.h"
#include "engine/rewrite.h"
#include "engine/supply.h"

#include <stdlib.h>

enum { MOST_CONFLICTS = 50, MOST_IDLE_ROUNDS = 6 };

typedef struct attempt {
    ig_transaction *transaction;
    ig_lot *lot;
    const ingest_sink *sink;
    ig_fold fold;       /* what is known of the columns */
    ig_model *plan;     /* what rows are staged under */
    bool open;          /* the sink has a transaction */
    ingest_buffer ids;  /* of the loads that are to leave, ascending */
    ingest_buffer left; /* of those whose removal is staged */
    const char *cannot; /* why the sink rewrites no rows, once it has said so */
    ig_pass pass;
} attempt;

static size_t count_files(const ig_lot *lot, bool (*test)(const ig_file *))
{
    size_t count = 0;
    for (size_t i = 0; i < lot->files.count; i++)
        count += test(lot->files.items[i]);
    return count;
}

static ingest_status require_every_file(const ig_lot *lot, ingest_error *err)
{
    for (size_t i = 0; i < lot->files.count; i++) {
        const ig_file *file = lot->files.items[i];
        if (!ig_pass_wants(file))
            return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "the original of %s does not load: %s",
                               file->report.name, file->report.reason);
    }
    return INGEST_OK;
}

static ingest_status decide_files(attempt *state, ingest_error *err)
{
    ig_transaction *transaction = state->transaction;
    if (transaction->purpose != IG_ARRIVALS)
        return require_every_file(state->lot, err);
    size_t good;
    do {
        IG_TRY(ig_decide_duplicates(state->lot, err));
        good = count_files(state->lot, ig_file_is_good);
        transaction->removed.count = 0;
        IG_TRY(ig_changed_removals(state->lot, state->cannot, &transaction->removed, err));
    } while (good != count_files(state->lot, ig_file_is_good));
    return INGEST_OK;
}

/* Work out, from all that is known by now, what loads, what leaves and what the columns are. */
static ingest_status decide(attempt *state, ingest_error *err)
{
    ig_transaction *transaction = state->transaction;
    do {
        IG_TRY(decide_files(state, err));
        ig_fold_free(&state->fold);
        IG_TRY(ig_fold_start(&state->fold, state->lot->ledger, transaction->purpose == IG_REBUILD,
                             err));
        IG_TRY(ig_fold_files(&state->fold, state->lot, state->cannot, err));
    } while (state->fold.rejected);

    ig_buffer_clear(&state->ids);
    for (size_t i = 0; i < transaction->removed.count; i++)
        ig_buffer_add(&state->ids, &((ig_file *)transaction->removed.items[i])->parts->load_id,
                      sizeof(int64_t));
    IG_TRY(ig_buffer_status(&state->ids, err));
    if (state->ids.size)
        qsort(state->ids.data, transaction->removed.count, sizeof(int64_t), ig_compare_int64);
    return INGEST_OK;
}

/* Under "replace" the names of a content decide when its rows leave, so they need a receipt. */
static bool is_new_alias(const ig_lot *lot, const ig_file *file)
{
    return ig_file_is_good(file) && file->rule->spec.on_changed == INGEST_CHANGED_REPLACE &&
           !ig_name_holds(lot, file->report.name, file->sha256);
}

static bool has_work(const attempt *state)
{
    const ig_lot *lot = state->lot;
    if (state->transaction->purpose != IG_ARRIVALS || state->ids.size)
        return true;
    for (size_t i = 0; i < lot->files.count; i++)
        if (ig_pass_wants(lot->files.items[i]) || is_new_alias(lot, lot->files.items[i]))
            return true;
    /* A changed declaration is work too. */
    return lot->ledger->receipt && state->fold.news.drift.count;
}

static bool changes_types(const attempt *state)
{
    const ig_ledger *ledger = state->lot->ledger;
    return (ledger->receipt || ledger->head.schema) &&
           (state->transaction->purpose == IG_REBUILD ||
            ig_model_needs_rewrite(ledger->model, state->plan));
}

static ingest_status rewrite_rows(attempt *state, ingest_error *err)
{
    ig_transaction *transaction = state->transaction;
    ig_rewrite rewrite = {
        .ledger = state->lot->ledger,
        .selection = {INGEST_SELECT_LOADS, (const int64_t *)state->ids.data,
                      transaction->removed.count, nullptr},
        .after = state->plan,
        .none_may_stay = transaction->purpose == IG_REBUILD,
        .ends_writing = !count_files(state->lot, ig_pass_wants),
    };
    ig_buffer_clear(&state->left);
    ig_buffer_add(&state->left, state->ids.data, state->ids.size);
    IG_TRY(ig_buffer_status(&state->left, err));
    if (changes_types(state))
        rewrite.selection.what = INGEST_SELECT_ALL;
    else if (transaction->purpose == IG_COMPACTION)
        rewrite.selection.what = transaction->fragments;
    else if (!state->ids.size)
        return INGEST_OK;
    IG_TRY(ig_rewrite_run(&rewrite, err));
    transaction->rows_kept = rewrite.rows_kept;
    return INGEST_OK;
}

static void drop_staged(attempt *state)
{
    if (state->open)
        state->sink->vtable->abort(state->sink->self);
    state->open = false;
}

/* Leaves no transaction open if the sink will not have this plan, and a better one may come. */
static ingest_status open_transaction(attempt *state, ingest_error *err)
{
    static const ingest_schema no_columns;
    const ingest_schema *schema =
        ig_ledger_is_raw(state->lot->ledger) ? &no_columns : ig_model_schema(state->plan);
    ingest_status status = state->sink->vtable->begin(state->sink->self, schema, err);
    if (status != INGEST_OK)
        return state->fold.complete ? status : INGEST_OK;
    state->open = true;
    status = rewrite_rows(state, err);
    if (status != INGEST_ERR_UNSUPPORTED || state->cannot ||
        state->transaction->purpose != IG_ARRIVALS)
        return status;
    drop_staged(state);
    state->cannot = ig_arena_text(&state->lot->arena, err->message);
    return ig_arena_status(&state->lot->arena, err);
}

/* Ids ascend within the table and, as far as this command can see, differ between tables. */
static int64_t last_load_anywhere(const ig_command *command)
{
    int64_t last = 0;
    for (size_t i = 0; i < command->ledgers.count; i++) {
        const ig_ledger *ledger = command->ledgers.items[i];
        last = ledger->last_load > last ? ledger->last_load : last;
    }
    return last;
}

static void forget_pass(ig_lot *lot)
{
    for (size_t i = 0; i < lot->files.count; i++)
        for (ig_part *part = ((ig_file *)lot->files.items[i])->parts; part; part = part->next)
            part->was_read = part->was_staged = false;
}

static ingest_status stage(attempt *state, ingest_error *err)
{
    ig_lot *lot = state->lot;
    bool raw = ig_ledger_is_raw(lot->ledger);
    if (state->plan)
        ig_model_free(state->plan);
    state->plan = ig_model_copy(state->fold.model);
    if (!state->plan)
        return ig_no_memory(err);
    bool guessing = !state->fold.complete && !raw;
    if (guessing)
        ig_pass_guess(lot, state->plan);

    /* A whole table is not rewritten on a guess. */
    if (!lot->command->looking && !(guessing && changes_types(state)))
        IG_TRY(open_transaction(state, err));
    if (!state->open && state->fold.complete)
        return INGEST_OK;
    forget_pass(lot);
    state->transaction->time = ig_now();
    state->pass = (ig_pass){
        lot,  state->plan, state->open, state->transaction->time, last_load_anywhere(lot->command),
        false};
    IG_TRY(raw ? ig_pass_raw(&state->pass, err) : ig_pass_run(&state->pass, err));
    return ig_supply_finish(lot, err);
}

static bool staged_rows_are_right(const attempt *state)
{
    if (!state->open || state->pass.spoiled || !state->fold.complete ||
        !ig_model_agrees(state->fold.model, state->plan) || state->ids.size != state->left.size ||
        (state->ids.size && memcmp(state->ids.data, state->left.data, state->ids.size) != 0))
        return false;
    for (size_t i = 0; i < state->lot->files.count; i++) {
        const ig_file *file = state->lot->files.items[i];
        for (const ig_part *part = file->parts; part; part = part->next)
            if (part->was_staged && (part->duplicate || !ig_pass_wants(file)))
                return false;
    }
    return true;
}

static ingest_status stage_until_right(attempt *state, ingest_error *err)
{
    ig_lot *lot = state->lot;
    size_t good = SIZE_MAX;
    forget_pass(lot);
    /* Every round settles a file or learns the columns; the limit guards against a plug-in's bug.
     */
    for (int idle = 0; idle < MOST_IDLE_ROUNDS; idle++) {
        IG_TRY(decide(state, err));
        bool needed = has_work(state) && !(state->transaction->purpose == IG_COMPACTION &&
                                           state->open && !state->transaction->rows_kept);
        bool right = lot->command->looking ? state->fold.complete : staged_rows_are_right(state);
        bool lost = false;
        if (needed && right)
            IG_TRY(ig_commit(state->transaction, &state->fold, state->pass.last_load, &state->open,
                             &lost, err));
        else if (state->open)
            IG_TRY(ig_claims_await(lot, &lost, err));
        if (lost)
            continue;
        if (!needed || right)
            return INGEST_OK;
        drop_staged(state);
        idle = count_files(lot, ig_file_is_good) < good ? 0 : idle;
        good = count_files(lot, ig_file_is_good);
        IG_TRY(stage(state, err));
    }
    return ingest_fail(err, INGEST_ERR_IO, "the files of %s read differently every time",
                       lot->ledger->table->name);
}

ingest_status ig_transact(ig_transaction *transaction, ingest_error *err)
{
    attempt state = {.transaction = transaction,
                     .lot = transaction->lot,
                     .sink = &transaction->lot->ledger->table->sink};
    ingest_status status = stage_until_right(&state, err);
    drop_staged(&state);
    ig_fold_free(&state.fold);
    if (state.plan)
        ig_model_free(state.plan);
    ingest_buffer_free(&state.ids);
    ingest_buffer_free(&state.left);
    return status;
}

ingest_status ig_until_no_conflict(ig_ledger *ledger,
                                   ingest_status (*try_once)(void *context, ingest_error *err),
                                   void *context, ingest_error *err)
{
    for (int conflicts = 1;; conflicts++) {
        IG_TRY(ig_catch_up(ledger, err));
        ingest_status status = try_once(context, err);
        if (status != INGEST_ERR_CONFLICT || conflicts == MOST_CONFLICTS)
            return status;
        ig_command_sleep(ledger->command,
                         (int64_t)(ig_random() % (uint64_t)(conflicts * 10 * IG_MILLISECOND)));
        IG_TRY(ig_command_check(ledger->command, err));
    }
}
