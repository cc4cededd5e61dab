#include "engine/suspects.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/text.h"
#include "engine/event.h"
#include "engine/troubles.h"

#include <stdlib.h>
#include <xxhash.h>

/* A watcher is restarted at once, so it leaves a repeat offender alone for this long. */
#define REST IG_HOUR

enum { SPLIT = 16, REPEAT_OFFENDER = 3, TOKEN_SIZE = 2 * sizeof(XXH64_hash_t) };

static char *token_of(const ig_file *file, char token[TOKEN_SIZE + 1])
{
    XXH64_hash_t hash = XXH3_64bits(file->report.name, strlen(file->report.name));
    ig_hex(&hash, sizeof hash, token);
    return token;
}

ingest_status ig_suspects_note(ig_ledger *ledger, const ig_list *files, char key[IG_KEY_SIZE],
                               ingest_error *err)
{
    *key = '\0';
    if (!ledger->table || !files->count || ledger->command->looking)
        return INGEST_OK;
    ingest_buffer note = {};
    ig_buffer_int(&note, ig_now());
    ig_buffer_char(&note, '\n');
    for (size_t i = 0; i < files->count; i++) {
        char token[TOKEN_SIZE + 1];
        ig_buffer_text(&note, token_of(files->items[i], token));
        ig_buffer_char(&note, '\n');
    }
    char uuid[IG_UUID_SIZE];
    ig_uuid(uuid);
    ig_changes changes = {};
    ig_changes_put(&changes, ig_ledger_key(key, ledger, IG_READING, uuid), &note);
    ingest_buffer_free(&note);
    return ig_changes_apply(ledger->command, &changes, false, err);
}

void ig_suspects_clear(ig_ledger *ledger, const char *key)
{
    if (!*key)
        return;
    ig_changes changes = {};
    ig_changes_add(&changes, INGEST_DELETE, key, nullptr);
    /* A note that stays only splits the next lot. */
    ig_changes_apply(ledger->command, &changes, false, nullptr);
}

typedef struct inquiry {
    ig_suspects *suspects;
    const ig_list *files;
    ig_map by_token;
    int64_t latest;
} inquiry;

static ingest_status count_strikes(void *context, const char *key, const char *note, size_t size,
                                   ingest_error *err)
{
    inquiry *state = context;
    ig_arena *arena = state->suspects->ledger->command->arena;
    char token[TOKEN_SIZE + 1] = "";
    for (size_t i = 0; !state->suspects->notes.count && i < state->files->count; i++) {
        const ig_file *file = state->files->items[i];
        if (!ig_map_put(&state->by_token, ig_arena_text(arena, token_of(file, token)), file))
            return ig_no_memory(err);
    }
    int64_t time = strtoll(note, nullptr, 10);
    state->latest = time > state->latest ? time : state->latest;
    for (ingest_record line = {}; ig_event_next(note, size, &line);) {
        ig_file *file = line.number > 1 && line.size == TOKEN_SIZE
                            ? ig_map_get(&state->by_token, memcpy(token, line.json, TOKEN_SIZE))
                            : nullptr;
        if (file)
            file->strikes++;
    }
    ig_list_add(&state->suspects->notes, arena, ig_arena_text(arena, key));
    return ig_arena_status(arena, err);
}

static void accuse(ig_suspects *suspects, ig_file *file, bool rest)
{
    ig_command *command = suspects->ledger->command;
    const char *reason = ig_arena_format(command->arena,
                                         "%u runs died while they were reading %s; it is tried "
                                         "after all other files",
                                         file->strikes, file->report.name);
    if (reason)
        ig_trouble_warn(command, file->report.name, file->rule, reason);
    if (reason && rest) {
        ig_file_settle(command, file, INGEST_FAILED, "%s", reason);
        suspects->notes.count = 0;
    }
}

ingest_status ig_suspects_take(ig_suspects *suspects, ig_ledger *ledger, ig_list *files,
                               ingest_error *err)
{
    ig_command *command = ledger->command;
    *suspects = (ig_suspects){.ledger = ledger};
    inquiry state = {.suspects = suspects, .files = files};
    char prefix[IG_KEY_SIZE];
    ingest_status status = ig_store_scan(command, ig_ledger_key(prefix, ledger, IG_READING, ""),
                                         nullptr, count_strikes, &state, err);
    ig_map_free(&state.by_token);
    IG_TRY(status);

    size_t most = suspects->notes.count;
    for (unsigned strikes = 1; strikes <= most; strikes++) {
        size_t left = 0;
        size_t first = suspects->files.count;
        for (size_t i = 0; i < files->count; i++) {
            ig_file *file = files->items[i];
            if (file->strikes == strikes)
                ig_list_add(&suspects->files, command->arena, file);
            else
                files->items[left++] = file;
        }
        files->count = left;
        bool guilty = strikes >= REPEAT_OFFENDER && suspects->files.count - first <= SPLIT;
        bool rest = guilty && command->watching && ig_now() - state.latest < REST;
        for (size_t i = first; guilty && i < suspects->files.count; i++)
            accuse(suspects, suspects->files.items[i], rest);
        suspects->files.count = rest ? first : suspects->files.count;
    }
    return ig_arena_status(command->arena, err);
}

ig_list ig_suspects_lot(const ig_suspects *suspects, size_t from)
{
    ig_file *const *files = (ig_file *const *)suspects->files.items;
    size_t first = from;
    size_t end = from;
    while (first && files[first - 1]->strikes == files[from]->strikes)
        first--;
    while (end < suspects->files.count && files[end]->strikes == files[from]->strikes)
        end++;
    size_t size = (end - first + SPLIT - 1) / SPLIT;
    return (ig_list){suspects->files.items + from, size < end - from ? size : end - from, 0};
}

void ig_suspects_acquit(const ig_suspects *suspects)
{
    for (size_t i = 0; i < suspects->notes.count; i++)
        ig_suspects_clear(suspects->ledger, suspects->notes.items[i]);
}
