#include "output.h"

#include "cli.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8proc.h>

void *need(void *memory)
{
    if (memory)
        return memory;
    fputs("ingestctl: out of memory\n", stderr);
    exit(EXIT_NOT_STARTED);
}

__attribute__((format(printf, 1, 0))) static char *format_text(const char *format, va_list values)
{
    char *text;
    return need(vasprintf(&text, format, values) < 0 ? nullptr : text);
}

char *text_of(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = format_text(format, values);
    va_end(values);
    return text;
}

/* The character at the start of `text`, or -1 for a byte that is not UTF-8. */
static int32_t next_character(const char *text, size_t size, size_t *length)
{
    utf8proc_int32_t character;
    utf8proc_ssize_t got =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, &character);
    *length = got > 0 ? (size_t)got : 1;
    return got > 0 ? character : -1;
}

/* Controls, and the marks that would reverse the text after them. */
static bool steers(int32_t character)
{
    return character < ' ' || (character >= 0x7F && character <= 0x9F) ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *printable(const char *text, size_t size, size_t most)
{
    ingest_buffer out = {};
    size_t width = 0, fitting = 0;
    ingest_buffer_append(&out, "", 0);
    for (size_t at = 0, length; at < size && width <= most; at += length) {
        int32_t character = next_character(text + at, size - at, &length);
        char spelled[16];
        size_t spelled_size = 0;
        if (character < 0)
            spelled_size = (size_t)sprintf(spelled, "%%%02X", (unsigned char)text[at]);
        else if (character == '\n' || character == '\t')
            spelled_size = (size_t)sprintf(spelled, "\\%c", character == '\n' ? 'n' : 't');
        else if (steers(character)) /* as JSON spells it, so that JSON stays JSON */
            spelled_size = (size_t)sprintf(spelled, "\\u%04x", (unsigned)character);
        width += spelled_size ? spelled_size : (size_t)utf8proc_charwidth(character);
        ingest_buffer_append(&out, spelled_size ? spelled : text + at,
                             spelled_size ? spelled_size : length);
        if (width < most)
            fitting = out.size;
    }
    if (width > most) {
        out.size = fitting;
        ingest_buffer_append(&out, "…", strlen("…"));
    }
    return need(out.failed ? nullptr : out.data);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (size_t size = strlen(text), length; size; size -= length, text += length)
        width += (size_t)utf8proc_charwidth(next_character(text, size, &length));
    return width;
}

size_t terminal_width(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

static void write_printable(FILE *stream, const char *text, size_t size)
{
    char *safe = printable(text, size, SIZE_MAX);
    fputs(safe, stream);
    free(safe);
}

void say(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = format_text(format, values);
    va_end(values);
    size_t size = strlen(format);
    size_t ends_line = size && format[size - 1] == '\n';
    write_printable(stdout, text, strlen(text) - ends_line);
    if (ends_line)
        putchar('\n');
    free(text);
}

void say_outcome(const char *word, int width)
{
    static const struct {
        const char *word;
        int colour;
    } colours[] = {{"loaded", 32},    {"rejected", 31}, {"failed", 31},  {"problem", 31},
                   {"unmatched", 33}, {"waiting", 33},  {"warning", 33}, {"late", 33}};
    const char *plain = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool coloured = !(plain && *plain) && terminal && strcmp(terminal, "dumb") != 0;
    for (size_t i = 0; coloured && i < COUNT(colours); i++) {
        if (strcmp(word, colours[i].word) == 0 && isatty(STDOUT_FILENO)) {
            printf("\033[%dm%-*s\033[0m", colours[i].colour, width, word);
            return;
        }
    }
    say("%-*s", width, word);
}

void complain(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = format_text(format, values);
    va_end(values);
    fflush(stdout);
    fputs("ingestctl: ", stderr);
    write_printable(stderr, text, strlen(text));
    fputc('\n', stderr);
    free(text);
}

void write_data(const char *data, size_t size)
{
    static int terminal = -1;
    if (terminal < 0)
        terminal = isatty(STDOUT_FILENO);
    if (!terminal && size)
        fwrite(data, 1, size, stdout);
    for (size_t at = 0; terminal && at < size;) {
        const char *end = memchr(data + at, '\n', size - at);
        size_t length = end ? (size_t)(end - data) - at : size - at;
        write_printable(stdout, data + at, length - (end && length && end[-1] == '\r'));
        if (end)
            putchar('\n');
        at += length + 1;
    }
}

void write_json(cJSON *json)
{
    char *text = need(cJSON_PrintUnformatted(need(json)));
    write_data(text, strlen(text));
    putchar('\n');
    cJSON_free(text);
    cJSON_Delete(json);
}

ingest_status write_answer(ingest_status status, ingest_buffer *answer, const char *end)
{
    if (status == INGEST_OK) {
        write_data(answer->data, answer->size);
        fputs(end, stdout);
    }
    ingest_buffer_free(answer);
    return status;
}

ingest_status check_output(ingest_error *err)
{
    return ferror(stdout) ? ingest_fail(err, INGEST_ERR_IO, "cannot write to standard output")
                          : INGEST_OK;
}

ingest_status write_file(const char *path, const char *mode, const ingest_buffer *content,
                         ingest_error *err)
{
    FILE *file = fopen(path, mode);
    bool written = file && fwrite(content->data, 1, content->size, file) == content->size;
    if (file && fclose(file) == 0 && written)
        return INGEST_OK;
    return ingest_fail(err, file ? INGEST_ERR_IO : INGEST_ERR_CONFIG, "cannot write %s: %s", path,
                       strerror(errno));
}

phrase number(int64_t count)
{
    phrase shown = {""};
    if (count >= 1000)
        shown = number(count / 1000);
    size_t size = strlen(shown.text);
    snprintf(shown.text + size, sizeof shown.text - size, size ? ",%03" PRId64 : "%" PRId64,
             size ? count % 1000 : count);
    return shown;
}

phrase counted(int64_t count, const char *noun)
{
    phrase shown = number(count);
    size_t size = strlen(shown.text);
    snprintf(shown.text + size, sizeof shown.text - size, " %s%s", noun, count == 1 ? "" : "s");
    return shown;
}
