/* directory_form.c: the form that adds a writable directory to the session. */
#include "tui/panel/config/directory_form.h"

#include "engine/session/server.h"
#include "platform/base/file.h"
#include "tui/panel/forms.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"

static void review_directory(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	const char *path = typed_path(&panel->settings->places, form->input.text, &arena);

	form_note(form, STYLE_MUTED,
		  "Writable for new commands until the panel closes. No file changes.");
	if (form->input.text[0] != '\0')
		form_note(form, is_directory(path) ? STYLE_GOOD : STYLE_FAULT,
			  is_directory(path) ? "Enter adds %s" : "%s is not a directory", path);
}

static bool submit_directory(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	const char *path = typed_path(&panel->settings->places, form->input.text, &arena);

	if (form->input.text[0] == '\0' || !is_directory(path))
		return false;
	session_add_directory(panel->session, path);
	panel_refresh(panel);
	panel_say(panel, STYLE_GOOD, "Added %s for this session", path);
	return true;
}

void open_directory_form(struct panel *panel) {
	struct form *form = form_open(panel, "Add a directory for this session");

	form->review = review_directory;
	form->submit = submit_directory;
	form->complete = complete_path;
	form->action = "add";
	form_review(panel);
}
