/* One run through the C API, with no config file: every file of ./inbox into tables/t. */
#include <ingest/ingest.h>

#include <stdio.h>

int main(void)
{
    ingest_error err = {};
    ingest_engine *engine = nullptr;
    ingest_options options = {.struct_size = sizeof options, .settle = "0s"};
    ingest_rule rule = {.struct_size = sizeof rule, .name = "t", .match = "*"};
    bool failed = ingest_open("inbox", &options, &engine, &err) ||
                  ingest_add_rule(engine, &rule, &err) || ingest_run(engine, nullptr, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    ingest_close(engine);
    return failed;
}
