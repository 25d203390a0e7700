/* credentials.c: the entries of sandbox.credentials. One that is flawed falls back to deny. */
#include "engine/settings/credentials.h"

#include <string.h>
#include <strings.h>

#include "engine/settings/entry.h"
#include "engine/settings/entry_path.h"
#include "engine/settings/notices.h"
#include "platform/base/map.h"
#include "platform/base/regex.h"
#include "platform/base/text.h"

static const cJSON *field(const struct entry *entry, const char *name) {
	const struct node *member = node_member(entry->node, name);

	return member != NULL ? member->value : NULL;
}

static const char *text_field(struct arena *arena, const struct entry *entry, const char *name) {
	const struct node *member = node_member(entry->node, name);

	if (member == NULL || member->garbled || !cJSON_IsString(member->value))
		return NULL;
	return text_trim(arena, member->value->valuestring);
}

static bool is_variable_name(const char *name) {
	static const char allowed[] =
		"0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

	return name[0] != '\0' && (name[0] < '0' || name[0] > '9') &&
	       name[strspn(name, allowed)] == '\0';
}

/* True if absent, or a list of strings that is not empty. */
static bool read_list(struct arena *arena, const cJSON *value, strings *list) {
	if (cJSON_IsString(value))
		vec_push(arena, list, text_trim(arena, value->valuestring));
	json_each (item, cJSON_IsArray(value) ? value : NULL) {
		if (!cJSON_IsString(item))
			return false;
		vec_push(arena, list, text_trim(arena, item->valuestring));
	}
	return value == NULL || list->count > 0;
}

static const char *check_field_names(struct arena *arena, const struct entry *entry) {
	strings known = strings_split(arena,
				      "path name mode extract decode maskClaims onExtractNoMatch "
				      "maskDuplicates injectHosts",
				      " ");

	for (const struct node *member = entry->node->child; member != NULL;
	     member = member->next) {
		const char *name = member->value->string;
		bool good = name[0] == '_' || name[0] == '$' || cJSON_IsNull(member->value);

		vec_each (each, &known)
			good |= node_member(entry->node, *each) == member;
		if (!good)
			return arena_printf(arena, "the field %s is unknown or repeated", name);
	}
	return NULL;
}

/* Returns what is wrong, or NULL. */
static const char *read_mask(struct arena *arena, const struct entry *entry,
			     struct credential *mask) {
	const char *no_match = text_field(arena, entry, "onExtractNoMatch");
	const cJSON *duplicates = field(entry, "maskDuplicates");
	struct error err;

	mask->extract = cJSON_GetStringValue(field(entry, "extract"));
	mask->jwt = text_equal(text_field(arena, entry, "decode"), "jwt");
	mask->mask_duplicates = cJSON_IsTrue(duplicates) && entry->key == KEY_CREDENTIAL_FILES;
	mask->has_inject_hosts = field(entry, "injectHosts") != NULL;
	if (text_equal(no_match, "deny"))
		mask->on_no_match = NO_MATCH_DENY;
	else if (text_equal(no_match, "error"))
		mask->on_no_match = NO_MATCH_ERROR;

	if (field(entry, "extract") != NULL && mask->extract == NULL)
		return "extract must be a string";
	if (mask->extract != NULL && !regex_check(mask->extract, &err))
		return arena_printf(arena, "extract %s", err.text);
	if (field(entry, "decode") != NULL && !mask->jwt)
		return "decode must be \"jwt\"";
	if (!read_list(arena, field(entry, "maskClaims"), &mask->claims) ||
	    (mask->claims.count > 0 && !mask->jwt))
		return "maskClaims must list claims, and needs decode";
	if (field(entry, "onExtractNoMatch") != NULL &&
	    (no_match == NULL || !text_among(no_match, "warn deny error")))
		return "onExtractNoMatch must be \"warn\", \"deny\" or \"error\"";
	if (entry->key == KEY_CREDENTIAL_VARIABLES && mask->jwt &&
	    (mask->extract != NULL || mask->on_no_match != NO_MATCH_WARN))
		return "a variable with decode takes no extract, and only \"warn\" for "
		       "onExtractNoMatch";
	if (duplicates != NULL && !cJSON_IsBool(duplicates))
		return "maskDuplicates must be true or false";
	if (!read_list(arena, field(entry, "injectHosts"), &mask->inject_hosts))
		return "injectHosts must list at least one host";
	return check_field_names(arena, entry);
}

