/* ask.h: asking git, confined, what its files say. */
#pragma once

#include "platform/base/buffer.h"
#include "platform/base/error.h"

enum git_result {
	GIT_ANSWERED,
	GIT_REFUSED, /* with an error, as the user will get; the answer may be partial */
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
