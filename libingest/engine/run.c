#include "engine/run.h"

#include "base/clock.h"
#include "engine/catch_up.h"
#include "engine/claim.h"
#include "engine/destination.h"
#include "engine/discover.h"
#include "engine/markers.h"
#include "engine/schedule.h"
#include "engine/troubles.h"
#include "engine/watermark.h"

static bool needs_work(const ig_file *file)
{
    return !file->gone && file->storage && file->report.outcome != INGEST_WAITING &&
           file->report.outcome != INGEST_FAILED;
}

/*
 * A run waits once for the youngest file to settle. Every later look at a file is pinned to the
 * version that was listed, so one that changes in the meantime is found out, and waits.
 */
static void let_settle(ig_run *run)
{
    ig_command *command = run->command;
    int64_t settle = command->engine->settle;
    int64_t now = ig_now();
    int64_t longest = 0;
    for (size_t i = 0; settle && !run->only && i < run->files.count; i++) {
        ig_file *file = run->files.items[i];
        int64_t wait = file->changed + settle - now;
        if (wait <= 0 || !needs_work(file) || file->path != file->home)
            continue;
        wait = wait < settle ? wait : settle;
        longest = wait > longest ? wait : longest;
        if (!command->watching)
            continue;
        ig_file_settle(command, file, INGEST_WAITING, "it has not settled");
        file->quiet = true;
        if (!run->next_due || now + wait < run->next_due)
            run->next_due = now + wait;
    }
    if (!command->watching && !command->looking)
        ig_command_sleep(command, longest);
}

static void let_rest(ig_run *run)
{
    for (size_t i = 0; run->resting && i < run->files.count; i++) {
        ig_file *file = run->files.items[i];
        const char *reason = ig_map_get(run->resting, file->report.name);
        if (reason)
            ig_file_settle(run->command, file, INGEST_FAILED, "%s", reason);
    }
}

/* Give each file to its table's ledger, and to the result a rule name that outlives the engine. */
static ingest_status share_out(ig_run *run, ig_ledger *unmatched, ingest_error *err)
{
    ig_command *command = run->command;
    ig_arena *arena = command->arena;
    for (size_t r = 0; r < command->engine->rules.count; r++) {
        const ig_rule *rule = command->engine->rules.items[r];
        const char *name = ig_arena_text(arena, rule->spec.name);
        const char *folder = ig_archive_folder(arena, rule, command->started);
        arena->failed |= !folder;
        for (size_t i = 0; i < run->files.count; i++) {
            ig_file *file = run->files.items[i];
            if (file->rule == rule) {
                file->report.rule = name;
                file->folder = command->engine->keep ? nullptr : folder;
            }
        }
    }
    for (size_t i = 0; i < run->files.count; i++) {
        ig_file *file = run->files.items[i];
        ig_list_add(file->rule ? &ig_ledger_of(command, file->rule)->files : &unmatched->files,
                    arena, file);
    }
    return ig_arena_status(arena, err);
}

static ingest_status find_files(ig_run *run, ig_ledger *unmatched, ingest_error *err)
{
    ig_command *command = run->command;
    IG_TRY(ig_catch_up_all(command, err));
    run->listed_at = ig_now();
    IG_TRY(ig_discover(command, run->only, &run->files, err));
    IG_TRY(share_out(run, unmatched, err));
    let_rest(run);
    let_settle(run);
    return run->only ? INGEST_OK : ig_markers_await(command, &run->files, err);
}

static ingest_status close_books(ig_run *run, ingest_error *err)
{
    ig_command *command = run->command;
    bool complete = !run->only && ig_command_check(command, nullptr) == INGEST_OK;
    ig_claims_prune(command);
    if (!command->engine->keep)
        IG_TRY(ig_markers_archive(command, &run->files, err));
    if (complete)
        IG_TRY(ig_watermarks_advance(command, &run->files, err));
    return ig_troubles_record(command, &run->files, complete, err);
}

ingest_status ig_run_inbox(ig_run *run, ingest_error *err)
{
    ig_command *command = run->command;
    ig_ledger unmatched = ig_ledger_of_unmatched(command);
    ingest_status status = find_files(run, &unmatched, err);
    if (status != INGEST_OK && status != INGEST_ERR_CANCELLED && !command->looking) {
        ig_trouble_add(command, "inbox", nullptr, err->message);
        ig_troubles_record(command, nullptr, false, nullptr);
    }
    IG_TRY(status);

    ig_schedule(command, &unmatched, needs_work, run->listed_at);
    if (!command->looking && close_books(run, err) != INGEST_OK)
        ig_command_problem(command, ig_arena_text(command->arena, err->message));
    for (size_t i = 0; i < run->files.count; i++) {
        ig_file *file = run->files.items[i];
        if (!file->gone && !file->quiet)
            ig_list_add(&command->result->files, command->arena, &file->report);
    }
    return INGEST_OK;
}

static ingest_status run_once(ig_command *command, void *, ingest_error *err)
{
    return ig_run_inbox(&(ig_run){.command = command}, err);
}

ingest_status ingest_run(ingest_engine *engine, ingest_result **result, ingest_error *err)
{
    return ig_command_do(engine, "run", IG_UNATTENDED, run_once, nullptr, result, err);
}

ingest_status ingest_plan(ingest_engine *engine, ingest_result **result, ingest_error *err)
{
    return ig_command_do(engine, "plan", IG_LOOKING, run_once, nullptr, result, err);
}
