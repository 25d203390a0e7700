/* interpret.c: what the text of an entry means: a path, a host, a rule or a port. */
#include "engine/settings/interpret.h"

#include <string.h>

#include "engine/settings/credentials.h"
#include "engine/settings/record.h"
#include "engine/settings/request_rule.h"
#include "engine/settings/rule.h"
#include "engine/settings/variables.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/net/address.h"

enum { MAX_ALTERNATIVES = 20000 };

bool entry_restricts(const struct entry *entry) {
	return (keys[entry->list].flags & RESTRICTS) != 0;
}

strings entry_readings(struct settings *settings, struct entry *entry, enum text_kind kind,
		       const char *text) {
	struct arena *arena = &settings->arena;
	const char *base =
		keys[entry->key].type == TYPE_RULE ? settings->places.working : entry->source->base;
	struct readings readings = {0};

	if (!entry_restricts(entry))
		vec_push(arena, &readings.list, text);
	else if (settings->alternatives > MAX_ALTERNATIVES)
		readings.fault =
			"comes after denies that stand for over 20,000 others; use * in them";
	else
		readings = readings_of(arena, &settings->places, base, kind, text);
	settings->alternatives += readings.list.count - (readings.list.count > 0);
	if (readings.fault == NULL)
		return readings.list;
	entry_reject(settings, entry,
		     arena_printf(arena, "\"%s\" %s", entry->text, readings.fault));
	return (strings){0};
}

void entry_take_readings(struct settings *settings, struct entry *entry, const char *written,
			 const strings *readings,
			 void (*take)(struct settings *, struct entry *, const char *reading)) {
	enum { MAX_SHOWN = 4 };
	struct arena *arena = &settings->arena;
	struct entry blank = *entry;
	strings others = {0};

	blank.alternative = true;
	vec_each (reading, readings) {
		struct entry *taker =
			reading == readings->items ? entry : entry_add(settings, blank);

		taker->reading = *reading;
		take(settings, taker, *reading);
		if (!text_equal(*reading, written) && others.count <= MAX_SHOWN)
			vec_push(arena, &others, others.count < MAX_SHOWN ? *reading : "...");
	}
	if (others.count > 0 && !entry->alternative && entry->source->profile == NULL)
		entry_notice(settings, NOTICE_ADVICE, entry,
			     "\"%s\" is taken to cover %s; Claude Code reads it to the letter",
			     entry->text, strings_join(arena, &others, ", "))
			->cure = "write it that way";
}

