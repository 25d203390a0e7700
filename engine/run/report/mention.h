/* mention.h: which path an error message is about. These are guesses, for the policy to check. */
#pragma once

#include "engine/run/report/excerpts.h"
#include "platform/sandbox.h"

struct mention {
	strings paths;		 /* as printed, the likeliest first */
	enum file_intent intent; /* FILE_WRITE_OR_CREATE, FILE_CREATE_DIRECTORY or FILE_REMOVE */
};

struct mention mention_find(struct arena *arena, const struct excerpt *excerpt);
