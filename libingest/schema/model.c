/* A model's columns, their order, and how two models compare. */
#include "schema/names.h"
#include "schema/table.h"

#include <stdlib.h>

static const ingest_column role_shapes[IG_ROLE_COUNT] = {
    [IG_ROLE_RESCUED] = {.name = IG_RESCUED, .type = INGEST_STRING},
    [IG_ROLE_SOURCE_FILE] = {.name = INGEST_SOURCE_FILE, .type = INGEST_STRING},
    [IG_ROLE_LOAD_ID] = {.name = INGEST_LOAD_ID, .type = INGEST_LONG},
    [IG_ROLE_INGESTED_AT] = {.name = INGEST_INGESTED_AT, .type = INGEST_TIMESTAMP}};

static ig_role role_of(const char *name)
{
    for (ig_role role = IG_ROLE_RESCUED; role < IG_ROLE_COUNT; role++)
        if (strcmp(name, role_shapes[role].name) == 0)
            return role;
    return IG_ROLE_DATA;
}

/* Of two columns with one key the lesser name wins, so that the order of adding has no say. */
static bool index_by(ig_map *map, const char *key, const ig_model_column *column)
{
    const ig_model_column *other = key ? ig_map_get(map, key) : nullptr;
    return (other && strcmp(other->shape.name, column->shape.name) <= 0) ||
           ig_map_put(map, key, column);
}

ig_model_column *ig_model_add(ig_model *model, const ig_model_column *like)
{
    ig_arena *arena = &model->arena;
    ig_model_column *column = ig_arena_alloc(arena, sizeof *column);
    if (!column)
        return nullptr;
    *column = *like;
    column->shape.name = column->stored_shape.name = ig_arena_text(arena, like->shape.name);
    column->fold =
        like->fold ? ig_arena_text(arena, like->fold) : ig_name_fold_given(arena, like->shape.name);
    column->rule = ig_arena_text(arena, like->rule);
    column->renamed = ig_arena_text(arena, like->renamed);
    column->role = role_of(like->shape.name);
    column->index = model->columns.count;
    column->keys = (ig_list){};
    column->family = nullptr;
    column->has_twins = false;
    column->last_file = 0;
    if (arena->failed || !index_by(&model->by_fold, column->fold, column) ||
        !ig_list_add(&model->columns, arena, column))
        return nullptr;
    if (column->role) {
        model->roles[column->role] = column;
        return column;
    }
    model->data_columns++;
    /* Another engine's names may differ only in what cleaning drops. */
    if (column->authority == IG_BY_TABLE &&
        !index_by(&model->by_likeness, column->shape.name, column))
        return nullptr;
    return column;
}

bool ig_model_add_role(ig_model *model, ig_role role)
{
    return model->roles[role] ||
           ig_model_add(model, &(ig_model_column){.shape = role_shapes[role]});
}

bool ig_model_add_key(ig_model *model, ig_model_column *column, const char *key)
{
    ig_arena *arena = &model->arena;
    key = ig_arena_text(arena, key);
    if (!key)
        return false;
    if (!column->family)
        column->family = ig_name_family(arena, key);
    bool twin = strchr(key, IG_KEY_TWIN);
    column->has_twins |= twin;
    return column->family && ig_list_add(&column->keys, arena, key) &&
           ig_map_put(&model->by_key, key, column) &&
           index_by(&model->by_likeness, twin ? ig_name_exact(arena, key) : key, column) &&
           index_by(&model->by_likeness, ig_name_loose(arena, key), column);
}

void ig_model_mark_stored(ig_model *model, ig_model_column *column)
{
    model->has_rows = model->is_stored = column->is_stored = true;
    column->unplaced = false;
    column->stored_shape = column->shape;
    column->stored_seen = column->seen;
}

