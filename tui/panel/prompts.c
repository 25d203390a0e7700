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

	panel->confirming = NULL;
	prompt->answered(panel, prompt, answer >= ANSWER_YES);
	undo_end_step(panel);
	prompt_close(&prompt);
}

struct prompt *prompt_open(struct panel *panel, void (*answered)(void *, enum answer)) {
	struct prompt *prompt = xcalloc(1, sizeof(*prompt));

	prompt->panel = panel;

	prompt_input_start(&prompt->input, panel->loop, &prompt->text, answered, prompt);
	prompt->input.pasting = panel->pasting;
	panel_redraw_soon(panel);
	return prompt;
}

struct prompt *panel_confirm(struct panel *panel, struct question question,
			     void (*answered)(struct panel *, struct prompt *, bool)) {
	prompt_close(&panel->confirming);
	panel->confirming = prompt_open(panel, on_answer);
	panel->confirming->text = prompt_text(&panel->confirming->arena, &question);
	panel->confirming->answered = answered;

	return panel->confirming;
}

struct prompt *prompt_on_top(const struct panel *panel) {
	return panel->asked ?: panel->confirming;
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

void prompt_draw(struct prompt *prompt, struct dialog dialog, struct area within) {
	auto_arena struct arena arena = {0};
	const struct prompt_text *text = &prompt->text;
	dialog_lines more = dialog.body;

	prompt_input_show(&prompt->input);
	dialog.title = text->title;
	dialog.frame = STYLE_CAUTION;
	dialog.question = text->question;
	dialog.selected = prompt->input.selected;
	dialog.body = (dialog_lines){0};
	vec_each (line, &text->lines)
		vec_push(&arena, &dialog.body, (struct dialog_line){*line});
	vec_each (line, &more)
		vec_push(&arena, &dialog.body, *line);
	vec_each (option, &text->options)
		vec_push(&arena, &dialog.choices, option->label);
	dialog_draw(&dialog, &prompt->view, within);
}
