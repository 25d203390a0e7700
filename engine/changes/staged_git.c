/* staged_git.c: git directories in a stage. */
#include "engine/changes/staged_git.h"

#include <inttypes.h>

#include "engine/git/digest.h"
#include "platform/base/fd.h"
#include "platform/base/fields.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/tree.h"

enum { MAX_FILE = 16 << 20 };

static const char *file_of(struct stage *stage) {
	return path_join(&stage->arena, stage->directory, "indexes");
}

static void put(struct index_bases *bases, const char *path, uint64_t digest) {
	struct arena *arena = &bases->stage->arena;
	uint64_t *kept = map_get(&bases->digests, path);

	if (kept == NULL) {
		kept = arena_new(arena, uint64_t);
		vec_push(arena, &bases->paths, arena_strdup(arena, path));
		map_put(arena, &bases->digests, bases->paths.items[bases->paths.count - 1], kept);
	}
	*kept = digest;
}

static void read_once(struct index_bases *bases) {
	auto_buffer struct buffer text = {0};

	if (bases->read)
		return;
	bases->read = true;
	file_read(file_of(bases->stage), &text, MAX_FILE);
	buffer_each_field (record, &text) {
		char *next;
		uint64_t digest = strtoull(record, &next, 16);

		if (text_starts(next, " /"))
			put(bases, next + 1, digest);
	}
}

uint64_t index_base(struct index_bases *bases, const char *path) {
	read_once(bases);

	const uint64_t *digest = map_get(&bases->digests, path);
	return digest != NULL ? *digest : 0;
}

void index_base_set(struct index_bases *bases, const char *path, uint64_t digest) {
	bases->changed |= index_base(bases, path) != digest;
	put(bases, path, digest);
}

void index_bases_save(struct index_bases *bases) {
	auto_buffer struct buffer text = {0};

	if (!bases->changed)
		return;
	vec_each (path, &bases->paths) {
		if (index_base(bases, *path) == 0)
			continue;
		buffer_printf(&text, "%" PRIx64 " %s", index_base(bases, *path), *path);
		buffer_add_byte(&text, '\0');
	}

	/* Cut short, it only lacks some. That is not worth a sync at each start. */
	auto_close int fd =
		open(file_of(bases->stage), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (file_size_allowed(text.length))
		fd_write(fd, text.data, text.length);
}

static bool is_staged(struct stage *stage, const char *path) {
	return tree_exists(stage_path(&stage->arena, stage, path));
}

void index_bases_note(struct stage *stage, const struct git_survey *survey) {
	struct index_bases bases = {stage};

	read_once(&bases);
	vec_each (path, &bases.paths)
		if (!is_staged(stage, *path))
			put(&bases, *path, 0);
	bases.changed = bases.paths.count > 0;
	vec_each (git, &survey->repositories) {
		const char *path = path_join(&stage->arena, git->directory, "index");

		if (!is_staged(stage, path))
			index_base_set(&bases, path, git_index_digest_recall(survey->state, path));
	}
	index_bases_save(&bases);
}

static bool either_has(int staged, int host, const char *name) {
	return faccessat(staged, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0 ||
	       faccessat(host, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

bool staged_is_git_directory(int staged, int host) {
	return either_has(staged, host, "HEAD") &&
	       (either_has(staged, host, "commondir") ||
		(either_has(staged, host, "objects") && either_has(staged, host, "refs")));
}