/* Columns from `first` on: the placed, then those waiting for a place, then the engine's. */
static void order_tail(ig_model *model, size_t first, const ig_list *newly_placed, void **sorted)
{
    size_t count = 0;
    for (size_t i = first; i < model->columns.count; i++)
        if (!ig_model_at(model, i)->role && !ig_model_at(model, i)->unplaced)
            sorted[count++] = ig_model_at(model, i);
    for (size_t i = 0; newly_placed && i < newly_placed->count; i++) {
        ig_model_column *column = sorted[count++] = newly_placed->items[i];
        column->unplaced = false;
    }
    for (size_t i = first; i < model->columns.count; i++)
        if (ig_model_at(model, i)->unplaced)
            sorted[count++] = ig_model_at(model, i);
    if (model->roles[IG_ROLE_RESCUED] && model->roles[IG_ROLE_RESCUED]->index >= first)
        sorted[count++] = model->roles[IG_ROLE_RESCUED];
    for (size_t i = first; i < model->columns.count; i++)
        if (ig_model_at(model, i)->role > IG_ROLE_RESCUED)
            sorted[count++] = ig_model_at(model, i);
    memcpy(model->columns.items + first, sorted, count * sizeof *sorted);
}

ingest_status ig_model_arrange(ig_model *model, const ig_list *newly_placed, ingest_error *err)
{
    for (ig_role role = IG_ROLE_SOURCE_FILE; role < IG_ROLE_COUNT; role++)
        if (!ig_model_add_role(model, role))
            return ig_no_memory(err);
    size_t count = model->columns.count, first = count;
    if (model->arena.failed || !ig_buffer_reserve(&model->shapes, count * sizeof(ingest_column)))
        return ig_no_memory(err);
    while (first &&
           (ig_model_at(model, first - 1)->role || ig_model_at(model, first - 1)->unplaced))
        first--;
    order_tail(model, first, newly_placed, (void **)model->shapes.data);

    ingest_column *shapes = (ingest_column *)model->shapes.data;
    for (size_t i = 0; i < count; i++) {
        ig_model_at(model, i)->index = i;
        shapes[i] = ig_model_at(model, i)->shape;
    }
    model->schema = (ingest_schema){count, shapes};
    return INGEST_OK;
}

const ingest_schema *ig_model_schema(const ig_model *model)
{
    return &model->schema;
}

static void release(ig_model *model)
{
    ig_map_free(&model->by_fold);
    ig_map_free(&model->by_key);
    ig_map_free(&model->by_likeness);
    ingest_buffer_free(&model->shapes);
    ingest_buffer_free(&model->targets);
    ig_arena_free(&model->arena);
}

void ig_model_free(ig_model *model)
{
    if (model)
        release(model);
    free(model);
}

static ig_model_column *add_with_keys(ig_model *model, const ig_model_column *like)
{
    ig_model_column *column = ig_model_add(model, like);
    for (size_t i = 0; column && i < like->keys.count; i++)
        if (!ig_model_add_key(model, column, like->keys.items[i]))
            return nullptr;
    return column;
}

/* A failure sticks to the new model's arena. */
static ig_model without_columns(const ig_model *model)
{
    ig_model next = {.order = model->order,
                     .order_disputed = model->order_disputed,
                     .is_stored = model->is_stored,
                     .has_rows = model->has_rows};
    next.order_rule = ig_arena_text(&next.arena, model->order_rule);
    return next;
}

/* Make `next` the model if it was filled, and free whichever is left. */
static ingest_status replace(ig_model *model, ig_model *next, ingest_status filled,
                             ingest_error *err)
{
    ingest_status status = filled ? filled : ig_model_arrange(next, nullptr, err);
    release(status == INGEST_OK ? model : next);
    if (status == INGEST_OK)
        *model = *next;
    return status;
}

ig_model *ig_model_copy(const ig_model *model)
{
    ig_model *copy = malloc(sizeof *copy);
    if (!copy)
        return nullptr;
    *copy = without_columns(model);
    bool filled = true;
    for (size_t i = 0; filled && i < model->columns.count; i++)
        filled = add_with_keys(copy, ig_model_at(model, i));
    if (filled && ig_model_arrange(copy, nullptr, nullptr) == INGEST_OK)
        return copy;
    ig_model_free(copy);
    return nullptr;
}

static bool same_shape(const ingest_column *a, const ingest_column *b)
{
    return ig_same_type(a, b) && a->bits == b->bits && a->zoneless == b->zoneless &&
           a->not_null == b->not_null;
}

