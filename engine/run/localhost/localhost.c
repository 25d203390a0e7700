/*
 * localhost.c: where each port of a command's loopback leads, and who else can reach it.
 *
 * A port leads to the first that applies: the command's own server; the host, if an entry names the
 * port; a server of another command of the project, if both share.
 */
#include "engine/run/localhost/localhost.h"

#include <arpa/inet.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "engine/policy/hosts.h"
#include "engine/run/localhost/advice.h"
#include "engine/run/localhost/siblings.h"
#include "engine/run/system_files.h"
#include "engine/session/client.h"
#include "engine/settings/dialect.h"
#include "platform/base/clock.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"
#include "platform/net/address.h"

/* Long enough for a probe to end, a test to connect, and a dev server to clear the screen. */
enum { HINT_AFTER_MS = 1000 };

struct own_port {
	uint16_t port;
	char process[PROCESS_NAME_SIZE];
	uint64_t hint_due; /* 0: it needs none */
};

struct localhost {
	struct arena arena;
	struct localhost_owner owner;
	struct siblings *siblings; /* or NULL */
	struct advice *advice;	   /* NULL for srt, which gives none */
	bool standalone, shares;
	VEC(struct own_port) ports;
	struct alarm *hint;
};

struct localhost *localhost_create(const struct localhost_owner *owner, bool broker) {
	const struct settings *settings = owner->settings->initial;
	struct localhost *localhost = xcalloc(1, sizeof(*localhost));

	localhost->owner = *owner;
	localhost->standalone = dialect_of(settings->options)->standalone;
	if (localhost->standalone)
		return localhost;
	localhost->advice = advice_create(owner->report);
	localhost->shares = !owner->alone && settings_flag(settings, KEY_SHARE_LOCALHOST);
	if (broker && !owner->alone)
		localhost->siblings = siblings_create(owner->loop, owner->sandbox,
						      &settings->places, localhost->shares);
	else if (localhost->shares)
		say_unless(owner->report->quiet,
			   "cordon.shareLocalhost needs the connect broker, so this command shares "
			   "nothing; see cordon doctor");
	return localhost;
}

static struct own_port *find_own(const struct localhost *localhost, uint16_t port) {
	vec_each (own, &localhost->ports)
		if (own->port == port)
			return own;
	return NULL;
}

static void report_port(const struct localhost *localhost, const struct own_port *own, bool open) {
	auto_arena struct arena arena = {0};
	struct report *report = localhost->owner.report;
	struct event event = {
		.kind = EVENT_PORT,
		.verdict = VERDICT_NOTE,
		.target = arena_printf(&arena, "localhost:%u", own->port),
		.process = own->process,
		.reason = open ? "listening" : "no longer listening",
		.port = own->port,
		.open = open,
		.published = open ? publisher_outer(localhost->owner.publisher, own->port) : 0};

	event = report_event(&arena, report, event, NULL);
	client_report(report->client, &event);
}

void localhost_report_ports(const struct localhost *localhost) {
	vec_each (own, &localhost->ports)
		report_port(localhost, own, true);
}

void localhost_publish(struct localhost *localhost, uint16_t port, bool wanted) {
	struct own_port *own = find_own(localhost, port);

	if (!wanted)
		publisher_withdraw(localhost->owner.publisher, port);
	else if (own != NULL)
		publisher_add(localhost->owner.publisher, port);
	if (own != NULL) {
		own->hint_due = 0;
		report_port(localhost, own, true);
	}
}

static void give_hints(void *context) {
	const struct localhost *localhost = context;
	uint64_t now = now_ms();
	uint64_t next = 0;

	vec_each (own, &localhost->ports) {
		if (own->hint_due != 0 && own->hint_due <= now) {
			advice_on_unpublished_server(localhost->advice, own->port, own->process);
			own->hint_due = 0;
		}
		next = sooner(next, own->hint_due);
	}
	if (next != 0)
		alarm_set(localhost->hint, next - now);
}

static void on_opened(struct localhost *localhost, const struct sandbox_event *event) {
	const struct localhost_owner *owner = &localhost->owner;
	struct own_port own = {event->port};

	text_copy(own.process, sizeof(own.process), event->process);
	publisher_open(owner->publisher, own.port);
	if (localhost->siblings != NULL && !siblings_advertise(localhost->siblings, own.port) &&
	    localhost->shares && report_first_time(owner->report, "unshared port"))
		report_remark(owner->report, "port %u was not shared: %s", own.port,
			      errno == EADDRINUSE
				      ? "too many other commands listen on it; use another"
				      : strerror(errno));
	if (localhost->advice != NULL) {
		advice_on_own_server(localhost->advice, own.port);
		if (!publisher_covers(owner->publisher, own.port))
			own.hint_due = now_ms() + HINT_AFTER_MS;
	}
	vec_push(&localhost->arena, &localhost->ports, own);
	report_port(localhost, &own, true);
	localhost->hint = localhost->hint ?: alarm_open(owner->loop, give_hints, localhost);
	give_hints(localhost);
}

