/* secret_edit.h: the changes to the settings that mask or hide a secret. */
#pragma once

#include "engine/settings/save.h"

/* What a person has typed. */
struct secret_draft {
	const char *name; /* of a variable, or a path from the working directory */
	bool is_file;
	strings hosts; /* with none it is hidden, unless one of the next two is set */
	bool must_mask, masks_for_all;
	const char *part;			 /* a pattern, or empty */
	enum scope scope;			 /* for what a repository may set */
	const struct settings_change *replacing; /* deletes the entry that is edited; or NULL */
	const char *old_json; /* of a mask that is edited, whose other fields stay; or NULL */
};

struct secret_edit {
	struct settings_change entry; /* and for a mask, what it cannot work without */
	struct settings_change allowed;
	strings unlisted; /* the hosts in that */
	bool mask, turns_tls_on;
	const char *target;
	struct notice objection; /* NOTICE_ADVICE if the draft is merely incomplete */
};

/* Saves nothing. False if there is an objection. */
bool secret_edit_prepare(struct arena *arena, const struct settings *settings,
			 const struct secret_draft *draft, struct secret_edit *result);