static ingest_status adopt_column(ig_model *next, const ig_model_column *known,
                                  const ingest_column *actual, ingest_error *err)
{
    ig_role role = role_of(actual->name);
    if (role && (actual->type != role_shapes[role].type || actual->bits))
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                           "the table's column \"%s\" is not a %s, so the engine cannot fill it; "
                           "rename that column",
                           actual->name, ingest_column_type(&role_shapes[role], nullptr));
    ig_model_column like = known ? *known : (ig_model_column){};
    if (!known || !same_shape(&known->shape, actual)) {
        like.shape = *actual;
        like.authority = role ? IG_BY_EVIDENCE : IG_BY_TABLE;
        like.rule = nullptr;
        like.seen = 0;
    }
    ig_model_column *column = add_with_keys(next, &like);
    if (!column)
        return ig_no_memory(err);
    ig_model_mark_stored(next, column);
    return INGEST_OK;
}

static ingest_status adopt_columns(const ig_model *model, const ingest_schema *actual,
                                   ig_map *by_name, ig_model *next, ingest_error *err)
{
    for (size_t i = 0; i < model->columns.count; i++)
        if (!ig_map_put(by_name, ig_model_at(model, i)->shape.name, ig_model_at(model, i)))
            return ig_no_memory(err);
    for (size_t i = 0; i < actual->count; i++) {
        const ingest_column *column = &actual->columns[i];
        IG_TRY(adopt_column(next, ig_map_get(by_name, column->name), column, err));
    }
    return INGEST_OK;
}

ingest_status ig_model_adopt(ig_model *model, const ingest_schema *actual, ingest_error *err)
{
    if (!actual)
        return INGEST_OK;
    ig_model next = without_columns(model);
    ig_map by_name = {};
    ingest_status filled = adopt_columns(model, actual, &by_name, &next, err);
    ig_map_free(&by_name);
    return replace(model, &next, filled, err);
}

ingest_status ig_model_reset(ig_model *model, ingest_error *err)
{
    ig_model next = {.is_stored = model->is_stored};
    ingest_status filled = INGEST_OK;
    for (size_t i = 0; filled == INGEST_OK && i < model->columns.count; i++) {
        const ig_model_column *old = ig_model_at(model, i);
        ig_model_column like = {.shape = old->shape, .authority = old->authority};
        bool stays = old->authority == IG_BY_TABLE || old->role > IG_ROLE_RESCUED;
        if (stays && !ig_model_add(&next, &like))
            filled = ig_no_memory(err);
    }
    return replace(model, &next, filled, err);
}

static bool column_agrees(const ig_model *model, const ig_model_column *column,
                          const ig_model_column *planned)
{
    if (strcmp(column->shape.name, planned->shape.name) != 0 ||
        !same_shape(&column->shape, &planned->shape) || column->authority != planned->authority)
        return false;
    if (planned->family && (!column->family || strcmp(column->family, planned->family) != 0 ||
                            column->has_twins != planned->has_twins))
        return false;
    for (size_t i = 0; i < planned->keys.count; i++) {
        const ig_model_column *fed = ig_map_get(&model->by_key, planned->keys.items[i]);
        if (fed && fed != column)
            return false;
    }
    return true;
}

bool ig_model_agrees(const ig_model *model, const ig_model *plan)
{
    if (model->columns.count != plan->columns.count)
        return false;
    for (size_t i = 0; i < model->columns.count; i++) {
        const ig_model_column *column = ig_model_at(model, i);
        if (!column_agrees(model, column, ig_model_at(plan, i)) ||
            (model->order != plan->order && ig_needs_order(column, column->seen)))
            return false;
    }
    return true;
}

bool ig_model_needs_rewrite(const ig_model *before, const ig_model *after)
{
    for (size_t i = 0; i < before->columns.count; i++) {
        const ig_model_column *old = ig_model_at(before, i);
        if (!old->is_stored || old->authority == IG_BY_TABLE)
            continue;
        const ig_model_column *now = ig_map_get(&after->by_fold, old->fold);
        if (!now ||
            (now->authority != IG_BY_TABLE && !ig_same_type(&old->stored_shape, &now->shape)))
            return true;
    }
    return false;
}
