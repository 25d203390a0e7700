/* client.c: a command's line to a person: its project's session, else its own terminal. */
#include "engine/session/client.h"

#include <string.h>

#include "engine/session/link.h"
#include "engine/session/tty_prompt.h"
#include "platform/base/clock.h"
#include "platform/base/random.h"
#include "platform/base/text.h"
#include "platform/socket.h"
#include "platform/terminal.h"

enum { PATIENCE_MS = 2000, RETRY_MS = 100 };

struct open_question {
	uint64_t id;
	struct arena arena;
	struct question question;
	bool on_terminal;
};

struct client {
	uv_loop_t *loop;
	struct arena arena;
	const char *project;
	strings names; /* of the sessions to try, in order */
	bool may_ask;
	struct client_hooks hooks;
	struct link *link;
	pid_t session_pid;
	bool queue_full; /* a session listens, but has no room for our connection */
	bool has_state;
	struct shared_state state;
	struct open_question open[MAX_OPEN_QUESTIONS];
	size_t open_count;
	uint64_t last_id, prompt_id;
	struct tty_prompt *prompt;
	enum answer last_answer;
	bool settled, shuns_terminal;
};

struct client *client_create(uv_loop_t *loop, const struct places *places, const char *name,
			     bool may_ask, const struct client_hooks *hooks) {
	struct client *client = xcalloc(1, sizeof(*client));
	struct arena *arena = &client->arena;

	*client = (struct client){.loop = loop, .may_ask = may_ask, .hooks = *hooks};
	client->project = arena_strdup(arena, places->project);
	vec_push(arena, &client->names, arena_copy(arena, name) ?: session_name(arena, places));
	if (name == NULL && places->git.common != NULL)
		vec_push(arena, &client->names, session_name_for_worktrees(arena, places));
	if (name == NULL)
		vec_push(arena, &client->names, session_name_for_all(arena));
	random_bytes(client->state.key, sizeof(client->state.key));
	return client;
}

void client_shun_terminal(struct client *client) {
	client->shuns_terminal = true;
}

static void close_prompt(struct client *client) {
	if (client->prompt == NULL)
		return;
	tty_prompt_close(&client->prompt);
	client->hooks.terminal_lent(client->hooks.context, false);
}

void client_withdraw(struct client *client) {
	close_prompt(client);
	while (client->open_count > 0)
		arena_free(&client->open[--client->open_count].arena);
	client->may_ask = false;
}

void client_destroy(struct client *client) {
	if (client == NULL)
		return;
	client_withdraw(client);
	link_close(&client->link);
	arena_free(&client->state.arena);
	arena_free(&client->arena);
	explicit_bzero(client, sizeof(*client));
	free(client);
}

/* Takes it off the list; the caller frees its arena. */
static bool take_question(struct client *client, uint64_t id, struct open_question *taken) {
	for (size_t i = 0; i < client->open_count; i++) {
		if (client->open[i].id != id)
			continue;
		*taken = client->open[i];
		memmove(&client->open[i], &client->open[i + 1],
			(--client->open_count - i) * sizeof(client->open[0]));
		return true;
	}
	return false;
}

static void settle(struct client *client, uint64_t id, enum answer answer) {
	struct open_question closed;

	if (!take_question(client, id, &closed))
		return;
	if (!closed.question.can_remember)
		answer = answer_without_rule(answer);
	client->settled = true;
	client->last_answer = answer;
	client->hooks.answered(client->hooks.context, &closed.question, answer);
	arena_free(&closed.arena);
}

static void rejudge(struct client *client, uint64_t id) {
	struct open_question closed;

	if (!take_question(client, id, &closed))
		return;
	arena_free(&closed.arena);
	client->hooks.state_changed(client->hooks.context);
}

static void show_next(struct client *client);

static void on_terminal_answer(void *context, enum answer answer) {
	struct client *client = context;

	close_prompt(client);
	settle(client, client->prompt_id, answer);
	show_next(client);
}

static void show_next(struct client *client) {
	for (size_t i = 0; i < client->open_count && client->prompt == NULL; i++) {
		if (client->open[i].on_terminal) {
			client->hooks.terminal_lent(client->hooks.context, true);
			client->prompt_id = client->open[i].id;
			client->prompt = tty_prompt_open(client->loop, terminal_find(),
							 &client->open[i].question,
							 on_terminal_answer, client);
		}
	}
}

static void take_state(struct client *client, const struct shared_state *shared) {
	shared_state_copy(&client->state, shared);
	client->has_state = true;
	client->hooks.state_changed(client->hooks.context);
}

/* A session that dies answers No, and its grants end with it. */
static void lose_session(struct client *client) {
	link_close(&client->link);
	client->has_state = false;
	shared_state_end_grants(&client->state);
	/* The hook for one answer may withdraw the other questions. */
	for (size_t i = client->open_count; i-- > 0;)
		if (i < client->open_count && !client->open[i].on_terminal)
			settle(client, client->open[i].id, ANSWER_NO);
	client->hooks.state_changed(client->hooks.context);
}

