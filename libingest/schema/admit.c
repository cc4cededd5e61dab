#include "schema/admit.h"

#include "schema/names.h"

static const ig_model_column no_column = {};

static const ig_model_column *column_of(const ig_arrival *a, size_t index)
{
    return a->targets[index].column ? a->targets[index].column : &no_column;
}

static const char *name_of(const ig_arrival *a, size_t index)
{
    return a->targets[index].column ? a->targets[index].column->shape.name : a->targets[index].name;
}

ig_evidence ig_arrival_evidence(const ig_arrival *a, size_t index)
{
    ig_evidence seen = ig_arrival_finding(a, index)->seen;
    if (ig_target_is_dropped(&a->targets[index]))
        return 0;
    /* A rule that reads dates its own way says nothing of the table's order. */
    ingest_date_order given = a->typing->rule->date_order;
    if (given && given != a->model->order)
        seen &= ~(ig_evidence)IG_SAW_ORDER;
    /* Where the other columns have decimal points, 1,2 is a pair and not a number. */
    ig_evidence pairs = IG_SAW_NEEDS_MARK | IG_SAW_COMMA;
    if (a->writes_points && (seen & (pairs | IG_SAW_POINT)) == pairs)
        seen |= IG_SAW_TEXT;
    return ig_evidence_join(seen, 0);
}

/* What a field's column will have shown once the file is in. */
static ig_evidence merged(const ig_arrival *a, size_t index)
{
    const ig_model_column *column = column_of(a, index);
    return ig_evidence_join(ig_arrival_evidence(a, index), column->seen | column->arriving);
}

static ingest_status check_names(const ig_arrival *a, ingest_error *err)
{
    size_t fields = 0, shared = 0, added = 0, first_new = 0;
    for (size_t i = a->count; i--;) {
        const ig_target *target = &a->targets[i];
        if (ig_target_is_dropped(target))
            continue;
        added += !target->column;
        first_new = target->column ? first_new : i;
        fields += *target->key != IG_KEY_CAPTURE;
        shared += *target->key != IG_KEY_CAPTURE && target->column;
    }
    const ig_model_column *established = nullptr;
    for (size_t i = 0; added && !established && i < a->model->columns.count; i++) {
        const ig_model_column *column = ig_model_at(a->model, i);
        if (column->family ? *column->family != IG_KEY_CAPTURE : column->authority == IG_BY_TABLE)
            established = column;
    }
    if (!added)
        return INGEST_OK;
    int64_t line = a->survey->delimiter ? 0 : ig_arrival_finding(a, first_new)->line;
    if (established && fields && !shared)
        return ig_fail_at(
            err, line,
            "no column in common with its table: the file has \"%s\" and the table "
            "\"%s\"; send it to a rule of its own, map renamed columns with \"from\", "
            "or set \"skip_rows\" or \"header\"",
            name_of(a, first_new), established->shape.name);
    if (established && a->typing->rule->on_new_column == INGEST_NEW_COLUMN_REJECT)
        return ig_fail_at(err, line,
                          "column \"%s\" is new, and \"on_new_column\" is \"reject\"; declare or "
                          "drop it under \"columns\"",
                          name_of(a, first_new));
    if (a->model->data_columns + added > a->typing->column_limit)
        return ig_fail_at(err, line,
                          "the table would have %zu columns, over the limit of %zu; raise "
                          "\"columns\" under \"limits\"",
                          a->model->data_columns + added, a->typing->column_limit);
    return INGEST_OK;
}

static ingest_status refuse_value(const ig_arrival *a, size_t index, ig_evidence cause,
                                  const char *why, ingest_error *err)
{
    const ig_example *example = ig_finding_example(ig_arrival_finding(a, index), cause);
    if (!why)
        return ig_no_memory(err);
    return ig_fail_at(err, example->line, "column \"%s\": \"%s\" %s", name_of(a, index),
                      example->value, why);
}

static bool holds_numbers(const ig_arrival *a, size_t index)
{
    return !(merged(a, index) & (IG_SAW_TEXT | IG_SAW_BOOLEAN | IG_SAW_MOMENT));
}

static ig_evidence marks_in_file(const ig_arrival *a)
{
    ig_evidence marks = 0;
    for (size_t i = 0; i < a->count; i++)
        if (*a->targets[i].key != IG_KEY_CAPTURE && holds_numbers(a, i))
            marks |= ig_arrival_evidence(a, i);
    return marks;
}

