#include "sink/delta/layout.h"

#include "schema/names.h"
#include "sink/delta/protocol.h"

enum { INDEXED_BY_DEFAULT = 32 };

bool ig_delta_only_lineage(const ingest_schema *schema)
{
    size_t lineage = (size_t)(ingest_schema_find(schema, INGEST_SOURCE_FILE) >= 0) +
                     (ingest_schema_find(schema, INGEST_LOAD_ID) >= 0) +
                     (ingest_schema_find(schema, INGEST_INGESTED_AT) >= 0);
    return schema->count == lineage;
}

/* The visible column whose values decide a partition field. */
static const char *source_name(const ig_delta_field *field)
{
    return field->day_of ? field->day_of : field->column.name;
}

static ingest_status check_new_column(const ingest_column *column, ingest_error *err)
{
    if (column->type == INGEST_OTHER)
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                           "column \"%s\" is of a type that cannot be added to a Delta table",
                           column->name);
    if (!*column->name || strpbrk(column->name, " \t\n,;{}()="))
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                           "column \"%s\": a Delta column's name must not be empty or hold white "
                           "space or any of ,;{}()=",
                           column->name);
    return INGEST_OK;
}

static ingest_status place_column(ig_delta_layout *layout, size_t index, size_t *kept,
                                  ingest_error *err)
{
    const ingest_column *given = &layout->given->columns[index];
    ig_delta_field *old;
    IG_TRY(ig_delta_shape_find(&layout->before, given->name, &old, err));
    if (old && old->day_of)
        return INGEST_OK;
    ig_delta_field field = {.column = {.name = given->name,
                                       .type = given->type,
                                       .precision = given->precision,
                                       .scale = given->scale}};
    if (old) {
        layout->changes_metadata |= *kept >= layout->before.visible.count ||
                                    layout->before.visible.columns[*kept].name != old->column.name;
        ++*kept;
        field.json = old->json;
        field.column.name = old->column.name;
        field.column.not_null = old->column.not_null;
    }
    if (old && old->column.type == given->type &&
        (given->type != INGEST_DECIMAL ||
         (old->column.precision == given->precision && old->column.scale == given->scale))) {
        field.column = old->column;
    } else {
        IG_TRY(check_new_column(given, err));
        layout->changes_metadata = true;
        if (old)
            layout->needs_rewrite = "a column's type cannot change unless every row is rewritten";
    }
    IG_TRY(ig_delta_shape_add(&layout->after, field, err));
    layout->fields[index] = layout->after.fields.items[layout->after.fields.count - 1];
    return INGEST_OK;
}

/* By the table's spelling, or else as a file's column of this name would be matched. */
static ingest_status find_source(ig_delta_layout *layout, const char *name, ig_delta_field **field,
                                 ingest_error *err)
{
    ig_delta_shape *shape = &layout->after;
    IG_TRY(ig_delta_shape_find(shape, name, field, err));
    const char *wanted = *field ? nullptr : ig_name_fold_given(&shape->arena, name);
    for (size_t i = 0; wanted && !*field && i < shape->fields.count; i++) {
        ig_delta_field *other = shape->fields.items[i];
        const char *folded = ig_name_fold_given(&shape->arena, other->column.name);
        if (folded && strcmp(folded, wanted) == 0)
            *field = other;
    }
    if (*field && (*field)->day_of)
        *field = nullptr;
    return ig_arena_status(&shape->arena, err);
}

/* Add the hidden date column of a timestamp, under the name it had or the first that is free. */
static ingest_status add_day(ig_delta_shape *after, const ig_delta_field *old,
                             ig_delta_field **field, ingest_error *err)
{
    const char *source = (*field)->column.name;
    ig_delta_field day = {.column.type = INGEST_DATE, .day_of = source};
    if (old && old->day_of)
        day = *old;
    for (unsigned attempt = 1; !day.column.name; attempt++) {
        const char *name = attempt == 1
                               ? ig_arena_format(&after->arena, "%s_day", source)
                               : ig_arena_format(&after->arena, "%s_day_%u", source, attempt);
        ig_delta_field *taken;
        IG_TRY(name ? ig_delta_shape_find(after, name, &taken, err) : ig_no_memory(err));
        day.column.name = taken ? nullptr : name;
    }
    IG_TRY(ig_delta_shape_add(after, day, err));
    *field = after->fields.items[after->fields.count - 1];
    return INGEST_OK;
}

