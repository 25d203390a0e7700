/* notice.h: something to tell the user about their settings. */
#pragma once

#include "platform/base/arena.h"

enum notice_level {
	NOTICE_ADVICE,	/* for Config and doctor */
	NOTICE_WARNING, /* for every run too */
	NOTICE_FATAL,	/* nothing runs */
};

/* Only the problem is always there; the rest may be NULL. */
struct notice {
	enum notice_level level;
	const char *scope, *file; /* of the document, if it is about one */
	const char *position;	  /* "LINE:COLUMN" */
	const char *subject;	  /* the key or entry */
	const char *problem;
	const char *outcome; /* what Cordon does about it */
	const char *cure;
	const char *unread_key; /* the name in the file that made no entry */
	const char *kind;	/* the same for notices that differ only in their entry */
	size_t more;		/* others of its kind that it stands for */
	bool insistent;		/* a restriction does not hold as written: said even with --quiet */
};

typedef VEC(struct notice) notices;

/* Where, what and the outcome, as in: FILE:3:5: KEY: must be a string; skipped */
const char *notice_text(struct arena *arena, const struct notice *notice);
/* The same, with the cure. */
const char *notice_text_with_cure(struct arena *arena, const struct notice *notice);
/* Whether both say the same of one file. An edit elsewhere in it moves the position. */
bool notice_same(const struct notice *a, const struct notice *b);

/* The first in list of that notice's level, file, subject and kind; or NULL. */
struct notice *notices_find_kind(const notices *list, const struct notice *notice);
/* The list with one notice for each kind in each file. */
notices notices_fold(struct arena *arena, const notices *list);

/* Prints the warnings among them, folded. */
void notices_say(const notices *list, bool quiet);
