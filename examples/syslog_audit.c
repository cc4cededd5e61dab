/* Run ./ingest.json, with every audit event also sent to syslog. */
#include <ingest/ingest.h>
#include <stdio.h>
#include <syslog.h>

static ingest_status append(void *, const ingest_record *records, size_t count, ingest_error *)
{
    for (size_t i = 0; i < count; i++)
        syslog(LOG_INFO, "%.*s", (int)records[i].size, records[i].json);
    return INGEST_OK;
}

static void destroy(void *)
{
    closelog();
}

int main(void)
{
    static const ingest_audit_vtable vtable = {
        .struct_size = sizeof vtable, .append = append, .destroy = destroy};
    openlog("ingest", LOG_PID, LOG_USER);
    ingest_error err = {};
    ingest_engine *engine = nullptr;
    /* The store remembers how far the log named "syslog" has got, so a later run goes on there. */
    bool failed =
        ingest_open_config("ingest.json", 0, &engine, &err) ||
        ingest_add_audit_log(engine, "syslog", (ingest_audit_log){&vtable, nullptr}, &err) ||
        ingest_run(engine, nullptr, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    ingest_close(engine);
    return failed;
}
