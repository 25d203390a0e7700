/* interpret.c: what the text of an entry means: a path, a host, a rule or a port. */
#include "engine/settings/interpret.h"

#include <string.h>
#include <strings.h>

#include "engine/settings/credentials.h"
#include "engine/settings/record.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/net/address.h"

static void advise(struct settings *settings, const struct entry *entry, const char *meaning,
		   const char *cure) {
	struct notice *notice =
		notice_add(settings, NOTICE_ADVICE, entry->source, entry->node, "%s \"%s\" %s",
			   keys[entry->key].name, entry->text, meaning);

	notice->cure = cure;
}

static char *strip_subtree(struct arena *arena, const char *written) {
	char *text = arena_strdup(arena, written);

	for (size_t length = strlen(text); length > 1; length = strlen(text)) {
		if (text_ends(text, "/**"))
			text[length - 2] = '\0';
		else if (text_ends(text, "/"))
			text[length - 1] = '\0';
		else
			break;
	}
	return text;
}

/* Only the written text is a pattern, never the directory that it starts from. */
static void anchor(struct settings *settings, struct entry *entry, const char *base,
		   const char *text, bool literal) {
	struct arena *arena = &settings->arena;
	const char *home = settings->places.home;

	entry->path = path_absolute(arena, base, path_expand_home(arena, text, home));
	if (!literal && glob_is_pattern(text))
		entry->pattern =
			path_absolute(arena, glob_escape(arena, base),
				      path_expand_home(arena, text, glob_escape(arena, home)));
}

void entry_anchor_path(struct settings *settings, struct entry *entry, const char *written,
		       bool literal) {
	struct arena *arena = &settings->arena;

	anchor(settings, entry, entry->source->base,
	       literal ? written : strip_subtree(arena, written), literal);
	if (text_starts(written, "$HOME") || text_starts(written, "${HOME}"))
		advise(settings, entry,
		       arena_printf(arena, "means %s: variables are not expanded", entry->path),
		       arena_printf(arena, "write ~%s", strchrnul(written, '/')));
	else if (written[0] == '$' || (written[0] == '~' && strchr("/", written[1]) == NULL))
		advise(settings, entry,
		       arena_printf(arena, "means %s: only ~/ is expanded", entry->path),
		       "write the path out");
	else if (entry->source->scope == SCOPE_USER && written[0] != '/' && written[0] != '~')
		advise(settings, entry,
		       arena_printf(arena, "means %s, since it is in the user's settings",
				    entry->path),
		       "for a path in the project, use the project's settings");
}

static struct entry *derive(struct settings *settings, const struct entry *entry,
			    enum key_id list) {
	struct entry copy = *entry;

	copy.list = list;
	return entry_add(settings, copy);
}

static void interpret_path(struct settings *settings, struct entry *entry) {
	const cJSON *value = entry->node->value;
	bool from_option = entry->source->file == NULL && entry->key == KEY_ADDITIONAL_DIRECTORIES;

	if (cJSON_IsObject(value))
		entry->text = json_text(value, "path");
	if (entry->text[0] == '\0') {
		entry_reject(settings, entry, "an empty path names nothing");
		return;
	}
	entry_anchor_path(settings, entry, entry->text,
			  json_flag(value, "literal") || from_option ||
				  !(keys[entry->key].flags & IS_LIST));
	if (entry->key == KEY_DEVICES && !text_starts(entry->path, "/dev/"))
		entry_reject(settings, entry, "a device must lie in /dev");
	if (entry->key == KEY_ADDITIONAL_DIRECTORIES)
		derive(settings, entry, KEY_ALLOW_WRITE);
}

static const struct host_pattern *parse_host(struct arena *arena, const char *text) {
	struct host_pattern *pattern = arena_new(arena, struct host_pattern);

	return host_pattern_parse(pattern, text) ? pattern : NULL;
}

static const char *respell_host(struct arena *arena, const char *text) {
	const char *start = strstr(text, "://") != NULL ? strstr(text, "://") + 3 : text;
	const char *bare = arena_strndup(arena, start, strcspn(start, "/?#"));
	struct address_range range;

	if (strchr(bare, '@') != NULL)
		bare = strrchr(bare, '@') + 1;
	if (bare[0] == '.')
		bare = arena_printf(arena, "*%s", bare);
	if (parse_host(arena, bare) == NULL || address_range_parse(&range, text))
		bare = "HOST, *.HOST, HOST:PORT or [ADDRESS]:PORT";
	return arena_printf(arena, "\"%s\" matches nothing; write %s", text, bare);
}

