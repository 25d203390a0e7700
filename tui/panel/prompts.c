/* prompts.c: prompts over the panel, from a command or from the panel itself. */
#include "tui/panel/prompts.h"

#include "tui/panel/frame.h"
#include "tui/panel/panel.h"

void prompt_close(struct prompt **owner) {
	struct prompt *prompt = *owner;

	if (prompt == NULL)
		return;
	*owner = NULL;
	prompt->panel->pasting = prompt->input.pasting;
	prompt_input_stop(&prompt->input);
	arena_free(&prompt->arena);
	free(prompt);
}

static void on_answer(void *context, enum answer answer) {
	struct prompt *prompt = context;
	struct panel *panel = prompt->panel;

	panel_redraw_soon(panel);
	if (prompt == panel->asked) {
		session_answer(panel->session, prompt->prompt_id, answer);
		undo_end_step(panel);
		return;
	}
	panel->confirming = NULL;
	prompt->answered(panel, prompt, answer >= ANSWER_YES);
	undo_end_step(panel);
	prompt_close(&prompt);
}

static struct prompt *prompt_open(struct panel *panel, const struct question *question) {
	struct prompt *prompt = xcalloc(1, sizeof(*prompt));

	prompt->panel = panel;
	prompt->text = prompt_text(&prompt->arena, question);
	prompt_input_start(&prompt->input, panel->loop, &prompt->text, on_answer, prompt);
	prompt->input.pasting = panel->pasting;
	panel_redraw_soon(panel);
	return prompt;
}

void prompts_follow_session(struct panel *panel) {
	const struct session_prompt *first =
		panel->done ? NULL : TAILQ_FIRST(&panel->session->prompts);

	if (panel->asked != NULL && (first == NULL || first->id != panel->asked->prompt_id))
		prompt_close(&panel->asked);
	if (panel->asked == NULL && first != NULL) {
		panel->asked = prompt_open(panel, &first->question);
		panel->asked->prompt_id = first->id;
		screen_bell();
	}
	/* A key meant for the command's prompt must not answer the one beneath it. */
	if (panel->confirming != NULL)
		prompt_input_pause(&panel->confirming->input);
}

struct prompt *panel_confirm(struct panel *panel, struct question question,
			     void (*answered)(struct panel *, struct prompt *, bool)) {
	prompt_close(&panel->confirming);
	panel->confirming = prompt_open(panel, &question);
	panel->confirming->answered = answered;

	return panel->confirming;
}

void prompt_feed(struct prompt *prompt, const char *bytes, size_t size) {
	struct press press;

	/* A quick turn of the wheel comes as several reports at once. */
	while (!prompt->input.pasting && press_read(&press, bytes, size) && press.size < size &&
	       dialog_scroll(&prompt->view, &press)) {
		bytes += press.size;
		size -= press.size;
		prompt_input_pause(&prompt->input);
	}
	if (!press_read(&press, bytes, size) || prompt->input.pasting) {
		prompt_input_feed(&prompt->input, bytes, size);
		return;
	}
	int choice = dialog_choice_at(&prompt->view, &press);
	if (choice >= 0)
		prompt_input_feed(&prompt->input, prompt->text.options.items[choice].label, 1);
	else if (press.key == CONTROL('c'))
		prompt_input_feed(&prompt->input, "n", 1);
	else if (!dialog_scroll(&prompt->view, &press) && press.key < PRESS_CLICK)
		prompt_input_feed(&prompt->input, bytes, size);
}

void prompt_draw(struct prompt *prompt, struct area within) {
	auto_arena struct arena arena = {0};
	const struct prompt_text *text = &prompt->text;
	struct dialog dialog = {text->title, STYLE_CAUTION, .question = text->question,
				.selected = prompt->input.selected};

	if (prompt->input.ignore_until == UINT64_MAX)
		prompt_input_pause(&prompt->input); /* it has just come into sight */
	vec_each (line, &text->lines)
		vec_push(&arena, &dialog.body, (struct dialog_line){*line});
	vec_each (option, &text->options)
		vec_push(&arena, &dialog.choices, option->label);
	dialog_draw(&dialog, &prompt->view, within);
}
