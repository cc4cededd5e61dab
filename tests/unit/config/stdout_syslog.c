/* Linked in place of the C library's syslog, so that tests never reach the system's logger. */
#include <stdarg.h>
#include <stdio.h>

void openlog(const char *, int, int)
{
}

__attribute__((format(printf, 2, 3))) void syslog(int, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vprintf(format, values);
    va_end(values);
    putchar('\n');
}

void closelog(void)
{
}
