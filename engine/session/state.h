/* state.h: what a session shares with its commands. */
#pragma once

#include "engine/secrets/mask.h"

struct shared_state {
	struct arena arena;
	strings approved, directories;
	strings read_only; /* hosts that are approved for reading */
	const char *mode;  /* NULL: as the settings say */
	const char *where; /* for a person who has to find it; or NULL */
	bool allow_bypass;
	unsigned char key[SENTINEL_KEY_SIZE];
};

/* Adds a session's mode and, if wanted, its directories. */
void shared_state_apply(struct arena *arena, const struct shared_state *state,
			struct settings_options *options, bool directories);

/* Frees what copy held. */
void shared_state_copy(struct shared_state *copy, const struct shared_state *state);

/* For a session that has ended: drops what it allowed, and keeps a mode that restricts. */
void shared_state_end_grants(struct shared_state *state);
