/* misplaced_keys.c: which key a member of a document is, even one in the wrong place. */
#include "engine/settings/misplaced_keys.h"

#include <string.h>

#include "engine/settings/entry_host.h"
#include "engine/settings/guess.h"
#include "engine/settings/notices.h"
#include "platform/base/text.h"

static bool is_known(const struct source_reader *reader, const char *name) {
	return key_find(name, reader->dialect->foreign_keys) != KEY_COUNT ||
	       key_find_group(reader->arena, name, reader->dialect->foreign_keys) != NULL;
}

static const struct node *first_member(const struct node *node) {
	return cJSON_IsObject(node->value) ? node->child : NULL;
}

const char *member_name(const struct source_reader *reader, const char *group,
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
static bool is_surely_ours(const struct source_reader *reader, const struct node *member,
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
static bool only_widens(const struct source_reader *reader, const char *name,
			const struct node *node) {
	enum key_id id = key_find(name, reader->dialect->foreign_keys);

	if (id != KEY_COUNT)
		return !(keys[id].flags & (RESTRICTS | ON_BY_DEFAULT)) &&
		       !cJSON_IsFalse(node->value);
	for (const struct node *child = first_member(node); child != NULL; child = child->next)
		if (!only_widens(reader, member_name(reader, name, child), child))
			return false;
	return first_member(node) != NULL;
}

/* Whether a name that other programs use too has the kind of value that ours would have. */
static bool value_fits(const struct source_reader *reader, enum key_id id, bool at_top,
		       const struct node *node) {
	const struct node *item = cJSON_IsArray(node->value) ? node->child : NULL;

	if (is_distinctive(id))
		return true;
	if (!(keys[id].flags & RESTRICTS))
		return false;
	switch (keys[id].type) {
	case TYPE_RULE:
		return cJSON_IsArray(node->value) &&
		       (item == NULL ||
			(cJSON_IsString(item->value) &&
			 (at_top || strchr(item->value->valuestring, '(') != NULL)));
	case TYPE_CHOICE:
		return key_find_choice(reader->arena, &keys[id], node->value) != NULL;
	case TYPE_CREDENTIAL:
		return node_member(item, "mode") != NULL;
	default:
		return keys[id].type == TYPE_NUMBER && !at_top;
	}
}

/* The filesystem has lists of these names too, but these hosts were not meant as files. */
static enum key_id as_request_list(const struct source_reader *reader, const char *group,
				   const struct node *member) {
	const struct node *item = cJSON_IsArray(member->value) ? member->child : member;
	const char *text = item != NULL ? cJSON_GetStringValue(item->value) ?: "" : "";
	const char *host = arena_strndup(reader->arena, text, strcspn(text, "/"));
	bool names_hosts =
		node_member(item, "path") != NULL ||
		(strchr(host, '.') != NULL && host_entry_parse(reader->arena, host, true) != NULL);

	if (!names_hosts || !text_among(group, "sandbox.network cordon"))
		return KEY_COUNT;
	return key_find(member_name(reader, "cordon.requests", member), 0);
}

const char *member_key(const struct source_reader *reader, const char *group, const char *name,
		       const struct node *member, bool *in_place) {
	unsigned foreign = reader->dialect->foreign_keys;
	bool known = !member->garbled_name && is_known(reader, name);

	*in_place = known && strchr(member->value->string, '.') == NULL;
	if (*in_place)
		return name;
	if (member->garbled_name || reader->dialect->strict)
		return NULL;
	if (known) /* written with dots */
		return only_widens(reader, name, member) ? NULL : name;

	enum key_id list = as_request_list(reader, group, member);
	if (list != KEY_COUNT)
		return keys[list].name;

	struct key_guess guess = key_guess(reader->arena, group, member->value->string, foreign);
	if (!guess.same_name || strchr(member->value->string, ' ') != NULL ||
	    only_widens(reader, guess.name, member))
		return NULL;
	enum key_id id = key_find(guess.name, foreign);
	bool at_top = *group == '\0';
	if (id != KEY_COUNT)
		return value_fits(reader, id, at_top, member) ? guess.name : NULL;
	return cJSON_IsObject(member->value) && (!at_top || is_surely_ours(reader, member, guess))
		       ? guess.name
		       : NULL;
}

void member_report_unknown(const struct source_reader *reader, const char *group, const char *name,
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
	struct notice *notice = notice_add(
		reader->settings, guess.restricts ? NOTICE_FATAL : NOTICE_WARNING, reader->source,
		member, "unknown key %s%s%s", dialect_spell(reader->dialect, name),
		guess.restricts ? "" : " is skipped", hint);
	notice->unread_key = name;
	notice->insistent = guess.name == NULL; /* for all we know, it restricts */
}
