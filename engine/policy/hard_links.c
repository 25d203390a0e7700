/* hard_links.c: whether installed packages share their files with a cache. */
#include "engine/policy/hard_links.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "platform/base/path.h"

enum { MAX_LOOKS = 32 };

static bool search(const char *path, const char *pattern, int *looks) {
	auto_arena struct arena arena = {0};
	size_t length = strcspn(pattern, "/");
	const char *name = arena_strndup(&arena, pattern, length);
	const char *rest = pattern + length + (pattern[length] == '/');
	struct stat info;

	if (length == 0)
		return lstat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_nlink > 1;
	if (strchr(name, '*') == NULL)
		return search(path_join(&arena, path, name), rest, looks);

	DIR *listing = opendir(path);
	bool found = false;
	if (listing == NULL)
		return false;
	for (const struct dirent *entry;
	     !found && *looks < MAX_LOOKS && (entry = readdir(listing)) != NULL;) {
		if (fnmatch(name, entry->d_name, FNM_PERIOD) == 0) {
			++*looks;
			found = search(path_join(&arena, path, entry->d_name), rest, looks);
		}
	}
	closedir(listing);
	return found;
}

bool hard_links_found(const char *directory, const char *pattern) {
	return search(directory, pattern, &(int){0});
}
