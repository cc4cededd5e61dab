/* Alerts with no server: what they say and refuse. The servers are in tests/e2e/test_alerts.py. */
#include "audit/channel.h"
#include "base/clock.h"
#include "base/json.h"
#include "support/support.h"

#include <unistd.h>

#if IG_HAVE_CURL
#include "audit/endpoint.h"
#endif

#define LIST(...) ((const char *const[]){__VA_ARGS__, nullptr})

static ingest_error err;
static const ig_alert_source source = {"/data/inbox", nullptr, "/my data/ingest.json"};

static void note(ig_notice *notice, const char *event)
{
    OK(ig_notice_add(notice, &(ingest_record){1, event, strlen(event)}, &err));
}

START_TEST(a_notice_lists_troubles_gravest_first_with_commands_that_a_shell_can_take)
{
    ig_notice notice = {.source = source, .wanted = ~0U};
    note(&notice, "{\"event\":\"file\",\"name\":\"fine.csv\",\"outcome\":\"loaded\"}");
    note(&notice, "{\"event\":\"drift\",\"change\":\"added\",\"initial\":true}");
    note(&notice, "{\"event\":\"drift\",\"rule\":\"t\",\"column\":\"n\",\"change\":\"widened\","
                  "\"from\":\"long\",\"to\":\"double\",\"file\":\"b.csv\",\"value\":\"1.5\","
                  "\"line\":4}");
    note(&notice, "{\"event\":\"file\",\"name\":\"-it's $x\",\"outcome\":\"unmatched\"}");
    note(&notice, "{\"event\":\"file\",\"name\":\"a\\r\\nb\",\"rule\":\"t\",\"reason\":\"bad\","
                  "\"outcome\":\"rejected\",\"fix\":\"run: ingestctl retry x\"}");
    ingest_buffer text = {};
    ig_notice_text(&notice, &text);
    ck_assert_str_eq(
        text.data,
        "libingest error: 1 rejected, 1 unmatched, 1 drift\nInbox: /data/inbox\n"
        "\nrejected: a??b (rule t)\n  Cause: bad\n"
        "  Fix: run: ingestctl -c '/my data/ingest.json' retry x\n"
        "\nunmatched: -it's $x\n  Fix: add a rule that claims it, then: "
        "ingestctl -c '/my data/ingest.json' retry -- '-it'\\''s $x'\n"
        "\ndrift: b.csv (rule t)\n  Cause: column \"n\": widened, from long, now double, because "
        "of the value \"1.5\" on line 4\n  Fix: the rows are loaded; review the columns with: "
        "ingestctl -c '/my data/ingest.json' schema t\n");
    ingest_buffer_free(&text);
    ig_notice_clear(&notice);
}
END_TEST

static void flood(ig_notice *notice, ingest_buffer *text)
{
    ingest_buffer event = {};
    ig_buffer_format(&event, "{\"event\":\"problem\",\"reason\":\"%05000d\"}", 0);
    for (int i = 0; i < 1000; i++)
        note(notice, event.data);
    note(notice, "{\"event\":\"late\",\"rule\":\"quiet\"}");
    ig_notice_text(notice, text);
    ingest_buffer_free(&event);
}

START_TEST(a_flood_of_troubles_is_counted_in_a_short_message_and_hides_no_other_kind)
{
    ig_notice notice = {.source = source, .wanted = ~0U};
    ingest_buffer text = {};
    flood(&notice, &text);
    ck_assert_uint_lt(text.size, 10000);
    ck_assert_ptr_nonnull(strstr(text.data, "error: 1000 failed, 1 late\n"));
    ck_assert_ptr_nonnull(strstr(text.data, "late: rule quiet\n"));
    ck_assert_ptr_nonnull(strstr(text.data, " more, which are in: ingestctl"));
    ingest_buffer_free(&text);
    ig_notice_clear(&notice);
}
END_TEST

static ingest_status make_alert(ingest_log_options options)
{
    ingest_audit_log log;
    options.struct_size = sizeof options;
    IG_TRY(ig_alert_log(&options, source, &log, &err));
    log.vtable->destroy(log.self);
    return INGEST_OK;
}

START_TEST(a_command_alert_needs_a_program_and_known_kinds)
{
    ingest_log_options options = {.type = "command"};
    FAILS(make_alert(options), INGEST_ERR_CONFIG, "\"argv\"");
    options.argv = LIST("true");
    OK(make_alert(options));
    options.on = LIST("late", "loaded");
    FAILS(make_alert(options), INGEST_ERR_CONFIG, "\"loaded\"; choose from");
}
END_TEST

static ingest_status run_command(const char *const *argv, int64_t patience)
{
    static char large[1 << 20];
    return ig_command_channel.send(&(ingest_log_options){.argv = argv}, nullptr,
                                   &(ingest_buffer){.data = large, .size = sizeof large}, patience,
                                   &err);
}

START_TEST(a_command_may_ignore_its_input_but_not_fail_or_hang)
{
    OK(run_command(LIST("true"), IG_MINUTE));
    FAILS(run_command(LIST("sh", "-c", "exit 3"), IG_MINUTE), INGEST_ERR_IO, "status 3");
    FAILS(run_command(LIST("sh", "-c", "kill $$"), IG_MINUTE), INGEST_ERR_IO, "signal 15");
    FAILS(run_command(LIST("./missing"), IG_MINUTE), INGEST_ERR_NOT_FOUND, "./missing");
    /* The pipe ends only once the shell's child is gone too. */
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    FAILS(run_command(LIST("sh", "-c", "sleep 999 & wait"), 100 * IG_MILLISECOND), INGEST_ERR_IO,
          "too long");
    close(ends[1]);
    ck_assert_int_eq(read(ends[0], &(char){}, 1), 0);
}
END_TEST

