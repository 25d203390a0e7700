/* answers.h: carrying out the answer to a command's question, with a way back. */
#pragma once

#include "engine/events/question.h"
#include "engine/session/target.h"

struct panel;

/* A command's question, as it is on the screen. */
struct approval {
	struct panel *owner; /* of the command's project, which need not be the shown one */
	uint64_t id;
	struct question question;
	enum answer_target target;
	const char *entry; /* what the target stands for; NULL unless it asks about a host */
	enum scope scope;
};

void answer_give(const struct approval *approval, enum answer answer);
