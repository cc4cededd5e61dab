#include "engine/result.h"

#include "base/json.h"

#include <stdlib.h>

static const char *const outcome_names[] = {"loaded",  "duplicate", "unmatched", "skipped",
                                            "waiting", "rejected",  "failed",    "undone"};

const char *ingest_outcome_name(ingest_outcome outcome)
{
    return (size_t)outcome < IG_COUNT(outcome_names) ? outcome_names[outcome] : "unknown";
}

bool ig_outcome_parse(const char *name, ingest_outcome *outcome)
{
    for (size_t i = 0; name && i < IG_COUNT(outcome_names); i++) {
        if (strcmp(name, outcome_names[i]) == 0) {
            *outcome = (ingest_outcome)i;
            return true;
        }
    }
    return false;
}

ingest_status ig_result_seal(ig_result *result, ingest_error *err)
{
    ingest_result *view = &result->view;
    view->files = (const ingest_file *const *)result->files.items;
    view->file_count = result->files.count;
    view->drift = (const ingest_drift *const *)result->drift.items;
    view->drift_count = result->drift.count;
    view->warnings = (const char *const *)result->warnings.items;
    view->warning_count = result->warnings.count;
    view->problems = (const char *const *)result->problems.items;
    view->problem_count = result->problems.count;

    const char *first = view->problem_count ? view->problems[0] : nullptr;
    size_t failures = view->problem_count;
    for (size_t i = 0; i < view->file_count; i++) {
        const ingest_file *file = view->files[i];
        if ((file->outcome == INGEST_REJECTED || file->outcome == INGEST_FAILED) && !failures++)
            first = file->reason;
    }
    if (failures > 1)
        return ingest_fail(err, INGEST_ERR_FILES, "%s (and %zu more)", first, failures - 1);
    return failures ? ingest_fail(err, INGEST_ERR_FILES, "%s", first) : INGEST_OK;
}

void ingest_result_free(ingest_result *result)
{
    if (!result)
        return;
    ig_arena_free(&((ig_result *)result)->arena);
    free(result);
}

static void positive_or_null(ingest_buffer *out, const char *key, int64_t value)
{
    if (value > 0)
        ig_json_int(out, key, value);
    else
        ig_json_text(out, key, nullptr);
}

void ig_file_members(const ingest_file *file, ingest_buffer *out)
{
    ig_json_text(out, "name", file->name);
    ig_json_text(out, "rule", file->rule);
    ig_json_text(out, "outcome", ingest_outcome_name(file->outcome));
    ig_json_int(out, "rows", file->rows);
    ig_json_text(out, "sha256", file->sha256);
    ig_json_text(out, "reason", file->reason);
    ig_json_int(out, "size", file->size);
    positive_or_null(out, "load_id", file->load_id);
}

void ig_drift_members(const ingest_drift *drift, ingest_buffer *out)
{
    ig_json_text(out, "rule", drift->rule);
    ig_json_text(out, "column", drift->column);
    ig_json_text(out, "change", drift->change);
    ig_json_text(out, "from", drift->from);
    ig_json_text(out, "to", drift->to);
    ig_json_text(out, "file", drift->file);
    ig_json_text(out, "value", drift->value);
    positive_or_null(out, "line", drift->line);
}

static void add_texts(ingest_buffer *out, const char *key, const char *const *texts, size_t count)
{
    ig_json_key(out, key);
    ig_buffer_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        ig_json_comma(out);
        ig_json_string(out, texts[i], strlen(texts[i]));
    }
    ig_buffer_char(out, ']');
}

ingest_status ingest_result_json(const ingest_result *result, ingest_buffer *out, ingest_error *err)
{
    ig_buffer_char(out, '{');
    ig_json_text(out, "run", result->run);
    ig_json_int(out, "rows", result->rows);
    ig_buffer_text(out, ",\"files\":[");
    for (size_t i = 0; i < result->file_count; i++) {
        ig_buffer_text(out, i ? ",{" : "{");
        ig_file_members(result->files[i], out);
        ig_json_text(out, "moved_to", result->files[i]->moved_to);
        ig_buffer_char(out, '}');
    }
    ig_buffer_text(out, "],\"drift\":[");
    for (size_t i = 0; i < result->drift_count; i++) {
        ig_buffer_text(out, i ? ",{" : "{");
        ig_drift_members(result->drift[i], out);
        ig_buffer_char(out, '}');
    }
    ig_buffer_char(out, ']');
    add_texts(out, "warnings", result->warnings, result->warning_count);
    add_texts(out, "problems", result->problems, result->problem_count);
    ig_json_int(out, "deleted", result->deleted);
    ig_buffer_char(out, '}');
    return ig_buffer_status(out, err);
}
