/* config.c: cordon config: showing the resolved settings, and editing one file. */
#include <stdio.h>
#include <string.h>

#include "engine/explain/idle.h"
#include "engine/explain/overview.h"
#include "engine/explain/overview_json.h"
#include "engine/session/consult.h"
#include "engine/session/tty_prompt.h"
#include "engine/settings/describe.h"
#include "engine/settings/edit_parse.h"
#include "engine/settings/edit_path.h"
#include "engine/settings/reference.h"
#include "engine/settings/save.h"
#include "platform/base/directory.h"
#include "platform/base/text.h"
#include "tui/cli/options.h"
#include "tui/cli/output.h"
#include "tui/cli/subcommands.h"

enum { TEXT_COLUMN = 46 };

static void print_row(struct arena *arena, const struct overview_row *row) {
	static const char *const styles[] = {
		[TONE_PLAIN] = "0", [TONE_MUTED] = "2", [TONE_CAUTION] = "33", [TONE_FAULT] = "31"};
	const char *text = text_escape(arena, overview_row_text(arena, row));
	int gap = TEXT_COLUMN - (int)strlen(text);

	printf("  %s%s", row->nested ? "  " : "", styled(arena, styles[row->tone], text));
	if (row->note[0] != '\0')
		printf("%*s%s", gap > 2 ? gap : 2, "",
		       styled(arena, "2", text_escape(arena, text_trim(arena, row->note))));
	putchar('\n');
}

static void print_section(struct arena *arena, struct overview_section section) {
	if (section.rows.count == 0 && section.empty == NULL)
		return;
	puts(styled(arena, "1", section.title));
	if (section.rows.count == 0)
		print_row(arena, &(struct overview_row){section.empty, "", .tone = TONE_MUTED});
	vec_each (row, &section.rows)
		print_row(arena, row);
}

static void print_scope(struct arena *arena, const overview *sections, enum scope scope) {
	bool any = false;

	vec_each (section, sections) {
		struct overview_section narrowed = {section->title};

		vec_each (row, &section->rows)
			if (row->entry != NULL && row->entry->source->scope == scope)
				vec_push(arena, &narrowed.rows, *row);
		print_section(arena, narrowed);
		any |= narrowed.rows.count > 0;
	}
	if (!any)
		print_line("Nothing is set in %s settings.", scope_names[scope]);
}

static int show(struct command_line *command_line) {
	struct arena *arena = &command_line->arena;
	struct host_grants grants = {0};
	findings found = {0};
	enum scope scope = text_index(command_line->scope, scope_names, SCOPE_COUNT);
	struct error err;

	if (command_line->scope != NULL && scope == SCOPE_COUNT)
		return usage_error(
			command_line,
			"--scope takes local, project, user, flag or managed, not \"%s\"",
			command_line->scope);
	session_consult(arena, &command_line->settings, &grants);
	auto_settings struct settings *settings = load_or_say(&command_line->settings);
	if (settings == NULL)
		return EXIT_FAILURE;
	if (!settings_usable(settings, &err))
		return fail_with(&err, EXIT_FAILURE);
	auto_preview struct preview preview;
	preview_build(&preview, settings);
	if (command_line->json) {
		auto_json cJSON *json = overview_json(preview.paths);

		if (scope != SCOPE_COUNT)
			say("the JSON has every scope, in spite of --scope; each entry names its "
			    "own");

		print_json(json);
		return 0;
	}
	findings_in_settings(arena, &found, &preview);
	overview sections = overview_build(arena, preview.paths, &found);

	if (scope != SCOPE_COUNT) {
		print_scope(arena, &sections, scope);
		return 0;
	}
	vec_each (section, &sections)
		print_section(arena, overview_with_grants(arena, section, &grants));
	return 0;
}

static void offer_to_create(struct command_line *command_line, const char *missing) {
	struct question question = question_create_directory(&command_line->arena, missing);

	if (!command_line->create && tty_prompt_ask(uv_default_loop(), &question) != ANSWER_YES)
		say("%s does not exist, so the entry is skipped until it does; to create it: mkdir "
		    "-p %s",
		    missing, shell_quote(&command_line->arena, missing));
	else if (!make_directories(missing, 0777))
		say("cannot create %s: %s", missing, strerror(errno));
}

/* Says what the user could not see from the command alone. */
static void follow_up(struct command_line *command_line, const struct settings *before,
		      const struct settings_change *change) {
	const struct edit *edit = &change->edits.items[0];
	auto_settings struct settings *settings = load_or_say(&command_line->settings);

	if (settings == NULL)
		return;
	auto_preview struct preview preview = {0};
	struct idle_entry idle = {.reason = edit_obstacle(settings, change->scope, edit)};
	const char *awaited = idle_awaited_path(settings, change->scope, edit);
	if (idle.reason == NULL && edit->value != NULL && (keys[edit->key].flags & IS_LIST)) {
		preview_build(&preview, settings);
		idle = idle_after_edit(&command_line->arena, preview.paths, change->scope, edit);
	}
	if (idle.reason != NULL && idle.missing == NULL)
		say("saved, but it has no effect: %s", idle.reason);
	else if (awaited != NULL)
		say("%s does not exist; it will be hidden if it appears", awaited);
	vec_each (notice, &settings->notices)
		if (!settings_have_notice(before, notice))
			say("%s", notice_text_with_cure(&command_line->arena, notice));
	if (idle.missing != NULL)
		offer_to_create(command_line, idle.missing);
}

/* People type "set" for "add", and the list may have been of denies. */
static void say_dropped(struct arena *arena, const struct edit *edit, const edits *undo) {
	strings dropped =
		undo->count > 0 ? edit_dropped_items(arena, edit, undo->items) : (strings){0};

	if (dropped.count > 0)
		say("set replaces the whole list, which no longer has %s; to put one back: cordon "
		    "config add, with the same key and scope",
		    strings_join(arena, &dropped, ", "));
}

