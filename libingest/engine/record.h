/* Writing to a ledger, and with it to the audit journal. */
#ifndef IG_ENGINE_RECORD_H
#define IG_ENGINE_RECORD_H

#include "engine/ledger.h"

/*
 * Work out, changing nothing, what records the receipt that follows the ledger's cursor. `own` says
 * that this command commits it, and then moves its files. Free the draft whatever this returns.
 */
ingest_status ig_record_draft(ig_ledger *ledger, const ig_receipt *receipt, bool own,
                              ig_changes *draft, ingest_error *err);

/* INGEST_ERR_CONFLICT if another worker has moved the cursor. */
ingest_status ig_record_apply(ig_ledger *ledger, ig_changes *draft, bool durable,
                              ingest_error *err);

/* Record, durably, outcomes that changed no table. `uuid` names their leaving list. */
ingest_status ig_record_files(ig_ledger *ledger, const char *uuid, const ig_list *files,
                              ingest_error *err);

/*
 * Forget what came from a chain of receipts that the table no longer has, with `reason` (or NULL)
 * for the audit. The loads stay until the table's next first commit, for a rebuild to use.
 */
ingest_status ig_record_reset(ig_ledger *ledger, const char *reason, ingest_error *err);

#endif
