/*
 * git_keys.c: held git keys, as changes to review.
 *
 * An apply's journal is JSON, version 1: the keys as a record of held ones has them, with what the
 * apply replaced in "was". It is written first, and undoing it twice does no harm.
 */
#include "engine/changes/git_keys.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "engine/changes/held_keys.h"
#include "engine/git/key_kinds.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { JOURNAL_VERSION = 1, MAX_JOURNAL = 64 << 20 };

static const char *risk_of(const char *name) {
	switch (git_key_kind(name)) {
	case GIT_KEY_HOOKS:
		return "your git would run the programs in the directory that it names";
	case GIT_KEY_COMMAND:
	case GIT_KEY_ALIAS:
		return "your git would run what it names";
	case GIT_KEY_INCLUDE:
		return "your git would obey the file that it names";
	case GIT_KEY_REMOTE:
		return "your git would fetch from there, and push there";
	default:
		return "your git would obey it";
	}
}

static bool fail_at(const char *file, struct error *err) {
	struct error cause = *err;

	error_set(err, 0, "cannot change %s: %s", file, cause.text);
	return error_cure(err, "%s",
			  cause.cure[0] != '\0' ? cause.cure
						: "check that git itself can read and write it");
}

/* The host's file, read once. NULL on failure. */
static const struct git_config *read_real(struct arena *arena, struct map *files, const char *file,
					  struct error *err) {
	struct git_config *real = map_get(files, file);
	const char *text = real == NULL ? git_config_text(arena, AT_FDCWD, file, err) : NULL;

	if (text != NULL) {
		real = arena_new(arena, struct git_config);
		if (!git_config_load(arena, text, real, err))
			return NULL;
		map_put(arena, files, file, real);
	}
	return real;
}

static enum change_kind kind_of(const struct held_key *held) {
	if (held->key.values.count == 0)
		return CHANGE_DELETED;
	return held->was.count == 0 ? CHANGE_ADDED : CHANGE_MODIFIED;
}

static bool list(struct review *review, struct error *err) {
	struct arena *arena = &review->arena;
	struct map files = {0};
	held_keys all = {0};

	if (!held_keys_list(arena, &review->paths->settings->places, &all, err))
		return false;
	vec_each (held, &all) {
		struct error ignored; /* applying will say why */
		const struct git_config *real = read_real(arena, &files, held->file, &ignored);
		strings now = real != NULL ? git_config_values(real, held->key.name) : held->was;
		const struct path_rule *deny = paths_state(review->paths, held->file).denied;
		bool conflict = !strings_equal(&now, &held->was);

		held->was = now;
		vec_push(arena, &review->changes,
			 (struct pending_change){&git_keys_source, held->file, held->key.name,
						 kind_of(held), risk_of(held->key.name),
						 deny != NULL && deny->entry != NULL
							 ? "an entry denies writing its file"
							 : NULL,
						 conflict, .detail = held});
	}
	return true;
}

/* A value may have line ends, which must not pass for lines of the diff. */
static void add_lines(struct arena *arena, struct buffer *out, char mark, const char *name,
		      const strings *values) {
	vec_each (value, values)
		buffer_printf(out, "%c%s = %s\n", mark, name, text_escape(arena, *value));
}

static bool diff(struct review *review, const struct pending_change *change, struct buffer *out,
		 UNUSED struct error *err) {
	struct arena *arena = &review->arena;
	const struct held_key *held = change->detail;
	const char *file =
		text_escape(arena, places_shorten(arena, review->options.viewer, held->file));
	size_t removed = held->was.count;
	size_t added = held->key.values.count;

	buffer_printf(out, "--- a/%s\n+++ b/%s\n@@ -%d,%zu +%d,%zu @@\n", file, file, removed > 0,
		      removed, added > 0, added);
	add_lines(arena, out, '-', held->key.name, &held->was);
	add_lines(arena, out, '+', held->key.name, &held->key.values);
	return true;
}

/* The keys of one file. */
struct batch {
	const char *file;
	git_keys held, replaced;
	strings names;
};
typedef VEC(struct batch) batches;

