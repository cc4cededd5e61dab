/*
 * Claims. A file is moved to a private folder in the inbox before it is loaded, so that a re-upload
 * cannot be mistaken for it. Nobody owns a claim: any run that finds one takes the file where it
 * is.
 */
#ifndef IG_ENGINE_CLAIM_H
#define IG_ENGINE_CLAIM_H

#include "engine/lot.h"

/* The name that a claimed file had, given its name below the inbox; NULL if it is not claimed. */
const char *ig_claimed_name(const char *listed);

/* Where a file of this name is claimed under a UUID; where there are no claims, its inbox path. */
const char *ig_claim_path(const ingest_engine *engine, const char *uuid, const char *name,
                          ig_arena *arena);

/*
 * Start claiming those of `files` that are to be loaded. With the `last` of the lot's, also make
 * every file's bytes durable. Until ig_claims_await, their paths and versions are not to be used.
 */
ingest_status ig_claims_start(ig_lot *lot, ig_list files, bool last, ingest_error *err);

/* The same in two steps, for a lane to make the moves itself. Make them before the last start. */
typedef struct ig_claim_batch ig_claim_batch;
ingest_status ig_claims_plan(ig_lot *lot, ig_list files, ig_claim_batch **out, ingest_error *err);
void ig_claims_make(ig_claim_batch *batch);

/* Wait for what was started. A file that could not be claimed is settled, and sets any `*lost`. */
ingest_status ig_claims_await(ig_lot *lot, bool *lost, ingest_error *err);

/* `lanes`, or one fewer while claims are under way that will take longer than the lanes' work. */
unsigned ig_claims_spare_a_lane(const ig_lot *lot, unsigned lanes);

/* The lot's own claim folder, if all that it put there is among `files`; else NULL. */
const char *ig_claims_folder(const ig_lot *lot, const ig_list *files);

/* Put back the files that are still claimed. One whose name is taken again waits where it is. */
void ig_unclaim(ig_lot *lot);

/* Remove the private folders that are empty. */
void ig_claims_prune(ig_command *command);

#endif
