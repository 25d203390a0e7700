/* trust.c: which of a repository's widening entries the user has accepted. */
#include "engine/settings/trust.h"

#include <unistd.h>

#include "engine/settings/describe.h"
#include "engine/settings/notices.h"
#include "engine/settings/trust_record.h"
#include "engine/settings/widening.h"
#include "platform/base/map.h"

struct answers {
	cJSON *record;
	bool loaded;
	struct map files; /* for each file, a map of its answers by identity */
};

static void load_answers(struct settings *settings, struct answers *answers) {
	struct arena *arena = &settings->arena;
	struct error err;

	answers->loaded = true;
	answers->record = trust_record_read(&settings->places, &err);
	if (answers->record == NULL &&
	    !settings_have_notice(settings, &(struct notice){NOTICE_WARNING, .problem = err.text}))
		notice_add(settings, NOTICE_WARNING, NULL, NULL, "%s", err.text)->cure =
			arena_strdup(arena, err.cure);
}

static const cJSON *find_answer(struct settings *settings, struct answers *answers,
				const struct entry *entry) {
	struct arena *arena = &settings->arena;
	const char *file = entry->source->file;

	if (!answers->loaded)
		load_answers(settings, answers);
	struct map *by_identity = map_get(&answers->files, file);
	if (by_identity == NULL) {
		by_identity = arena_new(arena, struct map);
		json_each (answer, json_get(json_get(answers->record, "files"), file))
			map_put(arena, by_identity, answer->string ?: "", (void *)answer);
		map_put(arena, &answers->files, file, by_identity);
	}
	const char *text = by_identity->count > 0 ? trust_identity(arena, entry) : NULL;
	return text != NULL ? map_get(by_identity, text) : NULL;
}

static void apply_to_list(struct settings *settings, struct answers *answers, enum key_id list) {
	VEC(struct entry *) repository = {0};

	if (settings->options->trust_all)
		return;
	/* A repository only names a profile, and the user has trusted that. */
	settings_each_written (entry, settings, list)
		if (entry->ignored == NULL && entry_in(entry, IN_REPOSITORY) &&
		    entry->source->profile == NULL)
			vec_push(&settings->arena, &repository, entry);
	/* Weakest first: a value loosens only against what really holds below it. */
	for (size_t i = repository.count; i-- > 0;) {
		struct entry *entry = repository.items[i];

		if (!entry_widens(settings, entry))
			continue;
		const cJSON *answer = find_answer(settings, answers, entry);
		entry->trusted = cJSON_IsTrue(answer);
		if (entry->trusted)
			continue;
		entry->untrusted = true;
		entry->declined = answer != NULL;
		entry->ignored = "not trusted yet: run `cordon trust`";
	}
}

void trust_apply_to_profiles(struct settings *settings) {
	struct answers answers = {0};

	apply_to_list(settings, &answers, KEY_PROFILES);
	cJSON_Delete(answers.record);
}

void trust_apply(struct settings *settings) {
	auto_arena struct arena arena = {0};
	struct answers answers = {0};

	for (enum key_id list = 0; list < KEY_COUNT; list++)
		if (list != KEY_PROFILES)
			apply_to_list(settings, &answers, list);
	cJSON_Delete(answers.record);
	settings->awaiting_trust = trust_pending(&arena, settings).count;
}

entries trust_pending(struct arena *arena, const struct settings *settings) {
	entries pending = {0};
	struct map seen = {0};

	for (enum key_id list = 0; list < KEY_COUNT; list++)
		settings_each_written (entry, settings, list)
			if (entry->untrusted &&
			    map_mark(arena, &seen,
				     arena_printf(arena, "%p", (const void *)entry->node)))
				vec_push(arena, &pending, entry);
	return pending;
}

bool trust_has_news(const entries *pending) {
	vec_each (entry, pending)
		if (!(*entry)->declined)
			return true;
	return false;
}

bool trust_matters_to_run(const struct settings *settings) {
	for (enum key_id list = 0; list < KEY_COUNT; list++)
		settings_each_written (entry, settings, list)
			if (entry->untrusted && !(keys[list].flags & GATE_ONLY))
				return true;
	return false;
}

struct question trust_question(struct arena *arena, const struct settings *settings,
			       const entries *pending) {
	strings lines = {0};

	vec_each (entry, pending)
		vec_push(arena, &lines,
			 arena_printf(arena, "%s %s  (%s)", keys[(*entry)->key].name,
				      entry_value(arena, settings, *entry),
				      source_name(arena, settings, (*entry)->source)));
	return question_confirm("This repository's settings widen the sandbox", lines,
				"Do you trust these entries?");
}
