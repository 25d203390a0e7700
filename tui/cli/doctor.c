/* doctor.c: cordon doctor, and the self-check that it runs inside a real sandbox. */
#include <ftw.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "engine/explain/findings.h"
#include "engine/policy/judge.h"
#include "engine/session/arguments.h"
#include "engine/settings/describe.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/pipe.h"
#include "platform/process.h"
#include "tui/cli/cli.h"

#define UNLISTED_HOST "self-check.cordon.invalid"

/* Inside the sandbox: prints the errno of creating the file, and whether the name resolved. */
static int self_check_main(struct invocation *invocation) {
	struct addrinfo *found = NULL;
	const char *path = invocation->operands.count == 1 ? invocation->operands.items[0] : "";
	int code = mknod(path, S_IFREG | 0600, 0) == 0 ? 0 : errno;

	if (code == 0)
		unlink(path);
	printf("%d %d\n", code, getaddrinfo(UNLISTED_HOST, NULL, NULL, &found) == 0);
	fflush(stdout);
	_exit(0);
}

const struct subcommand self_check_command = {"self-check", NULL,	    "", 0,
					      EXIT_USAGE,   self_check_main};

static int remove_entry(const char *path, UNUSED const struct stat *info, UNUSED int kind,
			UNUSED struct FTW *place) {
	return remove(path);
}

/* Returns what the run printed. Its state goes to a scratch directory: doctor changes nothing. */
static const char *run_self_check(struct arena *arena, const struct settings *settings,
				  const char *file) {
	auto_buffer struct buffer output = {0};
	char *scratch =
		arena_printf(arena, "%s/cordon-doctor-XXXXXX",
			     is_directory(env_value("TMPDIR") ?: "") ? getenv("TMPDIR") : "/tmp");
	strings argv = strings_split(
		arena, "cordon run --no-prompt --quiet --keep-fd=3 --timeout=20", " ");
	auto_close int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	auto_close int self = process_open_self(); /* a rule may hide its path */
	struct error err;
	int ends[2];

	if (mkdtemp(scratch) == NULL || !pipe_open(ends))
		return arena_printf(arena, "cannot prepare the self-check: %s", strerror(errno));
	setenv("XDG_STATE_HOME", scratch, 1);
	setenv("XDG_CACHE_HOME", scratch, 1);
	session_add_arguments(arena, &argv, "none", settings);
	vec_push(arena, &argv, "/dev/fd/3");
	vec_push(arena, &argv, self_check_command.name);
	vec_push(arena, &argv, file);

	pid_t pid =
		process_spawn_self(&argv, (int[]){null, ends[1], ends[1], self}, 4, environ, &err);
	close(ends[1]);
	fd_read_all(ends[0], &output, 8192);
	close(ends[0]);
	if (pid > 0)
		waitpid(pid, NULL, 0);
	nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	return pid > 0 ? text_trim(arena, buffer_text(&output)) : arena_strdup(arena, err.text);
}

static void self_check(struct arena *arena, findings *found, const struct paths *paths) {
	const struct settings *settings = paths->settings;
	const char *file = path_join(arena, settings->places.home, ".cordon-self-check");
	const char *output = run_self_check(arena, settings, file);
	const char *report = "report this as a bug in Cordon, and do not rely on the sandbox here";
	char *rest;
	int code = (int)strtol(output, &rest, 10);
	struct host host;

	if (rest == output || !text_among(rest + (*rest == ' '), "0 1")) {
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

static void print_findings(struct arena *arena, const findings *found) {
	static const char *const styles[] = {
		[FINDING_OK] = "32", [FINDING_WARN] = "33", [FINDING_FAIL] = "1;31"};

	vec_each (finding, found) {

		printf("%s  ",
		       styled(arena, styles[finding->status],
			      arena_printf(arena, "%-4s", finding_status_name(finding->status))));
		print_line("%s: %s", finding->name, finding->detail);
		if (finding->remedy[0] != '\0')
			print_line("        %s", finding->remedy);
	}
}

static void print_findings_json(struct arena *arena, const findings *found) {
	auto_json cJSON *json = must(cJSON_CreateObject());

	cJSON_AddBoolToObject(json, "ok", findings_pass(found));
	cJSON *checks = cJSON_AddArrayToObject(json, "checks");
	vec_each (finding, found) {
		cJSON *check = must(cJSON_CreateObject());

		json_put_text(check, "name", finding->name);
		json_put_text(check, "status", finding_status_name(finding->status));
		json_put_text(check, "detail", finding_sentence(arena, finding));
		json_put_text(check, "remedy", finding->remedy);
		cJSON_AddItemToArray(checks, check);
	}
	print_json(json);
}

static int doctor_main(struct invocation *invocation) {
	struct arena *arena = &invocation->arena;
	findings found = {0};

	if (invocation->operands.count > 0)
		return usage_error(invocation, "doctor takes no arguments");
	auto_settings struct settings *settings = load_or_say(invocation);
	if (settings == NULL)
		return EXIT_FAILURE;
	auto_preview struct preview preview;
	preview_build(&preview, settings);

	findings_in_kernel(arena, &found, settings);
	vec_push(arena, &found,
		 (struct finding){"Setting sources", FINDING_OK,
				  settings_sources_line(arena, settings), ""});
	findings_in_settings(arena, &found, &preview);
	if (findings_pass(&found))
		self_check(arena, &found, preview.paths);
	if (invocation->json)
		print_findings_json(arena, &found);
	else
		print_findings(arena, &found);
	return findings_pass(&found) ? 0 : EXIT_FAILURE;
}

const struct subcommand doctor_command = {"doctor",
					  "check this machine and the settings",
					  "cordon doctor [--json]",
					  FOR_ALL | FOR_JSON,
					  EXIT_USAGE,
					  doctor_main};
