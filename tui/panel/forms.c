/* forms.c: dialogs that read a line, with notes that follow the typing, and completion. */
#include "tui/panel/forms.h"

#include <string.h>

#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/panel/panel.h"
#include "tui/widgets/draw.h"

enum { FORM_WIDTH = 72, FORM_NOTES = 4, MAX_LISTED = 40 };
enum { MAX_OPTIONS = 10, ROWS_BESIDE_OPTIONS = 5, LABEL_WIDTH = 10 };

void form_close(struct panel *panel) {
	if (panel->form == NULL)
		return;
	arena_free(&panel->form->notes_arena);
	arena_free(&panel->form->arena);
	free(panel->form);
	panel->form = NULL;
}

struct form *form_open(struct panel *panel, const char *title) {
	struct form *form = xcalloc(1, sizeof(*form));

	form->title = arena_strdup(&form->arena, title);
	form->action = "save";
	form_close(panel);
	return panel->form = form;
}

void form_note(struct form *form, enum style style, const char *format, ...) {
	va_list args;

	va_start(args, format);
	vec_push(&form->notes_arena, &form->notes,
		 (struct dialog_line){arena_vprintf(&form->notes_arena, format, args), style});
	va_end(args);
}

void form_note_options(const struct panel *panel, struct form *form, const strings *options) {
	int room = panel->body.height - ROWS_BESIDE_OPTIONS;
	size_t shown = room > MAX_OPTIONS ? MAX_OPTIONS : room > 1 ? (size_t)room : 1;

	form->option_count = options->count;
	if (form->selected >= options->count)
		form->selected = 0;

	size_t first = form->selected >= shown ? form->selected + 1 - shown : 0;
	for (size_t i = first; i < options->count && i < first + shown; i++)
		form_note(form, i == form->selected ? STYLE_SELECTED : STYLE_PLAIN, "%s %s ",
			  i == form->selected ? ">" : " ", options->items[i]);
	if (options->count > shown)
		form_note(form, STYLE_MUTED, "  %zu of %zu", form->selected + 1, options->count);
}

void form_add_field(struct form *form, const char *label, const char *text) {
	if (form->fields.count == 0)
		input_set(&form->input, text);
	vec_push(&form->arena, &form->fields,
		 (struct form_field){label, arena_strdup(&form->arena, text)});
	form->option_count = form->fields.count;
}

void form_select_field(struct form *form, size_t index) {
	form->fields.items[form->selected].text = arena_strdup(&form->arena, form->input.text);
	form->selected = index;
	input_set(&form->input, form->fields.items[index].text);
}

const char *form_field_text(struct arena *arena, const struct form *form, size_t index) {
	return text_trim(arena, index == form->selected ? form->input.text
							: form->fields.items[index].text);
}

static void clear_notes(struct form *form) {
	arena_free(&form->notes_arena);
	form->notes = (dialog_lines){0};
}

void form_review(struct panel *panel) {
	clear_notes(panel->form);
	panel->form->review(panel, panel->form);
}

const char *typed_path(const struct places *places, const char *typed, struct arena *arena) {

	typed = path_expand_home(arena, text_trim(arena, typed), places->home);
	return path_real(arena, path_absolute(arena, places->working, typed));
}

strings complete_path(struct panel *panel, struct form *form, struct arena *arena) {
	const struct places *places = &panel->settings->places;
	const char *typed = text_equal(form->input.text, "~") ? "~/" : form->input.text;
	const char *stem = path_name(typed);
	const char *lead = arena_strndup(arena, typed, (size_t)(stem - typed));
	const char *directory =
		path_absolute(arena, places->working, path_expand_home(arena, lead, places->home));
	strings names = directory_names(arena, directory);
	strings candidates = {0};

	vec_each (name, &names)
		if (text_starts(*name, stem))
			vec_push(arena, &candidates,
				 arena_printf(arena, "%s%s%s", lead, *name,
					      is_directory(path_join(arena, directory, *name))
						      ? "/"
						      : ""));
	return candidates;
}

