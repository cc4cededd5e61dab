#include "load.h"

#include "base/buffer.h"
#include "format/reader.h"
#include "schema/cast.h"
#include "support/support.h"

static const ingest_limits limits = {sizeof limits, 1 << 24, 1 << 24, 10000, 128, 1000, 1000};

ingest_status loader_open(loader *self, const ingest_schema *theirs)
{
    self->rule.name = "t";
    self->news.arena = &self->arena;
    IG_TRY(ig_typing_new(&self->rule, &limits, &self->typing, &self->err));
    IG_TRY(ig_model_parse(nullptr, &self->model, &self->err));
    IG_TRY(ig_model_adopt(self->model, theirs, &self->err));
    return ig_model_declare(self->model, self->typing, &self->news, &self->err);
}

static ingest_status read_text(void *self, void *data, size_t size, size_t *got, ingest_error *)
{
    const char **text = self;
    *got = strnlen(*text, size);
    memcpy(data, *text, *got);
    *text += *got;
    return INGEST_OK;
}

static ingest_status convert_block(loader *self, ig_parser *parser, ig_typer *typer,
                                   ig_caster *caster)
{
    for (;;) {
        const ig_cells *cells;
        const ingest_batch *batch;
        IG_TRY(ig_parser_next(parser, &cells, &self->err));
        if (!cells)
            return INGEST_OK;
        IG_TRY(ig_typer_convert(typer, cells, caster ? &batch : nullptr, &self->err));
        if (!caster)
            continue;
        if (!batch)
            ck_abort_msg("a slice does not fit the model that absorbed its file");
        IG_TRY(ig_caster_cast(caster, batch, &batch, &self->err));
        for (size_t row = 0; row < batch->rows; row++)
            IG_TRY(ingest_batch_json(batch, row, &self->rows));
    }
}

/* Each block is a share of its own. Without a caster the rows are only checked. */
static ingest_status pass(loader *self, sample file, ig_survey *survey, ig_caster *caster)
{
    ig_origin origin = {.file = "f"};
    ig_reader *reader = nullptr;
    ig_parser *parser = ig_parser_new();
    ig_typer *typer = ig_typer_new(self->model);
    ingest_status status = !parser || !typer || !survey
                               ? INGEST_ERR_MEMORY
                               : ig_reader_open((ig_stream){read_text, &file.text}, file.name,
                                                &self->rule, &limits, &reader, &self->err);
    for (bool last = false; status == INGEST_OK && !last;) {
        ig_typer_start(typer, self->typing, &origin);
        status = ig_reader_next(reader, parser, &last, &self->err);
        status = status ? status : convert_block(self, parser, typer, caster);
        status = status ? status : ig_typer_finish(typer, survey, &self->err);
    }
    ig_typer_free(typer);
    if (parser)
        ig_parser_free(parser);
    if (reader)
        ig_reader_close(reader);
    return status;
}

static ingest_status redo(loader *self, sample file, ig_model *before)
{
    ig_survey *survey = ig_survey_new();
    ig_caster *caster = ig_caster_new(self->model, self->typing);
    ingest_status status = caster ? pass(self, file, survey, caster) : INGEST_ERR_MEMORY;
    if (status == INGEST_OK)
        status =
            ig_model_absorb(before, self->typing, survey, file.name, false, nullptr, &self->err);
    if (status == INGEST_OK && !ig_model_agrees(before, self->model))
        ck_abort_msg("the second pass disagrees with the first");
    ig_caster_free(caster);
    ig_survey_free(survey);
    return status;
}

ingest_status loader_load(loader *self, sample file)
{
    ig_survey *survey = ig_survey_new();
    ig_model *before = ig_model_copy(self->model);
    ingest_status status = before ? pass(self, file, survey, nullptr) : INGEST_ERR_MEMORY;
    if (status == INGEST_OK)
        status = ig_model_absorb(self->model, self->typing, survey, file.name, false, &self->news,
                                 &self->err);
    status = status ? status : redo(self, file, before);
    ig_model_free(before);
    ig_survey_free(survey);
    return status;
}

void loader_close(loader *self)
{
    ig_model_free(self->model);
    ig_typing_free(self->typing);
    ig_arena_free(&self->arena);
    ingest_buffer_free(&self->rows);
}
