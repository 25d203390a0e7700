/* index.c: which files a repository tracks. */
#include "engine/git/index.h"

#include <string.h>

#include "engine/git/repository.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_INDEX = 256 << 20 };

bool git_is_untracked(const char *root, const char *path) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer index = {0};
	const char *name = path_below(path, root);
	const char *directory = git_directory_of(&arena, root);

	if (!file_read(path_join(&arena, directory, "index"), &index, MAX_INDEX))
		return errno == ENOENT;

	/* A split index keeps names elsewhere, and version 4 shortens them: then assume not. */
	strings files = directory_names(&arena, directory);
	vec_each (file, &files)
		if (text_starts(*file, "sharedindex."))
			return false;
	return index.length > 12 && index.data[7] < 4 &&
	       memmem(index.data, index.length, name, strlen(name) + 1) == NULL;
}
