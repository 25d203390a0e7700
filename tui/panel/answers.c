/* answers.c: carrying out the answer to a command's question, with a way back. */
#include "tui/panel/answers.h"

#include <string.h>

#include "engine/policy/requests.h"
#include "engine/session/queue.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"

static bool undo_once(struct panel *panel, const void *entry, UNUSED struct error *err) {
	session_close_host(panel->session, entry);
	return true;
}

static bool undo_refusal(struct panel *panel, UNUSED const void *data, UNUSED struct error *err) {
	session_forget_refusals(panel->session);
	return true;
}

/* A rule that cannot be saved has been reported, and the answer holds without it. */
static void answer_host(const struct approval *approval, enum answer answer) {
	auto_arena struct arena arena = {0};
	struct panel *panel = approval->owner;
	const char *entry = approval->entry;

	if (answer == ANSWER_ALWAYS || answer == ANSWER_NEVER)
		panel_save_one(panel, approval->scope,
			       target_rule(&arena, entry, answer == ANSWER_ALWAYS));
	else if (answer == ANSWER_NO)
		panel_say(panel, STYLE_MUTED, "Refused %s", entry);
	else
		panel_say(panel, STYLE_GOOD, "Allowed %s %s (u undoes)", entry,
			  answer == ANSWER_ONCE	   ? "once"
			  : answer == ANSWER_READS ? "for reading"
						   : "for this session");
	if (answer == ANSWER_ONCE)
		undo_record(panel, undo_once, arena_strdup(&panel->undo->arena, entry),
			    "allowed %s once", entry);
	else if (answer < ANSWER_READS)
		undo_record(panel, undo_refusal, NULL, "refused %s", entry);
	session_answer_for(panel->session, approval->id,
			   answer == ANSWER_ALWAYS  ? ANSWER_YES
			   : answer == ANSWER_NEVER ? ANSWER_NO
						    : answer,
			   entry);
	if (answer == ANSWER_NEVER)
		session_close_host(panel->session, entry);
}

static void answer_other(const struct approval *approval, enum answer answer) {
	auto_arena struct arena arena = {0};
	const struct question *question = &approval->question;
	struct panel *panel = approval->owner;
	struct settings_change change = {approval->scope};
	const char *verb = answer >= ANSWER_YES ? "allowed" : "refused";

	if (question->kind == QUESTION_REQUEST)
		undo_record(panel, answer < ANSWER_YES ? undo_refusal : NULL, NULL, "%s %s %s%.80s",
			    verb, question->method, question->host, question->path);
	else
		undo_record(panel, NULL, NULL, "%s `%.80s`", verb,
			    question->kind == QUESTION_COMMAND ? question->command
							       : question->title);
	if (question->kind == QUESTION_COMMAND && answer > ANSWER_YES) {
		vec_each (rule,
			  answer == ANSWER_ALWAYS ? &question->rules : &question->prefix_rules)
			vec_push(&arena, &change.edits, edit_add_text(&arena, KEY_ALLOW, *rule));
		panel_save(panel, &change);
		answer = ANSWER_YES;
	}
	session_answer(panel->session, approval->id, answer);
}

void answer_give(const struct approval *approval, enum answer answer) {
	if (session_find_prompt(approval->owner->session, approval->id) == NULL)
		return; /* it was withdrawn after the key came */
	(approval->entry != NULL ? answer_host : answer_other)(approval, answer);
	undo_end_step(approval->owner);
}

static bool is_decided(const struct panel *panel, const struct question *question) {
	auto_arena struct arena arena = {0};
	struct host host;

	if ((question->kind != QUESTION_HOST && question->kind != QUESTION_REQUEST) ||
	    !host_parse(&host, question->host, strlen(question->host)))
		return false;

	struct verdict verdict = panel_judge_host(panel, &host, question->port);
	if (question->kind == QUESTION_REQUEST && question->method[0] != '\0')
		verdict = requests_judge(
				  &arena, panel->settings, verdict, &host, question->port,
				  &(struct request_summary){question->method, question->path,
							    question->writes ? TRAIT_DISGUISED : 0})
				  .verdict;
	return verdict.decision != ASK && verdict.entry != NULL;
}

void answer_by_settings(struct panel *panel) {
	for (struct session_prompt *prompt = TAILQ_FIRST(&panel->session->prompts), *next;
	     prompt != NULL; prompt = next) {
		next = TAILQ_NEXT(prompt, entry);
		if (is_decided(panel, &prompt->question))
			session_rejudge(panel->session, prompt->id);
	}
}
