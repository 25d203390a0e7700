/* ask.h: asking git, confined, what its files say. */
#pragma once

#include <string.h>

#include "platform/base/buffer.h"
#include "platform/base/error.h"

enum git_result {
	GIT_ANSWERED,
	GIT_REFUSED, /* it ended with an error, as it will for the user; the answer may be partial
		      */
	GIT_MISSING, /* none is installed */
	GIT_FAILED,  /* it could not be asked, and err says why */
};

struct git_question {
	const char *const *arguments; /* ends with NULL */
	int input;		      /* -1 for none */
	const char *root;	      /* the checkout to ask in; NULL for no repository */
	const char *home;	      /* whose configuration counts; NULL for nobody's */
	const char *edits; /* a directory of ours in which it may write, and starts; or NULL */
};

enum git_result git_ask(const struct git_question *question, struct buffer *answer,
			struct error *err);
/* The git that is asked, or NULL. */
const char *git_program(struct arena *arena);

/* Visits each record of an answer that git ended with NULs. */
#define git_each_record(record, answer)                                                            \
	for (const char *record = (answer)->data;                                                  \
	     record != NULL && record < (answer)->data + (answer)->length;                         \
	     record += strlen(record) + 1)
