/* preview.c: what the next command would get, worked out without creating anything. */
#include "engine/explain/preview.h"

#include "engine/policy/build.h"

void preview_build(struct preview *preview, const struct settings *settings) {
	static const unsigned char any_key[SENTINEL_KEY_SIZE];

	*preview = (struct preview){0};
	preview->paths = paths_build(settings, false, &preview->failure);
	if (secrets_prepare(&preview->secrets, preview->paths, any_key, &preview->failure))
		preview->failure = preview->paths->git.failure;
	secrets_forget(&preview->secrets);
}

void preview_free(struct preview *preview) {
	paths_free(preview->paths);
	secrets_free(&preview->secrets);
	preview->paths = NULL;
}
