/* option_table.c: every option: who takes it, its help, and what it does. */
#include "tui/cli/option_table.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "engine/agents/known_agents.h"
#include "engine/settings/entry_host.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/cli/subcommands.h"

bool argument_is_optional(const struct option_row *row) {
	return row->argument != NULL && row->argument[0] == '[';
}

static void print_option(const struct option_row *row) {
	enum { HELP_COLUMN = 28 };
	int width = printf("  ");

	if (row->letter != 0)
		width += printf("-%c%s", row->letter, row->name != NULL ? ", " : "");
	if (row->name != NULL)
		width += printf("--%s", row->name);
	if (row->argument != NULL)
		width += printf("%s%s", argument_is_optional(row) ? "" : " ", row->argument);
	if (width >= HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", row->help);
}

static void print_options(const char *title, unsigned groups) {
	printf("\n%s:\n", title);
	for (const struct option_row *row = option_rows; row->groups != 0; row++)
		if (row->help != NULL && (row->groups & groups))
			print_option(row);
}

static int print_help(struct command_line *command_line, UNUSED const char *value) {
	const struct subcommand *subcommand = command_line->subcommand;

	if (subcommand == &panel_command)
		print_overall_help();
	else
		printf("Usage: %s\n\n%c%s.\n", subcommand->usage,
		       toupper((unsigned char)subcommand->summary[0]), subcommand->summary + 1);
	if (subcommand->groups != FOR_ALL)
		print_options("Options", subcommand->groups & ~(unsigned)FOR_ALL);
	print_options("Options that all subcommands share", subcommand->groups & FOR_ALL);
	return 0;
}

static int take_sources(struct command_line *command_line, const char *list) {
	strings names = strings_split(&command_line->arena, list, ", ");

	command_line->settings.omitted_scopes = IN_REPOSITORY | 1U << SCOPE_USER;
	vec_each (name, &names) {
		if (!text_among(*name, "user project local"))
			return usage_error(
				command_line,
				"--setting-sources takes user, project and local, not \"%s\"",
				*name);
		for (enum scope scope = SCOPE_LOCAL; scope < SCOPE_COUNT; scope++)
			if (text_equal(*name, scope_names[scope]))
				command_line->settings.omitted_scopes &= ~(1U << scope);
	}
	return GO_ON;
}

static int take_timeout(struct command_line *command_line, const char *text) {
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || *end != '\0' || !(seconds >= 0 && seconds < 1e9))
		return usage_error(command_line, "--timeout takes a number of seconds, not \"%s\"",
				   text);
	command_line->run.timeout_ms = (uint64_t)(seconds * 1000 + 0.999);
	return GO_ON;
}

static int take_stage(struct command_line *command_line, const char *name) {
	struct error err;

	command_line->run.stage = name ?: STAGE_DEFAULT_NAME;
	return stage_check_name(command_line->run.stage, &err)
		       ? GO_ON
		       : usage_error(command_line, "%s", err.text);
}

static int print_version(UNUSED struct command_line *command_line, UNUSED const char *value) {
	puts("cordon " CORDON_VERSION);
	return 0;
}

static int change_directory(struct command_line *command_line, const char *path) {
	if (chdir(path) != 0)
		return usage_error(command_line, "cannot change to %s: %s", path, strerror(errno));
	setenv("PWD", path_current(&command_line->arena) ?: path, 1);
	return GO_ON;
}

/* The descriptor with that number, or -1 if it is not open. */
static int open_fd_named(const char *text) {
	uint64_t fd;

	return text_number(text, INT32_MAX, &fd) && fcntl((int)fd, F_GETFD) >= 0 ? (int)fd : -1;
}

static int take_kept_fd(struct command_line *command_line, const char *text) {
	struct run_options *run = &command_line->run;
	int fd = open_fd_named(text);

	if (fd < 0)
		return usage_error(command_line, "descriptor %s is not open", text);
	if (run->keep_count == MAX_KEPT_FDS)
		return usage_error(command_line, "--keep-fd can be given %d times at most",
				   MAX_KEPT_FDS);
	if (fd > STDERR_FILENO)
		run->keep_fds[run->keep_count++] = fd;
	return GO_ON;
}

