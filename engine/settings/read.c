/* read.c: making entries of a document's values, and noticing what it gets wrong. */
#include "engine/settings/read.h"

#include <inttypes.h>
#include <string.h>

#include "engine/settings/dialect.h"
#include "engine/settings/guess.h"
#include "engine/settings/interpret.h"
#include "engine/settings/record.h"
#include "platform/base/map.h"
#include "platform/base/text.h"

struct reader {
	struct settings *settings;
	const struct source *source;
	struct arena *arena;
	const struct dialect *dialect;
};

static const char *scope_refusal(const struct reader *reader, const struct key *key) {

	if (key->scopes & 1U << reader->source->scope)
		return NULL;
	return key->scopes == IN_MANAGED ? "only managed settings may set this"
					 : "only user, managed or --settings files may set this";
}

static const char *find_choice(struct arena *arena, const struct key *key, const char *text) {
	strings choices = strings_split(arena, key->choices, " ");

	vec_each (choice, &choices)
		if (key_names_alike(*choice, text))
			return *choice;
	return NULL;
}

/* Says what the value should have been, or returns NULL. */
static const char *check_type(const struct reader *reader, struct entry *entry) {
	const struct key *key = &keys[entry->key];
	const cJSON *value = entry->node->value;
	double number = cJSON_GetNumberValue(value);

	switch (key->type) {
	case TYPE_BOOL:
		return cJSON_IsBool(value) ? NULL : "true or false";
	case TYPE_NUMBER:
		if (number >= (double)key->least && number <= (double)key->most &&
		    number == (double)(uint64_t)number)
			return NULL;
		return arena_printf(reader->arena, "a whole number from %" PRIu64 " to %" PRIu64,
				    key->least, key->most);
	case TYPE_CHOICE: {
		const char *choice =
			cJSON_IsString(value) ? find_choice(reader->arena, key, entry->text) : NULL;

		entry->text = choice != NULL ? choice : entry->text;
		return choice != NULL ? NULL
				      : arena_printf(reader->arena, "one of: %s", key->choices);
	}
	case TYPE_GROUP:
	case TYPE_AWS_PAIR:
		return cJSON_IsObject(value) ? NULL : "an object";
	case TYPE_CREDENTIAL:
	case TYPE_ANY:
	case TYPE_PORTS:
		return NULL;
	default:
		if (entry->key == KEY_ENV && (cJSON_IsNumber(value) || cJSON_IsBool(value)))
			return NULL;
		if (reader->dialect->path_objects && key->type == TYPE_PATH &&
		    json_text(value, "path") != NULL)
			return NULL;
		if (!cJSON_IsString(value))
			return key->flags & IS_LIST ? "a list of strings" : "a string";
		return entry->node->garbled ? "UTF-8 text without a NUL" : NULL;
	}
}

static void read_value(const struct reader *reader, enum key_id id, const char *name,
		       const struct node *node) {
	const cJSON *value = node->value;
	struct entry *entry = entry_add(
		reader->settings, (struct entry){.source = reader->source,
						 .node = node,
						 .key = id,
						 .list = id,
						 .name = name,
						 .ignored = scope_refusal(reader, &keys[id])});

	entry->needs_stronger_scope = entry->ignored != NULL;
	if (!cJSON_IsString(value))
		entry->text = json_print(reader->arena, value);
	else
		entry->text = id == KEY_ENV ? value->valuestring
					    : text_trim(reader->arena, value->valuestring);

	const char *expected = check_type(reader, entry);
	if (expected != NULL)
		entry_reject(reader->settings, entry,
			     arena_printf(reader->arena, "must be %s", expected));
	else if (entry->ignored == NULL)
		entry_interpret(reader->settings, entry);
}

static void read_values(const struct reader *reader, enum key_id id, const char *name,
			const struct node *node) {
	if (!(keys[id].flags & IS_LIST) || !cJSON_IsArray(node->value)) {
		if ((keys[id].flags & IS_LIST) && cJSON_IsString(node->value))
			notice_add(reader->settings, NOTICE_ADVICE, reader->source, node,
				   "%s is read as a list of one; Claude Code needs the [ ]",
				   dialect_spell(reader->dialect, keys[id].name));
		read_value(reader, id, name, node);
		return;
	}
	for (const struct node *item = node->child; item != NULL; item = item->next)
		read_value(reader, id, name, item);
}

