/* The PostgreSQL constructors of a build without libpq. */
#include "sink/builtin.h"

#include <ingest/store.h>

static ingest_status refuse(ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                       "this libingest was built without PostgreSQL; install libpq's headers and "
                       "build it with -Dpostgres=enabled");
}

ingest_status ingest_store_postgres(const char *, ingest_store *, ingest_error *err)
{
    return refuse(err);
}

ingest_status ig_postgres_sink(const ingest_sink_options *, ingest_sink *, ingest_error *err)
{
    return refuse(err);
}
