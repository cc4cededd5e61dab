#include "schema/convert.h"

#include "base/builder.h"
#include "schema/bulk.h"
#include "support/support.h"

/* Write a sound spelling with other digits, and sometimes with a byte changed or its end cut. */
static size_t generate_as(uint64_t shape, uint64_t *seed, char *out)
{
    static const char *const shapes[] = {"#",
                                         "-##",
                                         "########",
                                         "#########",
                                         "-################",
                                         "###################",
                                         "#.#",
                                         "-#.###",
                                         "###,###",
                                         "##,#",
                                         "0.#################",
                                         "-#####.############",
                                         "##########.##",
                                         "#.##e-#",
                                         "true",
                                         "FALSE",
                                         "NA",
                                         "20##-0#-1#",
                                         "#9##-1#-##T1#:##:0#Z",
                                         "2025-03-3# 0#:3#:00.###",
                                         "0#/1#/20##",
                                         "1#/0#/20## 1#:0#:00 PM",
                                         "2025-10-02T0#:00:00+0#:00",
                                         "-0",
                                         "-0.0#",
                                         "###############",
                                         "-#######.#######",
                                         "#.##############",
                                         "####-0#-2#",
                                         "20##-02-2# 2#:5#:5#",
                                         "####-1#-3#T0#:0#:0#.######Z",
                                         "20##-0#-0#T1#:0#:0#.#Z",
                                         "20##-0#-0# 1#:0#:0#.#######",
                                         "#-Jan-##"};
    size_t size = (size_t)(stpcpy(out, shapes[shape % IG_COUNT(shapes)]) - out);
    for (size_t i = 0; i < size + IG_CELL_PADDING; i++)
        if (i >= size || out[i] == '#')
            out[i] = (char)('0' + seeded_next(seed) % 13 % 10);
    static const char strays[] = "0-.,/: eTZ\xc3";
    if (seeded_next(seed) % 4 == 0)
        out[seeded_next(seed) % size] = strays[seeded_next(seed) % strlen(strays)];
    return seeded_next(seed) % 8 ? size : 1 + seeded_next(seed) % size;
}

static size_t generate(uint64_t *seed, char *out)
{
    return generate_as(seeded_next(seed), seed, out);
}

static ig_reading any_reading(uint64_t *seed, ingest_type type)
{
    return (ig_reading){.column = {.type = type, .precision = 12, .scale = 3},
                        .contract = type == INGEST_DECIMAL || seeded_next(seed) % 2,
                        .mark = "\0\0.,"[seeded_next(seed) % 4],
                        .delimiter = ",;"[seeded_next(seed) % 2],
                        .order = (ingest_date_order)(seeded_next(seed) % 3)};
}

static bool agrees_with_value_reader(const ig_reading *reading, const char *text, ig_cell cell,
                                     ig_evidence before, size_t *values)
{
    ig_vector_store store = {};
    ig_tally tally = {.seen = before};
    ingest_vector vector;
    ig_scalar value = {};
    ig_evidence seen;
    ig_fit fit = ig_value_read(reading, text, cell, &value, &seen);
    size_t width = ig_type_width(reading->column.type);
    bool same = ig_convert(reading, &(ig_strip){text, &cell, 1, 1}, &store, &vector, &tally,
                           nullptr) == INGEST_OK &&
                vector.null_count == (fit != IG_FIT_VALUE) &&
                (vector.null_count || memcmp(vector.values, &value, width ? width : 1) == 0);
    /* A contract fixes the type, so only an inferred column needs all of the evidence. */
    ig_evidence matters = reading->contract ? ~(ig_evidence)(IG_SAW_NUMBER | IG_SAW_MOMENT) : ~0U;
    *values += fit == IG_FIT_VALUE;
    ig_vector_store_free(&store);
    ingest_buffer_free(&tally.misfits);
    return same && !((tally.seen ^ (seen | before)) & matters);
}

