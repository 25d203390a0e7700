/* localhost.h: where each port of a command's loopback leads, and who else can reach it. */
#pragma once

#include "engine/run/localhost/publish.h"
#include "engine/run/proxy/monitor.h"
#include "engine/run/report/report.h"

/* What it borrows from its run. */
struct localhost_owner {
	uv_loop_t *loop;
	struct live_settings *settings;
	struct report *report;
	struct sandbox *sandbox;
	struct publisher *publisher;
	bool alone; /* it has no siblings, whatever the settings say */
};

struct localhost;

/* It learns all that it knows from the broker, so without one it has nothing to do. */
struct localhost *localhost_create(const struct localhost_owner *owner, bool broker);
/* Takes a SANDBOX_PORT event. */
void localhost_take_news(struct localhost *localhost, const struct sandbox_event *event);
/* For a client of the proxy. */
struct local_server localhost_find_server(struct localhost *localhost,
					  const struct destination *to);
/* Takes the two sockets that sandbox_request_sockets() asked for, if it waits for any. */
bool localhost_supply_sockets(struct localhost *localhost, const int sockets[2]);
/* For the session, which is told how it went. */
void localhost_publish(struct localhost *localhost, uint16_t port, bool wanted);
/* Tells a session that has just been joined which ports the command listens on. */
void localhost_report_ports(const struct localhost *localhost);
/* The command has ended, and its servers with it. */
void localhost_stop(struct localhost *localhost);
void localhost_destroy(struct localhost *localhost);
