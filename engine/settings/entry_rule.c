/* entry_rule.c: a permission rule, and the paths and hosts that it feeds to the sandbox. */
#include "engine/settings/entry_rule.h"

#include <string.h>
#include <strings.h>

#include "engine/settings/entry.h"
#include "engine/settings/entry_host.h"
#include "engine/settings/entry_path.h"
#include "engine/settings/guess.h"
#include "engine/settings/notices.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

/* Rule paths are gitignore patterns, with "//" for the root and "/" for the settings' base. */
static void anchor(struct settings *settings, struct entry *entry, const char *written) {
	struct arena *arena = &settings->arena;
	const char *text = strip_subtree(arena, written);
	const char *base = settings->places.working;

	if (text_starts(written, "//")) {
		base = "/";
	} else if (written[0] == '/') {
		base = entry->source->base;
		text++;
	} else if (text_equal(text, "**")) {
		text = ".";
	} else if (strchr(text, '/') == NULL && !text_among(text, "~ . ..") &&
		   (entry_restricts(entry) || strchr(written, '/') == NULL)) {
		text = arena_printf(arena, "**/%s", text);
	}
	if (written[0] == '/' && text[0] == '~')
		text = arena_printf(arena, "./%s", text);
	entry_anchor(settings, entry, base, text, false);
	if (entry->pattern == NULL && strchr(text, '\\') != NULL)
		entry_anchor(settings, entry, base, glob_unescape(arena, text), true);
}

static void take_path(struct settings *settings, struct entry *entry, const char *text) {
	bool edit = text_equal(entry->tool, "Edit");

	anchor(settings, entry, text);
	if (entry->key == KEY_DENY)
		entry_derive(settings, entry, edit ? KEY_DENY_WRITE : KEY_DENY_READ);
	else if (entry->key == KEY_ALLOW && edit)
		entry_derive(settings, entry, KEY_ALLOW_WRITE);
}

/* Whether a path with one slash starts in a directory that only the root has. */
static bool looks_absolute(struct arena *arena, const struct entry *entry) {
	const char *written = entry->specifier;
	const char *top = arena_strndup(arena, written, 1 + strcspn(written + 1, "/"));

	return written[0] == '/' && strlen(top) > 1 && is_directory(top) &&
	       file_type(path_join(arena, entry->source->base, top + 1)) == 0;
}

/* "/lib" and "/tmp" may be the project's, and without the system's no command would run. */
static bool can_deny_absolute(struct settings *settings, const char *written) {
	const char *root = glob_root(&settings->arena, strip_subtree(&settings->arena, written));

	return strchr(root + 1, '/') != NULL && !path_within(settings->places.working, root) &&
	       !path_within(path_real(&settings->arena, root), "/usr");
}

/* In a monorepo, "Read(./secrets)" hides nothing from a command that starts in a package. */
static void advise_on_subdirectory(struct settings *settings, const struct entry *entry) {
	const char *working = settings->places.working;
	const char *base = entry->source->top ?: entry->source->base;

	if (entry->key == KEY_DENY && entry_in(entry, IN_REPOSITORY) &&
	    strchr("/~", entry->specifier[0]) == NULL && path_within(working, base) &&
	    !text_equal(working, base))
		entry_notice(settings, NOTICE_ADVICE, entry,
			     "\"%s\" starts at the working directory, so from here it leaves the "
			     "rest of %s open",
			     entry->text, base)
			->cure =
			"start its path at the project, as in Read(/secrets) or Read(/**/.env)";
}

static void interpret_path(struct settings *settings, struct entry *entry) {
	struct arena *arena = &settings->arena;
	const char *written = entry->specifier;
	strings readings = entry_readings(settings, entry, TEXT_PATH, written);
	bool absolute = looks_absolute(arena, entry);
	bool both = absolute && readings.count > 0 && entry_restricts(entry) &&
		    can_deny_absolute(settings, written);

	if (both)
		vec_push(arena, &readings, arena_printf(arena, "/%s", written));
	entry_take_path_readings(settings, entry, written, &readings, "/", take_path);
	advise_on_subdirectory(settings, entry);
	if (readings.count == 0 || both || written[0] != '/' || written[1] == '/')
		return;
	if (absolute)
		entry_notice(settings, NOTICE_ADVICE, entry, "\"%s\" means %s", entry->text,
			     entry->path)
			->cure = arena_printf(arena, "for an absolute path, write %s(/%s)",
					      entry->tool, written);
	else if (!path_within(settings->places.working, entry->source->base))
		entry_notice(settings, NOTICE_ADVICE, entry,
			     "\"%s\" means %s: one slash starts where the settings file is",
			     entry->text, entry->path)
			->cure = arena_printf(
			arena,
			"write %s(/%s) to start at the root, or %s(.%s) in the working directory",
			entry->tool, written, entry->tool, written);
}

