/* traffic.h: what became of a command's connections, for its report, its session and the log. */
#pragma once

#include "engine/policy/requests.h"
#include "engine/run/proxy/flow.h"

struct host_policy;
struct traffic;

struct traffic *traffic_create(const struct host_policy *policy);
void traffic_change(struct traffic *traffic, const struct flow *flow, enum flow_change change);
void traffic_refused(struct traffic *traffic, const struct destination *to, const char *reason);
void traffic_address_refused(struct traffic *traffic, const struct destination *to,
			     const char *reason, const struct in6_addr *address);
void traffic_request_refused(struct traffic *traffic, const struct destination *to,
			     const struct request_summary *request,
			     const struct request_verdict *result);
/* A request that was put to a person has ended. status is 0 if it got no response. */
void traffic_request_asked(struct traffic *traffic, const struct destination *to,
			   const struct request_summary *request, bool allowed, int status);
void traffic_fault(struct traffic *traffic, const struct destination *to, enum fault fault,
		   const char *reason);
/* Connections are turned away: for want of descriptors, or else past MAX_CONNECTIONS. */
void traffic_overload(struct traffic *traffic, bool descriptors);
/* About the proxy itself. */
void traffic_note(const struct traffic *traffic, const char *text);
/* Logs the totals. */
void traffic_destroy(struct traffic *traffic);
