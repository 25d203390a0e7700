/* client.c: a command's line to a person: its project's session, else its own terminal. */
#include "engine/session/client.h"

#include <string.h>

#include "engine/session/link.h"
#include "platform/base/base64.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/socket.h"
#include "platform/terminal.h"

enum { STATE_TIMEOUT_MS = 2000 };

struct open_question {
	uint64_t id;
	cJSON *question;
	bool on_terminal;
};

struct client {
	uv_loop_t *loop;
	char *name;
	bool may_ask;
	struct client_hooks hooks;
	struct link *link;
	bool has_state;
	struct shared_state state;
	struct open_question open[MAX_OPEN_QUESTIONS];
	size_t open_count;
	uint64_t last_id, shown_id;
	struct tty_prompt *shown;
	enum answer last_answer;
	bool settled;
};

struct client *client_create(uv_loop_t *loop, const char *name, bool may_ask,
			     const struct client_hooks *hooks) {
	struct client *client = xcalloc(1, sizeof(*client));

	*client = (struct client){
		.loop = loop, .name = xstrdup(name), .may_ask = may_ask, .hooks = *hooks};
	random_bytes(client->state.key, sizeof(client->state.key));
	return client;
}

static void take_down(struct client *client) {
	if (client->shown == NULL)
		return;
	tty_prompt_close(&client->shown);
	client->hooks.terminal_lent(client->hooks.context, false);
}

void client_withdraw(struct client *client) {
	take_down(client);
	while (client->open_count > 0)
		cJSON_Delete(client->open[--client->open_count].question);
	client->may_ask = false;
}

void client_destroy(struct client *client) {
	if (client == NULL)
		return;
	client_withdraw(client);
	link_close(&client->link);
	arena_free(&client->state.arena);
	free(client->name);
	explicit_bzero(client, sizeof(*client));
	free(client);
}

static void settle(struct client *client, uint64_t id, enum answer answer) {
	for (size_t i = 0; i < client->open_count; i++) {
		if (client->open[i].id != id)
			continue;
		auto_json cJSON *question = client->open[i].question;
		memmove(&client->open[i], &client->open[i + 1],
			(--client->open_count - i) * sizeof(client->open[0]));
		if (answer > ANSWER_YES && !json_flag(question, "canRemember"))
			answer = ANSWER_YES;
		client->settled = true;
		client->last_answer = answer;
		client->hooks.answered(client->hooks.context, question, answer);
		return;
	}
}

static void show_next(struct client *client);

static void on_terminal_answer(void *context, enum answer answer) {
	struct client *client = context;

	take_down(client);
	settle(client, client->shown_id, answer);
	show_next(client);
}

static void show_next(struct client *client) {
	for (size_t i = 0; i < client->open_count && client->shown == NULL; i++) {
		if (client->open[i].on_terminal) {
			client->hooks.terminal_lent(client->hooks.context, true);
			client->shown_id = client->open[i].id;
			client->shown = tty_prompt_open(client->loop, terminal_find(),
							client->open[i].question,
							on_terminal_answer, client);
		}
	}
}

static void take_state(struct client *client, const cJSON *message) {
	auto_buffer struct buffer key = {0};
	struct shared_state *state = &client->state;
	const char *mode = json_text(message, "mode");
	const char *encoded = json_text_or_empty(message, "key");

	arena_free(&state->arena);
	state->approved = json_strings(&state->arena, message, "approved");
	state->directories = json_strings(&state->arena, message, "directories");
	state->mode = mode != NULL ? arena_strdup(&state->arena, mode) : NULL;
	state->allow_bypass = json_flag(message, "allowBypass");
	if (base64_decode(&key, encoded, strlen(encoded)) && key.length == sizeof(state->key))
		memcpy(state->key, key.data, key.length);
	client->has_state = true;
	client->hooks.state_changed(client->hooks.context);
}

/* A session that dies answers No, and its approvals end with it. */
static void lose_session(struct client *client) {
	link_close(&client->link);
	client->has_state = false;
	client->state.approved.count = 0;
	for (size_t i = client->open_count; i-- > 0;)
		if (i < client->open_count && !client->open[i].on_terminal)
			settle(client, client->open[i].id, ANSWER_NO);
}

