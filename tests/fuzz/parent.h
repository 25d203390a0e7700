/*
 * parent.h: the real monitor, with a made-up policy and no network.
 *
 * The functions here take the place of the engine's when the target is linked. A dial ends when
 * the target says so, with one end of a socket pair.
 */
#pragma once

#include <sys/socket.h>

#include "engine/run/proxy/dial.h"
#include "engine/run/proxy/monitor.h"
#include "engine/run/proxy/traffic.h"
#include "engine/secrets/authority.h"
#include "engine/secrets/injection.h"
#include "platform/base/text.h"
#include "platform/net/url_glob.h"
#include "platform/sandbox.h"
#include "tests/fuzz/fuzz.h"

#define SECRET_HOST "api.test"
#define RULED_HOST "ruled.test"
#define SECRET "made-up-token"
#define AWS_SECRET "made-up-aws-key"

enum { CUSTOM_PORT = 3128, PUBLISHED_PORT = 8080, MAX_DIALS = 8 };

struct dial {
	struct dial **slot;
	struct dialler *dialler;
	void *owner;
	bool gets_secret, ruled;
};

static struct {
	struct monitor_config config;
	struct injection injection;
	struct dial dials[MAX_DIALS];
	bool asked_host_allowed, asked_host_waits;
	bool dialled_ruled_host; /* in the dial that ended last */
	unsigned epoch;
} parent;

static bool is_allowed(const struct destination *to) {
	return !to->malformed &&
	       (text_among(to->host.name, SECRET_HOST " a.test " RULED_HOST) ||
		(text_equal(to->host.name, "ask.test") && parent.asked_host_allowed));
}

static bool is_any(UNUSED const void *context, UNUSED const struct destination *to) {
	return true;
}

static struct host_decision decide(UNUSED void *context, struct arena *arena,
				   const struct destination *to, enum route route) {
	bool ruled = text_equal(to->host.name, RULED_HOST);

	if (text_equal(to->host.name, "ask.test") && parent.asked_host_waits)
		return (struct host_decision){HOST_WAITS};
	if (!is_allowed(to))
		return (struct host_decision){HOST_REFUSED, "refused"};

	struct host_secrets secrets = injection_select(arena, &parent.injection, &to->host,
						       text_equal(to->host.name, SECRET_HOST));
	struct handling handling = {route == ROUTE_TUNNEL, secrets.swaps.count > 0, ruled, ruled};
	return (struct host_decision){HOST_ALLOWED, NULL, parent.epoch, handling, secrets};
}

/* On RULED_HOST, only "/open" is allowed, and "/ask" where ask.test is. */
static struct request_decision decide_request(void *context, struct arena *arena,
					      const struct destination *to, enum route route,
					      const struct request_summary *request,
					      bool may_wait) {
	struct request_decision decision = {decide(context, arena, to, route),
					    {{ALLOW, "refused"}, 403}};
	bool asks = text_equal(request->path, "/ask") && request->defect == DEFECT_NONE;

	require(strlen(request->path) <= MAX_URL_PATH && request->defect < DEFECTS);
	if (!decision.host.handling.has_rules ||
	    (text_equal(request->path, "/open") && request->defect == DEFECT_NONE))
		return decision;
	if (asks && parent.asked_host_waits && may_wait)
		decision.request.verdict.decision = ASK;
	else if (!(decision.answered = asks && may_wait && parent.asked_host_allowed))
		decision.request.verdict.decision = DENY;
	return decision;
}

static const char *forbid_address(UNUSED void *context, UNUSED const struct destination *to,
				  UNUSED const struct in6_addr *address) {
	return "made up";
}

static void change_policy(struct monitor *monitor, uint8_t choice) {
	parent.asked_host_allowed = choice & 1;
	parent.asked_host_waits = choice & 2;
	parent.epoch++;
	monitor_reconsider(monitor);
}

static void start_dial(struct dial **slot, struct dialler *dialler, void *owner, bool gets_secret) {
	for (struct dial *dial = parent.dials; dial < parent.dials + MAX_DIALS; dial++) {
		if (dial->slot == NULL) {
			*(*slot = dial) = (struct dial){slot, dialler, owner, gets_secret};
			return;
		}
	}
	dialler->done(owner, &(struct dial_result){-1, EMFILE, "too many"});
}

void dial_host(struct dial **slot, struct dialler *dialler, void *owner, const struct host *host,
	       uint16_t port) {
	require(is_allowed(&(struct destination){*host}) ||
		(text_equal(host->name, "localhost") && port == CUSTOM_PORT));
	require(port != 0);
	start_dial(slot, dialler, owner, text_equal(host->name, SECRET_HOST));
	if (*slot != NULL)
		(*slot)->ruled = text_equal(host->name, RULED_HOST);
}

