/* choices.c: rows of radio buttons, for the Mode and Overrides tabs. */
#include "tui/panel/choices.h"

#include "engine/settings/describe.h"
#include "tui/widgets/draw.h"

const struct entry *locking_entry(const struct settings *settings, enum key_id key) {
	const struct entry *entry = settings_first(settings, key);

	return entry != NULL && entry_in(entry, IN_ADMIN) ? entry : NULL;
}

bool add_lock_notice(const struct settings *settings, struct list *list, enum key_id key) {
	const struct entry *entry = locking_entry(settings, key);

	if (entry == NULL)
		return false;
	list_add_paragraph(list, 0, STYLE_ACCENT,
			   "Error: Sandbox settings are overridden by a higher-priority "
			   "configuration and cannot be changed locally.");
	list_add_paragraph(list, 0, STYLE_MUTED,
			   entry_origin(&list->arena, settings, entry, " · "));
	return true;
}

bool add_fault_notice(const struct settings *settings, struct list *list) {
	struct error err;

	if (settings_usable(settings, &err))
		return false;
	list_add_paragraph(list, 0, STYLE_FAULT,
			   "Nothing runs: the settings are broken. E opens your editor there.");
	list_add_paragraph(list, 0, STYLE_PLAIN, err.text);
	return true;
}

void add_choice(struct list *list, const char *label, bool chosen, int kind, int value,
		const char *meaning) {
	const char *detail = arena_printf(&list->arena, "%s: %s", label, meaning);

	list_add(list,
		 (struct row){arena_printf(&list->arena, "(%s) %s", chosen ? "•" : " ", label),
			      meaning,
			      text_width(detail) + 3 <= list->area.width ? detail : meaning,
			      chosen ? STYLE_GOOD : STYLE_PLAIN, 2, true,
			      (uint64_t)(kind * 100 + value), kind, value});
}
