/* forms.c: dialogs that read a line, with notes that follow the typing, and completion. */
#include "tui/panel/forms.h"

#include <string.h>

#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/panel/panel.h"

enum { FORM_WIDTH = 72, FORM_NOTES = 4, MAX_LISTED = 40 };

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

void form_press(struct panel *panel, const struct press *press) {
	struct form *form = panel->form;
	uint32_t key = press->key;

	if (dialog_scroll(&form->view, press))
		return;
	if (form->submit == NULL &&
	    (key == PRESS_DOWN || key == 'j' || key == PRESS_UP || key == 'k')) {
		form->view.scroll += key == PRESS_DOWN || key == 'j' ? 1 : -1;
	} else if (form->submit == NULL || key == PRESS_ESCAPE || key == CONTROL('c')) {
		form_close(panel);
	} else if (key == PRESS_ENTER) {
		if (form->submit(panel, form))
			form_close(panel);
	} else if (key == PRESS_TAB && form->complete != NULL) {
		complete(panel, form);
	} else if (input_press(&form->input, press)) {
		form_review(panel);
	}
}

void form_draw(struct form *form, struct area within) {
	struct dialog dialog = {form->title, STYLE_ACCENT, .body = form->notes};

	if (form->submit != NULL) {
		dialog.input = &form->input;
		dialog.least_width = FORM_WIDTH;
		dialog.least_body = FORM_NOTES;
	}
	dialog_draw(&dialog, &form->view, within);
}
