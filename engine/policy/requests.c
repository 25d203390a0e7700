/* requests.c: which requests a command may send to a host that it can reach. */
#include "engine/policy/requests.h"

#include <string.h>

#include "engine/policy/host_rules.h"
#include "engine/policy/hosts.h"
#include "engine/settings/dialect.h"
#include "platform/base/text.h"
#include "platform/net/url_path.h"

#define REASON_UNLISTED "request is not on the allow list"
#define PLAIN_PATH                                                                                 \
	"send the path without dot segments, backslashes, a doubled leading slash, control "       \
	"characters, bad escapes, or a ; before a /"

static const struct request_verdict defects[DEFECTS] = {
	[DEFECT_MISDIRECTED] = {{DENY, "Host names another host"},
				421,
				"name the same host and port in the URL and in Host"},
	[DEFECT_REROUTED] = {{DENY, "a header names another path or host"},
			     400,
			     "leave out X-Original-URL, X-Rewrite-URL and X-Forwarded-Host"},
	[DEFECT_UPGRADE] = {{DENY, "an upgrade would hide further requests"},
			    403,
			    "use plain HTTP or a WebSocket"},
	[DEFECT_LONG_PATH] = {{DENY, "the path is over 8 KiB"}, 414, "send a shorter one"},
};

struct match {
	const struct host_rules *rules;
	const struct host *host;
	uint16_t port;
	bool writes;
	struct folded_path {
		const char *text;
		uint64_t signature;
	} for_grants, for_restrictions;
	const struct indexed_rule *undecided; /* a rule whose condition came up */
};

static bool target_covers(struct match *match, const struct indexed_rule *rule,
			  const struct request_target *target, const struct folded_path *path) {
	if (target->path != NULL && !url_glob_matches(target->path, path->text))
		return false;
	if (target->conditional)
		match->undecided = rule;
	return true;
}

static bool is_excepted(struct match *match, const struct indexed_rule *rule) {
	vec_each (exception, &rule->entry->request->exceptions)
		if ((exception->host == NULL ||
		     host_pattern_matches(exception->host, match->host, match->port)) &&
		    target_covers(match, rule, exception, &match->for_grants))
			return true;
	return false;
}

/* Goes through them all: any may have a condition, or want each request asked about. */
static const struct indexed_rule *search(struct match *match, enum key_id list,
					 const struct indexed_rule *found) {
	const struct folded_path *path =
		keys[list].flags & RESTRICTS ? &match->for_restrictions : &match->for_grants;
	uint64_t absent = ~path->signature;

	vec_each (group, &match->rules->groups) {
		const indexed_rules rules = *rule_group_list(*group, list);

		vec_each (rule, &rules)
			if ((rule->signature & absent) == 0 &&
			    target_covers(match, rule, rule->target, path) &&
			    !is_excepted(match, rule) &&
			    (found == NULL || rule->entry->request->ask_each_time))
				found = rule;
	}
	return found;
}

static struct verdict by_rule(enum decision decision, const struct indexed_rule *rule) {
	return (struct verdict){decision, rule->target->why, rule->entry};
}

/* A lock on the hosts leaves nothing unlisted to a person, not even by way of an ask rule. */
static struct verdict judge_unlisted(const struct settings *settings, struct verdict asked) {
	return hosts_locked(settings)
		       ? (struct verdict){DENY, asked.unlisted ? asked.reason : REASON_UNLISTED,
					  hosts_find_lock(settings), true}
		       : asked;
}

static struct folded_path fold(struct arena *arena, const char *decoded, bool into_ascii) {
	const char *text = url_path_fold(arena, decoded, into_ascii);

	return (struct folded_path){text, url_signature(text, strlen(text))};
}

/* A write gets an answer too, so what allows writing allows reading, and the reverse for limits. */
static struct verdict apply_lists(struct arena *arena, const struct settings *settings,
				  struct match *match, struct verdict of_host) {
	const struct indexed_rule *deny = search(match, KEY_REQUEST_DENY_READ, NULL);
	const struct indexed_rule *ask = search(match, KEY_REQUEST_ASK_READ, NULL);
	const struct indexed_rule *allow = search(match, KEY_REQUEST_ALLOW_WRITE, NULL);

	if (match->writes) {
		deny = search(match, KEY_REQUEST_DENY_WRITE, deny);
		ask = search(match, KEY_REQUEST_ASK_WRITE, ask);
	} else {
		allow = search(match, KEY_REQUEST_ALLOW_READ, allow);
	}
	if (match->undecided != NULL)
		return (struct verdict){
			DENY,
			arena_printf(arena, "%s, whose \"when\" only srt's library can judge",
				     match->undecided->target->why),
			match->undecided->entry};
	if (deny != NULL)
		return by_rule(DENY, deny);
	if (allow == NULL &&
	    (match->rules->admits != NULL || (of_host.reads_only && match->writes)))
		return judge_unlisted(
			settings, ask != NULL ? by_rule(ASK, ask)
					      : (struct verdict){ASK, REASON_UNLISTED, NULL, true});
	if (ask != NULL)
		return by_rule(ASK, ask);
	return allow != NULL ? by_rule(ALLOW, allow) : of_host;
}

