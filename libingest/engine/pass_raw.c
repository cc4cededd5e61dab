#include "engine/pass.h"
#include "engine/progress.h"
#include "engine/source.h"

#include <stdlib.h>

enum { PIECE = 1 << 20 };

typedef struct copier {
    ig_pass *pass;
    ig_progress progress;
    char *piece;
    bool sink_failed;
} copier;

static ingest_status copy_part(copier *state, ig_source *source, ingest_error *err)
{
    ig_pass *pass = state->pass;
    const ingest_sink *sink = &pass->lot->ledger->table->sink;
    ig_part *part = source->part;
    if (!part->keeps_id)
        part->load_id = ++pass->last_load;
    ingest_raw raw = {part->name, part->load_id, state->piece, PIECE};
    while (raw.size == PIECE) {
        IG_TRY(ig_source_read(source, state->piece, PIECE, &raw.size, err));
        if (!source->offset)
            return ig_fail_at(err, 0, "the file is empty");
        part->was_staged = pass->writing;
        ingest_status status =
            pass->writing && raw.size ? sink->vtable->write_raw(sink->self, &raw, err) : INGEST_OK;
        state->sink_failed = status != INGEST_OK && status != INGEST_ERR_CONTENT;
        IG_TRY(status);
        ig_progress_add(&state->progress, raw.size < PIECE, raw.size, 0);
    }
    part->was_read = true;
    return INGEST_OK;
}

static ingest_status copy_file(copier *state, ig_file *file, ingest_error *err)
{
    ig_source source;
    ingest_status status = ig_source_open(&source, state->pass->lot, file, err);
    if (status == INGEST_OK)
        status = ig_source_next(&source, err);
    if (status == INGEST_OK)
        status = copy_part(state, &source, err);
    status = ig_source_close(&source, status, err);
    if (status == INGEST_OK || status == INGEST_ERR_CANCELLED || state->sink_failed)
        return status;
    ig_file_fail(state->pass->lot->command, file, nullptr, status, err);
    return INGEST_OK;
}

ingest_status ig_pass_raw(ig_pass *pass, ingest_error *err)
{
    copier state = {.pass = pass, .piece = malloc(PIECE)};
    ig_progress_start(&state.progress, pass->lot);
    ingest_status status = state.piece ? INGEST_OK : ig_no_memory(err);
    const ig_list *files = &pass->lot->files;
    for (size_t i = 0; status == INGEST_OK && i < files->count; i++)
        if (ig_pass_wants(files->items[i]))
            status = copy_file(&state, files->items[i], err);
    free(state.piece);
    return status;
}
