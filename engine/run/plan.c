/* plan.c: from the settings to the plan of one sandbox. */
#include "engine/run/plan.h"

#include <unistd.h>

#include "engine/policy/access_rules.h"
#include "engine/policy/judge.h"
#include "engine/policy/tools.h"
#include "engine/run/environment.h"
#include "engine/run/git/unchanged.h"
#include "engine/run/relay.h"
#include "engine/run/system_files.h"
#include "engine/settings/describe.h"
#include "engine/settings/dialect.h"
#include "engine/settings/save_receipt.h"
#include "engine/shell/script.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/base/text_id.h"
#include "platform/probe.h"

struct plan_switches plan_choose_switches(const struct settings *settings, bool trace) {
	struct error err;
	bool can_listen =
		(trace || settings_flag(settings, KEY_CONNECT_BROKER)) && probe_broker(&err);

	if (trace && !can_listen)
		say("paths are not traced: %s; %s", err.text, err.cure);
	return (struct plan_switches){
		.broker = can_listen && settings_flag(settings, KEY_CONNECT_BROKER),
		.trace_writes = can_listen && trace,
		.all_unix_sockets = settings_flag(settings, KEY_ALL_UNIX_SOCKETS),
		.nested_namespaces = settings_flag(settings, KEY_NESTED_NAMESPACES) ||
				     settings_flag(settings, KEY_SRT_NESTED_NAMESPACES),
		.host_processes = settings_flag(settings, KEY_WEAKER_NESTED),
		.foreground = relay_starts_in_foreground(),
		.limits = {settings_number(settings, KEY_LIMIT_PROCESSES),
			   settings_number(settings, KEY_LIMIT_MEMORY),
			   settings_number(settings, KEY_LIMIT_FILE_SIZE),
			   settings_number(settings, KEY_LIMIT_CPU)},
	};
}

bool plan_connects_directly(const struct plan_switches *switches, const struct settings *settings) {
	return switches->broker && settings_first(settings, KEY_HTTP_PROXY_PORT) == NULL &&
	       settings_first(settings, KEY_SOCKS_PROXY_PORT) == NULL;
}

/* A directory with secrets may be rebuilt on another file system, at whose edge git stops. */
static void let_git_cross_mounts(struct plan *plan, struct arena *arena) {
	vec_each (rule, &plan->rules)
		if (rule->has_secrets)
			strings_add(arena, &plan->environment, "GIT_DISCOVERY_ACROSS_FILESYSTEM=1");
}

static void add_receipts(struct plan *plan, struct arena *arena, const struct places *places) {
	vec_each (path, &plan->quarantine)
		if (text_among(path_name(*path), "settings.json settings.local.json"))
			vec_push(arena, &plan->receipts,
				 (struct receipt){*path, receipt_file(arena, places, *path), -1});
}

bool plan_complete(struct plan *plan, struct paths *paths, const struct secrets *secrets,
		   const struct tls_authority *authority, struct error *err) {
	bool direct = plan_connects_directly(&plan->switches, paths->settings);

	plan->directory = path_current(&paths->arena);
	if (plan->directory == NULL) {
		error_set(err, errno, "cannot find the current directory");
		return error_cure(err, "change to a directory that exists");
	}
	vec_each (rule, &paths->rules)
		plan->switches.trace_reads |=
			(*rule)->kind == RULE_DENY_READ || (*rule)->kind == RULE_BLOCK;
	plan->unix_sockets = paths_socket_patterns(&paths->arena, paths);
	plan->environment = environment_sandboxed(&paths->arena, paths, secrets, direct);
	if (direct) {
		system_files_redirect_lookups(paths);
		system_files_steer_wget(paths);
	}
	if (authority != NULL)
		system_files_trust(paths, authority);
	system_files_adopt_ssh(paths);
	unchanged_prepare(plan, paths);
	paths_plan(paths, plan);
	add_receipts(plan, &paths->arena, &paths->settings->places);
	let_git_cross_mounts(plan, &paths->arena);
	return true;
}

/* The program, and those in a line that it gets with -c. */
static strings programs_in(struct arena *arena, const strings *argv) {
	strings programs = {0};

	vec_push(arena, &programs, argv->items[0]);
	if (argv->count > 2 && text_equal(argv->items[1], "-c")) {
		struct script script = script_parse(arena, argv->items[2]);

		vec_each (command, &script.commands)
			if (command->words.count > 0)
				vec_push(arena, &programs, command->words.items[0].text);
	}
	return programs;
}

static void warn_of_tmp(struct arena *arena, const struct plan *plan, const struct paths *paths) {
	strings programs = programs_in(arena, &plan->argv);

	vec_each (program, &programs) {
		if (tool_hangs_without_tmp(*program) &&
		    paths_judge_write(arena, paths, "/tmp").decision != ALLOW) {
			say("%s cannot start while /tmp is read-only; to give it one of its own: "
			    "cordon config set cordon.privateTmp true",
			    path_name(*program));
			return;
		}
	}
}

/* An empty file records it. One that cannot be made means saying it again. */
static void say_once(struct arena *arena, const struct places *places, const char *text) {
	const char *directory = path_join(arena, places->state, "said.v1");
	const char *record = arena_printf(arena, "%s/%s-%s", directory, places->project_id,
					  text_id(arena, text));

	if (file_type(record) != 0)
		return;
	say("%s", text);
	say("  this is said once; `cordon doctor` repeats it");
	if (make_directories(directory, 0700))
		file_create_empty(record);
}

void plan_warn(const struct plan *plan, const struct paths *paths, const struct secrets *secrets,
	       bool quiet) {
	auto_arena struct arena arena = {0};
	const struct settings *settings = paths->settings;
	const struct path_rule *hider = paths_state(paths, plan->directory).hidden;

	vec_each (gap, &paths->gaps)
		say("%s", notice_text_with_cure(&arena, gap));
	if (quiet)
		return;
	if (plan->switches.limits.processes > 0 && geteuid() == 0)
		say("the kernel may exempt root from cordon.limits.processes; run as an ordinary "
		    "user to be sure of it");
	if (!dialect_of(settings->options)->standalone)
		warn_of_tmp(&arena, plan, paths);
	vec_each (warning, &paths->warnings)
		say("%s", *warning);
	vec_each (advice, &paths->cache_advice)
		say_once(&arena, &settings->places, notice_text_with_cure(&arena, advice));
	vec_each (warning, &secrets->warnings)
		say("%s", notice_text_with_cure(&arena, warning));
	if (hider != NULL && hider->entry != NULL && !dialect_of(settings->options)->standalone)
		say("the working directory is hidden by %s; to show it, add it to "
		    "sandbox.filesystem.allowRead",
		    entry_origin(&arena, settings, hider->entry, ", "));
}
