/* entry.c: adding entries while settings load, and taking them out of force. */
#include "engine/settings/entry.h"

#include "engine/settings/notices.h"
#include "platform/base/text.h"

enum { MAX_ALTERNATIVES = 20000 };

struct entry *entry_add(struct settings *settings, struct entry entry) {
	struct entry *added = arena_new(&settings->arena, struct entry);
	struct entry *last = settings->last[entry.list];

	*added = entry;
	added->next = NULL;
	*(last != NULL ? &last->next : &settings->first[entry.list]) = added;
	return settings->last[entry.list] = added;
}

struct entry *entry_derive(struct settings *settings, const struct entry *entry, enum key_id list) {
	struct entry copy = *entry;

	copy.list = list;
	return entry_add(settings, copy);
}

void entry_ignore(struct entry *entry, const char *reason) {
	if (entry->ignored == NULL)
		entry->ignored = reason;
}

void entry_reject(struct settings *settings, struct entry *entry, const char *why) {
	const struct key *key = &keys[entry->key];
	/* An allow rule on requests also closes the rest of a host that the host lists open. */
	bool may_restrict =
		(key->flags & RESTRICTS) || entry->key == KEY_PROFILES || key->type == TYPE_REQUEST;
	bool needed = may_restrict && entry->ignored == NULL;

	notice_invalid(settings, entry->source, entry->node, key->name, why,
		       needed ? NULL : "skipped")
		->kind = needed ? NULL : why;
	entry_ignore(entry, why);
}

void entry_unheeded(struct settings *settings, const struct entry *entry) {
	struct notice *notice = entry_notice(settings, NOTICE_WARNING, entry,
					     "%s does not hold: %s", entry->text, entry->ignored);

	notice->insistent = true;
	notice->cure = CURE_USER_SCOPE;
}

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
			 const strings *readings, reading_taker *take) {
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
