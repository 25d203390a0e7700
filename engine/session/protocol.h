/* protocol.h: the messages between a session and one command. */
#pragma once

#include "engine/events/question.h"
#include "engine/settings/places.h"

/* An idle run's only wake-up, rarer than once a second: it joins, and reports its bytes. */
enum { PROGRESS_EVERY_MS = 1250 };

enum message_type {
	MESSAGE_HELLO,	/* from the command, first: project, command, traced, run */
	MESSAGE_ASK,	/* id, question */
	MESSAGE_EVENT,	/* event */
	MESSAGE_STATE,	/* from the session: state */
	MESSAGE_ANSWER, /* id, answer */
	MESSAGE_CLOSE,	/* host: an entry whose connections must end */
	MESSAGE_STOP,
	MESSAGE_PUBLISH, /* port, wanted */
	MESSAGE_REJUDGE, /* id: of a question that needs no answer now */
	MESSAGE_FORGET,	 /* the Noes of the last seconds */
	MESSAGE_NEWS,	 /* from the command: an event of a kind that 0.1.0 would show blank */
	MESSAGE_UNKNOWN, /* from a later release, and skipped */
};

struct message {
	enum message_type type;
	const char *project, *command, *host;
	bool traced, wanted;
	uint16_t port;
	uint64_t id, run;
	enum answer answer;
	const struct question *question;
	const struct event *event;
	const struct shared_state *state;
};

cJSON *message_to_json(const struct message *message);
/* False if it is no message, or one of another version of the protocol. */
bool message_from_json(struct arena *arena, const cJSON *json, struct message *message);

/* Where a project's session listens. */
const char *session_name(struct arena *arena, const struct places *places);

/* Where a panel serves a repository's other worktrees; NULL outside a repository. */
const char *session_name_for_worktrees(struct arena *arena, const struct places *places);
/* Where "cordon --all" listens. */
const char *session_name_for_all(struct arena *arena);