static void on_message(void *context, const struct message *message) {
	struct client *client = context;

	if (message == NULL)
		lose_session(client);
	else if (message->type == MESSAGE_STATE)
		take_state(client, message->state);
	else if (message->type == MESSAGE_ANSWER)
		settle(client, message->id, message->answer);
	else if (message->type == MESSAGE_REJUDGE)
		rejudge(client, message->id);
	else if (message->type == MESSAGE_FORGET && client->hooks.forget_declines != NULL)
		client->hooks.forget_declines(client->hooks.context);
	else if (message->type == MESSAGE_CLOSE)
		client->hooks.close_host(client->hooks.context, message->host);
	else if (message->type == MESSAGE_STOP)
		client->hooks.stop(client->hooks.context);
	else if (message->type == MESSAGE_PUBLISH && client->hooks.publish != NULL)
		client->hooks.publish(client->hooks.context, message->port, message->wanted);
}

/* A session that is merely busy is not passed over: its mode holds for the project. */
static int connect_to_first(struct client *client) {
	vec_each (name, &client->names) {
		errno = 0;
		int fd = local_socket_connect(*name);

		client->queue_full = fd < 0 && errno == EAGAIN;
		if (fd >= 0 || client->queue_full)
			return fd;
	}
	return -1;
}

bool client_join(struct client *client) {
	int fd = client->link == NULL ? connect_to_first(client) : -1;

	if (fd >= 0) {
		struct message hello = {MESSAGE_HELLO, .project = client->project};

		client->session_pid = local_socket_peer(fd);
		client->hooks.introduce(client->hooks.context, &hello);
		client->link = link_open(client->loop, fd, on_message, client);
		link_send(client->link, &hello);
	}
	return client->link != NULL;
}

static enum session_status await_state(struct client *client, uint64_t timeout_ms) {
	uint64_t start = now_ms();

	while (!client->has_state) {
		uint64_t spent = now_ms() - start;
		uint64_t left = timeout_ms - spent;

		if (spent >= timeout_ms)
			return SESSION_SILENT;
		if (client->link != NULL)
			link_receive_now(client->link, left < INT_MAX ? (int)left : INT_MAX);
		else if (!client->queue_full)
			return SESSION_LOST;
		else if (!client_join(client))
			uv_sleep(RETRY_MS);
	}
	return SESSION_ANSWERED;
}

enum session_status client_connect(struct client *client) {
	if (!client_join(client) && !client->queue_full)
		return SESSION_NONE;
	return await_state(client, PATIENCE_MS);
}

enum session_status client_keep_waiting(struct client *client, uint64_t total_ms) {
	return await_state(client, total_ms > PATIENCE_MS ? total_ms - PATIENCE_MS : 0);
}

const char *client_describe_session(struct arena *arena, const struct client *client) {
	if (client->session_pid == 0)
		return "this project's session (a panel or cordon serve)";
	return arena_printf(arena, "this project's session (a panel or cordon serve, process %d)",
			    client->session_pid);
}

bool client_in_session(const struct client *client) {
	return client->link != NULL;
}

const struct shared_state *client_state(const struct client *client) {
	return &client->state;
}

bool client_can_ask(struct client *client) {
	if (!client->may_ask)
		return false;
	if (client_join(client))
		return true;

	int terminal = client->shuns_terminal ? -1 : terminal_find();
	return terminal >= 0 && terminal_is_foreground(terminal);
}

bool client_ask(struct client *client, const struct question *question) {
	if (!client_can_ask(client) || client->open_count == MAX_OPEN_QUESTIONS)
		return false;

	struct open_question *added = &client->open[client->open_count++];
	*added = (struct open_question){++client->last_id, .on_terminal = client->link == NULL};
	added->question = question_copy(&added->arena, question);
	if (added->on_terminal) {
		show_next(client);
		return true;
	}
	link_send(client->link,
		  &(struct message){MESSAGE_ASK, .id = added->id, .question = question});
	if (client->open_count == 1)
		client->hooks.began_to_wait(client->hooks.context, question);
	return true;
}

bool client_is_asking_about(const struct client *client, const char *host) {
	for (size_t i = 0; i < client->open_count; i++)
		if (question_is_about(&client->open[i].question, host))
			return true;
	return false;
}

bool client_is_asking(const struct client *client, const char *key) {
	for (size_t i = 0; i < client->open_count; i++)
		if (text_equal(client->open[i].question.key, key))
			return true;
	return false;
}

enum answer client_ask_now(struct client *client, const struct question *question) {
	client->settled = false;
	if (!client_ask(client, question))
		return ANSWER_NONE;
	tty_prompt_wait(client->loop, &client->settled, &client->prompt);
	return client->last_answer;
}

void client_report(struct client *client, const struct event *event) {
	enum message_type type =
		event->kind == EVENT_RUN || event_is_listener(event) ? MESSAGE_NEWS : MESSAGE_EVENT;

	if (client->link != NULL && (event->kind == EVENT_GUARD || event->kind == EVENT_RUN ||
				     !link_is_congested(client->link)))
		link_send(client->link, &(struct message){type, .event = event});
}
