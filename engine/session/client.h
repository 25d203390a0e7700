/* client.h: a command's line to a person: its project's session, else its own terminal. */
#pragma once

#include "engine/secrets/mask.h"
#include "engine/session/prompt.h"

enum { MAX_OPEN_QUESTIONS = 32 }; /* for one command; past that, hosts are refused unasked */

/* What a session shares with its commands. */
struct shared_state {
	struct arena arena;
	strings approved, directories;
	const char *mode; /* NULL: as the settings say */
	bool allow_bypass;
	unsigned char key[SENTINEL_KEY_SIZE];
};

struct client_hooks {
	void *context;
	/* Who we are, for the session: adds "command" and "traced". */
	void (*introduce)(void *context, cJSON *hello);
	void (*state_changed)(void *context);
	void (*answered)(void *context, const cJSON *question, enum answer answer);
	void (*close_host)(void *context, const char *entry);
	void (*stop)(void *context);
	/* A question is about to take the terminal, or has given it back. */
	void (*terminal_lent)(void *context, bool lent);
};

struct client;

struct client *client_create(uv_loop_t *loop, const char *name, bool may_ask,
			     const struct client_hooks *hooks);
void client_destroy(struct client *client);

/* Joins the session if one is open and we have not. Returns whether we are in one. */
bool client_join(struct client *client);
/* Waits, briefly, for what the session shares. */
void client_await_state(struct client *client);
bool client_in_session(const struct client *client);
const struct shared_state *client_state(const struct client *client);

/* Whether anybody is there to ask. */
bool client_can_ask(struct client *client);
/* Takes the question. Returns false, and never calls back, if nobody can be asked. */
bool client_ask(struct client *client, cJSON *question);
bool client_is_asking_about(const struct client *client, const char *host);
/* Takes the question, and waits for the answer. */
enum answer client_ask_now(struct client *client, cJSON *question);
/* Withdraws what is open, as the command has ended. */
void client_withdraw(struct client *client);

/* Tells the session, unless it is far behind. */
void client_report(struct client *client, const cJSON *event);

/* Adds a session's mode and, if wanted, its directories. Returns whether that changed anything. */
bool shared_state_apply(struct arena *arena, const struct shared_state *state,
			struct settings_options *options, bool directories);
/* For a question that runs nothing: applies the open session's state, if there is one. */
bool session_consult(struct arena *arena, struct settings_options *options, strings *approved);
