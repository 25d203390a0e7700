/* asker.c: a command's line to a person: its project's session, else its own terminal. */
#include "engine/session/asker.h"

#include "platform/base/base64.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/terminal.h"

enum { WELCOME_TIMEOUT_MS = 2000 };

struct open_question {
	uint64_t id;
	cJSON *question;
	bool on_terminal;
};

struct asker {
	uv_loop_t *loop;
	char *name;
	bool may_ask;
	struct asker_hooks hooks;
	struct link *link;
	bool welcomed;
	struct shared_state state;
	struct open_question open[MAX_OPEN_QUESTIONS];
	size_t open_count;
	uint64_t last_id, shown_id;
	struct tty_prompt *shown;
	enum answer last_answer;
	bool settled;
};

struct asker *asker_create(uv_loop_t *loop, const char *name, bool may_ask,
			   const struct asker_hooks *hooks) {
	struct asker *asker = xcalloc(1, sizeof(*asker));

	*asker = (struct asker){
		.loop = loop, .name = xstrdup(name), .may_ask = may_ask, .hooks = *hooks};
	random_bytes(asker->state.key, sizeof(asker->state.key));
	return asker;
}

static void take_down(struct asker *asker) {
	if (asker->shown == NULL)
		return;
	tty_prompt_close(&asker->shown);
	asker->hooks.terminal_lent(asker->hooks.context, false);
}

void asker_withdraw(struct asker *asker) {
	take_down(asker);
	while (asker->open_count > 0)
		cJSON_Delete(asker->open[--asker->open_count].question);
	asker->may_ask = false;
}

void asker_destroy(struct asker *asker) {
	if (asker == NULL)
		return;
	asker_withdraw(asker);
	link_close(&asker->link);
	arena_free(&asker->state.arena);
	free(asker->name);
	explicit_bzero(asker, sizeof(*asker));
	free(asker);
}

static void settle(struct asker *asker, uint64_t id, enum answer answer) {
	for (size_t i = 0; i < asker->open_count; i++) {
		if (asker->open[i].id != id)
			continue;
		auto_json cJSON *question = asker->open[i].question;
		memmove(&asker->open[i], &asker->open[i + 1],
			(--asker->open_count - i) * sizeof(asker->open[0]));
		if (answer > ANSWER_YES && !json_flag(question, "canRemember"))
			answer = ANSWER_YES;
		asker->settled = true;
		asker->last_answer = answer;
		asker->hooks.answered(asker->hooks.context, question, answer);
		return;
	}
}

static void show_next(struct asker *asker);

static void on_terminal_answer(void *context, enum answer answer) {
	struct asker *asker = context;

	take_down(asker);
	settle(asker, asker->shown_id, answer);
	show_next(asker);
}

static void show_next(struct asker *asker) {
	for (size_t i = 0; i < asker->open_count && asker->shown == NULL; i++) {
		if (asker->open[i].on_terminal) {
			asker->hooks.terminal_lent(asker->hooks.context, true);
			asker->shown_id = asker->open[i].id;
			asker->shown =
				tty_prompt_open(asker->loop, terminal_find(),
						asker->open[i].question, on_terminal_answer, asker);
		}
	}
}

static void take_state(struct asker *asker, const cJSON *message) {
	auto_buffer struct buffer key = {0};
	struct shared_state *state = &asker->state;
	const char *mode = json_text(message, "mode");
	const char *encoded = json_text_or_empty(message, "key");

	arena_free(&state->arena);
	state->approved = json_strings(&state->arena, message, "approved");
	state->directories = json_strings(&state->arena, message, "directories");
	state->mode = mode != NULL ? arena_strdup(&state->arena, mode) : NULL;
	state->allow_bypass = json_flag(message, "allowBypass");
	if (base64_decode(&key, encoded, strlen(encoded)) && key.length == sizeof(state->key))
		memcpy(state->key, key.data, key.length);
	asker->welcomed = true;
	asker->hooks.state_changed(asker->hooks.context);
}

/* A session that dies answers No, and its approvals end with it. */
static void lose_session(struct asker *asker) {
	link_close(&asker->link);
	asker->welcomed = false;
	asker->state.approved.count = 0;
	for (size_t i = asker->open_count; i-- > 0;)
		if (i < asker->open_count && !asker->open[i].on_terminal)
			settle(asker, asker->open[i].id, ANSWER_NO);
}

