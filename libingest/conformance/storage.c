/* The promises of ingest/storage.h, as checks. */
#include "storage_steps.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ALL INGEST_LIST_RECURSIVE
#define REPLACE INGEST_CREATE_REPLACE

static ingest_status a_file_is_invisible_until_finished(ig_site *s, ingest_error *err)
{
    ingest_entry entry;
    MUST(s->slots->create(s->self, ig_site_path(s, "x/y/a"), 0, &s->writer, err));
    MUST(s->slots->append(s->writer, "one ", 4, err));
    MUST(s->slots->append(s->writer, "two", 3, err));
    MUST_GIVE(ig_site_stat(s, "x/y/a", &entry, err), INGEST_ERR_NOT_FOUND);
    MUST(ig_site_lists(s, "", nullptr, ALL, "", err));
    MUST(ig_site_finish(s, err));
    MUST(ig_site_lists(s, "", nullptr, ALL, "x/y/a|", err));
    return ig_site_holds(s, "x/y/a", "one two", err);
}

static ingest_status a_discarded_file_leaves_nothing(ig_site *s, ingest_error *err)
{
    MUST(ig_site_put(s, "kept", 0, "old", err));
    const char *const names[] = {"new", "kept"};
    for (size_t i = 0; i < COUNT(names); i++) {
        MUST(s->slots->create(s->self, ig_site_path(s, names[i]), REPLACE, &s->writer, err));
        MUST(s->slots->append(s->writer, s->large, i ? 10 : IG_LARGE_SIZE / 2, err));
        ig_site_release(s);
    }
    MUST(ig_site_lists(s, "", nullptr, ALL, "kept|", err));
    return ig_site_holds(s, "kept", "old", err);
}

static ingest_status a_taken_name_is_overwritten_only_on_request(ig_site *s, ingest_error *err)
{
    ingest_entry before;
    ingest_entry after;
    MUST(ig_site_put(s, "a", INGEST_CREATE_UNSYNCED, "one", err));
    MUST(ig_site_stat(s, "a", &before, err));
    MUST_GIVE(ig_site_put(s, "a", 0, "two", err), INGEST_ERR_EXISTS);
    MUST_GIVE(ig_site_put(s, "a", 0, "one", err), INGEST_ERR_EXISTS);
    MUST_GIVE(ig_site_write(s, ig_site_path(s, "a"), 0, s->large, IG_LARGE_SIZE / 2, err),
              INGEST_ERR_EXISTS);
    MUST(ig_site_holds_bytes(s, "a", before.version, "one", 3, err));
    MUST(ig_site_put(s, "a", REPLACE, "two", err));
    MUST(ig_site_stat(s, "a", &after, err));
    MUST_HOLD(strcmp(before.version, after.version) != 0, "new bytes kept the old version");
    MUST(ig_site_lists(s, "", nullptr, ALL, "a|", err));
    return ig_site_holds(s, "a", "two", err);
}

static ingest_status reads_are_short_only_at_the_end(ig_site *s, ingest_error *err)
{
    const size_t size = IG_LARGE_SIZE;
    MUST(ig_site_put(s, "empty", 0, "", err));
    MUST(ig_site_holds(s, "empty", "", err));
    MUST(ig_site_write(s, ig_site_path(s, "large"), 0, s->large, size, err));
    MUST(ig_site_holds_bytes(s, "large", nullptr, s->large, size, err));
    const size_t ranges[][2] = {{size + 9, 5},      {size - 8, 8}, {0, 1},    {size - 3, 100},
                                {5, (3 << 20) + 1}, {7 << 20, 99}, {size, 1}, {1, 0}};
    MUST(s->slots->open(s->self, ig_site_path(s, "large"), nullptr, 0, &s->reader, err));
    for (size_t i = 0; i < COUNT(ranges); i++) {
        size_t at = ranges[i][0];
        size_t left = at < size ? size - at : 0;
        size_t got = 1;
        MUST(s->slots->read(s->reader, at, s->spare, ranges[i][1], &got, err));
        MUST_HOLD(got == (left < ranges[i][1] ? left : ranges[i][1]) &&
                      (!got || memcmp(s->spare, s->large + at, got) == 0),
                  "reading %zu bytes at %zu gave %zu, or wrong ones", ranges[i][1], at, got);
    }
    return ig_site_close(s, err);
}

