#include "schema/binding.h"

#include "schema/names.h"

#include <inttypes.h>
#include <xxhash.h>

typedef struct source {
    const char *spelling, *family, *renamed;
    const ig_declaration *from;
    struct source *next_of_family, *last_of_family;
    size_t repeats;
} source;

typedef struct binder {
    ig_binding *binding;
    const ig_model *plan;
    const ig_typing *typing;
    const ig_cells *cells;
    ig_arena scratch;
    source *sources;
    ig_target *targets;
    size_t count;
    ig_map families, spellings, feeders;
} binder;

uint64_t ig_binding_hash(const ig_typing *typing, const ig_cells *cells, const ig_origin *origin)
{
    uint64_t head[] = {(uintptr_t)typing, (uint8_t)cells->delimiter, cells->field_count};
    uint64_t hash = XXH3_64bits(head, sizeof head);
    for (size_t i = 0; i < cells->field_count; i++)
        hash = XXH3_64bits_withSeed(cells->fields[i].name, cells->fields[i].name_size, hash);
    for (size_t i = 0; i < origin->capture_count; i++)
        hash = XXH3_64bits_withSeed(origin->captures[i].column, strlen(origin->captures[i].column),
                                    hash);
    return hash;
}

static const char *spelling_of(binder *b, size_t index, const ig_origin *origin)
{
    if (index >= b->cells->field_count)
        return ig_arena_format(&b->scratch, "%c%s", IG_KEY_CAPTURE,
                               origin->captures[index - b->cells->field_count].column);
    const ig_field *field = &b->cells->fields[index];
    const char *spelling = ig_name_spelling(&b->scratch, field->name, field->name_size);
    if (spelling && b->cells->delimiter && !spelling[strspn(spelling, " ")])
        return ig_arena_format(&b->scratch, "column_%zu", index + 1);
    return spelling;
}

static bool read_source(binder *b, size_t index, const ig_origin *origin)
{
    source *s = &b->sources[index];
    s->spelling = spelling_of(b, index, origin);
    s->family = ig_name_family(&b->scratch, s->spelling);
    if (!s->family)
        return false;
    if (!b->typing->by_from.count || index >= b->cells->field_count)
        return true;
    const char *shown = ig_name_shown(&b->scratch, s->spelling);
    const char *path = shown ? ig_name_loose(&b->scratch, shown) : nullptr;
    s->from = path ? ig_map_get(&b->typing->by_from, path) : nullptr;
    s->from = s->from ? s->from : ig_map_get(&b->typing->by_from, s->family);
    s->from = s->from && strcmp(s->from->fold, s->family) != 0 ? s->from : nullptr;
    return path;
}

static bool has_value(const binder *b, const source *s, size_t row)
{
    return b->cells->fields[s - b->sources].cells[row * b->cells->stride].size_and_kind;
}

/* Whether some record has two of a family, counting `extra` in. A header always has. */
static bool side_by_side(binder *b, const source *family, const source *extra)
{
    if (b->cells->delimiter || *family->spelling == IG_KEY_CAPTURE)
        return true;
    b->binding->for_one_slice = true;
    for (size_t row = 0; row < b->cells->rows; row++) {
        size_t count = extra && has_value(b, extra, row);
        for (const source *s = family; s; s = s->next_of_family)
            count += has_value(b, s, row);
        if (count > 1)
            return true;
    }
    return b->cells->rows == 1;
}

static bool join_family(binder *b, source *s)
{
    source *first = ig_map_get(&b->families, s->family);
    if (first)
        first->last_of_family->next_of_family = s;
    (first ? first : s)->last_of_family = s;
    return first || ig_map_put(&b->families, s->family, s);
}

/* A "from" gives way to a field that has the column's own name, and keeps its values apart. */
static void rename_if_free(binder *b, source *s)
{
    const source *holder = ig_map_get(&b->families, s->from->fold);
    if (holder && side_by_side(b, holder, s))
        return;
    s->renamed = ig_name_shown(&b->binding->arena, s->spelling);
    s->spelling = s->from->column.name;
    s->family = s->from->fold;
}

static bool key_twins(binder *b, source *family)
{
    uint64_t hash = 0;
    for (const source *s = family; s; s = s->next_of_family)
        hash += XXH3_64bits(s->spelling, strlen(s->spelling));
    for (source *s = family; s; s = s->next_of_family) {
        const source *same = ig_map_get(&b->spellings, s->spelling);
        s->repeats = same ? same->repeats + 1 : 0;
        const char *repeat =
            same ? ig_arena_format(&b->scratch, "%c%zu", IG_KEY_REPEAT, s->repeats + 1) : "";
        if (!repeat || !ig_map_put(&b->spellings, s->spelling, s))
            return false;
        b->targets[s - b->sources].key = ig_arena_format(
            &b->scratch, "%s%s%c%08" PRIx32, s->spelling, repeat, IG_KEY_TWIN, (uint32_t)hash);
    }
    return true;
}

static bool make_keys(binder *b, const ig_origin *origin)
{
    for (size_t i = 0; i < b->count; i++)
        if (!read_source(b, i, origin) || (!b->sources[i].from && !join_family(b, &b->sources[i])))
            return false;
    for (size_t i = 0; i < b->count; i++) {
        source *s = &b->sources[i];
        if (s->from)
            rename_if_free(b, s);
        if (s->from && !join_family(b, s))
            return false;
        b->targets[i].key = s->spelling;
    }
    for (source *s = b->sources; s < b->sources + b->count; s++)
        if (s->last_of_family && s->next_of_family && side_by_side(b, s, nullptr) &&
            !key_twins(b, s))
            return false;
    return !b->scratch.failed;
}

