/* interpret.h: what the text of an entry means: a path, a host, a rule or a port. */
#pragma once

#include "engine/settings/readings.h"
#include "engine/settings/settings.h"

void entry_interpret(struct settings *settings, struct entry *entry);

bool entry_restricts(const struct entry *entry);
/* All that text, a part of the entry, is to count as. None if the entry had to be rejected. */
strings entry_readings(struct settings *settings, struct entry *entry, enum text_kind kind,
		       const char *text);
/* Has the entry take the first reading, and a new copy of it each of the others. */
void entry_take_readings(struct settings *settings, struct entry *entry, const char *written,
			 const strings *readings,
			 void (*take)(struct settings *, struct entry *, const char *reading));
/* Both steps, for an entry whose text is a path. */
void entry_take_path(struct settings *settings, struct entry *entry);
/* The same for a host. False if it is an allow that names none, and nothing has been said yet. */
bool entry_take_host(struct settings *settings, struct entry *entry, const char *text);

/* Sets the path. Only text is a pattern, never the directory that it starts from. */
void entry_anchor(struct settings *settings, struct entry *entry, const char *base,
		  const char *text, bool literal);
/* Without the final slash or stars that say "and all below it". */
char *strip_subtree(struct arena *arena, const char *written);

/* PORT or PORT:INNER */
bool port_pair_parse(const char *text, uint16_t *outer, uint16_t *inner);
/* In place of a pair: every port that the command listens on. */
#define PUBLISH_AUTO "auto"
/* NULL if it names no host. */
const struct host_pattern *host_entry_parse(struct arena *arena, const char *text, bool restricts);
/* Unbracketed, with two colons or more. */
bool host_entry_is_ambiguous(const char *text);
