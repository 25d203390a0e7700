/*
 * checkout.c: naming the files that git could not update, since commands cannot write them.
 *
 * "git switch" goes on past such a file and succeeds. The old content then looks like an edit, and
 * the next "git commit -a" reverts the branch's change. HEAD's reflog shows both.
 */
#include "engine/run/git/checkout.h"

#include "engine/changes/left_behind.h"
#include "engine/git/attempt.h"
#include "engine/git/entries.h"
#include "engine/git/index.h"
#include "engine/policy/unprotect.h"
#include "engine/settings/dialect.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_MOVES = 2000, MAX_EARLIER_MOVES = 50 };

/* A file that commands cannot write, and that a checkout has changed since its last commit. */
struct passed_file {
	const char *name;
	strings versions; /* that those checkouts replaced; "" for its absence */
	time_t time;
	bool in_this_run, removed;
};

struct inspection {
	struct arena *arena;
	struct report *report;
	const struct paths *paths;
	const char *root;
	struct map files; /* by name */
	strings names;
	strings told; /* the paths that the user has been told of */
	struct map named;
	left_files left;
};

static struct timespec changed_at(const char *path) {
	struct stat info;

	return lstat(path, &info) == 0 ? info.st_ctim : (struct timespec){0};
}

static bool is_later(struct timespec a, struct timespec b) {
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

checkout_marks checkouts_mark(struct paths *paths) {
	checkout_marks marks = {0};

	vec_each (git, &paths->git.repositories)
		if (git->root != NULL && !dialect_of(paths->settings->options)->standalone &&
		    paths_state(paths, git->directory).access == ACCESS_WRITABLE)
			vec_push(&paths->arena, &marks,
				 (struct checkout_mark){
					 git, changed_at(git->directory),
					 git_reflog_size(&paths->arena, git->directory)});
	return marks;
}

static const char *path_of(const struct inspection *inspection, const char *name) {
	return path_join(inspection->arena, inspection->root, name);
}

static bool is_locked(const struct inspection *inspection, const char *name) {
	return paths_state(inspection->paths, path_of(inspection, name)).access != ACCESS_WRITABLE;
}

static const char *outside(const struct inspection *inspection, const char *words,
			   const char *name) {
	return left_behind_command(inspection->arena, &inspection->paths->settings->places,
				   inspection->root, words, name);
}

/* "cordon changes" touches no file that is hidden, masked or denied by an entry. */
static bool can_be_reviewed(const struct inspection *inspection, const char *name) {
	struct path_state state = paths_state(inspection->paths, path_of(inspection, name));

	return state.access == ACCESS_READONLY &&
	       (state.denied == NULL || state.denied->entry == NULL);
}

static const char *avoidance(const struct inspection *inspection, const char *path) {
	struct path_state state = paths_state(inspection->paths, path);

	if (state.access == ACCESS_READONLY && state.granted == NULL)
		return ", or make the whole work tree writable: set cordon.writableRoot to "
		       "\"repository\"";

	const char *entry = unprotect_entry_for(inspection->arena, inspection->paths, path);
	return entry != NULL ? arena_printf(inspection->arena,
					    ", or add \"%s\" to cordon.unprotect", entry)
			     : "";
}

static void name_file(struct inspection *inspection, const char *name, const char *what,
		      const char *cure) {
	const char *path = path_of(inspection, name);

	if (!map_mark(inspection->arena, &inspection->named, name))
		return;
	vec_push(inspection->arena, &inspection->told, path);
	report_warning(
		inspection->report, path,
		"git could not update %s, which commands cannot write, %s; outside the sandbox, %s",
		places_shorten(inspection->arena, &inspection->paths->settings->places, path), what,
		cure);
}

/* entry is NULL for a file that the checkout would have removed. */
static void name_stale(struct inspection *inspection, const char *name,
		       const struct git_entry *entry) {
	struct arena *arena = inspection->arena;
	const struct passed_file *file = map_get(&inspection->files, name);

	if (map_get(&inspection->named, name) == NULL)
		vec_push(arena, &inspection->left,
			 (struct left_file){name,
					    entry != NULL
						    ? arena_printf(arena, "%o %s", entry->stat.mode,
								   entry->object)
						    : "",
					    file != NULL ? file->versions : (strings){0}});
	name_file(inspection, name,
		  "so it is left behind, and the next `git add -A` would undo the change",
		  arena_printf(arena, "%ssave any edit of yours to it, and finish with: %s",
			       can_be_reviewed(inspection, name)
				       ? "review it with `cordon changes`, or "
				       : "",
			       outside(inspection, entry == NULL ? "clean -fx" : "restore", name)));
}

static void take_checkout(struct inspection *inspection, const struct git_change *change,
			  time_t time, bool in_this_run) {
	struct arena *arena = inspection->arena;
	struct passed_file *file = map_get(&inspection->files, change->name);

	if (file == NULL) {
		file = arena_new(arena, struct passed_file);
		map_put(arena, &inspection->files, change->name, file);
		vec_push(arena, &inspection->names, change->name);
	}
	vec_push(arena, &file->versions, change->before ?: "");
	*file = (struct passed_file){change->name, file->versions, time, in_this_run,
				     change->after == NULL};
}

/* The user may have put an old version back on purpose, but that would show in the file's time. */
static void take_commit(struct inspection *inspection, const struct git_move *move,
			const struct git_change *change, bool in_this_run) {
	struct arena *arena = inspection->arena;
	struct passed_file *file = map_get(&inspection->files, change->name);

	if (file == NULL)
		return;
	if (in_this_run && strings_contain(&file->versions, change->after ?: "") &&
	    (file->in_this_run || changed_at(path_of(inspection, file->name)).tv_sec <= file->time))
		name_file(inspection, file->name,
			  arena_printf(arena, "and its old state was swept into commit %.12s",
				       move->to),
			  arena_printf(arena, "take that back with this and a commit: %s",
				       outside(inspection,
					       arena_printf(arena, "restore -SW --source=%.12s",
							    move->from),
					       file->name)));
	*file = (struct passed_file){file->name};
}

static void take_moves(struct inspection *inspection, const git_moves *moves, bool in_this_run) {
	vec_each (move, moves)
		vec_each (change, &move->changes) {
			if (move->kind == GIT_MOVE_CHECKOUT && is_locked(inspection, change->name))
				take_checkout(inspection, change, move->time, in_this_run);
			else if (move->kind == GIT_MOVE_COMMIT)
				take_commit(inspection, move, change, in_this_run);
		}
}

static bool commits_locked_file(const struct inspection *inspection, const git_moves *moves) {
	vec_each (move, moves)
		vec_each (change, &move->changes)
			if (move->kind == GIT_MOVE_COMMIT && is_locked(inspection, change->name))
				return true;
	return false;
}

/*
 * A merge that is not committed yet has not moved HEAD. It goes on past a file that it cannot
 * remove.
 */
static void take_open_merge(struct inspection *inspection, const struct checkout_mark *mark) {
	strings signs = strings_split(inspection->arena, "MERGE_MSG SQUASH_MSG", " ");
	git_changes staged = {0};

	vec_each (sign, &signs)
		if (is_later(changed_at(path_join(inspection->arena, mark->git->directory, *sign)),
			     mark->changed))
			staged = git_compare(inspection->arena, inspection->root, "diff-index",
					     "--cached HEAD");
	vec_each (change, &staged)
		if (change->after == NULL && is_locked(inspection, change->name))
			take_checkout(inspection, change, 0, true);
}

/*
 * Git remembers no inode of a file that it has not written, until it finds that the content is
 * right.
 */
static strings find_unwritten(struct inspection *inspection, struct map *tracked) {
	struct arena *arena = inspection->arena;
	git_entries listed = {0};
	strings unwritten = {0};
	struct error err;

	git_entries_recall(arena, NULL, inspection->root, &inspection->names, &listed, &err);
	vec_each (entry, &listed) {
		map_put(arena, tracked, entry->name, entry);
		if (entry->stat.inode == 0 && !entry->skipped &&
		    entry->stat.mode != GIT_MODE_SUBMODULE && is_locked(inspection, entry->name))
			vec_push(arena, &unwritten, entry->name);
	}
	return git_modified_among(arena, inspection->root, &unwritten);
}

static void name_left_behind(struct inspection *inspection, bool has_reflog) {
	struct map tracked = {0};
	strings unwritten = find_unwritten(inspection, &tracked);

	vec_each (name, &unwritten) {
		const struct passed_file *file = map_get(&inspection->files, *name);

		if (!has_reflog || (file != NULL && file->in_this_run))
			name_stale(inspection, *name, map_get(&tracked, *name));
	}
	vec_each (name, &inspection->names) {
		const struct passed_file *file = map_get(&inspection->files, *name);
		mode_t type = file_type(path_of(inspection, *name));

		if (file->in_this_run && file->removed && type != 0 && !S_ISDIR(type) &&
		    map_get(&tracked, *name) == NULL)
			name_stale(inspection, *name, NULL);
	}
}

static void name_obstacles(struct inspection *inspection) {
	git_changes changes = git_attempted_changes(inspection->arena, inspection->root,
						    inspection->report->command);

	vec_each (change, &changes)
		if (change->after != NULL && is_locked(inspection, change->name))
			name_file(inspection, change->name,
				  "so it cannot finish, and may have changed other files already",
				  "put those back (`git status` lists them), and run it again");
}

static void inspect(struct inspection *inspection, const struct checkout_mark *mark, off_t size) {
	struct arena *arena = inspection->arena;
	const char *directory = mark->git->directory;
	/* "git gc" may have shortened it. */
	off_t start = mark->reflog_size >= 0 && mark->reflog_size <= size ? mark->reflog_size : 0;
	git_moves moves = git_moves_read(arena, directory, start, size, MAX_MOVES);
	struct error err;

	if (git_moves_compare(arena, inspection->root, &moves, &err) == GIT_FAILED)
		report_warning(
			inspection->report, inspection->root,
			"cannot tell whether git left a protected file behind in %s: %s; see "
			"`git status` outside the sandbox",
			inspection->root, err.text);
	if (commits_locked_file(inspection, &moves)) {
		git_moves earlier = git_moves_read(arena, directory, 0, start, MAX_EARLIER_MOVES);

		git_moves_compare(arena, inspection->root, &earlier, &err);
		take_moves(inspection, &earlier, false);
	}
	take_moves(inspection, &moves, true);
	take_open_merge(inspection, mark);
	if (inspection->names.count > 0 || size < 0)
		name_left_behind(inspection, size >= 0);
	if (!left_behind_record(&inspection->paths->settings->places, inspection->root,
				&inspection->left, &err))
		report_warning(
			inspection->report, inspection->root,
			"`cordon changes` will not list the files that git left behind in %s: %s",
			inspection->root, err.text);
	if (text_equal(inspection->root, inspection->paths->settings->places.git.root) &&
	    inspection->names.count + inspection->told.count == 0)
		name_obstacles(inspection);
}

/* Each line has the advice that fits every file, so the one with no more is said only alone. */
static void advise(const struct inspection *inspection) {
	bool has_setting = false;

	vec_each (path, &inspection->told)
		has_setting |= avoidance(inspection, *path)[0] != '\0';
	vec_each (path, &inspection->told) {
		const char *setting = avoidance(inspection, *path);

		if (setting[0] != '\0' || !has_setting)
			report_warning(
				inspection->report, *path,
				"to avoid that, run such a checkout, merge or rebase outside "
				"the sandbox%s",
				setting);
	}
}

void checkouts_inspect(struct report *report, const struct paths *paths,
		       const checkout_marks *marks) {
	vec_each (mark, marks) {
		auto_arena struct arena arena = {0};
		struct inspection inspection = {&arena, report, paths, mark->git->root};
		off_t size = git_reflog_size(&arena, mark->git->directory);

		if (size == mark->reflog_size &&
		    !is_later(changed_at(mark->git->directory), mark->changed))
			continue;
		inspect(&inspection, mark, size);
		advise(&inspection);
	}
}
