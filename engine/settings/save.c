/* save.c: changing a settings file: one value at a time, and never half-way. */
#include "engine/settings/save.h"

#include "engine/git/ignore.h"
#include "engine/git/index.h"
#include "engine/settings/credentials.h"
#include "engine/settings/edit.h"
#include "engine/settings/read.h"
#include "engine/settings/receipt.h"
#include "engine/settings/trust.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

const char *settings_file(const struct settings *settings, enum scope scope) {
	const struct places *places = &settings->places;

	if (scope == SCOPE_USER)
		return places->user_file;
	return scope == SCOPE_PROJECT ? places->project_file : places->local_file;
}

struct edit edit_add_text(struct arena *arena, enum key_id key, const char *text) {
	return (struct edit){EDIT_ADD, key, NULL, json_quote(arena, text)};
}

struct edit edit_set_flag(enum key_id key, bool value) {
	return (struct edit){EDIT_SET, key, NULL, value ? "true" : "false"};
}

struct edit edit_delete(struct arena *arena, const struct entry *entry) {
	unsigned flags = keys[entry->key].flags;

	return (struct edit){flags & IS_LIST ? EDIT_REMOVE : EDIT_UNSET, entry->key,
			     flags & IS_MAP ? arena_strdup(arena, entry->name) : NULL,
			     flags & IS_LIST ? json_print(arena, entry->node->value) : NULL};
}

static strings path_of(struct arena *arena, const struct edit *edit) {
	strings path = strings_split(arena, keys[edit->key].name, ".");

	if (edit->name != NULL)
		vec_push(arena, &path, edit->name);
	return path;
}

static bool same_value(struct arena *arena, const cJSON *written, const cJSON *wanted) {
	const char *text = cJSON_GetStringValue(wanted);

	if (text == NULL)
		return cJSON_Compare(written, wanted, true);
	if (cJSON_IsObject(written)) /* a credential goes by its target */
		return text_equal(json_text(written, "name"), text) ||
		       text_equal(json_text(written, "path"), text);
	return cJSON_IsString(written) &&
	       text_equal(text_trim(arena, written->valuestring), text_trim(arena, text));
}

static const struct node *find_item(struct arena *arena, const struct node *list,
				    const cJSON *value) {
	if (list != NULL && !cJSON_IsArray(list->value))
		return same_value(arena, list->value, value) ? list : NULL;
	for (const struct node *item = list != NULL ? list->child : NULL; item != NULL;
	     item = item->next)
		if (same_value(arena, item->value, value))
			return item;
	return NULL;
}

/* Applies one edit, and if it changed anything adds the reverse to undo. */
static bool apply(struct arena *arena, struct document *document, const struct edit *edit,
		  edits *undo, struct error *err) {
	auto_json cJSON *value = edit->value != NULL ? cJSON_Parse(edit->value) : NULL;
	strings path = path_of(arena, edit);
	const struct node *node = document_find(document, &path);
	const struct node *item = edit->action >= EDIT_ADD ? find_item(arena, node, value) : node;
	struct edit reverse = {EDIT_SET, edit->key, arena_copy(arena, edit->name),
			       item != NULL ? json_print(arena, item->value) : NULL};

	if (edit->action == EDIT_SET || edit->action == EDIT_ADD) {
		const char *repeated = document_repeated_name(document, &path);

		if (repeated != NULL)
			return error_set(err, 0, "\"%s\" is given twice", repeated);
		if (item != NULL &&
		    (edit->action == EDIT_ADD || cJSON_Compare(item->value, value, true)))
			return true;
		if (edit->action == EDIT_ADD)
			reverse = (struct edit){EDIT_REMOVE, edit->key, reverse.name,
						arena_strdup(arena, edit->value)};
		else if (item == NULL)
			reverse.action = EDIT_UNSET;
		vec_push(arena, undo, reverse);
		return (edit->action == EDIT_ADD ? document_append : document_set)(document, &path,
										   value, err);
	}
	if (item == NULL)
		return true;
	reverse.action = edit->action == EDIT_REMOVE ? EDIT_ADD : EDIT_SET;
	vec_push(arena, undo, reverse);
	path.count--;
	return document_remove(document, item != node ? node : document_find(document, &path), item,
			       err) &&
	       apply(arena, document, edit, undo, err); /* it may be there twice */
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
		      const struct change *change, struct error *err) {
	edits unused = {0};

	trial->settings =
		(struct settings){.options = settings->options, .places = settings->places};
	trial->source = (struct source){.scope = change->scope, .base = settings->places.working};
	vec_each (edit, &change->edits)
		if (edit->action != EDIT_REMOVE &&
		    !apply(&trial->settings.arena, &trial->source.document, edit, &unused, err))
			return false;
	source_read(&trial->settings, &trial->source);
	return true;
}

/* Copies both, since they go with the trial. Returns false. */
static bool object(struct arena *arena, struct notice *objection, const char *subject,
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
	return object(arena, objection, keys[KEY_PROFILES].name, err.text);
}

