/*
 * Small files that are not worth holding in memory all at once. The lanes of the first pass look at
 * them and start their claims a few megabytes ahead of the load, in memory that is used again.
 * Until then such a file is, like a large one, of unknown content. A lot may have no supply.
 */
#ifndef IG_ENGINE_SUPPLY_H
#define IG_ENGINE_SUPPLY_H

#include "engine/lot.h"

bool ig_supply_takes(const ig_lot *lot, const ig_file *file);

/* `files` are in the lot's order, and the last of it to be claimed. */
ingest_status ig_supply_open(ig_lot *lot, ig_list files, ingest_error *err);

/* For lanes. Work ahead, unless enough is ready or another lane is at it. */
void ig_supply_top_up(ig_lot *lot);

/* For lanes, in the lot's order: have a file looked at, and say when its bytes may go. */
ingest_status ig_supply_take(ig_lot *lot, const ig_file *file, ingest_error *err);
void ig_supply_return(ig_lot *lot, ig_file *file);

/*
 * Look at what is left and wait for the claims, so that the files can be read where they are. Their
 * sync is only started: ig_claims_await gives its result.
 */
ingest_status ig_supply_finish(ig_lot *lot, ingest_error *err);

/* Free it, whatever is left. */
void ig_supply_close(ig_lot *lot);

#endif
