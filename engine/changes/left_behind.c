/*
 * left_behind.c: the files that a checkout could not update, as a source of changes.
 *
 * A record names the object that the index held at the end of the run. So a later command can
 * withdraw the change, by changing the index, but cannot make it another after it was reviewed.
 */
#include "engine/changes/left_behind.h"

#include <string.h>

#include "engine/changes/diff.h"
#include "engine/changes/fingerprint.h"
#include "engine/changes/records.h"
#include "engine/changes/risk.h"
#include "engine/changes/rollback.h"
#include "engine/changes/transaction.h"
#include "engine/git/entries.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"
#include "platform/tree.h"

struct left_detail {
	const char *root, *name;
	mode_t mode; /* git's; 0 for no file */
	const char *object;
	uint64_t seen;
};

bool left_behind_record(const struct places *places, const char *root, const left_files *files,
			struct error *err) {
	auto_arena struct arena arena = {0};
	auto_json cJSON *edits = cJSON_CreateObject();

	vec_each (file, files) {
		cJSON *record = cJSON_AddObjectToObject(edits, path_join(&arena, root, file->name));

		cJSON_AddStringToObject(record, "root", root);
		json_put_text(record, "wanted", file->wanted);
		json_put_strings(record, "replaced", &file->replaced);
	}
	if (files->count > MAX_RECORDS)
		return error_set(err, 0, "they are more than %d", MAX_RECORDS);
	return files->count == 0 || records_edit(places, &checkout_source, edits, err);
}

const char *left_behind_command(struct arena *arena, const struct places *places, const char *root,
				const char *words, const char *name) {
	bool here = text_equal(root, places->working);

	return arena_printf(arena, "git%s%s %s -- %s", here ? "" : " -C ",
			    here ? "" : shell_quote(arena, root), words,
			    shell_quote(arena, name[0] == ':' || strpbrk(name, "*?[\\") != NULL
						       ? arena_printf(arena, ":(literal)%s", name)
						       : name));
}

static enum git_result ask(const struct review *review, const char *root, const char *const *words,
			   int input, struct buffer *answer, struct error *err) {
	return git_ask(
		&(struct git_question){words, input, root, review->paths->settings->places.home},
		answer, err);
}

/* As git would store it. NULL if it is no file, or git cannot tell. */
static const char *version_on_disk(struct review *review, const char *root, const char *path,
				   mode_t mode) {
	struct arena *arena = &review->arena;
	const char *target = S_ISLNK(mode) ? path_link_text(arena, path) : NULL;
	const char *option = target != NULL
				     ? "--no-filters"
				     : arena_printf(arena, "--path=%s", path_below(path, root));
	auto_leave struct tree_directory parent = tree_enter_parent(path, TREE_READ);
	auto_close int input = target != NULL ? file_holding(target, strlen(target))
					      : tree_open_at(parent.fd, path_name(path));
	auto_buffer struct buffer answer = {0};

	if (mode == 0)
		return "";
	if (input < 0 || ask(review, root, (const char *[]){"hash-object", "--stdin", option, NULL},
			     input, &answer, &(struct error){0}) != GIT_ANSWERED)
		return NULL;
	return arena_printf(arena, "%s %s",
			    S_ISLNK(mode)    ? "120000"
			    : mode & S_IXUSR ? "100755"
					     : "100644",
			    text_trim(arena, buffer_text(&answer)));
}

static const char *root_of(const cJSON *record) {
	const char *root = json_text_or_empty(record, "root");

	return root[0] == '/' && path_within(record->string, root) ? root : NULL;
}

/* Adds what that checkout's index has for each record, by path. */
static bool read_index(struct arena *arena, const cJSON *records, const char *root,
		       struct map *versions) {
	git_entries listed = {0};
	strings names = {0};

	json_each (record, records)
		if (text_equal(root_of(record), root))
			vec_push(arena, &names, path_below(record->string, root));
	if (git_entries_recall(arena, NULL, root, &names, &listed, &(struct error){0}) !=
	    GIT_ANSWERED)
		return false;
	vec_each (name, &names)
		map_put(arena, versions, path_join(arena, root, *name), "");
	vec_each (entry, &listed)
		map_put(arena, versions, path_join(arena, root, entry->name),
			arena_printf(arena, "%o %s", entry->stat.mode, entry->object));
	return true;
}

static void add_change(struct review *review, const cJSON *record) {
	struct arena *arena = &review->arena;
	const char *path = path_absolute(arena, "/", record->string);
	const char *wanted = arena_strdup(arena, json_text_or_empty(record, "wanted"));
	strings replaced = json_strings(arena, record, "replaced");
	struct left_detail *detail = arena_new(arena, struct left_detail);
	struct stat host;

	tree_stat(path, &host);
	*detail = (struct left_detail){
		arena_strdup(arena, root_of(record)), path_below(path, root_of(record)),
		(mode_t)strtoul(wanted, NULL, 8), strchrnul(wanted, ' '), fingerprint_inode(&host)};
	detail->object += *detail->object == ' ';

	mode_t mode = is_placeholder(path) ? 0 : host.st_mode;
	const char *present = version_on_disk(review, detail->root, path, mode);
	if (text_equal(present, wanted))
		return;
	vec_push(arena, &review->changes,
		 (struct pending_change){
			 &checkout_source, path,
			 .kind = mode == 0	     ? CHANGE_ADDED
				 : detail->mode == 0 ? CHANGE_DELETED
						     : CHANGE_MODIFIED,
			 .risk = risks_judge(review->risks, &(struct risk_case){path})
					 ?: "commands could not write it",
			 .barred = risks_bar_within(review->risks, path),
			 .by_hand = left_behind_command(arena, review->options.viewer, detail->root,
							detail->mode == 0 ? "clean -fx" : "restore",
							detail->name),
			 .conflict = present == NULL || !strings_contain(&replaced, present),
			 .detail = detail});
}

