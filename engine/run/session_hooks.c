/* session_hooks.c: what a run does when its session speaks. */
#include "engine/run/session_hooks.h"

#include <unistd.h>

#include "engine/run/network.h"
#include "engine/run/relay.h"
#include "engine/run/supervise.h"

static void introduce(void *context, struct message *hello) {
	struct run *run = context;

	hello->command = report_label(&run->report);
	hello->traced = run->options->trace;
	hello->run = run->report.began;
}

static void on_session_state(void *context) {
	struct run *run = context;

	live_settings_apply_session(&run->settings, client_state(run->client));
	if (!run->started)
		return;
	network_reconsider(run->network);
	if (client_in_session(run->client))
		network_report_ports(run->network); /* the session may be new */
	else
		network_close_lapsed(run->network);
}

static void on_answer(void *context, const struct question *question, enum answer answer) {
	struct run *run = context;

	if (run->started)
		network_take_answer(run->network, question, answer);
}

static void on_close_host(void *context, const char *entry) {
	struct run *run = context;
	struct host_pattern pattern;

	if (run->started && host_pattern_parse(&pattern, entry))
		network_close_host(run->network, &pattern);
}

static void on_publish(void *context, uint16_t port, bool wanted) {
	struct run *run = context;

	if (run->started)
		network_publish(run->network, port, wanted);
}

static void on_forget_declines(void *context) {
	struct run *run = context;

	if (run->started)
		network_forget_declines(run->network);
}

static void on_terminal_lent(void *context, bool lent) {
	struct run *run = context;

	if (run->relay != NULL)
		relay_lend(run->relay, lent);
}

/* Not in a session's own commands, nor over a screen that the command draws. */
static void on_wait(void *context, const struct question *question) {
	auto_arena struct arena arena = {0};
	const struct run *run = context;
	const struct run_options *options = run->options;

	if (options->quiet || options->for_model || options->session != NULL ||
	    !isatty(STDERR_FILENO) || (run->relay != NULL && relay_draws_its_screen(run->relay)))
		return;
	say("%s waits for your answer in %s",
	    question->host != NULL && question->host[0] != '\0' ? question->host : "this command",
	    client_state(run->client)->where ?: client_describe_session(&arena, run->client));
}

struct client_hooks session_hooks_for(struct run *run) {
	return (struct client_hooks){
		.context = run,
		.introduce = introduce,
		.state_changed = on_session_state,
		.answered = on_answer,
		.close_host = on_close_host,
		.stop = supervise_stop,
		.terminal_lent = on_terminal_lent,
		.publish = on_publish,
		.began_to_wait = on_wait,
		.forget_declines = on_forget_declines,
	};
}
