/* options.c: the options, and the help that lists them. */
#include "tui/cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "engine/agents/installed.h"
#include "engine/settings/entry_host.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/cli/subcommands.h"

enum {
	SETTINGS = 256,
	SOURCES,
	PROFILE,
	ADD_DIR,
	MODE,
	BYPASS,
	ALLOW_BYPASS,
	TRUST,
	ENV_FILE,
	PROJECT,
	VERSION,
	ALLOW_HOST,
	PUBLISH,
	STAGE,
	TRACE,
	EXPLAIN,
	TIMEOUT,
	KEEP_FD,
	NO_PROMPT,
	QUIET,
	RETRY,
	HOST,
	JSON,
	SCOPE,
	CREATE,
	APPLY,
	INSTALL,
	UNINSTALL,
	AGENT,
	AS_SHELL,
	EXPIRE,
	FOR_MODEL,
	REVOKE,
	ALL_CHANGES,
	ALL_PROJECTS,
	FORCE,
	SESSION,
	RESULT_FD,
};

static const struct option_row {
	int id; /* a letter, if it has a short form */
	unsigned groups;
	const char *name, *argument;
	const char *help; /* NULL: for Cordon's own use */
} rows[] = {
	{'c', FOR_LINE, NULL, "LINE", "run LINE with bash or zsh"},
	{RETRY, FOR_CALL, "dangerously-disable-sandbox", NULL,
	 "ask to run the call outside the sandbox"},
	{HOST, FOR_CALL, "host", "HOST", "open HOST to this call alone (auto mode)"},
	{APPLY, FOR_LEARN, "apply", NULL, "save the proposals without asking"},
	{ALLOW_HOST, FOR_RUNNING, "allow-host", "HOST", "allow HOST, *.HOST or HOST:PORT"},
	{PUBLISH, FOR_RUNNING, "publish", "PORT[:INNER]",
	 "let the host reach a port inside; auto: all of them"},
	{STAGE, FOR_STAGE, "stage", "[=NAME]", "hold back all writes, in the home directory too"},
	{TRACE, FOR_RUNNING, "trace", NULL, "name each path that is refused"},
	{EXPLAIN, FOR_RUNNING, "explain", NULL, "look for refused paths in piped output too"},
	{TIMEOUT, FOR_RUNNING, "timeout", "SECONDS", "stop the command then, and exit 124"},
	{KEEP_FD, FOR_RUNNING, "keep-fd", "N", "let the command inherit descriptor N"},
	{NO_PROMPT, FOR_RUNNING, "no-prompt", NULL, "refuse instead of asking"},
	{QUIET, FOR_RUNNING, "quiet", NULL, "print nothing but Cordon's own errors"},
	{JSON, FOR_JSON, "json", NULL, "print JSON"},
	{SCOPE, FOR_CONFIG, "scope", "SCOPE", "edit the local (default), project or user file"},
	{CREATE, FOR_CONFIG, "create", NULL, "create a missing allowWrite directory"},
	{'f', FOR_LOG, "follow", NULL, "go on printing new lines"},
	{INSTALL, FOR_HOOK, "install", NULL, "send the agent's shell commands through Cordon"},
	{UNINSTALL, FOR_HOOK, "uninstall", NULL, "take that out again"},
	{SCOPE, FOR_HOOK, "scope", "WHERE", "local (default) for this project, or user for all"},
	{AGENT, FOR_HOOK, "agent", "AGENT", "claude (default), codex, gemini or opencode"},
	{REVOKE, FOR_TRUST, "revoke", NULL, "forget what was trusted in this repository"},
	{STAGE, FOR_CHANGES, "stage", "NAME", "the stage to review, if not the default one"},
	{ALL_CHANGES, FOR_CHANGES, "all", NULL, "apply the risky staged changes too"},
	{FORCE, FOR_CHANGES, "force", NULL, "overwrite what has changed on the host since"},
	{ALL_PROJECTS, FOR_PANEL, "all", NULL, "hear every project that has no session of its own"},
	{SETTINGS, FOR_ALL, "settings", "FILE|JSON", "more settings, which only managed ones beat"},
	{SOURCES, FOR_ALL, "setting-sources", "LIST", "load only these of user,project,local"},
	{PROFILE, FOR_ALL, "profile", "PROFILE", "add a named set of settings, such as ssh-agent"},
	{ADD_DIR, FOR_ALL, "add-dir", "DIR", "one more writable working directory"},
	{MODE, FOR_ALL, "permission-mode", "MODE",
	 "default, acceptEdits, plan, auto, dontAsk, ..."},
	{BYPASS, FOR_ALL, "dangerously-skip-permissions", NULL, "use the bypassPermissions mode"},
	{ALLOW_BYPASS, FOR_ALL, "allow-dangerously-skip-permissions", NULL,
	 "make that mode available"},
	{TRUST, FOR_ALL, "trust", NULL, "accept the repository's settings this once"},
	{ENV_FILE, FOR_ALL, "env-file", "FILE", "read a chat bot's .env file"},
	{'C', FOR_ALL, NULL, "DIR", "change to DIR first"},
	{PROJECT, FOR_ALL, "project", "DIR", "take the policy from DIR, but start here"},
	{'h', FOR_ALL, "help", NULL, "print this"},
	{VERSION, FOR_ALL, "version", NULL, "print the version"},
	{SESSION, FOR_RUNNING, "session", "NAME", NULL},
	{RESULT_FD, FOR_CALL, "result-fd", "N", NULL},
	{AGENT, FOR_CALL, "agent", "AGENT", NULL},
	{FOR_MODEL, FOR_LINE, "for-model", NULL, NULL},
	{AS_SHELL, FOR_HOOK, "as-shell", NULL, NULL},
	{EXPIRE, FOR_HOOK, "expire", NULL, NULL},
};