static int change_one(struct command_line *command_line, enum edit_action action) {
	struct arena *arena = &command_line->arena;
	const char *const *words = command_line->operands.items;
	struct settings_change change = {.scope = SCOPE_LOCAL};
	struct settings_change undo;
	struct edit edit;
	struct notice objection;
	struct error err;

	if (command_line->operands.count != (action == EDIT_UNSET ? 2U : 3U))
		return usage_error(command_line, "%s takes %s", words[0],
				   action == EDIT_UNSET ? "a key" : "a key and one value");
	if (command_line->scope != NULL && !text_among(command_line->scope, "local project user"))
		return usage_error(command_line, "--scope takes local, project or user, not \"%s\"",
				   command_line->scope);
	if (command_line->scope != NULL)
		change.scope = text_index(command_line->scope, scope_names, SCOPE_COUNT);

	auto_settings struct settings *settings = load_or_say(&command_line->settings);
	if (settings == NULL)
		return EXIT_FAILURE;
	if (!edit_parse(arena, &edit, action, words[1], words[2], &err))
		return fail_with(&err, EXIT_USAGE);
	const char *path_note = edit_settle_paths(arena, settings, change.scope, &edit);
	if (!edit_check(arena, settings, change.scope, &edit, &objection)) {
		say("%s", notice_text_with_cure(arena, &objection));
		return EXIT_USAGE;
	}
	vec_push(arena, &change.edits, edit);
	if (!settings_save(settings, &change, arena, &undo, &err))
		return fail_with(&err, EXIT_FAILURE);

	bool removing = action == EDIT_UNSET || action == EDIT_REMOVE;
	bool absent = removing && undo.edits.count == 0;
	if (absent)
		say("%s has no such entry, so nothing changed; `cordon config` shows which scope "
		    "holds it",
		    undo.file);
	if (command_line->json) {
		auto_json cJSON *json = must(cJSON_CreateObject());

		json_put_text(json, "file", undo.file);
		cJSON_AddBoolToObject(json, "changed", undo.edits.count > 0);
		print_json(json);
	} else if (!absent) {
		print_line("%s %s", undo.edits.count > 0 ? "Saved" : "Already in",
			   places_shorten(arena, &settings->places, undo.file));
	}
	if (absent)
		return action == EDIT_REMOVE ? EXIT_FAILURE : 0;
	fflush(stdout);
	if (path_note != NULL)
		say("%s", path_note);
	say_dropped(arena, &edit, &undo.edits);
	follow_up(command_line, settings, &change);
	return 0;
}

static void print_profile(struct arena *arena, const cJSON *profile) {
	const char *fault = json_text(profile, "error");

	printf("%s  (%s%s)\n", styled(arena, "1", json_text(profile, "name")),
	       text_escape(arena, json_text(profile, "file") ?: "built in"),
	       json_flag(profile, "active") ? "; in use here" : "");
	if (json_text(profile, "description") != NULL)
		print_line("    %s", json_text(profile, "description"));
	if (fault != NULL)
		printf("    %s\n", styled(arena, "31", text_escape(arena, fault)));
	json_each (entry, json_get(profile, "entries"))
		print_line("      %s %s", json_text(entry, "key"), json_text(entry, "entry"));
}

static int list_profiles(struct command_line *command_line) {
	auto_settings struct settings *settings = load_or_say(&command_line->settings);

	if (settings == NULL)
		return EXIT_FAILURE;
	auto_json cJSON *list = profiles_json(settings);
	if (command_line->json)
		print_json(list);
	json_each (profile, command_line->json ? NULL : list)
		print_profile(&command_line->arena, profile);
	return 0;
}

static int list_keys(struct command_line *command_line) {
	auto_json cJSON *list = reference_keys();

	if (command_line->json)
		print_json(list);
	json_each (key, command_line->json ? NULL : list)
		printf("%s  (%s; default %s; %s)\n    %s\n",
		       styled(&command_line->arena, "1", json_text(key, "name")),
		       json_text(key, "type"), json_text(key, "default"), json_text(key, "scopes"),
		       json_text(key, "help"));
	return 0;
}

static int print_schema(void) {
	auto_json cJSON *schema = reference_schema();
	auto_free char *text = must(cJSON_Print(schema));

	puts(text);
	return 0;
}

static int config_main(struct command_line *command_line) {
	static const char *const verbs[] = {[EDIT_SET] = "set",
					    [EDIT_UNSET] = "unset",
					    [EDIT_ADD] = "add",
					    [EDIT_REMOVE] = "remove"};
	const char *verb =
		command_line->operands.count > 0 ? command_line->operands.items[0] : NULL;

	if (verb == NULL)
		return show(command_line);
	for (enum edit_action action = 0; action < COUNT(verbs); action++)
		if (text_equal(verb, verbs[action]))
			return change_one(command_line, action);
	if (text_equal(verb, "profiles"))
		return list_profiles(command_line);
	if (text_equal(verb, "keys"))
		return list_keys(command_line);
	if (text_equal(verb, "schema"))
		return print_schema();
	return usage_error(command_line,
			   "\"%s\" is none of set, unset, add, remove, keys, profiles and schema",
			   verb);
}

const struct subcommand config_command = {
	"config",
	"show the resolved settings, or change one",
	"cordon config [OPTION...]\n       cordon config set|add|remove [--scope SCOPE] KEY VALUE\n"
	"       cordon config unset [--scope SCOPE] KEY\n       cordon config keys|profiles|schema",
	FOR_ALL | FOR_JSON | FOR_CONFIG,
	EXIT_USAGE,
	config_main};
