/* Linked with --wrap, so that each of the library's allocations can fail in turn. */
#include "support/allocations.h"
#include "support/support.h"

#include "base/buffer.h"
#include "format/reader.h"
#include "format/unpack.h"

#include <archive.h>
#include <archive_entry.h>

/* One for the scanner, with an escape and a suspect last row, and one for libcsv. */
static const char *const members[] = {"firm;n, m\n\"A \"\"B\"\"\";1\nC;2\nTotal;9\n",
                                      "size\n5\" caf\xE9\n"};

static void pack(ingest_buffer *out)
{
    ck_assert(ig_buffer_reserve(out, 1 << 16));
    struct archive *writer = archive_write_new();
    archive_write_set_format_ustar(writer);
    archive_write_add_filter_gzip(writer);
    archive_write_open_memory(writer, out->data, out->capacity, &out->size);
    for (size_t i = 0; i < IG_COUNT(members); i++) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, "member.csv");
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_size(entry, (la_int64_t)strlen(members[i]));
        archive_write_header(writer, entry);
        archive_write_data(writer, members[i], strlen(members[i]));
        archive_entry_free(entry);
    }
    ck_assert_int_eq(archive_write_free(writer), ARCHIVE_OK);
}

static ingest_status read_member(void *self, void *data, size_t size, size_t *got,
                                 ingest_error *err)
{
    return ig_unpack_read(self, data, size, got, err);
}

static ingest_status count_rows(ig_reader *reader, ig_parser *parser, size_t *rows)
{
    for (bool last = false; !last;) {
        IG_TRY(ig_reader_next(reader, parser, &last, nullptr));
        const ig_cells *cells = nullptr;
        do {
            IG_TRY(ig_parser_next(parser, &cells, nullptr));
            *rows += cells ? cells->rows : 0;
        } while (cells);
    }
    return INGEST_OK;
}

static ingest_status load(const ingest_buffer *packed, size_t *rows)
{
    static const ingest_rule rule = {.encoding = "latin1"};
    static const ingest_limits limits = {
        .row_bytes = 99, .field_bytes = 99, .columns = 9, .unpack_ratio = 9, .members = 9};
    ig_unpack *unpack = nullptr;
    const char *name = nullptr;
    ig_parser *parser = ig_parser_new();
    ingest_status status =
        parser ? ig_unpack_open(ig_input_of(packed), "a.tgz", &limits, &unpack, nullptr)
               : INGEST_ERR_MEMORY;
    while (!status && !(status = ig_unpack_next(unpack, &name, nullptr)) && name) {
        ig_reader *reader = nullptr;
        status = ig_reader_open((ig_stream){read_member, unpack}, name, &rule, &limits, &reader,
                                nullptr);
        status = status ? status : count_rows(reader, parser, rows);
        ig_reader_close(reader);
    }
    ig_unpack_close(unpack);
    ig_parser_free(parser);
    return status;
}

START_TEST(a_failed_allocation_is_never_a_verdict_or_a_shorter_result)
{
    ingest_buffer packed = {};
    pack(&packed);
    long failures = 0;
    for (bool failed = true; failed; failures++) {
        size_t rows = 0;
        fail_allocation(failures + 1);
        ingest_status status = load(&packed, &rows);
        failed = stop_failing_allocations();
        ck_assert_msg(status == INGEST_OK ? rows == 4 : failed && status == INGEST_ERR_MEMORY,
                      "allocation %ld: status %d, %zu rows", failures, status, rows);
    }
    ck_assert_int_gt(failures, 20);
    ingest_buffer_free(&packed);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_failed_allocation_is_never_a_verdict_or_a_shorter_result);
}