bool edit_check(struct arena *arena, const struct settings *settings, enum scope scope,
		const struct edit *edit, struct notice *objection) {
	__attribute__((cleanup(trial_free))) struct trial trial = {0};
	struct change change = {scope, NULL, {(struct edit *)edit, 1, 1}};
	struct error err;

	*objection = (struct notice){NOTICE_FATAL};
	if (!trial_run(&trial, settings, &change, &err))
		return object(arena, objection, NULL, err.text);
	vec_each (notice, &trial.settings.notices)
		if (notice->level != NOTICE_ADVICE && !is_out_of_scope(&trial.settings, edit->key))
			return object(arena, objection, notice->subject, notice->problem);
	for (enum key_id list = 0; list < KEY_COUNT; list++) {
		for (const struct entry *entry = trial.settings.first[list]; entry != NULL;
		     entry = entry->next) {
			if (entry->credential != NULL && entry->credential->demoted) {
				objection->cure = "save it in the user scope (--scope user)";
				return object(arena, objection, keys[entry->key].name, MASK_SCOPES);
			}
			if (entry->ignored == NULL && list == KEY_PROFILES &&
			    !check_profile(arena, settings, entry->text, objection))
				return false;
			if (entry->ignored == NULL || entry->variable_unset)
				continue;
			if (scope != SCOPE_USER && keys[entry->key].scopes != IN_MANAGED &&
			    entry->needs_stronger_scope)
				objection->cure = "save it in the user scope (--scope user)";
			return object(arena, objection, keys[entry->key].name, entry->ignored);
		}
	}
	return true;
}

/* What the user saves is trusted by that act. */
static bool trust_additions(const struct settings *settings, const struct change *change,
			    struct arena *arena, struct change *undo, struct error *err) {
	__attribute__((cleanup(trial_free))) struct trial trial = {0};
	entries added = {0};

	if (!trial_run(&trial, settings, change, err))
		return false;
	trial.source.file = undo->file;
	for (enum key_id list = 0; list < KEY_COUNT; list++)
		for (const struct entry *entry = trial.settings.first[list]; entry != NULL;
		     entry = entry->next)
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
	const struct change *change;
	struct arena *arena;
	struct change *undo;
};

static bool apply_change(struct document *document, void *context, bool *changed,
			 struct error *err) {
	const struct saving *saving = context;
	const char *file = saving->undo->file;
	edits *undo = &saving->undo->edits;

	vec_each (edit, &saving->change->edits)
		if (!apply(saving->arena, document, edit, undo, err)) {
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

bool settings_save(const struct settings *settings, const struct change *change,
		   struct arena *arena, struct change *undo, struct error *err) {
	const char *file =
		change->file != NULL ? change->file : settings_file(settings, change->scope);

	*undo = (struct change){
		.scope = change->scope, .file = arena_strdup(arena, file), .is_undo = true};
	return settings_rewrite(settings, change->scope, file, apply_change,
				&(struct saving){settings, change, arena, undo}, err);
}

static bool is_among(struct arena *arena, const cJSON *written, const cJSON *list) {
	json_each (item, list)
		if (same_value(arena, written, item))
			return true;
	return false;
}

entries edit_entries(struct arena *arena, const struct settings *settings, enum scope scope,
		     const struct edit *edit) {
	auto_json cJSON *value = edit->value != NULL && edit->action != EDIT_REMOVE
					 ? cJSON_Parse(edit->value)
					 : NULL;
	entries made = {0};

	for (enum key_id list = 0; list < KEY_COUNT && value != NULL; list++)
		for (const struct entry *entry = settings->first[list]; entry != NULL;
		     entry = entry->next)
			if (entry->key == edit->key && entry->source->scope == scope &&
			    entry->source->profile == NULL &&
			    (edit->name == NULL || text_equal(entry->name, edit->name)) &&
			    (same_value(arena, entry->node->value, value) ||
			     (cJSON_IsArray(value) && is_among(arena, entry->node->value, value))))
				vec_push(arena, &made, entry);
	return made;
}

const char *edit_obstacle(const struct settings *settings, const struct change *change,
			  const struct edit *edit) {
	auto_arena struct arena arena = {0};
	entries made = edit_entries(&arena, settings, change->scope, edit);

	if (edit->value == NULL || edit->action == EDIT_REMOVE)
		return NULL;
	if (settings->options->omitted_scopes & 1U << change->scope)
		return "--setting-sources leaves that scope out";
	vec_each (each, &made) {
		const struct entry *entry = *each;

		if (entry->ignored != NULL &&
		    !(entry->overridden &&
		      cJSON_Compare(settings_first(settings, entry->list)->node->value,
				    entry->node->value, true)))
			return entry->ignored;
	}
	return keys[edit->key].flags & NO_EFFECT ? keys[edit->key].help : NULL;
}
