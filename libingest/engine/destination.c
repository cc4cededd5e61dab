#include "engine/destination.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/text.h"
#include "format/unpack.h"

#include <stdio.h>

enum { LONGEST_NAME = 255, LONGEST_ENDING = 24, HASH_DIGITS = 8 };

const char *ig_archive_folder(ig_arena *arena, const ig_rule *rule, int64_t time)
{
    char day[INGEST_TEXT_SIZE];
    ig_format_date(ig_day_of(time), day);
    const struct {
        const char *token, *text;
        size_t size;
    } tokens[] = {{"{rule}", rule->spec.name, strlen(rule->spec.name)},
                  {"{yyyy}", day, 4},
                  {"{mm}", day + 5, 2},
                  {"{dd}", day + 8, 2}};
    ingest_buffer folder = {};
    for (const char *at = rule->spec.archive_as; *at;) {
        size_t i = 0;
        while (i < IG_COUNT(tokens) && !ig_starts_with(at, tokens[i].token))
            i++;
        bool plain = i == IG_COUNT(tokens);
        ig_buffer_add(&folder, plain ? at : tokens[i].text, plain ? 1 : tokens[i].size);
        at += plain ? 1 : strlen(tokens[i].token);
    }
    while (folder.size && folder.data[folder.size - 1] == '/')
        folder.size--;
    const char *copy = folder.failed ? nullptr : ig_arena_copy(arena, folder.data, folder.size);
    ingest_buffer_free(&folder);
    return copy;
}

const ig_place *ig_place_for(const ingest_engine *engine, const ig_file *file)
{
    return ig_file_is_held(file) ? &engine->quarantine : &engine->archive;
}

/* ".csv", or ".csv.gz": what must stay last for the name to say what the file is. */
static const char *ending_of(const char *name)
{
    const char *end = name + strlen(name);
    const char *dot = memrchr(name, '.', ig_unpack_plain_length(name));
    if (!dot || dot == name || end - dot > LONGEST_ENDING)
        return end;
    return dot;
}

static void add_base_name(ingest_buffer *path, const ig_file *file, unsigned clashes)
{
    const char *name = ig_base_name(file->report.name);
    size_t size = strlen(name);
    bool held = ig_file_is_held(file);
    size_t room = LONGEST_NAME - (held ? sizeof IG_REASON_SUFFIX - 1 : 0);
    if (!clashes && size <= room && !(held && ig_ends_with_fold(name, size, IG_REASON_SUFFIX))) {
        ig_buffer_add(path, name, size);
        return;
    }
    char suffix[32];
    snprintf(suffix, sizeof suffix, clashes > 1 ? "-%.*s-%06x" : "-%.*s", HASH_DIGITS, file->sha256,
             (unsigned)(ig_random() & 0xFFFFFF));
    const char *ending = ending_of(name);
    room -= strlen(suffix) + strlen(ending);
    ig_buffer_add(path, name, ig_utf8_cut(name, (size_t)(ending - name), room));
    ig_buffer_text(path, suffix);
    ig_buffer_text(path, ending);
}

const char *ig_destination(const ingest_engine *engine, const ig_file *file, unsigned clashes,
                           ig_arena *arena)
{
    ingest_buffer path = {};
    ig_buffer_reserve(&path, LONGEST_NAME);
    ig_buffer_text(&path, ig_place_for(engine, file)->path);
    ig_buffer_char(&path, '/');
    if (!ig_file_is_held(file) && file->folder && *file->folder) {
        ig_buffer_text(&path, file->folder);
        ig_buffer_char(&path, '/');
    }
    /* Spelling out bytes that are not UTF-8 can make a folder's name too long. */
    const char *name = file->report.name;
    for (const char *slash; (slash = strchr(name, '/')); name = slash + 1) {
        ig_buffer_add(&path, name, ig_utf8_cut(name, (size_t)(slash - name), LONGEST_NAME));
        ig_buffer_char(&path, '/');
    }
    add_base_name(&path, file, clashes);
    const char *copy = path.failed ? nullptr : ig_arena_copy(arena, path.data, path.size);
    ingest_buffer_free(&path);
    return copy;
}

ingest_status ig_locate(const ingest_engine *engine, const ig_file *file, ig_arena *arena,
                        const char **path, ingest_error *err)
{
    const ingest_storage *storage = ig_place_for(engine, file)->storage;
    for (unsigned clashes = 2; clashes--;) {
        *path = ig_destination(engine, file, clashes, arena);
        if (!*path)
            return ig_no_memory(err);
        ingest_entry entry = {};
        ingest_status status = storage->vtable->stat(storage->self, *path, &entry, err);
        if (status == INGEST_OK && entry.size == (uint64_t)file->report.size)
            return INGEST_OK;
        if (status != INGEST_OK && status != INGEST_ERR_NOT_FOUND)
            return status;
    }
    *path = nullptr;
    return INGEST_OK;
}

const char *ig_shown_path(const ingest_engine *engine, const char *path)
{
    size_t size = strlen(engine->base);
    return strncmp(path, engine->base, size) == 0 && path[size] == '/' ? path + size + 1 : path;
}
