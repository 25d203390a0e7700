/* run.c: one command's life. */
#include "engine/run/run.h"

#include <sys/wait.h>

#include "engine/policy/build.h"
#include "engine/policy/host_rules.h"
#include "engine/run/git/checkout.h"
#include "engine/run/git/config.h"
#include "engine/run/git/husky.h"
#include "engine/run/git/repository.h"
#include "engine/run/git/unchanged.h"
#include "engine/run/join.h"
#include "engine/run/network.h"
#include "engine/run/plan.h"
#include "engine/run/relay.h"
#include "engine/run/report/infer.h"
#include "engine/run/report/refusal.h"
#include "engine/run/report/tap.h"
#include "engine/run/report/unprotected.h"
#include "engine/run/session_hooks.h"
#include "engine/run/supervise.h"
#include "engine/run/trust_prompt.h"
#include "engine/session/client.h"
#include "engine/settings/dialect.h"
#include "platform/base/clock.h"
#include "platform/base/fd.h"
#include "platform/base/watch.h"
#include "platform/process.h"
#include "platform/signals.h"
#include "platform/terminal.h"

enum { SPARE_FDS = 32 };

/* Short of them, libuv aborts, a rule could be missed, or init's handles would get lost. */
static bool ensure_spare_fds(size_t count, struct error *err) {
	if (fd_count_free() >= count)
		return true;
	process_raise_fd_limit();
	if (fd_count_free() >= count)
		return true;
	error_set(err, errno, "cannot open the %zu descriptors that a sandbox needs", count);
	return error_cure(err, "raise the limit on open files (ulimit -n)");
}

static bool open_loop(struct run *run, struct error *err) {
	if (!ensure_spare_fds(SPARE_FDS, err))
		return false;
	run->loop = uv_default_loop();
	return run->loop != NULL || error_set(err, errno, "cannot start an event loop");
}

struct run *run_begin(const struct settings_options *settings_options, struct run_options *options,
		      struct error *err) {
	struct run *run = xcalloc(1, sizeof(*run));

	if (options->explain && !options->trace)
		run->tap = tap_open(&run->excerpts, options->keep_fds, options->keep_count);
	run->sandbox = sandbox_create(options->keep_fds, options->keep_count);
	tap_restore(run->tap);
	run->options = options;
	run->signals = -1;
	run->ends_at = options->timeout_ms > 0 ? now_ms() + options->timeout_ms : 0;
	fd_limit_waits(supervise_must_end, run);
	run->report = (struct report){.command = options->label,
				      .began = event_clock(),
				      .quiet = options->quiet,
				      .for_model = options->for_model,
				      .settings = &run->settings};
	if (!open_loop(run, err) ||
	    !live_settings_load(&run->settings, settings_options, options->quiet, err)) {
		run_free(run);
		return NULL;
	}

	struct client_hooks hooks = session_hooks_for(run);
	run->client = run->report.client =
		client_create(run->loop, &run->settings.initial->places, options->session,
			      !options->no_prompt, &hooks);
	if (options->for_model)
		client_shun_terminal(run->client);
	if (!join_session(run->client, &run->settings, options, err)) {
		run_free(run);
		return NULL;
	}
	trust_prompt(run->loop, &run->settings, options->agent_call,
		     !options->no_prompt && !options->for_model);
	notices_say(&run->settings.initial->notices, options->quiet);
	return run;
}

bool run_sandbox_available(struct run *run, struct error *err) {
	return sandbox_available(run->sandbox,
				 settings_flag(run->settings.initial, KEY_WEAKER_NESTED), err);
}

/* Only now: the command must inherit none of this. */
static void prepare_process(void) {
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	setenv("UV_THREADPOOL_SIZE", "16", 1); /* half of them may wait for a name server */
	process_raise_fd_limit();
}

