/*
 * log.h: a project's past decisions, as JSON Lines.
 *
 * An event is {"v", "time", "pid", "command", "kind", "verdict", "target", "process", "reason",
 * "rule"}. Kinds: host, file, socket, command, guard. Verdicts: allow, deny, failed, note, and
 * closed, which adds "sent" and "received" for all of a command's connections to one target.
 */
#pragma once

#include "engine/settings/places.h"
#include "platform/base/json.h"

enum { LOG_VERSION = 1, LOG_ROTATE_SIZE = 4 << 20 };

/* Generation 0 is being written; 1 is the one before it. */
const char *log_file(struct arena *arena, const struct places *places, int generation);
/* Best effort: a full disk must not stop a command. */
void log_append(const struct places *places, const cJSON *event);
/* One escaped line for a person. */
const char *event_line(struct arena *arena, const cJSON *event);
/* HH:MM:SS in local time, with the date before it if wanted. */
const char *event_time(struct arena *arena, const cJSON *event, bool with_date);
/* As in "1.2 MiB". */
const char *size_text(struct arena *arena, uint64_t bytes);