/* The file or variable, wherever it is evident. NULL if there is none, or more than one. */
static const char *find_target(struct arena *arena, const struct entry *entry) {
	bool file = entry->key == KEY_CREDENTIAL_FILES;
	const char *name = file ? "path" : "name";
	const char *target = text_field(arena, entry, name);

	if (cJSON_IsString(entry->node->value) && !entry->node->garbled)
		target = entry->text;
	else if (file && field(entry, name) == NULL)
		target = text_field(arena, entry, "name");
	for (const struct node *member = node_member(entry->node, name);
	     member != NULL && (member = member->next) != NULL;)
		if (key_names_alike(member->value->string, name))
			return NULL;
	if (target == NULL || target[0] == '\0')
		return NULL;
	if (!file && target[0] == '$') {
		bool braced = target[1] == '{' && text_ends(target, "}");

		target = arena_strndup(arena, target + 1 + braced,
				       strlen(target) - (braced ? 3 : 1));
	}
	return file || is_variable_name(target) ? target : NULL;
}

static void deny_instead(struct settings *settings, const struct entry *entry, const char *flaw,
			 const char *outcome) {
	notice_invalid(settings, entry->source, entry->node,
		       arena_printf(&settings->arena, "%s %s", keys[entry->key].name, entry->text),
		       flaw, outcome)
		->insistent = true;
}

static void read_mode(struct settings *settings, struct entry *entry,
		      struct credential *credential) {
	const char *mode = text_field(&settings->arena, entry, "mode") ?: "";

	credential->mask = strcasecmp(mode, "mask") == 0;
	if (!credential->mask) {
		if (strcasecmp(mode, "deny") != 0)
			deny_instead(settings, entry, "\"mode\" must be \"deny\" or \"mask\"",
				     "it is denied");
	} else if (entry_in(entry, IN_REPOSITORY)) {
		credential->mask = false;
		credential->demoted = true;
	} else if (entry->key == KEY_CREDENTIAL_VARIABLES && entry->source->credentials_only) {
		entry_ignore(entry, "--setting-sources leaves the user's settings out");
	} else {
		const char *flaw = read_mask(&settings->arena, entry, credential);

		credential->mask = flaw == NULL;
		if (flaw != NULL)
			deny_instead(settings, entry, flaw, "it is denied instead of masked");
	}
}

void credential_interpret(struct settings *settings, struct entry *entry) {
	struct credential *credential = arena_new(&settings->arena, struct credential);
	bool file = entry->key == KEY_CREDENTIAL_FILES;
	const char *target = find_target(&settings->arena, entry);

	if (target == NULL) {
		entry->text = "(invalid entry)"; /* not shown, since it may be a pasted secret */
		entry_reject(settings, entry,
			     file ? "an entry needs one valid \"path\""
				  : "an entry needs one valid \"name\"");
		return;
	}
	entry->text = entry->name = target;
	entry->credential = credential;
	credential->never_injected = entry->source->credentials_only;
	read_mode(settings, entry, credential);
	if (!file)
		return;
	entry_take_path(settings, entry);
	for (const struct entry *reading = entry; reading != NULL && !credential->mask;
	     reading = reading->next)
		entry_derive(settings, reading, KEY_DENY_READ);
}

static const char *target_of(const struct entry *entry) {
	return entry->path != NULL ? entry->path : entry->name;
}

/* A repository's mask counts as a deny, which must not undo the very mask that it asks for. */
static void settle_demoted(struct settings *settings) {
	static const enum key_id lists[] = {KEY_CREDENTIAL_FILES, KEY_DENY_READ,
					    KEY_CREDENTIAL_VARIABLES};
	struct map masked = {0};

	for (size_t i = 0; i < COUNT(lists); i++) {
		settings_each (entry, settings, lists[i])
			if (entry->credential != NULL && entry->credential->mask)
				map_mark(&settings->arena, &masked, target_of(entry));
		settings_each_written (entry, settings, lists[i]) {
			if (entry->ignored != NULL || entry->credential == NULL ||
			    !entry->credential->demoted)
				continue;
			if (map_get(&masked, target_of(entry)) != NULL) {
				entry_ignore(entry, "a trusted scope masks it");
			} else if (entry->list == entry->key && !entry->alternative) {
				struct notice *notice =
					entry_notice(settings, NOTICE_WARNING, entry,
						     "%s is denied instead of masked: " MASK_SCOPES,
						     entry->text);

				notice->insistent = true;
				notice->cure = "to mask it, save the entry in the user scope "
					       "(--scope user)";
			}
		}
	}
}