/* So that a pipe's other end notices when the command closes its own. */
static void let_go_of_pipes(const struct run_options *options) {
	auto_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = 0; null >= 0 && fd <= STDOUT_FILENO; fd++)
		if (!isatty(fd))
			dup2(null, fd);
	for (size_t i = 0; i < options->keep_count; i++)
		close(options->keep_fds[i]);
}

static int find_keyboard(const struct run_options *options) {
	int fd = terminal_find();

	for (size_t i = 0; fd < 0 && i < options->keep_count; i++)
		if (isatty(options->keep_fds[i]))
			fd = options->keep_fds[i];
	return fd;
}

static bool prepare(struct run *run, struct error *err) {
	const struct settings *settings = run->settings.initial;
	/* A stage lets them write anyway, and srt makes no room for them. */
	bool helps_tools =
		run->options->stage == NULL && !dialect_of(settings->options)->standalone;

	if (settings->first[KEY_CREDENTIAL_FILES] != NULL ||
	    settings->first[KEY_CREDENTIAL_VARIABLES] != NULL || settings_need_authority(settings))
		process_forbid_dumps();
	run->settings.frozen = true;
	if (helps_tools)
		repositories_expect_worktree(&settings->places, run->options->label);
	run->paths = run->options->stage != NULL
			     ? staged_run_begin(&run->staged, settings, run->options->stage,
						report_label(&run->report), err)
			     : paths_build(settings, true, err);

	if (run->paths == NULL ||
	    !secrets_prepare(&run->secrets, run->paths, client_state(run->client)->key, err))
		return false;
	if (run->agent.context != NULL && !run->agent.prepare(run->agent.context, run->paths, err))
		return false;
	run->report.secrets = &run->secrets;
	run->plan.argv = run->options->argv;
	run->plan.switches = plan_choose_switches(settings, run->options->trace);

	struct network_owner owner = {run->loop,
				      &run->settings,
				      run->client,
				      &run->report,
				      &run->secrets,
				      run->sandbox,
				      run->options->carried_hosts,
				      run->options->own_localhost || run->options->stage != NULL};
	run->network = network_create(&owner, &run->plan.switches, err);
	if (run->network == NULL || !plan_complete(&run->plan, run->paths, &run->secrets,
						   network_authority(run->network), err))
		return false;
	if (run->options->stage != NULL)
		staged_run_plan(&run->staged, run->paths, &run->plan);
	else
		run->git_configs = git_configs_prepare(&run->plan, run->paths);
	if (helps_tools)
		husky_prepare(&run->plan, run->paths,
			      run->agent.context != NULL ? NULL : run->options->label);
	plan_warn(&run->plan, run->paths, &run->secrets, run->options->quiet);
	return true;
}

/* How things stood before the command, to tell afterwards what it did. */
struct marks {
	struct repository_marks repositories;
	checkout_marks checkouts;
	struct inventory unprotected;
};

static struct marks take_marks(struct run *run) {
	struct marks marks;

	repositories_prepare(&run->report, run->paths, &marks.repositories);
	marks.checkouts = checkouts_mark(run->paths);
	marks.unprotected = unprotected_list(&run->paths->arena, run->paths);
	return marks;
}

static void inspect(struct run *run, const struct marks *before) {
	if (!run->plan.switches.trace_writes &&
	    !dialect_of(run->settings.initial->options)->standalone)
		infer_refusals(&run->report, run->paths, &run->excerpts, run->plan.directory,
			       run->status != 0);
	network_drain(run->network);
	git_configs_finish(run->git_configs, &run->report);
	husky_finish(&run->report, &run->plan, run->paths);
	refusals_name_half_removed(&run->report, run->paths);
	checkouts_inspect(&run->report, run->paths, &before->checkouts);
	unprotected_inspect(&run->report, run->paths, &before->unprotected);
	unchanged_finish(&run->report, &run->plan, run->paths);
	if (run->options->stage == NULL)
		repositories_inspect(&run->report, run->paths, &before->repositories);
	else
		staged_run_explain(&run->staged, &run->report, &run->excerpts, run->status != 0);
}

