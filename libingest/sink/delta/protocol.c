#include "sink/delta/protocol.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

/* Longer than any table lives, and short enough to subtract from a time. */
constexpr int64_t FOR_EVER = 100000 * IG_DAY;

/* Those that constrain a writer pass while they are listed but unused; see the checks below. */
static const char *const known_features[] = {
    "allowColumnDefaults", "appendOnly",           "changeDataFeed",      "checkConstraints",
    "columnMapping",       "deletionVectors",      "domainMetadata",      "generatedColumns",
    "identityColumns",     "inCommitTimestamp",    "invariants",          "timestampNtz",
    "typeWidening",        "typeWidening-preview", "vacuumProtocolCheck",
};

static const struct {
    const char *key_prefix, *feature;
} field_demands[] = {
    {"delta.invariants", "invariants"},
    {"delta.generationExpression", "generatedColumns"},
    {"delta.identity.", "identityColumns"},
    {"CURRENT_DEFAULT", "allowColumnDefaults"},
};

static const cJSON *configuration(const ig_delta_snapshot *snapshot)
{
    const cJSON *properties = ig_json_get(ig_delta_metadata(snapshot), "configuration");
    return cJSON_IsObject(properties) ? properties : nullptr;
}

const char *ig_delta_property(const ig_delta_snapshot *snapshot, const char *name)
{
    return ig_json_get_text(configuration(snapshot), name);
}

bool ig_delta_property_is(const ig_delta_snapshot *snapshot, const char *name, const char *value)
{
    const char *text = ig_delta_property(snapshot, name);
    return text && ig_equal_fold(text, value, strlen(value) + 1);
}

int64_t ig_delta_property_int(const ig_delta_snapshot *snapshot, const char *name,
                              int64_t otherwise)
{
    const char *text = ig_delta_property(snapshot, name);
    return text ? strtoll(text, nullptr, 10) : otherwise;
}

/* Such as "interval 1 week 2 days". What cannot be read must not cause a deletion. */
static int64_t parse_interval(const char *text)
{
    static const struct {
        const char *name;
        int64_t size;
    } units[] = {{"microsecond", 1},    {"millisecond", IG_MILLISECOND},
                 {"second", IG_SECOND}, {"minute", IG_MINUTE},
                 {"hour", IG_HOUR},     {"day", IG_DAY},
                 {"week", 7 * IG_DAY}};
    if (ig_equal_fold(text, "interval", strlen("interval")))
        text += strlen("interval");
    int64_t total = 0;
    do {
        char *end;
        int64_t amount = strtoll(text, &end, 10);
        const char *name = end + strspn(end, " ");
        size_t unit = 0;
        while (unit < IG_COUNT(units) &&
               !ig_equal_fold(name, units[unit].name, strlen(units[unit].name)))
            unit++;
        if (end == text || unit == IG_COUNT(units) || amount < 0 ||
            amount > (FOR_EVER - total) / units[unit].size)
            return FOR_EVER;
        total += amount * units[unit].size;
        text = name + strlen(units[unit].name);
        text += strspn(text, "sS ");
    } while (*text);
    return total;
}

int64_t ig_delta_file_retention(const ig_delta_snapshot *snapshot)
{
    const char *text = ig_delta_property(snapshot, "delta.deletedFileRetentionDuration");
    return text ? parse_interval(text) : 7 * IG_DAY;
}

int64_t ig_delta_log_retention(const ig_delta_snapshot *snapshot)
{
    if (ig_delta_property_is(snapshot, "delta.enableExpiredLogCleanup", "false"))
        return FOR_EVER;
    const char *text = ig_delta_property(snapshot, "delta.logRetentionDuration");
    return text ? parse_interval(text) : 30 * IG_DAY;
}

static ingest_status refuse(const ig_delta_snapshot *snapshot, const char *feature,
                            const char *where, ingest_error *err)
{
    return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                       "the Delta table %s uses %s (%s), which is not supported; load into "
                       "another table, or take the feature off this one",
                       snapshot->table->root, feature, where);
}

static ingest_status check_side(const ig_delta_snapshot *snapshot, const char *version_key,
                                int64_t highest, const char *features_key, ingest_error *err)
{
    const cJSON *protocol = ig_delta_protocol(snapshot);
    int64_t version = ig_json_get_int(protocol, version_key);
    if (version > highest)
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                           "the Delta table %s has %s %" PRId64
                           "; the highest supported is %" PRId64,
                           snapshot->table->root, version_key, version, highest);
    const cJSON *features = ig_json_get(protocol, features_key);
    const cJSON *feature;
    cJSON_ArrayForEach (feature, features) {
        const char *name = cJSON_IsString(feature) ? feature->valuestring : "an unnamed feature";
        size_t i = 0;
        while (i < IG_COUNT(known_features) && strcmp(known_features[i], name) != 0)
            i++;
        if (i == IG_COUNT(known_features))
            return refuse(snapshot, name, features_key, err);
    }
    return INGEST_OK;
}

ingest_status ig_delta_check_reading(const ig_delta_snapshot *snapshot, ingest_error *err)
{
    static const char mapping[] = "delta.columnMapping.mode";
    static const char expiry[] = "delta.setTransactionRetentionDuration";
    IG_TRY(check_side(snapshot, "minReaderVersion", 3, "readerFeatures", err));
    if (ig_delta_property(snapshot, mapping) && !ig_delta_property_is(snapshot, mapping, "none"))
        return refuse(snapshot, "columnMapping", mapping, err);
    if (ig_delta_property(snapshot, expiry))
        return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                           "the Delta table %s sets %s, which would erase the record of what was "
                           "loaded; unset that property",
                           snapshot->table->root, expiry);
    return INGEST_OK;
}

/* The feature that a field, or one nested in it, asks a writer to enforce. cJSON bounds the depth.
 */
static const char *demand_of(const cJSON *item)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, item) {
        for (size_t i = 0; member->string && i < IG_COUNT(field_demands); i++)
            if (ig_starts_with(member->string, field_demands[i].key_prefix))
                return field_demands[i].feature;
        const char *nested = demand_of(member);
        if (nested)
            return nested;
    }
    return nullptr;
}

ingest_status ig_delta_check_writing(const ig_delta_snapshot *snapshot, const cJSON *fields,
                                     ingest_error *err)
{
    IG_TRY(ig_delta_check_reading(snapshot, err));
    IG_TRY(check_side(snapshot, "minWriterVersion", 7, "writerFeatures", err));
    const cJSON *properties = configuration(snapshot);
    const cJSON *item;
    cJSON_ArrayForEach (item, properties)
        if (ig_starts_with(item->string, "delta.constraints."))
            return refuse(snapshot, "checkConstraints", item->string, err);
    cJSON_ArrayForEach (item, fields) {
        const char *feature = demand_of(item);
        if (feature)
            return refuse(snapshot, feature, ig_json_get_text(item, "name"), err);
    }
    return INGEST_OK;
}

ingest_status ig_delta_check_removing(const ig_delta_snapshot *snapshot, ingest_error *err)
{
    const char *reason = nullptr;
    if (ig_delta_property_is(snapshot, "delta.appendOnly", "true"))
        reason = "it is append-only (delta.appendOnly)";
    else if (ig_delta_property_is(snapshot, "delta.enableChangeDataFeed", "true"))
        reason = "its change data feed (delta.enableChangeDataFeed) would be wrong";
    if (!reason)
        return INGEST_OK;
    return ingest_fail(err, INGEST_ERR_UNSUPPORTED, "cannot rewrite rows of the Delta table %s: %s",
                       snapshot->table->root, reason);
}
