/* A first look at files: whether someone is still writing one, and where it pays, its hash. */
#ifndef IG_ENGINE_LOOK_H
#define IG_ENGINE_LOOK_H

#include "engine/lot.h"

/*
 * Those that are `in_memory` are read to `room`, one after the other, which must hold them. A file
 * that cannot be looked at is settled.
 */
void ig_look(ig_lot *lot, ig_list files, char *room, unsigned lanes);

/* The room that this needs. */
size_t ig_look_size(ig_list files);

#endif
