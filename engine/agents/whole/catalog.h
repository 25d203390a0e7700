/* catalog.h: all that Cordon knows of each agent that it can run whole, besides its profile. */
#pragma once

#include "engine/settings/settings.h"

enum { MAX_AGENT_DIRECTORIES = 4 };

/* A directory that an agent writes to. The lists have spaces between names that start there. */
struct agent_directory {
	const char *variable; /* that moves it */
	const char *usual;    /* where it is otherwise, below the home directory */
	const char *name;     /* of the private one */
	const char *links;    /* the user's files that it only reads; the last part may have a * */
	const char *copies;   /* the user's files that it also writes */
	const char *login;    /* each FILE, or FILE:KEY with dots in KEY */
	const char *trusted;  /* a linked file in which the copies record trust, by "PATH: */
	const char *at_home;  /* files that lie in the home directory, unless variable is set */
	/* Where other programs share the directory: the agent's part, which * does not match. */
	const char *part;
	/* If that part is to be read-only: the one file that the agent insists on finding there. */
	const char *needed;
};

struct agent_kind {
	const char *name; /* of its program and its profile */
	struct agent_directory directories[MAX_AGENT_DIRECTORIES];

	const char *sandbox_key;      /* in a copied file: turns its own sandbox on */
	const char *worktree_options; /* with which it adds a worktree in .claude */
	const char *url_variables;    /* that point it at another model */
	/* The URLs of models that the user's own configuration names. May be NULL. */
	strings (*configured_urls)(struct arena *arena, const struct agent_kind *kind,
				   const struct places *places);
	/* Words to put before the user's, mostly to turn its own sandbox off. May be NULL. */
	strings (*arguments)(struct arena *arena, const struct agent_kind *kind,
			     const struct settings *settings, const strings *given,
			     const char **warning);
	/* Whether that text of a log-in file is no more than a log-in. May be NULL. */
	bool (*is_plain_login)(const char *text);
};

/* The last has no name. */
extern const struct agent_kind agent_kinds[];

#define agent_directories_each(each, kind)                                                         \
	for (const struct agent_directory *each = (kind)->directories;                             \
	     each < (kind)->directories + MAX_AGENT_DIRECTORIES && each->variable != NULL; each++)

/* NULL if there is none of that name. */
const struct agent_kind *agent_kind_find(const char *name);
/* Where the agent has that file when it runs outside Cordon. */
const char *agent_host_path(struct arena *arena, const struct places *places,
			    const struct agent_directory *directory, const char *name);
