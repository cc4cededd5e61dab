/* The option tables. */
#include "config/options.h"

#define KEY(type, field, its_kind) \
    .name = #field, .kind = IG_OPTION_##its_kind, .offset = offsetof(type, field)
#define TOP(field, kind) KEY(ingest_options, field, kind)
#define LIMIT(field, most) KEY(ingest_limits, field, NUMBER), .min = 1, .max = (most)
#define RULE(field, kind) KEY(ingest_rule, field, kind)
#define COLUMN(field, kind) KEY(ingest_column_rule, field, kind)
#define SINK(field, kind) KEY(ingest_sink_options, field, kind)
#define LOG(field, kind) KEY(ingest_log_options, field, kind)

static const ig_option top_options[] = {
    {KEY(ig_settings, inbox, LOCATION), .required = true,
     .help = "The folder that files arrive in"},
    {.name = "rules",
     .kind = IG_OPTION_PARTS,
     .section = &ig_rule_section,
     .required = true,
     .help = "Which files go to which table; the first rule that matches wins"},
    {TOP(archive, LOCATION), .fallback = "archive", .help = "Where loaded files are kept"},
    {TOP(quarantine, LOCATION), .fallback = "quarantine",
     .help = "Where rejected and unmatched files are kept, each with its reason"},
    {TOP(state, LOCATION), .fallback = "state",
     .help = "A local folder or a postgresql:// URL for watermarks and the audit journal"},
    {TOP(after_load, ENUM), .choices = "archive keep", .implied = "archive",
     .help = "Whether files move out of the inbox, or it is never written to"},
    {TOP(settle, DURATION), .fallback = "2s",
     .help = "How long a file must be unchanged before it is read"},
    {TOP(rescan, DURATION), .fallback = "30s", .min = 1,
     .help = "How often watch lists the inbox when nothing wakes it"},
    {TOP(threads, NUMBER), .max = INGEST_MAX_LANES,
     .help = "Worker threads; by default the CPUs that the process may use, up to 16"},
    {TOP(limits, OBJECT), .section = &ig_limits_section, .help = "Past these a file is rejected"},
    {.name = "audit",
     .kind = IG_OPTION_PARTS,
     .section = &ig_log_section,
     .choices = "jsonl table",
     .help = "Audit logs; by default JSON Lines in the folder audit, and with [] none"},
    {.name = "alerts",
     .kind = IG_OPTION_PARTS,
     .section = &ig_log_section,
     .choices = "email webhook command",
     .help = "Who is told when something goes wrong"},
    {},
};

static const ig_option limits_options[] = {
    {LIMIT(row_bytes, 1 << 30), .fallback = "67108864", .help = "Bytes in one row"},
    {LIMIT(field_bytes, 1 << 30), .fallback = "33554432", .help = "Bytes in one value"},
    {LIMIT(columns, 1000000), .fallback = "10000", .help = "Columns in one table"},
    {LIMIT(json_depth, 1024), .fallback = "128", .help = "Levels of nesting in JSON"},
    {LIMIT(unpack_ratio, 1000000000), .fallback = "1000",
     .help = "Unpacked bytes for each packed byte, past the first 64 MiB"},
    {LIMIT(members, 1000000000), .fallback = "100000", .help = "Files in one zip or tar"},
    {},
};

static const ig_option rule_options[] = {
    {RULE(name, TEXT), .required = true, .stand_in = "unset",
     .help = "Names the rule in commands, and by default its table and archive folder"},
    {RULE(match, TEXT), .stand_in = "*", .help = "A glob for the names of its files, or several"},
    {.name = "match",
     .kind = IG_OPTION_TEXTS,
     .offset = offsetof(ingest_rule, match_any),
     .stand_in = "*"},
    {RULE(regex, TEXT), .stand_in = ".",
     .help = "A regular expression in place of match; named groups become columns"},
    {RULE(sink, TEXT), .implied = "delta:tables/NAME", .help = "Where its rows go"},
    {.name = "sink",
     .kind = IG_OPTION_OBJECT,
     .offset = offsetof(ingest_rule, sink_options),
     .section = &ig_sink_section},
    {RULE(since, TEXT), .help = "An ISO 8601 date or time; files modified before it are skipped"},
    {RULE(done_file, TEXT), .help = "A file that must exist beside a file before it is read"},
    {RULE(expect_every, DURATION), .min = 1,
     .help = "The feed is late when nothing has loaded for this long"},
    {RULE(archive_as, TEXT), .fallback = "{rule}/{yyyy}/{mm}/{dd}",
     .help = "The folder in the archive that its files go to"},
    {RULE(on_changed, ENUM), .choices = "append replace reject", .implied = "append",
     .help = "What a known name with new content does"},
    {RULE(duplicates, ENUM), .choices = "content name_and_content", .implied = "content",
     .help = "What two files must share to be the same"},
    {RULE(format, ENUM), .choices = "auto csv json", .implied = "auto",
     .help = "How files are read; auto goes by their extension"},
    {RULE(encoding, TEXT), .implied = "UTF-8", .help = "The files' encoding, as iconv names it"},
    {RULE(delimiter, TEXT), .help = "The CSV separator; by default it is found from the file"},
    {.name = "header",
     .kind = IG_OPTION_NEGATED,
     .offset = offsetof(ingest_rule, no_header),
     .implied = "true",
     .help = "Whether a CSV file's first row names its columns"},
    {RULE(skip_rows, NUMBER), .max = 1000000, .implied = "0",
     .help = "Lines to pass over at the start of a CSV file"},
    {RULE(skip_footer, NUMBER), .max = 1000000, .implied = "0",
     .help = "Rows to pass over at the end of a CSV file, such as totals"},
    {RULE(totals, ENUM), .choices = "reject load", .implied = "reject",
     .help = "What a CSV row that looks like a total or a footer does"},
    {RULE(decimal_mark, TEXT), .help = "The point or comma that numbers have before a fraction"},
    {RULE(null_values, TEXTS), .help = "Values that mean null"},
    {RULE(date_order, ENUM), .choices = "auto dmy mdy", .implied = "auto",
     .help = "Whether day or month comes first; auto goes by evidence"},
    {RULE(timezone, TEXT), .implied = "UTC", .help = "The zone of times that name none"},
    {RULE(records, TEXT), .help = "The path to the array of rows in a JSON document"},
    {RULE(columns, COLUMNS), .section = &ig_column_section,
     .help = "Declarations by column name: a type, or an object"},
    {RULE(on_new_column, ENUM), .choices = "add reject", .implied = "add",
     .help = "What a column that the table lacks does"},
    {RULE(on_mismatch, ENUM), .choices = "reject rescue", .implied = "reject",
     .help = "What a value that does not fit a declared type does"},
    {},
};