enum { GO_ON = -1 };

int usage_error(const struct invocation *invocation, const char *format, ...) {
	auto_arena struct arena arena = {0};
	const char *name = invocation->subcommand->name;
	va_list args;

	va_start(args, format);
	say("%s", arena_vprintf(&arena, format, args));
	va_end(args);
	say("  for the usage: cordon %s%s--help", name, *name != '\0' ? " " : "");
	return invocation->subcommand->usage_status;
}

static bool is_optional(const struct option_row *row) {
	return row->argument != NULL && row->argument[0] == '[';
}

static void print_option(const struct option_row *row) {
	enum { HELP_COLUMN = 28 };
	int width = printf("  ");

	if (row->id < SETTINGS)
		width += printf("-%c%s", row->id, row->name != NULL ? ", " : "");
	if (row->name != NULL)
		width += printf("--%s", row->name);
	if (row->argument != NULL)
		width += printf("%s%s", is_optional(row) ? "" : " ", row->argument);
	if (width >= HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", row->help);
}

static void print_help(const struct subcommand *subcommand) {
	if (subcommand == &panel_command)
		print_overall_help();
	else
		printf("Usage: %s\n\n%c%s.\n", subcommand->usage,
		       subcommand->summary[0] - 'a' + 'A', subcommand->summary + 1);
	puts("\nOptions:");
	for (const struct option_row *row = rows; row < rows + COUNT(rows); row++)
		if (row->help != NULL && (row->groups & subcommand->groups))
			print_option(row);
}

static int take_sources(struct invocation *invocation, const char *list) {
	strings names = strings_split(&invocation->arena, list, ", ");

	invocation->settings.omitted_scopes = IN_REPOSITORY | 1U << SCOPE_USER;
	vec_each (name, &names) {
		if (!text_among(*name, "user project local"))
			return usage_error(
				invocation,
				"--setting-sources takes user, project and local, not \"%s\"",
				*name);
		for (enum scope scope = SCOPE_LOCAL; scope < SCOPE_COUNT; scope++)
			if (text_equal(*name, scope_names[scope]))
				invocation->settings.omitted_scopes &= ~(1U << scope);
	}
	return GO_ON;
}

static int take_fd_number(struct invocation *invocation, int id, const char *text) {
	struct run_options *run = &invocation->run;
	uint64_t fd;

	if (!text_number(text, INT32_MAX, &fd) || fcntl((int)fd, F_GETFD) < 0)
		return usage_error(invocation, "descriptor %s is not open", text);
	if (id == RESULT_FD) {
		invocation->result_fd = (int)fd;
		fcntl((int)fd, F_SETFD, FD_CLOEXEC);
	} else if (run->keep_count == MAX_KEPT_FDS) {
		return usage_error(invocation, "--keep-fd can be given %d times at most",
				   MAX_KEPT_FDS);
	} else if (fd > STDERR_FILENO) {
		run->keep_fds[run->keep_count++] = (int)fd;
	}
	return GO_ON;
}

static int take_timeout(struct invocation *invocation, const char *text) {
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || *end != '\0' || !(seconds >= 0 && seconds < 1e9))
		return usage_error(invocation, "--timeout takes a number of seconds, not \"%s\"",
				   text);
	invocation->run.timeout_ms = (uint64_t)(seconds * 1000 + 0.999);
	return GO_ON;
}

