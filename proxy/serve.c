/* serve.c: the worker's loop, and its end of the channel. */
#include "proxy/serve.h"

#include "platform/base/clock.h"
#include "platform/base/fd.h"
#include "platform/base/watch.h"
#include "platform/socket.h"
#include "proxy/connection.h"
#include "proxy/proxy.h"

enum { REPLIES_AT_ONCE = 64, DRAIN_PATIENCE_MS = 1000, DRAIN_STEP_MS = 2 };
enum { HOLD_MS = 20 };

struct worker {
	struct proxy *proxy;
	bool finishing;
	uint32_t report_ms; /* 0: nobody wants reports */
};

/* Nobody waits for news of a close, so the parent gets it in batches. */
static struct {
	struct request closes[MAX_HELD_CLOSES];
	size_t count;
	struct alarm *alarm;
} held;

/* Without the parent nothing may go on. */
static void send_request(const struct request *request) {
	if (!channel_send(WORKER_CHANNEL, request, sizeof(*request), NULL, 0))
		_exit(EXIT_CORDON);
}

static void send_held(UNUSED void *context) {
	for (size_t i = 0; i < held.count; i++)
		send_request(&held.closes[i]);
	held.count = 0;
}

static void hold(const struct request *close) {
	/* A client mostly closes right after its server, and says the same of the bytes. */
	if (held.count > 0 && held.closes[held.count - 1].id == close->id && close->flag != 0)
		held.count--;
	held.closes[held.count++] = *close;
	if (held.count == MAX_HELD_CLOSES)
		send_held(NULL);
	else if (!alarm_is_set(held.alarm))
		alarm_set(held.alarm, HOLD_MS);
}

static void tell(const struct request *request) {
	if (request->kind == REQUEST_CLOSE) {
		hold(request);
		return;
	}
	/* A client that lives on without its server may be about to ask for another. */
	for (size_t i = 0; i < held.count; i++)
		if (held.closes[i].flag == 0)
			send_held(NULL);
	send_request(request);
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
		worker->finishing |= reply.kind == ORDER_FINISH;
		if (reply.kind == ORDER_REPORT)
			worker->report_ms = reply.number;
		proxy_take_reply(worker->proxy, &reply, fd);
	}
}

static void wake(UNUSED void *context) {
}

/* A report falls due only after something else has woken us, so an idle worker sleeps on. */
static void serve(uv_loop_t *loop, const struct worker *worker) {
	struct alarm *report = alarm_open(loop, wake, NULL);

	while (!worker->finishing) {
		bool planned = alarm_is_set(report);

		loop_step(loop);
		if (planned && !alarm_is_set(report))
			proxy_report_progress(worker->proxy);
		else if (!planned && worker->report_ms != 0)
			alarm_set(report, worker->report_ms);
	}
	alarm_close(&report);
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
	serve(loop, &worker);
	drain(loop, worker.proxy);
	proxy_destroy(worker.proxy);
	send_held(NULL);
	alarm_close(&held.alarm);
	watch_close(&watch);
	return true;
}
