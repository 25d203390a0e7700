/* propose.c: the narrowest settings that would have covered a refusal. */
#include "engine/explain/propose.h"

#include <ctype.h>
#include <string.h>

#include "engine/explain/cure.h"
#include "engine/explain/sensitive.h"
#include "engine/settings/describe.h"
#include "engine/settings/dialect.h"
#include "engine/settings/edit_parse.h"
#include "engine/settings/save.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static bool is_too_broad(const struct places *places, const char *path) {
	return strrchr(path, '/') == path || text_equal(path, "/var/tmp") ||
	       path_within(places->home, path) || path_within(places->working, path);
}

/* Whether an entry would mean just this path, and a person would see it as it is. */
static bool is_plain(struct arena *arena, const char *path) {
	return !glob_is_pattern(path) && text_equal(text_escape(arena, path), path) &&
	       text_equal(text_trim(arena, path), path);
}

/* It has no rule while it is out of reach, but would get one with any grant. */
static bool is_obeyed_by_git(const struct paths *paths, const char *path) {
	vec_each (input, &paths->git.inputs)
		if (input->role != GIT_LISTED && input->role != GIT_LANDMARK &&
		    !path_within(paths->settings->places.working, input->path) &&
		    path_within(path, input->path))
			return true;
	return false;
}

static bool is_grantable(struct arena *arena, const struct paths *paths, const char *path) {
	const struct places *places = &paths->settings->places;
	struct path_state state = paths_state(paths, path);

	return state.access == ACCESS_READONLY && state.denied == NULL && is_plain(arena, path) &&
	       !is_too_broad(places, path) && !is_sensitive(arena, places, path) &&
	       !is_obeyed_by_git(paths, path);
}

/* Whether its last six characters are letters and digits, mixed as mkstemp() mixes them. */
static bool ends_at_random(const char *name) {
	enum { RANDOM = 6 };
	int lower_case = 0;

	if (strlen(name) < RANDOM)
		return false;
	for (const char *at = name + strlen(name) - RANDOM; *at != '\0'; at++) {
		if (!isalnum((unsigned char)*at))
			return false;
		lower_case += islower((unsigned char)*at) != 0;
	}
	return lower_case >= 1 && lower_case <= RANDOM - 2;
}

/* A lock or a temporary file is there for a moment, or has another name each time. */
static bool looks_transient(struct arena *arena, const char *name) {
	strings parts = strings_split(arena, name, ".-_#");

	vec_each (part, &parts)
		if (text_among(*part, "lock LOCK lck tmp temp pid swp part new journal wal shm") ||
		    text_starts(*part, "tmp") || strspn(*part, "0123456789") >= 4 ||
		    strspn(*part, "0123456789abcdef") >= 8 || strstr(*part, "XXX") != NULL)
			return true;
	return text_ends(name, "~") || text_starts(name, ".#") || ends_at_random(name);
}

enum scope proposal_scope(const struct settings *settings, enum key_id key) {
	if (key == KEY_ALLOWED_DOMAINS || key == KEY_REQUEST_ALLOW_READ ||
	    key == KEY_REQUEST_ALLOW_WRITE)
		return hosts_saving_scope(settings) == SCOPE_LOCAL ? SCOPE_LOCAL : SCOPE_USER;

	bool locked = settings->admin_required || settings_flag(settings, KEY_BLOCK_READS);
	bool local_is_ignored = (locked && !(keys[key].flags & RESTRICTS)) ||
				(settings->options->omitted_scopes & 1U << SCOPE_LOCAL);
	return local_is_ignored ? SCOPE_USER : SCOPE_LOCAL;
}

bool propose_value(const struct settings *settings, enum key_id key, const char *value,
		   struct proposal *proposal) {
	const struct entry *entry = settings_first(settings, key);

	if (dialect_of(settings->options)->standalone ||
	    (entry != NULL && (entry->source->scope < proposal_scope(settings, key) ||
			       text_equal(entry->text, value))))
		return false;
	*proposal = (struct proposal){key, value};
	return true;
}

/* Whether cordon.writableRoot would open it. What the host runs stays protected even then. */
static bool is_in_work_tree(struct arena *arena, const struct paths *paths, const char *path) {
	const char *top = places_work_tree(arena, &paths->settings->places);

	if (text_equal(top, paths->root) || !path_within(path, top))
		return false;
	strings names = strings_split(arena, path_below(path, top), "/");
	return !is_obeyed_by_git(paths, path) && !has_dangerous_name(&names);
}

/* An empty /tmp would do, unless the command counts on something that is in the host's. */
static bool needs_only_tmp(struct arena *arena, const char *path) {
	const char *tmp = path_real(arena, "/tmp");

	return text_equal(path, tmp) ||
	       (text_equal(path_parent(arena, path), tmp) && file_type(path) == 0);
}

