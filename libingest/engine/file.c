#include "engine/file.h"

#include "base/json.h"
#include "base/text.h"
#include "engine/event.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

bool ig_file_is_good(const ig_file *file)
{
    return !file->gone &&
           (file->report.outcome == INGEST_LOADED || file->report.outcome == INGEST_DUPLICATE);
}

bool ig_file_is_held(const ig_file *file)
{
    return !file->gone &&
           (file->report.outcome == INGEST_UNMATCHED || file->report.outcome == INGEST_REJECTED);
}

void ig_file_settle(ig_command *command, ig_file *file, ingest_outcome outcome, const char *format,
                    ...)
{
    char reason[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&command->lock);
    const char *copy = ig_arena_text(command->arena, reason);
    pthread_mutex_unlock(&command->lock);
    file->report.outcome = copy ? outcome : INGEST_FAILED;
    file->report.reason = copy ? copy : "out of memory";
}

void ig_file_fail(ig_command *command, ig_file *file, const char *part_name, ingest_status status,
                  const ingest_error *err)
{
    const char *name = part_name ? part_name : file->report.name;
    switch (status) {
    case INGEST_ERR_CANCELLED:
    case INGEST_ERR_NOT_FOUND:
        file->gone = true;
        ig_file_settle(command, file, INGEST_WAITING, "%s", err->message);
        break;
    case INGEST_ERR_CHANGED:
        ig_file_settle(command, file, INGEST_WAITING, "it changed while it was read");
        break;
    case INGEST_ERR_BUSY:
        ig_file_settle(command, file, INGEST_WAITING, "a process has it open for writing");
        break;
    case INGEST_ERR_CONTENT:
        if (err->line)
            ig_file_settle(command, file, INGEST_REJECTED, "%s:%" PRId64 ": %s", name, err->line,
                           err->message);
        else
            ig_file_settle(command, file, INGEST_REJECTED, "%s: %s", name, err->message);
        break;
    default:
        ig_file_settle(command, file, INGEST_FAILED, "%s", err->message);
    }
}

void ig_file_sum_up(ig_file *file)
{
    ingest_file *report = &file->report;
    report->sha256 = file->sha256[0] ? file->sha256 : nullptr;
    report->rows = 0;
    report->load_id = 0;
    for (ig_part *part = file->parts; part; part = part->next) {
        if (part->twin)
            part->load_id = part->twin->load_id;
        if (report->outcome != INGEST_LOADED || part->duplicate)
            continue;
        report->rows += part->rows;
        report->load_id = report->load_id ? report->load_id : part->load_id;
    }
}

void ig_part_identify(const ig_file *file, ig_part *part)
{
    bool by_name = file->rule->spec.duplicates == INGEST_DUPLICATES_NAME_AND_CONTENT;
    char hash[IG_SHA256_SIZE];
    memcpy(hash, part->sha256, sizeof hash);
    if (by_name || file->capture_count) {
        ig_digest digest;
        ig_digest_start(&digest);
        ig_digest_add(&digest, part->sha256, sizeof part->sha256);
        for (size_t i = 0; i < file->capture_count; i++) {
            if (file->captures[i].value)
                ig_digest_add(&digest, file->captures[i].value, file->captures[i].size);
            ig_digest_add(&digest, "", 1);
        }
        if (by_name)
            ig_digest_add(&digest, part->name, strlen(part->name));
        ig_digest_finish(&digest, hash);
    }
    memcpy(part->identity, hash, IG_IDENTITY_SIZE - 1);
}

static void add_fix(const char *name, ingest_outcome outcome, bool keep, ingest_buffer *out)
{
    if (outcome == INGEST_FAILED || outcome == INGEST_WAITING) {
        ig_buffer_text(out, outcome == INGEST_FAILED ? "remove the cause; the next run tries again"
                                                     : "nothing; it loads once it is ready");
        return;
    }
    if (outcome == INGEST_UNMATCHED)
        ig_buffer_text(out, "add a rule for it");
    else
        ig_buffer_text(out, keep ? "send it again, corrected; or change the rule"
                                 : "correct it in the quarantine, or change the rule");
    ig_buffer_text(out, ", then run: ingestctl retry ");
    ig_buffer_text(out, *name == '-' ? "-- " : "");
    ig_shell_word(out, name);
}

void ig_file_fix(ingest_buffer *out, const char *name, ingest_outcome outcome, bool keep)
{
    ingest_buffer fix = {};
    add_fix(name, outcome, keep, &fix);
    ig_json_text(out, "fix", fix.data);
    out->failed |= fix.failed;
    ingest_buffer_free(&fix);
}

static void add_members(const ig_file *file, ingest_buffer *event)
{
    ig_buffer_text(event, ",\"members\":[");
    for (const ig_part *part = file->parts; part; part = part->next) {
        ig_json_comma(event);
        ig_buffer_char(event, '{');
        ig_json_text(event, "name", part->name);
        ig_json_text(event, "outcome", part->duplicate ? "duplicate" : "loaded");
        ig_json_int(event, "rows", part->duplicate ? 0 : part->rows);
        ig_json_text(event, "sha256", part->sha256);
        ig_json_int(event, "load_id", part->load_id);
        ig_buffer_char(event, '}');
    }
    ig_buffer_char(event, ']');
}

void ig_file_event(const ig_file *file, bool keep, const char *run, int64_t time,
                   ingest_buffer *events)
{
    ig_event_start(events, IG_EVENT_FILE, run, time);
    ig_file_members(&file->report, events);
    if (!ig_file_is_good(file) && file->report.outcome != INGEST_SKIPPED) {
        ig_file_fix(events, file->report.name, file->report.outcome, keep);
    } else if (ig_file_is_good(file) && file->parts &&
               strcmp(file->parts->name, file->report.name) != 0) {
        add_members(file, events);
    }
    ig_event_end(events);
}
