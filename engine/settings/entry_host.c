/* entry_host.c: the host or the ports that an entry names. */
#include "engine/settings/entry_host.h"

#include <string.h>

#include "engine/settings/entry.h"
#include "engine/settings/notices.h"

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

void host_entry_interpret(struct settings *settings, struct entry *entry) {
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