bool propose_write(struct arena *arena, const struct paths *paths, const char *path,
		   enum file_intent intent, struct proposal *proposal) {
	const struct settings *settings = paths->settings;
	struct path_state state = paths_state(paths, path);

	if (state.access != ACCESS_READONLY || state.denied != NULL)
		return false;
	if ((is_in_work_tree(arena, paths, path) &&
	     propose_value(settings, KEY_WRITABLE_ROOT, "repository", proposal)) ||
	    (needs_only_tmp(arena, path) &&
	     propose_value(settings, KEY_PRIVATE_TMP, "true", proposal)))
		return true;
	if (!is_grantable(arena, paths, path))
		return false;

	/* A granted path can be written, but neither removed nor replaced, nor made anew. */
	const char *parent = path_parent(arena, path);
	bool exists = file_type(path) != 0;
	bool directory = intent == FILE_CREATE_DIRECTORY;
	bool needs_parent =
		intent == FILE_REMOVE ||
		(!exists && (intent == FILE_CREATE || looks_transient(arena, path_name(path))));
	/* A new file seldom comes alone. */
	if ((needs_parent || (!exists && !directory)) && is_grantable(arena, paths, parent))
		path = parent;
	else if (needs_parent)
		return false;

	*proposal = (struct proposal){KEY_ALLOW_WRITE,
				      path_abbreviate(arena, path, settings->places.home)};
	if (file_type(path) == 0)
		proposal->create = arena_printf(arena, "%s%s", path, directory ? "/" : "");
	return true;
}

struct proposal proposal_copy(struct arena *arena, const struct proposal *proposal) {
	return (struct proposal){proposal->key, arena_copy(arena, proposal->value),
				 arena_copy(arena, proposal->create)};
}

void proposals_add(struct arena *arena, proposals *list, const struct proposal *proposal) {
	size_t kept = 0;

	vec_each (other, list)
		if (other->key == proposal->key && path_within(proposal->value, other->value))
			return;
	vec_each (other, list)
		if (other->key != proposal->key || !path_within(other->value, proposal->value))
			list->items[kept++] = *other;
	list->count = kept;
	vec_push(arena, list, proposal_copy(arena, proposal));
}

const char *proposal_command(struct arena *arena, const struct settings *settings,
			     const struct proposal *proposal) {
	if (!(keys[proposal->key].flags & IS_LIST))
		return cure_command(arena, "set", proposal_scope(settings, proposal->key),
				    proposal->key, proposal->value);

	const char *add = dialect_of(settings->options)
				  ->advise(arena, proposal_scope(settings, proposal->key),
					   proposal->key, proposal->value);

	if (proposal->create == NULL)
		return add;
	return arena_printf(arena, "%s %s && %s",
			    text_ends(proposal->create, "/") ? "mkdir" : "touch",
			    shell_quote(arena, proposal->create), add);
}

struct question proposals_question(struct arena *arena, const struct settings *settings,
				   const proposals *list) {
	strings lines = {0};

	vec_each (proposal, list)
		vec_push(arena, &lines,
			 arena_printf(arena, "%s %s  (%s scope%s)", keys[proposal->key].name,
				      proposal->value,
				      scope_names[proposal_scope(settings, proposal->key)],
				      proposal->create != NULL ? "; to be created" : ""));
	return question_confirm("Settings that cover what was refused", lines,
				"Do you want to save them?");
}

static bool create(const char *path, struct error *err) {
	if (text_ends(path, "/") ? mkdir(path, 0777) == 0 : mknod(path, S_IFREG | 0666, 0) == 0)
		return true;
	return errno == EEXIST || error_set(err, errno, "cannot create %s", path);
}

bool proposal_prepare(struct arena *arena, const struct proposal *proposal,
		      struct settings_change *change, struct error *err) {
	struct edit edit = edit_add_text(arena, proposal->key, proposal->value);

	if (!(keys[proposal->key].flags & IS_LIST) &&
	    !edit_parse(arena, &edit, EDIT_SET, keys[proposal->key].name, proposal->value, err))
		return false;
	vec_push(arena, &change->edits, edit);
	return proposal->create == NULL || create(proposal->create, err);
}

bool proposals_apply(const struct settings *settings, const proposals *list, struct error *err) {
	auto_arena struct arena arena = {0};

	vec_each (proposal, list) {
		struct settings_change change = {.scope = proposal_scope(settings, proposal->key)};
		struct settings_change undo;

		if (!proposal_prepare(&arena, proposal, &change, err) ||
		    !settings_save(settings, &change, &arena, &undo, err))
			return false;
	}
	return true;
}
