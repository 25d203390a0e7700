/* prefix.c: being the program through which an agent starts its shell commands. */
#include "engine/agents/prefix.h"

#include <string.h>

#include "engine/agents/call.h"
#include "engine/agents/claude.h"
#include "engine/agents/handover.h"
#include "engine/agents/site.h"
#include "engine/shell/program.h"
#include "engine/shell/script.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/pipe.h"

#define SHELL_BUILT_INS                                                                            \
	": . [ alias cd command echo eval exec exit export printf read set test trap type ulimit " \
	"umask unset wait"

/* The way by which a call's last directory gets to Claude Code's file, outside. */
struct directory_relay {
	int pipe;
	const char *file;
};

static void relay_directory(void *context) {
	const struct directory_relay *relay = context;
	auto_buffer struct buffer line = {0};

	fd_set_blocking(relay->pipe, false);
	if (fd_read_some(relay->pipe, &line, PATH_MAX) <= 0 || line.data[0] != '/')
		return;
	unlink(relay->file); /* the name may be old, or a command's link */

	auto_close int fd = open(relay->file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0 || !fd_write(fd, line.data, line.length))
		say("cannot write %s, so a cd in this call does not last: %s", relay->file,
		    strerror(errno));
}

static strings arguments_for(struct arena *arena, const char *text) {
	/* With a socket on stdin, a top-level bash takes its parent for sshd and reads .bashrc. */
	if (text_equal(env_value("SHLVL") ?: "0", "0"))
		setenv("SHLVL", "1", 1);
	return shell_arguments(arena, text);
}

static int run_text(struct settings_options *settings, struct run_options *options,
		    const char *text, struct decided_call decided) {
	auto_arena struct arena arena = {0};
	struct claude_call call;
	struct directory_relay relay;
	int ends[2];

	options->label = text;
	options->argv = decided.unconfined_argv = arguments_for(&arena, text);
	if (!claude_call_parse(&arena, text, &call))
		return call_run_decided(settings, options, &decided);
	if (!pipe_open(ends)) {
		say("cannot create a pipe: %s; raise the limit on open files (ulimit -n)",
		    strerror(errno));
		return EXIT_CORDON;
	}
	relay = (struct directory_relay){ends[0], call.directory_file};
	options->label = handover_unmark(call.command ?: text);
	fcntl(ends[1], F_SETFD, 0);
	options->keep_fds[options->keep_count++] = ends[1];
	options->argv = arguments_for(&arena, arena_printf(&arena, "%s %d>&- && pwd -P >&%d",
							   call.head, ends[1], ends[1]));
	decided.reason = decided.reason ?: "no hook saw it, so it runs inside the sandbox";
	decided.ended = relay_directory;
	decided.context = &relay;
	return call_run_decided(settings, options, &decided);
}

int prefix_confine(struct settings_options *settings, struct run_options *options,
		   const char *text) {
	return run_text(settings, options, text, (struct decided_call){0});
}

/* The words of a text that is one simple command; else none. */
static words simple_words(struct arena *arena, const char *text) {
	struct script script = script_parse(arena, text);
	const struct simple_command *command = script.commands.items;

	if (!script_is_flat(&script) || script.has_compound || script.commands.count != 1 ||
	    command->assignments.count > 0 || command->redirections.count > 0)
		return (words){0};
	return command->words;
}

strings prefix_find_own_hook(struct arena *arena, const char *text) {
	words list = claude_is_own_command(text) ? simple_words(arena, text) : (words){0};
	strings argv = {0};

	if (list.count < 2 || site_hook_program(arena, text) == NULL)
		return argv;
	for (size_t i = 1; i < list.count; i++) {
		if (!word_is_literal(&list.items[i]))
			return (strings){0};
		vec_push(arena, &argv, list.items[i].text);
	}
	return argv;
}

/* As Claude Code would without a prefix. An MCP server must be its child, to get its signals. */
static int run_own_command(struct arena *arena, const char *text) {
	words list = simple_words(arena, text);

	if (list.count > 0 && !text_among(list.items[0].text, SHELL_BUILT_INS))
		text = arena_printf(arena, "exec %s", text);
	execl("/bin/sh", "sh", "-c", text, NULL);
	say("cannot run /bin/sh: %s", strerror(errno));
	return EXIT_CORDON;
}

/* Never the current directory, which the model chooses. A server may work above its projects. */
static bool choose_root(struct arena *arena, struct settings_options *settings,
			enum agent_id agent) {
	const char *installed = settings->directory;
	const char *own = agent_working_directory(arena, agent);

	if (own != NULL && (installed == NULL || !path_within(installed, own)))
		settings->directory = own;
	if (settings->directory != NULL)
		return true;
	say("nothing ran: cannot tell which project %s works in, since %s names no process of "
	    "yours",
	    known_agents[agent].title, known_agents[agent].pid_variable);
	say("  install in the project itself: cordon hook --install --agent %s",
	    known_agents[agent].name);
	return false;
}

int prefix_run_claude(struct settings_options *settings, struct run_options *options,
		      const char *text) {
	auto_arena struct arena arena = {0};
	struct claude_call call = {0};
	struct handover handover = {0};

	if (claude_is_own_command(text))
		return run_own_command(&arena, text);
	claude_call_parse(&arena, text, &call);
	if (call.command != NULL && handover_take(&arena, call.command, &handover))
		settings->directory = handover.project;
	else if (!choose_root(&arena, settings, AGENT_CLAUDE))
		return EXIT_CORDON;
	if (call.command != NULL && !handover.outside &&
	    handover_unmark(call.command) != call.command)
		say("this call has no leave to run outside the sandbox, so it runs inside");
	settings->agent_defaults = settings->mode_is_inherited = true;
	settings->permission_mode = handover.mode;
	claude_add_options(&arena, settings);
	handover_list_directories(&arena, &settings->added_directories);
	return run_text(
		settings, options, text,
		(struct decided_call){handover.reason, handover.outside, .outside_if_off = true});
}

int prefix_run_opencode(struct settings_options *settings, struct run_options *options,
			const char *text) {
	auto_arena struct arena arena = {0};

	if (!choose_root(&arena, settings, AGENT_OPENCODE))
		return EXIT_CORDON;
	options->label = text;
	options->argv = arguments_for(&arena, text);
	return call_run_for_agent(settings, options, (struct call){text});
}