static struct verdict judge_tunnel(struct arena *arena, const struct settings *settings,
				   const struct host_rules *rules, enum request_defect defect) {
	const struct indexed_rule *rule = rules->reads;
	struct verdict verdict = {
		rules->denies != NULL || defect == DEFECT_UNREADABLE_TLS ? DENY : ASK,
		arena_printf(arena, "the connection hides its requests, and the host is %s",
			     rule != NULL ? rule->target->why : "approved for reading only"),
		rule != NULL ? rule->entry : NULL};

	if (rules->admits != NULL && hosts_locked(settings))
		verdict.decision = DENY;
	return verdict;
}

static bool may_write(const struct settings *settings, const struct request_summary *request) {
	if (request->traits & TRAIT_DISGUISED)
		return true;
	if (text_among(request->method, "GET HEAD"))
		return request->traits & TRAIT_BODY;
	/* Git fetches with a POST. */
	return dialect_of(settings->options)->standalone || !text_equal(request->method, "POST") ||
	       !text_ends(request->path, "/git-upload-pack") || (request->traits & TRAIT_QUERY);
}

static struct request_verdict refusal(int status, const char *reason, const char *cure) {
	return (struct request_verdict){{DENY, reason}, status, cure};
}

static bool is_printable(const char *text) {
	while (*text > ' ' && *text <= '~')
		text++;
	return *text == '\0';
}

/* Its status is 0 if there is nothing against the request's form. */
static struct request_verdict judge_form(struct arena *arena, const struct settings *settings,
					 const struct request_summary *request) {
	const char *path = request->path;
	const char *mode = settings_text(settings, KEY_SRT_AMBIGUOUS_TARGET) ?: "refuse";

	if (!is_printable(path) ||
	    (path[0] != '/' && !(text_equal(path, "*") && text_equal(request->method, "OPTIONS"))))
		return refusal(400, "malformed request target", "percent-encode what is not ASCII");
	if (text_equal(mode, "refuse") && !text_equal(url_path_normalize(arena, path), path))
		return (struct request_verdict){
			{DENY, "ambiguous request target"}, 400, PLAIN_PATH, .ambiguous = true};
	/* The answer to the first two would show a masked secret. */
	if (text_among(url_path_fold(arena, request->method, false), "trace track connect"))
		return refusal(405, "the method is not forwarded", "use another");
	return (struct request_verdict){0};
}

bool requests_all_judged(const struct settings *settings) {
	return settings->requests != NULL && dialect_of(settings->options)->standalone;
}

static struct request_verdict judge_by_rules(struct arena *arena, const struct settings *settings,
					     struct match match, struct verdict of_host,
					     const struct request_summary *request) {
	const char *path = request->path[0] == '/' ? request->path : "/";
	const char *decoded = url_path_decode(arena, path);

	if (request_is_tunnel(request))
		return (struct request_verdict){
			judge_tunnel(arena, settings, match.rules, request->defect), 403,
			"reach it over HTTP or HTTPS"};
	if (request->defect != DEFECT_NONE)
		return defects[request->defect];
	if (decoded == NULL || text_starts(path, "//") || url_path_is_ambiguous(decoded))
		return refusal(403, "servers read this path in more than one way", PLAIN_PATH);
	match.for_grants = fold(arena, decoded, false);
	match.for_restrictions = fold(arena, decoded, true);
	match.writes = may_write(settings, request);

	struct verdict verdict = apply_lists(arena, settings, &match, of_host);
	if (match.writes && text_among(request->method, "GET HEAD") &&
	    !dialect_of(settings->options)->standalone)
		verdict.reason = arena_printf(arena, "%s (a write, as it %s)", verdict.reason,
					      request->traits & TRAIT_DISGUISED
						      ? "opens a WebSocket or names a second method"
						      : "has a body");
	return (struct request_verdict){verdict, 403, .writes = match.writes};
}

struct request_verdict requests_judge(struct arena *arena, const struct settings *settings,
				      struct verdict of_host, const struct host *host,
				      uint16_t port, const struct request_summary *request) {
	struct request_verdict result = {of_host, 403};

	if (of_host.decision == DENY)
		return result;
	if (request->defect == DEFECT_MISDIRECTED)
		return defects[request->defect];
	if (!request_is_tunnel(request) && (of_host.has_rules || requests_all_judged(settings))) {
		struct request_verdict form = judge_form(arena, settings, request);

		if (form.status != 0)
			return form;
	}
	if (!of_host.has_rules)
		return result;

	struct host_rules rules = host_rules_find(arena, settings, host, port);
	result = judge_by_rules(arena, settings, (struct match){&rules, host, port}, of_host,
				request);
	if (result.verdict.decision == ASK &&
	    (settings->mode == MODE_DONT_ASK || dialect_of(settings->options)->standalone))
		result.verdict.decision = DENY;
	result.ask_each_time = result.verdict.decision == ASK && result.verdict.entry != NULL &&
			       result.verdict.entry->request->ask_each_time;
	return result;
}
