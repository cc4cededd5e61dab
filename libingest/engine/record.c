#include "engine/record.h"

#include "base/clock.h"
#include "base/json.h"
#include "engine/event.h"
#include "engine/leaving.h"

#include <inttypes.h>

/* Outlives a reset, so that a receipt's events are audited once however often it is applied. */
#define AUDITED "audit/receipts/"

typedef struct recorder {
    ig_ledger *ledger;
    ig_changes changes;
    ig_list totals; /* as they will be */
    ingest_buffer value;
    char key[IG_KEY_SIZE];
} recorder;

static void put(recorder *to, ig_kind kind, const char *name)
{
    ig_changes_put(&to->changes, ig_ledger_key(to->key, to->ledger, kind, name), &to->value);
}

static void put_number(recorder *to, ig_kind kind, int64_t number)
{
    ig_changes_put(&to->changes, ig_ledger_number_key(to->key, to->ledger, kind, number),
                   &to->value);
}

static void clear(recorder *to, ig_kind kind)
{
    ig_changes_add(&to->changes, INGEST_DELETE_PREFIX, ig_ledger_key(to->key, to->ledger, kind, ""),
                   nullptr);
}

static ig_changes *finished(recorder *to)
{
    ingest_buffer_free(&to->value);
    return &to->changes;
}

static void put_seen(recorder *to, const ig_file *file)
{
    ingest_outcome outcome = file->undone ? INGEST_UNDONE : file->report.outcome;
    ig_buffer_format(&to->value, "%d %" PRIu64 " %s", (int)outcome, file->file_id, file->version);
    put(to, IG_SEEN, file->report.name);
}

static void put_name(recorder *to, const ig_file *file)
{
    ig_buffer_text(&to->value, file->sha256);
    ig_buffer_char(&to->value, ' ');
    ig_buffer_int(&to->value, file->parts->size);
    for (const ig_part *part = file->parts; part; part = part->next) {
        ig_buffer_char(&to->value, ' ');
        ig_buffer_int(&to->value, part->load_id);
    }
    put(to, IG_NAME, file->report.name);

    for (const ig_part *part = file->parts; part; part = part->next) {
        if (!part->duplicate || !part->load_id)
            continue;
        char prefix[IG_KEY_SIZE];
        ig_ledger_number_key(prefix, to->ledger, IG_ALIAS, part->load_id);
        ig_changes_add(&to->changes, INGEST_PUT, ig_key(to->key, prefix, file->report.name),
                       file->report.name);
    }
}

static ig_total *add_total(recorder *to, ig_total start)
{
    ig_total *total = ig_arena_alloc(&to->changes.arena, sizeof *total);
    if (!ig_list_add(&to->totals, &to->changes.arena, total))
        return nullptr;
    *total = start;
    return total;
}

static ig_total *total_of(recorder *to, const char *rule)
{
    for (size_t i = 0; i < to->totals.count; i++)
        if (strcmp(((ig_total *)to->totals.items[i])->rule, rule) == 0)
            return to->totals.items[i];
    return add_total(to, (ig_total){.rule = rule});
}

static void remove_load(recorder *to, const ig_file *load)
{
    ig_total *total = total_of(to, load->report.rule);
    if (total) {
        total->files--;
        total->rows -= load->parts->rows;
    }
    if (load->report.outcome == INGEST_UNDONE) {
        ig_file_json(load, nullptr, false, &to->value);
        put_number(to, IG_LOAD, load->parts->load_id);
    } else {
        ig_changes_add(&to->changes, INGEST_DELETE,
                       ig_ledger_number_key(to->key, to->ledger, IG_LOAD, load->parts->load_id),
                       nullptr);
    }
}

/* With a `time`, the file counts as its rule's latest arrival. */
static void add_loads(recorder *to, const ig_file *file, int64_t time)
{
    ig_total *total =
        file->report.outcome == INGEST_LOADED ? total_of(to, file->report.rule) : nullptr;
    for (const ig_part *part = file->parts; total && part; part = part->next) {
        if (part->duplicate)
            continue;
        total->files++;
        total->rows += part->rows;
        total->last_load = time > total->last_load ? time : total->last_load;
        ig_file_json(file, part, false, &to->value);
        put_number(to, IG_LOAD, part->load_id);
        ig_buffer_int(&to->value, part->load_id);
        put(to, IG_CONTENT, part->identity);
    }
    if (total && file->report.size >= IG_LARGE_FILE)
        put_number(to, IG_SIZE, file->report.size);
}

static void move_cursor(recorder *to, int64_t receipt, int64_t last_load)
{
    const ig_ledger *ledger = to->ledger;
    ig_changes_add(&to->changes, INGEST_EXPECT, ig_ledger_key(to->key, ledger, IG_CURSOR, ""),
                   ledger->cursor);
    ingest_buffer *out = &to->value;
    ig_buffer_format(out, "{\"receipt\":\"%" PRId64 "\"", receipt);
    ig_json_int(out, "last_load", last_load);
    ig_buffer_text(out, ",\"totals\":{");
    for (size_t i = 0; i < to->totals.count; i++) {
        const ig_total *total = to->totals.items[i];
        ig_json_comma(out);
        ig_json_string(out, total->rule, strlen(total->rule));
        ig_buffer_text(out, ":{");
        ig_json_int(out, "files", total->files);
        ig_json_int(out, "rows", total->rows);
        ig_json_int(out, "last_load", total->last_load);
        ig_buffer_char(out, '}');
    }
    ig_buffer_text(out, "}}");
    put(to, IG_CURSOR, "");
}

