/* network.h: a command's way out: its listeners, and the proxy that serves them. */
#pragma once

#include <uv.h>

#include "engine/events/question.h"
#include "engine/policy/hosts.h"
#include "engine/secrets/authority.h"
#include "platform/sandbox.h"

/* What a network borrows from its run. */
struct network_owner {
	uv_loop_t *loop;
	struct live_settings *settings;
	struct client *client;
	struct report *report;
	const struct secrets *secrets;
	struct sandbox *sandbox;
	host_patterns carried_hosts;
	bool own_localhost;
};

struct network;

/* Claims the published ports, and adds to switches the host ports that need a listener. */
struct network *network_create(const struct network_owner *owner, struct plan_switches *switches,
			       struct error *err);
/* NULL unless TLS is terminated. */
const struct tls_authority *network_authority(const struct network *network);
/* Takes the listeners. With direct, programs that ignore the proxy variables get a name server. */
void network_start(struct network *network, const struct sandbox_handles *handles, bool direct);

/* Call when the policy may have changed. */
void network_reconsider(struct network *network);
void network_take_answer(struct network *network, const struct question *question,
			 enum answer answer);
void network_forget_declines(struct network *network);
void network_close_host(struct network *network, const struct host_pattern *pattern);
/* Resets the connections that would not be allowed now. */
void network_close_lapsed(struct network *network);
/* Resets the tunnels whose host has got request rules since they opened. Call it now and then. */
void network_close_unread(struct network *network);
/* Takes a SANDBOX_PORT or SANDBOX_SOCKETS event. */
void network_take_event(struct network *network, const struct sandbox_event *event);
/* These three are for the session. */
void network_publish(struct network *network, uint16_t port, bool wanted);
void network_report_ports(const struct network *network);
void network_report_progress(struct network *network);

/* Lets what the command sent before it ended reach its servers. */
void network_drain(struct network *network);
void network_destroy(struct network *network);
