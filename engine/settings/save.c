/* save.c: changing a settings file: one value at a time, and never half-way. */
#include "engine/settings/save.h"

#include "engine/git/ignore.h"
#include "engine/git/index.h"
#include "engine/settings/credentials.h"
#include "engine/settings/entry.h"
#include "engine/settings/entry_reader.h"
#include "engine/settings/save_receipt.h"
#include "engine/settings/state_lock.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"

const char *settings_file(const struct settings *settings, enum scope scope) {
	const struct places *places = &settings->places;

	if (scope == SCOPE_USER)
		return places->user_file;
	return scope == SCOPE_PROJECT ? places->project_file : places->local_file;
}

/* Settings that consist of the additions alone. */
struct trial {
	struct settings settings;
	struct source source;
};

static void trial_free(struct trial *trial) {
	document_free(&trial->source.document);
	arena_free(&trial->settings.arena);
}

static bool trial_run(struct trial *trial, const struct settings *settings,
		      const struct settings_change *change, struct error *err) {
	edits unused = {0};

	trial->settings =
		(struct settings){.options = settings->options, .places = settings->places};
	trial->source = (struct source){.scope = change->scope, .base = settings->places.working};
	vec_each (edit, &change->edits)
		if (edit->action != EDIT_REMOVE &&
		    !edit_apply(&trial->settings.arena, &trial->source.document, edit, &unused,
				err))
			return false;
	source_read(&trial->settings, &trial->source);
	return true;
}

/* Copies both, since they go with the trial. Returns false. */
static bool refuse(struct arena *arena, struct notice *objection, const char *subject,
		   const char *problem) {
	objection->subject = arena_copy(arena, subject);
	objection->problem = arena_strdup(arena, problem);
	return false;
}

static bool is_out_of_scope(const struct settings *settings, enum key_id key) {
	return settings->first[key] != NULL && settings->first[key]->needs_stronger_scope;
}

static bool check_profile(struct arena *arena, const struct settings *settings, const char *name,
			  struct notice *objection) {
	auto_settings struct settings *profile = settings_of_profile(settings, name);
	struct error err;

	if (settings_usable(profile, &err))
		return true;
	objection->cure = arena_strdup(arena, err.cure);
	return refuse(arena, objection, keys[KEY_PROFILES].name, err.text);
}

bool edit_check(struct arena *arena, const struct settings *settings, enum scope scope,
		const struct edit *edit, struct notice *objection) {
	__attribute__((cleanup(trial_free))) struct trial trial = {0};
	struct settings_change change = {scope, NULL, {(struct edit *)edit, 1, 1}};
	struct error err;

	*objection = (struct notice){NOTICE_FATAL};
	if (!trial_run(&trial, settings, &change, &err))
		return refuse(arena, objection, NULL, err.text);
	vec_each (notice, &trial.settings.notices)
		if (notice->level != NOTICE_ADVICE && !is_out_of_scope(&trial.settings, edit->key))
			return refuse(arena, objection, notice->subject, notice->problem);
	for (enum key_id list = 0; list < KEY_COUNT; list++) {
		settings_each_written (entry, &trial.settings, list) {
			if (entry->credential != NULL && entry->credential->demoted) {
				objection->cure = CURE_USER_SCOPE;
				return refuse(arena, objection, keys[entry->key].name, MASK_SCOPES);
			}
			if (entry->ignored == NULL && list == KEY_PROFILES &&
			    !check_profile(arena, settings, entry->text, objection))
				return false;
			if (entry->ignored == NULL || entry->variable_unset)
				continue;
			if (scope != SCOPE_USER && keys[entry->key].scopes != IN_MANAGED &&
			    entry->needs_stronger_scope)
				objection->cure = CURE_USER_SCOPE;
			return refuse(arena, objection, keys[entry->key].name, entry->ignored);
		}
	}
	return true;
}

/* What the user saves is trusted by that act. */
static bool trust_additions(const struct settings *settings, const struct settings_change *change,
			    struct arena *arena, struct settings_change *undo, struct error *err) {
	__attribute__((cleanup(trial_free))) struct trial trial = {0};
	entries added = {0};

	if (!trial_run(&trial, settings, change, err))
		return false;
	trial.source.file = undo->file;
	for (enum key_id list = 0; list < KEY_COUNT; list++)
		settings_each_written (entry, &trial.settings, list)
			if ((entry->ignored == NULL || entry->variable_unset) &&
			    (!(keys[list].flags & RESTRICTS) || !(keys[list].flags & IS_LIST)))
				vec_push(&trial.settings.arena, &added, entry);
	return added.count == 0 ||
	       trust_record_locked(settings, &added, true, arena, &undo->trust, err);
}

bool is_stale_mask_file(const char *path) {
	struct stat info;

	return lstat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size == 0 &&
	       !(info.st_mode & 0222);
}

