/* Alerts by SMTP. Nothing from a file reaches a header. */
#include "audit/channel.h"
#include "audit/endpoint.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "base/random.h"

#include <openssl/evp.h>
#include <stdio.h>

enum { LONGEST_ADDRESS = 320, LONGEST_LINE = 998, BASE64_LINE = 57 };

static bool is_plain_line(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)text[i] < ' ' || (unsigned char)text[i] > '~')
            return false;
    return size <= LONGEST_LINE;
}

/* "a@b" or "Name <a@b>" to "<a@b>". False if it is neither. */
static bool mailbox(const char *address, char out[LONGEST_ADDRESS + 3])
{
    size_t size = strlen(address);
    if (size > LONGEST_ADDRESS || !is_plain_line(address, size))
        return false;
    const char *bracket = strrchr(address, '<');
    const char *start = bracket ? bracket + 1 : address;
    size = strcspn(start, "<> ,;");
    snprintf(out, LONGEST_ADDRESS + 3, "<%.*s>", (int)size, start);
    return strchr(out, '@') && strcmp(start + size, bracket ? ">" : "") == 0;
}

static ingest_status check_address(const char *key, const char *address, ingest_error *err)
{
    char unused[LONGEST_ADDRESS + 3];
    if (address && mailbox(address, unused))
        return INGEST_OK;
    return ingest_fail(err, INGEST_ERR_CONFIG,
                       "an email alert's \"%s\" takes addresses in ASCII, each written as "
                       "ops@example.com or Ops <ops@example.com>",
                       key);
}

static ingest_status check(const ingest_log_options *options, ingest_error *err)
{
    ig_endpoint endpoint;
    IG_TRY(ig_endpoint_parse(options->url, "smtp", &endpoint, err));
    IG_TRY(check_address("from", options->from, err));
    size_t i = 0;
    do
        IG_TRY(check_address("to", options->to ? options->to[i] : nullptr, err));
    while (options->to && options->to[++i]);
    return INGEST_OK;
}

static void add_date(ingest_buffer *out)
{
    int64_t now = ig_now();
    ig_date date = ig_date_of(ig_day_of(now));
    int seconds = (int)(now % IG_DAY / IG_SECOND);
    ig_buffer_format(out, "Date: %d %.3s %d %02d:%02d:%02d +0000\r\n", date.day,
                     &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * (date.month - 1)], date.year,
                     seconds / 3600, seconds / 60 % 60, seconds % 60);
}

static void add_base64(const ingest_buffer *body, ingest_buffer *out)
{
    for (size_t at = 0; at < body->size; at += BASE64_LINE) {
        unsigned char line[BASE64_LINE / 3 * 4 + 1];
        size_t size = body->size - at < BASE64_LINE ? body->size - at : BASE64_LINE;
        EVP_EncodeBlock(line, (const unsigned char *)body->data + at, (int)size);
        ig_buffer_format(out, "%s\r\n", (const char *)line);
    }
}

static void add_body(const char *text, ingest_buffer *out)
{
    ingest_buffer body = {};
    bool plain = true;
    while (*text) {
        size_t size = strcspn(text, "\n");
        plain &= is_plain_line(text, size);
        ig_buffer_add(&body, text, size);
        ig_buffer_text(&body, "\r\n");
        text += size + (text[size] != '\0');
    }
    ig_buffer_format(out, "Content-Transfer-Encoding: %s\r\n\r\n", plain ? "7bit" : "base64");
    if (plain)
        ig_buffer_add(out, body.data, body.size);
    else
        add_base64(&body, out);
    out->failed |= body.failed;
    ingest_buffer_free(&body);
}

static void compose(const ingest_log_options *options, const ig_notice *notice, const char *text,
                    ingest_buffer *message)
{
    add_date(message);
    ig_buffer_format(message, "From: %s\r\nTo: %s", options->from, options->to[0]);
    for (const char *const *to = options->to + 1; *to; to++)
        ig_buffer_format(message, ",\r\n %s", *to);
    ig_buffer_text(message, "\r\nSubject: ");
    ig_notice_title(notice, message);
    char id[IG_UUID_SIZE];
    ig_uuid(id);
    char sender[LONGEST_ADDRESS + 3];
    mailbox(options->from, sender);
    ig_buffer_format(message,
                     "\r\nMessage-ID: <%s%s\r\nAuto-Submitted: auto-generated\r\n"
                     "MIME-Version: 1.0\r\nContent-Type: text/plain; charset=utf-8\r\n",
                     id, strrchr(sender, '@'));
    add_body(text, message);
}

typedef struct letter {
    const ingest_log_options *options;
    const ingest_buffer *message;
    size_t sent;
} letter;

static size_t read_letter(char *data, size_t size, size_t count, void *context)
{
    letter *self = context;
    size_t left = self->message->size - self->sent;
    size = size * count < left ? size * count : left;
    memcpy(data, self->message->data + self->sent, size);
    self->sent += size;
    return size;
}

static bool setup(CURL *handle, ig_endpoint *endpoint, void *context)
{
    letter *self = context;
    char address[LONGEST_ADDRESS + 3];
    for (const char *const *to = self->options->to; *to; to++) {
        mailbox(*to, address);
        struct curl_slist *longer = endpoint->curl.slist_append(endpoint->list, address);
        if (!longer)
            return false;
        endpoint->list = longer;
    }
    mailbox(self->options->from, address);
    long tls = endpoint->exposes_login ? CURLUSESSL_ALL : CURLUSESSL_TRY;
    return !endpoint->curl.easy_setopt(handle, CURLOPT_USE_SSL, tls) &&
           !endpoint->curl.easy_setopt(handle, CURLOPT_MAIL_FROM, address) &&
           !endpoint->curl.easy_setopt(handle, CURLOPT_MAIL_RCPT, endpoint->list) &&
           !endpoint->curl.easy_setopt(handle, CURLOPT_READFUNCTION, read_letter) &&
           !endpoint->curl.easy_setopt(handle, CURLOPT_READDATA, self) &&
           !endpoint->curl.easy_setopt(handle, CURLOPT_UPLOAD, 1L);
}

static ingest_status send_letter(const ingest_log_options *options, const char *,
                                 const ingest_buffer *message, int64_t patience, ingest_error *err)
{
    letter self = {.options = options, .message = message};
    return ig_endpoint_call(options, "smtp", patience, setup, &self, err);
}

const ig_channel ig_email_channel = {check, compose, send_letter};
