/* The command line, and the help that describes it. */
#include "cli.h"
#include "output.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { OPERAND = 1, FIRST_LONG = 256 };

static bool takes(const command *chosen, flag_id id)
{
    return id <= FLAG_VERSION || (chosen->flags >> id & 1);
}

static ingest_status read_flags(int argc, char **argv, invocation *call, ingest_error *err)
{
    struct option options[FLAG_COUNT + 1] = {};
    for (int id = 0; id < FLAG_COUNT; id++)
        options[id] =
            (struct option){flags[id].name, flags[id].value ? required_argument : no_argument,
                            nullptr, FIRST_LONG + id};
    /* "-" keeps operands in order among the flags, whatever POSIXLY_CORRECT says. */
    for (int found; (found = getopt_long(argc, argv, "-:c:hV", options, nullptr)) != -1;) {
        if (found == OPERAND) {
            call->operands[call->operand_count++] = optarg;
            continue;
        }
        if (found == ':')
            return ingest_fail(err, INGEST_ERR_CONFIG, "%s needs a value", argv[optind - 1]);
        if (found == '?' && optopt && optopt < FIRST_LONG)
            return ingest_fail(err, INGEST_ERR_CONFIG, "unknown option -%c", optopt);
        if (found == '?')
            return ingest_fail(err, INGEST_ERR_CONFIG, "unknown option %s", argv[optind - 1]);
        int id = 0;
        while (found != flags[id].letter && found != FIRST_LONG + id)
            id++;
        if (flags[id].value && call->flags[id])
            return ingest_fail(err, INGEST_ERR_CONFIG, "--%s is given twice", flags[id].name);
        call->flags[id] = flags[id].value ? optarg : "";
    }
    while (optind < argc)
        call->operands[call->operand_count++] = argv[optind++];
    return INGEST_OK;
}

static const char *take_operand(invocation *call)
{
    const char *first = call->operands[0];
    memmove(call->operands, call->operands + 1, call->operand_count-- * sizeof *call->operands);
    return first;
}

static ingest_status find_command(invocation *call, ingest_error *err)
{
    const char *name = take_operand(call);
    if (strcmp(name, "help") == 0) {
        call->flags[FLAG_HELP] = "";
        return call->operand_count ? find_command(call, err) : INGEST_OK;
    }
    for (const command *known = commands; known->name; known++) {
        if (strcmp(known->name, name) == 0) {
            call->command = known;
            return INGEST_OK;
        }
    }
    return ingest_fail(err, INGEST_ERR_CONFIG, "unknown command \"%s\"", name);
}

static ingest_status check_call(const invocation *call, ingest_error *err)
{
    const command *chosen = call->command;
    if (!chosen)
        return ingest_fail(err, INGEST_ERR_CONFIG, "a command is needed, such as init or run");
    for (flag_id id = 0; id < FLAG_COUNT; id++)
        if (call->flags[id] && !takes(chosen, id))
            return ingest_fail(err, INGEST_ERR_CONFIG, "%s does not take --%s", chosen->name,
                               flags[id].name);
    if (call->flags[FLAG_JSON] && (call->flags[FLAG_CSV] || call->flags[FLAG_PROMETHEUS]))
        return ingest_fail(err, INGEST_ERR_CONFIG, "give --json or --%s, not both",
                           flags[call->flags[FLAG_CSV] ? FLAG_CSV : FLAG_PROMETHEUS].name);
    size_t most = strstr(chosen->operands, "...") ? SIZE_MAX : *chosen->operands != '\0';
    if (call->operand_count > most)
        return ingest_fail(err, INGEST_ERR_CONFIG, "%s does not expect \"%s\"", chosen->name,
                           call->operands[most]);
    if (!call->operand_count && most && *chosen->operands != '[')
        return ingest_fail(err, INGEST_ERR_CONFIG, "%s needs a %s", chosen->name, chosen->operands);
    return INGEST_OK;
}

ingest_status parse_arguments(int argc, char **argv, invocation *call, ingest_error *err)
{
    *call = (invocation){.operands = need(calloc((size_t)argc + 1, sizeof *call->operands))};
    ingest_status status = read_flags(argc, argv, call, err);
    if (status == INGEST_OK && call->operand_count)
        status = find_command(call, err);
    if (!call->flags[FLAG_CONFIG])
        call->flags[FLAG_CONFIG] = "ingest.json";
    if (status != INGEST_OK || call->flags[FLAG_HELP] || call->flags[FLAG_VERSION])
        return status;
    return check_call(call, err);
}

static void print_flags(const command *chosen)
{
    printf("\nOptions:\n");
    for (flag_id id = 0; id < FLAG_COUNT; id++) {
        const flag *shown = &flags[id];
        if (id > FLAG_VERSION && (!chosen || !takes(chosen, id)))
            continue;
        if (shown->letter)
            printf("  -%c, ", shown->letter);
        else
            printf("      ");
        printf("--%s %-*s %s\n", shown->name, 15 - (int)strlen(shown->name),
               shown->value ? shown->value : "", shown->help);
    }
}

void print_help(const command *chosen)
{
    if (chosen) {
        printf("Usage: ingestctl %s [OPTION...]%s%s\n\n%s.\n%s\n", chosen->name,
               *chosen->operands ? " " : "", chosen->operands, chosen->summary, chosen->details);
        print_flags(chosen);
        return;
    }
    printf("Usage: ingestctl [-c FILE] COMMAND [OPTION...]\n\n"
           "Loads the files of an inbox into tables, exactly once.\n\nCommands:\n");
    for (const command *shown = commands; shown->name; shown++)
        printf("  %s %-*s %s\n", shown->name, 15 - (int)strlen(shown->name), shown->operands,
               shown->summary);
    print_flags(nullptr);
    printf("\nExit status: 0 all is well; 1 a file was rejected or failed, or a check found a\n"
           "difference; 2 a usage or config error; 3 the command could not start.\n\n"
           "\"ingestctl COMMAND --help\" lists a command's own options.\n");
}
