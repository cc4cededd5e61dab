/* Flat columns, through the writer and back through the reader. */
#include "samples.h"

#include "base/builder.h"
#include "base/number.h"
#include "support/support.h"

#include <stdlib.h>

static ingest_error err;

static const ingest_column kinds[] = {
    {.name = "text", .type = INGEST_STRING},
    {.name = "flag", .type = INGEST_BOOLEAN},
    {.name = "long", .type = INGEST_LONG},
    {.name = "short", .type = INGEST_LONG, .bits = 16},
    {.name = "double", .type = INGEST_DOUBLE},
    {.name = "float", .type = INGEST_DOUBLE, .bits = 32},
    {.name = "date", .type = INGEST_DATE},
    {.name = "clock", .type = INGEST_TIMESTAMP, .zoneless = true, .not_null = true},
    {.name = "cents", .type = INGEST_DECIMAL, .precision = 9, .scale = 2},
    {.name = "huge", .type = INGEST_DECIMAL, .precision = 38, .scale = 9},
};
static const ingest_schema every_kind = {IG_COUNT(kinds), kinds};

/* Add the value that `key` stands for. */
static void add_value(ig_column_builder *to, const ingest_column *column, uint64_t key)
{
    uint64_t noise = seeded_next(&(uint64_t){key});
    char text[400];
    union {
        bool flag;
        int64_t integer;
        double real;
        ig_int128 decimal;
    } value = {.decimal = column->bits ? (int16_t)key : (int64_t)key - 500};
    if (column->type == INGEST_STRING) {
        size_t size = noise % 50 ? noise % 41 : sizeof text;
        for (size_t i = 0; i < size; i++)
            text[i] = "\0ab "[noise >> i % 32 * 2 & 3];
        ig_column_add(to, text, size);
        return;
    }
    if (column->type == INGEST_BOOLEAN)
        value.flag = noise & 1;
    else if (column->type == INGEST_DOUBLE)
        value.real = (double)value.integer / (column->bits ? 4 : 100);
    else if (column->type == INGEST_TIMESTAMP)
        value.integer = (int64_t)noise;
    else if (column->precision > 18)
        value.decimal *= noise;
    ig_column_add(to, &value, 0);
}

static bool same_cell(ingest_type type, const ingest_vector *a, size_t i, const ingest_vector *b,
                      size_t k)
{
    if (ig_vector_is_null(a, i) || ig_vector_is_null(b, k))
        return ig_vector_is_null(a, i) == ig_vector_is_null(b, k);
    if (type == INGEST_BOOLEAN)
        return ig_bit(a->values, i) == ig_bit(b->values, k);
    size_t width = ig_type_width(type);
    if (type != INGEST_STRING)
        return !memcmp((const char *)a->values + i * width, (const char *)b->values + k * width,
                       width);
    const int32_t *x = (const int32_t *)a->values + i, *y = (const int32_t *)b->values + k;
    return x[1] - x[0] == y[1] - y[0] && !memcmp(a->text + *x, b->text + *y, (size_t)(x[1] - *x));
}

static void assert_holds(const ingest_buffer *file, const ingest_batch *expected)
{
    ig_parquet_reader *reader;
    OK(ig_parquet_open(ig_input_of(file), &reader, &err));
    ck_assert_int_eq(ig_parquet_rows(reader), expected->rows);
    size_t done = 0, wrong = 0;
    for (const ingest_batch *batch;; done += batch->rows) {
        OK(ig_parquet_next(reader, nullptr, &batch, &err));
        if (!batch)
            break;
        for (size_t i = 0; i < expected->schema->count; i++) {
            const ingest_column *column = &batch->schema->columns[i],
                                *wanted = &expected->schema->columns[i];
            const ingest_vector *vector = &batch->vectors[i];
            wrong += column->type != wanted->type || column->bits != wanted->bits ||
                     column->zoneless != wanted->zoneless || column->not_null != wanted->not_null;
            for (size_t row = 0; row < batch->rows; row++)
                wrong += !same_cell(column->type, vector, row, &expected->vectors[i], done + row) ||
                         (vector->uniform && !same_cell(column->type, vector, row, vector, 0));
        }
    }
    ck_assert_uint_eq(done, expected->rows);
    ck_assert_uint_eq(wrong, 0);
    ig_parquet_close(reader);
}

