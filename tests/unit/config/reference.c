/* docs/configuration.md against the option tables. */
#include "base/buffer.h"
#include "config/options.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>

static const ig_section *const sections[] = {&ig_top_section,  &ig_limits_section,
                                             &ig_rule_section, &ig_column_section,
                                             &ig_sink_section, &ig_log_section};

static void add_words(ingest_buffer *out, const char *before, const char *words, const char *after)
{
    if (!words)
        return;
    ig_buffer_format(out, "%s`", before);
    for (; *words; words++)
        ig_buffer_format(out, *words == ' ' ? "`,%c`" : "%c", *words);
    ig_buffer_format(out, "`%s", after);
}

static void add_row(ingest_buffer *out, const ig_option *option, bool typed)
{
    ig_buffer_format(out, "| `%s` |", option->name);
    add_words(out, " ", option->types, "");
    ig_buffer_format(out, "%s%s", typed ? " |" : "", option->required ? " required" : "");
    add_words(out, " ", option->fallback ? option->fallback : option->implied, "");
    ig_buffer_format(out, " | %s", option->help);
    add_words(out, " (", option->choices, ")");
    ig_buffer_text(out, " |\n");
}

START_TEST(each_section_of_the_page_has_exactly_the_rows_of_its_option_table)
{
    const ig_section *section = sections[_i];
    const char *path = getenv("REFERENCE_PAGE");
    FILE *file = path ? fopen(path, "r") : nullptr;
    ck_assert_ptr_nonnull(file);
    char *page = nullptr;
    ck_assert_int_gt(getdelim(&page, &(size_t){}, '\0', file), 0);
    fclose(file);

    ingest_buffer expected = {};
    ig_buffer_format(&expected, "\n## %s\n", section->title);
    const char *heading = strstr(page, expected.data);
    ck_assert_msg(heading, "no heading for %s", section->title);
    const char *row = strstr(heading, "---|\n");
    ck_assert_ptr_nonnull(row);
    row += strlen("---|\n");
    for (const ig_option *option = section->options; option->name; option++) {
        if (!option->help)
            continue;
        ig_buffer_clear(&expected);
        add_row(&expected, option, section->options[1].types);
        ck_assert_msg(strncmp(row, expected.data, expected.size) == 0, "expected %s",
                      expected.data);
        row += expected.size;
    }
    ck_assert_msg(*row != '|', "%s has a row too many", section->title);
    ingest_buffer_free(&expected);
    free(page);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_section_of_the_page_has_exactly_the_rows_of_its_option_table, 0,
                        IG_COUNT(sections));
}
