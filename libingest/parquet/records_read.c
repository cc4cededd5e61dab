/* Nested columns to records. Lists and maps are known by their shape, as their names vary. */
#include "parquet/records.h"

#include "base/number.h"
#include "parquet/scan.h"

#define LARGEST_EXACT (INT64_C(1) << 53)

enum { LARGEST_RECORD = 256 << 20 };

/* A leaf, and the levels of its next entry. */
typedef struct track {
    ig_pq_cursor *cursor;
    bool peeked, ended;
    uint32_t repetition, definition;
} track;

/* A field that the file has. */
typedef struct binding {
    const ig_record_field *field;
    const ig_pq_node *node;
    track *values, *keys;
    struct binding *children, *next;
    track *first, *end; /* its own and its descendants' */
} binding;

typedef struct assembler {
    ig_pq_scan scan;
    ig_arena arena;
    track *tracks;
    size_t record_bytes;
} assembler;

static const ig_pq_node *find_child(const ig_pq_node *parent, const char *name)
{
    for (const ig_pq_node *child = parent + 1; child < parent->end; child = child->end)
        if (strcmp(child->element.name, name) == 0)
            return child;
    return nullptr;
}

static track *follow(assembler *from, const ig_pq_node *leaf)
{
    track *added = &from->tracks[from->scan.count];
    added->cursor = ig_pq_scan_add(&from->scan, leaf);
    return added;
}

static bool is_leaf_of(const ig_pq_node *node, ingest_type type, uint32_t repetition)
{
    return node->column.type == type && node->repetition == repetition;
}

/* A column that a writer knew no type for, having only nulls to put in it. */
static bool is_untyped(const ig_pq_node *node)
{
    return (node->end - 1)->element.logical == IG_PQ_NULL;
}

static bool bind_collection(assembler *from, binding *to)
{
    const ig_pq_node *node = to->node, *last = node->end - 1;
    if (last == node || node->repetition || !node[1].repetition ||
        !is_leaf_of(last, INGEST_STRING, 1))
        return false;
    if (to->field->kind == IG_RECORD_STRING_MAP) {
        if (last != node + 3 || !is_leaf_of(last - 1, INGEST_STRING, 1))
            return false;
        to->keys = follow(from, last - 1);
    } else if (last > node + 2) {
        return false;
    }
    to->values = follow(from, last);
    return true;
}

static ingest_status bind(assembler *from, binding *to, ingest_error *err);

static ingest_status bind_children(assembler *from, binding *to, ingest_error *err)
{
    binding **link = &to->children;
    for (const ig_record_field *field = to->field->children; field->name; field++) {
        const ig_pq_node *node = find_child(to->node, field->name);
        if (!node || (field->kind != IG_RECORD_STRUCT && is_untyped(node)))
            continue;
        binding *child = ig_arena_alloc(&from->arena, sizeof *child);
        if (!child)
            return ig_no_memory(err);
        *child = (binding){.field = field, .node = node};
        IG_TRY(bind(from, child, err));
        if (child->first < child->end) {
            *link = child;
            link = &child->next;
        }
    }
    /* With none of its members wanted, another leaf tells whether the struct is there. */
    for (const ig_pq_node *node = to->node + 1; !to->children && node < to->node->end; node++) {
        if (node->column.type != INGEST_OTHER && !node->repetition) {
            to->values = follow(from, node);
            break;
        }
    }
    return INGEST_OK;
}

