/* child.c: the worker's process, as its parent sees it. */
#include "engine/run/proxy/child.h"

#include <string.h>
#include <sys/wait.h>

#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"
#include "platform/pipe.h"
#include "platform/process.h"
#include "platform/socket.h"

enum { REQUESTS_AT_ONCE = 64 }; /* it must not keep us from signals and the terminal */
enum { MAX_QUEUED = 4 * MAX_CONNECTIONS, MAX_LAST_WORDS = 4096 };

struct queued {
	struct reply reply;
	int fd;
};

struct child {
	struct child_hooks hooks;
	pid_t pid; /* 0 once it is reaped */
	int channel, answers, last_words;
	struct watch *watch;
	struct buffer outbox; /* of struct queued: what its channel has no room for yet */
	char *failure;	      /* why we have killed it */
};

void child_abort(struct child *child, const char *failure) {
	child->failure = child->failure ?: xstrdup(failure);
	if (child->pid > 0)
		kill(child->pid, SIGKILL);
}

/* A descriptor that cannot go along is left behind, and the worker reports the shortage. */
static bool send_now(int channel, const struct reply *reply, int fd) {
	return channel_send(channel, reply, sizeof(*reply), &fd, 1) ||
	       (errno == ETOOMANYREFS && channel_send(channel, reply, sizeof(*reply), NULL, 0));
}

static void flush(struct child *child) {
	struct queued next;

	while (child->outbox.length > 0) {
		memcpy(&next, child->outbox.data, sizeof(next));
		if (child->pid > 0 && !send_now(child->channel, &next.reply, next.fd) &&
		    errno == EAGAIN)
			break;
		fd_close(&next.fd);
		buffer_consume(&child->outbox, sizeof(next));
	}
	watch_set(child->watch, child->outbox.length > 0 ? UV_READABLE | UV_WRITABLE : UV_READABLE);
}

void child_send(struct child *child, const struct reply *reply, int fd) {
	bool idle = child->outbox.length == 0;

	buffer_add(&child->outbox, &(struct queued){*reply, fd}, sizeof(struct queued));
	if (idle)
		flush(child);
	else if (child->outbox.length > MAX_QUEUED * sizeof(struct queued))
		child_abort(child, "was ended, since it reads no verdicts");
}

void child_answer(struct child *child, const struct reply *reply, int fd) {
	if (!send_now(child->answers, reply, fd) && errno == EAGAIN)
		child_abort(child, "was ended, since it reads no answers");
	fd_close(&fd);
}

/* The kill changes nothing for one that is exiting already. */
static int reap(struct child *child) {
	int status = 0;

	kill(child->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
	child->pid = 0;
	watch_close(&child->watch);
	return status;
}

static const char *describe_end(struct arena *arena, const struct child *child, int status) {
	auto_buffer struct buffer words = {0};
	const char *how = WIFSIGNALED(status)
				  ? arena_printf(arena, "died (%s)", strsignal(WTERMSIG(status)))
				  : "failed";

	if (child->failure != NULL || status == 0)
		return arena_copy(arena, child->failure);
	fd_read_some(child->last_words, &words, MAX_LAST_WORDS);
	return words.length > 0 ? arena_printf(arena, "%s: %s", how, text_trim(arena, words.data))
				: how;
}

static void on_channel(void *context, int events) {
	auto_arena struct arena arena = {0};
	struct child *child = context;
	char message[sizeof(struct request) + 1]; /* so that one too long shows */

	if (events & UV_WRITABLE)
		flush(child);
	for (int i = 0; i < REQUESTS_AT_ONCE; i++) {
		ssize_t size =
			channel_receive(child->channel, message, sizeof(message), NULL, 0, false);

		if (size < 0 && errno == EAGAIN)
			return;
		if (size <= 0 || child->failure != NULL) {
			child->hooks.ended(child->hooks.context,
					   describe_end(&arena, child, reap(child)));
			return; /* the hook may have freed it */
		}

		const char *wrong =
			child->hooks.request(child->hooks.context, message, (size_t)size);
		if (wrong != NULL)
			child_abort(child, arena_printf(&arena, "was ended for sending %s", wrong));
	}
}

/*
 * Not in a file, which "ulimit -f" would limit. We may wait for the worker this once, since it has
 * read no traffic yet. If it dies instead, its channel will tell.
 */
static void set_up(int socket, const struct proxy_setup *setup) {
	struct codec codec = {0};

	code_proxy_setup(&codec, (void *)setup);
	for (size_t at = 0; at < codec.bytes.length;) {
		ssize_t sent = TEMP_FAILURE_RETRY(
			send(socket, codec.bytes.data + at, codec.bytes.length - at, MSG_NOSIGNAL));

		if (sent < 0)
			break;
		at += (size_t)sent;
	}
	buffer_free(&codec.bytes);
	shutdown(socket, SHUT_WR);
	TEMP_FAILURE_RETRY(read(socket, &(char){0}, 1));
}

struct child *child_start(uv_loop_t *loop, const struct proxy_setup *setup,
			  char *const *environment, const struct child_hooks *hooks,
			  struct error *err) {
	const char *argv[] = {WORKER_NAME, NULL};
	int channel[2] = {-1, -1};
	int answers[2] = {-1, -1};
	int last_words[2] = {-1, -1};
	int setting_up[2] = {-1, -1};
	bool ready = socketpair(AF_UNIX, SOCK_STREAM, 0, setting_up) == 0 &&
		     channel_open(channel) && channel_open(answers) &&
		     pipe_open_sized(last_words, MAX_LAST_WORDS);
	int given[WORKER_FDS] = {channel[1], answers[1], last_words[1], setting_up[1]};
	auto_close int setup_socket = setting_up[0];
	struct child *child = xcalloc(1, sizeof(*child));

	*child = (struct child){*hooks, -1, channel[0], answers[0], last_words[0]};
	signal(SIGCHLD, SIG_DFL); /* were it ignored, the pid could pass on before we kill it */
	if (!ready)
		error_set(err, errno, "cannot make its channels");
	else
		child->pid = process_spawn_self(&(strings){argv, 1}, given, WORKER_FDS, environment,
						err);
	for (size_t i = 0; i < WORKER_FDS; i++)
		fd_close(&given[i]);
	if (child->pid < 0) {
		child_free(child);
		return NULL;
	}
	set_up(setup_socket, setup);
	fd_set_blocking(child->answers, false);
	child->watch = watch_open(loop, child->channel, on_channel, child);
	return child;
}

void child_free(struct child *child) {
	if (child == NULL)
		return;
	if (child->pid > 0)
		reap(child);
	flush(child);
	fd_close(&child->channel);
	fd_close(&child->answers);
	fd_close(&child->last_words);
	buffer_free(&child->outbox);
	free(child->failure);
	free(child);
}