static ingest_status add_partition(ig_delta_layout *layout, ig_delta_field *field,
                                   ingest_error *err)
{
    ptrdiff_t source = -1;
    for (size_t i = 0; i < layout->given->count; i++)
        if (layout->fields[i] == field && field->column.type != INGEST_OTHER)
            source = (ptrdiff_t)i;
    for (size_t i = 0; i < layout->partition_count; i++)
        if (strcmp(source_name(layout->partitions[i].field), field->column.name) == 0)
            return ingest_fail(err, INGEST_ERR_CONFIG, "partition_by names \"%s\" twice",
                               field->column.name);
    const ig_delta_field *old = nullptr;
    for (size_t i = 0; i < layout->before.partitions.count; i++)
        if (strcmp(source_name(layout->before.partitions.items[i]), field->column.name) == 0)
            old = layout->before.partitions.items[i];
    /* Another engine may have chosen to partition by the timestamp itself. */
    if (field->column.type == INGEST_TIMESTAMP && !(old && old->column.type == INGEST_TIMESTAMP))
        IG_TRY(add_day(&layout->after, old, &field, err));
    field->partitions = true;
    layout->partitions[layout->partition_count++] = (ig_delta_partition_column){field, source};
    return ig_list_add(&layout->after.partitions, &layout->after.arena, field) ? INGEST_OK
                                                                               : ig_no_memory(err);
}

static void list_sources(const ig_list *partitions, ingest_buffer *out)
{
    for (size_t i = 0; i < partitions->count; i++)
        ig_buffer_format(out, "%s\"%s\"", i ? ", " : "", source_name(partitions->items[i]));
    ig_buffer_text(out, partitions->count ? "" : "nothing");
}

static ingest_status compare_partitions(ig_delta_layout *layout, ingest_error *err)
{
    ingest_buffer was = {};
    ingest_buffer wanted = {};
    list_sources(&layout->before.partitions, &was);
    list_sources(&layout->after.partitions, &wanted);
    layout->after.arena.failed |= was.failed || wanted.failed;
    if (!layout->after.arena.failed && strcmp(was.data, wanted.data) != 0) {
        layout->changes_metadata = true;
        layout->needs_rewrite = ig_arena_format(
            &layout->after.arena,
            "partition_by asks for %s, but the table is partitioned by %s; take partition_by out, "
            "or load the table again with ingestctl rebuild",
            wanted.data, was.data);
    }
    ingest_buffer_free(&was);
    ingest_buffer_free(&wanted);
    return ig_arena_status(&layout->after.arena, err);
}

static ingest_status place_partitions(ig_delta_layout *layout, const ig_list *partition_by,
                                      ingest_error *err)
{
    ig_arena *arena = &layout->after.arena;
    const ig_list *wanted = partition_by->count ? partition_by : &layout->before.partitions;
    layout->partitions = ig_arena_alloc(arena, wanted->count * sizeof *layout->partitions);
    IG_TRY(ig_arena_status(arena, err));
    for (size_t i = 0; i < wanted->count; i++) {
        const char *name = partition_by->count ? wanted->items[i] : source_name(wanted->items[i]);
        ig_delta_field *field;
        IG_TRY(find_source(layout, name, &field, err));
        if (field) {
            IG_TRY(add_partition(layout, field, err));
            continue;
        }
        layout->refuses_rows = ig_arena_format(
            arena,
            "the table is to be partitioned by \"%s\", but has no such column; correct "
            "partition_by, or declare the column under \"columns\"",
            name);
        IG_TRY(ig_arena_status(arena, err));
        /* A receipt may be committed before any file has brought the column. */
        if (!ig_delta_only_lineage(layout->given))
            return ingest_fail(err, INGEST_ERR_CONFIG, "%s", layout->refuses_rows);
    }
    return compare_partitions(layout, err);
}