static int take_result_fd(struct command_line *command_line, const char *text) {
	command_line->result_fd = open_fd_named(text);
	if (command_line->result_fd < 0)
		return usage_error(command_line, "descriptor %s is not open", text);
	fcntl(command_line->result_fd, F_SETFD, FD_CLOEXEC);
	return GO_ON;
}

static int add_host(struct command_line *command_line, strings *list, const char *text,
		    bool or_range) {
	struct host_pattern pattern;

	if (!host_pattern_parse(&pattern, text) &&
	    !(or_range && host_pattern_parse_range(&pattern, text)))
		return usage_error(command_line,
				   "\"%s\" is not HOST, *.HOST, HOST:PORT or [ADDRESS]:PORT", text);
	vec_push(&command_line->arena, list, text);
	return GO_ON;
}

static int take_host(struct command_line *command_line, const char *text) {
	return add_host(command_line, &command_line->hosts, text, false);
}

static int take_allowed_host(struct command_line *command_line, const char *text) {
	return add_host(command_line, &command_line->settings.allowed_hosts, text, true);
}

static int take_port(struct command_line *command_line, const char *text) {
	uint16_t port;

	if (!text_equal(text, PUBLISH_AUTO) && !port_pair_parse(text, &port, &port))
		return usage_error(command_line,
				   "--publish takes PORT or PORT:INNER, from 1 to 65535, "
				   "or auto, not \"%s\"",
				   text);
	vec_push(&command_line->arena, &command_line->settings.published_ports, text);
	return GO_ON;
}

static int take_mode(struct command_line *command_line, const char *name) {
	if (mode_find(name) == MODE_COUNT)
		return usage_error(command_line, "there is no mode \"%s\"; the modes are: %s", name,
				   keys[KEY_DEFAULT_MODE].choices);
	command_line->settings.permission_mode = name;
	return GO_ON;
}

static int take_bypass(struct command_line *command_line, UNUSED const char *value) {
	return take_mode(command_line, mode_names[MODE_BYPASS]);
}

static int take_agent(struct command_line *command_line, const char *name) {
	if (agent_find(name) == AGENT_COUNT)
		return usage_error(command_line,
				   "--agent takes claude, codex, gemini or opencode, not \"%s\"",
				   name);
	command_line->agent_name = name;
	return GO_ON;
}

#define SWITCH(field) .type = FIELD_SWITCH, .offset = offsetof(struct command_line, field)
#define TEXT(field) .type = FIELD_TEXT, .offset = offsetof(struct command_line, field)
#define LIST(field) .type = FIELD_LIST, .offset = offsetof(struct command_line, field)

