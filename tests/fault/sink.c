/* The first built-in sink, with fault points around its transaction. */
#include "fault.h"

ingest_status real_open(const ingest_sink_options *options, const ingest_storage *storage,
                        ingest_sink *out, ingest_error *err) __asm__("__real_ingest_sink_open");
ingest_status faulty_open(const ingest_sink_options *options, const ingest_storage *storage,
                          ingest_sink *out, ingest_error *err) __asm__("__wrap_ingest_sink_open");

static const ingest_sink_vtable *real;
static ingest_sink_vtable faulty;
static ingest_head latest;

static ingest_status begin(void *self, const ingest_schema *schema, ingest_error *err)
{
    POINT("begin", "", READS);
    ingest_status status =
        fault_setting("FAULT_WITHOUT", "head check") ? real->head(self, &latest, err) : INGEST_OK;
    return status == INGEST_OK ? real->begin(self, schema, err) : status;
}

static ingest_status commit(void *self, const ingest_receipt *receipt, ingest_error *err)
{
    ingest_status status = fault_before("commit", "", WRITES, err);
    if (status != INGEST_OK) {
        real->abort(self);
        return status;
    }
    /* Build on whatever `begin` found, as a sink would that compared nothing. */
    ingest_receipt given = *receipt;
    if (fault_setting("FAULT_WITHOUT", "head check"))
        given.previous = latest.receipt;
    /* A lost answer is this call's, and not that of one which it makes. */
    ingest_status lost = fault_after(INGEST_OK, err);
    status = real->commit(self, &given, lost == INGEST_OK ? err : nullptr);
    return lost == INGEST_OK ? status : lost;
}

ingest_status faulty_open(const ingest_sink_options *options, const ingest_storage *storage,
                          ingest_sink *out, ingest_error *err)
{
    ingest_status status = real_open(options, storage, out, err);
    if (status != INGEST_OK || real)
        return status;
    real = out->vtable;
    faulty = *real;
    faulty.begin = begin;
    faulty.commit = commit;
    out->vtable = &faulty;
    return INGEST_OK;
}
