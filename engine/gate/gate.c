/* gate.c: whether an agent's call may run, and whether inside the sandbox. */
#include "engine/gate/gate.h"

#include <unistd.h>

#include "engine/gate/analysis.h"
#include "engine/gate/boundary.h"
#include "engine/gate/critical.h"
#include "engine/gate/edits.h"
#include "engine/gate/exclude.h"
#include "engine/gate/files.h"
#include "engine/gate/offer.h"
#include "engine/gate/readonly.h"
#include "engine/gate/rules.h"
#include "engine/policy/hosts.h"
#include "engine/settings/dialect.h"
#include "engine/settings/locks.h"
#include "engine/settings/save.h"
#include "platform/sandbox.h"

enum { MAX_ANALYSED = 10000, CRITICAL_PROMPT_MS = 120000 };

/* The state of deciding one call. */
struct evaluation {
	struct analysis analysis;
	struct ruling ruling;
	const struct entry *exclusion;
	bool retry, auto_allow, bypass;
};

static struct analysis analyse_call(struct arena *arena, const struct settings *settings,
				    const struct call *call) {
	struct analysis analysis = analysis_of_call(arena, settings, call);
	size_t characters = 0;

	for (const char *byte = call->command; *byte != '\0'; byte++)
		characters += (*byte & 0xc0) != 0x80;
	analysis.script.parsed &= characters <= MAX_ANALYSED;
	return analysis;
}

bool gate_would_exclude(const struct settings *settings, const char *command) {
	auto_arena struct arena arena = {0};
	struct call call = {command, settings->places.working};

	if (settings_first(settings, KEY_EXCLUDED_COMMANDS) == NULL || settings->scrub ||
	    dialect_of(settings->options)->standalone)
		return false;
	struct analysis analysis = analyse_call(&arena, settings, &call);
	return exclude_find_entry(&analysis) != NULL;
}

static void decide_placement(struct evaluation *evaluation, const char *unavailable) {
	const struct settings *settings = evaluation->analysis.settings;
	bool on = settings_sandbox_enabled(settings) && unavailable == NULL;

	if (on && !settings->scrub) {
		if (!evaluation->analysis.call->never_excluded)
			evaluation->exclusion = exclude_find_entry(&evaluation->analysis);
		evaluation->retry = evaluation->exclusion == NULL &&
				    evaluation->analysis.call->retry &&
				    settings_flag(settings, KEY_ALLOW_UNSANDBOXED);
	}
	evaluation->ruling.sandboxed = on && evaluation->exclusion == NULL && !evaluation->retry;
	evaluation->auto_allow = evaluation->ruling.sandboxed &&
				 settings_flag(settings, KEY_AUTO_ALLOW) && !settings->scrub &&
				 settings->mode != MODE_PLAN;
	evaluation->bypass = settings->mode == MODE_BYPASS ||
			     (settings->mode == MODE_PLAN && settings->bypass_available);
}

static const char *check_hosts(const struct analysis *analysis) {
	struct host_pattern pattern;

	vec_each (host, &analysis->call->hosts) {
		if (!host_pattern_parse(&pattern, *host))
			return arena_printf(analysis->arena,
					    "\"%s\" is not HOST, *.HOST or HOST:PORT", *host);
		if (pattern.kind == HOST_ANY)
			return "a call cannot carry every host (*): name the ones it needs";
		if (hosts_locked(analysis->settings))
			return "the allowlist is locked, so a call cannot carry hosts";
		if (analysis->settings->mode != MODE_AUTO)
			return "a call can carry hosts only in the auto permission mode";
	}
	return NULL;
}

static struct verdict by_rule(struct arena *arena, enum decision decision,
			      const struct entry *rule) {
	return (struct verdict){
		decision,
		arena_printf(arena, "the %s rule %s matches", decision_name(decision), rule->text),
		rule};
}

/* In the verdict of this and of find_forced_prompt(), a NULL reason means "none found". */
static struct verdict find_denial(const struct evaluation *evaluation) {
	const struct analysis *analysis = &evaluation->analysis;
	const struct entry *rule = rules_find_bare(analysis->settings, KEY_DENY);
	const char *violation = NULL;

	if (rule == NULL)
		rule = rules_find_restriction(analysis, KEY_DENY);
	if (rule == NULL)
		rule = files_find_deny(analysis);
	if (rule != NULL)
		return by_rule(analysis->arena, DENY, rule);
	if (analysis->settings->approved_directory != NULL && evaluation->exclusion == NULL &&
	    analysis->script.parsed)
		violation = boundary_find_violation(analysis);
	return (struct verdict){DENY, violation ?: check_hosts(analysis)};
}

