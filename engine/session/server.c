/* server.c: what a panel or "cordon serve" holds for a project's commands. */
#include "engine/session/server.h"

#include <string.h>

#include "engine/policy/hosts.h"
#include "engine/session/queue.h"
#include "platform/base/clock.h"
#include "platform/base/fd.h"
#include "platform/base/random.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"
#include "platform/socket.h"

enum { ACCEPT_RETRY_MS = 200 };

static void send_state(const struct session *session, struct session_command *command) {
	link_send(command->link, &(struct message){MESSAGE_STATE, .state = &session->state});
}

static void share_state(const struct session *session) {
	struct session_command *command;

	TAILQ_FOREACH (command, &session->commands, entry)
		send_state(session, command);
}

static void report_commands(const struct session *session) {
	if (session->hooks.commands_changed != NULL)
		session->hooks.commands_changed(session->hooks.context);
}

struct host_grants session_grants(const struct session *session) {
	return (struct host_grants){.approved = session->state.approved,
				    .read_only = session->state.read_only,
				    .in_session = true};
}

void session_grant(struct session *session, strings *list, const char *entry) {
	struct host host;

	if (host_parse(&host, entry, strlen(entry))) /* 0.1.0 compares names, without brackets */
		entry = host.name;
	strings_add(&session->state.arena, list, arena_strdup(&session->state.arena, entry));
	share_state(session);
}

static void drop_command(struct session_command *command) {
	struct session *session = command->session;

	TAILQ_REMOVE(&session->commands, command, entry);
	session->command_count--;
	queue_forget(command);
	link_close(&command->link);
	free(command->text);
	free(command);
	report_commands(session);
}

static struct session *move_to_project(struct session_command *command, const char *project) {
	struct session *lobby = command->session;
	struct session *session = lobby->hooks.route(lobby->hooks.context, project) ?: lobby;

	TAILQ_REMOVE(&lobby->commands, command, entry);
	lobby->command_count--;
	TAILQ_INSERT_TAIL(&session->commands, command, entry);
	session->command_count++;
	return command->session = session;
}

static void on_message(void *context, const struct message *message) {
	struct session_command *command = context;
	struct session *session = command->session;

	/* A hello must come first, and only once. */
	if (message == NULL || (command->text == NULL) != (message->type == MESSAGE_HELLO)) {
		drop_command(command);
	} else if (message->type == MESSAGE_HELLO) {
		if (session->hooks.route != NULL)
			session = move_to_project(command, message->project);
		command->text = xstrdup(message->command);
		command->traced = message->traced;
		command->run = message->run;
		send_state(session, command);
		report_commands(session);
	} else if (message->type == MESSAGE_ASK) {
		queue_take_question(command, message->id, message->question);
	} else if (message->event != NULL && session->hooks.event != NULL) {
		session->hooks.event(session->hooks.context, message->event);
	}
}

static void resume_accepting(void *context) {
	watch_set(((struct session *)context)->watch, UV_READABLE);
}

static void on_command(void *context, UNUSED int events) {
	struct session *session = context;
	pid_t pid;
	auto_close int fd = local_socket_accept(session->listener, &pid);

	if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
		watch_set(session->watch, 0);
		alarm_set(session->retry, ACCEPT_RETRY_MS);
	}
	if (fd < 0 || session->command_count >= MAX_SESSION_COMMANDS)
		return;

	struct session_command *command = xcalloc(1, sizeof(*command));
	*command = (struct session_command){.session = session, .pid = pid, .started_ms = now_ms()};
	command->link = link_open(session->loop, take_fd(&fd), on_message, command);
	TAILQ_INSERT_TAIL(&session->commands, command, entry);
	session->command_count++;
}

struct session *session_listen(uv_loop_t *loop, const char *name,
			       const struct session_hooks *hooks) {
	int listener = local_socket_listen(name);

	if (listener < 0)
		return NULL;

	struct session *session = xcalloc(1, sizeof(*session));
	*session = (struct session){
		.loop = loop, .hooks = *hooks, .name = xstrdup(name), .listener = listener};
	TAILQ_INIT(&session->commands);
	TAILQ_INIT(&session->prompts);
	session->watch = watch_open(loop, listener, on_command, session);
	session->retry = alarm_open(loop, resume_accepting, session);
	random_bytes(session->state.key, sizeof(session->state.key));
	return session;
}

static void take_options(struct session *session, const struct settings *settings) {
	session->state.allow_bypass = settings->bypass_available;
	if (settings->options->permission_mode != NULL)
		session->state.mode = mode_names[settings->mode];
	vec_each (directory, &settings->options->added_directories)
		session_add_directory(session, *directory);
}