static ingest_status bind(assembler *from, binding *to, ingest_error *err)
{
    ig_record_kind kind = to->field->kind;
    bool fits;
    to->first = from->tracks + from->scan.count;
    if (kind == IG_RECORD_STRUCT) {
        fits = (to->node->element.physical == IG_PQ_GROUP && !to->node->repetition) ||
               is_untyped(to->node);
        if (fits)
            IG_TRY(bind_children(from, to, err));
    } else if (kind == IG_RECORD_STRING_LIST || kind == IG_RECORD_STRING_MAP) {
        fits = bind_collection(from, to);
    } else {
        fits = is_leaf_of(to->node,
                          kind == IG_RECORD_STRING    ? INGEST_STRING
                          : kind == IG_RECORD_BOOLEAN ? INGEST_BOOLEAN
                                                      : INGEST_LONG,
                          0);
        if (fits)
            to->values = follow(from, to->node);
    }
    to->end = from->tracks + from->scan.count;
    return fits ? INGEST_OK
                : ingest_fail(err, INGEST_ERR_CORRUPT,
                              "column \"%s\" of the Parquet file is not of the expected type",
                              to->field->name);
}

static ingest_status peek(assembler *from, track *at, ingest_error *err)
{
    ig_pq_cursor *cursor = at->cursor;
    if (at->peeked)
        return INGEST_OK;
    IG_TRY(ig_pq_need_page(&from->scan, cursor, err));
    at->ended = !cursor->left;
    at->repetition = at->definition = 0;
    if (at->ended)
        return INGEST_OK;
    ig_pq_take_values(&cursor->repetitions, &at->repetition, 1);
    ig_pq_take_values(&cursor->definitions, &at->definition, 1);
    cursor->left--;
    at->peeked = true;
    return cursor->repetitions.in.damaged || cursor->definitions.in.damaged
               ? ig_pq_too_few_values(err)
               : INGEST_OK;
}

/* Step over an entry. Its value, if it has one, is then in the cursor's `out`. */
static ingest_status step(assembler *from, track *at, bool *has_value, ingest_error *err)
{
    IG_TRY(peek(from, at, err));
    if (at->ended)
        return ig_pq_too_few_values(err);
    at->peeked = false;
    *has_value = at->definition == at->cursor->leaf->definition;
    return *has_value ? ig_pq_decode(&from->scan, at->cursor, 1, 1, err) : INGEST_OK;
}

static cJSON *integer_item(int64_t number)
{
    if (number >= -LARGEST_EXACT && number <= LARGEST_EXACT)
        return cJSON_CreateNumber((double)number);
    char digits[IG_NUMBER_SIZE];
    ig_format_long(number, digits);
    return cJSON_CreateRaw(digits);
}

static ingest_status read_text(assembler *from, const ig_pq_cursor *cursor, const char **text,
                               ingest_error *err)
{
    size_t size = ig_pq_load32(cursor->out.values.data + sizeof(int32_t));
    cursor->out.text.data[size] = '\0';
    *text = cursor->out.text.data;
    from->record_bytes += size + sizeof(cJSON);
    return strlen(*text) == size
               ? INGEST_OK
               : ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                             "a record in the Parquet file has a NUL in its text");
}

static ingest_status read_leaf(assembler *from, track *at, cJSON **item, ingest_error *err)
{
    bool has_value = false;
    IG_TRY(step(from, at, &has_value, err));
    const ig_pq_cursor *cursor = at->cursor;
    const char *text = nullptr;
    if (!has_value) {
        *item = cJSON_CreateNull();
    } else if (cursor->leaf->column.type == INGEST_STRING) {
        IG_TRY(read_text(from, cursor, &text, err));
        *item = cJSON_CreateString(text);
    } else if (cursor->leaf->column.type == INGEST_BOOLEAN) {
        *item = cJSON_CreateBool(*cursor->out.values.data);
    } else {
        *item = integer_item((int64_t)ig_pq_load64(cursor->out.values.data));
    }
    return *item ? INGEST_OK : ig_no_memory(err);
}

static ingest_status read_item(assembler *from, const binding *bound, cJSON *collection,
                               ingest_error *err)
{
    const char *key = nullptr;
    if (bound->keys) {
        bool has_key = false;
        IG_TRY(step(from, bound->keys, &has_key, err));
        if (!has_key)
            return ig_pq_damaged(err, "a map has a value with no key");
        IG_TRY(read_text(from, bound->keys->cursor, &key, err));
    }
    from->record_bytes += sizeof(cJSON);
    if (from->record_bytes > LARGEST_RECORD)
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                           "a record in the Parquet file is larger than 256 MiB");
    cJSON *item = nullptr;
    IG_TRY(read_leaf(from, bound->values, &item, err));
    if (key ? cJSON_AddItemToObject(collection, key, item) : cJSON_AddItemToArray(collection, item))
        return INGEST_OK;
    cJSON_Delete(item);
    return ig_no_memory(err);
}