static void interpret_fetch(struct settings *settings, const struct entry *entry) {
	struct arena *arena = &settings->arena;
	const char *text = entry->specifier;
	const char *label = text_trim(arena, arena_strndup(arena, text, strcspn(text, ":=")));
	bool labelled = text[strcspn(text, ":=")] != '\0' &&
			(strcasecmp(label, "domain") == 0 || text_among(label, "domains host url"));

	/* With a lone star or a file's URL, the rule is only about the agent's own tool. */
	if (entry->key == KEY_ASK || text[strspn(text, "*")] == '\0' ||
	    strstr(text, "file:/") != NULL ||
	    (entry->key == KEY_ALLOW && !text_starts(text, "domain:")))
		return;

	struct entry *fed =
		entry_derive(settings, entry,
			     entry->key == KEY_ALLOW ? KEY_ALLOWED_DOMAINS : KEY_DENIED_DOMAINS);
	if (!entry_take_host(settings, fed,
			     labelled ? text_trim(arena, strpbrk(text, ":=") + 1) : text))
		entry_ignore(
			fed,
			"the sandbox takes only HOST, [ADDRESS], *.HOST or * from a WebFetch rule");
}

static void take_command(UNUSED struct settings *settings, struct entry *entry, const char *text) {
	entry->specifier = text;
}

static void interpret_command(struct settings *settings, struct entry *entry) {
	const char *written = entry->specifier;
	strings readings = entry_readings(settings, entry, TEXT_COMMAND, written);

	entry_take_readings(settings, entry, written, &readings, take_command);
	if (!entry_restricts(entry) && text_starts(written, "command:") &&
	    !text_equal(written, "command:*")) {
		entry_ignore(entry, "write the command itself, as in Bash(rm *)");
		entry_notice(settings, NOTICE_WARNING, entry, "\"%s\" is ignored: %s", entry->text,
			     entry->ignored);
	}
}

static bool is_rule(const char *text) {
	const char *open = strchrnul(text, '(');

	return open > text && (*open == '\0' || text_ends(open, ")")) &&
	       memchr(text, ')', (size_t)(open - text)) == NULL;
}

static void split(struct arena *arena, struct entry *entry, const char *text) {
	const char *open = strchrnul(text, '(');

	entry->tool = text_trim(arena, arena_strndup(arena, text, (size_t)(open - text)));
	if (*open == '(')
		entry->specifier =
			text_trim(arena, arena_strndup(arena, open + 1, strlen(open) - 2));
	if (text_equal(entry->specifier, "") ||
	    (text_equal(entry->specifier, "*") && text_equal(entry->tool, "Bash")))
		entry->specifier = NULL;
}

static void check_allowed_tool(struct settings *settings, struct entry *entry) {
	struct arena *arena = &settings->arena;
	const char *meant = tool_guess(arena, entry->tool);

	if (meant != NULL && !text_equal(meant, entry->tool))
		entry_notice(settings, NOTICE_ADVICE, entry,
			     "\"%s\" has the tool's name in another letter case or spelling",
			     entry->text)
			->cure = arena_printf(arena, "write %s", meant);
	if (strchr(entry->tool, '*') != NULL && !text_starts(entry->tool, "mcp__"))
		entry_reject(settings, entry,
			     arena_printf(arena, "\"%s\": an allow rule must name its tool",
					  entry->text));
}

static void take_rule(struct settings *settings, struct entry *entry, const char *text) {
	split(&settings->arena, entry, text);
	if (entry->key == KEY_ALLOW)
		check_allowed_tool(settings, entry);
	if (entry->specifier == NULL || entry->ignored != NULL)
		return;
	if (text_equal(entry->tool, "Bash"))
		interpret_command(settings, entry);
	else if (text_equal(entry->tool, "WebFetch"))
		interpret_fetch(settings, entry);
	else if (text_among(entry->tool, "Read Edit"))
		interpret_path(settings, entry);
	else if (text_equal(entry->tool, "Write") && entry->key == KEY_DENY && !entry->alternative)
		entry_notice(settings, NOTICE_ADVICE, entry, "\"%s\" does not bind commands",
			     entry->text)
			->cure = arena_printf(&settings->arena, "add Edit(%s)", entry->specifier);
}

void rule_entry_interpret(struct settings *settings, struct entry *entry) {
	struct arena *arena = &settings->arena;
	strings readings = entry_readings(settings, entry, TEXT_RULE, entry->text);
	strings rules = {0};

	vec_each (reading, &readings)
		if (is_rule(*reading))
			vec_push(arena, &rules, *reading);

	entry_take_readings(settings, entry, entry->text, &rules, take_rule);
	if (rules.count == 0 && entry->ignored == NULL)
		entry_reject(
			settings, entry,
			arena_printf(arena, "\"%s\" must be Tool or Tool(specifier)", entry->text));
}
