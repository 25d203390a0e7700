/* question.h: what a person is asked, and what they can answer. */
#pragma once

#include "platform/base/json.h"

enum question_kind { QUESTION_HOST, QUESTION_COMMAND, QUESTION_REQUEST, QUESTION_CONFIRM };

struct question {
	enum question_kind kind;
	uint64_t expires_ms; /* after which the answer is No; 0: never */
	bool can_remember;
	const char *command;

	/* QUESTION_HOST */
	const char *host, *process;
	uint16_t port;
	bool can_limit;	 /* the command could hold the host to reading */
	bool can_narrow; /* it knows "once", and approvals of a port or a domain; 0.1.0 does not */
	bool needs_user_scope; /* a rule in the project's files would not count for it */
	const char *file;      /* where it would save a rule itself */

	/* QUESTION_REQUEST, with host, process, port and reason. Both are empty for a tunnel. */
	const char *method, *path;
	bool writes;
	const char *key; /* the same for all that one answer covers */

	/* QUESTION_COMMAND */
	const char *reason;
	bool sandboxed;
	strings hosts, rules, prefix_rules;

	/* QUESTION_CONFIRM */
	const char *title, *text;
	strings lines;
};

/* From the one that allows least to the one that allows most. */
enum answer {
	ANSWER_NONE, /* nobody could be asked, or the time ran out */
	ANSWER_NO,
	ANSWER_NEVER, /* a host, and a deny is saved */
	ANSWER_READS, /* a host, for reading only. To any other question it is a No */
	ANSWER_ONCE,  /* a host, for the connections that wait for the port asked about */
	ANSWER_YES,
	ANSWER_ALWAYS,
	ANSWER_ALWAYS_PREFIX, /* save the wider rules that the question offers */
};

const char *answer_name(enum answer answer);
/* ANSWER_NO for anything unknown. */
enum answer answer_find(const char *name);
bool answer_saves_rule(enum answer answer);
/* The plain Yes or No of an answer that saves a rule; any other as it is. */
enum answer answer_without_rule(enum answer answer);

struct question question_confirm(const char *title, strings lines, const char *text);
/* Offers to create the directory that a write grant names. */
struct question question_create_directory(struct arena *arena, const char *path);
/* Whether it asks about that host. */
bool question_is_about(const struct question *question, const char *host);

/* Its form for a session, and for the client of "cordon serve". */
cJSON *question_to_json(const struct question *question);
/* Takes any object, and copies its text. */
struct question question_from_json(struct arena *arena, const cJSON *json);
struct question question_copy(struct arena *arena, const struct question *question);
