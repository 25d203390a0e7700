/* overview.h: the whole policy as rows, for the Config tab and "cordon config" alike. */
#pragma once

#include "engine/explain/findings.h"
#include "engine/policy/hosts.h"
#include "engine/policy/paths.h"

enum row_tone { TONE_PLAIN, TONE_MUTED, TONE_CAUTION, TONE_FAULT };

struct overview_row {
	const char *text, *note;
	const char *detail; /* the whole story, where the note is too short for it; or NULL */
	const struct entry *entry;
	enum row_tone tone;
	const char *cure; /* for a fault or a caution; or NULL */
	bool nested;	  /* a match of the glob above */
	const char *session_host, *session_directory;
};

struct overview_section {
	const char *title;
	enum key_id key;   /* what "add" means here; KEY_COUNT for anything */
	const char *empty; /* what to say when there are no rows; NULL hides the section then */
	VEC(struct overview_row) rows;
	bool leads; /* it stays at the top, however the others are ordered */
};

typedef VEC(struct overview_section) overview;

/* Borrows from paths and its settings. Text is not escaped. */
overview overview_build(struct arena *arena, const struct paths *paths, const findings *found);
/* A copy of the section, with a session's approvals first if it is the one for allowed hosts. */
struct overview_section overview_with_grants(struct arena *arena,
					     const struct overview_section *section,
					     const struct host_grants *grants);
/* Whether the section for that list of paths has a row for the rule. */
bool overview_lists_rule(const struct paths *paths, const struct path_rule *rule,
			 enum key_id section);

/* The text, with the cure if there is one. */
const char *overview_row_text(struct arena *arena, const struct overview_row *row);
/* As in "sandbox on" and "auto-allow"; with the sandbox off, only that. */
strings overview_mode(struct arena *arena, const struct settings *settings);
