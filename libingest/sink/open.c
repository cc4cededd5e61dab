/* Checks a built-in sink's keys, and hands them to its constructor. */
#include "sink/builtin.h"

#include "base/error.h"
#include "base/sized.h"

enum { PATH = 1, URL = 2, TABLE = 4, FORMAT = 8, PARTITION_BY = 16 };

typedef enum sink_kind { DELTA, FILES, SQLITE, POSTGRES, KINDS } sink_kind;

static const struct {
    const char *type;
    unsigned required, optional;
} kinds[KINDS] = {
    [DELTA] = {"delta", PATH, PARTITION_BY},
    [FILES] = {"files", PATH, FORMAT},
    [SQLITE] = {"sqlite", PATH | TABLE, 0},
    [POSTGRES] = {"postgres", URL | TABLE, 0},
};

static ingest_status check_keys(const ingest_sink_options *options, sink_kind kind,
                                ingest_error *err)
{
    const struct {
        const char *name;
        unsigned key;
        bool given;
    } keys[] = {
        {"path", PATH, options->path && *options->path},
        {"url", URL, options->url && *options->url},
        {"table", TABLE, options->table && *options->table},
        {"format", FORMAT, options->format != nullptr},
        {"partition_by", PARTITION_BY, options->partition_by && *options->partition_by},
    };
    for (size_t i = 0; i < IG_COUNT(keys); i++) {
        if (!keys[i].given && (keys[i].key & kinds[kind].required))
            return ingest_fail(err, INGEST_ERR_CONFIG, "a \"%s\" sink needs \"%s\"", options->type,
                               keys[i].name);
        if (keys[i].given && !(keys[i].key & (kinds[kind].required | kinds[kind].optional)))
            return ingest_fail(err, INGEST_ERR_CONFIG, "a \"%s\" sink takes no \"%s\"",
                               options->type, keys[i].name);
    }
    return INGEST_OK;
}

ingest_status ingest_sink_open(const ingest_sink_options *options, const ingest_storage *storage,
                               ingest_sink *out, ingest_error *err)
{
    ingest_sink_options known;
    ig_sized_copy(&known, sizeof known, options);
    sink_kind kind = DELTA;
    while (kind < KINDS && (!known.type || strcmp(known.type, kinds[kind].type) != 0))
        kind++;
    if (kind == KINDS)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "a sink's \"type\" is \"delta\", \"files\", \"sqlite\" or \"postgres\", "
                           "not \"%s\"",
                           known.type ? known.type : "");
    IG_TRY(check_keys(&known, kind, err));
    if (kind == SQLITE)
        return ig_sqlite_sink(&known, out, err);
    if (kind == POSTGRES)
        return ig_postgres_sink(&known, out, err);
    if (!storage)
        return ingest_fail(err, INGEST_ERR_CONFIG, "a \"%s\" sink needs a storage", known.type);
    return kind == DELTA ? ig_delta_sink(&known, storage, out, err)
                         : ig_files_sink(&known, storage, out, err);
}
