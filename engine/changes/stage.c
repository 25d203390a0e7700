/* stage.c: where a project's staged writes are kept. */
#include "engine/changes/stage.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/fields.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/tree.h"

#define VERSION "1\n"
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { MAX_NAME = 64, MAX_LOCK_TEXT = 1024, MAX_TREES_TEXT = 16 << 20 };
enum { SANDBOX_WAIT_MS = 10000 };

bool stage_check_name(const char *name, struct error *err) {
	size_t length = strlen(name);

	if (strspn(name, ALPHANUMERIC) > 0 && length <= MAX_NAME &&
	    strspn(name, ALPHANUMERIC "._-") == length)
		return true;
	return error_set(err, 0,
			 "a stage's name is up to %d letters, digits, '.', '_' and '-', and starts "
			 "with a letter or a digit; not \"%.100s\"",
			 MAX_NAME, name);
}

const char *stages_directory(struct arena *arena, const struct places *places) {
	return arena_printf(arena, "%s/stages/%s", path_real(arena, places->state),
			    places->project_id);
}

strings stage_names(struct arena *arena, const struct places *places) {
	strings found = directory_subdirectories(arena, stages_directory(arena, places));
	strings names = {0};

	vec_each (name, &found)
		if (stage_check_name(*name, &(struct error){0}))
			vec_push(arena, &names, *name);
	return names;
}

bool stage_is_idle(const struct places *places, const char *name) {
	auto_arena struct arena arena = {0};
	const char *directory = path_join(&arena, stages_directory(&arena, places), name);
	struct stat lock;

	return file_type(path_join(&arena, directory, "bases")) == 0 &&
	       (stat(path_join(&arena, directory, "lock"), &lock) != 0 || lock.st_size == 0);
}

/* The directory that its commands ran in, or NULL. */
static const char *stage_working_directory(struct arena *arena, const struct places *places,
					   const char *name) {
	const char *link =
		arena_printf(arena, "%s/%s/working", stages_directory(arena, places), name);

	return path_link_text(arena, link);
}

const char *stage_judging_directory(struct arena *arena, const struct places *places,
				    const char *name) {
	name = name ?: STAGE_DEFAULT_NAME;

	const char *ran_in = stage_working_directory(arena, places, name);
	if (ran_in == NULL || stage_is_idle(places, name) || path_within(ran_in, places->working) ||
	    !is_directory(ran_in))
		return NULL;
	/* A link in its place could lead to another project. */
	return text_equal(path_real(arena, ran_in), ran_in) ? ran_in : NULL;
}

static const char *part(struct stage *stage, const char *name) {
	return path_join(&stage->arena, stage->directory, name);
}

/* Sets when the last use began, unless it came to its end. Returns its user if that still runs. */
static const char *read_lock(struct stage *stage) {
	char *next = file_text(&stage->arena, part(stage, "lock"), MAX_LOCK_TEXT);

	if (next == NULL)
		return NULL;
	stage->bases.since = strtoll(next, &next, 10);
	pid_t pid = (pid_t)strtol(next, &next, 10);
	if (pid <= 0 || *next != ' ' || kill(pid, 0) != 0)
		return NULL;
	return arena_printf(&stage->arena, "`%s` (process %d)", next + 1, pid);
}

static bool refuse_as_busy(const struct stage *stage, const char *user, struct error *err) {
	error_set(err, 0, "the stage \"%s\" is in use by %s", stage->name,
		  user ?: "another command");
	err->code = EBUSY;
	return error_cure(err, "wait for it to end, or name another stage with --stage=NAME");
}

static bool fail(const struct stage *stage, const char *verb, struct error *err) {
	error_set(err, errno, "cannot %s the stage \"%s\" in %s", verb, stage->name,
		  stage->directory);
	return error_cure(err, "check that directory's permissions, and the free space there");
}

/* The sandbox of a Cordon that was killed takes a moment to end its command. */
static bool sandbox_has_ended(struct stage *stage) {
	auto_close int work = directory_open(AT_FDCWD, part(stage, "work"));

	return fd_lock(work, LOCK_EX, SANDBOX_WAIT_MS) || errno != EWOULDBLOCK;
}

