/*
 * memo.c: what git said of a file, remembered until the file changes.
 *
 * Each memo is a file in STATE/git: a line "VERSION STAMP HASH", then the answer. The hash shows
 * up a memo that is half written, so saving one needs no lock, rename or sync.
 */
#include "engine/git/memo.h"

#include <inttypes.h>
#include <string.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/stamp.h"

/* Raise it when a source comes to keep more of what git says. */
enum { FORMAT_VERSION = 1 };
enum { MAX_MEMO = 1 << 20, MAX_MEMOS = 8192 };

static const char *heading(struct arena *arena, const char *stamp, const char *answer,
			   size_t size) {
	return arena_printf(arena, "%d %s %016" PRIx64 "\n", FORMAT_VERSION, stamp,
			    text_hash(answer, size));
}

static bool load(struct arena *arena, const char *file, const char *stamp, struct buffer *answer) {
	auto_buffer struct buffer memo = {0};
	const char *body =
		file_read(file, &memo, MAX_MEMO) ? strchr(buffer_text(&memo), '\n') : NULL;

	if (body++ == NULL)
		return false;
	size_t size = memo.length - (size_t)(body - memo.data);
	if (!text_starts(memo.data, heading(arena, stamp, body, size)))
		return false;
	buffer_add(answer, body, size);
	return true;
}

static void make_room(struct arena *arena, const char *directory) {
	strings names = directory_names(arena, directory);

	if (names.count >= MAX_MEMOS)
		vec_each (name, &names)
			unlink(path_join(arena, directory, *name));
}

/* A failure only costs the next start some time. The state directory is a run's to create. */
static void save(struct arena *arena, const char *file, const char *stamp,
		 const struct buffer *answer) {
	const char *directory = path_parent(arena, file);

	if (answer->length >= MAX_MEMO || !file_size_allowed(2 * (size_t)MAX_MEMO))
		return;
	if (mkdir(directory, 0700) != 0 && file_type(file) == 0)
		make_room(arena, directory);
	auto_close int fd = open(
		file, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	if (fd >= 0 &&
	    fd_write_text(fd, heading(arena, stamp, buffer_text(answer), answer->length)))
		fd_write(fd, answer->data, answer->length);
}

enum git_result git_recall(const char *state, const char *path, const struct git_source *source,
			   struct buffer *answer, struct error *err) {
	auto_arena struct arena arena = {0};
	struct stat info;

	/* Opening a device can do things. */
	if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
		return GIT_ANSWERED;
	auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 && (errno == EACCES || errno == ENOENT))
		return GIT_ANSWERED;
	if (fd < 0) {
		error_set(err, errno, "cannot open it");
		return GIT_FAILED;
	}

	const char *stamp = state != NULL ? file_stamp(&arena, fd) : NULL;
	if (stamp == NULL)
		return source->ask(fd, source->context, answer, err);
	const char *file = arena_printf(&arena, "%s/git/%s-%016" PRIx64, state, source->name,
					text_hash(path, strlen(path)));
	if (load(&arena, file, stamp, answer))
		return GIT_ANSWERED;

	enum git_result result = source->ask(fd, source->context, answer, err);
	if (result == GIT_ANSWERED)
		save(&arena, file, stamp, answer);
	return result;
}
