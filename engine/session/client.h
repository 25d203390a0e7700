/* client.h: a command's line to a person: its project's session, else its own terminal. */
#pragma once

#include <uv.h>

#include "engine/events/event.h"
#include "engine/events/question.h"
#include "engine/session/protocol.h"
#include "engine/session/state.h"

enum { MAX_OPEN_QUESTIONS = 32 }; /* for one command; past that, hosts are refused unasked */

enum session_status {
	SESSION_NONE,
	SESSION_ANSWERED,
	SESSION_SILENT, /* it is there, but has not sent its state */
	SESSION_LOST,	/* it ended before it did */
};

struct client_hooks {
	void *context;
	/* Fills in who we are. */
	void (*introduce)(void *context, struct message *hello);
	void (*state_changed)(void *context);
	void (*answered)(void *context, const struct question *question, enum answer answer);
	void (*close_host)(void *context, const char *entry);
	void (*stop)(void *context);
	/* A question is about to take the terminal, or has given it back. */
	void (*terminal_lent)(void *context, bool lent);
	void (*publish)(void *context, uint16_t port, bool wanted); /* may be NULL */
	/* A question has gone to the session, and no other was open. */
	void (*began_to_wait)(void *context, const struct question *question);
	void (*forget_declines)(void *context); /* may be NULL */
};

struct client;

/* Without a name: the project's own session, else its repository's, else the one for all. */
struct client *client_create(uv_loop_t *loop, const struct places *places, const char *name,
			     bool may_ask, const struct client_hooks *hooks);
void client_destroy(struct client *client);
/* From now on only a session is asked. */
void client_shun_terminal(struct client *client);

/* Joins the session if one is open and we have not. Returns whether we are in one. */
bool client_join(struct client *client);
/* Joins, and waits two seconds at most for what the session shares. */
enum session_status client_connect(struct client *client);
/* After SESSION_SILENT: waits on, up to total_ms in all. */
enum session_status client_keep_waiting(struct client *client, uint64_t total_ms);
/* Names the session for a person. */
const char *client_describe_session(struct arena *arena, const struct client *client);
bool client_in_session(const struct client *client);
const struct shared_state *client_state(const struct client *client);

/* Whether anybody is there to ask. */
bool client_can_ask(struct client *client);
/* Returns false, and never calls back, if nobody can be asked. */
bool client_ask(struct client *client, const struct question *question);
bool client_is_asking_about(const struct client *client, const char *host);
/* About a request whose question has that key. */
bool client_is_asking(const struct client *client, const char *key);
/* Asks, and waits for the answer. */
enum answer client_ask_now(struct client *client, const struct question *question);
/* Withdraws what is open, as the command has ended. */
void client_withdraw(struct client *client);

/* Tells the session, unless it is far behind and the event is no warning or status. */
void client_report(struct client *client, const struct event *event);
