/* task.c: work that is usually quick, but must not hold up the loop when it is not. */
#include "platform/base/task.h"

#include "platform/base/alloc.h"

enum { PATIENCE_MS = 100, BRIEF_PATIENCE_MS = 4 };
enum { MAX_AWAITED = 3 }; /* with more of them pending, the next will not be quick either */

struct task {
	uv_work_t request;
	uv_mutex_t mutex;
	uv_cond_t finished;
	bool has_finished;
	void (*work)(void *);
	void (*done)(void *); /* NULL once it has been called */
	void *data;
};

static size_t pending;

static void on_thread(uv_work_t *request) {
	struct task *task = request->data;

	task->work(task->data);
	uv_mutex_lock(&task->mutex);
	task->has_finished = true;
	uv_cond_signal(&task->finished);
	uv_mutex_unlock(&task->mutex);
}

static void deliver(struct task *task) {
	void (*done)(void *) = task->done;

	if (done == NULL)
		return;
	task->done = NULL;
	pending--;
	done(task->data);
}

static void on_loop(uv_work_t *request, UNUSED int status) {
	struct task *task = request->data;

	deliver(task);
	uv_cond_destroy(&task->finished);
	uv_mutex_destroy(&task->mutex);
	free(task);
}

static void start(uv_loop_t *loop, void (*work)(void *), void (*done)(void *), void *data,
		  uint64_t patience_ms) {
	struct task *task = xcalloc(1, sizeof(*task));
	sigset_t all;
	sigset_t before;

	*task = (struct task){.request.data = task, .work = work, .done = done, .data = data};
	uv_mutex_init(&task->mutex);
	uv_cond_init(&task->finished);
	pending++;
	/* The first call starts the threads, which must not take the loop's signals. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	uv_queue_work(loop, &task->request, on_thread, on_loop);
	pthread_sigmask(SIG_SETMASK, &before, NULL);

	uv_mutex_lock(&task->mutex);
	if (!task->has_finished && pending <= MAX_AWAITED)
		uv_cond_timedwait(&task->finished, &task->mutex, patience_ms * 1000 * 1000);
	bool quick = task->has_finished;
	uv_mutex_unlock(&task->mutex);
	if (quick)
		deliver(task);
}

void task_run(uv_loop_t *loop, void (*work)(void *), void (*done)(void *), void *data) {
	start(loop, work, done, data, PATIENCE_MS);
}

void task_run_briefly(uv_loop_t *loop, void (*work)(void *), void (*done)(void *), void *data) {
	start(loop, work, done, data, BRIEF_PATIENCE_MS);
}

size_t tasks_pending(void) {
	return pending;
}