static ingest_status only_the_version_asked_for_is_read(ig_site *s, ingest_error *err)
{
    const char *const contents[] = {"one", ""};
    for (size_t i = 0; i < COUNT(contents); i++) {
        ingest_entry entry;
        size_t size;
        MUST(ig_site_put(s, "a", 0, contents[i], err));
        MUST(ig_site_stat(s, "a", &entry, err));
        MUST(ig_site_holds_bytes(s, "a", entry.version, contents[i], strlen(contents[i]), err));
        MUST(ig_site_put(s, "a", REPLACE, "two", err));
        MUST_GIVE(ig_site_get(s, "a", entry.version, &size, err), INGEST_ERR_CHANGED);
        MUST(s->slots->remove(s->self, ig_site_path(s, "a"), nullptr, err));
        MUST_GIVE(ig_site_stat(s, "a", &(ingest_entry){}, err), INGEST_ERR_NOT_FOUND);
        MUST_GIVE(ig_site_get(s, "a", nullptr, &size, err), INGEST_ERR_NOT_FOUND);
        ingest_status gone = ig_site_get(s, "a", entry.version, &size, err);
        if (gone != INGEST_ERR_CHANGED)
            MUST_GIVE(gone, INGEST_ERR_NOT_FOUND);
    }
    return INGEST_OK;
}

static ingest_status a_reader_never_mixes_versions(ig_site *s, ingest_error *err)
{
    const size_t size = 3 << 20;
    size_t got;
    MUST(ig_site_write(s, ig_site_path(s, "a"), 0, s->large, size, err));
    MUST(s->slots->open(s->self, ig_site_path(s, "a"), nullptr, 0, &s->reader, err));
    MUST(s->slots->read(s->reader, 0, s->spare, 16, &got, err));
    MUST(ig_site_write(s, ig_site_path(s, "a"), REPLACE, s->large + 1, size, err));
    ingest_status status = s->slots->read(s->reader, size - 16, s->spare, 16, &got, err);
    if (status == INGEST_OK)
        status = ig_site_close(s, err);
    if (status == INGEST_ERR_CHANGED)
        return INGEST_OK;
    MUST(status);
    MUST_HOLD(got == 16 && memcmp(s->spare, s->large + size - 16, 16) == 0,
              "one reader gave bytes of two versions");
    return INGEST_OK;
}

static ingest_status keep_and_stop(void *context, const ingest_entry *entry, ingest_error *err)
{
    ingest_entry *kept = context;
    MUST_HOLD(!*kept->version, "a listing went on after it was stopped");
    *kept = *entry;
    return ingest_fail(err, INGEST_ERR_CANCELLED, "stopped");
}

static ingest_status a_listing_reports_the_files_asked_for(ig_site *s, ingest_error *err)
{
    const char *const names[] = {"in/a", "in/b", "in/d/e/f", "in/d/g", "in/h", "inbox/z", "in.txt"};
    for (size_t i = 0; i < COUNT(names); i++)
        MUST(ig_site_put(s, names[i], INGEST_CREATE_UNSYNCED, "four", err));
    MUST(ig_site_lists(s, "in", nullptr, 0, "a|b|h|", err));
    MUST(ig_site_lists(s, "in", nullptr, ALL, "a|b|d/e/f|d/g|h|", err));
    MUST(ig_site_lists(s, "in", "a", INGEST_LIST_NAMES_ONLY, "b|h|", err));
    MUST(ig_site_lists(s, "in", "d/e/f", ALL, "d/g|h|", err));
    MUST(ig_site_lists(s, "missing", nullptr, ALL, "", err));
    ingest_entry listed = {};
    MUST_GIVE(
        s->slots->list(s->self, ig_site_path(s, "in"), nullptr, ALL, keep_and_stop, &listed, err),
        INGEST_ERR_CANCELLED);
    MUST_GIVE(ig_site_stat(s, "in", &listed, err), INGEST_ERR_NOT_FOUND);
    return INGEST_OK;
}

