/* An alert: the audit log that gathers a delivery's troubles and sends them as one message. */
#include "audit/channel.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "base/sized.h"

#include <stdlib.h>

constexpr int64_t PATIENCE = 30 * IG_SECOND;

typedef struct alert {
    ingest_log_options options;
    const ig_channel *channel;
    ig_notice notice;
} alert;

static ingest_status append(void *log, const ingest_record *records, size_t count,
                            ingest_error *err)
{
    alert *self = log;
    ingest_status status = INGEST_OK;
    for (size_t i = 0; i < count && status == INGEST_OK; i++)
        status = ig_notice_add(&self->notice, &records[i], err);
    if (status != INGEST_OK)
        ig_notice_clear(&self->notice);
    return status;
}

static ingest_status send_notice(const alert *self, ingest_error *err)
{
    ingest_buffer text = {};
    ingest_buffer message = {};
    ig_notice_text(&self->notice, &text);
    if (!text.failed)
        self->channel->compose(&self->options, &self->notice, text.data, &message);
    ingest_status status = text.failed || message.failed
                               ? ig_no_memory(err)
                               : self->channel->send(&self->options, self->notice.source.base,
                                                     &message, PATIENCE, err);
    ingest_buffer_free(&text);
    ingest_buffer_free(&message);
    return status;
}

static ingest_status flush(void *log, bool complete, ingest_error *err)
{
    alert *self = log;
    ingest_status status =
        complete && ig_notice_count(&self->notice) ? send_notice(self, err) : INGEST_OK;
    ig_notice_clear(&self->notice);
    return status;
}

static void destroy(void *log)
{
    flush(log, false, nullptr);
    free(log);
}

static ingest_status read_wanted(const char *const *on, unsigned *wanted, ingest_error *err)
{
    *wanted = on ? 0 : ~0U;
    for (; on && *on; on++) {
        ig_trouble_kind kind = 0;
        while (kind < IG_TROUBLE_KINDS && strcmp(*on, ig_trouble_name(kind)) != 0)
            kind++;
        if (kind == IG_TROUBLE_KINDS)
            return ingest_fail(err, INGEST_ERR_CONFIG,
                               "\"on\" has \"%s\"; choose from failed, rejected, unmatched, drift "
                               "and late",
                               *on);
        *wanted |= 1U << kind;
    }
    return *wanted ? INGEST_OK
                   : ingest_fail(err, INGEST_ERR_CONFIG,
                                 "\"on\" is empty, so nothing would be sent; leave it out for "
                                 "every kind of trouble");
}

static ingest_status find_channel(const char *type, const ig_channel **channel, ingest_error *err)
{
    *channel = &ig_command_channel;
    if (strcmp(type, "command") == 0)
        return INGEST_OK;
    if (strcmp(type, "email") != 0 && strcmp(type, "webhook") != 0)
        return ingest_fail(err, INGEST_ERR_CONFIG,
                           "an alert's \"type\" is email, webhook or command, not \"%s\"", type);
#if IG_HAVE_CURL
    *channel = strcmp(type, "email") == 0 ? &ig_email_channel : &ig_webhook_channel;
    return INGEST_OK;
#else
    return ingest_fail(err, INGEST_ERR_UNSUPPORTED,
                       "%s alerts need libcurl, which this build lacks; build with -Dcurl=enabled, "
                       "or use a command alert",
                       type);
#endif
}

ingest_status ig_alert_log(const ingest_log_options *options, ig_alert_source source,
                           ingest_audit_log *out, ingest_error *err)
{
    static const ingest_audit_vtable vtable = {.struct_size = sizeof vtable,
                                               .flags = INGEST_AUDIT_NEW_ONLY,
                                               .append = append,
                                               .destroy = destroy,
                                               .flush = flush};
    alert made = {.notice.source = source};
    ig_sized_copy(&made.options, sizeof made.options, options);
    IG_TRY(find_channel(made.options.type ? made.options.type : "", &made.channel, err));
    IG_TRY(read_wanted(made.options.on, &made.notice.wanted, err));
    IG_TRY(made.channel->check(&made.options, err));
    alert *self = malloc(sizeof *self);
    if (!self)
        return ig_no_memory(err);
    *self = made;
    *out = (ingest_audit_log){&vtable, self};
    return INGEST_OK;
}
