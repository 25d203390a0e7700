/* call_pool.c: the calls that a session runs for an agent, each a "cordon gate" process. */
#include "engine/agents/call_pool.h"

#include <string.h>
#include <sys/queue.h>
#include <sys/wait.h>

#include "engine/agents/briefing.h"
#include "engine/run/run.h"
#include "engine/session/arguments.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/base/utf8.h"
#include "platform/base/watch.h"
#include "platform/pipe.h"
#include "platform/process.h"

enum { STDOUT, STDERR, RESULT, CHANNELS };
enum { MAX_CAPTURED = 1 << 20 };
enum { FDS_PER_CALL = CHANNELS + 1, SPARE_FDS = 40 }; /* + 1: its link to the session */
/* The gate itself must have time to kill an unsandboxed command's group. */
enum { KILL_GATE_AFTER_MS = KILL_AFTER_MS + 500 };
enum { READ_SIZE = 65536, MAX_FINAL_READS = 32 };

struct channel {
	struct pooled_call *call;
	const char *name;
	int fd;
	struct watch *watch;
	struct buffer bytes;
	bool cut;
};

struct pooled_call {
	TAILQ_ENTRY(pooled_call) entry;
	struct call_pool *pool;
	cJSON *id;
	pid_t pid;
	bool streams, cancelled;
	struct alarm *kill_timer;
	struct channel channels[CHANNELS];
};

struct call_pool {
	uv_loop_t *loop;
	const char *session;
	struct call_hooks hooks;
	TAILQ_HEAD(, pooled_call) calls;
	size_t count, fd_limit;
};

struct call_pool *call_pool_create(uv_loop_t *loop, const char *session,
				   const struct call_hooks *hooks) {
	struct call_pool *pool = xcalloc(1, sizeof(*pool));

	*pool = (struct call_pool){loop, session, *hooks, .fd_limit = process_raise_own_fd_limit()};
	TAILQ_INIT(&pool->calls);
	return pool;
}

void call_pool_destroy(struct call_pool *pool) {
	free(pool);
}

