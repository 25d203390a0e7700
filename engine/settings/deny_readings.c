/* deny_readings.c: everything that the text of a restriction may have been meant to say. */
#include "engine/settings/deny_readings.h"

#include <ctype.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "engine/settings/guess.h"
#include "engine/settings/variables.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/base/utf8.h"
#include "platform/net/host.h"

enum { MAX_READINGS = 256, MAX_TEXT = 4096 };

#define DIGITS "0123456789"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"

struct search {
	struct arena *arena;
	const struct places *places;
	const char *base;
	struct readings found;
	bool replaced; /* the text under study is no reading itself */
};

static void add(struct search *search, const char *text) {
	if (search->found.list.count >= MAX_READINGS)
		search->found.fault = "stands for more than 256 entries; split it, or use *";
	else if (text[0] != '\0')
		strings_add(search->arena, &search->found.list, text);
}

#define add_printf(search, ...) add(search, arena_printf((search)->arena, __VA_ARGS__))

static void add_pieces(struct search *search, const char *text, const char *separators) {
	strings pieces = strings_split(search->arena, text, separators);

	vec_each (piece, &pieces)
		add(search, text_trim(search->arena, *piece));
}

static bool is_plain(const char *text) {
	for (const char *at = text; *at != '\0'; at++)
		if (*at < ' ' || *at > '~' ||
		    (*at == ' ' && (at == text || at[1] == ' ' || at[1] == '\0')))
			return false;
	return true;
}

/* What web pages and word processors put in place of ASCII. */
static void plain_characters(struct search *search, const char *text) {
	auto_buffer struct buffer plain = {0};
	uint32_t c;

	if (is_plain(text))
		return;
	for (size_t length; *text != '\0'; text += length ?: 1) {
		length = utf8_decode(text, strnlen(text, 4), &c);
		if (unicode_is_blank(c)) {
			if (!text_ends(buffer_text(&plain), " "))
				buffer_add_byte(&plain, ' ');
		} else if ((c >= 0x2010 && c <= 0x2014) || c == 0x2212) {
			buffer_add_text(&plain, c == 0x2014 ? "--" : "-");
		} else if (c >= 0x2018 && c <= 0x201f) {
			buffer_add_byte(&plain, c < 0x201c ? '\'' : '"');
		} else if (c >= 0xff01 && c <= 0xff5e) { /* full width */
			buffer_add_byte(&plain, (int)(c - 0xff01 + '!'));
		} else if (!unicode_is_invisible(c)) {
			buffer_add(&plain, text, length ?: 1);
		}
	}
	add(search, text_trim(search->arena, buffer_text(&plain)));
}

static void without_quotes(struct search *search, const char *text) {
	size_t length = strlen(text);

	if (length > 2 && strchr("\"'`", text[0]) != NULL &&
	    strchr(text + 1, text[0]) == text + length - 1)
		add(search, arena_strndup(search->arena, text + 1, length - 2));
}

/* Expands the first innermost {a,b}. What it adds comes by again, for the other braces. */
static void braces(struct search *search, const char *text) {
	for (const char *open = text; (open = strchr(open, '{')) != NULL; open++) {
		const char *close = open + 1 + strcspn(open + 1, "{}");

		if (*close != '}' || memchr(open, ',', (size_t)(close - open)) == NULL)
			continue;
		for (const char *choice = open + 1, *end; choice <= close; choice = end + 1) {
			choice += strspn(choice, " ");
			end = choice + strcspn(choice, ",}");
			add_printf(search, "%.*s%.*s%s", (int)(open - text), text,
				   (int)(end - choice), choice, close + 1);
		}
		return;
	}
}

static void path_list(struct search *search, const char *text) {
	if (strchr(text, '{') == NULL && strchr(text, '[') == NULL)
		add_pieces(search, text, ",");
}