static void settle_masks(struct settings *settings, enum key_id list) {
	struct arena *arena = &settings->arena;
	struct map denied = {0};
	struct map masked = {0};

	settings_each (entry, settings, list)
		if (!entry->credential->mask)
			map_mark(arena, &denied, target_of(entry));
	settings_each_written (entry, settings, list) {
		if (entry->ignored != NULL || !entry->credential->mask)
			continue;
		if (map_get(&denied, target_of(entry)) != NULL)
			entry_ignore(entry, "another entry denies it");
		else if (!map_mark(arena, &masked, target_of(entry)))
			entry_ignore(entry, "a stronger entry masks it");
	}
}

const struct entry *settings_whole_mask(const struct settings *settings, const char *variable) {
	settings_each (entry, settings, KEY_CREDENTIAL_VARIABLES)
		if (text_equal(entry->name, variable) && entry->credential->mask &&
		    entry->credential->extract == NULL && !entry->credential->jwt)
			return entry;
	return NULL;
}

const char *aws_pair_variable(const struct entry *pair, enum aws_part part) {
	static const char *const fields[AWS_PARTS] = {"accessKeyIdVar", "secretAccessKeyVar",
						      "sessionTokenVar"};

	return cJSON_GetStringValue(field(pair, fields[part]));
}

static const char *check_pair(struct settings *settings, const struct entry *pair,
			      struct map *used) {
	struct arena *arena = &settings->arena;

	for (enum aws_part part = 0; part < AWS_PARTS; part++) {
		const char *variable = aws_pair_variable(pair, part);

		if (variable == NULL && part != AWS_SESSION_TOKEN)
			return "a pair needs accessKeyIdVar and secretAccessKeyVar";
		if (variable != NULL && settings_whole_mask(settings, variable) == NULL)
			return arena_printf(arena, "%s is not masked whole in envVars", variable);
		if (variable != NULL && !map_mark(arena, used, variable))
			return arena_printf(arena, "%s is named twice", variable);
	}
	return NULL;
}

bool inject_host_parse(struct host_pattern *pattern, const char *text) {
	*pattern = (struct host_pattern){.kind = HOST_EXACT};
	if (strchr(text, ':') == NULL)
		return host_pattern_parse(pattern, text);
	return host_parse(&pattern->host, text, strlen(text)) &&
	       text_equal(pattern->host.name, text);
}

/* Whether some host matches both. */
static bool overlap(const struct host_pattern *a, const struct host_pattern *b) {
	if (a->kind == HOST_ANY || b->kind == HOST_ANY ||
	    (a->kind == b->kind && text_equal(a->host.name, b->host.name)))
		return true;
	return (a->kind != HOST_EXACT && host_pattern_matches(a, &b->host, 0)) ||
	       (b->kind == HOST_SUBDOMAINS && host_pattern_matches(b, &a->host, 0));
}

bool settings_allow_inject_host(const struct settings *settings, const char *text) {
	struct host_pattern wanted;

	if (!inject_host_parse(&wanted, text) && !host_pattern_parse(&wanted, text))
		return false;
	settings_each (allowed, settings, KEY_ALLOWED_DOMAINS)
		if (overlap(allowed->host, &wanted))
			return true;
	return false;
}

void credentials_settle(struct settings *settings) {
	struct map used = {0};

	settle_demoted(settings);
	for (enum key_id list = KEY_CREDENTIAL_FILES; list <= KEY_CREDENTIAL_VARIABLES; list++)
		settle_masks(settings, list);
	settings_each_written (pair, settings, KEY_AWS_PAIRS) {
		const char *flaw = pair->ignored == NULL ? check_pair(settings, pair, &used) : NULL;

		if (flaw != NULL)
			entry_reject(settings, pair, flaw);
	}
}
