/* prompt.c: the words of each question. */
#include "engine/session/prompt.h"

#include <string.h>

#include "engine/session/target.h"
#include "platform/base/text.h"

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

static void offer_rule(struct arena *arena, struct prompt_text *text, enum answer answer,
		       const char *rule) {
	text->offers_rule = true;
	add_option(arena, text, answer,
		   arena_printf(arena, "Yes, and don't ask again for %s", rule));
}

static const char *bracketed(struct arena *arena, const char *host) {
	return strchr(host, ':') != NULL ? arena_printf(arena, "[%s]", host) : host;
}

static void add_sender(struct arena *arena, struct prompt_text *text,
		       const struct question *question) {
	enum { SHOWN = 90 };

	add_line(arena, text, "From: %s%s`%.*s%s`", question->process,
		 question->process[0] != '\0' ? ", in " : "", SHOWN, question->command,
		 strlen(question->command) > SHOWN ? "..." : "");
}

static void add_rule(struct arena *arena, struct prompt_text *text, const char *entry,
		     bool allows) {
	struct edit edit = target_rule(arena, entry, allows);

	add_line(arena, text, "  %c adds %s %s", allows ? '2' : 'N',
		 strrchr(keys[edit.key].name, '.') + 1, edit.value);
}

/* The lines about a rule spell the entry out, where there are any. */
static const char *coverage(const struct question *question, const char *host, const char *entry) {
	if (text_equal(entry, host))
		return "all its ports";
	if (entry[0] != '*')
		return "only this port";
	return question->can_remember ? "its domain" : entry;
}

static void word_host(struct arena *arena, struct prompt_text *text,
		      const struct question *question, const char *entry, const char *file) {
	const char *host = bracketed(arena, question->host);

	if (entry != NULL)
		text->options.items[0].label = "1. Yes, for this session";
	entry = entry ?: host;
	text->title = "Network request outside of sandbox";
	add_line(arena, text, "Host: %s:%u  (Yes covers %s)", host, question->port,
		 coverage(question, host, entry));
	add_sender(arena, text, question);
	text->question = "Do you want to allow this connection?";
	if (question->can_narrow)
		vec_push(arena, &text->shortcuts, (struct prompt_option){ANSWER_ONCE, "o once"});
	if (question->can_limit)
		vec_push(arena, &text->shortcuts,
			 (struct prompt_option){ANSWER_READS, "r reads only"});
	if (question->can_remember) {
		add_line(arena, text, "In %s:", file);
		add_rule(arena, text, entry, true);
		add_rule(arena, text, entry, false);
		offer_rule(arena, text, ANSWER_ALWAYS, entry);
		vec_push(arena, &text->shortcuts, (struct prompt_option){ANSWER_NEVER, "N never"});
	}
	add_option(arena, text, ANSWER_NO, "No (esc)");
}

static void word_request(struct arena *arena, struct prompt_text *text,
			 const struct question *question) {
	enum { SHOWN = 300 };
	bool tunnel = question->method[0] == '\0';
	size_t length = strlen(question->path);

	text->title = tunnel ? "Connection that request rules cannot read"
			     : "Request that needs your approval";
	add_line(arena, text, "Host: %s:%u", bracketed(arena, question->host), question->port);
	if (!tunnel)
		add_line(arena, text, "%s: %s %.*s%s", question->writes ? "Write" : "Read",
			 question->method, SHOWN, question->path,
			 length > SHOWN
				 ? arena_printf(arena, "... (%zu more bytes)", length - SHOWN)
				 : "");
	add_sender(arena, text, question);
	add_line(arena, text, "Why: %s", question->reason);
	text->question = tunnel ? "Do you want to allow this connection?"
				: "Do you want to allow this request?";
	if (question->can_remember)
		add_option(arena, text, ANSWER_ALWAYS,
			   "Yes, and the same again while this command runs");
	add_option(arena, text, ANSWER_NO, "No (esc)");
}

static void word_command(struct arena *arena, struct prompt_text *text,
			 const struct question *question, const char *file) {
	strings lines = strings_split(arena, question->command, "\n");

	text->title = question->sandboxed ? "Bash command" : "Bash command (unsandboxed)";
	vec_each (line, &lines)
		add_line(arena, text, "%s %s", line == lines.items ? "$" : ">", *line);
	if (question->hosts.count > 0)
		add_line(arena, text, "Hosts: %s", strings_join(arena, &question->hosts, ", "));
	add_line(arena, text, "Why: %s", question->reason);
	if (question->expires_ms > 0)
		add_line(arena, text, "Without a key in two minutes, the answer is No.");
	if (question->can_remember && file != NULL && *file != '\0')
		add_line(arena, text, "Rules are saved in %s", file);
	text->question = "Do you want to run this command?";
	if (question->can_remember)
		offer_rule(arena, text, ANSWER_ALWAYS, strings_join(arena, &question->rules, ", "));
	add_option(arena, text, ANSWER_NO, "No (esc)");
	if (question->can_remember && question->prefix_rules.count > 0)
		offer_rule(arena, text, ANSWER_ALWAYS_PREFIX,
			   strings_join(arena, &question->prefix_rules, ", "));
}

static void word_confirm(struct arena *arena, struct prompt_text *text,
			 const struct question *question) {
	text->title = text_escape(arena, question->title);
	vec_each (line, &question->lines)
		add_line(arena, text, "%s", *line);
	text->question = text_escape(arena, question->text);
	vec_push(arena, &text->options, (struct prompt_option){ANSWER_NO, "2. No (esc)"});
}

struct prompt_text prompt_text_for(struct arena *arena, const struct question *question,
				   const char *entry, const char *file) {
	struct prompt_text text = {0};

	add_option(arena, &text, ANSWER_YES, "Yes");
	if (question->kind == QUESTION_HOST)
		word_host(arena, &text, question, entry, file);
	else if (question->kind == QUESTION_REQUEST)
		word_request(arena, &text, question);
	else if (question->kind == QUESTION_COMMAND)
		word_command(arena, &text, question, file);
	else
		word_confirm(arena, &text, question);
	return text;
}

struct prompt_text prompt_text(struct arena *arena, const struct question *question) {
	return prompt_text_for(arena, question, NULL, question->file);
}