static void on_message(void *context, const cJSON *message) {
	struct client *client = context;
	const char *type = json_text(message, "type");

	if (message == NULL ||
	    (text_equal(type, "state") && json_count(message, "v") != PROTOCOL_VERSION))
		lose_session(client);
	else if (text_equal(type, "state"))
		take_state(client, message);
	else if (text_equal(type, "answer"))
		settle(client, json_count(message, "id"),
		       answer_find(json_text(message, "answer")));
	else if (text_equal(type, "close"))
		client->hooks.close_host(client->hooks.context,
					 json_text_or_empty(message, "host"));
	else if (text_equal(type, "stop"))
		client->hooks.stop(client->hooks.context);
}

bool client_join(struct client *client) {
	int fd = client->link == NULL ? local_socket_connect(client->name) : -1;

	if (fd >= 0) {
		auto_json cJSON *hello = message_create("hello");

		json_put_count(hello, "v", PROTOCOL_VERSION);
		client->hooks.introduce(client->hooks.context, hello);
		client->link = link_open(client->loop, fd, on_message, client);
		link_send(client->link, hello);
	}
	return client->link != NULL;
}

void client_await_state(struct client *client) {
	/* A suspended panel is still a session, but a command need not wait for it to start. */
	while (client->link != NULL && !client->has_state &&
	       link_receive_now(client->link, STATE_TIMEOUT_MS))
		continue;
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

	int terminal = terminal_find();
	return terminal >= 0 && terminal_is_foreground(terminal);
}

bool client_ask(struct client *client, cJSON *question) {
	if (!client_can_ask(client) || client->open_count == MAX_OPEN_QUESTIONS) {
		cJSON_Delete(question);
		return false;
	}
	bool on_terminal = client->link == NULL;
	client->open[client->open_count++] =
		(struct open_question){++client->last_id, question, on_terminal};
	if (on_terminal) {
		show_next(client);
		return true;
	}
	auto_json cJSON *message = message_create("ask");
	json_put_count(message, "id", client->last_id);
	cJSON_AddItemReferenceToObject(message, "question", question);
	link_send(client->link, message);
	return true;
}

bool client_is_asking_about(const struct client *client, const char *host) {
	for (size_t i = 0; i < client->open_count; i++)
		if (text_equal(json_text(client->open[i].question, "host"), host))
			return true;
	return false;
}

enum answer client_ask_now(struct client *client, cJSON *question) {
	client->settled = false;
	if (!client_ask(client, question))
		return ANSWER_NONE;
	prompt_wait(client->loop, &client->settled, &client->shown);
	return client->last_answer;
}

void client_report(struct client *client, const cJSON *event) {
	if (client->link == NULL || link_is_congested(client->link))
		return;

	auto_json cJSON *message = message_create("event");
	cJSON_AddItemReferenceToObject(message, "event", (cJSON *)event);
	link_send(client->link, message);
}

bool shared_state_apply(struct arena *arena, const struct shared_state *state,
			struct settings_options *options, bool directories) {
	bool own_mode = options->permission_mode != NULL && !options->mode_is_inherited;
	bool changed = state->allow_bypass && !options->allow_bypass;

	if (options->srt)
		return false; /* its file is its whole policy */
	options->allow_bypass |= state->allow_bypass;
	if (!own_mode && state->mode != NULL &&
	    !text_equal(state->mode, options->permission_mode)) {
		options->permission_mode = arena_strdup(arena, state->mode);
		options->mode_is_inherited = changed = true;
	}
	vec_each (directory, &state->directories) {
		if (directories && !strings_contain(&options->added_directories, *directory)) {
			vec_push(arena, &options->added_directories,
				 arena_strdup(arena, *directory));
			changed = true;
		}
	}
	return changed;
}

static void introduce_observer(UNUSED void *context, cJSON *hello) {
	json_put_text(hello, "command", "cordon check");
}

static void ignore(UNUSED void *context) {
}

static void ignore_host(UNUSED void *context, UNUSED const char *entry) {
}

bool session_consult(struct arena *arena, struct settings_options *options, strings *approved) {
	static const struct client_hooks hooks = {.introduce = introduce_observer,
						  .state_changed = ignore,
						  .close_host = ignore_host,
						  .stop = ignore};
	struct places places;
	struct error err;

	if (uv_default_loop() == NULL || !places_find(arena, &places, options->directory, &err))
		return false;

	struct client *client =
		client_create(uv_default_loop(), session_name(arena, &places), false, &hooks);
	bool open = client_join(client);
	client_await_state(client);
	shared_state_apply(arena, &client->state, options, true);
	vec_each (host, &client->state.approved)
		vec_push(arena, approved, arena_strdup(arena, *host));
	client_destroy(client);
	return open;
}