/* A rule's spelling where a path belongs: "Read(secrets)", and "secrets:*" after "Bash(git:*)". */
static void rule_syntax(struct search *search, const char *text) {
	int length = (int)strlen(text);
	int tool = (int)strcspn(text, "(");

	if (text_ends(text, ")") &&
	    text_among(arena_strndup(search->arena, text, (size_t)tool), "Read Edit Write"))
		add_printf(search, "%.*s", length - tool - 2, text + tool + 1);
	else if (text_ends(text, ":*") && length > 2)
		add_printf(search, "%.*s*", length - 2, text);
}

/* Formatters put blanks round the stars and slashes of a glob. */
static void glob_blanks(struct search *search, const char *text) {
	char *tight = arena_alloc(search->arena, strlen(text) + 1);
	char *next = tight;

	for (const char *at = text; *at != '\0'; at++)
		if (*at != ' ' ||
		    !(at[1] == '/' || text_starts(at + 1, ".*") || (at > text && at[-1] == '/')))
			*next++ = *at;
	if (strchr(text, '*') != NULL)
		add(search, tight);
}

/* As Windows writes a relative path; in a list, also a blank as the shell wants it. */
static void backslashes(struct search *search, const char *text) {
	char *path = arena_alloc(search->arena, strlen(text) + 1);
	bool separates = strchr(text, '/') == NULL && text[0] != '\\' && text[1] != ':';

	for (char *next = path; *text != '\0'; text++) {
		if (text_starts(text, "\\ "))
			continue;
		*next++ = (char)(*text == '\\' && separates ? '/' : *text);
	}
	add(search, path);
}

/* A name that has wildcards in it, as the shell completes it. */
static void escaped_wildcards(struct search *search, const char *text) {
	auto_buffer struct buffer pattern = {0};

	for (; *text != '\0'; text++) {
		bool escapes =
			text[0] == '\\' && text[1] != '\0' && strchr("*?[]", text[1]) != NULL;

		text += escapes;
		if (escapes && *text != ']')
			buffer_printf(&pattern, "[%c]", *text);
		else
			buffer_add_byte(&pattern, *text);
	}
	add(search, buffer_copy(search->arena, &pattern));
}

static void named_home(struct search *search, const char *text) {
	size_t length = strcspn(text, "/");
	const struct passwd *account =
		text[0] == '~' && length > 1
			? getpwnam(arena_strndup(search->arena, text + 1, length - 1))
			: NULL;

	if (account != NULL && account->pw_dir[0] == '/')
		add_printf(search, "/%s%s", account->pw_dir, text + length);
}

/* $NAME, ${NAME}, ${NAME:-DEFAULT} and %NAME%. "$id.tsx" is a file's name in web frameworks. */
static void variables(struct search *search, const char *text) {
	struct arena *arena = search->arena;

	for (const char *at = text; (at = strpbrk(at, "$%")) != NULL; at++) {
		bool braced = text_starts(at, "${") && strchr(at, '}') != NULL;
		const char *start = at + 1 + braced;
		const char *after = start + strspn(start, UPPER LOWER DIGITS "_");
		const char *name = arena_strndup(arena, start, (size_t)(after - start));
		const char *end = braced ? strchr(at, '}') + 1 : after + (*at == '%');
		bool leads = at == text + strspn(text, "/");

		if (*at == '%' && (*after != '%' || !leads))
			continue;
		const char *value = leads ? leading_variable(arena, search->places, name) : NULL;
		value = value ?: account_variable(arena, name);
		if (value == NULL && braced && text_starts(after, ":-"))
			value = arena_strndup(arena, after + 2, (size_t)(end - after - 3));
		if (value == NULL && !braced &&
		    (!isupper((unsigned char)*name) || strpbrk(name, LOWER)))
			continue;

		const char *written =
			arena_strndup(arena, text, (size_t)(strchrnul(end, '/') - text));
		search->replaced = file_type(path_absolute(arena, search->base, written)) == 0;
		if (value != NULL)
			add_printf(search, "%.*s%s%s", leads ? 0 : (int)(at - text), text, value,
				   end);
		else if (search->replaced)
			search->found.fault =
				arena_printf(arena,
					     leads ? "starts with %s, which is not set to a path; "
						     "write the path out"
						   : "has the variable %s in its middle; write the "
						     "path out, or use *",
					     name);
		return;
	}
}

