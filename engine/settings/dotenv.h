/* dotenv.h: a .env file, as python-dotenv reads it. */
#pragma once

#include "platform/base/arena.h"

struct binding {
	const char *name;
	const char *value; /* with escapes and ${NAME} resolved */
	const char *fault; /* why there is no value, as the rest of a sentence about the name */
	size_t offset;
};

typedef VEC(struct binding) bindings;

/* In the file's order. ${NAME} is an earlier binding, or else a variable of the environment. */
bindings dotenv_parse(struct arena *arena, const char *text);
