/* claude.c: reading what Claude Code gives its shell prefix, and its command line. */
#include "engine/agents/claude.h"

#include <string.h>

#include "engine/agents/known_agents.h"
#include "engine/policy/paths.h"
#include "engine/shell/script.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/inspect.h"

#define BEFORE_COMMAND " && eval "
#define BEFORE_FILE " && pwd -P >| "

enum { MAX_EVALS = 8 };

/* The word at index, if the text is one simple command that ends with it. */
static const char *last_word(struct arena *arena, const char *text, size_t index) {
	struct script script = script_parse(arena, text);
	const words *list = script.commands.count == 1 ? &script.commands.items[0].words : NULL;

	if (!script.parsed || list == NULL || list->count != index + 1 ||
	    list->items[index].expands)
		return NULL;
	return list->items[index].text;
}

/* The set-up holds the user's own scripts, which the lexer may not understand, so it is skipped. */
static const char *find_command(struct arena *arena, const char *head) {
	const char *command = text_starts(head, "eval ") ? last_word(arena, head, 1) : NULL;

	for (int i = 0; command == NULL && i < MAX_EVALS; i++) {
		if ((head = strstr(head, BEFORE_COMMAND)) == NULL)
			break;
		head += strlen(" && ");
		command = last_word(arena, head, 1);
	}
	return command;
}

bool claude_call_parse(struct arena *arena, const char *text, struct claude_call *call) {
	const char *tail = NULL;

	for (const char *at = text; (at = strstr(at, BEFORE_FILE)) != NULL; at++)
		tail = at;
	const char *file = tail != NULL ? last_word(arena, tail + strlen(BEFORE_FILE), 0) : NULL;
	/* Cordon writes that file from outside the sandbox, so it cannot be just any. */
	if (file == NULL || file[0] != '/' || !text_wildcard("claude-*-cwd", path_name(file)))
		return false;
	call->head = arena_strndup(arena, text, (size_t)(tail - text));
	call->command = find_command(arena, call->head);
	call->directory_file = file;
	return true;
}

static bool has_command(const cJSON *json, const char *text) {
	json_each (child, json)
		if (has_command(child, text))
			return true;
	return text_equal(json_text(json, "command"), text);
}

static bool is_in_settings(const char *project, const char *text) {
	struct settings_options options = {project};
	struct error err;
	auto_settings struct settings *settings = settings_load(&options, NULL, &err);

	for (size_t i = 0; settings != NULL && i < settings->sources.count; i++)
		if (has_command(settings->sources.items[i]->document.json, text))
			return true;
	return false;
}

/*
 * Variables can be inherited, so they never suffice: the text must also have no trace of a call.
 * Claude Code overwrites AI_AGENT for each call, with a value that ends otherwise.
 */
bool claude_is_own_command(const char *text) {
	const char *project = env_value(known_agents[AGENT_CLAUDE].root_variable);
	const char *role = env_value("AI_AGENT") ?: "";

	if (project == NULL || text_wildcard("claude-code_*_agent", role) ||
	    strstr(text, "pwd -P >") != NULL || strstr(text, "/shell-snapshots/") != NULL)
		return false;
	return text_wildcard("claude-code_*_harness", role) || is_in_settings(project, text);
}

/*
 * Commas and spaces part the rules, but not inside one. Only those with a specifier are taken:
 * scripts allow all of Bash to get past the prompts, and do not mean every retry by that.
 */
static void add_rules(struct arena *arena, strings *rules, const char *list, const char *tools) {
	while (*(list += strspn(list, ", ")) != '\0') {
		const char *tool = arena_strndup(arena, list, strcspn(list, ", ("));
		size_t length = strlen(tool);
		int depth = 0;

		for (; list[length] == '(' || (depth > 0 && list[length] != '\0'); length++)
			depth += (list[length] == '(') - (list[length] == ')');
		if (depth == 0 && text_among(tool, tools) && length > strlen(tool) &&
		    !text_starts(list, "Bash(*)"))
			vec_push(arena, rules, arena_strndup(arena, list, length));
		list += length;
	}
}

struct command_line {
	struct arena *arena;
	const char *directory;
	struct settings_options *options;
	strings allowed, denied;
};

static void take_value(struct command_line *line, const char *option, const char *value) {
	struct arena *arena = line->arena;
	const char *path = path_absolute(arena, line->directory, value);

	if (text_equal(option, "--add-dir") && is_directory(path))
		vec_push(arena, &line->options->added_directories, path_real(arena, path));
	else if (text_equal(option, "--settings") && value[strspn(value, " \t\r\n")] == '{')
		vec_push(arena, &line->options->flag_settings, value);
	else if (text_equal(option, "--settings") && S_ISREG(path_resolve(arena, path).type) &&
		 !path_is_kernels(path))
		vec_push(arena, &line->options->flag_settings, path);
	else if (text_among(option, "--allowedTools --allowed-tools"))
		add_rules(arena, &line->allowed, value, "Bash WebFetch");
	else if (text_among(option, "--disallowedTools --disallowed-tools"))
		add_rules(arena, &line->denied, value, "Bash Read Edit WebFetch");
}

void claude_add_options(struct arena *arena, struct settings_options *options) {
	strings arguments = inspect_arguments(arena, agent_pid(AGENT_CLAUDE));
	struct command_line line = {arena, options->directory, options};
	const char *option = ""; /* a list takes the words up to the next option */

	for (size_t i = 1; i < arguments.count && !text_equal(arguments.items[i], "--"); i++) {
		const char *word = arguments.items[i];
		const char *equals = strchrnul(word, '=');

		if (word[0] != '-') {
			take_value(&line, option, word);
			option = text_equal(option, "--settings") ? "" : option;
			continue;
		}
		option = *equals == '=' ? "" : word;
		if (*equals == '=')
			take_value(&line, arena_strndup(arena, word, (size_t)(equals - word)),
				   equals + 1);
	}
	if (line.allowed.count + line.denied.count == 0)
		return;

	auto_json cJSON *rules = must(cJSON_CreateObject());
	json_put_strings(json_object_at(rules, "permissions"), "allow", &line.allowed);
	json_put_strings(json_object_at(rules, "permissions"), "deny", &line.denied);
	vec_push(arena, &options->flag_settings, json_print(arena, rules));
}
