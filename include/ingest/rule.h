/*
 * Options and rules. Each field is the config key of the same name, which docs/configuration.md
 * describes; zero or NULL means its default. Set `struct_size` to the struct's sizeof. Lists of
 * text end with NULL. Durations are text such as "500ms", "2s" or "1d".
 */
#ifndef INGEST_RULE_H
#define INGEST_RULE_H

#include <ingest/sink.h>

typedef enum ingest_after_load { INGEST_AFTER_ARCHIVE, INGEST_AFTER_KEEP } ingest_after_load;

typedef enum ingest_on_changed {
    INGEST_CHANGED_APPEND,
    INGEST_CHANGED_REPLACE,
    INGEST_CHANGED_REJECT
} ingest_on_changed;

typedef enum ingest_duplicates {
    INGEST_DUPLICATES_CONTENT,
    INGEST_DUPLICATES_NAME_AND_CONTENT
} ingest_duplicates;

typedef enum ingest_format {
    INGEST_FORMAT_BY_EXTENSION,
    INGEST_FORMAT_CSV,
    INGEST_FORMAT_JSON
} ingest_format;

typedef enum ingest_totals { INGEST_TOTALS_REJECT, INGEST_TOTALS_LOAD } ingest_totals;

typedef enum ingest_date_order {
    INGEST_ORDER_BY_EVIDENCE,
    INGEST_ORDER_DMY,
    INGEST_ORDER_MDY
} ingest_date_order;

typedef enum ingest_on_new_column {
    INGEST_NEW_COLUMN_ADD,
    INGEST_NEW_COLUMN_REJECT
} ingest_on_new_column;

typedef enum ingest_on_mismatch {
    INGEST_MISMATCH_REJECT,
    INGEST_MISMATCH_RESCUE
} ingest_on_mismatch;

/** Past any of these a file is rejected. */
typedef struct ingest_limits {
    uint32_t struct_size;
    int64_t row_bytes;
    int64_t field_bytes;
    int64_t columns;
    int64_t json_depth;
    int64_t unpack_ratio;
    int64_t members;
} ingest_limits;

typedef struct ingest_options {
    uint32_t struct_size;
    const char *base; /* where relative paths start; by default the working directory */
    const char *archive;
    const char *quarantine;
    const char *state;
    const char *audit; /* the folder of the JSON Lines log; "" for none */
    const char *settle;
    const char *rescan;
    ingest_after_load after_load;
    int64_t threads;
    const ingest_limits *limits;
    /*
     * Leave a file waiting while a local process has it open for writing. The probe is a file
     * lease, which can send this process a SIGURG; that signal is ignored by default.
     */
    bool probe_writers;
    /* Storages to use before the built-in ones. The engine owns them, even if opening fails. */
    const ingest_storage *storages;
    size_t storage_count;
} ingest_options;

/** One entry of a rule's "columns". */
typedef struct ingest_column_rule {
    uint32_t struct_size;
    const char *name;
    const char *type;
    const char *const *from;
    const char *format;
    const char *const *null_values;
    bool required;
    bool drop;
} ingest_column_rule;

typedef struct ingest_rule {
    uint32_t struct_size;
    const char *name;
    /* A rule with none of these three gets files only from a router that names it. */
    const char *match;
    const char *const *match_any;
    const char *regex;

    /* "delta:PATH", "files:PATH", "sqlite:PATH", a postgresql:// URL, or a name given to
     * ingest_add_sink. By default "delta:tables/NAME". */
    const char *sink;
    const ingest_sink_options *sink_options; /* in place of `sink` */

    const char *since;
    const char *done_file;
    const char *expect_every;
    const char *archive_as;
    ingest_on_changed on_changed;
    ingest_duplicates duplicates;

    ingest_format format;
    const char *encoding;
    const char *delimiter;
    bool no_header; /* "header": false */
    int64_t skip_rows;
    int64_t skip_footer;
    const char *decimal_mark;
    const char *const *null_values;
    ingest_date_order date_order;
    const char *timezone;
    const char *records;

    const ingest_column_rule *columns;
    size_t column_count;
    ingest_on_new_column on_new_column;
    ingest_on_mismatch on_mismatch;
    ingest_totals totals;
} ingest_rule;

/** One entry of "audit" or "alerts". */
typedef struct ingest_log_options {
    uint32_t struct_size;
    const char *type; /* "jsonl", "table", "email", "webhook" or "command" */
    const char *path;
    const ingest_sink_options *sink;
    const char *url;
    const char *from;
    const char *const *to;
    const char *ca_file;
    const char *const *argv;
    const char *const *on;
} ingest_log_options;

#endif
