/* doctor.c: cordon doctor, and the self-check that it runs inside a real sandbox. */
#include <stdio.h>

#include "engine/agents/checkup.h"
#include "engine/explain/findings.h"
#include "engine/explain/self_check.h"
#include "engine/settings/describe.h"
#include "tui/cli/options.h"
#include "tui/cli/output.h"
#include "tui/cli/subcommands.h"

static int self_check_main(struct command_line *command_line) {
	self_check_inside(command_line->operands.count == 1 ? command_line->operands.items[0] : "");
}

const struct subcommand self_check_command = {SELF_CHECK_SUBCOMMAND, NULL, "", 0, EXIT_USAGE,
					      self_check_main};

static void print_findings(struct arena *arena, const findings *found) {
	static const char *const styles[] = {
		[FINDING_OK] = "32", [FINDING_WARN] = "33", [FINDING_FAIL] = "1;31"};

	vec_each (finding, found) {
		printf("%s  ",
		       styled(arena, styles[finding->status],
			      arena_printf(arena, "%-4s", finding_status_name(finding->status))));
		print_line("%s: %s", finding->name, finding->detail);
		if (finding->cure[0] != '\0')
			print_line("        %s", finding->cure);
	}
}

static void print_findings_json(struct arena *arena, const findings *found) {
	auto_json cJSON *json = must(cJSON_CreateObject());

	cJSON_AddBoolToObject(json, "ok", findings_pass(found));
	cJSON *checks = cJSON_AddArrayToObject(json, "checks");
	vec_each (finding, found) {
		cJSON *check = must(cJSON_CreateObject());

		json_put_text(check, "name", finding->name);
		json_put_text(check, "status", finding_status_name(finding->status));
		json_put_text(check, "detail", finding_sentence(arena, finding));
		json_put_text(check, "remedy", finding->cure);
		cJSON_AddItemToArray(checks, check);
	}
	print_json(json);
}

static int doctor_main(struct command_line *command_line) {
	struct arena *arena = &command_line->arena;
	findings found = {0};

	if (command_line->operands.count > 0)
		return usage_error(command_line, "doctor takes no arguments");
	auto_settings struct settings *settings = load_or_say(&command_line->settings);
	if (settings == NULL)
		return EXIT_FAILURE;
	auto_preview struct preview preview;
	preview_build(&preview, settings);

	findings_in_kernel(arena, &found, settings);
	vec_push(arena, &found,
		 (struct finding){"Setting sources", FINDING_OK,
				  settings_sources_line(arena, settings), ""});
	findings_in_settings(arena, &found, &preview);
	if (findings_pass(&found))
		self_check_run(arena, &found, preview.paths);
	checkup_all(arena, &found, settings, findings_pass(&found));
	if (command_line->json)
		print_findings_json(arena, &found);
	else
		print_findings(arena, &found);
	return findings_pass(&found) ? 0 : EXIT_FAILURE;
}

const struct subcommand doctor_command = {"doctor",
					  "check this machine and the settings",
					  "cordon doctor [--json]",
					  FOR_ALL | FOR_JSON,
					  EXIT_USAGE,
					  doctor_main};
