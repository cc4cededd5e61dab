/* Finding where records end by counting the brackets outside strings. It checks no syntax. */
#ifndef IG_FORMAT_JSON_DEPTH_H
#define IG_FORMAT_JSON_DEPTH_H

#include <stddef.h>

typedef struct ig_json_extent {
    size_t size; /* up to the last bracket that left none open; 0 if there is none */
    bool closed; /* that bracket had no opener, so it ends the array around the records */
} ig_json_extent;

/* `text` starts outside any string or record, and 64 zero bytes follow it. */
ig_json_extent ig_json_whole_records(const char *text, size_t size);

/* The same, whatever the processor has. */
ig_json_extent ig_json_whole_records_portably(const char *text, size_t size);

#endif
