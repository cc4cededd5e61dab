/* Makes one allocation fail, in a program that has failing_allocations_dep. */
#ifndef TESTS_ALLOCATIONS_H
#define TESTS_ALLOCATIONS_H

/* Fail the `count`th allocation from now. */
void fail_allocation(long count);

/* Whether that allocation was reached. */
bool stop_failing_allocations(void);

/* Count an allocation, for a library that has an allocator of its own. */
bool allocation_fails(void);

#endif