#define OR_DECLARE_TEXT ", or if this is text declare the column a \"string\""

/*
 * 1.234 was read as a fraction, and 1,234 as one only in a semicolon file. That stands if the
 * file's other numbers bear it out.
 */
static ingest_status check_mark(const ig_arrival *a, size_t index, ig_evidence marks,
                                ingest_error *err)
{
    ig_evidence own = ig_arrival_evidence(a, index), all = merged(a, index);
    if (own & IG_SAW_NEEDS_MARK)
        return refuse_value(a, index, IG_SAW_NEEDS_MARK,
                            a->typing->mark ? "is not written with this rule's \"decimal_mark\"; "
                                              "correct that option" OR_DECLARE_TEXT
                                            : "looks like a number with a decimal comma or "
                                              "thousands separators; set \"decimal_mark\" to \",\" "
                                              "or \".\"" OR_DECLARE_TEXT,
                            err);
    bool semicolons = a->survey->delimiter == ';';
    ig_evidence known = (marks & (IG_SAW_POINT | IG_SAW_COMMA) ? marks : all);
    bool points = known & IG_SAW_POINT, commas = known & IG_SAW_COMMA;
    /* A column of nothing but 100,200 may be pairs, whatever its neighbours hold. */
    bool numeric = all & (IG_SAW_NUMBER | IG_SAW_POINT) || column_of(a, index)->authority;
    ig_evidence doubted = 0;
    if (commas || (semicolons && !points))
        doubted |= IG_SAW_POINT_IN_DOUBT;
    if (semicolons ? !commas || points : commas || !points || !numeric)
        doubted |= IG_SAW_COMMA_IN_DOUBT;
    if (!(own & doubted))
        return INGEST_OK;
    return refuse_value(a, index, own & doubted,
                        "may have a decimal mark or a thousands separator; set \"decimal_mark\" to "
                        "\".\" or \",\"" OR_DECLARE_TEXT,
                        err);
}

static ingest_status check_marks(const ig_arrival *a, ingest_error *err)
{
    ig_evidence marks = marks_in_file(a);
    for (size_t i = 0; marks & IG_SAW_DOUBT && i < a->count; i++)
        if (*a->targets[i].key != IG_KEY_CAPTURE && holds_numbers(a, i))
            IG_TRY(check_mark(a, i, marks, err));
    return INGEST_OK;
}

static ig_evidence evidence_of_order(ingest_date_order order)
{
    return order == INGEST_ORDER_DMY ? IG_SAW_DAY_FIRST : order ? IG_SAW_MONTH_FIRST : 0;
}

static ingest_date_order order_of_evidence(ig_evidence seen)
{
    return seen == IG_SAW_DAY_FIRST     ? INGEST_ORDER_DMY
           : seen == IG_SAW_MONTH_FIRST ? INGEST_ORDER_MDY
                                        : INGEST_ORDER_BY_EVIDENCE;
}

/* The field with the earliest value that shows `wanted`, or `count`. */
static size_t first_to_show(const ig_arrival *a, ig_evidence wanted, bool dates_only)
{
    size_t first = a->count;
    int64_t line = INT64_MAX;
    for (size_t i = 0; i < a->count; i++) {
        if (!(ig_arrival_finding(a, i)->seen & wanted) || ig_target_is_dropped(&a->targets[i]) ||
            (dates_only && !ig_holds_dates(column_of(a, i), merged(a, i))))
            continue;
        int64_t found = ig_finding_example(ig_arrival_finding(a, i), wanted)->line;
        first = found < line ? i : first;
        line = found < line ? found : line;
    }
    return first;
}

static ingest_status refuse_contrary(ig_arrival *a, ingest_date_order order, bool dates_only,
                                     const char *because, ingest_error *err)
{
    ig_evidence contrary = IG_SAW_ORDER & ~evidence_of_order(order);
    size_t index = first_to_show(a, contrary, dates_only);
    if (index == a->count)
        return INGEST_OK;
    const char *why =
        ig_arena_format(&a->scratch,
                        "is %s, but %s %s; correct the file, give such files a rule with "
                        "\"date_order\": \"%s\", or "
                        "declare the column's \"format\"",
                        ig_order_words(order_of_evidence(contrary)), because, ig_order_words(order),
                        ig_order_name(order_of_evidence(contrary)));
    return refuse_value(a, index, contrary, why, err);
}

