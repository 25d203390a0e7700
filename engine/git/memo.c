/* memo.c: what git said of a file, remembered until the file changes. */
#include "engine/git/memo.h"

#include <sys/stat.h>

#include "platform/base/fd.h"
#include "platform/base/memo.h"
#include "platform/base/text_id.h"
#include "platform/stamp.h"

/* Raise the version when a source comes to keep more of what git says. */
static const struct memo_kind answers = {"git", .version = 1, .max_size = 1 << 20,
					 .max_count = 8192};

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
	struct memo memo = {&answers, state,
			    arena_printf(&arena, "%s-%s", source->name, text_id(&arena, path)),
			    stamp};
	if (memo_load(&memo, answer))
		return GIT_ANSWERED;

	enum git_result result = source->ask(fd, source->context, answer, err);
	if (result == GIT_ANSWERED)
		memo_save(&memo, answer);
	return result;
}
