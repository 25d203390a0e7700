/* prompt.h: the words of each question. */
#pragma once

#include "engine/events/question.h"

struct prompt_option {
	enum answer answer;
	const char *label; /* starts with its digit */
};

/* Everything in it is escaped. */
struct prompt_text {
	const char *title;
	strings lines;
	const char *question;
	VEC(struct prompt_option) options;
};

struct prompt_text prompt_text(struct arena *arena, const struct question *question);