typedef struct habit {
    uint64_t distinct; /* 0 for a rising count */
    unsigned null_percent;
} habit;

static habit random_habit(uint64_t *seed, const ingest_column *column)
{
    static const uint64_t distinct[] = {0, 0, 1, 1, 2, 7, 300, 5000, 1 << 24};
    static const unsigned nulls[] = {0, 0, 0, 1, 50, 99, 100};
    return (habit){distinct[seeded_next(seed) % IG_COUNT(distinct)],
                   column->not_null ? 0 : nulls[seeded_next(seed) % IG_COUNT(nulls)]};
}

static void add_rows(uint64_t *seed, habit how, const ingest_column *column, size_t rows,
                     ig_column_builder *batch, ig_column_builder *all)
{
    uint64_t base = how.distinct == 1 ? seeded_next(seed) % 2 : 0;
    for (size_t row = 0; row < rows; row++) {
        uint64_t key = how.distinct ? base + seeded_next(seed) % how.distinct : all->rows;
        if (seeded_next(seed) % 100 < how.null_percent) {
            ig_column_add_nulls(batch, 1);
            ig_column_add_nulls(all, 1);
        } else {
            add_value(batch, column, key);
            add_value(all, column, key);
        }
    }
}

START_TEST(random_batches_read_back_as_they_were_written)
{
    static const size_t largest[] = {1, 9, 100, 3000, 20000};
    uint64_t seed = (uint64_t)_i;
    ig_builder all = {}, some = {};
    ingest_buffer file = {};
    ig_parquet_writer *writer;
    const ingest_batch *batch;
    habit habits[IG_COUNT(kinds)];
    OK(ig_builder_start(&all, &every_kind, &err));
    OK(ig_parquet_writer_new(&every_kind, output_to(&file), &writer, &err));
    for (size_t step = 0; step < 60 && all.columns->rows < 25000; step++) {
        size_t rows = 1 + seeded_next(&seed) % largest[seeded_next(&seed) % (1 + _i % 5)];
        OK(ig_builder_start(&some, &every_kind, &err));
        for (size_t i = 0; i < every_kind.count; i++) {
            if (!step || seeded_next(&seed) % 8 == 0)
                habits[i] = random_habit(&seed, &kinds[i]);
            add_rows(&seed, habits[i], &kinds[i], rows, &some.columns[i], &all.columns[i]);
        }
        OK(ig_builder_view(&some, &batch, &err));
        for (size_t i = 0; i < every_kind.count; i++)
            some.vectors[i].uniform = habits[i].distinct == 1 && !habits[i].null_percent;
        OK(ig_parquet_write(writer, batch->vectors, rows, &err));
        if (seeded_next(&seed) % 40 == 0)
            OK(ig_parquet_flush(writer, &err));
    }
    OK(ig_parquet_finish(writer, nullptr, &err));
    OK(ig_builder_view(&all, &batch, &err));
    assert_holds(&file, batch);
    ig_parquet_writer_free(writer);
    ig_builder_free(&all);
    ig_builder_free(&some);
    ingest_buffer_free(&file);
}
END_TEST

/* Write `vector` as every column of `schema`, `times` over. Gives the most that was buffered. */
static size_t write_file(const ingest_schema *schema, ingest_vector vector, size_t rows,
                         size_t times, ingest_buffer *file)
{
    ingest_vector *vectors = calloc(schema->count, sizeof *vectors);
    for (size_t i = 0; i < schema->count; i++)
        vectors[i] = vector;
    ig_parquet_writer *writer;
    size_t most = 0;
    OK(ig_parquet_writer_new(schema, output_to(file), &writer, &err));
    while (times--) {
        OK(ig_parquet_write(writer, vectors, rows, &err));
        most = ig_parquet_buffered(writer) > most ? ig_parquet_buffered(writer) : most;
    }
    OK(ig_parquet_finish(writer, nullptr, &err));
    ck_assert_uint_eq(ig_parquet_buffered(writer), 0);
    ig_parquet_writer_free(writer);
    free(vectors);
    return most;
}

