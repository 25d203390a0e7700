/* sandbox.c: one sandbox, as the process outside sees it. */
#include "platform/sandbox.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/linux/bind.h"
#include "platform/linux/blank.h"
#include "platform/linux/guard.h"
#include "platform/linux/init.h"
#include "platform/linux/namespaces.h"
#include "platform/linux/wire.h"
#include "platform/socket.h"

struct request {
	enum wire_kind kind;
	int number;
	uint32_t ticket;
	struct in6_addr host;
};

struct sandbox {
	pid_t init;
	int channel;
	struct arena arena;
	struct layout layout;
	bool answered; /* init has said whether it is ready */
	bool tidy;     /* init has reaped and cleaned up */
	int proc_code;
	struct error failure;
	struct buffer outbox; /* requests that init has no room for yet */
};

static char **arguments;

void sandbox_note_arguments(char **argv) {
	arguments = argv;
}

/*
 * The command line and the environment are all that init has inherited of the user's. Wiping
 * them does what executing the binary again would, without loading its libraries twice.
 */
static void forget_arguments(void) {
	char *start = arguments[0];
	char *end = start + strlen(start) + 1;

	for (char **word = arguments + 1; *word != NULL; word++)
		if (*word >= end)
			end = *word + strlen(*word) + 1;
	for (char **variable = environ; *variable != NULL; variable++)
		explicit_bzero(*variable, strlen(*variable));
	explicit_bzero(start, (size_t)(end - start));
	text_copy(start, (size_t)(end - start), "cordon-init");
}

/*
 * Init is to work while we make the plan. But in a virtual machine an idle processor may look
 * taken, and init then queues behind us. So move it to another, and at once leave it free again.
 */
static void move_to_other_processor(pid_t init) {
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
		return;

	cpu_set_t others = allowed;
	CPU_CLR((size_t)sched_getcpu(), &others);
	if (sched_setaffinity(init, sizeof(others), &others) == 0)
		sched_setaffinity(init, sizeof(allowed), &allowed);
}

struct sandbox *sandbox_create(const int *keep_fds, size_t keep_count) {
	struct sandbox *sandbox = xcalloc(1, sizeof(*sandbox));
	int ends[2];

	*sandbox = (struct sandbox){.init = -1, .channel = -1, .answered = true};
	if (!channel_open(ends)) {
		error_set(&sandbox->failure, errno, "cannot create a channel to the sandbox");
		error_cure(&sandbox->failure, "raise the limit on open files (ulimit -n)");
		return sandbox;
	}
	sandbox->init = namespaces_fork(&sandbox->failure);
	if (sandbox->init == 0) {
		bool nested = env_value("CORDON") != NULL;

		forget_arguments();
		if (nested)
			setenv("CORDON", "1", 1); /* failures are explained differently there */
		init_main(ends[1], keep_fds, keep_count, &sandbox->failure);
	}
	if (sandbox->init > 0)
		move_to_other_processor(sandbox->init);
	close(ends[1]);
	sandbox->channel = ends[0];
	sandbox->answered = sandbox->init < 0;
	return sandbox;
}

/* For a failure that has none of its own. Returns false. */
static bool suggest_cure(struct error *err) {
	if (err->cure[0] != '\0')
		return false;
	if (err->code == EMFILE || err->code == ETOOMANYREFS)
		return error_cure(err, "raise the limit on open files (ulimit -n)");
	return error_cure(err, "run `cordon doctor` to check this machine");
}

static bool expect(struct sandbox *sandbox, enum wire_kind kind, struct wire_message *message,
		   struct error *err) {
	if (wire_receive(sandbox->channel, message, true) <= 0) {
		error_set(err, 0, "the sandbox's first process died while it was being built");
		return suggest_cure(err);
	}
	if (message->kind == kind)
		return true;
	sandbox->tidy = true;
	*err = message->error;
	return suggest_cure(err);
}

/* No change to this machine would help there. Returns false. */
static bool blame_agents_sandbox(struct error *err) {
	if (env_value("CORDON") == NULL && env_value("SANDBOX_RUNTIME") != NULL)
		return error_cure(err,
				  "Claude Code's own sandbox (or srt) is around this, and Cordon "
				  "cannot start inside it: set sandbox.enabled to false");
	if (env_value("CORDON") == NULL && env_value("CODEX_SANDBOX_NETWORK_DISABLED") != NULL)
		return error_cure(err,
				  "codex's own sandbox is around this, and Cordon cannot start "
				  "inside it: start codex with -s danger-full-access");
	return false;
}

bool sandbox_available(struct sandbox *sandbox, bool host_processes, struct error *err) {
	struct wire_message message;

	if (!sandbox->answered && expect(sandbox, WIRE_READY, &message, &sandbox->failure))
		sandbox->proc_code = message.number;
	sandbox->answered = true;
	if (sandbox->failure.text[0] != '\0') {
		*err = sandbox->failure;
		return blame_agents_sandbox(err);
	}
	return sandbox->proc_code == 0 || host_processes ||
	       explain_proc_failure(err, sandbox->proc_code) || blame_agents_sandbox(err);
}

