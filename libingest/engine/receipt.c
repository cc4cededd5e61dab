#include "engine/receipt.h"

#include "base/clock.h"
#include "base/json.h"
#include "engine/event.h"

#include <inttypes.h>

enum { FORMAT = 1 };

int64_t ig_receipt_id_after(int64_t parent)
{
    return (ig_receipt_number(parent) + 1) << 32 | (int64_t)(ig_random() & UINT32_MAX);
}

static void add_files(const char *key, const ig_list *files, bool seen, ingest_buffer *out)
{
    for (size_t i = 0; i < files->count; i++) {
        ig_buffer_char(out, '{');
        ig_json_key(out, key);
        ig_file_json(files->items[i], nullptr, seen, out);
        ig_buffer_text(out, "}\n");
    }
}

void ig_receipt_text(const ig_receipt *receipt, ingest_buffer *out)
{
    ig_buffer_format(out,
                     "{\"receipt\":{\"v\":%d,\"id\":\"%" PRId64 "\",\"parent\":\"%" PRId64 "\"",
                     FORMAT, receipt->id, receipt->parent);
    ig_json_text(out, "uuid", receipt->uuid);
    ig_json_text(out, "run", receipt->run);
    ig_json_time(out, "time", receipt->time);
    ig_json_int(out, "last_load", receipt->last_load);
    ig_json_bool(out, "keep", receipt->keep);
    ig_buffer_text(out, "}}\n");
    if (receipt->model)
        ig_buffer_format(out, "{\"model\":%s}\n", receipt->model);
    add_files("removed", &receipt->removed, false, out);
    add_files("file", &receipt->files, receipt->keep, out);
    add_files("replayed", &receipt->replayed, false, out);
    out->failed |= receipt->events.failed;
    for (ingest_record event = {};
         ig_event_next(receipt->events.data, receipt->events.size, &event);)
        ig_buffer_format(out, "{\"event\":%.*s}\n", (int)event.size, event.json);
}

/* Narrow `line` to its member's value, if that is the member `key`. */
static bool is_member(ingest_record *line, const char *key)
{
    size_t size = strlen(key);
    if (line->size < size + 6 || memcmp(line->json + 2, key, size) != 0 ||
        line->json[size + 2] != '"')
        return false;
    line->json += size + 4;
    line->size -= size + 5;
    return true;
}

static ingest_status damaged(ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_CORRUPT, "a receipt is damaged");
}

static ingest_status parse_header(ingest_record line, ig_arena *arena, ig_receipt *receipt,
                                  ingest_error *err)
{
    cJSON *json =
        is_member(&line, "receipt") ? cJSON_ParseWithLength(line.json, line.size) : nullptr;
    int64_t format = ig_json_get_int(json, "v");
    const char *time = ig_json_get_text(json, "time");
    receipt->id = ig_json_get_int(json, "id");
    receipt->parent = ig_json_get_int(json, "parent");
    receipt->uuid = ig_arena_text(arena, ig_json_get_text(json, "uuid"));
    receipt->run = ig_arena_text(arena, ig_json_get_text(json, "run"));
    receipt->last_load = ig_json_get_int(json, "last_load");
    receipt->keep = cJSON_IsTrue(ig_json_get(json, "keep"));
    bool sound = receipt->uuid && receipt->run && time && ig_parse_time(time, &receipt->time) &&
                 receipt->parent >= 0 &&
                 ig_receipt_number(receipt->id) == ig_receipt_number(receipt->parent) + 1;
    cJSON_Delete(json);
    IG_TRY(ig_arena_status(arena, err));
    if (format > FORMAT)
        return ingest_fail(
            err, INGEST_ERR_CORRUPT,
            "a receipt has format %" PRId64 ", from a later release; upgrade libingest", format);
    return sound ? INGEST_OK : damaged(err);
}

static ingest_status parse_line(ingest_record line, ig_arena *arena, ig_receipt *receipt,
                                ingest_error *err)
{
    if (is_member(&line, "model")) {
        receipt->model = ig_arena_copy(arena, line.json, line.size);
        return ig_arena_status(arena, err);
    }
    if (is_member(&line, "event")) {
        ig_buffer_add(&receipt->events, line.json, line.size);
        ig_buffer_char(&receipt->events, '\n');
        return ig_buffer_status(&receipt->events, err);
    }
    ig_list *list = is_member(&line, "file")       ? &receipt->files
                    : is_member(&line, "removed")  ? &receipt->removed
                    : is_member(&line, "replayed") ? &receipt->replayed
                                                   : nullptr;
    if (!list)
        return damaged(err);
    ig_file *file;
    IG_TRY(ig_file_parse(line.json, line.size, arena, &file, err));
    if (!file->parts || !file->report.rule)
        return damaged(err);
    return ig_list_add(list, arena, file) ? INGEST_OK : ig_no_memory(err);
}

ingest_status ig_receipt_parse(const ingest_buffer *text, bool whole, ig_arena *arena,
                               ig_receipt *receipt, ingest_error *err)
{
    *receipt = (ig_receipt){};
    ingest_record line = {};
    if (!ig_event_next(text->data, text->size, &line) || text->data[text->size - 1] != '\n')
        return damaged(err);
    IG_TRY(parse_header(line, arena, receipt, err));
    while (whole && ig_event_next(text->data, text->size, &line))
        IG_TRY(parse_line(line, arena, receipt, err));
    return INGEST_OK;
}
