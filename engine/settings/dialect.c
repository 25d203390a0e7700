/* dialect.c: Claude Code's dialect, which is also Cordon's own. */
#include "engine/settings/dialect.h"

#include <string.h>

#include "engine/settings/describe.h"
#include "platform/base/text.h"

static const char *advise(struct arena *arena, enum scope scope, enum key_id key,
			  const char *value) {
	return cure_command(arena, "add", scope, key, value);
}

const struct dialect *dialect_of(const struct settings_options *options) {
	static const struct dialect claude = {
		.root = "", .foreign_keys = SRT_ONLY, .advise = advise};

	return options->dialect ?: &claude;
}

const char *dialect_spell(const struct dialect *dialect, const char *name) {
	size_t length = strlen(dialect->root);

	return text_starts(name, dialect->root) && length > 0 && name[length] == '.'
		       ? name + length + 1
		       : name;
}
