/* secrets.h: one command's masked credentials: what it sees, and what the proxy puts back. */
#pragma once

#include "engine/policy/paths.h"
#include "engine/secrets/mask.h"

struct masked_variable {
	const char *name;
	const char *value; /* NULL: removed */
};

struct secrets {
	struct arena arena;
	struct arena vault; /* the real values, and the swaps */
	struct injection injection;
	VEC(struct masked_variable) variables;
	VEC(struct notice) warnings;
};

/* Adds the rules for masked files to paths, which then borrows from secrets. Free it either way. */
bool secrets_prepare(struct secrets *secrets, struct paths *paths,
		     const unsigned char key[SENTINEL_KEY_SIZE], struct error *err);
/* Wipes the real values, for a caller that only shows what a command would see. */
void secrets_forget(struct secrets *secrets);
void secrets_free(struct secrets *secrets);
