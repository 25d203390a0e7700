/* overlayfs.h: creating overlays, for layers and stages. */
#pragma once

#include <stdint.h>

#define OVERLAY_ORIGIN "user.overlay.origin"
#define OVERLAY_OPAQUE "user.overlay.opaque"

/*
 * A new, unattached overlay of the directories in lower, which has the top one first and ends with
 * -1; or -1. slot is a directory for it alone, on upper's mount.
 */
int overlay_create(const int *lower, int upper, int slot, unsigned attributes);
/* Frees some of what earlier overlays have left in slot: more, the longer this one has lasted. */
void overlay_tidy(int slot, uint64_t mounted_at);