char *strip_subtree(struct arena *arena, const char *written) {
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

void entry_anchor(struct settings *settings, struct entry *entry, const char *base,
		  const char *text, bool literal) {
	struct arena *arena = &settings->arena;
	const char *home = settings->places.home;

	entry->path = path_absolute(arena, base, path_expand_home(arena, text, home));
	if (!literal && glob_is_pattern(text))
		entry->pattern =
			path_absolute(arena, glob_escape(arena, base),
				      path_expand_home(arena, text, glob_escape(arena, home)));
}

static void take_path(struct settings *settings, struct entry *entry, const char *text) {
	entry_anchor(settings, entry, entry->source->base, strip_subtree(&settings->arena, text),
		     false);
}

static void advise_on_path(struct settings *settings, const struct entry *entry) {
	const char *text = entry->text;

	if (text[0] == '$' || (text[0] == '~' && strchr("/", text[1]) == NULL)) {
		bool home = text_starts(text, "$HOME") || text_starts(text, "${HOME}");

		entry_notice(settings, NOTICE_ADVICE, entry, "\"%s\" means %s: only ~/ is expanded",
			     text, entry->path)
			->cure =
			home ? arena_printf(&settings->arena, "write ~%s", strchrnul(text, '/'))
			     : "write the path out";
	} else if (entry->source->scope == SCOPE_USER && entry->source->profile == NULL &&
		   text[0] != '/' && text[0] != '~') {
		entry_notice(settings, NOTICE_ADVICE, entry,
			     "\"%s\" means %s, since it is in the user's settings", text,
			     entry->path)
			->cure = "for a path in the project, use the project's settings";
	}
}

void entry_take_path(struct settings *settings, struct entry *entry) {
	strings readings = entry_readings(settings, entry, TEXT_PATH, entry->text);

	entry_take_readings(settings, entry, entry->text, &readings, take_path);
	if (readings.count == 1 && text_equal(readings.items[0], entry->text))
		advise_on_path(settings, entry);
}

/* A socket moves with each login, and a profile has to serve on every machine. */
static bool takes_variables(const struct entry *entry) {
	return !entry_restricts(entry) && strchr(entry->text, '$') != NULL &&
	       (entry->key == KEY_UNIX_SOCKETS || entry->source->profile != NULL);
}

static void take_path_with_variables(struct settings *settings, struct entry *entry) {
	struct arena *arena = &settings->arena;
	struct expanded path = path_expand_variables(arena, &settings->places, entry->text);

	entry_anchor(settings, entry, path.base ?: entry->source->base,
		     strip_subtree(arena, path.rest), false);
	if (path.unset != NULL)
		entry_ignore(entry, arena_printf(arena, "%s is not set to a path", path.unset));
	entry->variable_unset = path.unset != NULL;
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
	if (entry->key == KEY_REVIEWER && entry->text[0] != '/' &&
	    !text_starts(entry->text, "~/")) {
		entry_reject(settings, entry, "must be an absolute path");
		return;
	}
	if (!json_flag(value, "literal") && takes_variables(entry)) {
		take_path_with_variables(settings, entry);
	} else if (json_flag(value, "literal") || from_option ||
		   !(keys[entry->key].flags & IS_LIST)) {
		entry_anchor(settings, entry, entry->source->base, entry->text, true);
		advise_on_path(settings, entry);
	} else {
		entry_take_path(settings, entry);
	}
	if (entry->key == KEY_DEVICES && !text_starts(entry->path, "/dev/"))
		entry_reject(settings, entry, "a device must lie in /dev");
	if (entry->key == KEY_ADDITIONAL_DIRECTORIES)
		entry_derive(settings, entry, KEY_ALLOW_WRITE);
}

/* No name ends in a number: "10.0.0.1-10.0.0.9" and "10.0.0.256" would match nothing. */
static bool ends_in_number(const struct host *host) {
	const char *label = strrchr(host->name, '.');

	return !host->is_address && label != NULL &&
	       label[1 + strspn(label + 1, "0123456789-")] == '\0';
}

const struct host_pattern *host_entry_parse(struct arena *arena, const char *text, bool restricts) {
	struct host_pattern *pattern = arena_new(arena, struct host_pattern);

	if (host_pattern_parse(pattern, text))
		return restricts && ends_in_number(&pattern->host) ? NULL : pattern;
	if (host_pattern_parse_range(pattern, text) ||
	    (restricts && host_pattern_parse_wildcard(pattern, text)))
		return pattern;
	return NULL;
}

static const char *respell_host(struct settings *settings, const char *text) {
	struct arena *arena = &settings->arena;
	strings readings = readings_of(arena, &settings->places, NULL, TEXT_HOST, text).list;
	const char *last = readings.count > 1 ? readings.items[readings.count - 1] : NULL;

	if (last == NULL || host_entry_parse(arena, last, false) == NULL)
		last = "HOST, *.HOST, HOST:PORT, [ADDRESS]:PORT or ADDRESS/BITS, in ASCII";
	return arena_printf(arena, "\"%s\" matches nothing; write %s", text, last);
}

bool host_entry_is_ambiguous(const char *text) {
	return text[0] != '[' && strchr(text, ':') != strrchr(text, ':') &&
	       strchr(text, '/') == NULL;
}

/* Unbracketed IPv6 may end in a port, or not. A deny takes both readings, an allow the narrower. */
static void add_if_host(struct arena *arena, strings *hosts, const char *text, bool restricts) {
	const char *colon = strrchr(text, ':');

	if (host_entry_is_ambiguous(text)) {
		add_if_host(arena, hosts,
			    arena_printf(arena, "[%.*s]%s", (int)(colon - text), text, colon),
			    restricts);
		if (restricts)
			add_if_host(arena, hosts, arena_printf(arena, "[%s]", text), restricts);
	} else if (host_entry_parse(arena, text, restricts) != NULL) {
		vec_push(arena, hosts, text);
	}
}

static void take_host(struct settings *settings, struct entry *entry, const char *text) {
	entry->host = host_entry_parse(&settings->arena, text, entry_restricts(entry));
}

bool entry_take_host(struct settings *settings, struct entry *entry, const char *text) {
	strings readings = entry_readings(settings, entry, TEXT_HOST, text);
	strings hosts = {0};

	vec_each (reading, &readings)
		add_if_host(&settings->arena, &hosts, *reading, entry_restricts(entry));
	entry_take_readings(settings, entry, text, &hosts, take_host);
	if (entry->host == NULL && entry->ignored == NULL && entry_restricts(entry))
		entry_reject(settings, entry, respell_host(settings, text));
	else if (entry->host == NULL && host_entry_is_ambiguous(text))
		entry_ignore(entry, "an IPv6 address needs brackets: [ADDRESS] or [ADDRESS]:PORT");
	return entry->host != NULL || entry->ignored != NULL;
}

static void interpret_host(struct settings *settings, struct entry *entry) {
	if (entry_take_host(settings, entry, entry->text))
		return;
	entry_ignore(entry, respell_host(settings, entry->text));
	entry_notice(settings, NOTICE_WARNING, entry, "%s", entry->ignored);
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
	else if (entry->key == KEY_PROFILES && entry->source->profile != NULL)
		entry_reject(settings, entry, "a profile cannot add another");
	else if (entry->key == KEY_EXCLUDED_COMMANDS && strpbrk(entry->text, " *") == NULL)
		entry_notice(settings, NOTICE_ADVICE, entry, "\"%s\" matches only the bare word",
			     entry->text)
			->cure =
			arena_printf(arena, "to cover its arguments, write \"%s *\"", entry->text);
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
		rule_interpret(settings, entry);
		break;
	case TYPE_REQUEST:
		request_rule_interpret(settings, entry);
		break;
	case TYPE_TEXT:
		interpret_text(settings, entry);
		break;
	case TYPE_CREDENTIAL:
		credential_interpret(settings, entry);
		break;
	case TYPE_PORTS:
		if (!text_equal(entry->text, PUBLISH_AUTO) &&
		    !port_pair_parse(entry->text, &port, &port))
			entry_reject(
				settings, entry,
				"must be PORT or \"PORT:INNER\", from 1 to 65535, or \"auto\"");
		break;
	default:
		break;
	}
}