static bool list(struct review *review, struct error *err) {
	auto_json cJSON *records =
		records_load(&review->paths->settings->places, &checkout_source, err);
	struct map roots = {0};
	struct map versions = {0};
	bool complete = true;

	if (records == NULL || !rollback_recover_source(review, &checkout_source, err))
		return false;
	json_each (record, records) {
		const char *root = root_of(record);

		review_progress(review, WORK_LISTING, review->changes.count, 0);
		if (root != NULL && map_mark(&review->arena, &roots, root) && is_directory(root))
			complete &= read_index(&review->arena, records, root, &versions);
		if (root != NULL && text_equal(map_get(&versions, record->string),
					       json_text_or_empty(record, "wanted")))
			add_change(review, record);
	}
	if (complete)
		records_prune(review, &checkout_source, records);
	else
		vec_push(&review->arena, &review->notes,
			 "git cannot read an index, so what a checkout left behind is not listed");
	return true;
}

static bool read_wanted(struct review *review, const struct left_detail *detail,
			struct version *version, struct error *err) {
	const char *path = arena_printf(&review->arena, "--path=%s", detail->name);
	const char *const file[] = {"cat-file", "--filters", path, detail->object, NULL};
	const char *const link[] = {"cat-file", "blob", detail->object, NULL};

	*version = (struct version){detail->mode};
	if (detail->mode != 0 && ask(review, detail->root, S_ISLNK(detail->mode) ? link : file, -1,
				     &version->content, err) != GIT_ANSWERED) {
		error_set(err, 0, "git cannot produce %s without running a filter, or at all",
			  detail->name);
		return error_cure(err, "finish with `git restore`, outside the sandbox");
	}
	version->size = version->content.length;
	return true;
}

static bool diff(struct review *review, const struct pending_change *change, struct buffer *out,
		 struct error *err) {
	struct version old = {0};
	struct version new = {0};

	if (diff_withheld(review, change, out))
		return true;

	bool known = version_read(&old, change->path, err) &&
		     read_wanted(review, change->detail, &new, err);
	if (S_ISLNK(new.mode))
		new.mode |= ACCESSPERMS;
	if (known)
		diff_versions(review, change->path, &old, &new, out);
	buffer_free(&old.content);
	buffer_free(&new.content);
	return known;
}

static bool write_wanted(struct review *review, const struct left_detail *detail, const char *draft,
			 struct error *err) {
	struct version version;
	bool written = read_wanted(review, detail, &version, err);

	if (written && S_ISLNK(detail->mode))
		written = symlink(buffer_text(&version.content), draft) == 0 ||
			  error_set(err, errno, "cannot create %s", draft);
	else if (written)
		written = file_replace(draft, version.content.data, version.content.length,
				       detail->mode & S_IXUSR ? 0777 : 0666, err);
	buffer_free(&version.content);
	return written;
}

static void plan_parents(struct journal *journal, struct map *planned, const char *path) {
	const char *parent = path_parent(journal->arena, path);

	if (tree_exists(parent) || !map_mark(journal->arena, planned, parent))
		return;
	plan_parents(journal, planned, parent);
	vec_push(journal->arena, &journal->steps,
		 (struct step){STEP_DIRECTORY, parent, .after = S_IFDIR | 0755});
}

static bool apply(struct review *review, const change_set *chosen, struct error *err) {
	struct transaction transaction = transaction_for(review, &checkout_source);
	struct journal *journal = &transaction.journal;
	struct map planned = {0};

	make_directories(journal->directory, 0700);
	vec_each (change, chosen) {
		const struct left_detail *detail = (*change)->detail;
		const char *draft = arena_printf(&review->arena, "%s/new-%td", journal->directory,
						 change - chosen->items);

		if (detail->mode != 0 && !write_wanted(review, detail, draft, err)) {
			journal_remove(journal);
			return false;
		}
		plan_parents(journal, &planned, (*change)->path);
		vec_push(&review->arena, &journal->steps,
			 (struct step){STEP_REPLACE, (*change)->path,
				       detail->mode != 0 ? draft : NULL, .seen = detail->seen});
	}
	return transaction_apply(&transaction, chosen, err);
}

static bool discard(struct review *review, const change_set *chosen, struct error *err) {
	auto_json cJSON *edits = cJSON_CreateObject();

	vec_each (change, chosen)
		cJSON_AddNullToObject(edits, (*change)->path);
	if (!records_edit(&review->paths->settings->places, &checkout_source, edits, err))
		return false;
	changes_mark_done(chosen);
	return true;
}

static bool check_undo(struct review *review, strings *conflicts, struct error *err) {
	return rollback_check_undo_source(review, &checkout_source, conflicts, err);
}

static bool undo(struct review *review, struct error *err) {
	return rollback_undo_source(review, &checkout_source, err);
}

const struct change_source checkout_source = {
	.name = "git-checkout",
	.list = list,
	.diff = diff,
	.apply = apply,
	.discard = discard,
	.check_undo = check_undo,
	.undo = undo,
};
