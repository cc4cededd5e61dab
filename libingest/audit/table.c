/*
 * The audit log as rows in a sink. A receipt lists the size and hash of the latest deliveries, so
 * one that comes again is known by its very text, whatever has happened to the store's numbers.
 */
#include "audit/builtin.h"
#include "audit/lines.h"
#include "base/builder.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/random.h"
#include "base/sized.h"
#include "base/text.h"

#include <stdlib.h>

enum { DELIVERIES_KEPT = 32, BATCH_ROWS = 4096, COMMIT_TRIES = 20 };

static const char receipt_start[] = "libingest audit 1\n";

/* Each is the event's key of that name, but the last, which is the whole event. */
static const ingest_column columns[] = {
    {.name = "seq", .type = INGEST_LONG},       {.name = "time", .type = INGEST_TIMESTAMP},
    {.name = "event", .type = INGEST_STRING},   {.name = "run", .type = INGEST_STRING},
    {.name = "rule", .type = INGEST_STRING},    {.name = "name", .type = INGEST_STRING},
    {.name = "outcome", .type = INGEST_STRING}, {.name = "rows", .type = INGEST_LONG},
    {.name = "size", .type = INGEST_LONG},      {.name = "load_id", .type = INGEST_LONG},
    {.name = "sha256", .type = INGEST_STRING},  {.name = "reason", .type = INGEST_STRING},
    {.name = "to", .type = INGEST_STRING},      {.name = "watermark", .type = INGEST_TIMESTAMP},
    {.name = "json", .type = INGEST_STRING},
};
static const ingest_schema schema = {IG_COUNT(columns), columns};

typedef struct table_log {
    ig_lines lines;
    ingest_sink_vtable sink;
    void *table;
    ingest_head head;
    int64_t committed;     /* the last receipt that was seen to land */
    ingest_buffer receipt; /* the head's; after its first line, "SIZE SHA256" lines, newest first */
} table_log;

static void add_value(ig_column_builder *column, const cJSON *event, const char *key)
{
    const char *text = ig_json_get_text(event, key);
    int64_t number = ig_json_get_int(event, key);
    if (column->type == INGEST_STRING && text)
        ig_column_add(column, text, strlen(text));
    else if (column->type == INGEST_LONG
                 ? text || cJSON_IsNumber(ig_json_get(event, key))
                 : column->type == INGEST_TIMESTAMP && text && ig_parse_time(text, &number))
        ig_column_add(column, &number, 0);
    else
        ig_column_add_nulls(column, 1);
}

static ingest_status add_row(ig_builder *builder, const char *line, size_t size, ingest_error *err)
{
    cJSON *event = cJSON_ParseWithLength(line, size);
    if (!event)
        return ig_no_memory(err);
    for (size_t i = 0; i + 1 < schema.count; i++)
        add_value(&builder->columns[i], event, columns[i].name);
    ig_column_add(&builder->columns[schema.count - 1], line, size);
    cJSON_Delete(event);
    return INGEST_OK;
}

static ingest_status write_batch(table_log *self, ig_builder *builder, const char **at,
                                 ingest_error *err)
{
    IG_TRY(ig_builder_start(builder, &schema, err));
    for (size_t rows = 0; **at && rows < BATCH_ROWS; rows++) {
        size_t size = strcspn(*at, "\n");
        IG_TRY(add_row(builder, *at, size, err));
        *at += size + 1;
    }
    const ingest_batch *batch;
    IG_TRY(ig_builder_view(builder, &batch, err));
    return self->sink.write(self->table, 0, batch, err);
}

static ingest_status write_events(table_log *self, const char *at, ingest_error *err)
{
    ig_builder builder = {};
    ingest_status status = INGEST_OK;
    while (*at && status == INGEST_OK)
        status = write_batch(self, &builder, &at, err);
    ig_builder_free(&builder);
    return status;
}

static ingest_status check_columns(const ingest_schema *found, ingest_error *err)
{
    bool same = found->count == schema.count;
    for (size_t i = 0; same && i < schema.count; i++)
        same = strcmp(found->columns[i].name, columns[i].name) == 0 &&
               found->columns[i].type == columns[i].type;
    return same ? INGEST_OK
                : ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                              "the audit log's table has other columns than an audit log's; give "
                              "the log a table of its own");
}

static ingest_status rewrite_fragments(table_log *self, ingest_error *err)
{
    IG_TRY(self->sink.take(self->table, &(ingest_selection){.what = INGEST_SELECT_FRAGMENTS}, err));
    for (;;) {
        const ingest_batch *batch;
        IG_TRY(self->sink.next(self->table, 0, &batch, err));
        if (!batch)
            return INGEST_OK;
        IG_TRY(check_columns(batch->schema, err));
        if (batch->rows)
            IG_TRY(self->sink.write(self->table, 0,
                                    &(ingest_batch){&schema, batch->rows, batch->vectors}, err));
    }
}

