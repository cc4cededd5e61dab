#include "schema/typer.h"

#include "schema/breach.h"
#include "schema/fill.h"

#include <stdlib.h>

/* Sparse JSON has many layouts. Wide ones are not kept, which bounds the memory. */
enum { KEPT_BINDINGS = 256, KEPT_FIELDS = 16384 };

typedef struct kept_binding {
    uint64_t hash; /* 0 if it may not be used again */
    ig_binding binding;
} kept_binding;

/* One column of the plan. */
typedef struct output {
    ig_vector_store store;
    uint64_t file; /* a capture's vector stands for a whole file, up to `rows` */
    size_t rows;
    ingest_vector vector;
} output;

struct ig_typer {
    const ig_model *plan;
    const ig_typing *typing;
    const ig_origin *origin;
    uint64_t file; /* counts the starts */
    ig_survey share;
    size_t share_size; /* of the last file's. A lot keeps every file's, so spare room adds up. */

    kept_binding kept[KEPT_BINDINGS];
    size_t kept_fields;
    ig_binding *binding; /* of the last slice, if it may serve the next */
    uint64_t layout;
    char delimiter;
    bool had_captures;
    bool attached; /* its fields point into `share` */

    output *outputs;
    size_t output_count;
    ingest_vector *vectors;
    ingest_batch batch;
    output spare; /* for fields that the plan has no place for */
    ig_vector_store nulls;
    ig_lineage lineage;
    ig_rescue rescue;
    ig_tally tally;
    ingest_buffer cells, capture_text;
    ig_cell capture_cell;
    bool fits;
};

ig_typer *ig_typer_new(const ig_model *plan)
{
    ig_typer *typer = calloc(1, sizeof *typer);
    if (!typer)
        return nullptr;
    typer->plan = plan;
    typer->outputs = calloc(plan->columns.count, sizeof *typer->outputs);
    typer->vectors = calloc(plan->columns.count, sizeof *typer->vectors);
    typer->batch = (ingest_batch){&plan->schema, 0, typer->vectors};
    if (typer->outputs && typer->vectors) {
        typer->output_count = plan->columns.count;
        return typer;
    }
    ig_typer_free(typer);
    return nullptr;
}

static void forget_bindings(ig_typer *typer)
{
    for (size_t i = 0; i < KEPT_BINDINGS; i++) {
        ig_arena_free(&typer->kept[i].binding.arena);
        typer->kept[i] = (kept_binding){};
    }
    typer->kept_fields = 0;
}

void ig_typer_free(ig_typer *typer)
{
    if (!typer)
        return;
    forget_bindings(typer);
    for (size_t i = 0; i < typer->output_count; i++)
        ig_vector_store_free(&typer->outputs[i].store);
    ig_survey_clear(&typer->share);
    ig_vector_store_free(&typer->nulls);
    ig_vector_store_free(&typer->spare.store);
    ig_lineage_free(&typer->lineage);
    ig_rescue_free(&typer->rescue);
    ingest_buffer_free(&typer->tally.misfits);
    ingest_buffer_free(&typer->cells);
    ingest_buffer_free(&typer->capture_text);
    free(typer->outputs);
    free(typer->vectors);
    free(typer);
}

void ig_typer_start(ig_typer *typer, const ig_typing *typing, const ig_origin *origin)
{
    if (typing != typer->typing || origin->capture_count || typer->had_captures)
        typer->binding = nullptr;
    typer->had_captures = origin->capture_count;
    typer->typing = typing;
    typer->origin = origin;
    typer->file++;
    typer->attached = false;
    typer->lineage.rows = 0;
    ig_survey_clear(&typer->share);
}

static ingest_status find_binding(ig_typer *typer, const ig_cells *cells, ingest_error *err)
{
    typer->binding = nullptr;
    typer->attached = false;
    uint64_t hash = ig_binding_hash(typer->typing, cells, typer->origin);
    kept_binding *kept = &typer->kept[hash % KEPT_BINDINGS];
    if (!hash || kept->hash != hash) {
        if (typer->kept_fields > KEPT_FIELDS)
            forget_bindings(typer);
        typer->kept_fields += cells->field_count;
        kept->hash = 0;
        IG_TRY(ig_bind(&kept->binding, typer->plan, typer->typing, cells, typer->origin, err));
        kept->hash = kept->binding.for_one_slice ? 0 : hash;
    }
    typer->binding = &kept->binding;
    typer->layout = cells->layout;
    typer->delimiter = cells->delimiter;
    return INGEST_OK;
}