struct session *session_open_guest(uv_loop_t *loop, const struct settings *settings,
				   const struct session_hooks *hooks, struct error *err) {
	auto_arena struct arena arena = {0};
	unsigned char nonce[8];

	random_bytes(nonce, sizeof(nonce));
	struct session *session = session_listen(
		loop,
		arena_printf(&arena, "%s/%s", session_name(&arena, &settings->places),
			     text_hex(&arena, nonce, sizeof(nonce))),
		hooks);
	if (session == NULL) {
		error_set(err, errno, "cannot open the session's socket");
		error_cure(err, "if this is inside a sandbox, start it outside");
		return NULL;
	}
	take_options(session, settings);
	return session;
}

struct session *session_open(uv_loop_t *loop, const struct settings *settings,
			     const struct session_hooks *hooks, struct error *err) {
	auto_arena struct arena arena = {0};
	struct session *session =
		session_listen(loop, session_name(&arena, &settings->places), hooks);

	if (session == NULL)
		return session_open_guest(loop, settings, hooks, err);
	session->owns_project = true;
	take_options(session, settings);
	return session;
}

void session_close(struct session *session) {
	if (session == NULL)
		return;
	for (struct session_command *command = TAILQ_FIRST(&session->commands), *next;
	     command != NULL; command = next) {
		next = TAILQ_NEXT(command, entry);
		drop_command(command);
	}
	watch_close(&session->watch);
	alarm_close(&session->retry);
	close(session->listener);
	arena_free(&session->state.arena);
	free(session->name);
	explicit_bzero(session, sizeof(*session));
	free(session);
}

void session_close_host(struct session *session, const char *entry) {
	auto_arena struct arena arena = {0};
	struct session_command *command;
	struct host host;

	if (host_parse(&host, entry, strlen(entry))) /* an approved address has no brackets */
		entry = host_format(&arena, &host, 0);
	TAILQ_FOREACH (command, &session->commands, entry)
		link_send(command->link, &(struct message){MESSAGE_CLOSE, .host = entry});
}

void session_forget_declines(struct session *session) {
	struct session_command *command;

	session->declines = (struct declines){0};
	TAILQ_FOREACH (command, &session->commands, entry)
		link_send(command->link, &(struct message){MESSAGE_FORGET});
}

static void remove_approvals(strings *list, const struct host_pattern *revoked) {
	struct host_pattern pattern;
	size_t kept = 0;

	vec_each (item, list)
		if (!approval_parse(&pattern, *item) || pattern.kind != revoked->kind ||
		    !text_equal(pattern.host.name, revoked->host.name) ||
		    (revoked->port != 0 && revoked->port != pattern.port))
			list->items[kept++] = *item;
	list->count = kept;
}

void session_revoke_host(struct session *session, const char *entry) {
	struct host_pattern pattern;

	if (approval_parse(&pattern, entry)) {
		remove_approvals(&session->state.approved, &pattern);
		remove_approvals(&session->state.read_only, &pattern);
	}
	share_state(session);
	session_close_host(session, entry);
}

static void close_lost_hosts(struct session *session, const strings *before, const strings *now) {
	vec_each (entry, before)
		if (!strings_contain(now, *entry))
			session_close_host(session, *entry);
}

void session_restore(struct session *session, const struct shared_state *state) {
	struct shared_state left = session->state;

	session->state.arena = (struct arena){0};
	shared_state_copy(&session->state, state);
	share_state(session);
	close_lost_hosts(session, &left.approved, &state->approved);
	close_lost_hosts(session, &left.read_only, &state->read_only);
	arena_free(&left.arena);
}

void session_set_mode(struct session *session, enum permission_mode mode) {
	session->state.mode = mode_names[mode];
	share_state(session);
}

void session_add_directory(struct session *session, const char *path) {
	strings_add(&session->state.arena, &session->state.directories,
		    arena_strdup(&session->state.arena, path));
}

void session_remove_directory(struct session *session, const char *path) {
	strings *directories = &session->state.directories;
	size_t kept = 0;

	vec_each (directory, directories)
		if (!text_equal(*directory, path))
			directories->items[kept++] = *directory;
	directories->count = kept;
}

static void send_to(struct session *session, pid_t pid, const struct message *message) {
	struct session_command *command;

	TAILQ_FOREACH (command, &session->commands, entry)
		if (command->pid == pid)
			link_send(command->link, message);
}

void session_stop_command(struct session *session, pid_t pid) {
	send_to(session, pid, &(struct message){MESSAGE_STOP});
}

void session_publish_port(struct session *session, pid_t pid, uint16_t port, bool wanted) {
	send_to(session, pid, &(struct message){MESSAGE_PUBLISH, .port = port, .wanted = wanted});
}
