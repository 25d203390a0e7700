/* interpret.h: what the text of an entry means: a path, a host, a rule or a port. */
#pragma once

#include "engine/settings/settings.h"

void entry_interpret(struct settings *settings, struct entry *entry);
void entry_anchor_path(struct settings *settings, struct entry *entry, const char *written,
		       bool literal);

/* PORT or PORT:INNER */
bool port_pair_parse(const char *text, uint16_t *outer, uint16_t *inner);
/* Unbracketed, with two colons or more. */
bool host_entry_is_ambiguous(const char *text);
