/* questions.c: prompts over the panel, from a command or from the panel itself. */
#include "platform/base/text.h"
#include "tui/panel/panel.h"

void question_close(struct question **owner) {
	struct question *question = *owner;

	if (question == NULL)
		return;
	*owner = NULL;
	question->panel->pasting = question->keys.pasting;
	prompt_keys_stop(&question->keys);
	arena_free(&question->arena);
	free(question);
}

static void on_answer(void *context, enum answer answer) {
	struct question *question = context;
	struct panel *panel = question->panel;

	panel_touch(panel);
	if (question == panel->asked) {
		session_answer(panel->session, question->prompt_id, answer);
		return;
	}
	panel->confirming = NULL;
	question->answered(panel, question, answer >= ANSWER_YES);
	question_close(&question);
}

static struct question *question_open(struct panel *panel, const cJSON *json) {
	struct question *question = xcalloc(1, sizeof(*question));

	question->panel = panel;
	question->text = prompt_text(&question->arena, json);
	prompt_keys_start(&question->keys, panel->loop, &question->text, on_answer, question);
	question->keys.pasting = panel->pasting;
	panel_touch(panel);
	return question;
}

void questions_follow_session(struct panel *panel) {
	const struct session_prompt *first =
		panel->done ? NULL : TAILQ_FIRST(&panel->session->prompts);

	if (panel->asked != NULL && (first == NULL || first->id != panel->asked->prompt_id))
		question_close(&panel->asked);
	if (panel->asked == NULL && first != NULL) {
		panel->asked = question_open(panel, first->question);
		panel->asked->prompt_id = first->id;
		screen_bell();
	}
	/* A key meant for the one on top must not fall through to this. */
	if (panel->confirming != NULL)
		prompt_keys_pause(&panel->confirming->keys);
}

struct question *panel_confirm(struct panel *panel, cJSON *json,
			       void (*answered)(struct panel *, struct question *, bool)) {
	question_close(&panel->confirming);
	panel->confirming = question_open(panel, json);
	panel->confirming->answered = answered;
	cJSON_Delete(json);
	return panel->confirming;
}

void question_feed(struct question *question, const char *bytes, size_t size) {
	struct press press;

	/* A quick turn of the wheel comes as several reports at once. */
	while (!question->keys.pasting && press_read(&press, bytes, size) && press.size < size &&
	       dialog_scroll(&question->view, &press)) {
		bytes += press.size;
		size -= press.size;
		prompt_keys_pause(&question->keys);
	}
	if (!press_read(&press, bytes, size) || question->keys.pasting) {
		prompt_keys_feed(&question->keys, bytes, size);
		return;
	}
	int choice = dialog_choice_at(&question->view, &press);
	if (choice >= 0)
		prompt_keys_feed(&question->keys, question->text.options.items[choice].label, 1);
	else if (press.key == CONTROL('c'))
		prompt_keys_feed(&question->keys, "n", 1);
	else if (!dialog_scroll(&question->view, &press) && press.key < PRESS_CLICK)
		prompt_keys_feed(&question->keys, bytes, size);
}

void question_draw(struct question *question, struct area within) {
	auto_arena struct arena arena = {0};
	const struct prompt_text *text = &question->text;
	struct dialog dialog = {text->title, STYLE_CAUTION, .question = text->question,
				.selected = question->keys.selected};

	if (question->keys.deaf_until == UINT64_MAX)
		prompt_keys_pause(&question->keys); /* it has just come into sight */
	vec_each (line, &text->lines)
		vec_push(&arena, &dialog.body, (struct dialog_line){*line});
	vec_each (option, &text->options)
		vec_push(&arena, &dialog.choices, option->label);
	dialog_draw(&dialog, &question->view, within);
}
