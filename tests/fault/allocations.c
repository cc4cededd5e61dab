/* The linker sends the library's allocations here, and hooks send cJSON's. */
#include "fault.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <stdlib.h>

void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *memory, size_t size) __asm__("__real_realloc");
char *real_strdup(const char *text) __asm__("__real_strdup");
void *faulty_malloc(size_t size) __asm__("__wrap_malloc");
void *faulty_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *faulty_realloc(void *memory, size_t size) __asm__("__wrap_realloc");
char *faulty_strdup(const char *text) __asm__("__wrap_strdup");

static bool fails(void)
{
    if (!fault_fails_allocation())
        return false;
    errno = ENOMEM;
    return true;
}

void *faulty_malloc(size_t size)
{
    return fails() ? nullptr : real_malloc(size);
}

void *faulty_calloc(size_t count, size_t size)
{
    return fails() ? nullptr : real_calloc(count, size);
}

void *faulty_realloc(void *memory, size_t size)
{
    return fails() ? nullptr : real_realloc(memory, size);
}

char *faulty_strdup(const char *text)
{
    return fails() ? nullptr : real_strdup(text);
}

__attribute__((constructor)) static void hook_cjson(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){faulty_malloc, free});
}
