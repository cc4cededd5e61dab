#include "base/buffer.h"
#include "route/glob.h"
#include "route/patterns.h"
#include "support/support.h"

static const struct {
    const char *glob, *name;
    bool matches;
} globs[] = {
    {"*.csv", "a.CSV", true},
    {"*.csv", "deep/er/a.csv", true},
    {"*.csv", "a.csv.bak", false},
    {"*.csv", "a.csv/b", false},
    {"a.csv", "ba.csv", false},
    {"a*a", "a", false},
    {"in/*.csv", "IN/a.csv", true},
    {"in/*.csv", "in/sub/a.csv", false},
    {"in/*.csv", "x/in/a.csv", false},
    {"./*.csv", "a.csv", true},
    {"/*.csv", "in/a.csv", false},
    {"in/**/*.csv", "in/a.csv", true},
    {"in/**/*.csv", "in/x/y/a.csv", true},
    {"**/a.csv", "ba.csv", false},
    {"in/**", "in/x/y", true},
    {"?.csv", "é.csv", true},
    {"a?b/c", "a/b/c", false},
    {"[A-C]_[!0-9].csv", "b_x.csv", true},
    {"[A-C]_[!0-9].csv", "b_7.csv", false},
    {"[]-]", "-", true},
    {"[а-я]", "Ж", true},
    {"*.{csv,json{,l}}", "a.jsonl", true},
    {"*.{csv,json{,l}}", "a.jso", false},
    {"{[,]x,y}", ",x", true},
    {"\\[1\\]\\*", "[1]*", true},
    {"ÉTÉ_*.csv", "été_1.csv", true},
    {"été_*.csv", "E\xcc\x81TE\xcc\x81_1.csv", true},
    {"ΟΔΟΣ*", "οδος.csv", true},
    {"*a*a*a*a*a*a*a*a*a*a*a*a*b*", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", false},
};

static bool matches(const char *pattern, const char *name)
{
    ingest_error err = {};
    ig_glob *glob;
    if (ig_glob_new(pattern, &glob, &err) != INGEST_OK)
        ck_abort_msg("%s", err.message);
    bool result = ig_glob_matches(glob, name, strlen(name));
    ig_glob_free(glob);
    return result;
}

START_TEST(globs_claim_the_names_that_they_describe)
{
    for (size_t i = 0; i < IG_COUNT(globs); i++)
        ck_assert_msg(matches(globs[i].glob, globs[i].name) == globs[i].matches, "%s on %s",
                      globs[i].glob, globs[i].name);
}
END_TEST

static bool matches_by_trying_everything(const char *start, const char *at, const char *name)
{
    size_t stars = strspn(at, "*");
    if (!stars && (!*at || !*name))
        return *at == *name;
    if (!stars)
        return (*at == '?' ? *name != '/' : *at == *name) &&
               matches_by_trying_everything(start, at + 1, name + 1);
    bool folders = stars > 1 && at[stars] == '/' && (at == start || at[-1] == '/');
    for (const char *rest = name;; rest++) {
        if ((!folders || rest == name || rest[-1] == '/') &&
            matches_by_trying_everything(start, at + stars + folders, rest))
            return true;
        if (!*rest || (stars == 1 && *rest == '/'))
            return false;
    }
}

START_TEST(retrying_only_the_latest_star_misses_no_match)
{
    uint64_t seed = 1;
    size_t matched = 0;
    for (int round = 0; round < 20000; round++) {
        char pattern[12] = "d/";
        char name[12] = "d/";
        for (size_t i = 2, end = 3 + seeded_next(&seed) % 8; i < end; i++)
            pattern[i] = "ab/?***"[seeded_next(&seed) % 7];
        for (size_t i = 2, end = 3 + seeded_next(&seed) % 8; i < end; i++)
            name[i] = "aab/"[seeded_next(&seed) % 4];
        bool expected = matches_by_trying_everything(pattern, pattern, name);
        matched += expected;
        if (matches(pattern, name) != expected)
            ck_abort_msg("%s on %s", pattern, name);
    }
    ck_assert_uint_gt(matched, 1000);
}
END_TEST

#define RULE(...) (&(const ingest_rule){__VA_ARGS__})

static const ingest_rule *const rules[] = {
    RULE(.name = "sales", .regex = "sales_(?<region>[^_]+)(_(?<part>\\d+))?\\.(?<kind>.*)"),
    RULE(.name = "dated", .regex = "(?<year>\\d{4})/[a-z]+\\.json"),
    RULE(.name = "prefix", .regex = "^Übersicht"),
    RULE(.name = "police", .match = "Police_Incidents*.csv"),
    RULE(.name = "bundles",
         .match_any = (const char *const[]){"bundle*.zip", "bundle*.tar", nullptr}),
    RULE(.name = "rest", .match = "*.csv"),
};

static ingest_router router_of(const ingest_rule *const *list, size_t count)
{
    ingest_error err = {};
    ingest_router router;
    OK(ig_patterns_new(&router, &err));
    for (size_t i = 0; i < count; i++)
        OK(ig_patterns_add(router.self, list[i], &err));
    return router;
}

static void check_route(ingest_router router, const char *name, const char *expected)
{
    ingest_error err = {};
    ingest_route route = {};
    ingest_buffer answer = {};
    OK(router.vtable->route(router.self, name, nullptr, 0, &route, &err));
    ig_buffer_text(&answer, route.rule ? route.rule : "none");
    for (const ingest_capture *each = route.captures; each < route.captures + route.capture_count;
         each++)
        ig_buffer_format(&answer, " %s=%.*s", each->column, each->value ? (int)each->size : 4,
                         each->value ? each->value : "null");
    ck_assert_str_eq(answer.data, expected);
    ingest_buffer_free(&answer);
}

START_TEST(the_first_rule_that_matches_gets_the_file_with_its_captures)
{
    static const char *const routes[][2] = {
        {"in/SALES_Süd_7.csv", "sales region=Süd part=7 kind=csv"},
        {"sales_n.csv.gz", "sales region=n part=null kind=csv"},
        {"old_sales_n.txt", "none"},
        {"2025/a.json", "dated year=2025"},
        {"x/2025/a.json", "none"},
        {"2025/a.json.bak", "none"},
        {"x/übersicht 3.txt", "prefix"},
        {"police_incidents_1.csv.zst", "police"},
        {"other.csv", "rest"},
        {"other.csv.zip", "none"},
        {"other.csv.tar.gz", "none"},
        {"bundle1.tar.gz", "bundles"},
    };
    ingest_router router = router_of(rules, IG_COUNT(rules));
    for (size_t i = 0; i < IG_COUNT(routes); i++)
        check_route(router, routes[i][0], routes[i][1]);
    router.vtable->destroy(router.self);
}
END_TEST

START_TEST(an_unclaimed_name_is_told_the_rule_that_it_nearly_matches)
{
    static const char *const hints[][2] = {
        {"Police_Incidents_2025.xlsx", "\"police\", which takes Police_Incidents*.csv"},
        {"in/Polise_Incident_1.txt", "\"police\""},
        {"bundel.7z", "\"bundles\""},
        {"q.cvs", "\"rest\""},
    };
    ingest_router router = router_of(rules, IG_COUNT(rules));
    for (size_t i = 0; i < IG_COUNT(hints); i++) {
        ingest_buffer reason = {};
        router.vtable->explain(router.self, hints[i][0], &reason);
        ck_assert_msg(strstr(reason.data, hints[i][1]), "%s: %s", hints[i][0], reason.data);
        ingest_buffer_free(&reason);
    }
    router.vtable->destroy(router.self);
}
END_TEST

START_TEST(a_bad_pattern_is_a_config_error_and_adds_nothing)
{
    static const char *const bad[][3] = {
        {"a[b", nullptr, "[ with no ]"},
        {"a{b,c", nullptr, "{ with no }"},
        {"", nullptr, "from 1 to"},
        {"{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}", nullptr, "too many"},
        {nullptr, "a(b", "offset 3"},
        {nullptr, "(?J)(?<x>a)|(?<x>b)", "two groups named \"x\""},
    };
    ingest_error err = {};
    ingest_router router = router_of(nullptr, 0);
    for (size_t i = 0; i < IG_COUNT(bad); i++) {
        ingest_rule rule = {.name = "r",
                            .match_any = (const char *const[]){"*", bad[i][0], nullptr},
                            .regex = bad[i][1]};
        FAILS(ig_patterns_add(router.self, &rule, &err), INGEST_ERR_CONFIG, bad[i][2]);
        check_route(router, "a", "none");
    }
    router.vtable->destroy(router.self);
}
END_TEST

START_TEST(a_regex_that_backtracks_without_end_gives_up_and_names_its_rule)
{
    ingest_error err = {};
    const ingest_rule *slow = RULE(.name = "slow", .regex = "(a|aa)+\\d");
    ingest_router router = router_of(&slow, 1);
    char name[200] = {};
    memset(name, 'a', sizeof name - 1);
    FAILS(router.vtable->route(router.self, name, nullptr, 0, &(ingest_route){}, &err),
          INGEST_ERR_CONFIG, "rule \"slow\": the regex takes too long");
    router.vtable->destroy(router.self);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, globs_claim_the_names_that_they_describe);
    tcase_add_test(tests, retrying_only_the_latest_star_misses_no_match);
    tcase_add_test(tests, the_first_rule_that_matches_gets_the_file_with_its_captures);
    tcase_add_test(tests, an_unclaimed_name_is_told_the_rule_that_it_nearly_matches);
    tcase_add_test(tests, a_bad_pattern_is_a_config_error_and_adds_nothing);
    tcase_add_test(tests, a_regex_that_backtracks_without_end_gives_up_and_names_its_rule);
}
