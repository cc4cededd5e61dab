#include "engine/lot.h"

#include "engine/source.h"

void ig_lot_forget(ig_lot *lot)
{
    ig_map_free(&lot->stored);
    ig_map_free(&lot->loads);
    ig_map_free(&lot->leaving);
}

static void *free_readings(void *context)
{
    ig_lot *lot = context;
    for (size_t i = 0; i < lot->files.count; i++) {
        for (ig_part *part = ((ig_file *)lot->files.items[i])->parts; part; part = part->next) {
            ig_survey_free(part->survey);
            part->survey = nullptr;
        }
    }
    ingest_buffer_free(&lot->read_ahead);
    return nullptr;
}

void ig_lot_end_reading(ig_lot *lot)
{
    enum { WORTH_A_THREAD = 256 };
    for (size_t i = 0; i < lot->files.count; i++)
        ig_source_drop_bytes(lot->files.items[i]);
    if (lot->files.count >= WORTH_A_THREAD && lot->command->engine->threads > 1)
        ig_task_start(&lot->freeing, nullptr, free_readings, lot);
}

void ig_lot_free(ig_lot *lot)
{
    ig_task_join(&lot->freeing);
    free_readings(lot);
    for (size_t i = 0; i < lot->files.count; i++) {
        ig_file *file = lot->files.items[i];
        file->parts = nullptr;
        ig_source_drop_bytes(file);
    }
    ig_lot_forget(lot);
    ig_arena_free(&lot->arena);
}

void ig_lot_want(ig_lot *lot, ig_list *keys, ig_kind kind, const char *name)
{
    char text[IG_KEY_SIZE];
    if (ig_map_get(&lot->stored, ig_ledger_key(text, lot->ledger, kind, name)))
        return;
    const char *key = ig_arena_text(&lot->arena, text);
    if (!ig_list_add(keys, &lot->arena, key) || !ig_map_put(&lot->stored, key, ""))
        lot->arena.failed = true;
}

ingest_status ig_lot_fetch(ig_lot *lot, const ig_list *keys, ingest_error *err)
{
    IG_TRY(ig_arena_status(&lot->arena, err));
    return ig_store_get_many(lot->command, keys, &lot->arena, &lot->stored, err);
}

const char *ig_lot_stored(const ig_lot *lot, ig_kind kind, const char *name)
{
    char key[IG_KEY_SIZE];
    const char *value = ig_map_get(&lot->stored, ig_ledger_key(key, lot->ledger, kind, name));
    return value && *value ? value : nullptr;
}

ingest_status ig_lot_load(ig_lot *lot, int64_t id, ig_file **load, ingest_error *err)
{
    char key[IG_KEY_SIZE];
    *load = ig_map_get(&lot->loads, ig_number_key(key, "", id));
    if (*load || !id)
        return INGEST_OK;
    IG_TRY(ig_ledger_load(lot->ledger, id, &lot->arena, load, err));
    if (*load && !ig_map_put(&lot->loads, ig_arena_text(&lot->arena, key), *load))
        return ig_no_memory(err);
    return INGEST_OK;
}