static void host_list(struct search *search, const char *text) {
	if (strchr(text, '{') == NULL)
		add_pieces(search, text, ",;");
}

/* Hosts are all that the lists judge, so a URL stands for its whole host. */
static void url(struct search *search, const char *text) {
	static const char *const schemes[][2] = {
		{"http:", "*:80"}, {"https:", "*:443"}, {"ftp:", "*:21"}};
	const char *scheme_end = strstr(text, "://");
	const char *start = scheme_end != NULL ? scheme_end + 3 : text;
	char *host = arena_strndup(search->arena, start, strcspn(start, "/?#"));
	const char *rest = start + strlen(host);
	struct host parsed;

	if (scheme_end == NULL && rest[0] == '/' && isdigit((unsigned char)rest[1]) &&
	    host_parse(&parsed, host, strlen(host)) && parsed.is_address)
		return; /* a range, even if it is a bad one */
	if (strchr(host, '@') != NULL)
		host = strrchr(host, '@') + 1;
	if (text_ends(host, ":*"))
		host[strlen(host) - 2] = '\0';
	if (!text_equal(host, "*") || (text[0] == '*' && rest[0] == '\0'))
		add(search, host);
	for (size_t i = 0; i < COUNT(schemes) && text_equal(host, "*") && strlen(rest) <= 2; i++)
		if (text_starts(text, schemes[i][0]))
			add(search, schemes[i][1]);
}

/* As NO_PROXY and Squid write a domain with everything in it. */
static void leading_dot(struct search *search, const char *text) {
	if (text[0] == '.' && text[1] != '.' && text[1] != '\0') {
		add(search, text + 1);
		add_printf(search, "*%s", text);
	}
}

/* "curl:*, wget:*" */
static void command_list(struct search *search, const char *text) {
	const char *comma = strstr(text, "*,");
	const char *rest = comma != NULL ? text_trim(search->arena, comma + 2) : "";

	if (comma > text && isalpha((unsigned char)rest[0])) {
		add_printf(search, "%.*s", (int)(comma + 1 - text), text);
		add(search, rest);
	}
}

/* "curl.*|.*sh", as a regular expression has it. In "rm .*" the dot starts a name. */
static void dot_star(struct search *search, const char *text) {
	char *plain = arena_alloc(search->arena, strlen(text) + 1);
	char *next = plain;

	for (const char *at = text; *at != '\0'; at++)
		if (!text_starts(at, ".*") || at == text || strchr(" /", at[-1]) != NULL)
			*next++ = *at;
	add(search, plain);
}

/* "command:make", "git:push *", "git push:--force*" and "sudo :*" */
static void command_colons(struct search *search, const char *text) {
	size_t word = strcspn(text, ": ");
	const char *option = strstr(text, ":-");

	if (option != NULL)
		add_printf(search, "%.*s %s", (int)(option - text), text, option + 1);
	if (text_ends(text, " :*"))
		add_printf(search, "%.*s*", (int)strlen(text) - 2, text);
	if (text[word] != ':' || text_equal(text + word, ":*"))
		return;
	const char *rest = text_trim(search->arena, text + word + 1);
	if (text_starts(text, "command:"))
		add(search, rest);
	else if (!text_among(arena_strndup(search->arena, text, word),
			     "dangerouslyDisableSandbox run_in_background timeout description"))
		add_printf(search, "%.*s %s", (int)word, text, rest);
}

