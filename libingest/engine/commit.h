#ifndef IG_ENGINE_COMMIT_H
#define IG_ENGINE_COMMIT_H

#include "engine/fold.h"
#include "engine/transaction.h"

/*
 * Write the receipt for what is staged, commit, and record it. `*open` is cleared once the sink's
 * transaction has ended. A command that only looks gets the result without the commit.
 * `*lost` is set, and nothing is committed, if the claim of one of the files has failed.
 */
ingest_status ig_commit(ig_transaction *transaction, ig_fold *fold, int64_t last_load, bool *open,
                        bool *lost, ingest_error *err);

#endif
