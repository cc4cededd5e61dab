#include "engine/pass.h"

#include "base/buffer.h"
#include "engine/source.h"
#include "format/reader.h"
#include "schema/typer.h"

enum { MOST_FILES = 64, MOST_BYTES = 1 << 20, SAMPLE_BYTES = 32 << 10 };

typedef struct guesser {
    ig_lot *lot;
    ig_model *plan;
    ig_parser *parser;
    int64_t bytes;
} guesser;

/* Take up to `most` slices into the plan, starting with `*cells`, which it leaves at the next. */
static ingest_status survey_slices(guesser *state, const ig_source *source, const ig_cells **cells,
                                   size_t most, bool is_part, ingest_error *err)
{
    const ig_file *file = source->file;
    ig_origin origin = {source->part->name, 0, 0, file->captures, file->capture_count};
    ig_typer *typer = ig_typer_new(state->plan);
    ig_survey *survey = ig_survey_new();
    ingest_status status = typer && survey ? INGEST_OK : ig_no_memory(err);
    if (status == INGEST_OK)
        ig_typer_start(typer, file->rule->typing, &origin);
    for (size_t i = 0; status == INGEST_OK && *cells && i < most; i++) {
        status = ig_typer_convert(typer, *cells, nullptr, err);
        if (status == INGEST_OK)
            status = ig_parser_next(state->parser, cells, err);
    }
    if (status == INGEST_OK)
        status = ig_typer_finish(typer, survey, err);
    if (typer)
        ig_typer_free(typer);
    if (status == INGEST_OK)
        status = ig_model_absorb(state->plan, file->rule->typing, survey, source->part->name,
                                 is_part || *cells, nullptr, err);
    if (survey)
        ig_survey_free(survey);
    return status;
}

/* To check a type is much faster than to find one, so one slice goes ahead of the rest. */
static void guess_from_stream(guesser *state, ig_source *source, bool from_start)
{
    ingest_error err;
    ig_reader *reader = nullptr;
    const ig_cells *cells = nullptr;
    bool last = false;
    if (ig_reader_open((ig_stream){ig_source_read, source}, source->part->name,
                       &source->file->rule->spec, &state->lot->command->engine->limits, &reader,
                       &err) == INGEST_OK &&
        ig_reader_next(reader, state->parser, &last, &err) == INGEST_OK &&
        ig_parser_next(state->parser, &cells, &err) == INGEST_OK &&
        survey_slices(state, source, &cells, 1, !from_start || !last, &err) == INGEST_OK && cells)
        survey_slices(state, source, &cells, SIZE_MAX, true, &err);
    if (reader)
        ig_reader_close(reader);
}

/* The first and the last lines, as one text. If they do not join up, it fails to parse. */
static bool join_ends(const ig_input *input, ingest_buffer *text)
{
    size_t got = 0;
    if (!ig_buffer_reserve(text, 2 * SAMPLE_BYTES) ||
        input->read(input->self, 0, text->data, SAMPLE_BYTES, &got, nullptr) != INGEST_OK)
        return false;
    char *seam = memrchr(text->data, '\n', got);
    if (!seam ||
        input->read(input->self, input->size - SAMPLE_BYTES, seam, SAMPLE_BYTES, &got, nullptr))
        return false;
    const char *line = memchr(seam, '\n', got);
    if (!line)
        return false;
    got -= (size_t)(line - seam);
    memmove(seam, line, got);
    text->size = (size_t)(seam - text->data) + got;
    return true;
}

/* A feed that changes does so at its end, which is where a wrong guess costs the most. */
static void guess_from_end(guesser *state, const ig_source *source)
{
    ingest_buffer text = {};
    if (join_ends(&source->input, &text))
        guess_from_stream(state,
                          &(ig_source){.lot = source->lot,
                                       .file = source->file,
                                       .input = ig_input_of(&text),
                                       .part = source->part},
                          false);
    ingest_buffer_free(&text);
}

static void guess_from(guesser *state, ig_file *file)
{
    ingest_error err;
    ig_source source;
    if (ig_source_open(&source, state->lot, file, &err) == INGEST_OK &&
        ig_source_next(&source, &err) == INGEST_OK && source.part) {
        source.hashing = false;
        guess_from_stream(state, &source, true);
        if (file->report.size >= IG_LARGE_FILE && !ig_source_is_packed(state->lot, file))
            guess_from_end(state, &source);
    }
    state->bytes += source.offset;
    ig_source_close(&source, INGEST_OK, &err);
}

void ig_pass_guess(ig_lot *lot, ig_model *plan)
{
    guesser state = {lot, plan, ig_parser_new(), 0};
    if (!state.parser)
        return;
    size_t tried = 0;
    for (size_t i = 0; i < lot->files.count && tried < MOST_FILES && state.bytes < MOST_BYTES;
         i++) {
        if (ig_pass_wants(lot->files.items[i])) {
            guess_from(&state, lot->files.items[i]);
            tried++;
        }
    }
    ig_parser_free(state.parser);
}
