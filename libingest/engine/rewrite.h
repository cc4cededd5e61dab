/* Undo, replace, widening and compaction: take rows out, and write back those that stay. */
#ifndef IG_ENGINE_REWRITE_H
#define IG_ENGINE_REWRITE_H

#include "engine/ledger.h"

typedef struct ig_rewrite {
    ig_ledger *ledger;
    ingest_selection selection; /* its `loads` are the ones that leave, whatever is selected */
    const ig_model *after;
    bool none_may_stay;
    bool ends_writing; /* no other rows follow in this transaction */
    int64_t rows_kept;
} ig_rewrite;

/* In an open transaction. INGEST_ERR_UNSUPPORTED if the sink cannot do it rightly. */
ingest_status ig_rewrite_run(ig_rewrite *rewrite, ingest_error *err);

#endif
