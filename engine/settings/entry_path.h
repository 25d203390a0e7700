/* entry_path.h: the path or glob that an entry names. */
#pragma once

#include "engine/settings/entry.h"

void path_entry_interpret(struct settings *settings, struct entry *entry);
/* Has the entry, whose text is a path, take each of its readings. */
void entry_take_path(struct settings *settings, struct entry *entry);
/*
 * As entry_take_readings(). A deny also takes them from its source's top, if they start at its
 * base, which they say by starting with lead.
 */
void entry_take_path_readings(struct settings *settings, struct entry *entry, const char *written,
			      const strings *readings, const char *lead, reading_taker *take);

/* Sets the path. Only text is a pattern, never the directory that it starts from. */
void entry_anchor(struct settings *settings, struct entry *entry, const char *base,
		  const char *text, bool literal);
/* Without the final slash or stars that say "and all below it". */
char *strip_subtree(struct arena *arena, const char *written);
