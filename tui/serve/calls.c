/* calls.c: the "run" method. Each call is a "cordon gate" process of its own. */
#include <string.h>
#include <sys/wait.h>

#include "engine/session/arguments.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"
#include "platform/pipe.h"
#include "platform/process.h"
#include "tui/serve/server.h"

enum { STDOUT, STDERR, RESULT, CHANNELS };
enum { MAX_COMMAND = 128 * 1024 - 1 }; /* what the kernel allows one argument */
enum { READ_SIZE = 65536, MAX_FINAL_READS = 32 };

struct channel {
	struct served_call *call;
	const char *name;
	int fd;
	struct watch *watch;
	struct buffer bytes;
	bool cut;
};

struct served_call {
	TAILQ_ENTRY(served_call) entry;
	struct server *server;
	cJSON *id;
	pid_t pid;
	bool streams, cancelled;
	struct alarm *killer;
	struct channel channels[CHANNELS];
};

static void put_bytes(cJSON *object, const char *name, const char *bytes, size_t size) {
	auto_buffer struct buffer text = {0};

	utf8_repair(&text, bytes, size);
	cJSON_AddStringToObject(object, name, buffer_text(&text));
}

/* Leaves the start of a character behind until its rest has come. */
static void stream_out(struct channel *channel, bool all) {
	struct buffer *bytes = &channel->bytes;
	size_t size = bytes->length;
	uint32_t unused;

	for (size_t back = 1; !all && back <= 3 && back <= bytes->length; back++)
		if ((bytes->data[bytes->length - back] & 0xc0) == 0xc0 &&
		    utf8_decode(bytes->data + bytes->length - back, back, &unused) == 0)
			size = bytes->length - back;
	if (size == 0)
		return;

	cJSON *params = must(cJSON_CreateObject());
	cJSON_AddItemToObject(params, "id",
			      channel->call->id != NULL ? cJSON_Duplicate(channel->call->id, false)
							: cJSON_CreateNull());
	json_put_text(params, "stream", channel->name);
	put_bytes(params, "data", bytes->data, size);
	buffer_consume(bytes, size);
	rpc_call(channel->call->server, NULL, "output", params);
}

static bool is_streamed(const struct channel *channel) {
	return channel->call->streams && channel->name != NULL;
}

static bool read_channel(struct channel *channel) {
	ssize_t got = fd_read_some(channel->fd, &channel->bytes, READ_SIZE);

	if (got == 0 || (got < 0 && errno != EAGAIN)) {
		watch_close(&channel->watch);
		fd_close(&channel->fd);
	} else if (is_streamed(channel)) {
		stream_out(channel, false);
	} else if (channel->bytes.length >
		   (channel->name != NULL ? MAX_CAPTURED : 16 * MAX_CAPTURED)) {
		channel->cut = true;
		buffer_truncate(&channel->bytes, MAX_CAPTURED);
	}
	return got > 0;
}

static void on_channel(void *context, UNUSED int events) {
	read_channel(context);
}

void calls_throttle(struct server *server) {
	struct served_call *call;

	TAILQ_FOREACH (call, &server->calls, entry)
		for (size_t i = 0; i < CHANNELS; i++)
			watch_set(call->channels[i].watch,
				  server->congested && is_streamed(&call->channels[i])
					  ? 0
					  : UV_READABLE);
}

static void release(struct served_call *call) {
	for (size_t i = 0; i < CHANNELS; i++) {
		watch_close(&call->channels[i].watch);
		fd_close(&call->channels[i].fd);
		buffer_free(&call->channels[i].bytes);
	}
	alarm_close(&call->killer);
	cJSON_Delete(call->id);
	free(call);
}

/* The gate writes a line when it has decided, and another when the command has ended. */
static cJSON *last_report(const struct buffer *lines) {
	const char *text = buffer_text(lines);
	const char *start = lines->length > 0 ? memrchr(text, '\n', lines->length - 1) : NULL;

	start = start != NULL ? start + 1 : text;
	return json_parse(start, strlen(start));
}

