/* quarantine.c: renaming a protected path that has appeared. */
#include "platform/linux/quarantine.h"

#include <stdio.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/linux/placeholder.h"

char *quarantine_name(struct arena *arena, const char *path, int attempt) {
	if (attempt == 0)
		return arena_printf(arena, "%s.cordon-quarantine", path);
	return arena_printf(arena, "%s.%d.cordon-quarantine", path, attempt);
}

bool quarantine_at(int parent, const char *path, int *attempt, struct outbox *outbox) {
	const char *name = path_name(path);

	if (faccessat(parent, name, F_OK, AT_SYMLINK_NOFOLLOW | AT_EACCESS) != 0 ||
	    is_placeholder_at(parent, name))
		return false;
	for (;; ++*attempt) {
		auto_arena struct arena arena = {0};
		const char *spare = quarantine_name(&arena, name, *attempt);

		if (faccessat(parent, spare, F_OK, AT_SYMLINK_NOFOLLOW | AT_EACCESS) == 0)
			continue;
		if (renameat(parent, name, parent, spare) != 0)
			return false;
		outbox_report(outbox, SANDBOX_QUARANTINED, path, (*attempt)++);
		return true;
	}
}

bool quarantine_path(const char *path, struct outbox *outbox) {
	auto_arena struct arena arena = {0};

	if (file_type(path) == 0)
		return false;
	auto_close int parent = path_open_exact(AT_FDCWD, path_parent(&arena, path), O_PATH);
	if (parent >= 0)
		return quarantine_at(parent, path, &(int){0}, outbox);
	return errno == ELOOP && quarantine_path(path_parent(&arena, path), outbox);
}
