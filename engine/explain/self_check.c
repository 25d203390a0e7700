/* self_check.c: trying a real sandbox, to see that it refuses what it should. */
#include "engine/explain/self_check.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "engine/explain/scratch.h"
#include "engine/policy/hosts.h"
#include "engine/policy/judge.h"
#include "engine/session/arguments.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/pipe.h"
#include "platform/process.h"

#define REPORT_IT "report this as a bug in Cordon, and do not rely on the sandbox here"
#define UNLISTED_HOST "self-check.cordon.invalid"

void self_check_inside(const char *path) {
	struct addrinfo *found = NULL;
	int code = mknod(path, S_IFREG | 0600, 0) == 0 ? 0 : errno;

	if (code == 0)
		unlink(path);
	printf("%d %d\n", code, getaddrinfo(UNLISTED_HOST, NULL, NULL, &found) == 0);
	fflush(stdout);
	_exit(0);
}

/* Returns what the run printed. */
static const char *run_self_check(struct arena *arena, const struct settings *settings,
				  const char *file) {
	auto_buffer struct buffer output = {0};
	strings argv = strings_split(
		arena, "cordon run --no-prompt --quiet --keep-fd=3 --timeout=20", " ");
	auto_close int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	auto_close int self = process_open_self(); /* a rule may hide its path */
	struct error err;
	struct scratch scratch;
	int ends[2];

	if (!scratch_enter(arena, &scratch) || !pipe_open(ends))
		return arena_printf(arena, "cannot prepare the self-check: %s", strerror(errno));
	session_add_arguments(arena, &argv, "none", settings);
	vec_push(arena, &argv, "/dev/fd/3");
	vec_push(arena, &argv, SELF_CHECK_SUBCOMMAND);
	vec_push(arena, &argv, file);

	pid_t pid =
		process_spawn_self(&argv, (int[]){null, ends[1], ends[1], self}, 4, environ, &err);
	close(ends[1]);
	fd_read_all(ends[0], &output, 8192);
	close(ends[0]);
	if (pid > 0)
		waitpid(pid, NULL, 0);
	scratch_leave(&scratch);
	return pid > 0 ? text_trim(arena, buffer_text(&output)) : arena_strdup(arena, err.text);
}

/* code is the errno of creating the file. */
static struct finding judge_write(struct arena *arena, const struct paths *paths, const char *file,
				  int code) {
	const char *name = "Self-check: files";

	if (paths_judge_write(arena, paths, file).decision == ALLOW)
		return (struct finding){
			name, FINDING_WARN,
			"the home directory is writable here, so this proves nothing",
			"run doctor in a project's directory"};
	if (code == 0)
		return (struct finding){name, FINDING_FAIL,
					"a command could create a file in the home directory",
					REPORT_IT};

	const char *detail = arena_printf(
		arena, "creating a file in the home directory gives \"%s\"", strerror(code));

	return (struct finding){name, FINDING_OK, detail, ""};
}

static struct finding judge_lookup(const struct settings *settings, bool resolved) {
	const char *name = "Self-check: network";
	struct host host;

	host_parse(&host, UNLISTED_HOST, strlen(UNLISTED_HOST));
	if (hosts_judge(settings, &(struct host_grants){0}, &host, 0).decision == ALLOW)
		return (struct finding){name, FINDING_WARN,
					"every host is allowed, so this proves nothing", ""};
	if (resolved)
		return (struct finding){name, FINDING_FAIL,
					"a command could resolve an unlisted host", REPORT_IT};
	return (struct finding){name, FINDING_OK,
				"a request that skips the proxy cannot resolve an unlisted host",
				""};
}

void self_check_run(struct arena *arena, findings *found, const struct paths *paths) {
	const char *file = path_join(arena, paths->settings->places.home, ".cordon-self-check");
	const char *output = run_self_check(arena, paths->settings, file);
	const char *result = strrchr(output, '\n') ?: output; /* warnings may come first */
	char *rest;
	int code = (int)strtol(result, &rest, 10);

	if (rest == result || !text_among(rest + (*rest == ' '), "0 1")) {
		const char *detail =
			arena_printf(arena, "a sandboxed command did not run: %s", output);

		vec_push(arena, found, (struct finding){"Self-check", FINDING_FAIL, detail, ""});
		return;
	}
	vec_push(arena, found, judge_write(arena, paths, file, code));
	vec_push(arena, found, judge_lookup(paths->settings, text_ends(rest, "1")));
}
