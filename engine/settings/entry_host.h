/* entry_host.h: the host or the ports that an entry names. */
#pragma once

#include "engine/settings/settings.h"

void host_entry_interpret(struct settings *settings, struct entry *entry);
/* Has the entry take each reading of text. False for an allow that names no host, unreported. */
bool entry_take_host(struct settings *settings, struct entry *entry, const char *text);
/* NULL if it names no host. */
const struct host_pattern *host_entry_parse(struct arena *arena, const char *text, bool restricts);
/* Unbracketed, with two colons or more. */
bool host_entry_is_ambiguous(const char *text);

/* PORT or PORT:INNER */
bool port_pair_parse(const char *text, uint16_t *outer, uint16_t *inner);
/* In place of a pair: every port that the command listens on. */
#define PUBLISH_AUTO "auto"
