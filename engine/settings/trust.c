/*
 * trust.c: which of a repository's widening entries the user has accepted.
 *
 * The record is {"v": 1, "files": {FILE: {"KEY ENTRY": true or false}}}.
 */
#include "engine/settings/trust.h"

#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "engine/settings/describe.h"
#include "engine/settings/locks.h"
#include "engine/settings/record.h"
#include "platform/base/crypto.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/map.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { FORMAT_VERSION = 1, MAX_RECORD = 64 << 20 };
enum { LOCK_RETRY_MS = 2, LOCK_SILENCE_MS = 1000, LOCK_LIMIT_MS = 10000 };

const char *trust_file(struct arena *arena, const struct places *places) {
	return path_join(arena, places->state, "trust.json");
}

/* A save takes milliseconds, so a holder that stays is stopped or stuck. */
static bool wait_for_lock(int fd, const char *path) {
	uint64_t start = now_ms();

	for (bool said = false; flock(fd, LOCK_EX | LOCK_NB) != 0; usleep(LOCK_RETRY_MS * 1000)) {
		uint64_t waited = now_ms() - start;

		if (errno != EWOULDBLOCK || waited > LOCK_LIMIT_MS)
			return false;
		if (waited > LOCK_SILENCE_MS && !said) {
			say("waiting for another process to finish saving: it holds the lock %s",
			    path);
			said = true;
		}
	}
	return true;
}

int state_lock(const struct places *places, struct error *err) {
	auto_arena struct arena arena = {0};
	const char *path = path_join(&arena, places->state, "lock");
	auto_close int fd = make_directories(places->state, 0700)
				    ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)
				    : -1;

	if (fd >= 0 && wait_for_lock(fd, path))
		return take_fd(&fd);
	if (errno == EWOULDBLOCK) {
		error_set(err, 0, "nothing is saved: another process has held the lock %s for %d s",
			  path, LOCK_LIMIT_MS / 1000);
		error_cure(err, "resume or end it (`lslocks` names it), then try again");
		return -1;
	}
	error_set(err, errno, "cannot lock %s", path);
	error_cure(err, env_value("CORDON") != NULL
				? "a sandboxed command cannot change settings: run this outside"
				: "make that directory writable, or set XDG_STATE_HOME");
	return -1;
}

static cJSON *read_record(const struct places *places, struct error *err) {
	auto_arena struct arena arena = {0};
	const char *path = trust_file(&arena, places);
	const char *text = file_text(&arena, path, MAX_RECORD);

	if (text == NULL && (errno == ENOENT || errno == ENOTDIR))
		text = "{\"v\":1,\"files\":{}}";
	cJSON *record = text != NULL ? json_parse(text, strlen(text)) : NULL;
	if (json_count(record, "v") == FORMAT_VERSION && cJSON_IsObject(json_get(record, "files")))
		return record;
	cJSON_Delete(record);
	error_set(err, 0,
		  "%s is unreadable, damaged or from a newer Cordon, so nothing counts as trusted",
		  path);
	error_cure(err, "move it away, then run `cordon trust` again");
	return NULL;
}

static bool write_record(const struct places *places, const cJSON *record, struct error *err) {
	auto_arena struct arena arena = {0};
	auto_free char *text = must(cJSON_Print(record));

	return file_replace(trust_file(&arena, places), text, strlen(text), 0600, err);
}

/* What is trusted is the text. A variable's value may be a secret, so only its hash is kept. */
static const char *identity(struct arena *arena, const struct entry *entry) {
	const char *key = keys[entry->key].name;
	struct error err;

	if (entry->name == NULL)
		return strings_join(arena, &(strings){(const char *[]){key, entry->text}, 2}, " ");
	if (entry->key != KEY_ENV) {
		auto_json cJSON *name = json_string(entry->name);

		return arena_printf(arena, "%s %s %s", key, json_print(arena, name), entry->text);
	}
	if (!crypto_load(&err))
		return NULL;
	struct digest *digest = digest_begin();
	digest_add(digest, entry->text, strlen(entry->text));
	const char *text =
		arena_printf(arena, "%s %s=sha256:%s", key, entry->name, digest_hex(arena, digest));
	digest_free(digest);
	return text;
}

