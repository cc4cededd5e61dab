/* A file's record, as receipts and the store keep it. What a part shares with it is left out. */
#include "base/json.h"
#include "engine/file.h"

#include <inttypes.h>
#include <stdio.h>

static void add_if_other(ingest_buffer *out, const char *key, const char *text, const char *usual)
{
    if (text && strcmp(text, usual) != 0)
        ig_json_text(out, key, text);
}

static void add_part(const ig_file *file, const ig_part *part, ingest_buffer *out)
{
    ig_json_comma(out);
    ig_buffer_char(out, '{');
    ig_json_int(out, "load_id", part->load_id);
    ig_json_int(out, "rows", part->rows);
    add_if_other(out, "name", part->name, file->report.name);
    add_if_other(out, "sha256", part->sha256, file->sha256);
    if (strncmp(part->identity, part->sha256, IG_IDENTITY_SIZE - 1) != 0)
        ig_json_text(out, "identity", part->identity);
    if (part->size != file->report.size)
        ig_json_int(out, "size", part->size);
    if (part->duplicate)
        ig_json_bool(out, "duplicate", true);
    ig_buffer_char(out, '}');
}

static void add_captures(const ig_file *file, ingest_buffer *out)
{
    ig_buffer_text(out, ",\"captures\":{");
    for (size_t i = 0; i < file->capture_count; i++) {
        const ingest_capture *capture = &file->captures[i];
        ig_json_comma(out);
        ig_json_string(out, capture->column, strlen(capture->column));
        ig_buffer_char(out, ':');
        if (capture->value)
            ig_json_string(out, capture->value, capture->size);
        else
            ig_buffer_text(out, "null");
    }
    ig_buffer_char(out, '}');
}

void ig_file_json(const ig_file *file, const ig_part *only, bool seen, ingest_buffer *out)
{
    ig_buffer_char(out, '{');
    ig_json_text(out, "name", file->report.name);
    add_if_other(out, "rule", file->report.rule, "");
    add_if_other(out, "outcome", ingest_outcome_name(file->report.outcome), "loaded");
    add_if_other(out, "reason", file->report.reason, "");
    ig_json_int(out, "size", file->report.size);
    ig_json_text(out, "sha256", file->sha256);
    add_if_other(out, "folder", file->folder, "\n");
    if (seen) {
        ig_json_text(out, "version", file->version);
        ig_buffer_format(out, ",\"file_id\":\"%" PRId64 "\"", (int64_t)file->file_id);
    }
    if (file->capture_count)
        add_captures(file, out);
    ig_buffer_text(out, ",\"parts\":[");
    if (only)
        add_part(file, only, out);
    for (const ig_part *part = only ? nullptr : file->parts; part; part = part->next)
        add_part(file, part, out);
    ig_buffer_text(out, "]}");
}

static const char *text_or(const cJSON *json, const char *key, const char *usual)
{
    const char *text = ig_json_get_text(json, key);
    return text ? text : usual;
}

static void read_parts(const cJSON *parts, ig_arena *arena, ig_file *file)
{
    ig_part **link = &file->parts;
    const cJSON *json;
    cJSON_ArrayForEach (json, parts) {
        ig_part *part = *link = ig_arena_alloc(arena, sizeof *part);
        if (!part)
            return;
        link = &part->next;
        part->name = ig_arena_text(arena, text_or(json, "name", file->report.name));
        part->load_id = ig_json_get_int(json, "load_id");
        part->rows = ig_json_get_int(json, "rows");
        part->size = ig_json_get(json, "size") ? ig_json_get_int(json, "size") : file->report.size;
        part->duplicate = cJSON_IsTrue(ig_json_get(json, "duplicate"));
        const char *sha256 = text_or(json, "sha256", file->sha256);
        snprintf(part->sha256, sizeof part->sha256, "%s", sha256);
        snprintf(part->identity, sizeof part->identity, "%.32s", text_or(json, "identity", sha256));
    }
}

static void read_captures(const cJSON *object, ig_arena *arena, ig_file *file)
{
    ingest_capture *captures =
        ig_arena_alloc(arena, (size_t)cJSON_GetArraySize(object) * sizeof *captures);
    file->captures = captures;
    for (const cJSON *json = object->child; captures && json; json = json->next) {
        const char *value = ig_arena_text(arena, cJSON_GetStringValue(json));
        captures[file->capture_count++] =
            (ingest_capture){ig_arena_text(arena, json->string), value, value ? strlen(value) : 0};
    }
}

ingest_status ig_file_from_json(const cJSON *json, ig_arena *arena, ig_file **out,
                                ingest_error *err)
{
    ig_file *file = *out = ig_arena_alloc(arena, sizeof *file);
    if (!file)
        return ig_no_memory(err);
    ingest_file *report = &file->report;
    if (!ig_json_get_text(json, "name") ||
        !ig_outcome_parse(text_or(json, "outcome", "loaded"), &report->outcome))
        return ingest_fail(err, INGEST_ERR_CORRUPT, "a file's record is damaged");
    report->name = ig_arena_text(arena, ig_json_get_text(json, "name"));
    report->rule = ig_arena_text(arena, ig_json_get_text(json, "rule"));
    report->reason = ig_arena_text(arena, ig_json_get_text(json, "reason"));
    report->size = ig_json_get_int(json, "size");
    file->folder = ig_arena_text(arena, ig_json_get_text(json, "folder"));
    file->file_id = (uint64_t)ig_json_get_int(json, "file_id");
    snprintf(file->sha256, sizeof file->sha256, "%s", text_or(json, "sha256", ""));
    snprintf(file->version, sizeof file->version, "%s", text_or(json, "version", ""));
    read_parts(ig_json_get(json, "parts"), arena, file);
    const cJSON *captures = ig_json_get(json, "captures");
    if (cJSON_IsObject(captures))
        read_captures(captures, arena, file);
    ig_file_sum_up(file);
    return ig_arena_status(arena, err);
}

ingest_status ig_file_parse(const char *text, size_t size, ig_arena *arena, ig_file **out,
                            ingest_error *err)
{
    cJSON *json = cJSON_ParseWithLength(text, size);
    ingest_status status = ig_file_from_json(json, arena, out, err);
    cJSON_Delete(json);
    return status;
}
