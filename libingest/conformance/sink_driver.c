#include "sink_driver.h"

#include <stdio.h>
#include <string.h>

enum { LARGE_RECEIPT = 3 << 20 };

static const ingest_selection everything = {.what = INGEST_SELECT_ALL};

bool ig_drive_is_raw(const ig_driver *sink)
{
    return sink->slots.flags & INGEST_SINK_RAW;
}

void ig_drive_close(ig_driver *sink)
{
    if (sink->is_open && sink->slots.destroy)
        sink->slots.destroy(sink->self);
    sink->is_open = false;
    ingest_buffer_free(&sink->text);
    ingest_buffer_free(&sink->stored);
}

ingest_status ig_drive_reopen(const ig_sink_fixture *table, ig_driver *sink, ingest_error *err)
{
    ig_drive_close(sink);
    ingest_sink opened;
    MUST(table->open(table->context, table->name, &opened, err));
    size_t size = opened.vtable->struct_size;
    memset(&sink->slots, 0, sizeof sink->slots);
    memcpy(&sink->slots, opened.vtable, size < sizeof sink->slots ? size : sizeof sink->slots);
    sink->self = opened.self;
    sink->is_open = true;
    const ingest_sink_vtable *slots = &sink->slots;
    MUST_HOLD(slots->head && slots->receipt && slots->begin && slots->commit && slots->abort &&
                  slots->destroy && (ig_drive_is_raw(sink) ? !!slots->write_raw : !!slots->write),
              "a required slot is missing");
    MUST_HOLD(slots->next || ig_drive_is_raw(sink) || (!slots->scan && !slots->take),
              "scan and take need next");
    return INGEST_OK;
}

ingest_status ig_drive_look(ig_driver *sink, ingest_error *err)
{
    sink->head = (ingest_head){};
    return sink->slots.head(sink->self, &sink->head, err);
}

int64_t ig_drive_id_of(int64_t number)
{
    return number ? INT64_C(1) << 62 | number << 32 | 0x89ABCDEF : 0;
}

int64_t ig_drive_number_of(int64_t id)
{
    return id >> 32 & 0xFFFF;
}

ingest_status ig_drive_expect_head(ig_driver *sink, int64_t number, ingest_error *err)
{
    MUST(ig_drive_look(sink, err));
    MUST_HOLD(sink->head.receipt == ig_drive_id_of(number), "the head is %lld, and should be %lld",
              (long long)sink->head.receipt, (long long)ig_drive_id_of(number));
    return INGEST_OK;
}

/* The text of commit N's receipt. The second is large. */
static ingest_status make_text(ig_driver *sink, int64_t number, ingest_error *err)
{
    char line[64];
    int size = snprintf(line, sizeof line, "{\"number\":%d,\"é\":\"'\\\\%%s\"}\n", (int)number);
    sink->text.size = 0;
    do
        ingest_buffer_append(&sink->text, line, (size_t)size);
    while (number == 2 && sink->text.size < LARGE_RECEIPT && !sink->text.failed);
    MUST_HOLD(!sink->text.failed, "out of memory");
    return INGEST_OK;
}

ingest_status ig_drive_expect_receipt(ig_driver *sink, int64_t number, ingest_error *err)
{
    MUST(make_text(sink, number, err));
    sink->stored.size = 0;
    MUST(ingest_buffer_append(&sink->stored, "+", 1));
    MUST(sink->slots.receipt(sink->self, ig_drive_id_of(number), &sink->stored, err));
    MUST_HOLD(sink->stored.size == 1 + sink->text.size &&
                  memcmp(sink->stored.data + 1, sink->text.data, sink->text.size) == 0,
              "receipt %d was not appended as it was committed", (int)number);
    return INGEST_OK;
}

ingest_status ig_drive_begin(ig_driver *sink, const ingest_schema *schema, ingest_error *err)
{
    static const ingest_schema no_columns;
    sink->schema = ig_drive_is_raw(sink) ? &no_columns : schema;
    return sink->slots.begin(sink->self, sink->schema, err);
}

static ingest_status write_rows(ig_driver *sink, const int64_t *ids, size_t rows, ingest_error *err)
{
    return sink->slots.write(sink->self, 0, ig_sample_fill(&sink->written, sink->schema, ids, rows),
                             err);
}

ingest_status ig_drive_write_load(ig_driver *sink, int load, ingest_error *err)
{
    int64_t ids[IG_LOAD_ROWS];
    for (int row = 0; row < IG_LOAD_ROWS; row++)
        ids[row] = load * IG_LOAD_ROWS + row;
    ingest_raw piece = {"same name.bin", load, ids, sizeof ids};
    ingest_status status = ig_drive_is_raw(sink) ? sink->slots.write_raw(sink->self, &piece, err)
                                                 : write_rows(sink, ids, 1, err);
    if (status != INGEST_OK)
        return status;
    return ig_drive_is_raw(sink) ? sink->slots.write_raw(sink->self, &piece, err)
                                 : write_rows(sink, ids + 1, IG_LOAD_ROWS - 1, err);
}

