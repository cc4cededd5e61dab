/*
 * Each lane opens the next file and takes blocks from it. When no file is left to open, it joins
 * one that is still being read, so a single large file is shared out just as many small ones are.
 * A sink that is not parallel gets one file at a time, and its blocks in order, by ticket.
 */
#include "engine/pass.h"

#include "base/parallel.h"
#include "engine/claim.h"
#include "engine/progress.h"
#include "engine/source.h"
#include "engine/supply.h"
#include "format/reader.h"
#include "schema/typer.h"

#include <stdlib.h>

enum {
    BYTES_PER_LANE = 1 << 20,
    FILES_PER_LANE = 256,
    SMALL_FILE = 64 << 10,
    LANES_FOR_SMALL_FILES = 6
};

/* A part that is being read. */
typedef struct member {
    ig_part *part;
    ig_reader *reader;
    ig_origin origin;
    unsigned users; /* the lanes with a block of it, and its job until the last block is out */
} member;

/* A file that is being read. */
typedef struct job {
    ig_file *file;
    unsigned lanes; /* under the crew's lock */
    atomic_bool drained;

    pthread_mutex_t lock; /* guards the rest, and the file's members and parts */
    ig_source source;
    member *member;
    int64_t reserved_id; /* taken on opening, so that ids ascend in the files' order */
    uint64_t bytes_told;
    ingest_status status;
    ingest_error failure;
    const ig_part *failed_part;
} job;

typedef struct crew {
    ig_pass *pass;
    const ingest_sink *sink;
    bool ordered;
    atomic_bool spoiled;
    atomic_bool stopped;
    atomic_int_least64_t last_load;
    atomic_uint_least64_t tickets;
    ig_progress progress;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t turn_ended;
    uint64_t turn;
    size_t next_file;
    job *jobs; /* one for each lane, which is as many as can be open */
    unsigned lanes;
    ingest_status status;
    ingest_error failure;
} crew;

typedef struct lane {
    crew *crew;
    unsigned number;
    ig_parser *parser;
    ig_typer *typer;
    job *job;
    member *member;
    uint64_t ticket;
    bool has_turn;
    int64_t rows; /* of `member` */
    bool staged;
    ingest_error err;
} lane;

bool ig_pass_wants(const ig_file *file)
{
    return !file->gone && file->report.outcome == INGEST_LOADED;
}

/* With the crew's lock. */
static void note_stop(crew *all, ingest_status status, const ingest_error *err)
{
    if (!atomic_exchange(&all->stopped, true)) {
        all->status = status;
        all->failure = *err;
    }
}

static void stop(crew *all, ingest_status status, const ingest_error *err)
{
    pthread_mutex_lock(&all->lock);
    note_stop(all, status, err);
    pthread_mutex_unlock(&all->lock);
}

/* Blocks go out in order and all are finished, so the lowest line is the file's first fault. */
static void fail_job(job *work, const ig_part *part, ingest_status status, const ingest_error *err)
{
    bool earlier = status == INGEST_ERR_CONTENT && work->status == INGEST_ERR_CONTENT &&
                   part == work->failed_part && err->line && err->line < work->failure.line;
    if (work->status == INGEST_OK || earlier) {
        work->status = status;
        work->failure = *err;
        work->failed_part = part;
    }
    atomic_store(&work->drained, true);
}

static void release_member(member *shared)
{
    if (--shared->users)
        return;
    if (shared->reader)
        ig_reader_close(shared->reader);
    free(shared);
}

/* With the job's lock. */
static void leave_member(lane *self)
{
    if (!self->member)
        return;
    ig_part *part = self->member->part;
    ingest_error err;
    ingest_status status = ig_typer_finish(self->typer, part->survey, &err);
    if (status != INGEST_OK)
        fail_job(self->job, part, status, &err);
    part->rows += self->rows;
    part->was_staged |= self->staged;
    release_member(self->member);
    self->member = nullptr;
}

static void join_member(lane *self, member *shared)
{
    if (self->member == shared)
        return;
    leave_member(self);
    shared->users++;
    self->member = shared;
    self->rows = 0;
    self->staged = false;
    ig_typer_start(self->typer, self->job->file->rule->typing, &shared->origin);
}

/* Leaves `work->member` NULL when the file has no more parts to load. */
static ingest_status open_member(crew *all, job *work, ingest_error *err)
{
    ig_source *source = &work->source;
    const ig_file *file = work->file;
    if (!source->file)
        IG_TRY(ig_source_open(source, all->pass->lot, work->file, err));
    do
        IG_TRY(ig_source_next(source, err));
    while (source->part && source->part->duplicate);
    ig_part *part = source->part;
    if (!part)
        return INGEST_OK;

    if (!part->keeps_id) {
        part->load_id =
            work->reserved_id ? work->reserved_id : atomic_fetch_add(&all->last_load, 1) + 1;
        work->reserved_id = 0;
    }
    if (part->survey)
        ig_survey_free(part->survey);
    part->survey = ig_survey_new();
    part->rows = 0;
    work->member = part->survey ? calloc(1, sizeof *work->member) : nullptr;
    if (!work->member)
        return ig_no_memory(err);
    *work->member = (member){
        .part = part,
        .origin = {part->name, part->load_id, all->pass->time, file->captures, file->capture_count},
        .users = 1};
    return ig_reader_open((ig_stream){ig_source_read, source}, part->name, &file->rule->spec,
                          &all->pass->lot->command->engine->limits, &work->member->reader, err);
}

