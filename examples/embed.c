/* Load inbox/Police_*.csv into a Delta table, archive the files, and quarantine the rest. */
#include <ingest/ingest.h>
#include <stdio.h>

int main(void)
{
    ingest_error err = {};
    ingest_engine *engine = nullptr;
    ingest_rule rule = {.struct_size = sizeof rule,
                        .name = "police",
                        .match = "Police_*.csv",
                        .sink = "delta:tables/police"};
    bool failed = ingest_open("inbox", nullptr, &engine, &err) ||
                  ingest_add_rule(engine, &rule, &err) || ingest_run(engine, nullptr, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    ingest_close(engine);
    return failed;
}
