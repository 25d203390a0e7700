/* check.c: cordon check. */
#include "engine/explain/check.h"

#include <unistd.h>

#include "engine/session/client.h"
#include "engine/settings/describe.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/cli/options.h"
#include "tui/cli/output.h"
#include "tui/cli/subcommands.h"

static int check_main(struct invocation *invocation) {
	static const int statuses[] = {[ALLOW] = 0, [DENY] = EXIT_FAILURE, [ASK] = EXIT_ASK};
	struct arena *arena = &invocation->arena;
	const char *here = path_current(arena);
	struct check_result result;
	struct error err;

	if (invocation->operands.count != 2 ||
	    !text_among(invocation->operands.items[0], CHECK_KINDS))
		return usage_error(
			invocation,
			"give read, write, socket, host or command, and one thing to check");

	struct check check = {invocation->operands.items[0], invocation->operands.items[1],
			      here ?: "/", .retry = invocation->retry, .hosts = invocation->hosts};
	enum session_status session =
		session_consult(arena, &invocation->settings, &check.grants.approved);
	check.grants.in_session = session == SESSION_ANSWERED;
	if (session == SESSION_SILENT && text_among(check.kind, "host command")) {
		say("  the answer depends on them: continue the session (fg) or close it, and ask "
		    "again");
		return EXIT_USAGE;
	}
	auto_settings struct settings *settings = load_or_say(&invocation->settings);
	if (settings == NULL)
		return EXIT_USAGE;
	if (!check_run(arena, settings, &check, &result, &err)) {
		say_error(&err);
		return EXIT_USAGE;
	}
	vec_each (notice, &settings->notices)
		if (notice->level == NOTICE_WARNING)
			say("%s", notice_text(arena, notice));

	if (invocation->json) {
		auto_json cJSON *json = check_json(settings, &result);

		print_json(json);
	} else {
		print_line("%s", check_line(arena, &result));
		if (result.verdict.entry != NULL)
			print_line("  decided by: %s",
				   entry_origin(arena, settings, result.verdict.entry, ", "));
	}
	return statuses[result.verdict.decision];
}

const struct subcommand check_command = {
	"check",
	"say what would happen to a path, host or command, and why",
	"cordon check [OPTION...] read|write|socket PATH\n       cordon check [OPTION...] host "
	"HOST[:PORT]\n"
	"       cordon check [OPTION...] command LINE",
	FOR_ALL | FOR_JSON | FOR_CALL,
	EXIT_USAGE,
	check_main};