static void finish(struct served_call *call, int status) {
	auto_arena struct arena arena = {0};
	struct channel *channels = call->channels;
	cJSON *result = must(cJSON_CreateObject());

	/* What an unsandboxed command left running may hold the pipes for ever. */
	for (size_t i = 0; i < CHANNELS; i++)
		for (int reads = 0;
		     reads < MAX_FINAL_READS && channels[i].fd >= 0 && read_channel(&channels[i]);)
			reads++;
	auto_json cJSON *report = last_report(&channels[RESULT].bytes);
	strings violations = json_strings(&arena, report, "violations");

	json_put_count(
		result, "exitCode",
		(uint64_t)(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)));
	cJSON_AddBoolToObject(result, "sandboxed", json_flag(report, "sandboxed"));
	for (struct channel *channel = channels; channel < channels + RESULT; channel++) {
		if (call->streams)
			stream_out(channel, true);
		if (channel->cut)
			buffer_printf(&channel->bytes, "\n[cordon: %s is cut here, at 1 MiB]\n",
				      channel->name);
		if (channel->cut && channel == &channels[STDERR] && violations.count > 0)
			buffer_add_text(&channel->bytes, violations_block(&arena, &violations));
		put_bytes(result, channel->name, buffer_text(&channel->bytes),
			  channel->bytes.length);
	}
	json_put_strings(result, "violations", &violations);
	json_put_text(result, "verdict", json_text(report, "verdict") ?: "deny");
	cJSON_AddBoolToObject(result, "truncated", channels[STDOUT].cut || channels[STDERR].cut);
	cJSON_AddBoolToObject(result, "cancelled", call->cancelled);
	rpc_reply(call->server, call->id, result);
}

void calls_reap(struct server *server) {
	siginfo_t ended = {0};

	/* Not reaped at once: until then its group's number cannot pass to another process. */
	for (; waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0;
	     ended.si_pid = 0) {
		struct served_call *call;
		int status;

		TAILQ_FOREACH (call, &server->calls, entry)
			if (call->pid == ended.si_pid)
				break;
		if (call != NULL && call->cancelled)
			kill(-call->pid, SIGKILL);
		waitpid(ended.si_pid, &status, 0);
		if (call == NULL)
			continue;
		finish(call, status);
		TAILQ_REMOVE(&server->calls, call, entry);
		server->call_count--;
		release(call);
	}
}

static void signal_call(const struct served_call *call, int number) {
	if (kill(-call->pid, number) != 0) /* it has not made its group yet */
		kill(call->pid, number);
}

static void kill_call(void *context) {
	signal_call(context, SIGKILL);
}

static void cancel(struct served_call *call) {
	if (call->cancelled)
		return;
	call->cancelled = true;
	signal_call(call, SIGTERM);
	alarm_set(call->killer, KILL_AFTER_MS);
}

static struct served_call *find_call(const struct server *server, const cJSON *id) {
	struct served_call *call;

	TAILQ_FOREACH (call, &server->calls, entry)
		if (cJSON_Compare(call->id, id, true))
			return call;
	return NULL;
}

bool calls_cancel(struct server *server, const cJSON *id) {
	struct served_call *call = find_call(server, id);

	if (call != NULL)
		cancel(call);
	return call != NULL;
}

void calls_cancel_all(struct server *server) {
	struct served_call *call;

	TAILQ_FOREACH (call, &server->calls, entry)
		cancel(call);
}

const cJSON *calls_id_of(const struct server *server, pid_t pid) {
	const struct served_call *call;

	TAILQ_FOREACH (call, &server->calls, entry)
		if (call->pid == pid)
			return call->id;
	return NULL;
}

static bool is_absent_or(const cJSON *params, const char *name,
			 cJSON_bool (*has_type)(const cJSON *)) {
	const cJSON *value = json_get(params, name);

	return value == NULL || cJSON_IsNull(value) || has_type(value);
}