static ingest_status place_stored(ig_delta_layout *layout, const ig_delta_snapshot *snapshot,
                                  ingest_error *err)
{
    size_t count = layout->given->count;
    ingest_column *columns = ig_arena_alloc(&layout->after.arena, count * sizeof *columns);
    layout->stored_from = ig_arena_alloc(&layout->after.arena, count * sizeof(size_t));
    if (!columns || !layout->stored_from)
        return ig_no_memory(err);
    layout->stored.columns = columns;
    for (size_t i = 0; i < count; i++) {
        const ig_delta_field *field = layout->fields[i];
        if (field && !field->partitions && field->column.type != INGEST_OTHER) {
            layout->stored_from[layout->stored.count] = i;
            columns[layout->stored.count++] = field->column;
        }
    }
    if (!layout->stored.count)
        layout->refuses_rows = "a Delta table needs a column that it is not partitioned by";
    int64_t indexed =
        ig_delta_property_int(snapshot, "delta.dataSkippingNumIndexedCols", INDEXED_BY_DEFAULT);
    /* Readers misjudge a file that lacks bounds which they expect; more do no harm. */
    bool all = indexed < 0 || ig_delta_property(snapshot, "delta.dataSkippingStatsColumns");
    layout->indexed = all ? layout->stored.count : (size_t)indexed;
    return INGEST_OK;
}

ingest_status ig_delta_layout_plan(ig_delta_layout *layout, const ig_delta_snapshot *snapshot,
                                   const ingest_schema *given, const ig_list *partition_by,
                                   ingest_error *err)
{
    IG_TRY(ig_delta_shape_read(&layout->before, snapshot, err));
    IG_TRY(ig_delta_check_writing(snapshot, ig_json_get(layout->before.tree, "fields"), err));
    layout->given = given;
    layout->fields = ig_arena_alloc(&layout->after.arena, given->count * sizeof *layout->fields);
    if (!layout->fields)
        return ig_no_memory(err);
    size_t kept = 0;
    for (size_t i = 0; i < given->count; i++)
        IG_TRY(place_column(layout, i, &kept, err));
    if (kept < layout->before.visible.count) {
        layout->changes_metadata = true;
        layout->needs_rewrite = "a column cannot be dropped unless every row is rewritten";
    }
    IG_TRY(place_partitions(layout, partition_by, err));
    if (snapshot->version == IG_DELTA_NONE) {
        layout->changes_metadata = true;
        layout->needs_rewrite = nullptr;
    }
    return place_stored(layout, snapshot, err);
}

ingest_status ig_delta_layout_check(const ig_delta_layout *layout, const ingest_batch *batch,
                                    ingest_error *err)
{
    if (layout->refuses_rows)
        return ingest_fail(err, INGEST_ERR_CONFIG, "%s", layout->refuses_rows);
    for (size_t i = 0; i < layout->given->count; i++) {
        const ig_delta_field *field = layout->fields[i];
        int64_t nulls = batch->vectors[i].null_count;
        if (!field && nulls < (int64_t)batch->rows)
            return ingest_fail(err, INGEST_ERR_CONTENT,
                               "column \"%s\": the table keeps its partitions' day under this "
                               "name; give the column another with \"columns\" and \"from\"",
                               layout->given->columns[i].name);
        if (field && field->column.not_null && (nulls || field->column.type == INGEST_OTHER))
            return ingest_fail(err, INGEST_ERR_CONTENT,
                               "column \"%s\": a value is missing, and the table allows no null",
                               field->column.name);
    }
    return INGEST_OK;
}

void ig_delta_layout_free(ig_delta_layout *layout)
{
    ig_delta_shape_free(&layout->before);
    ig_delta_shape_free(&layout->after);
}
