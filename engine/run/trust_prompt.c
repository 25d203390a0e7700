/* trust_prompt.c: asking before a run about a repository's entries that widen the sandbox. */
#include "engine/run/trust_prompt.h"

#include "engine/session/tty_prompt.h"
#include "engine/settings/trust.h"
#include "engine/settings/trust_record.h"

void trust_prompt(uv_loop_t *loop, struct live_settings *live, bool agent_call, bool may_ask) {
	auto_arena struct arena arena = {0};
	entries pending = trust_pending(&arena, live->current);
	enum answer answer = ANSWER_NONE;
	struct error err;

	if (pending.count == 0 || !(agent_call || trust_matters_to_run(live->current)))
		return;

	if (trust_has_news(&pending) && may_ask) {
		struct question question = trust_question(&arena, live->current, &pending);

		answer = tty_prompt_ask(loop, &question);
	}
	if (answer != ANSWER_NONE &&
	    !trust_record(live->current, &pending, answer == ANSWER_YES, &err))
		say_error(&err);
	else if (answer == ANSWER_YES)
		live_settings_refresh(live, true);
	else
		say_unless(
			live->quiet,
			"%zu %s in this repository's settings would widen the sandbox, and %s left "
			"out; to accept: cordon trust",
			pending.count, pending.count == 1 ? "entry" : "entries",
			pending.count == 1 ? "is" : "are");
}