static bool receive_handles(struct sandbox *sandbox, struct sandbox_handles *handles,
			    struct error *err) {
	struct wire_message given;
	struct wire_message started;

	if (!expect(sandbox, WIRE_HANDLES, &given, err))
		return false;
	if (expect(sandbox, WIRE_STARTED, &started, err)) {
		memcpy(handles, given.fds, sizeof(*handles));
		return true;
	}
	for (size_t i = 0; i < given.fd_count; i++)
		fd_close(&given.fds[i]);
	return false;
}

bool sandbox_start(struct sandbox *sandbox, const struct plan *plan,
		   struct sandbox_handles *handles, struct error *err) {
	struct layout layout = layout_build(&sandbox->arena, plan);
	auto_close int file = wire_pack_plan(plan, &layout);
	struct wire_message message = {.kind = WIRE_PLAN, .fd_count = 1, .fds = {file}};

	if (file < 0) {
		error_set(err, errno, "cannot write down the sandbox's plan");
		return error_cure(err, "raise the limits on open files and file size (ulimit -a)");
	}
	if (!sandbox_available(sandbox, plan->switches.host_processes, err))
		return false;
	if (!wire_send(sandbox->channel, &message) && errno != EPIPE && errno != ECONNRESET) {
		error_set(err, errno, "cannot send the sandbox its plan");
		return suggest_cure(err);
	}
	sandbox->layout = layout;
	return receive_handles(sandbox, handles, err);
}

int sandbox_event_fd(const struct sandbox *sandbox) {
	return sandbox->channel;
}

/*
 * Waiting for room while init waits for us to read would stall both for ever. So this gives way to
 * an event, and taking that event brings us back here.
 */
static void send_requests(struct sandbox *sandbox) {
	struct pollfd channel = {.fd = sandbox->channel, .events = POLLIN | POLLOUT};
	struct request next;

	while (sandbox->outbox.length > 0 && TEMP_FAILURE_RETRY(poll(&channel, 1, -1)) > 0 &&
	       (channel.revents & POLLOUT)) {
		memcpy(&next, sandbox->outbox.data, sizeof(next));
		buffer_consume(&sandbox->outbox, sizeof(next));
		wire_send(sandbox->channel,
			  &(struct wire_message){next.kind, next.number, next.ticket, next.host});
	}
}

bool sandbox_next_event(struct sandbox *sandbox, struct sandbox_event *event) {
	struct wire_message message;
	int got = wire_receive(sandbox->channel, &message, false);

	send_requests(sandbox);
	if (got < 0)
		return false;
	*event = got > 0 ? message.event : (struct sandbox_event){.kind = SANDBOX_LOST};
	if (event->kind == SANDBOX_SOCKETS)
		memcpy(event->sockets, message.fds, sizeof(event->sockets));
	sandbox->tidy |= event->kind == SANDBOX_EXITED;
	return true;
}

static void request(struct sandbox *sandbox, struct request added) {
	buffer_add(&sandbox->outbox, &added, sizeof(added));
	send_requests(sandbox);
}

void sandbox_signal(struct sandbox *sandbox, int signal) {
	if (sandbox->init > 0) /* were it stopped, no signal and no timeout would end the command */
		kill(sandbox->init, SIGCONT);
	request(sandbox, (struct request){WIRE_SIGNAL, signal});
}

void sandbox_resume(struct sandbox *sandbox, bool foreground) {
	request(sandbox, (struct request){WIRE_RESUME, foreground});
}

void sandbox_finish_connect(struct sandbox *sandbox, uint32_t ticket, int code) {
	request(sandbox, (struct request){WIRE_FINISH_CONNECT, code, ticket});
}

void sandbox_answer_port(struct sandbox *sandbox, uint32_t ticket, const struct in6_addr *host) {
	request(sandbox, (struct request){WIRE_ANSWER_PORT, host != NULL, ticket,
					  host != NULL ? *host : in6addr_any});
}

void sandbox_request_sockets(struct sandbox *sandbox) {
	request(sandbox, (struct request){WIRE_WANT_SOCKETS});
}

void sandbox_destroy(struct sandbox *sandbox) {
	if (sandbox == NULL)
		return;
	fd_close(&sandbox->channel);
	if (sandbox->init > 0)
		TEMP_FAILURE_RETRY(waitpid(sandbox->init, NULL, 0));
	if (!sandbox->tidy) {
		guard_clean_up(NULL, &sandbox->layout, NULL);
		blanks_remove(&sandbox->layout);
	}
	arena_free(&sandbox->arena);
	buffer_free(&sandbox->outbox);
	free(sandbox);
}
