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
};

/* Where, what and the outcome, as in: FILE:3:5: KEY: must be a string; skipped */
const char *notice_text(struct arena *arena, const struct notice *notice);
/* The same, with the cure. */
const char *notice_text_with_cure(struct arena *arena, const struct notice *notice);
/* Whether both say the same of one file. An edit elsewhere in it moves the position. */
bool notice_same(const struct notice *a, const struct notice *b);
