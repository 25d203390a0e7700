/* inspect.c: what /proc says of other processes. */
#include "platform/inspect.h"

#include <string.h>
#include <sys/prctl.h>

#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_ARGUMENTS = 8 << 20, MAX_STAT = 4096, MAX_ANCESTORS = 256 };
enum { FIELD_PARENT = 4, FIELD_START_TIME = 22 }; /* as proc_pid_stat(5) counts them */

const char *inspect_directory(struct arena *arena, pid_t pid) {
	const char *path = path_link_text(arena, arena_printf(arena, "/proc/%d/cwd", pid));

	return path != NULL && is_directory(path) ? path : NULL;
}

strings inspect_arguments(struct arena *arena, pid_t pid) {
	auto_buffer struct buffer bytes = {0};
	strings arguments = {0};

	if (!file_read(arena_printf(arena, "/proc/%d/cmdline", pid), &bytes, MAX_ARGUMENTS))
		return arguments;
	for (size_t at = 0; at < bytes.length; at += strlen(bytes.data + at) + 1)
		vec_push(arena, &arguments, arena_strdup(arena, bytes.data + at));
	return arguments;
}

static const char *read_stat(struct arena *arena, const char *process) {
	return file_text(arena, arena_printf(arena, "/proc/%s/stat", process), MAX_STAT) ?: "";
}

/* The second field is the name, in parentheses, and may hold anything. */
static const char *stat_field(struct arena *arena, const char *line, size_t number) {
	strings fields = strings_split(arena, strrchr(line, ')') ?: "", " ");

	return fields.count > number - 2 ? fields.items[number - 2] : "0";
}

uint64_t inspect_start_time(pid_t pid) {
	auto_arena struct arena arena = {0};
	const char *line = read_stat(&arena, arena_printf(&arena, "%d", pid));

	return strtoull(stat_field(&arena, line, FIELD_START_TIME), NULL, 10);
}

/* Init is not always process 1: a sandbox may show the outer /proc. */
bool inspect_is_sandboxed(void) {
	auto_arena struct arena arena = {0};
	const char *process = "self";

	if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1)
		return false;
	for (int i = 0; i < MAX_ANCESTORS && !text_equal(process, "0"); i++) {
		const char *line = read_stat(&arena, process);

		if (text_starts(strchrnul(line, '('), "(cordon-init) "))
			return true;
		process = stat_field(&arena, line, FIELD_PARENT);
	}
	return false;
}

strings inspect_descendants(struct arena *arena, pid_t pid) {
	enum { MAX_FOUND = 64, MAX_TEXT = 1 << 20 };
	strings pids = {0};
	strings names = {0};

	vec_push(arena, &pids, arena_printf(arena, "%d", pid));
	for (size_t i = 0; i < pids.count && i < MAX_FOUND; i++) {
		const char *task =
			arena_printf(arena, "/proc/%s/task/%s", pids.items[i], pids.items[i]);
		const char *name = file_text(arena, path_join(arena, task, "comm"), MAX_TEXT);
		strings children = strings_split(
			arena, file_text(arena, path_join(arena, task, "children"), MAX_TEXT) ?: "",
			" ");

		if (i > 0 && name != NULL)
			vec_push(arena, &names, text_trim(arena, name));
		vec_each (child, &children)
			vec_push(arena, &pids, *child);
	}
	return names;
}