static bool is_repeat(const struct reader *reader, struct map *seen, const char *name,
		      const struct node *node) {
	if (map_mark(reader->arena, seen, name))
		return false;
	notice_add(reader->settings, NOTICE_FATAL, reader->source, node, "%s is given twice",
		   dialect_spell(reader->dialect, name))
		->cure = "merge the two; nothing runs until then";
	return true;
}

static void read_key(const struct reader *reader, enum key_id id, const struct node *node) {
	struct map seen = {0};

	if (!(keys[id].flags & IS_MAP)) {
		read_values(reader, id, NULL, node);
	} else if (!cJSON_IsObject(node->value)) {
		struct entry entry = {.source = reader->source,
				      .node = node,
				      .key = id,
				      .list = id,
				      .name = "",
				      .text = ""};

		entry_reject(reader->settings, entry_add(reader->settings, entry),
			     "must be an object");
	} else {
		for (const struct node *member = node->child; member != NULL;
		     member = member->next) {
			const char *name = member->value->string;

			if (!is_repeat(reader, &seen,
				       arena_printf(reader->arena, "%s.%s", keys[id].name, name),
				       member))
				read_values(reader, id, name, member);
		}
	}
}

static bool is_known(const struct reader *reader, const char *name) {
	return key_find(name, reader->dialect->foreign_keys) != KEY_COUNT ||
	       key_find_group(reader->arena, name, reader->dialect->foreign_keys) != NULL;
}

static const struct node *first_member(const struct node *node) {
	return cJSON_IsObject(node->value) ? node->child : NULL;
}

static const char *member_name(const struct reader *reader, const char *group,
			       const struct node *member) {
	const char *written = member->value->string;

	return *group != '\0' ? arena_printf(reader->arena, "%s.%s", group, written) : written;
}