static int take_stage(struct invocation *invocation, const char *name) {
	struct error err;

	invocation->run.stage = name;
	return stage_check_name(name, &err) ? GO_ON : usage_error(invocation, "%s", err.text);
}

static bool *switch_for(struct invocation *invocation, int id) {
	const struct {
		int id;
		bool *flag;
	} switches[] = {
		{ALLOW_BYPASS, &invocation->settings.allow_bypass},
		{TRUST, &invocation->settings.trust_all},
		{TRACE, &invocation->run.trace},
		{EXPLAIN, &invocation->run.explain},
		{NO_PROMPT, &invocation->run.no_prompt},
		{QUIET, &invocation->run.quiet},
		{RETRY, &invocation->retry},
		{JSON, &invocation->json},
		{CREATE, &invocation->create},
		{APPLY, &invocation->apply},
		{'f', &invocation->follow},
		{INSTALL, &invocation->install},
		{UNINSTALL, &invocation->uninstall},
		{AS_SHELL, &invocation->as_shell},
		{EXPIRE, &invocation->expire},
		{FOR_MODEL, &invocation->run.for_model},
		{REVOKE, &invocation->revoke},
		{ALL_CHANGES, &invocation->all},
		{ALL_PROJECTS, &invocation->all},
		{FORCE, &invocation->force},
	};

	for (size_t i = 0; i < COUNT(switches); i++)
		if (switches[i].id == id)
			return switches[i].flag;
	return NULL;
}

static int take_option(struct invocation *invocation, int id, const char *value) {
	struct arena *arena = &invocation->arena;
	struct settings_options *settings = &invocation->settings;
	struct host_pattern pattern;
	uint16_t port;

	switch (id) {
	case 'h':
		print_help(invocation->subcommand);
		return 0;
	case VERSION:
		puts("cordon " CORDON_VERSION);
		return 0;
	case 'C':
		if (chdir(value) != 0)
			return usage_error(invocation, "cannot change to %s: %s", value,
					   strerror(errno));
		setenv("PWD", path_current(arena) ?: value, 1);
		break;
	case SOURCES:
		return take_sources(invocation, value);
	case KEEP_FD:
	case RESULT_FD:
		return take_fd_number(invocation, id, value);
	case TIMEOUT:
		return take_timeout(invocation, value);
	case ALLOW_HOST:
	case HOST:
		if (!host_pattern_parse(&pattern, value) &&
		    !(id == ALLOW_HOST && host_pattern_parse_range(&pattern, value)))
			return usage_error(
				invocation,
				"\"%s\" is not HOST, *.HOST, HOST:PORT or [ADDRESS]:PORT", value);
		vec_push(arena, id == HOST ? &invocation->hosts : &settings->allowed_hosts, value);
		break;
	case PUBLISH:
		if (!text_equal(value, PUBLISH_AUTO) && !port_pair_parse(value, &port, &port))
			return usage_error(invocation,
					   "--publish takes PORT or PORT:INNER, from 1 to 65535, "
					   "or auto, not \"%s\"",
					   value);
		vec_push(arena, &settings->published_ports, value);
		break;
	case MODE:
	case BYPASS:
		settings->permission_mode = id == BYPASS ? mode_names[MODE_BYPASS] : value;
		if (mode_find(settings->permission_mode) == MODE_COUNT)
			return usage_error(invocation, "there is no mode \"%s\"; the modes are: %s",
					   value, keys[KEY_DEFAULT_MODE].choices);
		break;
	case SETTINGS:
	case ADD_DIR:
		vec_push(arena,
			 id == SETTINGS ? &settings->flag_settings : &settings->added_directories,
			 value);
		break;
	case PROFILE:
		vec_push(arena, &settings->profiles, value);
		break;
	case 'c':
		invocation->line = value;
		break;
	case ENV_FILE:
		settings->env_file = value;
		break;
	case PROJECT:
		settings->directory = value;
		break;
	case SCOPE:
		invocation->scope = value;
		break;
	case STAGE:
		return take_stage(invocation, value ?: STAGE_DEFAULT_NAME);
	case AGENT:
		if (agent_find(value) == AGENT_COUNT)
			return usage_error(
				invocation,
				"--agent takes claude, codex, gemini or opencode, not \"%s\"",
				value);
		invocation->agent_name = value;
		break;
	case SESSION:
		invocation->run.session = value;
		break;
	default:
		*switch_for(invocation, id) = true;
	}
	return GO_ON;
}

