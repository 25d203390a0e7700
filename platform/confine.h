/* confine.h: giving up everything but the descriptors that are open. */
#pragma once

#include "platform/base/error.h"

/*
 * Leaves the caller, which must have one thread, with no files, no network and no capabilities,
 * and with only the system calls that relaying bytes takes. It ends when its parent does.
 */
bool process_confine(struct error *err);
