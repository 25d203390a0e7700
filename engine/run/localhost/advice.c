/* advice.c: saying why localhost does not lead where a person expects. */
#include "engine/run/localhost/advice.h"

#include <unistd.h>

#include "engine/explain/cure.h"
#include "engine/policy/hosts.h"
#include "engine/settings/describe.h"
#include "platform/base/clock.h"
#include "platform/socket.h"

#define REASON_HOST "the host listens there, but localhost is the command's own"
#define REASON_SIBLING "another command listens there, but each has its own localhost"

enum { MAX_HINTS = 3 };
enum { LIST_MEMORY_MS = 200 }; /* listing is slow, and a command may try every port */

struct advice {
	struct report *report;
	struct port_set *host_ports; /* NULL until needed */
	uint64_t listed_at;
	size_t hints;
};

struct advice *advice_create(struct report *report) {
	struct advice *advice = xcalloc(1, sizeof(*advice));

	*advice = (struct advice){report};
	return advice;
}

static const char *violation_line(struct arena *arena, uint16_t port, const char *reason) {
	return arena_printf(arena, "deny network-outbound localhost:%u (%s)", port, reason);
}

/* violation has its cure and proposal already. */
static void refuse(const struct advice *advice, struct violation violation, struct event event) {
	auto_arena struct arena arena = {0};

	event.verdict = VERDICT_DENY;
	event.target = arena_printf(&arena, "localhost:%u", event.port);
	violation.line = violation_line(&arena, event.port, event.reason);
	violation.what =
		arena_printf(&arena, "%s (%s): %s", event.target, event.process, event.reason);
	report_violation(advice->report, &violation,
			 report_event(&arena, advice->report, event, NULL));
}

static bool host_listens_on(struct advice *advice, uint16_t port) {
	if (advice->host_ports == NULL || now_ms() - advice->listed_at >= LIST_MEMORY_MS) {
		advice->host_ports = advice->host_ports ?: xcalloc(1, sizeof(*advice->host_ports));
		socket_list_listeners(advice->host_ports);
		advice->listed_at = now_ms();
	}
	return port_set_has(advice->host_ports, port);
}

void advice_on_missing_server(struct advice *advice, uint16_t port, const char *process) {
	static const struct host localhost = {"localhost"};
	auto_arena struct arena arena = {0};
	const struct settings *settings = advice->report->settings->current;

	if (!host_listens_on(advice, port))
		return;

	struct violation violation = {.cure = hosts_cure(&arena, settings, &localhost, port)};
	if (hosts_find_deny(settings, &localhost, port) == NULL &&
	    hosts_saving_scope(settings) != SCOPE_COUNT)
		violation.proposal = (struct proposal){KEY_ALLOWED_DOMAINS,
						       hosts_entry_for(&arena, &localhost, port)};
	refuse(advice, violation,
	       (struct event){.kind = EVENT_HOST,
			      .process = process,
			      .reason = REASON_HOST,
			      .host = localhost.name,
			      .port = port});
}

void advice_on_unshared_server(struct advice *advice, uint16_t port, const char *process) {
	auto_arena struct arena arena = {0};
	const struct settings *settings = advice->report->settings->initial;
	struct violation violation = {0};

	if (settings_flag(settings, KEY_SHARE_LOCALHOST))
		violation.cure =
			"to allow it: start that command again, with cordon.shareLocalhost too";
	else if (propose_value(settings, KEY_SHARE_LOCALHOST, "true", &violation.proposal))
		violation.cure =
			arena_printf(&arena, "to allow it, before both commands start: %s",
				     proposal_command(&arena, settings, &violation.proposal));
	else
		violation.cure = arena_printf(
			&arena,
			"cordon.shareLocalhost is turned off (%s); run the server and its client "
			"in one command",
			source_name(&arena, settings,
				    settings_first(settings, KEY_SHARE_LOCALHOST)->source));
	refuse(advice, violation,
	       (struct event){.kind = EVENT_PORT,
			      .process = process,
			      .reason = REASON_SIBLING,
			      .port = port});
}

void advice_on_own_server(struct advice *advice, uint16_t port) {
	auto_arena struct arena arena = {0};

	report_retract(advice->report, violation_line(&arena, port, REASON_HOST));
	report_retract(advice->report, violation_line(&arena, port, REASON_SIBLING));
}

void advice_on_unpublished_server(struct advice *advice, uint16_t port, const char *process) {
	if (isatty(STDERR_FILENO) && advice->hints++ < MAX_HINTS)
		say_unless(advice->report->quiet,
			   "%s listens on port %u inside the sandbox; to open it from outside, run "
			   "with --publish %u",
			   process, port, port);
}

void advice_destroy(struct advice *advice) {
	if (advice != NULL)
		free(advice->host_ports);
	free(advice);
}
