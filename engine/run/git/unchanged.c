/*
 * unchanged.c: making hidden and masked files look unchanged to the command's git.
 *
 * Git does not open a file that has the size and time of its index entry, so a hidden file's cover
 * gets those. A mask has its own size, which the entry gets until the command ends; should the
 * entry change meanwhile, a clean filter answers with the entry's content. The skip-worktree bit
 * would be simpler, but would blind the host's git too, and for good after a crash. What is changed
 * in the index here never hides an edit from that git.
 */
#include "engine/run/git/unchanged.h"

#include <string.h>

#include "engine/git/restat.h"
#include "engine/policy/tracked.h"
#include "engine/run/environment.h"
#include "engine/settings/dialect.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/tree.h"

/* No real file has these times, so the host's git reads the file of such an entry. */
enum { TIME_OF_TRUE_SIZE = 1, TIME_OF_FALSE_SIZE = 2 };
enum { MAX_ATTRIBUTES = 1 << 20 };

#define CONFIG_FILE "/dev/cordon-gitconfig"

/* A likeness cannot have the inode, owner or ctime of the file that it stands for. */
static const char config[] = "[core]\n"
			     "\tcheckStat = minimal\n"
			     "\ttrustCtime = false\n"
			     "[filter \"cordon-masked\"]\n"
			     "\tclean = git cat-file blob :0:%f\n"
			     "\tsmudge = cat\n"
			     "\trequired = true\n";

static void warn(struct paths *paths, const struct repository *git, const char *cause,
		 const char *cure) {
	paths_add_gap(paths, cure[0] != '\0' ? cure : "commit only files that you name",
		      "git may take the hidden or masked files in %s for changed: %s", git->root,
		      cause);
}

static bool can_write(struct arena *arena, const struct paths *paths, const char *directory,
		      const char *name) {
	enum access state = paths_state(paths, path_join(arena, directory, name)).access;

	return (state == ACCESS_WRITABLE || state == ACCESS_STAGED) && access(directory, W_OK) == 0;
}

/* A line of gitattributes for just that file. */
static void add_attribute(struct arena *arena, struct buffer *lines, const char *name) {
	buffer_add_text(lines, "\n\"/");
	for (const char *each = glob_escape(arena, name); *each != '\0'; each++)
		buffer_printf(lines, strchr("\"\\\n\r\t", *each) != NULL ? "\\%03o" : "%c", *each);
	buffer_add_text(lines, "\" filter=cordon-masked -text -ident -working-tree-encoding\n");
}

/*
 * Only info/attributes outranks a project's own filter, such as git-crypt's. Only what exists can
 * be covered on the host, so an empty one is left there for good.
 */
static bool filter_masked(struct paths *paths, const struct covered_checkout *checkout) {
	struct arena *arena = &paths->arena;
	const char *path = path_join(arena, checkout->git.common, "info/attributes");
	struct path_state state = paths_state(paths, path);
	auto_buffer struct buffer lines = {0};

	if (state.access == ACCESS_WRITABLE) {
		auto_close int common = directory_open(AT_FDCWD, checkout->git.common);

		mkdirat(common, "info", 0777);
		file_create_empty(path);
	}
	auto_close int fd = path_open_exact(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);

	bool made_up = paths->stage != NULL && fd < 0 && errno == ENOENT;
	if (!made_up && (fd < 0 || !S_ISREG(file_type(path))))
		return false;
	if (state.access == ACCESS_MASKED) /* for another worktree */
		buffer_add(&lines, state.special->content, state.special->content_size);
	else if (!paths_show(paths, path) || (!made_up && !fd_read_all(fd, &lines, MAX_ATTRIBUTES)))
		return false;
	vec_each (entry, &checkout->masked)
		add_attribute(arena, &lines, entry->name);
	paths_add_content(paths, path, buffer_copy(arena, &lines));
	return true;
}

static void add_likeness(struct plan *plan, struct arena *arena, const struct repository *git,
			 const struct git_restat *wanted) {
	mode_t mode = wanted->entry.stat.mode;

	vec_push(
		arena, &plan->likenesses,
		(struct likeness){path_join(arena, git->root, wanted->entry.name),
				  {mode == GIT_MODE_SUBMODULE ? S_IFDIR : mode & (S_IFMT | S_IXUSR),
				   wanted->size, wanted->mtime}});
}

/* Git reads a file whose entry has no size, or is as new as the index; here it cannot. */
static struct git_restat settle(const struct git_entry *entry, time_t index_time) {
	struct git_restat wanted = {*entry, entry->stat.mtime, entry->stat.size};

	if (entry->unmerged || entry->stat.mode == GIT_MODE_SUBMODULE)
		return wanted;
	if (wanted.size == 0 && !git_entry_is_empty(entry))
		return (struct git_restat){*entry, TIME_OF_FALSE_SIZE, 1};
	if (wanted.mtime >= index_time)
		wanted.mtime = TIME_OF_TRUE_SIZE;
	return wanted;
}

static void note_if_new(struct arena *arena, git_restats *changes,
			const struct git_restat *wanted) {
	if (wanted->mtime != wanted->entry.stat.mtime || wanted->size != wanted->entry.stat.size)
		vec_push(arena, changes, *wanted);
}

/* The stage's own copy of the git directory, if it has an index there; or NULL. */
static const char *staged_git_directory(struct arena *arena, const struct paths *paths,
					const struct repository *git) {
	const char *directory = arena_printf(arena, "%s%s", paths->stage->changes, git->directory);
	struct stat index;

	return tree_stat(path_join(arena, directory, "index"), &index) && S_ISREG(index.st_mode)
		       ? directory
		       : NULL;
}

