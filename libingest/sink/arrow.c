/* Batches as Arrow arrays. Each child owns its memory, since a consumer may move it out. */
#include "base/error.h"

#include <ingest/batch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BUFFERS = 3 };

static void release_schema(struct ArrowSchema *schema)
{
    struct ArrowSchema *children = schema->private_data;
    for (int64_t i = 0; i < schema->n_children; i++)
        if (children[i].release)
            children[i].release(&children[i]);
    free(schema->children);
    free(schema->private_data);
    schema->release = nullptr;
}

static void release_array(struct ArrowArray *array)
{
    struct ArrowArray *children = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++)
        if (children[i].release)
            children[i].release(&children[i]);
    free(array->children);
    free(array->private_data);
    free(array->buffers);
    array->release = nullptr;
}

static void write_format(const ingest_column *column, char out[INGEST_TEXT_SIZE])
{
    static const char *const formats[] = {[INGEST_STRING] = "u", [INGEST_BOOLEAN] = "b",
                                          [INGEST_LONG] = "l",   [INGEST_DOUBLE] = "g",
                                          [INGEST_DATE] = "tdD", [INGEST_TIMESTAMP] = "tsu:UTC",
                                          [INGEST_OTHER] = "n"};
    if (column->type == INGEST_DECIMAL)
        snprintf(out, INGEST_TEXT_SIZE, "d:%d,%d", column->precision, column->scale);
    else
        snprintf(out, INGEST_TEXT_SIZE, "%s", column->zoneless ? "tsu:" : formats[column->type]);
}

static bool export_column(const ingest_column *column, struct ArrowSchema *out)
{
    size_t name_size = strlen(column->name) + 1;
    char *text = malloc(INGEST_TEXT_SIZE + name_size);
    if (!text)
        return false;
    write_format(column, text);
    *out = (struct ArrowSchema){.format = text,
                                .name = memcpy(text + INGEST_TEXT_SIZE, column->name, name_size),
                                .flags = column->not_null ? 0 : ARROW_FLAG_NULLABLE,
                                .release = release_schema,
                                .private_data = text};
    return true;
}

static bool export_vector(ingest_type type, const ingest_vector *vector, size_t rows,
                          struct ArrowArray *out)
{
    const void **buffers = calloc(MOST_BUFFERS, sizeof *buffers);
    if (!buffers)
        return false;
    *out = (struct ArrowArray){.length = (int64_t)rows,
                               .null_count = (int64_t)rows,
                               .buffers = buffers,
                               .release = release_array};
    if (type == INGEST_OTHER)
        return true;
    out->null_count = vector->null_count;
    out->n_buffers = type == INGEST_STRING ? 3 : 2;
    buffers[0] = vector->null_count ? vector->validity : nullptr;
    buffers[1] = vector->values;
    buffers[2] = vector->text ? vector->text : "";
    return true;
}

static bool export_children(const ingest_batch *batch, struct ArrowSchema *schema,
                            struct ArrowArray *array)
{
    size_t count = batch->schema->count;
    struct ArrowSchema *fields = schema->private_data = calloc(count + 1, sizeof *fields);
    struct ArrowArray *arrays = array->private_data = calloc(count + 1, sizeof *arrays);
    schema->children = calloc(count + 1, sizeof *schema->children);
    array->children = calloc(count + 1, sizeof *array->children);
    array->buffers = calloc(1, sizeof *array->buffers);
    if (!fields || !arrays || !schema->children || !array->children || !array->buffers)
        return false;
    for (size_t i = 0; i < count; i++) {
        const ingest_column *column = &batch->schema->columns[i];
        schema->children[schema->n_children++] = &fields[i];
        array->children[array->n_children++] = &arrays[i];
        if (!export_column(column, &fields[i]) ||
            !export_vector(column->type, &batch->vectors[i], batch->rows, &arrays[i]))
            return false;
    }
    return true;
}

ingest_status ingest_batch_to_arrow(const ingest_batch *batch, struct ArrowSchema *schema,
                                    struct ArrowArray *array, ingest_error *err)
{
    *schema = (struct ArrowSchema){.format = "+s", .name = "", .release = release_schema};
    *array = (struct ArrowArray){
        .length = (int64_t)batch->rows, .n_buffers = 1, .release = release_array};
    if (export_children(batch, schema, array))
        return INGEST_OK;
    release_schema(schema);
    release_array(array);
    return ig_no_memory(err);
}
