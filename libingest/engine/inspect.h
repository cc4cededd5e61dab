#ifndef IG_ENGINE_INSPECT_H
#define IG_ENGINE_INSPECT_H

#include "engine/lot.h"

/* The most bytes of a lot's small files that are held in memory. */
#define IG_READ_AHEAD (48 << 20)

/*
 * Look at each file of a lot, or leave it to a supply. Small files are read once, here, and stay in
 * memory. Claims are started on the way, and those of files that are not in memory are complete.
 */
ingest_status ig_inspect(ig_lot *lot, ingest_error *err);

#endif
