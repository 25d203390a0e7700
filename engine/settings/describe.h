/* describe.h: settings as people and scripts are shown them. These never show a secret. */
#pragma once

#include "engine/settings/settings.h"

const char *entry_value(struct arena *arena, const struct settings *settings,
			const struct entry *entry);
/* As in: project · .claude/settings.json · sandbox.filesystem.denyWrite "./deploy" */
const char *entry_origin(struct arena *arena, const struct settings *settings,
			 const struct entry *entry, const char *separator);
/* null for NULL. */
cJSON *entry_origin_json(const struct settings *settings, const struct entry *entry);
const char *source_name(struct arena *arena, const struct settings *settings,
			const struct source *source);
const char *settings_sources_line(struct arena *arena, const struct settings *settings);
/* The effective values, shaped like a settings file. */
cJSON *settings_json(const struct settings *settings);
/* With its entries or its fault. */
cJSON *profile_json(const struct settings *settings, const char *name);
/* Every profile that could be chosen. */
cJSON *profiles_json(const struct settings *settings);
/* The "cordon config" line for an edit, with the scope if that is not the usual one. */
const char *cure_command(struct arena *arena, const char *verb, enum scope scope, enum key_id key,
			 const char *value);
