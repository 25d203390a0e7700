/* scratch.c: a new directory for the state of doctor's runs, so that doctor changes nothing. */
#include "engine/explain/scratch.h"

#include <ftw.h>
#include <stdio.h>

#include "platform/base/file.h"
#include "platform/base/text.h"

static const char *const scratch_variables[] = {"XDG_STATE_HOME", "XDG_CACHE_HOME"};

static int remove_entry(const char *path, UNUSED const struct stat *info, UNUSED int kind,
			UNUSED struct FTW *place) {
	return remove(path);
}

bool scratch_enter(struct arena *arena, struct scratch *scratch) {
	const char *temp = is_directory(env_value("TMPDIR") ?: "") ? getenv("TMPDIR") : "/tmp";

	scratch->path = mkdtemp(arena_printf(arena, "%s/cordon-doctor-XXXXXX", temp));
	for (size_t i = 0; scratch->path != NULL && i < COUNT(scratch->earlier); i++) {
		scratch->earlier[i] = arena_strdup(arena, getenv(scratch_variables[i]) ?: "");
		setenv(scratch_variables[i], scratch->path, 1);
	}
	return scratch->path != NULL;
}

void scratch_leave(const struct scratch *scratch) {
	for (size_t i = 0; i < COUNT(scratch->earlier); i++)
		setenv(scratch_variables[i], scratch->earlier[i], 1);
	nftw(scratch->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
