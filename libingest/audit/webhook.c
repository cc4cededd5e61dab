/* Alerts as an HTTP POST: an Adaptive Card for Teams, and Slack's form for everyone else. */
#include "audit/channel.h"
#include "audit/endpoint.h"
#include "base/json.h"
#include "base/text.h"

static ingest_status check(const ingest_log_options *options, ingest_error *err)
{
    ig_endpoint endpoint;
    IG_TRY(ig_endpoint_parse(options->url, "http", &endpoint, err));
    if (endpoint.exposes_login)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "the alert's \"url\" would send its login in the clear; use https://");
    return INGEST_OK;
}

static bool is_teams(const char *host)
{
    static const char *const domains[] = {".webhook.office.com", ".logic.azure.com",
                                          ".logic.azure.us", ".api.powerplatform.com"};
    for (size_t i = 0; i < IG_COUNT(domains); i++)
        if (ig_ends_with_fold(host, strlen(host), domains[i]))
            return true;
    return false;
}

/* A TextRun, unlike a TextBlock, is never read as Markdown. */
static void compose_card(const char *text, ingest_buffer *out)
{
    ig_buffer_text(out, "{\"type\":\"message\",\"attachments\":[{"
                        "\"contentType\":\"application/vnd.microsoft.card.adaptive\","
                        "\"contentUrl\":null,\"content\":{"
                        "\"$schema\":\"http://adaptivecards.io/schemas/adaptive-card.json\","
                        "\"type\":\"AdaptiveCard\",\"version\":\"1.2\",\"body\":[");
    for (const char *line = text; *line;) {
        size_t size = strcspn(line, "\n");
        ig_json_comma(out);
        ig_buffer_char(out, '{');
        ig_json_text(out, "type", "RichTextBlock");
        ig_json_text(out, "spacing", *line == ' ' ? "None" : "Default");
        ig_buffer_text(out, ",\"inlines\":[{\"type\":\"TextRun\",\"text\":");
        ig_json_string(out, line, size);
        ig_buffer_text(out, line == text ? ",\"weight\":\"Bolder\"}]}" : "}]}");
        line += size + strspn(line + size, "\n");
    }
    ig_buffer_text(out, "]}}]}");
}

/* Slack reads <...> as a link or a mention even with its markup turned off. */
static void compose_text(const ig_notice *notice, const char *text, ingest_buffer *out)
{
    ingest_buffer escaped = {};
    for (; *text; text++) {
        if (strchr("&<>", *text))
            ig_buffer_text(&escaped, *text == '&' ? "&amp;" : *text == '<' ? "&lt;" : "&gt;");
        else
            ig_buffer_char(&escaped, *text);
    }
    ig_buffer_char(out, '{');
    ig_json_text(out, "text", escaped.data);
    ig_json_bool(out, "mrkdwn", false);
    ig_json_bool(out, "unfurl_links", false);
    ig_notice_members(notice, out);
    ig_buffer_char(out, '}');
    out->failed |= escaped.failed;
    ingest_buffer_free(&escaped);
}

static void compose(const ingest_log_options *options, const ig_notice *notice, const char *text,
                    ingest_buffer *message)
{
    ig_endpoint endpoint;
    if (ig_endpoint_parse(options->url, "http", &endpoint, nullptr) != INGEST_OK)
        message->failed = true;
    else if (is_teams(endpoint.host))
        compose_card(text, message);
    else
        compose_text(notice, text, message);
}

static bool setup(CURL *handle, ig_endpoint *endpoint, void *body)
{
    endpoint->list = endpoint->curl.slist_append(nullptr, "Content-Type: application/json");
    return endpoint->list &&
           !endpoint->curl.easy_setopt(handle, CURLOPT_HTTPHEADER, endpoint->list) &&
           !endpoint->curl.easy_setopt(handle, CURLOPT_USERAGENT, "libingest") &&
           !endpoint->curl.easy_setopt(handle, CURLOPT_POSTFIELDS, body);
}

static ingest_status send_post(const ingest_log_options *options, const char *,
                               const ingest_buffer *message, int64_t patience, ingest_error *err)
{
    return ig_endpoint_call(options, "http", patience, setup, message->data, err);
}

const ig_channel ig_webhook_channel = {check, compose, send_post};