/* The host's index stays as it is. Until the stage has one, the command sees a changed copy. */
static bool restat_staged(struct plan *plan, struct paths *paths, const struct repository *git,
			  const git_restats *wanted, bool differs, struct error *err) {
	struct arena *arena = &paths->arena;
	const char *staged = staged_git_directory(arena, paths, git);
	const char *copy =
		arena_printf(arena, "%s/git%zu", paths->stage->work, plan->stage.substitutes.count);

	if (staged != NULL || !differs)
		return staged == NULL || git_restat_copy(staged, staged, wanted, err);
	tree_remove(copy);
	make_directories(copy, 0700);
	if (!git_restat_copy(git->directory, copy, wanted, err))
		return false;
	vec_push(arena, &plan->stage.substitutes,
		 (struct substitute){path_join(arena, git->directory, "index"),
				     path_join(arena, copy, "index")});
	return true;
}

static void disguise(struct plan *plan, struct paths *paths,
		     const struct covered_checkout *checkout) {
	struct arena *arena = &paths->arena;
	const struct repository *git = &checkout->git;
	bool writable = can_write(arena, paths, git->directory, "index");
	git_restats hidden = {0};
	git_restats masked = {0};
	git_restats all = {0};
	struct stat index = {0};
	struct error err;

	stat(path_join(arena, git->directory, "index"), &index);
	vec_each (entry, &checkout->hidden) {
		struct git_restat wanted = settle(entry, index.st_mtime);

		add_likeness(plan, arena, git, &wanted);
		vec_push(arena, &all, wanted);
		note_if_new(arena, &hidden, &wanted);
	}
	vec_each (entry, &checkout->masked) {
		const struct path_rule *mask =
			paths_state(paths, path_join(arena, git->root, entry->name)).special;
		struct git_restat wanted = {*entry, TIME_OF_FALSE_SIZE,
					    (uint32_t)mask->content_size};

		add_likeness(plan, arena, git, &wanted);
		vec_push(arena, &all, wanted);
		note_if_new(arena, &masked, &wanted);
	}
	if (!writable)
		return;
	if (checkout->masked.count > 0 && !filter_masked(paths, checkout))
		warn(paths, git, "its info/attributes is not a plain, readable file", "");
	if (paths->stage != NULL
		    ? !restat_staged(plan, paths, git, &all, hidden.count + masked.count > 0, &err)
		    : !git_restat(git->directory, &hidden, &err) ||
			      !git_restat(git->directory, &masked, &err))
		warn(paths, git, err.text, err.cure);
}

void unchanged_prepare(struct plan *plan, struct paths *paths) {
	struct arena *arena = &paths->arena;

	if (dialect_of(paths->settings->options)->standalone)
		return;

	covered_checkouts checkouts = tracked_find_covered(arena, paths);
	vec_each (checkout, &checkouts) {
		if (checkout->failure != NULL)
			warn(paths, &checkout->git, checkout->failure, "");
		disguise(plan, paths, checkout);
		paths_add_content(paths, CONFIG_FILE, config);
		environment_configure_git(arena, &plan->environment,
					  arena_printf(arena, "includeIf.gitdir:%s.path",
						       glob_escape(arena, checkout->git.directory)),
					  CONFIG_FILE);
	}
}

/* The host's git would call such a file modified without reading it. */
static void forget_false_sizes(struct arena *arena, struct report *report,
			       const struct repository *git, const git_entries *listed) {
	git_restats changes = {0};
	struct error err;

	vec_each (entry, listed)
		if (entry->stat.mtime == TIME_OF_FALSE_SIZE)
			vec_push(arena, &changes,
				 (struct git_restat){*entry, TIME_OF_TRUE_SIZE, 0});
	if (!git_restat(git->directory, &changes, &err))
		report_warning(report, git->root,
			       "git may list hidden or masked files in %s as modified: %s; if `git "
			       "diff` shows no change in one, `git add` it",
			       git->root, err.text);
}

/* The list is of the host's index, which has no false size. So reset each that may have one. */
static void forget_staged_sizes(struct arena *arena, const struct paths *paths,
				const struct covered_checkout *checkout) {
	const char *staged = staged_git_directory(arena, paths, &checkout->git);
	git_restats changes = {0};

	vec_each (entry, &checkout->hidden)
		if (entry->stat.size == 0)
			vec_push(arena, &changes,
				 (struct git_restat){*entry, TIME_OF_TRUE_SIZE, 0});
	vec_each (entry, &checkout->masked)
		vec_push(arena, &changes, (struct git_restat){*entry, TIME_OF_TRUE_SIZE, 0});
	if (staged != NULL)
		git_restat_copy(staged, staged, &changes, &(struct error){0});
}

void unchanged_finish(struct report *report, const struct plan *plan, const struct paths *paths) {
	auto_arena struct arena arena = {0};
	bool needed = false;

	vec_each (likeness, &plan->likenesses)
		needed |= likeness->looks.mtime == TIME_OF_FALSE_SIZE;
	if (!needed)
		return;

	covered_checkouts checkouts = tracked_find_covered(&arena, paths);
	vec_each (checkout, &checkouts) {
		if (!can_write(&arena, paths, checkout->git.directory, "index"))
			continue;
		if (paths->stage != NULL) {
			forget_staged_sizes(&arena, paths, checkout);
			continue;
		}
		forget_false_sizes(&arena, report, &checkout->git, &checkout->hidden);
		forget_false_sizes(&arena, report, &checkout->git, &checkout->masked);
	}
}