void dial_inside(struct dial **slot, struct dialler *dialler, void *owner,
		 UNUSED const int sockets[2], UNUSED const struct in6_addr *address,
		 uint16_t port) {
	require(port == PUBLISHED_PORT);
	start_dial(slot, dialler, owner, false);
}

void dial_sibling(struct dial **slot, struct dialler *dialler, void *owner, UNUSED int channel) {
	start_dial(slot, dialler, owner, false);
}

void dial_unix(UNUSED struct dial **slot, UNUSED struct dialler *dialler, UNUSED void *owner,
	       UNUSED const char *path) {
	require(false); /* no decision names one */
}

static bool is_published(UNUSED void *context, uint16_t port) {
	return port == PUBLISHED_PORT;
}

static struct local_server find_local(UNUSED void *context, const struct destination *to) {
	if (!text_equal(to->host.name, "localhost"))
		return (struct local_server){SERVER_NOT_LOCAL};
	return (struct local_server){to->port == PUBLISHED_PORT ? SERVER_OWN : SERVER_SIBLING};
}

void dial_cancel(struct dial **slot) {
	if (*slot != NULL)
		(*slot)->slot = NULL;
	*slot = NULL;
}

/* Ends the first dial that waits. Returns the server's end, or -1. */
static int end_dial(bool succeed, bool *gets_secret) {
	struct dial *dial = parent.dials;
	int ends[2] = {-1, -1};

	while (dial->slot == NULL)
		if (++dial == parent.dials + MAX_DIALS)
			return -1;
	*gets_secret = dial->gets_secret;
	parent.dialled_ruled_host = dial->ruled;
	require(!succeed || socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	dial_cancel(dial->slot);
	dial->dialler->done(dial->owner, &(struct dial_result){ends[0], ECONNREFUSED, "failed"});
	return ends[1];
}

void traffic_change(UNUSED struct traffic *traffic, const struct flow *flow,
		    UNUSED enum flow_change change) {
	require(flow->open && !flow->to.malformed);
}

void traffic_refused(UNUSED struct traffic *traffic, const struct destination *to,
		     UNUSED const char *reason) {
	require(!is_allowed(to));
}

void traffic_address_refused(UNUSED struct traffic *traffic, UNUSED const struct destination *to,
			     UNUSED const char *reason, UNUSED const struct in6_addr *address) {
}

void traffic_fault(UNUSED struct traffic *traffic, UNUSED const struct destination *to,
		   enum fault fault, const char *reason) {
	require(fault < FAULTS && strlen(reason) < 300);
}

void traffic_request_refused(UNUSED struct traffic *traffic, const struct destination *to,
			     UNUSED const struct request_summary *request,
			     UNUSED const struct request_verdict *result) {
	require(text_equal(to->host.name, RULED_HOST));
}

void traffic_request_asked(UNUSED struct traffic *traffic, UNUSED const struct destination *to,
			   UNUSED const struct request_summary *request, UNUSED bool allowed,
			   int status) {
	require(status >= 0 && status <= 999);
}

void traffic_overload(UNUSED struct traffic *traffic, UNUSED bool descriptors) {
}

void sandbox_finish_connect(UNUSED struct sandbox *sandbox, uint32_t ticket, int code) {
	require(ticket != EVERY_TICKET && code >= 0 && code < 4096);
}

void sandbox_request_sockets(UNUSED struct sandbox *sandbox) {
}

static struct monitor *create_monitor(void (*send)(void *, const struct reply *, int),
				      void (*answer)(void *, const struct reply *, int)) {
	static const struct masked_secret token = {"fake_value_token", SECRET, true};
	static const struct masked_secret key_id = {"fake_value_id", "AKIDMADEUP", true};
	static const struct masked_secret secret_key = {"fake_value_key", AWS_SECRET, true};
	static struct arena arena;
	struct error err;

	if (parent.config.authority == NULL) {
		parent.config = (struct monitor_config){
			.hooks = {NULL, is_published, find_local, decide, forbid_address, send,
				  answer, decide_request},
			.custom_socks_port = CUSTOM_PORT,
			.authority = tls_authority_create(NULL, NULL, &err),
			.injection = &parent.injection,
			.spool_directory = ".",
		};

		vec_push(&arena, &parent.injection.swaps, &token);
		vec_push(&arena, &parent.injection.swaps, &key_id);
		vec_push(&arena, &parent.injection.swaps, &secret_key);
		vec_push(&arena, &parent.injection.aws_pairs,
			 (struct aws_pair){&key_id, &secret_key});
	}
	parent.asked_host_allowed = false;
	parent.asked_host_waits = true;
	return monitor_create(uv_default_loop(), &parent.config);
}

static int count_descriptors(void) {
	int count = 0;

	for (int fd = 0; fd < 128; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}