static ingest_status attach(ig_typer *typer, const ig_cells *cells, ingest_error *err)
{
    ig_binding *binding = typer->binding;
    bool all_new = !typer->share.findings.count && !binding->for_one_slice;
    if (typer->share_size)
        ig_arena_expect(&typer->share.arena, typer->share_size);
    int64_t line = !cells->delimiter && cells->rows ? cells->line_of(cells, 0) : 0;
    for (ig_bound *field = binding->fields; field < binding->fields + binding->count; field++) {
        field->like.line = field->source < cells->field_count ? line : INT64_MAX;
        field->finding = (all_new ? ig_survey_add : ig_survey_find)(&typer->share, &field->like);
        if (!field->finding)
            return ig_no_memory(err);
    }
    typer->share.delimiter = cells->delimiter;
    typer->attached = true;
    return INGEST_OK;
}

/* Blank the rule's null values, and `with_sharers` gather the other spellings' cells too. */
static bool tidy_cells(ig_typer *typer, const ig_cells *cells, const ig_bound *field,
                       bool with_sharers, ig_strip *strip)
{
    typer->cells.failed = false;
    if (!ig_buffer_reserve(&typer->cells, strip->rows * sizeof(ig_cell)))
        return false;
    ig_cell *tidy = (ig_cell *)typer->cells.data;
    const ig_bound *sharer = with_sharers ? field->sharer : nullptr;
    for (size_t row = 0; row < strip->rows; row++) {
        ig_cell cell = ig_strip_cell(strip, row);
        for (const ig_bound *other = sharer; other && !cell.size_and_kind; other = other->sharer)
            cell = cells->fields[other->source].cells[row * cells->stride];
        tidy[row] = cell;
    }
    strip->cells = tidy;
    strip->stride = strip->stride != 0;
    ig_blank_null_values(field->null_values, strip, tidy);
    return true;
}

static bool strip_of(ig_typer *typer, const ig_cells *cells, const ig_bound *field, ig_strip *strip)
{
    if (field->source < cells->field_count) {
        *strip =
            (ig_strip){cells->text, cells->fields[field->source].cells, cells->stride, cells->rows};
    } else {
        const ingest_capture *capture =
            &typer->origin->captures[field->source - cells->field_count];
        ig_buffer_clear(&typer->capture_text);
        ig_buffer_add(&typer->capture_text, capture->value, capture->value ? capture->size : 0);
        typer->capture_cell = (ig_cell){0, (uint32_t)typer->capture_text.size};
        ig_buffer_add(&typer->capture_text, (char[IG_CELL_PADDING]){}, IG_CELL_PADDING);
        if (typer->capture_text.failed)
            return false;
        *strip = (ig_strip){typer->capture_text.data, &typer->capture_cell, 0, cells->rows};
    }
    return !field->null_values || tidy_cells(typer, cells, field, false, strip);
}

static bool keep_examples(ig_typer *typer, const ig_cells *cells, const ig_bound *field,
                          const ig_strip *strip, ig_evidence fresh)
{
    while (fresh) {
        uint32_t row = typer->tally.first_row[__builtin_ctz(fresh)];
        ig_evidence shows = 0;
        for (ig_evidence rest = fresh; rest; rest &= rest - 1)
            shows |= typer->tally.first_row[__builtin_ctz(rest)] == row ? rest & -rest : 0;
        fresh &= ~shows;
        char value[IG_QUOTE_SIZE];
        ig_cell cell = ig_strip_cell(strip, row);
        ig_value_quote(strip->text + cell.offset, ig_cell_size(cell), value);
        if (!ig_survey_add_example(&typer->share, field->finding, shows, cells->line_of(cells, row),
                                   value))
            return false;
    }
    return true;
}

static ingest_status deal_with_misfits(ig_typer *typer, const ig_cells *cells,
                                       const ig_bound *field, const ig_strip *strip,
                                       ingest_error *err)
{
    const uint32_t *rows = (const uint32_t *)typer->tally.misfits.data;
    size_t count = typer->tally.misfits.size / sizeof *rows;
    bool rescuable = !field->required && field->source < cells->field_count;
    if (count && !(rescuable && typer->typing->rule->on_mismatch == INGEST_MISMATCH_RESCUE))
        return ig_refuse_misfit(cells, field, strip, rows[0], rescuable, err);
    for (size_t i = 0; i < count; i++)
        ig_rescue_add(&typer->rescue, field->name, strip, rows[i]);
    return INGEST_OK;
}

static ingest_status convert_field(ig_typer *typer, const ig_cells *cells, const ig_bound *field,
                                   ig_vector_store *store, ingest_vector *vector, ingest_error *err)
{
    ig_strip strip;
    ig_finding *finding = field->finding;
    ig_tally *tally = &typer->tally;
    if (!strip_of(typer, cells, field, &strip))
        return ig_no_memory(err);
    tally->seen = finding->seen;
    IG_TRY(ig_convert(&field->reading, &strip, store, vector, tally, err));
    ig_evidence fresh = tally->seen & ~finding->seen & ~field->unremarkable;
    finding->seen = tally->seen;
    finding->values += (int64_t)strip.rows - vector->null_count;
    if (fresh && !keep_examples(typer, cells, field, &strip, fresh))
        return ig_no_memory(err);
    typer->fits &= !tally->unfit;
    IG_TRY(deal_with_misfits(typer, cells, field, &strip, err));
    bool alone = !field->sharer && !field->follows;
    return field->required && alone ? ig_check_required(cells, field, &strip, vector, err)
                                    : INGEST_OK;
}