static ingest_status skip(assembler *from, const binding *bound, ingest_error *err)
{
    for (track *at = bound->first; at < bound->end; at++)
        IG_TRY(step(from, at, &(bool){false}, err));
    return INGEST_OK;
}

static ingest_status read_items(assembler *from, const binding *bound, cJSON *collection,
                                ingest_error *err)
{
    if (bound->first->definition == bound->node->definition)
        return skip(from, bound, err);
    do {
        IG_TRY(read_item(from, bound, collection, err));
        IG_TRY(peek(from, bound->values, err));
    } while (bound->values->repetition);
    return INGEST_OK;
}

/* `*item` stays NULL for a null, and is the caller's after a failure too. */
static ingest_status read_field(assembler *from, const binding *bound, cJSON **item,
                                ingest_error *err)
{
    ig_record_kind kind = bound->field->kind;
    IG_TRY(peek(from, bound->first, err));
    if (bound->first->ended || bound->first->definition < bound->node->definition)
        return skip(from, bound, err);
    if (bound->node->element.physical != IG_PQ_GROUP)
        return read_leaf(from, bound->values, item, err);
    *item = kind == IG_RECORD_STRING_LIST ? cJSON_CreateArray() : cJSON_CreateObject();
    if (!*item)
        return ig_no_memory(err);
    if (kind != IG_RECORD_STRUCT)
        return read_items(from, bound, *item, err);
    for (const binding *child = bound->children; child; child = child->next) {
        cJSON *member = nullptr;
        ingest_status status = read_field(from, child, &member, err);
        if (member && !cJSON_AddItemToObject(*item, child->field->name, member)) {
            cJSON_Delete(member);
            return ig_no_memory(err);
        }
        IG_TRY(status);
    }
    return bound->children ? INGEST_OK : skip(from, bound, err);
}

static ingest_status read_rows(assembler *from, const binding *bound, ig_record_fn each,
                               void *context, ingest_error *err)
{
    for (ig_pq_scan *scan = &from->scan;; scan->rows_left--) {
        IG_TRY(ig_pq_need_rows(scan, err));
        if (!scan->rows_left)
            return INGEST_OK;
        cJSON *record = nullptr;
        from->record_bytes = 0;
        ingest_status status = read_field(from, bound, &record, err);
        if (status != INGEST_OK) {
            cJSON_Delete(record);
            return status;
        }
        if (record)
            IG_TRY(each(context, record, err));
        for (track *at = bound->first; scan->rows_left == 1 && at < bound->end; at++)
            if (at->peeked)
                return ig_pq_damaged(err, "a column has more values than its row group has rows");
    }
}

ingest_status ig_parquet_read_records(ig_parquet_reader *reader, const ig_record_field *field,
                                      ig_record_fn each, void *context, ingest_error *err)
{
    const ig_pq_footer *footer = ig_parquet_footer(reader);
    binding bound = {.field = field, .node = find_child(footer->nodes, field->name)};
    if (!bound.node)
        return INGEST_OK;
    size_t most = (size_t)(bound.node->end - bound.node);
    assembler from = {};
    from.tracks = ig_arena_alloc(&from.arena, most * sizeof *from.tracks);
    ingest_status status =
        from.tracks ? ig_pq_scan_start(&from.scan, footer, most, err) : ig_no_memory(err);
    if (status == INGEST_OK)
        status = bind(&from, &bound, err);
    if (status == INGEST_OK && bound.first < bound.end)
        status = read_rows(&from, &bound, each, context, err);
    ig_pq_scan_free(&from.scan);
    ig_arena_free(&from.arena);
    return status;
}
