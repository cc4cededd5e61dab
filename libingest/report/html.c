/* The report: one page with no scripts and nothing to fetch. */
#include "base/clock.h"
#include "base/text.h"
#include "report/chart.h"

enum { MOST_HELD = 200, LONGEST_TEXT = 1024 };

static const char page_start[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\""
    " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<title>Ingestion report</title>\n<style>\n";

static const char style[] = {
#embed "page.css"
};

/* Everything that is not a literal of this file goes through here. */
static void write_text(ingest_buffer *out, const char *text)
{
    if (!text)
        return;
    size_t size = ig_utf8_cut(text, strlen(text), LONGEST_TEXT);
    for (size_t i = 0; i < size; i++) {
        if (strchr("<>&\"'", text[i]))
            ig_buffer_format(out, "&#%d;", text[i]);
        else if ((unsigned char)text[i] < ' ')
            ig_buffer_format(out, "&#%d;", 0x2400 + text[i]); /* the control's picture */
        else
            ig_buffer_char(out, text[i]);
    }
    if (text[size])
        ig_buffer_text(out, "&hellip;");
}

/* A member's text between two pieces of markup, or nothing if it has none. */
static void write_member(ingest_buffer *out, const char *before, const cJSON *object,
                         const char *key, const char *after)
{
    const char *text = ig_json_get_text(object, key);
    if (!text)
        return;
    ig_buffer_text(out, before);
    write_text(out, text);
    ig_buffer_text(out, after);
}

static void write_tag(ingest_buffer *out, const char *word)
{
    ig_buffer_text(out, "<td><span class=\"tag ");
    write_text(out, word);
    ig_buffer_text(out, "\">");
    write_text(out, word);
    ig_buffer_text(out, "</span>");
}

static void write_time(ingest_buffer *out, int64_t time)
{
    char text[INGEST_TEXT_SIZE];
    ig_format_time(time, text);
    if (time)
        ig_buffer_format(out, "<time>%.10s %.5s</time>", text, text + 11);
    else
        ig_buffer_text(out, "never");
}

static void write_span(ingest_buffer *out, int64_t span)
{
    static const struct {
        int64_t size;
        const char *name;
    } units[] = {{IG_DAY, "days"}, {IG_HOUR, "hours"}, {IG_MINUTE, "minutes"}, {IG_SECOND, "s"}};
    size_t unit = 0;
    while (unit + 1 < IG_COUNT(units) && span < 2 * units[unit].size)
        unit++;
    ig_write_count(out, span > 0 ? span / units[unit].size : 0);
    ig_buffer_format(out, " %s", units[unit].name);
}

static void write_tile(ingest_buffer *out, const char *label, int64_t count, const char *alarm)
{
    ig_buffer_format(out, "<div><dt>%s</dt><dd class=\"%s\">", label, count ? alarm : "");
    ig_write_count(out, count);
    ig_buffer_text(out, "</dd></div>");
}

static void write_totals(ingest_buffer *out, const cJSON *status)
{
    int64_t files = 0, rows = 0, late = 0;
    const cJSON *rules = ig_json_get(status, "rules"), *rule;
    cJSON_ArrayForEach (rule, rules) {
        files += ig_json_get_int(rule, "files");
        rows += ig_json_get_int(rule, "rows");
        late += cJSON_IsTrue(ig_json_get(rule, "late"));
    }
    ig_buffer_text(out, "<header><h1>Ingestion report</h1><p>As of ");
    write_time(out, ig_report_time(status, "time"));
    ig_buffer_text(out, ". Times and days are in UTC.</p></header>\n<dl class=\"tiles\">");
    write_tile(out, "Files loaded", files, "");
    write_tile(out, "Rows loaded", rows, "");
    write_tile(out, "Files held", cJSON_GetArraySize(ig_json_get(status, "held")), "waiting");
    write_tile(out, "Feeds late", late, "late");
    ig_buffer_text(out, "</dl>\n");
}

static void write_chart(ingest_buffer *out, const ig_history *history, ig_series first,
                        ig_series last, const char *title)
{
    ig_buffer_format(out, "<section><h2>%s</h2>", title);
    ig_chart_bars(out, history, first, last, title);
    ig_buffer_text(out, "<p>");
    for (ig_series series = first; series <= last; series++)
        ig_buffer_format(out, "<span class=\"key %s\">%s</span> ", ig_series_name(series),
                         ig_series_name(series));
    ig_buffer_text(out, "</p></section>\n");
}

static const char *rule_state(const cJSON *rule)
{
    if (ig_json_get_text(rule, "problem"))
        return "failed";
    if (cJSON_IsTrue(ig_json_get(rule, "late")))
        return "late";
    if (!ig_json_get_text(rule, "last_load"))
        return "idle";
    return ig_json_get_int(rule, "expect_every_seconds") ? "fresh" : "loaded";
}

static void write_rule(ingest_buffer *out, const cJSON *rule, const ig_history *history,
                       int64_t now)
{
    int64_t last_load = ig_report_time(rule, "last_load");
    int64_t expected = ig_json_get_int(rule, "expect_every_seconds");
    write_member(out, "<tr><td><div class=\"name\">", rule, "name", "</div>");
    write_member(out, "<small>", rule, "table", "</small>");
    write_tag(out, rule_state(rule));
    write_member(out, "<small>", rule, "problem", "</small>");
    if (expected) {
        ig_buffer_text(out, "<small>due every ");
        write_span(out, expected * IG_SECOND);
        ig_buffer_text(out, "</small>");
    }
    ig_buffer_text(out, "<td>");
    write_time(out, last_load);
    if (last_load) {
        ig_buffer_text(out, "<small>");
        write_span(out, now - last_load);
        ig_buffer_text(out, " ago</small>");
    }
    ig_buffer_text(out, "<td>");
    write_time(out, ig_report_time(rule, "watermark"));
    ig_buffer_text(out, "<td>");
    ig_chart_spark(out, ig_map_get(&history->rule_files, ig_json_get_text(rule, "name")));
    static const char *const counts[] = {"files", "rows", "held"};
    for (size_t i = 0; i < IG_COUNT(counts); i++) {
        ig_buffer_text(out, "<td class=\"n\">");
        ig_write_count(out, ig_json_get_int(rule, counts[i]));
    }
    ig_buffer_char(out, '\n');
}

static void write_rules(ingest_buffer *out, const cJSON *status, const ig_history *history)
{
    ig_buffer_text(out, "<section id=\"rules\"><h2>Freshness</h2><table><tr><th>Rule<th>State"
                        "<th>Last load<th>Watermark<th>Last 14 days<th class=\"n\">Files"
                        "<th class=\"n\">Rows<th class=\"n\">Held\n");
    const cJSON *rules = ig_json_get(status, "rules"), *rule;
    cJSON_ArrayForEach (rule, rules)
        write_rule(out, rule, history, ig_report_time(status, "time"));
    ig_buffer_text(out, "</table></section>\n");
}

static void end_list(ingest_buffer *out, size_t count, size_t most, const char *command)
{
    ig_buffer_text(out, count ? "</table>" : "<p>None.</p>");
    if (count > most) {
        ig_buffer_text(out, "<p>And ");
        ig_write_count(out, (int64_t)(count - most));
        ig_buffer_format(out, " more, which <code>ingestctl %s</code> lists.</p>", command);
    }
    ig_buffer_text(out, "</section>\n");
}

static void write_held(ingest_buffer *out, const cJSON *held)
{
    /* The worst come first, so that a flood of stray files cannot push them off the page. */
    static const char *const outcomes[] = {"failed", "rejected", "unmatched", "waiting"};
    ig_buffer_text(out, "<section id=\"held\"><h2>Held files</h2>");
    size_t count = 0;
    for (size_t i = 0; i < IG_COUNT(outcomes); i++) {
        const cJSON *file;
        cJSON_ArrayForEach (file, held) {
            if (!ig_report_is(file, "outcome", outcomes[i]) || count++ >= MOST_HELD)
                continue;
            if (count == 1)
                ig_buffer_text(out, "<table><tr><th>File<th>Outcome<th>Since<th>Reason and fix\n");
            write_member(out, "<tr><td><div class=\"name\">", file, "name", "</div>");
            write_member(out, "<small>", file, "rule", "</small>");
            write_tag(out, outcomes[i]);
            ig_buffer_text(out, "<td>");
            write_time(out, ig_report_time(file, "time"));
            ig_buffer_text(out, "<td>");
            write_member(out, "", file, "reason", "");
            write_member(out, "<small>", file, "fix", "</small>");
            ig_buffer_char(out, '\n');
        }
    }
    end_list(out, count, MOST_HELD, "status --json");
}

static void write_drift(ingest_buffer *out, const ig_history *history)
{
    ig_buffer_text(out, "<section id=\"drift\"><h2>Column changes</h2>");
    if (history->drift_count)
        ig_buffer_text(out, "<table><tr><th>Column<th>Change<th>When<th>Type<th>Cause\n");
    for (size_t age = 0; age < history->drift_count && age < IG_HISTORY_DRIFT; age++) {
        const cJSON *event = history->drift[(history->drift_count - 1 - age) % IG_HISTORY_DRIFT];
        ig_buffer_text(out, "<tr><td>");
        write_member(out, "<div class=\"name\">", event, "column", "</div>");
        write_member(out, "<small>", event, "rule", "</small>");
        write_tag(out, ig_json_get_text(event, "change"));
        ig_buffer_text(out, "<td>");
        write_time(out, ig_report_time(event, "time"));
        ig_buffer_text(out, "<td>");
        write_member(out, "", event, "from", ig_json_get_text(event, "to") ? " &rarr; " : "");
        write_member(out, "", event, "to", "");
        ig_buffer_text(out, "<td>");
        write_member(out, "", event, "file", "");
        if (ig_json_get_int(event, "line")) {
            ig_buffer_char(out, ':');
            ig_buffer_int(out, ig_json_get_int(event, "line"));
        }
        write_member(out, "<small>the value <code>", event, "value", "</code></small>");
        ig_buffer_char(out, '\n');
    }
    end_list(out, history->drift_count, IG_HISTORY_DRIFT, "audit --event drift");
}

static void write_page(ingest_buffer *out, const cJSON *status, const ig_history *history)
{
    ig_buffer_text(out, page_start);
    ig_buffer_add(out, style, sizeof style);
    ig_buffer_text(out, "</style></head><body><main>\n");
    write_totals(out, status);
    ig_buffer_text(out, "<div class=\"row\">");
    write_chart(out, history, IG_SERIES_LOADED, IG_SERIES_FAILED, "Files per day");
    write_chart(out, history, IG_SERIES_ROWS, IG_SERIES_ROWS, "Rows per day");
    ig_buffer_text(out, "</div>\n");
    write_rules(out, status, history);
    write_held(out, ig_json_get(status, "held"));
    write_drift(out, history);
    ig_buffer_text(out, "</main></body></html>\n");
}

ingest_status ingest_report_html(ingest_engine *engine, ingest_buffer *out, ingest_error *err)
{
    cJSON *status;
    IG_TRY(ig_report_status(engine, &status, err));
    ig_history history = {};
    ingest_status result = ig_history_read(&history, engine, status, err);
    if (result == INGEST_OK) {
        write_page(out, status, &history);
        result = ig_buffer_status(out, err);
    }
    ig_history_free(&history);
    cJSON_Delete(status);
    return result;
}
