/* init and check. */
#include "answer.h"
#include "grid.h"
#include "summary.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* An operand starts at the working directory, and a config's paths at its own folder. */
static char *inbox_as_seen_from(const char *base, const char *operand)
{
    if (!operand || !*base || *operand == '/' || strstr(operand, "://"))
        return text_of("%s", operand ? operand : "inbox");
    char *inbox = realpath(operand, nullptr), *folder = realpath(base, nullptr);
    size_t size = folder ? strlen(folder) : 0;
    bool below = inbox && folder && strncmp(inbox, folder, size) == 0 && inbox[size] == '/';
    char *seen = text_of("%s", below ? inbox + size + 1 : inbox ? inbox : operand);
    free(inbox);
    free(folder);
    return seen;
}

static void describe_config(const invocation *call, const cJSON *config)
{
    const cJSON *rules = member(config, "rules"), *rule;
    grid listed = {};
    grid_headings(&listed, "RULE MATCH");
    grid_end_heading(&listed);
    cJSON_ArrayForEach (rule, rules) {
        grid_text(&listed, member_text(rule, "name"));
        grid_text(&listed, member_text(rule, "match"));
    }
    grid_print(&listed, 0);
    putchar('\n');
    char *prefix = command_prefix(call);
    say("Wrote %s with %s. To see what a run would do: %s plan\n", call->flags[FLAG_CONFIG],
        counted(cJSON_GetArraySize(rules), "rule").text, prefix);
    free(prefix);
}

ingest_status command_init(const invocation *call, ingest_error *err)
{
    const char *path = call->flags[FLAG_CONFIG];
    if (lstat(path, &(struct stat){}) == 0)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "%s exists, and was left alone; name a new file with -c", path);
    const char *slash = strrchr(path, '/');
    char *base = text_of("%.*s", slash ? (int)(slash - path + 1) : 0, path);
    char *inbox = inbox_as_seen_from(base, call->operands[0]);
    ingest_buffer text = {};
    ingest_status status = ingest_propose_config(base, inbox, &text, err);
    if (status == INGEST_ERR_NOT_FOUND)
        status = ingest_fail(err, INGEST_ERR_CONFIG, "%s; name the inbox: ingestctl init FOLDER",
                             err->message);
    if (status == INGEST_OK)
        status = write_file(path, "wx", &text, err);
    if (status == INGEST_OK && call->flags[FLAG_JSON]) {
        write_json(parse_answer(&text));
    } else if (status == INGEST_OK) {
        cJSON *config = parse_answer(&text);
        describe_config(call, config);
        cJSON_Delete(config);
    }
    ingest_buffer_free(&text);
    free(inbox);
    free(base);
    return status;
}

/* Opening the config was the check. */
ingest_status command_check(const invocation *call, ingest_error *)
{
    if (call->flags[FLAG_JSON])
        puts("{\"ok\":true}");
    else
        say("%s is valid.\n", call->flags[FLAG_CONFIG]);
    return INGEST_OK;
}