static const ig_option column_options[] = {
    {COLUMN(type, TEXT), .help = "boolean, long, double, decimal(p,s), date, timestamp or string"},
    {COLUMN(from, TEXTS), .help = "Other names that the column has in files"},
    {COLUMN(format, TEXT), .help = "How its dates or times are written"},
    {COLUMN(null_values, TEXTS), .help = "Values that mean null in this column"},
    {COLUMN(required, FLAG), .implied = "false", .help = "Reject a file with a row that lacks it"},
    {COLUMN(drop, FLAG), .implied = "false", .help = "Leave it out of the table"},
    {},
};

/* In a section with `types`, "type" comes first. */
static const ig_option sink_options[] = {
    {SINK(type, TEXT), .choices = "delta files sqlite postgres", .fallback = "delta",
     .help = "The kind of table"},
    {SINK(path, LOCATION), .types = "delta", .implied = "tables/NAME",
     .help = "The table's folder"},
    {SINK(path, LOCATION), .types = "files sqlite", .required = true,
     .help = "The folder of the files, or the database file"},
    {SINK(url, TEXT), .types = "postgres", .required = true, .stand_in = "postgresql://",
     .help = "A postgresql:// URL"},
    {SINK(table, TEXT), .types = "sqlite postgres",
     .help = "The table in the database; by default the rule's name"},
    {SINK(format, TEXT), .types = "files", .choices = "parquet csv jsonl raw", .implied = "parquet",
     .help = "What is written; raw is the bytes as they came"},
    {SINK(partition_by, TEXTS), .types = "delta",
     .help = "Columns to partition by; a timestamp partitions by its day"},
    {},
};

static const ig_option log_options[] = {
    {LOG(type, TEXT), .choices = "jsonl table email webhook command", .required = true,
     .help = "The kind of audit log or alert"},
    {LOG(path, LOCATION), .types = "jsonl", .fallback = "audit", .help = "The log's folder"},
    {LOG(sink, OBJECT), .types = "table", .section = &ig_sink_section, .required = true,
     .help = "The table that events go to"},
    {LOG(url, TEXT), .types = "email", .required = true, .stand_in = "smtps://unset.invalid",
     .help = "The mail server, as smtp:// or smtps://, with any login"},
    {LOG(url, TEXT), .types = "webhook", .required = true, .stand_in = "https://unset.invalid",
     .help = "Where the alert is posted"},
    {LOG(from, TEXT), .types = "email", .required = true, .stand_in = "unset@unset.invalid",
     .help = "The sender's address"},
    {LOG(to, TEXTS), .types = "email", .required = true, .stand_in = "unset@unset.invalid",
     .help = "The recipients' addresses"},
    {LOG(ca_file, LOCATION), .types = "email webhook",
     .help = "Certificates to trust in place of the system's"},
    {LOG(argv, WORDS), .types = "command", .required = true,
     .help = "A program and its arguments; it gets the alert as JSON on standard input"},
    {LOG(on, TEXTS), .types = "email webhook command", .stand_in = "failed",
     .choices = "failed rejected unmatched drift late", .help = "What to tell; by default all"},
    {},
};

const ig_section ig_top_section = {"Top level", sizeof(ig_settings), top_options};
const ig_section ig_limits_section = {"Limits", sizeof(ingest_limits), limits_options};
const ig_section ig_rule_section = {"Rules", sizeof(ingest_rule), rule_options};
const ig_section ig_column_section = {"Columns", sizeof(ingest_column_rule), column_options};
const ig_section ig_sink_section = {"Sinks", sizeof(ingest_sink_options), sink_options};
const ig_section ig_log_section = {"Audit logs and alerts", sizeof(ingest_log_options),
                                   log_options};