static ingest_status list_and_stat_agree(ig_site *s, ingest_error *err)
{
    ingest_entry listed = {};
    ingest_entry entry;
    MUST(ig_site_put(s, "a", 0, "four", err));
    MUST_GIVE(s->slots->list(s->self, s->folder, nullptr, 0, keep_and_stop, &listed, err),
              INGEST_ERR_CANCELLED);
    MUST(ig_site_stat(s, "a", &entry, err));
    MUST_HOLD(*entry.version && strcmp(listed.version, entry.version) == 0,
              "versions \"%s\" and \"%s\"", listed.version, entry.version);
    for (const char *c = entry.version; *c; c++)
        MUST_HOLD(*c >= ' ' && *c <= '~', "a version is not printable");
    const ingest_entry *const both[] = {&listed, &entry};
    for (size_t i = 0; i < COUNT(both); i++) {
        MUST_HOLD(both[i]->size == 4 && !both[i]->special, "a size or kind is wrong");
        MUST_HOLD(llabs(both[i]->modified / 1000000 - time(nullptr)) < 900 &&
                      llabs(both[i]->changed / 1000000 - time(nullptr)) < 900,
                  "a new file's times are not now, in microseconds");
    }
    return INGEST_OK;
}

static ingest_status names_are_bytes(ig_site *s, ingest_error *err)
{
    const char *const names[] = {"%41%2F", ".dot",      "<&'\">",
                                 "a b+c",  "k=v/?#;,@", "\xC3\xA9\xE6\x97\xA5"};
    char expected[128] = "";
    char *end = expected;
    ingest_move moves[COUNT(names)];
    for (size_t i = 0; i < COUNT(names); i++) {
        char name[64];
        snprintf(name, sizeof name, "+ =/%s", names[i]);
        MUST(ig_site_put(s, name, INGEST_CREATE_UNSYNCED, names[i], err));
        MUST(ig_site_holds(s, name, names[i], err));
        moves[i] = (ingest_move){.from = ig_site_path(s, name), .to = ig_site_path(s, names[i])};
        end = stpcpy(stpcpy(end, names[i]), "|");
    }
    MUST(ig_site_lists(s, "+ =", nullptr, ALL, expected, err));
    MUST(ig_site_lists(s, "+ =", "a b+c", ALL, strstr(expected, "k=v"), err));
    MUST(s->slots->move(s->self, moves, COUNT(moves), err));
    if (moves[0].status == INGEST_ERR_UNSUPPORTED)
        return INGEST_OK;
    return ig_site_lists(s, "", nullptr, ALL, expected, err);
}

/* Each way for a move to end, in one call, for a file of `size` bytes. */
static ingest_status check_moves(ig_site *s, size_t size, ingest_error *err)
{
    const char *const names[] = {"blocked", "changed", "gone", "pinned", "unpinned"};
    const ingest_status expected[] = {INGEST_ERR_EXISTS, INGEST_ERR_CHANGED, INGEST_ERR_NOT_FOUND,
                                      INGEST_OK, INGEST_OK};
    ingest_entry entries[COUNT(names)];
    ingest_move moves[COUNT(names)];
    for (size_t i = 0; i < COUNT(names); i++) {
        char to[32];
        snprintf(to, sizeof to, "to/%zu/a", i);
        const char *from = ig_site_path(s, names[i]);
        MUST(ig_site_write(s, from, INGEST_CREATE_UNSYNCED, s->large, size, err));
        MUST(s->slots->stat(s->self, from, &entries[i], err));
        moves[i] = (ingest_move){.from = from,
                                 .version = i < 4 ? entries[i].version : nullptr,
                                 .to = ig_site_path(s, to)};
    }
    MUST(ig_site_put(s, "to/0/a", 0, "taken", err));
    MUST(ig_site_put(s, "changed", REPLACE, "newer", err));
    MUST(s->slots->remove(s->self, moves[2].from, nullptr, err));
    MUST(s->slots->move(s->self, moves, COUNT(moves), err));
    MUST(ig_site_holds(s, "to/0/a", "taken", err));
    MUST(ig_site_holds_bytes(s, "blocked", nullptr, s->large, size, err));
    MUST(ig_site_holds(s, "changed", "newer", err));
    if (moves[3].status == INGEST_ERR_UNSUPPORTED)
        return ig_site_lists(s, "", nullptr, ALL, "blocked|changed|pinned|to/0/a|unpinned|", err);
    for (size_t i = 0; i < COUNT(names); i++)
        MUST_HOLD(moves[i].status == expected[i], "moving \"%s\" gave status %d, not %d", names[i],
                  moves[i].status, expected[i]);
    MUST(ig_site_holds_bytes(s, "to/3/a", moves[3].moved_version, s->large, size, err));
    MUST(ig_site_holds_bytes(s, "to/4/a", moves[4].moved_version, s->large, size, err));
    return ig_site_lists(s, "", nullptr, ALL, "blocked|changed|to/0/a|to/3/a|to/4/a|", err);
}