ingest_status ig_drive_commit_as(ig_driver *sink, const ingest_receipt *receipt, ingest_error *err)
{
    if (sink->slots.flags & INGEST_SINK_PARALLEL && !ig_drive_is_raw(sink))
        MUST(write_rows(sink, nullptr, 0, err));
    return sink->slots.commit(sink->self, receipt, err);
}

ingest_status ig_drive_commit_after(ig_driver *sink, int64_t previous, ingest_error *err)
{
    MUST(make_text(sink, previous + 1, err));
    ingest_receipt receipt = {ig_drive_id_of(previous + 1), ig_drive_id_of(previous),
                              sink->text.data, sink->text.size};
    return ig_drive_commit_as(sink, &receipt, err);
}

ingest_status ig_drive_commit(ig_driver *sink, ingest_error *err)
{
    return ig_drive_commit_after(sink, ig_drive_number_of(sink->head.receipt), err);
}

ingest_status ig_drive_stage(ig_driver *sink, const ingest_schema *schema, int load,
                             ingest_error *err)
{
    MUST(ig_drive_look(sink, err));
    MUST(ig_drive_begin(sink, schema, err));
    MUST(ig_drive_write_load(sink, load, err));
    return INGEST_OK;
}

ingest_status ig_drive_commit_loads(ig_driver *sink, int count, ingest_error *err)
{
    for (int load = 1; load <= count; load++) {
        MUST(ig_drive_stage(sink, &ig_first_schema, load, err));
        MUST(ig_drive_commit(sink, err));
    }
    return INGEST_OK;
}

ingest_status ig_drive_count_rows(ig_driver *sink, const ingest_schema *schema, unsigned *counts,
                                  ingest_error *err)
{
    for (;;) {
        const ingest_batch *batch;
        MUST(sink->slots.next(sink->self, 0, &batch, err));
        if (!batch)
            return INGEST_OK;
        for (size_t row = 0; row < batch->rows; row++) {
            int64_t id;
            MUST(ig_sample_check(&sink->expected, schema, batch, row, &id, err));
            counts[id]++;
        }
    }
}

static ingest_status expect_columns(ig_driver *sink, const ingest_schema *schema, ingest_error *err)
{
    MUST(ig_drive_look(sink, err));
    const ingest_schema *actual = sink->head.schema;
    if (!actual || ig_drive_is_raw(sink))
        return INGEST_OK;
    MUST_HOLD(actual->count == schema->count, "the table has %zu columns, and should have %zu",
              actual->count, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        const ingest_column *wanted = &schema->columns[i];
        ptrdiff_t found = ingest_schema_find(actual, wanted->name);
        char types[2][INGEST_TEXT_SIZE];
        MUST_HOLD(found >= 0 && strcmp(ingest_column_type(&actual->columns[found], types[0]),
                                       ingest_column_type(wanted, types[1])) == 0,
                  "head does not report column \"%s\" as it was written", wanted->name);
    }
    return INGEST_OK;
}

ingest_status ig_drive_expect_table(ig_driver *sink, const ingest_schema *schema, unsigned loads,
                                    ingest_error *err)
{
    MUST(expect_columns(sink, schema, err));
    if (!sink->slots.scan || ig_drive_is_raw(sink))
        return INGEST_OK;
    unsigned counts[IG_MOST_LOADS * IG_LOAD_ROWS] = {};
    MUST(sink->slots.scan(sink->self, &everything, err));
    MUST(ig_drive_count_rows(sink, schema, counts, err));
    for (int id = 0; id < IG_MOST_LOADS * IG_LOAD_ROWS; id++)
        MUST_HOLD(counts[id] == (loads >> id / IG_LOAD_ROWS & 1),
                  "row %d of load %d is in the table %u times", id % IG_LOAD_ROWS,
                  id / IG_LOAD_ROWS, counts[id]);
    return INGEST_OK;
}

ingest_status ig_drive_rewrite(ig_driver *sink, ingest_select what, int64_t leaving,
                               const ingest_schema *before, ingest_error *err)
{
    ingest_selection selection = {what, &leaving, leaving != 0, nullptr};
    MUST(sink->slots.take(sink->self, &selection, err));
    while (!ig_drive_is_raw(sink)) {
        const ingest_batch *batch;
        MUST(sink->slots.next(sink->self, 0, &batch, err));
        if (!batch)
            break;
        int64_t ids[IG_LOAD_ROWS];
        size_t count = 0;
        for (size_t row = 0; row < batch->rows; row++) {
            MUST(ig_sample_check(&sink->expected, before, batch, row, &ids[count], err));
            count += ids[count] / IG_LOAD_ROWS != leaving;
            if (count == IG_LOAD_ROWS || (count && row + 1 == batch->rows)) {
                MUST(write_rows(sink, ids, count, err));
                count = 0;
            }
        }
    }
    return INGEST_OK;
}
