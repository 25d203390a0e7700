/* serve.c: the worker's loop, and its end of the channel. */
#include "proxy/serve.h"

#include "platform/base/fd.h"
#include "platform/base/watch.h"
#include "platform/socket.h"
#include "proxy/connection.h"
#include "proxy/proxy.h"

enum { REPLIES_AT_ONCE = 64, DRAIN_PATIENCE_MS = 1000, DRAIN_STEP_MS = 2 };
enum { MAX_HELD = 16, HOLD_MS = 20 };

struct worker {
	struct proxy *proxy;
	bool finishing;
};

/* Nobody waits for news of a close, so it goes along with the next request that wakes the parent.
 */
static struct {
	struct request requests[MAX_HELD];
	size_t count;
	struct alarm *alarm;
} held;

/* Without the parent nothing may go on. */
static void send_held(UNUSED void *context) {
	for (size_t i = 0; i < held.count; i++)
		if (!channel_send(WORKER_CHANNEL, &held.requests[i], sizeof(struct request), NULL,
				  0))
			_exit(EXIT_CORDON);
	held.count = 0;
}

static void tell(const struct request *request) {
	held.requests[held.count++] = *request;
	if (request->kind != REQUEST_CLOSE || held.count == MAX_HELD)
		send_held(NULL);
	else if (!alarm_is_set(held.alarm))
		alarm_set(held.alarm, HOLD_MS);
}

static struct reply call(const struct request *request, int *fd) {
	struct reply reply;

	tell(request);
	if (channel_receive(WORKER_ANSWERS, &reply, sizeof(reply), fd, 1, true) <= 0)
		_exit(EXIT_CORDON);
	return reply;
}

static void on_channel(void *context, UNUSED int events) {
	struct worker *worker = context;
	struct reply reply;
	int fd;

	for (int i = 0; i < REPLIES_AT_ONCE; i++) {
		ssize_t size =
			channel_receive(WORKER_CHANNEL, &reply, sizeof(reply), &fd, 1, false);

		if (size < 0 && errno == EAGAIN)
			return;
		if (size <= 0)
			_exit(EXIT_CORDON);
		if (reply.kind == ORDER_FINISH)
			worker->finishing = true;
		else
			proxy_take_reply(worker->proxy, &reply, fd);
	}
}

static void wake(UNUSED void *context) {
}

/* Lets what the command sent before it ended reach its servers, for as long as that moves. */
static void drain(uv_loop_t *loop, struct proxy *proxy) {
	struct alarm *step = alarm_open(loop, wake, NULL);
	uint64_t last_progress = now_ms();

	for (uint64_t sent, before = 0; proxy_is_sending(proxy, &sent); before = sent) {
		if (sent != before) {
			last_progress = now_ms();
			proxy_report_progress(proxy);
		} else if (now_ms() - last_progress > DRAIN_PATIENCE_MS) {
			break;
		}
		alarm_set(step, DRAIN_STEP_MS);
		loop_step(loop);
	}
	alarm_close(&step);
}

bool proxy_serve(const struct proxy_setup *setup, struct error *err) {
	static const struct proxy_parent parent = {tell, call};
	uv_loop_t *loop = uv_default_loop();

	if (loop == NULL)
		return error_set(err, errno, "cannot start an event loop");

	held.alarm = alarm_open(loop, send_held, NULL);
	struct worker worker = {proxy_create(loop, setup, &parent)};
	struct watch *watch = watch_open(loop, WORKER_CHANNEL, on_channel, &worker);

	/* The parent never waits for us, so we may wait for it. */
	fd_set_blocking(WORKER_CHANNEL, true);
	while (!worker.finishing)
		loop_step(loop);
	drain(loop, worker.proxy);
	proxy_destroy(worker.proxy);
	send_held(NULL);
	alarm_close(&held.alarm);
	watch_close(&watch);
	return true;
}