/* One transaction, which adds `events` or, with NULL, compacts. */
static ingest_status transact(table_log *self, const char *events, const ingest_buffer *text,
                              ingest_error *err)
{
    IG_TRY(ig_buffer_status(text, err));
    IG_TRY(self->sink.begin(self->table, &schema, err));
    ingest_status status = events ? write_events(self, events, err) : rewrite_fragments(self, err);
    if (status == INGEST_OK && self->sink.flags & INGEST_SINK_PARALLEL) {
        const ingest_vector none[IG_COUNT(columns)] = {};
        status = self->sink.write(self->table, 0, &(ingest_batch){&schema, 0, none}, err);
    }
    if (status != INGEST_OK) {
        self->sink.abort(self->table);
        return status;
    }
    /* The random half keeps apart two writers that start from the same head. */
    int64_t id = ((self->head.receipt >> 32) + 1) << 32 | (uint32_t)ig_random();
    ingest_receipt receipt = {id, self->head.receipt, text->data, text->size};
    IG_TRY(self->sink.commit(self->table, &receipt, err));
    self->committed = id;
    return INGEST_OK;
}

static ingest_status catch_up(table_log *self, ingest_error *err)
{
    self->head = (ingest_head){};
    IG_TRY(self->sink.head(self->table, &self->head, err));
    if (self->head.receipt && self->head.receipt != self->committed && self->sink.recover)
        IG_TRY(self->sink.recover(self->table, err));
    if (self->head.schema && self->head.schema->count)
        IG_TRY(check_columns(self->head.schema, err));
    ig_buffer_clear(&self->receipt);
    if (self->head.receipt)
        IG_TRY(self->sink.receipt(self->table, self->head.receipt, &self->receipt, err));
    else
        ig_buffer_text(&self->receipt, receipt_start);
    IG_TRY(ig_buffer_status(&self->receipt, err));
    if (!self->receipt.size || !ig_starts_with(self->receipt.data, receipt_start))
        return ingest_fail(err, INGEST_ERR_CORRUPT,
                           "the audit log's table was written by a rule or by a later release; "
                           "give the log a table of its own, or upgrade");
    return INGEST_OK;
}

static const char *next_line(const char *at)
{
    at += strcspn(at, "\n");
    return at + (*at != '\0');
}

/* How much of the pending text the table holds already. */
static size_t delivered_before(const table_log *self)
{
    const ingest_buffer *text = &self->lines.text;
    size_t longest = 0;
    for (const char *at = next_line(self->receipt.data); *at; at = next_line(at)) {
        char *after_size;
        size_t size = strtoull(at, &after_size, 10);
        if (size <= longest || size > text->size || text->data[size - 1] != '\n')
            continue;
        char hash[IG_SHA256_SIZE];
        ig_sha256(text->data, size, hash);
        if (*after_size && ig_starts_with(after_size + 1, hash))
            longest = size;
    }
    return longest;
}

static void make_receipt(const table_log *self, ingest_buffer *out)
{
    char hash[IG_SHA256_SIZE];
    ig_sha256(self->lines.text.data, self->lines.text.size, hash);
    ig_buffer_format(out, "%s%zu %s\n", receipt_start, self->lines.text.size, hash);
    const char *earlier = next_line(self->receipt.data);
    const char *end = earlier;
    for (int kept = 1; kept < DELIVERIES_KEPT; kept++)
        end = next_line(end);
    ig_buffer_add(out, earlier, (size_t)(end - earlier));
}

static ingest_status deliver(table_log *self, ingest_error *err)
{
    IG_TRY(catch_up(self, err));
    if (self->head.fragmented && self->sink.take && self->sink.next) {
        /* Events still go to a table that refuses to be compacted. */
        ingest_status status = transact(self, nullptr, &self->receipt, err);
        if (status != INGEST_OK && status != INGEST_ERR_UNSUPPORTED)
            return status;
        IG_TRY(catch_up(self, err));
    }
    size_t done = delivered_before(self);
    if (done == self->lines.text.size)
        return INGEST_OK;
    ingest_buffer receipt = {};
    make_receipt(self, &receipt);
    ingest_status status = transact(self, self->lines.text.data + done, &receipt, err);
    ingest_buffer_free(&receipt);
    return status;
}

static ingest_status write_lines(void *log, ingest_error *err)
{
    ingest_status status = INGEST_ERR_CONFLICT;
    for (int i = 0;
         i < COMMIT_TRIES && (status == INGEST_ERR_CONFLICT || status == INGEST_ERR_IN_DOUBT); i++)
        status = deliver(log, err);
    return status;
}

static void destroy(void *log)
{
    table_log *self = log;
    ig_lines_flush(log, false, nullptr);
    self->sink.destroy(self->table);
    ingest_buffer_free(&self->receipt);
    free(self);
}

ingest_status ig_table_log(ingest_sink sink, ingest_audit_log *out, ingest_error *err)
{
    static const ingest_audit_vtable vtable = {.struct_size = sizeof vtable,
                                               .append = ig_lines_append,
                                               .destroy = destroy,
                                               .flush = ig_lines_flush};
    bool raw = sink.vtable->flags & INGEST_SINK_RAW;
    table_log *self = raw ? nullptr : calloc(1, sizeof *self);
    if (!self) {
        sink.vtable->destroy(sink.self);
        return raw ? ingest_fail(err, INGEST_ERR_CONFIG,
                                 "an audit table holds rows, so its \"format\" cannot be \"raw\"")
                   : ig_no_memory(err);
    }
    self->lines.write = write_lines;
    ig_sized_copy(&self->sink, sizeof self->sink, sink.vtable);
    self->table = sink.self;
    *out = (ingest_audit_log){&vtable, self};
    return INGEST_OK;
}
