/* Runs the sink and store suites on the database whose URL is the argument. */
#include <ingest/conformance.h>
#include <stdio.h>

static ingest_status open_sink(void *url, const char *name, ingest_sink *out, ingest_error *err)
{
    ingest_sink_options options = {sizeof options, "postgres", .url = url, .table = name};
    return ingest_sink_open(&options, nullptr, out, err);
}

/* Each store has a schema to itself, which the caller has made. */
static ingest_status open_store(void *url, const char *name, ingest_store *out, ingest_error *err)
{
    char own_url[512];
    snprintf(own_url, sizeof own_url, "%s?options=-csearch_path%%3D%s", (const char *)url, name);
    return ingest_store_postgres(own_url, out, err);
}

static void print_check(void *, const char *check, const char *failure)
{
    printf("%s: %s\n", check, failure ? failure : "passed");
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    ingest_status sink = ingest_check_sink(open_sink, 0, print_check, argv[1], nullptr);
    ingest_status store = ingest_check_store(open_store, 0, print_check, argv[1], nullptr);
    return sink != INGEST_OK || store != INGEST_OK;
}
