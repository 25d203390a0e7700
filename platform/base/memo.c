/*
 * memo.c: answers that are remembered in the state directory.
 *
 * A memo is a file: "VERSION STAMP HASH", a newline, and the answer. Each save makes a new file, so
 * no two writers ever share one, and the hash shows up one that is half written. Saving thus needs
 * no lock, rename or sync.
 */
#include "platform/base/memo.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { HOUR = 3600, MAX_AGE = 30 * 24 * HOUR };

static const char *file_of(struct arena *arena, const struct memo *memo) {
	return arena_printf(arena, "%s/%s/%s", memo->state, memo->kind->directory, memo->name);
}

static const char *heading(struct arena *arena, const struct memo *memo, const char *answer,
			   size_t size) {
	return arena_printf(arena, "%d %s %016" PRIx64 "\n", memo->kind->version, memo->stamp,
			    text_hash(answer, size));
}

/* Under sudo, the state directory may be another user's. */
static bool read_own(const char *file, size_t limit, struct buffer *into) {
	auto_close int fd = open(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat info;

	return fd >= 0 && fstat(fd, &info) == 0 && S_ISREG(info.st_mode) &&
	       info.st_uid == geteuid() && (size_t)info.st_size <= limit &&
	       fd_read_some(fd, into, (size_t)info.st_size) > 0;
}

bool memo_load(const struct memo *memo, struct buffer *answer) {
	auto_arena struct arena arena = {0};

	if (!read_own(file_of(&arena, memo), memo->kind->max_size, answer))
		return false;

	size_t start = strlen(heading(&arena, memo, "", 0));
	bool sound = start <= answer->length &&
		     text_starts(answer->data, heading(&arena, memo, answer->data + start,
						       answer->length - start));
	buffer_consume(answer, sound ? start : answer->length);
	return sound;
}

static bool is_older(const char *path, time_t seconds) {
	struct stat info;

	return lstat(path, &info) == 0 && info.st_mtime < time(NULL) - seconds;
}

/* A look at each one's age takes a while, so only the first save after a pause does that. */
static void clear_away(struct arena *arena, const char *directory, size_t max_count) {
	strings names = directory_names(arena, directory);
	bool full = names.count >= max_count;

	if (!full && !is_older(directory, HOUR))
		return;
	vec_each (name, &names) {
		const char *path = path_join(arena, directory, *name);

		if (full || is_older(path, MAX_AGE))
			unlink(path);
	}
}

void memo_save(const struct memo *memo, const struct buffer *answer) {
	auto_arena struct arena arena = {0};
	const char *file = file_of(&arena, memo);
	const char *directory = path_parent(&arena, file);
	const char *head = heading(&arena, memo, buffer_text(answer), answer->length);
	size_t size = strlen(head) + answer->length;

	if (size > memo->kind->max_size || !file_size_allowed(size))
		return;
	if (unlink(file) != 0 && mkdir(directory, 0700) != 0)
		clear_away(&arena, directory, memo->kind->max_count);

	auto_close int fd = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd >= 0 && !(fd_write_text(fd, head) && fd_write(fd, answer->data, answer->length)))
		unlink(file); /* or a useless part would keep the last room on a full disk */
}
