/* learn.c: cordon learn: from a run's refusals to the settings that would cover them. */
#include "engine/explain/propose.h"
#include "engine/session/tty_prompt.h"
#include "tui/cli/options.h"
#include "tui/cli/run.h"
#include "tui/cli/subcommands.h"

/* Takes the cures that the proposals replace out of the report. */
static proposals collect(struct arena *arena, struct run *run) {
	proposals list = {0};

	vec_each (violation, &run->report.violations) {
		if (violation->proposal.value == NULL)
			continue;
		proposals_add(arena, &list, &violation->proposal);
		violation->cure = NULL;
	}
	return list;
}

static const char *why_no_proposal(const struct run *run) {
	if (run->report.violations.count > 0)
		return "there is nothing to add without a closer look; see the advice above";
	if (!run->plan.switches.trace_writes)
		return "no host was refused; about paths nothing is known";
	return "nothing was refused, so there is nothing to add";
}

static void propose(struct command_line *command_line, struct run *run, bool may_ask) {
	struct arena *arena = &command_line->arena;
	proposals list = collect(arena, run);
	struct error err;

	report_print_violations(&run->report);
	report_print_notes(&run->report);
	if (list.count == 0) {
		say("%s", why_no_proposal(run));
		return;
	}

	struct question question = proposals_question(arena, run->settings.initial, &list);
	enum answer answer = may_ask && !command_line->apply ? tty_prompt_ask(run->loop, &question)
							     : ANSWER_NONE;
	if (answer == ANSWER_NONE) {
		say("these settings cover what was refused:");
		vec_each (proposal, &list)
			say("  %s", proposal_command(arena, run->settings.initial, proposal));
	}
	if (!command_line->apply && answer != ANSWER_YES)
		say("nothing is saved; to save them, run this again with --apply");
	else if (proposals_apply(run->settings.initial, &list, &err))
		say("saved; run it again, since it may get further now");
	else
		say_error(&err);
}

static int learn_main(struct command_line *command_line) {
	bool may_ask = !command_line->run.no_prompt;
	struct error err;

	if (!choose_command(command_line))
		return usage_error(command_line, "nothing to run: name a program, or use -c LINE");
	keep_named_pipes(command_line);
	command_line->run.trace = command_line->run.no_prompt = true;

	struct run *run = run_begin(&command_line->settings, &command_line->run, &err);
	if (run == NULL || !run_execute(run, &err)) {
		say_error(&err);
		if (run != NULL)
			run_free(run);
		return EXIT_CORDON;
	}
	propose(command_line, run, may_ask);
	run_exit(run);
}

const struct subcommand learn_command = {
	"learn",
	"run a command, then propose settings for what was refused",
	"cordon learn [--apply] [OPTION...] [--] PROGRAM [ARGUMENT...]",
	FOR_ALL | FOR_RUNNING | FOR_LINE | FOR_LEARN,
	EXIT_CORDON,
	learn_main};
