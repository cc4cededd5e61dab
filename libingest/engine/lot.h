/* A lot: files of one table that are decided, and committed, together. */
#ifndef IG_ENGINE_LOT_H
#define IG_ENGINE_LOT_H

#include "base/task.h"
#include "engine/ledger.h"

typedef struct ig_lot {
    ig_command *command;
    ig_ledger *ledger;
    ig_list files;            /* oldest first, and no name twice */
    uint64_t size;            /* of arriving files, in all */
    ig_arena arena;           /* under the command's lock while threads work */
    ig_map stored;            /* what the store said of each key asked for; "" if it has none */
    ig_map loads;             /* the records read so far, by key */
    ig_map leaving;           /* see leaving.h */
    ingest_buffer read_ahead; /* the bytes of the files that are in memory */
    int64_t inspected_at;     /* the ledger's receipt when the files were first looked at */
    struct ig_claims *claims; /* see claim.h */
    struct ig_supply *supply; /* see supply.h */
    ig_task freeing;
} ig_lot;

/* Forget what was read from the store, which has moved on. */
void ig_lot_forget(ig_lot *lot);

/* No file is read again: start to free their bytes and surveys, which takes a while. */
void ig_lot_end_reading(ig_lot *lot);

/* Free the lot, and what its files hold on its behalf. */
void ig_lot_free(ig_lot *lot);

/* Add a key to a list for ig_lot_fetch, unless it was asked for before. */
void ig_lot_want(ig_lot *lot, ig_list *keys, ig_kind kind, const char *name);
ingest_status ig_lot_fetch(ig_lot *lot, const ig_list *keys, ingest_error *err);

/* A value that was fetched, or NULL if the store has none. */
const char *ig_lot_stored(const ig_lot *lot, ig_kind kind, const char *name);

/* As ig_ledger_load, but one load is always the same object. */
ingest_status ig_lot_load(ig_lot *lot, int64_t id, ig_file **load, ingest_error *err);

#endif