static int looseness(enum key_id key, const struct entry *entry) {
	bool usual = keys[key].flags & ON_BY_DEFAULT;

	if (key == KEY_DEFAULT_MODE)
		return (int)(entry != NULL ? mode_find(entry->text) : MODE_DEFAULT);
	if (key == KEY_WRITABLE_ROOT)
		return entry != NULL && text_equal(entry->text, "repository");
	if (key == KEY_GIT_CONFIG)
		return entry == NULL || text_equal(entry->text, "filter");
	if (entry == NULL || cJSON_IsTrue(entry->node->value) == usual)
		return 0;
	return keys[key].flags & RESTRICTS ? -1 : 1;
}

struct containment {
	struct arena *arena;
	const char *root;
	bool escapes;
};

static void check_match(const struct glob_match *match, void *context) {
	struct containment *containment = context;

	if (match->via_link &&
	    !path_within(path_real(containment->arena, match->path), containment->root))
		containment->escapes = true;
}

static bool stays_in_repository(struct settings *settings, const struct entry *entry) {
	auto_arena struct arena arena = {0};
	const struct places *places = &settings->places;
	const char *root = places_work_tree(&arena, places);
	struct containment containment = {&arena, root, false};
	strings patterns = {0};

	if (!path_within(entry->path, root) ||
	    !path_within(settings_real_path(settings, entry->path), root))
		return false;
	if (entry->pattern != NULL) {
		vec_push(&arena, &patterns, entry->pattern);
		glob_walk(&patterns, check_match, &containment);
	}
	return !containment.escapes && !entry_touches_trusted_deny(settings, entry);
}

static bool widens(struct settings *settings, const struct entry *entry) {
	const struct key *key = &keys[entry->list];

	if (key->flags & (NO_EFFECT | ANY_TRUE_WINS))
		return false;
	if (key->type == TYPE_BOOL || entry->list == KEY_DEFAULT_MODE ||
	    entry->list == KEY_WRITABLE_ROOT || entry->list == KEY_GIT_CONFIG)
		return looseness(entry->list, entry) >
		       looseness(entry->list, entry_in_force(entry->next));
	if (key->flags & RESTRICTS)
		return false;
	/* Claude Code takes this one from the file by itself, and commands ignore it. */
	if (entry->list == KEY_ENV && text_equal(entry->name, PREFIX_VARIABLE))
		return false;
	if (entry->list == KEY_ALLOW && !text_among(entry->tool, "Bash Edit"))
		return false; /* another tool's; a WebFetch rule is judged as an allowed host */
	return entry->path == NULL || entry->list == KEY_UNIX_SOCKETS ||
	       !stays_in_repository(settings, entry);
}

struct answers {
	cJSON *record;
	bool loaded;
	struct map files; /* for each file, a map of its answers by identity */
};

static void load_answers(struct settings *settings, struct answers *answers) {
	struct arena *arena = &settings->arena;
	struct error err;

	answers->loaded = true;
	answers->record = read_record(&settings->places, &err);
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
	const char *text = by_identity->count > 0 ? identity(arena, entry) : NULL;
	return text != NULL ? map_get(by_identity, text) : NULL;
}