static void tell_bytes(crew *all, job *work, uint64_t files, uint64_t reached)
{
    uint64_t size = (uint64_t)work->file->report.size;
    reached = reached < size ? reached : size;
    uint64_t more = reached > work->bytes_told ? reached - work->bytes_told : 0;
    work->bytes_told += more;
    ig_progress_add(&all->progress, files, more, 0);
}

/* With the job's lock. False when the job has no more blocks. */
static bool take_block(lane *self)
{
    job *work = self->job;
    if (atomic_load(&work->drained) || atomic_load(&self->crew->stopped))
        return false;
    ingest_status status = work->member ? INGEST_OK : open_member(self->crew, work, &self->err);
    member *shared = work->member;
    bool last = false;
    if (status == INGEST_OK && shared)
        status = ig_reader_next(shared->reader, self->parser, &last, &self->err);
    if (status != INGEST_OK)
        fail_job(work, work->source.part, status, &self->err);
    if (status != INGEST_OK || !shared) {
        atomic_store(&work->drained, true);
        return false;
    }
    join_member(self, shared);
    self->ticket = atomic_fetch_add(&self->crew->tickets, 1);
    if (last) {
        shared->part->was_read = true;
        shared->users--;
        work->member = nullptr;
    } else {
        tell_bytes(self->crew, work, 0, (uint64_t)work->source.offset);
    }
    return true;
}

static void await_turn(lane *self)
{
    crew *all = self->crew;
    if (!all->ordered || self->has_turn)
        return;
    pthread_mutex_lock(&all->lock);
    while (all->turn != self->ticket)
        pthread_cond_wait(&all->turn_ended, &all->lock);
    pthread_mutex_unlock(&all->lock);
    self->has_turn = true;
}

static void end_turn(lane *self)
{
    crew *all = self->crew;
    if (!all->ordered)
        return;
    await_turn(self);
    self->has_turn = false;
    pthread_mutex_lock(&all->lock);
    all->turn++;
    pthread_cond_broadcast(&all->turn_ended);
    pthread_mutex_unlock(&all->lock);
}

static bool is_writing(crew *all)
{
    return all->pass->writing && !atomic_load(&all->spoiled);
}

/* Fails only for what is the file's fault. */
static ingest_status write_batch(lane *self, const ingest_batch *batch)
{
    crew *all = self->crew;
    await_turn(self);
    if (!is_writing(all))
        return INGEST_OK;
    self->staged = true;
    ingest_status status = all->sink->vtable->write(
        all->sink->self, all->ordered ? 0 : self->number, batch, &self->err);
    if (status == INGEST_OK)
        return INGEST_OK;
    atomic_store(&all->spoiled, true);
    if (status == INGEST_ERR_CONTENT && batch->rows)
        return status;
    stop(all, status, &self->err);
    return INGEST_OK;
}

static ingest_status convert_block(lane *self)
{
    crew *all = self->crew;
    for (;;) {
        const ig_cells *cells;
        IG_TRY(ig_parser_next(self->parser, &cells, &self->err));
        if (!cells)
            return INGEST_OK;
        const ingest_batch *batch = nullptr;
        bool writing = is_writing(all);
        IG_TRY(ig_typer_convert(self->typer, cells, writing ? &batch : nullptr, &self->err));
        if (writing && !batch)
            atomic_store(&all->spoiled, true);
        if (batch && batch->rows)
            IG_TRY(write_batch(self, batch));
        self->rows += (int64_t)cells->rows;
        ig_progress_add(&all->progress, 0, 0, cells->rows);
    }
}

static job *find_job(crew *all, bool to_join)
{
    for (unsigned i = 0; i < all->lanes; i++) {
        job *work = &all->jobs[i];
        if (to_join ? work->lanes && !atomic_load(&work->drained) : !work->file)
            return work;
    }
    return nullptr;
}

/* Move `next_file` on to one that is wanted. False if there is none. */
static bool find_file(crew *all)
{
    ig_lot *lot = all->pass->lot;
    for (; all->next_file < lot->files.count; all->next_file++) {
        ig_file *file = lot->files.items[all->next_file];
        ingest_error err;
        ingest_status status = ig_supply_take(lot, file, &err);
        if (status != INGEST_OK) {
            note_stop(all, status, &err);
            return false;
        }
        if (ig_pass_wants(file))
            return true;
        /* It dropped out since the work was counted. */
        if (file->tray)
            ig_progress_add(&all->progress, 1, (uint64_t)file->report.size, 0);
        ig_supply_return(lot, file);
    }
    return false;
}

