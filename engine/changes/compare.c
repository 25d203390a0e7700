/* compare.c: finding how a stage differs from the host, by walking the two side by side. */
#include "engine/changes/compare.h"

#include <string.h>

#include "engine/changes/fingerprint.h"
#include "engine/changes/risk.h"
#include "engine/changes/staged.h"
#include "engine/changes/staged_git.h"
#include "engine/changes/upper.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"

enum { MAX_LEVELS = 200, CHUNK = 32768 };

struct comparison {
	struct review *review; /* NULL to count only */
	struct stage *stage;
	struct index_bases indexes;
	bool tidies, left_opaque;
	bool skips_earlier; /* a file that an earlier use has tidied counts as a change, unseen */
	size_t found;
};

/* One path, and what it takes over from the directories above it. */
struct entry_pair {
	const char *path, *name;
	int staged_parent, host_parent; /* -1 where that side has no directory */
	struct stat staged, host;
	uint64_t seen;

	unsigned depth;
	bool covers; /* what the stage lacks here is removed */
	bool conflict;
	unsigned founding_depth; /* a change at this depth makes a git directory of what was none */
	const char *barred, *fold, *unit, *new_tree, *git_directory;
};

static bool has_same_bytes(const struct entry_pair *at) {
	auto_close int ours = tree_open_at(at->staged_parent, at->name);
	auto_close int theirs = openat(at->host_parent, at->name,
				       O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char a[CHUNK];
	char b[CHUNK];
	ssize_t size;

	while ((size = read(ours, a, sizeof(a))) > 0)
		if (read(theirs, b, (size_t)size) != size || memcmp(a, b, (size_t)size) != 0)
			return false;
	return size == 0;
}

static bool has_same_target(const struct entry_pair *at) {
	auto_arena struct arena arena = {0};
	const char *staged = path_link_text_at(&arena, at->staged_parent, at->name);

	return staged != NULL &&
	       text_equal(staged, path_link_text_at(&arena, at->host_parent, at->name));
}

/* A set-id bit is never applied, so gaining one is no change. */
static bool has_same_mode(const struct entry_pair *at) {
	return (at->staged.st_mode & (at->host.st_mode | (mode_t) ~(S_ISUID | S_ISGID))) ==
	       at->host.st_mode;
}

static bool is_same(const struct entry_pair *at) {
	mode_t mode = at->staged.st_mode;

	if (!has_same_mode(at))
		return false;
	if (S_ISLNK(mode))
		return has_same_target(at);
	return !S_ISREG(mode) || (at->staged.st_size == at->host.st_size && has_same_bytes(at));
}

static bool host_changed(const struct comparison *comparison, const struct entry_pair *at) {
	return bases_differ(&comparison->stage->bases, at->path,
			    at->host.st_mode != 0 ? &at->host : NULL);
}

enum difference { SAME, DIFFERENT, IN_CONFLICT };

/* An index counts by its entries, since "git status" rewrites it on either side. */
static enum difference compare(struct comparison *comparison, const struct entry_pair *at) {
	uint64_t host =
		at->git_directory != NULL ? fingerprint_index(at->host_parent, at->name) : 0;

	if (host == 0)
		return is_same(at) ? SAME : host_changed(comparison, at) ? IN_CONFLICT : DIFFERENT;
	if (index_base(&comparison->indexes, at->path) == 0 && !host_changed(comparison, at))
		index_base_set(&comparison->indexes, at->path, host);

	uint64_t base = index_base(&comparison->indexes, at->path);
	uint64_t staged = fingerprint_index(at->staged_parent, at->name);
	if (staged == host || (staged == base && base != 0))
		return SAME;
	return host == base ? DIFFERENT : IN_CONFLICT;
}

static const char *keep(struct comparison *comparison, const char *text) {
	return comparison->review != NULL ? arena_strdup(&comparison->review->arena, text) : text;
}

static const char *judge(const struct review *review, const struct entry_pair *at) {
	if (at->founding_depth != 0 && at->depth == at->founding_depth)
		return "a new git directory, whose configuration and hooks git obeys";
	return risks_judge(review->risks, &(struct risk_case){at->path, S_ISLNK(at->staged.st_mode),
							      at->new_tree, at->git_directory});
}

/* Returns its detail, or NULL if the comparison only counts. */
static struct staged_detail *add_change(struct comparison *comparison, struct entry_pair *at,
					bool conflict) {
	struct review *review = comparison->review;
	mode_t staged = at->staged.st_mode;
	mode_t host = at->host.st_mode;
	const struct stat *shown = staged != 0 ? &at->staged : &at->host;

	comparison->found++;
	if (review == NULL)
		return NULL;
	review_progress(review, WORK_LISTING, comparison->found, 0);

	struct staged_detail *detail = arena_new(&review->arena, struct staged_detail);
	*detail = (struct staged_detail){staged, host, at->seen};
	vec_push(&review->arena, &review->changes,
		 (struct pending_change){&stage_source, keep(comparison, at->path),
					 .kind = host == 0 && staged != 0   ? CHANGE_ADDED
						 : staged == 0 && host != 0 ? CHANGE_DELETED
									    : CHANGE_MODIFIED,
					 .risk = judge(review, at),
					 .barred = at->barred ?: risks_bar(review->risks, at->path),
					 .conflict = conflict || at->conflict,
					 .is_directory = S_ISDIR(shown->st_mode),
					 .size = S_ISREG(shown->st_mode) ? (uint64_t)shown->st_size
									 : 0,
					 .fold = at->fold, .unit = at->unit, .detail = detail});
	return detail;
}

static void add_unreadable(struct comparison *comparison, struct entry_pair *at) {
	at->barred = errno == ENAMETOOLONG ? "it lies too deep" : "it cannot be read";
	add_change(comparison, at, false);
}

static void visit(struct comparison *comparison, struct entry_pair *at);

static void visit_children(struct comparison *comparison, struct arena *arena,
			   const struct entry_pair *at, const strings *names, int staged,
			   int host) {
	vec_each (name, names) {
		struct entry_pair child = *at;

		if (name > names->items && text_equal(name[0], name[-1]))
			continue;
		child.path = path_join(arena, at->path, *name);
		child.name = *name;
		child.staged_parent = staged;
		child.host_parent = host;
		child.depth++;
		visit(comparison, &child);
	}
}

/* Sets what a directory means for itself and for all in it. */
static void classify(struct comparison *comparison, struct entry_pair *at, int staged, int host) {
	bool merges = staged >= 0 && host >= 0;
	bool changes_type = !merges && at->staged.st_mode != 0 && at->host.st_mode != 0;

	at->path = keep(comparison, at->path);
	if (at->git_directory == NULL &&
	    (text_equal(at->name, ".git") || staged_is_git_directory(staged, host))) {
		at->git_directory = at->path;
		if (staged >= 0 && !staged_is_git_directory(-1, host))
			at->founding_depth = at->depth + (host >= 0);
	}
	if (at->unit == NULL && (changes_type || at->git_directory != NULL))
		at->unit = at->path;
	if (at->fold == NULL && (!merges || at->unit != NULL))
		at->fold = at->path;
	if (at->new_tree == NULL && at->host.st_mode == 0)
		at->new_tree = at->path;
}

static void find_cover(struct comparison *comparison, struct entry_pair *at,
		       const struct tree_directory *staged, const struct tree_directory *host) {
	/* A renamed directory is opaque, and would remove whatever is applied to its new place. */
	if (host->fd < 0 && comparison->tidies && !upper_clear_opaque(staged))
		comparison->left_opaque = true;
	at->covers = host->fd >= 0 && (at->covers || staged->fd < 0 || upper_is_opaque(staged));
	if (!at->covers || staged->fd < 0 || !comparison->tidies || comparison->left_opaque)
		return;
	at->covers = !upper_make_transparent(comparison->stage, at->path, staged, host);
	comparison->left_opaque = at->covers;
}

static struct tree_directory enter(int parent, const char *name, mode_t mode,
				   enum tree_access access) {
	return S_ISDIR(mode) ? tree_enter(parent, name, access) : NO_DIRECTORY;
}

/* At least one side has a directory. */
static void visit_directory(struct comparison *comparison, struct entry_pair *at) {
	auto_arena struct arena arena = {0};
	auto_leave struct tree_directory staged =
		enter(at->staged_parent, at->name, at->staged.st_mode,
		      comparison->tidies ? TREE_WRITE : TREE_READ);
	auto_leave struct tree_directory host =
		enter(at->host_parent, at->name, at->host.st_mode, TREE_READ);
	strings names = {0};

	if ((staged.fd >= 0) != S_ISDIR(at->staged.st_mode) ||
	    (host.fd >= 0) != S_ISDIR(at->host.st_mode)) {
		add_unreadable(comparison, at);
		return;
	}
	classify(comparison, at, staged.fd, host.fd);
	find_cover(comparison, at, &staged, &host);
	if ((staged.fd >= 0 && !tree_list(&arena, &staged, &names)) ||
	    (at->covers && !tree_list(&arena, &host, &names))) {
		add_unreadable(comparison, at);
		return;
	}
	if (at->depth == 0 && host.fd < 0)
		at->barred = "the directory that was staged is gone";

	bool conflict = !is_same(at) && host_changed(comparison, at);
	struct staged_detail *detail = !is_same(at) ? add_change(comparison, at, conflict) : NULL;
	size_t found = comparison->found;
	if (detail != NULL && host.fd < 0) { /* nothing in it can come without it */
		at->conflict |= conflict;
		at->barred =
			comparison->review->changes.items[comparison->review->changes.count - 1]
				.barred;
	}
	visit_children(comparison, &arena, at, &names, staged.fd, host.fd);
	if (detail != NULL)
		detail->below = comparison->found - found;
}

/* A directory that only lies on the way to a change takes on the host's later mode. */
static void follow_mode(struct comparison *comparison, struct entry_pair *at) {
	if (has_same_mode(at) ||
	    !bases_had_mode(&comparison->stage->bases, at->path, at->staged.st_mode))
		return;
	at->staged.st_mode = at->host.st_mode;
	if (comparison->tidies && tree_set_mode_at(at->staged_parent, at->name, at->host.st_mode))
		bases_renew(&comparison->stage->bases, at->path);
}

static bool is_too_deep(const struct comparison *comparison, const struct entry_pair *at) {
	errno = ENAMETOOLONG;
	return at->depth > MAX_LEVELS ||
	       strlen(comparison->stage->upper) + strlen(at->path) >= PATH_MAX - NAME_MAX;
}

static void visit(struct comparison *comparison, struct entry_pair *at) {
	bool known = tree_stat_at(at->staged_parent, at->name, &at->staged);

	if (known && comparison->skips_earlier && S_ISREG(at->staged.st_mode) &&
	    at->git_directory == NULL && bases_predate(&comparison->stage->bases, &at->staged)) {
		comparison->found++;
		return;
	}
	if (!known || !tree_stat_at(at->host_parent, at->name, &at->host) ||
	    is_too_deep(comparison, at)) {
		add_unreadable(comparison, at);
		return;
	}

	/* Neither a device nor a socket is ever applied. Nor is a placeholder the host's own. */
	mode_t mode = at->staged.st_mode;
	if (S_ISCHR(mode) || S_ISBLK(mode) || S_ISSOCK(mode))
		at->staged.st_mode = 0;
	at->seen = fingerprint_inode(&at->host);
	if ((S_ISSOCK(at->host.st_mode) || (at->host.st_mode & S_ISVTX)) &&
	    is_placeholder(at->path))
		at->host.st_mode = 0;
	if (S_ISDIR(at->staged.st_mode) && S_ISDIR(at->host.st_mode))
		follow_mode(comparison, at);
	if (S_ISDIR(at->staged.st_mode) || S_ISDIR(at->host.st_mode)) {
		visit_directory(comparison, at);
		return;
	}

	enum difference difference = compare(comparison, at);
	if (difference != SAME)
		add_change(comparison, at, difference == IN_CONFLICT);
	else if (comparison->tidies && !at->covers)
		unlinkat(at->staged_parent, at->name, 0);
}

static void compare_trees(struct comparison *comparison) {
	struct stage *stage = comparison->stage;

	comparison->indexes.stage = stage;
	comparison->tidies = stage->lock >= 0;
	vec_each (tree, &stage->trees) {
		const char *path = stage_path(&stage->arena, stage, *tree);

		if (!tree_exists(path))
			continue;

		auto_leave struct tree_directory staged = tree_enter_parent(path, TREE_READ);
		auto_leave struct tree_directory host = tree_enter_parent(*tree, TREE_READ);
		visit(comparison,
		      &(struct entry_pair){*tree, path_name(*tree), staged.fd, host.fd});
	}
	if (comparison->tidies)
		index_bases_save(&comparison->indexes);
}

bool stage_compare(struct review *review, struct stage *stage) {
	struct comparison comparison = {review, stage};

	compare_trees(&comparison);
	return !comparison.left_opaque;
}

bool stage_tidy(struct stage *stage) {
	struct comparison comparison = {NULL, stage};

	compare_trees(&comparison);
	return comparison.found > 0;
}

bool stage_tidy_latest(struct stage *stage) {
	struct comparison comparison = {NULL, stage, .skips_earlier = true};

	compare_trees(&comparison);
	return comparison.found > 0;
}
