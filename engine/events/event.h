/* event.h: one decision or observation, for the log and the session. */
#pragma once

#include <time.h>

#include "platform/base/json.h"

enum { EVENT_VERSION = 1 }; /* of the JSON form, which the log stores */

enum event_kind {
	EVENT_HOST,
	EVENT_FILE,
	EVENT_SOCKET,
	EVENT_COMMAND,
	EVENT_GUARD,
	EVENT_PORT, /* of a command's server; a note says whether it listens (open) */
	EVENT_RUN,  /* a command has started (open), or ended */
	EVENT_UNKNOWN,
};

enum event_verdict {
	VERDICT_ALLOW,
	VERDICT_DENY,
	VERDICT_FAILED,
	VERDICT_NOTE,
	VERDICT_CLOSED, /* sums up all of a command's connections to one target */
	VERDICT_UNKNOWN,
};

struct event {
	time_t time;
	pid_t pid;
	uint64_t run; /* when its run began, in ms since 1970; 0 from release 0.1.0 */
	enum event_kind kind;
	enum event_verdict verdict;
	const char *command, *target, *process, *reason;
	const char *rule; /* the entry that decided, or NULL */
	const char *cure; /* of a refusal that has no proposal, or NULL */

	/* EVENT_HOST; port and open also for EVENT_PORT */
	const char *host;    /* NULL if it is malformed */
	const char *address; /* that it resolved to, if that is why it was refused; else NULL */
	uint16_t port;
	uint64_t connection; /* for news of a single one; else 0 */
	bool open;
	uint64_t sent, received;
	const char *method, *path; /* of one request, without its query; else NULL */
	int status;		   /* that it was answered with; 0: none */

	uint16_t published; /* EVENT_PORT: the host's port that leads to it; 0: none */

	/* EVENT_RUN, once it has ended */
	int exit_status; /* as a shell gives it */
	uint64_t duration_ms;

	bool inferred;	/* EVENT_FILE: from the command's output, not seen to happen */
	bool sandboxed; /* EVENT_COMMAND */

	struct {
		const char *key; /* NULL: none */
		const char *value, *create;
	} proposal; /* the setting that would cover a refusal */
};

/* In ms since 1970. */
uint64_t event_clock(void);

const char *event_verdict_name(enum event_verdict verdict);

/* Whether it is news of a port that the command itself listens on. */
bool event_is_listener(const struct event *event);

cJSON *event_to_json(const struct event *event);
/* Takes any object, and copies its text. */
struct event event_from_json(struct arena *arena, const cJSON *json);
struct event event_copy(struct arena *arena, const struct event *event);

/* Its target, with the method and path of a request. */
const char *event_subject(struct arena *arena, const struct event *event);
/* One escaped line for a person. */
const char *event_line(struct arena *arena, const struct event *event);
/* HH:MM:SS in local time, with the date before it if wanted. */
const char *event_time(struct arena *arena, const struct event *event, bool with_date);
