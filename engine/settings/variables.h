/* variables.h: the variables in a path. Their values come from the launch environment alone. */
#pragma once

#include "engine/settings/places.h"

/* For the start of a path. The value starts with "~" or "//"; NULL if it is not set to a path. */
const char *leading_variable(struct arena *arena, const struct places *places, const char *name);
/* USER, LOGNAME or UID, which may stand anywhere; NULL for any other. */
const char *account_variable(struct arena *arena, const char *name);

struct expanded {
	const char *base; /* what the leading variable names, which is never a glob; or NULL */
	const char *rest;
	const char *unset; /* the leading variable, if it names nothing */
};

/* The one meaning of a grant's text, in which $NAME or ${NAME} is a whole component. */
struct expanded path_expand_variables(struct arena *arena, const struct places *places,
				      const char *text);
