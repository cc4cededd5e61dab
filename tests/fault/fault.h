/*
 * ingestctl-faulty is ingestctl with a layer of faults linked in around its storage, store, sinks
 * and allocator. With "threads": 1 the points keep their order. The environment says what happens:
 *
 *   FAULT=KIND:N     the fault strikes at the Nth point
 *   FAULT_AT=TEXT    only calls whose name or path holds TEXT are points
 *   FAULT_WITHOUT=X  leave out a safeguard, to show that the suite notices
 *   FAULT_STORAGE=X  "objects": no renames to claim by; "apart": folders on separate file systems
 *   FAULT_UNSYNCED   a file that lists the paths which the sender has not synced
 *
 * It prints "fault: ..." when the fault strikes, and "points: N" when it ends by itself.
 */
#ifndef TESTS_FAULT_H
#define TESTS_FAULT_H

#include <ingest/ingest.h>

typedef enum fault_kind {
    FAULT_NONE,
    FAULT_ERROR,      /* the call fails */
    FAULT_FULL,       /* this and every later call that needs space fails */
    FAULT_LOST,       /* the call takes effect, and reports failure */
    FAULT_CRASH,      /* the process dies; what it wrote stays */
    FAULT_POWER,      /* the power fails; nothing that was not synced stays */
    FAULT_POWER_DATA, /* the power fails; names stay, and bytes that were not synced do not */
    FAULT_PAUSE,      /* the process stops until it is continued */
    FAULT_ALLOCATION  /* points are allocations, and one fails */
} fault_kind;

enum { EXIT_STRUCK = 99 };

typedef enum call_kind { READS, WRITES, FREES_SPACE } call_kind;

/* A point before a call. INGEST_OK lets the call go ahead. */
ingest_status fault_before(const char *call, const char *path, call_kind kind, ingest_error *err);

/* Return at once if a fault says so. `err` is in scope. */
#define POINT(call, path, kind)                                     \
    do {                                                            \
        ingest_status struck = fault_before(call, path, kind, err); \
        if (struck != INGEST_OK)                                    \
            return struck;                                          \
    } while (0)

/* What the call that went ahead is to report. */
ingest_status fault_after(ingest_status status, ingest_error *err);

bool fault_fails_allocation(void);

/* Whether the variable has this value. */
bool fault_setting(const char *variable, const char *value);

/* While it is above zero, the fault layer is at work, and there are no points. */
extern thread_local int fault_shield;

/* What a power cut would take back. */
void power_note_move(const char *from, const char *to);
void power_note_unsynced(const char *path);
void power_note_removal(const char *path, bool by_version);
void power_note_sync(const char *path);
void power_cut(bool names_too);
void store_power_cut(void);

#endif
