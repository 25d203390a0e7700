/* directory_watch.c: learning, without polling, that a few directories may have changed. */

#include "platform/base/directory_watch.h"

#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/watch.h"

/* An editor saves in several steps. Polling is for when the user has no inotify instance left. */
enum { SETTLE_MS = 50, POLL_MS = 1000, MAX_DIRECTORIES = 64 };

struct directory_watch {
	uv_loop_t *loop;
	struct alarm *alarm;
	uv_fs_event_t *directories[MAX_DIRECTORIES];
	size_t count;
};

struct directory_watch *directory_watch_open(uv_loop_t *loop, void (*changed)(void *),
					     void *context) {
	struct directory_watch *watch = xcalloc(1, sizeof(*watch));

	watch->loop = loop;
	watch->alarm = alarm_open(loop, changed, context);
	return watch;
}

static void release(uv_handle_t *handle) {
	free(handle);
}

static void on_event(uv_fs_event_t *handle, UNUSED const char *name, UNUSED int events,
		     UNUSED int status) {
	const struct directory_watch *watch = handle->data;

	if (!alarm_is_set(watch->alarm))
		alarm_set(watch->alarm, SETTLE_MS);
}

static void drop_all(struct directory_watch *watch) {
	while (watch->count > 0)
		uv_close((uv_handle_t *)watch->directories[--watch->count], release);
}

/* Files are replaced, not rewritten, so it is the nearest directory that exists that we watch. */
static void add_holder(struct arena *arena, strings *directories, const char *path) {
	do
		path = path_parent(arena, path);
	while (!is_directory(path) && path[1] != '\0');
	strings_add(arena, directories, path);
}

void directory_watch_aim(struct directory_watch *watch, const strings *paths) {
	auto_arena struct arena arena = {0};
	strings directories = {0};
	bool complete = true;

	vec_each (path, paths)
		add_holder(&arena, &directories, *path);
	drop_all(watch);
	for (size_t i = 0; i < directories.count && i < MAX_DIRECTORIES; i++) {
		uv_fs_event_t *handle = watch->directories[watch->count++] =
			xcalloc(1, sizeof(*handle));

		uv_fs_event_init(watch->loop, handle);
		handle->data = watch;
		complete &= uv_fs_event_start(handle, on_event, directories.items[i], 0) == 0;
	}
	if (!complete || directories.count > MAX_DIRECTORIES)
		alarm_set(watch->alarm, POLL_MS);
}

void directory_watch_ring(struct directory_watch *watch) {
	alarm_set(watch->alarm, SETTLE_MS);
}

void directory_watch_close(struct directory_watch *watch) {
	if (watch == NULL)
		return;
	drop_all(watch);
	alarm_close(&watch->alarm);
	free(watch);
}
