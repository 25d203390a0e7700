/* undo.c: taking back what a key or an answer did. */
#include "tui/panel/undo.h"

#include <string.h>

#include "platform/base/text.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"
#include "tui/panel/projects.h"

void undo_record(struct panel *panel, undo_function *undo, const void *data, const char *format,
		 ...) {
	struct undo_log *log = panel->undo;
	va_list args;

	va_start(args, format);
	const char *name = arena_vprintf(&log->arena, format, args);
	va_end(args);
	vec_push(&log->arena, &log->parts,
		 (struct undo_part){panel, name, undo, data, !log->step_is_open});
	log->step_is_open = true;
}

static bool undo_save(struct panel *panel, const void *reverse, struct error *err) {
	auto_arena struct arena arena = {0};

	return settings_save(panel->settings, reverse, &arena, &(struct settings_change){0}, err);
}

/* Short enough that the key's name after it is not cut off. */
static const char *name_value(struct arena *arena, const char *json) {
	enum { SHOWN = 52 };

	if (json[0] == '{')
		return "an entry";
	return strlen(json) > SHOWN ? arena_printf(arena, "%.*s...", SHOWN - 3, json) : json;
}

/* A variable's value, or other free text, may be a secret. */
static const char *describe_edit(struct arena *arena, const struct edit *edit) {
	const struct key *key = &keys[edit->key];
	const char *name = edit->name != NULL ? arena_printf(arena, "%s.%s", key->name, edit->name)
					      : key->name;

	if (edit->action == EDIT_ADD)
		return arena_printf(arena, "added %s to %s", name_value(arena, edit->value), name);
	if (edit->action == EDIT_REMOVE)
		return arena_printf(arena, "removed %s from %s", name_value(arena, edit->value),
				    name);
	if (edit->action == EDIT_SET && (key->type == TYPE_BOOL || key->type == TYPE_CHOICE))
		return arena_printf(arena, "set %s to %s", name, edit->value);
	return arena_printf(arena, "%s %s", edit->action == EDIT_SET ? "set" : "unset", name);
}

static bool touches_key(const struct settings_change *change, enum key_id key) {
	vec_each (edit, &change->edits)
		if (edit->key == key)
			return true;
	return false;
}

void undo_record_save(struct panel *panel, const struct settings_change *change,
		      const struct settings_change *reverse) {
	auto_arena struct arena arena = {0};
	struct settings_change *kept = arena_new(&panel->undo->arena, struct settings_change);
	strings done = {0};

	*kept = *reverse;
	vec_each (edit, &change->edits)
		if (touches_key(reverse, edit->key))
			vec_push(&arena, &done, describe_edit(&arena, edit));
	undo_record(panel, undo_save, kept, "%s in %s",
		    done.count > 0 ? strings_name_some(&arena, &done) : "trusted an entry",
		    places_shorten(&arena, &panel->settings->places, reverse->file));
}

static bool undo_session(struct panel *panel, const void *state, UNUSED struct error *err) {
	session_restore(panel->session, state);
	shared_state_copy(&panel->recorded_state, state);
	return true;
}

/* Words each item that only the first list has. */
static void describe_extra(struct arena *arena, strings *done, const strings *list,
			   const strings *other, const char *verb, const char *rest) {
	vec_each (item, list)
		if (!strings_contain(other, *item))
			vec_push(arena, done, arena_printf(arena, "%s %s %s", verb, *item, rest));
}

static strings describe_session(struct arena *arena, const struct shared_state *old,
				const struct shared_state *now) {
	strings done = {0};

	describe_extra(arena, &done, &now->approved, &old->approved, "allowed", "for this session");
	describe_extra(arena, &done, &now->read_only, &old->read_only, "allowed reading",
		       "for this session");
	describe_extra(arena, &done, &now->directories, &old->directories, "added",
		       "for this session");
	describe_extra(arena, &done, &old->approved, &now->approved, "removed",
		       "from this session");
	describe_extra(arena, &done, &old->read_only, &now->read_only, "removed",
		       "from this session");
	describe_extra(arena, &done, &old->directories, &now->directories, "removed",
		       "from this session");
	if (!text_equal(old->mode ?: "", now->mode ?: ""))
		vec_push(arena, &done,
			 arena_printf(arena, "set the permission mode to %s", now->mode));
	return done;
}

void undo_end_step(struct panel *panel) {
	auto_arena struct arena arena = {0};
	strings done = describe_session(&arena, &panel->recorded_state, &panel->session->state);

	if (done.count > 0) {
		struct shared_state *old = arena_new(&panel->undo->arena, struct shared_state);

		shared_state_copy(old, &panel->recorded_state);
		shared_state_copy(&panel->recorded_state, &panel->session->state);
		undo_record(panel, undo_session, old, "%s", strings_name_some(&arena, &done));
	}
	panel->undo->step_is_open = false;
}

bool undo_available(const struct panel *panel) {
	return panel->undo->parts.count > 0;
}

static void release_part(const struct undo_part *part) {
	if (part->undo == undo_session)
		arena_free(&((struct shared_state *)part->data)->arena);
}

void panel_undo(struct panel *panel) {
	auto_arena struct arena arena = {0};
	struct undo_log *log = panel->undo;
	strings undone = {0};
	struct undo_part part = {0};
	struct error err;

	if (!undo_available(panel)) {
		panel_say(panel, STYLE_MUTED, "Nothing to undo");
		return;
	}
	while (!part.starts_step) {
		part = log->parts.items[log->parts.count - 1];
		if (part.undo != NULL && !part.undo(part.panel, part.data, &err)) {
			/* What is left of the step stays for another try. */
			panel_say_error(panel, &err);
			return;
		}
		if (part.undo != NULL)
			vec_push(&arena, &undone, part.name);
		release_part(&part);
		log->parts.count--;
		panel_refresh(part.panel);
	}
	if (undone.count > 0)
		panel_say(panel, STYLE_GOOD, "Undone%s: %s",
			  part.panel != panel
				  ? arena_printf(&arena, " in %s", project_name(&arena, part.panel))
				  : "",
			  strings_join(&arena, &undone, "; "));
	else
		panel_say(panel, STYLE_CAUTION, "Too late to undo: %s%s", part.name,
			  undo_available(panel) ? "; u again undoes the step before" : "");
}

void undo_free(struct undo_log *log) {
	vec_each (part, &log->parts)
		release_part(part);
	arena_free(&log->arena);
}