bool host_entry_is_ambiguous(const char *text) {
	return text[0] != '[' && strchr(text, ':') != strrchr(text, ':') &&
	       strstr(text, "://") == NULL;
}

/* Unbracketed IPv6 may end in a port, or not. A deny takes both readings, an allow the narrower. */
static void interpret_ambiguous(struct settings *settings, struct entry *entry, const char *text) {
	struct arena *arena = &settings->arena;
	const char *colon = strrchr(text, ':');
	const struct host_pattern *whole = parse_host(arena, arena_printf(arena, "[%s]", text));

	entry->host = parse_host(arena,
				 arena_printf(arena, "[%.*s]%s", (int)(colon - text), text, colon));
	if (whole != NULL && (keys[entry->list].flags & RESTRICTS))
		(entry->host != NULL ? derive(settings, entry, entry->list) : entry)->host = whole;
	if (entry->host == NULL)
		entry_ignore(entry, "an IPv6 address needs brackets: [ADDRESS] or [ADDRESS]:PORT");
}

static void interpret_host(struct settings *settings, struct entry *entry) {
	struct arena *arena = &settings->arena;

	if (host_entry_is_ambiguous(entry->text)) {
		interpret_ambiguous(settings, entry, entry->text);
	} else if ((entry->host = parse_host(arena, entry->text)) == NULL) {
		entry_ignore(entry, respell_host(arena, entry->text));
		notice_add(settings, NOTICE_WARNING, entry->source, entry->node, "%s",
			   entry->ignored)
			->subject = keys[entry->key].name;
	}
}

/* Rule paths are gitignore patterns, with "//" for the root and "/" for the settings' base. */
static void anchor_rule(struct settings *settings, struct entry *entry) {
	struct arena *arena = &settings->arena;
	const char *written = entry->specifier;
	const char *text = strip_subtree(arena, written);
	const char *base = settings->places.working;
	bool restricts = keys[entry->key].flags & RESTRICTS;

	if (text_starts(written, "//")) {
		base = "/";
	} else if (written[0] == '/') {
		base = entry->source->base;
		text++;
	} else if (text_equal(text, "**")) {
		text = ".";
	} else if (strchr(text, '/') == NULL && !text_among(text, "~ . ..") &&
		   (restricts || strchr(written, '/') == NULL)) {
		text = arena_printf(arena, "**/%s", text);
	}
	if (written[0] == '/' && text[0] == '~')
		text = arena_printf(arena, "./%s", text);
	anchor(settings, entry, base, text, false);
	if (entry->pattern == NULL && strchr(text, '\\') != NULL)
		anchor(settings, entry, base, glob_unescape(arena, text), true);

	const char *top = arena_strndup(arena, written, 1 + strcspn(written + 1, "/"));
	if (written[0] == '/' && strlen(top) > 1 && is_directory(top) &&
	    file_type(path_join(arena, base, top + 1)) == 0)
		advise(settings, entry, arena_printf(arena, "means %s", entry->path),
		       arena_printf(arena, "for an absolute path, write %s(/%s)", entry->tool,
				    written));
}

static void feed_hosts(struct settings *settings, const struct entry *entry) {
	if (!text_starts(entry->specifier, "domain:") || entry->key == KEY_ASK)
		return;

	const char *text = text_trim(&settings->arena, entry->specifier + strlen("domain:"));
	struct entry *fed =
		derive(settings, entry,
		       entry->key == KEY_ALLOW ? KEY_ALLOWED_DOMAINS : KEY_DENIED_DOMAINS);
	if (host_entry_is_ambiguous(text))
		interpret_ambiguous(settings, fed, text);
	else if ((fed->host = parse_host(&settings->arena, text)) == NULL)
		entry_ignore(
			fed,
			"the sandbox takes only HOST, [ADDRESS], *.HOST or * from a WebFetch rule");
}

static const char *proper_tool(const char *tool) {
	static const char *const known[] = {"Bash", "Read", "Edit", "WebFetch"};

	for (size_t i = 0; i < COUNT(known); i++)
		if (strcasecmp(tool, known[i]) == 0)
			return known[i];
	return tool;
}

