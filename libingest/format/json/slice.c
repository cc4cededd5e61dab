#include "format/json/slice.h"

#include <stdlib.h>
#include <string.h>

enum { CELL_BUDGET = 48 * 1024 };

void ig_json_slice_start(ig_json_slice *slice)
{
    /* The gap in the numbers sends each member through ig_json_slice_catch_up once. */
    slice->first_serial += slice->rows + 2;
    size_t room = CELL_BUDGET / (slice->field_count + 1) + 1;
    slice->room = room < IG_JSON_SLICE_ROWS ? room : IG_JSON_SLICE_ROWS;
    slice->rows = 0;
    slice->field_count = 0;
}

static bool grow_fields(ig_json_slice *slice)
{
    size_t capacity = slice->field_capacity ? slice->field_capacity * 2 : 32;
    ig_json_member **members = realloc(slice->members, capacity * sizeof *members);
    if (!members)
        return false;
    slice->members = members;
    ig_field *fields = realloc(slice->fields, capacity * sizeof *fields);
    if (!fields)
        return false;
    slice->fields = fields;
    slice->field_capacity = capacity;
    return true;
}

/* Halve the columns' length, as far as the rows so far and the open one allow. */
static void shorten_columns(ig_json_slice *slice)
{
    slice->room = slice->room / 2 > slice->rows ? slice->room / 2 : slice->rows + 1;
    for (size_t i = 0; i < slice->field_count; i++) {
        ig_json_member *member = slice->members[i];
        memmove(slice->cells + i * slice->room, slice->cells + member->cells,
                (member->filled - slice->first_serial) * sizeof(ig_cell));
        member->cells = i * slice->room;
    }
}

static bool make_room_for_column(ig_json_slice *slice)
{
    if ((slice->field_count + 1) * slice->room > 2 * CELL_BUDGET && slice->room > slice->rows + 1)
        shorten_columns(slice);
    size_t needed = (slice->field_count + 1) * slice->room;
    if (needed <= slice->cell_capacity)
        return true;
    size_t capacity = needed < CELL_BUDGET ? CELL_BUDGET : 2 * needed;
    ig_cell *cells = realloc(slice->cells, capacity * sizeof *cells);
    if (!cells)
        return false;
    slice->cells = cells;
    slice->cell_capacity = capacity;
    return true;
}

static bool add_column(ig_json_slice *slice, ig_json_member *member)
{
    size_t index = slice->field_count;
    if ((index == slice->field_capacity && !grow_fields(slice)) || !make_room_for_column(slice))
        return false;
    if (slice->known_count == SIZE_MAX || index >= slice->known_count ||
        slice->members[index] != member) {
        slice->known_count = SIZE_MAX;
        slice->members[index] = member;
        slice->fields[index] = (ig_field){member->path, member->path_size, nullptr};
    }
    member->cells = index * slice->room;
    member->filled = slice->first_serial;
    slice->field_count++;
    return true;
}

static void fill_with_nulls(ig_json_slice *slice, const ig_json_member *member)
{
    size_t filled = member->filled - slice->first_serial;
    if (filled < slice->rows)
        memset(slice->cells + member->cells + filled, 0, (slice->rows - filled) * sizeof(ig_cell));
}

bool ig_json_slice_catch_up(ig_json_slice *slice, ig_json_member *member)
{
    if (member->filled < slice->first_serial && !add_column(slice, member))
        return false;
    fill_with_nulls(slice, member);
    return true;
}

static int64_t line_of(const ig_cells *cells, size_t row)
{
    const ig_json_slice *slice = cells->parser;
    return slice->lines[row < slice->rows ? row : 0];
}

void ig_json_slice_finish(ig_json_slice *slice, ig_cells *view)
{
    static const ig_field no_field;
    for (size_t i = 0; i < slice->field_count; i++) {
        fill_with_nulls(slice, slice->members[i]);
        slice->fields[i].cells = slice->cells + slice->members[i]->cells;
    }
    slice->layout += slice->known_count != slice->field_count;
    slice->known_count = slice->field_count;
    /* The top bit keeps these layouts apart from those of CSV files on the same thread. */
    *view = (ig_cells){.rows = slice->rows,
                       .stride = 1,
                       .fields = slice->fields ? slice->fields : &no_field,
                       .field_count = slice->field_count,
                       .layout = slice->layout | UINT64_C(1) << 63,
                       .line_of = line_of,
                       .parser = slice};
}

void ig_json_slice_forget(ig_json_slice *slice)
{
    slice->known_count = SIZE_MAX;
}

void ig_json_slice_free(ig_json_slice *slice)
{
    free(slice->cells);
    free(slice->members);
    free(slice->fields);
}
