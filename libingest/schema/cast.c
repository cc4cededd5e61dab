/* Stored values become text, and that is read as a file's would be: so both give the same. */
#include "schema/cast.h"

#include "base/builder.h"
#include "schema/convert.h"
#include "schema/table.h"

#include <stdlib.h>

struct ig_caster {
    const ig_model *after;
    const ig_typing *typing;
    ig_map by_name;
    size_t count;
    ig_vector_store *stores;
    ingest_vector *vectors;
    ig_vector_store nulls;
    ingest_buffer text, cells;
    ig_tally tally;
    ingest_batch batch;
};

ig_caster *ig_caster_new(const ig_model *after, const ig_typing *typing)
{
    ig_caster *caster = calloc(1, sizeof *caster);
    if (!caster)
        return nullptr;
    *caster = (ig_caster){.after = after, .typing = typing};
    caster->stores = calloc(after->columns.count, sizeof *caster->stores);
    caster->vectors = calloc(after->columns.count, sizeof *caster->vectors);
    caster->batch = (ingest_batch){&after->schema, 0, caster->vectors};
    bool made = caster->stores && caster->vectors;
    for (; made && caster->count < after->columns.count; caster->count++) {
        const ig_model_column *column = ig_model_at(after, caster->count);
        made = ig_map_put(&caster->by_name, column->shape.name, column);
    }
    if (made)
        return caster;
    ig_caster_free(caster);
    return nullptr;
}

void ig_caster_free(ig_caster *caster)
{
    if (!caster)
        return;
    for (size_t i = 0; i < caster->count; i++)
        ig_vector_store_free(&caster->stores[i]);
    ig_vector_store_free(&caster->nulls);
    ig_map_free(&caster->by_name);
    ingest_buffer_free(&caster->text);
    ingest_buffer_free(&caster->cells);
    ingest_buffer_free(&caster->tally.misfits);
    free(caster->stores);
    free(caster->vectors);
    free(caster);
}

static ig_cell_kind kind_for(ingest_type type)
{
    if (type == INGEST_STRING)
        return IG_CELL_TEXT;
    if (type == INGEST_BOOLEAN)
        return IG_CELL_BOOLEAN;
    return ig_is_moment(type) ? IG_CELL_STRING : IG_CELL_NUMBER;
}

static bool spell_out(ig_caster *caster, const ingest_batch *rows, size_t index, ig_strip *strip)
{
    ingest_buffer *text = &caster->text;
    ig_buffer_clear(text);
    ig_buffer_clear(&caster->cells);
    bool reserved = ig_buffer_reserve(&caster->cells, rows->rows * sizeof(ig_cell));
    ig_cell *cells = (ig_cell *)caster->cells.data;
    if (!reserved || !cells)
        return false;
    uint32_t kind = (uint32_t)kind_for(rows->schema->columns[index].type) << IG_CELL_KIND_SHIFT;
    for (size_t row = 0; row < rows->rows; row++) {
        char scratch[INGEST_TEXT_SIZE];
        size_t size;
        const char *value = ingest_batch_text(rows, index, row, scratch, &size);
        if (size > IG_CELL_MAX_SIZE)
            return false;
        cells[row] = (ig_cell){(uint32_t)text->size, value ? (uint32_t)size | kind : 0};
        if (value)
            ig_buffer_add(text, value, size);
    }
    ig_buffer_add(text, (char[IG_CELL_PADDING]){}, IG_CELL_PADDING);
    *strip = (ig_strip){text->data, cells, 1, rows->rows};
    return !text->failed;
}

static ingest_status check_conversion(const ig_caster *caster, const ig_reading *reading,
                                      const ig_strip *strip, ingest_error *err)
{
    const ig_tally *tally = &caster->tally;
    ig_evidence contrary =
        reading->order == INGEST_ORDER_DMY ? IG_SAW_MONTH_FIRST : IG_SAW_DAY_FIRST;
    ig_evidence cause = tally->seen & (IG_SAW_MISFIT | IG_SAW_COMMA_IN_DOUBT |
                                       (reading->order ? contrary : IG_SAW_EITHER_ORDER));
    if (!cause)
        return INGEST_OK;
    cause &= -cause;
    const char *fix = "set \"date_order\" to suit it";
    if (cause == IG_SAW_MISFIT)
        fix = "declare another type, or undo the file that holds it";
    else if (cause == IG_SAW_COMMA_IN_DOUBT)
        fix = "set \"decimal_mark\"";
    char value[IG_QUOTE_SIZE], wanted[IG_QUOTE_SIZE];
    ig_cell cell = ig_strip_cell(strip, tally->first_row[__builtin_ctz(cause)]);
    return ingest_fail(err, INGEST_ERR_CONFIG,
                       "column \"%s\" cannot become %s, because it holds \"%s\"; %s",
                       reading->column.name, ig_value_wanted(reading, wanted),
                       ig_value_quote(strip->text + cell.offset, ig_cell_size(cell), value), fix);
}

static ingest_status cast_column(ig_caster *caster, const ingest_batch *rows, size_t index,
                                 const ig_model_column *column, ingest_error *err)
{
    const ig_typing *typing = caster->typing;
    const ig_declaration *declaration = ig_map_get(&typing->by_fold, column->fold);
    ig_reading reading = {.column = column->shape,
                          .contract = true,
                          .order = typing->rule->date_order ? typing->rule->date_order
                                                            : caster->after->order,
                          .zone = typing->zone};
    bool from_text = rows->schema->columns[index].type == INGEST_STRING;
    if (from_text) {
        reading.mark = typing->mark;
        reading.delimiter = ',';
        reading.format = declaration ? declaration->given.format : nullptr;
    }
    ig_strip strip;
    if (!spell_out(caster, rows, index, &strip))
        return ig_no_memory(err);
    if (from_text)
        ig_blank_null_values(ig_null_values(typing, declaration), &strip,
                             (ig_cell *)caster->cells.data);
    caster->tally.seen = 0;
    IG_TRY(ig_convert(&reading, &strip, &caster->stores[column->index],
                      &caster->vectors[column->index], &caster->tally, err));
    return check_conversion(caster, &reading, &strip, err);
}

ingest_status ig_caster_cast(ig_caster *caster, const ingest_batch *rows, const ingest_batch **out,
                             ingest_error *err)
{
    ingest_vector nulls;
    IG_TRY(ig_vector_of_nulls(&caster->nulls, rows->rows, &nulls, err));
    for (size_t i = 0; i < caster->count; i++)
        caster->vectors[i] = nulls;
    for (size_t i = 0; i < rows->schema->count; i++) {
        const ig_model_column *column = ig_map_get(&caster->by_name, rows->schema->columns[i].name);
        if (!column || rows->vectors[i].null_count == (int64_t)rows->rows)
            continue;
        if (ig_same_type(&column->shape, &rows->schema->columns[i]))
            caster->vectors[column->index] = rows->vectors[i];
        else
            IG_TRY(cast_column(caster, rows, i, column, err));
    }
    caster->batch.rows = rows->rows;
    *out = &caster->batch;
    return INGEST_OK;
}