/* Unless all is set, an incomplete UTF-8 character at the end stays for the next read. */
static void stream_out(struct channel *channel, bool all) {
	const struct call_hooks *hooks = &channel->call->pool->hooks;
	struct buffer *bytes = &channel->bytes;
	size_t size = bytes->length;
	uint32_t unused;

	for (size_t back = 1; !all && back <= 3 && back <= bytes->length; back++)
		if ((bytes->data[bytes->length - back] & 0xc0) == 0xc0 &&
		    utf8_decode(bytes->data + bytes->length - back, back, &unused) == 0)
			size = bytes->length - back;
	if (size == 0)
		return;

	hooks->output(hooks->context, channel->call->id, channel->name, bytes->data, size);
	buffer_consume(bytes, size);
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

void call_pool_throttle(struct call_pool *pool, bool throttled) {
	struct pooled_call *call;

	TAILQ_FOREACH (call, &pool->calls, entry)
		for (size_t i = 0; i < CHANNELS; i++)
			watch_set(call->channels[i].watch,
				  throttled && is_streamed(&call->channels[i]) ? 0 : UV_READABLE);
}

static void release(struct pooled_call *call) {
	for (size_t i = 0; i < CHANNELS; i++) {
		watch_close(&call->channels[i].watch);
		fd_close(&call->channels[i].fd);
		buffer_free(&call->channels[i].bytes);
	}
	alarm_close(&call->kill_timer);
	cJSON_Delete(call->id);
	free(call);
}

/* The gate writes a line when it has decided, and another when the command has ended. */
static cJSON *last_result_line(const struct buffer *lines) {
	const char *text = buffer_text(lines);
	const char *start = lines->length > 0 ? memrchr(text, '\n', lines->length - 1) : NULL;

	start = start != NULL ? start + 1 : text;
	return json_parse(start, strlen(start));
}

/* Cordon's own lines come last, so a command that prints enough would push them past the cut. */
static void repeat_report(struct buffer *text, const strings *warnings, const strings *violations) {
	auto_arena struct arena arena = {0};

	vec_each (warning, warnings)
		buffer_printf(text, "cordon: %s\n", text_escape(&arena, *warning));
	if (violations->count > 0)
		buffer_add_text(text, violations_block(&arena, violations));
}

static void finish(struct pooled_call *call, int status) {
	auto_arena struct arena arena = {0};
	struct channel *channels = call->channels;
	const struct call_hooks *hooks = &call->pool->hooks;

	/* What an unsandboxed command left running may hold the pipes for ever. */
	for (size_t i = 0; i < CHANNELS; i++)
		for (int reads = 0;
		     reads < MAX_FINAL_READS && channels[i].fd >= 0 && read_channel(&channels[i]);)
			reads++;
	auto_json cJSON *report = last_result_line(&channels[RESULT].bytes);
	strings violations = json_strings(&arena, report, "violations");
	strings warnings = json_strings(&arena, report, "warnings");

	for (struct channel *channel = channels; channel < channels + RESULT; channel++) {
		if (call->streams)
			stream_out(channel, true);
		if (channel->cut)
			buffer_printf(&channel->bytes, "\n[cordon: %s is cut here, at 1 MiB]\n",
				      channel->name);
	}
	if (channels[STDERR].cut)
		repeat_report(&channels[STDERR].bytes, &warnings, &violations);
	struct call_result result = {
		.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
		.verdict = json_text(report, "verdict") ?: "deny",
		.out = &channels[STDOUT].bytes,
		.err = &channels[STDERR].bytes,
		.violations = violations,
		.sandboxed = json_flag(report, "sandboxed"),
		.truncated = channels[STDOUT].cut || channels[STDERR].cut,
		.cancelled = call->cancelled,
	};
	hooks->ended(hooks->context, call->id, &result);
}

void call_pool_reap(struct call_pool *pool) {
	for (struct pooled_call *call = TAILQ_FIRST(&pool->calls), *next; call != NULL;
	     call = next) {
		int status;

		next = TAILQ_NEXT(call, entry);
		if (!process_has_ended(call->pid))
			continue;
		if (call->cancelled)
			kill(-call->pid, SIGKILL);
		waitpid(call->pid, &status, 0);
		finish(call, status);
		TAILQ_REMOVE(&pool->calls, call, entry);
		pool->count--;
		release(call);
	}
	process_release_memory();
}

static void signal_call(const struct pooled_call *call, int number) {
	if (kill(-call->pid, number) != 0) /* it has not made its group yet */
		kill(call->pid, number);
}

static void kill_call(void *context) {
	signal_call(context, SIGKILL);
}

static void cancel(struct pooled_call *call) {
	if (call->cancelled)
		return;
	call->cancelled = true;
	signal_call(call, SIGTERM);
	alarm_set(call->kill_timer, KILL_GATE_AFTER_MS);
}

static struct pooled_call *find_call(const struct call_pool *pool, const cJSON *id) {
	struct pooled_call *call;

	TAILQ_FOREACH (call, &pool->calls, entry)
		if (cJSON_Compare(call->id, id, true))
			return call;
	return NULL;
}

bool call_pool_cancel(struct call_pool *pool, const cJSON *id) {
	struct pooled_call *call = find_call(pool, id);

	if (call != NULL)
		cancel(call);
	return call != NULL;
}

void call_pool_cancel_all(struct call_pool *pool) {
	struct pooled_call *call;

	TAILQ_FOREACH (call, &pool->calls, entry)
		cancel(call);
}

const cJSON *call_pool_id_of(const struct call_pool *pool, pid_t pid) {
	const struct pooled_call *call;

	TAILQ_FOREACH (call, &pool->calls, entry)
		if (call->pid == pid)
			return call->id;
	return NULL;
}

size_t call_pool_count(const struct call_pool *pool) {
	return pool->count;
}

bool call_pool_has(const struct call_pool *pool, const cJSON *id) {
	return find_call(pool, id) != NULL;
}

static strings gate_arguments(struct arena *arena, const char *session,
			      const struct settings *settings, const struct call_request *request) {
	strings argv = strings_split(arena, "cordon gate --result-fd=3", " ");

	session_add_arguments(arena, &argv, session, settings);
	if (request->directory != NULL)
		vec_push(arena, &argv, arena_printf(arena, "-C%s", request->directory));
	vec_each (host, &request->hosts)
		vec_push(arena, &argv, arena_printf(arena, "--host=%s", *host));
	if (request->retry)
		vec_push(arena, &argv, "--dangerously-disable-sandbox");
	if (request->trace)
		vec_push(arena, &argv, "--trace");
	if (request->timeout_ms > 0)
		vec_push(arena, &argv,
			 arena_printf(arena, "--timeout=%.3f", (double)request->timeout_ms / 1000));
	vec_push(arena, &argv, "-c");
	vec_push(arena, &argv, request->command);
	return argv;
}

static bool spawn(struct pooled_call *call, const strings *argv, struct error *err) {
	static const char *const names[CHANNELS] = {[STDOUT] = "stdout", [STDERR] = "stderr"};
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
	call->pid = ready ? process_spawn_self(argv, given, COUNT(given), environ, err) : -1;
	for (size_t i = 0; i < COUNT(given); i++)
		fd_close(&given[i]);
	return call->pid > 0;
}

bool call_pool_start(struct call_pool *pool, const struct settings *settings,
		     const struct call_request *request, struct error *err) {
	auto_arena struct arena arena = {0};
	strings argv = gate_arguments(&arena, pool->session, settings, request);

	if (pool->count == MAX_CALLS)
		return error_set(err, 0, "%d calls are running already; wait for one to end",
				 MAX_CALLS);

	if (pool->count > 0 && (pool->count + 1) * FDS_PER_CALL + SPARE_FDS > pool->fd_limit)
		return error_set(err, 0,
				 "%zu calls are running, and the limit of %zu open files allows no "
				 "more; wait for one to end, or raise it (ulimit -Hn)",
				 pool->count, pool->fd_limit);

	struct pooled_call *call = xcalloc(1, sizeof(*call));
	*call = (struct pooled_call){.pool = pool,
				     .id = cJSON_Duplicate(request->id, false),
				     .streams = request->streams};
	if (!spawn(call, &argv, err)) {
		release(call);
		return false;
	}
	for (size_t i = 0; i < CHANNELS; i++)
		call->channels[i].watch = watch_open(pool->loop, call->channels[i].fd, on_channel,
						     &call->channels[i]);
	call->kill_timer = alarm_open(pool->loop, kill_call, call);
	TAILQ_INSERT_TAIL(&pool->calls, call, entry);
	pool->count++;
	return true;
}
