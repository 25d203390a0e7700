/* request_rule.c: what an entry of the six request lists says. */
#include "engine/settings/request_rule.h"

#include <string.h>

#include "engine/settings/entry.h"
#include "engine/settings/entry_host.h"
#include "platform/base/text.h"
#include "platform/net/url_path.h"

struct parser {
	struct arena *arena;
	const char *list; /* its last name, as in "denyWrite" */
	const char *reason;
	bool in_srt_file;
	const char *fault; /* the first */
};

static void fail(struct parser *parser, const char *fault) {
	parser->fault = parser->fault ?: fault;
}

static const struct url_glob *parse_path(struct arena *arena, const char *path, bool restricts) {
	return url_glob_compile(
		arena, url_path_fold(arena, url_path_decode(arena, path) ?: path, restricts),
		restricts);
}

/* Why a rule with this path would miss the requests that it was written for, or NULL. */
static const char *find_slip(struct arena *arena, const char *path) {
	if (strchr(strchrnul(path, '?'), '=') != NULL || strchr(path, '#') != NULL)
		return "a rule sees no query or fragment, so end it before the ? or #";
	if (strchr(strchrnul(path, '{'), '}') != NULL)
		return "braces are not expanded, so use * or one entry for each path";
	if (url_path_is_ambiguous(url_path_decode(arena, path) ?: path))
		return "write it without dot segments, backslashes, or a ; before a /";
	return NULL;
}

static void add_target(struct parser *parser, request_targets *targets, const struct node *node,
		       bool restricts, bool conditional) {
	struct arena *arena = parser->arena;
	struct host_pattern range;

	if (!cJSON_IsString(node->value) || node->garbled) {
		fail(parser, "a path must be text, as in \"example.com/api\"");
		return;
	}
	const char *text = text_trim(arena, node->value->valuestring);
	const char *path = strchrnul(text, '/');
	const char *rule = arena_printf(arena, "%s \"%s\"", parser->list, text);
	const char *slip = restricts && !parser->in_srt_file ? find_slip(arena, path) : NULL;
	struct request_target target = {
		host_entry_parse(arena, arena_strndup(arena, text, (size_t)(path - text)),
				 restricts),
		*path != '\0' ? parse_path(arena, path, restricts) : NULL, conditional,
		parser->reason != NULL ? arena_printf(arena, "%s (%s)", parser->reason, rule)
				       : arena_printf(arena, "covered by %s", rule)};

	if (target.host == NULL)
		fail(parser, arena_printf(arena,
					  "\"%s\" names no host; write HOST[:PORT][/PATH], "
					  "without a scheme",
					  text));
	else if (!parser->in_srt_file && host_pattern_parse_range(&range, text))
		fail(parser, arena_printf(arena,
					  "\"%s\" looks like a range, which a request rule "
					  "cannot take; if it is a path, end it with /",
					  text));
	else if (slip != NULL)
		fail(parser, arena_printf(arena, "\"%s\" would cover nothing: %s", text, slip));
	vec_push(arena, targets, target);
}

static void check_members(struct parser *parser, const struct node *object, const char *names) {
	strings seen = {0};

	for (const struct node *member = object->child; member != NULL; member = member->next) {
		const char *name = member->value->string;

		if (member->garbled_name || !text_among(name, names))
			fail(parser,
			     arena_printf(parser->arena, "\"%s\" is unknown here; there are: %s",
					  name, names));
		else if (strings_contain(&seen, name))
			fail(parser, arena_printf(parser->arena, "\"%s\" is given twice", name));
		else
			vec_push(parser->arena, &seen, name);
	}
}

/* Takes a string, or an object's "path". Returns whether it names any. */
static bool add_targets(struct parser *parser, request_targets *targets, const struct node *node,
			bool restricts) {
	bool is_object = cJSON_IsObject(node->value);
	bool conditional = is_object && json_get(node->value, "when") != NULL;
	const struct node *path = is_object ? node_member(node, "path") : node;

	if (path == NULL)
		return false;
	if (!is_object || !cJSON_IsArray(path->value) || path->child == NULL)
		add_target(parser, targets, path, restricts, conditional);
	else
		for (const struct node *item = path->child; item != NULL; item = item->next)
			add_target(parser, targets, item, restricts, conditional);
	return true;
}

static void add_exceptions(struct parser *parser, struct request_rule *rule,
			   const struct node *list) {
	if (!cJSON_IsArray(list->value))
		fail(parser, "\"unless\" must be a list");
	for (const struct node *item = list->child; item != NULL; item = item->next) {
		if (cJSON_IsObject(item->value))
			check_members(parser, item, "path when");
		if (!add_targets(parser, &rule->exceptions, item, false))
			vec_push(parser->arena, &rule->exceptions,
				 (struct request_target){
					 .conditional = json_get(item->value, "when") != NULL});
	}
}

static void read_options(struct parser *parser, struct request_rule *rule,
			 const struct node *node) {
	const struct node *unless = node_member(node, "unless");
	const char *lasts = json_text(node->value, "yesLasts") ?: "";

	parser->reason = json_text(node->value, "reason");
	if (json_get(node->value, "reason") != NULL && text_equal(parser->reason ?: "", ""))
		fail(parser, "\"reason\" must be text");
	if (json_get(node->value, "yesLasts") != NULL && !text_among(lasts, "request session"))
		fail(parser, "\"yesLasts\" must be \"request\" or \"session\"");
	rule->ask_each_time = text_equal(lasts, "request");
	if (unless != NULL)
		add_exceptions(parser, rule, unless);
}

void request_rule_interpret(struct settings *settings, struct entry *entry) {
	struct request_rule *rule = arena_new(&settings->arena, struct request_rule);
	struct parser parser = {&settings->arena, strrchr(keys[entry->key].name, '.') + 1,
				.in_srt_file = keys[entry->key].flags & SRT_ONLY};
	bool restricts = entry_restricts(entry);

	if (cJSON_IsObject(entry->node->value)) {
		check_members(&parser, entry->node,
			      restricts ? "path unless reason yesLasts when" : "path when");
		read_options(&parser, rule, entry->node);
	}
	if (!add_targets(&parser, &rule->targets, entry->node, restricts))
		fail(&parser, "a rule needs a \"path\"");
	if (parser.fault != NULL) {
		entry_reject(settings, entry, parser.fault);
		return;
	}
	entry->request = rule;
	if (parser.in_srt_file)
		entry_derive(settings, entry,
			     KEY_REQUEST_ALLOW_READ + (entry->key - KEY_SRT_ALLOW_READ));
}
