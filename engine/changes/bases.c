/* bases.c: what the host had at each staged path, by which a conflict is told. */
#include "engine/changes/bases.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <time.h>

#include "engine/git/ask.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/fields.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/overlay.h"

#define SECOND INT64_C(1000000000)
#define NO_INODE UINT64_MAX /* in a base that nothing on the host equals */

/*
 * We learn which paths were staged only after the run. So a base is what the host had by then, and
 * a change time later than the run's start tells of a change in between.
 */
struct base {
	int64_t since;
	int64_t stamp; /* its ctime; of a directory, its mode */
	uint64_t inode;
};

static int64_t nanoseconds(struct timespec time) {
	return time.tv_sec * SECOND + time.tv_nsec;
}

int64_t bases_now(void) {
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return nanoseconds(now);
}

static void put(struct bases *bases, const char *path, struct base base) {
	struct base *kept = arena_new(&bases->arena, struct base);

	*kept = base;
	map_put(&bases->arena, &bases->by_path, arena_strdup(&bases->arena, path), kept);
}

static void read_once(struct bases *bases) {
	auto_buffer struct buffer text = {0};

	if (bases->read)
		return;
	bases->read = true;
	file_read(bases->file, &text, SIZE_MAX / 2);
	buffer_each_field (record, &text) {
		struct base base;
		char *next;

		base.since = strtoll(record, &next, 10);
		base.inode = strtoull(next, &next, 10);
		base.stamp = strtoll(next, &next, 10);
		if (text_starts(next, " /"))
			put(bases, next + 1, base);
	}
}

static struct base base_of(int64_t since, const struct stat *host) {
	if (host == NULL)
		return (struct base){since};
	return (struct base){since,
			     S_ISDIR(host->st_mode) ? host->st_mode : nanoseconds(host->st_ctim),
			     host->st_ino};
}

/* Some file systems keep only whole seconds. */
static bool is_newer(const struct stat *host, int64_t since) {
	return nanoseconds(host->st_ctim) + (host->st_ctim.tv_nsec == 0 ? SECOND : 0) >= since;
}

bool bases_differ(struct bases *bases, const char *path, const struct stat *host) {
	read_once(bases);

	const struct base *base = map_get(&bases->by_path, path);
	bool is_file = host != NULL && !S_ISDIR(host->st_mode);
	if (base != NULL) {
		struct base now = base_of(0, host);

		return now.inode != base->inode || now.stamp != base->stamp ||
		       (is_file && is_newer(host, base->since));
	}
	/* It lies in a removed directory, or the run that staged it has not ended. */
	for (size_t length = strlen(path); base == NULL && length-- > 1;)
		if (path[length] == '/')
			base = map_get_prefix(&bases->by_path, path, length);
	if (base != NULL && base->inode == 0)
		return host != NULL;
	return is_file && is_newer(host, base != NULL ? base->since : bases->since);
}

bool bases_predate(const struct bases *bases, const struct stat *staged) {
	return nanoseconds(staged->st_ctim) + 2 * SECOND < bases->since; /* a file's clock lags */
}

void bases_renew(struct bases *bases, const char *path) {
	struct stat host;

	read_once(bases);
	put(bases, path, base_of(bases_now(), lstat(path, &host) == 0 ? &host : NULL));
}

void bases_spoil(struct bases *bases, const char *path) {
	read_once(bases);
	put(bases, path, (struct base){.inode = NO_INODE});
}

void bases_inherit(struct bases *bases, const char *path) {
	struct stat host;

	read_once(bases);

	const struct base *above =
		map_get_prefix(&bases->by_path, path, (size_t)(path_name(path) - path) - 1);
	if (above != NULL && map_get(&bases->by_path, path) == NULL)
		put(bases, path,
		    base_of(above->since,
			    above->inode != 0 && lstat(path, &host) == 0 ? &host : NULL));
}

bool bases_had_mode(struct bases *bases, const char *path, mode_t mode) {
	read_once(bases);

	const struct base *base = map_get(&bases->by_path, path);
	return base != NULL && base->stamp == mode;
}

/* Through the upper tree, to record a base for each path. */
struct walk {
	struct bases *bases;
	struct buffer path, records;
	struct map tracked; /* by names in the work tree */
	bool knows_tracked;
};

static bool is_tracked(struct walk *walk) {
	struct bases *bases = walk->bases;
	const char *const list[] = {"ls-files", "-z", NULL};
	auto_buffer struct buffer answer = {0};

	if (bases->work_tree == NULL || !path_within(walk->path.data, bases->work_tree))
		return false;
	if (!walk->knows_tracked && git_ask(&(struct git_question){list, -1, bases->work_tree},
					    &answer, &(struct error){0}) == GIT_ANSWERED)
		buffer_each_field (name, &answer)
			map_mark(&bases->arena, &walk->tracked, name);
	walk->knows_tracked = true;
	return map_get(&walk->tracked, path_below(walk->path.data, bases->work_tree)) != NULL;
}