static job *open_job(crew *all)
{
    job *work = find_file(all) ? find_job(all, false) : nullptr;
    if (!work)
        return nullptr;
    work->file = all->pass->lot->files.items[all->next_file++];
    bool has_id = work->file->parts && work->file->parts->keeps_id;
    work->reserved_id = has_id ? 0 : atomic_fetch_add(&all->last_load, 1) + 1;
    work->source = (ig_source){};
    work->bytes_told = 0;
    work->status = INGEST_OK;
    work->failed_part = nullptr;
    atomic_store(&work->drained, false);
    return work;
}

static job *acquire_job(crew *all)
{
    pthread_mutex_lock(&all->lock);
    job *work = nullptr;
    if (!atomic_load(&all->stopped)) {
        work = all->ordered ? find_job(all, true) : nullptr;
        work = work ? work : open_job(all);
        work = work ? work : find_job(all, true);
    }
    if (work)
        work->lanes++;
    pthread_mutex_unlock(&all->lock);
    return work;
}

static void close_job(crew *all, job *work)
{
    if (work->member)
        release_member(work->member);
    work->member = nullptr;
    ingest_status status = ig_source_close(&work->source, work->status, &work->failure);
    ig_supply_return(all->pass->lot, work->file);
    tell_bytes(all, work, 1, UINT64_MAX);
    if (status == INGEST_OK)
        return;
    ig_file_fail(all->pass->lot->command, work->file,
                 work->failed_part ? work->failed_part->name : nullptr, status, &work->failure);
    for (const ig_part *part = work->file->parts; part; part = part->next)
        if (part->was_staged)
            atomic_store(&all->spoiled, true);
    if (status == INGEST_ERR_CANCELLED)
        stop(all, status, &work->failure);
}

static void release_job(crew *all, job *work)
{
    pthread_mutex_lock(&all->lock);
    bool last = --work->lanes == 0;
    pthread_mutex_unlock(&all->lock);
    if (!last)
        return;
    close_job(all, work);
    pthread_mutex_lock(&all->lock);
    work->file = nullptr;
    pthread_mutex_unlock(&all->lock);
}

static void work_on_job(lane *self)
{
    job *work = self->job;
    pthread_mutex_lock(&work->lock);
    while (take_block(self)) {
        pthread_mutex_unlock(&work->lock);
        ingest_status status = convert_block(self);
        end_turn(self);
        pthread_mutex_lock(&work->lock);
        if (status != INGEST_OK)
            fail_job(work, self->member->part, status, &self->err);
    }
    leave_member(self);
    pthread_mutex_unlock(&work->lock);
}

static void run_lane(void *context, unsigned number)
{
    crew *all = context;
    lane self = {all, number, ig_parser_new(), ig_typer_new(all->pass->plan), .job = nullptr};
    if (!self.parser || !self.typer)
        stop(all, ig_no_memory(&self.err), &self.err);
    while ((self.job = acquire_job(all))) {
        work_on_job(&self);
        release_job(all, self.job);
        ig_supply_top_up(all->pass->lot);
    }
    if (!all->ordered && !atomic_load(&all->stopped))
        write_batch(&self, &(ingest_batch){.schema = ig_model_schema(all->pass->plan)});
    if (self.typer)
        ig_typer_free(self.typer);
    if (self.parser)
        ig_parser_free(self.parser);
}

/*
 * Few lanes for little work, which also keeps a small commit to one data file. Small files cannot
 * be supplied and claimed fast enough for many lanes, which would only take memory.
 */
static unsigned count_lanes(const crew *all)
{
    const ingest_progress *work = &all->progress.told;
    uint64_t wanted = 1 + work->bytes_total / BYTES_PER_LANE + work->files_total / FILES_PER_LANE;
    if (all->pass->lot->supply && wanted > LANES_FOR_SMALL_FILES &&
        work->bytes_total < work->files_total * SMALL_FILE)
        wanted = LANES_FOR_SMALL_FILES;
    unsigned most = all->pass->lot->command->engine->threads;
    return ig_claims_spare_a_lane(all->pass->lot, wanted < most ? (unsigned)wanted : most);
}

ingest_status ig_pass_run(ig_pass *pass, ingest_error *err)
{
    const ingest_sink *sink = &pass->lot->ledger->table->sink;
    crew all = {.pass = pass,
                .sink = sink,
                .ordered = pass->writing && !(sink->vtable->flags & INGEST_SINK_PARALLEL),
                .last_load = pass->last_load,
                .lock = PTHREAD_MUTEX_INITIALIZER,
                .turn_ended = PTHREAD_COND_INITIALIZER};
    ig_progress_start(&all.progress, pass->lot);
    if (!all.progress.told.files_total)
        return INGEST_OK;
    all.lanes = count_lanes(&all);
    all.jobs = calloc(all.lanes, sizeof *all.jobs);
    if (!all.jobs)
        return ig_no_memory(err);
    for (unsigned i = 0; i < all.lanes; i++)
        pthread_mutex_init(&all.jobs[i].lock, nullptr);
    ig_parallel(all.lanes, run_lane, &all);
    free(all.jobs);
    pass->last_load = all.last_load;
    pass->spoiled = all.spoiled;
    return all.stopped ? ingest_fail(err, all.status, "%s", all.failure.message) : INGEST_OK;
}
