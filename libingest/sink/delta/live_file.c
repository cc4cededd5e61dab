#include "sink/delta/live_file.h"

#include "base/text.h"
#include "sink/delta/partition.h"

ingest_status ig_delta_live_files(ig_delta_snapshot *snapshot, ig_arena *arena, ig_list *files,
                                  ingest_error *err)
{
    IG_TRY(ig_delta_load_files(snapshot, IG_DELTA_ADDS, err));
    for (size_t i = 0; i < snapshot->files.all.count; i++) {
        const ig_delta_action *action = snapshot->files.all.items[i];
        if (strcmp(action->kind, "add") != 0)
            continue;
        ig_delta_live_file *file = ig_arena_alloc(arena, sizeof *file);
        if (!ig_list_add(files, arena, file))
            return ig_no_memory(err);
        *file = (ig_delta_live_file){.key = action->key,
                                     .add = action->body,
                                     .size = ig_json_get_int(action->body, "size"),
                                     .modified = ig_json_get_int(action->body, "modificationTime"),
                                     .position = i};
    }
    return INGEST_OK;
}

bool ig_delta_has_deletions(const ig_delta_live_file *file)
{
    return ig_json_get_text(ig_json_get(file->add, "deletionVector"), "pathOrInlineDv") != nullptr;
}

bool ig_delta_may_hold_other(const ig_delta_live_file *file, const ig_delta_shape *shape)
{
    return shape->has_other &&
           !ig_ends_with_fold(file->key, strlen(file->key), IG_DELTA_OWN_SUFFIX);
}

static ingest_status close_with(ig_delta_rows *rows, ingest_status status, ingest_error *err)
{
    if (rows->file)
        status = ig_delta_source_close(&rows->source, rows->file->key, status, err);
    for (size_t i = rows->stored_count; i < rows->schema.count; i++)
        ig_column_free(&rows->constants[i - rows->stored_count]);
    ig_arena_free(&rows->arena);
    *rows = (ig_delta_rows){};
    return status;
}

void ig_delta_rows_close(ig_delta_rows *rows)
{
    close_with(rows, INGEST_OK, nullptr);
}

static bool is_wanted(const ig_delta_field *field, const char *only_column)
{
    return field && !field->day_of && field->column.type != INGEST_OTHER &&
           (!only_column || strcmp(field->column.name, only_column) == 0);
}

static ingest_status match_stored(ig_delta_rows *rows, const ig_delta_shape *shape,
                                  const char *only_column, ingest_column *columns,
                                  ingest_error *err)
{
    const ingest_schema *stored = ig_parquet_schema(rows->source.reader);
    /* No column has an empty name, so until one is found this reads only the count of rows. */
    rows->only_stored = only_column ? "" : nullptr;
    for (size_t i = 0; i < stored->count; i++) {
        ig_delta_field *field;
        IG_TRY(ig_delta_shape_find(shape, stored->columns[i].name, &field, err));
        if (!is_wanted(field, only_column) || field->partitions)
            continue;
        if (stored->columns[i].type == INGEST_OTHER)
            return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                               "column \"%s\" is stored in a form that cannot be read",
                               field->column.name);
        if (only_column && rows->stored_count)
            break;
        rows->only_stored = only_column ? stored->columns[i].name : nullptr;
        rows->stored_from[rows->stored_count] = only_column ? 0 : i;
        columns[rows->stored_count] = stored->columns[i];
        columns[rows->stored_count].name = field->column.name;
        columns[rows->stored_count].zoneless = field->column.zoneless;
        rows->schema.count = ++rows->stored_count;
    }
    return INGEST_OK;
}

static ingest_status match_columns(ig_delta_rows *rows, const ig_delta_shape *shape,
                                   const char *only_column, ingest_error *err)
{
    size_t most = ig_parquet_schema(rows->source.reader)->count + shape->partitions.count;
    ingest_column *columns = ig_arena_alloc(&rows->arena, most * sizeof *columns);
    rows->vectors = ig_arena_alloc(&rows->arena, most * sizeof *rows->vectors);
    rows->stored_from = ig_arena_alloc(&rows->arena, most * sizeof *rows->stored_from);
    rows->constants =
        ig_arena_alloc(&rows->arena, shape->partitions.count * sizeof *rows->constants);
    IG_TRY(ig_arena_status(&rows->arena, err));
    rows->schema.columns = columns;
    IG_TRY(match_stored(rows, shape, only_column, columns, err));
    for (size_t i = 0; i < shape->partitions.count; i++) {
        const ig_delta_field *field = shape->partitions.items[i];
        if (is_wanted(field, only_column))
            columns[rows->schema.count++] = field->column;
    }
    return INGEST_OK;
}

ingest_status ig_delta_rows_open(ig_delta_rows *rows, const ig_delta_table *table,
                                 const ig_delta_shape *shape, const ig_delta_live_file *file,
                                 const char *only_column, ingest_error *err)
{
    ig_delta_rows_close(rows);
    const char *location =
        ig_delta_locate(table, &rows->arena, ig_json_get_text(file->add, "path"));
    rows->file = file;
    ingest_status status =
        location ? ig_delta_source_open(&rows->source, table, location, (uint64_t)file->size, err)
                 : ig_no_memory(err);
    if (status == INGEST_OK)
        status = match_columns(rows, shape, only_column, err);
    return status == INGEST_OK ? status : close_with(rows, status, err);
}

static ingest_status arrange(ig_delta_rows *rows, const ingest_batch *stored, ingest_error *err)
{
    for (size_t i = 0; i < rows->stored_count; i++)
        rows->vectors[i] = stored->vectors[rows->stored_from[i]];
    const cJSON *values = ig_json_get(rows->file->add, "partitionValues");
    for (size_t i = rows->stored_count; i < rows->schema.count; i++) {
        const ingest_column *column = &rows->schema.columns[i];
        ig_column_builder *constant = &rows->constants[i - rows->stored_count];
        if (constant->rows != stored->rows)
            IG_TRY(ig_delta_partition_fill(column, ig_json_get_text(values, column->name),
                                           stored->rows, constant, err));
        IG_TRY(ig_column_view(constant, &rows->vectors[i], err));
        rows->vectors[i].uniform = true;
    }
    rows->batch = (ingest_batch){&rows->schema, stored->rows, rows->vectors};
    return INGEST_OK;
}

ingest_status ig_delta_rows_next(ig_delta_rows *rows, const ingest_batch **batch, ingest_error *err)
{
    const ingest_batch *stored = nullptr;
    *batch = nullptr;
    ingest_status status = ig_parquet_next(rows->source.reader, rows->only_stored, &stored, err);
    if (status == INGEST_OK && stored)
        status = arrange(rows, stored, err);
    if (status != INGEST_OK || !stored)
        return close_with(rows, status, err);
    *batch = &rows->batch;
    return INGEST_OK;
}
