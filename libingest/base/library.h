/*
 * Libraries that are loaded when first needed. Linked, libcurl, libpq and libarchive bring some 35
 * others, whose loading takes longer than all the rest of a small run.
 */
#ifndef IG_BASE_LIBRARY_H
#define IG_BASE_LIBRARY_H

#include <ingest/common.h>

/* For a list of F(prefix, name): a struct's pointer to each function, and all their names. */
#define IG_FUNCTION_SLOT(prefix, name) typeof(prefix##name) *(name);
#define IG_FUNCTION_NAME(prefix, name) #prefix #name "\0"

/* Fill the struct `slots` with the functions of `file`, which stays loaded. */
ingest_status ig_library_bind(const char *file, const char *names, void *slots, ingest_error *err);

#endif
