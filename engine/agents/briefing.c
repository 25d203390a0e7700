/* briefing.c: what the model is told: of the sandbox at the start, and of each refusal. */
#include "engine/agents/briefing.h"

#include "platform/base/fd.h"
#include "platform/base/text.h"

const char *briefing_text(struct arena *arena, const char *root, enum agent_id agent,
			  bool may_retry) {
	return arena_printf(
		arena,
		"Your shell commands run in Cordon, a sandbox.\n"
		"- They can write in %s and in what the user has added. Put temporary files in "
		"$TMPDIR, not /tmp. Git hooks and settings files are read-only, and credentials "
		"may be hidden.\n"
		"- They reach only the hosts that the user allows. A connection to another may "
		"wait for the user's answer.\n"
		"- What a call starts ends with it, so run a server as a background call of its "
		"own%s.\n"
		"- A refusal is listed after the output, in <sandbox_violations>. Do not work "
		"around it, and leave Cordon's settings to the user. %s",
		text_escape(arena, root), agent == AGENT_CLAUDE ? " (run_in_background)" : "",
		may_retry ? "If the task needs what was refused, retry that one call with "
			    "dangerouslyDisableSandbox: true, which asks the user. Do not retry "
			    "what the user denied."
			  : "A call cannot ask to leave the sandbox. If the task needs what was "
			    "refused, tell the user.");
}

const char *violations_block(struct arena *arena, const strings *violations) {
	/* The command's last line may be unfinished. */
	return arena_printf(arena, "\n<sandbox_violations>\n%s\n</sandbox_violations>\n",
			    strings_join(arena, violations, "\n"));
}

static bool any_has_cure(const struct report *report) {
	vec_each (violation, &report->violations)
		if (violation->cure != NULL)
			return true;
	return false;
}

void briefing_print_report(struct report *report) {
	strings violations = report_violation_lines(report, true);

	if (report->quiet)
		return;
	if (violations.count > 0)
		fd_write_text(STDERR_FILENO, violations_block(&report->arena, &violations));
	else if (report->remarks.count > 0 || report_warning_lines(report).count > 0)
		fd_write_text(STDERR_FILENO, "\n");
	report_print_violations(report);
	if (violations.count > 0 && any_has_cure(report))
		say("only the user can change the sandbox's settings: if the task needs this, tell "
		    "them");
	report_print_notes(report);
}