/* A command can get us stopped, as a job is, and leave its children running. So init is told. */
static void start_timeout(struct run *run) {
	enum { LEEWAY_MS = 1000 };

	if (run->options->timeout_ms == 0)
		return;
	run->ends_at = now_ms() + run->options->timeout_ms;
	run->plan.switches.deadline = run->ends_at + KILL_AFTER_MS + LEEWAY_MS;
}

static void connect_to_sandbox(struct run *run, struct sandbox_handles *handles) {
	git_configs_start(run->git_configs, handles->stand_ins);
	network_start(run->network, handles,
		      plan_connects_directly(&run->plan.switches, run->settings.initial));
	if (handles->terminal >= 0)
		run->relay = relay_open(run->loop, find_keyboard(run->options), handles->terminal,
					run->plan.switches.foreground, &run->excerpts);
	tap_start(run->tap, run->loop);
	let_go_of_pipes(run->options);
	terminal_unblock(STDERR_FILENO);
}

bool run_execute(struct run *run, struct error *err) {
	static const int relayed[] = {SIGINT,  SIGTERM, SIGHUP,	 SIGQUIT,  SIGUSR1, SIGUSR2,
				      SIGALRM, SIGTSTP, SIGCONT, SIGWINCH, 0};
	struct sandbox_handles handles;
	sigset_t unblocked;

	if (!prepare(run, err))
		return false;

	struct marks before = take_marks(run);
	sigprocmask(SIG_BLOCK, NULL, &unblocked);
	run->signals = signals_open_all(relayed);
	if (run->signals < 0)
		return error_set(err, errno, "cannot watch for signals");
	prepare_process();
	start_timeout(run);
	if (!ensure_spare_fds(SPARE_FDS / 2 + run->plan.switches.host_port_count, err) ||
	    !sandbox_start(run->sandbox, &run->plan, &handles, err))
		return false;
	run->started = true;
	connect_to_sandbox(run, &handles);
	report_start(&run->report);
	supervise(run);

	client_withdraw(run->client);
	run->interrupted_by_key = relay_close(run->relay);
	run->relay = NULL;
	tap_close(&run->tap);
	inspect(run, &before);
	staged_run_end(&run->staged);
	/* A signal comes too late now, and the command's status stands, unless it cost output. */
	while (signals_next(run->signals, NULL) != 0)
		continue;
	if (run->output_dropped && run->ending_signal != 0 && run->status == 0)
		run->status = run->ending_signal;
	sigprocmask(SIG_SETMASK, &unblocked, NULL);
	return true;
}

static int final_status(const struct run *run) {
	return run->timed_out ? W_EXITCODE(EXIT_TIMED_OUT, 0) : run->status;
}

void run_free(struct run *run) {
	tap_close(&run->tap);
	excerpts_free(&run->excerpts);
	network_destroy(run->network);
	report_finish(&run->report);
	if (run->started)
		report_end(&run->report, final_status(run));
	fd_limit_waits(NULL, NULL);
	client_destroy(run->client);
	alarm_close(&run->deadline);
	sandbox_destroy(run->sandbox);
	staged_run_end(&run->staged);
	paths_free(run->paths);
	secrets_free(&run->secrets);
	live_settings_free(&run->settings);
	fd_close(&run->signals);
	if (run->loop != NULL)
		uv_run(run->loop, UV_RUN_NOWAIT);
	report_free(&run->report);
	free(run);
}

void run_exit(struct run *run) {
	int status = final_status(run);
	bool by_key = run->interrupted_by_key;

	if (run->timed_out)
		say_unless(
			run->options->quiet,
			"the command timed out after %g s and was stopped; raise --timeout to give "
			"it longer",
			(double)run->options->timeout_ms / 1000);
	run_free(run);
	/* The terminal was raw, so the script that started us never got its share of Ctrl-C. */
	if (by_key && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT)
		process_die_by(SIGINT, true);
	process_exit_like(status);
}
