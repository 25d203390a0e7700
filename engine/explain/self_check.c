/* self_check.c: trying a real sandbox, to see that it refuses what it should. */
#include "engine/explain/self_check.h"

#include <ftw.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "engine/policy/hosts.h"
#include "engine/policy/judge.h"
#include "engine/session/arguments.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/pipe.h"
#include "platform/process.h"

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

static int remove_entry(const char *path, UNUSED const struct stat *info, UNUSED int kind,
			UNUSED struct FTW *place) {
	return remove(path);
}

static const char *const scratch_variables[] = {"XDG_STATE_HOME", "XDG_CACHE_HOME"};

bool scratch_enter(struct arena *arena, struct scratch *scratch) {
	const char *temp = is_directory(env_value("TMPDIR") ?: "") ? getenv("TMPDIR") : "/tmp";

	scratch->path = mkdtemp(arena_printf(arena, "%s/cordon-doctor-XXXXXX", temp));
	for (size_t i = 0; scratch->path != NULL && i < COUNT(scratch->earlier); i++) {
		scratch->earlier[i] = arena_strdup(arena, getenv(scratch_variables[i]) ?: "");
		setenv(scratch_variables[i], scratch->path, 1);
	}
	return scratch->path != NULL;
}

void scratch_leave(const struct scratch *scratch) {
	for (size_t i = 0; i < COUNT(scratch->earlier); i++)
		setenv(scratch_variables[i], scratch->earlier[i], 1);
	nftw(scratch->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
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

void self_check_run(struct arena *arena, findings *found, const struct paths *paths) {
	const struct settings *settings = paths->settings;
	const char *file = path_join(arena, settings->places.home, ".cordon-self-check");
	const char *output = run_self_check(arena, settings, file);
	const char *report = "report this as a bug in Cordon, and do not rely on the sandbox here";
	const char *result = strrchr(output, '\n') ?: output; /* warnings may come first */
	char *rest;
	int code = (int)strtol(result, &rest, 10);
	struct host host;

	if (rest == result || !text_among(rest + (*rest == ' '), "0 1")) {
		vec_push(arena, found,
			 (struct finding){
				 "Self-check", FINDING_FAIL,
				 arena_printf(arena, "a sandboxed command did not run: %s", output),
				 ""});
		return;
	}
	struct finding write = {"Self-check: files", FINDING_OK,
				arena_printf(arena,
					     "creating a file in the home directory gives \"%s\"",
					     strerror(code)),
				""};
	if (paths_judge_write(arena, paths, file).decision == ALLOW)
		write = (struct finding){
			write.name, FINDING_WARN,
			"the home directory is writable here, so this proves nothing",
			"run doctor in a project's directory"};
	else if (code == 0)
		write = (struct finding){write.name, FINDING_FAIL,
					 "a command could create a file in the home directory",
					 report};
	vec_push(arena, found, write);

	struct finding lookup = {"Self-check: network", FINDING_OK,
				 "a request that skips the proxy cannot resolve an unlisted host",
				 ""};
	host_parse(&host, UNLISTED_HOST, strlen(UNLISTED_HOST));
	if (hosts_judge(settings, &(struct host_grants){0}, &host, 0).decision == ALLOW)
		lookup = (struct finding){lookup.name, FINDING_WARN,
					  "every host is allowed, so this proves nothing", ""};
	else if (text_ends(rest, "1"))
		lookup = (struct finding){lookup.name, FINDING_FAIL,
					  "a command could resolve an unlisted host", report};
	vec_push(arena, found, lookup);
}
