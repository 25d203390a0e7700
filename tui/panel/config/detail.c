/* detail.c: the pane that describes a row of Config. */
#include "tui/panel/config/detail.h"

#include "engine/explain/cure.h"
#include "engine/explain/overview.h"
#include "engine/settings/describe.h"
#include "tui/panel/panel.h"

static void add_credential(struct list *pane, const struct credential *credential) {
	if (!credential->mask)
		return;
	list_add_field(pane, "goes to", STYLE_PLAIN,
		       credential->has_inject_hosts
			       ? strings_join(&pane->arena, &credential->inject_hosts, ", ")
			       : "any allowed host");
	if (credential->extract != NULL)
		list_add_field(pane, "part", STYLE_PLAIN, credential->extract);
}

static void add_entry(struct list *pane, const struct settings *settings,
		      const struct entry *entry) {
	struct arena *arena = &pane->arena;
	const struct source *source = entry->source;
	const char *place = source_name(arena, settings, source);

	if (source->file != NULL && source->profile == NULL)
		place = arena_printf(
			arena, "%s:%s", place,
			document_position(arena, &source->document, entry->node->lead));
	list_add_field(pane, "key", STYLE_PLAIN, keys[entry->key].name);
	list_add_field(pane, "written", STYLE_PLAIN, entry_value(arena, settings, entry));
	if (entry->credential != NULL)
		add_credential(pane, entry->credential);
	list_add_field(pane, "scope", STYLE_PLAIN,
		       arena_printf(arena, "%s%s", scope_names[source->scope],
				    entry->trusted ? ", trusted by you" : ""));
	list_add_field(pane, "from", STYLE_PLAIN, place);
	list_add(pane, (struct row){""});
	list_add_paragraph(pane, 0, STYLE_MUTED, keys[entry->key].help ?: "");
}

static void add_keys(struct list *pane, const struct overview_row *row, enum key_id section) {
	const struct entry *entry = row->entry;
	bool of_session = row->session_host != NULL || row->session_directory != NULL;

	list_add(pane, (struct row){""});
	if (entry != NULL && entry->untrusted)
		list_add_field(pane, "t", STYLE_CAUTION, "trust this entry alone");
	if (entry != NULL && entry->trusted)
		list_add_field(pane, "T", STYLE_PLAIN, "take back your trust");
	if (of_session) {
		list_add_field(pane, "d", STYLE_PLAIN, "remove it from this session");
	} else if (entry != NULL && entry_is_editable(entry)) {
		list_add_field(pane, "e d", STYLE_PLAIN, "edit it, delete it");
		list_add_field(pane, "m", STYLE_PLAIN, "move it to another scope");
	}
	if (row->tone == TONE_FAULT || (entry != NULL && entry->source->file != NULL))
		list_add_field(pane, "E", STYLE_PLAIN, "open the file in your editor");
	list_add_field(pane, "a", STYLE_PLAIN,
		       section != KEY_COUNT ? "add to this section" : "add any setting");
	list_add_field(pane, "M", STYLE_PLAIN, "mask a token");
	list_add_field(pane, "p", STYLE_PLAIN, "profiles, and the credential preset");
	list_add_field(pane, "v", STYLE_PLAIN, "see one scope alone");
}

void config_describe(struct panel *panel, const struct row *selected, struct list *pane) {
	if (selected == NULL)
		return;

	const struct overview_row *row = selected->data;
	enum key_id section = (enum key_id)selected->value;
	bool is_section = selected->style == STYLE_HEADING; /* an empty one */

	list_add_paragraph(pane, 0, row->tone == TONE_FAULT ? STYLE_FAULT : STYLE_HEADING,
			   is_section ? selected->text : row->text);
	if (is_section)
		list_add_paragraph(pane, 0, STYLE_PLAIN, row->text);
	else if (row->detail != NULL || row->cure != NULL || row->session_host != NULL)
		list_add_paragraph(pane, 0, row->tone == TONE_CAUTION ? STYLE_CAUTION : STYLE_PLAIN,
				   row->detail ?: row->cure ?: row->note);
	if (row->entry != NULL) {
		list_add(pane, (struct row){""});
		add_entry(pane, panel->view.latest->settings, row->entry);
	}
	add_keys(pane, row, section);
}