static const char *check_read_block(const struct evaluation *evaluation) {
	const struct analysis *analysis = &evaluation->analysis;
	const struct script *script = &analysis->script;

	if (!settings_flag(analysis->settings, KEY_BLOCK_READS) ||
	    (evaluation->ruling.sandboxed &&
	     settings_read_block_obstacle(analysis->settings) == NULL))
		return NULL;
	if (!script_is_flat(script) || analysis->cd_count > 1)
		return "reads outside the working directories are blocked, and this call cannot be "
		       "traced";

	const char *path = files_find_outside_read(analysis);
	return path != NULL ? arena_printf(analysis->arena,
					   "it reads %s, outside the working directories", path)
			    : NULL;
}

static struct verdict find_forced_prompt(struct evaluation *evaluation) {
	const struct analysis *analysis = &evaluation->analysis;
	const struct settings *settings = analysis->settings;
	const struct entry *rule = rules_find_restriction(analysis, KEY_ASK);
	const char *text;

	if (rule != NULL)
		return by_rule(analysis->arena, ASK, rule);
	if ((text = critical_find_removal(analysis)) != NULL) {
		evaluation->ruling.expires = settings->mode >= MODE_AUTO;
		return (struct verdict){
			ASK,
			arena_printf(analysis->arena, "it may remove a critical path: %s", text)};
	}
	if ((text = check_read_block(evaluation)) != NULL)
		return (struct verdict){ASK, text, settings_first(settings, KEY_BLOCK_READS)};
	if (*analysis->budget == 0)
		return (struct verdict){ASK, "the call cannot be analysed: it names too many "
					     "files, or nests too many scripts"};
	if (!analysis->script.parsed && (!evaluation->bypass || rules_restrict_bash(settings)))
		return (struct verdict){ASK, "the call cannot be analysed: it does not parse, or "
					     "is over 10,000 characters"};
	if (!evaluation->auto_allow && (rule = rules_find_bare(settings, KEY_ASK)) != NULL)
		return by_rule(analysis->arena, ASK, rule);
	evaluation->ruling.reviewable =
		!evaluation->retry || !settings_flag(settings, KEY_BLOCK_READS);
	return (struct verdict){
		ASK, analysis->call->hosts.count > 0 ? "the call asks for hosts of its own" : NULL};
}

static struct verdict judge_invocations(struct evaluation *evaluation) {
	const struct analysis *analysis = &evaluation->analysis;
	const struct settings *settings = analysis->settings;
	struct arena *arena = analysis->arena;
	VEC(const struct invocation *) uncovered = {0};
	const struct entry *deciding = NULL;

	if (!analysis->script.parsed || analysis->script.opaque)
		return (struct verdict){ASK,
					"it uses shell features whose effects cannot be foreseen"};
	vec_each (invocation, &analysis->invocations) {
		bool harmless = readonly_allows(analysis, invocation) ||
				(settings->mode == MODE_ACCEPT_EDITS &&
				 edits_allow_invocation(analysis, invocation));

		if (!edits_allow_redirections(analysis, invocation))
			return (struct verdict){
				ASK, "no rule covers the file that it redirects to or from"};
		if (harmless && (!evaluation->retry || invocation->count == 0))
			continue;
		const struct entry *rule =
			settings->mode != MODE_PLAN ? rules_find_allow(analysis, invocation) : NULL;
		if (rule == NULL)
			vec_push(arena, &uncovered, invocation);
		deciding = deciding ?: rule;
	}
	if (uncovered.count == 0 && deciding != NULL)
		return by_rule(arena, ALLOW, deciding);
	if (uncovered.count == 0)
		return (struct verdict){
			evaluation->retry ? ASK : ALLOW,
			settings->mode == MODE_ACCEPT_EDITS
				? "it only reads, or edits in the working directories"
				: "it only reads"};

	const char *first = rules_subject(analysis, uncovered.items[0]);
	if (settings->mode == MODE_PLAN)
		return (struct verdict){
			ASK, arena_printf(arena,
					  "in plan mode only reading is free, and `%s` may do more",
					  first)};
	if (!settings_flag(settings, KEY_MANAGED_RULES_ONLY) &&
	    !(settings->options->omitted_scopes & 1U << SCOPE_LOCAL))
		offer_rules(&evaluation->ruling, analysis, uncovered.items, uncovered.count);
	return (struct verdict){ASK, arena_printf(arena, "no allow rule covers `%s`", first)};
}

