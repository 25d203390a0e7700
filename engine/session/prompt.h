/* prompt.h: the words of each question. */
#pragma once

#include "engine/events/question.h"

struct prompt_option {
	enum answer answer;
	const char *label; /* starts with its key */
};

typedef VEC(struct prompt_option) prompt_options;

/* Everything in it is escaped. */
struct prompt_text {
	const char *title;
	strings lines;
	const char *question;
	prompt_options options;
	prompt_options shortcuts; /* answers that only their key gives */
	const char *controls;	  /* keys that change the prompt, and answer nothing; or NULL */
	bool offers_rule;	  /* one of the options saves one */
};

struct prompt_text prompt_text(struct arena *arena, const struct question *question);

/* For a session: a host's answer covers entry, and a rule is saved in file. */
struct prompt_text prompt_text_for(struct arena *arena, const struct question *question,
				   const char *entry, const char *file);