#if IG_HAVE_CURL

START_TEST(options_that_cannot_work_are_refused_without_showing_the_url)
{
    const struct {
        ingest_log_options options;
        const char *words;
    } bad[] = {
        {{.type = "webhook", .url = "file:///SECRET"}, "http:// or https://"},
        {{.type = "webhook", .url = "http://u:SECRET@hooks.invalid/"}, "in the clear"},
        {{.type = "email", .url = "smtp://u:SECRET/x@mail.invalid"}, "malformed"},
        {{.type = "email", .url = "smtp://localhost", .from = "a@b"}, "\"to\""},
        {{.type = "email", .url = "smtp://localhost", .from = "a@b", .to = LIST("c@d, e@f")},
         "\"to\""},
        {{.type = "email", .url = "smtp://localhost", .from = "x\r\nBcc: <a@b>", .to = LIST("c@d")},
         "\"from\""},
    };
    for (size_t i = 0; i < IG_COUNT(bad); i++) {
        FAILS(make_alert(bad[i].options), INGEST_ERR_CONFIG, bad[i].words);
        ck_assert_ptr_null(strstr(err.message, "SECRET"));
    }
}
END_TEST

START_TEST(a_login_needs_tls_everywhere_but_on_loopback)
{
    static const struct {
        const char *url;
        bool exposed;
    } urls[] = {{"smtp://u:p@mail.invalid", true},      {"smtp://u:p@127.0.0.1.invalid", true},
                {"smtp://u:p@localhost.invalid", true}, {"smtps://u:p@mail.invalid", false},
                {"smtp://mail.invalid", false},         {"smtp://u:p@LOCALHOST:25", false},
                {"smtp://u:p@127.0.0.1", false},        {"smtp://u:p@[::1]", false}};
    for (size_t i = 0; i < IG_COUNT(urls); i++) {
        ig_endpoint endpoint;
        OK(ig_endpoint_parse(urls[i].url, "smtp", &endpoint, &err));
        ck_assert_msg(endpoint.exposes_login == urls[i].exposed, "%s", urls[i].url);
    }
}
END_TEST

START_TEST(teams_gets_an_adaptive_card_of_plain_text_within_its_size_limit)
{
    ig_notice notice = {.source = source, .wanted = ~0U};
    ingest_buffer text = {};
    ingest_buffer body = {};
    note(&notice, "{\"event\":\"file\",\"name\":\"[a](b) **c**\",\"outcome\":\"rejected\"}");
    flood(&notice, &text);
    ig_webhook_channel.compose(&(ingest_log_options){.url = "https://x.logic.azure.com/y"}, &notice,
                               text.data, &body);
    ck_assert_uint_lt(body.size, 28000);
    cJSON *message = cJSON_Parse(body.data);
    ck_assert_str_eq(ig_json_get_text(message, "type"), "message");
    const cJSON *card = ig_json_get(ig_json_get(message, "attachments")->child, "content");
    ck_assert_str_eq(ig_json_get_text(card, "type"), "AdaptiveCard");
    int named = 0;
    const cJSON *block;
    cJSON_ArrayForEach (block, ig_json_get(card, "body")) {
        const cJSON *run = ig_json_get(block, "inlines")->child;
        ck_assert_str_eq(ig_json_get_text(run, "type"), "TextRun");
        named += strcmp(ig_json_get_text(run, "text"), "rejected: [a](b) **c**") == 0;
    }
    ck_assert_int_eq(named, 1);
    cJSON_Delete(message);
    ingest_buffer_free(&text);
    ingest_buffer_free(&body);
    ig_notice_clear(&notice);
}
END_TEST

#else

START_TEST(without_libcurl_email_and_webhooks_say_so)
{
    FAILS(make_alert((ingest_log_options){.type = "email"}), INGEST_ERR_UNSUPPORTED, "libcurl");
    FAILS(make_alert((ingest_log_options){.type = "webhook"}), INGEST_ERR_UNSUPPORTED, "libcurl");
}
END_TEST

#endif

void add_tests(TCase *tests)
{
    tcase_add_test(tests,
                   a_notice_lists_troubles_gravest_first_with_commands_that_a_shell_can_take);
    tcase_add_test(tests,
                   a_flood_of_troubles_is_counted_in_a_short_message_and_hides_no_other_kind);
    tcase_add_test(tests, a_command_alert_needs_a_program_and_known_kinds);
    tcase_add_test(tests, a_command_may_ignore_its_input_but_not_fail_or_hang);
#if IG_HAVE_CURL
    tcase_add_test(tests, options_that_cannot_work_are_refused_without_showing_the_url);
    tcase_add_test(tests, a_login_needs_tls_everywhere_but_on_loopback);
    tcase_add_test(tests, teams_gets_an_adaptive_card_of_plain_text_within_its_size_limit);
#else
    tcase_add_test(tests, without_libcurl_email_and_webhooks_say_so);
#endif
}