static ingest_status empty_files_move_safely(ig_site *s, ingest_error *err)
{
    return check_moves(s, 0, err);
}

static ingest_status small_files_move_safely(ig_site *s, ingest_error *err)
{
    return check_moves(s, 5, err);
}

static ingest_status large_files_move_safely(ig_site *s, ingest_error *err)
{
    return check_moves(s, (1 << 20) + 1, err);
}

static ingest_status only_the_version_asked_for_is_removed(ig_site *s, ingest_error *err)
{
    ingest_entry entry;
    const char *path = ig_site_path(s, "a");
    MUST(ig_site_put(s, "a", 0, "one", err));
    MUST(ig_site_stat(s, "a", &entry, err));
    MUST(ig_site_put(s, "a", REPLACE, "two", err));
    MUST_GIVE(s->slots->remove(s->self, path, entry.version, err), INGEST_ERR_CHANGED);
    MUST(ig_site_holds(s, "a", "two", err));
    MUST(ig_site_stat(s, "a", &entry, err));
    MUST(s->slots->remove(s->self, path, entry.version, err));
    MUST(s->slots->remove(s->self, path, entry.version, err));
    MUST(s->slots->remove(s->self, ig_site_path(s, "no/such"), nullptr, err));
    return ig_site_lists(s, "", nullptr, ALL, "", err);
}

static ingest_status sync_takes_files_that_are_there_or_gone(ig_site *s, ingest_error *err)
{
    MUST(ig_site_put(s, "x/a", INGEST_CREATE_UNSYNCED, "one", err));
    const char *const paths[] = {ig_site_path(s, "x/a"), ig_site_path(s, "x/gone"),
                                 ig_site_path(s, "gone/with/its/folder")};
    MUST(s->slots->sync(s->self, paths, 0, err));
    MUST(s->slots->sync(s->self, paths, COUNT(paths), err));
    return ig_site_lists(s, "", nullptr, ALL, "x/a|", err);
}

typedef struct racer {
    const ig_site *site;
    pthread_t thread;
    char name[8];
    ingest_move move; /* without `from`, the racer creates `to` */
    ingest_error failure;
} racer;

static void *race(void *context)
{
    racer *r = context;
    if (r->move.from)
        r->site->slots->move(r->site->self, &r->move, 1, &r->failure);
    else
        r->move.status =
            ig_site_write(r->site, r->move.to, 0, r->name, strlen(r->name), &r->failure);
    return nullptr;
}

static ingest_status one_of_many_racers_gets_a_name(ig_site *s, ingest_error *err)
{
    racer racers[8];
    for (size_t i = 0; i < COUNT(racers); i++) {
        racer *r = &racers[i];
        *r = (racer){.site = s, .name = {(char)('a' + i)}, .move.to = ig_site_path(s, "new/prize")};
        if (i % 2) {
            MUST(ig_site_put(s, r->name, INGEST_CREATE_UNSYNCED, r->name, err));
            r->move.from = ig_site_path(s, r->name);
        }
    }
    size_t started = 0;
    while (started < COUNT(racers) &&
           pthread_create(&racers[started].thread, nullptr, race, &racers[started]) == 0)
        started++;
    for (size_t i = 0; i < started; i++)
        pthread_join(racers[i].thread, nullptr);
    size_t winners = 0;
    for (const racer *r = racers; r < racers + started; r++) {
        ingest_status status = r->move.status;
        MUST_HOLD(status == INGEST_OK || status == INGEST_ERR_EXISTS ||
                      (r->move.from && status == INGEST_ERR_UNSUPPORTED),
                  "a racer failed with status %d: %s", status, r->failure.message);
        winners += status == INGEST_OK;
        if (status == INGEST_OK || r->move.from)
            MUST(ig_site_holds(s, status == INGEST_OK ? "new/prize" : r->name, r->name, err));
    }
    MUST_HOLD(winners == 1, "%zu racers were told that they had won", winners);
    return INGEST_OK;
}

