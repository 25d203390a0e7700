/* patch.h: holding codex's apply_patch to the sandbox's write rules. */
#pragma once

#include "engine/policy/verdict.h"

/* directory is where the patch's relative paths start. */
struct verdict patch_judge(struct arena *arena, const struct settings *settings,
			   const char *directory, const char *patch);