START_TEST(the_quick_loops_give_what_the_value_reader_gives)
{
    uint64_t seed = 1;
    size_t values = 0;
    for (int i = 0; i < 40000; i++) {
        char text[2 * IG_CELL_PADDING];
        ig_cell cell = {0, (uint32_t)generate(&seed, text)};
        ig_reading reading = any_reading(&seed, (ingest_type)_i);
        ig_evidence before = seeded_next(&seed) % 4 ? 0 : IG_SAW_COMMA;
        if (!agrees_with_value_reader(&reading, text, cell, before, &values))
            ck_abort_msg("case %d: \"%.*s\"", i, (int)ig_cell_size(cell), text);
    }
    ck_assert_uint_gt(values, 1000);
}

enum { COLUMN_ROWS = 150, CELL_ROOM = 2 * IG_CELL_PADDING };

/* Mostly of one spelling, as in a file. */
static void generate_column(uint64_t *seed, const ig_reading *reading, size_t stride, char *text,
                            ig_cell *cells)
{
    static const ig_cell_kind usual[INGEST_OTHER] = {[INGEST_BOOLEAN] = IG_CELL_BOOLEAN,
                                                     [INGEST_LONG] = IG_CELL_NUMBER,
                                                     [INGEST_DOUBLE] = IG_CELL_NUMBER,
                                                     [INGEST_DECIMAL] = IG_CELL_NUMBER};
    uint64_t common = seeded_next(seed);
    for (uint32_t row = 0; row < COLUMN_ROWS; row++) {
        char *out = text + row * CELL_ROOM;
        size_t size = generate_as(seeded_next(seed) % 3 ? common : seeded_next(seed), seed, out);
        ig_cell_kind kind = reading->delimiter ? IG_CELL_TEXT : IG_CELL_STRING;
        /* A JSON parser has checked its numbers and words. */
        ig_evidence seen = ig_value_classify(&(ig_reading){.delimiter = ',', .mark = '.'}, out,
                                             (ig_cell){0, (uint32_t)size});
        bool is_word = seen == IG_SAW_BOOLEAN && *out == 't';
        bool is_number = seen & IG_SAW_NUMBER && strspn(out, "-.0123456789") >= size &&
                         ig_is_digit(out[*out == '-']) && ig_is_digit(out[size - 1]);
        if (!reading->delimiter && usual[reading->column.type] && (is_word || is_number))
            kind = is_word ? IG_CELL_BOOLEAN : IG_CELL_NUMBER;
        cells[row * stride] =
            (ig_cell){row * CELL_ROOM, (uint32_t)size | (uint32_t)kind << IG_CELL_KIND_SHIFT};
        if (seeded_next(seed) % 10 == 0)
            cells[row * stride].size_and_kind = 0;
    }
}

static void expect_as_one_by_one(const ig_reading *reading, const ig_strip *strip, size_t *values)
{
    ig_vector_store whole_store = {}, store = {};
    ig_tally whole_tally = {}, tally = {};
    ingest_vector whole, one;
    ck_assert(!ig_convert(reading, strip, &whole_store, &whole, &whole_tally, nullptr));
    size_t width = ig_type_width(reading->column.type);
    int64_t nulls = 0;
    for (size_t row = 0; row < strip->rows; row++) {
        ig_cell cell = ig_strip_cell(strip, row);
        ig_evidence before = tally.seen;
        bool same = !ig_convert(reading, &(ig_strip){strip->text, &cell, 1, 1}, &store, &one,
                                &tally, nullptr) &&
                    ig_bit(whole.validity, row) == !one.null_count &&
                    (width ? !memcmp((const char *)whole.values + row * width, one.values, width)
                           : ig_bit(whole.values, row) == ig_bit(one.values, 0));
        for (ig_evidence fresh = tally.seen & ~before; fresh; fresh &= fresh - 1)
            same &= whole_tally.first_row[__builtin_ctz(fresh)] == row;
        if (!same)
            ck_abort_msg("row %zu: \"%.*s\"", row, (int)ig_cell_size(cell),
                         strip->text + cell.offset);
        nulls += one.null_count;
    }
    ck_assert(whole_tally.seen == tally.seen && whole.null_count == nulls);
    *values += strip->rows - (size_t)nulls;
    ig_vector_store_free(&whole_store);
    ig_vector_store_free(&store);
    ingest_buffer_free(&whole_tally.misfits);
    ingest_buffer_free(&tally.misfits);
}