static void on_closed(struct localhost *localhost, struct own_port *own) {
	publisher_close(localhost->owner.publisher, own->port);
	if (localhost->siblings != NULL)
		siblings_withdraw(localhost->siblings, own->port);
	report_port(localhost, own, false);
	*own = localhost->ports.items[--localhost->ports.count];
}

/* The host that an entry gives the port, or NULL. A published port would lead in circles. */
static const struct host *find_host(const struct localhost *localhost, uint16_t port) {
	live_settings_refresh(localhost->owner.settings, false);
	settings_each (entry, localhost->owner.settings->current, KEY_ALLOWED_DOMAINS)
		if (entry_is_host_port(entry) && entry->host->port == port &&
		    !publisher_names(localhost->owner.publisher, port))
			return &entry->host->host;
	return NULL;
}

static int reach_sibling(const struct localhost *localhost, uint16_t port) {
	return localhost->siblings != NULL ? siblings_reach(localhost->siblings, port) : -1;
}

static void on_wanted(struct localhost *localhost, const struct sandbox_event *event) {
	struct sandbox *sandbox = localhost->owner.sandbox;
	const struct host *host = find_host(localhost, event->port);
	auto_close int sibling = host == NULL ? reach_sibling(localhost, event->port) : -1;

	if (host != NULL || sibling >= 0) {
		sandbox_answer_port(sandbox, event->ticket,
				    host != NULL && host->is_address ? &host->address
								     : &in6addr_any);
		return;
	}
	sandbox_answer_port(sandbox, event->ticket, NULL);
	if (localhost->advice == NULL || publisher_names(localhost->owner.publisher, event->port))
		return;
	if (localhost->siblings != NULL && siblings_listen_on(localhost->siblings, event->port))
		advice_on_unshared_server(localhost->advice, event->port, event->process);
	else
		advice_on_missing_server(localhost->advice, event->port, event->process);
}

void localhost_take_news(struct localhost *localhost, const struct sandbox_event *event) {
	struct own_port *own = find_own(localhost, event->port);

	switch ((enum port_news)event->number) {
	case PORT_OPENED:
		if (own == NULL)
			on_opened(localhost, event);
		sandbox_answer_port(localhost->owner.sandbox, event->ticket, NULL);
		break;
	case PORT_WANTED:
		on_wanted(localhost, event);
		break;
	case PORT_USED:
		if (own != NULL)
			own->hint_due = 0;
		break;
	case PORT_CLOSED:
		if (own != NULL)
			on_closed(localhost, own);
		break;
	case PORT_OVERFLOW:
		if (localhost->advice != NULL)
			report_remark(localhost->owner.report,
				      "some of the command's listeners were not published or "
				      "shared, since it had more than %d at once",
				      MAX_LISTENERS);
		break;
	}
}

/* Whether the command itself would take host for its own machine, and for which address there. */
static bool resolve_inside(const struct host *host, struct in6_addr *address) {
	char name[HOST_NAME_MAX + 1] = "";

	*address = address_is_loopback(&host->address) ? host->address : in6addr_loopback;
	if (host->is_address)
		return address_is_local(&host->address);
	if (host_is_localhost(host))
		return true;
	*address = address_mapped(inet_addr(HOST_NAME_ADDRESS));
	return gethostname(name, sizeof(name) - 1) == 0 && strcasecmp(name, host->name) == 0;
}

struct local_server localhost_find_server(struct localhost *localhost,
					  const struct destination *to) {
	struct local_server server = {SERVER_NOT_LOCAL};
	/* In srt, all that a client sends to the proxy is meant for the host. */
	bool own = !localhost->standalone && find_own(localhost, to->port) != NULL;

	if (to->malformed || !(own || localhost->shares) ||
	    !resolve_inside(&to->host, &server.address))
		return server;
	if (own)
		server.kind = SERVER_OWN;
	else if (find_host(localhost, to->port) == NULL &&
		 (server.channel = reach_sibling(localhost, to->port)) >= 0)
		server.kind = SERVER_SIBLING;
	return server;
}

bool localhost_supply_sockets(struct localhost *localhost, const int sockets[2]) {
	return localhost->siblings != NULL && siblings_supply_sockets(localhost->siblings, sockets);
}

void localhost_stop(struct localhost *localhost) {
	while (localhost->ports.count > 0)
		on_closed(localhost, localhost->ports.items);
	alarm_close(&localhost->hint);
}

void localhost_destroy(struct localhost *localhost) {
	if (localhost == NULL)
		return;
	localhost_stop(localhost);
	siblings_destroy(localhost->siblings);
	advice_destroy(localhost->advice);
	arena_free(&localhost->arena);
	free(localhost);
}