static void apply_to_list(struct settings *settings, struct answers *answers, enum key_id list) {
	VEC(struct entry *) repository = {0};

	if (settings->options->trust_all)
		return;
	/* A repository only names a profile, and the user has trusted that. */
	for (struct entry *entry = settings->first[list]; entry != NULL; entry = entry->next)
		if (entry->ignored == NULL && entry_in(entry, IN_REPOSITORY) &&
		    entry->source->profile == NULL)
			vec_push(&settings->arena, &repository, entry);
	/* Weakest first: a value loosens only against what really holds below it. */
	for (size_t i = repository.count; i-- > 0;) {
		struct entry *entry = repository.items[i];

		if (!widens(settings, entry))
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
		for (const struct entry *entry = settings->first[list]; entry != NULL;
		     entry = entry->next)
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
		for (const struct entry *entry = settings->first[list]; entry != NULL;
		     entry = entry->next)
			if (entry->untrusted && !(keys[list].flags & GATE_ONLY))
				return true;
	return false;
}

/* cJSON finds a member by searching, and a file may have a hundred thousand answers. */
struct record_editor {
	struct arena arena;
	cJSON *record;
	struct map files; /* of struct file_answers */
};

struct file_answers {
	cJSON *object;
	struct map by_identity;
};

static void record_editor_free(struct record_editor *editor) {
	cJSON_Delete(editor->record);
	arena_free(&editor->arena);
}

#define auto_editor __attribute__((cleanup(record_editor_free)))

static struct file_answers *answers_of(struct record_editor *editor, const char *path) {
	struct arena *arena = &editor->arena;
	struct file_answers *file = map_get(&editor->files, path);

	if (file != NULL)
		return file;
	file = arena_new(arena, struct file_answers);
	file->object = json_object_at(json_get(editor->record, "files"), path);
	json_each (answer, file->object)
		map_put(arena, &file->by_identity, arena_strdup(arena, answer->string ?: ""),
			(void *)answer);
	map_put(arena, &editor->files, path, file);
	return file;
}

/* Makes the record say what wanted does, and returns what it said. */
static struct earlier_answer swap_answer(struct record_editor *editor,
					 struct earlier_answer wanted) {
	struct file_answers *file = answers_of(editor, wanted.file);
	cJSON *old = map_get(&file->by_identity, wanted.identity);
	struct earlier_answer earlier = {wanted.file, wanted.identity, old != NULL,
					 cJSON_IsTrue(old)};

	if (old != NULL)
		cJSON_Delete(cJSON_DetachItemViaPointer(file->object, old));
	map_put(&editor->arena, &file->by_identity, wanted.identity,
		wanted.existed
			? cJSON_AddBoolToObject(file->object, wanted.identity, wanted.trusted)
			: NULL);
	return earlier;
}

bool trust_record_locked(const struct settings *settings, const entries *list, bool trusted,
			 struct arena *arena, trust_undo *undo, struct error *err) {
	auto_editor struct record_editor editor = {.record = read_record(&settings->places, err)};

	if (editor.record == NULL)
		return false;
	vec_each (entry, list) {
		struct earlier_answer answer = {arena_strdup(arena, (*entry)->source->file),
						identity(arena, *entry), true, trusted};

		if (answer.identity == NULL)
			return crypto_load(err);
		answer = swap_answer(&editor, answer);
		if (!answer.existed || answer.trusted != trusted)
			vec_push(arena, undo, answer);
	}
	return write_record(&settings->places, editor.record, err);
}

bool trust_restore_locked(const struct places *places, const trust_undo *undo, struct error *err) {
	auto_editor struct record_editor editor = {
		.record = undo->count > 0 ? read_record(places, err) : NULL};

	if (editor.record == NULL)
		return undo->count == 0;
	vec_each (answer, undo)
		swap_answer(&editor, *answer);
	return write_record(places, editor.record, err);
}

bool trust_record(const struct settings *settings, const entries *list, bool trusted,
		  struct error *err) {
	auto_arena struct arena arena = {0};
	auto_close int lock = state_lock(&settings->places, err);

	return lock >= 0 &&
	       trust_record_locked(settings, list, trusted, &arena, &(trust_undo){0}, err);
}

bool trust_revoke(const struct settings *settings, size_t *count, struct error *err) {
	auto_close int lock = state_lock(&settings->places, err);
	auto_json cJSON *record = lock >= 0 ? read_record(&settings->places, err) : NULL;

	if (record == NULL)
		return false;
	*count = 0;
	vec_each (source, &settings->sources) {
		if ((*source)->file == NULL)
			continue;
		auto_json cJSON *file = cJSON_DetachItemFromObjectCaseSensitive(
			json_get(record, "files"), (*source)->file);
		json_each (answer, file)
			*count += cJSON_IsTrue(answer) ? 1 : 0;
	}
	return write_record(&settings->places, record, err);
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
