/* entry_reader.c: making entries of a document's values, and noticing what it gets wrong. */
#include "engine/settings/entry_reader.h"

#include <inttypes.h>
#include <string.h>

#include "engine/settings/credentials.h"
#include "engine/settings/dialect.h"
#include "engine/settings/entry.h"
#include "engine/settings/entry_host.h"
#include "engine/settings/entry_path.h"
#include "engine/settings/entry_rule.h"
#include "engine/settings/misplaced_keys.h"
#include "engine/settings/notices.h"
#include "engine/settings/request_rule.h"
#include "platform/base/map.h"
#include "platform/base/text.h"
#include "platform/net/address.h"

static const char *scope_refusal(const struct source_reader *reader, const struct key *key) {
	if (key->scopes & 1U << reader->source->scope)
		return NULL;
	return key->scopes == IN_MANAGED ? "only managed settings may set this"
					 : "only user, managed or --settings files may set this";
}

/* Says what the value should have been, or returns NULL. */
static const char *check_type(const struct source_reader *reader, struct entry *entry) {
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
		const char *choice = key_find_choice(reader->arena, key, value);

		entry->text = choice != NULL ? choice : entry->text;
		return choice != NULL ? NULL
				      : arena_printf(reader->arena, "one of: %s", key->choices);
	}
	case TYPE_GROUP:
	case TYPE_AWS_PAIR:
		return cJSON_IsObject(value) ? NULL : "an object";
	case TYPE_CREDENTIAL:
	case TYPE_REQUEST:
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

/* Of a valid value. 0 takes something away, or at least gives nothing. */
static unsigned looseness(const struct entry *entry) {
	unsigned flags = keys[entry->key].flags;

	if (entry->key == KEY_DEFAULT_MODE)
		return mode_find(entry->text);
	if (entry->key == KEY_CREDENTIAL_PRESET)
		return text_equal(entry->text, "none");
	if (keys[entry->key].type == TYPE_BOOL)
		return (cJSON_IsTrue(entry->node->value) == !!(flags & ON_BY_DEFAULT)) ==
		       !!(flags & RESTRICTS);
	return !(flags & RESTRICTS);
}

/* With a misplaced key, one file can give a single value twice. The stricter counts. */
static void settle_twins(struct settings *settings, struct entry *entry) {
	unsigned flags = keys[entry->key].flags;

	if (flags & (IS_LIST | IS_MAP))
		return;
	for (struct entry *twin = settings->first[entry->key]; twin != entry; twin = twin->next)
		if (twin->source == entry->source && twin->ignored == NULL &&
		    looseness(twin) != looseness(entry))
			entry_ignore(looseness(twin) > looseness(entry) ? twin : entry,
				     "the same file has a stricter value in another place");
}

static void interpret_text(struct settings *settings, struct entry *entry) {
	struct arena *arena = &settings->arena;
	struct address_range range;

	if (entry->key == KEY_ENV && (entry->name[0] == '\0' || strchr(entry->name, '=') != NULL))
		entry_reject(settings, entry, "a variable's name cannot be empty or hold =");
	else if (entry->key == KEY_SRT_DENIED_ADDRESSES &&
		 !address_range_parse(&range, entry->text))
		entry_reject(
			settings, entry,
			arena_printf(arena, "\"%s\" is no address or CIDR range", entry->text));
	else if (entry->text[0] == '\0' && (keys[entry->key].flags & IS_LIST))
		entry_reject(settings, entry, "an entry cannot be empty");
	else if (entry->key == KEY_PROFILES && entry->source->profile != NULL)
		entry_reject(settings, entry, "a profile cannot add another");
	else if (entry->key == KEY_EXCLUDED_COMMANDS && strpbrk(entry->text, " *") == NULL)
		entry_notice(settings, NOTICE_ADVICE, entry, "\"%s\" matches only the bare word",
			     entry->text)
			->cure =
			arena_printf(arena, "to cover its arguments, write \"%s *\"", entry->text);
}

/* Works out what the text of a valid value means. */
static void interpret(struct settings *settings, struct entry *entry) {
	uint16_t port;

	switch (keys[entry->key].type) {
	case TYPE_PATH:
		path_entry_interpret(settings, entry);
		break;
	case TYPE_HOST:
		host_entry_interpret(settings, entry);
		break;
	case TYPE_RULE:
		rule_entry_interpret(settings, entry);
		break;
	case TYPE_REQUEST:
		request_rule_interpret(settings, entry);
		break;
	case TYPE_TEXT:
		interpret_text(settings, entry);
		break;
	case TYPE_CREDENTIAL:
		credential_interpret(settings, entry);
		break;
	case TYPE_PORTS:
		if (!text_equal(entry->text, PUBLISH_AUTO) &&
		    !port_pair_parse(entry->text, &port, &port))
			entry_reject(
				settings, entry,
				"must be PORT or \"PORT:INNER\", from 1 to 65535, or \"auto\"");
		break;
	default:
		break;
	}
}

