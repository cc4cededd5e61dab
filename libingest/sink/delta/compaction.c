#include "sink/delta/compaction.h"

#include <stdlib.h>

enum {
    SMALL_FILE = 64 << 20,
    MERGED_FILE = 256 << 20,
    /*
     * A file is merged only into one this many times its size, so a row is rewritten a
     * logarithmic number of times.
     */
    GROWTH = 3,
    /* Merging is due when it would leave this many fewer files. */
    WORTH_A_COMMIT = 31
};

typedef struct candidate {
    ig_delta_live_file *file;
    const char *partition;
} candidate;

static int by_partition_and_size(const void *left, const void *right)
{
    const candidate *a = left;
    const candidate *b = right;
    int order = strcmp(a->partition, b->partition);
    return order ? order : (a->file->size > b->file->size) - (a->file->size < b->file->size);
}

static const char *partition_of(const ig_delta_live_file *file, const ig_delta_shape *shape,
                                ig_arena *arena)
{
    const cJSON *values = ig_json_get(file->add, "partitionValues");
    const char *key = "";
    for (size_t i = 0; key && i < shape->partitions.count; i++) {
        const ig_delta_field *field = shape->partitions.items[i];
        const char *value = ig_json_get_text(values, field->column.name);
        key = value ? ig_arena_format(arena, "%s%zu:%s", key, strlen(value), value)
                    : ig_arena_format(arena, "%s-", key);
    }
    return key;
}

/* How many of a partition's smallest files are due. Those of one commit are left to themselves. */
static size_t due_count(const candidate *files, size_t count)
{
    size_t due = 0;
    int64_t total = 0;
    bool several_commits = false;
    for (size_t i = 0; i < count; i++) {
        total += files[i].file->size;
        several_commits |= files[i].file->modified != files[0].file->modified;
        if (several_commits && total >= GROWTH * files[i].file->size)
            due = i + 1;
    }
    return due;
}

/* Add the files to `chosen` in groups of two or more, and count the groups. */
static void choose(const candidate *files, size_t count, ig_list *chosen, size_t *groups)
{
    for (size_t start = 0, end = 0; start < count; start = end) {
        for (int64_t total = 0; end < count && total + files[end].file->size <= MERGED_FILE; end++)
            total += files[end].file->size;
        if (end - start < 2)
            continue;
        ++*groups;
        for (size_t i = start; i < end; i++) {
            files[i].file->group = *groups;
            chosen->items[chosen->count++] = files[i].file;
        }
    }
}

static void plan(candidate *small, size_t count, bool due_only, ig_list *chosen)
{
    qsort(small, count, sizeof *small, by_partition_and_size);
    size_t groups = 0;
    chosen->count = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && strcmp(small[end].partition, small[start].partition) == 0)
            end++;
        choose(small + start, due_only ? due_count(small + start, end - start) : end - start,
               chosen, &groups);
    }
    if (due_only && chosen->count - groups < WORTH_A_COMMIT)
        chosen->count = 0;
}

ingest_status ig_delta_plan_merges(ig_list *files, const ig_delta_shape *shape, bool due_only,
                                   ingest_error *err)
{
    ig_arena arena = {};
    candidate *small = ig_arena_alloc(&arena, files->count * sizeof *small);
    size_t count = 0;
    for (size_t i = 0; small && i < files->count; i++) {
        ig_delta_live_file *file = files->items[i];
        if (file->size > 0 && file->size < SMALL_FILE && !ig_delta_has_deletions(file) &&
            !ig_delta_may_hold_other(file, shape))
            small[count++] = (candidate){file, partition_of(file, shape, &arena)};
    }
    ingest_status status = ig_arena_status(&arena, err);
    if (small && status == INGEST_OK)
        plan(small, count, due_only, files);
    ig_arena_free(&arena);
    return status;
}