/* A name that no other program would use: "denyRead" is one, "deny" and "defaultMode" are not. */
static bool is_distinctive(enum key_id id) {
	const char *leaf = strrchr(keys[id].name, '.') ?: keys[id].name;

	return strpbrk(leaf, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != NULL && id != KEY_DISABLE_AUTO &&
	       id != KEY_CREDENTIAL_VARIABLES && id != KEY_DEFAULT_MODE;
}

/* The top level is shared with other programs: there, only what is surely ours is a mistake. */
static bool is_surely_ours(const struct reader *reader, const struct node *member,
			   struct key_guess guess) {
	const char *name = member->value->string;

	if (strchr(name, '.') != NULL)
		return is_known(reader, arena_strndup(reader->arena, name, strcspn(name, ".")));
	if (guess.name == NULL)
		return false;
	if (key_find(guess.name, SRT_ONLY) != KEY_COUNT)
		return is_distinctive(key_find(guess.name, SRT_ONLY));
	for (const struct node *child = first_member(member); child != NULL; child = child->next)
		if (is_known(reader, member_name(reader, guess.name, child)))
			return true;
	return false;
}

/* Whether node, had it stood under that name, could have done nothing but widen. */
static bool only_widens(const struct reader *reader, const char *name, const struct node *node) {
	enum key_id id = key_find(name, reader->dialect->foreign_keys);

	if (id != KEY_COUNT)
		return !(keys[id].flags & RESTRICTS) && !cJSON_IsFalse(node->value);
	for (const struct node *child = first_member(node); child != NULL; child = child->next)
		if (!only_widens(reader, member_name(reader, name, child), child))
			return false;
	return first_member(node) != NULL;
}

static void read_unknown(const struct reader *reader, const char *group, const char *name,
			 const struct node *member) {
	const char *written = member->value->string;

	if (reader->dialect->read_unknown != NULL &&
	    reader->dialect->read_unknown(reader->settings, reader->source, group, member))
		return;
	struct key_guess guess =
		key_guess(reader->arena, group, written, reader->dialect->foreign_keys);
	if (*group == '\0' && !is_surely_ours(reader, member, guess))
		return;
	if (guess.name != NULL && only_widens(reader, guess.name, member))
		guess.restricts = false;

	const char *hint = "";
	if (guess.name != NULL)
		hint = arena_printf(reader->arena,
				    strchr(written, '.') != NULL ? "; write %s as nested objects"
								 : "; did you mean %s?",
				    dialect_spell(reader->dialect, guess.name));
	notice_add(reader->settings, guess.restricts ? NOTICE_FATAL : NOTICE_WARNING,
		   reader->source, member, "unknown key %s%s%s",
		   dialect_spell(reader->dialect, name), guess.restricts ? "" : " is skipped", hint)
		->unread_key = name;
}

static void read_group(const struct reader *reader, const char *group, const struct node *object) {
	struct map seen = {0};

	if (!cJSON_IsObject(object->value)) {
		bool lenient = text_starts(group, "sandbox.credentials") &&
			       (IN_TRUSTED & 1U << reader->source->scope);

		notice_invalid(reader->settings, reader->source, object, NULL,
			       arena_printf(reader->arena, "%s must be an object",
					    dialect_spell(reader->dialect, group)),
			       lenient ? "skipped" : NULL)
			->unread_key = group;
		return;
	}
	for (const struct node *member = object->child; member != NULL; member = member->next) {
		const char *written = member->value->string;
		const char *name = member_name(reader, group, member);
		bool plain = strchr(written, '.') == NULL && !member->garbled_name;
		enum key_id id = plain ? key_find(name, reader->dialect->foreign_keys) : KEY_COUNT;
		const char *inner =
			plain ? key_find_group(reader->arena, name, reader->dialect->foreign_keys)
			      : NULL;
		const char *proper = id != KEY_COUNT ? keys[id].name : inner;

		if (written[0] == '_' || written[0] == '$')
			continue;
		if (reader->source->credentials_only &&
		    !(text_equal(inner, "sandbox") || text_equal(inner, "sandbox.credentials") ||
		      id == KEY_CREDENTIAL_FILES || id == KEY_CREDENTIAL_VARIABLES))
			continue;
		if (proper == NULL) {
			read_unknown(reader, group, name, member);
			continue;
		}
		if (is_repeat(reader, &seen, proper, member))
			continue;
		if (!text_equal(proper, name))
			notice_add(reader->settings, NOTICE_ADVICE, reader->source, member,
				   "%s is read as %s; Claude Code ignores this spelling",
				   dialect_spell(reader->dialect, name),
				   dialect_spell(reader->dialect, proper));
		if (id != KEY_COUNT)
			read_key(reader, id, member);
		if (inner != NULL && (id == KEY_COUNT || cJSON_IsObject(member->value)))
			read_group(reader, inner, member);
	}
}

static void advise_on_form(const struct reader *reader) {
	const struct document *document = &reader->source->document;
	strings oddities = {0};

	if (document->encoding.form != ENCODING_UTF8)
		vec_push(reader->arena, &oddities, "UTF-16");
	else if (document->encoding.byte_order_mark)
		vec_push(reader->arena, &oddities, "a byte-order mark");
	if (document->comments)
		vec_push(reader->arena, &oddities, "comments");
	if (document->trailing_commas)
		vec_push(reader->arena, &oddities, "trailing commas");
	if (oddities.count > 0)
		notice_add(reader->settings, NOTICE_ADVICE, reader->source, NULL,
			   "has %s, which Cordon reads but Claude Code may reject",
			   strings_join(reader->arena, &oddities, ", "))
			->cure = "save it as plain UTF-8 JSON";
}

void source_read(struct settings *settings, const struct source *source) {
	struct reader reader = {settings, source, &settings->arena, dialect_of(settings->options)};
	const struct node *root = source->document.root;

	if (reader.dialect->check_document != NULL)
		reader.dialect->check_document(settings, source);
	if (root == NULL)
		return;
	advise_on_form(&reader);
	read_group(&reader, reader.dialect->root, root);
}
