/* server.h: what a panel or "cordon serve" holds for a project's commands. */
#pragma once

#include <sys/queue.h>

#include "engine/events/event.h"
#include "engine/policy/hosts.h"
#include "engine/session/declines.h"
#include "engine/session/link.h"
#include "engine/session/state.h"
#include "engine/settings/settings.h"

enum { MAX_SESSION_PROMPTS = 256, MAX_SESSION_COMMANDS = 4096 };

struct session_command {
	TAILQ_ENTRY(session_command) entry;
	struct session *session;
	struct link *link;
	pid_t pid;
	char *text; /* NULL until it has said hello */
	bool traced;
	uint64_t started_ms;
	uint64_t run; /* as in its events */
};

struct session_prompt {
	TAILQ_ENTRY(session_prompt) entry;
	struct arena arena;
	uint64_t id;
	pid_t pid; /* of the first to ask */
	uint64_t opened_ms;
	struct question question;
	enum answer answer; /* once closed; ANSWER_NONE unless it got one of its own in time */
	struct session *session;
	struct alarm *expiry; /* runs from when it is first in the queue */
	VEC(struct prompt_waiter {
		struct session_command *command;
		uint64_t id;
		uint16_t port;
	}) waiters;
};

/* commands_changed and event may be NULL. */
struct session_hooks {
	void *context;
	void (*commands_changed)(void *context);
	void (*prompt_opened)(void *context, const struct session_prompt *prompt);
	/* Answered or withdrawn. It is off the queue already, and is freed afterwards. */
	void (*prompt_closed)(void *context, const struct session_prompt *prompt);
	void (*event)(void *context, const struct event *event);
	/* A lobby's: the session that takes a command of that project; or NULL. */
	struct session *(*route)(void *context, const char *project);
};

struct session {
	uv_loop_t *loop;
	struct session_hooks hooks;
	char *name;
	bool owns_project; /* if not, only the commands that we start join */
	int listener;
	struct watch *watch;
	struct alarm *retry;
	struct shared_state state;
	TAILQ_HEAD(, session_command) commands;
	TAILQ_HEAD(, session_prompt) prompts;
	size_t command_count, prompt_count;
	uint64_t last_prompt_id;
	struct declines declines;
	unsigned expiries; /* prompts in a row that nobody answered in time */
};

struct session *session_open(uv_loop_t *loop, const struct settings *settings,
			     const struct session_hooks *hooks, struct error *err);
/* One that leaves the project's name free, and gets its commands from a lobby. */
struct session *session_open_guest(uv_loop_t *loop, const struct settings *settings,
				   const struct session_hooks *hooks, struct error *err);
/* One that grants nothing yet; with a route hook, a lobby. NULL if the name is taken. */
struct session *session_listen(uv_loop_t *loop, const char *name,
			       const struct session_hooks *hooks);
void session_close(struct session *session);

/* Borrows the session's lists. */
struct host_grants session_grants(const struct session *session);
/* Adds the entry to one of the state's lists of hosts, and tells the commands. */
void session_grant(struct session *session, strings *list, const char *entry);
/* Ends that approval, for a host those of its ports too, and closes the connections. */
void session_revoke_host(struct session *session, const char *entry);
void session_set_mode(struct session *session, enum permission_mode mode);
void session_add_directory(struct session *session, const char *path);
void session_remove_directory(struct session *session, const char *path);
/* Goes back to an earlier state, and closes the connections whose approval that ends. */
void session_restore(struct session *session, const struct shared_state *state);
/* Closes the connections that the entry matches. */
void session_close_host(struct session *session, const char *entry);
/* What has just had a No is asked about again. */
void session_forget_declines(struct session *session);
void session_stop_command(struct session *session, pid_t pid);
/* Publishes a port that the command listens on, or stops. An EVENT_PORT says how it went. */
void session_publish_port(struct session *session, pid_t pid, uint16_t port, bool wanted);