/* Date columns decide the order. Dates among text do so only if those have nothing to say. */
typedef struct order_evidence {
    ig_evidence in_dates, in_text;
    bool relied_on; /* dates that could be read either way are in the table, and stay dates */
} order_evidence;

static void weigh(order_evidence *e, const ig_model_column *column, ig_evidence seen)
{
    *(ig_holds_dates(column, seen) ? &e->in_dates : &e->in_text) |= seen & IG_SAW_ORDER;
    e->relied_on |= column->seen & IG_SAW_EITHER_ORDER && ig_holds_dates(column, seen);
}

static ingest_status settle_order(ig_arrival *a, ingest_error *err)
{
    const ig_model *model = a->model;
    order_evidence e = {};
    for (size_t i = 0; i < model->columns.count; i++)
        weigh(&e, ig_model_at(model, i),
              ig_model_at(model, i)->seen | ig_model_at(model, i)->arriving);
    for (size_t i = 0; i < a->count; i++)
        weigh(&e, column_of(a, i), merged(a, i));
    a->order = order_of_evidence(e.in_dates ? e.in_dates : e.in_text);
    bool torn = e.in_dates == IG_SAW_ORDER;
    if (model->order && a->order != model->order && (torn || e.relied_on)) {
        a->order = model->order;
        return refuse_contrary(a, model->order, e.in_dates, "the table's dates are", err);
    }
    size_t first = first_to_show(a, torn ? IG_SAW_ORDER : evidence_of_order(a->order), e.in_dates);
    if (first == a->count)
        return INGEST_OK;
    a->order_example = ig_finding_example(ig_arrival_finding(a, first), IG_SAW_ORDER);
    if (!torn)
        return INGEST_OK;
    return refuse_contrary(a, order_of_evidence(a->order_example->shows & IG_SAW_ORDER), true,
                           "an earlier date in the file is", err);
}

static ingest_status check_order(ig_arrival *a, bool evidence_grows, ingest_error *err)
{
    ingest_date_order given = a->typing->rule->date_order;
    a->order = a->model->order ? a->model->order : given;
    if (given)
        return refuse_contrary(a, given, true, "this rule's \"date_order\" is", err);
    if (a->model->order_rule)
        return refuse_contrary(a, a->order, true, "the table's dates are", err);
    if (evidence_grows)
        IG_TRY(settle_order(a, err));
    for (size_t i = 0; !a->order && !a->partial && i < a->count; i++)
        if (column_of(a, i)->authority && ig_arrival_evidence(a, i) & IG_SAW_EITHER_ORDER)
            return refuse_value(a, i, IG_SAW_EITHER_ORDER,
                                "may be day first or month first; set \"date_order\" to \"dmy\" or "
                                "\"mdy\", or declare the column's \"format\"",
                                err);
    return INGEST_OK;
}

static ingest_status judge(ig_arrival *a, ingest_error *err)
{
    IG_TRY(check_names(a, err));
    ig_evidence shown = 0;
    for (size_t i = 0; i < a->count; i++)
        shown |= ig_arrival_finding(a, i)->seen;
    a->writes_points = shown & IG_SAW_NEEDS_MARK && marks_in_file(a) & IG_SAW_POINT;
    bool evidence_grows = false;
    for (size_t i = 0; i < a->count; i++) {
        ig_model_column *column = a->targets[i].column;
        if (column) {
            column->last_file = a->model->files;
            column->arriving |= ig_arrival_evidence(a, i);
        }
        evidence_grows |= !column || merged(a, i) & IG_SAW_STORED & ~column->seen;
    }
    if (shown & IG_SAW_DOUBT && !a->partial)
        IG_TRY(check_marks(a, err));
    return check_order(a, evidence_grows, err);
}

ingest_status ig_admit(ig_arrival *a, ingest_error *err)
{
    a->model->files++;
    ingest_status status = judge(a, err);
    for (size_t i = 0; i < a->count; i++)
        if (a->targets[i].column)
            a->targets[i].column->arriving = 0;
    return status;
}