/* Types as much as all candidates share, and lists them if there are several. */
static void complete(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	strings candidates = form->complete(panel, form, &arena);
	strings endings = {0};

	if (candidates.count == 0)
		return;
	char *shared = arena_strdup(&arena, candidates.items[0]);
	vec_each (candidate, &candidates) {
		size_t same = 0;
		const char *slash = memrchr(*candidate, '/', strlen(*candidate) - 1);

		while (shared[same] != '\0' && shared[same] == (*candidate)[same])
			same++;
		while (same > 0 && (shared[same] & 0xc0) == 0x80)
			same--;
		shared[same] = '\0';
		if (endings.count < MAX_LISTED)
			vec_push(&arena, &endings, slash != NULL ? slash + 1 : *candidate);
	}
	if (candidates.count == 1 || strlen(shared) > strlen(form->input.text))
		input_set(&form->input, shared);
	form_review(panel);
	if (candidates.count > 1) {
		clear_notes(form);
		form_note(form, STYLE_ACCENT, "%s", strings_join(&arena, &endings, "  "));
	}
}

static void select_next(struct panel *panel, struct form *form, bool down) {
	size_t next = (form->selected + (down ? 1 : form->option_count - 1)) % form->option_count;

	if (form->fields.count > 0)
		form_select_field(form, next);
	form->selected = next;
	form->view.scroll = 0;
	form_review(panel);
}

void form_press(struct panel *panel, const struct press *press) {
	struct form *form = panel->form;
	uint32_t key = press->key;
	bool typing = form->submit != NULL && !form->picks_only;
	bool down = key == PRESS_DOWN || (!typing && key == 'j');
	bool up = key == PRESS_UP || (!typing && key == 'k');

	if (dialog_scroll(&form->view, press))
		return;
	if ((up || down) && form->option_count > 0) {
		select_next(panel, form, down);
	} else if (up || down) {
		form->view.scroll += down ? 1 : -1;
	} else if (form->submit == NULL || key == PRESS_ESCAPE || key == CONTROL('c')) {
		form_close(panel);
	} else if (key == PRESS_ENTER) {
		if (form->submit(panel, form))
			form_close(panel);
	} else if (key == PRESS_TAB && form->complete != NULL) {
		complete(panel, form);
	} else if (typing && input_press(&form->input, press)) {
		if (form->fields.count == 0)
			form->selected = 0;
		form_review(panel);
	}
}

/* Over the blank lines that the body starts with. */
static void draw_fields(const struct form *form) {
	struct area body = form->view.body;

	for (size_t i = 0; i < form->fields.count; i++) {
		int y = body.y + (int)i - form->view.scroll;
		bool selected = i == form->selected;

		if (!area_holds(body, body.x, y))
			continue;
		draw_text(body.x, y, 1, STYLE_ACCENT, selected ? ">" : "");
		draw_text(body.x + 2, y, LABEL_WIDTH, selected ? STYLE_ACCENT : STYLE_MUTED,
			  form->fields.items[i].label);
		if (selected)
			input_draw(&form->input, body.x + LABEL_WIDTH, y, body.width - LABEL_WIDTH);
		else
			draw_text(body.x + LABEL_WIDTH, y, body.width - LABEL_WIDTH, STYLE_PLAIN,
				  form->fields.items[i].text);
	}
}

void form_draw(struct form *form, struct area within) {
	auto_arena struct arena arena = {0};
	struct dialog dialog = {form->title, STYLE_ACCENT};

	for (size_t i = 0; form->fields.count > 0 && i <= form->fields.count; i++)
		vec_push(&arena, &dialog.body, (struct dialog_line){""});
	vec_each (note, &form->notes)
		vec_push(&arena, &dialog.body, *note);
	if (form->submit != NULL) {
		dialog.input = form->picks_only || form->fields.count > 0 ? NULL : &form->input;
		dialog.least_width = FORM_WIDTH;
		/* It may grow, but does not jump about while someone types. */
		dialog.least_body = form->view.page > FORM_NOTES ? form->view.page : FORM_NOTES;
	}
	dialog_draw(&dialog, &form->view, within);
	draw_fields(form);
}