/* Once -C has had its effect. */
static int anchor_paths(struct invocation *invocation) {
	struct arena *arena = &invocation->arena;
	struct settings_options *settings = &invocation->settings;
	const char *here = path_current(arena) ?: "/nonexistent";

	vec_each (given, &settings->flag_settings)
		if ((*given)[strspn(*given, " \t\r\n")] != '{')
			*given = path_absolute(arena, here, *given);
	if (settings->env_file != NULL)
		settings->env_file = path_absolute(arena, here, settings->env_file);
	vec_each (directory, &settings->added_directories) {
		if (!is_directory(*directory))
			return usage_error(invocation, "--add-dir %s: there is no such directory",
					   *directory);
		*directory =
			path_real(arena, **directory == '/' ? *directory
							    : path_join(arena, here, *directory));
	}
	return GO_ON;
}

int option_error(const struct invocation *invocation, int id) {
	if (id == '?' && optopt > 0 && optopt < SETTINGS)
		return usage_error(invocation, "unknown option -%c", optopt);
	return usage_error(invocation, id == '?' ? "unknown option %s" : "%s needs a value",
			   invocation->argv[optind - 1]);
}

void take_operands(struct invocation *invocation) {
	invocation->operands = (strings){0};
	for (int i = optind; i < invocation->argc; i++)
		vec_push(&invocation->arena, &invocation->operands, invocation->argv[i]);
}

static int parse(struct invocation *invocation) {
	unsigned groups = invocation->subcommand->groups;
	struct option accepted[COUNT(rows) + 1] = {0};
	auto_buffer struct buffer letters = {0};
	size_t count = 0;

	buffer_add_text(&letters,
			groups & FOR_RUNNING ? "+:" : ":"); /* our options end at the program */
	for (const struct option_row *row = rows; row < rows + COUNT(rows); row++) {
		if ((row->groups & groups) && row->name != NULL)
			accepted[count++] = (struct option){
				row->name,
				is_optional(row) ? optional_argument : row->argument != NULL, NULL,
				row->id};
		if ((row->groups & groups) && row->id < SETTINGS)
			buffer_printf(&letters, "%c%s", row->id, row->argument != NULL ? ":" : "");
	}
	for (int id; groups != 0 && (id = getopt_long(invocation->argc, invocation->argv,
						      letters.data, accepted, NULL)) != -1;) {
		if (id == '?' || id == ':')
			return option_error(invocation, id);
		int status = take_option(invocation, id, optarg);
		if (status != GO_ON)
			return status;
	}
	take_operands(invocation);
	return anchor_paths(invocation);
}

int subcommand_run(const struct subcommand *subcommand, int argc, char **argv) {
	struct invocation invocation = {.subcommand = subcommand, .argc = argc, .argv = argv};
	int status = parse(&invocation);

	/* A plain run is always sandboxed, and a hook knows that it is one. */
	if ((subcommand->groups & FOR_CALL) || !(subcommand->groups & (FOR_RUNNING | FOR_HOOK)))
		invocation.settings.has_hook = hook_is_installed;
	if (status == GO_ON)
		status = subcommand->main(&invocation);
	arena_free(&invocation.arena);
	return status;
}