static void admit(const struct source_reader *reader, struct entry *entry) {
	const struct key *key = &keys[entry->key];
	bool widens = looseness(entry) > (entry->key == KEY_DEFAULT_MODE ? MODE_DEFAULT : 0);

	if (entry->ignored != NULL) {
		/* A managed-only key locks the other scopes, so there it asks for nothing. */
		if (!widens && (key->flags & RESTRICTS) && key->scopes != IN_MANAGED)
			entry_unheeded(reader->settings, entry);
	} else if (reader->misplaced && widens) {
		entry_ignore(entry, "it is in the wrong place, where only restrictions count");
	} else {
		settle_twins(reader->settings, entry);
		interpret(reader->settings, entry);
	}
}

static void read_value(const struct source_reader *reader, enum key_id id, const char *name,
		       const struct node *node) {
	const cJSON *value = node->value;

	if (cJSON_IsNull(value) || (key_is_switch(&keys[id]) && cJSON_IsFalse(value)))
		return;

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
	else
		admit(reader, entry);
}

static void read_values(const struct source_reader *reader, enum key_id id, const char *name,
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

static bool is_repeat(const struct source_reader *reader, struct map *seen, const char *name,
		      const struct node *node) {
	if (map_mark(reader->arena, seen, name))
		return false;
	notice_add(reader->settings, NOTICE_FATAL, reader->source, node, "%s is given twice",
		   dialect_spell(reader->dialect, name))
		->cure = "merge the two; nothing runs until then";
	return true;
}

static void read_key(const struct source_reader *reader, enum key_id id, const struct node *node) {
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

static void read_group(const struct source_reader *reader, const char *group,
		       const struct node *object);

static void read_member(struct source_reader reader, const char *group, struct map *seen,
			const struct node *member) {
	const char *name = member_name(&reader, group, member);
	bool in_place;
	const char *meant = member_key(&reader, group, name, member, &in_place);
	unsigned foreign = reader.dialect->foreign_keys;
	enum key_id id = meant != NULL ? key_find(meant, foreign) : KEY_COUNT;
	bool has_keys = meant != NULL && (id == KEY_COUNT || keys[id].type == TYPE_GROUP);
	const char *inner = has_keys ? key_find_group(reader.arena, meant, foreign) : NULL;
	const char *proper = id != KEY_COUNT ? keys[id].name : inner;

	if (reader.source->credentials_only &&
	    !(text_equal(inner, "sandbox") || text_equal(inner, "sandbox.credentials") ||
	      (id >= KEY_CREDENTIAL_FILES && id <= KEY_CREDENTIAL_PRESET)))
		return;
	if (reader.source->restrictions_only && id != KEY_COUNT && id != KEY_PROFILES &&
	    !(keys[id].flags & RESTRICTS))
		return;
	if (proper == NULL) {
		member_report_unknown(&reader, group, name, member);
		return;
	}
	if (is_repeat(&reader, seen, in_place ? proper : name, member))
		return;
	if (!in_place)
		notice_add(reader.settings, NOTICE_ADVICE, reader.source, member,
			   "%s is in the wrong place: Cordon takes what restricts in it as %s, but "
			   "Claude Code may ignore it",
			   name, proper)
			->cure = arena_printf(reader.arena,
					      "move it to %s, written as nested objects", proper);
	else if (!text_equal(proper, name))
		notice_add(reader.settings, NOTICE_ADVICE, reader.source, member,
			   "%s is read as %s; Claude Code ignores this spelling",
			   dialect_spell(reader.dialect, name),
			   dialect_spell(reader.dialect, proper));
	reader.misplaced |= !in_place;
	if (id != KEY_COUNT)
		read_key(&reader, id, member);
	if (inner != NULL && (id == KEY_COUNT || cJSON_IsObject(member->value)))
		read_group(&reader, inner, member);
}

static void read_group(const struct source_reader *reader, const char *group,
		       const struct node *object) {
	struct map seen = {0};

	if (!cJSON_IsObject(object->value)) {
		bool harmless =
			text_equal(group, "sandbox.credentials.sigv4"); /* it denies unless set */

		notice_invalid(reader->settings, reader->source, object, NULL,
			       arena_printf(reader->arena, "%s must be an object",
					    dialect_spell(reader->dialect, group)),
			       harmless ? "skipped" : NULL)
			->unread_key = group;
		return;
	}
	for (const struct node *member = object->child; member != NULL; member = member->next) {
		char first = member->value->string[0];

		if (first != '_' && first != '$' && !cJSON_IsNull(member->value))
			read_member(*reader, group, &seen, member);
	}
}

static void advise_on_form(const struct source_reader *reader) {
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
	struct source_reader reader = {settings, source, &settings->arena,
				       dialect_of(settings->options)};
	const struct node *root = source->document.root;

	if (reader.dialect->check_document != NULL)
		reader.dialect->check_document(settings, source);
	if (root == NULL)
		return;
	advise_on_form(&reader);
	read_group(&reader, reader.dialect->root, root);
}