static const ingest_schema one_text = {1, &kinds[0]}, one_long = {1, &kinds[2]};

static ingest_vector noise(size_t rows)
{
    uint64_t seed = 1, *values = malloc(rows * sizeof *values);
    for (size_t i = 0; i < rows; i++)
        values[i] = seeded_next(&seed);
    return (ingest_vector){.values = values};
}

typedef struct counted_input {
    ig_input inner;
    size_t reads, bytes;
} counted_input;

static ingest_status read_counted(void *self, uint64_t offset, void *data, size_t size, size_t *got,
                                  ingest_error *error)
{
    counted_input *input = self;
    input->reads++;
    input->bytes += size;
    return input->inner.read(input->inner.self, offset, data, size, got, error);
}

/* Read to the end, and count the rows, and those in batches whose first column is uniform. */
static ingest_status read_file(counted_input *input, const char *only, size_t counts[2])
{
    ig_parquet_reader *reader;
    IG_TRY(ig_parquet_open((ig_input){read_counted, input, input->inner.size}, &reader, &err));
    const ingest_batch *batch;
    ingest_status status;
    while ((status = ig_parquet_next(reader, only, &batch, &err)) == INGEST_OK && batch) {
        counts[0] += batch->rows;
        counts[1] += batch->schema->count && batch->vectors->uniform ? batch->rows : 0;
    }
    ig_parquet_close(reader);
    return status;
}

START_TEST(a_large_file_takes_bounded_memory_and_few_reads)
{
    enum { ROWS = 50000, TIMES = 28 };
    ingest_column columns[] = {kinds[2], kinds[7], kinds[7], kinds[7]};
    ingest_vector vector = noise(ROWS);
    ingest_buffer file = {};
    size_t most = write_file(&(ingest_schema){4, columns}, vector, ROWS, TIMES, &file);
    ck_assert_uint_gt(file.size, 40 << 20);
    ck_assert_uint_le(most, 9 << 20);

    counted_input whole = {.inner = ig_input_of(&file)}, one = whole, none = whole;
    size_t counts[2] = {};
    OK(read_file(&whole, nullptr, counts));
    OK(read_file(&one, "long", counts));
    OK(read_file(&none, "absent", counts));
    ck_assert_uint_eq(counts[0], 3 * ROWS * TIMES);
    ck_assert_uint_le(whole.reads, 7); /* the footer, and each row group */
    ck_assert_uint_lt(one.bytes, file.size / 3);
    ck_assert_uint_eq(none.reads, 1);
    free((void *)vector.values);
    ingest_buffer_free(&file);
}
END_TEST

START_TEST(ten_thousand_columns_take_little_memory_each)
{
    enum { COLUMNS = 10000, ROWS = 30 };
    ingest_column *columns = calloc(COLUMNS, sizeof *columns);
    for (size_t i = 0; i < COLUMNS; i++)
        columns[i] = kinds[2];
    ingest_vector vector = noise(ROWS);
    ingest_buffer file = {};
    size_t most = write_file(&(ingest_schema){COLUMNS, columns}, vector, ROWS, 2, &file);
    ck_assert_uint_lt(most / COLUMNS, 1500);
    size_t counts[2] = {};
    OK(read_file(&(counted_input){.inner = ig_input_of(&file)}, nullptr, counts));
    ck_assert_uint_eq(counts[0], 2 * ROWS);
    free(columns);
    free((void *)vector.values);
    ingest_buffer_free(&file);
}
END_TEST

START_TEST(uniform_vectors_take_almost_no_space_and_come_back_uniform)
{
    static const int64_t zeros[1000];
    ingest_buffer file = {};
    write_file(&one_long, (ingest_vector){.values = zeros, .uniform = true}, 1000, 500, &file);
    ck_assert_uint_lt(file.size, 4000);
    size_t counts[2] = {};
    OK(read_file(&(counted_input){.inner = ig_input_of(&file)}, nullptr, counts));
    ck_assert_uint_eq(counts[0], 500000);
    ck_assert_uint_gt(counts[1], 490000);
    ingest_buffer_free(&file);
}
END_TEST

