#include "support/support.h"

#include "base/text.h"

int main(int, char **argv)
{
    TCase *tests = tcase_create("tests");
    tcase_set_timeout(tests, 300);
    tcase_add_checked_fixture(tests, scratch_enter, scratch_leave);
    add_tests(tests);
    Suite *suite = suite_create(ig_base_name(argv[0]));
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