static bool split_rule(struct settings *settings, struct entry *entry) {
	struct arena *arena = &settings->arena;
	const char *open = strchrnul(entry->text, '(');

	entry->tool =
		text_trim(arena, arena_strndup(arena, entry->text, (size_t)(open - entry->text)));
	if (entry->tool[0] == '\0' || (*open == '(' && !text_ends(open, ")")) ||
	    strchr(entry->tool, ')') != NULL) {
		entry_reject(
			settings, entry,
			arena_printf(arena, "\"%s\" must be Tool or Tool(specifier)", entry->text));
		return false;
	}
	if (*open == '(')
		entry->specifier =
			text_trim(arena, arena_strndup(arena, open + 1, strlen(open) - 2));
	if (text_equal(entry->specifier, "") ||
	    (text_equal(entry->specifier, "*") && text_equal(entry->tool, "Bash")))
		entry->specifier = NULL;
	return true;
}

static void interpret_rule(struct settings *settings, struct entry *entry) {
	struct arena *arena = &settings->arena;

	if (!split_rule(settings, entry))
		return;
	const char *proper = proper_tool(entry->tool);
	if (!text_equal(proper, entry->tool)) {
		advise(settings, entry, "has the tool's name in another letter case",
		       arena_printf(arena, "write %s", proper));
		if (entry->key != KEY_ALLOW) /* never guess a wider meaning */
			entry->tool = proper;
	}
	if (entry->key == KEY_ALLOW && strchr(entry->tool, '*') != NULL &&
	    !text_starts(entry->tool, "mcp__")) {
		entry_reject(settings, entry,
			     arena_printf(arena, "\"%s\": an allow rule must name its tool",
					  entry->text));
	} else if (entry->specifier == NULL) {
		return;
	} else if (text_equal(entry->tool, "Bash") && text_starts(entry->specifier, "command:") &&
		   !text_equal(entry->specifier, "command:*")) {
		entry_ignore(entry, "write the command itself, as in Bash(rm *)");
		notice_add(settings, NOTICE_WARNING, entry->source, entry->node,
			   "\"%s\" is ignored: %s", entry->text, entry->ignored);
	} else if (text_equal(entry->tool, "WebFetch")) {
		feed_hosts(settings, entry);
	} else if (text_among(entry->tool, "Read Edit")) {
		bool edit = text_equal(entry->tool, "Edit");

		anchor_rule(settings, entry);
		if (entry->key == KEY_DENY)
			derive(settings, entry, edit ? KEY_DENY_WRITE : KEY_DENY_READ);
		else if (entry->key == KEY_ALLOW && edit)
			derive(settings, entry, KEY_ALLOW_WRITE);
	} else if (text_equal(entry->tool, "Write") && entry->key == KEY_DENY) {
		advise(settings, entry, "does not bind commands",
		       arena_printf(arena, "add Edit(%s)", entry->specifier));
	}
}

bool port_pair_parse(const char *text, uint16_t *outer, uint16_t *inner) {
	auto_arena struct arena arena = {0};
	const char *colon = strchrnul(text, ':');

	return port_parse(arena_strndup(&arena, text, (size_t)(colon - text)), outer) &&
	       port_parse(*colon == ':' ? colon + 1 : text, inner);
}

static void interpret_text(struct settings *settings, struct entry *entry) {
	struct arena *arena = &settings->arena;
	struct address_range range;

	if (entry->key == KEY_ENV && (entry->name[0] == '\0' || strchr(entry->name, '=') != NULL))
		entry_reject(settings, entry, "a variable's name cannot be empty or hold =");
	else if (entry->key == KEY_SRT_DENIED_ADDRESSES &&
		 !address_range_parse(&range, entry->text))
		entry_reject(
			settings, entry,
			arena_printf(arena, "\"%s\" is no address or CIDR range", entry->text));
	else if (entry->text[0] == '\0' && (keys[entry->key].flags & IS_LIST))
		entry_reject(settings, entry, "an entry cannot be empty");
	else if (entry->key == KEY_EXCLUDED_COMMANDS && strpbrk(entry->text, " *") == NULL)
		advise(settings, entry, "matches only the bare word",
		       arena_printf(arena, "to cover its arguments, write \"%s *\"", entry->text));
}

void entry_interpret(struct settings *settings, struct entry *entry) {
	uint16_t port;

	switch (keys[entry->key].type) {
	case TYPE_PATH:
		interpret_path(settings, entry);
		break;
	case TYPE_HOST:
		interpret_host(settings, entry);
		break;
	case TYPE_RULE:
		interpret_rule(settings, entry);
		break;
	case TYPE_TEXT:
		interpret_text(settings, entry);
		break;
	case TYPE_CREDENTIAL:
		credential_interpret(settings, entry);
		break;
	case TYPE_PORTS:
		if (!port_pair_parse(entry->text, &port, &port))
			entry_reject(settings, entry,
				     "must be PORT or \"PORT:INNER\", from 1 to 65535");
		break;
	default:
		break;
	}
}
