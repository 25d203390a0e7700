/*
 * save_receipt.c: keeping what the user saves out of a running command's quarantine.
 *
 * With no placeholder for .claude, a command can create a settings file just as we do, and nothing
 * about the file shows who did. So we first copy it to the state directory, which commands cannot
 * see, and their sandboxes spare a file that equals the copy.
 */
#include "engine/settings/save_receipt.h"

#include <sys/file.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text_id.h"
#include "platform/plan.h"

const char *receipt_file(struct arena *arena, const struct places *places, const char *path) {
	const char *real = path_real(arena, path);

	return arena_printf(arena, "%s/receipt-%s", places->state, text_id(arena, real));
}

static bool put(int fd, const struct buffer *bytes) {
	return pwrite(fd, buffer_text(bytes), bytes->length, 0) == (ssize_t)bytes->length &&
	       ftruncate(fd, (off_t)bytes->length) == 0;
}

static bool holds(int fd, const struct buffer *bytes) {
	auto_buffer struct buffer held = {0};

	return lseek(fd, 0, SEEK_SET) == 0 && fd_read_all(fd, &held, bytes->length) &&
	       buffer_equal(&held, bytes);
}

bool replace_with_receipt(const struct places *places, const char *path, const struct buffer *old,
			  const struct buffer *fresh, struct error *err) {
	auto_arena struct arena arena = {0};
	const char *file = receipt_file(&arena, places, path);
	auto_close int fd = open(file, O_RDWR | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0) { /* its sandbox was killed */
		unlink(file);
		fd_close(&fd);
	}
	/* Or we would vouch for what the command has planted. */
	if (fd >= 0 && old->length > 0 && !holds(fd, old)) {
		error_set(
			err, 0,
			"nothing is saved: %s was changed while a sandboxed command could write it",
			path);
		return error_cure(err,
				  "it will be quarantined; let that command end, and save again");
	}
	if (fd < 0)
		return file_replace(path, fresh->data, fresh->length, 0666, err);

	fchmod(fd, RECEIPT_SAVING);
	bool saved = put(fd, fresh)
			     ? file_replace(path, fresh->data, fresh->length, 0666, err)
			     : error_set(err, errno, "nothing is saved, since %s cannot be written",
					 file);
	if (!saved)
		put(fd, old);
	fchmod(fd, RECEIPT_IDLE);
	return saved;
}
