#include "sink/delta/upkeep.h"

#include "base/clock.h"
#include "sink/delta/compaction.h"
#include "sink/delta/protocol.h"

enum {
    USUAL_INTERVAL = 10,
    /* A checkpoint costs by its rows, so a large one is spread over more commits. */
    ROWS_A_COMMIT = 200,
    LONGEST_INTERVAL = 100,
    CLEANING_INTERVAL = 1000,
    TOO_FEW_TO_MERGE = 32,
    FEW_FILES = 300 /* can be read at every run */
};

/* Such a table asks for typed statistics in its checkpoints, so its own engine must write them. */
static bool leaves_checkpoints_to_others(const ig_delta_snapshot *snapshot)
{
    return ig_json_get_int(ig_delta_protocol(snapshot), "minWriterVersion") >= 3 &&
           (ig_delta_property_is(snapshot, "delta.checkpoint.writeStatsAsStruct", "true") ||
            ig_delta_property_is(snapshot, "delta.checkpoint.writeStatsAsJson", "false"));
}

static bool is_checkpoint_due(const ig_delta_snapshot *snapshot, bool merged)
{
    const ig_delta_checkpoint *last = &snapshot->checkpoint;
    int64_t commits = snapshot->version - (last->version < 0 ? 0 : last->version);
    if (commits <= 0 || leaves_checkpoints_to_others(snapshot))
        return false;
    /* The hint's verdict is out of date, or the commits since are a good part of the table. */
    if ((merged && last->fragmented) ||
        (snapshot->tail_lines > FEW_FILES && snapshot->tail_lines > last->rows / 4))
        return true;
    return commits >= ig_delta_property_int(snapshot, "delta.checkpointInterval", USUAL_INTERVAL) &&
           (commits >= LONGEST_INTERVAL || commits >= last->rows / ROWS_A_COMMIT);
}

static ingest_status judge_files(ig_delta_snapshot *snapshot, bool *fragmented, ingest_error *err)
{
    ig_delta_shape shape = {};
    ig_list files = {};
    ingest_status status = ig_delta_live_files(snapshot, &shape.arena, &files, err);
    if (status == INGEST_OK)
        status = ig_delta_shape_read(&shape, snapshot, err);
    if (status == INGEST_OK)
        status = ig_delta_plan_merges(&files, &shape, true, err);
    *fragmented = status == INGEST_OK && files.count;
    ig_delta_shape_free(&shape);
    return status;
}

static ingest_status checkpoint_and_clean(ig_delta_snapshot *snapshot)
{
    int64_t now = ig_now();
    int64_t version = snapshot->version;
    bool clean = version / CLEANING_INTERVAL > snapshot->checkpoint.version / CLEANING_INTERVAL;
    bool fragmented;
    IG_TRY(ig_delta_load_files(snapshot, IG_DELTA_ADDS | IG_DELTA_REMOVES, nullptr));
    /* Only the version just committed is known to be of a protocol that can be checkpointed. */
    if (snapshot->version != version)
        return INGEST_ERR_CHANGED;
    IG_TRY(judge_files(snapshot, &fragmented, nullptr));
    IG_TRY(ig_delta_save_snapshot(snapshot, now - ig_delta_file_retention(snapshot), fragmented,
                                  nullptr));
    int64_t deleted = 0;
    return clean ? ig_delta_clean_log(snapshot->table, now - ig_delta_log_retention(snapshot),
                                      &deleted, nullptr)
                 : INGEST_OK;
}

void ig_delta_keep_up(ig_delta_snapshot *snapshot, bool merged)
{
    if (is_checkpoint_due(snapshot, merged))
        checkpoint_and_clean(snapshot);
}

ingest_status ig_delta_is_fragmented(ig_delta_snapshot *snapshot, bool *fragmented,
                                     ingest_error *err)
{
    const ig_delta_checkpoint *last = &snapshot->checkpoint;
    uint64_t most_files = (uint64_t)last->live_files + (uint64_t)snapshot->tail_lines;
    bool counted = last->version < 0 || last->rows > 0;
    bool judged = most_files > FEW_FILES && !leaves_checkpoints_to_others(snapshot);
    *fragmented = false;
    if (counted && !last->fragmented && (most_files < TOO_FEW_TO_MERGE || judged))
        return INGEST_OK;
    return judge_files(snapshot, fragmented, err);
}