START_TEST(a_column_gives_what_its_cells_give_one_by_one)
{
    uint64_t seed = 3;
    size_t values = 0;
    ig_zone *zone;
    ck_assert(!ig_zone_open("America/Chicago", &zone, nullptr));
    for (int i = 0; i < 1000; i++) {
        char text[COLUMN_ROWS * CELL_ROOM];
        ig_cell cells[3 * COLUMN_ROWS];
        ig_reading reading = any_reading(&seed, (ingest_type)_i);
        reading.delimiter = (char)(i % 4 ? reading.delimiter : 0);
        reading.zone = seeded_next(&seed) % 4 ? nullptr : zone;
        reading.column.zoneless = seeded_next(&seed) % 2;
        ig_strip strip = {text, cells, 1 + i % 3, 1 + seeded_next(&seed) % COLUMN_ROWS};
        generate_column(&seed, &reading, strip.stride, text, cells);
        expect_as_one_by_one(&reading, &strip, &values);
    }
    ig_zone_free(zone);
    ck_assert_uint_gt(values, 1000);
}

/* Gives the count of values that `read` took. */
static size_t expect_as_value_reader(ig_bulk_reader read, const ig_bulk *bulk, const ig_cell *cells)
{
    char values[IG_BULK_ROWS * sizeof(int64_t)] = {};
    ig_bulk_rows taken = read(bulk, cells, IG_BULK_ROWS, values);
    size_t width = ig_type_width(bulk->reading->column.type);
    for (size_t row = 0; row < IG_BULK_ROWS; row++) {
        ig_cell cell = cells[row * bulk->stride];
        ig_scalar value = {};
        ig_evidence seen;
        bool same = (taken.nulls >> row & 1) == !cell.size_and_kind;
        if (taken.values >> row & 1)
            same &= ig_value_read(bulk->reading, bulk->text, cell, &value, &seen) == IG_FIT_VALUE;
        same &= width ? !memcmp(values + row * width, &value, width)
                      : ig_bit((const uint8_t *)values, row) == value.flag;
        if (!same)
            ck_abort_msg("\"%.*s\"", (int)ig_cell_size(cell), bulk->text + cell.offset);
    }
    return (size_t)__builtin_popcountll(taken.values);
}

/* The tests above reach only the widest. */
START_TEST(the_narrower_bulk_reader_gives_what_the_value_reader_gives)
{
    ig_bulk_reader read = nullptr;
#ifdef __x86_64__
    read = ig_has_avx2() && _i != INGEST_DECIMAL ? ig_bulk_read_avx2 : nullptr;
#endif
    uint64_t seed = 4;
    size_t values = 0;
    for (size_t i = 0; read && i < 2000; i++) {
        char text[COLUMN_ROWS * CELL_ROOM];
        ig_cell cells[3 * COLUMN_ROWS];
        ig_reading reading = {
            .column.type = (ingest_type)_i, .delimiter = ';', .mark = ".,"[i % 2]};
        ig_bulk bulk = {&reading,       text, 1 + i % 3, IG_CELL_TEXT, {.point = reading.mark},
                        ~(ig_evidence)0};
        generate_column(&seed, &reading, bulk.stride, text, cells);
        values += expect_as_value_reader(read, &bulk, cells);
    }
    ck_assert(read ? values > 1000 : !ig_bulk_reader_for((ingest_type)_i));
}

