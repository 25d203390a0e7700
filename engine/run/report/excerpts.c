/*
 * excerpts.c: the places where a command's output quotes an error that a sandbox can cause.
 *
 * Programs word their own messages, but nearly all quote the C library's text for the error. So
 * that text is what we search for, as it is in English and in the user's language.
 */
#include "engine/run/report/excerpts.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <string.h>

#include "platform/base/text.h"

enum { MARGIN = PATH_MAX + 1024 }; /* kept on each side of an error */
enum { BATCH = 65536, CONTEXT_LINES = 6, MAX_PER_MARKER = 200 };

/* Go, Node and zsh lower the first letter, so that is left out. */
static const char *without_capital(const char *text) {
	return text + (text[0] >= 'A' && text[0] <= 'Z');
}

static void add_marker(struct excerpts *excerpts, int code, const char *text) {
	for (size_t i = 0; i < excerpts->marker_count; i++)
		if (text_equal(excerpts->markers[i].text, text))
			return;
	if (text[0] != '\0' && excerpts->marker_count < MAX_MARKERS)
		excerpts->markers[excerpts->marker_count++] =
			(struct marker){code, arena_strdup(&excerpts->arena, text)};
}

static void choose_markers(struct excerpts *excerpts) {
	static const int codes[] = {EROFS, EBUSY, EACCES, ENOENT, EISDIR, EOVERFLOW};
	/* Not from strerror(): a command may have another C library than ours. */
	static const struct marker english[] = {
		{EROFS, "ead-only file system"},
		{EBUSY, "evice or resource busy"},
		{EBUSY, "Resource busy"}, /* musl; whole, or it would match the others too */
		{EBUSY, "esource busy or locked"}, /* libuv */
		{EBUSY, "ould not remove submodule work tree"},
		{EACCES, "ermission denied"},
		{ENOENT, "o such file or directory"},
		{EISDIR, "s a directory"},
		{EISDIR, "not writing through dangling symlink"}, /* cp, at a placeholder */
		{EOVERFLOW, "alue too large for defined data type"},
		{EOVERFLOW, "alue too large for data type"}, /* musl */
		{ENOKEY, "gpg failed to sign"},		     /* git drops what gpg itself said */
	};
	locale_t locale = newlocale(LC_MESSAGES_MASK | LC_CTYPE_MASK, "", (locale_t)0);

	for (size_t i = 0; i < COUNT(english); i++)
		add_marker(excerpts, english[i].code, english[i].text);
	if (locale == (locale_t)0)
		return;
	/* The text comes in the character set of the locale in use, not of the one asked about. */
	locale_t usual = uselocale(locale);
	for (size_t i = 0; i < COUNT(codes); i++)
		add_marker(excerpts, codes[i], without_capital(strerror_l(codes[i], locale)));
	uselocale(usual);
	freelocale(locale);
}

/* Returns the last byte of the escape sequence that starts at text. */
static const char *skip_escape(const char *text, const char *end) {
	const char *at = text + 2;

	if (at >= end)
		return end;
	if (text[1] == '[') {
		while (at < end && *at >= ' ' && *at < '@')
			at++;
	} else if (text[1] == ']') {
		while (at < end && *at != '\a' && *at != '\033')
			at++;
		at += at + 1 < end && *at == '\033';
	} else if (text[1] != '(') {
		at--;
	}
	return at;
}

static char *plain_text(struct arena *arena, const char *from, const char *end) {
	char *text = arena_alloc(arena, (size_t)(end - from) + 1);

	for (char *to = text; from < end; from += from < end) {
		if (*from == '\033')
			from = skip_escape(from, end);
		else if (*from != '\0')
			*to++ = *from;
	}
	return text;
}

/* A progress meter prints over its line, after a carriage return. */
static bool ends_line(char byte) {
	return byte == '\n' || byte == '\r';
}

static strings nearest_lines(struct arena *arena, const char *from, const char *end, bool last) {
	auto_arena struct arena scratch = {0};
	strings all = strings_split(&scratch, plain_text(&scratch, from, end), "\r\n");
	strings lines = {0};

	for (size_t i = 0; i < all.count && i < CONTEXT_LINES; i++)
		vec_push(arena, &lines,
			 arena_strdup(arena, all.items[last ? all.count - 1 - i : i]));
	return lines;
}

/* Takes the line in which the marker stands at hit. Returns where that line ends. */
static const char *take(struct excerpts *excerpts, struct marker *marker,
			const struct buffer *window, const char *hit) {
	auto_arena struct arena scratch = {0};
	struct arena *arena = &excerpts->arena;
	const char *rest = hit + strlen(marker->text);
	const char *limit = window->data + window->length;
	const char *first = hit - window->data > MARGIN ? hit - MARGIN : window->data;
	const char *last = limit - rest > MARGIN ? rest + MARGIN : limit;
	const char *start = hit;
	const char *end = rest;

	while (start > first && !ends_line(start[-1]))
		start--;
	while (end < last && !ends_line(*end))
		end++;
	/* One without a path is worth keeping twice: its path may be on the line above. */
	const char *line = plain_text(&scratch, start, end);
	if (!map_mark(arena, &excerpts->seen, line) && strchr(line, '/') != NULL)
		return end;
	marker->found++;

	bool lacks_letter = hit > start && marker->text[0] >= 'a' && marker->text[0] <= 'z';
	vec_push(arena, &excerpts->list,
		 (struct excerpt){marker->code, plain_text(arena, start, hit - lacks_letter),
				  plain_text(arena, rest, end),
				  nearest_lines(arena, first, start, true),
				  nearest_lines(arena, end, last, false)});
	return end;
}

/* Takes the errors that start before the offset until. */
static void search(struct excerpt_finder *finder, size_t until) {
	struct excerpts *excerpts = finder->excerpts;
	const struct buffer *window = &finder->window;
	const char *end = window->data + window->length;

	if (excerpts->marker_count == 0)
		choose_markers(excerpts);
	for (size_t i = 0; i < excerpts->marker_count; i++) {
		struct marker *marker = &excerpts->markers[i];
		const char *at = window->data + finder->searched;

		while (marker->found < MAX_PER_MARKER &&
		       (at = memmem(at, (size_t)(end - at), marker->text, strlen(marker->text))) !=
			       NULL &&
		       at < window->data + until)
			at = take(excerpts, marker, window, at);
	}
	finder->searched = until;
}

void excerpt_finder_feed(struct excerpt_finder *finder, const char *bytes, size_t size) {
	struct buffer *window = &finder->window;

	buffer_add(window, bytes, size);
	if (window->length < BATCH)
		return;
	search(finder, window->length - MARGIN);
	buffer_consume(window, finder->searched - MARGIN);
	finder->searched = MARGIN;
}

void excerpt_finder_finish(struct excerpt_finder *finder) {
	if (finder->window.length > 0)
		search(finder, finder->window.length);
	buffer_free(&finder->window);
	finder->searched = 0;
}

void excerpts_free(struct excerpts *excerpts) {
	arena_free(&excerpts->arena);
}
