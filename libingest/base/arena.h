/* Memory that is freed all at once. Start from zeros; one thread at a time. */
#ifndef IG_BASE_ARENA_H
#define IG_BASE_ARENA_H

#include "base/error.h"

typedef struct ig_arena {
    struct ig_arena_page *page;
    size_t used;
    bool failed; /* some allocation gave NULL */
} ig_arena;

/* These give NULL when memory runs out. Memory comes zeroed, and text with a NUL after it. */
void *ig_arena_alloc(ig_arena *arena, size_t size);
char *ig_arena_copy(ig_arena *arena, const void *data, size_t size);
char *ig_arena_text(ig_arena *arena, const char *text); /* NULL stays NULL */
char *ig_arena_join(ig_arena *arena, const char *folder, const char *name);
char *ig_arena_format(ig_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* At least the bytes in use; and for an arena that has none yet, one page of just so many. */
size_t ig_arena_size(const ig_arena *arena);
void ig_arena_expect(ig_arena *arena, size_t size);

void ig_arena_free(ig_arena *arena);

static inline ingest_status ig_arena_status(const ig_arena *arena, ingest_error *err)
{
    return arena->failed ? ig_no_memory(err) : INGEST_OK;
}

/* Pointers in an arena. Start from zeros. */
typedef struct ig_list {
    void **items;
    size_t count;
    size_t capacity;
} ig_list;

/* False when memory runs out, or ran out making `item`, which is then NULL. */
bool ig_list_add(ig_list *list, ig_arena *arena, const void *item);

#endif