static bool take_lock(struct stage *stage, struct error *err) {
	struct stat info;

	stage->lock = open(part(stage, "lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (stage->lock < 0)
		return fail(stage, "open", err);
	if (flock(stage->lock, LOCK_EX | LOCK_NB) != 0)
		return errno == EWOULDBLOCK ? refuse_as_busy(stage, read_lock(stage), err)
					    : fail(stage, "lock", err);
	/* Its last user may just have removed it. */
	return (fstat(stage->lock, &info) == 0 && info.st_nlink > 0 && sandbox_has_ended(stage)) ||
	       refuse_as_busy(stage, NULL, err);
}

/* A use that was cut short has saved no bases, so ours counts from its start. */
static bool begin_use(struct stage *stage, const char *label, struct error *err) {
	read_lock(stage);
	stage->bases.since = stage->bases.since ?: bases_now();

	const char *text = arena_printf(&stage->arena, "%jd %d %.200s",
					(intmax_t)stage->bases.since, getpid(), label);
	return (file_size_allowed(strlen(text)) && ftruncate(stage->lock, 0) == 0 &&
		fd_write_text(stage->lock, text)) ||
	       fail(stage, "write", err);
}

static bool check_version(struct stage *stage, enum stage_use use, struct error *err) {
	const char *file = part(stage, "version");
	const char *version = file_text(&stage->arena, file, MAX_NAME);

	if (version == NULL && errno == ENOENT && use == STAGE_CREATE)
		return make_directories(stage->upper, 0700)
			       ? file_replace(file, VERSION, strlen(VERSION), 0600, err)
			       : fail(stage, "create", err);
	if (version == NULL)
		return fail(stage, "open", err);
	if (text_equal(version, VERSION))
		return true;
	error_set(err, 0, "the stage \"%s\" was written by another version of Cordon", stage->name);
	return error_cure(err, "use that version, or remove %s", stage->directory);
}

static bool read_trees(struct stage *stage, struct error *err) {
	auto_buffer struct buffer text = {0};

	if (!file_read(part(stage, "trees"), &text, MAX_TREES_TEXT) && errno != ENOENT)
		return fail(stage, "read", err);
	buffer_each_field (record, &text)
		if (record[0] == '/')
			vec_push(&stage->arena, &stage->trees, arena_strdup(&stage->arena, record));
	return true;
}

static void release(struct stage *stage) {
	fd_close(&stage->lock);
	arena_free(&stage->bases.arena);
	arena_free(&stage->arena);
	free(stage);
}

struct stage *stage_open(const struct places *places, const char *name, enum stage_use use,
			 const char *label, struct error *err) {
	if (!stage_check_name(name, err))
		return NULL;

	struct stage *stage = xcalloc(1, sizeof(*stage));
	stage->lock = -1;
	stage->name = arena_strdup(&stage->arena, name);
	stage->directory = path_join(&stage->arena, stages_directory(&stage->arena, places), name);
	stage->upper = part(stage, "upper");
	stage->bases.file = part(stage, "bases");
	stage->bases.work_tree = arena_copy(&stage->arena, places->git.root);
	if (use == STAGE_READ)
		stage->user = read_lock(stage);
	if ((use != STAGE_CREATE || make_directories(stage->directory, 0700) ||
	     fail(stage, "create", err)) &&
	    (use == STAGE_READ || take_lock(stage, err)) && check_version(stage, use, err) &&
	    read_trees(stage, err) && (use == STAGE_READ || begin_use(stage, label, err)))
		return stage;
	release(stage);
	return NULL;
}

void stage_close(struct stage *stage) {
	if (stage == NULL)
		return;
	/* If they cannot be saved, the lock's text stays, and the next user tries again. */
	if (stage->lock >= 0 &&
	    bases_save(&stage->bases, stage->upper, &stage->trees, &(struct error){0}))
		(void)!ftruncate(stage->lock, 0);
	release(stage);
}

/* It loses its name first, so that a kill leaves no half of a stage. */
bool stage_remove(struct stage *stage, struct error *err) {
	auto_close int parent =
		directory_open(AT_FDCWD, path_parent(&stage->arena, stage->directory));
	const char *doomed = arena_printf(&stage->arena, ".%s", stage->name);
	bool removed = (tree_remove_at(parent, doomed) &&
			renameat(parent, stage->name, parent, doomed) == 0 &&
			tree_remove_at(parent, doomed)) ||
		       fail(stage, "remove", err);

	release(stage);
	return removed;
}

void stage_note_working_directory(struct stage *stage, const struct places *places) {
	const char *known = stage_working_directory(&stage->arena, places, stage->name);

	if (text_equal(known, places->working) ||
	    (known != NULL && path_within(places->working, known) &&
	     file_type(stage->bases.file) != 0))
		return;
	unlink(part(stage, "working"));
	(void)!symlink(places->working, part(stage, "working"));
}

static bool lies_in_any(const char *path, const strings *trees) {
	vec_each (tree, trees)
		if (path_within(path, *tree))
			return true;
	return false;
}

bool stage_add_trees(struct stage *stage, const strings *roots, struct error *err) {
	struct arena *arena = &stage->arena;
	strings all = strings_copy(arena, &stage->trees);
	auto_buffer struct buffer text = {0};

	vec_each (root, roots)
		if (!lies_in_any(*root, &stage->trees))
			vec_push(arena, &all, arena_strdup(arena, *root));
	if (all.count == stage->trees.count)
		return true;
	strings_sort(&all);
	stage->trees = (strings){0};
	vec_each (root, &all) {
		if (lies_in_any(*root, &stage->trees))
			continue;
		vec_push(arena, &stage->trees, *root);
		buffer_add_field(&text, *root);
	}
	return file_replace(part(stage, "trees"), text.data, text.length, 0600, err);
}

const char *stage_path(struct arena *arena, const struct stage *stage, const char *path) {
	return arena_printf(arena, "%s%s", stage->upper, path);
}