/* Each spelling keeps its own evidence, since the whole file may yet give it its own column. */
static ingest_status convert_sharers(ig_typer *typer, const ig_cells *cells, const ig_bound *first,
                                     ig_vector_store *store, ingest_vector *vector,
                                     ingest_error *err)
{
    for (const ig_bound *field = first; field; field = field->sharer)
        IG_TRY(convert_field(typer, cells, field, store, vector, err));
    ig_strip strip;
    if (!strip_of(typer, cells, first, &strip) || !tidy_cells(typer, cells, first, true, &strip))
        return ig_no_memory(err);
    IG_TRY(ig_convert(&first->reading, &strip, store, vector, &typer->tally, err));
    return first->required ? ig_check_required(cells, first, &strip, vector, err) : INGEST_OK;
}

static ingest_status fill_column(ig_typer *typer, const ig_cells *cells, const ig_bound *field,
                                 ingest_error *err)
{
    output *out = field->column ? &typer->outputs[field->column->index] : &typer->spare;
    ingest_vector *vector = field->column ? &typer->vectors[field->column->index] : &out->vector;
    if (field->sharer)
        return convert_sharers(typer, cells, field, &out->store, vector, err);
    if (!field->column || field->source < cells->field_count)
        return convert_field(typer, cells, field, &out->store, vector, err);
    if (out->file != typer->file || cells->rows > out->rows) {
        IG_TRY(convert_field(typer, cells, field, &out->store, &out->vector, err));
        out->file = typer->fits ? typer->file : 0;
        out->rows = cells->rows;
    }
    *vector = out->vector;
    vector->null_count = vector->null_count ? (int64_t)cells->rows : 0;
    return INGEST_OK;
}

static ingest_status fill_roles(ig_typer *typer, size_t rows, ingest_error *err)
{
    ig_model_column *const *roles = typer->plan->roles;
    ingest_vector lineage[3];
    IG_TRY(ig_lineage_view(&typer->lineage, typer->origin, rows, lineage, err));
    for (size_t i = 0; i < IG_COUNT(lineage); i++)
        typer->vectors[roles[IG_ROLE_SOURCE_FILE + i]->index] = lineage[i];
    if (!typer->rescue.values.size)
        return ig_buffer_status(&typer->rescue.values, err);
    return ig_rescue_view(&typer->rescue, rows, &typer->vectors[roles[IG_ROLE_RESCUED]->index],
                          err);
}

static ingest_status prepare(ig_typer *typer, const ig_cells *cells, ingest_error *err)
{
    if (!typer->binding || typer->binding->for_one_slice || cells->layout != typer->layout ||
        cells->delimiter != typer->delimiter)
        IG_TRY(find_binding(typer, cells, err));
    if (!typer->attached)
        IG_TRY(attach(typer, cells, err));
    if (typer->binding->lacks && (cells->rows || cells->delimiter))
        return ig_fail_at(err, cells->rows ? cells->line_of(cells, 0) : 0,
                          "column \"%s\" is required, and is missing; correct the file, or if the "
                          "column was renamed list its new name under \"from\"",
                          typer->binding->lacks);
    ingest_vector nulls;
    IG_TRY(ig_vector_of_nulls(&typer->nulls, cells->rows, &nulls, err));
    for (size_t i = 0; i < typer->output_count; i++)
        typer->vectors[i] = nulls;
    ig_buffer_clear(&typer->rescue.values);
    typer->share.rows += (int64_t)cells->rows;
    typer->fits = typer->binding->fits;
    return INGEST_OK;
}

ingest_status ig_typer_convert(ig_typer *typer, const ig_cells *cells, const ingest_batch **batch,
                               ingest_error *err)
{
    if (batch)
        *batch = nullptr;
    IG_TRY(prepare(typer, cells, err));
    const ig_binding *binding = typer->binding;
    for (size_t i = 0; cells->rows && i < binding->count; i++)
        if (!binding->fields[i].follows)
            IG_TRY(fill_column(typer, cells, &binding->fields[i], err));
    if (!batch || !typer->fits)
        return INGEST_OK;
    IG_TRY(fill_roles(typer, cells->rows, err));
    typer->batch.rows = cells->rows;
    *batch = &typer->batch;
    return INGEST_OK;
}

ingest_status ig_typer_finish(ig_typer *typer, ig_survey *survey, ingest_error *err)
{
    typer->attached = false;
    typer->file++;
    typer->share_size = ig_arena_size(&typer->share.arena);
    return ig_survey_merge(survey, &typer->share, err);
}