START_TEST(every_day_of_the_calendar_is_read_in_a_column)
{
    enum { DAYS = 1000, SIZE = 10 };
    const int32_t last = ig_days_of((ig_date){9999, 12, 31});
    ig_vector_store store = {};
    char text[DAYS * SIZE + INGEST_TEXT_SIZE + IG_CELL_PADDING] = {};
    ig_cell cells[DAYS];
    for (int32_t first = ig_days_of((ig_date){1, 1, 1}); first + DAYS <= last; first += DAYS) {
        for (int32_t i = 0; i < DAYS; i++)
            cells[i] = (ig_cell){i * SIZE, (uint32_t)ig_format_date(first + i, text + i * SIZE)};
        ingest_vector days;
        ck_assert(!ig_convert(&(ig_reading){.column.type = INGEST_DATE, .delimiter = ','},
                              &(ig_strip){text, cells, 1, DAYS}, &store, &days, &(ig_tally){},
                              nullptr));
        for (int32_t i = 0; i < DAYS; i++)
            if (((const int32_t *)days.values)[i] != first + i)
                ck_abort_msg("%.10s", text + i * SIZE);
    }
    ig_vector_store_free(&store);
}

START_TEST(fixed_shapes_give_what_the_general_date_reader_gives)
{
    uint64_t seed = 2;
    size_t dates = 0;
    for (int i = 0; i < 100000; i++) {
        char text[2 * IG_CELL_PADDING];
        size_t size = generate(&seed, text);
        ig_moment fixed, general;
        ingest_date_order order = (ingest_date_order)(i % 3);
        ig_evidence seen = ig_moment_read_fixed(text, size, order, &fixed);
        dates += seen != 0;
        if (seen && (ig_moment_read(text, size, order, &general) != seen ||
                     fixed.days != general.days || fixed.clock != general.clock ||
                     fixed.offset != general.offset || fixed.has_offset != general.has_offset))
            ck_abort_msg("\"%.*s\"", (int)size, text);
    }
    ck_assert_uint_gt(dates, 1000);
}

START_TEST(formats_read_what_their_directives_say)
{
    static const char *const cases[][3] = {
        {"%d.%m.%y %Hh%M", "02.10.25 03h04", "2025-10-02T03:04Z"},
        {"%a, %e %B %Y %I:%M %p %z", "thu,  2 OCTOBER 2025 12:04 am +0200", "2025-10-01T22:04Z"},
        {"%Y%j", "2024366", "2024-12-31"},
        {"%Y-%m", "2025-10", "2025-10-01"},
        {"%F %T.%f", "2025-10-02 03:04:05.25", "2025-10-02T03:04:05.25Z"},
        {"%Q", "86400123", "1970-01-02T00:00:00.123Z"},
        {"%Y%j", "2025366", nullptr},
        {"%D", "02/30/25", nullptr},
        {"%F", "2025-10-02x", nullptr},
        {"%s", "99999999999999999999", nullptr}};
    for (size_t i = 0; i < IG_COUNT(cases); i++) {
        ig_moment moment;
        ingest_type type;
        int64_t expected;
        ck_assert(ig_moment_check_format(cases[i][0], &type));
        bool read = ig_moment_read_as(cases[i][0], cases[i][1], strlen(cases[i][1]), &moment);
        ck_assert_msg(read == (cases[i][2] != nullptr), "%s", cases[i][1]);
        if (read) {
            ck_assert(ig_parse_time(cases[i][2], &expected));
            ck_assert_int_eq(ig_value_timestamp(&(ig_reading){}, &moment), expected);
        }
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_quick_loops_give_what_the_value_reader_gives, INGEST_BOOLEAN,
                        INGEST_OTHER);
    tcase_add_loop_test(tests, a_column_gives_what_its_cells_give_one_by_one, INGEST_BOOLEAN,
                        INGEST_OTHER);
    tcase_add_loop_test(tests, the_narrower_bulk_reader_gives_what_the_value_reader_gives,
                        INGEST_BOOLEAN, INGEST_OTHER);
    tcase_add_test(tests, every_day_of_the_calendar_is_read_in_a_column);
    tcase_add_test(tests, fixed_shapes_give_what_the_general_date_reader_gives);
    tcase_add_test(tests, formats_read_what_their_directives_say);
}