/*
 * For a path that the host lacks, in a directory whose names it has changed during the run. Nothing
 * records what was there at the start, so we go by signs: a file that the command edited in place
 * is a copy with a new time, and one that it replaced, as "sed -i" does, is likely to be tracked.
 */
static bool was_deleted_meanwhile(struct walk *walk, int parent, const char *name) {
	struct stat staged;

	if (fstatat(parent, name, &staged, AT_SYMLINK_NOFOLLOW) != 0 ||
	    overlay_is_whiteout(&staged))
		return false;
	if (S_ISDIR(staged.st_mode))
		return overlay_is_copy(parent, name);
	return (nanoseconds(staged.st_mtim) >= walk->bases->since &&
		overlay_is_copy(parent, name)) ||
	       is_tracked(walk);
}

/* What the host has of the directory that an entry lies in. */
enum host_side {
	HOST_ABSENT,
	HOST_REPLACED,
	HOST_SHOWN,
	HOST_BUSY, /* shown, and names came or went there during the run */
};

static void record(struct walk *walk, int parent, const char *name, bool maybe_directory,
		   enum host_side side);

static void record_entries(struct walk *walk, int directory, enum host_side side) {
	DIR *stream = fdopendir(directory_open(directory, "."));
	size_t length = walk->path.length;

	for (struct dirent *entry; stream != NULL && (entry = readdir(stream)) != NULL;) {
		if (path_is_dots(entry->d_name))
			continue;
		buffer_printf(&walk->path, "/%s", entry->d_name);
		if (walk->path.length < PATH_MAX)
			record(walk, directory, entry->d_name,
			       entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN, side);
		buffer_truncate(&walk->path, length);
	}
	if (stream != NULL)
		closedir(stream);
}

static void add_record(struct walk *walk, struct base base) {
	buffer_printf(&walk->records, "%jd %ju %jd %s", (intmax_t)base.since, (uintmax_t)base.inode,
		      (intmax_t)base.stamp, walk->path.data);
	buffer_add_byte(&walk->records, '\0');
}

static void record(struct walk *walk, int parent, const char *name, bool maybe_directory,
		   enum host_side side) {
	const struct base *known = map_get(&walk->bases->by_path, walk->path.data);

	if (known != NULL && !maybe_directory) {
		add_record(walk, *known);
		return;
	}

	auto_close int directory = maybe_directory ? directory_open(parent, name) : -1;
	struct stat staged;
	struct stat host;
	bool present = side != HOST_ABSENT && lstat(walk->path.data, &host) == 0;
	bool deleted = known == NULL && !present && side == HOST_BUSY &&
		       was_deleted_meanwhile(walk, parent, name);

	if (directory >= 0) {
		if (!present || !S_ISDIR(host.st_mode))
			side = HOST_ABSENT;
		else if (side == HOST_REPLACED || overlay_is_opaque(directory))
			side = HOST_REPLACED;
		else
			side = is_newer(&host, walk->bases->since) ? HOST_BUSY : HOST_SHOWN;
		record_entries(walk, directory, side);
		/* Left there, it would bring back a directory that the host removes. */
		if (side >= HOST_SHOWN && fstat(directory, &staged) == 0 &&
		    staged.st_mode == host.st_mode && unlinkat(parent, name, AT_REMOVEDIR) == 0)
			return;
	}

	struct base base =
		known != NULL ? *known : base_of(walk->bases->since, present ? &host : NULL);
	if (deleted)
		base.inode = NO_INODE;
	/* There is no telling which side changed a directory's mode during the run. */
	if (known == NULL && present && S_ISDIR(host.st_mode) && is_newer(&host, base.since) &&
	    fstat(directory, &staged) == 0 && staged.st_mode != host.st_mode)
		base.stamp = 0;
	add_record(walk, base);
}

bool bases_save(struct bases *bases, const char *upper, const strings *trees, struct error *err) {
	auto_arena struct arena arena = {0};
	auto_close int root = directory_open(AT_FDCWD, upper);
	struct walk walk = {bases};

	read_once(bases);
	vec_each (tree, trees) {
		auto_close int parent = directory_open(root, path_parent(&arena, *tree));

		buffer_truncate(&walk.path, 0);
		buffer_add_text(&walk.path, *tree);
		if (faccessat(parent, path_name(*tree), F_OK, AT_SYMLINK_NOFOLLOW) == 0)
			record(&walk, parent, path_name(*tree), true, HOST_SHOWN);
	}

	bool saved = true;
	if (walk.records.length == 0)
		unlink(bases->file);
	else
		saved = file_replace(bases->file, walk.records.data, walk.records.length, 0600,
				     err);
	buffer_free(&walk.path);
	buffer_free(&walk.records);
	return saved;
}
