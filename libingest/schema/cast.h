/* Stored rows to a later model of their table. A caster belongs to one thread. */
#ifndef IG_SCHEMA_CAST_H
#define IG_SCHEMA_CAST_H

#include "schema/model.h"

typedef struct ig_caster ig_caster;

/* Both are borrowed. Each batch says which types it was stored with. */
ig_caster *ig_caster_new(const ig_model *after, const ig_typing *typing);
void ig_caster_free(ig_caster *caster);

/*
 * Give `rows` the schema of `after`: columns match by name, missing ones are null, and unchanged
 * ones are not copied. `*out` is valid as long as `rows`, and until the next call.
 * INGEST_ERR_CONFIG names the column and the value that prevents a declared conversion.
 */
ingest_status ig_caster_cast(ig_caster *caster, const ingest_batch *rows, const ingest_batch **out,
                             ingest_error *err);

#endif
