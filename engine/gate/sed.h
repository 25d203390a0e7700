/* sed.h: whether a sed command does no more than edit the files that it is given. */
#pragma once

#include "engine/gate/invocation.h"

/* Collects its file operands. False if an option or a script could do more than edit them. */
bool sed_files(struct arena *arena, const struct invocation *invocation, words *files);
