#ifndef IG_BASE_INLINE_H
#define IG_BASE_INLINE_H

/*
 * For a body that takes on each caller's constants and instruction set. Not for a function that is
 * passed by pointer: at -Og, GCC may fail to compile the call.
 */
#define IG_INLINE static inline __attribute__((always_inline))

#endif