static const char *check_params(const cJSON *params) {
	const char *command = json_text(params, "command");
	const char *directory = json_text(params, "cwd");

	if (command == NULL || strlen(command) > MAX_COMMAND)
		return "command must be text of under 128 KiB";
	if (!is_absent_or(params, "cwd", cJSON_IsString) ||
	    (directory != NULL && !is_directory(directory)))
		return "cwd must name a directory";
	if (!is_absent_or(params, "timeoutMs", cJSON_IsNumber) ||
	    cJSON_GetNumberValue(json_get(params, "timeoutMs")) < 0)
		return "timeoutMs must be a number, not below 0";
	if (!is_absent_or(params, "dangerouslyDisableSandbox", cJSON_IsBool) ||
	    !is_absent_or(params, "trace", cJSON_IsBool) ||
	    !is_absent_or(params, "stream", cJSON_IsBool))
		return "dangerouslyDisableSandbox, trace and stream must be true or false";

	bool listed = is_absent_or(params, "hosts", cJSON_IsArray);
	struct host_pattern pattern;
	json_each (host, json_get(params, "hosts"))
		listed &= cJSON_IsString(host) && host_pattern_parse(&pattern, host->valuestring);
	return listed ? NULL : "hosts must be a list of HOST, *.HOST or HOST:PORT";
}

static strings gate_arguments(struct arena *arena, const struct server *server,
			      const cJSON *params) {
	strings argv = strings_split(arena, "cordon gate --result-fd=3", " ");

	session_add_arguments(arena, &argv, server->session->name, server->settings);
	if (json_text(params, "cwd") != NULL)
		vec_push(arena, &argv, arena_printf(arena, "-C%s", json_text(params, "cwd")));
	json_each (host, json_get(params, "hosts"))
		vec_push(arena, &argv, arena_printf(arena, "--host=%s", host->valuestring));
	if (json_flag(params, "dangerouslyDisableSandbox"))
		vec_push(arena, &argv, "--dangerously-disable-sandbox");
	if (json_flag(params, "trace"))
		vec_push(arena, &argv, "--trace");
	if (json_count(params, "timeoutMs") > 0)
		vec_push(arena, &argv,
			 arena_printf(arena, "--timeout=%.3f",
				      (double)json_count(params, "timeoutMs") / 1000));
	vec_push(arena, &argv, "-c");
	vec_push(arena, &argv, json_text(params, "command"));
	return argv;
}

static bool spawn(struct served_call *call, const cJSON *params, struct error *err) {
	static const char *const names[CHANNELS] = {[STDOUT] = "stdout", [STDERR] = "stderr"};
	auto_arena struct arena arena = {0};
	strings argv = gate_arguments(&arena, call->server, params);
	int given[1 + CHANNELS] = {open("/dev/null", O_RDONLY | O_CLOEXEC), -1, -1, -1};
	bool ready = given[0] >= 0;

	for (size_t i = 0; i < CHANNELS; i++) {
		int ends[2] = {-1, -1};

		ready = ready && pipe_open(ends);
		call->channels[i] = (struct channel){call, names[i], ends[0]};
		given[1 + i] = ends[1];
	}
	if (!ready)
		error_set(err, errno, "cannot make pipes for the call");
	call->pid = ready ? process_spawn_self(&argv, given, COUNT(given), environ, err) : -1;
	for (size_t i = 0; i < COUNT(given); i++)
		fd_close(&given[i]);
	return call->pid > 0;
}

void calls_start(struct server *server, const cJSON *id, const cJSON *params) {
	const char *fault = check_params(params);
	struct error err;

	if (fault != NULL || find_call(server, id) != NULL) {
		rpc_fail(server, id, fault != NULL ? RPC_PARAMS : RPC_REQUEST, "%s",
			 fault ?: "a call with this id is still running");
		return;
	}
	if (server->call_count == MAX_CALLS) {
		rpc_fail(server, id, RPC_FAILED,
			 "%d calls are running already; wait for one to end", MAX_CALLS);
		return;
	}

	struct served_call *call = xcalloc(1, sizeof(*call));
	*call = (struct served_call){.server = server,
				     .id = cJSON_Duplicate(id, false),
				     .streams = json_flag(params, "stream")};
	if (!spawn(call, params, &err)) {
		rpc_fail(server, id, RPC_FAILED, "%s", err.text);
		release(call);
		return;
	}
	for (size_t i = 0; i < CHANNELS; i++)
		call->channels[i].watch = watch_open(server->loop, call->channels[i].fd, on_channel,
						     &call->channels[i]);
	call->killer = alarm_open(server->loop, kill_call, call);
	TAILQ_INSERT_TAIL(&server->calls, call, entry);
	server->call_count++;
}