static ingest_status pruning_spares_files(ig_site *s, ingest_error *err)
{
    MUST(ig_site_put(s, "x/y/a", 0, "one", err));
    MUST(ig_site_put(s, "x/z/b", 0, "two", err));
    MUST(s->slots->remove(s->self, ig_site_path(s, "x/z/b"), nullptr, err));
    MUST(s->slots->create(s->self, ig_site_path(s, "x/w/c"), 0, &s->writer, err));
    s->slots->prune(s->self, s->folder);
    MUST(ig_site_finish(s, err));
    return ig_site_lists(s, "", nullptr, ALL, "x/w/c|x/y/a|", err);
}

static ingest_status an_arrival_ends_a_wait(ig_site *s, ingest_error *err)
{
    enum { SECONDS = 20 };
    MUST(ig_site_put(s, "old", 0, "one", err));
    MUST(s->slots->watch(s->self, s->folder, &s->watcher, err));
    MUST(ig_site_put(s, "x/y/new", 0, "two", err));
    time_t start = time(nullptr);
    s->slots->wait(s->watcher, -1, SECONDS * 1000);
    MUST_HOLD(time(nullptr) - start < SECONDS - 1, "a file that came before the wait was missed");
    return INGEST_OK;
}

#define CHECK(function) {#function, function}

static const struct {
    const char *name;
    ingest_status (*run)(ig_site *site, ingest_error *err);
} checks[] = {
    CHECK(a_file_is_invisible_until_finished),
    CHECK(a_discarded_file_leaves_nothing),
    CHECK(a_taken_name_is_overwritten_only_on_request),
    CHECK(reads_are_short_only_at_the_end),
    CHECK(only_the_version_asked_for_is_read),
    CHECK(a_reader_never_mixes_versions),
    CHECK(a_listing_reports_the_files_asked_for),
    CHECK(list_and_stat_agree),
    CHECK(names_are_bytes),
    CHECK(empty_files_move_safely),
    CHECK(small_files_move_safely),
    CHECK(large_files_move_safely),
    CHECK(only_the_version_asked_for_is_removed),
    CHECK(sync_takes_files_that_are_there_or_gone),
    CHECK(one_of_many_racers_gets_a_name),
    CHECK(pruning_spares_files),
    CHECK(an_arrival_ends_a_wait),
};

static void run_checks(ig_site *site, const char *folder, ig_tally *tally)
{
    uint32_t state = 1;
    for (size_t i = 0; i < IG_LARGE_SIZE; i++) {
        state = state * 1664525 + 1013904223;
        site->large[i] = (unsigned char)(state >> 24);
    }
    for (size_t i = 0; i < COUNT(checks); i++) {
        if ((checks[i].run == pruning_spares_files && !site->slots->prune) ||
            (checks[i].run == an_arrival_ends_a_wait && !site->slots->watch))
            continue;
        ingest_error failure = {};
        snprintf(site->folder, sizeof site->folder, "%s/%zu", folder, i);
        ig_tally_add(tally, checks[i].name, checks[i].run(site, &failure), &failure);
        ig_site_release(site);
    }
}

ingest_status ingest_check_storage(const ingest_storage *storage, const char *folder,
                                   ingest_check_fn report, void *context, ingest_error *err)
{
    if (strlen(folder) > IG_SITE_FOLDER - 8)
        return ingest_fail(err, INGEST_ERR_CONFIG, "the folder's name is too long");
    ingest_storage_vtable slots = {};
    size_t known = storage->vtable->struct_size;
    memcpy(&slots, storage->vtable, known < sizeof slots ? known : sizeof slots);
    ig_tally tally = {.report = report, .context = context, .err = err};
    ig_site *site = calloc(1, sizeof *site + 2 * IG_LARGE_SIZE + 1);
    if (!site)
        return ingest_fail(err, INGEST_ERR_MEMORY, "out of memory");
    site->slots = &slots;
    site->self = storage->self;
    site->large = (unsigned char *)(site + 1);
    site->spare = site->large + IG_LARGE_SIZE;
    run_checks(site, folder, &tally);
    free(site);
    return tally.status;
}
