#include "support/allocations.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *memory, size_t size) __asm__("__real_realloc");
void *failing_malloc(size_t size) __asm__("__wrap_malloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *failing_realloc(void *memory, size_t size) __asm__("__wrap_realloc");

static atomic_long until_failure;

void fail_allocation(long count)
{
    until_failure = count;
}

bool stop_failing_allocations(void)
{
    return atomic_exchange(&until_failure, 0) <= 0;
}

bool allocation_fails(void)
{
    if (--until_failure)
        return false;
    errno = ENOMEM;
    return true;
}

void *failing_malloc(size_t size)
{
    return allocation_fails() ? nullptr : real_malloc(size);
}

void *failing_calloc(size_t count, size_t size)
{
    return allocation_fails() ? nullptr : real_calloc(count, size);
}

void *failing_realloc(void *memory, size_t size)
{
    return allocation_fails() ? nullptr : real_realloc(memory, size);
}
