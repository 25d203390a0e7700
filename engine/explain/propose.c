/* propose.c: the narrowest settings that would have covered a refusal. */
#include "engine/explain/propose.h"

#include <string.h>

#include "engine/explain/cure.h"
#include "engine/policy/protected.h"
#include "engine/settings/dialect.h"
#include "engine/settings/save.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static bool has_dangerous_name(const strings *names) {
	vec_each (name, names)
		if (text_among(*name, PROTECTED_FILES " " EDITOR_DIRECTORIES " " OTHER_AGENTS
						      " .git .claude .claude.json"))
			return true;
	return false;
}

/* Writing at, above or below these runs code on the host, though no rule protects them. */
static strings sensitive_places(struct arena *arena, const struct places *places) {
	strings names = strings_split(arena, HOME_DIRECTORIES " " HOME_FILES, " ");
	strings programs = strings_split(arena, getenv("PATH") ?: "", ":");
	strings all = strings_split(arena, "/etc /usr /boot /dev /proc /sys /var/spool", " ");

	vec_each (name, &names)
		vec_push(arena, &all, path_join(arena, places->home, *name));
	vec_each (directory, &programs)
		if ((*directory)[0] == '/')
			vec_push(arena, &all, *directory);
	vec_push(arena, &all, path_parent(arena, places->cache)); /* other projects' caches */
	vec_push(arena, &all, places->state);
	return all;
}

static bool is_sensitive(struct arena *arena, const struct places *places, const char *path) {
	strings above = strings_split(arena, path, "/");
	strings inside = directory_names(arena, path);
	strings sensitive = sensitive_places(arena, places);

	if (has_dangerous_name(&above) || has_dangerous_name(&inside))
		return true;
	vec_each (place, &sensitive) {
		const char *real = path_real(arena, *place);

		if (path_within(path, real) || path_within(real, path))
			return true;
	}
	return false;
}

static bool is_too_broad(const struct places *places, const char *path) {
	return strrchr(path, '/') == path || text_equal(path, "/var/tmp") ||
	       path_within(places->home, path) || path_within(places->working, path);
}

/* Whether an entry would mean just this path, and a person would see it as it is. */
static bool is_plain(struct arena *arena, const char *path) {
	return !glob_is_pattern(path) && text_equal(text_escape(arena, path), path) &&
	       text_equal(text_trim(arena, path), path);
}

static bool is_grantable(struct arena *arena, const struct paths *paths, const char *path) {
	const struct places *places = &paths->settings->places;
	struct path_state state = paths_state(paths, path);

	return state.access == ACCESS_READONLY && state.denied == NULL && is_plain(arena, path) &&
	       !is_too_broad(places, path) && !is_sensitive(arena, places, path);
}

bool propose_write(struct arena *arena, const struct paths *paths, const char *path,
		   enum file_intent intent, bool makes_directory, struct proposal *proposal) {
	const char *parent = path_parent(arena, path);
	bool exists = file_type(path) != 0;
	const char *chosen = path;

	if (!is_grantable(arena, paths, path))
		return false;
	/* A new file often has a new name each time, and a removal needs the directory. */
	if ((intent == FILE_REMOVE || (!exists && !makes_directory)) &&
	    is_grantable(arena, paths, parent))
		chosen = parent;
	else if (intent == FILE_REMOVE || (!exists && !makes_directory && intent == FILE_CREATE))
		return false;

	*proposal = (struct proposal){KEY_ALLOW_WRITE,
				      path_abbreviate(arena, chosen, paths->settings->places.home)};
	if (file_type(chosen) == 0)
		proposal->create = arena_printf(arena, "%s%s", chosen, makes_directory ? "/" : "");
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

/* Where it would count under the locks in force. */
static enum scope proposal_scope(const struct settings *settings, const struct proposal *proposal) {
	if (proposal->key == KEY_ALLOWED_DOMAINS)
		return hosts_saving_scope(settings) == SCOPE_LOCAL ? SCOPE_LOCAL : SCOPE_USER;

	bool local_is_ignored = settings->admin_required ||
				settings_flag(settings, KEY_BLOCK_READS) ||
				(settings->options->omitted_scopes & 1U << SCOPE_LOCAL);
	return local_is_ignored ? SCOPE_USER : SCOPE_LOCAL;
}

const char *proposal_command(struct arena *arena, const struct settings *settings,
			     const struct proposal *proposal) {
	const char *add = dialect_of(settings->options)
				  ->advise(arena, proposal_scope(settings, proposal), proposal->key,
					   proposal->value);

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
				      scope_names[proposal_scope(settings, proposal)],
				      proposal->create != NULL ? "; to be created" : ""));
	return question_confirm("Settings that cover what was refused", lines,
				"Do you want to save them?");
}

static bool create(const char *path, struct error *err) {
	if (text_ends(path, "/") ? mkdir(path, 0777) == 0 : mknod(path, S_IFREG | 0666, 0) == 0)
		return true;
	return errno == EEXIST || error_set(err, errno, "cannot create %s", path);
}

bool proposals_apply(const struct settings *settings, const proposals *list, struct error *err) {
	auto_arena struct arena arena = {0};

	vec_each (proposal, list) {
		struct change change = {.scope = proposal_scope(settings, proposal)};
		struct change undo;

		vec_push(&arena, &change.edits,
			 edit_add_text(&arena, proposal->key, proposal->value));
		if ((proposal->create != NULL && !create(proposal->create, err)) ||
		    !settings_save(settings, &change, &arena, &undo, err))
			return false;
	}
	return true;
}
