/* prompt.c: the words of each question. */
#include "engine/session/prompt.h"

#include <string.h>

#include "platform/base/text.h"

static const char *const answer_names[] = {"none", "no", "yes", "always", "alwaysPrefix"};

const char *answer_name(enum answer answer) {
	return answer_names[answer];
}

enum answer answer_find(const char *name) {
	for (enum answer answer = 0; answer < COUNT(answer_names); answer++)
		if (text_equal(name, answer_names[answer]))
			return answer;
	return ANSWER_NO;
}

#define add_line(arena, text, ...)                                                                 \
	vec_push(arena, &(text)->lines, text_escape(arena, arena_printf(arena, __VA_ARGS__)))

static void add_option(struct arena *arena, struct prompt_text *text, enum answer answer,
		       const char *label) {
	/* For a command or a host No is always 3, so that a habit holds when 2 is not on offer. */
	static const int digits[] = {
		[ANSWER_YES] = 1, [ANSWER_ALWAYS] = 2, [ANSWER_NO] = 3, [ANSWER_ALWAYS_PREFIX] = 4};
	int digit = digits[answer];

	vec_push(arena, &text->options,
		 (struct prompt_option){
			 answer, text_escape(arena, arena_printf(arena, "%d. %s", digit, label))});
}

static const char *listed(struct arena *arena, const cJSON *question, const char *name) {
	strings items = json_strings(arena, question, name);

	return strings_join(arena, &items, ", ");
}

static void word_host(struct arena *arena, struct prompt_text *text, const cJSON *question) {
	const char *host = json_text_or_empty(question, "host");
	const char *process = json_text_or_empty(question, "process");
	const char *command = json_text_or_empty(question, "command");

	if (strchr(host, ':') != NULL)
		host = arena_printf(arena, "[%s]", host);
	text->title = "Network request outside of sandbox";
	add_line(arena, text, "Host: %s:%u  (Yes covers all its ports)", host,
		 (unsigned)json_count(question, "port"));
	add_line(arena, text, "From: %s%s`%.90s%s`", process, *process != '\0' ? ", in " : "",
		 command, strlen(command) > 90 ? "..." : "");
	text->question = "Do you want to allow this connection?";
	if (json_flag(question, "canRemember"))
		add_option(arena, text, ANSWER_ALWAYS,
			   arena_printf(arena, "Yes, and don't ask again for %s", host));
}

static void word_command(struct arena *arena, struct prompt_text *text, const cJSON *question) {
	strings lines = strings_split(arena, json_text_or_empty(question, "command"), "\n");

	text->title =
		json_flag(question, "sandboxed") ? "Bash command" : "Bash command (unsandboxed)";
	vec_each (line, &lines)
		add_line(arena, text, "%s %s", line == lines.items ? "$" : ">", *line);
	if (listed(arena, question, "hosts")[0] != '\0')
		add_line(arena, text, "Hosts: %s", listed(arena, question, "hosts"));
	add_line(arena, text, "Why: %s", json_text_or_empty(question, "reason"));
	if (json_count(question, "expiresMs") > 0)
		add_line(arena, text, "Without a key in two minutes, the answer is No.");
	text->question = "Do you want to run this command?";
	if (json_flag(question, "canRemember"))
		add_option(arena, text, ANSWER_ALWAYS,
			   arena_printf(arena, "Yes, and don't ask again for %s",
					listed(arena, question, "rules")));
}

cJSON *confirmation(const char *title, const strings *lines, const char *question) {
	cJSON *json = must(cJSON_CreateObject());

	json_put_text(json, "kind", "confirm");
	json_put_text(json, "title", title);
	json_put_strings(json, "lines", lines);
	json_put_text(json, "question", question);
	return json;
}

cJSON *creation_question(const char *path) {
	const char *lines[] = {path, "A write grant is skipped while its path does not exist.",
			       NULL};

	return confirmation("No such directory", &(strings){lines, 2}, "Do you want to create it?");
}

struct prompt_text prompt_text(struct arena *arena, const cJSON *question) {
	const char *kind = json_text_or_empty(question, "kind");
	struct prompt_text text = {0};

	add_option(arena, &text, ANSWER_YES, "Yes");
	if (text_equal(kind, "host")) {
		word_host(arena, &text, question);
	} else if (text_equal(kind, "command")) {
		word_command(arena, &text, question);
	} else {
		strings lines = json_strings(arena, question, "lines");

		text.title = text_escape(arena, json_text_or_empty(question, "title"));
		vec_each (line, &lines)
			add_line(arena, &text, "%s", *line);
		text.question = text_escape(arena, json_text_or_empty(question, "question"));
	}
	if (text_equal(kind, "confirm"))
		vec_push(arena, &text.options, (struct prompt_option){ANSWER_NO, "2. No (esc)"});
	else
		add_option(arena, &text, ANSWER_NO, "No (esc)");
	if (json_flag(question, "canRemember") && listed(arena, question, "prefixRules")[0] != '\0')
		add_option(arena, &text, ANSWER_ALWAYS_PREFIX,
			   arena_printf(arena, "Yes, and don't ask again for %s",
					listed(arena, question, "prefixRules")));
	return text;
}