/* A list has each file's keys side by side. */
static batches batch_by_file(struct arena *arena, const held_keys *all) {
	batches list = {0};

	vec_each (held, all) {
		if (list.count == 0 || !text_equal(list.items[list.count - 1].file, held->file))
			vec_push(arena, &list, (struct batch){held->file});

		struct batch *batch = &list.items[list.count - 1];
		vec_push(arena, &batch->held, held->key);
		vec_push(arena, &batch->replaced, (struct git_key){held->key.name, held->was});
		vec_push(arena, &batch->names, held->key.name);
	}
	return list;
}

static held_keys keys_of(struct arena *arena, const change_set *chosen) {
	held_keys all = {0};

	vec_each (change, chosen)
		vec_push(arena, &all, *(const struct held_key *)(*change)->detail);
	return all;
}

static const char *journal_of(struct review *review) {
	return path_join(&review->arena, review->journal, git_keys_source.name);
}

static bool write_journal(struct review *review, const held_keys *all, struct error *err) {
	auto_json cJSON *json = cJSON_CreateObject();

	json_put_count(json, "version", JOURNAL_VERSION);
	held_keys_to_json(json, all);

	const char *text = json_print(&review->arena, json);
	return file_replace(journal_of(review), text, strlen(text), 0600, err);
}

static bool read_journal(struct review *review, held_keys *all, struct error *err) {
	const char *text = file_text(&review->arena, journal_of(review), MAX_JOURNAL) ?: "";
	auto_json cJSON *json = json_parse(text, strlen(text));

	*all = held_keys_from_json(&review->arena, json);
	if (json_count(json, "version") == JOURNAL_VERSION)
		return true;
	error_set(err, 0, "%s is damaged, or from a later Cordon", journal_of(review));
	return error_cure(err, "use that release, or set the keys back with `git config`");
}

static bool settle(struct review *review, const change_set *chosen, bool save, struct error *err) {
	const struct places *places = &review->paths->settings->places;
	held_keys all = keys_of(&review->arena, chosen);
	batches list = batch_by_file(&review->arena, &all);
	size_t done = 0;

	if (save && !write_journal(review, &all, err))
		return false;
	vec_each (batch, &list) {
		if ((save && !git_config_save(places->state, batch->file, &batch->held, err)) ||
		    !held_keys_update(places, batch->file, NULL, &batch->names, err))
			return fail_at(batch->file, err);
		for (size_t i = 0; i < batch->names.count; i++)
			chosen->items[done++]->done = true;
	}
	return true;
}

static bool apply(struct review *review, const change_set *chosen, struct error *err) {
	return settle(review, chosen, true, err);
}

static bool discard(struct review *review, const change_set *chosen, struct error *err) {
	return settle(review, chosen, false, err);
}

static bool check_undo(struct review *review, strings *conflicts, struct error *err) {
	struct map files = {0};
	held_keys all;

	if (!read_journal(review, &all, err))
		return false;
	vec_each (held, &all) {
		const struct git_config *real = read_real(&review->arena, &files, held->file, err);

		if (real == NULL)
			return fail_at(held->file, err);
		strings now = git_config_values(real, held->key.name);
		if (!strings_equal(&now, &held->key.values) && !strings_equal(&now, &held->was))
			vec_push(&review->arena, conflicts, held->key.name);
	}
	return true;
}

static bool undo(struct review *review, struct error *err) {
	const struct places *places = &review->paths->settings->places;
	held_keys all;

	if (!read_journal(review, &all, err))
		return false;

	batches list = batch_by_file(&review->arena, &all);
	vec_each (batch, &list)
		if (!git_config_save(places->state, batch->file, &batch->replaced, err) ||
		    !held_keys_update(places, batch->file, &batch->held, NULL, err))
			return fail_at(batch->file, err);
	unlink(journal_of(review));
	return true;
}

const struct change_source git_keys_source = {
	.name = "git-config",
	.list = list,
	.diff = diff,
	.apply = apply,
	.discard = discard,
	.check_undo = check_undo,
	.undo = undo,
};
