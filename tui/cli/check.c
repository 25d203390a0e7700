/* check.c: cordon check. */
#include "engine/explain/check.h"

#include <unistd.h>

#include "engine/session/client.h"
#include "engine/session/consult.h"
#include "engine/settings/describe.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/cli/options.h"
#include "tui/cli/output.h"
#include "tui/cli/subcommands.h"

static int check_main(struct command_line *command_line) {
	static const int statuses[] = {[ALLOW] = 0, [DENY] = EXIT_FAILURE, [ASK] = EXIT_ASK};
	struct arena *arena = &command_line->arena;
	const char *here = path_current(arena);
	const char **words = command_line->operands.items;
	size_t count = command_line->operands.count;
	bool is_request = count > 0 && text_equal(words[0], "request");
	struct check_result result;
	struct error err;

	if (count != (is_request ? 3 : 2) || !text_among(words[0], CHECK_KINDS))
		return usage_error(command_line,
				   "give read, write, socket, host or command, and one "
				   "thing to check; or request, a method and a URL");

	struct check check = {
		words[0], is_request ? arena_printf(arena, "%s %s", words[1], words[2]) : words[1],
		here ?: "/", .retry = command_line->retry, .hosts = command_line->hosts};
	enum session_status session =
		session_consult(arena, &command_line->settings, &check.grants);
	if (session == SESSION_SILENT && text_among(check.kind, "host request command")) {
		say("  the answer depends on them: continue the session (fg) or close it, and ask "
		    "again");
		return EXIT_USAGE;
	}
	auto_settings struct settings *settings = load_or_say(&command_line->settings);
	if (settings == NULL)
		return EXIT_USAGE;
	if (!check_run(arena, settings, &check, &result, &err))
		return fail_with(&err, EXIT_USAGE);
	vec_each (notice, &settings->notices)
		if (notice->level == NOTICE_WARNING)
			say("%s", notice_text(arena, notice));

	if (command_line->json) {
		auto_json cJSON *json = check_json(settings, &result);

		print_json(json);
	} else {
		print_line("%s", check_line(arena, &result));
		if (result.verdict.entry != NULL)
			print_line("  decided by: %s",
				   entry_origin(arena, settings, result.verdict.entry, ", "));
		if (result.cure != NULL)
			print_line("  %s", result.cure);
	}
	return statuses[result.verdict.decision];
}

const struct subcommand check_command = {
	"check",
	"say what would happen to a path, host, request or command, and why",
	"cordon check [OPTION...] read|write|socket PATH\n"
	"       cordon check [OPTION...] host HOST[:PORT]\n"
	"       cordon check [OPTION...] request METHOD URL\n"
	"       cordon check [OPTION...] command LINE",
	FOR_ALL | FOR_JSON | FOR_CALL,
	EXIT_USAGE,
	check_main};
