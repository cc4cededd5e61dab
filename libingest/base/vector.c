#include "base/vector.h"

/* A set bit puts its place in the byte after those of the set bits below it. */
#define PLACE(bits, place)                       \
    ((uint64_t)((bits) >> (place) & 1) * (place) \
     << 8 * __builtin_popcount((bits) & ((1 << (place)) - 1)))
#define PLACES(bits)                                                                      \
    (PLACE(bits, 1) | PLACE(bits, 2) | PLACE(bits, 3) | PLACE(bits, 4) | PLACE(bits, 5) | \
     PLACE(bits, 6) | PLACE(bits, 7))
#define PLACES_4(first) PLACES(first), PLACES((first) + 1), PLACES((first) + 2), PLACES((first) + 3)
#define PLACES_16(first) \
    PLACES_4(first), PLACES_4((first) + 4), PLACES_4((first) + 8), PLACES_4((first) + 12)
#define PLACES_64(first) \
    PLACES_16(first), PLACES_16((first) + 16), PLACES_16((first) + 32), PLACES_16((first) + 48)

const uint64_t ig_bit_places[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128), PLACES_64(192)};
