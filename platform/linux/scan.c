/*
 * scan.c: the entries of a tree that matter to a question.
 *
 * A scan starts from the tree that the last one found, and goes through all of it: a directory's
 * stamp vouches for its own entries, and for nothing below them. Once it has proved long, further
 * threads join in.
 */
#include "platform/scan.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "platform/base/codec.h"
#include "platform/base/memo.h"
#include "platform/base/path.h"
#include "platform/base/text_id.h"
#include "platform/linux/listing.h"

enum { MAX_THREADS = 4 };
enum { MAX_BATCH = 32 }; /* directories that a thread takes at once, to spare the lock */
/* In a lister's units: about three times what it costs to start a thread, or to save a memo. */
enum { WORK_WORTH_THREADS = 1000, WORK_WORTH_A_MEMO = 500 };

static const struct memo_kind scans = {"scans", .version = 1, .max_size = 16 << 20,
				       .max_count = 256};

typedef VEC(struct scan_entry *) directories;

struct worker {
	struct scan *scan;
	pthread_t thread;
	struct lister lister;
	directories entered;	/* below the batch in hand */
} __attribute__((aligned(64))); /* a cache line */

struct scan {
	struct worker workers[MAX_THREADS]; /* the first is the caller */
	size_t worker_count;
	bool has_asked_for_help;

	pthread_mutex_t lock; /* for the rest */
	pthread_cond_t changed;
	struct arena *arena;
	directories waiting;
	size_t busy, entry_count;
};

static void enter_below(struct worker *worker, struct scan_entry *directory) {
	struct arena *arena = &worker->lister.arena;

	vec_each (entry, &directory->entries) {
		if (S_ISDIR(entry->type) || S_ISLNK(entry->type))
			entry->scope = worker->lister.question->enter(arena, directory, entry);
		if (entry->scope == NULL)
			continue;
		entry->path = path_join(arena, directory->path, entry->name);
		vec_push(arena, &worker->entered, entry);
	}
}

/* Takes half of what waits at most. The lock is held before and after. */
static void do_batch(struct worker *worker) {
	struct scan *scan = worker->scan;
	struct scan_entry *batch[MAX_BATCH];
	size_t size = 0;
	size_t limit = worker->lister.question->max_entries;
	bool is_over_limit = limit != 0 && scan->entry_count >= limit;

	while (size < MAX_BATCH && size < scan->waiting.count)
		batch[size++] = scan->waiting.items[--scan->waiting.count];
	scan->busy++;
	pthread_mutex_unlock(&scan->lock);

	worker->entered.count = 0;
	if (!is_over_limit)
		listing_update(&worker->lister, batch, size);
	for (size_t i = 0; i < size; i++) {
		if (is_over_limit)
			listing_fail(batch[i], E2BIG);
		else
			enter_below(worker, batch[i]);
	}

	pthread_mutex_lock(&scan->lock);
	for (size_t i = 0; i < size; i++)
		scan->entry_count += batch[i]->entries.count;
	vec_each (entry, &worker->entered)
		vec_push(scan->arena, &scan->waiting, *entry);
	scan->busy--;
	pthread_cond_broadcast(&scan->changed);
}

static void *work(void *argument);

/* A thread that cannot be started is not missed. None must take the caller's signals. */
static void ask_for_help(struct scan *scan) {
	cpu_set_t processors;
	sigset_t all;
	sigset_t before;

	scan->has_asked_for_help = true;
	if (sched_getaffinity(0, sizeof(processors), &processors) != 0)
		return;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	for (int i = 1; i < MAX_THREADS && i < CPU_COUNT(&processors); i++) {
		struct worker *helper = &scan->workers[scan->worker_count];

		scan->worker_count += pthread_create(&helper->thread, NULL, work, helper) == 0;
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void *work(void *argument) {
	struct worker *worker = argument;
	struct scan *scan = worker->scan;

	pthread_mutex_lock(&scan->lock);
	while (scan->waiting.count > 0 || scan->busy > 0) {
		if (!scan->has_asked_for_help && worker->lister.work >= WORK_WORTH_THREADS)
			ask_for_help(scan);
		if (scan->waiting.count > 0)
			do_batch(worker);
		else
			pthread_cond_wait(&scan->changed, &scan->lock);
	}
	pthread_mutex_unlock(&scan->lock);
	return NULL;
}

/*
 * Returns whether a new memo would pay. Some directory has changed before nearly every command,
 * and to list it again is quicker than to save a large tree.
 */
static bool update(struct arena *arena, struct scan_entry *top, struct lister lister) {
	struct scan scan = {.worker_count = 1,
			    .lock = PTHREAD_MUTEX_INITIALIZER,
			    .changed = PTHREAD_COND_INITIALIZER,
			    .arena = arena};
	size_t avoidable = 0;

	for (size_t i = 0; i < MAX_THREADS; i++)
		scan.workers[i] = (struct worker){&scan, .lister = lister};
	vec_push(arena, &scan.waiting, top);
	work(&scan.workers[0]);
	for (size_t i = 0; i < scan.worker_count; i++) {
		if (i > 0)
			pthread_join(scan.workers[i].thread, NULL);
		arena_adopt(arena, &scan.workers[i].lister.arena);
		avoidable += scan.workers[i].lister.avoidable;
	}
	return avoidable >= WORK_WORTH_A_MEMO + scan.entry_count / 4;
}

static void code_tree(struct codec *codec, struct scan_entry *directory) {
	code_value(codec, directory->stamp);
	code_count(codec, &directory->entries);
	vec_each (entry, &directory->entries) {
		code_string(codec, &entry->name);
		code_value(codec, entry->type);
		if (!S_ISREG(entry->type))
			code_tree(codec, entry);
	}
}

static void recall(struct arena *arena, const struct memo *memo, struct scan_entry *top) {
	struct codec codec = {.arena = arena};

	if (memo_load(memo, &codec.bytes))
		code_tree(&codec, top);
	buffer_free(&codec.bytes);
}

static void remember(const struct memo *memo, struct scan_entry *top) {
	struct codec codec = {0};

	code_tree(&codec, top);
	memo_save(memo, &codec.bytes);
	buffer_free(&codec.bytes);
}

/* The hash only names the file. The stamp has the whole question, so no other passes for it. */
static struct memo memo_for(struct arena *arena, const char *question, const char *top,
			    const char *state) {
	const char *whole =
		arena_printf(arena, "%zu:%s %zu:%s", strlen(top), top, strlen(question), question);

	return (struct memo){
		&scans, state, text_id(arena, whole),
		arena_printf(arena, CORDON_VERSION " %" PRId64 " %s", stamps_epoch(), whole)};
}

const struct scan_entry *scan_tree(struct arena *arena, const struct scan_question *question,
				   const char *top, const void *scope, const char *state) {
	struct scan_entry *tree = arena_new(arena, struct scan_entry);
	struct memo memo = memo_for(arena, question->text, top, state);
	bool remembers = state != NULL;

	*tree = (struct scan_entry){path_name(top), S_IFDIR, .path = top, .scope = scope};
	if (remembers)
		recall(arena, &memo, tree);
	if (update(arena, tree, (struct lister){question, remembers}))
		remember(&memo, tree);
	return tree;
}
