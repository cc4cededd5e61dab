/* The structure of CSV files as people save them. Each case runs on every path. */
#include "reading.h"
#include "support/support.h"

#include "base/text.h"

typedef struct example {
    const char *text;
    const char *expected; /* the result, or how an error starts */
    const char *words;    /* in the error */
    ingest_rule rule;
    const char *name;
} example;

#define LOADS(text_, expected_, ...) {.text = text_, .expected = expected_, __VA_ARGS__}
#define REFUSED(text_, line, words_, ...) \
    {.text = text_, .expected = "!" #line ": ", .words = words_, __VA_ARGS__}
#define CHECK_ALL(examples) check_all(examples, IG_COUNT(examples))

static void check_all(const example *examples, size_t count)
{
    ig_parser *parser = ig_parser_new();
    for (const example *e = examples; e < examples + count; e++) {
        reading r = reading_defaults();
        r.rule = e->rule;
        r.name = e->name ? e->name : r.name;
        for (int path = (int)r.path; path >= IG_CSV_LIBCSV; path--) {
            r.path = (ig_csv_path)path;
            const char *got = read_csv(&r, parser, e->text, strlen(e->text));
            bool right = e->words ? ig_starts_with(got, e->expected) && strstr(got, e->words)
                                  : strcmp(got, e->expected) == 0;
            ck_assert_msg(right, "%s\ngave %s on path %d", e->text, got, path);
        }
        ingest_buffer_free(&r.result);
    }
    ig_parser_free(parser);
}

START_TEST(one_table_comes_from_every_way_of_saving_it)
{
    static const char *const texts[] = {
        "id,name\n1,Ann\n2,Bo\n",
        "id,name\n1,Ann\n2,Bo",
        "id;name\n1;Ann\n2;Bo\n",
        "id\tname\n1\tAnn\n2\tBo\n",
        "id|name\n1|Ann\n2|Bo\n",
        "sep=;\r\nid;name\r\n1;Ann\r\n2;Bo\r\n",
        "\xEF\xBB\xBF\"sep=~\"\nid~name\n1~Ann\n2~Bo\n",
        "id,name\r1,Ann\r2,Bo\r",
        "id,name\r\n1,Ann\r2,Bo\n",
        "id,name\r\r\n1,Ann\r\r\n2,Bo\r\r\n",
        "\xEF\xBB\xBF\"id\",\"name\"\n\"1\",\"Ann\"\n\"2\",\"Bo\"",
        " id , name \n 1 ,\tAnn \n2  ,Bo  ",
        "id,\tname\n1,\tAnn\n2,\tBo\n",
        "\"id\" , \"name\"\n \"1\", \"Ann\" \n2, \"Bo\" ",
        "\n,\n \nid,name\n\n1,Ann\n,\n  \n,,,\n\"\",\"\"\n2,Bo\n,\n\n",
        ";;\nid;name\n1;Ann\n;\n2;Bo\n;\n",
        "id,name,\n1,Ann,\n2,Bo,\n",
        "id,name\n1,Ann,\n2,Bo,\n",
        "id,name,\n1,Ann\n2,Bo\n",
        "id;name;;;\n1;Ann;;;\n2;Bo;;;\n",
        "id,name\n1,Ann\nid,name\n2,Bo\nID,Name\n",
        "id,name\n1,Ann,\nid,name\n2,Bo,\n",
        "\"id\",name\n1,Ann\n\xEF\xBB\xBF\"id\",name\n2,Bo\n",
        "id,name\r\n1,Ann\r\n2,Bo\r\n\x1A",
        "id,name\n1,Ann\n2,Bo\x1A\n",
    };
    for (size_t i = 0; i < IG_COUNT(texts); i++)
        check_all(&(example)LOADS(texts[i], "id|name/1|Ann/2|Bo"), 1);
}
END_TEST

START_TEST(values_keep_every_character_that_is_theirs)
{
    static const example examples[] = {
        LOADS("a,b\n\"x,\r\ny\",\" z \"\n", "a|b/x,\r\ny| z "),
        LOADS("a,b\n\"say \"\"hi\"\"\",\"\"\"\"\n", "a|b/say \"hi\"|\""),
        LOADS("a,b\n5\" pipe,2\"\n3\"\" x,\"q\n\"\n", "a|b/5\" pipe|2\"/3\"\" x|q\n"),
        LOADS("a\tb\tc\n\tx y\t\n", "a|b|c/|x y"),
        LOADS("a\tb\n\"Ace\" tools\t \"x\" \"y\n\"p\"\t\"\"q\n",
              "a|b/\"Ace\" tools|\"x\" \"y/p|\"\"q"),
        REFUSED("a\tb\n1\t\"x\n2\t\"y\"\n", 2, "unclosed quote"),
        REFUSED("a,b\n\"Ace\" tools,1\n", 2, "unclosed quote"),
        LOADS("a,,a\nx,y,z\n", "a||a/x|y|z"),
        LOADS("a,b,\nx,y,\nx,y,z\n", "a|b|/x|y/x|y|z"),
        LOADS("id,,\n1,2,3\n", "id||/1|2|3"),
        LOADS("a,b\n#1,x\nb,a\n", "a|b/#1|x/b|a"),
        LOADS("a,b\n", "a|b"),
    };
    CHECK_ALL(examples);
}
END_TEST

START_TEST(the_separator_is_the_one_that_makes_a_table)
{
    static const example examples[] = {
        LOADS("a;b\n1,5;2,5\n", "a|b/1,5|2,5"),
        LOADS("1,5;2,5\n3,5;4,5\n", "|/1,5|2,5/3,5|4,5", .rule.no_header = true),
        LOADS("net, EUR;tax, EUR\n1,5;2,5\n", "net, EUR|tax, EUR/1,5|2,5"),
        LOADS("a,b;c,d\nx,y;z,w\n", "a|b;c|d/x|y;z|w"),
        LOADS("\"a;b\",c\nx;y;z,w\n", "a;b|c/x;y;z|w"),
        LOADS("\"a\nb\";c\nx,y;z\n", "a\nb|c/x,y|z"),
        LOADS("a,b,c\td\nx,y,z\tw\n", "a,b,c|d/x,y,z|w", .name = "t.TSV.gz"),
        LOADS("a;b\nx;y\n", "a;b/x;y", .rule.delimiter = ","),
        LOADS("a b\nx \"y z\"\n", "a|b/x|y z", .rule.delimiter = " "),
        LOADS("name\nAnn\nx;y\nBo\n", "name/Ann/x;y/Bo"),
        LOADS("name\n\"Lee, Ann\"\nBo\n", "name/Lee, Ann/Bo"),
        LOADS("name\nBo\nLee, Ann\nCy\n", "name/Bo/Lee, Ann/Cy"),
        LOADS("price\n1,5\n2\n3,25\n", "price/1,5/2/3,25"),
        REFUSED("name\nLee, Ann\nKim, Bo\n", 1, "\"delimiter\""),
        REFUSED("id~name\n1~Ann\n2~Bo\n", 1, "\"delimiter\" to \"~\""),
        REFUSED("id\001name\n1\001Ann\n", 1, "\"delimiter\" to \"\\u0001\""),
        REFUSED("id name qty\n1 Ann 5\n2 Bo 7\n", 1, "\"delimiter\" to \" \""),
        LOADS("host:port\na:80\n", "host:port/a:80", .rule.delimiter = ","),
        LOADS("time\n10:30\n11:45\n", "time/10:30/11:45"),
        LOADS("At (HH:MM)\n10:30\n11:45\n", "At (HH:MM)/10:30/11:45"),
        LOADS("Order #\n#1\n2\n", "Order #/#1/2"),
        LOADS("Full legal name\nAnn B Lee\nBo C Kim\n", "Full legal name/Ann B Lee/Bo C Kim"),
    };
    CHECK_ALL(examples);
}
END_TEST

START_TEST(lines_above_the_header_are_refused_until_skip_rows_names_them)
{
    static const example examples[] = {
        REFUSED("Sales\nid,qty\n1,2\n", 1, "\"skip_rows\" to 1"),
        REFUSED("Sales\n\nid;qty\n1;2\n", 1, "\"skip_rows\" to 2"),
        REFUSED("Sales\nid;qty;net\n", 1, "\"skip_rows\" to 1"),
        REFUSED("Sales, May\nid;qty\n1,5;2\n2,5;3\n", 1, "\"skip_rows\" to 1"),
        REFUSED("Sales, May\nid,qty,net\n1,2,3\n", 1, "\"skip_rows\" to 1"),
        REFUSED("# one\n# two\nid,qty\n1,2\n", 1, "\"skip_rows\" to 2"),
        REFUSED("# made today, by hand\nid,qty\n1,2\n", 1, "\"skip_rows\" to 1"),
        REFUSED("Sales,,\n,,\nid,qty,net\n1,2,3\n", 1, "\"skip_rows\" to 2"),
        REFUSED("Sales,\nid,qty\n1,2\n", 1, "\"skip_rows\" to 1"),
        REFUSED("Staff list;;\nname;team;site\nAnn;A;North\n", 1, "\"skip_rows\" to 1"),
        REFUSED("Staff;;\nname;team;site\nAnn;A;North\n", 1, "\"skip_rows\" to 1"),
        REFUSED("As of:,2031-05-01,\nid,qty,net\n1,2,3\n", 1, "\"skip_rows\" to 1"),
        REFUSED("Sales\nid,qty\n1,2,\n3,4,\n", 1, "\"skip_rows\" to 1"),
        REFUSED("Sales\n\nid\n1\n2\n", 1, "\"skip_rows\" to 2"),
        REFUSED("sep=;\nSales\nid;qty\n1;2\n", 2, "\"skip_rows\" to 2"),
        LOADS("sep=;\nSales\nid;qty\n1;2\n", "id|qty/1|2", .rule.skip_rows = 2),
        LOADS("\"Sales\r\n\r\nid,qty\r\n1,2\r\n", "id|qty/1|2", .rule.skip_rows = 2),
        LOADS("#,qty\n1,2\n", "#|qty/1|2"),
        LOADS("name,qty\n\nAnn,N/A\nBo,2\n", "name|qty/Ann|N/A/Bo|2"),
        REFUSED("item,net\n,EUR\nnut,1\nbolt,2\n", 2, "units"),
        REFUSED("mass,span\n(kg),(kg)\n1,2\n3,4\n", 2, "units"),
        REFUSED("id,qty,net\n,-,$\n1,2,3\n4,5,6\n", 2, "units"),
        REFUSED("id,qty,net\n,-,-\nA,2,3\nB,5,6\n", 2, "units"),
        REFUSED("id,name\n--,----\n1,Ann\n", 2, "underline"),
        LOADS("id,qty,net\nA,-,-\nB,5,6\n", "id|qty|net/A|-|-/B|5|6"),
        LOADS("note\n-\nlate\n", "note/-/late"),
        REFUSED("What,Size,Size\nitem,mass,span\nnut,1,2\nbolt,3,4\n", 2, "\"skip_rows\" to 1"),
        LOADS("who,a,b\nAnn,away,away\nBo,1,2\nCy,3,4\n", "who|a|b/Ann|away|away/Bo|1|2/Cy|3|4"),
        REFUSED("id,qty\n", 1, "\"skip_rows\"", .rule.skip_rows = 5),
    };
    CHECK_ALL(examples);
}
END_TEST

START_TEST(a_first_row_of_data_is_refused_and_a_header_of_numbers_is_not)
{
    static const ingest_column_rule size = {.name = "size"};
    static const example examples[] = {
        REFUSED("1,2,3\n4,5,6\n", 1, "\"header\" to false"),
        REFUSED("Ann,31\nBo,45\n", 1, "\"header\" to false"),
        REFUSED("2031-05-01,Ann\n2031-05-02,Bo\n", 1, "\"header\" to false"),
        REFUSED("Ann,a@example.org\nBo,b@example.org\n", 1, "\"header\" to false"),
        REFUSED("7,Ann\n", 1, "\"header\" to false"),
        REFUSED("Ann,Open\nBo,Shut\nCy,Open\nDi,Open\n", 1, "\"Open\" is a value"),
        LOADS("who,Tea\nAnn,Tea\nBo,\nCy,Tea\n", "who|Tea/Ann|Tea/Bo/Cy|Tea"),
        LOADS("word,kind\nword,noun\nrun,verb\n", "word|kind/word|noun/run|verb"),
        LOADS("who,job\nAnn,vet\nwho,job\nBo,cook\nwho,job\n", "who|job/Ann|vet/Bo|cook"),
        LOADS("1,Ann,\n2,Bo,\n", "|/1|Ann/2|Bo", .rule.no_header = true),
        LOADS("land,2030,2031\nPeru,1990,2001\n", "land|2030|2031/Peru|1990|2001"),
        LOADS("land,2031-01,2031-02\nPeru,1,2\n", "land|2031-01|2031-02/Peru|1|2"),
        LOADS("shop,1,2,3,4\nNorth,7,7,8,9\n", "shop|1|2|3|4/North|7|7|8|9"),
        LOADS(",0,1\n0,5,6\n", "|0|1/0|5|6"),
        LOADS("id,36,38\n1,5,6\n", "id|36|38/1|5|6"),
        REFUSED("size,36,38\nred,5,6\n", 1, "\"columns\""),
        LOADS("size,36,38\nred,5,6\n", "size|36|38/red|5|6", .rule.columns = &size,
              .rule.column_count = 1),
    };
    CHECK_ALL(examples);
}
END_TEST

START_TEST(totals_and_footers_are_refused_until_skip_footer_names_them)
{
    static const char option[] = "\"skip_footer\" to 1";
    static const example examples[] = {
        REFUSED("item,qty\nnut,2\nbolt,3\nTotal,5\n", 4, option),
        REFUSED("item,qty\nnut,2\nTOTAL:,2\n,\n", 3, option),
        REFUSED("id,qty\n1,2\n2,3\nTotal,99\n", 4, option),
        REFUSED("item;net\nnut;1.200,50\nbolt;3,25\nSumme;1.203,75\n", 4, option),
        REFUSED("item,net\nnut,\"$1,200.50\"\nbolt,$3\nTotal sales,\"$1,203.50\"\n", 4, option),
        REFUSED("id,item,qty\n1,nut,2\n2,bolt,3\n,Total,9\n", 4, option),
        REFUSED("item,qty\na,2\nb,3\nSubtotal,5\nGrand Total,5\n", 5, option),
        LOADS("item,qty\nnut,2\nbolt,3\nTotal,5\n", "item|qty/nut|2/bolt|3/Total|5",
              .rule.totals = INGEST_TOTALS_LOAD),
        REFUSED("item,qty\na,2\nb,3\nc,4\n,9\n", 5, option),
        REFUSED("item,qty\nnut,2\nSource: stores,\n", 3, option),
        REFUSED("item,qty\nnut,2\nbolt,3\n,\nPrepared by stores,\n", 5, option),
        REFUSED("id\n1\n2\n(2 rows)\n", 4, option),
        REFUSED("item,qty\nnut,2\n\n(1 row affected)\n", 4, option),
        REFUSED("item,qty\nnut,2\nEnd\n\nPage 1\n", 3, "\"skip_footer\" to 2"),
        REFUSED("id,qty\n1,2\nTotal,2\nEnd\n", 3, "\"skip_footer\" to 2", .rule.skip_footer = 1),
        LOADS("id,qty\n1,2\nTotal,2\n,\n\"End\n\n", "id|qty/1|2", .rule.skip_footer = 2),
    };
    CHECK_ALL(examples);
}
END_TEST

START_TEST(subtotals_between_the_rows_are_refused_unless_totals_are_to_load)
{
    static const char option[] = "\"totals\" to \"load\"";
    static const example examples[] = {
        REFUSED("item,qty\na,2\nb,3\nSubtotal,5\nc,1\nGrand Total,6\n", 4, option),
        REFUSED("site,qty\nNorth,2\nNorth,3\nNorth Total,5\nSouth,1\n", 4, option),
        REFUSED("site,item,qty\nNorth,nut,2\nTotal North,,2\nSouth,nut,1\n", 3, option),
        REFUSED("site,item,unit,qty\nN,nut,kg,2\nN,bolt,kg,3\nN,Total,,5\nS,nut,kg,1\n", 4, option),
        REFUSED("id,day,item,qty\n1,x,nut,2\n2,x,bolt,3\n,,Total,5\n3,y,nut,1\n", 4, option),
        REFUSED("Art;Netto\na;1,25\nb;2,50\n\nZwischensumme;3,75\n\nc;1,00\n", 5, option),
        REFUSED("item,qty\na,2\nb,3\nSubtotal,5\nTotal,5\nc,1\n", 4, option),
        LOADS("item,qty\na,2\nb,3\nSubtotal,5\nc,1\n", "item|qty/a|2/b|3/Subtotal|5/c|1",
              .rule.totals = INGEST_TOTALS_LOAD),
    };
    CHECK_ALL(examples);
}
END_TEST

START_TEST(a_row_that_only_resembles_a_total_or_a_footer_loads)
{
    static const example examples[] = {
        LOADS("firm,qty\nAcme,2\nApex,3\nTotal,5\nZed,1\n", "firm|qty/Acme|2/Apex|3/Total|5/Zed|1"),
        LOADS("firm,city,qty\nA,x,2\nB,y,3\nTotal Care,,4\nC,z,1\n",
              "firm|city|qty/A|x|2/B|y|3/Total Care||4/C|z|1"),
        LOADS("firm,qty\nAcme,2\nApex,3\nTotal,4\n", "firm|qty/Acme|2/Apex|3/Total|4"),
        LOADS("id,firm,qty\n1,A,2\n2,B,3\n3,Total Care,9\n",
              "id|firm|qty/1|A|2/2|B|3/3|Total Care|9"),
        LOADS("who,n\nMen,1\nTotal,1\nMen,2\nTotal,2\n", "who|n/Men|1/Total|1/Men|2/Total|2"),
        LOADS("kpi,n\nTotal in,1\nTotal out,2\nTotal,3\n", "kpi|n/Total in|1/Total out|2/Total|3"),
        LOADS("word\nPart\nTotal\n", "word/Part/Total"),
        LOADS("name,qty\nAnn,2\nBo Lee,\n", "name|qty/Ann|2/Bo Lee"),
        LOADS("name,qty\nAnn,2\nPage,\n", "name|qty/Ann|2/Page"),
        LOADS("id,note\n1,\n2,Total loss\n", "id|note/1/2|Total loss"),
        LOADS("id,note\n1,\n2,Total\n", "id|note/1/2|Total"),
        LOADS("name,qty\nAnn,1\nBo,2\n,3\n", "name|qty/Ann|1/Bo|2/|3"),
    };
    CHECK_ALL(examples);
}
END_TEST

START_TEST(malformed_files_are_refused_with_the_line_and_the_cause)
{
    static const example examples[] = {
        REFUSED("a,b\n1,x\n2,\"y\n3,z\n", 3, "unclosed quote"),
        REFUSED("a,b\n1,\"x\n2,\"y\"\n", 2, "unclosed quote"),
        REFUSED("\"a,b\n1,x\n", 1, "unclosed quote"),
        REFUSED("a,b\n\"x\ny\",1\n1,2,3\n4,5\n", 4, "3 fields, but the header has 2"),
        REFUSED("a,b,c\r1,2,3\r1,2\r4,5,6\r", 3, "2 fields, but the header has 3"),
        REFUSED("a,b\n1,2,3\n4,5,6\n", 2, "3 fields, but the header has 2"),
        REFUSED("a,b,c\n1,2\n3,4\n", 2, "2 fields, but the header has 3"),
        REFUSED("a,b,c\n1,Lee, Ann,\n2,Bo,x\n", 2, "4 fields"),
        REFUSED("a,b\n1,2,\n3,4,\n5,6,7\n", 4, "3 fields"),
        REFUSED("id,qty\n1,2\nqty,id\n3,4\n", 3, "another order"),
        REFUSED("name\nAnn\nname\nBo\n", 3, "repeated header"),
        LOADS("id\n1\nid\n2\n", "id/1/2"),
        REFUSED("\n<!DOCTYPE html>\n<html>", 1, "web page"),
        REFUSED("PK\3\4\24", 1, "xlsx"),
        REFUSED("%PDF-1.7\n", 1, "PDF"),
        REFUSED("[\n{\"a\": 1}]", 1, "\"format\""),
        REFUSED("", 1, "empty"),
        REFUSED("\xEF\xBB\xBF\r\n", 1, "empty"),
        REFUSED(",,\n,,\n", 1, "empty"),
    };
    CHECK_ALL(examples);
}
END_TEST

START_TEST(text_is_utf8_or_what_the_rule_says)
{
    static const example examples[] = {
        REFUSED("\xEF\xBB\xBFz\nx\ncaf\xE9\n", 3,
                "0xE9 at offset 10 is not valid UTF-8; set the rule's \"encoding\""),
        REFUSED("\xE9,b\n1,2\n", 1, "offset 0"),
        REFUSED("a\nx\xC3", 2, "offset 3"),
        REFUSED("\xFF\xFEz", 1, "\"encoding\" to \"UTF-16\""),
        LOADS("a\ncaf\xE9 \x80\n", "a/café €", .rule.encoding = "windows-1252"),
        LOADS("a\nx", "a/x", .rule.encoding = "windows-1258"),
        REFUSED("a\nx\x81\n", 2, "offset 3 is not valid cp1252", .rule.encoding = "cp1252"),
        REFUSED("a\nx\x93", 2, "offset 3", .rule.encoding = "SHIFT_JIS"),
        REFUSED("\xEF\xBB\xBFz\n", 1, "\"encoding\" to \"UTF-8\"", .rule.encoding = "latin1"),
    };
    CHECK_ALL(examples);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, one_table_comes_from_every_way_of_saving_it);
    tcase_add_test(tests, values_keep_every_character_that_is_theirs);
    tcase_add_test(tests, the_separator_is_the_one_that_makes_a_table);
    tcase_add_test(tests, lines_above_the_header_are_refused_until_skip_rows_names_them);
    tcase_add_test(tests, a_first_row_of_data_is_refused_and_a_header_of_numbers_is_not);
    tcase_add_test(tests, totals_and_footers_are_refused_until_skip_footer_names_them);
    tcase_add_test(tests, subtotals_between_the_rows_are_refused_unless_totals_are_to_load);
    tcase_add_test(tests, a_row_that_only_resembles_a_total_or_a_footer_loads);
    tcase_add_test(tests, malformed_files_are_refused_with_the_line_and_the_cause);
    tcase_add_test(tests, text_is_utf8_or_what_the_rule_says);
}