static bool open_document(struct document *document, const char *file, struct buffer *bytes,
			  struct error *err) {
	if (!file_read(file, bytes, MAX_DOCUMENT) && errno != ENOENT && errno != ENOTDIR)
		return error_set(err, errno, "cannot read %s", file);
	if (document_parse(document, buffer_text(bytes), bytes->length, err))
		return true;
	error_set(err, 0, "%s:%s", file, err->text);
	return error_cure(err, "it is unchanged: correct it in an editor first");
}

static bool write_document(const struct settings *settings, enum scope scope,
			   const struct document *document, const char *file,
			   const struct buffer *old, struct error *err) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer bytes = {0};
	const char *directory = path_parent(&arena, file);
	struct error unignored;

	if (!encoding_write(document->encoding, &document->text, &bytes))
		return error_set(err, errno, "cannot write %s as UTF-16, so it is unchanged", file);
	if (bytes.length > MAX_DOCUMENT)
		return error_set(err, 0, "%s would grow past 2 MiB, so it is unchanged", file);
	if (is_stale_mask_file(directory))
		unlink(directory);
	if (is_stale_mask_file(file))
		unlink(file);
	/* A command that ends may take its placeholder for the directory away under our hands. */
	for (int attempt = 0; !replace_with_receipt(&settings->places, file, old, &bytes, err);
	     attempt++)
		if (attempt == 3 || (err->code != ENOENT && err->code != EPERM))
			return false;
	if (scope == SCOPE_LOCAL)
		git_ignore(&settings->places.git, settings->places.home,
			   settings->places.local_file, "**/.claude/settings.local.json",
			   &unignored);
	return true;
}

/* A link that came with a clone could turn a save into an edit of any JSON file of the user's. */
static bool check_links(const struct places *places, const char *file, struct error *err) {
	auto_arena struct arena arena = {0};
	struct resolved real = path_resolve(&arena, file);

	vec_each (link, &real.links) {
		const char *root =
			git_discover(&arena, places->state, path_parent(&arena, *link)).root;
		bool in_project = path_within(*link, places->project) ||
				  (places->git.main_root != NULL &&
				   path_within(*link, places->git.main_root));

		if (root == NULL || !in_project || git_is_untracked(root, *link) ||
		    (is_directory(*link) && path_within(path_real(&arena, *link), root)))
			continue;
		error_set(err, 0,
			  "nothing is saved: %s is a link that git tracks, as far as Cordon can "
			  "tell, and the save would change %s",
			  *link, real.path);
		return error_cure(err, "remove the link, or save in the user scope (--scope user)");
	}
	return true;
}

bool settings_rewrite(const struct settings *settings, enum scope scope, const char *file,
		      bool (*edit_document)(struct document *, void *, bool *, struct error *),
		      void *context, struct error *err) {
	if (scope != SCOPE_USER && !check_links(&settings->places, file, err))
		return false;

	auto_close int lock = state_lock(&settings->places, err);
	auto_document struct document document = {0};
	auto_buffer struct buffer old = {0};
	bool changed = false;

	return lock >= 0 && open_document(&document, file, &old, err) &&
	       edit_document(&document, context, &changed, err) &&
	       (!changed || write_document(settings, scope, &document, file, &old, err));
}

struct saving {
	const struct settings *settings;
	const struct settings_change *change;
	struct arena *arena;
	struct settings_change *undo;
};

static bool apply_change(struct document *document, void *context, bool *changed,
			 struct error *err) {
	const struct saving *saving = context;
	const char *file = saving->undo->file;
	edits *undo = &saving->undo->edits;

	vec_each (edit, &saving->change->edits)
		if (!edit_apply(saving->arena, document, edit, undo, err)) {
			error_set(err, 0, "cannot change %s: %s", file, err->text);
			return error_cure(err, "it is unchanged: correct it in an editor first");
		}
	for (size_t i = 0; i < undo->count / 2; i++) {
		struct edit early = undo->items[i];

		undo->items[i] = undo->items[undo->count - 1 - i];
		undo->items[undo->count - 1 - i] = early;
	}
	*changed = undo->count > 0;
	/* Trust first: a running command that sees the new file must find it trusted. */
	if (saving->change->is_undo)
		return trust_restore_locked(&saving->settings->places, &saving->change->trust, err);
	return saving->change->scope == SCOPE_USER ||
	       trust_additions(saving->settings, saving->change, saving->arena, saving->undo, err);
}

bool settings_save(const struct settings *settings, const struct settings_change *change,
		   struct arena *arena, struct settings_change *undo, struct error *err) {
	const char *file =
		change->file != NULL ? change->file : settings_file(settings, change->scope);

	*undo = (struct settings_change){
		.scope = change->scope, .file = arena_strdup(arena, file), .is_undo = true};
	return settings_rewrite(settings, change->scope, file, apply_change,
				&(struct saving){settings, change, arena, undo}, err);
}
