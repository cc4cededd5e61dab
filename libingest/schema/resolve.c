/*
 * Which column each field of a file feeds. A key that the model knows keeps its column for ever.
 * Another takes that of a key spelled like it, or else the first of name, name_2, name_3... that
 * its family may use.
 */
#include "schema/names.h"
#include "schema/table.h"

typedef struct resolver {
    const ig_model *model;
    const ig_typing *typing;
    ig_arena *arena;
    bool *taken;      /* by column index */
    ig_map new_names; /* by fold: the target that will add such a column */
    ig_map counters;  /* by family: the last suffix tried */
    ig_map twins;     /* by exact spelling */
    ig_map leaders;   /* by family */
    bool failed;
} resolver;

static bool is_twin(const ig_target *target)
{
    return strchr(target->key, IG_KEY_TWIN);
}

static bool is_resolved(const ig_target *target)
{
    return target->column || target->name;
}

/* Spellings that never come side by side may share their family's column. */
static bool try_column(resolver *r, ig_target *target, ig_model_column *column)
{
    if (!column || column->role)
        return false;
    bool free = !r->taken[column->index];
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): an unresolved target has a family
    if (column->family ? strcmp(column->family, target->family) != 0 || (!free && is_twin(target))
                       : !free)
        return false;
    r->taken[column->index] = true;
    target->column = column;
    return true;
}

static void try_likeness(resolver *r, ig_target *target, const char *likeness)
{
    if (likeness)
        try_column(r, target, ig_map_get(&r->model->by_likeness, likeness));
}

static bool try_name(resolver *r, ig_target *target, const char *name)
{
    const char *fold = ig_name_fold(r->arena, name);
    if (!fold)
        return true;
    ig_model_column *column = ig_map_get(&r->model->by_fold, fold);
    if (ig_name_is_reserved(fold) || ig_map_get(&r->new_names, fold) ||
        (column && !try_column(r, target, column)))
        return false;
    target->name = column ? nullptr : name;
    target->declaration = ig_map_get(&r->typing->by_fold, fold);
    r->failed |= !column && !ig_map_put(&r->new_names, fold, target);
    return true;
}

static void try_suffixes(resolver *r, ig_target *target)
{
    const char *name = ig_name_clean(r->arena, target->key);
    size_t *suffix = ig_map_get(&r->counters, target->family);
    if (!suffix && (suffix = ig_arena_alloc(r->arena, sizeof *suffix))) {
        *suffix = 1;
        r->failed |= !ig_map_put(&r->counters, target->family, suffix);
    }
    while (name && suffix &&
           !try_name(r, target, ig_arena_format(r->arena, "%s_%zu", name, ++*suffix)))
        continue;
}

/* In JSON, another spelling in the same file may already have found the family's column. */
static void follow(resolver *r, ig_target *target)
{
    const ig_target *leader = ig_map_get(&r->twins, target->key);
    leader = leader ? leader : ig_map_get(&r->leaders, target->family);
    target->column = leader->column;
    target->name = leader->name;
    target->declaration = leader->declaration;
}

typedef enum step { EXACT, LOOSE, OWN_NAME, SUFFIX, FOLLOW, STEP_COUNT } step;

static void take_step(resolver *r, ig_target *target, step which)
{
    if (which == EXACT)
        try_likeness(r, target, ig_name_exact(r->arena, target->key));
    else if (which == LOOSE)
        try_likeness(r, target, ig_name_loose(r->arena, target->key));
    else if (which == OWN_NAME)
        try_name(r, target, ig_name_clean(r->arena, target->key));
    else if (which == SUFFIX)
        try_suffixes(r, target);
    else
        follow(r, target);
}

/* Twins lead their spelling and their family; otherwise a family's first field leads it. */
static void choose_leaders(resolver *r, ig_target *targets, size_t count)
{
    for (int twins = 1; twins >= 0; twins--) {
        for (ig_target *target = targets; target < targets + count; target++) {
            if (!target->family || is_twin(target) != twins)
                continue;
            if (twins)
                r->failed |= !ig_map_put(&r->twins, ig_name_exact(r->arena, target->key), target);
            if (!ig_map_get(&r->leaders, target->family))
                r->failed |= !ig_map_put(&r->leaders, target->family, target);
        }
    }
}

static void resolve_unknown(resolver *r, ig_target *targets, size_t count)
{
    for (ig_target *target = targets; target < targets + count; target++) {
        if (target->column)
            r->taken[target->column->index] = true;
        else
            target->family = ig_name_family(r->arena, target->key);
    }
    choose_leaders(r, targets, count);
    for (step which = EXACT; which < STEP_COUNT && !r->arena->failed && !r->failed; which++) {
        for (ig_target *target = targets; target < targets + count; target++) {
            if (is_resolved(target))
                continue;
            bool leads = is_twin(target) || ig_map_get(&r->leaders, target->family) == target;
            if (leads || which == EXACT || which == FOLLOW)
                take_step(r, target, which);
        }
    }
}

ingest_status ig_model_resolve(const ig_model *model, const ig_typing *typing, ig_target *targets,
                               size_t count, ig_arena *arena, ingest_error *err)
{
    bool all_known = true;
    for (ig_target *target = targets; target < targets + count; target++) {
        *target = (ig_target){target->key, .column = ig_map_get(&model->by_key, target->key)};
        all_known &= target->column != nullptr;
    }
    resolver r = {.model = model, .typing = typing, .arena = arena};
    if (!all_known && (r.taken = ig_arena_alloc(arena, model->columns.count)))
        resolve_unknown(&r, targets, count);
    ig_map_free(&r.new_names);
    ig_map_free(&r.counters);
    ig_map_free(&r.twins);
    ig_map_free(&r.leaders);
    if (r.failed || arena->failed)
        return ig_no_memory(err);
    for (ig_target *target = targets; typing->by_fold.count && target < targets + count; target++)
        if (target->column)
            target->declaration = ig_map_get(&typing->by_fold, target->column->fold);
    return INGEST_OK;
}