START_TEST(a_long_string_repeated_comes_back_in_small_batches)
{
    enum { SIZE = 3 << 20 };
    char *text = calloc(SIZE, 1);
    ingest_buffer file = {};
    write_file(&one_text, (ingest_vector){.values = (int32_t[]){0, SIZE}, .text = text}, 1, 12,
               &file);
    ig_parquet_reader *reader;
    const ingest_batch *batch;
    OK(ig_parquet_open(ig_input_of(&file), &reader, &err));
    OK(ig_parquet_next(reader, nullptr, &batch, &err));
    ck_assert_uint_le(batch->rows, 6);
    ck_assert_int_eq(((const int32_t *)batch->vectors->values)[1], SIZE);
    ig_parquet_close(reader);
    ingest_buffer_free(&file);
    free(text);
}
END_TEST

START_TEST(a_value_that_its_column_cannot_hold_is_refused)
{
    const struct {
        const ingest_column *column;
        ingest_vector vector;
        const char *words;
    } misfits[] = {
        {&kinds[3], {.values = &(int64_t){32768}}, "\"short\": a value is too large for the 16"},
        {&kinds[5], {.values = &(double){1e39}}, "\"float\": a value is too large"},
        {&kinds[8], {.values = &(ig_int128){INT64_MIN}}, "\"cents\": a value is too large"},
        {&kinds[7],
         {1, &(uint8_t){}, &(int64_t){}, nullptr, false},
         "\"clock\": a value is missing"},
    };
    for (size_t i = 0; i < IG_COUNT(misfits); i++) {
        ig_parquet_writer *writer;
        ingest_schema schema = {1, misfits[i].column};
        OK(ig_parquet_writer_new(&schema, output_to(nullptr), &writer, &err));
        FAILS(ig_parquet_write(writer, &misfits[i].vector, 1, &err), INGEST_ERR_CONTENT,
              misfits[i].words);
        ig_parquet_writer_free(writer);
    }
}
END_TEST

START_TEST(a_string_with_no_short_successor_leaves_its_column_unbounded)
{
    ingest_buffer text = {}, file = {};
    for (int i = 0; i < 100; i++)
        ig_buffer_text(&text, "\U0010FFFF");
    ingest_vector vector = {.values = (int32_t[]){0, (int32_t)text.size}, .text = text.data};
    ig_parquet_writer *writer;
    const ig_parquet_stats *stats;
    OK(ig_parquet_writer_new(&one_text, output_to(&file), &writer, &err));
    OK(ig_parquet_write(writer, &vector, 1, &err));
    OK(ig_parquet_finish(writer, &stats, &err));
    ck_assert(ig_vector_is_null(&stats->max, 0));
    ck_assert_int_eq(stats->null_count, 0);
    ig_parquet_writer_free(writer);
    ingest_buffer_free(&text);
    ingest_buffer_free(&file);
}
END_TEST

START_TEST(a_cut_or_changed_file_is_corrupt)
{
    ingest_vector vector = noise(100);
    ingest_buffer file = {};
    write_file(&one_long, vector, 100, 1, &file);
    size_t counts[2] = {};
    for (ingest_buffer cut = file; cut.size--;)
        ck_assert_int_eq(read_file(&(counted_input){.inner = ig_input_of(&cut)}, nullptr, counts),
                         INGEST_ERR_CORRUPT);
    file.data[400] ^= 1;
    FAILS(read_file(&(counted_input){.inner = ig_input_of(&file)}, nullptr, counts),
          INGEST_ERR_CORRUPT, "checksum");
    free((void *)vector.values);
    ingest_buffer_free(&file);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, random_batches_read_back_as_they_were_written, 0, 25);
    tcase_add_test(tests, a_large_file_takes_bounded_memory_and_few_reads);
    tcase_add_test(tests, ten_thousand_columns_take_little_memory_each);
    tcase_add_test(tests, uniform_vectors_take_almost_no_space_and_come_back_uniform);
    tcase_add_test(tests, a_long_string_repeated_comes_back_in_small_batches);
    tcase_add_test(tests, a_value_that_its_column_cannot_hold_is_refused);
    tcase_add_test(tests, a_string_with_no_short_successor_leaves_its_column_unbounded);
    tcase_add_test(tests, a_cut_or_changed_file_is_corrupt);
}