/* "Read(a), Read(b)" in one string. */
static void rule_list(struct search *search, const char *text) {
	for (const char *close = text; (close = strchr(close, ')')) != NULL; close++) {
		const char *next = close + 1 + strspn(close + 1, ",; ");

		if (isupper((unsigned char)*next) && next[strspn(next, UPPER LOWER)] == '(') {
			add_printf(search, "%.*s", (int)(close + 1 - text), text);
			add(search, next);
			search->replaced = true;
			return;
		}
	}
}

/* "read(x)", "Raed(x)", "Read: x", and a command, path or host with no tool at all. */
static void tool_name(struct search *search, const char *text) {
	struct arena *arena = search->arena;
	const char *word = arena_strndup(arena, text, strspn(text, UPPER LOWER));
	const char *rest = text + strlen(word);
	const char *tool = tool_guess(arena, word);
	struct host_pattern pattern;

	if (tool != NULL && (rest[0] == '\0' || rest[strspn(rest, " ")] == '(')) {
		add_printf(search, "%s%s", tool, rest);
	} else if (strchr(text, '(') != NULL || text[0] == '#' || text_starts(text, "//") ||
		   text_starts(text, "mcp__")) {
		return; /* another tool's, or a remark */
	} else if (tool != NULL && strchr(": ", rest[0]) != NULL) {
		add_printf(search, "%s(%s)", tool, rest + 1);
	} else if (strchr(text, ' ') != NULL || text_ends(text, ":*") ||
		   (islower((unsigned char)text[0]) && strpbrk(text, "./") == NULL)) {
		add_printf(search, text_ends(text, "*") ? "Bash(%s)" : "Bash(%s *)", text);
	} else if (strpbrk(text, "./") != NULL) {
		add_printf(search, "Read(%s)", text);
		add_printf(search, "Edit(%s)", text);
		if (host_pattern_parse(&pattern, text) || strstr(text, "://") != NULL)
			add_printf(search, "WebFetch(domain:%s)", text);
	}
}

enum {
	PATHS = 1 << TEXT_PATH,
	HOSTS = 1 << TEXT_HOST,
	COMMANDS = 1 << TEXT_COMMAND,
	RULES = 1 << TEXT_RULE
};

/* In this order, each is shown every reading found so far, its own included. */
static const struct {
	void (*respell)(struct search *search, const char *text);
	unsigned kinds;
} respellings[] = {
	{plain_characters, PATHS | HOSTS | COMMANDS | RULES},
	{without_quotes, PATHS | HOSTS | COMMANDS},
	{braces, PATHS | HOSTS | COMMANDS},
	{path_list, PATHS},
	{rule_syntax, PATHS},
	{glob_blanks, PATHS},
	{escaped_wildcards, PATHS},
	{backslashes, PATHS},
	{variables, PATHS},
	{named_home, PATHS},
	{host_list, HOSTS},
	{url, HOSTS},
	{leading_dot, HOSTS},
	{command_list, COMMANDS},
	{dot_star, COMMANDS},
	{command_colons, COMMANDS},
	{rule_list, RULES},
	{tool_name, RULES},
};

struct readings readings_of(struct arena *arena, const struct places *places, const char *base,
			    enum text_kind kind, const char *text) {
	struct search search = {arena, places, base};
	strings *list = &search.found.list;

	vec_push(arena, list, text);
	if (text[0] == '\0' || strlen(text) > MAX_TEXT)
		return search.found;
	for (size_t step = 0; step < COUNT(respellings); step++) {
		strings kept = {0};

		if (!(respellings[step].kinds & 1U << kind))
			continue;
		for (size_t i = 0; i < list->count && search.found.fault == NULL; i++) {
			search.replaced = false;
			respellings[step].respell(&search, list->items[i]);
			if (!search.replaced)
				vec_push(arena, &kept, list->items[i]);
		}
		if (kept.count < list->count)
			*list = kept;
	}
	return search.found;
}