/* Messages name the value behind a doubt, behind text, or behind a change to a stored column. */
static ig_evidence unremarkable_in(const ig_model *plan, const ig_model_column *column)
{
    ig_evidence known =
        plan->is_stored ? column->stored_seen : column->seen & ~(ig_evidence)IG_SAW_TEXT;
    ig_evidence quiet = known & IG_SAW_TEXT || column->authority ? IG_SAW_STORED : known;
    quiet &= ~(ig_evidence)(IG_SAW_ORDER | (column->authority ? IG_SAW_EITHER_ORDER : 0));
    return quiet | IG_SAW_NULL_WORD | IG_SAW_POINT;
}

static void describe_field(binder *b, size_t index, ig_bound *field)
{
    const ig_target *target = &b->targets[index];
    const ig_model_column *column = target->column;
    const ingest_rule *rule = b->typing->rule;
    const ingest_column_rule *given = target->declaration ? &target->declaration->given : nullptr;
    bool is_capture = index >= b->cells->field_count;
    field->source = index;
    field->null_values = ig_null_values(b->typing, target->declaration);
    field->required = (given && given->required) || (column && column->shape.not_null);
    field->reading = (ig_reading){.mark = b->typing->mark,
                                  .delimiter = (char)(is_capture ? 0 : b->cells->delimiter),
                                  .order = rule->date_order ? rule->date_order : b->plan->order,
                                  .zone = b->typing->zone,
                                  .format = given ? given->format : nullptr};
    field->like.key = ig_arena_text(&b->binding->arena, target->key);
    field->like.renamed = b->sources[index].renamed;
    field->like.index = (uint32_t)index;
    bool planned = column && column->family && !b->cells->delimiter && !is_capture;
    field->like.rank = planned ? (uint32_t)column->index : UINT32_MAX;
    field->name = column ? column->shape.name : ig_arena_text(&b->binding->arena, target->name);
    if (!column)
        return;
    field->reading.column = column->shape;
    field->reading.contract = column->authority != IG_BY_EVIDENCE;
    field->unremarkable = unremarkable_in(b->plan, column);
    /* Only what is committed is certain: a guess may come from a file that is later rejected. */
    if (!target->family && !column->authority)
        field->like.seen = column->seen & column->stored_seen & IG_SAW_TEXT;
    /* A new spelling is sure of its column only if the family has no other. */
    bool sure = !target->family ||
                (column->family && !column->has_twins && !strchr(target->key, IG_KEY_TWIN));
    field->column = sure ? column : nullptr;
}

static bool bind_field(binder *b, size_t index)
{
    ig_bound *field = &b->binding->fields[b->binding->count++];
    describe_field(b, index, field);
    b->binding->fits &= field->column != nullptr;
    if (b->binding->arena.failed)
        return false;
    ig_bound *earlier = ig_map_get(&b->feeders, field->name);
    if (earlier) {
        earlier->sharer = field;
        field->follows = true;
    }
    return ig_map_put(&b->feeders, field->name, field);
}

static const char *find_lacking(const binder *b)
{
    for (size_t i = 0; i < b->plan->columns.count; i++) {
        const ig_model_column *column = ig_model_at(b->plan, i);
        const ig_declaration *declaration = ig_map_get(&b->typing->by_fold, column->fold);
        bool required = column->shape.not_null || (declaration && declaration->given.required);
        if (required && !column->role && !ig_map_get(&b->feeders, column->shape.name))
            return column->shape.name;
    }
    return nullptr;
}

static ingest_status bind_fields(binder *b, const ig_origin *origin, ingest_error *err)
{
    b->sources = ig_arena_alloc(&b->scratch, b->count * sizeof *b->sources);
    b->targets = ig_arena_alloc(&b->scratch, b->count * sizeof *b->targets);
    b->binding->fields = ig_arena_alloc(&b->binding->arena, b->count * sizeof(ig_bound));
    if (!b->sources || !b->targets || !b->binding->fields || !make_keys(b, origin))
        return ig_no_memory(err);
    IG_TRY(ig_model_resolve(b->plan, b->typing, b->targets, b->count, &b->scratch, err));
    for (size_t i = 0; i < b->count; i++)
        if (!ig_target_is_dropped(&b->targets[i]) && !bind_field(b, i))
            return ig_no_memory(err);
    b->binding->lacks = find_lacking(b);
    return ig_arena_status(&b->binding->arena, err);
}

ingest_status ig_bind(ig_binding *binding, const ig_model *plan, const ig_typing *typing,
                      const ig_cells *cells, const ig_origin *origin, ingest_error *err)
{
    ig_arena_free(&binding->arena);
    *binding = (ig_binding){.fits = true};
    binder b = {binding, plan, typing, cells, .count = cells->field_count + origin->capture_count};
    ingest_status status = bind_fields(&b, origin, err);
    ig_map_free(&b.families);
    ig_map_free(&b.spellings);
    ig_map_free(&b.feeders);
    ig_arena_free(&b.scratch);
    return status;
}