static void on_message(void *context, const cJSON *message) {
	struct asker *asker = context;
	const char *type = json_text(message, "type");

	if (message == NULL ||
	    (text_equal(type, "state") && json_count(message, "v") != PROTOCOL_VERSION))
		lose_session(asker);
	else if (text_equal(type, "state"))
		take_state(asker, message);
	else if (text_equal(type, "answer"))
		settle(asker, json_count(message, "id"), answer_find(json_text(message, "answer")));
	else if (text_equal(type, "close"))
		asker->hooks.close_host(asker->hooks.context, json_text_or_empty(message, "host"));
	else if (text_equal(type, "stop"))
		asker->hooks.stop(asker->hooks.context);
}

bool asker_join(struct asker *asker) {
	int fd = asker->link == NULL ? session_socket_connect(asker->name) : -1;

	if (fd >= 0) {
		auto_json cJSON *hello = message_create("hello");

		json_put_count(hello, "v", PROTOCOL_VERSION);
		asker->hooks.introduce(asker->hooks.context, hello);
		asker->link = link_open(asker->loop, fd, on_message, asker);
		link_send(asker->link, hello);
	}
	return asker->link != NULL;
}

void asker_await_welcome(struct asker *asker) {
	/* A suspended panel is still a session, but a command need not wait for it to start. */
	while (asker->link != NULL && !asker->welcomed &&
	       link_receive_now(asker->link, WELCOME_TIMEOUT_MS))
		continue;
}

bool asker_in_session(const struct asker *asker) {
	return asker->link != NULL;
}

const struct shared_state *asker_state(const struct asker *asker) {
	return &asker->state;
}

bool asker_can_ask(struct asker *asker) {
	if (!asker->may_ask)
		return false;
	if (asker_join(asker))
		return true;

	int terminal = terminal_find();
	return terminal >= 0 && terminal_is_foreground(terminal);
}

bool asker_ask(struct asker *asker, cJSON *question) {
	if (!asker_can_ask(asker) || asker->open_count == MAX_OPEN_QUESTIONS) {
		cJSON_Delete(question);
		return false;
	}
	bool on_terminal = asker->link == NULL;
	asker->open[asker->open_count++] =
		(struct open_question){++asker->last_id, question, on_terminal};
	if (on_terminal) {
		show_next(asker);
		return true;
	}
	auto_json cJSON *message = message_create("ask");
	json_put_count(message, "id", asker->last_id);
	cJSON_AddItemReferenceToObject(message, "question", question);
	link_send(asker->link, message);
	return true;
}

bool asker_is_asking_about(const struct asker *asker, const char *host) {
	for (size_t i = 0; i < asker->open_count; i++)
		if (text_equal(json_text(asker->open[i].question, "host"), host))
			return true;
	return false;
}

enum answer asker_ask_now(struct asker *asker, cJSON *question) {
	asker->settled = false;
	if (!asker_ask(asker, question))
		return ANSWER_NONE;
	prompt_wait(asker->loop, &asker->settled, &asker->shown);
	return asker->last_answer;
}

void asker_report(struct asker *asker, const cJSON *event) {
	if (asker->link == NULL || link_is_congested(asker->link))
		return;

	auto_json cJSON *message = message_create("event");
	cJSON_AddItemReferenceToObject(message, "event", (cJSON *)event);
	link_send(asker->link, message);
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
	static const struct asker_hooks hooks = {.introduce = introduce_observer,
						 .state_changed = ignore,
						 .close_host = ignore_host,
						 .stop = ignore};
	struct places places;
	struct error err;

	if (uv_default_loop() == NULL || !places_find(arena, &places, options->directory, &err))
		return false;

	struct asker *asker =
		asker_create(uv_default_loop(), session_name(arena, &places), false, &hooks);
	bool open = asker_join(asker);
	asker_await_welcome(asker);
	shared_state_apply(arena, &asker->state, options, true);
	vec_each (host, &asker->state.approved)
		vec_push(arena, approved, arena_strdup(arena, *host));
	asker_destroy(asker);
	return open;
}
