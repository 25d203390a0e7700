/* bot_env.c: a chat bot's .env file, as flag-scope settings. */
#include "engine/settings/bot_env.h"

#include <string.h>
#include <strings.h>

#include "engine/settings/dotenv.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#define LIST_MARKS ",[]\"'\r\n"

enum { ENABLED, EXCLUDED, APPROVED, AGENTIC, TOOL_VALIDATION, DISALLOWED, NAME_COUNT };

static const char *const names[NAME_COUNT] = {
	"SANDBOX_ENABLED", "SANDBOX_EXCLUDED_COMMANDS", "APPROVED_DIRECTORY",
	"AGENTIC_MODE",	   "DISABLE_TOOL_VALIDATION",	"CLAUDE_DISALLOWED_TOOLS"};

struct variable {
	const char *value; /* NULL if unset */
	const char *position;
};

static bool read_variables(struct arena *arena, const struct document *file, struct variable *found,
			   struct error *err) {
	bindings all = dotenv_parse(arena, buffer_text(&file->text));
	const struct binding *last[NAME_COUNT] = {0};

	vec_each (binding, &all)
		for (size_t i = 0; i < NAME_COUNT; i++)
			if (strcasecmp(binding->name, names[i]) == 0 &&
			    (last[i] == NULL || last[i]->fault == NULL))
				last[i] = binding;
	for (size_t i = 0; i < NAME_COUNT; i++) {
		if (last[i] == NULL)
			continue;
		found[i].position = document_position(arena, file, last[i]->offset);
		if (last[i]->fault != NULL)
			return error_set(err, 0, "%s: %s %s", found[i].position, last[i]->name,
					 last[i]->fault);
		found[i].value = text_trim(arena, last[i]->value);
	}
	return true;
}

static bool read_switch(const struct variable *found, int which, bool *on, struct error *err) {
	static const char *const words[] = {"0",   "1",	 "false", "true", "no", "yes",
					    "off", "on", "f",	  "t",	  "n",	"y"};
	const struct variable *variable = &found[which];

	if (variable->value == NULL || variable->value[0] == '\0')
		return true;
	for (size_t i = 0; i < COUNT(words); i++) {
		if (strcasecmp(variable->value, words[i]) == 0) {
			*on = i % 2 == 1;
			return true;
		}
	}
	return error_set(err, 0, "%s: %s must be true or false", variable->position, names[which]);
}

static bool read_exclusions(struct arena *arena, const struct variable *variable, strings *patterns,
			    struct error *err) {
	const char *value =
		variable->value != NULL ? variable->value : "git,npm,pip,poetry,make,docker";

	if (strcasecmp(value, "null") == 0 || strcasecmp(value, "none") == 0)
		return true;
	if (value[0] == '[' && !text_ends(value, "]"))
		return error_set(err, 0, "%s: this list is not closed", variable->position);

	strings words = strings_split(arena, value, LIST_MARKS);
	vec_each (word, &words)
		if (text_trim(arena, *word)[0] != '\0')
			vec_push(arena, patterns,
				 arena_printf(arena, "%s *", text_trim(arena, *word)));
	return true;
}

/* Of a list with commas or in JSON, the rules about Bash. A rule may have commas of its own. */
static bool read_disallowed(struct arena *arena, const struct variable *variable, strings *rules,
			    struct error *err) {
	const char *at = variable->value ?: "";

	if (at[0] == '[' && !text_ends(at, "]"))
		return error_set(err, 0, "%s: this list is not closed", variable->position);
	while (*(at += strspn(at, LIST_MARKS " \t")) != '\0') {
		const char *end = at + strcspn(at, LIST_MARKS " \t(");
		bool is_bash =
			strcasecmp(arena_strndup(arena, at, (size_t)(end - at)), "Bash") == 0;

		for (int depth = 0; *end == '(' || depth > 0; end++) {
			if (*end == '\0')
				return error_set(err, 0, "%s: a ( is not closed",
						 variable->position);
			depth += (*end == '(') - (*end == ')');
		}
		if (is_bash)
			vec_push(arena, rules, arena_strndup(arena, at, (size_t)(end - at)));
		at = end;
	}
	return true;
}

static const char *read_approved(struct settings *settings, const struct source *source,
				 const struct variable *variable, struct error *err) {
	struct arena *arena = &settings->arena;
	const char *value = variable->value;

	if (value == NULL || value[0] == '\0') {
		error_set(err, 0, " APPROVED_DIRECTORY is not set");
		return NULL;
	}
	value = path_expand_home(arena, value, settings->places.home);
	value = path_real(arena, path_absolute(arena, path_parent(arena, source->file), value));
	if (!is_directory(value))
		error_set(err, 0, "%s: APPROVED_DIRECTORY %s is not a directory",
			  variable->position, value);
	else if (!path_within(settings->places.working, value))
		error_set(err, 0, "%s: the working directory %s is outside APPROVED_DIRECTORY %s",
			  variable->position, settings->places.working, value);
	else
		return value;
	return NULL;
}

const char *bot_env_translate(struct settings *settings, const struct source *source,
			      struct error *err) {
	auto_arena struct arena arena = {0};
	auto_document struct document file = {0};
	struct variable found[NAME_COUNT] = {0};
	strings exclusions = {0};
	strings directories = {0};
	strings denied = {0};
	bool enabled = true;
	bool agentic = true;
	bool unchecked = false;

	if (!encoding_read(&file.encoding, source->bytes.data, source->bytes.length, &file.text)) {
		error_set(err, 0, " broken UTF-16");
		return NULL;
	}
	if (!read_variables(&arena, &file, found, err) ||
	    !read_switch(found, ENABLED, &enabled, err) ||
	    !read_switch(found, AGENTIC, &agentic, err) ||
	    !read_switch(found, TOOL_VALIDATION, &unchecked, err) ||
	    !read_exclusions(&arena, &found[EXCLUDED], &exclusions, err) ||
	    (!unchecked && !read_disallowed(&arena, &found[DISALLOWED], &denied, err)))
		return NULL;
	vec_push(&arena, &directories, read_approved(settings, source, &found[APPROVED], err));
	if (directories.items[0] == NULL)
		return NULL;
	if (enabled && !agentic)
		settings->approved_directory = directories.items[0];

	auto_json cJSON *root = must(cJSON_CreateObject());
	cJSON *sandbox = json_object_at(root, "sandbox");
	cJSON_AddBoolToObject(sandbox, "enabled", enabled);
	cJSON_AddBoolToObject(sandbox, "autoAllowBashIfSandboxed", true);
	json_put_strings(sandbox, "excludedCommands", &exclusions);
	json_put_strings(json_object_at(root, "permissions"), "additionalDirectories",
			 &directories);
	if (denied.count > 0)
		json_put_strings(json_get(root, "permissions"), "deny", &denied);
	return json_print(&settings->arena, root);
}