const struct option_row option_rows[] = {
	{FOR_LINE, 'c', NULL, "LINE", "run LINE with bash or zsh", TEXT(line)},
	{FOR_CALL, 0, "dangerously-disable-sandbox", NULL,
	 "ask to run the call outside the sandbox", SWITCH(retry)},
	{FOR_CALL, 0, "host", "HOST", "open HOST to this call alone (auto mode)",
	 .take = take_host},
	{FOR_LEARN, 0, "apply", NULL, "save the proposals without asking", SWITCH(apply)},
	{FOR_RUNNING, 0, "allow-host", "HOST", "allow HOST, *.HOST or HOST:PORT",
	 .take = take_allowed_host},
	{FOR_RUNNING, 0, "publish", "PORT[:INNER]",
	 "let the host reach a port inside; auto: all of them", .take = take_port},
	{FOR_STAGE, 0, "stage", "[=NAME]", "hold back all writes, in the home directory too",
	 .take = take_stage},
	{FOR_RUNNING, 0, "trace", NULL, "name each path that is refused", SWITCH(run.trace)},
	{FOR_RUNNING, 0, "explain", NULL, "look for refused paths in piped output too",
	 SWITCH(run.explain)},
	{FOR_RUNNING, 0, "timeout", "SECONDS", "stop the command then, and exit 124",
	 .take = take_timeout},
	{FOR_RUNNING, 0, "keep-fd", "N", "let the command inherit descriptor N",
	 .take = take_kept_fd},
	{FOR_RUNNING, 0, "no-prompt", NULL, "refuse instead of asking", SWITCH(run.no_prompt)},
	{FOR_RUNNING, 0, "quiet", NULL, "print only Cordon's errors, and gaps in protection",
	 SWITCH(run.quiet)},
	{FOR_JSON, 0, "json", NULL, "print JSON", SWITCH(json)},
	{FOR_CONFIG, 0, "scope", "SCOPE", "the one to show or edit: local, project or user",
	 TEXT(scope)},
	{FOR_CONFIG, 0, "create", NULL, "create a missing allowWrite directory", SWITCH(create)},
	{FOR_LOG, 'f', "follow", NULL, "go on printing new lines", SWITCH(follow)},
	{FOR_HOOK, 0, "install", NULL, "send the agent's shell commands through Cordon",
	 SWITCH(install)},
	{FOR_HOOK, 0, "uninstall", NULL, "take that out again", SWITCH(uninstall)},
	{FOR_HOOK, 0, "scope", "WHERE", "local (default) for this project, or user for all",
	 TEXT(scope)},
	{FOR_HOOK, 0, "agent", "AGENT", "claude (default), codex, gemini or opencode",
	 .take = take_agent},
	{FOR_TRUST, 0, "revoke", NULL, "forget what was trusted in this repository",
	 SWITCH(revoke)},
	{FOR_CHANGES, 0, "stage", "NAME", "the stage to review, if not the default one",
	 .take = take_stage},
	{FOR_CHANGES, 0, "all", NULL, "apply the risky staged changes too", SWITCH(all)},
	{FOR_CHANGES, 0, "force", NULL, "overwrite what has changed on the host since",
	 SWITCH(force)},
	{FOR_PANEL, 0, "all", NULL, "serve every project that has no session of its own",
	 SWITCH(all)},
	{FOR_ALL, 0, "settings", "FILE|JSON", "more settings, which only managed ones beat",
	 LIST(settings.flag_settings)},
	{FOR_ALL, 0, "setting-sources", "LIST", "load only these of user,project,local",
	 .take = take_sources},
	{FOR_ALL, 0, "profile", "PROFILE", "add a named set of settings, such as ssh-agent",
	 LIST(settings.profiles)},
	{FOR_ALL, 0, "add-dir", "DIR", "one more writable working directory",
	 LIST(settings.added_directories)},
	{FOR_ALL, 0, "permission-mode", "MODE", "default, acceptEdits, plan, auto, dontAsk, ...",
	 .take = take_mode},
	{FOR_ALL, 0, "dangerously-skip-permissions", NULL, "use the bypassPermissions mode",
	 .take = take_bypass},
	{FOR_ALL, 0, "allow-dangerously-skip-permissions", NULL, "make that mode available",
	 SWITCH(settings.allow_bypass)},
	{FOR_ALL, 0, "trust", NULL, "accept the repository's settings this once",
	 SWITCH(settings.trust_all)},
	{FOR_ALL, 0, "env-file", "FILE", "read a chat bot's .env file", TEXT(settings.env_file)},
	{FOR_ALL, 'C', NULL, "DIR", "change to DIR first", .take = change_directory},
	{FOR_ALL, 0, "project", "DIR", "take the policy from DIR, but start here",
	 TEXT(settings.directory)},
	{FOR_ALL, 'h', "help", NULL, "print this", .take = print_help},
	{FOR_ALL, 0, "version", NULL, "print the version", .take = print_version},
	{FOR_RUNNING, 0, "session", "NAME", NULL, TEXT(run.session)},
	{FOR_CALL, 0, "result-fd", "N", NULL, .take = take_result_fd},
	{FOR_CALL, 0, "agent", "AGENT", NULL, .take = take_agent},
	{FOR_LINE, 0, "for-model", NULL, NULL, SWITCH(run.for_model)},
	{FOR_HOOK, 0, "as-shell", NULL, NULL, SWITCH(as_shell)},
	{FOR_HOOK, 0, "expire", NULL, NULL, SWITCH(expire)},
	{0},
};

int option_take(struct command_line *command_line, const struct option_row *row,
		const char *value) {
	void *field = (char *)command_line + row->offset;

	if (row->take != NULL)
		return row->take(command_line, value);
	if (row->type == FIELD_SWITCH)
		*(bool *)field = true;
	else if (row->type == FIELD_TEXT)
		*(const char **)field = value;
	else
		vec_push(&command_line->arena, (strings *)field, value);
	return GO_ON;
}
