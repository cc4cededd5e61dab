/* Numbers the distinct values of a column chunk. */
#ifndef IG_PARQUET_DICTIONARY_H
#define IG_PARQUET_DICTIONARY_H

#include "base/buffer.h"
#include "parquet/format.h"
#include "parquet/ruler.h"

enum { IG_PQ_SLICE = 1024 };

/* Some rows of a string vector. */
typedef struct ig_pq_strings {
    const char *text;
    const int32_t *starts, *ends;
    size_t readable; /* bytes of `text` */
} ig_pq_strings;

/* Start from zeros and a `width`. When memory runs out, `plain` has failed. */
typedef struct ig_pq_dictionary {
    size_t width; /* 4 or 8; 0 for strings */
    uint32_t count;
    ingest_buffer plain;  /* the entries as their page holds them, with slack */
    ingest_buffer places; /* where in `plain` each string is, as uint32_t */
    uint32_t *slots;      /* an entry's index plus one */
    unsigned slot_bits;
    uint32_t hashed; /* how many entries are in `slots` */
    size_t longest;  /* string */

    /* Numbers that lie on the ruler are found by their marks instead. */
    ig_pq_ruler ruler;
    uint32_t *marked;       /* as `slots`, with a last one that stays 0 */
    uint32_t longest_ruler; /* set with `width` */
    uint32_t ruled_at;      /* the count when a ruler was last looked for */
} ig_pq_dictionary;

/* These write the indices of 1 to IG_PQ_SLICE values. False if it can take no more. */
bool ig_pq_index_numbers(ig_pq_dictionary *dictionary, const char *values, size_t count,
                         uint32_t *indices);
bool ig_pq_index_strings(ig_pq_dictionary *dictionary, const ig_pq_strings *strings, size_t count,
                         uint32_t *indices);

/* An entry as a PLAIN value. */
const char *ig_pq_dictionary_entry(const ig_pq_dictionary *dictionary, uint32_t index,
                                   size_t *size);

size_t ig_pq_dictionary_memory(const ig_pq_dictionary *dictionary);

/* Forget the entries. Only the second gives the memory back. */
void ig_pq_dictionary_clear(ig_pq_dictionary *dictionary);
void ig_pq_dictionary_free(ig_pq_dictionary *dictionary);

#endif
