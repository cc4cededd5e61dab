/* Holds a table's receipts against the store, against the originals and against its rows. */
#include "base/buffer.h"
#include "base/builder.h"
#include "base/order.h"
#include "engine/catch_up.h"
#include "engine/each_table.h"
#include "engine/originals.h"
#include "engine/record.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct tally {
    int64_t load_id; /* first, for ig_compare_int64 */
    int64_t rows;
    const ig_part *record;
} tally;

static void differs(const ig_ledger *ledger, const char *difference)
{
    ig_command *command = ledger->command;
    if (difference)
        ig_command_problem(command,
                           ig_arena_format(command->arena, "%s: %s",
                                           ig_ledger_rule(ledger, nullptr)->spec.name, difference));
}

/* What was skipped is known to the store alone. */
static ingest_status digest_pair(void *context, const char *key, const char *value, size_t size,
                                 ingest_error *)
{
    if (*value != 's') {
        ig_digest_add(context, key, strlen(key));
        ig_digest_add(context, value, size);
    }
    return INGEST_OK;
}

static ingest_status digest_cache(ig_ledger *ledger, char sha256[IG_SHA256_SIZE], ingest_error *err)
{
    static const ig_kind kinds[] = {IG_LOAD, IG_CONTENT, IG_MODEL};
    ig_digest digest;
    ig_digest_start(&digest);
    for (size_t i = 0; i < IG_COUNT(kinds); i++) {
        char prefix[IG_KEY_SIZE];
        IG_TRY(ig_store_scan(ledger->command, ig_ledger_key(prefix, ledger, kinds[i], ""), nullptr,
                             digest_pair, &digest, err));
    }
    ig_digest_finish(&digest, sha256);
    return INGEST_OK;
}

/* Leaves the ledger, which is this command's private copy, as the receipts alone make it. */
static ingest_status verify_store(ig_ledger *ledger, ingest_error *err)
{
    char cached[IG_SHA256_SIZE];
    char rebuilt[IG_SHA256_SIZE];
    int64_t receipt = ledger->receipt;
    IG_TRY(digest_cache(ledger, cached, err));
    IG_TRY(ig_record_reset(ledger, nullptr, err));
    IG_TRY(ig_catch_up(ledger, err));
    IG_TRY(digest_cache(ledger, rebuilt, err));
    if (receipt == ledger->receipt && strcmp(cached, rebuilt) != 0)
        differs(ledger, "the state differs from the table's receipts; delete the state, and the "
                        "next run rebuilds it");
    return INGEST_OK;
}

static ingest_status verify_originals(ig_ledger *ledger, const ig_list *loads, ingest_error *err)
{
    for (size_t from = 0; from < loads->count;) {
        ig_list of_file = ig_loads_of_one_file(loads, from);
        from += of_file.count;
        /* What stays in an inbox is its sender's to change. */
        if (!((const ig_file *)of_file.items[0])->folder)
            continue;
        ig_lot lot = {.command = ledger->command, .ledger = ledger};
        ig_file *original;
        ingest_status status = ig_original_find(&lot, &of_file, &original, err);
        ig_lot_free(&lot);
        if (status == INGEST_ERR_CANCELLED || status == INGEST_ERR_MEMORY)
            return status;
        if (!original)
            differs(ledger, err->message);
    }
    return INGEST_OK;
}

/* Gives the rows that belong to no live load. Those with no load id are another writer's. */
static int64_t count_batch(const ingest_batch *batch, tally *tallies, size_t count)
{
    ptrdiff_t column = ingest_schema_find(batch->schema, INGEST_LOAD_ID);
    if (column < 0 || batch->schema->columns[column].type != INGEST_LONG)
        return 0;
    const ingest_vector *ids = &batch->vectors[column];
    int64_t strays = 0;
    tally *load = nullptr;
    for (size_t row = 0; row < batch->rows; row++) {
        if (ig_vector_is_null(ids, row))
            continue;
        int64_t id = ((const int64_t *)ids->values)[row];
        if (!load || load->load_id != id)
            load = bsearch(&id, tallies, count, sizeof *tallies, ig_compare_int64);
        *(load ? &load->rows : &strays) += 1;
    }
    return strays;
}

static ingest_status verify_rows(ig_lot *lot, const ig_list *loads, ingest_error *err)
{
    ig_command *command = lot->command;
    const ingest_sink *sink = &lot->ledger->table->sink;
    tally *tallies = ig_arena_alloc(&lot->arena, loads->count * sizeof *tallies);
    if (!tallies)
        return ig_no_memory(err);
    for (size_t i = 0; i < loads->count; i++) {
        const ig_part *record = ((const ig_file *)loads->items[i])->parts;
        tallies[i] = (tally){record->load_id, 0, record};
    }
    IG_TRY(sink->vtable->scan(
        sink->self, &(ingest_selection){.what = INGEST_SELECT_ALL, .only_column = INGEST_LOAD_ID},
        err));
    int64_t strays = 0;
    for (;;) {
        const ingest_batch *batch;
        IG_TRY(ig_command_check(command, err));
        IG_TRY(sink->vtable->next(sink->self, 0, &batch, err));
        if (!batch)
            break;
        strays += count_batch(batch, tallies, loads->count);
        command->result->view.rows += (int64_t)batch->rows;
    }
    for (size_t i = 0; i < loads->count; i++)
        if (tallies[i].rows != tallies[i].record->rows)
            differs(lot->ledger,
                    ig_arena_format(command->arena,
                                    "%s loaded %" PRId64 " rows, and the table has %" PRId64
                                    " of them; to load it again, run: ingestctl replay %" PRId64,
                                    tallies[i].record->name, tallies[i].record->rows,
                                    tallies[i].rows, tallies[i].load_id));
    if (strays)
        differs(lot->ledger,
                ig_arena_format(command->arena,
                                "%" PRId64 " rows have a load id that is not loaded", strays));
    return INGEST_OK;
}

static ingest_status verify_table(ig_lot *lot, void *, ingest_error *err)
{
    ig_ledger *ledger = lot->ledger;
    ig_list loads = {};
    if (ledger->receipt)
        IG_TRY(verify_store(ledger, err));
    IG_TRY(ig_ledger_live_loads(ledger, &lot->arena, &loads, err));
    if (!ledger->receipt) {
        if (loads.count)
            differs(ledger, "the table is gone; ingestctl rebuild loads it again");
        return INGEST_OK;
    }
    bool has_rows = !ig_ledger_is_raw(ledger);
    if (has_rows && !ledger->table->sink.vtable->scan)
        ig_command_warn(lot->command,
                        ig_arena_format(lot->command->arena,
                                        "%s cannot be read, so its rows were not counted",
                                        ledger->table->name));
    else if (has_rows && verify_rows(lot, &loads, err) != INGEST_OK)
        differs(ledger, err->message);
    IG_TRY(ig_loads_group(&loads, &lot->arena, err));
    return verify_originals(ledger, &loads, err);
}

static ingest_status verify(ig_command *command, void *rule, ingest_error *err)
{
    return ig_each_table(command, rule, verify_table, nullptr, err);
}

ingest_status ingest_verify(ingest_engine *engine, const char *rule, ingest_result **result,
                            ingest_error *err)
{
    return ig_command_do(engine, "verify", IG_LOOKING, verify, (void *)rule, result, err);
}