/* The bot asks nobody. That is a bypass, so an administrator's locks on one hold here too. */
static bool bot_would_run(const struct evaluation *evaluation) {
	const struct settings *settings = evaluation->analysis.settings;

	return settings->options->env_file != NULL && settings->mode != MODE_PLAN &&
	       (evaluation->exclusion != NULL || !settings_sandbox_enabled(settings)) &&
	       settings_first(settings, KEY_DISABLE_BYPASS) == NULL &&
	       !settings_flag(settings, KEY_MANAGED_RULES_ONLY);
}

static struct verdict judge(struct evaluation *evaluation) {
	const struct settings *settings = evaluation->analysis.settings;
	struct arena *arena = evaluation->analysis.arena;
	struct verdict verdict = find_denial(evaluation);

	if (verdict.reason != NULL || (verdict = find_forced_prompt(evaluation)).reason != NULL)
		return verdict;
	if (evaluation->auto_allow)
		return (struct verdict){ALLOW, "auto-allow: it runs inside the sandbox",
					settings_first(settings, KEY_AUTO_ALLOW)};
	if (evaluation->bypass &&
	    !(evaluation->retry &&
	      (settings_flag(settings, KEY_BLOCK_READS) || settings->mode == MODE_PLAN)))
		return (struct verdict){ALLOW, "permissions are bypassed", evaluation->exclusion};

	verdict = judge_invocations(evaluation);
	evaluation->ruling.bot_would_run = bot_would_run(evaluation);
	if (verdict.decision == ASK && evaluation->retry)
		verdict.reason = arena_printf(arena, "it asks to run outside the sandbox, and %s",
					      verdict.reason);
	if (evaluation->exclusion != NULL)
		verdict.reason = arena_printf(arena, "%s; \"%s\" excludes it from the sandbox",
					      verdict.reason, evaluation->exclusion->text);
	verdict.entry = verdict.entry ?: evaluation->exclusion;
	return verdict;
}

bool gate_requires_sandbox(const struct settings *settings) {
	return settings_sandbox_enabled(settings) &&
	       (settings->scrub || settings_flag(settings, KEY_FAIL_IF_UNAVAILABLE));
}

struct ruling gate_rule(struct arena *arena, const struct settings *settings,
			const struct call *call, const char *unavailable) {
	struct evaluation evaluation = {analyse_call(arena, settings, call)};
	struct verdict *verdict = &evaluation.ruling.verdict;

	if (unavailable != NULL && gate_requires_sandbox(settings))
		return (struct ruling){
			{DENY,
			 arena_printf(arena, "a sandbox is required, but none can be built: %s",
				      unavailable),
			 settings_first(settings, KEY_FAIL_IF_UNAVAILABLE)},
			.sandboxed = true,
			.unavailable = true};
	decide_placement(&evaluation, unavailable);
	*verdict = judge(&evaluation);
	if (verdict->decision == ASK && settings->mode == MODE_DONT_ASK)
		*verdict = (struct verdict){
			DENY,
			arena_printf(arena,
				     "%s, and the dontAsk mode refuses what it would ask about",
				     verdict->reason),
			verdict->entry};
	return evaluation.ruling;
}

const char *gate_probe(struct arena *arena, const struct settings *settings) {
	struct error err;

	if (!settings_sandbox_enabled(settings))
		return NULL;
	struct sandbox *sandbox = sandbox_create(NULL, 0);
	bool available =
		sandbox_available(sandbox, settings_flag(settings, KEY_WEAKER_NESTED), &err);
	sandbox_destroy(sandbox);
	return available ? NULL : arena_printf(arena, "%s; %s", err.text, err.cure);
}

struct question gate_question(const struct call *call, const struct ruling *ruling) {
	return (struct question){
		.kind = QUESTION_COMMAND,
		.expires_ms = ruling->expires ? CRITICAL_PROMPT_MS : 0,
		.can_remember = ruling->rules.count > 0,
		.command = call->command,
		.reason = ruling->verdict.reason,
		.sandboxed = ruling->sandboxed,
		.hosts = call->hosts,
		.rules = ruling->rules,
		.prefix_rules = ruling->prefix_rules,
	};
}

bool gate_remember(const struct settings *settings, const strings *rules, struct error *err) {
	auto_arena struct arena arena = {0};
	struct settings_change change = {.scope = SCOPE_LOCAL};
	struct settings_change undo;

	vec_each (rule, rules)
		vec_push(&arena, &change.edits, edit_add_text(&arena, KEY_ALLOW, *rule));
	return settings_save(settings, &change, &arena, &undo, err);
}
