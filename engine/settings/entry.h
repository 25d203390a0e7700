/* entry.h: adding entries while settings load, and taking them out of force. */
#pragma once

#include "engine/settings/deny_readings.h"
#include "engine/settings/settings.h"

#define CURE_USER_SCOPE "save it in the user scope (--scope user)"

struct entry *entry_add(struct settings *settings, struct entry entry);
/* Adds a copy to that list. */
struct entry *entry_derive(struct settings *settings, const struct entry *entry, enum key_id list);
/* The first reason given stays. */
void entry_ignore(struct entry *entry, const char *reason);
/* For an invalid value: fatal if it was meant to restrict, and otherwise skipped with a warning. */
void entry_reject(struct settings *settings, struct entry *entry, const char *why);
/* For a restriction that is ignored because its scope may not make it. */
void entry_unheeded(struct settings *settings, const struct entry *entry);

bool entry_restricts(const struct entry *entry);
/* All that text, a part of the entry, is to count as. None if the entry had to be rejected. */
strings entry_readings(struct settings *settings, struct entry *entry, enum text_kind kind,
		       const char *text);
typedef void reading_taker(struct settings *settings, struct entry *entry, const char *reading);
/* Has the entry take the first reading, and a new copy of it each of the others. */
void entry_take_readings(struct settings *settings, struct entry *entry, const char *written,
			 const strings *readings, reading_taker *take);
