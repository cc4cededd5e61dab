/* The remote constructors of a build without libcurl. */
#include <ingest/storage.h>

static ingest_status refuse(ingest_storage *out, const char *service, ingest_error *err)
{
    *out = (ingest_storage){};
    return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                       "this build cannot reach %s; build libingest with -Dcurl=enabled", service);
}

ingest_status ingest_storage_s3(ingest_storage *out, ingest_error *err)
{
    return refuse(out, "S3", err);
}

ingest_status ingest_storage_azure(ingest_storage *out, ingest_error *err)
{
    return refuse(out, "Azure", err);
}
