/* answers.c: carrying out the answer to a command's question, with a way back. */
#include "tui/panel/answers.h"

#include "engine/session/queue.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"

static bool undo_once(struct panel *panel, const void *entry, UNUSED struct error *err) {
	session_close_host(panel->session, entry);
	return true;
}

static bool undo_refusal(struct panel *panel, UNUSED const void *data, UNUSED struct error *err) {
	session_forget_declines(panel->session);
	return true;
}

/* A rule that cannot be saved has been reported, and the answer holds without it. */
static void answer_host(const struct approval *approval, enum answer answer) {
	auto_arena struct arena arena = {0};
	struct panel *panel = approval->owner;
	const char *entry = approval->entry;

	if (answer_saves_rule(answer))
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
	session_answer_for(panel->session, approval->id, answer_without_rule(answer), entry);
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