ingest_status ig_record_apply(ig_ledger *ledger, ig_changes *draft, bool durable, ingest_error *err)
{
    ig_ledger_forget_model(ledger);
    IG_TRY(ig_changes_apply(ledger->command, draft, durable, err));
    return ig_ledger_read_cursor(ledger, err);
}

static void audit_receipt(recorder *to, const ig_receipt *receipt)
{
    ingest_buffer *events = &to->changes.events;
    for (size_t i = 0; i < receipt->files.count; i++) {
        const ig_file *file = receipt->files.items[i];
        ig_file_event(file, receipt->keep, receipt->run, receipt->time, events);
    }
    ig_buffer_add(events, receipt->events.data, receipt->events.size);
    ig_changes_add(&to->changes, INGEST_PUT, ig_key(to->key, AUDITED, receipt->uuid), "");
}

ingest_status ig_record_draft(ig_ledger *ledger, const ig_receipt *receipt, bool own,
                              ig_changes *draft, ingest_error *err)
{
    recorder to = {.ledger = ledger};
    const char *audited;
    IG_TRY(ig_store_get(ledger->command, ig_key(to.key, AUDITED, receipt->uuid),
                        ledger->command->arena, &audited, err));
    for (size_t i = 0; i < ledger->totals.count; i++)
        add_total(&to, *(const ig_total *)ledger->totals.items[i]);
    if (!audited)
        audit_receipt(&to, receipt);
    if (!receipt->parent)
        clear(&to, IG_LOAD);
    if (receipt->model) {
        ig_buffer_text(&to.value, receipt->model);
        put(&to, IG_MODEL, "");
    }
    for (size_t i = 0; i < receipt->removed.count; i++)
        remove_load(&to, receipt->removed.items[i]);
    for (size_t i = 0; i < receipt->replayed.count; i++) {
        add_loads(&to, receipt->replayed.items[i], 0);
        /* This is the rebuild of a deleted table, whose names went with it. */
        if (!receipt->parent)
            put_name(&to, receipt->replayed.items[i]);
    }
    for (size_t i = 0; i < receipt->files.count; i++) {
        add_loads(&to, receipt->files.items[i], receipt->time);
        put_name(&to, receipt->files.items[i]);
        if (receipt->keep)
            put_seen(&to, receipt->files.items[i]);
    }
    if (!receipt->keep && !ledger->command->looking)
        ig_leaving_put(ledger, receipt->uuid, &receipt->files, receipt->time, own, &to.changes);
    move_cursor(&to, receipt->id, receipt->last_load);
    *draft = *finished(&to);
    return ig_changes_prepare(ledger->command, draft, err);
}

ingest_status ig_record_files(ig_ledger *ledger, const char *uuid, const ig_list *files,
                              ingest_error *err)
{
    recorder to = {.ledger = ledger};
    const ig_command *command = ledger->command;
    bool keep = command->engine->keep;
    int64_t now = ig_now();
    for (size_t i = 0; i < files->count; i++) {
        const ig_file *file = files->items[i];
        bool skipped = file->report.outcome == INGEST_SKIPPED;
        ig_file_event(file, keep, command->id, now, &to.changes.events);
        if (keep || skipped)
            put_seen(&to, file);
        if (file->report.outcome == INGEST_DUPLICATE)
            put_name(&to, file);
        for (const ig_part *part = skipped && !file->undone ? file->parts : nullptr; part;
             part = part->next) {
            if (part->duplicate || !part->identity[0])
                continue;
            ig_buffer_format(&to.value, "s%" PRId64 " %s", file->modified, part->name);
            put(&to, IG_CONTENT, part->identity);
        }
    }
    if (!keep)
        ig_leaving_put(ledger, uuid, files, now, true, &to.changes);
    return ig_changes_apply(ledger->command, finished(&to), true, err);
}

ingest_status ig_record_reset(ig_ledger *ledger, const char *reason, ingest_error *err)
{
    recorder to = {.ledger = ledger};
    static const ig_kind forgotten[] = {IG_MODEL, IG_CONTENT, IG_NAME,   IG_ALIAS,
                                        IG_SIZE,  IG_SEEN,    IG_LEAVING};
    for (size_t i = 0; i < IG_COUNT(forgotten); i++)
        clear(&to, forgotten[i]);
    move_cursor(&to, 0, ledger->last_load);
    if (reason)
        ig_event_problem(&to.changes.events, ledger->command->id,
                         ig_ledger_rule(ledger, nullptr)->spec.name, reason);
    return ig_record_apply(ledger, finished(&to), false, err);
}
