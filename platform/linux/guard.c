/*
 * guard.c: keeping paths protected while the host changes them.
 *
 * This polls instead of using inotify: a user has only 128 inotify instances, which editors need,
 * and closing one takes longer than a whole short run.
 */
#include "platform/linux/guard.h"

#include <stdio.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/wire.h"

enum { ROUND_MS = 100 };
/* An editor may remove a file just before it writes the new one: do not step in between. */
enum { HOLD_AFTER_MS = 50 };

static void report(int channel, enum sandbox_event_kind kind, const char *path, int number) {
	struct sandbox_event event = {.kind = kind, .number = number};

	text_copy(event.path, sizeof(event.path), path);
	wire_send_event(channel, &event);
}

char *quarantine_name(struct arena *arena, const char *path, int attempt) {
	if (attempt == 0)
		return arena_printf(arena, "%s.cordon-quarantine", path);
	return arena_printf(arena, "%s.%d.cordon-quarantine", path, attempt);
}

static void quarantine(const char *path, int channel) {
	auto_arena struct arena arena = {0};
	const char *name = path_name(path);

	if (file_type(path) == 0 || is_placeholder(path))
		return;
	auto_close int parent = path_open_exact(AT_FDCWD, path_parent(&arena, path), O_PATH);
	if (parent < 0 && errno == ELOOP) /* it appeared behind a new link, so that must go */
		quarantine(path_parent(&arena, path), channel);
	for (int attempt = 0; parent >= 0; attempt++) {
		const char *spare = quarantine_name(&arena, name, attempt);

		if (faccessat(parent, spare, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
			continue;
		if (renameat(parent, name, parent, spare) == 0)
			report(channel, SANDBOX_QUARANTINED, path, attempt);
		return;
	}
}

static void quarantine_unholdable(const struct mounts *mounts, const struct layout *layout,
				  int channel) {
	for (size_t i = 0; mounts->unholdable != NULL && i < layout->mounts.count; i++)
		if (mounts->unholdable[i])
			quarantine(layout->mounts.items[i].path, channel);
}

void guard_start(struct guard *guard, const struct layout *layout) {
	guard->mount_table = open("/proc/self/mounts", O_RDONLY | O_CLOEXEC);
	guard->absent_since = xcalloc(layout->mounts.count, sizeof(*guard->absent_since));
	guard->next_round = now_ms() + ROUND_MS;
}

static bool needs_cover(const struct mount *mount, uint64_t *absent_since) {
	struct statx info;

	if (statx(AT_FDCWD, mount->path, AT_SYMLINK_NOFOLLOW, STATX_TYPE, &info) == 0) {
		*absent_since = 0;
		return !(info.stx_attributes & STATX_ATTR_MOUNT_ROOT);
	}
	if (*absent_since == 0)
		*absent_since = now_ms();
	return mount->hold && now_ms() - *absent_since >= HOLD_AFTER_MS;
}

bool guard_round(struct guard *guard, struct mounts *mounts, const struct layout *layout,
		 int channel, struct error *err) {
	uint64_t start = now_ms();

	for (size_t i = 0; i < layout->mounts.count; i++) {
		const struct mount *mount = &layout->mounts.items[i];

		if (!mount->guarded || mounts->unholdable[i] ||
		    !needs_cover(mount, &guard->absent_since[i]))
			continue;
		if (!mounts_apply(mounts, layout, i, err)) {
			if (err->code != ENOENT)
				return false;
		} else if (!needs_cover(mount, &guard->absent_since[i]) &&
			   guard->absent_since[i] == 0) {
			report(channel, SANDBOX_COVERED_AGAIN, mount->path, 0);
		}
	}
	vec_each (path, &layout->quarantine)
		quarantine(*path, channel);
	quarantine_unholdable(mounts, layout, channel);
	/* With thousands of paths, still spend no more than a fiftieth of the time here. */
	guard->next_round = now_ms() + ROUND_MS + (now_ms() - start) * 50;
	return true;
}

void guard_finish(struct guard *guard, const struct mounts *mounts, const struct layout *layout,
		  int channel) {
	quarantine_unholdable(mounts, layout, channel);
	fd_close(&guard->mount_table); /* it keeps the mount namespace alive */
}

void guard_clean_up(const struct layout *layout, int channel) {
	vec_each (path, &layout->quarantine)
		quarantine(*path, channel);
	vec_each (mount, &layout->mounts)
		if (mount->hold)
			placeholder_sweep(mount->path);
}
