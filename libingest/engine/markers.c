#include "engine/markers.h"

#include "base/clock.h"
#include "base/text.h"
#include "engine/event.h"
#include "engine/move.h"
#include "engine/source.h"

#include <string.h>

/* A done_file is `before`, then perhaps the file's name or stem, then `after`. */
typedef struct pattern {
    const char *before;
    size_t before_size;
    enum { FIXED, NAME, STEM } middle;
    const char *after;
} pattern;

static pattern pattern_of(const char *text)
{
    const char *name = strstr(text, "{name}");
    const char *token = name ? name : strstr(text, "{stem}");
    if (token)
        return (pattern){text, (size_t)(token - text), name ? NAME : STEM,
                         token + strlen("{name}")};
    return (pattern){"", 0, *text == '.' ? NAME : FIXED, text};
}

bool ig_marker_like(const ingest_engine *engine, const char *name)
{
    for (size_t i = 0; i < engine->rules.count; i++) {
        const char *done_file = ((const ig_rule *)engine->rules.items[i])->spec.done_file;
        if (!done_file)
            continue;
        pattern shape = pattern_of(done_file);
        const char *base = ig_base_name(name);
        size_t size = strlen(base);
        size_t fixed = shape.before_size + strlen(shape.after);
        if ((shape.middle == FIXED ? size == fixed : size > fixed) &&
            strncmp(base, shape.before, shape.before_size) == 0 &&
            strcmp(base + size - strlen(shape.after), shape.after) == 0)
            return true;
    }
    return false;
}

static const char *marker_path(ig_arena *arena, const ig_file *file)
{
    pattern shape = pattern_of(file->rule->spec.done_file);
    const char *base = ig_base_name(file->home);
    const char *dot = memrchr(base, '.', ig_unpack_plain_length(base));
    size_t size = shape.middle == STEM && dot ? (size_t)(dot - base) : strlen(base);
    return ig_arena_format(arena, "%.*s%.*s%.*s%s", (int)(base - file->home), file->home,
                           (int)shape.before_size, shape.before,
                           shape.middle == FIXED ? 0 : (int)size, base, shape.after);
}

static ingest_status await_marker(ig_command *command, ig_file *file, ig_map *present,
                                  ingest_error *err)
{
    file->marker = marker_path(command->arena, file);
    if (!file->marker)
        return ig_no_memory(err);
    if (file->path != file->home || ig_map_get(present, file->marker))
        return INGEST_OK;
    const ingest_storage *storage = file->storage;
    ingest_status status =
        storage->vtable->stat(storage->self, file->marker, &(ingest_entry){}, err);
    if (status == INGEST_OK)
        return ig_map_put(present, file->marker, file) ? INGEST_OK : ig_no_memory(err);
    if (status == INGEST_ERR_NOT_FOUND)
        ig_file_settle(command, file, INGEST_WAITING, "its done_file %s has not come",
                       ig_base_name(file->marker));
    else
        ig_file_fail(command, file, nullptr, status, err);
    return INGEST_OK;
}

ingest_status ig_markers_await(ig_command *command, const ig_list *files, ingest_error *err)
{
    ig_map present = {};
    ig_map used = {};
    ingest_status status = INGEST_OK;
    for (size_t i = 0; status == INGEST_OK && i < files->count; i++) {
        ig_file *file = files->items[i];
        if (!ig_file_is_good(file) || !file->rule->spec.done_file)
            continue;
        status = await_marker(command, file, &present, err);
        if (status == INGEST_OK && !ig_map_put(&used, file->marker, file))
            status = ig_no_memory(err);
    }
    /* A marker that has its file is reported with that, and not by itself. */
    for (size_t i = 0; used.count && i < files->count; i++) {
        ig_file *file = files->items[i];
        file->gone |= file->is_marker && ig_map_get(&used, file->home);
    }
    ig_map_free(&present);
    ig_map_free(&used);
    return status;
}

/* Each marker in use, to a file of its that has not left, or else to one that has. */
static ingest_status find_owners(const ig_list *files, ig_map *owners, ingest_error *err)
{
    for (size_t i = 0; i < files->count; i++) {
        const ig_file *file = files->items[i];
        if (file->marker && (!file->report.moved_to || !ig_map_get(owners, file->marker)) &&
            !ig_map_put(owners, file->marker, file))
            return ig_no_memory(err);
    }
    return INGEST_OK;
}

ingest_status ig_markers_archive(ig_command *command, const ig_list *files, ingest_error *err)
{
    ig_map owners = {};
    ig_list spent = {};
    ingest_status status = find_owners(files, &owners, err);
    for (size_t i = 0; status == INGEST_OK && owners.count && i < files->count; i++) {
        ig_file *marker = files->items[i];
        const ig_file *owner = marker->is_marker ? ig_map_get(&owners, marker->home) : nullptr;
        if (!owner || !owner->report.moved_to ||
            ig_source_fingerprint(marker, nullptr) != INGEST_OK)
            continue;
        marker->gone = false;
        marker->report.outcome = INGEST_DUPLICATE;
        marker->report.rule = owner->report.rule;
        marker->folder = owner->folder;
        ig_list_add(&spent, command->arena, marker);
    }
    ig_map_free(&owners);
    IG_TRY(status);

    ig_move_out(command, &spent, nullptr);
    ig_changes changes = {};
    for (size_t i = 0; i < spent.count; i++) {
        ig_file *marker = spent.items[i];
        marker->gone = marker->report.outcome != INGEST_FAILED;
        if (marker->report.moved_to)
            ig_move_event(command, marker, ig_now(), &changes.events);
    }
    return ig_changes_apply(command, &changes, false, err);
}
