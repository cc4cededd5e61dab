/* A file on its way through a run, and as receipts and the store record it. */
#ifndef IG_ENGINE_FILE_H
#define IG_ENGINE_FILE_H

#include "base/digest.h"
#include "engine/command.h"

#include <cjson/cJSON.h>

#define IG_IDENTITY_SIZE 33

/* What loads as one: a file's content, or one member of an archive. */
typedef struct ig_part {
    const char *name;
    char sha256[IG_SHA256_SIZE];     /* of the plain bytes; empty until all were read */
    char identity[IG_IDENTITY_SIZE]; /* with its captures; empty until ig_part_identify */
    int64_t size;
    int64_t rows;
    int64_t load_id;
    bool duplicate;             /* `load_id` is then the original's, or 0 for a skipped one */
    bool keeps_id;              /* it is loaded in place of the rows that `load_id` has now */
    bool was_read;              /* whole, by the latest pass */
    bool was_staged;            /* the latest pass gave the sink some of its rows */
    const struct ig_part *twin; /* the original, when that is in the same lot */
    ig_survey *survey;
    struct ig_part *next;
} ig_part;

typedef struct ig_file {
    /* Its outcome is INGEST_LOADED until something says otherwise. */
    ingest_file report;
    const ig_rule *rule;
    const ingest_capture *captures;
    size_t capture_count;

    const ingest_storage *storage; /* NULL if it must not be opened */
    const char *path;              /* where it is now */
    const char *home;              /* where it was put; another path while it is claimed */
    char version[INGEST_VERSION_SIZE];
    int64_t modified;
    int64_t changed;
    uint64_t file_id;
    const char *former_name; /* another name that this very file had, in a keep inbox */
    const char *marker;      /* the path of its done_file */

    char sha256[IG_SHA256_SIZE]; /* its one part's, or else of its bytes as they are */
    const char *folder;          /* below the archive */
    ig_part *parts;              /* live only as long as its lot */
    ingest_buffer bytes;  /* all of them, if `in_memory`; a view of its lot's or its tray's */
    struct ig_tray *tray; /* see supply.h */
    atomic_bool unseen;   /* the supply has yet to look at it */

    unsigned strikes; /* how many runs died while reading it */
    bool is_marker;   /* it is named like a done_file */
    bool in_memory;
    bool hash_first; /* it may well be a duplicate, which is not worth parsing */
    bool recorded;   /* its outcome is in a receipt or the store */
    bool undone;     /* skipped because its rows were taken out on purpose */
    bool gone;       /* someone else has dealt with it, so it is not reported */
    bool quiet;      /* nothing new to say about it */
    bool resumed;    /* an earlier run recorded its outcome, and did not get to move it */
    bool refused;    /* rejected for its name, so the same bytes may yet load under another */
} ig_file;

/* Whether it is to be loaded or archived, as things stand. */
bool ig_file_is_good(const ig_file *file);

bool ig_file_is_held(const ig_file *file); /* unmatched or rejected */

/* Set the outcome and its reason. Any thread. */
void ig_file_settle(ig_command *command, ig_file *file, ingest_outcome outcome, const char *format,
                    ...) __attribute__((format(printf, 4, 5)));

/* Set the outcome that fits a failure to read or load the file, or its member `part_name`. */
void ig_file_fail(ig_command *command, ig_file *file, const char *part_name, ingest_status status,
                  const ingest_error *err);

/* Bring the report's rows, load id and hash in line with the parts. */
void ig_file_sum_up(ig_file *file);

void ig_part_identify(const ig_file *file, ig_part *part);

/* One JSON object, with every part or only one. With `seen`, also how to know the file unread. */
void ig_file_json(const ig_file *file, const ig_part *only, bool seen, ingest_buffer *out);

/* The inverse, from a tree or from text. `rule` and the paths are left NULL. */
ingest_status ig_file_from_json(const cJSON *json, ig_arena *arena, ig_file **out,
                                ingest_error *err);
ingest_status ig_file_parse(const char *text, size_t size, ig_arena *arena, ig_file **out,
                            ingest_error *err);

/* Append the JSON member "fix": what an operator does about a file with this outcome. */
void ig_file_fix(ingest_buffer *out, const char *name, ingest_outcome outcome, bool keep);

/* Append the file's audit event. */
void ig_file_event(const ig_file *file, bool keep, const char *run, int64_t time,
                   ingest_buffer *events);

#endif
