/* The files that a selection covers, handed out to the lanes that read them. */
#ifndef IG_DELTA_SCAN_H
#define IG_DELTA_SCAN_H

#include "sink/delta/live_file.h"
#include "sink/delta/relay.h"

#include <ingest/sink.h>
#include <stdatomic.h>

/* Start from zeros. Once started it does not depend on the snapshot. */
typedef struct ig_delta_scan {
    const ig_delta_table *table;
    ig_delta_shape shape;
    ig_arena arena;
    ig_list files; /* of ig_delta_live_file: oldest first, with each group together */
    const char *only_column;
    atomic_size_t unclaimed;
    atomic_int spare_threads; /* of the lanes that have run out of files */
    struct ig_delta_scan_lane {
        struct ig_delta_scan *scan;
        ig_delta_relay relay;
        bool ended;
        ig_delta_rows rows;
        size_t next, end; /* the files that it has claimed and not yet opened */
    } lanes[INGEST_MAX_LANES];
} ig_delta_scan;

/*
 * With `taking`, refuse files that could not be written back whole. The snapshot may be refreshed.
 * End the scan after a failure too.
 */
ingest_status ig_delta_scan_start(ig_delta_scan *scan, ig_delta_snapshot *snapshot,
                                  const ingest_selection *selection, bool taking,
                                  ingest_error *err);

/* Lanes may call this at once. */
ingest_status ig_delta_scan_next(ig_delta_scan *scan, unsigned lane, const ingest_batch **batch,
                                 ingest_error *err);

void ig_delta_scan_end(ig_delta_scan *scan);

static inline bool ig_delta_is_merge(ingest_select what)
{
    return what == INGEST_SELECT_FRAGMENTS || what == INGEST_SELECT_SMALL;
}

#endif
